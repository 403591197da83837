"""Exact irrational numbers, represented by balls that can be refined without limit."""

import math
import numbers
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import SupportsFloat, cast, overload

import numpy as np
from flint import arb, arb_poly, ctx, fmpq_poly

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.notation import InlineMath
from finitedecision.arithmetic.operators import Operator, RingOperators
from finitedecision.arithmetic.parsing import parse_number, read_number
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint, convert_to_float
from finitedecision.arithmetic.symbolic import (
    Expression,
    build_power_sum,
    find_closed_form,
    register_closed_form,
)
from finitedecision.arithmetic.types import NumberLike, Real
from finitedecision.errors import InputError, UnsupportedError
lazy from finitedecision.arithmetic.balls import get_ball_endpoints, set_working_precision
lazy from finitedecision.arithmetic.enclosed_symbol import EnclosedNumber

type Bounds = tuple[Fraction, Fraction]

INITIAL_BITS = 128
_MAX_BITS = 1 << 22
_MAX_CERTIFIED_BITS = 1 << 12


class ExactReal(RingOperators[Real, Real], InlineMath, ABC):
    """An irrational number with exact comparisons, exact arithmetic and rational bounds.

    Arithmetic with a float returns a float.

    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, ["1/4", "1/2"]), fd.kl_loss())
    >>> value = fd.bayes_rules(problem, "uniform").risk
    >>> low, high = value.bounds("1e-6")
    >>> isinstance(value, fd.ExactReal), low < value < high, round(float(value), 4)
    (True, True, 0.0523)
    """

    imag = 0

    @property
    def real(self) -> ExactReal:
        """The number itself, as `numbers.Real` requires."""
        return self

    @abstractmethod
    def compute_ball(self) -> arb:
        """Return an enclosing ball, whose radius tends to zero as the working precision grows."""

    @abstractmethod
    def _is_equal(self, other: ExactReal) -> bool:
        """Return whether `other`, whose bounds overlap these, is provably the same number."""

    @abstractmethod
    def _sympy_(self) -> Expression:
        """Return the same number for `sympy.sympify`."""

    def _compute_bounds(self, bits: int) -> Bounds:
        if bits > _MAX_BITS:
            raise UnsupportedError(f"{_MAX_BITS:,} bits do not decide this: compare .bounds()")
        with set_working_precision(bits):
            return get_ball_endpoints(self.compute_ball())

    @cached_property
    def _initial_bounds(self) -> Bounds:
        return self._compute_bounds(INITIAL_BITS)

    def _refine_bounds(self, is_sufficient: Callable[[Fraction, Fraction], bool]) -> Bounds:
        """Double the precision until the bounds satisfy `is_sufficient`."""
        bits, bounds = INITIAL_BITS, self._initial_bounds
        while not is_sufficient(*bounds):
            bits *= 2
            bounds = self._compute_bounds(bits)
        return bounds

    def bounds(self, width: NumberLike = Fraction(1, 10**30)) -> tuple[Fraction, Fraction]:
        """Return a rational lower bound and upper bound that are at most `width` apart."""
        max_width = read_number(width, "width")
        if max_width <= 0:
            raise InputError("width must be positive")
        return self._refine_bounds(lambda low, high: high - low <= max_width)

    def to_fraction(self) -> Fraction:
        """Return a rational approximation with a relative error of at most 2**-60."""
        return self._refine_bounds(lambda low, high: (high - low) * 2**60 <= abs(low))[0]

    def __float__(self) -> float:
        return convert_to_float(self.to_fraction())

    def __int__(self) -> int:
        return int(self._refine_bounds(lambda low, high: int(low) == int(high))[0])

    @overload
    def __round__(self, digits: None = None) -> int: ...
    @overload
    def __round__(self, digits: int) -> float: ...
    def __round__(self, digits: int | None = None) -> float:
        low, _ = self._refine_bounds(lambda low, high: round(low, digits) == round(high, digits))
        return round(low) if digits is None else float(round(low, digits))

    def _compute_difference_sign(self, other: ExactReal | Fraction) -> int:
        """Return the sign of `self - other`."""
        if isinstance(other, Fraction):
            low, _ = self._refine_bounds(lambda low, high: not low <= other <= high)
            return 1 if low > other else -1
        bits, left, right = INITIAL_BITS, self._initial_bounds, other._initial_bounds
        while left[0] <= right[1] and right[0] <= left[1]:
            if bits == INITIAL_BITS and self._is_equal(other):
                return 0
            bits *= 2
            left, right = self._compute_bounds(bits), other._compute_bounds(bits)
        return 1 if left[0] > right[1] else -1

    def _apply_comparison(self, other: object, relation: Callable[[float, float], bool]) -> bool:
        if isinstance(other, (float, np.floating, Decimal)):
            if not (other.is_finite() if isinstance(other, Decimal) else math.isfinite(other)):
                return relation(0.0, float(other))
            other = Fraction(other if isinstance(other, Decimal) else float(other))
        elif isinstance(other, numbers.Rational):
            other = parse_number(other)  # This converts NumPy's integers, which overflow.
        if not isinstance(other, (ExactReal, Fraction)):
            return NotImplemented  # type: ignore[no-any-return]
        return relation(self._compute_difference_sign(other), 0)

    def __eq__(self, other: object) -> bool:
        return self._apply_comparison(other, operator.eq)

    def __lt__(self, other: SupportsFloat) -> bool:
        return self._apply_comparison(other, operator.lt)

    def __le__(self, other: SupportsFloat) -> bool:
        return self._apply_comparison(other, operator.le)

    def __gt__(self, other: SupportsFloat) -> bool:
        return self._apply_comparison(other, operator.gt)

    def __ge__(self, other: SupportsFloat) -> bool:
        return self._apply_comparison(other, operator.ge)

    def __hash__(self) -> int:
        # An irrational number has one correct rounding, whatever its representation.
        return hash(float(self._refine_bounds(lambda low, high: float(low) == float(high))[0]))

    def apply_polynomial(self, polynomial: fmpq_poly) -> Fraction | ExactReal:
        """Return the value of `polynomial` at this number."""
        if polynomial.degree() < 1:
            return convert_from_flint(polynomial[0])
        if polynomial.is_gen():
            return self
        return Certified(
            _enclose_polynomial, tuple(map(convert_from_flint, polynomial.coeffs())), self
        )

    def _combine_irrationals(self, other: ExactReal, operation: Operator) -> Real:
        if operation is operator.truediv:
            return self * Certified(_enclose_reciprocal, other)
        return Certified(_enclose_operation, operation, self, other)

    def _apply_operator(self, other: object, operation: Operator) -> Real:
        if isinstance(other, (int, Fraction)):
            return self.apply_polynomial(operation(fmpq_poly([0, 1]), convert_to_flint(other)))
        if isinstance(other, ExactReal):
            return self._combine_irrationals(other, operation)
        value: Real = operation(float(self), other) if isinstance(other, float) else NotImplemented
        return value

    def __truediv__(self, other: Real) -> Real:
        return self._apply_operator(other, operator.truediv)

    def __rtruediv__(self, other: Real) -> Real:
        return Certified(_enclose_reciprocal, self).__mul__(other)

    def __neg__(self) -> ExactReal:
        return cast(ExactReal, self * -1)

    def __abs__(self) -> ExactReal:
        return self if self > 0 else -self

    def __pow__(self, exponent: float) -> Real:
        if isinstance(exponent, int) and exponent >= 0:
            return self.apply_polynomial(fmpq_poly([0, 1]) ** exponent)
        power: Real = float(self) ** exponent if isinstance(exponent, float) else NotImplemented
        return power

    def __str__(self) -> str:
        return "≈" + format_short_number(self.to_fraction()).lstrip("≈")

    def __repr__(self) -> str:
        return f"ExactReal({self})"

    def __format__(self, specification: str) -> str:
        return format(float(self), specification) if specification else str(self)


