"""Bayes rules in an interval of actions, for a general function of (θ, action)."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import finitedecision as fd

UNIT = fd.Interval(0, 1)


def compute_brier_loss(theta, action):
    return theta * (1 - action) ** 2 + (1 - theta) * action**2


def test_brier_loss_gives_the_posterior_mean():
    problem = fd.Problem(fd.binomial(3), compute_brier_loss, UNIT)
    bayes = fd.bayes_rules(problem, fd.Beta("1/2", "1/2"))
    assert list(bayes.rule) == [Fraction(2 * x + 1, 8) for x in range(4)]
    assert bayes.unique and fd.bayes_rules(problem, "uniform").risk == Fraction(1, 5)


def test_newsvendor_utility_gives_the_critical_fractile():
    problem = fd.Problem(fd.binomial(1), utility=lambda t, a: 4 * min(t, a) - a, actions=UNIT)
    bayes = fd.bayes_rules(problem, "uniform")
    assert list(bayes.rule) == [fd.Beta(1, 2).quantile("3/4"), fd.Beta(2, 1).quantile("3/4")]
    assert float(bayes.risk) == pytest.approx(-1 / 3 - math.sqrt(3) / 2)


def test_tolerance_loss_matches_a_dense_scan():
    problem = fd.Problem(fd.binomial(4), lambda t, a: abs(t - a) > 0.1, UNIT)
    bayes, actions, risk = fd.bayes_rules(problem, fd.Beta(2, 1)), np.linspace(0, 1, 10001), 0
    for x in range(5):
        posterior = stats.beta(2 + x, 5 - x)
        risks = 1 - posterior.cdf(actions + 0.1) + posterior.cdf(actions - 0.1)
        assert float(bayes.rule[x]) == pytest.approx(actions[risks.argmin()], abs=1e-4)
        risk += stats.betabinom.pmf(x, 4, 2, 1) * risks.min()
    assert float(bayes.risk) == pytest.approx(risk, abs=1e-6)
    with pytest.raises(fd.UnsupportedError, match="is irrational: round it"):
        fd.bayes_risk(problem, "uniform", bayes.rule)


def test_tied_allocations_form_an_interval():
    model = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)
    problem = fd.Problem(model, utility=lambda t, a: a * t[1] + (1 - a) * t[0], actions=UNIT)
    bayes = fd.bayes_rules(problem, "uniform")
    assert bayes.optimal_actions((1, 1)) == UNIT and bayes.rule[0, 1] == 1
    assert bayes.risk == Fraction(-7, 12) and not bayes.unique_predictive


def test_open_interval_may_have_no_bayes_rule():
    problem = fd.Problem(fd.binomial(1), compute_brier_loss, fd.Interval(0, 1, closed="neither"))
    assert not fd.bayes_rules(problem, {0: "1/2", 1: "1/2"}).exists


@pytest.mark.parametrize(
    ("loss", "prior", "message"),
    [
        (lambda t, a: abs(t - a) > 0.1, {0.2: 0.5, 0.8: 0.5}, "not an interval"),
        (lambda t, a: abs(t - a) >= 0.1, {0.2: 0.1, 0.8: 0.9}, "approaches its infimum"),
        (lambda t, a: abs(t - a) > 0.1, fd.Beta("1/2", "1/2"), "piecewise polynomial"),
        (lambda t, a: t / (1 + a) + a, "uniform", "piecewise polynomial"),
    ],
)
def test_refusal_recommends_finite_actions(loss, prior, message):
    with pytest.raises(fd.UnsupportedError, match=f"{message}.*finitely many actions"):
        fd.bayes_rules(fd.Problem(fd.binomial(2), loss, UNIT), prior)
    assert fd.bayes_rules(fd.Problem(fd.binomial(2), loss, [0, 0.5, 1]), prior).exists


def test_minimax_refusal_keeps_the_parameter_space():
    with pytest.raises(fd.UnsupportedError, match="not recognised as squared") as error:
        fd.minimax(fd.Problem(fd.binomial(2), compute_brier_loss, UNIT))
    assert "thetas" not in str(error.value)
    assert fd.minimax(fd.Problem(fd.binomial(2), compute_brier_loss, [0, 0.5])).value == 0.25


def test_irrational_posterior_median_is_admissible():
    problem = fd.Problem(fd.binomial(2), fd.absolute_error())
    rule = fd.bayes_rules(problem, "uniform").rule
    verdict = fd.admissibility(problem, rule)
    assert verdict and verdict.priors == (fd.Beta(1, 1),)
    with pytest.raises(fd.UnsupportedError, match="irrational"):
        fd.admissibility(problem, list(reversed(rule)))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda t: np.fabs(t - 0.5), "1/4"),
        (lambda t: np.heaviside(t - 0.25, 0), "3/4"),
        (lambda t: np.fmax(t, 0.5), "5/8"),
        (lambda t: np.fmin(t, 0.5), "3/8"),
        (lambda t: np.rint(t) + np.trunc(2 * t), "1"),
        (lambda t: np.reciprocal(1 + t) * (1 + t), "1"),
        (lambda t: round(t * 2 / 5, 1) ** 2, "11/200"),
        (lambda t: np.var([t, 0]), "1/12"),
        (lambda t: t in fd.Interval(0.25, 0.5), "1/4"),
    ],
)
def test_loss_may_use_float_ufuncs_and_interval_membership(function, expected):
    problem = fd.Problem(fd.no_data(UNIT), lambda t, _: function(t), ["act"])
    assert fd.bayes_rules(problem, "uniform").risk == Fraction(expected)
