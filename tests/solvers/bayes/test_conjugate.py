"""Bayes rules and risks of conjugate and improper priors, against quadrature in floats."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, special, stats

import finitedecision as fd

SQUARED, ABSOLUTE, KL = fd.squared_error(), fd.absolute_error(), fd.kl_loss()
HALDANE, FLAT = fd.Beta(0, 0, improper=True), fd.Normal(0, variance=math.inf, improper=True)


def compute_gamma_check_loss(shapes, rate, actions, q):
    below = stats.gamma.cdf(actions, shapes, scale=1 / rate)
    partial_means = shapes / rate * stats.gamma.cdf(actions, shapes + 1, scale=1 / rate)
    return actions * below - partial_means - q * (actions - shapes / rate)


def test_poisson_quantile_rule_and_bayes_risks():
    problem, prior = fd.Problem(fd.poisson(2), fd.quantile_loss("1/4")), fd.Gamma("3/2", rate=4)
    bayes, counts = fd.bayes_rules(problem, prior), np.arange(100)
    actions = stats.gamma.ppf(0.25, counts + 1.5, scale=1 / 6)
    assert float(bayes.rule("3/2")) == pytest.approx(actions[3], rel=1e-12)
    line = fd.linear_rule("1/3", "1/4")
    for rule, values in (bayes.rule, actions), (line, counts / 6 + 0.25):
        risks = compute_gamma_check_loss(counts + 1.5, 6, values, 0.25)
        expected = stats.nbinom.pmf(counts, 1.5, 4 / 6) @ risks
        assert float(fd.bayes_risk(problem, prior, rule)) == pytest.approx(expected, rel=1e-12)
    assert bayes.risk == fd.bayes_risk(problem, prior, bayes.rule)
    assert pickle.loads(pickle.dumps(bayes)).rule in bayes
    assert line not in bayes
    with pytest.raises(fd.UnsupportedError, match="not linear"):
        fd.risk(fd.Problem(fd.poisson(2), SQUARED), bayes.rule)


def test_poisson_kl_risk():
    problem, prior = fd.Problem(fd.poisson(2), KL), fd.Gamma(2, rate=3)

    def compute_integrand(theta):
        counts = np.arange(200)
        losses = 2 * special.kl_div(theta, (counts + 2) / 5)
        return stats.poisson.pmf(counts, 2 * theta) @ losses * 9 * theta * math.exp(-3 * theta)

    bayes = fd.bayes_rules(problem, prior)
    assert bayes.rule == fd.linear_rule("2/5", "2/5")
    assert float(bayes.risk) == pytest.approx(integrate.quad(compute_integrand, 0, 20)[0])
    assert fd.bayes_risk(problem, prior, fd.linear_rule(1)) == math.inf


def test_normal_risks():
    model, prior = fd.normal_mean(3, variance=2), fd.Normal(1, variance=2)
    bayes = fd.bayes_rules(fd.Problem(model, fd.quantile_loss("9/10")), prior)
    z, deviation = stats.norm.ppf(0.9), math.sqrt(0.5)
    assert float(bayes.rule(5)) == pytest.approx(4 + z * deviation, rel=1e-13)
    assert float(bayes.risk) == pytest.approx(deviation * stats.norm.pdf(z), rel=1e-13)
    risk = fd.bayes_risk(fd.Problem(model, ABSOLUTE), prior, fd.linear_rule(1))
    assert float(risk) == pytest.approx(math.sqrt(2 / math.pi * 2 / 3), rel=1e-13)
    assert fd.bayes_risk(fd.Problem(model, KL), prior, fd.linear_rule(1)) == Fraction(1, 2)


def test_binomial_and_multinomial_kl_risks_match_quadrature():
    def compute_integrand(theta, x):
        action = (x + 2) / 7
        loss = 2 * (special.rel_entr(theta, action) + special.rel_entr(1 - theta, 1 - action))
        return loss * math.comb(2, x) * 12 * theta ** (x + 1) * (1 - theta) ** (4 - x)

    expected = sum(integrate.quad(compute_integrand, 0, 1, (x,))[0] for x in range(3))
    problem = fd.Problem(fd.binomial(2), KL)
    assert float(fd.bayes_rules(problem, fd.Beta(2, 3)).risk) == pytest.approx(expected)
    bayes = fd.bayes_rules(fd.Problem(fd.multinomial(2, categories=2), KL), fd.Dirichlet([2, 3]))
    assert float(bayes.risk) == pytest.approx(expected)
    assert fd.bayes_risk(problem, "uniform", [0, "1/2", 1]) == math.inf
    with pytest.raises(fd.InputError, match="point of Θ"):
        fd.posterior_risk(problem, "uniform", 1, 2)
    with pytest.raises(fd.UnsupportedError, match="certificate"):
        fd.bayes_rules(problem, "uniform").certificate()


def test_multinomial_absolute_error_sums_the_marginal_risks():
    problem = fd.Problem(fd.multinomial(2, categories=2), ABSOLUTE)
    bayes = fd.bayes_rules(problem, fd.Dirichlet([1, 2]))
    marginal = fd.bayes_rules(fd.Problem(fd.binomial(2), ABSOLUTE), fd.Beta(1, 2))
    assert bayes.rule((1, 1)) == (marginal.rule(1), 1 - marginal.rule(1))
    assert float(bayes.risk) == pytest.approx(2 * float(marginal.risk), rel=1e-14)


@pytest.mark.parametrize(
    ("model", "prior", "x", "expected"),
    [
        (fd.binomial(4), HALDANE, 0, 0),
        (fd.binomial(4), HALDANE, 4, 1),
        (fd.iid(fd.binomial(1), 3), HALDANE, (0, 1, 1), Fraction(2, 3)),
        (fd.binomial(2, fd.Interval(0, "1/2")), HALDANE, 1, Fraction(1, 4)),
        (fd.multinomial(1, categories=2), fd.Dirichlet([0, 0], improper=True), (0, 1), (0, 1)),
        (fd.poisson(2), "jeffreys", 1, Fraction(5, 4)),
        (fd.poisson(2), fd.conjugate_prior(fd.poisson(), 0, 1, improper=True), 0, 0),
        (fd.normal_mean(2), "jeffreys", 3, 3),
    ],
)
def test_generalized_bayes_rules_are_never_reported_as_bayes(model, prior, x, expected):
    problem = fd.Problem(model, SQUARED)
    bayes = fd.bayes_rules(problem, prior)
    assert (bayes.is_generalized, bayes.rule(x)) == (True, expected)
    assert "generalised" in str(bayes)
    assert "unique" not in str(bayes)
    for call in (
        lambda: bayes.risk,
        bayes.certificate,
        bayes.admissible_rules,
        lambda: fd.predictive(model, prior),
        lambda: fd.bayes_risk(problem, prior, bayes.rule),
        lambda: fd.value_of_information(problem, prior),
    ):
        with pytest.raises(fd.ImproperPriorError):
            call()


def test_improper_priors_need_the_flag_and_have_only_proper_posteriors():
    assert fd.posterior(fd.binomial(3), HALDANE, 1) == fd.Beta(1, 2)
    assert fd.posterior(fd.normal_mean(2), FLAT, 1) == fd.Normal(1, variance="1/2")
    assert fd.Beta(1, 2, improper=True).is_proper
    assert fd.bayes_rules(fd.Problem(fd.binomial(2, fd.Interval(0.2, 0.7)), SQUARED), HALDANE).risk
    for call in (
        lambda: fd.Beta(0, 0),
        lambda: fd.Beta(-1, 0, improper=True),
        lambda: fd.Normal(0, variance=math.inf),
        lambda: fd.posterior(fd.binomial(3), HALDANE, 0),
        lambda: fd.posterior(fd.iid(fd.binomial(1), 1), HALDANE, (1,)),
        lambda: fd.posterior(fd.binomial(3), fd.Mixture([(1, HALDANE)]), 1),
        lambda: HALDANE in fd.supporting_priors(fd.Problem(fd.binomial(1), SQUARED), [0, 1]),
        HALDANE.mean,
        FLAT.median,
    ):
        with pytest.raises(fd.ImproperPriorError):
            call()


def test_jeffreys_prior_follows_the_fisher_information():
    genotypes = fd.Model(
        lambda t, x: [t**2, 2 * t * (1 - t), (1 - t) ** 2][x], fd.Interval(0, 1), range(3)
    )
    assert genotypes.read_prior("jeffreys") == fd.Beta("1/2", "1/2")
    assert fd.multinomial(2, categories=3).read_prior("jeffreys") == fd.Dirichlet(["1/2"] * 3)
    with pytest.raises(fd.UnsupportedError, match="depends on the model"):
        fd.garble(fd.binomial(1), [[1, 0], ["1/2", "1/2"]]).read_prior("jeffreys")


def test_posteriors_on_points_for_sample_means():
    prior, thetas = {0: "1/4", 1: "1/4", 3: "1/2"}, np.array([0, 1, 3])
    for model, likelihoods in (
        (fd.poisson(2), stats.poisson.pmf(3, 2 * thetas)),
        (fd.normal_mean(2, variance=4), stats.norm.pdf(1.5, thetas, math.sqrt(2))),
    ):
        expected = likelihoods * [1, 1, 2] / (likelihoods @ [1, 1, 2])
        posterior = fd.posterior(model, prior, "3/2")
        assert list(map(float, posterior)) == pytest.approx(expected, rel=1e-13)
        assert float(posterior.cdf(1)) == pytest.approx(expected[:2].sum())
        risk = fd.posterior_risk(fd.Problem(model, ABSOLUTE), prior, "3/2", 2)
        assert float(risk) == pytest.approx(expected @ abs(thetas - 2))
        squares = expected * likelihoods
        second_posterior = fd.posterior(model, posterior, "3/2")
        assert list(map(float, second_posterior)) == pytest.approx(squares / squares.sum())
    assert fd.posterior(fd.normal_mean(), {0: "1/3", 2: "2/3"}, 1)[0] == Fraction(1, 3)
    with pytest.raises(fd.InputError, match="no posterior"):
        fd.posterior(fd.poisson(), {0: 1}, 1)


def test_cdf_of_gamma_and_normal_priors():
    gamma, normal = fd.Gamma("5/2", rate=2), fd.Normal(1, variance=4)
    assert float(gamma.cdf(1)) == pytest.approx(stats.gamma.cdf(2, 2.5), rel=1e-14)
    assert float(normal.cdf(-1)) == pytest.approx(stats.norm.cdf(-1), rel=1e-14)
    assert (gamma.cdf(0), normal.cdf(1)) == (0, Fraction(1, 2))


def test_posterior_risks_average_to_the_bayes_risk_with_a_point_mass_at_a_pole():
    problem = fd.Problem(fd.binomial(2), fd.squared_error(weight=lambda t: 1 / (t * (1 - t))))
    prior, rule = fd.Mixture([("1/2", {0: 1}), ("1/2", "uniform")]), [0, Fraction(1, 2), 1]
    masses = fd.predictive(problem, prior)
    total = sum(masses[x] * fd.posterior_risk(problem, prior, x, rule[x]) for x in range(3))
    assert total == fd.bayes_risk(problem, prior, rule) == Fraction(1, 2)  # The risk is 1/n.


def test_conjugate_prior_names_the_cause_for_a_restricted_model():
    model = fd.binomial(2, fd.Interval(0, "1/2"))
    with pytest.raises(fd.InputError, match=r"entire Θ.*\[0, 1/2\].*uniform"):
        fd.conjugate_prior(model, 2, "1/4")
    assert fd.posterior(model, "uniform", 0).mean() == Fraction(11, 56)
