import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, special

import finitedecision as fd


def test_posterior_mean_matches_quadrature():
    model = fd.exponential_family({"a": -1, "b": 0, "c": 2}, {"a": 1, "b": 3, "c": 2})
    prior = fd.conjugate_prior(model, 2, "1/2")

    def compute_integrand(eta, power):
        total = math.exp(-eta) + 3 + 2 * math.exp(2 * eta)
        mu = (-math.exp(-eta) + 4 * math.exp(2 * eta)) / total
        return mu**power * math.exp(eta) / total**2 * math.exp(2 * eta) / total

    mass, first = (integrate.quad(compute_integrand, -30, 30, (power,))[0] for power in (0, 1))
    assert fd.posterior(model, prior, "c").mean() == pytest.approx(first / mass)
    assert fd.posterior(model, prior, ["c", "a"]) == fd.conjugate_prior(model, 4, "1/2")


def test_posterior_accepts_several_draws():
    die = fd.exponential_family([1, 2, 3], [1, 1, 1])
    prior = fd.conjugate_prior(die, 2, 2)
    for draws in [1, 2], (1, 2), range(1, 3):
        assert fd.posterior(die, prior, draws) == fd.conjugate_prior(die, 4, "9/4")


def tabulate_prior(statistic, base, n0, t0, radius, count):
    """Return η, P_η(x) and the prior masses on a regular grid."""
    statistic = np.array(statistic, float).reshape(len(base), -1)
    axes = np.meshgrid(*[np.linspace(-radius, radius, count)] * statistic.shape[1])
    etas = np.column_stack([axis.ravel() for axis in axes])
    logs = etas @ statistic.T + np.log(base)
    masses = special.softmax(n0 * (etas @ np.atleast_1d(t0) - special.logsumexp(logs, axis=1)))
    return etas, special.softmax(logs, axis=1), masses


@pytest.mark.parametrize(
    ("statistic", "base", "n0", "t0"),
    [
        ([-1, 0, 2], [1, 3, 2], 2.5, 0.5),
        ([1, 3, 5], [4, 12, 9], 3, 2.5),
        ([(0, 0), (1, 0), (0, 1), (1, 1)], [2, 6, 1, 3], 4, (0.5, 0.25)),
        ([(0, 1), (2, 0), (1, 2)], [1, 2, 3], 6, (1, 1.25)),
        ([(0, 0), (2, 0), (0, 1), (1, 1)], [1, 2, 3, 4], 12, (0.75, 0.5)),
    ],
)
def test_predictive_distribution_and_variance_match_a_grid(statistic, base, n0, t0):
    model = fd.exponential_family(statistic, base)
    prior = fd.conjugate_prior(model, n0, t0)
    _, likelihood, masses = tabulate_prior(statistic, base, n0, t0, 30, 401)
    actual = list(map(float, fd.predictive(model, prior)))
    assert actual == pytest.approx(masses @ likelihood, rel=1e-8)
    variance = np.atleast_1d(masses @ (likelihood @ statistic - t0) ** 2)
    actual = prior.variance() if model.is_vector else [prior.variance()]
    assert list(map(float, actual)) == pytest.approx(variance, rel=1e-8)


@pytest.mark.parametrize("base", [[1, 1, 3], [1, 4, 4]])
def test_bayes_risks_match_a_grid(base):
    model = fd.exponential_family([0, 1, 2], base)
    prior = fd.conjugate_prior(model, 4, "3/4")
    etas, likelihood, masses = tabulate_prior([0, 1, 2], base, 4, 0.75, 20, 40_001)
    thetas, means = np.exp(etas), likelihood @ [[0], [1], [2]]

    def compute_divergences(actions):
        rows = base * actions[:, None] ** np.arange(3)
        rows /= rows.sum(axis=1, keepdims=True)
        return special.rel_entr(likelihood[:, None], rows).sum(axis=2)

    for loss, compute_losses in (
        (fd.kl_loss(), compute_divergences),
        (fd.squared_error(), lambda actions: (actions - thetas) ** 2),
        (fd.absolute_error(), lambda actions: abs(actions - thetas)),
        (fd.absolute_error(model.compute_mean), lambda actions: abs(actions - means)),
    ):
        bayes = fd.bayes_rules(fd.Problem(model, loss), prior)
        actions = np.array(list(bayes.rule), float)
        low, risks, high = (
            masses @ (likelihood * compute_losses(actions * c)) for c in (0.99, 1, 1.01)
        )
        assert float(bayes.risk) == pytest.approx(risks.sum(), rel=1e-6)
        assert (risks < np.minimum(low, high)).all()
    assert float(prior.cdf(1)) == pytest.approx(masses @ (means[:, 0] <= 1), abs=1e-3)


def test_quadrature_bounds_contain_a_known_value():
    # The mean of the statistic under P_π is t0, and no term has a closed form.
    model = fd.exponential_family([0, 1, 2, 3], [1, 2, 2, 1])
    masses = fd.predictive(model, fd.conjugate_prior(model, "3/2", "4/3"))
    low, high = sum(x * mass for x, mass in masses.items()).bounds("1e-40")
    assert low <= Fraction(4, 3) <= high


def test_kl_action_has_the_posterior_mean_of_a_vector_statistic():
    model = fd.exponential_family([(0, 0), (2, 0), (0, 1), (1, 1)], [1, 2, 3, 4])
    bayes = fd.bayes_rules(
        fd.Problem(model, fd.kl_loss()), fd.conjugate_prior(model, 3, (1, "1/3"))
    )
    assert model.compute_mean(tuple(map(float, bayes.rule(3)))) == pytest.approx((1, 0.5))


def test_only_a_target_that_equals_the_mean_everywhere_is_recognized():
    model = fd.exponential_family([0, 1, 2, 7], [1, 2, 1, 0])
    prior = fd.conjugate_prior(model, 2, 1)
    bayes = fd.bayes_rules(fd.Problem(model, fd.squared_error(lambda t: 2 * t / (1 + t))), prior)
    assert (bayes.rule(2), bayes.risk) == (Fraction(4, 3), Fraction(2, 15))
    assert (list(bayes.null_outcomes), ["2/3", 1, "4/3", 9] in bayes) == ([3], True)
    for target in (lambda t: t / (1 + t), lambda t: 2 * t / (1 + t) if t < 9 else 2):
        with pytest.raises(fd.UnsupportedError, match="compute_mean"):
            fd.bayes_rules(fd.Problem(model, fd.squared_error(target)), prior)


def test_statistic_without_an_interior_has_no_proper_prior():
    with pytest.raises(fd.ImproperPriorError, match="affine function"):
        fd.conjugate_prior(fd.exponential_family([(1, 0), (0, 1)], [1, 1]), 1, (0.5, 0.5))
    with pytest.raises(fd.InputError, match="one positive length"):
        fd.exponential_family([(1, 0), 1], [1, 1])


def test_mean_target_survives_pickling_and_float_mode():
    model = fd.exponential_family([0, 1, 2], [1, 1, 1])
    problem = fd.Problem(model, fd.squared_error(model.compute_mean))
    bayes = pickle.loads(pickle.dumps(fd.bayes_rules(problem, fd.conjugate_prior(model, 9, 1))))
    assert bayes.rule(2) == Fraction(11, 10)
    rule = fd.bayes_rules(problem, fd.conjugate_prior(model, math.pi, 1)).rule
    assert rule(0) == pytest.approx(math.pi / (math.pi + 1))
