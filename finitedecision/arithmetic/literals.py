"""Float literals that preserve their decimal value in comparisons.

An argument of a user's function can become a plain float, as in `max(t, 0.2) + 0.1 > 0.3`. The
literal on the other side of the comparison then has to read that float as a fraction.
"""

import math
import numbers
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partialmethod
from types import CodeType, FunctionType

import numpy as np

from finitedecision.arithmetic.float_formats import FLOAT64, FLOAT_FORMATS, recognize_fraction

COMPARISON_UFUNCS = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}


def apply_float_ufunc(ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> object:
    """Call `ufunc` on floats. A comparison treats two values within a few ulps as equal."""
    if ufunc.__name__ in COMPARISON_UFUNCS:
        left, right = map(np.asarray, inputs)
        if method == "__call__" and left.dtype.kind == right.dtype.kind == "f":
            narrowest_array = min(left, right, key=lambda array: array.itemsize)
            max_ulps = FLOAT_FORMATS.get(narrowest_array.dtype.type, FLOAT64).max_ulps
            with np.errstate(invalid="ignore"):
                is_tied = abs(left - right) <= max_ulps * np.spacing(abs(narrowest_array))
            inputs = np.where(is_tied, right, left), np.asarray(right, np.result_type(left, right))
    return getattr(ufunc, method)(*inputs, **options)


@numbers.Rational.register
class FloatLiteral(float):
    """A float whose comparisons read both sides as fractions. Its arithmetic is unchanged."""

    numerator = property(lambda self: Fraction(_read_float(self)).numerator)
    denominator = property(lambda self: Fraction(_read_float(self)).denominator)

    def _apply_comparison(
        self, relation: Callable[[Fraction | float, Fraction | float], bool], other: object
    ) -> object:
        if type(other) not in (float, int, bool, Fraction, FloatLiteral):
            return NotImplemented
        assert isinstance(other, (float, int, Fraction))
        return relation(
            _read_float(self), _read_float(other) if isinstance(other, float) else other
        )

    def _apply_operator(
        self, operation: Callable[[float, object], object], other: object
    ) -> object:
        # A subclass of float on the right has priority only over a plain float.
        return operation(float(self), other)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        floats = (float(x) if type(x) is FloatLiteral else x for x in inputs)
        return apply_float_ufunc(ufunc, method, *floats, **options)


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(
        FloatLiteral,
        f"__{_name}__",
        partialmethod(FloatLiteral._apply_comparison, getattr(operator, _name)),
    )
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(
        FloatLiteral,
        f"__{_name}__",
        partialmethod(FloatLiteral._apply_operator, getattr(operator, _name)),
    )


def _read_float(value: float) -> Fraction | float:
    return (math.isfinite(value) and recognize_fraction(float(value))) or float(value)


def _convert_constant(constant: object) -> object:
    if isinstance(constant, CodeType):
        return constant.replace(co_consts=tuple(map(_convert_constant, constant.co_consts)))
    if type(constant) is tuple:
        return tuple(map(_convert_constant, constant))
    return FloatLiteral(constant) if type(constant) is float else constant


def convert_literals[R](function: Callable[..., R]) -> Callable[..., R]:
    """Copy a Python `function`, with each float literal in its code as a `FloatLiteral`."""
    if not isinstance(function, FunctionType):
        return function
    code = _convert_constant(function.__code__)
    assert isinstance(code, CodeType)
    fields = function.__name__, function.__defaults__, function.__closure__, function.__kwdefaults__
    return FunctionType(code, function.__globals__, *fields)
