"""Candidates for an optimal basis, computed in floating point. The caller verifies them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from finitedecision.arithmetic.tolerances import MIN_DIVISOR
from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.optimize.aggregation import solve_aggregated_program
from finitedecision.optimize.highs import find_basis_by_row_generation, find_highs_basis
from finitedecision.optimize.linear_systems import ROUNDING_NOISE
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import LinearProgram
from finitedecision.optimize.sifting import Start, run_sifting
from finitedecision.optimize.smoothing import find_smoothed_start
from finitedecision.optimize.vertex import BASIS_TOLERANCE, SingularBasisError, Vertex

_MAX_COLUMNS_PER_ROW = 12
"""A wider program is solved faster with all its rows."""


def compute_relative_costs(
    program: LinearProgram, duals: FloatArray, keys: IndexArray | None = None
) -> FloatArray:
    """Return each reduced cost divided by the sum of the absolute values of its terms.

    `keys` defaults to the variable of minimum price in each group.
    """
    costs, scales = program.compute_prices(duals)
    scales[program.column_count :] += abs(duals).max()
    keys = program.find_group_minimizers(costs) if keys is None else keys
    program.subtract_key_prices(keys, costs, scales)
    return costs / (scales + MIN_DIVISOR)


def check_float_optimum(
    program: LinearProgram, basis: IndexArray
) -> tuple[Vertex, FloatArray] | None:
    """Return the float vertex and duals of `basis`, if it is optimal within `BASIS_TOLERANCE`."""
    try:
        vertex = Vertex(program, basis, exact=False)
        duals, _ = vertex.compute_duals(program.float_costs)
    except SingularBasisError:
        return None
    if vertex.violations.any() or not np.isfinite(vertex.values).all():
        return None
    # A dual that is rounding noise would decide the sign of a column with no other nonzero term.
    for candidate in (duals, np.where(abs(duals) > ROUNDING_NOISE * abs(duals).max(), duals, 0)):
        costs = compute_relative_costs(program, candidate, vertex.keys)
        costs = np.where(program.is_nonnegative & ~vertex.is_basic, costs, -abs(costs))
        if (costs >= -BASIS_TOLERANCE)[program.is_unfixed | vertex.is_basic].all():
            return vertex, candidate
    return None


def _split_basis(program: LinearProgram, basis: IndexArray | None) -> Start | None:
    if basis is None:
        return None
    basis = np.sort(basis)
    is_key = np.diff(program.group_ids[basis], prepend=-1) > 0
    return Start(basis[is_key], basis[~is_key], program.is_unfixed)


def _make_aggregated_start(program: LinearProgram) -> Start | None:
    def find_basis(aggregate: LinearProgram) -> IndexArray | None:
        return next((basis for _, basis in generate_candidate_bases(aggregate)), None)

    return _split_basis(program, solve_aggregated_program(program, find_basis))


def _make_slack_start(program: LinearProgram) -> Start:
    """Return the slack basis, with the last free variable in the row that constrains it most."""
    matrix, count = program.augmented.float_matrix, program.column_count
    keys = program.find_group_minimizers(np.ones(len(matrix)).dot(matrix))
    nonkeys = np.arange(count, program.variable_count)
    if program.free_count:
        excess = matrix.take(keys, 1).sum(axis=1) - matrix[:, -1]
        nonkeys[np.where(matrix[:, -2], excess, -np.inf).argmax()] = count - 1
    return Start(keys, nonkeys, program.is_unfixed)


def generate_candidate_bases(
    program: LinearProgram, warm_start: IndexArray | None = None
) -> Iterator[tuple[str, IndexArray]]:
    """Yield candidate bases of `program`, best first, with the names of their sources."""
    matrix, row_count = program.augmented.float_matrix, program.row_count
    options = get_solver_options()
    if not np.isfinite(np.ones(row_count).dot(matrix).sum()):
        return
    column_count = np.count_nonzero(program.is_unfixed[: program.column_count])
    is_tall, has_groups = row_count > 2 * column_count + 100, bool(len(program.group_sizes))
    # Every seventh row is sampled, and the threshold is a density of one tenth.
    is_sparse = row_count > 100 and np.count_nonzero(matrix[::7]) < matrix.size / 70

    def sift_basis(
        source: str, make_start: Callable[[LinearProgram], Start | None]
    ) -> Iterator[tuple[str, IndexArray]]:
        with suppress(np.linalg.LinAlgError, SingularBasisError):
            start = make_start(program)
            if start and (basis := run_sifting(program, start)) is not None:
                yield source, basis

    # From a warm start, only a much larger program gains by aggregation.
    min_group_count = options.aggregation_min_groups * (1 if warm_start is None else 20)
    if len(program.group_sizes) > min_group_count and not is_sparse:
        yield from sift_basis("aggregated", _make_aggregated_start)
    if warm_start is not None and not is_sparse:
        yield from sift_basis("warm-started simplex", partial(_split_basis, basis=warm_start))
    has_many_rows = row_count >= options.row_generation_min_rows
    if has_groups and has_many_rows and column_count < _MAX_COLUMNS_PER_ROW * row_count:
        # Newton's method is faster if many rows are tight, which is likely in a square matrix game.
        divisor = 20 if len(program.group_sizes) == 1 and 3 * column_count > 2 * row_count else 6
        max_tight_count = row_count if is_tall else row_count // divisor + 2
        if (basis := find_basis_by_row_generation(program, max_tight_count)) is not None:
            # Tighter tolerances than those of HiGHS save exact pivots, which read every row.
            yield from sift_basis("row-generation", partial(_split_basis, basis=basis))
            yield "row-generation", basis
    if has_groups and not (is_tall or is_sparse):
        if row_count**2 * column_count >= options.smoothing_min_work:
            yield from sift_basis("smoothed Newton", find_smoothed_start)
        yield from sift_basis("float simplex", _make_slack_start)
    if (basis := find_highs_basis(program)) is not None:
        yield "HiGHS", basis
