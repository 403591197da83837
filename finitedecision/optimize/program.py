"""The standard form of a linear program:

    minimise c · (x, s)  subject to  A x + s = b,  x ≥ 0,  s ≥ 0.

The leading columns form groups whose variables sum to one: these are the generalized upper bounding
constraints of Dantzig and Van Slyke (1967). The trailing columns may be free, and any variable may
be fixed at zero. A fixed slack makes its row an equation.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from finitedecision.arithmetic.denominators import convert_to_common_denominator
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_float, is_exact
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    Number,
    NumberArray,
    ObjectArray,
)
from finitedecision.errors import InputError
from finitedecision.optimize.linear_systems import multiply_integers

NO_INDICES: IndexArray = np.empty(0, dtype=np.intp)
_MIN_INT64_ENTRIES = 400
"""A smaller block is faster in Python integers than in int64 with its overflow checks."""


class Columns(ABC):
    """A matrix that is stored in floats, and whose exact columns are computed on demand."""

    float_matrix: FloatArray
    """Each entry with its exact sign: correct up to rounding and underflow, or else infinite."""

    @abstractmethod
    def take_columns(self, indices: IndexArray) -> Matrix:
        """Return the exact columns at `indices`, over denominators that are the same each call."""

    def take_block(self, rows: IndexArray, indices: IndexArray) -> Matrix:
        """Return the `rows` of `take_columns(indices)`."""
        return self.take_columns(indices).select_rows(rows)

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of rows and of columns."""
        return self.float_matrix.shape

    def write_floats(self, out: FloatArray) -> None:
        """Store the entries of `float_matrix` in `out`, whose rows are contiguous."""
        out[:] = self.float_matrix


