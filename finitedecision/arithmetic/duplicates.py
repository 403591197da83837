"""Exact detection of repeated keys and repeated rows."""

from collections.abc import Hashable, Iterable
from itertools import count

import numpy as np

from finitedecision.arithmetic.types import IndexArray, NumberArray


def find_first_equal_keys(keys: Iterable[Hashable]) -> IndexArray:
    """Return, for each of `keys`, the index of the first that equals it."""
    indices: dict[Hashable, int] = {}
    return np.fromiter(map(indices.setdefault, keys, count()), dtype=np.intp)


def find_first_equal_rows(rows: NumberArray) -> IndexArray:
    """Return, for each of `rows`, the index of the first that equals it."""
    return find_first_equal_keys(zip(*rows.T.tolist(), strict=True))
