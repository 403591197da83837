"""Predictive and posterior distributions on a continuous parameter space.

A family implements the formulas of its conjugate prior. A prior on finitely many points restricts
the model to those points. Any other prior is integrated against the polynomial likelihood.
"""

from finitedecision.arithmetic.closed_forms import has_pole
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.containers.base import Result
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.builders import get_finite_model
from finitedecision.problem.models.conjugate import ConjugateModel, SampleMeanModel
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.models.families.normal_mean import NormalMean
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.densities import ContinuousPrior, ProperPriorRequiredError
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.types import Prior, is_improper
from finitedecision.problem.problem import get_model
from finitedecision.problem.spaces import ParameterSpace, PolytopeSpace
from finitedecision.solvers.posterior import finite
from finitedecision.solvers.registry import accepts
lazy from finitedecision.problem.priors.measures import Measure
lazy from finitedecision.solvers.posterior.joint import build_joint_measure


@accepts(ContinuousModel)
def compute_predictive(model: ContinuousModel, raw_prior: object) -> Result:
    """Return the prior predictive distribution P_π."""
    prior = model.read_prior(raw_prior)
    is_degenerate_normal = isinstance(model, NormalMean) and model.is_interior_point_mass(prior)
    if isinstance(prior, Distribution) and not is_degenerate_normal:
        return finite.compute_predictive(model.restrict_to_points(prior.labels), prior)
    if isinstance(model, ConjugateModel) and not isinstance(prior, PolytopePrior):
        return model.compute_predictive(prior)
    assert isinstance(model, PolynomialModel)
    masses = convert_to_array(build_joint_measure(model, prior).masses, model.exact and prior.exact)
    return Distribution.from_array(model.outcomes, masses, "P_π(x)")


def _make_improper_posterior_error(prior: Prior, x: object) -> ProperPriorRequiredError:
    return ProperPriorRequiredError(
        f"there is no posterior of {prior.inline()} at the outcome {quote_value(x)}: it would "
        "have infinite mass"
    )


def compute_posterior_measure(model: PolynomialModel, prior: Prior, x: object) -> Measure:
    """Return the posterior of a parsed `prior` at the outcome `x`, as a measure."""
    joint = build_joint_measure(model, prior).select_outcome(model.outcomes.get_index(x))
    if is_improper(prior) and has_pole(joint.masses[0]):
        raise _make_improper_posterior_error(prior, x)
    if (measure := joint.normalize()) is None:
        raise finite.make_null_outcome_error(x)
    return measure


@accepts(ContinuousModel)
def compute_posterior(model: ContinuousModel, raw_prior: object, x: object) -> Prior:
    """Return the posterior of the prior at the outcome `x`."""
    prior = model.read_generalized_prior(raw_prior)
    if isinstance(prior, Distribution):
        if not isinstance(model, SampleMeanModel):
            return finite.compute_posterior(model.restrict_to_points(prior.labels), prior, x)
        if model.is_interior_point_mass(prior):
            model.compute_statistic(x)  # Validate the outcome.
            return prior
        if (distribution := model.update_points(prior, x)) is None:
            raise finite.make_null_outcome_error(x)
        return distribution
    if isinstance(model, ConjugateModel) and isinstance(prior, ContinuousPrior):
        posterior: ContinuousPrior = model.update_prior(prior, x)
        if not posterior.is_proper:
            raise _make_improper_posterior_error(prior, x)
        return posterior
    assert isinstance(model, PolynomialModel)
    measure = compute_posterior_measure(model, prior, x)
    return PolytopePrior(model.parameters, measure, model.exact and prior.exact).simplify()


@accepts(ContinuousModel)
def compute_posterior_predictive(
    model: ContinuousModel, prior: object, x: object, future: object
) -> Result:
    """Return the predictive distribution of the model `future` under the posterior at `x`."""
    future = model if future is None else get_model(future)
    posterior = compute_posterior(model, prior, x)
    if isinstance(future, ContinuousModel):
        if not _is_subspace(model.parameters, future.parameters):
            raise InputError(f"future has Θ = {future.parameters}, not Θ = {model.parameters}")
        distribution = compute_predictive(future, posterior)
    elif isinstance(posterior, Distribution):
        weights = {point: posterior[point] for point in posterior.support}
        distribution = finite.compute_predictive(get_finite_model(future), weights)
    else:
        raise UnsupportedError(
            f"the posterior is continuous, so future must have Θ = {model.parameters} too: "
            "omit its thetas"
        )
    if isinstance(distribution, Distribution):  # Remove the column title "P_π(x)".
        return Distribution.from_array(distribution.labels, distribution.array)
    return distribution


def _is_subspace(space: ParameterSpace, other: ParameterSpace) -> bool:
    if space == other:
        return True
    if not (isinstance(space, PolytopeSpace) and isinstance(other, type(space))):
        return False
    if space.dimension != other.dimension:
        return False
    return not other.cell.list_cuts(space.cell)
