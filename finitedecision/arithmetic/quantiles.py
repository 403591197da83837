"""Enclosures of quantiles and highest-density intervals (HDI) of Beta, Gamma and normal densities.

The endpoints of an HDI have equal density. Both are closed-form functions of their distance on a
logarithmic scale, so one monotone equation determines both. Each equation is solved for a variable
`z` that is scaled by the standard deviation, so that the search avoids the extreme tails.
"""

import math
from fractions import Fraction
from functools import lru_cache

from flint import arb, ctx
lazy import sympy
lazy from scipy.special import gammaincinv

from finitedecision import limits
from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.certified import find_root
from finitedecision.arithmetic.reals import convert_to_ball
from finitedecision.arithmetic.symbolic import Expression, register_closed_form
from finitedecision.arithmetic.types import Real

_MAX_SHAPE = 100 * limits.DRAWS
_TERMS_PER_CHECK = 32
_MAX_DOUBLINGS = 10


def enclose_beta_cdf(a: arb, b: arb, log_odds: arb) -> arb:
    """Sum the hypergeometric series of the Beta CDF. FLINT's function is slow for a large `a`."""
    if log_odds.mid() > 0:
        return 1 - enclose_beta_cdf(b, a, -log_odds)
    odds = log_odds.exp()
    x, size, epsilon = odds / (1 + odds), a + b, arb(2) ** -ctx.prec
    total, term, k = arb(0), arb(1), 0
    while True:
        for index in range(k, k + _TERMS_PER_CHECK):
            total += term
            term *= (size + index) * x / (a + (index + 1))
        k += _TERMS_PER_CHECK
        # The term ratio converges monotonically to x, so a geometric series bounds the tail.
        ratio = x.max((size + k) * x / (a + (k + 1)))
        if ratio < 1 and (tail := term / (1 - ratio)).mid() < (total * epsilon).mid():
            break
    log_scale = a * log_odds - size * odds.log1p() + size.lgamma() - (a + 1).lgamma() - b.lgamma()
    return log_scale.exp() * total.union(total + tail)


def _enclose_log_odds_scale(a: Fraction, b: Fraction) -> arb:
    """Enclose √(1/a + 1/b), which approximates the standard deviation of the log odds."""
    limits.require_within_limit(a + b, _MAX_SHAPE, "a + b, for a quantile")
    return convert_to_ball(1 / a + 1 / b).sqrt()


def enclose_beta_quantile(a: Fraction, b: Fraction, probability: Fraction) -> arb:
    """Enclose the quantile of Beta(`a`, `b`) at `probability`."""

    def convert_to_log_odds(z: arb) -> arb:
        return convert_to_ball(a / b).log() + z * _enclose_log_odds_scale(a, b)

    def compute_residual(z: arb) -> arb:
        return enclose_beta_cdf(
            convert_to_ball(a), convert_to_ball(b), convert_to_log_odds(z)
        ) - convert_to_ball(probability)

    return 1 / (1 + (-convert_to_log_odds(find_root(compute_residual))).exp())


def enclose_beta_hdi_endpoint(a: Fraction, b: Fraction, mass: Fraction, index: int) -> arb:
    """Enclose the lower (`index` 0) or upper (1) equal-density endpoint around `mass`."""

    def convert_to_log_odds(z: arb) -> tuple[arb, arb]:
        width = _enclose_log_odds_scale(a, b) * z.exp()
        left, right = (width * convert_to_ball((shape - 1) / (a + b - 2)) for shape in (a, b))
        low = (-(-left).expm1() / right.expm1()).log()
        return low, low + width

    def compute_residual(z: arb) -> arb:
        low, high = (
            enclose_beta_cdf(convert_to_ball(a), convert_to_ball(b), point)
            for point in convert_to_log_odds(z)
        )
        return high - low - convert_to_ball(mass)

    return 1 / (1 + (-convert_to_log_odds(find_root(compute_residual))[index]).exp())


def _enclose_gamma_cdf(shape: Fraction, point: arb) -> arb:
    limits.require_within_limit(shape, _MAX_SHAPE, "the shape, for a quantile")
    # FLINT's lower incomplete gamma function is slow for a large shape.
    return 1 - point.gamma_upper(convert_to_ball(shape), regularized=1)


@register_closed_form(lambda a, rate, point: sympy.lowergamma(a, rate * point) / sympy.gamma(a))
def enclose_gamma_cdf(shape: Fraction, rate: Fraction, point: Real) -> arb:
    """Enclose the CDF of Gamma(`shape`, `rate`) at the positive `point`."""
    scaled_point, bits = convert_to_ball(point) * convert_to_ball(rate), ctx.prec
    # The CDF is monotone, and FLINT overestimates the radius when its argument is a wide ball.
    for working_bits in (bits << k for k in range(1, _MAX_DOUBLINGS)):
        with set_working_precision(working_bits):
            endpoints = scaled_point.lower().max(arb(0)), scaled_point.upper()
            low, high = (_enclose_gamma_cdf(shape, endpoint) for endpoint in endpoints)
        if (low.rad() + high.rad()) * 2**bits < 1:
            return low.union(high)
    return arb(0).union(arb(1))


