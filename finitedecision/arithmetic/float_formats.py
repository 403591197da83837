"""The IEEE formats, and the fraction that a float of each one represents."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from finitedecision.arithmetic.precision import Precision, record_precision
from finitedecision.arithmetic.tolerances import TOLERANCE


@dataclass(frozen=True, eq=False)
class FloatFormat:
    """The thresholds of one float type. They make an accidental match improbable."""

    cast: type[float | np.float32 | np.float16]
    ulp_scale: int
    """Its unit in the last place, as a multiple of that of a float64."""
    unambiguous_digits: int
    """A float with at most this many significant digits is always that decimal."""
    max_digits: int
    """With at most this many it is that decimal, unless a simple fraction rounds to it."""
    max_height: int
    """The largest |p|·q of a simple fraction p/q."""
    max_ulps: int
    """The largest distance from a simple fraction; 1 - 0.97 is 7.7 ulps from 3/100."""
    tolerance: float
    """The relative tolerance of float mode."""
    sum_tolerance: float
    """The largest distance of a sum of probabilities from one."""
    near_underflow: float
    """A zero in a row with a probability below this may have underflowed."""


FLOAT64 = FloatFormat(float, 1, 10, 14, 10**8, 8, TOLERANCE, 1e-10, 1e-150)
FLOAT_FORMATS: dict[type, FloatFormat] = {
    float: FLOAT64,
    np.float64: FLOAT64,
    np.float32: FloatFormat(np.float32, 2**29, 4, 5, 10**4, 4, 1e-5, 1e-5, 1e-30),
    np.float16: FloatFormat(np.float16, 2**42, 2, 2, 12, 1, 1e-2, 1e-2, 1e-6),
}


def record_float_type(float_type: type) -> None:
    """Record that a value of `float_type` was parsed as a computed float."""
    if (tolerance := FLOAT_FORMATS.get(float_type, FLOAT64).tolerance) > TOLERANCE:
        record_precision(Precision(tolerance))


def _find_simple_fraction(value: float, max_height: int, max_error: float) -> Fraction | None:
    """Find a fraction within `max_error` of `value` among the convergents of `value`."""
    if not 1 / (2 * max_height) < abs(value) < 2 * max_height:
        return None
    dividend, divisor = abs(value).as_integer_ratio()
    max_remainder = max_error * divisor
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while divisor:
        quotient, dividend, divisor = dividend // divisor, divisor, dividend % divisor
        p, q, previous_p, previous_q = quotient * p + previous_p, quotient * q + previous_q, p, q
        if p * q > max_height:
            break
        if divisor <= max_remainder * q:
            return Fraction(p if value > 0 else -p, q)
    return None


@lru_cache(maxsize=4096)
def _match_fraction(value: float, float_format: FloatFormat) -> tuple[Fraction | None, bool]:
    """Return the fraction that `value` represents, and whether that was rounded."""
    ulp = math.ulp(value) * float_format.ulp_scale
    digits, simple_fraction = f"{value:.{float_format.max_digits}g}", None
    with np.errstate(over="ignore"):
        is_low_precision_decimal = (
            float(float_format.cast(f"{value:.{float_format.unambiguous_digits}g}")) == value
        )
        is_decimal = float(float_format.cast(digits)) == value
    if not is_low_precision_decimal:
        simple_fraction = _find_simple_fraction(
            value, float_format.max_height, float_format.max_ulps * ulp
        )
    # A quotient such as 98/99 can have a short decimal by chance.
    if is_decimal and not (simple_fraction and abs(float(simple_fraction) - value) <= ulp):
        return Fraction(Decimal(digits)), False
    return simple_fraction, simple_fraction is not None and simple_fraction != value


def recognize_fraction(value: float | np.floating) -> Fraction | None:
    """Return the fraction that a finite float equals up to rounding, if there is one."""
    fraction, is_rounded = _match_fraction(float(value), FLOAT_FORMATS.get(type(value), FLOAT64))
    if fraction is not None and is_rounded:
        record_precision(Precision(roundings=((str(value), fraction),)))
    return fraction
