"""Operations on numbers and arrays that have the same meaning in exact mode and float mode.

An exact array has dtype object and holds integers or `Fraction`s; any other holds floats.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from operator import index
from typing import SupportsFloat, overload

import numpy as np
from flint import fmpq, fmpz

from finitedecision.arithmetic.fraction_slots import make_fractions, make_reduced_fraction
from finitedecision.arithmetic.tolerances import SMALLEST_FLOAT, TOLERANCE
from finitedecision.arithmetic.types import (
    BoolArray,
    IndexArray,
    Number,
    NumberArray,
    ObjectArray,
    Real,
    SignArray,
)
from finitedecision.errors import InputError

FLOAT_OVERFLOW_MESSAGE = "a number is too large for float mode: give exact input"

# From these sizes on, FLINT is faster, including the cost of the conversion.
MIN_FLINT_GCD_BITS = 3000
_MIN_FLINT_GCD_OPERAND = 2**MIN_FLINT_GCD_BITS
_MIN_BATCH_GCD_BITS = 300


def convert_to_flint(value: Fraction | int) -> fmpq:
    """Convert `value` to a FLINT rational."""
    return fmpq(value.numerator, value.denominator)


def convert_from_flint(value: fmpq) -> Fraction:
    """Convert the FLINT rational `value` to a `Fraction`."""
    return make_reduced_fraction(int(value.p), int(value.q))


def is_exact(values: NumberArray) -> bool:
    """Return whether `values` is in exact mode."""
    return bool(values.dtype == object)


@overload
def divide_numbers(numerator: int | fmpz, denominator: int | fmpz) -> Fraction: ...
@overload
def divide_numbers(numerator: float, denominator: float) -> Number: ...
def divide_numbers(numerator: float | fmpz, denominator: float | fmpz) -> Number:
    """Return `numerator / denominator`: a `Fraction` for integers, and a float for floats."""
    if isinstance(numerator, float) or isinstance(denominator, float):
        return float(numerator) / float(denominator)
    if isinstance(denominator, fmpz) or not 0 < denominator < _MIN_FLINT_GCD_OPERAND:
        return convert_from_flint(fmpq(numerator, denominator))
    p, q = index(numerator), index(denominator)
    gcd = math.gcd(p, q)
    return make_reduced_fraction(p // gcd, q // gcd)


def _find_common_factor(numerators: list[int], denominator: int) -> int:
    """Return a factor of `denominator` that its gcd with each nonzero numerator divides.

    The gcd with the product of `numerators` is usually short, and replaces a long gcd for each.
    """
    if len(numerators) < 3 or denominator.bit_length() < _MIN_BATCH_GCD_BITS:
        return denominator
    modulus, product = fmpz(denominator), fmpz(1)
    for numerator in filter(None, numerators):
        if not (product := product * numerator % modulus):
            return denominator
    return int(product.gcd(modulus))


def divide_row(numerators: list[int], denominator: int) -> list[Fraction]:
    """Return the `Fraction`s of the Python integers `numerators` over one `denominator`."""
    common_factor = _find_common_factor(numerators, denominator)
    if denominator <= 0 or common_factor >= _MIN_FLINT_GCD_OPERAND:
        return [divide_numbers(numerator, denominator) for numerator in numerators]
    return make_fractions(numerators, denominator, common_factor)


def divide_integers(numerators: NumberArray, denominators: NumberArray | int) -> ObjectArray:
    """Return the `Fraction`s `numerators / denominators`.

    The arrays hold int64 or Python integers, and `denominators` broadcasts to `numerators`.
    It is fastest if the last axis shares a denominator.
    """
    divisors = np.asarray(denominators, dtype=object)
    if divisors.shape[-1:] not in ((), (1,)) or not numerators.size:
        return _divide_exact_arrays(numerators, divisors)
    if divisors.size > 1 and divisors.shape[:-1] != numerators.shape[:-1]:
        divisors = np.broadcast_to(divisors, (*numerators.shape[:-1], 1))
    rows, fractions = numerators.reshape(divisors.size, -1).tolist(), []
    for row, divisor in zip(rows, divisors.flat, strict=True):
        fractions += divide_row(list(map(index, row)), index(divisor))
    return np.fromiter(fractions, object, len(fractions)).reshape(numerators.shape)


_divide_exact_arrays: Callable[[ObjectArray, ObjectArray], ObjectArray]
_divide_exact_arrays = np.frompyfunc(divide_numbers, 2, 1)


def divide_arrays(numerators: NumberArray, denominators: NumberArray | float) -> NumberArray:
    """Apply `divide_numbers` elementwise, with broadcasting."""
    if not is_exact(numerators):
        return numerators / denominators
    divisors = np.asarray(denominators, dtype=object)
    is_shared = divisors.size == 1 or divisors.shape == (*numerators.shape[:-1], 1)
    if (
        is_shared
        and numerators.size > 2
        and divisors.ndim <= numerators.ndim
        and {*map(type, numerators.flat), *map(type, divisors.flat)} == {int}
    ):
        return divide_integers(numerators, divisors)
    return _divide_exact_arrays(numerators, divisors)


def convert_to_float(value: SupportsFloat) -> float:
    """Round `value` to the nearest float, except that a nonzero value never underflows to zero."""
    try:
        float_value = float(value)
    except OverflowError:
        raise InputError(FLOAT_OVERFLOW_MESSAGE) from None
    return float_value if float_value or not value else math.copysign(SMALLEST_FLOAT, float_value)


def round_to_mode[T: SupportsFloat](value: T, exact: bool) -> T | float:
    """Return `value` unchanged if `exact`, and otherwise the nearest float."""
    return value if exact else convert_to_float(value)


def convert_to_array(values: Iterable[SupportsFloat], exact: bool) -> NumberArray:
    """Return `values` as a one-dimensional array, rounded to floats unless `exact`."""
    if exact:
        return np.fromiter(values, dtype=object)
    return np.fromiter(map(convert_to_float, values), dtype=float)


def convert_to_exact_array(values: NumberArray) -> NumberArray:
    """Convert a flat array of finite floats to `Fraction`s. An exact array is unchanged."""
    return values if is_exact(values) else convert_to_array(map(Fraction, values.tolist()), True)


def make_constant_array(shape: int | tuple[int, ...], value: int, exact: bool) -> NumberArray:
    """Return an array of `shape` that is filled with `value`."""
    return np.full(shape, value, dtype=object if exact else float)


def count_by_row(mask: BoolArray) -> IndexArray:
    """Count the true entries of each row of `mask`, without a cast of each entry to int64."""
    narrow_type = np.min_scalar_type(mask.shape[1])
    return np.asarray(np.einsum("ij->i", mask.view(np.uint8), dtype=narrow_type), dtype=np.intp)


def compute_signs(
    differences: NumberArray, magnitudes: NumberArray | Number, tolerance: float = TOLERANCE
) -> SignArray:
    """Return the signs of `differences`. A float within `tolerance * magnitudes` counts as zero."""
    margin = 0 if is_exact(differences) else tolerance * magnitudes
    is_positive: BoolArray = differences > margin
    return np.asarray(is_positive, dtype=np.int8) - (differences < -margin)


def compare_numbers(left: Real, right: Real, tolerance: float = TOLERANCE) -> int:
    """Return the sign of `left - right`. Floats within the relative `tolerance` are equal."""
    has_float = isinstance(left, float) or isinstance(right, float)
    if has_float and math.inf not in (left, right) and math.isclose(left, right, rel_tol=tolerance):
        return 0
    return int(left > right) - int(left < right)
