"""The float contract for the modes, the medians and the credible sets of a distribution."""

import math
import pickle
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd


def list_selections(distribution, mass="1/2"):
    return [distribution.modes(), distribution.medians(), distribution.credible_set(mass)]


def compute_exact_selections(weights, mass):
    """Apply the definitions to the normalised binary values of `weights`."""
    values = [F(float(weight)) for weight in weights]
    masses = dict(enumerate(value / sum(values) for value in values))
    threshold = max(t for t in masses.values() if sum(p for p in masses.values() if p >= t) >= mass)
    return [
        {i for i, p in masses.items() if p == max(masses.values())},
        {i for i in masses if 2 * max(sum(values[:i]), sum(values[i + 1 :])) <= sum(values)},
        {i for i, p in masses.items() if p >= threshold},
    ]


@pytest.mark.parametrize(
    ("dtype", "offset", "is_tie"),
    [("float64", 1e-12, True), ("float64", 3e-7, False), ("float32", 3e-7, True)],
)
def test_tie_uses_the_input_tolerance_and_sets_the_flag(dtype, offset, is_tie):
    weights = np.array([0.5 + offset * math.pi, 0.5 - offset * math.pi], dtype)
    for distribution in (
        fd.Distribution(weights),
        fd.posterior(fd.no_data(2), weights, 0),
        fd.Model([weights]).distribution(0),
    ):
        assert not distribution.exact
        for selection in list_selections(distribution):
            restored = pickle.loads(pickle.dumps(selection))
            assert selection == restored == ((0, 1) if is_tie else (0,))
            assert selection.hangs_on_tolerance == restored.hangs_on_tolerance == is_tie


def test_exact_tie_sets_no_flag():
    for selection in list_selections(fd.Distribution(["1/2", "1/2"])):
        assert selection == (0, 1) and not selection.hangs_on_tolerance


@pytest.mark.parametrize("mass", [0.75 + 1e-12 * math.pi, np.float32(0.75 + 3e-7 * math.pi)])
def test_float_mass_that_ties_with_a_total_sets_the_flag(mass):
    selection = fd.Distribution(["3/4", "1/4"]).credible_set(mass)
    assert selection == (0,) and selection.hangs_on_tolerance


def test_credible_set_does_not_chain_ties():
    weights = [math.exp(-6e-10 * index) for index in range(10)]
    assert fd.Distribution(weights, exact=False, normalize=True).credible_set("1/20") == (0, 1)


def test_full_credible_set_keeps_a_posterior_probability_that_underflows():
    model = fd.binomial(2000, ["1/100", "99/100"], exact=False)
    assert fd.posterior(model, "uniform", 0).credible_set(1) == model.parameters


@pytest.mark.parametrize(("dtype", "noise"), [("float64", 1e-12), ("float32", 1e-6)])
def test_selections_equal_the_exact_ones_or_set_the_flag(dtype, noise):
    generator, flags = np.random.default_rng(0), []
    for _ in range(150):
        weights = generator.integers(1, 5, 5) * (1 + noise * generator.standard_normal(5))
        weights, mass = (weights / weights.sum()).astype(dtype), F(generator.integers(1, 9), 8)
        selections = list_selections(fd.Distribution(weights, exact=False), mass)
        for actual, expected in zip(
            selections, compute_exact_selections(weights, mass), strict=True
        ):
            assert actual == expected or actual.hangs_on_tolerance
            flags.append(actual.hangs_on_tolerance)
    assert 0.1 < np.mean(flags) < 0.6


def test_priors_in_results_have_the_input_tolerance():
    p = np.exp(np.float32(-1))
    problem = fd.Problem(fd.Model(np.array([[p, 1 - p], [1 - p, p]])), fd.zero_one())
    priors = [
        fd.minimax(problem).prior,
        fd.bayes_path(problem, [1, 0], [0, 1]).prior_at("1/2"),
        *fd.admissibility(problem, [1, 0]).priors,
        *fd.supporting_priors(problem, [1, 0]).vertices,
    ]
    assert {prior.tolerance for prior in priors} == {1e-5}
