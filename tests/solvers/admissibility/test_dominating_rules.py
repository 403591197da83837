"""Dominating rules with real actions are within the range of the target, and short."""

import random
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.finite import generate_degenerate_problems, is_certified


def test_dominating_rule_equals_target_when_data_identify_parameter():
    problem = fd.Problem(fd.binomial(1, [0, 1]), fd.squared_error())
    assert list(fd.admissibility(problem, ["1/4", "3/4"]).dominated_by) == [0, 1]


@pytest.mark.parametrize("loss", [fd.squared_error, fd.absolute_error])
def test_dominating_rules_are_within_the_range_of_the_target(loss):
    for oracle in generate_degenerate_problems(80):
        targets = oracle.generator.choices([0, 1, 2, 5], k=len(oracle.loss))
        weights = oracle.generator.choices([0, 1, 1, 2], k=len(oracle.loss))
        problem = fd.Problem(fd.Model(oracle.likelihood), loss(targets, weights))
        actions = [-1, 0, F(1, 3), 1, F(7, 4), 4, 9, {0: F(1, 2), 7: F(1, 2)}]
        result = fd.admissibility(
            problem, oracle.generator.choices(actions, k=len(oracle.outcomes))
        )
        assert is_certified(result)
        assert result or all(min(targets) <= a <= max(targets) for a in result.dominated_by)


@pytest.mark.parametrize("loss", [fd.squared_error, fd.absolute_error])
def test_dominating_rule_has_small_denominators(loss):
    generator = random.Random(0)
    problem = fd.Problem(fd.binomial(4, ["1/10", "1/2", "4/5"]), loss())
    for _ in range(10):
        rule = sorted((F(generator.randrange(10**9), 10**9 + 7) for _ in range(5)), reverse=True)
        result = fd.admissibility(problem, rule)
        assert is_certified(result)
        assert max(action.denominator for action in result.dominated_by) <= 100
