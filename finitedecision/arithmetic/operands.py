"""The numeric types that a user's function receives, for which a float operand 0.3 means 3/10.

`Fraction(3, 10) > 0.3` is true, and so is `0.1 * 3 > 0.3`. These types parse a float operand with
`parse_number`, and their results preserve that behaviour.
"""

import math
import numbers
import operator
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Self, cast

import numpy as np

from finitedecision.arithmetic.fraction_slots import copy_to_subclass
from finitedecision.arithmetic.literals import COMPARISON_UFUNCS, FloatLiteral, apply_float_ufunc
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.types import ObjectArray, RawFloats

type Operation = Callable[..., object]

RATIONAL_UFUNCS = (
    {"add", "subtract", "multiply", "divide", "floor_divide", "remainder", "power", "float_power"}
    | {"negative", "absolute", "square", "maximum", "minimum", "floor", "ceil"}
    | COMPARISON_UFUNCS
)


@dataclass
class OperandUsage:
    """The operations of one call whose result depends on the types of the operands."""

    hashed_ids: set[int] = field(default_factory=set)
    """The ids of the operands that were hashed."""
    matched_keys: set[object] = field(default_factory=set)
    """The keys that lookups found."""
    has_typed_match: bool = False
    """Whether a lookup found a key that has another hash as a `Fraction` than as a float."""
    has_reflected_operation: bool = False
    """Whether an operand was the right operand of a float or a `Fraction` in arithmetic."""


operand_usage: ContextVar[OperandUsage | None] = ContextVar("operand_usage", default=None)


