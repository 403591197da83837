"""Numbers and labels in a case file: keys are text, tuples are lists, fractions are "p/q"."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import cast

from finitedecision.arithmetic.formatting import format_exact_number, format_label_text, quote_value
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.types import Label, Number, Real
from finitedecision.containers.labels import Labels, get_label_key
from finitedecision.errors import InputError

_MAX_TOML_INTEGER = 2**63 - 1
_MAX_LABEL_BITS = 2000
_FLOAT_LABEL_RANGE = (1e-307, 1e308)


def encode_number(value: Number) -> int | float | str:
    """Encode `value` as a TOML number if that is lossless, and otherwise as text."""
    if isinstance(value, float):
        return float(value)
    is_small_integer = value.denominator == 1 and abs(value.numerator) <= _MAX_TOML_INTEGER
    return int(value.numerator) if is_small_integer else format_exact_number(value)


def encode_unrounded_numbers(value: object) -> object:
    """Encode a number or a list. A float that parsing would round to a fraction becomes text."""
    if isinstance(value, Iterable):
        return list(map(encode_unrounded_numbers, value))
    is_rounded = isinstance(value, float) and float(parse_number(value)) != value
    return format_exact_number(value) if is_rounded else encode_number(cast(Number, value))


def encode_probabilities(probabilities: Iterable[Real]) -> list[object]:
    """Encode a distribution. In float mode one entry gets 15 digits, to parse as a float."""
    values = cast(list[Number], list(probabilities))
    data: list[object] = list(map(encode_number, values))
    if isinstance(values[0], float) and float(f"{(maximum := max(values)):.14g}") == maximum:
        data[values.index(maximum)] = Decimal(f"{maximum:#.15g}")
    return data


def decode_label(data: object) -> object:
    """Decode a label. "1/2" is the fraction, and `{ text = "1/2" }` is the text."""
    if isinstance(data, list):
        return tuple(map(decode_label, data))
    if isinstance(data, Mapping) and list(data) == ["text"] and isinstance(data["text"], str):
        return data["text"]
    if isinstance(data, str) and "/" in data:
        key = get_label_key(data)
        return key if isinstance(key, Fraction) and format_exact_number(key) == data else data
    return data


def encode_label(label: object) -> object:
    """Encode `label`. Raise `InputError` if `decode_label` could not restore it."""
    if type(label) is tuple:
        return list(map(encode_label, label))
    if type(label) is str:
        return label if isinstance(decode_label(label), str) else {"text": label}
    if type(label) in (bool, date):
        return label
    low, high = _FLOAT_LABEL_RANGE
    if type(label) is float and (low <= abs(label) < high or math.isinf(label)):
        return label
    if type(label) is int or type(label) is Fraction:
        if label.denominator > 1:
            return format_exact_number(label)
        if label.numerator.bit_length() < _MAX_LABEL_BITS:
            return label.numerator
    raise InputError(
        f"the label {quote_value(label)} ({type(label).__name__}) could not be restored from a "
        "case file: use text, numbers, or tuples of them"
    )


def decode_keys[T](data: Mapping[object, T], labels: object) -> Mapping[object, T]:
    """Replace each key of `data`, such as "(0, 1)", by the member of `labels` with that text."""
    if not isinstance(labels, Labels) or all(key in labels for key in data):
        return data
    label_map: dict[object, Label] = {encode_key(x): x for x in labels if not isinstance(x, str)}
    return {k if k in labels else label_map.get(k, k): value for k, value in data.items()}


def decode_entries(data: object, labels: object) -> object:
    """Apply `decode_keys` if `data` is a mapping, and otherwise return `data`."""
    return decode_keys(data, labels) if isinstance(data, Mapping) else data


def encode_key(label: object, labels: Labels | None = None) -> str:
    """Encode `label` as a key. Raise `InputError` if the key denotes another of `labels`."""
    key = label if isinstance(label, str) else format_label_text(label)
    if labels is not None:
        (decoded_label,) = decode_keys({key: None}, labels)
        if labels.find_index(decoded_label) != labels.find_index(label):
            raise InputError(f"the {labels.axis_name} {quote_value(label)} has an ambiguous key")
    return key
