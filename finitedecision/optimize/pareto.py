"""The Pareto front of a Minkowski sum, by dynamic programming (Nemhauser and Ullmann 1969).

Every partial sum of an undominated sum is undominated. Each stage therefore adds one set, and
skips the choices that contain a dominated pair or triple of points. Every few stages, a filter
drops the dominated partial sums, and merges equal ones.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray, ObjectArray
from finitedecision.optimize.conflicts import tabulate_conflicts
from finitedecision.optimize.dominance_filter import (
    KEY_BITS,
    IntegerArray,
    compute_dense_ranks,
    find_pareto_front,
)
from finitedecision.optimize.double_description import BitSets, concatenate_ranges
from finitedecision.optimize.point_sets import PointSets
lazy from finitedecision.optimize.branch_and_bound import find_bounded_sum

_MAX_BATCH_ENTRIES = 1 << 20
_MIN_FILTER_SIZE = 200
_FILTER_GROWTH = 4
"""The factor by which the partial sums grow between two filters."""
_MAX_UNFILTERED_SET_SIZE = 16
_MIN_CONFLICT_WORK = 1_000_000
"""The choices times the squared dimension from which dominated triples are worth finding."""
_MAX_LIMB_COUNT = 3
"""Longer sums are quicker as Python integers."""
_LIMB_BITS = 39
"""An int64 holds the sum of 2**24 such limbs, or one limb and a rank below 2**24."""


class _Layer(NamedTuple):
    """The edges into the nodes of one stage. An edge adds a point to the sum of its parent."""

    set_id: int
    parents: IndexArray
    labels: NumberArray
    starts: IndexArray | None = None
    """The first edge of each node and the edge count, unless each node has one edge."""


def _split_into_limbs(points: NumberArray, totals: list[int]) -> tuple[NumberArray, IntegerArray]:
    """Return `points` by limb, coordinate and point, and the bit widths of the lower limbs.

    The most significant limb is first. `totals` bounds the sums of each coordinate.
    """
    excess, no_widths = [max(t.bit_length() - KEY_BITS, 0) for t in totals], np.zeros(0, np.int64)
    if not 0 < max(excess) <= (_MAX_LIMB_COUNT - 1) * _LIMB_BITS:
        return points.T[None].astype(object if any(excess) else np.int64, order="C"), no_widths
    shifts = np.maximum(excess - np.arange(0, max(excess) + _LIMB_BITS, _LIMB_BITS)[:, None], 0)
    widths, limbs = shifts[:-1] - shifts[1:], points.T.astype(object) >> shifts[..., None]
    limbs[1:] &= (1 << widths[..., None]) - 1
    return limbs.astype(np.int64, order="C"), widths


def _compute_keys(sums: NumberArray, widths: IntegerArray) -> IntegerArray:
    """Propagate the carries of `sums`, and return keys of the same order in each coordinate."""
    if sums.dtype == object:
        return compute_dense_ranks(sums[0].T).T.astype(np.int64, order="C")
    for index in reversed(range(len(widths))):
        sums[index] += sums[index + 1] >> widths[index, :, None]
        sums[index + 1] &= (1 << widths[index, :, None]) - 1
    keys: IntegerArray = sums[0].copy() if len(widths) else sums[0]
    for index, axis in zip(*widths.nonzero(), strict=True):
        sorted_key = np.sort(key := keys[axis])
        if (is_new := sorted_key[1:] != sorted_key[:-1]).all():
            continue
        order = key.argsort()
        key[order[0]], key[order[1:]] = 0, is_new.cumsum() << _LIMB_BITS
        key |= sums[index + 1, axis]
    return keys


def _enumerate_paths(
    layers: list[_Layer], nodes: IndexArray, default_labels: NumberArray
) -> Iterator[IndexArray]:
    """Yield rows of the labels on each path to `nodes` of the last layer.

    The column `default_labels` has the labels of the sets without a layer.
    """
    max_count = _MAX_BATCH_ENTRIES // (len(default_labels) + 16) + 1
    stack = [(len(layers), nodes, default_labels)]
    while stack:
        depth, nodes, paths = stack.pop()
        if depth == len(layers) and len(nodes) <= max_count:
            paths = default_labels.repeat(len(nodes), axis=1)
        while depth and len(nodes) <= max_count:
            set_id, parents, labels, starts = layers[depth := depth - 1]
            if starts is not None:
                sizes = starts[nodes + 1] - starts[nodes]
                paths = paths.repeat(sizes, axis=1)
                nodes = concatenate_ranges(starts[nodes], sizes)
            paths[set_id], nodes = labels.take(nodes), parents.take(nodes)
        if len(nodes) <= max_count:
            yield paths.T.astype(np.intp)
        else:
            middle = len(nodes) // 2
            stack += [(depth, nodes[p], paths[:, p]) for p in (slice(middle, None), slice(middle))]


def _enumerate_completions(
    point_sets: list[ObjectArray], depth: int, partial_sum: ObjectArray
) -> Iterator[list[int]]:
    """Yield the undominated completions of `partial_sum`, testing each by branch and bound."""
    augmented_sets = [np.column_stack([points, points.sum(axis=1)]) for points in point_sets]
    stack: list[tuple[list[int], ObjectArray]] = [([], partial_sum)]
    while stack:
        choices, partial_sum = stack.pop()
        index = depth + len(choices)
        if index == len(point_sets):
            yield choices
            continue
        for choice, extended_sum in enumerate(partial_sum + point_sets[index]):
            upper_bounds = np.array([*extended_sum, sum(extended_sum) - 1], dtype=object)
            if find_bounded_sum(augmented_sets[: index + 1], upper_bounds) is None:
                stack.append(([*choices, choice], extended_sum))


class ParetoSearch:
    """Lists the labels of each choice of one point from each of `sets` with an undominated sum."""

    def __init__(self, sets: PointSets) -> None:
        is_valid = sets.mask_undominated()
        points = (sets.points - sets.points.min(axis=1, keepdims=True)) * is_valid[:, :, None]
        extents, sizes = points.max(axis=1), is_valid.sum(axis=1)
        totals, is_varying = extents.sum(axis=0), extents > 0
        # The fronts grow later if the sets that vary in few coordinates, or by much, come first.
        proportions = np.asarray(extents / (totals + 1), dtype=float)
        order = np.lexsort((-proportions.sum(axis=1), is_varying.sum(axis=1)))
        order = order[sizes[order] > 1]
        labels = sets.labels.astype(np.min_scalar_type(sets.labels.max()))
        self._default_labels = labels[np.arange(len(sizes)), is_valid.argmax(axis=1), None]
        is_valid, sizes = is_valid[order], sizes[order]
        self._points, self._labels = points[order][is_valid], labels[order][is_valid]
        self._order, self._starts = order.tolist(), [0, *sizes.cumsum().tolist()]
        self._is_varying = np.logical_or.accumulate(is_varying[order])
        self._limbs, self._widths = _split_into_limbs(self._points, totals.tolist())
        self._radices = np.array([(total + 1) % 2**63 | 1 for total in totals.tolist()])
        self._table: BitSets = np.zeros((1, 1), dtype=np.uint64)
        if len(totals) > 2 and math.prod(sizes.tolist()) * len(totals) ** 2 >= _MIN_CONFLICT_WORK:
            self._table = tabulate_conflicts(self._points, sizes).T.copy()
        self._sums = np.zeros((*self._limbs.shape[:2], 1), self._limbs.dtype)
        self._filtered_count = 1
        self._conflicts: BitSets | None = None
        """For each sum, the union of the `_table` columns of its points. Row 0 has their pairs."""
        self._layers: list[_Layer] = []

    def _find_front(self, sums: NumberArray, depth: int) -> tuple[IndexArray, BoolArray]:
        """Filter `sums` of the sets up to `depth`, in the coordinates that vary."""
        keys, axes = _compute_keys(sums, self._widths), self._is_varying[depth]
        axes = axes if len(keys) > 2 and axes.any() else slice(None)
        return find_pareto_front(keys[axes], self._radices[axes])

    def _list_extensions(self, ids: IndexArray) -> tuple[IndexArray, IndexArray]:
        """List each pair of a point of `ids` and a sum that has no conflict with it."""
        count, numbers = self._sums.shape[2], len(self._points) - ids
        if self._conflicts is None or numbers[0] >= len(self._table):
            return ids.repeat(count), np.arange(count)[None].repeat(len(ids), axis=0).ravel()
        bits = np.uint64(1) << (numbers - 1).astype(np.uint64)
        indices = ((self._conflicts[0] & bits[:, None]) == 0).ravel().nonzero()[0]
        positions = indices // count
        return ids.take(positions), indices - positions * count

    def _update_conflicts(self, depth: int, ids: IndexArray, parents: IndexArray) -> None:
        """Set the conflicts to those of the sums `parents` with the points `ids` at `depth`."""
        max_number, next_number = (len(self._points) - i for i in self._starts[depth : depth + 2])
        if not next_number or max_number >= self._table.shape[1]:
            return
        numbers, old_conflicts = len(self._points) - ids, self._conflicts
        self._conflicts = conflicts = self._table[: next_number + 1].take(numbers, axis=1)
        if old_conflicts is not None:
            conflicts |= old_conflicts[: next_number + 1].take(parents, axis=1)
            if max_number < len(self._table):
                conflicts[0] |= old_conflicts.take(numbers * old_conflicts.shape[1] + parents)

    def _add_stage(self, depth: int, max_size: int) -> bool:
        """Add the set at `depth`, unless that gives over `max_size` sums."""
        start, stop = self._starts[depth : depth + 2]
        if len(ids := np.arange(start, stop)) > _MAX_UNFILTERED_SET_SIZE:
            ids = np.sort(ids[self._find_front(self._limbs[..., ids], depth)[0]])
        if len(ids) * self._sums.shape[2] > max_size:
            return False
        ids, parents = self._list_extensions(ids)
        sums, starts = self._sums.take(parents, axis=2), None
        sums += self._limbs.take(ids, axis=2)
        node_ids, node_parents, remaining_count = ids, parents, len(self._order) - depth - 1
        # The last stage is always filtered, so the one before it seldom needs to be.
        growth = _FILTER_GROWTH ** (1 if remaining_count > 1 else 3)
        if not remaining_count or len(ids) > min(
            max(_MIN_FILTER_SIZE, growth * self._filtered_count),
            max_size // (self._starts[depth + 2] - stop),
        ):
            edges, is_new = self._find_front(sums, depth)
            node_ids, node_parents = ids, parents = ids.take(edges), parents.take(edges)
            if not is_new.all():
                starts = np.concatenate([is_new, [True]]).nonzero()[0]
                edges, node_ids, node_parents = edges[is_new], ids[is_new], parents[is_new]
            sums, self._filtered_count = sums.take(edges, axis=2), len(edges)
        self._update_conflicts(depth, node_ids, node_parents)
        self._sums = sums
        self._layers.append(_Layer(self._order[depth], parents, self._labels.take(ids), starts))
        return True

    def add_stages(self, max_size: float = math.inf) -> bool:
        """Add sets while a stage has at most `max_size` sums, and all have a few times that.

        Return whether all sets are added. The storage limit applies too.
        """
        stage_limit = limits.HELD_RULES * min(max(200 // (len(self._order) + 1), 2), 10)
        stage_limit = min(stage_limit, 4 * limits.CELLS // self._sums[..., 0].size)
        budget = max_size * (1 if self._sums.dtype == object else 4)
        for depth in range(len(self._layers), len(self._order)):
            if not self._add_stage(depth, int(min(max_size, stage_limit, budget))):
                return False
            budget -= self._sums.shape[2]
        return True

    def bound_size(self) -> int:
        """Return an upper bound on the number of sums of any further stage."""
        sizes: list[int] = np.diff(self._starts[len(self._layers) :]).tolist()
        return int(self._sums.shape[2]) * math.prod(sizes)

    def generate_choices(self) -> Iterator[IndexArray]:
        """Yield arrays of choices. Past the storage limit, branch and bound completes the sums."""
        if self.add_stages():
            yield from _enumerate_paths(
                self._layers, np.arange(self._sums.shape[2]), self._default_labels
            )
            return
        depth = len(self._layers)
        point_sets = np.split(self._points.astype(object), self._starts[1:-1])
        for node, (point, *lower_limbs) in enumerate(x.T.astype(object) for x in self._sums.T):
            for limb, width in zip(lower_limbs, self._widths, strict=True):
                point = (point << width) + limb
            for suffix in _enumerate_completions(point_sets, depth, point):
                labels = self._labels[np.add(self._starts[depth:-1], suffix)]
                for paths in _enumerate_paths(self._layers, np.array([node]), self._default_labels):
                    paths[:, self._order[depth:]] = labels
                    yield paths
