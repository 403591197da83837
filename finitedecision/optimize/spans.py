"""The column space of a matrix: its rank, coordinates in it, and certificates of non-membership.

Exact spans use modular elimination, with an exact rank check. Float spans use QR factorisation with
column pivoting (Businger and Golub 1965).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from flint import fmpz, nmod_mat
lazy from scipy.linalg import qr

from finitedecision.arithmetic.denominators import compute_lcm
from finitedecision.arithmetic.linear_algebra import (
    compute_rank,
    convert_to_flint_matrix,
    multiply_matrices,
)
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import compute_signs, make_constant_array
from finitedecision.arithmetic.tolerances import MIN_DIVISOR
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    NumberArray,
    ObjectArray,
)
from finitedecision.optimize.linear_systems import (
    MODULUS,
    ROUNDING_NOISE,
    convert_to_integer_array,
    find_pivot_columns,
    solve_integer_system,
)

_SINGULAR_VALUE_CUTOFF = 1e-12
"""Least squares ignores singular values below this, relative to the largest."""
_MIN_RANK_GAP = 100
"""The factor by which the last pivot must exceed the tolerance for a well-defined rank."""
_MIN_TERM_SCALE = 1e-5
"""The minimum scale for a residual, relative to the largest equilibrated coordinate."""
_MAX_RELATIVE_RESIDUAL = 1e-5
"""The largest residual, relative to the right-hand side, that cancellation can justify."""


def compute_pivot_order(matrix: FloatArray) -> tuple[IndexArray, FloatArray]:
    """Return the column permutation of the pivoted QR factorisation of `matrix`, and |diag(R)|."""
    r_factor, order = qr(matrix, mode="r", pivoting=True, check_finite=False)
    return order, abs(r_factor.diagonal())


def has_full_binary_rank(matrix: Matrix) -> bool:
    """Return whether elimination modulo a prime proves that `matrix` has full rank exactly."""
    integers = convert_to_flint_matrix(matrix.convert_to_exact().numerators)
    return bool(nmod_mat(integers, MODULUS).rank() == min(matrix.shape))


class Span(ABC):
    """The column space of `entries`. The columns at `pivots` are a basis, also on `rows` alone."""

    entries: NumberArray
    rows: IndexArray
    pivots: IndexArray

    @cached_property
    def free_columns(self) -> IndexArray:
        """The indices of the columns that are not pivots."""
        return np.delete(np.arange(self.entries.shape[1]), self.pivots)

    @property
    def has_uncertain_rank(self) -> bool:
        """Whether the exact rank of `entries` may differ from the number of pivots."""
        return False

    @abstractmethod
    def solve_coordinates(self, rhs: NumberArray) -> tuple[NumberArray, int]:
        """Solve basis · X = `rhs`, if it is consistent, for numerators and a denominator."""

    @abstractmethod
    def solve_transpose_system(self, rhs: NumberArray) -> tuple[NumberArray, int]:
        """Solve basisᵀ · Y = `rhs` for numerators and a denominator."""

    @abstractmethod
    def find_mismatches(self, coordinates: NumberArray, rhs: NumberArray) -> BoolArray:
        """Return the mask of the entries where basis · `coordinates` differs from `rhs`."""

    @abstractmethod
    def find_separating_functional(self, column: NumberArray) -> NumberArray:
        """Return y with y · entries = 0 and y · `column` < 0, for a `column` outside the span."""

    @abstractmethod
    def generate_dependency_masks(self) -> Iterator[BoolArray]:
        """Yield masks of the pivots that each free column depends on. The last one is complete."""

    def compute_echelon_form(self) -> Matrix:
        """Return the coordinates of every column, in which the pivots form the identity."""
        coordinates, denominator = self.solve_coordinates(self.entries[:, self.free_columns])
        rank, dtype = len(coordinates), coordinates.dtype
        entries = np.zeros((rank, self.entries.shape[1]), dtype=dtype)
        entries[:, self.free_columns] = coordinates
        entries[np.arange(rank), self.pivots] = denominator
        return Matrix(entries, np.full(rank, denominator, dtype=dtype))

    def compute_null_vectors(self, columns: IndexArray) -> NumberArray:
        """Return, as columns, the null vectors that express the free `columns` by the pivots."""
        coordinates, denominator = self.solve_coordinates(self.entries[:, columns])
        vectors = np.zeros((self.entries.shape[1], len(columns)), dtype=self.entries.dtype)
        vectors[self.pivots], vectors[columns, np.arange(len(columns))] = -coordinates, denominator
        return vectors


class ExactSpan(Span):
    """The span of integer columns. The pivots are chosen greedily in `order`."""

    def __init__(self, entries: ObjectArray, order: IndexArray | None = None) -> None:
        order = np.arange(entries.shape[1]) if order is None else order
        row_gcds = np.gcd.reduce(entries, axis=1).clip(min=1)
        primitive_rows = entries // row_gcds[:, None]
        permuted_matrix, prime = convert_to_flint_matrix(primitive_rows[:, order]), MODULUS
        pivots = find_pivot_columns(permuted_matrix, prime)
        rank = len(pivots) if len(pivots) == min(entries.shape) else compute_rank(primitive_rows)
        while len(pivots) < rank:
            prime = next(n for n in range(prime - 2, 0, -2) if fmpz(n).is_prime())
            pivots = find_pivot_columns(permuted_matrix, prime)
        self.entries, self.pivots, self.rows = entries, order[pivots], np.arange(len(entries))
        if rank < len(entries):
            self.rows = find_pivot_columns(
                convert_to_flint_matrix(primitive_rows[:, self.pivots].T), prime
            )
        self._basis = primitive_rows[np.ix_(self.rows, self.pivots)]
        self._scale = compute_lcm(set(row_gcds[self.rows]))
        self._row_factors = (self._scale // row_gcds[self.rows])[:, None]

    def solve_coordinates(self, rhs: NumberArray) -> tuple[NumberArray, int]:
        scaled_rhs = rhs[self.rows] * self._row_factors
        divisor = np.gcd.reduce(scaled_rhs, axis=None, initial=self._scale)
        numerators, denominator = solve_integer_system(self._basis, scaled_rhs // divisor)
        return numerators, denominator * (self._scale // divisor)

    def solve_transpose_system(self, rhs: NumberArray) -> tuple[NumberArray, int]:
        solution = make_constant_array((len(self.entries), rhs.shape[1]), 0, True)
        numerators, denominator = solve_integer_system(self._basis.T, rhs)
        solution[self.rows] = numerators * self._row_factors
        return solution, denominator * self._scale

    def find_mismatches(self, coordinates: NumberArray, rhs: NumberArray) -> BoolArray:
        mask = np.zeros(rhs.shape, dtype=bool)
        if len(other_rows := np.delete(np.arange(len(rhs)), self.rows)):
            block = self.entries[np.ix_(other_rows, self.pivots)]
            mask[other_rows] = multiply_matrices(block, coordinates) != rhs[other_rows]
        return mask

    def find_separating_functional(self, column: NumberArray) -> NumberArray:
        coordinates, denominator = self.solve_coordinates(column[:, None])
        row = self.find_mismatches(coordinates, column[:, None] * denominator).argmax()
        solution, denominator = self.solve_transpose_system(self.entries[row, self.pivots, None])
        functional = solution[:, 0]
        functional[row] = -denominator
        divisor = np.gcd.reduce(functional)
        return np.asarray(functional // (divisor if functional @ column < 0 else -divisor))

    def generate_dependency_masks(self) -> Iterator[BoolArray]:
        # A coordinate that is nonzero modulo a prime is nonzero.
        columns = np.concatenate([self.pivots, self.free_columns])
        permuted_matrix = convert_to_flint_matrix(self.entries[np.ix_(self.rows, columns)])
        support = convert_to_integer_array(nmod_mat(permuted_matrix, MODULUS).rref()[0]).astype(
            bool
        )
        if support.diagonal().all():
            yield support[:, len(self.pivots) :]
        yield self.solve_coordinates(self.entries[:, self.free_columns])[0].astype(bool)


class FloatSpan(Span):
    """The span of float columns, within `tolerance` after row and column equilibration."""

    def __init__(
        self, entries: FloatArray, tolerance: float, pivots: IndexArray | None = None
    ) -> None:
        self.entries, self.tolerance = entries, tolerance
        self._column_scales = abs(entries).max(axis=0).clip(min=MIN_DIVISOR)
        self._row_scales = abs(entries / self._column_scales).max(axis=1)[:, None] + MIN_DIVISOR
        self._scaled_entries = entries / self._column_scales / self._row_scales
        if pivots is None:
            order, diagonal = compute_pivot_order(self._scaled_entries)
            pivots = np.sort(order[: int((diagonal > tolerance * diagonal[0]).sum())])
        self.pivots, self.rows = pivots, np.arange(len(entries))
        self._basis = self._scaled_entries[:, pivots]
        self._pivot_scales = self._column_scales[pivots, None]

    @property
    def has_uncertain_rank(self) -> bool:
        return bool(len(self.pivots) < min(self.entries.shape))

    @property
    def has_rank_gap(self) -> bool:
        """Whether the last pivot is well above the tolerance, so that the rank is well defined."""
        diagonal = compute_pivot_order(self._basis)[1]
        return bool(diagonal[-1] > _MIN_RANK_GAP * self.tolerance * diagonal[0])

    def solve_coordinates(self, rhs: NumberArray) -> tuple[NumberArray, int]:
        solution = np.linalg.lstsq(self._basis, rhs / self._row_scales, _SINGULAR_VALUE_CUTOFF)[0]
        solution[abs(solution) < ROUNDING_NOISE * abs(solution).max(axis=0)] = 0
        return solution / self._pivot_scales, 1

    def solve_transpose_system(self, rhs: NumberArray) -> tuple[NumberArray, int]:
        return np.linalg.lstsq(self._basis.T, rhs / self._pivot_scales)[0] / self._row_scales, 1

    def find_mismatches(self, coordinates: NumberArray, rhs: NumberArray) -> BoolArray:
        basis = self.entries[:, self.pivots]
        min_scales = _MIN_TERM_SCALE * abs(coordinates * self._pivot_scales).max(axis=0)
        scales = abs(basis) @ abs(coordinates) + min_scales * self._row_scales
        # Large coordinates that cancel must not mask a residual that is large relative to `rhs`.
        max_growth = max(_MAX_RELATIVE_RESIDUAL / self.tolerance, 10)
        rhs_scales = abs(rhs / self._row_scales).max(axis=0) * self._row_scales
        scales = np.minimum(scales, max_growth * rhs_scales)
        return np.asarray(compute_signs(basis @ coordinates - rhs, scales, self.tolerance) != 0)

    def find_separating_functional(self, column: NumberArray) -> NumberArray:
        coordinates, _ = self.solve_coordinates(column[:, None])
        residual = self.entries[:, self.pivots] @ coordinates[:, 0] - column
        scales = self._row_scales[:, 0]
        functional = residual / scales * (scales.min() / scales)
        return np.asarray(functional / abs(functional).max())

    def generate_dependency_masks(self) -> Iterator[BoolArray]:
        coordinates = np.linalg.lstsq(self._basis, self._scaled_entries[:, self.free_columns])[0]
        yield abs(coordinates) > self.tolerance * abs(coordinates).max(axis=0)


def build_span(matrix: Matrix, tolerance: float) -> Span:
    """Return the span of the numerators of `matrix`; `tolerance` applies in float mode."""
    return ExactSpan(matrix.numerators) if matrix.exact else FloatSpan(matrix.numerators, tolerance)
