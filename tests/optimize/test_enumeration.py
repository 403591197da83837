"""Batched double description, normal fans and Pareto fronts, beyond the sizes of brute force."""

import itertools
import math

import moocore
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from finitedecision import limits
from finitedecision.optimize import (
    conflicts,
    dominance_filter,
    double_description,
    fan_rays,
    normal_fan,
    pareto,
    point_sets,
)
from finitedecision.optimize.options import override_solver_options
from finitedecision.optimize.orthant_cone import OrthantCone
from finitedecision.optimize.point_sets import PointSets, list_true_indices
from finitedecision.optimize.supported_sums import enumerate_supported_sums
from tests.float_filters import FILTER_MODES, override_float_filter


@pytest.fixture(params=FILTER_MODES)
def float_filter(request, monkeypatch):
    """Use tiny batches, with the float filter on, off, or wrong by most of its error bound."""
    monkeypatch.setattr(normal_fan, "_MAX_BATCH_COST", 20_000)
    monkeypatch.setattr(double_description, "_MAX_CHUNK_PAIRS", 500)
    monkeypatch.setattr(fan_rays, "_MAX_CHUNK_SUBSETS", 500)
    monkeypatch.setattr(fan_rays, "_MAX_BATCH_INCIDENCES", 500)
    with override_float_filter(
        request.param, [double_description, fan_rays, point_sets], monkeypatch
    ):
        yield


def make_point_sets(arrays, dtype=object):
    sizes = np.array(list(map(len, arrays)))
    labels, is_valid = list_true_indices(np.arange(sizes.max()) < sizes[:, None])
    points = np.array([array[row] for array, row in zip(arrays, labels, strict=True)], dtype=dtype)
    return PointSets(points, labels, is_valid)


def list_supported_sums(sets, **options):
    """Return the choices, on which the search from the rays and the backtracking must agree."""
    choices = sort_rows(enumerate_supported_sums(sets, **options))
    with override_solver_options(max_ray_minors=0):
        assert sorted(set(sort_rows(enumerate_supported_sums(sets, **options)))) == choices
    return choices


def draw_point_sets(rng, shape, max_entry):
    arrays = rng.integers(0, max_entry, shape)
    return [np.unique(points, axis=0).astype(object) for points in arrays]


def compute_all_sums(arrays):
    choices = np.array(list(itertools.product(*map(range, map(len, arrays)))))
    sums = sum(points[rows] for points, rows in zip(arrays, choices.T, strict=True))
    return choices, sums


def sort_rows(batches):
    return sorted(tuple(row) for rows in batches for row in rows.tolist())


@pytest.mark.parametrize(("shape", "max_entry"), [((7, 3, 3), 4), ((5, 3, 4), 3), ((4, 3, 5), 99)])
def test_vertices_of_minkowski_sum_match_qhull(float_filter, shape, max_entry):
    arrays = draw_point_sets(np.random.default_rng(1), shape, max_entry)
    choices, sums = compute_all_sums(arrays)
    hull = ConvexHull(floats := sums.astype(float))
    # Qhull may list points inside a face. The facets of a vertex span the space.
    is_incident = abs(floats @ hull.equations[:, :-1].T + hull.equations[:, -1]) < 1e-8
    expected = {
        tuple(choices[i])
        for i in hull.vertices
        if np.linalg.matrix_rank(hull.equations[is_incident[i], :-1], tol=1e-8) == shape[2]
    }
    # A translation leaves the vertices unchanged, but puts their differences below rounding.
    for offset, dtype in ((0, np.int64), (10**17, np.int64), (10**400, object)):
        sets = make_point_sets([points + offset for points in arrays], dtype)
        assert list_supported_sums(sets, strict=True, any_sign=True) == sorted(expected)


@pytest.mark.parametrize("dimension", [3, 4, 5, 6])
def test_supported_sums_with_ties_match_linear_programs(float_filter, dimension):
    arrays = draw_point_sets(np.random.default_rng(dimension), (4, 3, dimension), 3)
    actual = list_supported_sums(sets := make_point_sets(arrays))
    with override_solver_options(double_description_max_dimension=0):
        assert actual == sort_rows(enumerate_supported_sums(sets))


def test_cone_with_more_facets_than_bits_of_a_word_has_all_rays(float_filter):
    # The prism 0 ≤ z ≤ 1 over the polygon bounded by x ≤ 80 and the chords of y = x² + 1.
    cone, order = OrthantCone.make_orthant(4), np.random.default_rng(0).permutation(80).tolist()
    normals = [[-2 * k - 1, 1, 0, k * (k + 1) - 1] for k in order]
    for normal in [[0, 0, -1, 1], [80, -1, 0, 1], *normals]:
        cone = cone.intersect_halfspace(np.array(normal, dtype=object), "")
    assert sort_rows([cone.rays]) == [(x, x * x + 1, z, 1) for x in range(81) for z in (0, 1)]


