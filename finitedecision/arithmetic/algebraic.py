"""Exact real roots of rational polynomials, isolated by Descartes' rule of signs with bisection."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from flint import arb, arb_poly, ctx, fmpq_poly, fmpz, fmpz_poly, nmod_poly
lazy import sympy

from finitedecision.arithmetic.balls import get_ball_endpoints
from finitedecision.arithmetic.certified import enclose_root
from finitedecision.arithmetic.formatting import format_exact_number, quote_value
from finitedecision.arithmetic.operators import Operator
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy, is_symbolic
from finitedecision.arithmetic.types import Number, Real
from finitedecision.errors import InputError

_X_PLUS_ONE = fmpz_poly([1, 1])
_COMMON_ROOTS = Fraction(0), Fraction(1, 2), Fraction(1)
_PRIMES = [p for p in range(11, 120) if fmpz(p).is_prime()]
# A root is printed as a quadratic surd only within these sizes, since that requires factoring.
_MAX_DEGREE = 40
_MAX_SURD_BITS = 24


def evaluate_sign(polynomial: fmpq_poly | fmpz_poly, point: Fraction) -> int:
    """Return the sign of `polynomial` at `point`: -1, 0 or 1."""
    value = polynomial(convert_to_flint(point))
    return int(value > 0) - int(value < 0)


def _substitute_affine(polynomial: fmpz_poly, intercept: Fraction, slope: Fraction) -> fmpz_poly:
    """Return a positive multiple of `polynomial(intercept + slope * x)`."""
    if intercept == 0 and slope == 1:
        return polynomial
    return fmpq_poly(polynomial)(
        fmpq_poly([convert_to_flint(intercept), convert_to_flint(slope)])
    ).numer()


class Algebraic(ExactReal):
    """The only root of a squarefree `polynomial` in (`low`, `high`). It must be irrational."""

    def __init__(
        self, polynomial: fmpz_poly | Sequence[int], low: Fraction, high: Fraction
    ) -> None:
        if not isinstance(polynomial, fmpz_poly):
            polynomial = fmpz_poly(polynomial)
        self._polynomial = polynomial if evaluate_sign(polynomial, high) > 0 else -polynomial
        self.low, self.high = low, high
        self._enclosure: tuple[int, arb] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Algebraic, (list(map(int, self._polynomial.coeffs())), self.low, self.high)

    def compute_ball(self) -> arb:
        """Return the narrowest ball so far, after refining it if the precision has grown."""
        low, high = self.low, self.high
        if self._enclosure is not None:
            bits, ball = self._enclosure
            if bits >= ctx.prec:
                return ball
            ball_low, ball_high = get_ball_endpoints(ball)
            low, high = max(low, ball_low), min(high, ball_high)
        # Round the coefficients at each evaluation, since the precision may have grown.
        ball = enclose_root(lambda point: arb_poly(self._polynomial)(point), low, high)
        self._enclosure = ctx.prec, ball
        return ball

    def _compute_difference_sign(self, other: ExactReal | Fraction) -> int:
        if isinstance(other, Fraction):
            if self.low < other < self.high:
                return -evaluate_sign(self._polynomial, other)
            return 1 if other <= self.low else -1
        if isinstance(other, Algebraic) and (self.high <= other.low or other.high <= self.low):
            return 1 if other.high <= self.low else -1
        return super()._compute_difference_sign(other)

    def _apply_comparison(
        self, other: Expression, relation: Callable[[float, float], bool]
    ) -> bool:
        if is_symbolic(other) and _is_real_algebraic(other):  # SymPy's == compares only the form.
            other = convert_from_sympy(other, "the operand")
        return super()._apply_comparison(other, relation)

    def _is_equal(self, other: ExactReal) -> bool:
        if not isinstance(other, Algebraic):
            return False
        gcd = self._polynomial.gcd(other._polynomial)
        low, high = max(self.low, other.low), min(self.high, other.high)
        return low < high and evaluate_sign(gcd, low) != evaluate_sign(gcd, high)

    @cached_property
    def _minimal_polynomial(self) -> fmpz_poly:
        factors = (factor for factor, _ in self._polynomial.factor()[1])
        return next(f for f in factors if evaluate_sign(f, self.low) != evaluate_sign(f, self.high))

    def apply_polynomial(self, polynomial: fmpq_poly) -> Fraction | ExactReal:
        remainder = polynomial if polynomial.degree() < 2 else polynomial % self._minimal_polynomial
        if remainder.degree() != 1:
            return super().apply_polynomial(remainder)
        intercept, slope = map(convert_from_flint, remainder.coeffs())
        low, high = sorted(intercept + slope * endpoint for endpoint in (self.low, self.high))
        image_polynomial = _substitute_affine(self._polynomial, -intercept / slope, 1 / slope)
        return Algebraic(image_polynomial, low, high)

    def _combine_irrationals(self, other: ExactReal, operation: Operator) -> Real:
        is_candidate = operation is not operator.truediv and isinstance(other, Algebraic)
        if is_candidate and self._minimal_polynomial.degree() == 2:
            # The conjugate of a root x of ax² + bx + c is -b/a - x.
            _, b, a = self._minimal_polynomial.coeffs()
            identity, conjugate = fmpq_poly([0, 1]), fmpq_poly([-b, -a], a)
            for candidate in identity, conjugate:
                if self.apply_polynomial(candidate) == other:
                    return self.apply_polynomial(operation(identity, candidate))
        return super()._combine_irrationals(other, operation)

    def _sympy_(self) -> Expression:
        minpoly = self._minimal_polynomial
        index = len(find_real_roots(fmpq_poly(minpoly), -math.inf, self)) - 1
        polynomial = sympy.Poly(list(map(int, minpoly.coeffs()))[::-1], sympy.Symbol("x"))
        return sympy.rootof(polynomial, index, radicals=True)

    def __str__(self) -> str:
        minpoly = self._minimal_polynomial if self._polynomial.degree() <= _MAX_DEGREE else None
        if minpoly is None or minpoly.degree() != 2 or minpoly.height_bits() > _MAX_SURD_BITS:
            return super().__str__()
        c, b, a = map(int, minpoly.coeffs())
        centre, discriminant = Fraction(-b, 2 * a), b * b - 4 * a * c
        factor = math.prod(int(p) ** (power // 2) for p, power in fmpz(discriminant).factor())
        numerator, denominator = Fraction(factor, 2 * abs(a)).as_integer_ratio()
        surd = f"{numerator if numerator > 1 else ''}√{discriminant // factor**2}"
        surd += f"/{denominator}" if denominator > 1 else ""
        if centre:
            return f"{format_exact_number(centre)} {'+' if self > centre else '−'} {surd}"
        return surd if self > 0 else f"-{surd}"


def _count_sign_changes(polynomial: fmpz_poly) -> int:
    """Return Descartes' bound on the number of roots in (0, 1), which is exact if it is 0 or 1."""
    signs = [c > 0 for c in fmpz_poly(polynomial.coeffs()[::-1])(_X_PLUS_ONE).coeffs() if c]
    return sum(map(operator.ne, signs, signs[1:]))


