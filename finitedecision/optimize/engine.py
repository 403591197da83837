"""The driver for linear programs: a floating-point basis, then the exact simplex method.

This is the hybrid scheme of Applegate, Cook, Dash and Espinoza (2007).
"""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.scalars import (
    convert_to_array,
    divide_integers,
    divide_numbers,
    round_to_mode,
)
from finitedecision.arithmetic.tolerances import TOLERANCE
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    Number,
    NumberArray,
    ObjectArray,
)
from finitedecision.optimize import initial_basis
from finitedecision.optimize.linear_systems import ROUNDING_NOISE
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import Columns, LinearProgram, make_integer_columns
from finitedecision.optimize.simplex import SimplexResult, run_simplex
from finitedecision.optimize.vertex import SingularBasisError, Vertex

_LOGGER = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Solution:
    """An optimal vertex, or a certificate that the program is infeasible or unbounded."""

    vertex: Vertex
    proof: SimplexResult | FloatArray
    """The result of the exact simplex method, or the duals of a floating-point optimum."""

    @property
    def program(self) -> LinearProgram:
        """The program that was solved."""
        return self.vertex.program

    @property
    def is_feasible(self) -> bool:
        """Whether the program is feasible. If it is not, `duals` is a Farkas certificate."""
        return not isinstance(self.proof, SimplexResult) or self.proof.costs.is_feasible

    @property
    def is_unbounded(self) -> bool:
        """Whether the objective is unbounded below."""
        return isinstance(self.proof, SimplexResult) and self.proof.unbounded_variable is not None

    @cached_property
    def values(self) -> dict[int, Number]:
        """The nonzero values of the columns' variables, by column index."""
        program, vertex = self.program, self.vertex
        columns, values = vertex.columns, vertex.column_values
        if not vertex.exact:
            mask = np.where(program.is_nonnegative[columns], values > ROUNDING_NOISE, values != 0)
            return dict(zip(columns[mask].tolist(), values[mask].tolist(), strict=True))
        mask = ~vertex.is_sole_key & (vertex.signs[: len(columns)] != 0)
        one = Fraction(1) if program.exact else 1.0
        ones = dict.fromkeys(columns[vertex.is_sole_key].tolist(), one)
        quotients = convert_to_array(
            divide_integers(values[mask], vertex.denominator), program.exact
        )
        return ones | dict(zip(columns[mask].tolist(), quotients.tolist(), strict=True))

    @property
    def game_value(self) -> Number:
        """The value of the last column's variable, which is t in `build_game_program`."""
        program, vertex = self.program, self.vertex
        if not vertex.exact:
            return self.values.get(program.column_count - 1, 0.0)
        numerator = vertex.column_values[vertex.columns == program.column_count - 1].sum()
        return round_to_mode(divide_numbers(numerator, vertex.denominator), program.exact)

    @cached_property
    def is_positive(self) -> BoolArray:
        """The mask of the positive variables; in float mode, of those above `TOLERANCE`."""
        program, vertex = self.program, self.vertex
        mask = np.zeros(program.variable_count, dtype=bool)
        if program.exact:
            mask[vertex.variables] = vertex.signs > 0
        elif vertex.exact:
            values = vertex.values * int(1 / TOLERANCE)
            mask[vertex.variables] = values > vertex.scales * vertex.denominator
        else:
            mask[vertex.variables] = vertex.values > TOLERANCE
        return mask

    def compute_ray(self) -> tuple[IndexArray, ObjectArray]:
        """Return the support, slacks included, and the integer entries of an unbounded ray."""
        assert isinstance(self.proof, SimplexResult) and self.proof.unbounded_variable is not None
        entering_index = self.proof.unbounded_variable
        rates, denominator = self.vertex.compute_rates(entering_index)
        entries = np.concatenate([rates, np.array([denominator], dtype=object)])
        support, sign = np.flatnonzero(entries), -int(self.proof.costs.signs[entering_index])
        return np.append(self.vertex.variables, entering_index)[support], entries[support] * sign

    @cached_property
    def duals(self) -> NumberArray:
        """The dual vector y, with prices c + y · A. It is nonnegative where a slack has no cost."""
        if not isinstance(self.proof, SimplexResult):
            return self.proof
        duals = self.proof.costs.compute_duals()
        return duals if self.program.exact else convert_to_array(duals, exact=False)

    @cached_property
    def has_zero_reduced_cost(self) -> BoolArray:
        """The mask of the unfixed variables with zero reduced cost, which an optimum may use."""
        program = self.program
        if isinstance(self.proof, SimplexResult) and program.exact:
            return np.asarray((self.proof.costs.signs == 0) & program.is_unfixed)
        costs = initial_basis.compute_relative_costs(program, self.duals, self.vertex.keys)
        return ((costs <= TOLERANCE) | self.vertex.is_basic) & program.is_unfixed


