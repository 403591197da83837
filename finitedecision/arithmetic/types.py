"""Type aliases for numbers, arrays and raw input."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from finitedecision.arithmetic.reals import ExactReal

type FloatArray = NDArray[np.float64]
type IndexArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]
type SignArray = NDArray[np.int8]
"""An array of -1, 0 and 1."""

type ObjectArray = NDArray[np.object_]
"""An exact array, of Python integers or `Fraction`s."""

type NumberArray = NDArray[Any]
"""An `ObjectArray` in exact mode, and a `FloatArray` in float mode.

The mode is known only at run time. A union of the two would make a type checker reject the sum of
two arrays that have the same mode.
"""

type Number = Fraction | float
"""A `Fraction` in exact mode, and a float in float mode. An infinity is a float in both."""

type Real = Number | ExactReal

type Label = Hashable
"""The label of a parameter, an outcome or an action."""

type RawVector = Sequence[object] | NumberArray
"""Entries in label order that are not yet parsed."""

type RawTable = Sequence[RawVector] | NumberArray

type RawFloats = Mapping[Fraction, float]
"""The floats that were rounded to fractions, such as 0.30000000000000004 for 3/10."""

type NumberLike = SupportsFloat | str
"""An integer, a float, a `Fraction`, a `Decimal`, a NumPy or SymPy scalar, or text like "1/3"."""

type LabelsLike = Iterable[Label]

# The entries are `object`, since a type checker infers `list[object]` for `[0, "1/2"]`.
type VectorLike = Iterable[object]
"""A sequence, an array, a mapping, a `Vector` or a pandas `Series` of `NumberLike` entries."""

type TableLike = Iterable[object]
"""A sequence or a mapping of `VectorLike` rows, a two-dimensional array, or a `DataFrame`."""
