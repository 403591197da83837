import pickle
from fractions import Fraction as F

import pytest
from scipy import stats

import finitedecision as fd

HALF_INTERVAL = fd.Interval(0, "1/2")
ARMS = fd.product(fd.binomial(2), fd.binomial(2), shared_parameter=False)
SPIKE_AND_SLAB = fd.Mixture([("1/2", {"1/2": 1}), ("1/2", "uniform")])


def test_posterior_of_a_point_mass_and_a_density():
    posterior = fd.posterior(fd.binomial(5), SPIKE_AND_SLAB, 3)
    assert (posterior["1/2"], posterior["1/3"], posterior.median()) == (F(15, 23), 0, F(1, 2))
    assert posterior.mean() == F(15, 46) + F(8, 23) * F(4, 7)
    assert posterior.cdf("1/2") == F(15, 23) + F(8, 23) * F(11, 32)
    assert str(posterior.credible_set("1/2")) == "{1/2}"
    assert pickle.loads(pickle.dumps(posterior)).variance() == posterior.variance()
    sequential = fd.posterior(fd.binomial(3), fd.posterior(fd.binomial(2), SPIKE_AND_SLAB, 1), 2)
    assert sequential == posterior != fd.posterior(fd.binomial(5), SPIKE_AND_SLAB, 1)
    assert (
        fd.posterior_predictive(fd.binomial(5), SPIKE_AND_SLAB, 3, fd.binomial(1))[1]
        == posterior.mean()
    )


def test_posterior_is_conjugate_when_it_is_one():
    genotypes = fd.Model(
        lambda t, x: [t**2, 2 * t * (1 - t), (1 - t) ** 2][x], fd.Interval(0, 1), range(3)
    )
    assert fd.posterior(genotypes, fd.Beta(2, 3), 0) == fd.Beta(4, 3)
    assert fd.posterior(
        fd.binomial(2), fd.Mixture([(0.5, {0: 1}), (0.5, "uniform")]), 1
    ) == fd.Beta(2, 2)
    draws = fd.iid(fd.multinomial(1, categories=3), 2)
    assert fd.posterior(draws, "uniform", ((1, 0, 0), (0, 0, 1))) == fd.Dirichlet([2, 1, 2])


@pytest.mark.parametrize(("a", "b"), [(2, 3), (0.5, 0.5)])
def test_restricted_beta_matches_scipy(a, b):
    posterior = fd.posterior(fd.binomial(4, HALF_INTERVAL), fd.Beta(a, b), 1)
    beta = stats.beta(a + 1, b + 3)
    mass = beta.cdf(0.5)
    assert float(posterior.mean()) == pytest.approx(beta.expect(ub=0.5) / mass)
    assert float(posterior.cdf("1/4")) == pytest.approx(beta.cdf(0.25) / mass)
    assert float(posterior.median()) == pytest.approx(beta.ppf(mass / 2))
    assert posterior.density([0.2, 0.7]) == pytest.approx([beta.pdf(0.2) / mass, 0])
    assert float(posterior.credible_interval(0.9).low) == pytest.approx(beta.ppf(mass / 20))
    assert float(fd.Beta(a, b).cdf("1/3")) == pytest.approx(stats.beta(a, b).cdf(1 / 3))


def test_highest_density_region_of_two_modes():
    prior = fd.Mixture([("2/5", fd.Beta(2, 6)), ("3/5", fd.Beta(7, 2))])
    ends = [float(end) for interval in prior.credible_set("3/4") for end in interval]
    densities = 0.4 * stats.beta(2, 6).pdf(ends) + 0.6 * stats.beta(7, 2).pdf(ends)
    cdf = 0.4 * stats.beta(2, 6).cdf(ends) + 0.6 * stats.beta(7, 2).cdf(ends)
    assert densities == pytest.approx([densities[0]] * 4)
    assert cdf @ [-1, 1, -1, 1] == pytest.approx(0.75)


def test_monotone_and_constant_densities():
    model = fd.binomial(1, HALF_INTERVAL)
    assert str(fd.posterior(model, "uniform", 1).credible_set("3/4")) == "[1/4, 1/2]"
    assert str(model.read_prior("uniform").credible_set("3/4")) == "[0, 1/2]"
    shifted = fd.Model(lambda t, x: t / 4 if x else 1 - t / 4, fd.Interval(1, 3), [0, 1])
    assert fd.posterior(shifted, "uniform", 1).mean() == F(13, 6)


def test_independent_priors():
    posterior = fd.posterior(ARMS, ({"1/4": 0.5, "3/4": 0.5}, fd.Beta(1, 1)), (2, 2))
    assert posterior.mean() == [F(7, 10), F(3, 4)]
    assert posterior.compute_probability(lambda t: t[1] < t[0]) == F(1 + 9 * 27, 640)
    assert posterior.compute_probability([fd.Box((0, 1), (0, "1/2"))] * 2) == F(1, 8)
    points = fd.posterior(ARMS, ({"1/4": 0.5, "3/4": 0.5}, {"1/2": 1}), (2, 2))
    assert (points["3/4", "1/2"], points.mean()) == (F(9, 10), [F(7, 10), F(1, 2)])
    with pytest.raises(fd.UnsupportedError, match="one dimension"):
        posterior.median()


def test_mixture_on_finitely_many_parameters():
    assert fd.binomial(1, [0, "1/2", 1]).read_prior(SPIKE_AND_SLAB) == [F(1, 6), F(2, 3), F(1, 6)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fd.Mixture([fd.Beta(1, 1)]), "pairs"),
        (lambda: fd.Mixture([("1/2", "uniform")]), "sums to 1/2"),
        (lambda: SPIKE_AND_SLAB.mean(), "no Θ of its own"),
        (
            lambda: fd.predictive(fd.binomial(1, fd.Interval(0, "1/4")), SPIKE_AND_SLAB),
            "component 0",
        ),
        (lambda: fd.predictive(ARMS, fd.Beta(1, 1)), "tuple of 2 independent priors"),
        (lambda: fd.predictive(ARMS, ("uniform", {2: 1})), r"the prior\[1\]: 2 is outside"),
        (lambda: fd.posterior(ARMS, ({0: 1}, "uniform"), (1, 1)), "no posterior"),
    ],
)
def test_invalid_priors_raise(call, message):
    with pytest.raises(fd.InputError, match=message):
        call()


def test_flat_tuple_of_priors_is_grouped_as_the_nested_product():
    arm = fd.binomial(1)
    model = fd.product(fd.product(arm, arm, shared_parameter=False), arm, shared_parameter=False)
    prior = model.read_prior((fd.Beta(1, 2), "uniform", fd.Beta(3, 1)))
    assert list(prior.mean()) == [F(1, 3), F(1, 2), F(3, 4)]
