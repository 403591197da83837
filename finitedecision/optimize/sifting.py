"""Row and column generation around the float simplex method, also known as sifting.

Each round factorises the basis, checks it against the whole program, and optimises over a working
set of rows and columns. See Lübbecke and Desrosiers (2005) for column generation.
"""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.optimize.float_simplex import FEASIBILITY_TOLERANCE, FloatSimplex
from finitedecision.optimize.program import LinearProgram

_MAX_ROUNDS = 20
_MIN_ROW_BATCH = 24
_OPTIMALITY_TOLERANCE = 2e-12
_TINY_DUAL = 1e-20
"""With a dual below this fraction of the largest, the inverse is refined too."""
_REFINEMENT_COUNT = 5
_DUAL_NOISE = 1e-15
"""A dual below this multiple of the terms that determine it counts as zero."""


class Start(NamedTuple):
    """A basis: a key for each group, and one other variable for each row."""

    keys: IndexArray
    nonkeys: IndexArray
    working_set: BoolArray
    """The mask of the variables that the first round may use."""
    reduced_costs: FloatArray | None = None
    """Those of a near-optimal dual point, which replace those of the basis in the first round."""


class _Round:
    """The primal and dual solutions of a basis, from the inverse of its tight rows."""

    def __init__(self, program: LinearProgram, start: Start) -> None:
        matrix, count = program.augmented.float_matrix, program.column_count
        self.program, self.keys, nonkeys = program, start.keys.copy(), start.nonkeys
        self.columns, self.slack_rows = nonkeys[nonkeys < count], nonkeys[nonkeys >= count] - count
        is_tight = np.ones(len(matrix), dtype=bool)
        is_tight[self.slack_rows] = False
        self.tight_rows, self.group_ids = is_tight.nonzero()[0], program.group_ids[self.columns]
        is_grouped = self.group_ids >= 0
        column_keys = self.keys[self.group_ids] if len(self.keys) else self.columns
        self.edges = matrix.take(self.columns, 1) - matrix.take(column_keys, 1) * is_grouped
        self.square = self.edges[self.tight_rows]
        self.inverse = np.linalg.inv(self.square)
        costs = program.float_costs
        duals = -costs[count:]
        rhs = costs[column_keys] * is_grouped - costs[self.columns] - duals.dot(self.edges)
        changes = rhs.dot(self.inverse)
        changes += (rhs - changes.dot(self.square)).dot(self.inverse)
        if abs(changes).min(initial=1) < _TINY_DUAL * abs(changes).max(initial=0):
            # Each Newton-Schulz step reduces the error of the tiny entries by 16 digits.
            for _ in range(_REFINEMENT_COUNT):
                self.inverse += (np.eye(len(rhs)) - self.inverse.dot(self.square)).dot(self.inverse)
                changes += (rhs - changes.dot(self.square)).dot(self.inverse)
        scales = (abs(rhs) + abs(changes).dot(abs(self.square))).dot(abs(self.inverse))
        duals[self.tight_rows] += changes * (abs(changes) > _DUAL_NOISE * scales)
        self.costs, self.cost_scales = program.compute_prices(duals)
        program.subtract_key_prices(self.keys, self.costs, self.cost_scales)
        self.costs[nonkeys] = 0

    def find_improving_variables(self) -> IndexArray:
        """Return the unfixed variables whose reduced costs are negative beyond the tolerance."""
        variables = (self.costs < -_OPTIMALITY_TOLERANCE * self.cost_scales).nonzero()[0]
        return variables[self.program.is_unfixed[variables]]

    def swap_keys(self, variables: IndexArray) -> None:
        """In each group without a basic nonkey, make the cheapest of `variables` the key."""
        program, has_nonkey = self.program, np.zeros(len(self.keys) + 1, dtype=bool)
        has_nonkey[self.group_ids] = has_nonkey[-1] = True
        variables = variables[~has_nonkey[program.group_ids[variables]]]
        variables = variables[self.costs[variables].argsort()[::-1]]
        self.keys[program.group_ids[variables]] = variables
        self.costs[: program.grouped_count] -= self.costs[self.keys].repeat(program.group_sizes)

    def check_feasibility(self) -> bool:
        """Solve for the basic variables, and return whether they are within their bounds.

        Set `rhs`, `row_scales` and the `violations` of the slack rows, which `run_pivots` reads.
        """
        program, rows, is_unfixed = self.program, self.tight_rows, self.program.is_unfixed
        matrix, ones = program.augmented.float_matrix, np.ones(len(self.keys))
        key_columns = matrix.take(self.keys, 1)
        self.rhs = matrix[:, -1] - key_columns.dot(ones)
        values = self.inverse.dot(self.rhs[rows])
        values += self.inverse.dot(self.rhs[rows] - self.square.dot(values))
        slacks = (self.rhs - self.edges.dot(values))[self.slack_rows]
        self.row_scales = abs(matrix[:, -1]) + abs(key_columns).dot(ones)
        self.row_scales += abs(self.edges).dot(abs(values))
        row_errors = self.row_scales * (2 * FEASIBILITY_TOLERANCE)
        is_inequality = is_unfixed[program.column_count + self.slack_rows]
        self.violations = np.where(is_inequality, -slacks, abs(slacks))
        self.violations -= row_errors[self.slack_rows]
        errors = abs(self.inverse).dot(row_errors[rows])
        indices = (self.violations > 0).nonzero()[0]
        slack_rates = self.edges[self.slack_rows[indices]].dot(self.inverse)
        return bool(
            (self.violations[indices] <= abs(slack_rates).dot(row_errors[rows])).all()
            and ((values >= -errors) | ~program.is_nonnegative[self.columns]).all()
            and ((values <= errors) | is_unfixed[self.columns]).all()
            and (np.bincount(self.group_ids + 1, values - errors)[1:] <= 1).all()
        )

    def run_pivots(self, working_set: BoolArray, row_batch: int, needs_primal: bool) -> Start:
        """Pivot on `working_set` and a batch of slack rows. Set `is_feasible` and `is_bounded`."""
        program, keys, count = self.program, self.keys, self.program.column_count
        matrix, is_used = program.augmented.float_matrix, np.ones(len(self.slack_rows), dtype=bool)
        if len(is_used) > row_batch:
            order = (-self.violations).argsort()
            # The most violated rows are often nearly equal, so a sample of the others joins them.
            others = order[row_batch : np.count_nonzero(self.violations > 0)]
            is_used[order[row_batch:]] = False
            is_used[others[:: 2 * len(others) // row_batch + 1]] = True
        rows = np.concatenate([self.tight_rows, self.slack_rows[is_used]])
        working_set[keys] = working_set[self.columns] = True
        columns = working_set[:count].nonzero()[0]
        group_ids = program.group_ids[columns]
        # A group whose key is its only column is omitted. Index -1 stands for no group.
        is_included = np.append(np.bincount(group_ids + 1, minlength=len(keys) + 1)[1:] > 1, True)
        columns, size = columns[is_included[group_ids]], len(self.tight_rows)
        variables, width = np.concatenate([columns, count + rows, [count]]), len(columns)
        block = np.zeros((len(rows), len(variables)))
        for block_row, row in zip(block, rows.tolist(), strict=True):
            matrix[row].take(columns, out=block_row[:width], mode="clip")
        block[:, width:-1] = inverse = np.eye(len(rows))
        inverse[:size, :size] = self.inverse
        inverse[size:, :size] = -self.edges[rows[size:]].dot(self.inverse)
        simplex = FloatSimplex(
            block,
            self.rhs[rows],
            (is_included.cumsum() - 1)[program.group_ids[variables]],
            program.is_nonnegative[variables],
            ~program.is_unfixed[variables],
            np.append(columns.searchsorted(keys[is_included[:-1]]), len(variables) - 1),
            np.append(columns.searchsorted(self.columns), np.arange(size, len(rows)) + width),
            inverse,
        )
        scales, omitted_rows = self.cost_scales[variables], self.slack_rows[~is_used]
        self.is_feasible = simplex.run_dual(self.costs[variables], scales, self.row_scales[rows])
        self.is_bounded = True
        if self.is_feasible and needs_primal:
            costs = np.append(program.float_costs[variables[:-1]], 0)
            if (slack_costs := program.float_costs[count + omitted_rows]).any():
                costs[:width] -= slack_costs.dot(matrix[omitted_rows])[columns]
            self.is_bounded = simplex.run_primal(costs, _OPTIMALITY_TOLERANCE / 2 * scales)
        if not np.isfinite(simplex.inverse).all():
            raise np.linalg.LinAlgError("the inverse of the basis is not finite")
        keys[is_included[:-1]] = variables[simplex.keys[:-1]]
        return Start(keys, np.append(variables[simplex.nonkeys], count + omitted_rows), working_set)


def run_sifting(program: LinearProgram, start: Start) -> IndexArray | None:
    """Return a basis that is optimal in floats, or at which the program appears to have no optimum.

    If rounding errors make the rounds cycle, return the first basis that recurs. Return None after
    `_MAX_ROUNDS`. A singular basis raises `LinAlgError`.
    """
    visited_bases: set[bytes] = set()
    row_batch = max(_MIN_ROW_BATCH, int((start.nonkeys < program.column_count).sum()) // 3)
    for _ in range(_MAX_ROUNDS):
        state, working_set = _Round(program, start), start.working_set.copy()
        improving_variables = state.find_improving_variables()
        if start.reduced_costs is not None:
            state.costs = start.reduced_costs
        elif len(improving_variables):
            working_set[improving_variables] = working_set[start.keys] = True
            state.swap_keys(improving_variables)
            improving_variables = state.find_improving_variables()
        if state.check_feasibility() and not len(improving_variables):
            return np.concatenate([state.keys, start.nonkeys])
        needs_primal = bool(len(improving_variables)) or start.reduced_costs is not None
        start = state.run_pivots(working_set, row_batch, needs_primal)
        basis = np.sort(np.concatenate([start.keys, start.nonkeys]))
        if not state.is_feasible and (working_set < program.is_unfixed).any():
            start = start._replace(working_set=program.is_unfixed)
        elif not state.is_bounded and row_batch < len(state.slack_rows):
            row_batch *= 4
        elif not (state.is_feasible and state.is_bounded) or basis.tobytes() in visited_bases:
            return basis
        visited_bases.add(basis.tobytes())
        row_batch += row_batch // 8
    return None
