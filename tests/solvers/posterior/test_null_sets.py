from fractions import Fraction as F
from itertools import combinations

import pytest

import finitedecision as fd

POINTS = [F(0), F(1, 3), F(1)]
SUPPORTS = [support for size in (1, 2, 3) for support in combinations(POINTS, size)]


def list_possible_outcomes(theta):
    return {x for x in range(4) if theta**x * (1 - theta) ** (3 - x)}


@pytest.mark.parametrize("model", [fd.binomial(3), fd.binomial(3, POINTS)])
@pytest.mark.parametrize("support", SUPPORTS)
def test_null_sets_match_definition(model, support):
    prior = dict.fromkeys(support, F(1, len(support)))
    predictive_support = set().union(*map(list_possible_outcomes, support))
    result = fd.absolute_continuity(model, prior)
    assert bool(result) == (len(predictive_support) == 4)
    for theta in POINTS:
        actual = result.violations[theta] if theta in result.violations else ()
        assert set(actual) == list_possible_outcomes(theta) - predictive_support
    for x in range(4):
        indicator = [int(outcome == x) for outcome in range(4)]
        agreement = fd.equal_almost_surely(model, [0] * 4, indicator, prior)
        assert agreement.outcome == (x if x in predictive_support else None)
        assert fd.equal_almost_surely(model, [0] * 4, indicator).outcome == x


def test_poisson_prior_at_zero_observes_only_zero():
    model, a, b = fd.poisson(2), fd.linear_rule(1), fd.linear_rule(2)
    assert fd.equal_almost_surely(model, a, b, {0: 1})
    assert fd.equal_almost_surely(model, a, b, {1: 1}).outcome == 1
    assert str(fd.absolute_continuity(model, {0: 1}).violations) == "(0, ∞)"
    assert fd.absolute_continuity(model, {0: "1/2", 1: "1/2"})
