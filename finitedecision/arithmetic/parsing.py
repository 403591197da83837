"""Parsing of the numbers in user input, and the choice between exact mode and float mode."""

import math
import numbers
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import cast

import numpy as np
from flint import fmpz

from finitedecision import limits
from finitedecision.arithmetic.float_formats import recognize_fraction, record_float_type
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.fraction_slots import split_fractions
from finitedecision.arithmetic.scalars import convert_to_array, divide_numbers
from finitedecision.arithmetic.symbolic import is_symbolic
from finitedecision.arithmetic.types import FloatArray, Number, NumberArray, RawVector
from finitedecision.errors import InputError, LimitError, UnsupportedError

_NUMBER_PATTERN = re.compile(
    r"(?P<sign>[-+−]?)(?:(?P<numerator>\d++)\s*+/\s*+(?P<denominator>\d++)"
    r"|(?=\.?\d)(?P<integer>\d*+)(?:\.(?P<decimals>\d*+))?"
    r"(?:e(?P<exponent>[-+]?\d++))?\s*+(?P<percent>%)?"
    r"|(?P<infinity>inf(?:inity)?|∞))",
    re.ASCII | re.IGNORECASE,
)
_INTEGER_TYPES = (int, np.integer, np.bool_)
_FLOAT_COMPATIBLE_TYPES = {int, float, np.int64, np.float64}


def is_number_text(text: str) -> bool:
    """Return whether `text` has the syntax of a number."""
    return _NUMBER_PATTERN.fullmatch(text.strip()) is not None


@lru_cache(maxsize=64)
def _compute_power_of_ten(exponent: int) -> int:
    return int(fmpz(10) ** exponent)


def _parse_integer(digits: str) -> int:
    # int() rejects more than 4,300 digits, and the limit can be lowered to 640.
    return int(digits) if len(digits) < 600 else int(fmpz(digits))


def _parse_text(text: str) -> Number:
    limits.require_within_limit(len(text), limits.DIGITS, "digits of a number")
    match = _NUMBER_PATTERN.fullmatch(text.strip())
    if match is None:
        raise InputError(f"{quote_value(text)} is not a number")
    sign = 1 if match["sign"] in ("", "+") else -1
    if match["infinity"]:
        return sign * math.inf
    if match["numerator"]:
        numerator, denominator = map(_parse_integer, match.group("numerator", "denominator"))
        if not denominator:
            raise InputError(f"{quote_value(text)} divides by zero")
    else:
        decimals = match["decimals"] or ""
        exponent = _parse_integer((match["exponent"] or "0").lstrip("+"))
        limits.require_within_limit(abs(exponent), limits.EXPONENT, "the size of an exponent")
        exponent -= len(decimals) + (2 if match["percent"] else 0)
        mantissa = _parse_integer(match["integer"] + decimals)
        numerator = mantissa * _compute_power_of_ten(max(exponent, 0))
        denominator = _compute_power_of_ten(max(-exponent, 0))
    return divide_numbers(sign * numerator, denominator)


def parse_decimal(text: str) -> Decimal | float:
    """Parse a decimal. It is a float if it has 15 to 17 digits, or the format of `np.savetxt`."""
    try:
        number = Decimal(text)
    except ArithmeticError:
        raise LimitError(f"an exponent is past the limit of {limits.EXPONENT:,}") from None
    if len(text) < 15 or not -307 <= number.adjusted() < 308:
        return number
    is_float = 15 <= len(number.as_tuple().digits) <= 17 or f"{float(number):.18e}" == text
    return float(number) if is_float else number


def _parse_float(value: float | np.floating, force_exact: bool) -> Number:
    if math.isnan(value):
        raise InputError("NaN is not a number")
    if math.isinf(value):
        return float(value)
    if (fraction := recognize_fraction(value)) is not None:
        return fraction
    record_float_type(type(value))
    return Fraction(float(value)) if force_exact else float(value)


def parse_number(value: object, *, force_exact: bool = False) -> Number:
    """Convert `value` to a `Fraction`, an infinity, or a float if it matches no simple fraction.

    Such a float is called *computed*. With `force_exact`, it is converted at its binary value.
    """
    if type(value) is Fraction and type(value.numerator) is type(value.denominator) is int:
        return value
    if isinstance(value, (str, Decimal)):
        return _parse_text(str(value))
    if isinstance(value, (float, np.floating)):
        return _parse_float(value, force_exact)
    if isinstance(value, _INTEGER_TYPES):
        return Fraction(int(value))
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, np.ndarray) and not value.ndim:
        if has_masked_entry(value):
            raise InputError("the entry is masked: set its value, or omit its row or column")
        return parse_number(value[()], force_exact=force_exact)
    if getattr(value, "is_Number", None) is True:  # SymPy's floats and infinities.
        double = float(cast(float, value))
        return _parse_float(double, force_exact) if double == value else _parse_text(str(value))
    if is_symbolic(value):
        raise InputError(f"{quote_value(value)} is not a rational number or a float")
    raise InputError(f"{quote_value(value)} is not a number")


