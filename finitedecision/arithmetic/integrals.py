"""Integrals over an interval in closed form: rational functions, and incomplete beta integrals."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, cast

from flint import acb, acb_poly, arb, ctx, fmpq_poly, fmpz
lazy import sympy

from finitedecision.arithmetic.certified import compute_scaled_power
from finitedecision.arithmetic.closed_forms import Constant, Exact, make_symbol, sum_exact
from finitedecision.arithmetic.quantiles import enclose_beta_cdf
from finitedecision.arithmetic.reals import Certified, convert_to_ball
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.symbolic import Expression, register_closed_form
from finitedecision.errors import UnsupportedError

ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)

_MAX_QUADRATURE_BITS = 1024
_MAX_RECURRENCE_STEPS = 20_000
"""For a larger a + b, an incomplete beta integral is a constant of its own."""
_MAX_RECURRENCE_POINT_BITS = 100
"""The same holds for a longer limit of integration, as in root finding, unless a + b is small."""
_MAX_LONG_POINT_STEPS = 30


class PartialFraction(NamedTuple):
    """The function t^`power` / q(t)^`order`, for a monic irreducible q of higher degree."""

    power: int
    factor: tuple[Fraction, ...]
    """The coefficients of q."""
    order: int

    @property
    def root(self) -> Fraction | None:
        """The root of q, if q is linear."""
        return -self.factor[0] if len(self.factor) == 2 else None

    def build_polynomials(self) -> tuple[fmpq_poly, fmpq_poly]:
        """Return the numerator and the denominator."""
        factor = fmpq_poly(list(map(convert_to_flint, self.factor)))
        return fmpq_poly([0, 1]) ** self.power, factor**self.order


def expand_partial_fractions(
    numerator: fmpq_poly, denominator: fmpq_poly
) -> Iterator[tuple[Fraction, PartialFraction]]:
    """Yield the coefficients and terms of `numerator`/`denominator`, less its polynomial part."""
    for factor, multiplicity in denominator.factor()[1]:
        factor = factor / factor.leading_coefficient()
        modulus = factor**multiplicity
        _, inverse, _ = (denominator // modulus).xgcd(modulus)
        residue = numerator % modulus * inverse % modulus
        coefficients = tuple(map(convert_from_flint, factor.coeffs()))
        for order in range(multiplicity, 0, -1):
            residue, digit = divmod(residue, factor)
            for power, coefficient in enumerate(map(convert_from_flint, digit.coeffs())):
                if coefficient:
                    yield coefficient, PartialFraction(power, coefficients, order)


@register_closed_form(lambda argument: sympy.log(argument))
def _enclose_logarithm(argument: int | Exact) -> arb:
    return convert_to_ball(argument).log()


@register_closed_form(lambda argument: sympy.exp(argument))
def _enclose_exponential(argument: Fraction) -> arb:
    return convert_to_ball(argument).exp()


def compute_exponential(argument: Fraction) -> Exact:
    """Return exp(`argument`)."""
    return make_symbol(Constant(_enclose_exponential, (argument,))) if argument else ONE


@register_closed_form(lambda argument: sympy.digamma(argument))
def _enclose_digamma(argument: Fraction) -> arb:
    return convert_to_ball(argument).digamma()


def compute_digamma(argument: Fraction) -> Exact:
    """Return ψ(`argument`), the derivative of log Γ, for a positive `argument`."""
    return make_symbol(Constant(_enclose_digamma, (argument,)))


def compute_logarithm(argument: Exact) -> Exact:
    """Return log(`argument`). For a rational, it is in terms of the logarithms of its factors."""
    if not isinstance(argument, Fraction):
        return Certified(_enclose_logarithm, argument)
    return sum_exact(
        cast(
            Exact,
            make_symbol(Constant(_enclose_logarithm, (int(factor),))) * Fraction(sign * power),
        )
        for integer, sign in zip(argument.as_integer_ratio(), (1, -1), strict=True)
        for factor, power in fmpz(integer).factor_smooth(16, 0)
    )


def _enclose_half_integral(
    numerator: fmpq_poly, denominator: fmpq_poly, a: Fraction, b: Fraction, *limits: Fraction
) -> arb:
    """Enclose ∫ t^(a − 1)·(1 − t)^(b − 1)·`numerator`/`denominator`, between `limits` ≤ 1/2."""
    # The substitution t = u^degree removes the branch point at 0.
    degree = a.denominator if limits[0] == 0 else 1
    exponents = [acb(convert_to_ball(e)) for e in (a * degree - 1, b - 1)]
    ball_numerator, ball_denominator = acb_poly(numerator), acb_poly(denominator)

    def evaluate(u: acb, analytic: bool) -> acb:
        t = u**degree
        density = u.pow(exponents[0], analytic) * (1 - t).pow(exponents[1], analytic)
        return degree * density * ball_numerator(t) / ball_denominator(t)

    low, high = (convert_to_ball(t) ** (1 / arb(degree)) if t else arb(0) for t in limits)
    return acb.integral(evaluate, low, high).real


def _enclose_integral(
    term: PartialFraction, low: Fraction, high: Fraction, shapes: tuple[Fraction, Fraction] | None
) -> arb:
    """Enclose the integral of `term` against the density Beta(*`shapes`), or against 1."""
    numerator, denominator = term.build_polynomials()
    ball = arb("nan")
    if ctx.prec <= _MAX_QUADRATURE_BITS and shapes is None:
        ball_numerator, ball_denominator = acb_poly(numerator), acb_poly(denominator)
        limits = convert_to_ball(low), convert_to_ball(high)
        ball = acb.integral(lambda t, _: ball_numerator(t) / ball_denominator(t), *limits).real
    elif ctx.prec <= _MAX_QUADRATURE_BITS and shapes is not None:
        (a, b), ball, reflection = shapes, arb(0), fmpq_poly([1, -1])
        if low < HALF:
            ball += _enclose_half_integral(numerator, denominator, a, b, low, min(high, HALF))
        if high > HALF:
            reflected = numerator(reflection), denominator(reflection)
            ball += _enclose_half_integral(*reflected, b, a, 1 - high, min(1 - low, HALF))
        ball /= enclose_beta_function(a, b)
    if not ball.is_finite():
        raise UnsupportedError(
            f"quadrature with at most {_MAX_QUADRATURE_BITS:,} bits does not decide this question "
            "about an integral without a closed form: use a prior on finitely many points"
        )
    return ball


def integrate_by_quadrature(
    term: PartialFraction, low: Fraction, high: Fraction, shapes: tuple[Fraction, Fraction] | None
) -> Exact:
    """Integrate `term` against the density Beta(*`shapes`), or against 1, as a new constant."""
    return make_symbol(Constant(_enclose_integral, (term, low, high, shapes)))


def integrate_rational_function(
    numerator: fmpq_poly, denominator: fmpq_poly, low: Fraction, high: Fraction
) -> Exact:
    """Integrate `numerator`/`denominator`, which has no pole in [`low`, `high`]."""
    antiderivative = (numerator // denominator).integral()
    difference = antiderivative(convert_to_flint(high)) - antiderivative(convert_to_flint(low))
    terms: list[Exact] = [convert_from_flint(difference)]
    for coefficient, term in expand_partial_fractions(numerator, denominator):
        if (root := term.root) is None:
            integral = integrate_by_quadrature(term, low, high, None)
        elif exponent := 1 - term.order:
            integral = ((high - root) ** exponent - (low - root) ** exponent) / exponent
        else:
            integral = compute_logarithm((high - root) / (low - root))
        terms.append(cast(Exact, integral * coefficient))
    return sum_exact(terms)


def build_beta_function(a: Expression, b: Expression) -> Expression:
    """Return B(`a`, `b`) in SymPy, in gamma functions, which it evaluates at half-integers."""
    return sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)


def enclose_beta_function(a: Fraction, b: Fraction) -> arb:
    """Enclose B(`a`, `b`)."""
    log_a, log_b, log_sum = (convert_to_ball(x).lgamma() for x in (a, b, a + b))
    return (log_a + log_b - log_sum).exp()


@register_closed_form(lambda a, b, t: sympy.betainc_regularized(a, b, 0, t))
def enclose_incomplete_beta(a: Fraction, b: Fraction, t: Exact) -> arb:
    """Enclose the CDF of Beta(`a`, `b`) at `t`, which is in (0, 1)."""
    log_odds = convert_to_ball(t).log() - convert_to_ball(1 - t).log()
    return enclose_beta_cdf(convert_to_ball(a), convert_to_ball(b), log_odds)


@register_closed_form(lambda a, b, t: t**a * (1 - t) ** b / build_beta_function(a, b))
def enclose_boundary_term(a: Fraction, b: Fraction, t: Exact) -> arb:
    """Enclose `t`^`a`·(1 − `t`)^`b`/B(`a`, `b`)."""
    left, right = (convert_to_ball(x) ** convert_to_ball(e) for x, e in ((t, a), (1 - t, b)))
    return left * right / enclose_beta_function(a, b)


def _compute_base_terms(a: Fraction, b: Fraction, t: Fraction) -> tuple[Exact, Exact]:
    """Compute `compute_beta_terms` without a recurrence. Mirror images share their constants."""
    if (a, t) > (b, 1 - t):
        cdf, boundary_term = _compute_base_terms(b, a, 1 - t)
        return cast(Exact, 1 - cdf), boundary_term
    if b == 1:
        power = compute_scaled_power(ONE, t, a)
        if isinstance(power, Certified):
            power = make_symbol(Constant(power.formula, power.arguments))
        return power, cast(Exact, power * (a * (1 - t)))
    boundary_term = make_symbol(Constant(enclose_boundary_term, (a, b, t)))
    if a == b and t == HALF:
        return HALF, boundary_term
    if a == b == HALF and t == Fraction(1, 4):
        return Fraction(1, 3), boundary_term  # The CDF is 2·arcsin(√t)/π.
    return make_symbol(Constant(enclose_incomplete_beta, (a, b, t))), boundary_term


@lru_cache(maxsize=256)
def compute_beta_terms(a: Fraction, b: Fraction, t: Fraction) -> tuple[Exact, Exact]:
    """Return the CDF of Beta(`a`, `b`) at `t`, and the boundary term t^a·(1 − t)^b/B(a, b).

    Integration by parts reduces both shapes to (0, 1], so that the results for all shapes that
    differ by integers are forms in the same two constants.
    """
    if not 0 < t < 1:
        return Fraction(t >= 1), ZERO
    a_steps, b_steps = math.ceil(a) - 1, math.ceil(b) - 1
    is_long = t.denominator.bit_length() > _MAX_RECURRENCE_POINT_BITS
    if a_steps + b_steps > (_MAX_LONG_POINT_STEPS if is_long else _MAX_RECURRENCE_STEPS):
        return _compute_base_terms(a, b, t)
    cdf, boundary_term = _compute_base_terms(a - a_steps, b - b_steps, t)
    p, q, x, scale, offset = map(convert_to_flint, (a - a_steps, b - b_steps, t, ONE, ZERO))
    for _ in range(a_steps):
        offset, scale, p = offset - scale / p, scale * (x * (p + q) / p), p + 1
    for _ in range(b_steps):
        offset, scale, q = offset + scale / q, scale * ((1 - x) * (p + q) / q), q + 1
    terms = (
        cdf + boundary_term * convert_from_flint(offset),
        boundary_term * convert_from_flint(scale),
    )
    return cast("tuple[Exact, Exact]", terms)


def compute_beta_moments(
    a: Fraction, b: Fraction, low: Fraction, high: Fraction, degree: int
) -> list[Exact]:
    """Return E[t^k; `low` ≤ t ≤ `high`] under Beta(`a`, `b`), for k from 0 to `degree`."""
    (low_cdf, low_term), (high_cdf, high_term) = (compute_beta_terms(a, b, t) for t in (low, high))
    moments = [high_cdf - low_cdf]
    for k in range(degree):
        boundary_terms = high_term * high**k - low_term * low**k
        moments.append((moments[-1] * (a + k) - boundary_terms) / (a + b + k))
    return cast("list[Exact]", moments)
