"""The linear programs whose variables are the entries of a kernel K.

In each, `sources` is the likelihood A and `targets` is the likelihood B.
"""

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_exact_array, make_constant_array
from finitedecision.arithmetic.types import FloatArray, IndexArray, NumberArray
from finitedecision.optimize.engine import Solution, build_game_program, solve_program
from finitedecision.optimize.program import (
    Columns,
    DenseColumns,
    LinearProgram,
    make_integer_columns,
)
from finitedecision.solvers.experiments.distance.solver import DistanceSolution, solve_by_blocks

_MARGIN_FRACTION = 0.99
"""The fraction of the tolerance that the constraints allow. The remainder is for rounding."""


def _require_program_size(cell_count: int) -> None:
    name = "entries of the linear program for a kernel"
    remedy = "Compare experiments with fewer parameters or outcomes."
    limits.require_within_limit(cell_count, limits.PROGRAM_CELLS, name, remedy)


class _KernelColumns(Columns):
    """The column of K(y | x) has A(θ, x) in the row (θ, y), followed by `padding` zero rows."""

    def __init__(self, sources: Matrix, target_count: int, padding: int = 0) -> None:
        _require_program_size(sources.numerators.size * target_count**2)
        self.sources, self.target_count, self.padding = DenseColumns(sources), target_count, padding
        self.group_sizes = np.full(sources.shape[1], target_count)
        identity = np.eye(target_count)[None, :, None]
        blocks = np.where(identity, self.sources.float_matrix[:, None, :, None], 0)
        blocks = blocks.reshape(-1, self.group_sizes.sum())
        self.float_matrix = np.pad(blocks, ((0, padding), (0, 0)))

    def take_columns(self, indices: IndexArray) -> Matrix:
        outcome_indices, target_indices = np.divmod(indices, self.target_count)
        block = self.sources.take_columns(outcome_indices)
        numerators = make_constant_array((len(self.float_matrix), len(indices)), 0, True)
        rows = np.arange(block.shape[0])[:, None] * self.target_count + target_indices
        numerators[rows, np.arange(len(indices))] = block.numerators
        ones = make_constant_array(self.padding, 1, True)
        return Matrix(numerators, np.append(block.denominators.repeat(self.target_count), ones))

    def extract_kernel(self, solution: Solution) -> Matrix:
        """Return the values of the kernel variables in `solution`."""
        entries = make_constant_array(self.float_matrix.shape[1], 0, solution.program.exact)
        for column, value in solution.values.items():
            if column < len(entries):
                entries[column] = value
        return Matrix.from_rows(entries.reshape(-1, self.target_count))


def minimize_excess(sources: Matrix, targets: Matrix) -> tuple[Matrix, NumberArray | None]:
    """Minimise the largest entry of A·K − B. Return K, and the duals unless the minimum is 0.

    The rows of A·K − B sum to zero, so the minimum is 0 exactly when A·K = B.
    """
    columns, rhs = _KernelColumns(sources, targets.shape[1]), targets.get_entries().ravel()
    solution = solve_program(build_game_program(columns, columns.group_sizes, rhs))
    duals = solution.duals.reshape(targets.shape) if solution.game_value else None
    return columns.extract_kernel(solution), duals


def find_kernel_within_tolerance(
    sources: Matrix, targets: Matrix, tolerance: float, exact: bool
) -> tuple[FloatArray | None, FloatArray | None]:
    """Return (K, None) with |A·K − B| ≤ `tolerance`·B, or (None, a Farkas certificate).

    A and B are floats. With `exact`, the program is solved on their binary values.
    """
    stacked_sources = Matrix(np.vstack([sources.numerators, -sources.numerators]))
    columns = _KernelColumns(stacked_sources, targets.shape[1])
    margin = _MARGIN_FRACTION * tolerance
    bounds = np.outer([margin + 1, margin - 1], targets.numerators).ravel()
    bounds = convert_to_exact_array(bounds) if exact else bounds
    program = LinearProgram.from_blocks([columns], bounds, {}, group_sizes=columns.group_sizes)
    if (solution := solve_program(program)).is_feasible:
        return columns.extract_kernel(solution).floats, None
    duals = (solution.duals / abs(solution.duals).max()).reshape(2, *targets.shape)
    return None, (duals[0] - duals[1]).astype(float)


def minimize_distance(sources: Matrix, targets: Matrix) -> DistanceSolution:
    """Minimise t subject to A·K − B ≤ S and Σ_y S(θ, y) ≤ t. A and B share denominators."""
    (row_count, target_count), cell_count = targets.shape, targets.numerators.size
    _require_program_size(max(sources.numerators.size * target_count**2, (2 * row_count) ** 2))
    if block_solution := solve_by_blocks(sources, targets):
        return block_solution
    columns, cells = _KernelColumns(sources, target_count, row_count), np.arange(cell_count)
    slacks = np.zeros((cell_count + row_count, cell_count + 1))
    slacks[cells, cells] = slacks[cell_count:, -1] = -1
    slacks[cell_count + cells // target_count, cells] = 1
    rhs = np.append(targets.get_entries(), make_constant_array(row_count, 0, targets.exact))
    blocks, sizes = [columns, make_integer_columns(slacks)], columns.group_sizes
    costs = {columns.float_matrix.shape[1] + cell_count: 1}
    program = LinearProgram.from_blocks(blocks, rhs, costs, group_sizes=sizes, free_count=1)
    solution = solve_program(program)
    cell_duals, row_duals = np.split(clear_denominators(solution.duals)[0], [cell_count])
    kernel = columns.extract_kernel(solution)
    return DistanceSolution(kernel, cell_duals.reshape(targets.shape), row_duals)