def _isolate_roots(polynomial: fmpz_poly, low: Fraction, high: Fraction) -> Iterator[Algebraic]:
    """Yield the roots of a squarefree `polynomial` without rational roots, in ascending order."""
    stack = [(_substitute_affine(polynomial, low, high - low), low, high)]
    while stack:
        unit_polynomial, low, high = stack.pop()
        change_count = _count_sign_changes(unit_polynomial)
        if change_count == 1:
            yield Algebraic(polynomial, low, high)
        elif change_count:
            degree, midpoint = unit_polynomial.degree(), (low + high) / 2
            coefficients = unit_polynomial.coeffs()
            left_half = fmpz_poly([c << (degree - power) for power, c in enumerate(coefficients)])
            stack += [(left_half(_X_PLUS_ONE), midpoint, high), (left_half, low, midpoint)]


def _extract_rational_roots(polynomial: fmpz_poly) -> tuple[list[Fraction], fmpz_poly]:
    """Return the rational roots of a squarefree `polynomial`, and the cofactor without them."""
    roots = [point for point in _COMMON_ROOTS if not evaluate_sign(polynomial, point)]
    for root in roots:
        polynomial //= fmpz_poly([-root.numerator, root.denominator])
    # A rational root is a root modulo every prime that does not divide the leading coefficient.
    # Most polynomials fail that test early, and need no factoring.
    primes = (prime for prime in _PRIMES if polynomial.leading_coefficient() % prime)
    if all(nmod_poly(polynomial, prime).roots() for prime in primes):
        for factor, _ in polynomial.factor()[1]:
            if factor.degree() == 1:
                roots.append(Fraction(-int(factor[0]), int(factor[1])))
                polynomial //= factor
    return roots, polynomial


