"""The cones of the normal fan of a Minkowski sum, by backtracking on batches of cones.

A node is a cone of weights on which each chosen point is minimal in its set. A point that is
minimal at every ray of the cone is minimal on all of it, so most sets need no branching.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.optimize.double_description import BitSets, ConeBatch, pack_bits
from finitedecision.optimize.point_sets import PointSets

_MIN_BATCH_COST = 1 << 15
_MAX_BATCH_COST = 1 << 22
"""The incidences times points of a batch. It grows with each result, so the first is prompt."""
_INCIDENCE_COST = 30
"""The cost of an incidence apart from its points."""


class _Nodes(NamedTuple):
    cones: ConeBatch
    choices: IndexArray
    """By cone and set, the chosen point, or -1."""
    minimizers: BitSets
    """For each ray, the set of the minimal points, in the order of point and then set."""

    def select_nodes(self, indices: IndexArray) -> _Nodes:
        cones, ray_indices = self.cones.select_cones(indices).drop_unused_rays()
        return _Nodes(cones, self.choices[indices], self.minimizers[ray_indices])


class FanSearch:
    """Lists the choices of one point from each of `sets` that are minimal for some weights.

    With `strict`, each point must be the only minimiser, and the points of a set must be distinct.
    Otherwise the weights must be positive.
    """

    def __init__(self, sets: PointSets, strict: bool) -> None:
        self._sets, self._strict = sets, strict
        self._set_count, self._length, _ = sets.points.shape
        self._max_cost = _MAX_BATCH_COST if strict else _MIN_BATCH_COST
        # A random order bisects the cones on average, if the sets are sorted by likelihood ratio.
        self._priorities = np.random.default_rng(0).permutation(self._set_count) + 1

    def _make_nodes(self, cones: ConeBatch, choices: IndexArray, minimizers: BitSets) -> _Nodes:
        """Extend `minimizers`, which covers the first rays of `cones`, to all of them."""
        cones, indices = cones.drop_unused_rays()
        old_sets = minimizers[indices[indices < len(minimizers)]]
        rays, floats = cones.rays[len(old_sets) :], cones.floats[len(old_sets) :]
        mask = self._sets.mask_minimizers(rays, floats)
        new_sets = pack_bits(mask.reshape(len(rays), self._sets.is_valid.size))
        return _Nodes(cones, choices, np.concatenate([old_sets, new_sets]))

    def _unpack_points(self, sets: BitSets) -> BoolArray:
        mask = np.unpackbits(sets.view(np.uint8), axis=1, count=self._sets.is_valid.size)
        return mask.view(bool).reshape(len(sets), self._length, self._set_count)

    def _assign_forced_choices(self, nodes: _Nodes) -> None:
        """Choose each point that is the only possible one in its set on the whole cone."""
        cones = nodes.cones
        minimizers = nodes.minimizers.take(cones.ray_ids, axis=0)
        is_common = self._unpack_points(np.bitwise_and.reduceat(minimizers, cones.starts))
        is_forced = is_common.any(axis=1) & (nodes.choices < 0)
        if not self._strict:  # Another point may tie on a face that has positive weights.
            tied_sets = [
                np.bitwise_or.reduceat(minimizers * is_positive[:, None], cones.starts)
                for is_positive in cones.rays.astype(bool)[cones.ray_ids].T
            ]
            is_tied = self._unpack_points(np.bitwise_and.reduce(np.array(tied_sets)))
            is_forced &= is_tied.sum(axis=1, dtype=np.int32) == 1
        point_ids = np.arange(self._length, dtype=np.int32)[:, None]
        np.copyto(nodes.choices, (is_common * point_ids).max(axis=1), where=is_forced)

    def _bound_values(self, cones: ConeBatch, set_ids: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return by incidence the value of each point of the cone's set, and their error bound."""
        rays, ids = cones.floats.take(cones.ray_ids, axis=0), set_ids.repeat(cones.sizes)
        values = np.einsum("ikd,id->ik", self._sets.floats.take(ids, axis=0), rays)
        errors = np.einsum("id,id->i", self._sets.error_factors.take(ids, axis=0), abs(rays))
        return values + self._sets.offsets.take(ids, axis=0), errors + UNDERFLOW_ERROR

    @staticmethod
    def _subtract_chosen_values(
        cones: ConeBatch, values: FloatArray, errors: FloatArray, point_ids: IndexArray
    ) -> FloatArray:
        """Return by cone a lower bound on the value of each point less that at `point_ids`."""
        bounds: FloatArray = values[np.arange(len(values)), point_ids.repeat(cones.sizes)] + errors
        return np.minimum.reduceat(values - bounds[:, None], cones.starts)

    def _mask_valid_cones(self, cones: ConeBatch) -> BoolArray:
        """Mask the cones that have positive weights, which lie in the nonnegative orthant."""
        supports = np.zeros((len(cones.sizes), cones.floats.shape[1]), dtype=bool)
        incidences, axes = cones.rays.take(cones.ray_ids, axis=0).astype(bool).nonzero()
        supports[cones.cone_ids[incidences], axes] = True
        return np.asarray(supports.all(axis=1))

    def _generate_children(self, nodes: _Nodes) -> Iterator[_Nodes]:
        """Split each cone by the minimal point of one set that has no choice yet, in batches."""
        cones = nodes.cones
        set_ids = ((nodes.choices < 0) * self._priorities).argmax(axis=1)
        values, errors = self._bound_values(cones, set_ids)
        best_ids = np.add.reduceat(values, cones.starts).argmin(axis=1)
        is_candidate = self._subtract_chosen_values(cones, values, errors, best_ids) <= 0
        parents, point_ids = is_candidate.nonzero()
        point_counts: IndexArray = (self._set_count + is_candidate.sum(axis=1)) * self._length
        costs, start = (cones.sizes * (point_counts + _INCIDENCE_COST))[parents].cumsum(), 0
        while start < len(parents):
            stop = int(costs.searchsorted(costs[start] + self._max_cost))
            ids = parents[start:stop]
            yield self._impose_choices(
                nodes.select_nodes(ids), set_ids[ids], point_ids[start:stop], is_candidate[ids]
            )
            start = stop

    def _impose_choices(
        self, nodes: _Nodes, set_ids: IndexArray, point_ids: IndexArray, is_pending: BoolArray
    ) -> _Nodes:
        """Cut each cone until its point is minimal among those in `is_pending`, or drop it."""
        cones, choices, points = nodes.cones, nodes.choices, self._sets.integers
        children = np.arange(len(choices))
        choices[children, set_ids], is_pending[children, point_ids] = point_ids, False
        finished, finished_ids = cones.select_cones(children[:0]), [children[:0]]
        while len(children):
            sets, chosen = set_ids[children], point_ids[children]
            slacks = self._subtract_chosen_values(cones, *self._bound_values(cones, sets), chosen)
            is_pending &= slacks <= 0
            # A cone without a pending competitor is skipped.
            competitors = np.where(is_pending, slacks, np.inf).argmin(axis=1)
            competitors = np.where(is_pending.any(axis=1), competitors, chosen)
            is_pending[np.arange(len(children)), competitors] = False
            normals = points[sets, competitors] - points[sets, chosen]
            pair_ids = np.minimum(chosen, competitors) * self._length + np.maximum(
                chosen, competitors
            )
            plane_ids = sets * self._length**2 + pair_ids
            signs = cones.compute_signs(normals, competitors == chosen)
            is_valid = np.maximum.reduceat(signs, cones.starts) > 0
            cones = cones.cut(normals, plane_ids, signs)
            is_valid = is_valid if self._strict else self._mask_valid_cones(cones)
            is_open = is_pending.any(axis=1)
            indices = (is_valid & ~is_open).nonzero()[0]
            finished = finished.append_cones(cones.select_cones(indices))
            finished_ids.append(children[indices])
            indices = (is_valid & is_open).nonzero()[0]
            cones, children = cones.select_cones(indices), children[indices]
            is_pending = is_pending[indices]
        return self._make_nodes(finished, choices[np.concatenate(finished_ids)], nodes.minimizers)

    def generate_choices(self, roots: ConeBatch) -> Iterator[IndexArray]:
        """Yield arrays with a choice in each row, once for each of `roots` that supports it."""
        choices: IndexArray = np.full((len(roots.sizes), self._set_count), -1, dtype=np.intp)
        no_minimizers = pack_bits(np.zeros((0, self._sets.is_valid.size), dtype=bool))
        stack: list[Iterator[_Nodes]] = [iter([self._make_nodes(roots, choices, no_minimizers)])]
        while stack:
            if (nodes := next(stack[-1], None)) is None:
                stack.pop()
                continue
            self._assign_forced_choices(nodes)
            is_complete = nodes.choices.min(axis=1) >= 0
            if is_complete.any():
                self._max_cost = min(2 * self._max_cost, _MAX_BATCH_COST)
                yield nodes.choices[is_complete]
                nodes = nodes.select_nodes((~is_complete).nonzero()[0])
            if len(nodes.choices):
                stack.append(self._generate_children(nodes))
