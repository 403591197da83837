"""Posterior means, which minimise squared error over real actions."""

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators, sum_numbers
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import divide_arrays, divide_numbers
from finitedecision.arithmetic.types import IndexArray, Number, NumberArray
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.solvers.risk.best_actions import compute_support_mask


def _compute_moments(
    likelihood: Matrix, targets: NumberArray, weights: NumberArray
) -> tuple[NumberArray, NumberArray, int]:
    """Compute the numerators of Σ π w P and Σ π w P g by outcome, and the denominator of g."""
    numerators, denominator = clear_denominators(targets)
    if likelihood.exact:
        factors, columns = likelihood.compute_row_factors(weights)[0], likelihood.numerators
    else:
        factors, columns = np.ones(len(numerators)), likelihood.compute_scaled_joint(weights)
    masses, moments = multiply_matrices(np.stack([factors, factors * numerators]), columns)
    return masses, moments, denominator


def compute_posterior_means(
    likelihood: Matrix, loss: RealActionLoss, prior: NumberArray
) -> tuple[IndexArray, NumberArray]:
    """Return the outcomes of positive mass under π·w, and the posterior mean of g at each."""
    weights = prior * loss.weights
    outcomes = np.flatnonzero(compute_support_mask(likelihood, weights))
    likelihood = likelihood.select_columns(outcomes)
    masses, moments, denominator = _compute_moments(likelihood, loss.targets, weights)
    return outcomes, divide_arrays(moments, masses * denominator)


def compute_posterior_mean_risk(
    likelihood: Matrix, loss: RealActionLoss, prior: NumberArray
) -> Number:
    """Compute the Bayes risk of the posterior mean under `prior`."""
    rows = np.flatnonzero(prior)
    weights, targets = prior[rows] * loss.weights[rows], loss.targets[rows]
    likelihood = likelihood.select_rows(rows)
    outcomes = np.flatnonzero(compute_support_mask(likelihood, weights))
    likelihood = likelihood.select_columns(outcomes)
    masses, moments, denominator = _compute_moments(likelihood, targets, weights)
    if not likelihood.exact:  # In floats the difference below has catastrophic cancellation.
        errors = targets[:, None] - moments / masses
        return float(weights @ (likelihood.numerators * errors**2).sum(axis=1))
    scale = divide_numbers(1, likelihood.compute_row_factors(weights)[1] * denominator**2)
    mean_square = sum_numbers(divide_arrays(moments * moments, masses)) * scale
    risk: Number = sum_numbers(weights * targets**2) - mean_square
    return risk


def compute_stepwise_means(
    likelihood: Matrix, loss: RealActionLoss, prior: NumberArray
) -> NumberArray:
    """Compute a stepwise Bayes rule, with the uniform prior at the null outcomes of `prior`."""
    actions = np.full(likelihood.shape[1], loss.targets[0], dtype=loss.targets.dtype)
    outcomes, means = compute_posterior_means(likelihood, loss, prior)
    actions[outcomes] = means
    null_outcomes = np.delete(np.arange(len(actions)), outcomes)
    if len(null_outcomes):
        likelihood = likelihood.select_columns(null_outcomes)
        outcomes, means = compute_posterior_means(likelihood, loss, prior * 0 + 1)
        actions[null_outcomes[outcomes]] = means
    return actions
