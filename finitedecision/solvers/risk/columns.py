"""The risk terms P_θ(x)·L(θ, a) as the columns of a linear program over randomised rules."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.tolerances import LOG_SPACE_THRESHOLD, SMALLEST_FLOAT
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, Number, NumberArray
from finitedecision.optimize.engine import Solution, build_game_program, solve_program
from finitedecision.optimize.faces import optimize_over_face
from finitedecision.optimize.linear_systems import multiply_integers
from finitedecision.optimize.program import Columns, DenseColumns
from finitedecision.problem.problem import TableProblem
from finitedecision.problem.rules.finite import Rule

_MAX_UNDERFLOW_FACTOR = 1e8
"""A larger loss would magnify the error of a probability that has underflowed."""

_MIN_FLOAT_WEIGHT = 1e-14
"""A smaller dual value of a float program is rounding error."""


def _require_program_size(cell_count: int) -> None:
    limits.require_within_limit(cell_count, limits.PROGRAM_CELLS, "parameters × outcomes × actions")


def _have_normal_products(likelihood: Matrix, losses: Matrix, table: FloatArray) -> bool:
    """Return whether no product of a probability and an entry of `table` leaves the float range."""
    magnitudes = abs(table)
    min_loss = magnitudes.min(where=losses.support, initial=1)
    min_term = min_loss * likelihood.floats.min(where=likelihood.support, initial=1)
    return bool(min_term > LOG_SPACE_THRESHOLD and magnitudes.max(initial=0) < np.inf)


def _take_exact_block(matrix: Matrix, rows: IndexArray | slice, columns: IndexArray) -> Matrix:
    if matrix.exact:
        return matrix.select_rows(rows).select_columns(columns)
    # A submatrix of rows would recompute their denominators from all columns.
    return matrix.convert_to_exact(columns).select_rows(rows)


def compute_float_terms(
    likelihood: Matrix, outcomes: IndexArray, losses: Matrix, actions: IndexArray
) -> FloatArray:
    """Multiply the columns `outcomes` of `likelihood` by the columns `actions` of `losses`.

    Every product has its true sign. One whose magnitude is unreliable is infinite.
    """
    _require_program_size(likelihood.shape[0] * len(outcomes))
    probabilities, table = likelihood.floats, DenseColumns(losses).float_matrix
    terms, factors = probabilities.take(outcomes, axis=1), table.take(actions, axis=1)
    if _have_normal_products(likelihood, losses, table):
        terms *= factors
        return terms
    factors[(terms < LOG_SPACE_THRESHOLD) & (abs(factors) > _MAX_UNDERFLOW_FACTOR)] *= np.inf
    with np.errstate(invalid="ignore"):
        magnitudes = np.maximum(terms * abs(factors), SMALLEST_FLOAT)
    return np.where((terms > 0) & (factors != 0), np.copysign(magnitudes, factors), 0)


@dataclass(frozen=True, eq=False)
class RiskColumns(Columns):
    """A column P_θ(x)·L(θ, a) / `unit` for each action in `action_mask`, grouped by outcome.

    The rows are the parameters in `parameter_mask`. An outcome that is null under all of them has
    no columns.
    """

    problem: TableProblem
    parameter_mask: BoolArray
    action_mask: BoolArray

    @cached_property
    def _likelihood(self) -> Matrix:
        likelihood, mask = self.problem.model.matrix, self.parameter_mask
        return likelihood if mask.all() else likelihood.select_rows(mask)

    @cached_property
    def column_indices(self) -> tuple[IndexArray, ...]:
        """The outcome index and the action index of each column."""
        return np.nonzero(self.action_mask & self._likelihood.support.any(axis=0, keepdims=True).T)

    @cached_property
    def group_sizes(self) -> IndexArray:
        """The number of columns of each outcome that has any."""
        counts = np.bincount(self.column_indices[0])
        return counts[counts > 0]

    @cached_property
    def _unscaled_losses(self) -> Matrix:
        losses, mask = self.problem.loss.matrix, self.parameter_mask
        return losses if mask.all() else losses.select_rows(mask)

    @cached_property
    def unit(self) -> Number:
        """A power of two near the largest loss, which scales the float entries to about 1."""
        losses = self._unscaled_losses
        maximum = abs(DenseColumns(losses).float_matrix).max() or 1.0
        if not losses.exact or LOG_SPACE_THRESHOLD < maximum < np.inf:
            unit = math.ldexp(0.5, math.frexp(maximum)[1])
            return Fraction(unit) if losses.exact else unit
        rows = zip(abs(losses.numerators).max(axis=1), losses.denominators, strict=True)
        exponent: int = max((p.bit_length() - q.bit_length() for p, q in rows if p), default=0)
        return Fraction(2) ** exponent

    @cached_property
    def _losses(self) -> Matrix:
        losses = self._unscaled_losses
        if not losses.exact:
            return Matrix(losses.numerators / float(self.unit))
        numerator, denominator = self.unit.as_integer_ratio()
        numerators = multiply_integers(losses.compact_numerators, np.array([denominator], object))
        return Matrix(numerators, losses.denominators * numerator)

    @property
    def shape(self) -> tuple[int, ...]:
        shape = self._likelihood.shape[0], len(self.column_indices[0])
        _require_program_size(math.prod(shape))
        return shape

    @cached_property
    def float_matrix(self) -> FloatArray:  # type: ignore[override]
        outcomes, actions = self.column_indices
        return compute_float_terms(self._likelihood, outcomes, self._losses, actions)

    def write_floats(self, out: FloatArray) -> None:
        likelihood, table = self._likelihood, DenseColumns(self._losses).float_matrix
        actions = np.flatnonzero(self.action_mask.any(axis=0))
        is_complete = out.shape[1] == len(self.action_mask) * len(actions)
        if is_complete and _have_normal_products(likelihood, self._losses, table):
            terms = out.reshape(len(out), len(self.action_mask), len(actions), copy=False)
            np.einsum("tx,ta->txa", likelihood.floats, table.take(actions, 1), out=terms)
        else:
            super().write_floats(out)

    def take_columns(self, indices: IndexArray) -> Matrix:
        return self.take_block(slice(None), indices)

    def take_block(self, rows: IndexArray | slice, indices: IndexArray) -> Matrix:
        outcomes, actions = (axis[indices] for axis in self.column_indices)
        likelihood = _take_exact_block(self._likelihood, rows, outcomes)
        losses = _take_exact_block(self._losses, rows, actions)
        numerators = multiply_integers(likelihood.compact_numerators, losses.compact_numerators)
        return Matrix(numerators, likelihood.denominators * losses.denominators)

    def solve_game(self, offsets: NumberArray) -> Solution:
        """Minimise the maximum of risk minus `offsets`. The value is in multiples of `unit`."""
        rhs = convert_to_array(offsets[self.parameter_mask], self.problem.exact) / self.unit
        return solve_program(build_game_program(self, self.group_sizes, rhs))

    def extract_rule(self, solution: Solution) -> Rule:
        """Read the rule from `solution`, with the first allowed action at null outcomes."""
        outcomes, actions = self.column_indices
        columns = np.fromiter(solution.values, np.intp)
        columns = columns[columns < len(outcomes)]
        action_indices = self.action_mask.argmax(axis=1)
        action_indices[outcomes[columns]] = actions[columns]
        mixtures: dict[int, dict[int, Number]] = {}
        for j in columns[np.bincount(outcomes[columns])[outcomes[columns]] > 1].tolist():
            mixtures.setdefault(outcomes[j], {})[actions[j]] = solution.values[j]
        return Rule(self.problem.outcomes, self.problem.loss.actions, action_indices, mixtures)

    def extract_undominated_rule(self, optimum: Solution) -> Rule:
        """Return the optimal rule with the minimum sum of risks."""
        return self.extract_rule(maximize_total_slack(optimum))

    def expand_prior(self, weights: NumberArray) -> NumberArray:
        """Convert the dual values `weights` of the rows to probabilities of all the parameters."""
        prior = np.full(len(self.parameter_mask), Fraction(0) if self.problem.exact else 0.0)
        if not self.problem.exact:
            weights = np.where(weights > _MIN_FLOAT_WEIGHT, weights, 0)
            weights = weights / weights.sum()
        prior[self.parameter_mask] = weights
        return prior


def maximize_total_slack(optimum: Solution) -> Solution:
    """Maximise the sum of the slacks over the optimal face, so that the rule is undominated."""
    column_count, row_count = optimum.program.column_count, optimum.program.row_count
    if not optimum.has_zero_reduced_cost[column_count:].any():
        return optimum
    slacks = range(column_count, column_count + row_count)
    return optimize_over_face(optimum, dict.fromkeys(slacks, -1))
