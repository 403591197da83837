"""Conversion of parsed ratios to rows of numerators over one denominator each."""

from itertools import batched
from operator import mul

import numpy as np

from finitedecision.arithmetic.bulk_parsing import Integers, Ratios, convert_to_int64, list_integers
from finitedecision.arithmetic.denominators import compute_lcm_factors
from finitedecision.arithmetic.matrix import bound_magnitude
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    NumberArray,
    ObjectArray,
)

MAX_SCALAR_CELLS = 64  # Up to this many cells, Python integers are faster than int64 arrays.


def _rescale_int64_rows(
    numerators: IndexArray, denominators: IndexArray
) -> tuple[IndexArray, IndexArray] | None:
    """Rescale the fractions of each row to one denominator, or return None on overflow."""
    lcms: IndexArray = denominators.max(axis=1, keepdims=True)  # This is often the lcm.
    factors, remainders = np.divmod(lcms, denominators)
    if remainders.any():
        rows = np.flatnonzero(remainders.any(axis=1))
        lcms[rows] = np.lcm.reduce(denominators[rows], axis=1, keepdims=True)
        factors[rows], remainders = np.divmod(lcms[rows], denominators[rows])
        # An lcm that has overflowed is not a positive common multiple.
        if lcms.min() <= 0 or remainders.any():
            return None
    if bound_magnitude(numerators) * int(factors.max()) >= 2**63:
        products: FloatArray = numerators.astype(float) * factors
        if abs(products).max() >= 2**62:
            return None
    return numerators * factors, lcms[:, 0]


def _rescale_integer_rows(
    numerators: Integers, denominators: Integers | None, column_count: int
) -> tuple[ObjectArray, ObjectArray]:
    """Rescale the fractions of each row to one denominator, in Python integers."""
    entries, shape = list_integers(numerators), (len(numerators) // column_count, column_count)
    if denominators is None:
        return np.array(entries, dtype=object).reshape(shape), np.ones(shape[0], dtype=object)
    factors: list[int] = []
    lcms = []
    for row in batched(list_integers(denominators), column_count, strict=True):
        row_factors, lcm = compute_lcm_factors(row)
        factors += row_factors
        lcms.append(lcm)
    products = np.fromiter(map(mul, entries, factors), object, len(entries))
    return products.reshape(shape), np.array(lcms, dtype=object)


def _convert_to_row_denominators(
    ratios: Ratios, column_count: int
) -> tuple[NumberArray, ObjectArray]:
    """Rescale the finite `ratios` of each row to one denominator. The numerators may be int64."""
    numerators, denominators, is_reduced = ratios
    shape = len(numerators) // column_count, column_count
    is_long = len(numerators) > MAX_SCALAR_CELLS
    if denominators is None:
        if is_long and (integers := convert_to_int64(numerators)) is not None:
            return integers.reshape(shape), np.ones(shape[0], dtype=object)
    elif (
        (is_long or not is_reduced)
        and (divisors := convert_to_int64(denominators)) is not None
        and (integers := convert_to_int64(numerators)) is not None
    ):
        if is_long and (
            rows := _rescale_int64_rows(integers.reshape(shape), divisors.reshape(shape))
        ):
            integers, lcms = rows
            if not is_reduced:
                row_gcds: IndexArray = np.gcd.reduce(integers, axis=1)
                row_gcds = np.gcd(row_gcds, lcms)
                integers, lcms = integers // row_gcds[:, None], lcms // row_gcds
            return integers, lcms.astype(object)
        if not is_reduced:
            gcds = np.gcd(integers, divisors)
            numerators, denominators = integers // gcds, divisors // gcds
    return _rescale_integer_rows(numerators, denominators, column_count)


def arrange_ratios(
    ratios: Ratios, column_count: int, infinity_sign: int
) -> tuple[NumberArray, ObjectArray, BoolArray] | None:
    """Return numerators, row denominators and the infinity mask, or None for a wrong infinity."""
    infinity_mask: BoolArray = np.zeros(len(ratios.numerators), dtype=bool)
    if not ratios.is_reduced:
        numerators, denominators = np.asarray(ratios.numerators), np.asarray(ratios.denominators)
        if (infinity_mask := denominators == 0).any():
            if (numerators[infinity_mask] != infinity_sign).any():
                return None
            ratios = Ratios(numerators * ~infinity_mask, denominators + infinity_mask, False)
    rows = _convert_to_row_denominators(ratios, column_count)
    return *rows, infinity_mask.reshape(-1, column_count)
