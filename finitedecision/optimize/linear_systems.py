"""Systems of linear equations, in integers, modulo a prime, in floats or in multiprecision."""

from contextlib import suppress
from typing import cast

import numpy as np
from flint import arb, arb_mat, fmpq_mat, fmpz_mat, nmod_mat

from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.denominators import compute_lcm
from finitedecision.arithmetic.linear_algebra import convert_to_flint_matrix, multiply_matrices
from finitedecision.arithmetic.matrix import bound_magnitude
from finitedecision.arithmetic.scalars import is_exact
from finitedecision.arithmetic.tolerances import UNIT_ROUNDOFF
from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray, ObjectArray
from finitedecision.optimize.lifting import LiftingSolver
from finitedecision.optimize.options import get_solver_options

MODULUS = 2**61 - 1
"""The prime for modular elimination."""

ROUNDING_NOISE = 1e-14
"""An entry of a float solution that is below this, relative to the largest, counts as zero."""

_MULTIPRECISION_BITS = 640
_MAX_DIRECT_FACTOR = 2**1000
"""With a smaller vector, converting a matrix to FLINT takes longer than its product."""


def bound_dot_product_error(length: int) -> float:
    """Bound the error of a float dot product of `length` rounded terms, relative to |x| · |y|.

    This is γₙ of Higham (2002), section 3.1, with a margin for the rounding of the operands.
    """
    return 4 * (length + 16) * UNIT_ROUNDOFF


def multiply_integers(left: NumberArray, right: NumberArray, limit: int = 2**62) -> NumberArray:
    """Multiply integers elementwise: in int64 if all are below `limit`, or else as objects."""
    with suppress(OverflowError):
        factors = left.astype(np.int64, copy=False), right.astype(np.int64, copy=False)
        if bound_magnitude(factors[0]) * bound_magnitude(factors[1]) < limit:
            return np.asarray(factors[0] * factors[1])
    return np.asarray(left.astype(object, copy=False) * right)


def multiply_by_vector(matrix: NumberArray, vector: NumberArray) -> NumberArray:
    """Return the product of `matrix` and `vector`. An int64 matrix takes Python integers."""
    if is_exact(vector):
        matrix = matrix.astype(object, copy=False)
        if max(map(abs, vector.tolist()), default=0) < _MAX_DIRECT_FACTOR:
            return np.asarray(matrix @ vector)
    return multiply_matrices(matrix, vector[:, None])[:, 0]


def convert_to_integer_array(matrix: fmpz_mat | nmod_mat) -> ObjectArray:
    """Convert the FLINT `matrix` to a two-dimensional array of Python integers."""
    return np.fromiter(map(int, matrix.entries()), dtype=object).reshape(matrix.nrows(), -1)


def solve_integer_system(matrix: ObjectArray, rhs: ObjectArray) -> tuple[ObjectArray, int]:
    """Return the numerators and the positive denominator of the X with `matrix` · X = `rhs`.

    FLINT uses fraction-free elimination or p-adic lifting (Dixon 1982). It raises
    `ZeroDivisionError` if `matrix` is singular.
    """
    if not rhs.size:
        return rhs, 1
    solution = cast(fmpq_mat, convert_to_flint_matrix(matrix).solve(convert_to_flint_matrix(rhs)))
    numerators, denominator = solution.numer_denom()
    return convert_to_integer_array(numerators), int(denominator)


def find_pivot_columns(matrix: fmpz_mat, prime: int = MODULUS) -> IndexArray:
    """Return the pivot columns of Gauss-Jordan elimination on `matrix` modulo `prime`.

    They are linearly independent over the rationals too.
    """
    echelon, rank = nmod_mat(matrix, prime).rref()
    pivots, column = [], 0
    for row in range(rank):
        while not int(echelon[row, column]):
            column += 1
        pivots.append(column)
    return np.array(pivots, dtype=np.intp)


def _find_singletons(support: BoolArray) -> tuple[IndexArray, IndexArray, IndexArray, IndexArray]:
    """Return the singleton columns of `support`, their rows, and the other columns and rows."""
    columns = np.flatnonzero(support.sum(axis=0) == 1)
    rows, first_indices = np.unique(support[:, columns].argmax(axis=0), return_index=True)
    columns, indices = columns[first_indices], np.arange(len(support))
    return columns, rows, np.delete(indices, columns), np.delete(indices, rows)


