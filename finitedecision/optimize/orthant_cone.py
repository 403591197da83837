"""One cone in the nonnegative orthant, by the double description method (Fukuda and Prodon 1996).

Rays are integers. Floats only prove that a product is positive, by a bound on the rounding error.
"""

import math
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, ObjectArray
from finitedecision.optimize.double_description import (
    BitSets,
    convert_to_unit_rows,
    get_filter_margin,
)

MAX_CHUNK_PAIRS = 1 << 15
_MIN_FILTERED_RAYS = 50


def _find_pairs(left: BitSets, right: BitSets, min_count: int) -> tuple[IndexArray, IndexArray]:
    """Return the indices of the pairs of columns with at least `min_count` common bits."""
    step, chunks = MAX_CHUNK_PAIRS // right.size + 1, []
    for start in range(0, left.shape[1], step):
        counts = np.bitwise_count(left[:, start : start + step, None] & right[:, None])
        is_pair = (counts[0] if len(counts) == 1 else counts.sum(0, np.int32)) >= min_count
        chunks.append(is_pair.ravel().nonzero()[0] + start * right.shape[1])
    rows, columns = np.divmod(np.concatenate(chunks), right.shape[1])
    return rows, columns


class OrthantCone(NamedTuple):
    """The extreme rays of an intersection of half-spaces with the nonnegative orthant."""

    rays: ObjectArray
    """The rays, one per row, each in coprime integers."""
    floats: FloatArray
    """The rays in floats, each scaled to a maximum of 1."""
    active_sets: BitSets
    """A column for each ray, with a bit for each constraint that holds with equality."""
    constraint_count: int

    @staticmethod
    def make_orthant(dimension: int) -> OrthantCone:
        """Return the nonnegative orthant of `dimension`."""
        identity = np.eye(dimension)
        is_active = np.zeros((dimension, -(-dimension // 64) * 64), dtype=bool)
        is_active[:, :dimension] = identity == 0
        sets = np.packbits(is_active, axis=1, bitorder="little").view("<u8").T
        return OrthantCone(np.eye(dimension, dtype=object), identity, sets, dimension)

    def _find_edges(self, left: IndexArray, right: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return the pairs of adjacent rays with one among `left` and one among `right`."""
        sets, min_count = self.active_sets, self.rays.shape[1] - 2
        rows, columns = _find_pairs(sets.take(left, axis=1), sets.take(right, axis=1), min_count)
        left, right = left[rows], right[columns]
        if min_count < 2:
            return left, right
        # The constraints of a nondegenerate ray are independent, so their count proves adjacency.
        is_degenerate: BoolArray = np.bitwise_count(sets).sum(axis=0) > min_count + 1
        if not len(tested := (is_degenerate[left] & is_degenerate[right]).nonzero()[0]):
            return left, right
        common_sets: BitSets = sets.take(left[tested], axis=1) & sets.take(right[tested], axis=1)
        inactive_sets: BitSets = ~sets[:, None, is_degenerate]
        is_edge, step = np.ones(len(left), dtype=bool), MAX_CHUNK_PAIRS // inactive_sets.size + 1
        for start in range(0, len(tested), step):
            differences: BitSets = common_sets[:, start : start + step, None] & inactive_sets
            is_superset: BoolArray = (differences == 0).all(axis=0)
            is_edge[tested[start : start + step]] = is_superset.sum(axis=1) <= 2
        return left[is_edge], right[is_edge]

    def _compute_products(self, normal: ObjectArray) -> tuple[ObjectArray, IndexArray]:
        """Return the products of the rays and `normal`, and their signs.

        A product that floats prove positive is None, and has the sign 2.
        """
        if len(self.rays) < _MIN_FILTERED_RAYS:
            products: ObjectArray = self.rays @ normal
            return products, np.sign(products).astype(np.intp)
        float_products: FloatArray = self.floats @ convert_to_unit_rows(normal[None])[0]
        indices = (float_products <= get_filter_margin(len(normal)) * len(normal)).nonzero()[0]
        products, signs = np.empty(len(self.rays), dtype=object), np.full(len(self.rays), 2)
        products[indices] = self.rays.take(indices, axis=0) @ normal
        signs[indices] = np.sign(products[indices])
        return products, signs

    def intersect_halfspace(
        self, normal: ObjectArray, remedy: str, margin: ObjectArray | None = None
    ) -> OrthantCone | None:
        """Return the part of the cone with x · `normal` ≥ 0, or None if it is {0}.

        A ray with |ray · `normal`| ≤ ray · `margin` counts as lying on the hyperplane. `remedy` is
        for the `LimitError` of too many rays.
        """
        rays, floats, sets, bit = self
        if margin is None:
            products, signs = self._compute_products(normal)
        else:
            products = rays @ normal
            signs = np.sign(products).astype(np.intp) * (abs(products) > rays @ margin)
        negative, positive = (signs < 0).nonzero()[0], (signs > 0).nonzero()[0]
        if not len(negative):
            return self
        retained = positive
        if len(positive) + len(negative) < len(rays):
            retained = np.concatenate([positive, (signs == 0).nonzero()[0]])
        if not len(positive):  # The result is a face, which needs no further constraint.
            face = OrthantCone(rays[retained], floats[retained], sets[:, retained], bit)
            return face if len(retained) else None
        outer, inner = self._find_edges(negative, positive)
        sources, start = np.concatenate([retained, outer]), len(retained)
        limits.require_within_limit(
            len(sources), limits.PRIOR_VERTICES, "vertices of the priors", remedy
        )
        if len(rays) >= _MIN_FILTERED_RAYS:
            indices = np.bincount(inner[signs[inner] == 2]).nonzero()[0]
            products[indices] = rays.take(indices, axis=0) @ normal
        all_rays, floats = rays.take(sources, axis=0), floats.take(sources, axis=0)
        new_rays = all_rays[start:]
        new_rays *= products[inner][:, None]
        new_rays -= rays.take(inner, axis=0) * products[outer][:, None]
        new_rays //= np.fromiter(map(math.gcd, *new_rays.T.tolist()), object)[:, None]
        floats[start:] = convert_to_unit_rows(new_rays)
        if bit == 64 * len(sets):
            sets = np.pad(sets, ((0, 1), (0, 0)))
        all_sets = sets.take(sources, axis=1)
        all_sets[:, start:] &= sets.take(inner, axis=1)
        all_sets[-1, len(positive) :] |= 1 << bit % 64
        return OrthantCone(all_rays, floats, all_sets, bit + 1)
