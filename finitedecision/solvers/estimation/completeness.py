"""Completeness: only the zero function of a complete statistic has mean 0 at every θ."""

import numpy as np

from finitedecision.arithmetic.scalars import divide_arrays, is_exact, make_constant_array
from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.solvers.estimation.float_rank import build_likelihood_span
from finitedecision.solvers.estimation.result import Completeness
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.sufficiency.partitions import (
    FiniteOutcomeModel,
    drop_null_outcomes,
    merge_columns,
    split_groups,
)
from finitedecision.solvers.sufficiency.spanning import (
    build_coefficient_matrix,
    has_independent_outcomes,
    merge_numerators,
    restrict_to_spanning_points,
)
from finitedecision.solvers.sufficiency.statistic import StatisticLike, read_statistic


def normalize_direction(
    labels: Labels, indices: IndexArray | BoolArray, values: NumberArray, name: str
) -> Vector:
    """Return the vector with a multiple of `values` at `indices`, and zeros elsewhere.

    Its first non-zero entry is positive. Exact entries are coprime, and floats have maximum norm 1.
    """
    exact = is_exact(values)
    entries = make_constant_array(len(labels), 0, exact)
    # Subtraction from 0, unlike negation, never gives -0.0.
    entries[indices] = values if values[values.astype(bool).argmax()] > 0 else 0 - values
    divisor = np.gcd.reduce(values) if exact else abs(values).max()
    return Vector(labels, divide_arrays(entries, divisor), name)


@accepts((Model, PolynomialModel))
def decide_completeness(model: FiniteOutcomeModel, statistic: StatisticLike | None) -> Completeness:
    """Decide whether `statistic` is complete for `model`. None is the identity statistic."""
    values, group_ids = read_statistic(statistic, model)
    support, support_ids = np.unique(group_ids[model.support_mask], return_inverse=True)
    if isinstance(model, PolynomialModel) and has_independent_outcomes(model):
        return Completeness(model, None, len(support), model.exact, False, group_ids)
    if isinstance(model, PolynomialModel) and model.exact:
        groups = split_groups(group_ids)
        matrix = build_coefficient_matrix(merge_numerators(model, (groups[i] for i in support)))
    else:
        finite_model = model if isinstance(model, Model) else restrict_to_spanning_points(model)
        matrix = merge_columns(drop_null_outcomes(finite_model), support_ids)
    span, function = build_likelihood_span(matrix, model.tolerance), None
    if len(span.free_columns):
        null_vector = span.compute_null_vectors(span.free_columns[:1])[:, 0]
        function = normalize_direction(values, support, null_vector, "f")
    return Completeness(
        model, function, len(span.pivots), model.exact, span.has_uncertain_rank, group_ids
    )
