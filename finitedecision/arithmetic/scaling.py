"""Floats and logarithms of numbers that may lie outside the float range."""

import math
from contextlib import suppress

import numpy as np

from finitedecision.arithmetic.denominators import list_ratio_parts
from finitedecision.arithmetic.scalars import is_exact
from finitedecision.arithmetic.tolerances import SMALLEST_FLOAT
from finitedecision.arithmetic.types import FloatArray, NumberArray

_TRUNCATED_BITS = 1000


def divide_rows_to_floats(numerators: NumberArray, denominators: NumberArray) -> FloatArray:
    """Divide each row of `numerators` by its denominator, with an error of a few ulps."""
    with suppress(OverflowError):
        return numerators.astype(np.float64) / denominators.astype(np.float64)[:, None]
    # Truncating the integers to the float range is faster than a long division for each.
    shifts = [max(int(x).bit_length() - _TRUNCATED_BITS, 0) for x in denominators]
    row_shifts = np.array(shifts, dtype=object)
    try:
        floats: FloatArray = (numerators >> row_shifts[:, None]).astype(np.float64)
        divisors: FloatArray = (denominators >> row_shifts).astype(np.float64)
    except OverflowError, TypeError:  # A quotient exceeds 2²⁴, or an entry is a `Fraction`.
        floats, divisors = np.zeros(numerators.shape), np.ones(len(numerators))
    rows, columns = np.nonzero(abs(floats) < 2.0**64)  # Truncation has lost digits of these.
    floats /= divisors[:, None]
    floats[rows, columns] = numerators[rows, columns] / denominators[rows]
    return floats


def scale_rows_to_unit(numerators: NumberArray) -> tuple[FloatArray, NumberArray]:
    """Divide each row by its maximum magnitude. Return the floats and the positive divisors."""
    if numerators.dtype == np.int64 and numerators.min(initial=0) == -(2**63):
        numerators = numerators.astype(object)  # Its negative would overflow.
    maxima: NumberArray = numerators.max(axis=1, initial=0)
    minima: NumberArray = numerators.min(axis=1, initial=0)
    divisors: NumberArray = np.maximum(maxima, -minima)
    divisors[divisors == 0] = 1
    return divide_rows_to_floats(numerators, divisors), divisors


def exponentiate_logs(logs: FloatArray) -> FloatArray:
    """Return exp(`logs`), in which no positive entry underflows to zero."""
    values: FloatArray = np.exp(logs)
    np.maximum(values, SMALLEST_FLOAT, out=values, where=logs > -np.inf)
    return values


def exponentiate_columns(logs: FloatArray) -> FloatArray:
    """Return exp(`logs`) with each column divided by its maximum."""
    maxima: FloatArray = logs.max(axis=0, initial=np.finfo(np.float64).min)
    return exponentiate_logs(logs - maxima)


def compute_logs(values: NumberArray) -> FloatArray:
    """Return the logarithms of nonnegative `values`, which may lie outside the float range."""
    if not is_exact(values):
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(values))
    pairs = zip(*list_ratio_parts(values.tolist()), strict=True)
    logs = [math.log(p) - math.log(q) if p else -np.inf for p, q in pairs]
    return np.array(logs)
