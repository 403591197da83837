"""Evaluation of a user's loss, rule, target, weight or statistic on labels."""

import copy
from collections.abc import Mapping, Sequence
from itertools import batched, product
from typing import overload

from finitedecision.arithmetic.calls import UserFunction, call_with_operands
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.literals import convert_literals
from finitedecision.arithmetic.operands import (
    EXACT_TYPES,
    OperandUsage,
    operand_types,
    operand_usage,
    unwrap_numbers,
    wrap_number,
)
from finitedecision.containers.labels import Labels, is_ordered_collection
from finitedecision.errors import FiniteDecisionError, InputError


@overload
def evaluate_function(function: UserFunction, context: str, axis: Labels, /) -> list[object]: ...
@overload
def evaluate_function(
    function: UserFunction, context: str, rows: Labels, columns: Labels, /
) -> list[tuple[object, ...]]: ...
def evaluate_function(function: UserFunction, context: str, /, *axes: Labels) -> Sequence[object]:
    """Evaluate `function` at each label of one axis, or by rows at each pair of labels of two."""
    function = convert_literals(function)
    values, raw_floats = [], [axis.raw_floats for axis in axes]
    with operand_types.set(EXACT_TYPES), operand_usage.set(usage := OperandUsage()):
        for operands in product(*(map(wrap_number, axis.arguments) for axis in axes)):
            try:
                values.append(call_with_operands(function, operands, raw_floats, usage))
            except Exception as error:
                location = " and ".join(
                    f"the {axis.axis_name} {quote_value(unwrap_numbers(operand))}"
                    for axis, operand in zip(axes, operands, strict=True)
                )
                if isinstance(error, FiniteDecisionError):
                    raise type(error)(f"{context}, at {location}: {error}") from error
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{context} raised an error at {location}: {cause}") from error
    return values if len(axes) == 1 else list(batched(values, len(axes[1]), strict=True))


def copy_argument[T](value: T) -> T | list[object] | dict[object, object]:
    """Copy `value` if it is a sequence or a mapping, so that the caller cannot mutate it later."""
    if isinstance(value, Mapping):
        return {key: copy_argument(item) for key, item in value.items()}
    if hasattr(value, "__array__") or isinstance(value, range) or hasattr(value, "low"):
        return copy.deepcopy(value)
    return list(map(copy_argument, value)) if is_ordered_collection(value) else value
