"""The exact Pareto filter of integer points."""

import operator
from contextlib import suppress
from functools import reduce

import numpy as np
from numpy.typing import NDArray
lazy import moocore

from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray
from finitedecision.optimize.double_description import BitSets, pack_bits

type IntegerArray = NDArray[np.int64]

KEY_BITS = 62
"""The maximum bit length of a coordinate."""

_BLOCK_SIZE = 512
"""The comparisons with a block fill eight words, whose eight flags fill one."""
_MAX_SMALL_WORK = 30_000
"""The points times the cubed dimension up to which one call of moocore is quickest."""
_SAMPLE_STEP = 61
_UNIT_SETS = pack_bits(np.eye(_BLOCK_SIZE, dtype=bool))
_MIN_NORMAL_BITS = 1 << 52
"""From this integer on, the order of integers is that of the normal floats with the same bits."""


def compute_dense_ranks(points: NumberArray) -> NDArray[np.int32]:
    """Replace each entry of `points` by its dense rank within its column."""
    ranks = np.zeros(points.shape, dtype=np.int32)
    for column, column_ranks in zip(points.T, ranks.T, strict=True):
        order = np.arange(len(column))
        with suppress(OverflowError):  # After a float sort, the exact merge sort is linear.
            order = column.astype(float).argsort()
        order = order[column[order].argsort(kind="stable")]
        values = column[order]
        column_ranks[order[1:]] = np.cumsum(values[1:] != values[:-1])
    return ranks


def compare_componentwise(left_points: NumberArray, right_points: NumberArray) -> BoolArray:
    """Return the mask of (i, j) with `left_points[i]` ≤ `right_points[j]` in every column."""
    mask = np.ones((len(left_points), len(right_points)), dtype=bool)
    for left_column, right_column in zip(left_points.T, right_points.T, strict=True):
        mask &= left_column[:, None] <= right_column
    return mask


def find_lower_sets(points: IntegerArray, unit_sets: BitSets, queries: IntegerArray) -> BitSets:
    """For each column of `queries`, unite the `unit_sets` of the columns of `points` at most it."""
    order = points.argsort(axis=1)
    # By coordinate and i, the set of the i lowest points.
    prefix_sets = np.zeros((len(order), order.shape[1] + 1, unit_sets.shape[1]), dtype=np.uint64)
    np.bitwise_or.accumulate(unit_sets.take(order, axis=0), axis=1, out=prefix_sets[:, 1:])
    lower_sets = (
        sets.take(values.take(ids).searchsorted(query, "right"), axis=0)
        for sets, values, ids, query in zip(prefix_sets, points, order, queries, strict=True)
    )
    return np.asarray(reduce(operator.iand, lower_sets))


def _mask_undominated_queries(queries: IntegerArray, count: int) -> BoolArray:
    """Mask the distinct columns of `queries` that none of the first `count` dominates."""
    lower_sets = find_lower_sets(queries[:, :count], _UNIT_SETS, queries)
    lower_sets[:count] ^= _UNIT_SETS[:count]
    return np.asarray(lower_sets.astype(bool).view(np.uint64)[:, 0] == 0)


def _apply_moocore(columns: IntegerArray) -> BoolArray:
    """Mask the undominated `columns` by a filter that only compares floats, here their bits."""
    floats = (columns + _MIN_NORMAL_BITS).view(float).T
    return np.asarray(moocore.is_nondominated(floats, keep_weakly=True))


