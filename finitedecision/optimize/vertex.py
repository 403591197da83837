"""The primal and dual solutions of a basis, by generalized upper bounding.

One basic variable of each group, its key, is eliminated, and so are the basic slacks. The working
basis that remains is square in the tight rows, whatever the number of groups (Dantzig and Van Slyke
1967).
"""

from copy import copy
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.scalars import compute_signs
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.tolerances import TOLERANCE, UNDERFLOW_ERROR
from finitedecision.arithmetic.types import (
    FloatArray,
    IndexArray,
    NumberArray,
    ObjectArray,
    SignArray,
)
from finitedecision.optimize.linear_systems import (
    SquareSystem,
    bound_dot_product_error,
    multiply_by_vector,
    zero_cancelled_sums,
)
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import LinearProgram

BASIS_TOLERANCE = TOLERANCE / 100
"""The relative primal and dual infeasibility that a floating-point optimum may have."""

type Duals = tuple[NumberArray, int]
"""A numerator for each row, and a positive denominator."""


class SingularBasisError(ArithmeticError):
    """The given variables do not form a basis."""


class Vertex:
    """A basic solution, in integers or in floats.

    `column_values` holds the numerators of the basic `columns`, over the positive `denominator`.
    With `is_multiprecision` they are integers too, but only approximate. `previous` is a vertex
    whose right-hand side is updated, which is faster than computing it.
    """

    def __init__(
        self,
        program: LinearProgram,
        basis: IndexArray,
        exact: bool,
        previous: Vertex | None = None,
        is_multiprecision: bool = False,
    ) -> None:
        self.program, self.exact, self.is_multiprecision = program, exact, is_multiprecision
        self.is_basic = np.zeros(program.variable_count, dtype=bool)
        self.is_basic[basis] = True
        columns = np.flatnonzero(self.is_basic[: program.column_count])
        group_ids = program.group_ids[columns]
        is_key = group_ids >= 0
        is_key[1:] &= group_ids[1:] != group_ids[:-1]
        self.keys: IndexArray = columns[is_key]
        self.nonkeys: IndexArray = columns[~is_key]
        self._tight_rows = np.flatnonzero(~self.is_basic[program.column_count :])
        self._slack_rows = np.flatnonzero(self.is_basic[program.column_count :])
        if len(self.keys) != len(program.group_sizes) or len(self.nonkeys) != len(self._tight_rows):
            raise SingularBasisError
        self._slacks = program.column_count + self._slack_rows
        self.columns: IndexArray = np.concatenate([self.nonkeys, self.keys])
        self.variables: IndexArray = np.concatenate([self.columns, self._slacks])
        self._grouped_indices = np.flatnonzero(program.group_ids[self.nonkeys] >= 0)
        self._group_ids = program.group_ids[self.nonkeys[self._grouped_indices]]
        self.is_sole_key = np.arange(len(columns)) >= len(self.nonkeys)
        """The mask of the `columns` that are alone in their groups, so that their values are 1."""
        self.is_sole_key[len(self.nonkeys) + self._group_ids] = False
        # With many slack rows, a float filter replaces their exact entries until a pivot.
        min_products = get_solver_options().float_filter_min_products
        is_large = len(self._slack_rows) * len(columns) >= min_products
        self._uses_filter = is_large and exact and not is_multiprecision and previous is None
        if self._uses_filter:
            matrix, rhs = self._build_equations(self._tight_rows)
        else:
            self._equations = self._build_equations(np.arange(program.row_count), previous)
            matrix, rhs = (array[self._tight_rows] for array in self._equations)
        self._system = SquareSystem(matrix, is_multiprecision)
        self.column_values, self.denominator = self._solve_for_columns(rhs, slice(None), 1)

    def change_program(self, program: LinearProgram) -> Vertex:
        """Return this vertex in `program`, which differs only in its costs and fixed variables."""
        vertex = copy(self)
        vertex.program = program
        vars(vertex).pop("violations", None)
        return vertex

    def change_basis(self, basis: IndexArray) -> Vertex:
        """Return the vertex of `basis`, in the same arithmetic."""
        return Vertex(self.program, basis, self.exact, self, self.is_multiprecision)

    def _take_block(self, rows: IndexArray, indices: IndexArray) -> NumberArray:
        if self.exact:
            return self.program.augmented.take_block(rows, indices).compact_numerators
        return self.program.augmented.float_matrix.take(indices, axis=1)[rows]

    def take_edges(self, rows: IndexArray, columns: IndexArray) -> NumberArray:
        """Return `rows` of the sorted `columns`, each minus the key of its group."""
        group_ids = self.program.group_ids[columns]
        keys = self.keys[group_ids[group_ids >= 0]]
        block = self._take_block(rows, np.concatenate([columns, keys]))
        block[:, : len(keys)] -= block[:, len(columns) :]
        return block[:, : len(columns)]

    def _build_equations(
        self, rows: IndexArray, previous: Vertex | None = None
    ) -> tuple[NumberArray, NumberArray]:
        """Return `rows` of the edges of the nonkeys, and of b minus the sum of the key columns."""
        added, subtracted = np.array([self.program.column_count]), self.keys
        if previous is not None:
            is_changed = previous.keys != self.keys
            added, subtracted = previous.keys[is_changed], self.keys[is_changed]
        grouped_keys, size = self.keys[self._group_ids], len(self.nonkeys)
        indices = np.concatenate([self.nonkeys, grouped_keys, added, subtracted])
        block, start = self._take_block(rows, indices), size + len(grouped_keys)
        matrix, terms = block[:, :size].copy(), block[:, start:]
        matrix[:, : len(grouped_keys)] -= block[:, size:start]
        rhs = terms[:, : len(added)].sum(axis=1) - terms[:, len(added) :].sum(axis=1)
        rhs = rhs.astype(object) if self.exact else rhs
        return matrix, rhs if previous is None else rhs + previous._equations[1]

    @cached_property
    def _equations(self) -> tuple[NumberArray, NumberArray]:
        return self._build_equations(np.arange(self.program.row_count))

    def _solve_system(self, rhs: NumberArray, transpose: bool = False) -> tuple[NumberArray, int]:
        try:
            return self._system.solve(rhs, transpose)
        except ZeroDivisionError, np.linalg.LinAlgError:
            raise SingularBasisError from None

    def _solve_for_columns(
        self, rhs: NumberArray, group_ids: list[int] | slice, group_sum: int
    ) -> tuple[NumberArray, int]:
        """Solve the tight rows, where `group_ids` sum to `group_sum` and other groups to 0."""
        nonkeys, denominator = self._solve_system(rhs)
        keys = np.zeros(len(self.keys), dtype=rhs.dtype)
        keys[group_ids] = group_sum * denominator
        np.subtract.at(keys, self._group_ids, nonkeys[self._grouped_indices])
        if self.is_multiprecision:
            scales = np.zeros(len(keys), dtype=object)
            np.add.at(scales, self._group_ids, abs(nonkeys[self._grouped_indices]))
            keys = zero_cancelled_sums(keys, scales)
        return np.concatenate([nonkeys, keys]), denominator

    def _compute_slacks(
        self, matrix: NumberArray, rhs: NumberArray, column_values: NumberArray, denominator: int
    ) -> NumberArray:
        nonkeys = column_values[: len(self.nonkeys)]
        slacks = rhs * denominator - multiply_by_vector(matrix, nonkeys)
        if self.is_multiprecision:
            return zero_cancelled_sums(slacks, multiply_by_vector(abs(matrix), abs(nonkeys)))
        return np.asarray(slacks)

    @cached_property
    def values(self) -> NumberArray:
        """The numerators of all basic `variables`, each multiplied by its entry of `scales`."""
        matrix, rhs = (array[self._slack_rows] for array in self._equations)
        slacks = self._compute_slacks(matrix, rhs, self.column_values, self.denominator)
        return np.concatenate([self.column_values, slacks])

    @property
    def scales(self) -> ObjectArray:
        """For each exact basic variable: 1 for a column, and its row's denominator for a slack."""
        denominators = self.program.augmented.denominators[self._slack_rows]
        return np.append(np.ones(len(self.columns), dtype=object), denominators)

    def compute_rates(self, entering_index: int) -> tuple[ObjectArray, int]:
        """Differentiate the basic variables by the nonbasic variable at `entering_index`."""
        program, group_id = self.program, self.program.group_ids[entering_index]
        rhs = np.zeros(program.row_count, dtype=object)
        if entering_index >= program.column_count:
            rhs[entering_index - program.column_count] = -1
        else:
            rhs -= self.take_edges(np.arange(len(rhs)), np.array([entering_index]))[:, 0]
        group_ids, rows = [group_id] if group_id >= 0 else [], self._slack_rows
        rates, denominator = self._solve_for_columns(rhs[self._tight_rows], group_ids, -1)
        slacks = self._compute_slacks(self._equations[0][rows], rhs[rows], rates, denominator)
        return np.concatenate([rates, slacks]), denominator

    def _filter_primal_signs(self) -> SignArray:
        """Return `signs`, with exact slacks only where floats leave their signs uncertain."""
        program, mask = self.program, np.append(~self.is_sole_key, True)
        values = np.append(self.column_values[mask[:-1]], self.denominator)
        scaled_values = scale_rows_to_unit(values[None])[0][0]
        weights = np.full(len(mask), -scaled_values[-1])
        weights[mask], weights[-1] = -scaled_values, scaled_values[-1]
        indices = np.append(self.columns, program.column_count)
        block = program.augmented.float_matrix.take(indices, axis=1)
        magnitudes = abs(block)
        errors = magnitudes @ abs(weights) * bound_dot_product_error(len(weights))
        errors += (1 + magnitudes.max()) * UNDERFLOW_ERROR
        signs = filter_signs(block @ weights, errors)[self._slack_rows]
        if len(indices := np.flatnonzero(signs == 0)):
            matrix, rhs = self._build_equations(self._slack_rows[indices])
            slacks = self._compute_slacks(matrix, rhs, self.column_values, self.denominator)
            signs[indices] = compute_signs(slacks, 0)
        column_signs = np.ones(len(self.columns), dtype=np.int8)
        column_signs[mask[:-1]] = compute_signs(values[:-1], 0)
        return np.append(column_signs, signs)

    @cached_property
    def signs(self) -> SignArray:
        """The sign of each basic variable; in floats, 0 within `BASIS_TOLERANCE`."""
        if self._uses_filter:
            return self._filter_primal_signs()
        scales = np.ones(len(self.variables))
        if not self.exact:
            magnitudes = abs(self._take_block(self._slack_rows, self.columns))
            scales[len(self.columns) :] = magnitudes @ abs(self.column_values)
        return compute_signs(self.values, scales, BASIS_TOLERANCE)

    @cached_property
    def violations(self) -> SignArray:
        """For each basic variable: -1 below its lower bound, 1 above its upper bound, or else 0."""
        is_below = (self.signs < 0) & self.program.is_nonnegative[self.variables]
        is_above = (self.signs > 0) & ~self.program.is_unfixed[self.variables]
        return np.asarray(is_above.astype(np.int8) - is_below)

    def _build_dual_equations(self, costs: NumberArray) -> NumberArray:
        """Return the right-hand side of the system for the duals of the tight rows."""
        rhs = -costs[self.nonkeys]
        rhs[self._grouped_indices] += costs[self.keys[self._group_ids]]
        if not len(rows := self._slack_rows[costs[self._slacks].nonzero()]):
            return rhs
        edges = (
            self.take_edges(rows, self.nonkeys) if self._uses_filter else self._equations[0][rows]
        )
        return rhs + multiply_by_vector(edges.T, costs[self.program.column_count + rows])

    def _expand_duals(
        self, costs: NumberArray, tight_duals: NumberArray, denominator: int
    ) -> Duals:
        duals = costs[self.program.column_count :].copy()
        duals[self._tight_rows] = 0
        duals[duals.nonzero()] *= -denominator
        duals[self._tight_rows] = tight_duals
        return duals, denominator

    def compute_duals(self, costs: NumberArray) -> Duals:
        """Return the duals that give each basic variable zero reduced cost."""
        return self._expand_duals(
            costs, *self._solve_system(self._build_dual_equations(costs), True)
        )

    def estimate_duals(self, costs: NumberArray) -> Duals | None:
        """Return the duals within a relative 2**-64 each, if that is faster than computing them."""
        lifting, min_bits = self._system.lifting, get_solver_options().dual_estimate_min_bits
        if lifting is None or self.denominator.bit_length() < min_bits:
            return None
        estimate = lifting.estimate_transposed(self._build_dual_equations(costs))
        return estimate and self._expand_duals(costs, *estimate)


def filter_signs(estimates: FloatArray, errors: FloatArray) -> SignArray:
    """Return the signs of the `estimates` that exceed their `errors`, and 0 for the others."""
    return np.asarray((estimates > errors).astype(np.int8) - (estimates < -errors))
