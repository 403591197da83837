"""Intervals, boxes and simplices in a case file, such as "[0, 1/2)" and "[0, 1] × [0, 1]"."""

import math
import re
from collections.abc import Mapping
from typing import cast

from finitedecision.arithmetic.formatting import format_exact_number, quote_value
from finitedecision.arithmetic.parsing import is_computed_float, parse_decimal, read_integer
from finitedecision.arithmetic.types import Real
from finitedecision.claims.validation import prefix_errors, require_keys
from finitedecision.containers.regions import Closed, Interval
from finitedecision.errors import InputError
from finitedecision.problem.spaces import (
    BoundedInterval,
    PolytopeSpace,
    ProductSpace,
    Simplex,
    read_space,
)
from finitedecision.problem.subsets import read_rational

_INTERVAL = re.compile(r"([\[(])([^,]+),([^,]+)([\])])")
_SIMPLEX = re.compile(r"simplex\s*\((.+)\)", re.IGNORECASE)
_TIMES = re.compile(r"(?<=[\])])\s*[×x]")
_DECIMAL = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_CLOSED: dict[str, Closed] = {"[]": "both", "[)": "left", "(]": "right", "()": "neither"}


def is_space_data(data: object) -> bool:
    """Return whether `data` denotes a continuous set, as opposed to labels or their number."""
    if isinstance(data, str):
        return not data.strip().isdigit()
    return isinstance(data, Mapping) and "product" in data


def _decode_factor(text: str) -> Interval | Simplex:
    if match := _SIMPLEX.fullmatch(text):
        return Simplex(read_integer(match[1], "the number of categories", minimum=1))
    if (match := _INTERVAL.fullmatch(text)) is None:
        raise InputError(
            f'{quote_value(text)} is not a list of labels, an interval such as "[0, 1/2)", a box '
            'such as "[0, 1] × [0, 1]", or a simplex such as "simplex(3)"'
        )
    tokens = match[2].strip(), match[3].strip()
    low, high = (parse_decimal(x) if _DECIMAL.fullmatch(x) else x for x in tokens)
    return Interval(low, high, _CLOSED[match[1] + match[4]])


def decode_space(data: object, key: str) -> Interval | PolytopeSpace:
    """Decode the value of `key`: text, or `{ product = […] }` for any nesting of factors."""
    if isinstance(data, Mapping):
        factor_data = require_keys(data, key, ("product",))["product"]
        if not isinstance(factor_data, list) or not factor_data:
            raise InputError(f"{key}: product must be a list of intervals, boxes and simplices")
        factors = [decode_space(item, key) for item in factor_data]
    else:
        with prefix_errors(key):
            factors = [_decode_factor(text.strip()) for text in _TIMES.split(str(data))]
        if len(factors) == 1:
            return factors[0]
    return ProductSpace.from_factors([read_space(factor, False) for factor in factors])


def _format_endpoint(value: Real) -> str:
    if is_computed_float(value):
        return f"{value:#.17g}"
    return (
        str(value)
        if value in (-math.inf, math.inf)
        else format_exact_number(read_rational(value, "an endpoint"))
    )


def encode_space(space: Interval | PolytopeSpace) -> object:
    """Encode `space` as `decode_space` reads it."""
    if isinstance(space, Simplex):
        return f"simplex({len(space.categories)})"
    if isinstance(space, ProductSpace):
        factors = list(map(encode_space, space.factors))
        is_flat = len(factors) > 1 and not any(isinstance(x, ProductSpace) for x in space.factors)
        return " × ".join(map(str, factors)) if is_flat else {"product": factors}
    interval = space if isinstance(space, Interval) else cast(BoundedInterval, space).intervals[0]
    brackets = next(text for text, name in _CLOSED.items() if name == interval.closed)
    low, high = map(_format_endpoint, interval)
    return f"{brackets[0]}{low}, {high}{brackets[1]}"
