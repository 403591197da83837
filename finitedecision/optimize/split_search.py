"""Meet in the middle, in floats, for the search of `branch_and_bound`.

The partial sums of each half of the groups are listed, and two k-d trees match them. A sum costs a
few additions, where a node of `float_search` costs a linear program. The first coordinate of every
vector is a surrogate constraint, which keeps the lists short.
"""

import math
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.optimize.choices import Layout
from finitedecision.optimize.float_search import FloatSearch
from finitedecision.optimize.program import NO_INDICES

_INITIAL_CORE_SIZE = 32
_INITIAL_WIDTH = 512
_MAX_LIST_ENTRIES = 10_000_000
"""Bounds the memory: the floats of a list and its extensions, and the indices of its parents."""
_MAX_TRUNCATED_ENTRIES = 16_000_000
"""The work on lists that keep exceeding their width, which shows that the surrogate is weak."""
_MAX_TRUNCATIONS = 60
"""A list that exceeds its width at more groups is unlikely to fit the maximum width."""
_MAX_BATCH_ENTRIES = 100_000
_MAX_PAIRS_PER_SUM = 20
_MAX_TIES = 8
"""After this many candidates that leave the capacity as it is, a pass skips such candidates."""
_MAX_TOP_NODES = 32
_FANOUT = 4


class _Domain(NamedTuple):
    """Some columns, with the minimum of each group moved from their `vectors` into `offsets`."""

    columns: IndexArray
    layout: Layout
    vectors: FloatArray
    offsets: FloatArray

    def split_groups(self, slack: float) -> list[IndexArray]:
        """Halve the free groups by their estimated number of sums with a cost within `slack`.

        Adjacent groups often share constraints. Each half starts with its costliest groups.
        """
        layout, scores = self.layout, np.exp(self.vectors[0] * (-5 / slack))
        groups = np.flatnonzero(layout.group_sizes > 1)
        groups = groups[layout.orbits[layout.group_starts[groups]].argsort(kind="stable")]
        log_sizes = np.log(np.add.reduceat(scores, layout.group_starts))
        totals = log_sizes[groups].cumsum()
        is_first = 2 * totals - log_sizes[groups] < totals[-1:]
        halves = groups[is_first], groups[~is_first]
        return [half[log_sizes[half].argsort(kind="stable")] for half in halves]


class _SumList:
    """The partial sums of `groups` minus `capacity`: of those within `limit`, the least `width`."""

    def __init__(
        self,
        domain: _Domain,
        groups: IndexArray,
        capacity: FloatArray,
        limit: float,
        width: int,
        work_budget: float,
    ) -> None:
        self.sums, self.limit = (domain.offsets - capacity)[:, None], limit
        """Every partial sum with a violation below `limit` is listed."""
        self.truncation_count = self.truncated_entries = stored_count = 0
        self._levels: list[tuple[int, int, NDArray[np.int32]]] = []
        """By group: its first column, the parent count, and each sum's option × count + parent."""
        layout, previous_start, options = domain.layout, len(domain.columns), NO_INDICES
        starts, sizes = layout.group_starts[groups].tolist(), layout.group_sizes[groups].tolist()
        for start, size in zip(starts, sizes, strict=True):
            vectors = domain.vectors[:, start : start + size]
            bounds = self._compute_violations(vectors)
            if previous_start < start and layout.orbits[previous_start] == layout.orbits[start]:
                previous_ranks = layout.ranks[previous_start + options]
                bounds[layout.ranks[start : start + size, None] < previous_ranks] = np.inf
            indices = np.flatnonzero(bounds <= limit)
            if self.truncated_entries > work_budget or stored_count > _MAX_LIST_ENTRIES:
                width = min(width, _INITIAL_WIDTH)
            if len(indices) > width:
                self.truncation_count += 1
                self.truncated_entries += size * self.sums.size * (self.truncation_count > 2)
                order = (bounds := bounds.take(indices)).argpartition(width)
                indices, self.limit = indices[order[:width]], min(self.limit, bounds[order[width]])
            self._levels.append((start, self.sums.shape[1], indices.astype(np.int32)))
            options, parents = np.divmod(indices, self.sums.shape[1])
            self.sums = self.sums.take(parents, axis=1)
            self.sums += vectors.take(options, axis=1)
            previous_start, stored_count = start, stored_count + len(indices)
            if not len(indices):
                break

    def _compute_violations(self, vectors: FloatArray) -> FloatArray:
        """Return the largest coordinate of each of `vectors` plus each sum."""
        violations = np.empty((vectors.shape[1], self.sums.shape[1]))
        step = _MAX_BATCH_ENTRIES // self.sums.size + 1
        for i in range(0, len(violations), step):
            sums = vectors[:, i : i + step, None] + self.sums[:, None]
            np.maximum.reduce(sums, out=violations[i : i + step])
        return violations

    def get_columns(self, index: int) -> list[int]:
        """Return the columns of the domain that add up to the sum at `index`."""
        columns = []
        for start, parent_count, indices in reversed(self._levels):
            option, index = divmod(indices.item(index), parent_count)
            columns.append(start + option)
        return columns


