import math
import pickle
from fractions import Fraction as F

import pytest
from scipy import integrate, stats

import finitedecision as fd

UNIT = fd.Interval(0, 1)
OPEN_UNIT = fd.Interval(0, 1, closed="neither")
JEFFREYS = fd.Beta("1/2", "1/2")
SPIKE_AND_SLAB = fd.Mixture([("1/2", {"1/2": 1}), ("1/2", "uniform")])
ENDPOINTS = {0: "1/2", 1: "1/2"}


def make_arms(n0, n1):
    return fd.product(fd.binomial(n0), fd.binomial(n1), shared_parameter=False)


def make_test_problem(n, threshold=F(1, 2)):
    return fd.Problem(fd.binomial(n), lambda t, reject: (t > threshold) != reject, [False, True])


def assert_certified(bayes):
    verdict = fd.verify(bayes.certificate())
    assert verdict, verdict.reason


def test_uniform_prior_on_a_restricted_binomial():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, "1/2")), fd.squared_error())
    bayes = fd.bayes_rules(problem, "uniform")
    assert list(bayes.rule) == [F(2, 9), F(1, 3)]
    assert bayes.risk == F(1, 12) - F(3, 4) * F(2, 9) ** 2 - F(1, 4) * F(1, 3) ** 2
    assert bayes.unique
    assert fd.posterior_risk(problem, "uniform", 1, "1/3") == F(1, 8) - F(1, 9)
    assert_certified(bayes)


@pytest.mark.parametrize("n", [1, 4, 201])
def test_sample_mean_is_bayes_under_the_information_weight(n):
    problem = fd.Problem(fd.binomial(n), fd.squared_error(weight=lambda t: 1 / (t * (1 - t))))
    bayes = fd.bayes_rules(problem, "uniform")
    assert list(bayes.rule) == [F(x, n) for x in range(n + 1)]
    assert (bayes.risk, bayes.unique) == (F(1, n), True)
    assert fd.posterior_risk(problem, "uniform", 0, "1/100") == math.inf
    if n < 10:
        assert fd.bayes_risk(problem, "uniform", ["1/2"] * (n + 1)) == math.inf
        assert fd.bayes_risk(problem, ENDPOINTS, bayes.rule) == F(1, n)  # The risks are limits.
        assert fd.value_of_information(problem, "uniform").sample == math.inf
        assert_certified(bayes)


def test_one_sided_test_under_the_uniform_prior():
    bayes = fd.bayes_rules(make_test_problem(3), "uniform")
    assert (list(bayes.rule), bayes.risk) == ([False, False, True, True], F(3, 16))
    value = fd.value_of_information(make_test_problem(3), "uniform")
    assert (value.sample, value.perfect) == (F(5, 16), F(1, 2))
    assert_certified(bayes)


def test_tie_of_incomplete_beta_integrals_is_exact():
    bayes = fd.bayes_rules(make_test_problem(4), JEFFREYS)
    assert (bayes.count, bayes.optimal_actions(2), bayes.unique) == (2, (False, True), False)
    assert fd.posterior_risk(make_test_problem(4), JEFFREYS, 2, True) == F(1, 2)
    assert len(list(bayes.admissible_rules())) == 2
    shifted = fd.bayes_rules(make_test_problem(4, F(1, 2) + F(1, 10**25)), JEFFREYS)
    assert shifted.optimal_actions(2) == (False,)
    with pytest.raises(fd.UnsupportedError, match="fractional parameters"):
        bayes.certificate()


def test_point_null_with_a_mixture_prior():
    problem = fd.Problem(fd.binomial(5), lambda t, a: (t != 0.5) != a, [False, True])
    assert fd.posterior_risk(problem, SPIKE_AND_SLAB, 3, True) == F(15, 23)
    bayes = fd.bayes_rules(problem, SPIKE_AND_SLAB)
    assert list(bayes.rule) == [True, True, False, False, True, True]
    assert_certified(bayes)


def test_posterior_medians_are_exact_reals():
    problem = fd.Problem(fd.binomial(1), fd.absolute_error())
    bayes = fd.bayes_rules(problem, "uniform")
    low, high = bayes.rule
    assert (high**2, 1 - low, bayes.unique) == (F(1, 2), high, True)
    assert bayes.risk == low * F(2, 3) == fd.bayes_risk(problem, "uniform", bayes.rule)
    assert fd.posterior_risk(problem, "uniform", 1, high) == bayes.risk
    assert bayes.rule in bayes
    assert ["0.29", "0.71"] not in bayes
    assert pickle.loads(pickle.dumps(bayes)).risk == bayes.risk
    assert_certified(bayes)


