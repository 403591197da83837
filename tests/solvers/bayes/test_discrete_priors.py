import math
import pickle
from fractions import Fraction as F
from random import Random

import pytest

import finitedecision as fd
from tests.oracles.continuous import (
    compute_posterior_means,
    make_squared_problem,
    parse_fractions,
    sample_point_prior,
)

ENDPOINT_PRIOR = {0: "1/2", 1: "1/2"}


def test_two_point_prior_has_null_outcomes():
    problem = make_squared_problem(3)
    assert list(fd.predictive(problem, ENDPOINT_PRIOR)) == [F(1, 2), 0, 0, F(1, 2)]
    assert fd.posterior(problem, ENDPOINT_PRIOR, 3).mean() == 1
    with pytest.raises(fd.InputError, match="outcome 1"):
        fd.posterior(problem, ENDPOINT_PRIOR, 1)
    bayes = fd.bayes_rules(problem, ENDPOINT_PRIOR)
    assert (bayes.risk, bayes.count, bayes.null_outcomes) == (0, math.inf, (1, 2))
    assert (bayes.unique_predictive, bayes.unique) == (True, False)
    assert parse_fractions("0 2/3 1/3 1") in bayes
    assert [0, 1, 0, 0] not in bayes
    assert fd.admissibility(problem, bayes.rule)
    assert fd.equal_almost_surely(problem, *bayes.distinct_pair, prior=ENDPOINT_PRIOR)
    assert not fd.equal_almost_surely(problem, *bayes.distinct_pair)
    assert fd.verify(bayes.certificate())
    assert "[0, 1]" in str(bayes)
    assert fd.bayes_rules(make_squared_problem(1), ENDPOINT_PRIOR).unique


@pytest.mark.parametrize(
    ("n", "prior", "violations"),
    [
        (2, ENDPOINT_PRIOR, "(0, 1)"),
        (1, ENDPOINT_PRIOR, "∅"),
        (1, {0: 1}, "(0, 1]"),
        (3, {1: 1, "1/2": 0}, "[0, 1)"),
        (0, {0: 1}, "∅"),
        (3, {"1/1000": 1}, "∅"),
        (3, fd.Beta(1, 2), "∅"),
    ],
)
def test_absolute_continuity_reports_violations(n, prior, violations):
    result = fd.absolute_continuity(fd.binomial(n), prior)
    assert (str(result.violations), bool(result)) == (violations, violations == "∅")


def test_violations_map_parameters_to_outcomes():
    violations = fd.absolute_continuity(fd.binomial(3), {0: 1}).violations
    assert (violations["1e-400"], violations[1]) == ((1, 2, 3), (3,))
    assert 0 not in violations


def test_bayes_rule_matches_posterior_mean_oracle():
    generator = Random(7)
    for n in range(6):
        prior = sample_point_prior(generator, 3)
        bayes = fd.bayes_rules(make_squared_problem(n), prior)
        assert list(bayes.rule) == compute_posterior_means(n, prior)
        risk = fd.risk(make_squared_problem(n), bayes.rule)
        assert bayes.risk == sum(weight * risk(t) for t, weight in prior.items())
        assert bayes.risk == fd.bayes_risk(make_squared_problem(n), prior, bayes.rule)
        assert fd.verify(bayes.certificate())


def test_tied_medians_form_an_interval():
    problem, prior = fd.Problem(fd.binomial(2), fd.absolute_error()), {"1/4": 0.5, "3/4": 0.5}
    bayes = fd.bayes_rules(problem, prior)
    assert bayes.optimal_actions(1) == fd.Interval(F(1, 4), F(3, 4))
    assert list(bayes.rule) == parse_fractions("1/4 1/2 3/4")
    assert not bayes.unique_predictive
    assert fd.posterior_risk(problem, prior, 1, "1/3") == F(1, 4)
    assert fd.verify(bayes.certificate())


def test_selected_rule_is_undominated_among_finite_actions():
    problem = fd.Problem(fd.binomial(3), fd.squared_error(), actions=fd.grid(0, 1, 4))
    bayes = fd.bayes_rules(problem, ENDPOINT_PRIOR)
    assert (bayes.count, bayes.unique_predictive, bayes.unique) == (16, True, False)
    assert bayes.rule in bayes
    assert not any(fd.dominates(problem, competing_rule, bayes.rule) for competing_rule in bayes)


def test_discrete_prior_accepts_nonpolynomial_losses():
    prior = {"1/4": "1/2", "1/2": "1/2"}
    odds = fd.Problem(fd.binomial(1), fd.squared_error(lambda t: t / (1 - t)))
    assert fd.bayes_rules(odds, prior).rule(1) == F(7, 9)
    test = fd.Problem(fd.binomial(1), lambda t, a: int((t > 0.3) != a), [False, True])
    assert fd.bayes_rules(test, prior).risk == F(3, 8)


def test_posterior_predictive_accepts_a_future_model():
    prior = {"1/4": "1/2", "1/2": "1/2"}
    for future in (fd.binomial(2), fd.binomial(2, fd.grid(0, 1, 5))):
        assert fd.posterior_predictive(fd.binomial(1), prior, 1, future)[2] == F(3, 16)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({2: 1}, "outside Θ"),
        ({0: "1/2"}, "sums to 1/2"),
        ({"half": 1}, "not a number"),
        ([0.5, 0.5], "mapping"),
        (fd.Gamma(1, rate=1), "not conjugate"),
    ],
)
def test_invalid_priors_raise(prior, message):
    with pytest.raises(fd.InputError, match=message):
        fd.predictive(fd.binomial(2), prior)


@pytest.mark.parametrize("loss", [fd.zero_one(), fd.kl_loss()])
@pytest.mark.parametrize("actions", [[0, 1], [0, "1/2", 1], [0, "1/4", "3/4"]])
def test_selected_rule_is_undominated_when_losses_tie_or_are_infinite(loss, actions):
    grid_problem = fd.Problem(fd.binomial(2, fd.grid(0, 1, 13)), loss, actions)
    bayes = fd.bayes_rules(fd.Problem(fd.binomial(2), loss, actions), {0: 1})
    if loss.kind == "kl" and actions == [0, 1]:  # Every risk is infinite inside (0, 1).
        with pytest.raises(fd.UnsupportedError, match="infinite loss"):
            _ = bayes.rule
        return
    if loss.kind == "kl":  # So is that of every Bayes rule, since each takes 0 at x = 0.
        bayes = fd.bayes_rules(bayes.problem, {0: "1/2", "1/2": "1/2"})
    assert bayes.rule in bayes
    assert not any(
        fd.dominates(grid_problem, competing_rule, bayes.rule)
        for competing_rule in fd.all_rules(grid_problem)
    )


def test_selected_rule_accepts_ties_between_identical_losses():
    problem = fd.Problem(fd.binomial(1), lambda t, a: t + (a == "bad"), ["bad", "one", "other"])
    assert "bad" not in list(fd.bayes_rules(problem, {0: 1}).rule)


def test_nonpolynomial_loss_pickles():
    problems = [
        make_squared_problem(1, target=lambda t: abs(t - 1)),
        fd.Problem(fd.binomial(1), lambda t, a: abs(1 - t - a), [0, 1]),
    ]
    for problem in problems:
        restored = pickle.loads(pickle.dumps(fd.bayes_rules(problem, ENDPOINT_PRIOR)))
        assert (
            list(fd.bayes_rules(restored.problem, ENDPOINT_PRIOR).rule)
            == list(restored.rule)
            == [1, 0]
        )