numbers.Real.register(ExactReal)  # type: ignore[type-abstract]


class Certified(ExactReal):
    """A number without a closed form, which `formula(*arguments)` encloses in a ball.

    Equality with a number from another formula cannot be proven, so such a comparison raises
    `UnsupportedError` at a fixed precision.
    """

    def __init__(self, formula: Callable[..., arb], *arguments: object) -> None:
        self.formula = formula
        self.arguments = arguments

    def compute_ball(self) -> arb:
        if ctx.prec > _MAX_CERTIFIED_BITS:
            raise UnsupportedError(
                f"this number has no closed form, and {_MAX_CERTIFIED_BITS:,} bits do not decide "
                "the question: compare its .bounds()"
            )
        return self.formula(*self.arguments)

    def _sympy_(self) -> Expression:
        closed_form = find_closed_form(self.formula, self.arguments)
        return EnclosedNumber(self) if closed_form is None else closed_form

    def apply_polynomial(self, polynomial: fmpq_poly) -> Fraction | ExactReal:
        if self.formula is not _enclose_polynomial or polynomial.degree() != 1:
            return super().apply_polynomial(polynomial)
        # Composition makes identities such as 1 − (1 − x) = x provable.
        coefficients, point = cast("tuple[tuple[Fraction, ...], ExactReal]", self.arguments)
        inner_polynomial = fmpq_poly(list(map(convert_to_flint, coefficients)))
        return point.apply_polynomial(polynomial(inner_polynomial))

    def _is_equal(self, other: ExactReal) -> bool:
        if not isinstance(other, Certified):
            return False
        return self.formula is other.formula and self.arguments == other.arguments

    def _combine_irrationals(self, other: ExactReal, operation: Operator) -> Real:
        if operation is operator.sub and self._is_equal(other):
            return Fraction(0)
        return super()._combine_irrationals(other, operation)


def convert_to_ball(value: Real) -> arb:
    """Enclose `value` in a ball at the working precision."""
    if type(value) is Fraction:  # The test for an abstract base class is slow.
        return arb(int(value.numerator)) / int(value.denominator)  # fmpq would compute a gcd.
    return (
        value.compute_ball() if isinstance(value, ExactReal) else convert_to_ball(Fraction(value))
    )


@register_closed_form(lambda coefficients, point: build_power_sum(coefficients, point).expand())
def _enclose_polynomial(coefficients: tuple[Fraction, ...], point: ExactReal) -> arb:
    return arb_poly(list(map(convert_to_ball, coefficients)))(point.compute_ball())


@register_closed_form(operator.call)
def _enclose_operation(
    operation: Callable[[arb, arb], arb], left: ExactReal, right: ExactReal
) -> arb:
    return operation(left.compute_ball(), right.compute_ball())


@register_closed_form(lambda number: 1 / number)
def _enclose_reciprocal(number: ExactReal) -> arb:
    # A ball that contains zero has no finite inverse, so first bound the number away from zero.
    low, high = number._refine_bounds(lambda low, high: low * high > 0)
    inverse = 1 / number.compute_ball()
    return (
        inverse
        if inverse.is_finite()
        else convert_to_ball(1 / low).union(convert_to_ball(1 / high))
    )


def reject_irrational_actions(actions: Iterable[object]) -> None:
    """Raise `UnsupportedError` if one of `actions` is an `ExactReal`."""
    for action in actions:
        if isinstance(action, ExactReal):
            raise UnsupportedError(
                f"the action {action} is irrational: round it, for example with its .to_fraction()"
            )
