"""Comparisons, risk tables and dominance graphs on intervals, boxes and simplices."""

import math
import pickle
from fractions import Fraction as F
from itertools import permutations
from random import Random

import networkx as nx
import pytest

import finitedecision as fd
from tests.oracles.box_problems import sample_box_problem, sample_rule
from tests.oracles.finite import SAMPLE_MULTIPLIER

HALF = F(1, 2)
TWO_ARMS = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)
TREATMENT = fd.Problem(TWO_ARMS, utility=lambda t, a: t[a], actions=[0, 1])
THRESHOLD_TEST = fd.Problem(fd.binomial(2), lambda t, a: int(a != (t > HALF)), actions=[0, 1])


@pytest.mark.parametrize("kind", ["squared", "table"])
@pytest.mark.parametrize("dimension", [1, 2])
def test_signs_match_a_grid(dimension, kind):
    generator = Random(f"{dimension}{kind}")
    for _ in range(4 * SAMPLE_MULTIPLIER):
        case = sample_box_problem(generator, dimension, kind, max_size=2)
        a, b = (sample_rule(generator, case, "random") for _ in "ab")
        result = fd.compare(case.problem, a, b)
        assert fd.verify(result.certificate())
        for points, first, second in (result.better_at, a, b), (result.worse_at, b, a):
            for point in [*case.list_grid_points(4), *(points if dimension == 2 else ())]:
                is_smaller = case.compute_risk(point, first) < case.compute_risk(point, second)
                if dimension == 1:
                    assert (point[0] in points) == is_smaller
                else:
                    assert is_smaller if point in points else points or not is_smaller


def test_risks_that_touch_on_the_diagonal():
    result = fd.compare(TREATMENT, lambda x: int(x[1] > x[0]), lambda x: int(x[1] < x[0]))
    assert (result.relation, result.worse_at) == ("dominates", ())
    assert result.difference(("1/5", "1/2")) == -(F(3, 10) ** 2)
    assert fd.verify(result.certificate())
    assert "U(θ, a)" in str(pickle.loads(pickle.dumps(result)))


def test_discontinuous_loss_gives_exact_regions():
    result = fd.compare(THRESHOLD_TEST, [0, 0, 1], [0, 1, 1])
    assert (str(result.better_at), str(result.worse_at)) == ("(0, 1/2]", "(1/2, 1)")
    problem = fd.Problem(fd.binomial(1), lambda t, a: a * (t == HALF), actions=[0, 1])
    result = fd.compare(problem, [0, 0], [0, 1])
    assert result.relation == "dominates"
    assert HALF in result.better_at and F(499, 1000) not in result.better_at
    assert fd.verify(result.certificate())


def test_curved_target_of_absolute_error_has_witness_points():
    problem = fd.Problem(TWO_ARMS, fd.absolute_error(lambda t: t[0] * t[1]))
    result = fd.compare(problem, lambda x: 0, lambda x: HALF)
    assert math.prod(result.better_at[0]) < F(1, 4) < math.prod(result.worse_at[0])
    assert fd.verify(result.certificate())


def test_general_loss_with_real_actions_has_a_certificate():
    problem = fd.Problem(fd.binomial(1), lambda t, a: (t - a) ** 4, fd.Interval(0, 1))
    result = fd.dominates(problem, [0, 1], [1, 0])
    assert result
    assert fd.verify(result.certificate())


def test_float_rules_within_the_tolerance_are_equal_on_a_box():
    problem, value = fd.Problem(TWO_ARMS, fd.squared_error(lambda t: t[0])), math.pi + 1
    result = fd.compare(problem, [value] * 4, [value + 1e-12] * 4)
    assert (result.relation, result.hangs_on_tolerance) == ("equal", True)
    assert fd.dominates(problem, [value] * 4, [value + 1e-3] * 4)


@pytest.mark.parametrize(
    "problem",
    [THRESHOLD_TEST, fd.Problem(fd.iid(fd.binomial(1), 2), lambda t, a: a * (HALF - t), [0, 1])],
)
def test_graph_matches_pairwise_comparisons(problem):
    graph = fd.dominance_graph(problem)
    pairs = {(a, b) for a, b in permutations(graph, 2) if fd.dominates(problem, a, b)}
    assert set(graph.edges) == set(nx.transitive_reduction(nx.DiGraph(list(pairs))).edges) != set()
    groups = nx.get_node_attributes(graph, "rules")
    assert sum(map(len, groups.values())) == len(list(fd.all_rules(problem)))
    assert all(
        fd.risk(problem, rule) == fd.risk(problem, node) for node in graph for rule in groups[node]
    )


def test_graph_separates_rules_that_differ_at_one_point():
    problem = fd.Problem(fd.binomial(0), lambda t, a: a * (t == F(17, 101)), actions=[0, 1])
    assert [(*a, *b) for a, b in fd.dominance_graph(problem).edges] == [(0, 1)]


def test_graph_on_a_box():
    rules = {"better arm": [0, 1, 0, 0], "worse arm": [0, 0, 1, 0], "second arm": [1, 1, 1, 1]}
    assert list(fd.dominance_graph(TREATMENT, rules).edges) == [("better arm", "worse arm")]


def test_risk_table_holds_functions():
    table = fd.risk_table(THRESHOLD_TEST)
    assert (len(table), table[[0, 0, 1]]("1/3")) == (8, F(1, 9))
    with pytest.raises(fd.UnsupportedError, match="function"):
        table.to_numpy()
    table = fd.risk_table(TREATMENT, {"first": lambda x: 0})
    assert table["first"](("1/3", 1)) == -F(1, 3)
    assert "(1/2, 1/2)" in str(table)
    with pytest.raises(fd.UnsupportedError, match="real actions"):
        fd.risk_table(fd.Problem(TWO_ARMS, fd.squared_error()))


def test_float_difference_is_printed_without_rounding_errors():
    problem, root = fd.Problem(fd.binomial(3), fd.squared_error()), math.sqrt(3)
    text = str(fd.compare(problem, lambda x: (x + root / 2) / (3 + root), lambda x: HALF))
    assert "= -0.216506 + θ − θ² on" in text
