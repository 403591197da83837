"""Restriction of a problem on a continuous Θ to finitely many parameters."""

from collections.abc import Sequence

from finitedecision.arithmetic.types import Label
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import evaluate_polynomial
from finitedecision.problem.losses.estimation import EstimationLoss, RealActionLoss
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.polynomial import PolynomialLoss
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import ContinuousProblem, FiniteProblem, Problem, is_polynomial


def restrict_parameters(problem: ContinuousProblem, points: Sequence[Label]) -> FiniteProblem:
    """Build the finite problem whose parameters are `points`."""
    loss = problem.loss
    if is_polynomial(problem):
        space = problem.parameters
        finite_problem = problem.restrict_to_points(list(map(space.read_coordinates, points)))
        if loss.action_bounds and isinstance(finite_problem.loss, RealActionLoss):
            bounded_loss = IntervalActionLoss(
                finite_problem.loss, loss.action_bounds, loss.objective
            )
            finite_problem = Problem.from_parts(finite_problem.model, bounded_loss)
        return finite_problem.attach_precision(problem)
    model, remedy = problem.model.restrict_to_points(points), problem.model.finite_remedy
    if not isinstance(loss.definition, EstimationLoss):
        raise UnsupportedError(f"{loss.title} with real actions is not supported: {remedy}")
    return Problem(model, loss.definition).attach_precision(problem)


def _has_pole_at_points(loss: PolynomialLoss, points: Sequence[Label]) -> bool:
    if loss.refusal:
        return False
    return any(
        cell.contains(point) and not evaluate_polynomial(denominator, point)
        for cell, denominator in loss.list_denominators()
        if not denominator.is_constant()
        for point in map(loss.model.parameters.read_coordinates, points)
    )


def restrict_to_prior(
    problem: ContinuousProblem, prior: Prior
) -> tuple[FiniteProblem, Distribution] | None:
    """Return the finite problem on the points of a discrete `prior`, with that prior.

    The result is None for any other prior, and if a risk at one of the points is only a limit.
    """
    if not isinstance(prior, Distribution):
        return None
    if is_polynomial(problem) and _has_pole_at_points(problem.loss, prior.labels):
        return None
    finite_problem = restrict_parameters(problem, prior.labels)
    finite_prior = Distribution.from_array(finite_problem.parameters, prior.array, "prior")
    return finite_problem, finite_prior.attach_precision(prior)
