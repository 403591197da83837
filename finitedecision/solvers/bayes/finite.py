"""Selection of the method for the Bayes rules on a finite Θ."""

from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import FiniteProblem
from finitedecision.solvers.bayes.finite_actions import FiniteActionBayesRules, FiniteBayesRules
from finitedecision.solvers.registry import accepts
lazy from finitedecision.solvers.bayes.real_actions import (
    ClippedBayesRules,
    MeanBayesRules,
    QuantileBayesRules,
    VectorBayesRules,
)


@accepts(
    Model,
    TableLoss,
    KLLoss,
    SquaredLoss,
    PiecewiseLinearLoss,
    VectorSquaredLoss,
    IntervalActionLoss,
)
def find_finite_bayes_rules(problem: FiniteProblem, prior: PriorLike) -> FiniteBayesRules:
    """Find all the Bayes rules of `prior`."""
    prior = problem.model.read_prior(prior)
    problem = problem.match_mode(prior)
    if isinstance(problem.loss, SquaredLoss):
        return MeanBayesRules(problem, prior, problem.exact)
    if isinstance(problem.loss, PiecewiseLinearLoss):
        return QuantileBayesRules(problem, prior, problem.exact)
    if isinstance(problem.loss, VectorSquaredLoss):
        return VectorBayesRules(problem, prior, problem.exact)
    if isinstance(problem.loss, IntervalActionLoss):
        return ClippedBayesRules(problem, prior, problem.exact)
    return FiniteActionBayesRules(problem, prior, problem.exact)
