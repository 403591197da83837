"""Ratios of polynomials in the coordinates of θ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Number
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import MultiPolynomial, evaluate_polynomial, get_ring


@dataclass(frozen=True)
class RationalFunction:
    """`numerator` / `denominator`. Arithmetic returns lowest terms, with a monic denominator."""

    numerator: MultiPolynomial
    denominator: MultiPolynomial
    exact: bool = field(default=True, compare=False)
    """Whether the function, and the conditions that select it, contain no computed float."""

    @staticmethod
    def from_polynomial(polynomial: MultiPolynomial) -> RationalFunction:
        """Return `polynomial` / 1."""
        return RationalFunction(polynomial, polynomial.context().constant(1))

    @staticmethod
    def from_constant(value: Fraction | int, dimension: int) -> RationalFunction:
        """Return the constant `value` as a function of `dimension` coordinates."""
        constant = get_ring(dimension).constant(convert_to_flint(value))
        return RationalFunction.from_polynomial(constant)

    @staticmethod
    def from_ratio(numerator: MultiPolynomial, denominator: MultiPolynomial) -> RationalFunction:
        """Return `numerator` / `denominator` in lowest terms, with a monic denominator."""
        if not denominator.is_one():
            divisor = numerator.gcd(denominator) * denominator.leading_coefficient()
            numerator, denominator = numerator / divisor, denominator / divisor
        return RationalFunction(numerator, denominator)

    @property
    def is_polynomial(self) -> bool:
        """Whether the denominator is constant."""
        return self.denominator.is_constant()

    @property
    def is_constant(self) -> bool:
        """Whether the function does not depend on θ."""
        return self.is_polynomial and self.numerator.is_constant()

    def evaluate(self, point: Sequence[Fraction]) -> Fraction:
        """Return the value at `point`, or raise `ZeroDivisionError` at a pole."""
        numerator = evaluate_polynomial(self.numerator, point)
        if self.denominator.is_one():
            return numerator
        return numerator / evaluate_polynomial(self.denominator, point)

    def evaluate_limit(
        self, point: Sequence[Fraction], interior_point: Sequence[Fraction]
    ) -> Number:
        """Return the limit at `point`, from a cell with `interior_point`. It may be ±∞.

        The function must be in lowest terms, and have no pole inside that cell.
        """
        if evaluate_polynomial(self.denominator, point):
            return self.evaluate(point)
        if numerator := evaluate_polynomial(self.orient(interior_point).numerator, point):
            return math.inf if numerator > 0 else -math.inf
        raise UnsupportedError(
            "the function is 0/0 at this θ, where its limit may depend on the direction: "
            "evaluate it at an interior point"
        )

    def orient(self, point: Sequence[Fraction]) -> RationalFunction:
        """Return the same function with a denominator that is not negative at `point`."""
        if self.denominator.is_one() or evaluate_polynomial(self.denominator, point) >= 0:
            return self
        return RationalFunction(-self.numerator, -self.denominator, self.exact)

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __neg__(self) -> RationalFunction:
        return RationalFunction(-self.numerator, self.denominator)

    def __add__(self, other: RationalFunction) -> RationalFunction:
        if self.denominator == other.denominator:
            return self.from_ratio(self.numerator + other.numerator, self.denominator)
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return self.from_ratio(numerator, self.denominator * other.denominator)

    def __sub__(self, other: RationalFunction) -> RationalFunction:
        return self + -other

    def __mul__(self, other: RationalFunction) -> RationalFunction:
        numerator = self.numerator * other.numerator
        return self.from_ratio(numerator, self.denominator * other.denominator)

    def __truediv__(self, other: RationalFunction) -> RationalFunction:
        return self * RationalFunction(other.denominator, other.numerator)

    def __pow__(self, exponent: int) -> RationalFunction:
        return RationalFunction(self.numerator**exponent, self.denominator**exponent)


def find_common_denominator(
    functions: Sequence[RationalFunction], point: Sequence[Fraction]
) -> tuple[tuple[MultiPolynomial, ...], MultiPolynomial]:
    """Return the numerators of `functions` over one denominator, which is positive at `point`."""
    denominator = functions[0].denominator.context().constant(1)
    if all(function.denominator.is_one() for function in functions):
        return tuple(function.numerator for function in functions), denominator
    for function in functions:
        if not function.denominator.is_one():
            denominator *= function.denominator / function.denominator.gcd(denominator)
    if evaluate_polynomial(denominator, point) < 0:
        denominator = -denominator
    return tuple(f.numerator * (denominator / f.denominator) for f in functions), denominator
