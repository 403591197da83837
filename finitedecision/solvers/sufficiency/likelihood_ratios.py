"""Sufficiency by the likelihood-ratio criterion.

A statistic is sufficient exactly when outcomes with the same value have proportional likelihoods,
so the classes of proportional likelihood are minimal sufficient (Lehmann and Scheffé, 1950).
"""

from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.linear_algebra import compute_rank
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array, divide_arrays
from finitedecision.arithmetic.types import IndexArray, NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.polynomials.likelihood import BinomialFactor, PolynomialLikelihood
from finitedecision.polynomials.multivariate import Point, evaluate_polynomial
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.sufficiency.partitions import (
    FiniteOutcomeModel,
    assign_group_ids,
    find_first_indices,
    find_minimal_partition,
    group_proportional_columns,
)
from finitedecision.solvers.sufficiency.result import MinimalSufficient, Sufficiency
from finitedecision.solvers.sufficiency.statistic import StatisticLike, read_statistic

_FLOAT_POINT_COUNT = 16
"""The number of points of a continuous Θ among which float mode selects the extreme odds."""


@accepts((Model, PolynomialModel))
def find_minimal_sufficient(model: FiniteOutcomeModel) -> MinimalSufficient:
    """Find the coarsest sufficient partition of the outcomes of `model`."""
    return MinimalSufficient(model, find_minimal_partition(model), model.exact)


def _find_separating_rows(columns: Matrix) -> list[int]:
    """Return, in order, the two rows with the extreme odds between the two `columns`."""
    rows = np.flatnonzero(columns.support.any(axis=1))
    column_x, column_y = (columns.numerators if columns.exact else columns.logs)[rows].T
    odds = divide_arrays(column_x, column_x + column_y) if columns.exact else column_x - column_y
    return sorted(rows[[odds.argmin(), odds.argmax()]].tolist())


def _evaluate_kernel(likelihood: PolynomialLikelihood, outcome: int, point: Point) -> Fraction:
    """Return P_θ(`outcome`) at `point`, up to one factor in θ and another in the outcome."""
    value, indices = Fraction(1), map(int, np.unravel_index(outcome, likelihood.shape))
    for (factor, axes), x in zip(likelihood.generate_factor_axes(), indices, strict=True):
        if isinstance(factor, BinomialFactor):
            value *= (point[axes.start] / (1 - point[axes.start])) ** x
        else:
            value *= evaluate_polynomial(factor.numerators[x], point[axes])
    return value


def _find_separating_points(model: PolynomialModel, x: int, y: int) -> tuple[Labels, Matrix]:
    """Return points of Θ at which the odds of the outcomes `x` and `y` vary, and their kernels."""
    likelihood, space = model.polynomial_likelihood, model.parameters
    rows: dict[Point, NumberArray] = {}
    for point in space.cell.generate_points():
        rows[point] = convert_to_array(
            (_evaluate_kernel(likelihood, z, point) for z in (x, y)), True
        )
        columns = Matrix.from_rows(rows.values())
        if (
            compute_rank(columns.numerators) == 2
            if model.exact
            else len(rows) == _FLOAT_POINT_COUNT
        ):
            break
    thetas = Labels(map(space.convert_coordinates, rows), "parameter")
    return thetas, columns if model.exact else Matrix.from_logs(columns.logs - columns.logs.max())


def check_partition(model: FiniteOutcomeModel, group_ids: IndexArray) -> Sufficiency:
    """Decide whether the partition `group_ids` is sufficient for `model`."""
    support = np.flatnonzero(model.support_mask)
    support_ids = assign_group_ids(group_ids[support].tolist())
    minimal_ids = find_minimal_partition(model)[support]
    representatives = find_first_indices(support_ids)[support_ids]
    violations = np.flatnonzero(minimal_ids != minimal_ids[representatives])
    if not len(violations):
        is_minimal = bool(support_ids.max() == minimal_ids.max())
        has_tie = bool(minimal_ids.max() + 1 < len(minimal_ids))
        return Sufficiency(model, None, None, is_minimal, model.exact, has_tie, group_ids)
    x, y = support[[representatives[violations[0]], violations[0]]].tolist()
    outcomes = model.outcomes[x], model.outcomes[y]
    thetas: Labels
    if isinstance(model, Model):
        thetas, columns = model.parameters, model.matrix.select_columns([x, y])
    else:
        thetas, columns = _find_separating_points(model, x, y)
    # Grouping within a tolerance is not transitive, so it can separate two close outcomes.
    has_tie = not group_proportional_columns(columns, 2 * model.tolerance).any()
    first_row, second_row = _find_separating_rows(columns)
    parameters = thetas[first_row], thetas[second_row]
    return Sufficiency(model, outcomes, parameters, False, model.exact, has_tie, group_ids)


@accepts((Model, PolynomialModel))
def decide_sufficiency(model: FiniteOutcomeModel, statistic: StatisticLike) -> Sufficiency:
    """Decide whether `statistic` is sufficient for `model`."""
    return check_partition(model, read_statistic(statistic, model)[1])
