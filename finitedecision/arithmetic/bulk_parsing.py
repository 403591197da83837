"""Vectorized number parsing. It agrees with `parse_number`, which reports the errors."""

import math
import operator
import re
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np

from finitedecision.arithmetic.float_formats import FLOAT64
from finitedecision.arithmetic.fraction_slots import split_rationals
from finitedecision.arithmetic.parsing import is_computed_float, parse_floats, parse_number
from finitedecision.arithmetic.precision import MAX_ROUNDINGS
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    NumberArray,
    RawVector,
)
from finitedecision.errors import InputError

_MAX_SCALAR_COUNT = 48  # Up to this many values, the scalar parser is faster.
_MAX_DECIMAL_PLACES = 18  # A larger power of ten overflows int64.
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(_MAX_DECIMAL_PLACES + 1)])
_SHORT_DECIMALS = re.compile(r"(?:-?(?=[\d.]{1,14},)\d++(?:\.\d++)?,)++", re.ASCII)
_SHORT_FRACTIONS = re.compile(r"(?:-?\d{1,18}+(?:/[1-9]\d{0,17}+)?+,)++", re.ASCII)


type Integers = Sequence[int] | NumberArray
"""Integers in a list, or in an array of int64 or of objects."""


class Ratios(NamedTuple):
    """Parallel numerators and denominators."""

    numerators: Integers
    denominators: Integers | None
    """None if all are 1. A denominator of 0 represents an infinity, with a numerator of ±1."""
    is_reduced: bool = True
    """Whether each ratio is known to be finite and in lowest terms."""


def convert_to_int64(integers: Integers) -> IndexArray | None:
    """Convert `integers` to int64, or return None if they do not fit."""
    if isinstance(integers, np.ndarray):
        return None if integers.dtype == object else integers
    with suppress(ValueError):  # Both conversions are faster than `np.array`.
        return np.frombuffer(bytearray(integers), np.uint8).astype(np.int64)
    with suppress(struct.error):
        return np.frombuffer(struct.Struct(f"{len(integers)}q").pack(*integers), np.int64)
    return None


def list_integers(integers: Integers) -> Sequence[int]:
    """Convert `integers` to Python integers. A `Fraction` can hold NumPy integers."""
    if isinstance(integers, np.ndarray):
        return cast("list[int]", integers.tolist())
    return list(map(operator.index, integers))


def _parse_scalars(values: Iterable[object], force_exact: bool) -> NumberArray | None:
    """Return a row of numerators and a row of denominators, by calling `parse_number`."""
    integers: list[int] = []
    for value in values:
        try:
            number = parse_number(value, force_exact=force_exact)
        except InputError:
            return None
        if not isinstance(number, float):
            integers += number.as_integer_ratio()
        elif is_computed_float(number):
            return None
        else:
            integers += (1 if number > 0 else -1, 0)
    array = convert_to_int64(integers)
    return (np.array(integers, dtype=object) if array is None else array).reshape(-1, 2).T


def _find_exact_quotients(values: FloatArray) -> IndexArray:
    """Find the simple fraction that rounds to each of `values`, by continued fractions, or 0/0.

    Simple fractions are 10⁻⁸ apart in relative terms, so it is the one that `parse_number` finds.
    """
    ratios, height = np.zeros((2, len(values)), dtype=np.int64), FLOAT64.max_height
    indices = np.flatnonzero((abs(values) >= 1 / height) & (abs(values) <= height))
    remainders, zeros = abs(values[indices]), np.zeros(len(indices))
    convergents, previous = np.stack([zeros + 1, zeros]), np.stack([zeros, zeros + 1])
    while len(indices):
        remainders, quotients = np.modf(remainders)
        convergents, previous = quotients * convergents + previous, convergents
        p, q = convergents
        is_simple: BoolArray = p * q <= height
        is_match: BoolArray = is_simple & (p / q == abs(values[indices]))
        ratios[:, indices[is_match]] = convergents[:, is_match]
        kept = np.flatnonzero(is_simple & ~is_match & (remainders > 1 / height**2))
        indices, remainders = indices[kept], 1 / remainders[kept]
        convergents, previous = convergents[:, kept], previous[:, kept]
    ratios[0, values < 0] *= -1
    return ratios


def _parse_distinct_floats(floats: NumberArray, force_exact: bool) -> NumberArray | None:
    """Parse each distinct value of `floats` once. A float64 must not be a short decimal."""
    values, inverse_indices = np.unique(floats, return_inverse=True)
    if floats.itemsize < 8 or len(values) <= _MAX_SCALAR_COUNT:
        ratios = _parse_scalars(values.tolist() if floats.itemsize == 8 else values, force_exact)
        return None if ratios is None else ratios[:, inverse_indices]
    quotients = _find_exact_quotients(values)
    is_pending: BoolArray = quotients[1] == 0
    # The scalar parser records the first roundings. Only a dyadic fraction is not rounded.
    is_pending[np.flatnonzero(quotients[1] & (quotients[1] - 1))[:MAX_ROUNDINGS]] = True
    if (other_ratios := _parse_scalars(values[is_pending].tolist(), force_exact)) is None:
        return None
    ratios = quotients.astype(other_ratios.dtype, copy=False)
    ratios[:, is_pending] = other_ratios
    return ratios[:, inverse_indices]


