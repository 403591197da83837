"""Multiprecision floats, held as the midpoints of Arb balls in arrays of dtype object."""

from collections.abc import Callable

import numpy as np
from flint import arb, arb_mat

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import ObjectArray

type _Elementwise = Callable[[ObjectArray], ObjectArray]

to_arb_array: _Elementwise = np.frompyfunc(lambda value: arb(convert_to_flint(value)).mid(), 1, 1)
"""Round an array of rationals to the working precision."""

get_midpoints: _Elementwise = np.frompyfunc(arb.mid, 1, 1)
"""Discard the radii of an array of balls."""


def convert_to_arb_matrix(entries: ObjectArray) -> arb_mat:
    """Convert the two-dimensional array `entries` to a FLINT matrix."""
    return arb_mat(entries.shape[0], entries.shape[1], entries.ravel().tolist())


def convert_from_arb_matrix(matrix: arb_mat) -> ObjectArray:
    """Return the midpoints of `matrix` as a two-dimensional array."""
    return np.array(matrix.mid().entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())