def build_game_program(
    columns: Columns, group_sizes: IndexArray, offsets: NumberArray
) -> LinearProgram:
    """Build the program that minimises the maximum entry t of `columns` · x − `offsets`.

    Its duals are a probability distribution on the rows.
    """
    blocks = [columns, make_integer_columns(np.full((len(offsets), 1), -1))]
    costs = {columns.shape[1]: 1}
    return LinearProgram.from_blocks(blocks, offsets, costs, group_sizes=group_sizes, free_count=1)


def _generate_bases(
    program: LinearProgram, warm_vertex: Vertex | None
) -> Iterator[tuple[str, IndexArray]]:
    """Yield initial bases with the names of their sources. The last one is never singular."""
    warm_start = None if warm_vertex is None else warm_vertex.variables
    entry_count = program.row_count * int(program.is_unfixed.sum())
    if entry_count >= get_solver_options().float_stage_min_entries:
        yield from initial_basis.generate_candidate_bases(program, warm_start)
    if warm_start is not None:
        yield "warm-start", warm_start
    keys = program.find_group_minimizers(program.augmented.float_matrix.sum(axis=0))
    yield "slack", np.concatenate([keys, np.arange(program.column_count, program.variable_count)])


def _run_simplex_stages(vertex: Vertex) -> tuple[str, SimplexResult]:
    """Run the simplex method from the exact `vertex`, and name the stage that terminated it."""
    program = vertex.program
    # Rounded data have many near ties, on which multiprecision pivots cycle.
    max_bits = get_solver_options().multiprecision_min_bits if program.exact else math.inf
    result = run_simplex(vertex, max_bits=max_bits)
    if result.unbounded_variable is not None or not len(result.costs.find_improving_variables()):
        return "the exact simplex method", result
    vertex = result.vertex
    with suppress(SingularBasisError):
        candidate = Vertex(program, vertex.variables, True, vertex, is_multiprecision=True)
        # Bland's rule guarantees termination only in exact arithmetic.
        candidate = run_simplex(candidate, max_iterations=20 * (program.row_count + 50)).vertex
        vertex = Vertex(program, candidate.variables, True, candidate)
    return "the exact simplex method after multiprecision pivots", run_simplex(vertex)


def _make_exact_vertex(program: LinearProgram, basis: IndexArray, start: Vertex | None) -> Vertex:
    if start and start.exact and np.array_equal(np.sort(basis), np.sort(start.variables)):
        return start.change_program(program)
    return Vertex(program, basis, exact=True)


def solve_program(program: LinearProgram, warm_start: Vertex | None = None) -> Solution:
    """Solve `program`. `warm_start` is a vertex of a program with the same matrix."""
    with np.errstate(all="ignore"):
        for source, basis in _generate_bases(program, warm_start):
            if not program.exact and (optimum := initial_basis.check_float_optimum(program, basis)):
                stage, solution = "the floating-point optimality check", Solution(*optimum)
            else:
                try:
                    vertex = _make_exact_vertex(program, basis, warm_start)
                except SingularBasisError:
                    continue
                stage, result = _run_simplex_stages(vertex)
                solution = Solution(result.vertex, result)
            shape = program.row_count, program.column_count
            _LOGGER.debug("%d×%d program solved by %s, from the %s basis", *shape, stage, source)
            return solution
    raise AssertionError("the slack basis is singular")