class _Tree:
    """A k-d tree of `points`, split on coordinate 0, then by weighted extent above `floors`."""

    def __init__(
        self, points: FloatArray, floors: FloatArray, weights: FloatArray, depth: int
    ) -> None:
        count, minima = points.shape[1], np.maximum(points.min(axis=1), floors)
        extents = (points.max(axis=1) - minima) * weights
        order = np.append(points[0].argsort(), np.full(-count % _FANOUT**depth, count))
        for level in range(depth, 1, -1):
            coordinate, blocks = extents.argmax(), order.reshape(-1, _FANOUT**level)
            extents[coordinate] /= _FANOUT
            keys = np.append(points[coordinate], np.inf)[blocks]
            order = np.take_along_axis(blocks, keys.argsort(), axis=1).ravel()
        self.indices = order
        """The point of each leaf. The leaves that pad the tree are infinite."""
        blocks = order.reshape(-1, _FANOUT).T if depth else order[:, None]
        self.levels: list[FloatArray] = [points.take(blocks, axis=1, mode="clip")]
        """From the leaves up, the minima of the nodes, by coordinate, child and parent."""
        self.levels[0][:, blocks == count] = np.inf
        for level in range(depth, 0, -1):
            minima = self.levels[-1].min(axis=1)
            shape = (len(points), -1, _FANOUT) if level > 1 else (len(points), 1, -1)
            self.levels.append(minima.reshape(shape).mT.copy())


