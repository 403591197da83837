"""One matrix type for both modes: numerators, with a denominator for each row."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.denominators import (
    clear_denominators,
    convert_to_common_denominator,
    list_ratio_parts,
    split_into_batches,
    sum_vectors,
)
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.scalars import (
    FLOAT_OVERFLOW_MESSAGE,
    divide_arrays,
    divide_integers,
    divide_numbers,
    is_exact,
    make_constant_array,
)
from finitedecision.arithmetic.scaling import (
    compute_logs,
    divide_rows_to_floats,
    exponentiate_columns,
    exponentiate_logs,
)
from finitedecision.arithmetic.tolerances import LOG_SPACE_THRESHOLD, SMALLEST_FLOAT
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, Number, NumberArray
from finitedecision.errors import InputError

type Indexer = Sequence[int] | IndexArray | BoolArray | slice

_MANTISSA_BITS = 53
_CELLS_PER_BLOCK = 20_000  # Temporary arrays of this size stay in the cache.


class Matrix:
    """An immutable matrix, of Python integers in exact mode and of float64 in float mode.

    In float mode every denominator is 1, and `logs` may preserve entries that underflow.
    Exact numerators may be given as int64, with `denominators` of Python integers.
    """

    exact: bool
    compact_numerators: NumberArray
    """The numerators as they were given: int64, Python integers or floats. Use it to compare, hash
    or convert them. Arithmetic on int64 overflows silently, so it needs a bound or `numerators`."""
    denominators: NumberArray
    shape: tuple[int, ...]
    source: Matrix | None
    """The input that these floats were rounded from, up to a factor in each row of
    probabilities. Exact code reads it, so that rounding breaks no tie."""

    def __init__(
        self,
        numerators: NumberArray,
        denominators: NumberArray | None = None,
        logs: FloatArray | None = None,
        source: Matrix | None = None,
    ) -> None:
        self.exact = is_exact(numerators) or (
            numerators.dtype == np.int64 and denominators is not None and is_exact(denominators)
        )
        if denominators is None:
            denominators = make_constant_array(len(numerators), 1, self.exact)
        self.compact_numerators, self.denominators = numerators, denominators
        self.shape, self.source, self._logs = numerators.shape, source, logs

    @cached_property
    def numerators(self) -> NumberArray:
        """The numerators, as Python integers in exact mode."""
        if not self.exact or is_exact(self.compact_numerators):
            return self.compact_numerators
        numerators = self.compact_numerators.astype(object)
        numerators.flags.writeable = False  # A write would not reach `compact_numerators`.
        return numerators

    @classmethod
    def from_rows(cls, rows: Iterable[NumberArray]) -> Matrix:
        """Build a matrix from `rows` of numbers, which must all have the same mode."""
        numerators, denominators = zip(*map(clear_denominators, rows), strict=True)
        numerator_rows = np.stack(numerators)
        return cls(numerator_rows, np.array(denominators, dtype=numerator_rows.dtype))

    @classmethod
    def from_logs(cls, logs: FloatArray) -> Matrix:
        """Build the float matrix exp(`logs`), in which no positive entry underflows to zero."""
        return cls(exponentiate_logs(logs), logs=logs)

    def set_read_only(self) -> None:
        """Make the arrays read-only. Unpickling makes them writeable again."""
        for array in (self.compact_numerators, self.denominators, vars(self).get("numerators")):
            if array is not None:
                array.flags.writeable = False

    def select_rows(self, indices: Indexer) -> Matrix:
        """Return the submatrix of the rows at `indices`."""
        logs = None if self._logs is None else self._logs[indices]
        return Matrix(self.compact_numerators[indices], self.denominators[indices], logs)

    def select_columns(self, indices: Indexer) -> Matrix:
        """Return the submatrix of the columns at `indices`."""
        logs = None if self._logs is None else self._logs[:, indices]
        entries = self.compact_numerators
        if isinstance(indices, np.ndarray) and indices.dtype.kind == "i":
            return Matrix(entries.take(indices, axis=1), self.denominators, logs)  # Twice as fast.
        return Matrix(entries[:, indices], self.denominators, logs)

    def get_entry(self, row: int, column: int) -> Number:
        """Return the entry at `row` and `column`."""
        numerator: float = self.compact_numerators.item(row, column)
        return divide_numbers(numerator, self.denominators.item(row))

    def _divide_entries(self, numerators: NumberArray, denominators: NumberArray) -> NumberArray:
        return (
            divide_integers(numerators, denominators) if self.exact else numerators / denominators
        )

    def get_row(self, row: int) -> NumberArray:
        """Return the entries of `row`."""
        return self._divide_entries(self.compact_numerators[row], self.denominators[row])

    def get_column(self, column: int) -> NumberArray:
        """Return the entries of `column`."""
        return self._divide_entries(self.compact_numerators[:, column], self.denominators)

    def get_entries(self) -> NumberArray:
        """Return all entries, as a two-dimensional array."""
        return self._divide_entries(self.compact_numerators, self.denominators[:, None])

    @cached_property
    def support(self) -> BoolArray:
        """The mask of the nonzero entries."""
        return self.compact_numerators.astype(bool)

    @cached_property
    def floats(self) -> FloatArray:
        """The entries as floats, of which none underflows to zero."""
        if not self.exact:
            return self.numerators
        try:
            floats = divide_rows_to_floats(self.compact_numerators, self.denominators)
        except OverflowError:
            raise InputError(FLOAT_OVERFLOW_MESSAGE) from None
        if not floats.all():
            underflow_mask = self.support & (floats == 0)
            np.copysign(SMALLEST_FLOAT, floats, out=floats, where=underflow_mask)
        return floats

    @property
    def logs(self) -> FloatArray:
        """The logarithms of a matrix of probabilities, accurate even where `floats` underflows."""
        if self._logs is None:
            logs = compute_logs(self.floats)
            if self.exact:
                rows, columns = np.nonzero(self.support & (self.floats < LOG_SPACE_THRESHOLD))
                logs[rows, columns] = compute_logs(self.numerators[rows, columns])
                logs[rows, columns] -= compute_logs(self.denominators)[rows]
            self._logs = logs
        return self._logs

    def convert_to_float_mode(self) -> Matrix:
        """Convert a matrix of probabilities to float mode."""
        return Matrix(self.floats, logs=self.logs, source=self) if self.exact else self

    def _decompose_floats(self) -> tuple[FloatArray, NumberArray]:
        """Return the mantissas and binary exponents, using `logs` for entries near underflow."""
        mantissas, exponents = np.frexp(self.floats)
        if self._logs is not None:
            underflow_mask = self.support & (self.floats < LOG_SPACE_THRESHOLD)
            binary_logs: FloatArray = self._logs[underflow_mask] / math.log(2)
            ceilings: FloatArray = np.ceil(binary_logs)
            binary_logs -= ceilings
            exponents[underflow_mask], mantissas[underflow_mask] = ceilings, np.exp2(binary_logs)
        return mantissas, exponents

    @cached_property
    def _min_exponents(self) -> NumberArray:
        return np.asarray(self._decompose_floats()[1].min(axis=1, initial=0))

    def convert_to_exact(self, columns: Indexer = slice(None)) -> Matrix:
        """Convert `columns` to exact mode, with each float at its binary value.

        The row denominators do not depend on `columns`.
        """
        if self.exact:
            return self.select_columns(columns)
        mantissas, exponents = self.select_columns(columns)._decompose_floats()
        integers = np.ldexp(mantissas, _MANTISSA_BITS).astype(np.int64).astype(object)
        shifts = (exponents - self._min_exponents[:, None]).astype(object)
        denominators = 1 << (_MANTISSA_BITS - self._min_exponents).astype(object)
        return Matrix(integers << shifts, denominators)

    def compute_scaled_joint(self, weights: NumberArray) -> NumberArray:
        """Multiply rows of probabilities by `weights`, up to a positive factor in each column."""
        if self.exact:
            return self.numerators * self.compute_row_factors(weights)[0][:, None]
        return exponentiate_columns(self.logs + compute_logs(weights)[:, None])

    def sum_numerators(self) -> NumberArray:
        """Return the sum of the numerators of each row."""
        entries = self.compact_numerators
        if entries.dtype == np.int64 and bound_magnitude(entries) * self.shape[1] < 2**63:
            return np.asarray(entries.sum(axis=1), dtype=object)
        with np.errstate(over="ignore"):
            return np.asarray(self.numerators.sum(axis=1))

    def normalize_rows(self) -> Matrix:
        """Divide each row of a nonnegative matrix by its sum."""
        sums = self.sum_numerators()
        if self.exact:
            return Matrix(self.compact_numerators, sums)
        logs = None if self._logs is None else self._logs - compute_logs(sums)[:, None]
        probabilities: FloatArray = self.floats / sums[:, None]
        np.maximum(probabilities, SMALLEST_FLOAT, out=probabilities, where=self.support)
        return Matrix(probabilities, logs=logs, source=self.source or self)

    def multiply_entries(self, other: Matrix) -> Matrix:
        """Return the elementwise product with `other`, for matrices of probabilities."""
        if not self.exact:
            return Matrix.from_logs(self.logs + other.logs)
        return Matrix(self.numerators * other.numerators, self.denominators * other.denominators)

    def scale_rows(self, weights: NumberArray) -> Matrix:
        """Multiply each row by its entry of `weights`."""
        if not self.exact:
            return Matrix(self.numerators * weights[:, None])
        numerators, denominators = np.array(list_ratio_parts(weights.tolist()), dtype=object)
        return Matrix(self.numerators * numerators[:, None], self.denominators * denominators)

    def compute_row_factors(self, weights: NumberArray) -> tuple[NumberArray, int]:
        """Return c and d such that `weights @ self == c @ self.numerators / d`."""
        if not self.exact:
            return weights, 1
        numerators, divisors = list_ratio_parts(weights.tolist())
        rows = zip(numerators, divisors, self.denominators.tolist(), strict=True)
        return convert_to_common_denominator(numerators, [q * d if p else 1 for p, q, d in rows])

    def combine_rows(self, weights: NumberArray) -> Matrix:
        """Return `weights @ self`, as a matrix with one row."""
        factors, denominator = self.compute_row_factors(weights)
        nonzero_rows = np.flatnonzero(factors)
        sums = multiply_matrices(factors[None, nonzero_rows], self.numerators[nonzero_rows])
        return Matrix(sums, np.array([denominator], dtype=sums.dtype))

    def multiply_vector(self, vector: NumberArray) -> NumberArray:
        """Return `self @ vector`."""
        partial_sums = []
        for batch in split_into_batches(vector):
            numerators, denominator = clear_denominators(vector[batch])
            sums = multiply_matrices(self.numerators[:, batch], numerators[:, None])[:, 0]
            partial_sums.append(divide_arrays(sums, self.denominators * denominator))
        return sum_vectors(partial_sums)

    def sum_row_products(self, other: Matrix, columns: IndexArray) -> Matrix:
        """Return a column of the dot product of each row with `columns` of that row of `other`."""
        left, right = select_factors(self, other, len(columns))
        step = max(_CELLS_PER_BLOCK // len(columns), 1)
        blocks = (slice(start, start + step) for start in range(0, len(left), step))
        sums = np.concatenate([np.vecdot(left[b], right[b].take(columns, axis=1)) for b in blocks])
        return Matrix(sums[:, None], self.denominators * other.denominators)

    def __matmul__(self, other: Matrix) -> Matrix:
        ones = make_constant_array(other.shape[0], 1, other.exact)
        factors, denominator = other.compute_row_factors(ones)
        numerators = multiply_matrices(self.numerators, other.numerators * factors[:, None])
        return Matrix(numerators, self.denominators * denominator)


def select_factors(left: Matrix, right: Matrix, term_count: int) -> tuple[NumberArray, NumberArray]:
    """Return both numerators, as int64 only if a sum of `term_count` products cannot overflow."""
    a, b = left.compact_numerators, right.compact_numerators
    is_int64 = a.dtype == b.dtype == np.int64
    if is_int64 and bound_magnitude(a) * bound_magnitude(b) * term_count < 2**63:
        return a, b
    return left.numerators, right.numerators


def bound_magnitude(integers: NumberArray) -> int:
    """Return the maximum absolute value of `integers`, as a Python integer."""
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))