def has_masked_entry(values: object) -> bool:
    """Return whether `values` is a NumPy masked array with a masked entry."""
    is_subclass = isinstance(values, np.ndarray) and type(values) is not np.ndarray
    return is_subclass and bool(np.ma.is_masked(values))


def is_computed_float(value: object) -> bool:
    """Return whether the parsed number `value` puts a result in float mode."""
    return isinstance(value, float) and math.isfinite(value)


def parse_floats(values: RawVector) -> FloatArray | None:
    """Convert `values` to float64, or return None unless all are floats or integers."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        record_float_type(values.dtype.type)
        return np.array(values, dtype=float) if values.dtype.kind in "iubf" else None
    if set(map(type, values)) <= _FLOAT_COMPATIBLE_TYPES:
        with suppress(OverflowError):
            return np.array(values, dtype=float)
    return None


def are_valid_floats(floats: FloatArray, infinity_sign: int) -> bool:
    """Return whether each entry of `floats` is finite or an infinity of `infinity_sign`."""
    signs: FloatArray = np.sign(floats)
    return bool((np.isfinite(floats) | (signs == infinity_sign)).all())


def reject_interval(data: object, context: str) -> None:
    """Reject an `Interval`, which would otherwise be read as a list of its two endpoints."""
    if hasattr(data, "closed_left"):
        raise InputError(f"{context}: {data} is from pandas; use finitedecision.Interval instead")
    if hasattr(data, "low") and hasattr(data, "high"):
        raise UnsupportedError(
            f"{context}: the interval {data} is not supported here; list finitely many points, "
            "for example with grid(low, high, points)"
        )


def read_flag(value: object, name: str) -> bool:
    """Validate the Boolean argument `name`. Text such as "no" is rejected, since it is truthy."""
    if value is not None and not isinstance(value, _INTEGER_TYPES):
        raise InputError(f"{name} must be True or False, not {quote_value(value)}")
    return bool(value)


def read_mode(exact: object) -> bool | None:
    """Validate the argument `exact`, for which None selects the mode from the input."""
    if exact is not None and not isinstance(exact, _INTEGER_TYPES):
        raise InputError(f"exact must be True, False or None, not {quote_value(exact)}")
    return None if exact is None else bool(exact)


def read_number(
    value: object, context: str, *, force_exact: bool = False, infinity_sign: int = 0
) -> Number:
    """Parse `value`, naming `context` in errors. Only an infinity of `infinity_sign` is valid."""
    try:
        number = parse_number(value, force_exact=force_exact)
    except InputError as error:
        raise type(error)(f"{context}: {error}") from None
    if isinstance(number, float) and math.isinf(number) and not infinity_sign * number > 0:
        if infinity_sign:
            raise InputError(f"{context} is {number}: only {-number:+} is allowed")
        raise InputError(f"{context} is {number}: it must be finite")
    return number


def read_numbers(
    values: RawVector,
    describe_entry: Callable[[int], str],
    *,
    exact: bool | None = None,
    infinity_sign: int = 0,
) -> NumberArray:
    """Parse `values` into an array, naming `describe_entry(index)` in errors.

    `exact` sets the mode. If it is None, the array is exact unless an entry is a computed float.
    """
    exact = read_mode(exact)
    if has_masked_entry(values):
        values = list(values)
    floats = parse_floats(values) if exact is False else None
    if floats is not None and are_valid_floats(floats, infinity_sign):
        return floats
    if isinstance(values, np.ndarray) and values.dtype not in (np.float32, np.float16):
        values = values.tolist()
    if exact is not False and split_fractions(list(values)):
        return convert_to_array(cast("list[Fraction]", values), True)
    parsed_numbers: list[Number] = []
    cache: dict[object, Number] = {}
    for index, value in enumerate(values):
        if exact is False and isinstance(value, (float, np.floating)) and math.isfinite(value):
            record_float_type(type(value))
            parsed_numbers.append(float(value))
            continue
        is_cacheable = type(value) in (str, float, Decimal)
        number = cache.get(value) if is_cacheable else None
        if number is None:
            try:
                number = parse_number(value, force_exact=bool(exact))
            except InputError:
                number = math.nan
            if isinstance(number, float) and not math.isfinite(number):
                # Formatting the context is slow, so it is deferred until a value may be invalid.
                number = read_number(value, describe_entry(index), infinity_sign=infinity_sign)
            elif exact is None and isinstance(number, float):
                return read_numbers(
                    values, describe_entry, exact=False, infinity_sign=infinity_sign
                )
            if is_cacheable:
                cache[value] = number
        parsed_numbers.append(number)
    return convert_to_array(parsed_numbers, exact is not False)


def read_integer(
    value: object, context: str, *, minimum: int | None = 0, limit: int | None = None
) -> int:
    """Parse an integer of at least `minimum`, whose magnitude does not exceed `limit`."""
    number = read_number(value, context)
    if isinstance(value, bool) or isinstance(number, float) or number.denominator != 1:
        raise InputError(f"{context} must be an integer, not {quote_value(value)}")
    if minimum is not None and number < minimum:
        raise InputError(f"{context} must be at least {minimum}, not {quote_value(value)}")
    if limit is not None:
        limits.require_within_limit(abs(number.numerator), limit, context)
    return number.numerator