class SplitSearch:
    """Passes with growing lists, until one covers every choice within the capacity of `search`."""

    def __init__(self, search: FloatSearch, weights: FloatArray) -> None:
        self._search, self._layout, self._margin = search, search.layout, search.margin
        self._weights, self._vectors = weights, np.vstack([search.terms @ weights, search.terms.T])
        self.is_finished = False
        self.has_ties = False
        """Whether the search stopped at many choices that floats cannot tell from a solution."""

    def _extend_capacity(self, capacity: FloatArray) -> FloatArray:
        return np.append(capacity @ self._weights, capacity) + self._margin

    def _propagate(self, columns: IndexArray, capacity: FloatArray, limit: float) -> _Domain | None:
        """Remove the columns that violate `capacity` by more than `limit`, while some do."""
        group_count = len(self._layout.group_starts)
        while len((layout := self._layout.select_columns(columns)).group_starts) == group_count:
            vectors = self._vectors.take(columns, axis=1)
            minima = np.minimum.reduceat(vectors, layout.group_starts, axis=1)
            vectors -= minima.take(layout.group_ids, axis=1)
            offsets = minima.sum(axis=1)
            bounds = (vectors + (offsets - capacity)[:, None]).max(axis=0)
            if bounds.max() <= limit:
                return _Domain(columns, layout, vectors, offsets)
            columns = columns[bounds <= limit]
        return None

    def _match_lists(
        self, domain: _Domain, lists: list[_SumList], capacity: FloatArray
    ) -> Generator[IndexArray, None, FloatArray | float]:
        """Yield the feasible pairs of sums, depth first. Return a capacity that misses none.

        That is -∞ if the trees separate too few pairs.
        """
        sums = [half.sums for half in lists]
        sums[0] += capacity[:, None]
        sums[1] += (capacity - domain.offsets)[:, None]
        size = max(sums[0].shape[1], sums[1].shape[1], _MAX_TOP_NODES)
        depth = math.ceil(math.log(size / _MAX_TOP_NODES, _FANOUT))
        weights = np.append(1, self._weights + 0.05 / len(self._weights))
        first, second = (
            _Tree(sums[i], capacity - sums[1 - i].max(axis=1), weights, depth) for i in (0, 1)
        )
        fixed_columns = domain.layout.group_starts[domain.layout.group_sizes == 1].tolist()
        max_batch_size = _MAX_BATCH_ENTRIES // (_FANOUT**2 * len(capacity)) + 1
        max_pair_count = _MAX_PAIRS_PER_SUM * max(size, 10 * _INITIAL_WIDTH)
        stack, pair_count, tie_count = [(depth, np.zeros((2, 1), dtype=np.intp))], 0, 0
        capacity = self._extend_capacity(self._search.capacity)
        min_capacity, tie_width = capacity, 4 * self._margin
        while stack:
            level, pairs = stack.pop()
            if (pair_count := pair_count + pairs.shape[1]) > max_pair_count:
                return -math.inf
            excess = first.levels[level].take(pairs[0], axis=2) - capacity[:, None, None]
            excess = excess[:, :, None] + second.levels[level].take(pairs[1], axis=2)[:, None]
            bounds = excess.max(axis=0)
            indices = np.flatnonzero(bounds <= 0)
            batch_size = min(16 + pair_count // 4, max_batch_size)
            if len(indices) > batch_size or not level:
                indices = indices[bounds.take(indices).argsort()]
            *children, parents = np.unravel_index(indices, bounds.shape)
            pairs = _FANOUT * pairs[:, parents] + children
            if level:
                starts = reversed(range(0, len(indices), batch_size))
                stack += [(level - 1, pairs[:, start : start + batch_size]) for start in starts]
                continue
            pairs = np.array([first.indices[pairs[0]], second.indices[pairs[1]]])
            while pairs.size:
                columns = lists[0].get_columns(pairs.item(0, 0)) + fixed_columns
                yield domain.columns[columns + lists[1].get_columns(pairs.item(1, 0))]
                new_capacity = self._extend_capacity(self._search.capacity)
                tie_count = 0 if (capacity - new_capacity).max() > tie_width else tie_count + 1
                self.has_ties = tie_count > _MAX_TIES
                capacity, pairs = new_capacity - self.has_ties * tie_width, pairs[:, 1:]
                min_capacity = np.minimum(min_capacity, capacity)
                excess = sums[0][:, pairs[0]] + sums[1][:, pairs[1]] - capacity[:, None]
                pairs = pairs[:, excess.max(axis=0) <= 0]
        return min_capacity

    def _select_limit(self, domain: _Domain, capacity: FloatArray, core_size: int) -> float:
        """Return the violation that allows only `core_size` columns besides the best ones."""
        layout, excess = domain.layout, domain.vectors + (domain.offsets - capacity)[:, None]
        is_distinct = layout.orbits == layout.groups
        bounds = np.sort(excess.max(axis=0)[is_distinct])[is_distinct[layout.group_starts].sum() :]
        return float(bounds[core_size]) if len(bounds) > 1.4 * core_size else 0

    def _run_pass(
        self, domain: _Domain, capacity: FloatArray, limit: float, width: int, work_budget: float
    ) -> Generator[IndexArray, None, tuple[list[_SumList], float]]:
        """Return the lists, and by how much the final capacity exceeds one that they cover."""
        halves = domain.split_groups(max(capacity[0] + limit - domain.offsets[0], self._margin))
        lists = [_SumList(domain, half, capacity, limit, width, work_budget / 2) for half in halves]
        # A complete list that is empty makes the length of the other irrelevant.
        lists = [half for half in lists if not (half.sums.size or half.truncation_count)] or lists
        covered_capacity = capacity + min(half.limit for half in lists)
        if all(half.sums.size for half in lists):
            matched_capacity = yield from self._match_lists(domain, lists, capacity)
            covered_capacity = np.minimum(covered_capacity, matched_capacity)
        final_capacity = self._extend_capacity(np.minimum(self._search.capacity, 1))
        return lists, (final_capacity - covered_capacity).max()

    def generate_candidates(
        self, budget_scale: float, advance_progress: Callable[[int], object]
    ) -> Iterator[IndexArray]:
        """Yield choices that are feasible within the margin, until finished or out of budget."""
        search, core_size = self._search, _INITIAL_CORE_SIZE
        columns, work_budget = np.arange(len(search.terms)), budget_scale * _MAX_TRUNCATED_ENTRIES
        entry_count, previous_gap = len(self._vectors) + self._layout.group_sizes.max(), math.inf
        max_width = math.ceil(budget_scale * _MAX_LIST_ENTRIES / entry_count)
        width = min(_INITIAL_WIDTH, max_width)
        while True:
            capacity = self._extend_capacity(search.capacity)
            if not (domain := self._propagate(columns, capacity, 0)):
                break
            capacity[1:] += ~domain.vectors[1:].any(axis=1)  # A constant must not hide the others.
            columns, limit = domain.columns, self._select_limit(domain, capacity, core_size)
            if not (core := self._propagate(columns, capacity, limit) if limit else domain):
                core_size += core_size // 2
                continue
            lists, gap = yield from self._run_pass(core, capacity, limit, width, work_budget)
            advance_progress(size := max(half.sums.shape[1] for half in lists))
            if gap <= 0:
                break
            if self.has_ties or gap == math.inf:
                return
            if truncation_count := max(half.truncation_count for half in lists):
                work = sum(half.truncated_entries for half in lists)
                is_stalled = width > 8 * _INITIAL_WIDTH and gap > 0.95 * previous_gap
                is_too_long = truncation_count > _MAX_TRUNCATIONS or 4 * work > work_budget
                if is_stalled or is_too_long or width == max_width:
                    return
                width, previous_gap = min((4 if work else 16) * width, max_width), gap
            else:
                width, previous_gap = min(max(16 * size, width), max_width), math.inf
                core_size += core_size // 2
        self.is_finished = True
