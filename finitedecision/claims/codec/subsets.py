"""Subsets of Θ and confidence sets in a case file."""

import re
from collections.abc import Mapping
from fractions import Fraction
from itertools import compress

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_number_text, read_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.types import Real
from finitedecision.claims.codec.scalars import decode_keys, decode_label
from finitedecision.claims.codec.spaces import decode_space
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Region, Subinterval
from finitedecision.errors import InputError
from finitedecision.polynomials.formulas import Formula
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.spaces import PolytopeSpace

_INTERVAL = re.compile(r"([\[(])([^,]+),([^,]+)([\])])|\{([^,]+)\}")
_SURD = re.compile(r"(?:([-+]?[\d./]+)(?=[-+]))?([-+]?)(\d*)\*?(?:√(\d+)|sqrt\((\d+)\))(?:/(\d+))?")
_MAX_SURD_LENGTH = 200


def _decode_endpoint(text: str, context: str) -> Real:
    """Decode a number, ±∞, or a quadratic surd such as 1/2 - √5/6."""
    surd = _SURD.fullmatch(text) if len(text) < _MAX_SURD_LENGTH else None
    if surd is None:
        magnitude = read_number(text.removeprefix("-"), context, infinity_sign=True)
        return -magnitude if text.startswith("-") else magnitude
    factor = read_number(f"{surd[2]}{surd[3] or 1}/{surd[6] or 1}", context)
    root = Polynomial([-int(surd[4] or surd[5]), 0, 1]).roots(Fraction(0))[0]
    return (root * factor if factor else 0) + read_number(surd[1] or 0, context)


def decode_region(text: str, context: str) -> Region:
    """Decode text such as "(0, 1/2] ∪ {1}"."""
    intervals: list[Subinterval] = []
    for term in re.split("[∪U]", re.sub(r"\s", "", text).replace("−", "-")):
        match = _INTERVAL.fullmatch(term)
        if match is None:
            raise InputError(f'{context}: {quote_value(term)} is not an interval like "(0, 1/2]"')
        low, high = (_decode_endpoint(match[5] or match[group], context) for group in (2, 3))
        (interval,) = Region.from_endpoints(low, high, match[1] != "(", match[4] != ")")
        is_empty = low > high or (low == high and (match[1] == "(" or match[4] == ")"))
        if is_empty or (intervals and low < intervals[-1].high):
            raise InputError(f"{context}: intervals must be ascending, non-empty and disjoint")
        intervals.append(interval)
    return Region.from_subintervals(intervals)


def _is_predicate(data: object) -> bool:
    return isinstance(data, str) and ("theta" in data or "θ" in data)


def _decode_continuous_subset(data: object, context: str) -> object:
    if isinstance(data, list):
        return tuple(_decode_continuous_subset(item, context) for item in data)
    if not isinstance(data, str) or is_number_text(data):
        return data
    if _is_predicate(data):
        return Formula(data, ("theta",), context)
    if re.search("[∪U{]", data):
        return decode_region(data, context)
    return decode_space(data, context)


def decode_subset(data: object, model: BaseModel, context: str) -> object:
    """Decode labels, a point, intervals, a box, a condition on `theta`, or a list of these."""
    space = model.parameters
    if isinstance(space, Labels):
        if isinstance(data, str) and _is_predicate(data) and data not in space:
            mask = evaluate_function(Formula(data, ("theta",), context), context, space)
            labels = list(compress(space, mask))
        else:
            entries = data if isinstance(data, list) else [data]
            labels = [space[space.get_index(decode_label(entry), context)] for entry in entries]
        if not labels:
            raise InputError(f"{context} contains no point of Θ = {space}")
        return labels
    subset = _decode_continuous_subset(data, context)
    if isinstance(space, PolytopeSpace):
        space.read_subset(subset, context)
    return subset


def decode_confidence_sets(data: object, model: BaseModel, context: str) -> object:
    """Decode a list or a table by outcome of texts such as "[0, 1/2]", or of pairs of numbers."""

    def decode_entry(entry: object) -> object:
        if isinstance(entry, str):
            return decode_region(entry, context)
        return None if entry == [] else entry

    if isinstance(data, Mapping):
        return {x: decode_entry(entry) for x, entry in decode_keys(data, model.outcomes).items()}
    if not isinstance(data, list):
        raise InputError(
            f"{context} must have an interval for each outcome, not {quote_value(data)}"
        )
    return list(map(decode_entry, data))