def _compute_decimal_scales(values: FloatArray, digits: int) -> FloatArray:
    """Return the powers of ten that give each of `values` an integer part of `digits` digits."""
    is_regular: BoolArray = np.isfinite(values) & (values != 0)
    magnitudes: FloatArray = np.where(is_regular, abs(values), 1)
    logs: FloatArray = np.log10(magnitudes)
    exponents: IndexArray = np.floor(logs).astype(np.intp)
    return _POWERS_OF_TEN[(digits - 1 - exponents).clip(0, _MAX_DECIMAL_PLACES)]


def _parse_decimal_floats(floats: FloatArray, force_exact: bool, digits: int) -> NumberArray | None:
    """Parse as `_parse_scalars` does, but recover decimals of up to `digits` digits by scaling."""
    if _parse_scalars(floats[:4].tolist(), force_exact) is None:
        return None
    # One scale is valid for most tables, and gives a small denominator after one gcd.
    max_magnitude = np.max(abs(floats), where=np.isfinite(floats), initial=0, keepdims=True)
    ratios: NumberArray = np.ones((2, len(floats)), dtype=np.int64)
    pending_indices: IndexArray = np.arange(len(floats))
    for is_shared in (True, False):
        values = floats[pending_indices]
        scales = _compute_decimal_scales(max_magnitude if is_shared else values, digits)
        scaled_values: FloatArray = (values * scales).round()
        is_in_range: BoolArray = abs(scaled_values) <= 10.0**digits
        is_decimal: BoolArray = (scaled_values / scales == values) & is_in_range
        numerators = scaled_values[is_decimal].astype(np.int64)
        denominators = (scales if is_shared else scales[is_decimal]).astype(np.int64)
        divisors: IndexArray = np.gcd.reduce(numerators) if is_shared else numerators
        divisors = np.gcd(divisors, denominators)
        indices, pending_indices = pending_indices[is_decimal], pending_indices[~is_decimal]
        ratios[0, indices], ratios[1, indices] = numerators // divisors, denominators // divisors
    if (other_ratios := _parse_distinct_floats(floats[pending_indices], force_exact)) is None:
        return None
    ratios = ratios.astype(other_ratios.dtype, copy=False)
    ratios[:, pending_indices] = other_ratios
    return ratios


def _parse_short_texts(texts: Sequence[str], force_exact: bool) -> NumberArray | None:
    """Parse `texts` if all are int64 fractions, or all are decimals that round-trip as floats."""
    csv_row = ",".join(texts) + ","
    if csv_row.count(",") != len(texts):
        return None
    if _SHORT_DECIMALS.fullmatch(csv_row):
        decimals = np.fromiter(map(float, texts), float)
        return _parse_decimal_floats(decimals, force_exact, FLOAT64.max_digits)
    if not _SHORT_FRACTIONS.fullmatch(csv_row):
        return None
    if csv_row.count("/") < len(texts):
        csv_row = ",".join([text if "/" in text else text + "/1" for text in texts])
    return np.fromstring(csv_row.replace("/", ","), np.int64, sep=",").reshape(-1, 2).T


def _parse_other_types(values: RawVector, force_exact: bool) -> NumberArray | None:
    """Parse as `_parse_scalars` does, but not always to lowest terms."""
    if isinstance(values, np.ndarray) and values.itemsize < 8:
        return _parse_distinct_floats(values, force_exact)
    types = {float} if isinstance(values, np.ndarray) else set(map(type, values))
    is_long = len(values) > _MAX_SCALAR_COUNT
    if types == {str} and is_long:
        ratios = _parse_short_texts(cast("Sequence[str]", values), force_exact)
        if ratios is not None:
            return ratios
    if types <= {int, str, Decimal}:
        indices = {value: index for index, value in enumerate(dict.fromkeys(values))}
        ratios = _parse_scalars(indices, force_exact)
        return None if ratios is None else ratios[:, np.fromiter(map(indices.get, values), np.intp)]
    floats = parse_floats(values) if is_long else None
    # A large integer would lose digits as a float.
    if floats is None or ((abs(floats) >= 10.0**FLOAT64.max_digits) & (floats < math.inf)).any():
        return _parse_scalars(values, force_exact)
    return _parse_decimal_floats(floats, force_exact, FLOAT64.unambiguous_digits)


def parse_ratios(values: RawVector, force_exact: bool) -> Ratios | None:
    """Parse `values`, or return None if one is a computed float or is not a number."""
    if isinstance(values, np.ndarray) and values.dtype.kind != "f":
        if values.dtype.kind in "iub" and np.can_cast(values.dtype, np.int64):
            return Ratios(values.astype(np.int64), None)
        values = values.tolist()
    if type(values[0]) is int and set(map(type, values)) == {int}:
        return Ratios(cast("Sequence[int]", values), None)
    if type(values[0]) in (int, Fraction) and (
        parts := split_rationals(cast("Sequence[object]", values))
    ):
        numerators, denominators = parts
        is_integral = denominators[-1] == 1 and denominators.count(1) == len(denominators)
        return Ratios(numerators, None if is_integral else denominators)
    ratios = _parse_other_types(values, force_exact)
    return None if ratios is None else Ratios(ratios[0], ratios[1], is_reduced=False)