class Operand:
    """The operators of an argument. `value` is the plain number."""

    value: int | Fraction
    __float__: Callable[[], float]

    def __new__(cls, value: int | Fraction, raw_float: float | None = None) -> Self:
        operand = super().__new__(cls, raw_float or value)  # type: ignore[call-arg]
        operand.value = value
        return operand

    def __hash__(self) -> int:
        if usage := operand_usage.get():
            usage.hashed_ids.add(id(self))
        return float.__hash__(self) if isinstance(self, float) else hash(self.value)

    def __eq__(self, other: object) -> bool:
        is_equal = _apply_operation(operator.eq, self.value, _read_operand(other))
        usage = operand_usage.get() if is_equal is True else None
        if usage and id(self) in usage.hashed_ids and not isinstance(other, Operand):
            usage.matched_keys.add(other)
            key_types = (float, np.floating) if isinstance(self, float) else Fraction
            usage.has_typed_match |= isinstance(other, key_types) and float(self) != self.value
        return cast(bool, is_equal)

    def __format__(self, specification: str) -> str:
        return format(self.value, specification)

    def __repr__(self) -> str:
        return repr(self.value)

    def __str__(self) -> str:
        return str(self.value)

    def __reduce__(self) -> tuple[type, tuple[int | Fraction]]:
        return type(self), (self.value,)

    def __copy__(self) -> Self:  # The method of `Fraction` would pass two integers to `__new__`.
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __round__(self, digits: int | None = None) -> object:
        return wrap_number(round(self.value, digits))

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        is_scalar = all(np.asarray(x).ndim == 0 for x in inputs)
        if is_scalar and ufunc is np.equal and inputs[1] is self:  # A lookup among NumPy keys.
            return self == np.asarray(inputs[0])[()]
        # Code that needs the built-in types also needs arrays of floats, not of objects.
        if (is_scalar or isinstance(self, Fraction)) and ufunc.__name__ in RATIONAL_UFUNCS:
            arrays = [convert_to_operand_array(x) for x in inputs]
            ufunc = np.power if ufunc.__name__ == "float_power" else ufunc
            return getattr(ufunc, method)(*arrays, **options)
        values = map(unwrap_numbers, inputs)
        floats = (float(x) if isinstance(x, (Fraction, FloatLiteral)) else x for x in values)
        return apply_float_ufunc(ufunc, method, *floats, **options)

    def __array_function__(
        self, function: Operation, _: object, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> object:
        arrays = tuple(
            convert_to_operand_array(x).astype(float) if _is_narrow_array(x) else x for x in args
        )
        return np.empty(0).__array_function__(function, [np.ndarray], arrays, kwargs)


class RationalOperand(Operand, Fraction):  # type: ignore[misc]
    """A `Fraction` on which NumPy and SciPy functions work."""

    def __new__(cls, value: int | Fraction, raw_float: float | None = None) -> Self:
        operand = copy_to_subclass(cls, value)
        operand.value = value
        return operand


class IntegerOperand(RationalOperand):
    """An integer. A subclass of `int` could not intercept `0.1 * x`."""

    __class__ = int  # type: ignore[assignment]

    def __index__(self) -> int:
        return self.numerator

    def __getattr__(self, name: str) -> object:
        return getattr(self.numerator, name)


@numbers.Rational.register
class BuiltinFloatOperand(Operand, float):  # type: ignore[misc]
    """A rational as a `float`, for code that requires that type or has float keys."""

    numerator = property(lambda self: self.value.numerator)
    denominator = property(lambda self: self.value.denominator)


class BuiltinIntOperand(Operand, int):  # type: ignore[misc]
    """An integer as an `int`, for code that requires that type."""


type OperandTypes = tuple[type[Operand], type[Operand]]
"""The types that wrap a `Fraction` and an `int`."""

EXACT_TYPES: OperandTypes = RationalOperand, IntegerOperand
FLOAT_TYPES: OperandTypes = BuiltinFloatOperand, IntegerOperand
BUILTIN_TYPES: OperandTypes = BuiltinFloatOperand, BuiltinIntOperand
operand_types: ContextVar[OperandTypes] = ContextVar("operand_types", default=EXACT_TYPES)


def _map_tuple(function: Callable[[object], object], items: tuple[object, ...]) -> object:
    return getattr(items, "_make", tuple)(map(function, items))


def wrap_number(value: object, raw_floats: RawFloats | None = None) -> object:
    """Convert an `int` or a `Fraction`, alone or inside tuples, to an operand.

    A float operand takes its float value and its hash from `raw_floats`, if it has an entry.
    """
    if type(value) is Fraction:
        return operand_types.get()[0](value, raw_floats.get(value) if raw_floats else None)
    if type(value) is int:
        return operand_types.get()[1](value)
    if isinstance(value, tuple):
        return _map_tuple(lambda item: wrap_number(item, raw_floats), value)
    return value


def unwrap_numbers(value: object) -> object:
    """Convert operands, alone or inside containers, to plain numbers."""
    if isinstance(value, Operand):
        return value.value
    if type(value) is FloatLiteral:
        return float(value)
    if isinstance(value, tuple):
        return _map_tuple(unwrap_numbers, value)
    if isinstance(value, (list, frozenset, set)):
        return type(value)(map(unwrap_numbers, value))
    if isinstance(value, dict):
        return {unwrap_numbers(key): unwrap_numbers(item) for key, item in value.items()}
    return value


def _read_operand(other: object) -> object:
    """Parse `other` as a number, or return `NotImplemented`."""
    if isinstance(other, Operand):
        return other.value
    if isinstance(other, (int, np.integer, np.bool_)):
        return int(other)
    if isinstance(other, (float, np.floating, Fraction, Decimal)):
        return parse_number(other) if other == other else other
    return NotImplemented


def _is_narrow_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype in (np.float32, np.float16)


def convert_to_operand_array(values: object) -> ObjectArray:
    """Convert a scalar or an array to an array of objects, with floats read as operands."""
    array = np.asarray(values, dtype=object if isinstance(values, Operand) else None)
    if array.dtype.kind != "f":
        return array.astype(object)
    operands = (wrap_number(_read_operand(value)) for value in array.flat)
    return np.fromiter(operands, dtype=object).reshape(array.shape)


def _apply_operation(operation: Operation, left: object, right: object) -> object:
    if left is NotImplemented or right is NotImplemented:
        return NotImplemented
    result = operation(left, right)
    if type(result) is float and type(left) is int and type(right) is int:  # 1 / 3 or 3 ** -1
        result = operation(Fraction(left), right)
    return result if type(result) is bool else wrap_number(result)


def _define_operator(name: str, operation: Operation, *, is_reflected: bool = False) -> None:
    def apply_operator(self: Operand, *others: object) -> object:
        if len(others) == 1:
            return _apply_operation(operation, self.value, _read_operand(others[0]))
        return wrap_number(operation(self.value, *map(unwrap_numbers, others)))

    def apply_reflected_operator(self: Operand, other: object) -> object:
        if (usage := operand_usage.get()) and type(other) in (float, FloatLiteral, Fraction):
            usage.has_reflected_operation = True
        return _apply_operation(operation, _read_operand(other), self.value)

    setattr(Operand, f"__{name}__", apply_operator)
    if is_reflected:
        setattr(Operand, f"__r{name}__", apply_reflected_operator)


for _name in ("ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert"):
    _define_operator(_name, getattr(operator, _name))
for _name in ("floor", "ceil", "trunc"):
    _define_operator(_name, getattr(math, _name))
for _name in "add sub mul truediv floordiv mod and or xor lshift rshift".split():  # noqa: SIM905
    _define_operator(_name, getattr(operator, f"__{_name}__"), is_reflected=True)
_define_operator("pow", pow, is_reflected=True)
_define_operator("divmod", divmod, is_reflected=True)
