"""Admissibility of linear rules for a normal or Poisson mean."""

from fractions import Fraction as F
from itertools import product

import pytest

import finitedecision as fd


@pytest.mark.parametrize("model", [fd.normal_mean(3, variance=2), fd.poisson(3)])
def test_linear_rule_verdicts_match_karlin_conditions(model):
    problem = fd.Problem(model, fd.squared_error())
    for a, b in product([-1, 0, F(1, 2), 1, 2], [-1, 0, 3]):
        rule = fd.linear_rule(a, b)
        verdict = fd.admissibility(problem, rule)
        assert bool(verdict) == ((0 <= a < 1 and b in model.parameters) or (a, b) == (1, 0))
        assert verdict or fd.dominates(problem, verdict.dominated_by, rule)
        assert all(rule in fd.bayes_rules(problem, prior) for prior in verdict.priors or ())
        assert fd.verify(verdict.certificate())
        assert rule.inline() in str(verdict)
    assert not fd.supporting_priors(
        fd.Problem(fd.normal_mean(1), fd.squared_error()), fd.linear_rule(1)
    )
