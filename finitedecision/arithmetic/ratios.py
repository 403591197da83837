"""Ratios of polynomials in one variable, and their exact values at algebraic points."""

from fractions import Fraction

from flint import arb, arb_poly, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from finitedecision.arithmetic.algebraic import Algebraic, find_real_roots
from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.reals import INITIAL_BITS, ExactReal, convert_to_ball
from finitedecision.arithmetic.types import Real

_MAX_ENCLOSURE_BITS = 2048


def reduce_ratio(numerator: Polynomial, denominator: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Return the ratio in lowest terms, with a monic denominator."""
    flint_numerator, flint_denominator = numerator._flint, denominator._flint
    divisor = (
        flint_numerator.gcd(flint_denominator) if flint_denominator.degree() > 0 else 1
    ) * flint_denominator[flint_denominator.degree()]
    return Polynomial._from_flint(flint_numerator / divisor), Polynomial._from_flint(
        flint_denominator / divisor
    )


def evaluate_ratio(numerator: Polynomial, denominator: Polynomial, point: Real) -> Real:
    """Return the unrounded value at `point`, or raise `ZeroDivisionError` at a pole."""
    if not isinstance(point, ExactReal):
        value = numerator.evaluate_rational(Fraction(point))
        return value / denominator.evaluate_rational(Fraction(point))
    flint_numerator, flint_denominator = numerator._flint, denominator._flint
    if flint_denominator.degree() < 1:
        return point.apply_polynomial(flint_numerator / flint_denominator[0])
    if not isinstance(point, Algebraic):
        return point.apply_polynomial(flint_numerator) / point.apply_polynomial(flint_denominator)
    gcd, inverse, _ = flint_denominator.xgcd(fmpq_poly(point._minimal_polynomial))
    if gcd.degree() > 0:
        raise ZeroDivisionError
    return point.apply_polynomial(flint_numerator * inverse)


def enclose_ratio(numerator: Polynomial, denominator: Polynomial, point: Real) -> arb:
    """Enclose the value at `point`, without factoring. At a pole the ball is not finite."""
    # On [0, 1], the power basis typically loses less than 2 bits for each degree.
    bits = INITIAL_BITS + 2 * max(numerator.degree, denominator.degree)
    with set_working_precision(min(bits, _MAX_ENCLOSURE_BITS)):
        ball, polynomials = convert_to_ball(point), (numerator._flint, denominator._flint)
        flint_numerator, flint_denominator = (
            arb_poly(p.numer())(ball) / p.denom() for p in polynomials
        )
        return flint_numerator / flint_denominator


def convert_to_algebraic(numerator: Polynomial, denominator: Polynomial, point: Real) -> Real:
    """Return the value at `point` as a root of a polynomial, so that equality is decidable."""
    value = evaluate_ratio(numerator, denominator, point)
    if not (isinstance(point, Algebraic) and isinstance(value, ExactReal)):
        return value
    ring, modulus = fmpq_mpoly_ctx.get(("x", "y"), "lex"), fmpq_poly(point._minimal_polynomial)

    def embed_polynomial(polynomial: fmpq_poly) -> fmpq_mpoly:
        return ring.from_dict({(power, 0): c for power, c in enumerate(polynomial.coeffs())})

    flint_numerator, flint_denominator = (
        embed_polynomial(p._flint % modulus) for p in (numerator, denominator)
    )
    resultant = embed_polynomial(modulus).resultant(
        ring.gen(1) * flint_denominator - flint_numerator, "x"
    )
    annihilator = fmpq_poly([resultant[0, power] for power in range(modulus.degree() + 1)])
    width = Fraction(1, 2**64)
    while len(roots := find_real_roots(annihilator, *value.bounds(width))) > 1:
        width *= width
    return roots[0]
