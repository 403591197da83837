"""Bayes actions and expected losses under one conjugate posterior.

The family supplies the distribution of the target, and the loss supplies the formulas.
"""

from collections.abc import Sequence
from typing import cast

from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.arithmetic.types import Real
from finitedecision.containers.regions import Region
from finitedecision.problem.losses.estimation import EstimationLoss
from finitedecision.problem.losses.kl import KLDivergence
from finitedecision.problem.models.conjugate import ConjugateModel
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.models.families.exponential_family import ExponentialFamily
from finitedecision.problem.priors.densities import ContinuousPrior, Marginal
from finitedecision.problem.priors.natural_conjugate import NaturalConjugate
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import ContinuousProblem
lazy from finitedecision.solvers.bayes.joint_risks import sum_risks


def is_mean_target(problem: ContinuousProblem) -> bool:
    """Return whether the loss estimates the mean of the statistic, without a weight."""
    model, loss = problem.model, problem.loss.definition
    if not isinstance(model, ExponentialFamily):
        return problem.loss.is_standard
    is_unweighted = isinstance(loss, EstimationLoss) and loss.weight in (None, 1)
    return is_unweighted and cast(EstimationLoss, loss).target == model.compute_mean


def has_conjugate_formula(problem: ContinuousProblem, prior: Prior) -> bool:
    """Return whether `prior` is conjugate, and this module solves the loss."""
    model, loss, space = problem.model, problem.loss, problem.parameters
    if loss.actions or not (
        isinstance(model, ConjugateModel) and isinstance(prior, ContinuousPrior)
    ):
        return False
    if isinstance(loss.definition, KLDivergence):
        if (bounds := loss.action_bounds) is None or not isinstance(space, Region):
            return bounds is None
        if isinstance(model, Binomial) and bounds.closed == "both" and prior.is_proper:
            return max(bounds.low, 0) < min(bounds.high, 1)  # The action is clipped to `bounds`.
        if prior.is_proper:  # Every posterior mean is an interior point.
            return bounds.low <= space.low and space.high <= bounds.high
        return space.low in bounds and space.high in bounds
    if loss.slopes and isinstance(model, Binomial) and prior.is_proper:
        return False  # Integration gives the same rule, with a certificate.
    return loss.is_standard or is_mean_target(problem)


def _list_marginals(problem: ContinuousProblem, posterior: ContinuousPrior) -> Sequence[Marginal]:
    if isinstance(posterior, NaturalConjugate) and is_mean_target(problem):
        return posterior.list_mean_marginals()
    return posterior.list_marginals()


def find_bayes_action(problem: ContinuousProblem, posterior: ContinuousPrior) -> tuple[Real, ...]:
    """Return the coordinates of the action of least expected loss, without rounding.

    For an improper `posterior`, it is the limit of that action under proper ones.
    """
    model, loss = cast(ConjugateModel, problem.model), problem.loss.definition
    if isinstance(loss, KLDivergence):
        action = loss.find_bayes_action(model, posterior)
        if isinstance(model, Binomial) and (bounds := problem.loss.action_bounds):
            return (min(max(action[0], bounds.low), bounds.high),)  # The loss is convex.
        return action
    return tuple(
        map(cast(EstimationLoss, loss).find_bayes_action, _list_marginals(problem, posterior))
    )


def compute_action_risk(
    problem: ContinuousProblem, posterior: ContinuousPrior, action: tuple[Exact, ...]
) -> Real:
    """Return the mean under the proper `posterior` of the loss of `action`. It may be +∞."""
    model, loss = cast(ConjugateModel, problem.model), problem.loss.definition
    if isinstance(loss, KLDivergence):
        return loss.compute_expected_loss(model, posterior, action)
    compute_penalty = cast(EstimationLoss, loss).compute_expected_penalty
    return sum_risks(map(compute_penalty, _list_marginals(problem, posterior), action))
