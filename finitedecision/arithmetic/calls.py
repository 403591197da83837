"""One call of a user's function, with the operand types that it can use."""

import copy
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from finitedecision.arithmetic.operands import (
    BUILTIN_TYPES,
    EXACT_TYPES,
    FLOAT_TYPES,
    OperandUsage,
    operand_types,
    operand_usage,
    unwrap_numbers,
    wrap_number,
)
from finitedecision.arithmetic.types import RawFloats

type UserFunction = Callable[..., object]


class _Evaluation(NamedTuple):
    value: object
    usage: OperandUsage


def is_sequence(value: object) -> bool:
    """Return whether `value` is a tuple, a list or an array with at least one axis."""
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def flatten_value(value: Any) -> list[Any]:
    """List the scalars of `value`, which is a scalar or nested sequences."""
    if is_sequence(value):
        return [scalar for item in value for scalar in flatten_value(item)]
    return [value[()] if isinstance(value, np.ndarray) else value]


def _is_same_value(left: object, right: object) -> bool:
    return not np.any(left != right)


def _select_value(evaluations: Sequence[_Evaluation]) -> object:
    """Select among the values of one call with different operand types.

    A number has one hash as a `Fraction` and another as a float, and pandas matches only built-in
    numbers, so a lookup can fail without an error. The call whose lookup succeeded is selected.
    """
    matched_values = [value for value, usage in evaluations if usage.has_typed_match]
    if not all(_is_same_value(value, matched_values[0]) for value in matched_values[1:]):
        raise ValueError("it looks up both float and Fraction keys; use one type of key")
    if matched_values:
        return matched_values[0]
    # The built-in types cannot intercept every reflected operation.
    return evaluations[0 if evaluations[0].usage.has_reflected_operation else -1].value


def _select_float_evaluations(
    exact_calls: list[_Evaluation], nearest_calls: list[_Evaluation], raw_calls: list[_Evaluation]
) -> list[_Evaluation]:
    """Select `nearest_calls` or `raw_calls`, whichever matched more keys."""
    if not (nearest_calls and raw_calls):
        return nearest_calls + raw_calls
    nearest_keys, raw_keys = nearest_calls[-1].usage.matched_keys, raw_calls[-1].usage.matched_keys
    if nearest_keys == raw_keys:
        # A pandas lookup is not recorded, but a failed one returns the value of the exact call.
        is_raw_miss = exact_calls and (
            exact_calls[0].usage.matched_keys - raw_keys
            or _is_same_value(raw_calls[-1].value, exact_calls[0].value)
        )
        return nearest_calls if is_raw_miss else raw_calls
    if raw_keys > nearest_keys:
        return raw_calls
    return nearest_calls if raw_keys < nearest_keys else nearest_calls + raw_calls


def _call_with_builtin_types(
    function: UserFunction,
    arguments: Sequence[object],
    raw_floats: Sequence[RawFloats],
    exact_calls: list[_Evaluation],
) -> object:
    """Retry with built-in types a call that raised, or that hashed an operand (`exact_calls`)."""
    errors: list[Exception] = []

    def call_with_floats(floats: Iterable[RawFloats | None]) -> list[_Evaluation]:
        evaluations = []
        for number_types in (FLOAT_TYPES, BUILTIN_TYPES):
            usage = OperandUsage()
            try:
                with operand_types.set(number_types), operand_usage.set(usage):
                    value = function(*map(wrap_number, arguments, floats))
            except Exception as error:
                errors.append(error)
                continue
            evaluations.append(_Evaluation(unwrap_numbers(value), usage))
            if not (exact_calls or evaluations[0].usage.hashed_ids):
                break
        return evaluations

    nearest_calls = call_with_floats(repeat(None))
    needs_raw_floats = any(raw_floats) and (
        exact_calls or not nearest_calls or nearest_calls[0].usage.hashed_ids
    )
    raw_calls = call_with_floats(raw_floats) if needs_raw_floats else []
    evaluations = exact_calls + _select_float_evaluations(exact_calls, nearest_calls, raw_calls)
    if not evaluations:
        raise errors[-1]
    return _select_value(evaluations)


def call_with_operands(
    function: UserFunction,
    operands: tuple[object, ...],
    raw_floats: Sequence[RawFloats],
    usage: OperandUsage,
) -> object:
    """Call `function` on exact `operands`. `usage` is the active record, which is reset."""
    usage.has_reflected_operation = False
    try:
        value = unwrap_numbers(function(*operands))
    except Exception:
        exact_calls = []  # If the other types fail too, their error is raised.
    else:
        if not usage.hashed_ids:
            return value
        exact_calls = [_Evaluation(value, copy.copy(usage))]
    usage.hashed_ids, usage.matched_keys, usage.has_typed_match = set(), set(), False
    arguments = list(map(unwrap_numbers, operands))
    return _call_with_builtin_types(function, arguments, raw_floats, exact_calls)


def call_function(
    function: UserFunction, *arguments: object, raw_floats: Sequence[RawFloats] = ()
) -> object:
    """Call `function` with exact operands, and with built-in subclasses where it needs those.

    `raw_floats` is empty, or has the original floats of each of `arguments`.
    """
    with operand_types.set(EXACT_TYPES), operand_usage.set(usage := OperandUsage()):
        return call_with_operands(function, tuple(map(wrap_number, arguments)), raw_floats, usage)
