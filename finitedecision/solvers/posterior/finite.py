"""Predictive and posterior distributions on a finite parameter space."""

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.tolerances import SMALLEST_FLOAT
from finitedecision.arithmetic.types import NumberArray
from finitedecision.errors import InputError
from finitedecision.problem.builders import align_models
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.best_actions import compute_support_mask


def _read_prior_weights(model: Model, prior: object) -> tuple[Model, NumberArray]:
    """Return `model` and the probabilities of `prior`, in one mode."""
    distribution = model.read_prior(prior)
    model = model.match_mode(distribution)
    return model, convert_to_array(distribution.array, model.exact)


@accepts(Model)
def compute_predictive(model: Model, prior: object) -> Distribution:
    """Return P_π(x) = Σ_θ π(θ) P_θ(x) for each outcome x."""
    model, weights = _read_prior_weights(model, prior)
    masses = model.matrix.combine_rows(weights).get_row(0)
    if not model.exact:  # Clamp an underflowed positive probability to SMALLEST_FLOAT.
        lower_bounds = compute_support_mask(model.matrix, weights) * SMALLEST_FLOAT
        masses = np.maximum(masses, lower_bounds)
    return Distribution.from_array(model.outcomes, masses, "P_π(x)")


def make_null_outcome_error(x: object) -> InputError:
    """Return the error for conditioning on the outcome `x`, which has probability 0."""
    return InputError(
        f"there is no posterior at the outcome {quote_value(x)}: its probability under P_π is 0"
    )


@accepts(Model)
def compute_posterior(model: Model, prior: object, x: object) -> Distribution:
    """Return π(θ | `x`) for each parameter θ."""
    model, weights = _read_prior_weights(model, prior)
    likelihood = model.matrix.select_columns([model.outcomes.get_index(x)])
    joint_masses = likelihood.compute_scaled_joint(weights)[:, 0]
    if not joint_masses.any():
        raise make_null_outcome_error(x)
    return Distribution.from_weights(model.parameters, joint_masses, "posterior")


@accepts(Model)
def compute_posterior_predictive(
    model: Model, prior: object, x: object, future: object
) -> Distribution:
    """Return the predictive distribution of the model `future` under the posterior at `x`."""
    model, future = align_models(model, model if future is None else future)
    distribution = compute_predictive(future, compute_posterior(model, prior, x))
    return Distribution.from_array(distribution.labels, distribution.array)
