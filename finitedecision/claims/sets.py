"""Parsing and comparison of claimed sets: labels, partitions, and unions of intervals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

from finitedecision.arithmetic.scalars import compare_numbers
from finitedecision.arithmetic.types import Label, Real
from finitedecision.claims.codec.scalars import decode_label
from finitedecision.claims.codec.subsets import decode_region
from finitedecision.claims.comparison import (
    Bounds,
    ValueType,
    is_within_bounds,
    parse_bounds,
    parse_claimed_number,
)
from finitedecision.claims.formatting import format_value
from finitedecision.containers.labels import Labels, get_label_key, is_numeric_key
from finitedecision.containers.regions import Interval, Region, Subinterval
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError


@dataclass(frozen=True)
class WitnessedSet:
    """A subset of a box or a simplex. Its `witness` is falsy exactly if it is empty."""

    witness: object

    def inline(self) -> str:
        """Format the set on one line."""
        if isinstance(self.witness, tuple):
            return f"a set that contains {format_value(self.witness[0])}" if self.witness else "[]"
        return str(self.witness)


class _RawSet(NamedTuple):
    """An unparsed set. Whether its text is a label or a region depends on the actual value."""

    data: object
    context: str

    @property
    def members(self) -> list[object]:
        return self.data if isinstance(self.data, list) else [self.data]


def _parse_region(raw_set: _RawSet) -> Region:
    """Parse text such as "(0, 1/2] ∪ {1}", or a list of points."""
    text, context = raw_set
    if not (isinstance(text, str) and text.lstrip().startswith(("(", "[", "{"))):
        points = sorted(parse_claimed_number(point, context) for point in raw_set.members)
        return Region.from_subintervals(Subinterval(point, point) for point in points)
    return decode_region(text, context)


def _parse_set(data: object, context: str) -> Bounds | _RawSet:
    if isinstance(data, Mapping) and "text" not in data:
        return parse_bounds(data, context)
    if isinstance(data, bool):
        text = format_value(data)
        raise InputError(f"{context} must be a list of labels, or intervals, not {text}")
    return _RawSet(data, context)


def _parse_labels(data: list[object], context: str) -> Labels:
    return Labels.from_input(list(map(decode_label, data)), f"{context}:") if data else Labels(())


def _matches_region(expected: Region, actual: Region, tolerance: float) -> bool:
    return len(expected) == len(actual) and all(
        (a.includes_low, a.includes_high) == (b.includes_low, b.includes_high)
        and not compare_numbers(a.low, b.low, tolerance)
        and not compare_numbers(a.high, b.high, tolerance)
        for a, b in zip(expected, actual, strict=True)
    )


def _matches_set(
    expected: Bounds | _RawSet, actual: Iterable[object] | WitnessedSet, tolerance: float
) -> bool:
    if isinstance(actual, WitnessedSet):
        is_claimed_empty = isinstance(expected, _RawSet) and not expected.members
        if is_claimed_empty or not actual.witness:
            return is_claimed_empty and not actual.witness
        raise UnsupportedError("on a box or a simplex, only whether this set is empty is decided")
    if isinstance(actual, Interval):
        inclusions = actual.includes_low, actual.includes_high
        actual = Region.from_endpoints(actual.low, actual.high, *inclusions)
    if not isinstance(expected, _RawSet):
        numbers = [] if isinstance(actual, Region) else list(map(get_label_key, actual))
        if any(isinstance(number, (str, tuple)) for number in numbers):
            raise InputError("bounds require numeric labels")
        return len(numbers) == 1 and is_within_bounds(expected, cast(Real, numbers[0]), tolerance)
    if isinstance(actual, Region):
        return _matches_region(_parse_region(expected), actual, tolerance)
    labels = _parse_labels(expected.members, expected.context)
    members = [tuple(member) if isinstance(member, Vector) else member for member in actual]
    if len(members) == len(labels) == 1 and isinstance(members[0], float):
        (key,) = labels.keys
        return is_numeric_key(key) and not compare_numbers(members[0], key, tolerance)
    return bool(labels == set(members))


def _parse_partition(data: object, context: str) -> list[frozenset[Label]]:
    if not isinstance(data, list) or not all(isinstance(block, list) for block in data):
        raise InputError(f"{context} must be a list of lists of outcomes")
    return [frozenset(_parse_labels(block, context).keys) for block in data]


def _matches_partition(
    expected: list[frozenset[Label]], actual: Iterable[Labels], _tolerance: float
) -> bool:
    blocks = {frozenset(map(get_label_key, block)) for block in actual}
    return len(expected) == len(blocks) and set(expected) == blocks


SET = ValueType(_parse_set, _matches_set)
PARTITION = ValueType(_parse_partition, _matches_partition)
