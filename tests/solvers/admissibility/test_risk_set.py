"""The vertices of the risk set."""

from fractions import Fraction as F
from functools import cache

import pytest

import finitedecision as fd
from tests.oracles.finite import generate_degenerate_problems, is_admissible
from tests.oracles.polytopes import is_extreme_point


@cache
def list_extreme_points(points):
    return sorted(point for point in points if is_extreme_point(point, points))


def test_risk_sets_match_brute_force(stage):
    for oracle in generate_degenerate_problems(30):
        vertices = list_extreme_points(frozenset(oracle.compute_risks().values()))
        risk_set = fd.risk_set(oracle.problem)
        assert [tuple(vertex.risk) for vertex in risk_set.vertices] == vertices
        assert [oracle.compute_risk(vertex.rule) for vertex in risk_set.vertices] == vertices
        admissible = [point for point in vertices if is_admissible(point, vertices)]
        assert [tuple(vertex.risk) for vertex in risk_set.admissible_vertices] == admissible
        assert f"polytope with {len(admissible)} admissible" in " ".join(str(risk_set).split())


@pytest.mark.parametrize(("d", "vertices", "admissible"), [(-1, 3, 3), (0, 2, 2), (1, 3, 2)])
def test_risk_set_detects_vertex_at_distance_1e_minus_30(d, vertices, admissible):
    loss = [[0, 1, "1/2"], [1, 0, F(1, 2) + F(d, 10**30)]]
    risk_set = fd.risk_set(fd.Problem(fd.no_data(2), loss))
    assert (len(risk_set.vertices), len(risk_set.admissible_vertices)) == (vertices, admissible)


def test_risk_set_with_too_many_vertices_is_refused_by_the_estimate():
    points = fd.grid(0, 1, 11)
    for loss in (fd.zero_one(), fd.squared_error()):
        problem = fd.Problem(fd.binomial(10, points), loss, points)
        # The estimate precedes the enumeration, so this message implies a prompt refusal.
        with pytest.raises(fd.LimitError, match="by a low estimate"):
            len(fd.risk_set(problem).vertices)
        assert fd.admissibility(problem, next(fd.admissible_rules(problem)))
