"""Binomial coefficients."""

import numpy as np

from finitedecision.arithmetic.types import ObjectArray


def compute_binomial_row(n: int) -> ObjectArray:
    """Return row `n` of Pascal's triangle, C(n, 0), …, C(n, n), as Python integers."""
    row = [1] * (n + 1)
    for k in range(n // 2):
        row[k + 1] = row[n - k - 1] = row[k] * (n - k) // (k + 1)
    return np.array(row, dtype=object)
