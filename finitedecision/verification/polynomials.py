"""Integer polynomials, as lists of coefficients in ascending powers, and their signs."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import add, mul

from finitedecision.verification.arithmetic import (
    ONE,
    convert_to_row,
    estimate_digits,
    reduce_ratio,
)
from finitedecision.verification.budget import (
    charge_divisions,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
    measure_mean_bits,
)
from finitedecision.verification.errors import (
    MAX_BISECTION_DEPTH,
    MAX_DIGITS,
    check_limit,
)

Polynomial = list[int]
Interval = tuple[Fraction | None, Fraction | None]  # [low, high], [0, ∞) or ℝ; None is unbounded


def add_polynomials(f: Polynomial, g: Polynomial) -> Polynomial:
    charge_work(len(f) + len(g) + 20, measure_mean_bits(f + g))
    return [*map(add, f, g), *f[len(g) :], *g[len(f) :]]


def multiply_polynomials(f: Polynomial, g: Polynomial) -> Polynomial:
    f_bits, g_bits = measure_bits(f), measure_bits(g)
    charge_work((len(f) - f.count(0)) * len(g), f_bits, g_bits)
    check_memory(3 * (len(f) + len(g)), f_bits + g_bits)
    terms = ([0] * i + [c * d for d in g] for i, c in enumerate(f) if c)
    return reduce(add_polynomials, terms, [0])


def divide_polynomials(f: Polynomial, g: Polynomial) -> Polynomial | None:
    """Return f/g if it is an integer polynomial, else None. Requires g[-1] ≠ 0."""
    remainder, quotient = list(f), []
    g_bits = measure_bits(g)
    while len(remainder) >= len(g):
        bits = remainder[-1].bit_length()
        charge_steps(3)
        charge_divisions(1, bits, g[-1].bit_length())
        charge_work(2 * len(g), bits, g_bits)
        check_memory(len(f), bits + g_bits)
        coefficient, residue = divmod(remainder[-1], g[-1])
        if residue:
            break
        quotient.append(coefficient)
        pairs = zip(remainder[-len(g) :], g, strict=True)
        remainder[-len(g) :] = [c - quotient[-1] * d for c, d in pairs][:-1]
    return None if any(remainder) or not quotient else quotient[::-1]


def evaluate_polynomial(f: Sequence[int | Fraction], point: Fraction) -> Fraction:
    (p, q), power = point.as_integer_ratio(), 1
    digit_count = len(f) * estimate_digits(abs(p) + q)
    check_limit(digit_count, MAX_DIGITS, "a polynomial", "digits in a value")
    coefficients, denominator = convert_to_row(f, "a polynomial")
    point_bits, total = measure_bits((p, q)), 0
    charge_work(len(f), len(f) * point_bits, measure_bits(coefficients) + point_bits)
    for c in reversed(coefficients):
        total, power = total * p + c * power, power * q
    return reduce_ratio((total * q, power * denominator))


def shift_argument(f: Polynomial) -> Polynomial:
    """Return the Taylor shift f(θ + 1)."""
    charge_work(len(f) ** 2 // 2 + 20 * len(f), measure_bits(f) + len(f) // 2)
    partial_sums, coefficients = f[::-1], []
    while partial_sums:
        partial_sums = list(accumulate(partial_sums))
        coefficients.append(partial_sums.pop())
    return coefficients


def scale_argument(f: Polynomial, factor: Fraction) -> Polynomial:
    """Return a positive multiple of f(`factor`·θ)."""
    p, q = factor.as_integer_ratio()
    bits, power_bits = measure_bits(f), len(f) * measure_bits((p, q))
    charge_work(len(f), bits + power_bits, power_bits)
    check_memory(3 * len(f), bits + power_bits)
    return [c * p**i * q ** (len(f) - 1 - i) for i, c in enumerate(f)]


def map_to_half_line(f: Polynomial, interval: Interval) -> list[Polynomial]:
    """Return polynomials that are all non-negative on [0, ∞) exactly if `f` is on `interval`."""
    low, high = interval
    if low is None or high is None:
        return [f, scale_argument(f, -ONE)] if low is None else [f]
    if low:
        unit_polynomial = scale_argument(shift_argument(scale_argument(f, low)), high / low - 1)
    else:
        unit_polynomial = scale_argument(f, high)
    return [shift_argument(unit_polynomial[::-1])]


def is_nonnegative(f: Polynomial, interval: Interval, squares: list[Polynomial]) -> bool:
    """Decide f ≥ 0 on `interval` by de Casteljau subdivision of its Bernstein coefficients.

    Subdivision need not terminate at an interior root of even multiplicity, so `squares`, which
    do not affect the sign, are divided out first.
    """
    while len(f) > 1 and not f[-1]:
        f = f[:-1]
    for square in squares:
        charge_work(3 * (len(f) + len(square)))
        while any(f) and (quotient := divide_polynomials(f, square)):
            f = quotient
    forms = map_to_half_line(f, interval)
    charge_work(3 * len(f), max(map(measure_bits, forms)), len(f) * len(f).bit_length())
    scales = [math.factorial(i) * math.factorial(len(f) - 1 - i) for i in range(len(f))]
    stack = [(list(map(mul, form, scales)), 0) for form in forms]
    while stack:
        row, depth = stack.pop()
        if min(row) >= 0:
            continue
        if row[0] < 0 or row[-1] < 0:
            return False
        unit = "bisections; a square factor may be missing"
        check_limit(depth, MAX_BISECTION_DEPTH, "witness.squares", unit)
        bits = measure_bits(row) + len(f)
        charge_steps(5 + len(f))
        charge_work(len(f) ** 2 // 2 + 4 * len(f), bits)
        check_memory((len(stack) + 4) * len(f), bits)
        left_row, right_row = [], []
        while row:
            left_row.append(row[0] << len(row) - 1)
            right_row.append(row[-1] << len(row) - 1)
            row = list(map(add, row, row[1:]))
        stack += [(left_row, depth + 1), (right_row, depth + 1)]
    return True