def _partition_points(ranks: NDArray[np.int16], ids: IndexArray) -> list[IndexArray]:
    """Split the columns `ids` of `ranks` into the leaves of a k-d tree, all full but the last."""
    if len(ids) <= _BLOCK_SIZE:
        return [ids]
    sample = ranks.take(ids[:: len(ids) // 32], axis=1)
    values = ranks[(sample.max(axis=1) - sample.min(axis=1)).argmax()].take(ids)
    middle = -(-len(ids) // _BLOCK_SIZE) // 2 * _BLOCK_SIZE
    ids = ids.take(values.astype(np.int32).argpartition(middle))
    return _partition_points(ranks, ids[:middle]) + _partition_points(ranks, ids[middle:])


def _mask_undominated(columns: IntegerArray) -> BoolArray:
    """Mask the undominated `columns`, which must be distinct.

    Beyond three coordinates, a k-d tree splits the points into blocks. A block is compared, in bit
    sets, with only the points that are above its lower corner.
    """
    dimension, count = columns.shape
    if dimension == 3:
        return _apply_moocore(columns)
    if count <= _BLOCK_SIZE:
        return _mask_undominated_queries(columns, count)
    # The tree uses ranks among a sample, which adapt to any scale and to repeated values.
    ranks: NDArray[np.int16] = np.empty(columns.shape, dtype=np.int16)
    for column, row in zip(columns, ranks, strict=True):
        sample = np.sort(column[:: max(_SAMPLE_STEP, count >> 10)])
        row[:] = sample[1:][sample[1:] != sample[:-1]].searchsorted(column)
    blocks = _partition_points(ranks, np.arange(count))
    order = np.concatenate([*blocks, blocks[-1][:1].repeat(-count % _BLOCK_SIZE)])
    columns = columns.take(order, axis=1)
    ranks = ranks.take(order, axis=1).reshape(dimension, -1, _BLOCK_SIZE)
    ids = np.arange(len(order)).reshape(-1, _BLOCK_SIZE)
    is_front, upper_corners = ids < count, np.asarray(ranks.max(axis=2))
    for block, corner in enumerate(np.asarray(ranks.min(axis=2)).T[:, :, None]):
        if not len(block_ids := ids[block].compress(is_front[block])):
            continue
        is_front[block] = False
        neighbors = (upper_corners >= corner).all(axis=0).nonzero()[0]
        is_query = (ranks.take(neighbors, axis=1) >= corner[:, None]).all(axis=0)
        is_query &= is_front.take(neighbors, axis=0)
        query_ids = ids.take(neighbors, axis=0).take(is_query.ravel().nonzero()[0])
        query_ids = np.concatenate([block_ids, query_ids])
        queries = columns.take(query_ids, axis=1)
        is_front.ravel()[query_ids] = _mask_undominated_queries(queries, len(block_ids))
    mask = np.zeros(count, dtype=bool)
    mask[order.compress(is_front.ravel())] = True
    return mask


def _sweep_plane(columns: IntegerArray) -> tuple[IndexArray, BoolArray]:
    """Apply `find_pareto_front` to two coordinates. The merge sort is quick on sorted runs."""
    order = columns[0].argsort(kind="stable")
    last = columns[-1][order]
    order = order[last == np.minimum.accumulate(last)]
    first, last = columns[0][order], columns[-1][order]
    is_first_new, is_last_new = np.ones((2, len(order) + 1), dtype=bool)
    is_first_new[1:-1], is_last_new[1:-1] = first[1:] != first[:-1], last[1:] != last[:-1]
    is_new = is_first_new | is_last_new
    ends = is_new.nonzero()[0]
    mask = (is_last_new[ends[:-1]] & is_first_new[ends[1:]]).repeat(ends[1:] - ends[:-1])
    return order[mask], is_new[:-1][mask]


def find_pareto_front(columns: IntegerArray, radices: IntegerArray) -> tuple[IndexArray, BoolArray]:
    """Return the indices of the undominated `columns`, of nonnegative `KEY_BITS` entries.

    The mask is false at a column that repeats the previous one. Repeats are found unless the
    columns are few. `radices` hash the columns, best if they are odd and exceed their coordinates.
    """
    dimension, count = columns.shape
    if dimension <= 2:
        return _sweep_plane(columns)
    if count * dimension**3 <= _MAX_SMALL_WORK:
        order = _apply_moocore(columns).nonzero()[0]
        return order, np.ones(len(order), dtype=bool)
    hashes = np.einsum("d,dn->n", radices[:-1].cumprod(), columns[1:]) + columns[0]
    order, is_new = hashes.argsort(), np.ones(count, dtype=bool)
    sorted_columns, hashes = columns.take(order, axis=1), hashes[order]
    (sorted_columns[:, 1:] != sorted_columns[:, :-1]).any(axis=0, out=is_new[1:])
    if (is_new[1:] & (hashes[1:] == hashes[:-1])).any():  # Distinct columns have equal hashes.
        sorted_columns = columns.take(order := np.lexsort(columns), axis=1)
        (sorted_columns[:, 1:] != sorted_columns[:, :-1]).any(axis=0, out=is_new[1:])
    if is_new.all():
        mask = _mask_undominated(sorted_columns)
    else:
        mask = _mask_undominated(sorted_columns.compress(is_new, axis=1))[is_new.cumsum() - 1]
    return order.compress(mask), is_new.compress(mask)
