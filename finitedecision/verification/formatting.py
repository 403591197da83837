"""Single-line text for labels and numbers."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

from finitedecision.verification.arithmetic import Ratio, Row, estimate_digits, reduce_ratio
from finitedecision.verification.budget import (
    charge_divisions,
    charge_memory,
    charge_steps,
    charge_work,
    measure_bits,
)

Item = TypeVar("Item")
# C0 and C1 controls, line separators, bidirectional and deprecated format controls, surrogates
UNSAFE_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u206f\ud800-\udfff]")
# The backslash, the double quote, and characters that resemble it
QUOTE_PATTERN = re.compile(
    r'[\\"\u02ba\u02dd\u02ee\u05f4\u201c-\u201f\u2033\u2036\u275d\u275e\u3003\u301d-\u301f\uff02]'
)
NUMERAL_PATTERN = re.compile(r"-?[0-9]{1,20}(?:/[1-9][0-9]{0,19})?")
IS_FULL_TEXT = ContextVar("IS_FULL_TEXT", default=False)  # whether nothing may be abridged


def escape_unsafe_characters(text: str) -> str:
    """Escape the characters of `text` that could break a line, reorder it or control a terminal."""
    return UNSAFE_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def format_label(label: str) -> str:
    return escape_unsafe_characters(label[:40]) + ("…" if len(label) > 40 else "")


def quote_labels(labels: Sequence[str]) -> list[str]:
    """Return the display text of each label: a short reduced fraction as it is, or else in quotes.

    Labels whose texts would look equal are followed by their index, as in `"wait"#0`.
    """
    charge_steps(5 * len(labels))
    texts = list(map(quote_label, labels))
    keys = [text if text.isascii() else normalize_text(text) for text in texts]
    counts = Counter(keys)
    return [text if counts[keys[i]] == 1 else f"{text}#{i}" for i, text in enumerate(texts)]


def quote_label(label: str) -> str:
    if NUMERAL_PATTERN.fullmatch(label) and str(Fraction(label)) == label:
        return label
    head = label if IS_FULL_TEXT.get() else label[:40]
    charge_work(10 * len(head))
    text = QUOTE_PATTERN.sub(lambda match: json.dumps(match[0])[1:-1], head)
    return f'"{escape_unsafe_characters(text)}"' + ("" if head == label else "…")


def normalize_text(text: str) -> str:
    """Drop the invisible characters of the start of `text`, and unify equivalent ones."""
    visible_text = "".join(c for c in text[:500] if unicodedata.category(c) != "Cf")
    return unicodedata.normalize("NFKC", visible_text)


def format_items(items: Sequence[Item], format_item: Callable[[Item], str] = str) -> str:
    """Join `items` with commas. Abridged text omits the middle if there are more than 12."""
    if len(items) <= 12 or IS_FULL_TEXT.get():
        charge_steps(len(items))
        return ", ".join(charge_text(format_item(item)) for item in items)
    head = format_items(items[:6], format_item)
    return f"{head}, … {len(items) - 7:,} more …, {format_item(items[-1])}"


def charge_text(text: str) -> str:
    """Charge for storing `text`, and return it. One long label can occur in many items."""
    charge_memory(1, 28 * len(text))
    return text


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_ratio(ratio: Ratio) -> str:
    p, q = ratio
    if not p or not q:
        return "∞" if p else "0"
    if estimate_digits(p) + estimate_digits(q) < 60:
        return str(Fraction(p, q))
    if IS_FULL_TEXT.get():  # Unlike `str`, Decimal has no limit on the number of digits.
        p, q = reduce_ratio(ratio).as_integer_ratio()
        charge_divisions(2, measure_bits((p, q)), measure_bits((p, q)))
        return f"{Decimal(p)}/{Decimal(q)}".removesuffix("/1")
    exponent, log_mantissa = divmod(math.log10(abs(p)) - math.log10(q), 1)
    sign = "-" if p < 0 else ""
    return f"about {sign}{10**log_mantissa:.6g}e{exponent:.0f}"


def format_fractions(*values: Fraction) -> str:
    return format_items(values, lambda value: format_ratio(value.as_integer_ratio()))


def format_row(row: Row) -> str:
    return f"({format_items(row.numerators, lambda p: format_ratio((p, row.denominator)))})"


def format_labels(texts: list[str], indices: list[int]) -> str:
    """Format the set of the labels at `indices`, given the `texts` from `quote_labels`."""
    return f"{{{format_items(indices, texts.__getitem__)}}}"


def format_parameter_space(labels: list[str]) -> str:
    return f"Θ = {{{format_items(quote_labels(labels))}}}"
