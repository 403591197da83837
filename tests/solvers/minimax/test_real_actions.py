"""Minimax with real actions on a finite parameter space."""

import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.optimize import minimize

import finitedecision as fd
from tests.oracles.finite import generate_degenerate_problems, is_certified
from tests.oracles.prior_classes import sample_prior_class


def test_absolute_error_value_is_lower_with_real_actions():
    model = fd.binomial(1, fd.grid(0, 1, 3))
    real = fd.minimax(fd.Problem(model, fd.absolute_error()), among="nonrandomized")
    assert real.value == real.lower == F(1, 4) and list(real.rule) == [F(1, 4), F(3, 4)]
    assert real.unique and is_certified(real)
    on_grid = fd.Problem(model, fd.absolute_error(), model.parameters)
    assert fd.minimax(on_grid, among="nonrandomized").value == F(1, 2)


@pytest.mark.parametrize("kind", ["all", "hull", "bounds"])
@pytest.mark.parametrize("loss", [fd.squared_error, fd.absolute_error])
def test_real_actions_are_certified_and_admissible(kind, loss):
    for oracle in generate_degenerate_problems(20):
        size, (priors, vertices) = len(oracle.loss), sample_prior_class(oracle, kind)
        targets, weights = (
            oracle.generator.choices([0, 1, 2, 5], k=size),
            oracle.generator.choices([0, 1, 1, 2], k=size),
        )
        problem = fd.Problem(fd.Model(oracle.likelihood), loss(targets, weights))
        result = fd.minimax(problem, priors=priors)
        assert is_certified(result) and is_certified(
            verdict := fd.admissibility(problem, result.rule)
        )
        assert verdict and 0 <= result.value - result.lower <= F(1, 10**20)
        assert pickle.loads(pickle.dumps(result)).certificate() == result.certificate()
        if loss is fd.squared_error:
            masses = np.array(vertices, float) * weights
            probabilities = np.array(oracle.likelihood, float)

            def compute_slacks(z, masses=masses, probabilities=probabilities, targets=targets):
                return z[0] - masses @ (probabilities * np.subtract.outer(targets, z[1:]) ** 2).sum(
                    axis=1
                )

            start = [60, *[2] * len(oracle.outcomes)]
            actual = minimize(
                lambda z: z[0], start, constraints={"type": "ineq", "fun": compute_slacks}
            )
            assert float(result.value) == pytest.approx(actual.fun, abs=1e-4)