@pytest.mark.parametrize(("n", "a", "b"), [(3, 2, 1), (2, 0.5, 0.5), (1, 100, 50)])
def test_quantile_loss_matches_scipy(n, a, b):
    problem, prior = fd.Problem(fd.binomial(n), fd.quantile_loss("1/4")), fd.Beta(a, b)
    bayes, expected_risk = fd.bayes_rules(problem, prior), 0
    for x in range(n + 1):
        posterior = stats.beta(a + x, b + n - x)
        action = posterior.ppf(0.25)
        assert float(bayes.rule(x)) == pytest.approx(action, rel=1e-12)
        assert bayes.rule(x) == fd.posterior(problem, prior, x).quantile("1/4")
        lower_mean = posterior.mean() * stats.beta(a + x + 1, b + n - x).cdf(action)
        expected_risk += stats.betabinom(n, a, b).pmf(x) * (posterior.mean() / 4 - lower_mean)
    assert float(bayes.risk) == pytest.approx(expected_risk, rel=1e-9)
    assert fd.bayes_risk(problem, prior, bayes.rule) == bayes.risk


def test_gap_in_the_support_gives_an_interval_of_medians():
    left, right = (
        fd.binomial(0, fd.Interval(*ends)).read_prior("uniform")
        for ends in [(0, "1/4"), ("3/4", 1)]
    )
    problem = fd.Problem(fd.binomial(2), fd.absolute_error())
    bayes = fd.bayes_rules(problem, fd.Mixture([("1/2", left), ("1/2", right)]))
    assert bayes.optimal_actions(1) == fd.Interval("1/4", "3/4")
    assert (bayes.count, bayes.unique_predictive, bayes.rule(1)) == (math.inf, False, F(1, 2))
    assert all(rule in bayes for rule in (*bayes.distinct_pair, bayes.sample(0)))
    assert_certified(bayes)


def test_median_of_a_curved_target():
    problem = fd.Problem(fd.binomial(0), fd.absolute_error(lambda t: t * (1 - t)))
    bayes = fd.bayes_rules(problem, "uniform")
    assert (bayes.rule(0), bayes.risk) == (F(3, 16), F(1, 16))
    expected, _ = integrate.quad(
        lambda t: abs(t * (1 - t) - 0.2), 0, 1, points=[0.276393, 0.723607]
    )
    assert float(fd.bayes_risk(problem, "uniform", ["1/5"])) == pytest.approx(expected)


def test_logarithms_and_divergent_targets():
    odds = fd.squared_error(lambda t: t / (1 - t))
    bayes = fd.bayes_rules(fd.Problem(fd.binomial(0, fd.Interval(0, "1/2")), odds), "uniform")
    assert float(bayes.rule(0)) == pytest.approx(2 * math.log(2) - 1, rel=1e-15)
    assert list(fd.bayes_rules(fd.Problem(fd.binomial(1), odds), fd.Beta(1, 3)).rule) == [
        F(1, 3),
        1,
    ]
    divergent = fd.bayes_rules(fd.Problem(fd.binomial(1), odds), "uniform")
    assert (divergent.risk, divergent.count, [5, 7] in divergent) == (math.inf, math.inf, True)
    assert "every rule is Bayes" in " ".join(str(divergent).split())


def test_infinite_posterior_risks_among_finite_actions():
    problem = fd.Problem(fd.binomial(1), lambda t, a: 1 / t if a == "bold" else 3, ["bold", "safe"])
    bayes = fd.bayes_rules(problem, "uniform")
    assert (list(bayes.rule), bayes.risk) == (["safe", "bold"], F(5, 2))
    assert fd.posterior_risk(problem, "uniform", 0, "bold") == math.inf
    with pytest.raises(fd.UnsupportedError, match="−∞"):
        fd.bayes_rules(fd.Problem(fd.binomial(1), lambda t, a: -a / t, [0, 1]), "uniform")


@pytest.mark.parametrize("model", [fd.binomial(2), fd.binomial(2, [0, "1/2", 1])])
def test_no_bayes_rule_exists_under_open_actions(model):
    bayes = fd.bayes_rules(fd.Problem(model, fd.squared_error(), OPEN_UNIT), ENDPOINTS)
    assert (bayes.exists, bayes.count, bayes.risk, list(bayes)) == (False, 0, 0, [])
    assert (bayes.unique, bayes.distinct_pair, bayes.optimal_actions(0)) == (False, None, ())
    assert ["1/100", "1/2", "99/100"] not in bayes
    assert "no Bayes rule exists" in " ".join(str(bayes).split())
    with pytest.raises(fd.UnsupportedError, match="no Bayes rule exists"):
        _ = bayes.rule
    closed = fd.bayes_rules(fd.Problem(model, fd.squared_error(), UNIT), ENDPOINTS)
    assert (list(closed.rule), closed.optimal_actions(1)) == ([0, F(1, 2), 1], UNIT)
    if model.parameters == UNIT:
        assert "No Bayes rule exists" in fd.verify(bayes.certificate()).claim


def test_interval_of_actions_clips_the_rule():
    actions = fd.Interval("2/5", "3/4")
    problem = fd.Problem(fd.binomial(1), fd.squared_error(), actions)
    bayes = fd.bayes_rules(problem, "uniform")
    assert (list(bayes.rule), bayes.risk) == ([F(2, 5), F(2, 3)], F(1, 18) + F(1, 15) ** 2 / 2)
    assert (
        fd.value_of_information(problem, "uniform").perfect_risk
        == (F(2, 5) ** 3 + F(1, 4) ** 3) / 3
    )
    median = fd.bayes_rules(fd.Problem(fd.binomial(1), fd.absolute_error(), actions), "uniform")
    assert (median.rule(0), median.rule(1) ** 2) == (F(2, 5), F(1, 2))
    assert_certified(bayes)
    assert_certified(median)