@lru_cache(maxsize=16)
def _refine_gamma_quantile(shape: Fraction, probability: Fraction, bits: int) -> arb | None:
    """Enclose a quantile at rate 1 by Newton's method from a float, or return None if it fails."""
    estimate = float(gammaincinv(float(shape), float(probability)))
    if not 0 < estimate < math.inf:
        return None
    with set_working_precision(2 * bits):
        point, level, size = arb(estimate), convert_to_ball(probability), convert_to_ball(shape)
        for _ in range((bits // 32).bit_length()):
            density = ((size - 1) * point.log() - point - size.lgamma()).exp()
            point = (point - (_enclose_gamma_cdf(shape, point) - level) / density).mid()
        low, high = ((point + sign * point / 2**bits).mid() for sign in (-1, 1))
        is_bracket = _enclose_gamma_cdf(shape, low) < level < _enclose_gamma_cdf(shape, high)
        return low.union(high) if is_bracket else None


def enclose_gamma_quantile(shape: Fraction, rate: Fraction, probability: Fraction) -> arb:
    """Enclose the quantile of Gamma(`shape`, `rate`) at `probability`."""
    limits.require_within_limit(shape, _MAX_SHAPE, "the shape, for a quantile")
    if (quantile := _refine_gamma_quantile(shape, probability, ctx.prec)) is not None:
        return quantile / convert_to_ball(rate)

    def to_point(z: arb) -> arb:
        return convert_to_ball(shape) * (z / convert_to_ball(shape).sqrt()).exp()

    root = find_root(
        lambda z: _enclose_gamma_cdf(shape, to_point(z)) - convert_to_ball(probability)
    )
    return to_point(root) / convert_to_ball(rate)


def enclose_gamma_hdi_endpoint(shape: Fraction, rate: Fraction, mass: Fraction, index: int) -> arb:
    """Enclose the lower (`index` 0) or upper (1) equal-density endpoint around `mass`."""

    def to_endpoints(z: arb) -> tuple[arb, arb]:
        log_ratio = z.exp() / convert_to_ball(shape).sqrt()
        width = convert_to_ball(shape - 1) * log_ratio
        low = width / log_ratio.expm1()
        return low, low + width

    def compute_residual(z: arb) -> arb:
        low, high = (_enclose_gamma_cdf(shape, point) for point in to_endpoints(z))
        return high - low - convert_to_ball(mass)

    return to_endpoints(find_root(compute_residual))[index] / convert_to_ball(rate)


@register_closed_form(
    lambda mean, variance, p: mean + sympy.sqrt(2 * variance) * sympy.erfinv(2 * p - 1)
)
def enclose_normal_quantile(mean: Fraction, variance: Fraction, probability: Fraction) -> arb:
    """Enclose the quantile of Normal(`mean`, `variance`) at `probability`."""
    tail_probability = min(probability, 1 - probability)
    distance = (
        convert_to_ball(2 * variance).sqrt() * convert_to_ball(2 * tail_probability).erfcinv()
    )
    return convert_to_ball(mean) + (distance if 2 * probability > 1 else -distance)


def _build_normal_cdf(variance: Expression, deviation: Expression) -> Expression:
    return (1 + sympy.erf(deviation / sympy.sqrt(2 * variance))) / 2


def _build_normal_shortfall(variance: Expression, deviation: Expression) -> Expression:
    density_term = sympy.sqrt(variance / 2 / sympy.pi) * sympy.exp(-(deviation**2) / variance / 2)
    return deviation * _build_normal_cdf(variance, deviation) + density_term


@register_closed_form(_build_normal_cdf)
def enclose_normal_cdf(variance: Fraction, deviation: Real) -> arb:
    """Enclose the CDF of Normal(0, `variance`) at `deviation`."""
    return (-convert_to_ball(deviation) / convert_to_ball(2 * variance).sqrt()).erfc() / 2


@register_closed_form(_build_normal_shortfall)
def enclose_normal_shortfall(variance: Fraction, deviation: Real) -> arb:
    """Enclose E[max(`deviation` − Z, 0)] for Z ~ Normal(0, `variance`)."""
    point, size = convert_to_ball(deviation), convert_to_ball(2 * variance)
    density_term = (size / arb.pi()).sqrt() / 2 * (-point * point / size).exp()
    return point * enclose_normal_cdf(variance, deviation) + density_term
