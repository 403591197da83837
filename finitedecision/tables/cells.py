"""Parsing the numbers and labels in cells, in the formats of spreadsheets and their locales."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, SupportsFloat

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_number_text, parse_decimal, parse_number
from finitedecision.containers.labels import get_label_key, is_numeric_key
from finitedecision.errors import InputError

type Cell = object
"""Text, which is "" for an empty cell, or a value from a workbook or a DataFrame."""

type Entry = str | Decimal | Fraction | float
"""A number in a form that `parse_number` accepts."""

_SIGN = r"[-+−]?"
_CANONICAL = re.compile(r"-?\d{1,7}(?:\.\d{1,7})?|-?0\.\d{1,13}|-?\d{1,14}", re.ASCII)
_DECIMAL = re.compile(
    rf"(?P<number>{_SIGN}(?=[.,]?\d)\d*+(?:(?P<mark>[.,])\d*+)?(?:[eE][-+]?\d++)?)"
    r"\s*+(?P<percent>%)?"
)
_AMBIGUOUS = re.compile(rf"{_SIGN}[1-9]\d{{0,2}}(?P<mark>[.,])\d{{3}}\s*+%?")
_GROUPED = re.compile(
    rf"{_SIGN}[1-9]\d{{0,2}}(?P<separator>[., '’\u00a0\u202f])\d{{3}}(?:(?P=separator)\d{{3}})*+"
    r"(?:(?!(?P=separator))[.,]\d++)?"
)
_MIXED_FRACTION = re.compile(r"(?P<sign>-?)(?P<integer>\d++) ++(?P<fraction>\d++/\d++)")
_PARENTHESIZED = re.compile(r"\(\s*+(\d[\d.,'’\s]*+%?)\)")
_FRACTION_GLYPH = re.compile("[¼-¾⅐-⅞]")
_SYMBOL = (
    r"(?:(?:US|[ACR])?\$|[£¥円元\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|Rs\.?|zł|Kč)"
)
_COMMA_LOCALE = re.compile(r"R\$|(?:€|EUR|kr\.?|zł|Kč)$")
_CURRENCY = re.compile(rf"(?:^|(?<=^[-+−(])){_SYMBOL}\s*+|(?<=[-\d)])\s*+{_SYMBOL}(?=\)?$)")
_MONTH = (
    r"(?:jan(?:v|uary)?|feb(?:ruary)?|mar(?:s|ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    r"|mär|mrz|mai|okt|dez|févr|avr|juin|juil|août|déc|ene|abr|ago|dic|gen|fev|mrt|mei)\.?"
)
DATE = re.compile(
    r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|0\d/\d\d?|\d\d?/0\d|\d\d?\.\d\d?\."
    rf"|\d\d?[-/. ] ?{_MONTH}(?:[-/ ]\d{{2,4}})?|{_MONTH}[-/ ]\d{{1,4}}(?:,? \d{{4}})?"
    r"|(?:\d{4}年)?\d\d?月\d\d?日)(?:[ T]\d\d?:\d\d.{0,12})?",
    re.IGNORECASE,
)
DAY_AND_MONTH = re.compile(rf"\d\d?[-. ] ?{_MONTH}", re.IGNORECASE)
_LONG_EXPONENT = re.compile(r"[eE][-+]?(\d{4,})")


class NumberFormat(NamedTuple):
    """The conventions of the numbers in one table."""

    decimal_mark: str | None = None
    thousands_separator: str | None = None
    """The separator inferred from numbers such as $2,000 or 1,234.5."""
    has_comma_labels: bool = True
    """Whether a label such as 0,5 is a number."""


def is_empty(cell: Cell) -> bool:
    """Return whether a cell has no content."""
    return isinstance(cell, str) and not cell


def require_small_exponents(text: str) -> None:
    """Reject text whose powers of ten together exceed the limit on the digits of a table."""
    exponents = (float(match[1]) for match in _LONG_EXPONENT.finditer(text))
    digit_count = sum(min(exponent, limits.EXPONENT) for exponent in exponents)
    limits.require_within_limit(
        digit_count, limits.TABLE_DIGITS, "digits that the exponents expand to"
    )


def _normalize_unicode_number(text: str) -> str:
    if text.isascii():
        return text.strip()
    text = _FRACTION_GLYPH.sub(lambda glyph: " " + unicodedata.normalize("NFKC", glyph[0]), text)
    return text.replace("⁄", "/").replace("–", "-").strip().replace("- ", "-")


def _normalize_number(text: str) -> str:
    """Remove fraction glyphs, currency symbols and the accounting forms (60) and $-."""
    text, symbol_count = _CURRENCY.subn("", _normalize_unicode_number(text))
    if symbol_count and text == "-":
        return "0"
    match = _PARENTHESIZED.fullmatch(text)
    return f"-{match[1].strip()}" if match else text


def is_number(cell: Cell) -> bool:
    """Return whether a cell holds a number in any locale."""
    if not isinstance(cell, str):
        return isinstance(cell, SupportsFloat)
    text = _normalize_number(cell)
    return is_number_text(text) or any(
        pattern.fullmatch(text) for pattern in (_DECIMAL, _GROUPED, _MIXED_FRACTION)
    )


def is_text(cell: Cell) -> bool:
    """Return whether a cell is neither empty nor a number."""
    return not is_empty(cell) and not is_number(cell)


def _get_decimal_mark(text: str) -> str | None:
    if _AMBIGUOUS.fullmatch(text):
        return None
    if match := _DECIMAL.fullmatch(text):
        return match["mark"]
    if match := _GROUPED.fullmatch(text):
        return {".": ",", ",": "."}.get(match["separator"]) or ("," if "," in text else ".")
    return None


def infer_number_format(cells: Iterable[Cell], default_mark: str | None) -> NumberFormat:
    """Infer the format from the unambiguous cells; use `default_mark` if there are none."""
    marks: set[str | None] = set()
    separators = set()
    is_conflicting = False  # The delimiter suggests a decimal point, but 2.000 € suggests a comma.
    for text in cells:
        if not isinstance(text, str) or ("." not in text and "," not in text):
            continue
        if "." in marks and _CANONICAL.fullmatch(text):
            continue
        number = _normalize_number(text)
        marks.add(_get_decimal_mark(number))
        match = _AMBIGUOUS.fullmatch(number)
        if not match and "," in number and _get_decimal_mark(number) == ".":
            separators.add(",")  # As in 1,234.5 or 1,000,000.
        elif match and _CURRENCY.search(text):
            separators.add(match["mark"])
            is_conflicting |= match["mark"] == default_mark and bool(_COMMA_LOCALE.search(text))
    marks.discard(None)
    if len(marks) > 1 or (is_conflicting and not marks):
        return NumberFormat()
    mark = next(iter(marks), default_mark)
    separators.discard(mark)
    return NumberFormat(mark, separators.pop() if len(separators) == 1 else None)


def format_date_error(text: str) -> str:
    """Return the error message for `text` that a spreadsheet has converted to a date."""
    return (
        f"{quote_value(text)} is a date: a spreadsheet converts a fraction such as 1/2 to one. "
        "Format the cells as text and type the fractions again, or use decimals"
    )


def parse_entry(cell: str, number_format: NumberFormat) -> Entry:
    """Parse the number in a cell."""
    if number_format.decimal_mark == "." and _CANONICAL.fullmatch(cell):
        return cell
    text = _normalize_number(cell)
    if (match := _AMBIGUOUS.fullmatch(text)) and match["mark"] != number_format.decimal_mark:
        integer = text.replace(match["mark"], "")
        if match["mark"] != number_format.thousands_separator or "%" in text:
            raise InputError(
                f"{quote_value(text)} is ambiguous: it can be read two ways, as "
                f"{text.replace(',', '.')} or as {integer}. Remove the thousands separator, or "
                "append a zero to the decimals"
            )
        text = integer
    if match := _DECIMAL.fullmatch(text):
        number = parse_decimal(match["number"].replace(",", ".").replace("−", "-"))
        if not match["percent"]:
            return number
        return f"{number}%" if isinstance(number, Decimal) else number / 100
    if match := _GROUPED.fullmatch(text):
        return parse_decimal(
            text.replace(match["separator"], "").replace(",", ".").replace("−", "-")
        )
    if match := _MIXED_FRACTION.fullmatch(text):
        magnitude = parse_number(match["integer"]) + parse_number(match["fraction"])
        return -magnitude if match["sign"] else magnitude
    if DATE.fullmatch(text):
        raise InputError(format_date_error(text))
    if not is_number_text(text):
        raise InputError(f"{quote_value(cell)} is not a number" if cell else "the cell is empty")
    return text


def approximate_entry(entry: Cell) -> float:
    """Convert `entry` to a float for layout detection, or to NaN if it is not a number."""
    try:
        if isinstance(entry, str) and ("/" in entry or entry.endswith(("%", "∞")) or "−" in entry):
            entry = parse_number(entry)
        return float(entry) if isinstance(entry, (str, SupportsFloat)) else math.nan
    except OverflowError:
        return math.inf
    except TypeError, ValueError:
        return math.nan


def parse_label(text: str, number_format: NumberFormat) -> Cell:
    """Return the value of a numeric label, so that 25% equals 0,25, or else the text."""
    number = _normalize_unicode_number(text)
    point_text = number.replace(",", ".") if number_format.has_comma_labels else number
    key = get_label_key(point_text)
    if _MIXED_FRACTION.fullmatch(number) or (is_numeric_key(key) and _DECIMAL.fullmatch(number)):
        key = parse_number(parse_entry(number, number_format))
    if not is_numeric_key(key):
        return unicodedata.normalize("NFC", text)
    return key if isinstance(key, float) or key.denominator > 1 else key.numerator