def test_treatment_choice_between_two_arms():
    problem = fd.Problem(make_arms(1, 1), utility=lambda theta, a: theta[a], actions=[0, 1])
    bayes = fd.bayes_rules(problem, "uniform")
    assert (bayes.count, bayes.risk) == (4, -F(7, 12))
    assert fd.value_of_information(problem, "uniform").perfect == F(2, 3) - F(1, 2)
    assert_certified(bayes)


@pytest.mark.parametrize("prior", [fd.Beta(1, 1), JEFFREYS])
def test_order_of_two_arms_ties_on_the_diagonal(prior):
    problem = fd.Problem(make_arms(6, 6), lambda t, a: (t[1] > t[0]) != a, [0, 1])
    assert fd.bayes_rules(problem, (prior, prior)).count == 2**7
    first, second = (stats.beta(float(prior.a) + x, float(prior.b) + 6 - x) for x in (2, 5))
    expected, _ = integrate.quad(lambda t: first.cdf(t) * second.pdf(t), 0, 1)
    assert float(fd.posterior_risk(problem, (prior, prior), (2, 5), 0)) == pytest.approx(expected)


def test_vector_targets_and_medians_above_one_dimension():
    problem = fd.Problem(make_arms(1, 2), fd.squared_error())
    bayes = fd.bayes_rules(problem, ("uniform", ENDPOINTS))
    assert (bayes.rule((1, 2)), bayes.risk) == ((F(2, 3), 1), F(1, 18))
    assert (bayes.unique_predictive, bayes.unique) == (True, False)
    assert all(rule in bayes for rule in (*bayes.distinct_pair, bayes.sample(0)))
    assert_certified(bayes)
    points = fd.bayes_rules(problem, {(0, "1/2"): "1/2", ("1/2", "1/2"): "1/2"})
    assert (points.rule((0, 1)), "1/6" in str(points)) == ((F(1, 6), F(1, 2)), True)
    assert_certified(points)
    difference = fd.Problem(make_arms(1, 1), fd.absolute_error(lambda t: t[1] - t[0]))
    medians = fd.bayes_rules(difference, "uniform")
    assert (medians.rule((1, 1)), medians.rule((0, 1))) == (0, -medians.rule((1, 0)))
    assert_certified(medians)


def test_simplex_with_a_dirichlet_prior():
    model, prior = fd.multinomial(2, categories=3), fd.Dirichlet(["1/2", "1/2", "1/2"])
    problem = fd.Problem(model, lambda t, a: (t[0] > t[1]) != a, [0, 1])
    assert fd.bayes_rules(problem, prior).count == 4
    actual = fd.posterior_risk(problem, prior, (2, 0, 0), 1)
    assert float(actual) == pytest.approx(stats.beta(2.5, 0.5).cdf(0.5))
    median = fd.bayes_rules(fd.Problem(model, fd.absolute_error(lambda t: t[2])), prior).rule
    assert median((2, 0, 0)) == median((1, 1, 0)) == fd.Beta("1/2", 3).median()
    for i in (0, 2):  # The weight has a pole on a face, so the estimate is 0 where the count is.
        loss = fd.squared_error(lambda t, i=i: t[i], weight=lambda t, i=i: 1 / t[i])
        bayes = fd.bayes_rules(fd.Problem(model, loss), "uniform")
        assert list(bayes.rule) == [F(x[i], 4) for x in model.outcomes]
    assert_certified(fd.bayes_rules(problem, "uniform"))
    assert_certified(fd.bayes_rules(fd.Problem(model, fd.squared_error()), prior))


def test_float_mode_flags_ties():
    bayes = fd.bayes_rules(make_test_problem(2), fd.Beta(math.pi, math.pi))
    assert (bayes.count, bayes.exact, bayes.hangs_on_tolerance) == (2, False, True)
    assert isinstance(bayes.risk, float)


def test_null_sets_of_priors_on_a_face():
    model, prior = make_arms(1, 1), ({0: 1}, "uniform")
    result = fd.absolute_continuity(model, prior)
    assert not result
    assert (0, "1/2") not in result.violations
    assert result.violations["1/2", 0] == ((1, 0),)
    assert fd.equal_almost_surely(model, [0, 1, 2, 3], [0, 1, 5, 5], prior)
    assert not fd.equal_almost_surely(model, [0, 1, 2, 3], [0, 1, 5, 5])
    assert fd.absolute_continuity(model, "uniform")


def test_violations_exclude_an_interior_zero():
    model = fd.Model(lambda t, x: t**2 if x else 1 - t**2, fd.Interval(-1, 1), [0, 1])
    assert str(fd.absolute_continuity(model, {0: 1}).violations) == "[-1, 0) ∪ (0, 1]"
