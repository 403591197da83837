"""Bayes risks and posterior risks on a finite Θ."""

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array, make_constant_array
from finitedecision.arithmetic.types import Real
from finitedecision.containers.labels import Labels
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import FiniteProblem, Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike, read_rule, require_actions_within_bounds
from finitedecision.solvers.registry import accepts
lazy from finitedecision.problem.rules.vector import read_vector_rule
lazy from finitedecision.solvers.posterior.finite import compute_posterior


def read_action(problem: Problem, action: object, outcome: Labels) -> Rule:
    """Read `action`, which may be a mixture, as a rule on the single `outcome`."""
    actions, force_exact, context = problem.actions, problem.model.force_exact, "the action"
    if actions is None and (dimension := problem.loss.action_dimension):
        coordinates = Labels.from_count(dimension, "coordinate")
        return read_vector_rule([action], outcome, coordinates, force_exact, context)
    rule = read_rule(
        [action],
        outcome,
        actions,
        has_real_actions=actions is None,
        force_exact=force_exact,
        context=context,
    )
    if problem.loss.action_bounds:
        require_actions_within_bounds(rule, problem.loss.action_bounds, context)
    return rule


@accepts(Model)
def compute_finite_bayes_risk(problem: FiniteProblem, prior: PriorLike, rule: RuleLike) -> Real:
    """Compute R(π, δ) = Σ_θ π(θ) R(θ, δ)."""
    prior, rule = problem.model.read_prior(prior), problem.rule(rule)
    problem = problem.match_mode(prior, rule)
    weights = convert_to_array(prior.array, problem.exact)
    return problem.loss.compute_bayes_risk(problem.model.matrix, rule, weights)


@accepts(Model)
def compute_finite_posterior_risk(
    problem: FiniteProblem, prior: PriorLike, x: object, action: object
) -> Real:
    """Compute R(π, `action` | `x`), as the Bayes risk under the posterior without data."""
    posterior, outcomes = compute_posterior(problem.model, prior, x), problem.outcomes
    rule = read_action(problem, action, outcomes.select_by_index([outcomes.get_index(x)]))
    return compute_expected_loss(problem, posterior, rule)


def compute_expected_loss(problem: FiniteProblem, posterior: Distribution, rule: Rule) -> Real:
    """Average under `posterior` the loss of `rule`, which has one outcome."""
    problem = problem.match_mode(posterior, rule)
    likelihood = Matrix(make_constant_array((len(posterior), 1), 1, problem.exact))
    weights = convert_to_array(posterior.array, problem.exact)
    return problem.loss.compute_bayes_risk(likelihood, rule, weights)
