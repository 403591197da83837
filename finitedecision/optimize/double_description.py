"""The double description method (Fukuda and Prodon 1996), on many pointed cones at once.

Rays are integers. A sign is read from floats only where it exceeds a bound on the rounding error.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    ObjectArray,
    SignArray,
)
from finitedecision.optimize.linear_systems import bound_dot_product_error
from finitedecision.optimize.options import get_solver_options

type BitSets = NDArray[np.uint64]
"""One set in each row, as the bits of its words."""

_MAX_CHUNK_PAIRS = 1 << 18


def get_filter_margin(dimension: int) -> float:
    """Return the relative error bound of a float dot product, or a vacuous one without floats."""
    is_disabled = get_solver_options().float_filter_min_products == math.inf
    return 2.0 if is_disabled else bound_dot_product_error(dimension)


def convert_to_unit_rows(integers: ObjectArray) -> FloatArray:
    """Return the rows of `integers` in floats, each divided by its maximum magnitude."""
    try:
        floats = integers.astype(float)
    except OverflowError:
        return scale_rows_to_unit(integers)[0]
    maxima: FloatArray = abs(floats).max(axis=1, keepdims=True, initial=1)
    return np.asarray(floats / maxima)


def multiply_rows(left: ObjectArray, right: ObjectArray) -> ObjectArray:
    """Return the dot product of each row of `left` with the same row of `right`."""
    return np.asarray(np.matmul(left[:, None], right[:, :, None])[:, 0, 0])


def pack_bits(mask: BoolArray) -> BitSets:
    """Convert each row of `mask` to a bit set."""
    words = np.zeros((len(mask), -(-mask.shape[1] // 64)), dtype=np.uint64)
    words.view(np.uint8)[:, : -(-mask.shape[1] // 8)] = np.packbits(mask, axis=1)
    return words


def concatenate_ranges(starts: IndexArray, sizes: IndexArray) -> IndexArray:
    """Concatenate the ranges of integers with the given `starts` and `sizes`."""
    offsets: IndexArray = (starts + sizes - sizes.cumsum()).repeat(sizes)
    return offsets + np.arange(len(offsets))


def _count_bits(sets: BitSets) -> NDArray[np.unsignedinteger]:
    counts = np.bitwise_count(sets)
    return counts[..., 0] if sets.shape[-1] == 1 else counts.sum(axis=-1, dtype=np.uint32)


@dataclass(frozen=True, eq=False)
class ConeBatch:
    """Pointed cones, each represented by its extreme rays, which the cones share.

    An incidence is a pair of a cone and one of its rays. Incidences are sorted by cone.
    """

    rays: ObjectArray
    """The integer rays, one per row. Until `drop_unused_rays`, some may belong to no cone."""
    floats: FloatArray
    """The rays in floats, each scaled to a maximum magnitude of 1."""
    sizes: IndexArray
    """The number of rays of each cone."""
    ray_ids: IndexArray
    """The ray of each incidence."""
    active_sets: BitSets
    """For each incidence, the constraints of its cone that hold with equality."""

    @staticmethod
    def from_simplicial_cones(rays: IndexArray, ray_ids: IndexArray) -> ConeBatch:
        """Return a cone for each row of `ray_ids`, which selects a basis among `rays`."""
        cone_count, dimension = ray_ids.shape
        active_sets = np.tile(pack_bits(~np.eye(dimension, dtype=bool)), (cone_count, 1))
        integers, sizes = rays.astype(object), np.full(cone_count, dimension)
        floats = convert_to_unit_rows(integers)
        return ConeBatch(integers, floats, sizes, ray_ids.ravel(), active_sets)

    @staticmethod
    def make_orthant(dimension: int) -> ConeBatch:
        """Return one cone, the nonnegative orthant of `dimension`."""
        rays = np.eye(dimension, dtype=np.intp)
        return ConeBatch.from_simplicial_cones(rays, np.arange(dimension)[None])

    @cached_property
    def starts(self) -> IndexArray:
        """The first incidence of each cone."""
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def cone_ids(self) -> IndexArray:
        """The cone of each incidence."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def select_cones(self, indices: IndexArray) -> ConeBatch:
        """Return the cones at `indices`, which may repeat."""
        sizes = self.sizes[indices]
        incidences = concatenate_ranges(self.starts[indices], sizes)
        active_sets = self.active_sets.take(incidences, axis=0)
        return ConeBatch(self.rays, self.floats, sizes, self.ray_ids[incidences], active_sets)

    def append_cones(self, other: ConeBatch) -> ConeBatch:
        """Append the cones of `other`, whose `rays` must begin with those of this batch."""
        count, word_count = self.active_sets.shape
        shape = count + len(other.ray_ids), other.active_sets.shape[1]
        active_sets = np.zeros(shape, dtype=np.uint64)
        active_sets[:count, :word_count], active_sets[count:] = self.active_sets, other.active_sets
        sizes = np.concatenate([self.sizes, other.sizes])
        ray_ids = np.concatenate([self.ray_ids, other.ray_ids])
        return ConeBatch(other.rays, other.floats, sizes, ray_ids, active_sets)

    def drop_unused_rays(self) -> tuple[ConeBatch, IndexArray]:
        """Return the batch with only the rays of its cones, and their ascending former indices."""
        is_used = np.zeros(len(self.rays), dtype=bool)
        is_used[self.ray_ids] = True
        indices, ray_ids = is_used.nonzero()[0], is_used.cumsum()[self.ray_ids] - 1
        rays, floats = self.rays.take(indices, axis=0), self.floats.take(indices, axis=0)
        return ConeBatch(rays, floats, self.sizes, ray_ids, self.active_sets), indices

    def compute_signs(self, normals: ObjectArray, is_skipped: BoolArray) -> SignArray:
        """Return, by incidence, the sign of the ray times the row of `normals` for its cone.

        The signs of the cones in `is_skipped` are 1.
        """
        float_normals = convert_to_unit_rows(normals).repeat(self.sizes, axis=0)
        terms: FloatArray = self.floats.take(self.ray_ids, axis=0) * float_normals
        ones, margin = np.ones(terms.shape[1]), get_filter_margin(terms.shape[1])
        products: FloatArray = terms @ ones
        errors: FloatArray = abs(terms) @ (ones * margin) + UNDERFLOW_ERROR
        products[is_skipped.repeat(self.sizes)] = np.inf
        signs = np.sign(products).astype(np.int8)
        if len(uncertain := (abs(products) <= errors).nonzero()[0]):
            rays = self.rays[self.ray_ids[uncertain]]
            signs[uncertain] = np.sign(multiply_rows(rays, normals[self.cone_ids[uncertain]]))
        return signs

    def _find_pairs(
        self, sets: BitSets, cone_ids: IndexArray, incidences: IndexArray, min_count: int
    ) -> Iterator[tuple[IndexArray, IndexArray]]:
        """Yield chunks of (index, incidence) of one cone with `min_count` common constraints.

        The index is into `sets`, which belong to `cone_ids`. The incidence is among `incidences`.
        """
        sizes = np.bincount(self.cone_ids[incidences], minlength=len(self.sizes))
        starts, others = sizes.cumsum() - sizes, self.active_sets.take(incidences, axis=0)
        step = _MAX_CHUNK_PAIRS // int(sizes.max(initial=1)) + 1
        for start in range(0, len(sets), step):
            chunk, ids = sets[start : start + step], cone_ids[start : start + step]
            left = np.arange(len(ids)).repeat(sizes[ids])
            right = concatenate_ranges(starts[ids], sizes[ids])
            common_sets: BitSets = chunk.take(left, axis=0) & others.take(right, axis=0)
            is_pair = _count_bits(common_sets) >= min_count
            yield left[is_pair] + start, incidences[right[is_pair]]

    def _find_crossing_edges(self, signs: SignArray) -> tuple[IndexArray, IndexArray]:
        """Return the positive and the negative incidence of each edge with both `signs`."""
        sets, cone_ids, min_count = self.active_sets, self.cone_ids, self.rays.shape[1] - 2
        positive, negative = (signs > 0).nonzero()[0], (signs < 0).nonzero()[0]
        chunks = self._find_pairs(sets[negative], cone_ids[negative], positive, min_count)
        indices, positive = map(np.concatenate, zip(*chunks, strict=True))
        negative = negative[indices]
        if min_count < 2:
            return positive, negative
        # The constraints of a nondegenerate ray are independent, so their count proves adjacency.
        is_degenerate = _count_bits(sets) > min_count + 1
        tested = (is_degenerate[positive] & is_degenerate[negative]).nonzero()[0]
        common_sets: BitSets = sets[positive[tested]] & sets[negative[tested]]
        ray_counts = np.zeros(len(positive), dtype=np.intp)
        for indices, others in self._find_pairs(
            common_sets, cone_ids[positive[tested]], is_degenerate.nonzero()[0], min_count
        ):
            is_superset = _count_bits(common_sets[indices] & ~sets[others]) == 0
            ray_counts += np.bincount(tested[indices[is_superset]], minlength=len(positive))
        return positive[ray_counts <= 2], negative[ray_counts <= 2]

    def _allocate_bits(self) -> tuple[BitSets, BitSets]:
        """Return `active_sets`, widened if it is full, and one unused bit for each cone."""
        sets = self.active_sets
        unused: BitSets = ~np.bitwise_or.reduceat(sets, self.starts)
        if not unused[:, 0].all():
            if not unused.any(axis=1).all():
                sets = np.pad(sets, ((0, 0), (0, 1)))
                unused = ~np.bitwise_or.reduceat(sets, self.starts)
            unused[np.arange(sets.shape[1]) != (unused != 0).argmax(axis=1)[:, None]] = 0
        else:
            unused[:, 1:] = 0
        return sets, unused & -unused

    def cut(self, normals: ObjectArray, plane_ids: IndexArray, signs: SignArray) -> ConeBatch:
        """Intersect each cone with x · normal ≥ 0, given its row of `normals` and the `signs`.

        Cones with equal `plane_ids` have one hyperplane. A cone that becomes {0} gets size 0.
        """
        if signs.min() >= 0:
            return self
        positive, negative = self._find_crossing_edges(signs)
        edge_cones, ends = self.cone_ids[positive], (self.ray_ids[positive], self.ray_ids[negative])
        edge_ids: IndexArray = np.minimum(*ends) * len(self.rays) + np.maximum(*ends)
        keys: IndexArray = edge_ids * (plane_ids.max() + 1) + plane_ids[edge_cones]
        _, distinct, new_ids = np.unique(keys, return_index=True, return_inverse=True)
        inner, outer = (self.rays.take(ids[distinct], axis=0) for ids in ends)
        edge_normals = normals.take(edge_cones[distinct], axis=0)
        inner_products = multiply_rows(inner, edge_normals)
        outer_products = multiply_rows(outer, edge_normals)
        rays = outer * inner_products[:, None]
        rays -= inner * outer_products[:, None]
        rays //= np.fromiter(map(math.gcd, *rays.T.tolist()), dtype=object)[:, None]
        sets, bits = self._allocate_bits()
        bits[np.minimum.reduceat(signs, self.starts) >= 0] = 0
        retained = (signs >= 0).nonzero()[0]
        cone_ids = np.concatenate([self.cone_ids[retained], edge_cones])
        is_active = np.concatenate([signs[retained] == 0, np.ones(len(edge_cones), dtype=bool)])
        sets = np.concatenate([sets[retained], sets[positive] & sets[negative]])
        sets |= bits[cone_ids] * is_active[:, None]
        order = cone_ids.argsort(kind="stable")
        return ConeBatch(
            np.concatenate([self.rays, rays]),
            np.concatenate([self.floats, convert_to_unit_rows(rays)]),
            np.bincount(cone_ids, minlength=len(self.sizes)),
            np.concatenate([self.ray_ids[retained], new_ids + len(self.rays)])[order],
            sets.take(order, axis=0),
        )