@pytest.mark.parametrize("scale", [10**8, 10**14, 10**130, 10**200], ids=range(4))
def test_nearly_parallel_walls_give_the_cones_of_linear_programs(float_filter, scale):
    rng = np.random.default_rng(0)
    base, perturbations = np.eye(3, dtype=int), rng.integers(0, 3, (3, 3, 3))
    arrays = list(base.astype(object) * scale + perturbations)
    sets = make_point_sets(arrays, np.int64 if scale < 2**58 else object)
    actual = list_supported_sums(sets)
    with override_solver_options(double_description_max_dimension=0):
        assert actual == sort_rows(enumerate_supported_sums(sets))


def mask_undominated(points):
    is_below = dominance_filter.compare_componentwise(points, points)
    return ~(is_below & ~is_below.T).any(axis=0)


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
@pytest.mark.parametrize("scale", [1, 2**55, 10**25, 10**38, 10**400], ids=range(5))
@pytest.mark.parametrize("min_conflict_work", [0, math.inf])
def test_pareto_front_is_exact_beyond_float_precision(
    dimension, scale, min_conflict_work, monkeypatch
):
    monkeypatch.setattr(pareto, "_MAX_BATCH_ENTRIES", 200)
    monkeypatch.setattr(pareto, "_MIN_FILTER_SIZE", 5)
    monkeypatch.setattr(conflicts, "_MAX_TRACKED_MOVES", 18)
    monkeypatch.setattr(conflicts, "_MAX_MOVES", 30)
    monkeypatch.setattr(pareto, "_MIN_CONFLICT_WORK", min_conflict_work)
    monkeypatch.setattr(dominance_filter, "_MAX_SMALL_WORK", 1000)
    high, low = np.random.default_rng(dimension).integers(-2, 3, (2, 6, 3, dimension))
    arrays = list(high.astype(object) * scale + low)
    choices, sums = compute_all_sums(list(high * min(scale, 100) + low))  # The order is the same.
    search = pareto.ParetoSearch(make_point_sets(arrays))
    assert sort_rows(search.generate_choices()) == sort_rows([choices[mask_undominated(sums)]])


@pytest.mark.parametrize(("shape", "held_rules"), [((4, 3, 3), 1), ((2, 20, 3), 1000)])
def test_pareto_front_of_long_integers_past_size_thresholds(shape, held_rules, monkeypatch):
    monkeypatch.setattr(limits, "HELD_RULES", held_rules)
    monkeypatch.setattr(point_sets, "_MAX_COMPARISONS", 0)
    high, low = np.random.default_rng(0).integers(0, 4, (2, *shape))
    choices, sums = compute_all_sums(list(high * 100 + low))
    search = pareto.ParetoSearch(make_point_sets(list(high.astype(object) * 10**25 + low)))
    assert search.add_stages() == (held_rules > 1)
    assert sort_rows(search.generate_choices()) == sort_rows([choices[mask_undominated(sums)]])


@pytest.mark.parametrize(("dimension", "max_entry"), [(4, 30), (4, 10**6), (7, 4)])
@pytest.mark.parametrize("radix", [1, 1_000_003], ids=["colliding hashes", "distinct hashes"])
def test_pareto_filter_of_many_blocks_matches_moocore(dimension, max_entry, radix, monkeypatch):
    monkeypatch.setattr(dominance_filter, "_BLOCK_SIZE", 64)
    points = np.random.default_rng(0).integers(0, max_entry, (4500, dimension))
    points[:, 0] = dimension * max_entry - points[:, 1:].sum(axis=1) + points[:, 0] // 3
    indices, is_new = dominance_filter.find_pareto_front(points.T, np.full(dimension, radix))
    assert (
        sorted(indices) == moocore.is_nondominated(points, keep_weakly=True).nonzero()[0].tolist()
    )
    assert is_new.sum() == len(np.unique(points[indices], axis=0))
    assert (points[indices] == points[indices[is_new]][is_new.cumsum() - 1]).all()


def test_rays_of_long_integers_are_not_listed():
    for scale, is_listed in ((1, True), (10**900, False)):
        arrays = [np.array([[0, k * scale + 1], [scale, 0]], dtype=object) for k in range(1, 5)]
        assert (fan_rays.find_rays(make_point_sets(arrays), False) is not None) == is_listed
