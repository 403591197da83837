"""A candidate basis from the simplex solver of HiGHS (Huangfu and Hall 2018)."""

from threading import Event
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np
lazy import highspy

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.optimize.program import NO_INDICES, LinearProgram

_FEASIBILITY_TOLERANCE = 1e-10
_MAX_ITERATIONS_PER_ROW = 200
_MIN_ROW_BATCH = 8
_MIN_THREADED_NONZEROS = 20_000
"""A smaller linear program is solved too quickly to need interruption."""
_HIGHS_OPTIONS: dict[str, bool | str | float] = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "small_matrix_value": 1e-12,
    "primal_feasibility_tolerance": _FEASIBILITY_TOLERANCE,
    "dual_feasibility_tolerance": _FEASIBILITY_TOLERANCE,
}


def create_highs_solver() -> highspy.Highs:
    """Return a silent simplex solver with tight tolerances."""
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in _HIGHS_OPTIONS.items():
        solver.setOptionValue(name, value)
    return solver


def run_highs(solver: highspy.Highs) -> None:
    """Run `solver` in a worker thread, so that Ctrl-C stops it and raises `KeyboardInterrupt`."""
    is_cancelled = Event()
    solver.setOptionValue("threads", 1)  # Each new calling thread would start a pool of its own.
    callbacks = solver.cbSimplexInterrupt, solver.cbIpmInterrupt, solver.cbMipInterrupt
    for callback in callbacks:
        callback.subscribe(lambda event: event.interrupt(is_cancelled.is_set()))
    with ThreadPoolExecutor(1) as executor:
        try:
            executor.submit(solver.run).result()
        finally:
            is_cancelled.set()
    for callback in callbacks:
        callback.clear()  # type: ignore[no-untyped-call]


class _RestrictedProgram:
    """The unfixed columns of `program` in HiGHS, to which rows are added on demand.

    The first column of each group becomes the slack of that group's row, so every basis of HiGHS
    is a basis of `program`. A group of two columns has an upper bound instead of a row.
    """

    def __init__(self, program: LinearProgram) -> None:
        self._program, self.rows = program, NO_INDICES
        indices = np.flatnonzero(program.is_unfixed[: program.column_count])
        is_key = np.diff(program.group_ids[indices], prepend=-1) > 0
        self._keys, self._columns = keys, columns = indices[is_key], indices[~is_key]
        group_ids = program.group_ids[columns[columns < program.grouped_count]]
        self._column_keys, counts = keys[group_ids], np.bincount(group_ids, minlength=len(keys))
        self._bounded_indices = np.flatnonzero(counts[group_ids] == 1)
        self._row_keys, members = keys[counts > 1], np.flatnonzero(counts[group_ids] > 1)
        slack_costs = program.float_costs[program.column_count :]
        costs = program.float_costs[: program.column_count]
        costs = self._take_edges(costs - slack_costs @ program.augmented.float_matrix[:, :-1])
        costs /= abs(costs).max(initial=0) or 1.0
        lower = np.where(program.is_nonnegative[columns], 0, -np.inf)
        upper = np.full(len(columns), np.inf)
        upper[self._bounded_indices], counts = 1, counts[counts > 1]
        self._solver = solver = create_highs_solver()
        max_iterations = _MAX_ITERATIONS_PER_ROW * (program.row_count + len(keys))
        solver.setOptionValue("simplex_iteration_limit", max_iterations)
        empty, ones = np.empty(0, dtype=np.int32), np.ones(len(counts))
        solver.addCols(len(columns), costs, lower, upper, 0, empty, empty, np.empty(0))
        self._add_sparse_rows(-np.inf * ones, ones, counts, members, np.ones(len(members)))

    def _take_edges(self, entries: FloatArray) -> FloatArray:
        """Return the columns of `entries` that HiGHS has, each minus the key of its group."""
        edges = entries.take(self._columns, -1)
        edges[..., : len(self._column_keys)] -= entries.take(self._column_keys, -1)
        return edges

    def _add_sparse_rows(
        self,
        lhs: FloatArray,
        rhs: FloatArray,
        counts: IndexArray,
        indices: IndexArray,
        entries: FloatArray,
    ) -> None:
        starts, columns = (counts.cumsum() - counts).astype(np.int32), indices.astype(np.int32)
        self._solver.addRows(len(rhs), lhs, rhs, len(columns), starts, columns, entries)

    def add_rows(self, rows: IndexArray) -> None:
        """Add `rows` of the program. HiGHS keeps its basis, and makes their slacks basic."""
        program, block = self._program, self._program.augmented.float_matrix[rows]
        edges, rhs = self._take_edges(block), block[:, -1] - block.take(self._keys, 1).sum(axis=1)
        lhs = np.where(program.is_unfixed[program.column_count + rows], -np.inf, rhs)
        mask, self.rows = edges != 0, np.append(self.rows, rows)
        self._add_sparse_rows(lhs, rhs, mask.sum(axis=1), mask.nonzero()[1], edges[mask])

    def find_violated_rows(self) -> IndexArray | None:
        """Solve, and return the missing rows by decreasing violation; None without an optimum."""
        if self._solver.getNumNz() < _MIN_THREADED_NONZEROS:
            self._solver.run()
        else:
            run_highs(self._solver)
        if self._solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        values = np.array(self._solver.getSolution().col_value)
        point = np.zeros(self._program.column_count + 1)
        point[self._columns], point[self._keys], point[-1] = values, 1, -1
        np.subtract.at(point, self._column_keys, values[: len(self._column_keys)])
        violations = self._program.augmented.float_matrix @ point
        violations[self.rows] = 0
        rows = np.flatnonzero(violations > _FEASIBILITY_TOLERANCE / 100)
        ordered_rows: IndexArray = rows[np.argsort(-violations[rows])]
        return ordered_rows

    def count_tight_rows(self) -> int:
        """Return the number of rows with a nonzero dual value in the last solve."""
        return sum(map(bool, self._solver.getSolution().row_dual[len(self._row_keys) :]))

    def read_basis(self) -> IndexArray | None:
        """Return the basis of the last solve, with the slacks of the missing rows."""
        program, indices = self._program, self._bounded_indices
        slacks = program.column_count + self.rows
        variables = np.concatenate([self._columns, self._row_keys, slacks])
        # getBasicVariables() is faster, but it crashes if no basis has been factorised.
        basis = self._solver.getBasis()
        statuses = np.array(list(map(int, [*basis.col_status, *basis.row_status])))
        if not basis.valid or len(statuses) != len(variables):
            return None
        is_basic = np.arange(program.variable_count) >= program.column_count
        is_basic[self._keys] = True
        is_basic[variables] = statuses == int(highspy.HighsBasisStatus.kBasic)
        indices = indices[statuses[indices] == int(highspy.HighsBasisStatus.kUpper)]
        is_basic[self._columns[indices]], is_basic[self._column_keys[indices]] = True, False
        return np.flatnonzero(is_basic)


