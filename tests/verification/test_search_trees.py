"""Certificates of searches among the non-randomised rules, and of undominated minimax rules."""

import copy
import itertools
import math
import random
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.finite import is_certified

PROBLEM = fd.Problem(fd.binomial(5, ["1/5", "1/2", "2/3"]), fd.zero_one())


@pytest.fixture(scope="module")
def certificate():
    return fd.minimax(PROBLEM, among="nonrandomized").certificate()


def test_the_statement_names_the_class_and_the_undominated_rule(certificate):
    statement = fd.verify(certificate).claim
    assert "minimax among the non-randomised rules. No rule of that class dominates" in statement


@pytest.mark.parametrize(
    "options",
    [
        {"regret": True},
        {"priors": [["1/2", "1/2", 0], [0, "1/3", "2/3"]]},
        {"priors": [["1/2", "1/2", 0], [0, "1/3", "2/3"]], "regret": True},
        {"priors": fd.prior_bounds("1/10", "3/5")},
        {"priors": fd.prior_bounds("1/10", "3/5"), "regret": True},
    ],
)
def test_each_criterion_has_a_tree(options):
    problem = fd.Problem(PROBLEM.model, [[1, 3, 4], [3, 1, 3], [5, 4, 2]])
    result = fd.minimax(problem, among="nonrandomized", **options)
    assert "search" in result.certificate()["witness"] and is_certified(result)


def test_no_other_rule_is_certified_with_the_tree_of_the_optimum(certificate):
    rules = random.Random(0).sample(list(itertools.product(range(3), repeat=6)), 20)
    for rule in rules:
        value = max(fd.risk(PROBLEM, PROBLEM.rule([PROBLEM.actions[a] for a in rule])))
        forgery = copy.deepcopy(certificate)
        del forgery["claim"]["undominated"], forgery["witness"]["undominated"]
        forgery["claim"] |= {"rule": list(rule), "value": str(value)}
        assert bool(fd.verify(forgery)) == (value == F(certificate["claim"]["value"]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda tree: [], "incomplete"),
        (lambda tree: [*tree, [[], None]], "complete before this node"),
        (lambda tree: [[[], None]], "do not exclude every rule"),
        (lambda tree: [[[[[0, "-1"]]], None]], "non-negative"),
        (lambda tree: [[[[[3, "1"]]], None]], "index from 0 to 2"),
        (lambda tree: [[[], [6, 0]], *tree, *tree], "index from 0 to 5"),
    ],
)
def test_a_malformed_tree_is_rejected(certificate, change, reason):
    witness = certificate["witness"] | {"search": change(certificate["witness"]["search"])}
    assert reason in fd.verify(certificate | {"witness": witness}).reason


def test_a_tree_proves_nothing_about_randomised_rules(certificate):
    assert not fd.verify(certificate | {"claim": certificate["claim"] | {"among": "all"}})
    verdict = fd.admissibility(
        fd.Problem(fd.no_data(2), [[0, 3, 2], [3, 0, 2]]), [2], among="nonrandomized"
    )
    forgery = verdict.certificate()
    assert is_certified(verdict)
    forgery["claim"]["among"] = "all"
    assert "only the non-randomised" in fd.verify(forgery).reason


def test_admissibility_with_an_infinite_risk_has_a_tree_for_each_case():
    loss = [[0, 3, 2, 2], [3, 0, 2, 2], [1, 1, math.inf, math.inf]]
    verdict = fd.admissibility(fd.Problem(fd.no_data(3), loss), [2], among="nonrandomized")
    forgery = verdict.certificate()
    assert len(forgery["witness"]["searches"]) == 2 and is_certified(verdict)
    forgery["problem"]["loss"]["table"][2][3] = "7"
    assert not fd.verify(forgery)


def test_a_dominated_minimax_rule_is_not_certified_as_undominated():
    forgery = fd.minimax(fd.Problem(fd.no_data(2), [[1, 1], [0, 1]])).certificate()
    forgery["claim"]["rule"] = [1]
    assert fd.verify(forgery).reason.startswith("witness.undominated")
    del forgery["claim"]["undominated"], forgery["witness"]["undominated"]
    assert fd.verify(forgery)