class DenseColumns(Columns):
    """The columns of a `Matrix`."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        try:
            self.float_matrix = matrix.floats
        except InputError:
            is_positive = matrix.numerators > 0
            self.float_matrix = np.select([is_positive, matrix.support], [np.inf, -np.inf])

    def take_columns(self, indices: IndexArray) -> Matrix:
        return self.matrix.convert_to_exact(indices)


class ColumnSubset(Columns):
    """The columns of `parent` at `indices`."""

    def __init__(self, parent: Columns, indices: IndexArray) -> None:
        self._parent, self._indices = parent, indices
        self.float_matrix = parent.float_matrix.take(indices, axis=1)

    def take_columns(self, indices: IndexArray) -> Matrix:
        return self._parent.take_columns(self._indices[indices])

    def take_block(self, rows: IndexArray, indices: IndexArray) -> Matrix:
        return self._parent.take_block(rows, self._indices[indices])


def make_integer_columns(entries: NumberArray) -> DenseColumns:
    """Return exact columns with the machine-size integers `entries`."""
    return DenseColumns(Matrix(entries.astype(np.int64), np.ones(len(entries), dtype=object)))


class StackedColumns(Columns):
    """The horizontal concatenation of `blocks`, the last of which is the right-hand side."""

    def __init__(self, blocks: Sequence[Columns]) -> None:
        self._blocks = blocks
        self._offsets = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self.float_matrix = np.empty((blocks[0].shape[0], self._offsets[-1]))
        for block, (start, stop) in zip(blocks, pairwise(self._offsets.tolist()), strict=True):
            block.write_floats(self.float_matrix[:, start:stop])

    @cached_property
    def denominators(self) -> ObjectArray:
        """The common denominator of each row."""
        table = [block.take_columns(NO_INDICES).denominators.tolist() for block in self._blocks]
        table = [row for row in table if row.count(1) < len(row)] or table[:1]
        return np.fromiter(map(math.lcm, *table) if len(table) > 1 else table[0], dtype=object)

    @cached_property
    def signed_blocks(self) -> list[tuple[slice, FloatArray]]:
        """The columns and the magnitudes of each block but the last that has a negative entry."""
        slices = (slice(*bounds) for bounds in pairwise(self._offsets[:-1].tolist()))
        blocks = ((columns, self.float_matrix[:, columns]) for columns in slices)
        return [(columns, abs(block)) for columns, block in blocks if block.min(initial=0) < 0]

    @cached_property
    def max_magnitude(self) -> float:
        """An upper bound on the magnitudes of the entries outside the last block."""
        maxima = (magnitudes.max() for _, magnitudes in self.signed_blocks)
        return float(max(self.float_matrix.max(initial=0), 0, *maxima))

    def take_columns(self, indices: IndexArray) -> Matrix:
        return self.take_block(np.arange(len(self.float_matrix)), indices)

    def take_block(self, rows: IndexArray, indices: IndexArray) -> Matrix:
        """The numerators are int64 only if no signed sum of distinct columns can overflow."""
        block_ids = self._offsets.searchsorted(indices, side="right") - 1
        denominators, limit = self.denominators[rows], 2**62 // self.float_matrix.shape[1]
        tries_int64 = len(rows) * len(indices) >= _MIN_INT64_ENTRIES and denominators.max() < limit
        numerators = np.empty((len(rows), len(indices)), dtype=np.int64 if tries_int64 else object)
        for block_id in np.bincount(block_ids).nonzero()[0].tolist():
            mask = block_ids == block_id
            block = self._blocks[block_id].take_block(rows, indices[mask] - self._offsets[block_id])
            entries, factors = block.compact_numerators, denominators // block.denominators
            if not is_exact(numerators):
                entries = multiply_integers(entries, factors[:, None], limit)
                numerators = numerators.astype(entries.dtype, copy=False)
            elif any(factor > 1 for factor in factors):
                entries = entries * factors[:, None]
            numerators[:, mask] = entries
        return Matrix(numerators, denominators)


@dataclass(frozen=True, eq=False)
class LinearProgram:
    """A linear program. Its variables are the columns of A, and then one slack for each row."""

    augmented: StackedColumns
    """The augmented matrix [A | b]."""
    costs: Mapping[int, Number]
    """The nonzero costs, by variable index."""
    exact: bool
    group_sizes: IndexArray
    free_count: int
    """The number of trailing columns whose variables have no lower bound."""
    fixed: IndexArray
    """The indices of the variables that are fixed at zero."""

    @staticmethod
    def from_blocks(
        blocks: Sequence[Columns],
        rhs: NumberArray,
        costs: Mapping[int, Number],
        *,
        group_sizes: IndexArray = NO_INDICES,
        free_count: int = 0,
        fixed: IndexArray = NO_INDICES,
    ) -> LinearProgram:
        """Build the program whose A consists of `blocks`. It is exact if `rhs` is."""
        column = Matrix(rhs[:, None])
        if column.exact and rhs.any():
            numerators, denominators = np.array([b.as_integer_ratio() for b in rhs], dtype=object).T
            column = Matrix(numerators[:, None], denominators)
        elif column.exact:
            column = Matrix(np.zeros(column.shape, dtype=np.int64), column.denominators)
        augmented_matrix = StackedColumns([*blocks, DenseColumns(column)])
        return LinearProgram(augmented_matrix, costs, column.exact, group_sizes, free_count, fixed)

    def relax_equations(self, penalty: int) -> LinearProgram:
        """Return the elastic program, in which each fixed slack is unfixed and costs `penalty`."""
        is_slack = self.fixed >= self.column_count
        penalties = dict.fromkeys(self.fixed[is_slack].tolist(), penalty)
        return replace(self, fixed=self.fixed[~is_slack], costs={**self.costs, **penalties})

    @cached_property
    def row_count(self) -> int:
        """The number of rows of A."""
        return len(self.augmented.float_matrix)

    @cached_property
    def column_count(self) -> int:
        """The number of columns of A, which is also the index of the first slack."""
        return int(self.augmented.float_matrix.shape[1]) - 1

    @cached_property
    def variable_count(self) -> int:
        """The number of variables, including the slacks."""
        return self.column_count + self.row_count

    @cached_property
    def group_ids(self) -> IndexArray:
        """The group of each variable, or -1."""
        column_group_ids = np.arange(len(self.group_sizes)).repeat(self.group_sizes)
        return np.concatenate(
            [column_group_ids, np.full(self.variable_count - len(column_group_ids), -1)]
        )

    @cached_property
    def grouped_count(self) -> int:
        """The number of columns that belong to a group."""
        return int(self.group_sizes.sum())

    @cached_property
    def group_starts(self) -> IndexArray:
        """The first column of each group."""
        return self.group_sizes.cumsum() - self.group_sizes

    @cached_property
    def is_unfixed(self) -> BoolArray:
        """The mask of the variables that are not fixed at zero."""
        mask = np.ones(self.variable_count, dtype=bool)
        mask[self.fixed] = False
        return mask

    @cached_property
    def is_nonnegative(self) -> BoolArray:
        """The mask of the variables that are not free."""
        mask = np.ones(self.variable_count, dtype=bool)
        mask[self.column_count - self.free_count : self.column_count] = False
        return mask

    @cached_property
    def float_costs(self) -> FloatArray:
        """The cost of each variable, in floats."""
        costs = np.zeros(self.variable_count)
        floats = {cost: convert_to_float(cost) for cost in set(self.costs.values())}
        costs[list(self.costs)] = [floats[cost] for cost in self.costs.values()]
        return costs

    @cached_property
    def integer_costs(self) -> tuple[ObjectArray, int]:
        """The costs over a common denominator, with each slack scaled by its row's denominator."""
        indices, costs = np.fromiter(self.costs, np.intp), np.zeros(self.variable_count, object)
        pairs = [cost.as_integer_ratio() for cost in self.costs.values()]
        ratios, is_slack = np.array(pairs, object).reshape(-1, 2), indices >= self.column_count
        ratios[is_slack, 1] *= self.augmented.denominators[indices[is_slack] - self.column_count]
        costs[indices], denominator = convert_to_common_denominator(*ratios.T.tolist())
        return costs, denominator

    @cached_property
    def underflow_error(self) -> float:
        """A bound on the underflow error of a reduced cost, for duals of magnitude at most 1."""
        max_cost = abs(self.float_costs).max()
        return float(UNDERFLOW_ERROR * (1 + self.augmented.max_magnitude + max_cost))

    def compute_prices(
        self, duals: FloatArray, cost_weight: float = 1.0
    ) -> tuple[FloatArray, FloatArray]:
        """Return `cost_weight` · c + `duals` · [A | I], and the same sum of absolute values."""
        matrix, abs_duals = self.augmented.float_matrix[:, :-1], abs(duals)
        prices = np.concatenate([duals @ matrix, duals])
        is_signed = duals.min(initial=0) < 0
        scales = np.append(abs_duals @ matrix, abs_duals) if is_signed else prices.copy()
        for columns, magnitudes in self.augmented.signed_blocks:
            scales[columns] = abs_duals @ magnitudes
        prices += (costs := self.float_costs * cost_weight)
        scales += abs(costs)
        return prices, scales

    def subtract_key_prices(self, keys: IndexArray, prices: FloatArray, scales: FloatArray) -> None:
        """Turn `prices` into reduced costs relative to `keys`, and update `scales`, in place."""
        key_by_column = keys.repeat(self.group_sizes)
        prices[: len(key_by_column)] -= prices[key_by_column]
        scales[: len(key_by_column)] += scales[key_by_column]

    @cached_property
    def _has_short_equal_groups(self) -> bool:
        sizes = self.group_sizes
        return bool(len(sizes) > 200 and sizes[0] < 16 and (sizes == sizes[0]).all())

    def compute_group_minima(self, values: FloatArray) -> FloatArray:
        """Return the minimum of `values`, one for each grouped column, in each group."""
        if self._has_short_equal_groups:  # reduceat has a large overhead for each group.
            return np.asarray(values.reshape(len(self.group_sizes), -1).T.copy().min(axis=0))
        return np.minimum.reduceat(values, self.group_starts)

    def find_group_minimizers(self, values: FloatArray) -> IndexArray:
        """Return the index of the unfixed variable of each group at which `values` is minimal."""
        if not (count := self.grouped_count):
            return NO_INDICES
        values = np.where(
            self.is_unfixed[:count], np.fmin(values[:count], sys.float_info.max), np.inf
        )
        minima = self.compute_group_minima(values)
        minimizers = np.flatnonzero(values == minima.repeat(self.group_sizes))
        return minimizers[minimizers.searchsorted(self.group_starts)]
