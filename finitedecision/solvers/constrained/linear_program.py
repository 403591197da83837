"""The best randomised rule on finitely many sites, by the exact LP engine."""

import math
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import IndexArray, ObjectArray
from finitedecision.optimize.engine import solve_program
from finitedecision.optimize.program import (
    Columns,
    DenseColumns,
    LinearProgram,
    make_integer_columns,
)
from finitedecision.solvers.constrained.contacts import Equations
from finitedecision.solvers.constrained.program import Optimum, RiskProgram, Site, stack_matrices
from finitedecision.solvers.risk.columns import compute_float_terms, maximize_total_slack


class _SiteColumns(Columns):
    """The rows of `sites`, multiplied out on demand, above `dense_rows`.

    There is a column for each allowed action at each outcome that occurs in some row.
    """

    def __init__(self, program: RiskProgram, sites: Sequence[Site], dense_rows: Matrix) -> None:
        shape = program.action_mask.shape
        self._factors = program.tabulate(sites) if sites else None
        is_used = dense_rows.support.reshape(-1, *shape).any(axis=(0, 2))
        if self._factors:
            is_used |= self._factors[0].support.any(axis=0)
        is_used[0] |= not is_used.any()
        self.outcomes, self.actions = np.nonzero(program.action_mask & is_used[:, None])
        self._dense = DenseColumns(
            dense_rows.select_columns(self.outcomes * shape[1] + self.actions)
        )
        self.float_matrix = self._dense.float_matrix
        if self._factors:
            probabilities, losses = self._factors
            terms = compute_float_terms(probabilities, self.outcomes, losses, self.actions)
            self.float_matrix = np.vstack([terms, self.float_matrix])

    def take_columns(self, indices: IndexArray) -> Matrix:
        dense_rows = self._dense.matrix.select_columns(indices)
        if not self._factors:
            return dense_rows
        probabilities = self._factors[0].select_columns(self.outcomes[indices])
        losses = self._factors[1].select_columns(self.actions[indices])
        return stack_matrices([probabilities.multiply_entries(losses), dense_rows])


def solve_on_sites(
    program: RiskProgram,
    sites: Collection[Site],
    equations: Equations | None = None,
    elastic_sites: Collection[Site] = (),
) -> Optimum:
    """Return an optimum of the relaxation to `sites` and `equations`, with the most total slack.

    The excess at `elastic_sites` counts in the worst risk, and may be positive.
    """
    if not program.action_mask.any(axis=1).all():
        return Optimum(program, None, math.inf, math.inf, {})
    values = [site for site in sites if not site.direction]
    derivatives = [site for site in sites if site.direction]
    blocks = [Matrix(np.empty((0, program.action_mask.size), dtype=object))]
    flags = [program.is_objective(s) or s in elastic_sites for s in (*values, *derivatives)]
    if derivatives:
        blocks.append(program.build_rows(derivatives))
    if program.costs is not None:
        blocks.append(program.costs)
        flags.append(True)
    inequality_count = len(flags)
    if equations:
        blocks.append(equations.echelon)
        flags += [False] * len(equations.equations)
    columns = _SiteColumns(program, values, stack_matrices(blocks))
    column_count, group_sizes = len(columns.outcomes), np.bincount(columns.outcomes)
    solution = solve_program(
        LinearProgram.from_blocks(
            [columns, make_integer_columns(-np.array(flags, dtype=int)[:, None])],
            convert_to_array([Fraction(0)] * len(flags), True),
            {column_count: 1},
            group_sizes=group_sizes[group_sizes > 0],
            free_count=1,
            fixed=column_count + 1 + np.arange(inequality_count, len(flags)),
        )
    )
    duals = list(map(Fraction, solution.duals))
    weights = {site: y for site, y in zip([*values, *derivatives], duals, strict=False) if y}
    for site, y in equations.convert_duals(duals[inequality_count:]).items() if equations else ():
        weights[site] = weights.get(site, 0) + y
    if not solution.is_feasible:
        return Optimum(program, None, math.inf, math.inf, weights)
    rule = np.eye(program.action_mask.shape[1], dtype=object)[program.action_mask.argmax(axis=1)]
    rule[columns.outcomes] = 0
    for j, probability in maximize_total_slack(solution).values.items():
        if j < column_count:
            rule[columns.outcomes[j], columns.actions[j]] = probability
    return Optimum(program, rule, solution.game_value, solution.game_value, weights)


def compute_lagrangian(
    program: RiskProgram, weights: Mapping[Site, Fraction]
) -> tuple[ObjectArray, int]:
    """Return `costs` plus the weighted rows by outcome and action, and their denominator."""
    rows = [] if program.costs is None else [program.costs]
    if values := [site for site in weights if not site.direction]:
        probabilities, losses = program.tabulate(values)
        scaled_losses = Matrix(losses.numerators, probabilities.denominators * losses.denominators)
        factors, denominator = scaled_losses.compute_row_factors(
            convert_to_array(map(weights.__getitem__, values), True)
        )
        terms = multiply_matrices(probabilities.numerators.T, losses.numerators * factors[:, None])
        rows.append(Matrix(terms.reshape(1, -1), np.array([denominator], dtype=object)))
    for site, weight in weights.items():
        if site.direction:
            rows.append(program.build_rows([site]).scale_rows(convert_to_array([weight], True)))
    total = stack_matrices(rows).combine_rows(np.ones(len(rows), dtype=object))
    return total.numerators.reshape(program.action_mask.shape), total.denominators[0]


def compute_average_costs(program: RiskProgram, weights: Mapping[Site, Fraction]) -> Matrix:
    """Return the Bayes risk of the prior `weights`, which is on sites of the objective."""
    terms, denominator = compute_lagrangian(program.replace_costs(None), weights)
    return Matrix(terms.reshape(1, -1), np.array([denominator], dtype=object))
