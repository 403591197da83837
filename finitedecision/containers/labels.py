"""Labels of parameters, outcomes and actions. Numeric labels are looked up by value."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import islice
from numbers import Rational
from typing import TYPE_CHECKING, Any, Self, TypeGuard
lazy from difflib import get_close_matches

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import escape_controls, format_label_text, quote_value
from finitedecision.arithmetic.fraction_slots import split_fractions
from finitedecision.arithmetic.parsing import (
    has_masked_entry,
    is_computed_float,
    is_number_text,
    parse_number,
    read_number,
    reject_interval,
)
from finitedecision.arithmetic.types import BoolArray, Label, LabelsLike, Number, RawFloats
from finitedecision.errors import InputError, UnknownLabelError

_ZERO_PADDED = re.compile(r"\s*[-+]?0\d")
# These bound the search for the label nearest to an unknown one.
_MAX_SUGGESTION_CANDIDATES = 20_000
_MAX_SUGGESTION_LENGTH = 200


def _normalize_label(label: Label, depth: int = 0) -> Label:
    """Return the stored form of `label`: numbers are parsed, and text is unchanged."""
    if type(label) in (int, str, bool):
        return label
    if type(label) in (Fraction, float):
        return parse_number(label)
    if isinstance(label, Enum) or (isinstance(label, tuple) and hasattr(label, "_fields")):
        return label
    if isinstance(label, np.ndarray) and not label.ndim and label.dtype != object:
        return parse_number(label) if has_masked_entry(label) else _normalize_label(label[()])
    if isinstance(label, tuple):
        limits.require_within_limit(depth, limits.NESTING, "levels of tuples in a label")
        return tuple(_normalize_label(item, depth + 1) for item in label)
    if isinstance(label, (np.integer, np.str_, np.bool_)):
        return label.item()
    if isinstance(label, (Rational, Decimal, float, np.floating)):
        return parse_number(label)
    return label


def _find_raw_floats(
    raw_labels: LabelsLike, labels: LabelsLike
) -> Iterator[tuple[Fraction, float]]:
    """Yield each fraction in `labels` with its raw float, unless that is the nearest float."""
    for raw_label, label in zip(raw_labels, labels, strict=True):
        if isinstance(raw_label, (float, np.floating)):
            if type(label) is Fraction and float(label) != float(raw_label):
                yield label, float(raw_label)
        elif isinstance(raw_label, tuple) and isinstance(label, tuple):
            yield from _find_raw_floats(raw_label, label)


def get_label_key(label: Label, depth: int = 0) -> Label:
    """Return the lookup key of `label`, which is its value if it is a number or numeric text."""
    if type(label) is int:
        return label
    if type(label) is Fraction or (isinstance(label, Enum) and isinstance(label, (int, float))):
        return parse_number(label)
    if isinstance(label, tuple):
        limits.require_within_limit(depth, limits.NESTING, "levels of tuples in a label")
        return tuple(get_label_key(item, depth + 1) for item in label)
    if isinstance(label, str) and is_number_text(label) and not _ZERO_PADDED.match(label):
        try:
            return parse_number(label)
        except InputError:
            return label  # For example, "1/0".
    return _normalize_label(label)


def is_numeric_key(key: object) -> TypeGuard[Number]:
    """Return whether the lookup key `key` is a finite number."""
    return isinstance(key, (int, Fraction)) or (isinstance(key, float) and math.isfinite(key))


def is_ordered_collection(data: object) -> TypeGuard[Iterable[object]]:
    """Return whether iterating over `data` yields its entries in a defined order."""
    is_excluded = isinstance(data, (str, bytes, Mapping, set, frozenset))
    return np.iterable(data) and not (is_excluded or hasattr(data, "iterrows"))


def require_range_within_limit(data: object, context: str) -> None:
    """Reject a `range` that is too long to expand. `len` would overflow on the longest."""
    if isinstance(data, range):
        limits.require_within_limit((data.stop - data.start) // data.step, limits.CELLS, context)


def list_labels(index: LabelsLike) -> LabelsLike:
    """Return the entries of a pandas `index` with their own float type, which iteration widens."""
    if hasattr(index, "levels") and hasattr(index, "get_level_values"):
        levels = (list_labels(index.get_level_values(i)) for i in range(len(index.levels)))
        return list(zip(*levels, strict=True))
    dtype = getattr(index, "dtype", None)
    dtype = getattr(dtype, "numpy_dtype", dtype)
    is_narrow = isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.itemsize < 8
    return np.asanyarray(index, dtype) if is_narrow else index


def join_texts(texts: Iterable[str], count: int, max_count: int = 12) -> str:
    """Join the first `max_count` of `texts` with commas. `count` is the total number of texts."""
    suffix = f", … ({count:,} in all)" if count > max_count else ""
    return escape_controls(", ".join(islice(texts, max_count))) + suffix


class Labels(tuple[Any, ...]):
    """A tuple of distinct labels, in which `in`, `index` and `==` compare numbers by value.

    The items are typed `Any`, so that a caller can use them as the types that it supplied.
    """

    axis_name: str
    """What each label denotes in messages, such as "parameter" or "outcome"."""
    is_default: bool
    """Whether these are the default labels 0, 1, …"""
    force_exact: bool = False
    """Whether a label that is a computed float is converted at its binary value."""
    raw_floats: RawFloats = frozendict()
    """The rounded floats among the raw labels, which a user's function may use as keys."""

    def __new__(
        cls, labels: LabelsLike, axis_name: str = "label", is_default: bool = False
    ) -> Self:
        self = super().__new__(cls, labels)
        vars(self).update(vars(labels) if isinstance(labels, Labels) else {})
        vars(self).update(axis_name=axis_name, is_default=is_default)
        return self

    if not TYPE_CHECKING:  # With this method, a type checker would accept any attribute.

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError("Labels is immutable")

    @classmethod
    def from_count(cls, count: int, axis_name: str) -> Labels:
        """Return the default labels 0, 1, …, `count` - 1."""
        return cls(range(count), axis_name, is_default=True)

    @classmethod
    def from_input(cls, raw_labels: object, axis_name: str) -> Labels:
        """Validate and normalize `raw_labels`, which must be ordered, distinct and not empty."""
        if isinstance(raw_labels, Labels) and raw_labels:
            return cls(raw_labels, axis_name, raw_labels.is_default)
        reject_interval(raw_labels, f"the {axis_name}s")
        if not is_ordered_collection(raw_labels):
            raise InputError(
                f"the {axis_name}s must be a list of labels, not {quote_value(raw_labels)}"
            )
        require_range_within_limit(raw_labels, f"{axis_name}s")
        try:
            items = list(list_labels(raw_labels))
            # Hashing a fraction takes a modular inverse, so `_indices` waits for a lookup.
            parts = split_fractions(items)
            if parts and len(set(zip(*parts, strict=True))) == len(items):
                vars(labels := cls(items, axis_name))["keys"] = tuple(items)
                return labels
            labels = cls(map(_normalize_label, items), axis_name)
            if not set(map(type, items)) <= {int, str, Fraction}:
                vars(labels)["raw_floats"] = dict(_find_raw_floats(items, labels))
            if set(map(type, labels)) <= {int, Fraction, float}:
                vars(labels)["keys"] = tuple(labels)  # Parsed numbers are their own keys.
            indices = labels._indices
        except InputError as error:
            raise type(error)(f"the {axis_name} labels: {error}") from None
        except TypeError as error:
            raise InputError(f"the {axis_name} labels must be hashable: {error}") from None
        if not labels:
            raise InputError(f"there must be at least one {axis_name}")
        if len(indices) < len(labels):
            pair = next((i, indices[key]) for i, key in enumerate(labels.keys) if indices[key] != i)
            names = " and ".join(quote_value(labels[index]) for index in pair)
            raise InputError(
                f"the {axis_name} labels {names} collide: they name the same {axis_name}"
            )
        return labels

    @classmethod
    def from_numbers(cls, raw_labels: object, axis_name: str) -> Labels:
        """Validate `raw_labels`, which must be numbers, and replace numeric text with its value."""
        labels = cls.from_input(raw_labels, axis_name)
        if all(type(label) in (int, Fraction) or is_computed_float(label) for label in labels):
            return cls(labels, axis_name)
        values = [read_number(label, f"the {axis_name} {quote_value(label)}") for label in labels]
        return cls.from_input(values, axis_name).inherit_raw_floats(labels)

    def inherit_raw_floats(self, *sources: Labels) -> Self:
        """Give these newly derived labels the raw floats of `sources`, and return them."""
        vars(self)["raw_floats"] = {k: v for x in sources for k, v in x.raw_floats.items()}
        return self

    @cached_property
    def keys(self) -> tuple[Any, ...]:
        """The lookup key of each label."""
        return tuple(map(get_label_key, self))

    @cached_property
    def arguments(self) -> tuple[Any, ...]:
        """The arguments for a user's function: the labels, with text parsed if all are numeric."""
        if str not in map(type, self) or not all(map(is_numeric_key, self.keys)):
            return self
        return tuple(key if type(x) is str else x for x, key in zip(self, self.keys, strict=True))

    def copy_with_force_exact(self) -> Labels:
        """Return these labels with `force_exact` set, if any is a computed float."""
        if self.force_exact or not any(map(is_computed_float, self.keys)):
            return self
        labels = Labels(self, self.axis_name, self.is_default)
        vars(labels)["force_exact"] = True
        return labels

    @cached_property
    def _indices(self) -> dict[Label, int]:
        return {key: index for index, key in enumerate(self.keys)}

    def find_index(self, label: object) -> int | None:
        """Return the index of `label`, or None if it is unknown."""
        try:
            return self._indices.get(get_label_key(label))
        except TypeError, InputError:
            return None

    def get_index(self, label: object, context: str = "") -> int:
        """Return the index of `label`, or raise `UnknownLabelError` with `context` as a prefix."""
        if isinstance(label, list) or (isinstance(label, np.ndarray) and label.ndim):
            label = tuple(label)
        index = self.find_index(label)
        if index is None:
            raise UnknownLabelError(
                f"{context}{': ' if context else ''}unknown {self.axis_name} {quote_value(label)}"
                + (f"; the nearest is {quote_value(self._suggest_label(label))}" if self else "")
            )
        return index

    def _suggest_label(self, label: object) -> object:
        """Return the label nearest to `label`, by value for numbers and otherwise by spelling."""
        try:
            target = get_label_key(label)
        except InputError:
            return self[0]
        numeric_keys = list(filter(is_numeric_key, self.keys))
        if numeric_keys and is_numeric_key(target):
            nearest_key = min(numeric_keys, key=lambda key: abs(Fraction(key) - Fraction(target)))
            return self[self._indices[nearest_key]]
        lookup = {
            format_label_text(candidate)[:_MAX_SUGGESTION_LENGTH]: candidate
            for candidate in self[:_MAX_SUGGESTION_CANDIDATES]
        }
        return lookup[get_close_matches(quote_value(label).strip("'"), lookup, n=1, cutoff=0)[0]]

    def select_by_index(self, indices: Iterable[int]) -> Labels:
        """Return the labels at `indices`."""
        return Labels(map(self.__getitem__, indices), self.axis_name).inherit_raw_floats(self)

    def select_by_mask(self, mask: BoolArray) -> Labels:
        """Return the labels at which `mask` is true."""
        return self.select_by_index(np.flatnonzero(mask).tolist())

    def index(self, label: object, *_: object) -> int:
        return self.get_index(label)

    def __contains__(self, label: object) -> bool:
        return self.find_index(label) is not None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Set):
            return set(self.keys) == set(map(get_label_key, other))
        if isinstance(other, Labels):
            return self is other or tuple.__eq__(self, other) or self.keys == other.keys
        if isinstance(other, (tuple, list, range)):
            return len(self) == len(other) and self.keys == tuple(map(get_label_key, other))
        return NotImplemented

    __ne__ = object.__ne__  # This negates `__eq__`, unlike the method of `tuple`.

    def __hash__(self) -> int:
        return hash(self.keys)

    def __reduce__(self) -> tuple[object, ...]:
        state = {"force_exact": self.force_exact, "raw_floats": self.raw_floats}
        return type(self), (tuple(self), self.axis_name, self.is_default), state

    def __str__(self) -> str:
        return "{" + join_texts(map(format_label_text, self), len(self)) + "}"

    def __repr__(self) -> str:
        items = join_texts(map(quote_value, self), len(self), 50)
        return f"({items}{',' if len(self) == 1 else ''})"
