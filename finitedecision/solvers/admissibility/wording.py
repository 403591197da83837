"""The explanations of `Admissibility` and `RiskSet`."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import Number
from finitedecision.containers.base import Block
from finitedecision.containers.labels import join_texts
from finitedecision.containers.tables import Table
from finitedecision.containers.vectors import Vector, tabulate_vectors
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import FiniteProblem, TableProblem, has_finite_loss
from finitedecision.problem.rules.finite import Rule, build_rules_table
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.admissibility.johnson_form import JohnsonViolation
from finitedecision.solvers.admissibility.limit_priors import LimitPrior
from finitedecision.solvers.admissibility.rule_class import RULE_CLASS_DESCRIPTIONS
from finitedecision.solvers.dominance.finite import compare_finite_risks
from finitedecision.solvers.risk.finite import compute_risk_vector
from finitedecision.solvers.risk.wording import format_risk_caption

if TYPE_CHECKING:
    from finitedecision.solvers.admissibility.result import Admissibility, RiskVertex

_MAX_INLINE_OUTCOMES = 12
_MAX_DISPLAYED_PRIORS = 4


def explain_admissibility(decision: Admissibility[Rule | LinearRule]) -> list[Block]:
    """State the verdict of `decision`, with Θ and the class of rules, and then its witness."""
    problem, rule, dominating_rule = decision.problem, decision.rule, decision.dominated_by
    verdict = (
        f"The rule {rule.inline()} is {'admissible' if decision else 'inadmissible'} on "
        f"Θ = {problem.parameters}, among {RULE_CLASS_DESCRIPTIONS[decision.among]}."
    )
    if isinstance(rule, LinearRule) or isinstance(dominating_rule, LinearRule):
        return [verdict, _describe_linear_witness(dominating_rule, decision.priors)]
    if has_finite_loss(problem, TableLoss) or has_finite_loss(problem, RealActionLoss):
        if dominating_rule is not None:
            return _explain_finite_dominance(verdict, problem, rule, dominating_rule)
        return _explain_finite_priors(verdict, problem, rule, decision.priors or ())
    if dominating_rule is None:
        return [verdict, *_explain_continuous_proof(decision)]
    evidence = decision.johnson_evidence
    reason = f"{_describe_violation(evidence)} " if isinstance(evidence, JohnsonViolation) else ""
    name = (
        f"The rule {dominating_rule.inline()}"
        if len(rule) <= _MAX_INLINE_OUTCOMES
        else "The rule below"
    )
    return [
        verdict,
        f"{reason}{name} is nowhere worse on {problem.parameters}, and better "
        f"{'inside it' if reason else 'somewhere'}.",
        build_rules_table({"δ(x)": rule, "dominated by": dominating_rule}),
    ]


def _explain_continuous_proof(decision: Admissibility[Rule | LinearRule]) -> list[Block]:
    """Explain why a rule on an interval, a box or a simplex is admissible."""
    priors, has_real_actions = decision.priors, decision.problem.actions is None
    if priors is None and decision.johnson_evidence is None:
        return ["No prior is a witness, but a search has ruled out every non-randomised rule."]
    if priors is None:
        moments = list(map(format_short_number, decision.moments or ()))
        return [
            f"It has Johnson's form with r = {decision.r} and s = {decision.s}: it is 0 up to r, 1 "
            "from s on, and between them the posterior mean after x − r − 1 successes and "
            "s − x − 1 failures, for a prior on [0, 1] with the moments "
            f"({join_texts(moments, len(moments))}).",
        ]
    if not priors:
        return [f"Every rule has the same {decision.problem.objective.risk_name} at every θ."]
    if decision.steps is None:
        name = "the uniform prior" if isinstance(priors[0], PolytopePrior) else priors[0].inline()
        if has_real_actions:
            return [f"It is the unique Bayes rule of {name}, so no rule can dominate it."]
        return [f"It is Bayes for {name}, which has full support, so no rule can dominate it."]
    if len(priors) == 1:
        reason = "It is Bayes for this prior, and no other Bayes rule of the prior dominates it."
    else:
        reason = (
            f"It is stepwise Bayes, for {len(priors)} priors. A rule that is nowhere worse must "
            "be Bayes for the first, then for the next among the remaining rules, and so on. The "
            f"rules that remain at the end have the same {decision.problem.objective.risk_name}."
        )
    blocks: list[Block] = [reason]
    for number, prior in enumerate(priors[:_MAX_DISPLAYED_PRIORS], start=1):
        name = f"prior {number}" if len(priors) > 1 else "prior"
        blocks.append(
            tabulate_vectors({name: prior})
            if isinstance(prior, Distribution)
            else f"{name.capitalize()} is {prior.inline()}."
        )
    return blocks


def _describe_violation(violation: JohnsonViolation) -> str:
    return {
        "randomized": "It randomises, and its mean does better.",
        "out_of_range": "It leaves [0, 1], so clipping helps.",
        "decreasing": f"It falls from x = {violation.outcome} to x = {violation.outcome + 1}.",
        "invalid_moments": "No prior on [0, 1] has the moments that Johnson's form asks of it.",
    }[violation.kind]


def _describe_linear_witness(
    dominating_rule: Rule | LinearRule | None, priors: Sequence[Prior | LimitPrior] | None
) -> str:
    if dominating_rule is not None:
        return f"The rule {dominating_rule.inline()} dominates it."
    if priors:
        return f"It is the only Bayes rule of {priors[0].inline()}."
    return (
        "It is a limit of Bayes rules, close enough for Karlin's theorem to apply, though no "
        "prior has it as its only Bayes rule."
    )


def _explain_finite_priors(
    verdict: str, problem: FiniteProblem, rule: Rule, priors: Sequence[Prior | LimitPrior]
) -> list[Block]:
    risk_name = problem.objective.risk_name
    if not priors:
        return [
            f"{verdict} A randomised rule dominates it, so no prior is a witness; a search has "
            "ruled out every non-randomised rule."
        ]
    if isinstance(problem.loss, SquaredLoss):
        reason = (
            "It is stepwise Bayes: for each prior in turn, it is the posterior mean at the "
            "outcomes that this prior is the first to reach."
        )
    elif math.inf in list(compute_risk_vector(problem, rule)):
        reason = (
            f"It is Bayes for a prior on all the parameters where its {risk_name} is finite, "
            "if there are any. For each other parameter, one more prior shows that no rule "
            f"has finite {risk_name} there without doing worse elsewhere."
        )
    else:
        reason = "It is Bayes for this prior of full support, so no rule can dominate it."
    columns = {
        f"prior {number}" if len(priors) > 1 else "prior": prior
        for number, prior in enumerate(priors, start=1)
        if isinstance(prior, Distribution)
    }
    return [f"{verdict} {reason}", tabulate_vectors(columns)]


def _explain_finite_dominance(
    verdict: str, problem: FiniteProblem, rule: Rule, dominating_rule: Rule
) -> list[Block]:
    objective, rules = problem.objective, {"this rule": rule, "dominating rule": dominating_rule}
    risks = {name: compute_risk_vector(problem, rules[name]) for name in rules}
    pairs = zip(*risks.values(), strict=True)
    gains = (math.inf if b < a == math.inf else 0 if a == b else a - b for a, b in pairs)
    columns = {name: objective.orient_vector(risk) for name, risk in risks.items()}
    columns["gain"] = Vector(problem.parameters, convert_to_array(gains, problem.exact))
    name = dominating_rule.inline() if len(rule) <= _MAX_INLINE_OUTCOMES else "the rule below"
    better_at = compare_finite_risks(problem, dominating_rule, rule).better_at
    return [
        f"{verdict} It is dominated by {name}, whose {objective.risk_name} is nowhere "
        f"{objective.worse}, and {objective.better} at θ in "
        f"{better_at or 'a set where floats cannot resolve the difference'}.",
        build_rules_table(rules),
        tabulate_vectors(columns, format_risk_caption(objective)),
    ]


def explain_risk_set(problem: TableProblem, vertices: Sequence[RiskVertex]) -> list[Block]:
    """Describe the risk set, with its admissible `vertices`. They are empty if not computed."""
    parameters, objective = problem.parameters, problem.objective
    name = "set of expected utilities" if objective.maximizes else "risk set"
    subject = f"The {name} of all rules, randomised ones included, on Θ = {parameters}"
    if not vertices:
        return [f"{subject}. Ask for .vertices or .admissible_vertices to have them listed."]

    def get_cell(row: int, column: int) -> Number:
        risk: Number = vertices[row].risk.array.item(column)
        return objective.apply_sign(risk)

    caption = f"{objective.risk_name.capitalize()} at the admissible vertices"
    row_labels = [vertex.rule.inline() for vertex in vertices]
    return [
        f"{subject}, is a polytope with {len(vertices):,} admissible "
        f"{'vertex' if len(vertices) == 1 else 'vertices'}.",
        Table("δ \\ θ", row_labels, parameters, get_cell, caption=caption),
    ]