def _get_isolating_interval(value: Real) -> tuple[Number, Number]:
    """Return bounds on `value`, which coincide unless it is irrational."""
    if isinstance(value, Algebraic):
        return value.low, value.high
    return value.bounds() if isinstance(value, ExactReal) else (value, value)


def find_real_roots(polynomial: fmpq_poly, low: Real, high: Real) -> list[Fraction | ExactReal]:
    """Return the distinct roots of `polynomial` in [`low`, `high`], in ascending order."""
    numerator = polynomial.numer()
    if numerator.degree() < 1:
        return []
    cauchy_bound = Fraction(2 << numerator.height_bits())
    start, end = (
        Fraction(min(max(bound, -cauchy_bound), cauchy_bound))
        for bound in (_get_isolating_interval(low)[0], _get_isolating_interval(high)[1])
    )
    rational_roots = [point for point in {start, end} if not evaluate_sign(numerator, point)]
    irrational_roots: list[Fraction | ExactReal] = []
    if start < end and _count_sign_changes(_substitute_affine(numerator, start, end - start)):
        squarefree_part = numerator // numerator.gcd(numerator.derivative())
        rational_roots, cofactor = _extract_rational_roots(squarefree_part)
        irrational_roots += _isolate_roots(cofactor, start, end)
    if not rational_roots and (start, end) == (low, high):
        return irrational_roots  # They are already sorted, and comparing them is slow.
    return sorted(root for root in rational_roots + irrational_roots if low <= root <= high)


def _is_real_algebraic(value: Expression) -> bool:
    return bool(value.is_number and value.is_algebraic and value.is_real) and not value.has(
        sympy.Float
    )


def convert_from_sympy(value: Expression, context: str) -> Fraction | ExactReal:
    """Convert a real algebraic SymPy number, such as a sum of square roots, exactly."""
    if not _is_real_algebraic(value):
        raise InputError(f"{context}: {quote_value(value)} is not an exact real algebraic number")
    coefficients = sympy.minimal_polynomial(value, polys=True).all_coeffs()[::-1]
    *lower_roots, last_root = roots = find_real_roots(
        fmpq_poly(list(map(int, coefficients))), -math.inf, math.inf
    )
    separators = map(convert_to_sympy, map(find_rational_between, roots, roots[1:]))
    return next((r for r, s in zip(lower_roots, separators, strict=True) if value < s), last_root)


def find_rational_between(low: Real, high: Real) -> Fraction:
    """Return a rational in (`low`, `high`). The endpoints may be irrational or infinite."""
    left, right = _get_isolating_interval(low), _get_isolating_interval(high)
    if left[0] == -math.inf:
        return Fraction(min(right[0], 1) - 1)
    if right[1] == math.inf:
        return Fraction(left[1] + 1)
    while not low < (midpoint := Fraction(left[1] + right[0]) / 2) < high:
        left, right = _bisect_bounds(low, *left), _bisect_bounds(high, *right)
    return midpoint


def _bisect_bounds(value: Real, low: Number, high: Number) -> tuple[Number, Number]:
    midpoint = Fraction(low + high) / 2
    return (low, midpoint) if value < midpoint else (midpoint, high)
