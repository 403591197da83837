"""The summands of a Minkowski sum: sets of integer points, held in one array."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.duplicates import find_first_equal_rows
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    NumberArray,
    ObjectArray,
)
from finitedecision.optimize.double_description import (
    convert_to_unit_rows,
    get_filter_margin,
    multiply_rows,
)

MAX_SUM = 2**61
"""Points are int64 only if the magnitude of every partial sum is below this."""

_MAX_COMPARISONS = 300_000
_MAX_CHUNK_ENTRIES = 1 << 16
"""The number of rays times points that are multiplied at once, to stay in the cache."""


def list_true_indices(mask: BoolArray) -> tuple[IndexArray, BoolArray]:
    """List the true indices of each row, padded with the first, and mask those not padding."""
    if mask.all():
        return np.arange(mask.shape[1]) * mask, mask
    counts = mask.sum(axis=1, keepdims=True)
    is_valid: BoolArray = np.arange(counts.max()) < counts
    indices = (~mask).argsort(axis=1, kind="stable")[:, : is_valid.shape[1]]
    return np.where(is_valid, indices, indices[:, :1]), is_valid


@dataclass(frozen=True, eq=False)
class PointSets:
    """Sets of integer points, each padded to a common length with copies of its first point."""

    points: NumberArray
    """By set, point and coordinate, as Python integers or as int64 within `MAX_SUM`."""
    labels: IndexArray
    """By set and point, the number that identifies the point in a choice."""
    is_valid: BoolArray
    """By set and point, whether the point is not padding."""

    @cached_property
    def integers(self) -> ObjectArray:
        """The points, as Python integers."""
        return self.points.astype(object, copy=False)

    @cached_property
    def floats(self) -> FloatArray:
        """The points, with each set scaled to a maximum magnitude of 1."""
        rows = self.points.reshape(len(self.points), -1)
        return convert_to_unit_rows(rows).reshape(self.points.shape)

    @cached_property
    def offsets(self) -> FloatArray:
        """By set and point, infinity for padding and otherwise 0."""
        return np.where(self.is_valid, 0, np.inf)

    @cached_property
    def error_factors(self) -> FloatArray:
        """By set, the factors by which a ray's magnitudes bound the error of a comparison."""
        maxima: FloatArray = abs(self.floats).max(axis=1)
        return maxima * (2 * get_filter_margin(maxima.shape[1]))

    def get_labels(self, choices: IndexArray) -> IndexArray:
        """Return the labels of `choices`, whose rows hold the index of a point of each set."""
        return self.labels.take(choices + np.arange(0, self.labels.size, self.labels.shape[1]))

    def select_points(self, mask: BoolArray) -> PointSets:
        """Return the valid points in `mask`, which must leave no set empty."""
        if (mask >= self.is_valid).all():
            return self
        point_ids, is_valid = list_true_indices(mask & self.is_valid)
        indices = np.arange(len(mask))[:, None], point_ids
        return PointSets(self.points[indices], self.labels[indices], is_valid)

    def drop_duplicates(self) -> PointSets:
        """Keep the first of the equal points of each set."""
        first_ids = np.array(list(map(find_first_equal_rows, self.points)))
        return self.select_points(first_ids == np.arange(self.points.shape[1]))

    def mask_undominated(self) -> BoolArray:
        """Mask the points that no other of their set dominates, or all if the sets are large."""
        if self.points.size * self.points.shape[1] > _MAX_COMPARISONS:
            return self.is_valid
        columns = np.ascontiguousarray(self.points.T)
        is_below = (columns[:, :, None] <= columns[:, None]).all(axis=0)
        return np.asarray(self.is_valid > (is_below > is_below.swapaxes(0, 1)).any(axis=0).T)

    def mask_minimizers(self, rays: NumberArray, floats: FloatArray) -> BoolArray:
        """Mask by ray, point and set the points whose product with the ray is minimal.

        `floats` are the `rays` scaled to a maximum magnitude of 1. Integers decide near ties.
        """
        set_count, length, dimension = self.points.shape
        columns, points = self.floats.T.reshape(dimension, -1), self.points
        # The difference of a near tie is small, so its residue modulo 2**64 may determine it.
        if object in (rays.dtype, points.dtype) or (
            self.error_factors.sum(axis=1).max() * abs(rays).max() * abs(points).max() > MAX_SUM
        ):
            rays, points = rays.astype(object, copy=False), self.integers
        masks = np.empty((len(rays), length, set_count), dtype=bool)
        step = _MAX_CHUNK_ENTRIES // self.is_valid.size + 1
        for start in range(0, len(rays), step):
            chunk = slice(start, start + step)
            values = (floats[chunk] @ columns).reshape(-1, length, set_count)
            values += self.offsets.T
            bounds: FloatArray = abs(floats[chunk]) @ self.error_factors.T + UNDERFLOW_ERROR
            bounds += values.min(axis=1)
            mask = np.less_equal(values, bounds[:, None], out=masks[chunk])
            is_tied = mask.sum(axis=1, dtype=np.int32) > 1
            ray_ids, set_ids = np.divmod(np.flatnonzero(is_tied), set_count)
            if len(ray_ids):
                tie_ids, point_ids = mask[ray_ids, :, set_ids].nonzero()
                starts = tie_ids.searchsorted(np.arange(len(ray_ids)))
                ray_ids, set_ids = ray_ids[tie_ids], set_ids[tie_ids]
                tied_rays = rays[chunk].take(ray_ids, axis=0)
                products = multiply_rows(tied_rays, points[set_ids, point_ids])
                if products.dtype != object:
                    products -= products[starts][tie_ids]
                minima = np.minimum.reduceat(products, starts)
                mask[ray_ids, point_ids, set_ids] = products == minima[tie_ids]
        return masks
