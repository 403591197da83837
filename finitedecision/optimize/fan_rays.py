"""The cones of a small normal fan of a Minkowski sum, from a list that contains all its rays.

A wall is the hyperplane of the weights for which two points of a set tie. In dimension d, each ray
lies on d − 1 independent walls, so it is a vector of minors of their normals. The rays at which
a choice is minimal span its cone, so the choices follow from the minimal points at each ray.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from finitedecision.arithmetic.duplicates import find_first_equal_rows
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, NumberArray
from finitedecision.optimize.double_description import (
    concatenate_ranges,
    convert_to_unit_rows,
    get_filter_margin,
)
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.point_sets import MAX_SUM, PointSets

_MAX_PAIRS = 20_000
_MAX_SET_LENGTH = 64
_MAX_COST = 1 << 23
"""The number of rays times points up to which the first result is prompt."""
_MAX_RAY_BITS = 900
"""Longer rays are slow to reduce, and may underflow in floats."""
_UNCERTAIN_RAY_COST = 500
_MAX_CHUNK_SUBSETS = 4096
_MAX_BATCH_INCIDENCES = 1 << 14
_MIN_PRODUCT = 1e-280
"""Magnitudes are rounded up so that their products are at least this, which covers underflow."""


@cache
def _list_cofactors(dimension: int, order: int) -> list[IndexArray]:
    """List the columns and cofactors of each term of the Laplace expansions of `order`."""
    indices = {key: i for i, key in enumerate(combinations(range(dimension), order - 1))}
    keys = list(combinations(range(dimension), order))
    terms = [[(key[i], indices[key[:i] + key[i + 1 :]]) for key in keys] for i in range(order)]
    return [np.array(term).T for term in terms]


def _extend_minors(
    minors: NumberArray, normals: NumberArray, order: int, is_permanent: bool = False
) -> NumberArray:
    """Return the minors of `order`, after each column of `normals` joins that of `minors`."""
    result = None
    for columns, cofactors in _list_cofactors(len(normals), order):
        term: NumberArray = normals.take(columns, axis=0)
        term *= minors.take(cofactors, axis=0)
        result = term if result is None else (np.add if is_permanent else np.subtract)(term, result)
    return np.asarray(result)


def _convert_to_rays(minors: NumberArray) -> NumberArray:
    """Return the rays that are orthogonal to the normals whose maximal `minors` are given."""
    rays: NumberArray = minors[::-1].copy()
    rays[1::2] *= -1
    return rays


def _count_directions(rows: NumberArray) -> tuple[NumberArray, IndexArray]:
    """Divide `rows` by their gcds. Count equal nonzero results, at the index of the first."""
    gcds = abs(np.gcd.reduce(rows, axis=1))
    rows = rows // np.maximum(gcds, 1)[:, None]
    return rows, np.bincount(find_first_equal_rows(rows), minlength=len(rows)) * (gcds != 0)


def _list_walls(sets: PointSets, any_sign: bool) -> tuple[NumberArray, FloatArray, FloatArray]:
    """Return the distinct normals, and for each the competitors of its tie and their errors.

    The competitors are the points of the set less a tied point, with the wall as the last axis.
    A coordinate hyperplane, or a wall that several pairs share, has none.
    """
    length, dimension = sets.points.shape[1:]
    is_pair = sets.is_valid[:, :, None] & (np.arange(length)[:, None] > np.arange(length))
    set_ids, left_ids, right_ids = is_pair.nonzero()
    normals = sets.points[set_ids, left_ids] - sets.points[set_ids, right_ids]
    if not any_sign:
        normals = np.concatenate([normals, np.eye(dimension, dtype=np.intp)])
    first_entries = normals[np.arange(len(normals)), (normals != 0).argmax(axis=1)]
    normals[first_entries < 0] *= -1
    normals, counts = _count_directions(normals)
    wall_ids = counts.nonzero()[0]
    pair_ids = wall_ids[wall_ids < len(set_ids)]
    set_ids, left_ids = set_ids[pair_ids], left_ids[pair_ids]
    competitors = np.zeros((length, dimension, len(wall_ids)))
    differences = sets.floats[set_ids] - sets.floats[set_ids, left_ids, None]
    competitors[..., : len(pair_ids)] = differences.transpose(1, 2, 0) * (counts[pair_ids] == 1)
    errors = np.zeros(competitors.shape[1:])
    errors[:, : len(pair_ids)] = sets.error_factors[set_ids].T * dimension
    return normals[wall_ids], competitors, errors


def _generate_subsets(
    normals: FloatArray, magnitudes: FloatArray, order: int
) -> Iterator[tuple[IndexArray, FloatArray, FloatArray]]:
    """Yield chunks of the subsets of `order` columns of `normals`, their minors and permanents."""
    count = normals.shape[1]
    if not order:
        yield np.zeros((0, 1), dtype=np.intp), np.ones((1, 1)), np.ones((1, 1))
        return
    for subsets, minors, permanents in _generate_subsets(normals[:, :-1], magnitudes, order - 1):
        starts = subsets[-1] + 1 if len(subsets) else np.zeros(1, dtype=np.intp)
        all_parents = np.arange(len(starts)).repeat(count - starts)
        all_ids = concatenate_ranges(starts, count - starts)
        for start in range(0, len(all_ids), _MAX_CHUNK_SUBSETS):
            chunk = slice(start, start + _MAX_CHUNK_SUBSETS)
            parents, ids = all_parents[chunk], all_ids[chunk]
            yield (
                np.concatenate([subsets.take(parents, axis=1), ids[None]]),
                _extend_minors(minors.take(parents, axis=1), normals.take(ids, axis=1), order),
                _extend_minors(
                    permanents.take(parents, axis=1), magnitudes.take(ids, axis=1), order, True
                ),
            )


def find_rays(sets: PointSets, any_sign: bool) -> tuple[BoolArray, BoolArray] | None:
    """Return the minimal points and the zero coordinates at each ray, or None if that is slow.

    The rays are nonnegative, unless `any_sign`; then the normals must span the space.
    """
    _, length, dimension = sets.points.shape
    if length > _MAX_SET_LENGTH or sets.is_valid.size * (length - 1) > 2 * _MAX_PAIRS:
        return None
    normals, competitors, errors = _list_walls(sets, any_sign)
    max_entry = int(abs(normals).max(initial=1))
    minor_count = math.comb(len(normals), dimension - 1) << dimension
    ray_bits = max_entry.bit_length() * (dimension - 1)
    if minor_count > get_solver_options().max_ray_minors or ray_bits > _MAX_RAY_BITS:
        return None
    squared_bound = (max_entry**2 * (dimension - 1)) ** (dimension - 1)  # Hadamard's inequality.
    dtype = np.int64 if squared_bound < MAX_SUM**2 else object
    margin, parts, cost = get_filter_margin(dimension**2), [], 0
    floats = convert_to_unit_rows(normals).T.copy()
    magnitudes = np.maximum(abs(floats), _MIN_PRODUCT ** (1 / dimension)) * (normals.T != 0)
    for subsets, minors, permanents in _generate_subsets(floats, magnitudes, dimension - 1):
        floats, permanents = _convert_to_rays(minors), permanents[::-1]
        is_candidate = np.array([(permanents > 0).sum(axis=0) > 1] * 2)  # The axes are added later.
        if not any_sign:
            is_candidate &= (np.array([floats, -floats]) >= permanents * -margin).all(axis=1)
        sides, ids = is_candidate.nonzero()
        signs = 1 - 2 * sides
        for wall_ids in subsets:  # The tied points of each wall must be minimal in their set.
            walls, signed = wall_ids[ids], floats.take(ids, axis=1) * signs
            slacks = np.einsum("kdn,dn->kn", competitors.take(walls, axis=2), signed).min(axis=0)
            slacks += np.einsum("dn,dn->n", errors.take(walls, axis=1), permanents.take(ids, 1))
            is_possible = slacks >= -UNDERFLOW_ERROR
            ids, signs = ids[is_possible], signs[is_possible]
        parts.append(np.concatenate([signs[None], subsets[:, ids]]))
        cost += len(ids) * sets.is_valid.size
        if dtype is object:  # Floats exclude no ray whose minors cancel, and each is slow.
            is_uncertain = (abs(floats) <= permanents * (margin * 1000)).all(axis=0)
            cost += int(is_uncertain[ids].sum()) * _UNCERTAIN_RAY_COST << dimension
        if cost > _MAX_COST:
            return None
    normals = normals.T.astype(dtype)
    signs, *wall_rows = np.concatenate(parts, axis=1)
    rays: NumberArray = signs[None].astype(normals.dtype)
    for order, wall_ids in enumerate(wall_rows, 1):
        rays = _extend_minors(rays, normals.take(wall_ids, axis=1), order)
    axes = np.eye(dimension, dtype=np.intp)
    rays = np.concatenate([_convert_to_rays(rays), axes, -axes], axis=1)
    rays, counts = _count_directions(rays.T if any_sign else rays.T[(rays >= 0).all(axis=0)])
    rays = rays[counts > 0]
    return sets.mask_minimizers(rays, convert_to_unit_rows(rays)), rays == 0


def generate_cones(
    minimizers: BoolArray, zero_mask: BoolArray, strict: bool
) -> Iterator[IndexArray]:
    """Yield arrays of the choices that are minimal for some weights, from what `find_rays` returns.

    The sum of the rays of a choice is in the relative interior of its cone. With `strict` it must
    have one minimal point in each set, and otherwise it must have no zero coordinate.
    """
    ray_count, length, set_count = minimizers.shape
    masks = np.ascontiguousarray(minimizers.T)
    flags = masks if strict else zero_mask.T[None]
    bits = 1 << np.arange(flags.shape[1], dtype=np.min_scalar_type(1 << flags.shape[1] - 1))
    bit_sets = np.einsum("k,skr->sr", bits, flags)
    # An entry has the rays and cones of its incidences, and by set each cone's parent and point.
    stack: list[tuple[IndexArray, IndexArray, list[tuple[IndexArray, NumberArray]]]]
    stack = [(np.arange(ray_count), np.zeros(ray_count, dtype=np.intp), [])]
    while stack:
        ray_ids, cone_ids, layers = stack.pop()
        if (depth := len(layers)) == set_count:
            cone_ids = np.arange(cone_ids[0], cone_ids[-1] + 1)
            choices = np.empty((set_count, len(cone_ids)), dtype=np.intp)
            for row, (parents, point_ids) in zip(choices[::-1], layers[::-1], strict=True):
                row[:], cone_ids = point_ids.take(cone_ids), parents.take(cone_ids)
            yield choices.T
        elif len(ray_ids) > _MAX_BATCH_INCIDENCES and cone_ids[0] < cone_ids[-1]:
            middle = cone_ids.searchsorted((cone_ids[0] + cone_ids[-1] + 1) // 2)
            for part in (slice(middle, None), slice(middle)):
                stack.append((ray_ids[part], cone_ids[part], layers.copy()))
        else:
            indices = masks[depth].take(ray_ids, axis=1).ravel().nonzero()[0]
            point_ids = indices // len(ray_ids)
            indices -= point_ids * len(ray_ids)
            ray_ids, cone_ids = ray_ids[indices], cone_ids[indices]
            keys, is_start = cone_ids * length + point_ids, np.ones(len(indices) + 1, dtype=bool)
            np.not_equal(keys[1:], keys[:-1], out=is_start[1:-1])
            ends = is_start.nonzero()[0]
            starts, sizes = ends[:-1], ends[1:] - ends[:-1]
            common_bits = np.bitwise_and.reduceat(bit_sets[depth * strict].take(ray_ids), starts)
            is_cone = np.bitwise_count(common_bits) == strict
            ray_ids, starts = ray_ids[is_cone.repeat(sizes)], starts[is_cone]
            layers.append((cone_ids[starts], point_ids[starts].astype(np.int8)))
            stack.append((ray_ids, np.arange(len(starts)).repeat(sizes[is_cone]), layers))
