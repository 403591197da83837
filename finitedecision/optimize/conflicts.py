"""The dominated pairs and triples of points of a Minkowski sum.

A move replaces a point by another of its set, and its gain is their difference. Points of distinct
sets have a dominated sum if they have moves whose total gain is nonnegative and not zero.
"""

import operator
from functools import reduce

import numpy as np

from finitedecision.arithmetic.types import IndexArray, NumberArray
from finitedecision.optimize.dominance_filter import KEY_BITS, IntegerArray, find_lower_sets
from finitedecision.optimize.double_description import BitSets

_MAX_TRACKED_MOVES = 160
_MAX_MOVES = 300


def _bound_gains(differences: NumberArray) -> IntegerArray:
    """Return by coordinate lower bounds on the scaled `differences`, and last on their totals."""
    max_bits = KEY_BITS - (3 * differences.shape[1]).bit_length()
    shifts = [max(x.bit_length() - max_bits, 0) for x in differences.max(axis=0).tolist()]
    gains = (differences >> np.array(shifts)).astype(np.int64).T
    return np.concatenate([gains, gains.sum(axis=0, keepdims=True)])


def tabulate_conflicts(points: NumberArray, sizes: IndexArray) -> BitSets:
    """Find dominated pairs and triples among the `points` of consecutive sets of `sizes` ≥ 2.

    The points are numbered from 1, backwards from the last. At (i, j), bit k − 1 is set only if
    the sum of the points i > j > k is dominated, or for j = 0 that of i > k. The table covers only
    the low numbers, and fewer of them for the tracked points j and k than for i.
    """
    points, sizes = points[::-1], sizes[::-1]
    move_counts, stops = (sizes * (sizes - 1)).cumsum(), sizes.cumsum()
    tracked_count = int(((move_counts <= _MAX_TRACKED_MOVES) & (stops <= 64)).sum())
    if tracked_count < 2:
        return np.zeros((1, 1), dtype=np.uint64)
    # A set is identified by its first point. The moves are sorted by source.
    set_starts = (stops - sizes).repeat(sizes * (move_counts <= _MAX_MOVES))
    is_move = (set_starts[:, None] == set_starts) & ~np.eye(len(set_starts), dtype=bool)
    sources, targets = is_move.nonzero()
    gains, count = _bound_gains(points[sources] - points[targets]), move_counts[tracked_count - 1]

    # The second move is a tracked move of a set with lower numbers, or none.
    first_starts = set_starts[sources]
    second_starts = np.concatenate([[-1], first_starts[:count]])
    first, second = (first_starts[:, None] > second_starts).nonzero()
    second_gains = np.concatenate([gains[:, :1] * 0, gains[:, :count]], axis=1)
    second_gains[-1] -= 1  # The total gain must be positive.
    pair_gains = gains.take(first, axis=1) + second_gains.take(second, axis=1)

    # Each move of a third point has the bit of that point, in a word of its own.
    words = targets[:count] - first_starts[:count]
    unit_sets = np.zeros((count, words.max() + 1), dtype=np.uint64)
    unit_sets[np.arange(count), words] = np.uint64(1) << sources[:count].astype(np.uint64)
    third_sets = find_lower_sets(-gains[:, :count], unit_sets, pair_gains)
    table = np.zeros((len(sources), count + 1), dtype=np.uint64)
    table[first, second] = reduce(operator.or_, third_sets.T)
    lower_points: BitSets = ~(~np.uint64(0) << first_starts.astype(np.uint64))
    table &= lower_points[:, None]
    table[:, 1:] &= lower_points[:count]

    move_starts = sources.searchsorted(np.arange(len(set_starts)))
    table = np.bitwise_or.reduceat(table, move_starts)
    table = np.bitwise_or.reduceat(table, [0, *move_starts[: stops[tracked_count - 1]] + 1], axis=1)
    return np.concatenate([table[:1] * 0, table])
