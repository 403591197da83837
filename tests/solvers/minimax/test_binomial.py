"""Minimax for the binomial on [0, 1]."""

import math
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.continuous import make_squared_problem


@pytest.mark.parametrize(("n", "root", "value"), [(1, 1, "1/16"), (4, 2, "1/36"), (16, 4, "1/100")])
def test_minimax_rule_is_hodges_lehmann(n, root, value):
    result = fd.minimax(make_squared_problem(n))
    assert result.value == result.lower == F(value)
    assert list(result.rule) == [(x + F(root, 2)) / (n + root) for x in range(n + 1)]
    assert result.prior == fd.Beta(F(root, 2), F(root, 2))
    assert fd.risk(make_squared_problem(n), result.rule) == F(value)
    assert (result.unique, result.prior_unique) == (True, False)
    assert result.worst_risk(lambda x: F(x, n)) == F(1, 4 * n)
    assert fd.verify(result.certificate())


@pytest.mark.parametrize("n", [0, 2, 3, 10, 50])
def test_minimax_is_bounded_on_both_sides(n):
    problem = make_squared_problem(n)
    result = fd.minimax(problem)
    assert result.value == fd.risk(problem, result.rule).maximum()
    assert result.lower == fd.bayes_rules(problem, result.prior).risk
    assert 0 <= result.value - result.lower <= F(1, 10**20)
    assert float(result.value) == pytest.approx(1 / (4 * (1 + math.sqrt(n)) ** 2))
    assert fd.admissibility(problem, result.rule)
    assert (f"Beta(√{n}/2, √{n}/2)" in " ".join(str(result).split())) == (n > 0)
    assert fd.verify(result.certificate())
