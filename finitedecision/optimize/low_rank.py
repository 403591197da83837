"""Linear systems (D + FᵀF) y = b in floats, for a positive diagonal D that may be nearly singular.

Only the smaller side of F is factored: by Cholesky where that is accurate, and otherwise by QR.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
lazy from scipy.linalg import lapack

from finitedecision.arithmetic.types import FloatArray

type LinearSolver = Callable[[FloatArray], FloatArray]

_MAX_NUMPY_ORDER, _MAX_NUMPY_ENTRIES = 24, 800
"""A smaller F does not repay the import of SciPy."""
_MIN_CHOLESKY_PIVOT = 1e-10
"""A lower bound for the square of a pivot, relative to its diagonal entry."""
_MAX_CONDITION = 1e8
"""A bound on the factor that an explicit inverse, or the Woodbury formula, loses to rounding."""
_QR_BLOCK_SIZE = 12


def _compute_gram(diagonal: FloatArray | float, matrix: FloatArray) -> FloatArray:
    """Return diag(`diagonal`) + `matrix`ᵀ `matrix`."""
    gram: FloatArray = matrix.T.dot(matrix)
    gram.ravel()[:: len(gram) + 1] += diagonal
    return gram


def _factorize_small_system(diagonal: FloatArray, factor: FloatArray) -> LinearSolver:
    """Invert the matrix, or else its triangular factor."""
    gram = _compute_gram(diagonal, factor)
    with suppress(np.linalg.LinAlgError):
        # Without row scaling, pivoting would select a row with a huge diagonal entry.
        inverse = np.linalg.inv(gram / (scales := gram.diagonal())[:, None])
        if sum(map(abs, inverse.diagonal().tolist())) < _MAX_CONDITION:
            inverse /= scales
            return inverse.dot
    # With the diagonal first, a huge entry of it is a pivot, and does not mix with other rows.
    stack = np.concatenate([np.diag(np.sqrt(diagonal)), factor])
    root = np.linalg.inv(np.linalg.qr(stack, mode="r"))
    return lambda rhs: root.dot(rhs.dot(root))


def _factorize_stack(diagonal: FloatArray, matrix: FloatArray) -> tuple[FloatArray, ...]:
    """Return R and the block reflectors of the QR factors of diag(`diagonal`) above `matrix`."""
    block_size = min(_QR_BLOCK_SIZE, len(diagonal))
    return tuple(lapack.dtpqrt(0, block_size, np.diag(diagonal).T, matrix, overwrite_a=True)[:3])


def _factorize_by_rows(diagonal: FloatArray, factor: FloatArray) -> LinearSolver:
    """Factor a matrix whose order is the row count of `factor`."""
    scales = 1 / np.sqrt(diagonal)
    matrix, order = factor * scales, len(factor)
    if np.vdot(matrix, matrix) < _MAX_CONDITION:
        gram = _compute_gram(1.0, matrix.T)
        triangle, _ = lapack.dpotrf(gram.T, lower=True, clean=False, overwrite_a=True)

        def apply_woodbury(rhs: FloatArray) -> FloatArray:
            rhs = rhs * scales
            image = lapack.dpotrs(triangle, matrix @ rhs, lower=True)[0] @ matrix
            return np.asarray((rhs - image) * scales)

        return apply_woodbury
    _, *reflectors = _factorize_stack(np.ones(order), matrix.T)
    zeros = np.zeros((order, 1))

    def project_residual(rhs: FloatArray) -> FloatArray:
        coordinates = lapack.dtpmqrt(0, *reflectors, zeros, (rhs * scales)[:, None], trans="T")[1]
        return np.asarray(lapack.dtpmqrt(0, *reflectors, zeros, coordinates)[1][:, 0] * scales)

    return project_residual


def factorize_low_rank_update(diagonal: FloatArray, factor: FloatArray) -> LinearSolver:
    """Return a solver for D = diag(`diagonal`) and F = `factor`."""
    order = len(diagonal)
    if order <= _MAX_NUMPY_ORDER and factor.size <= _MAX_NUMPY_ENTRIES:
        return _factorize_small_system(diagonal, factor)
    if order > len(factor):
        return _factorize_by_rows(diagonal, factor)
    gram = _compute_gram(diagonal, factor)
    triangle, status = lapack.dpotrf(gram.T, lower=True, clean=False)
    pivots = triangle.diagonal() ** 2 / gram.diagonal()
    is_accurate = not status and pivots.min() > _MIN_CHOLESKY_PIVOT
    if not is_accurate:
        triangle = _factorize_stack(np.sqrt(diagonal), factor)[0]
    return lambda rhs: lapack.dpotrs(triangle, rhs, lower=is_accurate)[0]
