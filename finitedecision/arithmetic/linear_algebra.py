"""Products, ranks and echelon forms of arrays, by FLINT in exact mode."""

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from finitedecision.arithmetic.scalars import is_exact
from finitedecision.arithmetic.tolerances import TOLERANCE
from finitedecision.arithmetic.types import NumberArray, ObjectArray

_MIN_FLINT_PRODUCTS = 200


def convert_to_flint_matrix(integers: ObjectArray) -> fmpz_mat:
    """Convert the two-dimensional array `integers` to a FLINT matrix."""
    return fmpz_mat(integers.shape[0], integers.shape[1], integers.ravel().tolist())


def multiply_matrices(left: NumberArray, right: NumberArray) -> NumberArray:
    """Return `left @ right` for two-dimensional arrays of integers or of floats."""
    if not is_exact(left) or left.size * right.shape[1] < _MIN_FLINT_PRODUCTS:
        return np.asarray(left @ right)
    entries = (convert_to_flint_matrix(left) * convert_to_flint_matrix(right)).entries()
    return np.fromiter(map(int, entries), dtype=object).reshape(len(left), right.shape[1])


def compute_rank(numerators: NumberArray, tolerance: float = TOLERANCE) -> int:
    """Return the rank of `numerators`: exactly for integers, and within `tolerance` for floats."""
    if is_exact(numerators):
        return int(convert_to_flint_matrix(numerators).rank())
    return int(np.linalg.matrix_rank(numerators, rtol=tolerance))


def compute_echelon_rows(rows: list[list[fmpq]]) -> dict[int, list[fmpq]]:
    """Return the nonzero rows of the reduced row echelon form of `rows`, by pivot column."""
    echelon, rank = fmpq_mat(rows).rref()
    return {next(j for j, x in enumerate(row) if x): row for row in echelon.tolist()[:rank]}
