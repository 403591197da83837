"""Risks, posteriors and comparisons of linear rules for a normal or Poisson mean."""

import math
from fractions import Fraction as F

import pytest

import finitedecision as fd

MEAN = fd.linear_rule(1)


def make_normal_problem(n, variance=1):
    return fd.Problem(fd.normal_mean(n, variance=variance), fd.squared_error())


@pytest.mark.parametrize(("n", "variance", "a"), [(1, 1, F(3, 5)), (4, 3, F(1, 2))])
def test_shrinkage_rule_matches_closed_forms(n, variance, a):
    problem, rule = make_normal_problem(n, variance), fd.linear_rule(a)
    assert fd.risk(problem, rule).coefficients == (a * a * variance / n, 0, (1 - a) ** 2)
    assert fd.bias(problem, rule)(7) == 7 * (a - 1)
    ((low, high),) = fd.compare(problem, rule, MEAN).better_at
    assert low == -high
    assert high**2 == variance * (1 + a) / (n * (1 - a))
    prior = fd.Normal(0, variance=variance * a / (n * (1 - a)))
    assert fd.admissibility(problem, rule).priors == (prior,)
    assert prior in fd.supporting_priors(problem, rule)
    assert fd.bayes_rules(problem, prior).rule == rule


def test_normal_posterior_matches_closed_forms():
    problem, prior = make_normal_problem(5, 2), fd.Normal(3, variance=4)
    posterior_variance = 1 / (F(5, 2) + F(1, 4))
    mean = posterior_variance * (F(5, 2) * 7 + F(3, 4))
    assert fd.posterior(problem, prior, 7) == fd.Normal(mean, variance=posterior_variance)
    assert fd.predictive(problem, prior) == fd.Normal(3, variance="22/5")
    future = fd.normal_mean(1, variance=2)
    assert fd.posterior_predictive(problem, prior, 7, future).variance() == posterior_variance + 2
    assert fd.posterior_risk(problem, prior, 7, mean + 1) == posterior_variance + 1
    bayes = fd.bayes_rules(problem, prior)
    assert bayes.risk == posterior_variance == fd.bayes_risk(problem, prior, bayes.rule)
    assert (bayes.optimal_actions(7), MEAN in bayes) == ([mean], False)
    assert fd.verify(bayes.certificate())
    assert fd.bayes_rules(make_normal_problem(2, "1/2"), fd.Normal(0, variance=1)).rule.slope == F(
        4, 5
    )


def test_regions_may_be_unbounded():
    result = fd.compare(make_normal_problem(1), fd.linear_rule(0, 1), lambda x: 0)
    assert (str(result.better_at), str(result.worse_at)) == ("(1/2, ∞)", "(-∞, 1/2)")
    assert 10**400 in result.better_at
    assert fd.verify(result.certificate())
    assert (
        str(fd.compare(make_normal_problem(1), MEAN, fd.linear_rule(1, 1)).better_at) == "(-∞, ∞)"
    )
    assert (
        fd.compare(make_normal_problem(1), fd.linear_rule(1, 1), fd.linear_rule(1, -1)).relation
        == "equal"
    )


@pytest.mark.parametrize(
    ("variance", "mean"),
    [({1: "1/2", 4: "1/2"}, F(5, 2)), (fd.Gamma(3, rate=2), F(3, 2)), ({0: 1}, 0)],
)
def test_unknown_variance_is_averaged_in_bayes_risk(variance, mean):
    problem = make_normal_problem(5, variance)
    for prior in (fd.Normal(1, variance=9), {0: "1/3", 5: "2/3"}):
        assert fd.bayes_risk(problem, prior, MEAN) == F(mean, 5)
    assert fd.bias(problem, MEAN) == 0
    if mean:
        assert not fd.supporting_priors(problem, MEAN)
    with pytest.raises(fd.UnsupportedError, match="σ² unknown"):
        fd.compare(problem, MEAN, fd.linear_rule(0))


def test_poisson_point_prior_at_zero_has_null_outcomes():
    model, double = fd.poisson(2), fd.linear_rule(2)
    assert str(fd.absolute_continuity(model, {0: 1}).violations) == "(0, ∞)"
    assert fd.absolute_continuity(model, {0: 0.5, 1: 0.5})
    assert fd.equal_almost_surely(model, MEAN, double, prior={0: 1})
    assert fd.equal_almost_surely(model, MEAN, double).outcome == 1


@pytest.mark.parametrize(
    "question",
    [
        lambda: fd.risk(make_normal_problem(1), lambda x: max(x, 0)),
        lambda: fd.risk(make_normal_problem(1), lambda x: x * x),
        lambda: fd.risk(fd.Problem(fd.normal_mean(1), fd.absolute_error()), MEAN),
        lambda: fd.bayes_rules(make_normal_problem(1), {0: 0.5, 1: 0.5}),
        lambda: fd.bayes_rules(make_normal_problem(1), fd.Beta(1, 1)),
        lambda: fd.minimax(make_normal_problem(1)),
    ],
)
def test_questions_without_closed_form_are_unsupported(question):
    with pytest.raises(fd.UnsupportedError):
        question()


@pytest.mark.parametrize(
    "build",
    [
        lambda: fd.normal_mean(0),
        lambda: fd.normal_mean(1, variance=0),
        lambda: fd.normal_mean(1, variance={-1: 1}),
        lambda: fd.normal_mean(1, variance=fd.Normal(1, variance=1)),
        lambda: fd.Normal(0, variance=-1),
        lambda: fd.Beta(0, 1),
        lambda: fd.Gamma(1, rate=math.inf),
        lambda: fd.Dirichlet([]),
        lambda: fd.linear_rule("steep"),
        lambda: fd.predictive(make_normal_problem(1), "uniform"),
        lambda: fd.risk(make_normal_problem(1), [0, 1]),
    ],
)
def test_invalid_arguments_raise_input_error(build):
    with pytest.raises(fd.InputError):
        build()


def test_posterior_risk_of_mixture_under_point_prior():
    assert fd.posterior_risk(make_normal_problem(2), {1: 1}, 5, {0: "1/4", 3: "3/4"}) == F(13, 4)
