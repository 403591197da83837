"""Parsing and formatting of TOML, within the documented limits."""

import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from decimal import Decimal

lazy import tomli_w

from finitedecision import limits
from finitedecision.arithmetic.parsing import parse_decimal
from finitedecision.errors import InputError, LimitError

# Closing quotes are optional, so that an unterminated string is scanned only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+"
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w?-]++[ \t]*+){{{2 * limits.NESTING + 1}}}")
_NUMBER_TEXT = re.compile(r"[\d\s_.,/%eE+−-]++")
_EXPONENT = re.compile(r"(?<=[\d.])[eE][-+−]?(\d++)")
_TOKEN_MASK = bytes(ord("1" if chr(c).isalnum() or chr(c) in "_/" else " ") for c in range(256))
_DECIMAL_KEY = re.compile(r"(?:^|[{,])[ \t]*+(-?\d++\.\d++)[ \t]*+=", re.MULTILINE)
_UNQUOTED_NUMBER = re.compile(r"""(?<![\w"'./-])-?\d++(?:/\d++|(?:\.\d++)?%)(?!["'\w])""")
_FLAT_ARRAY = re.compile(r"\[\n((?: ++[^\[\]{\n][^\n]*+\n)++) *+\]")


def _require_digits_within_limit(text: str) -> None:
    if b"1" * (limits.DIGITS + 1) in text.encode("ascii", "replace").translate(_TOKEN_MASK):
        raise LimitError(f"a number is past the limit of {limits.DIGITS:,} digits")


def _require_syntax_within_limits(text: str) -> None:
    """Reject, before parsing, text on which the parser would use excessive time or memory.

    Each string and comment is replaced by a placeholder, since its content is not syntax.
    """
    syntax = _STRING_OR_COMMENT.sub("?", text)
    limits.require_within_limit(syntax.count(","), limits.CELLS, "entries of a case file")
    _require_digits_within_limit(syntax)
    if _DEEP_KEY.search(syntax):
        raise _make_nesting_error()


def _make_nesting_error() -> LimitError:
    return LimitError(f"the nesting of arrays and tables is past the limit of {limits.NESTING}")


def _iterate_scalars(container: Iterable[object], depth: int = 0) -> Iterator[object]:
    """Yield every key and scalar value. Raise `LimitError` if the nesting is too deep."""
    if depth > limits.NESTING:
        raise _make_nesting_error()
    if isinstance(container, dict):
        yield from container
    for value in container.values() if isinstance(container, dict) else container:
        if isinstance(value, (list, dict)):
            yield from _iterate_scalars(value, depth + 1)
        else:
            yield value


def _require_values_within_limits(data: dict[str, object]) -> None:
    """Limit the nesting, the length of quoted numbers, and the sum of all decimal exponents.

    Parsed values are checked, so underscores and escape sequences do not affect the result.
    """
    numbers = " ".join(
        str(value)
        for value in _iterate_scalars(data)
        if isinstance(value, Decimal) or (isinstance(value, str) and _NUMBER_TEXT.fullmatch(value))
    )
    _require_digits_within_limit(numbers)
    exponents = (float(match[1]) for match in _EXPONENT.finditer(numbers.replace("_", "")))
    digit_count = sum(min(exponent, limits.EXPONENT) for exponent in exponents)
    limits.require_within_limit(
        digit_count, limits.TABLE_DIGITS, "digits that the exponents expand to"
    )


def _suggest_syntax_fix(text: str, message: str) -> str:
    match = re.search(r"at line (\d+)", message)
    source_line = text.split("\n")[int(match[1]) - 1] if match else text.rpartition("\n")[2]
    if re.search("[“”‘’]", source_line):
        return '. TOML needs straight quotes ("), not typographic ones'
    if "\u00a0" in source_line:
        return ". The line contains a non-breaking space: replace it with a regular space"
    number = _UNQUOTED_NUMBER.search(source_line)
    return f'. Put {number[0][:40]} in quotes: "{number[0][:40]}"' if number else ""


def suggest_decimal_key_fix(text: str) -> str:
    """Return a suffix for an error message if `text` has a bare decimal key, such as 0.5."""
    text = _STRING_OR_COMMENT.sub(lambda match: "?" + "\n" * match[0].count("\n"), text)
    match = _DECIMAL_KEY.search(text)
    if match is None:
        return ""
    key, line = match[1][:40], text.count("\n", 0, match.start(1)) + 1
    return f'. TOML splits the bare key {key} (line {line}) at its dot: put it in quotes, "{key}"'


def parse_toml(text: str) -> dict[str, object]:
    """Parse `text` within the limits, preserving every digit of a decimal."""
    _require_syntax_within_limits(text)
    try:
        data = tomllib.loads(text, parse_float=parse_decimal)
    except tomllib.TOMLDecodeError as error:
        suggestion = _suggest_syntax_fix(text, str(error))
        raise InputError(f"this is not valid TOML: {str(error)[:300]}{suggestion}") from None
    except RecursionError:
        raise _make_nesting_error() from None
    except InputError:
        raise
    except ValueError:
        max_digits = sys.get_int_max_str_digits()
        raise LimitError(
            f"an unquoted integer is past the limit of {max_digits:,} digits: put it in quotes"
        ) from None
    _require_values_within_limits(data)
    return data


def _join_array_lines(array: re.Match[str]) -> str:
    entries = [line.lstrip(" ") for line in array[1].split("\n")]
    return f"[{' '.join(entries)[:-2]}]"


def format_toml(data: dict[str, object]) -> str:
    """Format `data` as text that `parse_toml` accepts, with one line for each table row."""
    _require_values_within_limits(data)
    try:
        # tomli_w gives every entry of an array a line, and escapes the newlines in strings.
        text = _FLAT_ARRAY.sub(_join_array_lines, tomli_w.dumps(data))
        limits.require_within_limit(len(text.encode()), limits.FILE_BYTES, "bytes of the file")
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise InputError(f"{character!a} is not a character that UTF-8 can encode") from None
    _require_syntax_within_limits(text)
    return text
