"""Repeated exact products of one matrix of long integers with a few vectors, in BLAS.

Integers are split into limbs of 16 bits. A sum of up to 2²¹ products of limbs is exact in float64.
"""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.limbs import join_limbs, split_into_limbs
from finitedecision.arithmetic.types import NumberArray, ObjectArray

_LIMB_BITS, _WORD_LIMBS = 16, 4
_MAX_TERMS = 2**21
_MIN_ENTRIES, _MIN_LONG_TERMS = 500, 8
"""A smaller matrix, or a narrower one of long entries, is multiplied faster as Python integers."""
_MAX_LIMBS = 2**27
"""A bound on memory, since every entry is padded to the length of the longest."""


def _count_limbs(integers: NumberArray) -> int:
    return int(integers.max()).bit_length() // _LIMB_BITS + 1


def _convert_to_limbs(integers: NumberArray, limb_count: int) -> NumberArray:
    return split_into_limbs(integers, limb_count * _LIMB_BITS, 2).astype(np.uint16, order="C")


class LimbMatrix(NamedTuple):
    """A matrix of nonnegative integers: its limbs along the first of three axes, or its entries."""

    array: NumberArray

    @classmethod
    def from_integers(cls, integers: NumberArray) -> LimbMatrix:
        """Convert a matrix of int64 or of Python integers."""
        if integers.size >= _MIN_ENTRIES and max(integers.shape) <= _MAX_TERMS:
            limb_count = _count_limbs(integers)
            is_faster = limb_count <= _WORD_LIMBS or min(integers.shape) >= _MIN_LONG_TERMS
            if is_faster and limb_count * integers.size <= _MAX_LIMBS:
                return cls(_convert_to_limbs(integers, limb_count))
        return cls(np.asarray(integers, dtype=object))

    def transpose(self) -> LimbMatrix:
        """Return the transpose, which shares the array."""
        return LimbMatrix(self.array.mT)

    def shift_right(self, max_bits: int) -> tuple[LimbMatrix, int]:
        """Return the entries shifted by as many of `max_bits` as need no copy, and that count."""
        limb_count = min(max(max_bits, 0) // _LIMB_BITS, len(self.array) - 1)
        if self.array.ndim == 2:
            return self, 0
        return LimbMatrix(self.array[limb_count:]), limb_count * _LIMB_BITS

    def multiply_rows(self, rows: ObjectArray) -> ObjectArray:
        """Return the nonnegative `rows` times this matrix."""
        if self.array.ndim == 2:
            return np.asarray(rows.dot(self.array))
        limbs, limb_count = self.array, _count_limbs(rows)
        row_limbs = _convert_to_limbs(rows, limb_count).reshape(-1, rows.shape[1]).astype(float)
        # Two further limbs hold the carries. `_MAX_LIMBS` keeps each sum below 2⁵⁹.
        sums = np.zeros((limb_count + len(limbs) + 2, len(rows) * limbs.shape[2]), dtype=np.int64)
        for index, limb in enumerate(limbs):
            products = row_limbs @ limb.astype(float)
            sums[index : index + limb_count] += products.astype(np.int64).reshape(limb_count, -1)
        return join_limbs(sums, 2).reshape(len(rows), -1)
