"""Rigorous root finding, powers and maxima in ball arithmetic."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from flint import arb, ctx, fmpz
lazy import sympy

from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.reals import Certified, ExactReal, convert_to_ball
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.symbolic import register_closed_form
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError

_MAX_WORKING_BITS = 1 << 17
_MIN_GRID_BITS = 3
_PRECISION_MESSAGE = "ball arithmetic cannot bound this number: use less extreme arguments"


def enclose_root(function: Callable[[arb], arb], low: Fraction, high: Fraction) -> arb:
    """Enclose the only root of `function`, which is negative at `low` and positive at `high`.

    This is quadratic interval refinement: a secant step selects a cell of a uniform grid, and only
    a proven sign moves an endpoint. Each success squares the number of cells.
    """
    target_bits, grid_bits = ctx.prec, _MIN_GRID_BITS
    working_bits = target_bits + 64
    left, right = convert_to_flint(low), convert_to_flint(high)
    values: list[arb] = []  # At `left` and `right`, with `working_bits`.
    while (width := right - left) * 2**target_bits > 1:
        if working_bits > _MAX_WORKING_BITS + 4 * target_bits:
            raise UnsupportedError(_PRECISION_MESSAGE)
        with set_working_precision(working_bits):
            values = values or [function(arb(left)), function(arb(right))]
            secant = values[0] / (values[0] - values[1])
            cell_count = 1 << min(grid_bits, target_bits)
            cell, is_inconclusive = cell_count // 2, False
            if secant.is_finite():
                cell = int((secant.lower() * cell_count).mid().fmpq().floor())
                cell = min(max(cell, 2), cell_count - 2)
            for point in [left + width * (cell + step) / cell_count for step in (-1, 1)]:
                value = function(arb(point))
                if value < 0 and point > left:
                    left, values[0] = point, value
                elif value > 0 and point < right:
                    right, values[1] = point, value
                is_inconclusive |= not (value < 0 or value > 0)
        grid_bits = grid_bits * 2 if (right - left) * cell_count <= 2 * width else grid_bits // 2
        if is_inconclusive:
            working_bits, values = working_bits + working_bits // 2, []
        # A cell much narrower than the target width would only need more precision.
        remaining_bits = ((right - left) * 2**target_bits).floor().bit_length()
        grid_bits = max(_MIN_GRID_BITS, min(grid_bits, remaining_bits + 2))
    return arb(left).union(arb(right))


def _find_bracket_endpoint(function: Callable[[arb], arb], sign: int) -> Fraction:
    """Return a point `sign * 2**k` at which the increasing `function` provably has `sign`."""
    point, bits = Fraction(sign), ctx.prec
    while bits <= _MAX_WORKING_BITS:
        with set_working_precision(bits):
            value = function(convert_to_ball(point)) * sign
        if value > 0:
            return point
        point, bits = (point * 2, bits) if value < 0 else (point, bits * 2)
    raise UnsupportedError(_PRECISION_MESSAGE)


def find_root(function: Callable[[arb], arb]) -> arb:
    """Enclose the root of `function`, which is increasing on the real line."""
    low, high = (_find_bracket_endpoint(function, sign) for sign in (-1, 1))
    return enclose_root(function, low, high)


@register_closed_form(lambda factor, base, exponent: factor * base**exponent)
def _enclose_scaled_power(factor: Fraction, base: Fraction, exponent: Fraction) -> arb:
    return convert_to_ball(factor) * convert_to_ball(base) ** convert_to_ball(exponent)


def compute_scaled_power(
    factor: Fraction, base: Fraction, exponent: Fraction
) -> Fraction | ExactReal:
    """Return `factor * base**exponent` for a positive `base`, as a `Fraction` if it is rational."""
    degree, ratio = exponent.denominator, base.as_integer_ratio()
    if degree <= max(ratio).bit_length():
        numerator, denominator = (int(fmpz(integer).root(degree)) for integer in ratio)
        if (numerator**degree, denominator**degree) == ratio:
            return factor * Fraction(numerator, denominator) ** exponent.numerator
    return Certified(_enclose_scaled_power, factor, base, exponent)


@register_closed_form(lambda *values: sympy.Max(*values))
def _enclose_maximum(*values: Real) -> arb:
    return reduce(arb.max, map(convert_to_ball, values))


def find_maximum(values: Sequence[Real]) -> Real:
    """Return the maximum of `values`, without comparing `Certified` numbers that may be equal."""
    maximum = max((x for x in values if not isinstance(x, Certified)), default=-math.inf)
    enclosures = [(x, x.bounds()) for x in values if isinstance(x, Certified)]
    threshold = max([maximum, *(low for _, (low, _) in enclosures)])
    candidates = [x for x, (_, high) in enclosures if high >= threshold]
    if not candidates or (isinstance(maximum, Fraction) and all(x < maximum for x in candidates)):
        return maximum
    terms = candidates if maximum < threshold else [maximum, *candidates]
    return terms[0] if len(terms) == 1 else Certified(_enclose_maximum, *terms)