def _eliminate_singletons(matrix: ObjectArray, rhs: ObjectArray) -> tuple[ObjectArray, int] | None:
    """Eliminate the singleton columns or rows of `matrix`, if they exceed an eighth of it."""
    support, solution = matrix.astype(bool), np.empty(len(rhs), dtype=object)
    columns, rows, other_columns, other_rows = _find_singletons(support)
    if not (has_singleton_columns := len(columns) * 8 > len(support)):
        rows, columns, other_rows, other_columns = _find_singletons(support.T)
        if len(rows) * 8 <= len(support):
            return None
    pivots, submatrix = matrix[rows, columns], matrix[np.ix_(other_rows, other_columns)]
    pivot_lcm = compute_lcm(set(abs(pivots)))
    if has_singleton_columns:
        other_values, denominator = solve_square_system(submatrix, rhs[other_rows])
        coupling = multiply_by_vector(matrix[np.ix_(rows, other_columns)], other_values)
        solution[columns] = (rhs[rows] * denominator - coupling) * (pivot_lcm // pivots)
        solution[other_columns] = other_values * pivot_lcm
    else:
        singletons = rhs[rows] * (pivot_lcm // pivots)
        coupling = multiply_by_vector(matrix[np.ix_(other_rows, columns)], singletons)
        other_values, denominator = solve_square_system(
            submatrix, rhs[other_rows] * pivot_lcm - coupling
        )
        solution[columns], solution[other_columns] = singletons * denominator, other_values
    return solution, denominator * pivot_lcm


class SquareSystem:
    """A square matrix of integers or floats, prepared once for several right-hand sides."""

    def __init__(self, matrix: NumberArray, is_multiprecision: bool = False) -> None:
        self._matrix, self._is_multiprecision = matrix, is_multiprecision
        self.lifting: LiftingSolver | None = None
        is_large = len(matrix) >= max(get_solver_options().lifting_min_size, 1)
        is_large = is_large and not is_multiprecision and matrix.dtype != float
        # A sparse matrix is likely to have singletons.
        if is_large and 3 * np.count_nonzero(matrix) > matrix.size:
            self.lifting = LiftingSolver(matrix)

    def solve(self, rhs: NumberArray, transpose: bool = False) -> tuple[NumberArray, int]:
        """Return the numerators and a positive denominator of the solution for `rhs`."""
        matrix = self._matrix.T if transpose else self._matrix
        if not len(matrix):
            return rhs, 1
        if matrix.dtype == float:
            solution = np.linalg.solve(matrix, rhs)
            # One step of iterative refinement makes the small entries accurate too.
            return solution + np.linalg.solve(matrix, rhs - matrix @ solution), 1
        if self.lifting and (exact_solution := self.lifting.solve(rhs, transpose)):
            return exact_solution
        matrix = matrix.astype(object, copy=False)
        if self._is_multiprecision:
            return _solve_in_multiprecision(matrix, rhs)
        is_large = len(matrix) >= get_solver_options().singleton_elimination_min_size
        if is_large and (exact_solution := _eliminate_singletons(matrix, rhs)):
            return exact_solution
        numerators, denominator = solve_integer_system(matrix, rhs[:, None])
        return numerators[:, 0], denominator


def solve_square_system(matrix: NumberArray, rhs: NumberArray) -> tuple[NumberArray, int]:
    """Return the numerators and a positive denominator of the x with `matrix` · x = `rhs`."""
    return SquareSystem(matrix).solve(rhs)


def _solve_in_multiprecision(matrix: ObjectArray, rhs: ObjectArray) -> tuple[ObjectArray, int]:
    """Approximate `solve_square_system` for integers, by LU factorisation in ball arithmetic.

    An entry whose ball contains zero becomes zero.
    """
    if len(matrix) < 2:
        return solve_square_system(matrix, rhs)
    # The radii grow with each row of the factorisation.
    with set_working_precision(_MULTIPRECISION_BITS + 2 * len(matrix)):
        scales = np.array([[arb(2) ** -entry.bit_length()] for entry in abs(matrix).max(axis=1)])
        ball_matrix, ball_rhs = (arb_mat((a * scales).tolist()) for a in (matrix, rhs[:, None]))
        try:
            balls = ball_matrix.solve(ball_rhs, algorithm="lu").entries()
        except ZeroDivisionError:
            return solve_square_system(matrix, rhs)
        dyadics = [(0, 0) if ball.contains(0) else ball.mid().man_exp() for ball in balls]
    shift = max(0, *(-int(exponent) for _, exponent in dyadics))
    numerators = [int(mantissa) << (int(exponent) + shift) for mantissa, exponent in dyadics]
    return np.array(numerators, dtype=object), 1 << shift


def zero_cancelled_sums(sums: ObjectArray, scales: ObjectArray) -> ObjectArray:
    """Set to zero the multiprecision `sums` that are rounding noise relative to `scales`."""
    return np.where(abs(sums) * 2 ** (_MULTIPRECISION_BITS // 2) <= scales, 0, sums)


def find_null_vector(matrix: ObjectArray) -> ObjectArray | None:
    """Return an integer null vector of `matrix` with a positive sum, or None.

    The result is None unless the null space modulo `MODULUS` has dimension 1.
    """
    rows, column_count = find_pivot_columns(convert_to_flint_matrix(matrix.T)), matrix.shape[1]
    if len(rows) != column_count - 1:
        return None
    system = np.vstack([matrix[rows], np.ones(column_count, dtype=object)])
    try:
        vector = solve_square_system(system, np.array([0] * len(rows) + [1], dtype=object))[0]
    except ZeroDivisionError:
        return None
    return None if multiply_by_vector(matrix, vector).any() else vector
