"""Supporting priors and Bayes paths against brute force."""

import itertools
import math
import pickle
import random
from fractions import Fraction as F

import pytest
from flint import fmpz_mat

import finitedecision as fd
from finitedecision import limits
from finitedecision.optimize import orthant_cone
from finitedecision.solvers.bayes import prior_cone
from tests.float_filters import FILTER_MODES, override_float_filter
from tests.oracles.finite import (
    compute_weighted_sum,
    generate_degenerate_problems,
    is_admissible,
    solve_linear_program,
)
from tests.oracles.polytopes import is_extreme_point


def test_supporting_priors_match_brute_force(stage):
    for small in generate_degenerate_problems(50):
        problem, risks = small.problem, set(small.compute_risks().values())
        rule = small.generator.choice(
            [small.draw_rule(0.1), list(fd.bayes_rules(problem, small.draw_prior()).rule)]
        )
        risk, region = small.compute_risk(rule), fd.supporting_priors(problem, rule)
        rows = [([a - b for a, b in zip(risk, other, strict=True)], "<=", 0) for other in risks]
        rows.append(([1] * len(risk), "=", 1))
        vertices = [tuple(vertex) for vertex in region.vertices]
        assert (
            bool(region)
            == bool(vertices)
            == (solve_linear_program([0] * len(risk), rows) is not None)
        )
        assert (region.full_support is not None) == is_admissible(risk, risks)
        assert ("for no prior" in " ".join(str(region).split())) == (not vertices)
        assert len(set(vertices)) == len(vertices) and all(
            is_extreme_point(c, vertices) for c in vertices
        )
        for prior in [*vertices, small.draw_prior(), small.draw_prior()]:
            is_bayes = all(
                compute_weighted_sum(prior, risk) <= compute_weighted_sum(prior, other)
                for other in risks
            )
            assert (prior in region) == is_bayes and (is_bayes or prior not in vertices)
        for _ in range(4 * bool(vertices)):
            costs = [small.generator.randint(-9, 9) for _ in risk]
            assert min(
                compute_weighted_sum(vertex, costs) for vertex in vertices
            ) == solve_linear_program(costs, rows)


@pytest.fixture(params=FILTER_MODES)
def cone_filter(request, monkeypatch):
    """Filter and sample even few rays, with floats on, off, or wrong within their error bound."""
    monkeypatch.setattr(orthant_cone, "_MIN_FILTERED_RAYS", 0)
    monkeypatch.setattr(orthant_cone, "MAX_CHUNK_PAIRS", 20)
    monkeypatch.setattr(prior_cone, "_SAMPLE_SIZE", 4)
    with override_float_filter(request.param, [orthant_cone], monkeypatch):
        yield


def enumerate_feasible_bases(likelihood, loss, rule):
    """Return the sorted vertices of the priors of `rule`, by solving for every basis."""
    size, pairs = len(loss), list(zip(likelihood, loss, strict=True))
    rows = {tuple(int(i == j) for j in range(size)) for i in range(size)}
    for (x, chosen), action in itertools.product(enumerate(rule), range(len(loss[0]))):
        row = [F(p[x] * (losses[action] - losses[chosen])) for p, losses in pairs]
        if min(row) < 0:
            rows.add(tuple(int(v * math.lcm(*(v.denominator for v in row))) for v in row))
    vertices = set()
    for basis in itertools.combinations(rows, size - 1):
        kernel, nullity = fmpz_mat(list(map(list, basis))).nullspace()
        ray = [int(kernel[i, 0]) for i in range(size)]
        total = sum(ray)
        if nullity == 1 and total and all(math.sumprod(row, ray) * total >= 0 for row in rows):
            vertices.add(tuple(F(entry, total) for entry in ray))
    return sorted(vertices)


@pytest.mark.parametrize("scale", [0, 1, F(1, 10**30), F(1, 10**400), 10**400], ids=range(5))
def test_vertices_are_exact_and_sorted_beyond_float_precision(cone_filter, scale):
    for seed in range(3):
        rng = random.Random(seed)
        weights = [[rng.randint(0, 2) for _ in range(3)] + [1] for _ in range(4)]
        likelihood = [[F(weight, sum(row)) for weight in row] for row in weights]
        loss = [[(t != a) + scale * rng.randint(0, 1) for a in range(4)] for t in range(4)]
        problem = fd.Problem(fd.Model(likelihood), loss)
        rule = list(fd.bayes_rules(problem, "uniform").rule)
        actual = list(map(tuple, fd.supporting_priors(problem, rule).vertices))
        assert actual == enumerate_feasible_bases(likelihood, loss, rule)


def test_vertices_with_more_parameters_than_bits_of_a_word():
    # The vertices of π(0) + π(1) ≥ 1/2 are two point masses, and their midpoints with the others.
    problem = fd.Problem(fd.no_data(70), [[0, 1]] * 2 + [[1, 0]] * 68)
    supports = [tuple(prior.support) for prior in fd.supporting_priors(problem, [0]).vertices]
    assert sorted(supports) == sorted([(0,), (1,), *itertools.product((0, 1), range(2, 70))])


def test_empty_region_has_no_vertices_even_if_a_cut_exceeds_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "PRIOR_VERTICES", 4)
    problem = fd.Problem(fd.no_data(4), [[2, 3, 0], [2, 3, 0], [2, 0, 3], [2, 0, 3]])
    assert fd.supporting_priors(problem, [0]).vertices == ()
    with pytest.raises(fd.LimitError, match="vertices of the priors"):
        _ = fd.supporting_priors(problem, [1]).vertices


def test_vertex_pickles_and_is_read_only():
    problem = fd.Problem(fd.Model([["4/5", "1/5"], ["1/5", "4/5"]]), fd.zero_one())
    vertex = pickle.loads(pickle.dumps(fd.supporting_priors(problem, [0, 1]).vertices[1]))
    assert vertex == [F(4, 5), F(1, 5)]
    assert not vertex.array.flags.writeable


def test_supporting_priors_with_real_actions():
    model = fd.no_data([0, 1, 2])
    means = fd.supporting_priors(fd.Problem(model, fd.squared_error()), [1])
    assert list(map(list, means.vertices)) == [[0, 1, 0], [F(1, 2), 0, F(1, 2)]]
    medians = fd.supporting_priors(fd.Problem(model, fd.absolute_error()), ["1/2"])
    assert list(map(list, medians.vertices)) == [[F(1, 2), 0, F(1, 2)], [F(1, 2), F(1, 2), 0]]
    assert not fd.supporting_priors(fd.Problem(model, fd.absolute_error()), [3])


def test_bayes_path_breakpoints_are_vertices_of_lower_envelope():
    for small in generate_degenerate_problems(80, infinite=True):
        start, end = small.draw_prior(), small.draw_prior()
        lines = {
            (compute_weighted_sum(start, r), compute_weighted_sum(end, r))
            for r in small.compute_risks().values()
        }
        lines = {line for line in lines if float("inf") not in line}
        crossings = {
            F(c - a) / (c - a + b - d)
            for (a, b), (c, d) in itertools.product(lines, lines)
            if a < c and d < b
        }

        def count_minimizers(t, lines=lines):
            values = [(1 - t) * a + t * b for a, b in lines]
            return values.count(min(values))

        path = fd.bayes_path(small.problem, start, end)
        assert list(path.breakpoints) == sorted(t for t in crossings if count_minimizers(t) > 1)
        rules = [set(segment.bayes) for segment in path.segments]
        assert all(a != b for a, b in itertools.pairwise(rules))
        assert all(str(t) in str(path) for t in path.breakpoints)
