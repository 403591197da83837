"""The symbolic number that a traced function receives in place of a coordinate of θ."""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partialmethod
from typing import NoReturn

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.operands import (
    RATIONAL_UFUNCS,
    convert_to_operand_array,
    unwrap_numbers,
)
from finitedecision.arithmetic.parsing import is_computed_float, parse_number
from finitedecision.arithmetic.polynomials import SymbolicNumber
from finitedecision.polynomials.branches import Branch
from finitedecision.polynomials.rational import RationalFunction

_NUMBER_TYPES = (int, float, Fraction, Decimal, np.integer, np.floating, np.bool_)
_MIN_TERM_DIGITS = 100  # The cost of a term with a short coefficient.
_TRACED_UFUNCS = {*RATIONAL_UFUNCS, "sign", "positive", "clip", "reciprocal", "trunc"}
_OBJECT_UFUNCS: dict[np.ufunc, np.ufunc] = {
    np.float_power: np.power,
    np.fabs: np.absolute,
    np.fmax: np.maximum,
    np.fmin: np.minimum,
    np.rint: np.frompyfunc(round, 1, 1),
    np.heaviside: np.frompyfunc(lambda x, tie: tie if x == 0 else int(x > 0), 2, 1),
}
"""Equivalents, for arrays of objects, of the ufuncs that NumPy defines for floats."""


def read_symbolic_value(value: object, branch: Branch) -> RationalFunction:
    """Convert a `Symbol` or a number to a function. A computed float makes `branch` inexact."""
    if isinstance(value, Symbol):
        if value._branch is not branch:
            branch.refuse("keeps its argument between calls")
        return value._function
    number = parse_number(unwrap_numbers(value))
    if is_computed_float(number):
        branch.exact = False
    elif isinstance(number, float):
        branch.refuse("has an infinite value")
    return RationalFunction.from_constant(Fraction(number), branch.cell.dimension)


def _measure_size(function: RationalFunction) -> tuple[int, int]:
    """Return the most terms in a polynomial of `function`, and the most bits in a coefficient."""
    polynomials = function.numerator, function.denominator
    bits = max(c.height_bits() for polynomial in polynomials for c in polynomial.coeffs())
    return max(map(len, polynomials)), bits


