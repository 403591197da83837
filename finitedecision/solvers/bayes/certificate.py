"""Certificates of Bayes rules."""

from typing import TYPE_CHECKING, cast

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.problem.priors.densities import Density
from finitedecision.problem.problem import is_continuous
from finitedecision.solvers.bayes.optimal_sets import ActionIntervals, ActionSubsets, OptimalSets

if TYPE_CHECKING:
    from finitedecision.problem.priors.finite import Distribution
    from finitedecision.problem.problem import ContinuousProblem
    from finitedecision.problem.rules.finite import Rule
    from finitedecision.problem.rules.linear import LinearRule
    from finitedecision.solvers.bayes.result import BayesRules, ProductBayesRules


def _serialize_sets(sets: OptimalSets) -> object:
    """List the action indices of each subset, or the endpoints of each bounded interval."""
    if isinstance(sets, ActionSubsets):
        return sets.list_action_indices()
    assert isinstance(sets, ActionIntervals)  # A problem with a vector target has no such form.
    rows = zip(sets.is_unconstrained, sets.lows, sets.highs, strict=True)
    return [None if is_line else format_exact_numbers(pair) for is_line, *pair in rows]


def build_product_evidence(bayes: ProductBayesRules) -> Evidence:
    """Build the problem, the claim and the witness for a prior on finitely many points."""
    problem_data, risk = bayes.problem.encode_certificate_data(), format_exact_number(bayes.risk)
    limits.require_within_limit(len(risk), limits.DIGITS, "digits of a Bayes risk in a certificate")
    prior = cast("Distribution", bayes.prior)
    weights = format_exact_numbers(prior.array)
    claim = {
        "kind": "bayes",
        "prior": weights,
        "risk": risk,
        "count": format_exact_number(bayes.count),
        "unique": bayes.unique,
        "unique_predictive": bayes.unique_predictive,
    }
    if is_continuous(bayes.problem):
        claim["points"] = points = format_exact_numbers(prior.labels)
        if not any(0 < point < 1 for point in prior.labels):
            # An interior point of weight 0 puts every outcome in the support for the checker.
            points.append("1/2")
            weights.append("0")
    return problem_data, claim, {"optimal_actions": _serialize_sets(bayes.optimal_sets)}


def build_posterior_mean_evidence(bayes: BayesRules[Rule | LinearRule]) -> Evidence:
    """Build the problem and the claim for a conjugate prior. The checker needs no witness."""
    problem, prior = cast("ContinuousProblem", bayes.problem), bayes.prior
    is_squared_error = problem.loss.is_standard and not problem.loss.slopes
    if not (is_squared_error and isinstance(prior, Density)):
        raise UnsupportedError(
            "a Bayes rule has a certificate for a Beta, Gamma or Normal prior, under "
            "squared_error() without a target or weight"
        )
    claim = {
        "kind": "bayes",
        "prior": {type(prior).__name__: format_exact_numbers(prior.hyperparameters)},
        "rule": bayes.rule.encode_certificate_data(),
        "risk": format_exact_number(bayes.risk),
    }
    return problem.encode_certificate_data(), claim, {}
