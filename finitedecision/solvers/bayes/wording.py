"""The text and the tables of Bayes rules, supporting priors and paths of priors."""

import math
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, cast

from finitedecision.arithmetic.formatting import (
    format_label_text,
    format_large_count,
    format_short_number,
)
from finitedecision.arithmetic.polynomials import THETA
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import Label, Real
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.containers.tables import NULL, Table
from finitedecision.containers.vectors import tabulate_vectors
from finitedecision.errors import LimitError
from finitedecision.problem.losses.kl import KLDivergence
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearError
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.families.exponential_family import ExponentialFamily
from finitedecision.problem.priors.conjugate_priors import Normal
from finitedecision.problem.priors.densities import HALF
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule

if TYPE_CHECKING:
    from finitedecision.problem.problem import ContinuousProblem, FiniteProblem
    from finitedecision.solvers.bayes.path import BayesPath
    from finitedecision.solvers.bayes.result import BayesRules, ProductBayesRules, SupportingPriors

_MAX_PARAMETERS_FOR_VERTICES = 5
"""The largest Θ for which printing enumerates the vertices of the supporting priors."""

_UNIQUE_RULE = "The Bayes rule is unique a.s. P_Θ, and so it is admissible."


def tabulate_posterior_risks(
    bayes: BayesRules,
    compute_risk: Callable[[int, int], Real],
    *,
    is_rounded: bool = False,
    has_infinite_risk: bool = False,
) -> Table:
    """Build the lazy table of posterior risks, or of expected utilities for a utility problem.

    `compute_risk(outcome_index, action_index)` gives one posterior risk. With real actions, the
    table has the optimal actions and their common risk, and `action_index` is unused.
    """
    problem, objective = cast("FiniteProblem", bayes.problem), bayes.problem.objective
    outcomes, actions = problem.outcomes, problem.actions
    null_keys = set(bayes.null_outcomes.keys)

    @cache
    def get_optimal_set(row: int) -> set[Label] | Interval:
        optima = bayes.optimal_actions(outcomes[row])
        return set(optima.keys if actions else optima) if isinstance(optima, Labels) else optima

    def get_cell(row: int, column: int) -> object:
        if actions is None and column == 0:
            optima = get_optimal_set(row)
            return next(iter(optima), "none") if isinstance(optima, set) else optima
        if outcomes.keys[row] in null_keys:
            return NULL
        return objective.apply_sign(compute_risk(row, column))

    def get_suffix(row: int, column: int) -> str:
        if has_infinite_risk or outcomes.keys[row] in null_keys:
            return ""
        optima = get_optimal_set(row)
        tie_suffix = " tie" if isinstance(optima, Interval) or len(optima) > 1 else ""
        if actions is None:
            return tie_suffix if column else ""
        return f" *{tie_suffix}" if actions.keys[column] in optima else ""

    if actions is None:
        header = "optimal actions" if isinstance(bayes.prior, Distribution) else "optimal action"
        return Table(
            "x", outcomes, [header, f"posterior {objective.risk_name}"], get_cell, get_suffix
        )
    caption = f"Posterior {objective.risk_name} {objective.risk_symbol}(π, a | x)"
    caption += f"{', rounded' if is_rounded else ''}; * marks the optimal actions"
    if null_keys:
        caption += "; at a null outcome, P_π(x) = 0 and all are optimal"
    return Table("x \\ a", outcomes, actions, get_cell, get_suffix, caption)


def tabulate_generalized_actions(bayes: BayesRules) -> Table:
    """Tabulate the optimal actions of an improper prior, whose posterior may be improper too."""
    outcomes = cast("FiniteProblem", bayes.problem).outcomes

    def get_cell(row: int, _: int) -> object:
        optima = bayes.optimal_actions(outcomes[row])
        return optima[0] if isinstance(optima, Labels) and len(optima) == 1 else optima or "none"

    return Table("x", outcomes, ["optimal action"], get_cell)


def _explain_generalized(bayes: BayesRules[Rule | LinearRule], conclusion: str) -> list[Block]:
    has_table = not isinstance(bayes.problem.model, SampleMeanModel)
    return [
        f"The prior {bayes.prior.inline()} on Θ = {bayes.problem.model.parameters} has infinite "
        f"mass. {conclusion}",
        *([bayes.posterior_risks()] if has_table else []),
        "This does not show that a rule is Bayes for a proper prior, or that it is admissible.",
    ]


def _describe_risk(bayes: BayesRules[Rule | LinearRule]) -> str:
    objective = bayes.problem.objective
    name = "greatest expected utility" if objective.maximizes else "Bayes risk"
    return (
        f"For the prior {bayes.prior.inline()} on Θ = {bayes.problem.model.parameters}, the "
        f"{name} is {objective.format_value(bayes.risk)}"
    )


def _describe_uniqueness(bayes: ProductBayesRules) -> str:
    outcomes, risk_name = bayes.optimal_sets.outcomes, bayes.problem.objective.bayes_risk_name
    if bayes.risk == math.inf:
        return f"Every rule has infinite {risk_name}, so every rule is Bayes."
    if bayes.unique:
        return _UNIQUE_RULE
    if bayes.unique_predictive:
        return (
            "The Bayes rule is unique a.s. P_π, but not a.s. P_Θ: any action will do at the "
            f"outcomes {outcomes.select_by_mask(bayes.tie_mask)}, which P_π misses and some θ "
            "reaches."
        )
    outcome = format_label_text(outcomes[int((bayes.tie_mask & bayes.predictive_mask).argmax())])
    return (
        "The Bayes rule is not unique a.s. P_π, nor a.s. P_Θ: actions tie at the outcome "
        f"{outcome}, which has positive probability."
    )


