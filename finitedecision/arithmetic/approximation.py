"""Approximation by short integers and by fractions with small denominators."""

import math
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.types import FloatArray, ObjectArray

_COINCIDENCE_PROBABILITY = Fraction(1, 1000)


def round_to_integers(values: FloatArray, digits: int) -> ObjectArray:
    """Round finite `values` to `digits` significant digits, and scale them to coprime integers."""
    tokens = [f"{value:.{digits - 1}e}".replace(".", "").split("e") for value in values.tolist()]
    pairs = [(int(mantissa), int(exponent)) for mantissa, exponent in tokens]
    min_exponent = min(exponent for mantissa, exponent in pairs if mantissa)
    integers = [mantissa * 10 ** max(exponent - min_exponent, 0) for mantissa, exponent in pairs]
    gcd = math.gcd(*integers)
    return np.array([integer // gcd for integer in integers], dtype=object)


def find_simplest_fraction(low: Fraction, high: Fraction) -> Fraction:
    """Return the fraction of minimum denominator in [`low`, `high`], by continued fractions."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -find_simplest_fraction(-high, -low)
    # The remaining interval is [a/b, c/d], and p/q is the latest convergent.
    a, b, c, d = low.numerator, low.denominator, high.numerator, high.denominator
    p, q, previous_p, previous_q = 1, 0, 0, 1
    while (ceiling := -(-a // b)) * d > c:
        quotient = ceiling - 1
        p, q, previous_p, previous_q = quotient * p + previous_p, quotient * q + previous_q, p, q
        a, b, c, d = d, c - quotient * d, b, a - quotient * b
    return Fraction(ceiling * p + previous_p, ceiling * q + previous_q)


def is_simple_fraction(value: Fraction, width: Fraction) -> bool:
    """Return whether a random interval of length `width` is unlikely to have a fraction so simple.

    It contains one whose denominator is at most q with probability about q²·`width`.
    """
    return value.denominator**2 * width < _COINCIDENCE_PROBABILITY
