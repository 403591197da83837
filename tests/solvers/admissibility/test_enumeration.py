"""Enumeration of the admissible non-randomised rules."""

import itertools
import pickle
import random

import numpy as np
import pytest

import finitedecision as fd
from finitedecision import limits
from finitedecision.solvers.admissibility import enumeration
from tests.benchmarks import problems
from tests.oracles.finite import generate_degenerate_problems, is_admissible, is_dominating


def test_admissible_rules_equal_filtering_all_rules(stage):
    for oracle in generate_degenerate_problems(50, infinite=True):
        problem, risks = oracle.problem, oracle.compute_risks()
        assert list(map(tuple, fd.all_rules(problem))) == list(risks)
        front = {r for r in risks.values() if not any(is_dominating(o, r) for o in risks.values())}
        admissible_risks = {risk for risk in front if is_admissible(risk, front)}
        for among, expected_risks in (("all", admissible_risks), ("nonrandomized", front)):
            actual = sorted(map(tuple, fd.admissible_rules(problem, among=among)))
            assert actual == [rule for rule in risks if risks[rule] in expected_risks]
        bayes = fd.bayes_rules(problem, oracle.draw_prior())
        expected = [rule for rule in map(tuple, bayes) if risks[rule] in admissible_risks]
        assert sorted(map(tuple, bayes.admissible_rules())) == expected


def test_pareto_front_above_storage_limit_is_enumerated(monkeypatch):
    monkeypatch.setattr(limits, "HELD_RULES", 1)
    for oracle in generate_degenerate_problems(25, max_shape=(3, 4, 3)):
        risks = oracle.compute_risks()
        expected = [
            r for r in risks if not any(is_dominating(other, risks[r]) for other in risks.values())
        ]
        assert (
            sorted(map(tuple, fd.admissible_rules(oracle.problem, among="nonrandomized")))
            == expected
        )


@pytest.mark.parametrize(
    ("n", "points", "admissible", "undominated"), [(2, 3, 1, 1), (3, 5, 5, 5), (4, 5, 8, 12)]
)
def test_admissible_bayes_rule_counts_for_two_point_prior(n, points, admissible, undominated):
    grid = fd.grid(0, 1, points)
    problem = fd.Problem(fd.binomial(n, grid), fd.squared_error(), grid)
    bayes = fd.bayes_rules(problem, {0: "1/2", 1: "1/2"})
    assert len(list(bayes.admissible_rules())) == admissible
    assert (
        sum(rule in bayes for rule in fd.admissible_rules(problem, among="nonrandomized"))
        == undominated
    )


def test_admissible_rules_of_200_outcomes_are_likelihood_ratio_tests():
    order = random.Random(0).sample(range(1, 201), 200)
    problem = fd.Problem(fd.Model([[1] * 200, order], normalize=True), fd.zero_one())
    expected = {tuple(int(k > threshold) for k in order) for threshold in range(201)}
    assert sorted(map(tuple, fd.admissible_rules(problem))) == sorted(expected)
    assert {tuple(v.rule) for v in fd.risk_set(problem).admissible_vertices} == expected
    assert len(fd.risk_set(problem).vertices) == 400


def test_size_limit_applies_to_eager_results_only():
    _, _, likelihood, loss = problems.make_case("dense", (9, 60, 4), seed=0)
    problem = fd.Problem(fd.Model(likelihood), loss)
    for question in (fd.risk_table, fd.dominance_graph, lambda p: fd.risk_set(p).vertices):
        with pytest.raises(fd.LimitError, match=r"(all|admissible)_rules\(problem\)"):
            question(problem)
    assert fd.admissibility(problem, next(fd.admissible_rules(problem, among="nonrandomized")))
    assert list(next(fd.all_rules(problem))) == [0] * 60
    assert ".admissible_vertices" in str(fd.risk_set(problem))


def test_small_front_of_300_parameters_needs_no_linear_programs(monkeypatch):
    monkeypatch.delattr(enumeration, "_generate_supported_choices")
    _, _, likelihood, loss = problems.make_case("dense", (300, 5, 3), seed=0)
    problem = fd.Problem(fd.Model(likelihood), loss)
    risks = np.array(likelihood, float)[:, None] * np.array(loss, float)[..., None]
    rules = np.array(list(itertools.product(range(3), repeat=5)))
    risks = risks[:, rules, np.arange(5)].sum(axis=2)
    # Each rule is better than each other one at some parameter, by far more than the rounding.
    assert ((risks[:, :, None] < risks[:, None] - 1e-6).any(axis=0).sum(axis=1) == 242).all()
    actual = sorted(map(list, fd.admissible_rules(problem, among="nonrandomized")))
    assert actual == rules.tolist()


def test_listed_rules_are_immutable_values():
    problem = fd.Problem(fd.binomial(3, ["1/4", "1/2", "3/4"]), fd.zero_one())
    rules = list(fd.admissible_rules(problem, among="nonrandomized"))
    assert pickle.loads(pickle.dumps(rules)) == rules
    assert set(rules) == {problem.rule(list(rule)) for rule in rules}
    with pytest.raises(AttributeError, match="immutable"):
        rules[0].action_indices = rules[1].action_indices
    with pytest.raises(ValueError, match="read-only"):
        rules[0].action_indices[0] = 1