def explain_product(bayes: ProductBayesRules) -> list[Block]:
    """State the Bayes risk, the number of rules, the posterior risks and the uniqueness."""
    if bayes.is_generalized:
        count = (
            f"{format_large_count(bayes.count)} generalised Bayes rule{'s' * (bayes.count != 1)}"
        )
        return _explain_generalized(bayes, f"It has {count}, apart from randomisation.")
    if not bayes.exists:
        outcome = format_label_text(
            bayes.optimal_sets.outcomes[int(bayes.optimal_sets.counts.argmin())]
        )
        return [
            f"{_describe_risk(bayes)} in the limit, but no rule attains it: no Bayes rule exists.",
            bayes.posterior_risks(),
            f"At the outcome {outcome}, the best action would be an endpoint that the actions "
            f"{bayes.problem.loss.action_bounds} exclude.",
        ]
    rules = "is 1 non-randomised Bayes rule"
    if bayes.count != 1:
        rules = f"are {format_large_count(bayes.count)} non-randomised Bayes rules"
    summary = f"{_describe_risk(bayes)}, and there {rules}."
    return [summary, bayes.posterior_risks(), _describe_uniqueness(bayes)]


def _name_bayes_action(problem: ContinuousProblem) -> str:
    loss, suffix = problem.loss.definition, ""
    if isinstance(problem.model, ExponentialFamily):
        if isinstance(loss, KLDivergence):
            return "the θ at which μ = E_θ[t(X)] equals its posterior mean"
        is_mean = getattr(loss, "target", None) == problem.model.compute_mean
        suffix = " of μ = E_θ[t(X)]" if is_mean else " of θ"
    elif (bounds := problem.loss.action_bounds) and (bounds.low > 0 or bounds.high < 1):
        suffix = f", clipped to {bounds}"
    if not isinstance(loss, PiecewiseLinearError):
        return f"the posterior mean{suffix}"
    level = format_short_number(round_to_mode(loss.level, problem.exact))
    return f"the posterior {'median' if loss.level == HALF else f'{level}-quantile'}{suffix}"


def explain_conjugate_rule(bayes: BayesRules[Rule | LinearRule]) -> list[Block]:
    """State the Bayes risk and the unique Bayes rule of a conjugate prior."""
    problem = cast("ContinuousProblem", bayes.problem)
    action, has_table = _name_bayes_action(problem), not isinstance(problem.model, SampleMeanModel)
    if not has_table and isinstance(bayes.rule, LinearRule):
        action += f", {bayes.rule.inline()}"
    if bayes.is_generalized:
        limit = "Where the posterior is improper too, the action is its limit under proper priors."
        is_flat = isinstance(bayes.prior, Normal)
        conclusion = f"Its generalised Bayes rule is {action}.{'' if is_flat else f' {limit}'}"
        return _explain_generalized(bayes, conclusion)
    try:
        summary = f"{_describe_risk(bayes)}, and the Bayes rule is {action}."
    except LimitError as error:
        subject = f"For the prior {bayes.prior.inline()}, the Bayes rule is {action}."
        return [subject, f"The Bayes risk is not computed: {error}", _UNIQUE_RULE]
    return [summary, *([bayes.posterior_risks()] if has_table else []), _UNIQUE_RULE]


def explain_supporting_priors(priors: SupportingPriors) -> list[Block]:
    """State which priors have the rule as a Bayes rule, with the vertices of a small polytope."""
    rule, parameters = priors.rule, priors.problem.model.parameters
    subject = f"On Θ = {parameters}, the rule {rule.inline()} is Bayes for"
    if not isinstance(rule, LinearRule):
        return _explain_polytope(cast("SupportingPriors[Distribution]", priors), subject)
    if priors.example is not None:
        return [f"{subject} the prior {priors.example.inline()}, and for no other."]
    if rule.line == THETA:
        return [f"{subject} no prior: it is unbiased, and its Bayes risk is never 0."]
    return [f"{subject} no prior of finite Bayes risk."]


def _explain_polytope(priors: SupportingPriors[Distribution], subject: str) -> list[Block]:
    problem = cast("FiniteProblem", priors.problem)
    if priors.full_support is None and problem.loss.has_infinity:
        return [f"{subject} no prior of full support."]
    if priors.example is None:
        return [f"{subject} no prior."]
    quantifier = "none of which has" if priors.full_support is None else "some of which have"
    if problem.loss.has_infinity or len(problem.parameters) > _MAX_PARAMETERS_FOR_VERTICES:
        summary, columns = "a set of priors", {"one of them": priors.example}
    else:
        summary = "the mixtures of these priors"
        columns = {f"vertex {number}": prior for number, prior in enumerate(priors.vertices, 1)}
    return [f"{subject} {summary}, {quantifier} full support.", tabulate_vectors(columns)]


def explain_path(path: BayesPath) -> list[Block]:
    """State the number of breakpoints of `path`, and tabulate a Bayes rule for each segment."""
    point_count = len(path.breakpoints)

    def get_cell(row: int, column: int) -> object:
        segment = path.segments[row]
        return segment.bayes.rule.inline() if column == 2 else (segment.low, segment.high)[column]

    return [
        f"On Θ = {path.problem.parameters}, as the prior moves from {path.start.inline()} at "
        f"t = 0 to {path.end.inline()} at t = 1, the Bayes rules change at {point_count:,} "
        f"point{'' if point_count == 1 else 's'} in between.",
        Table("segment", range(1, point_count + 2), ["from t", "to t", "a Bayes rule"], get_cell),
    ]
