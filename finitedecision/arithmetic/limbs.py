"""Conversion between nonnegative integers and their limbs, least significant first."""

from collections.abc import Iterator
from itertools import repeat
from typing import Literal

import numpy as np

from finitedecision.arithmetic.types import IndexArray, NumberArray, ObjectArray

_BYTE_ORDERS: Iterator[Literal["little"]] = repeat("little")


def get_bit_lengths(integers: ObjectArray) -> IndexArray:
    """Return the bit length of each of the Python `integers`."""
    return np.fromiter(map(int.bit_length, integers.flat), int).reshape(integers.shape)


def split_into_limbs(integers: NumberArray, bit_count: int, limb_bytes: int) -> NumberArray:
    """Return the limbs of `integers` below 2**`bit_count`, along a new first axis.

    The result is a view of overlapping int64 words. The caller must mask each to its limb, and the
    last one to `bit_count`.
    """
    if bit_count <= 64:
        size, chunks = 8, [integers.astype("<u8").tobytes()]
    else:
        size = -(-bit_count // 8)
        chunks = list(map(int.to_bytes, integers.ravel().tolist(), repeat(size), _BYTE_ORDERS))
    chunks.append(bytes(8))
    shape = -(-bit_count // (8 * limb_bytes)), integers.size
    words = np.ndarray(shape, "<i8", b"".join(chunks), strides=(limb_bytes, size))
    return words.reshape(len(words), *integers.shape)


def join_limbs(limbs: NumberArray, limb_bytes: int) -> ObjectArray:
    """Return the integer of each column of the int64 `limbs`, modulo the weight of the next limb.

    The limbs may be negative or exceed the base. Their carries are propagated in place.
    """
    carries, limb_bits = np.zeros_like(limbs[0]), np.int64(8 * limb_bytes)
    for row in limbs:
        row += carries
        np.right_shift(row, limb_bits, carries)
    fields = np.ndarray(limbs.T.shape, f"V{limb_bytes}", limbs, strides=limbs.T.strides)
    chunks = fields.copy().view(f"V{limb_bytes * len(limbs)}").ravel().tolist()
    return np.fromiter(map(int.from_bytes, chunks, _BYTE_ORDERS), dtype=object, count=len(chunks))
