"""One-line text and JSON data for claimed and actual values."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple, cast

from finitedecision.arithmetic.formatting import (
    format_exact_number,
    format_label_text,
    format_short_number,
)
from finitedecision.arithmetic.types import Real
from finitedecision.claims.codec.encoder import Encoder
from finitedecision.claims.codec.json_encoder import JsonData
from finitedecision.containers.labels import join_texts
from finitedecision.containers.vectors import Vector
lazy from finitedecision.solvers.worst_risk.wording import format_enclosure

_MAX_TEXT_LENGTH = 80


class Enclosure(NamedTuple):
    """A number that is known only to lie between `low` and `high`."""

    low: Real
    high: Real


class ExplainedVerdict(NamedTuple):
    """A verdict, with a remark that states the reason for it."""

    verdict: bool
    remark: str


def format_value(value: object) -> str:
    """Format a claimed or actual value on one line."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Enclosure):
        if all(isinstance(end, Fraction) for end in value):
            return f"a number {format_enclosure(*cast('tuple[Fraction, Fraction]', value))}"
        return f"a number from {format_value(value.low)} to {format_value(value.high)}"
    if hasattr(value, "inline"):
        return str(value.inline())
    if isinstance(value, Mapping):
        pairs = (f"{format_label_text(key)}: {format_value(entry)}" for key, entry in value.items())
        return "{" + join_texts(pairs, len(value)) + "}"
    if isinstance(value, (list, tuple)):
        return f"[{join_texts(map(format_value, value), len(value))}]"
    if isinstance(value, str):
        return value if len(value) <= _MAX_TEXT_LENGTH else value[: _MAX_TEXT_LENGTH - 1] + "…"
    return format_short_number(value)


class FindingEncoder(Encoder[bool | float | None]):
    """Encodes a claimed or actual value as JSON data, in which all numbers are text."""

    def encode(self, value: object) -> JsonData:
        if value is None or isinstance(value, (bool, str)):
            return value
        if isinstance(value, Enclosure):
            return self.encode({"at_least": value.low, "at_most": value.high})
        is_collection = isinstance(value, (Vector, dict, list, tuple))
        return super().encode(value) if is_collection else self._encode_other_value(value)

    def _encode_other_value(self, value: object) -> JsonData:
        return format_value(value) if hasattr(value, "inline") else format_exact_number(value)