def _sample_evenly(indices: IndexArray, count: int) -> IndexArray:
    return indices[:: max(len(indices) // count, 1)]


def find_basis_by_row_generation(program: LinearProgram, max_tight_count: int) -> IndexArray | None:
    """Return an optimal basis of `program`, unless over `max_tight_count` rows become tight."""
    restricted_program = _RestrictedProgram(program)
    matrix, is_initial = program.augmented.float_matrix, ~program.is_unfixed[program.column_count :]
    # The rows of maximum excess at the centre of each group are the most likely to be tight.
    centre = (1 / program.group_sizes).repeat(program.group_sizes)
    order = (matrix[:, -1] - matrix[:, : len(centre)] @ centre).argsort()
    is_initial[order[: 2 * _MIN_ROW_BATCH]] = True
    is_initial[_sample_evenly(order, _MIN_ROW_BATCH // 2)] = True
    rows = np.flatnonzero(is_initial)
    while restricted_program.count_tight_rows() <= max_tight_count:
        restricted_program.add_rows(rows)
        if (violated_rows := restricted_program.find_violated_rows()) is None:
            break
        if not len(violated_rows):
            return restricted_program.read_basis()
        # The most violated rows are often nearly equal, so a sample of the others joins them.
        count = max(_MIN_ROW_BATCH, len(restricted_program.rows) // 4)
        rows = np.append(violated_rows[:count], _sample_evenly(violated_rows[count:], count // 2))
    return None


def find_highs_basis(program: LinearProgram) -> IndexArray | None:
    """Return the final basis of HiGHS on all rows of `program`, whatever its status."""
    restricted_program = _RestrictedProgram(program)
    restricted_program.add_rows(np.arange(program.row_count))
    restricted_program.find_violated_rows()
    return restricted_program.read_basis()
