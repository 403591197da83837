"""Vectors of numbers that are indexed by label."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, Generic, Self, TypeGuard, TypeVar, cast, overload

import numpy as np
from numpy.typing import DTypeLike
lazy import pandas as pd

from finitedecision.arithmetic.formatting import format_label_text, format_short_number
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import is_exact
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import FloatArray, NumberArray
from finitedecision.containers.base import Block, Result
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError

# Variance inference would make `Vector` invariant, because its methods return new lists.
T_co = TypeVar("T_co", covariant=True, default=Fraction | float | ExactReal)

_AXIS_SYMBOLS = {"parameter": "θ", "outcome": "x"}


def _is_equal_after_parsing(raw_value: object, value: object) -> bool:
    if value == raw_value:
        return True
    with suppress(InputError):
        return value == parse_number(raw_value)
    return False


def _is_series(data: object) -> TypeGuard[pd.Series]:
    return hasattr(data, "items") and getattr(data, "ndim", None) == 1


def is_equal_sequence(other: object, values: Sequence[object]) -> bool:
    """Return whether `other` parses to `values`, or `NotImplemented` if it is not a sequence."""
    if not isinstance(other, (list, tuple, range)):
        return NotImplemented  # type: ignore[no-any-return]
    return len(other) == len(values) and all(map(_is_equal_after_parsing, other, values))


class Values[T](tuple[T, ...]):
    """The values of a vector, as both `v.values` (like pandas) and `v.values()` (like a dict)."""

    def __call__(self) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return is_equal_sequence(other, self)

    __ne__, __hash__ = object.__ne__, tuple.__hash__

    def tolist(self) -> list[T]:
        """Return the values as a list."""
        return list(self)


class Vector(Result, Generic[T_co]):
    """Like a read-only pandas `Series`: indexing takes a label, and iteration yields values.

    A value is a `Fraction`, a float or an `ExactReal`, unless a subclass narrows its type.

    >>> import finitedecision as fd
    >>> risks = fd.risk(fd.Problem(fd.binomial(1, [0, "1/2"]), fd.squared_error()), [0, 1])
    >>> risks[0.5], max(risks)
    (Fraction(1, 4), Fraction(1, 4))
    """

    labels: Labels
    array: NumberArray
    name: str

    def __init__(self, labels: Labels, array: NumberArray, name: str = "value") -> None:
        array = array.view()
        array.flags.writeable = False
        self._set_attributes(labels=labels, array=array, name=name, exact=is_exact(array))

    def generate_copies(self, arrays: NumberArray) -> Iterator[Self]:
        """Generate a copy with each row of `arrays` as its array. No property may be cached yet."""
        arrays.flags.writeable = False
        cls, attributes = type(self), vars(self)
        for array in arrays:
            vector = object.__new__(cls)
            object.__setattr__(vector, "__dict__", {**attributes, "array": array})
            yield vector

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set_attributes(**state)
        if "array" in state:  # A subclass may compute it on first use.
            self.array.flags.writeable = False

    def __getitem__(self, label: object) -> T_co:
        value: T_co = self.array.item(self.labels.get_index(label))
        return value

    @overload
    def get(self, label: object) -> T_co | None: ...
    @overload
    def get[D](self, label: object, default: D) -> T_co | D: ...
    def get(self, label: object, default: object = None) -> object:
        """Return the value at `label`, or `default` if the label is unknown."""
        return self[label] if label in self.labels else default

    def __contains__(self, label: object) -> bool:
        return label in self.labels

    def __iter__(self) -> Iterator[T_co]:
        values: list[T_co] = self.array.tolist()
        return iter(values)

    def __reversed__(self) -> Iterator[T_co]:
        yield from self.array[::-1].tolist()

    def __len__(self) -> int:
        return len(self.labels)

    def keys(self) -> Labels:
        """Return the labels."""
        return self.labels

    def items(self) -> list[tuple[Any, T_co]]:
        """Return the pairs (label, value)."""
        return list(zip(self.labels, self, strict=True))

    @property
    def index(self) -> Labels:
        """The labels."""
        return self.labels

    @property
    def values(self) -> Values[T_co]:
        """The values, in the order of the labels."""
        return Values(self)

    def tolist(self) -> list[T_co]:
        """Return the values as a list."""
        values: list[T_co] = self.array.tolist()
        return values

    def to_dict(self) -> dict[Any, T_co]:
        """Return a dictionary from each label to its value."""
        return dict(self.items())

    def _apply_reduction(self, method: str, *arguments: object, **options: object) -> T_co:
        values = self.to_numpy(object if self.exact else float)
        aggregate = getattr(values, method)(*arguments, **options)
        return cast(T_co, aggregate.item() if isinstance(aggregate, np.generic) else aggregate)

    # `np.max(v)`, `np.min(v)` and `np.sum(v)` delegate to these methods, and so are exact.
    def max(self, *arguments: object, **options: object) -> T_co:
        """Return the maximum value. The arguments are those of `numpy.ndarray.max`."""
        return self._apply_reduction("max", *arguments, **options)

    def min(self, *arguments: object, **options: object) -> T_co:
        """Return the minimum value. The arguments are those of `numpy.ndarray.min`."""
        return self._apply_reduction("min", *arguments, **options)

    def sum(self, *arguments: object, **options: object) -> T_co:
        """Return the sum of the values. The arguments are those of `numpy.ndarray.sum`."""
        return self._apply_reduction("sum", *arguments, **options)

    def idxmax(self) -> Any:
        """Return the first label with the maximum value."""
        return self.labels[self.array.argmax()]

    def idxmin(self) -> Any:
        """Return the first label with the minimum value."""
        return self.labels[self.array.argmin()]

    @overload
    def to_numpy(self) -> FloatArray: ...
    @overload
    def to_numpy(self, dtype: DTypeLike) -> NumberArray: ...
    def to_numpy(self, dtype: DTypeLike = float) -> NumberArray:
        """Return the values as an array of `dtype`. With `object`, exact values are not rounded."""
        try:
            return self.array.astype(dtype)
        except OverflowError:
            raise InputError("a value is too large for a float: use to_numpy(object)") from None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> FloatArray:
        return self.to_numpy(float if dtype is None else dtype)

    def to_pandas(self) -> pd.Series:
        """Return a `Series`, with exact values as `Fraction`s."""
        return tabulate_vectors({self.name: self}).to_pandas()[self.name]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (Vector, Mapping)) or _is_series(other):
            items = list(other.items())
            is_equal = operator.eq if isinstance(other, Vector) else _is_equal_after_parsing
            indices = {self.labels.find_index(label) for label, _ in items} - {None}
            has_same_labels = len(items) == len(indices) == len(self)
            return has_same_labels and all(is_equal(value, self[label]) for label, value in items)
        if isinstance(other, np.ndarray) and other.ndim:
            # A NumPy Boolean has `.all()`, as the result of comparing two arrays does.
            return cast(bool, np.bool_(is_equal_sequence(list(other), self.values)))
        return is_equal_sequence(other, self.values)

    def __hash__(self) -> int:
        return hash(frozenset(zip(self.labels.keys, self, strict=True)))

    def _sympy_(self) -> Expression:
        return convert_to_sympy(tuple(self))

    def inline(self) -> str:
        """Format the vector on one line."""
        entries = (
            f"{format_label_text(label)}: {format_short_number(self.array.item(index))}"
            for index, label in enumerate(self.labels)
        )
        return "{" + join_texts(entries, len(self)) + "}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.inline()})"

    def build_explanation(self) -> list[Block]:
        return [tabulate_vectors({self.name: self})]


def tabulate_vectors(vectors: Mapping[str, Vector[object]], caption: str = "") -> Table:
    """Build a table with one column for each of `vectors`, which must have the same labels."""
    arrays = [vector.array for vector in vectors.values()]
    labels = next(iter(vectors.values())).labels
    corner = _AXIS_SYMBOLS.get(labels.axis_name, labels.axis_name)
    return Table(corner, labels, list(vectors), lambda i, j: arrays[j].item(i), caption=caption)