def _require_size(term_count: int, bits: int) -> None:
    digit_count = max(bits // 3, _MIN_TERM_DIGITS)
    limits.require_within_limit(digit_count, limits.DIGITS, "digits of a coefficient")
    limits.require_within_limit(
        term_count * digit_count, limits.TABLE_DIGITS, "digits of a product"
    )


class Symbol(SymbolicNumber):
    """A rational function of θ. A comparison returns a `bool`, and narrows the cell of `branch`."""

    def __init__(self, function: RationalFunction, branch: Branch) -> None:
        self._function, self._branch = function, branch

    def _apply_operator(
        self,
        operation: Callable[[RationalFunction, RationalFunction], RationalFunction],
        is_reflected: bool,
        other: object,
    ) -> Symbol:
        if not isinstance(other, (Symbol, *_NUMBER_TYPES)):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = self._function, read_symbolic_value(other, self._branch)
        if is_reflected:
            left, right = right, left
        (left_terms, left_bits), (right_terms, right_bits) = map(_measure_size, (left, right))
        is_sum = operation in (operator.add, operator.sub)
        if not (is_sum and left.is_polynomial and right.is_polynomial):
            _require_size(left_terms * right_terms, left_bits + right_bits)
        if operation is operator.truediv:
            self._branch.require_nonzero(right.numerator)
        return self._wrap_function(operation(left, right))

    def _wrap_function(self, function: RationalFunction) -> Symbol:
        self._require_degree(function, 1)
        return Symbol(function, self._branch)

    def _require_degree(self, function: RationalFunction, exponent: int) -> None:
        degree = max(function.numerator.total_degree(), function.denominator.total_degree(), 1)
        quantity = "the degree of a function of θ"
        limits.require_within_limit(int(degree) * exponent, 2 * limits.DEGREE, quantity)

    __add__ = __radd__ = partialmethod(_apply_operator, operator.add, False)
    __mul__ = __rmul__ = partialmethod(_apply_operator, operator.mul, False)
    __sub__ = partialmethod(_apply_operator, operator.sub, False)
    __rsub__ = partialmethod(_apply_operator, operator.sub, True)
    __truediv__ = partialmethod(_apply_operator, operator.truediv, False)
    __rtruediv__ = partialmethod(_apply_operator, operator.truediv, True)

    def __pow__(self, exponent: object) -> Symbol:
        function = read_symbolic_value(exponent, self._branch)
        power = function.evaluate(self._branch.cell.interior_point) if function.is_constant else 0.5
        if power != int(power):
            self._branch.refuse("has an exponent that is not a constant integer")
        base = self if power >= 0 else 1 / self
        count = abs(int(power))
        self._require_degree(base._function, count)
        term_count, bits = _measure_size(base._function)
        degrees = map(max, base._function.numerator.degrees(), base._function.denominator.degrees())
        dense_count = math.prod(count * int(degree) + 1 for degree in degrees)
        power_count = min(dense_count, math.comb(count + term_count - 1, count))
        _require_size(power_count, count * (bits + term_count.bit_length()))
        return Symbol(base._function**count, self._branch)

    def __rpow__(self, base: object) -> NoReturn:
        self._branch.refuse("has θ in an exponent")

    def __neg__(self) -> Symbol:
        return Symbol(-self._function, self._branch)

    def __pos__(self) -> Symbol:
        return self

    def conjugate(self) -> Symbol:
        """Return this real number, for `numpy.var` and `numpy.vdot`."""
        return self

    def __abs__(self) -> Symbol:
        return self if self >= 0 else -self

    def _compare(self, relation: Callable[[float, float], bool], other: object) -> bool:
        if not isinstance(other, (Symbol, *_NUMBER_TYPES)):
            return NotImplemented  # type: ignore[no-any-return]
        if isinstance(value := unwrap_numbers(other), (float, np.floating)) and not math.isfinite(
            value
        ):
            return bool(relation(0, float(value)))
        difference = self._function - read_symbolic_value(other, self._branch)
        decide = self._branch.decide_nonnegative
        if relation(-1, 0) != relation(0, 0) and not decide(difference):
            return relation(-1, 0)
        if relation(1, 0) != relation(0, 0) and not decide(-difference):
            return relation(1, 0)
        return relation(0, 0)

    __eq__ = partialmethod(_compare, operator.eq)
    __ne__ = partialmethod(_compare, operator.ne)
    __lt__ = partialmethod(_compare, operator.lt)
    __le__ = partialmethod(_compare, operator.le)
    __gt__ = partialmethod(_compare, operator.gt)
    __ge__ = partialmethod(_compare, operator.ge)

    def __bool__(self) -> bool:
        return self._compare(operator.ne, 0)

    def __floor__(self) -> int:
        while True:
            floor = math.floor(self._function.evaluate(self._branch.cell.interior_point))
            if self >= floor and self < floor + 1:
                return floor

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return math.floor(self) if self >= 0 else math.ceil(self)

    __trunc__ = __int__

    def __round__(self, digits: int | None = None) -> int | Symbol:
        if digits is not None:
            scale = Fraction(10) ** operator.index(digits)
            return (0 * self + round(self * scale)) / scale
        nearest = math.floor(self + Fraction(1, 2))
        return nearest - (nearest % 2 and self == nearest - Fraction(1, 2))

    def __floordiv__(self, divisor: object) -> int:
        return math.floor(self / divisor)

    def __mod__(self, divisor: object) -> Symbol:
        return self - (0 * self + divisor) * (self // divisor)

    def __float__(self) -> NoReturn:
        self._branch.refuse("converts θ to a float, as math.sqrt and math.exp do")

    def __hash__(self) -> NoReturn:
        self._branch.refuse("uses θ as a key")

    def __repr__(self) -> NoReturn:
        self._branch.refuse("converts θ to text")

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        ufunc = _OBJECT_UFUNCS.get(ufunc, ufunc)
        if ufunc not in _OBJECT_UFUNCS.values() and ufunc.__name__ not in _TRACED_UFUNCS:
            self._branch.refuse(f"calls {ufunc.__name__}")
        return getattr(ufunc, method)(*map(convert_to_operand_array, inputs), **options)
