"""Breadth-first bisection of Bernstein coefficients in floats, with a proved error bound.

The coefficients b start in [−1, 1], and a bisection replaces them with M·b, where the rows of M are
distributions. With u = 2^−53 and degree n, an entry of M has a relative error of at most n·u, and a
dot product adds (n + 1)·u in any order of summation, so the errors e become M·(e + (2n + 4)·u·|b|).
To that is added (n/7 + 2)·u/2, of which the checker's fixed-point rounding needs (n/7 + 1)·u/2. The
rest covers underflow. So a coefficient with b + e ≤ 0 is at most 0 exactly, and for the checker.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finitedecision.arithmetic.tolerances import UNIT_ROUNDOFF
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.polynomials.bernstein import BernsteinForm, Shape
from finitedecision.polynomials.multivariate import Point

_ERROR_INFLATION = 1 + 2.0**-20  # It covers the rounding of the error bounds themselves.
_NEGLIGIBLE_WEIGHT = 2.0**-200  # Smaller entries become 0, since subnormal products are slow.
_MAX_STRIDE = 4
_MATRIX_SIZE_STEP = 256  # Nearby degrees share one cached matrix.
_MIN_WIDTH = 2.0**-48  # Floats represent the endpoints of such sides exactly.
_MIN_RANGE = 1024  # In units of the error: a patch with a smaller range needs exact arithmetic.
_LEAF, _DEFERRED, _FIRST_AXIS = b".*0"


class Box(NamedTuple):
    """A dyadic box inside the unit box."""

    lows: Point
    widths: Point


@dataclass(frozen=True)
class Subdivision:
    """The outcome of `subdivide`."""

    trees: list[str]
    """For each form, the nodes as in a certificate. It is empty after an early stop."""
    deferred_boxes: list[Box]
    """The boxes on which floats cannot decide the sign."""
    peak: FloatArray | None
    """The best corner of the boxes that are not proved, if there are any."""
    is_violated: bool = False
    """Whether a form is proved positive at `peak`."""


def choose_stride(shape: Shape) -> int:
    """Return how many levels to compute at once. Small univariate levels cost only overhead."""
    return 1 if len(shape) > 1 else max(min(10 - shape[0].bit_length(), _MAX_STRIDE), 1)


@lru_cache(maxsize=2)
def _compute_pascal_matrix(size: int) -> FloatArray:
    """Return the lower triangular matrix C(i, j)/2^i."""
    matrix: FloatArray = np.zeros((size, size))
    matrix[0, 0] = 1
    for i in range(1, size):
        half_row = matrix[i - 1, :i] / 2
        matrix[i, :i] = half_row
        matrix[i, 1 : i + 1] += half_row
    matrix[matrix < _NEGLIGIBLE_WEIGHT] = 0
    return matrix


@lru_cache(maxsize=16)
def _stack_bisection_matrices(size: int, stride: int) -> FloatArray:
    lower = get_bisection_matrix(size, 1)
    parents = get_bisection_matrix(size, stride - 1).reshape(-1, 1, size, size)
    products: FloatArray = np.stack([lower, lower[::-1, ::-1]]) @ parents
    return products.reshape(-1, size)


def get_bisection_matrix(size: int, stride: int) -> FloatArray:
    """Return the stacked matrices for the parts of the lower half, `stride` levels down."""
    if stride > 1:
        return _stack_bisection_matrices(size, stride)
    return _compute_pascal_matrix(size + -size % _MATRIX_SIZE_STEP)[:size, :size]


@lru_cache(maxsize=64)
def _get_corners(shape: Shape) -> tuple[FloatArray, IndexArray]:
    """Return the corners of the unit box, and the flat index of the coefficient at each."""
    corners = np.array(list(product((0, 1), repeat=len(shape))))
    indices = np.ravel_multi_index(tuple((corners * (np.array(shape) - 1)).T), shape)
    return corners.astype(float), np.asarray(indices)


class _Patches(NamedTuple):
    """One level of the tree. The first axis of each array is the node."""

    coefficients: FloatArray
    may_be_positive: BoolArray
    """False where a coefficient is known to be ≤ 0, which keeps exact zeros decided."""
    errors: FloatArray
    lows: FloatArray
    widths: FloatArray
    form_indices: IndexArray

    def select(self, mask: BoolArray) -> _Patches:
        return _Patches._make(array[mask] for array in self)

    def bisect(self, axis: int, stride: int = 1) -> _Patches:
        """Return the 2^`stride` parts of each patch along `axis`, consecutively."""
        count, size = len(self.lows), self.coefficients.shape[axis + 1]

        def map_halves[T: np.generic](
            array: NDArray[T], compute_lower_half: Callable[[NDArray[T]], NDArray[T]]
        ) -> NDArray[T]:
            fibers = array.swapaxes(axis + 1, -1)
            pairs = np.empty((len(array), 2, *fibers.shape[1:]), dtype=array.dtype)
            pairs[:, 0], pairs[:, 1] = fibers, fibers[..., ::-1]
            halves = compute_lower_half(pairs.reshape(-1, size)).reshape(*pairs.shape[:-1], -1)
            halves[:, 1] = halves[:, 1, ..., ::-1]
            return halves.reshape(-1, *fibers.shape[1:]).swapaxes(axis + 1, -1)

        def accumulate_flags(rows: BoolArray) -> BoolArray:
            repeated_rows: BoolArray = np.concatenate([rows] * 2 ** (stride - 1), axis=1)
            return np.logical_or.accumulate(repeated_rows, axis=1)

        lows, widths = self.lows.repeat(2**stride, axis=0), self.widths.repeat(2**stride, axis=0)
        widths[:, axis] /= 2**stride
        lows[:, axis] += widths[:, axis] * (np.arange(count << stride) % 2**stride)
        relative_error = 2 * (size + 1) * stride * UNIT_ROUNDOFF
        fixed_point_error = (size / 7 + 2) * stride * UNIT_ROUNDOFF / 2
        rounding_errors: FloatArray = np.abs(self.coefficients) * relative_error
        operands = np.concatenate([self.coefficients, self.errors + rounding_errors])
        matrix = get_bisection_matrix(size, stride)
        products = map_halves(operands, lambda rows: rows @ matrix.T)
        errors: FloatArray = products[len(lows) :] * _ERROR_INFLATION + fixed_point_error
        may_be_positive = map_halves(self.may_be_positive, accumulate_flags)
        form_indices = self.form_indices.repeat(2**stride)
        return _Patches(products[: len(lows)], may_be_positive, errors, lows, widths, form_indices)

    def bisect_each(self, axes: IndexArray, stride: int) -> _Patches:
        """Bisect each patch along its own axis."""
        distinct_axes = sorted(set(axes.tolist()))
        if len(distinct_axes) == 1:
            return self.bisect(distinct_axes[0], stride)
        children = _Patches._make(np.empty((2 * len(a), *a.shape[1:]), a.dtype) for a in self)
        for axis in distinct_axes:
            mask = axes == axis
            for target, source in zip(children, self.select(mask).bisect(axis), strict=True):
                target[mask.repeat(2)] = source
        return children

    def choose_axes(self, is_tight: BoolArray) -> IndexArray:
        """Return the axis of greatest curvature, or of greatest slope where `is_tight`."""
        count, *shape = self.coefficients.shape
        if len(shape) == 1:
            return np.zeros(count, dtype=int)
        scores = np.zeros((len(shape), count))
        for axis, size in enumerate(shape):
            differences = self.coefficients
            for order, mask in enumerate((is_tight, ~is_tight), 1):
                differences = np.diff(differences, axis=axis + 1)
                if mask.any():
                    magnitudes = np.abs(differences).reshape(count, -1).max(axis=1, initial=0)
                    scores[axis, mask] = magnitudes[mask] * (size - 1) ** order
        return np.asarray(scores.argmax(axis=0))


def _join_trees(levels: list[tuple[NDArray[np.uint8], IndexArray]]) -> list[str]:
    """Sort the nodes of `levels` by the index of their form."""
    nodes, indices = map(np.concatenate, zip(*levels, strict=True))
    text = nodes[indices.argsort(kind="stable")].tobytes().decode()
    return [text[start:stop] for start, stop in pairwise([0, *np.bincount(indices).cumsum()])]


def subdivide(
    forms: Sequence[BernsteinForm], max_width: int, charge: Callable[[int], None]
) -> Subdivision:
    """Try to prove that `forms` of one shape are ≤ 0. Stop at a level of over `max_width` boxes.

    `charge` receives the number of boxes of each level before they are bisected.
    """
    shape, count = forms[0].shape, len(forms)
    is_positive = np.array([form.numerators > 0 for form in forms])
    if not is_positive.any():
        return Subdivision(["."] * count, [], None)
    corners, corner_indices = _get_corners(shape)
    if (is_positive_corner := is_positive.reshape(count, -1)[:, corner_indices]).any():
        return Subdivision([], [], corners[is_positive_corner.any(axis=0).argmax()], True)
    roots, lows = np.array([form.scaled_floats[0] for form in forms]), np.zeros((count, len(shape)))
    root_errors: FloatArray = (3 * np.abs(roots) + 1) * UNIT_ROUNDOFF
    patches = _Patches(roots, is_positive, root_errors, lows, lows + 1, np.arange(count))
    levels, deferred_boxes, deferred_peak, stride = [], [], None, choose_stride(shape)
    while True:
        count = len(patches.errors)
        may_be_positive = patches.may_be_positive & (patches.coefficients > -patches.errors)
        is_open = may_be_positive.reshape(count, -1).any(axis=1)
        nodes = np.full(count, _LEAF, dtype=np.uint8)
        levels.append((nodes, patches.form_indices))
        if not is_open.any():
            break
        patches = patches._replace(may_be_positive=may_be_positive).select(is_open)
        rows = patches.coefficients.reshape(len(patches.errors), -1)
        errors = patches.errors.reshape(rows.shape).max(axis=1)
        corner_values = rows[:, corner_indices]
        corner_maxima, maxima = corner_values.max(axis=1), rows.max(axis=1)
        best = int((corner_maxima - errors).argmax())
        if (is_violated := bool(corner_maxima[best] > errors[best])) or len(rows) > max_width:
            peak = patches.lows[best] + patches.widths[best] * corners[corner_values[best].argmax()]
            return Subdivision([], [], peak, is_violated)
        is_tight = maxima - corner_maxima < errors
        axes = patches.choose_axes(is_tight)
        is_deferred = is_tight & (maxima - rows.min(axis=1) < _MIN_RANGE * errors)
        is_deferred |= patches.widths.min(axis=1) <= _MIN_WIDTH
        nodes[is_open] = np.where(is_deferred, _DEFERRED, _FIRST_AXIS + axes)
        if is_deferred.any():
            deferred = patches.select(is_deferred)
            deferred_boxes += [
                Box(tuple(map(Fraction, lows)), tuple(map(Fraction, widths)))
                for lows, widths in zip(deferred.lows, deferred.widths, strict=True)
            ]
            deferred_peak = deferred.lows[0]
            patches, axes = patches.select(~is_deferred), axes[~is_deferred]
            if not len(axes):
                break
        skipped_indices = patches.form_indices.repeat(2**stride - 2)
        levels.append((np.full(len(skipped_indices), _FIRST_AXIS, np.uint8), skipped_indices))
        charge(len(axes) * (2**stride - 1))
        patches = patches.bisect_each(axes, stride)
    return Subdivision(_join_trees(levels), deferred_boxes, deferred_peak)
