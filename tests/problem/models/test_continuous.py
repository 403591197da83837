import math
from fractions import Fraction as F

import pytest
from scipy import stats

import finitedecision as fd
from tests.oracles.continuous import make_squared_problem


@pytest.mark.parametrize(
    ("model", "t0", "expected"),
    [
        (fd.binomial(10), "1/4", fd.Beta(1, 3)),
        (fd.poisson(10), 2, fd.Gamma(8, rate=4)),
        (fd.normal_mean(10, variance=2), -1, fd.Normal(-1, variance="1/2")),
        (fd.multinomial(10, categories=3), (0.5, 0.25, 0.25), fd.Dirichlet([2, 1, 1])),
    ],
)
def test_conjugate_prior_has_expected_hyperparameters(model, t0, expected):
    assert fd.conjugate_prior(model, 4, t0) == expected == type(expected)(**expected.arguments)
    with pytest.raises(fd.ImproperPriorError, match="n0 must be positive"):
        fd.conjugate_prior(model, 0, t0)


@pytest.mark.parametrize(
    ("model", "t0"),
    [
        (fd.binomial(1), 0),
        (fd.binomial(5), 2),
        (fd.poisson(1), 0),
        (fd.multinomial(1, categories=2), (0, 1)),
        (fd.exponential_family([0, 1, 5], [1, 1, 0]), 1),
        (fd.exponential_family([2, 2], [1, 1]), 2),
    ],
)
def test_conjugate_prior_rejects_non_interior_mean(model, t0):
    with pytest.raises(fd.ImproperPriorError, match="interior"):
        fd.conjugate_prior(model, 1, t0)


def test_conjugate_prior_rejects_finite_model():
    with pytest.raises(fd.InputError, match="grid"):
        fd.conjugate_prior(fd.exponential_family([0, 1], [1, 1], [1, 2]), 1, "1/2")


def test_computed_floats_select_float_mode():
    prior = fd.Beta(math.pi, 1)
    assert not fd.posterior(fd.binomial(3), prior, 1).exact
    bayes = fd.bayes_rules(make_squared_problem(3), prior)
    assert bayes.rule(1) == pytest.approx((math.pi + 1) / (math.pi + 4))
    assert (lambda x: (math.pi + x) / (math.pi + 4)) in bayes
    assert isinstance(bayes.risk, float)
    expected = stats.betabinom(3, math.pi, 1).pmf(range(4))
    assert fd.predictive(fd.binomial(3), prior).to_numpy() == pytest.approx(expected)
    assert fd.posterior(fd.binomial(3, exact=True), prior, 1).a == F(math.pi) + 1
    assert fd.posterior(fd.normal_mean(1), fd.Normal(0, variance=1), math.e).mean() == math.e / 2


def test_continuous_model_rejects_prior_with_default_labels():
    with pytest.raises(fd.InputError, match="mapping from points"):
        fd.posterior(fd.binomial(2), fd.Distribution(["1/2", "1/2"]), 0)
