"""Formatting of numbers and labels of any size."""

import math
import re
import reprlib
from collections.abc import Callable, Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from flint import fmpz

_MAX_DISPLAY_BITS = 80
_SIX_DIGITS = Context(prec=6, Emax=MAX_EMAX, Emin=MIN_EMIN)
_LINE_BREAK = re.compile(r"\r\n|[\n\v\f\r\x85\u2028\u2029]")
# Control characters, bidirectional embeddings, overrides and isolates, deprecated format
# characters, surrogates, and code points that XML forbids.
_UNSAFE_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u206f\ud800-\udfff\ufff9-\ufffb\ufffe\uffff]"
)


def _format_integer(integer: int) -> str:
    # str() rejects more than 4,300 digits, and the limit can be lowered to 640.
    return str(integer) if integer.bit_length() < 2000 else str(fmpz(integer))


def format_exact_number(value: object) -> str:
    """Format `value` without loss: as "p/q", "p", "inf", or the shortest text of a float."""
    if isinstance(value, float):
        return repr(float(value))
    if not isinstance(value, (int, Fraction)):
        return str(value)
    numerator, denominator = value.as_integer_ratio()
    text = _format_integer(numerator)
    return text if denominator == 1 else f"{text}/{_format_integer(denominator)}"


def format_exact_numbers(values: Iterable[object]) -> list[str]:
    """Apply `format_exact_number` to each of `values`."""
    return list(map(format_exact_number, values))


def _round_to_decimal(integer: int) -> Decimal:
    """Round `integer` to about 30 significant digits, using only its leading bits."""
    shift = max(integer.bit_length() - 100, 0)
    context = Context(prec=30, Emax=MAX_EMAX)
    return context.multiply(integer >> shift, context.power(2, shift))


def format_short_number(value: object) -> str:
    """Format `value` for display: exactly if it is short, and otherwise as "≈" and six digits."""
    if isinstance(value, float):
        return f"{value:.6g}".replace("inf", "∞")
    if not isinstance(value, (int, Fraction)):
        return str(value)
    numerator, denominator = value.as_integer_ratio()
    if numerator.bit_length() + denominator.bit_length() <= _MAX_DISPLAY_BITS:
        return format_exact_number(value)
    quotient = _SIX_DIGITS.divide(_round_to_decimal(numerator), _round_to_decimal(denominator))
    return f"≈{quotient.normalize(_SIX_DIGITS):g}"


def format_large_count(count: int | float) -> str:
    """Format `count`, which may be infinite or too large to print in full."""
    if count == math.inf:
        return "infinitely many"
    return f"{count:,}" if count < 2 ** (_MAX_DISPLAY_BITS - 1) else format_short_number(count)


def format_tuple(items: tuple[object, ...], format_item: Callable[[object], str]) -> str:
    """Format `items` in the syntax of a Python tuple, applying `format_item` to each."""
    return f"({', '.join(map(format_item, items))}{',' if len(items) == 1 else ''})"


def split_printable_lines(text: str) -> list[str]:
    """Split `text` at line breaks, and escape the characters that control a terminal.

    A tab becomes a space. No-break spaces, joiners and soft hyphens are unchanged.
    """
    if text.isprintable():
        return [text]
    return [
        _UNSAFE_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), line)
        for line in _LINE_BREAK.split(text.replace("\t", " "))
    ]


def escape_controls(text: str) -> str:
    """Return `text` as one line that is safe for a terminal. A line break becomes a space."""
    return " ".join(split_printable_lines(text))


def collapse_whitespace(text: str) -> str:
    """Return `escape_controls(text)` without repeated, leading or trailing ASCII spaces."""
    return " ".join(filter(None, escape_controls(text).split(" ")))


def format_label_text(label: object) -> str:
    """Return the exact text of `label`. Apply `escape_controls` before displaying it."""
    if isinstance(label, tuple):
        return format_tuple(label, format_label_text)
    return str(label) if isinstance(label, bool) else format_exact_number(label)


def quote_value(value: object) -> str:
    """Format any `value` for an error message, abbreviating a long one."""
    if isinstance(value, str):
        return repr(str(value) if len(value) <= 60 else value[:57] + "...")
    if isinstance(value, tuple) and len(value) <= 12:
        return format_tuple(value, quote_value)
    if isinstance(value, (int, Fraction)) and not isinstance(value, bool):
        return format_short_number(value)
    if isinstance(value, float):
        return format_exact_number(value)
    return escape_controls(reprlib.repr(value))
