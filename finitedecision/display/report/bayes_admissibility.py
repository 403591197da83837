"""The search for an inadmissible rule among the non-unique Bayes rules of a prior."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import cast

from finitedecision.api.admissibility import admissibility
from finitedecision.arithmetic.formatting import format_large_count
from finitedecision.arithmetic.types import Label, Number
from finitedecision.containers.regions import Interval
from finitedecision.containers.tables import MAX_ROWS, Table
from finitedecision.display.budget import WorkBudget, is_enumeration_feasible
from finitedecision.display.report.elements import Section
from finitedecision.display.report.facts import make_verdict_facts
from finitedecision.display.report.wording import quote_name
from finitedecision.errors import LimitError, UnsupportedError
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import Problem, is_continuous
from finitedecision.problem.rules.finite import Rule, build_rules_table
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.bayes.result import BayesRules
lazy from finitedecision.api.dominance import compare

_MAX_ENUMERATED_CANDIDATES = 30
_MAX_COUNTED_RULES = 200
_WITNESS_KEY = "inadmissible_bayes_rule"
_INTRODUCTION = "A Bayes rule of this prior can be inadmissible. Here is one."


def _compute_target_bounds(problem: Problem) -> tuple[Number, Number]:
    """Return bounds on the target g(θ). They are attained if Θ is finite."""
    if not is_continuous(problem):
        targets = cast("RealActionLoss", problem.loss).targets.tolist()
        return min(targets), max(targets)
    constant, *coefficients = problem.loss.target.coefficients or (0,)
    lower_bound = constant + sum(min(c, 0) for c in coefficients)
    return lower_bound, constant + sum(max(c, 0) for c in coefficients)


def _has_scalar_target(problem: Problem) -> bool:
    """Return whether `_compute_target_bounds` supports the loss of `problem`."""
    with suppress(UnsupportedError):
        _compute_target_bounds(problem)
        return True
    return False


def _list_optimal_actions(bayes: BayesRules, outcome: Label) -> list[Label]:
    """Return the optimal actions at `outcome`, or two finite endpoints if they are an interval."""
    actions = bayes.optimal_actions(outcome)
    if isinstance(actions, Interval) and actions.high == math.inf:
        return list(_compute_target_bounds(bayes.problem))
    return [actions.low, actions.high] if isinstance(actions, Interval) else list(actions)


def _generate_candidates(bayes: BayesRules) -> Iterator[RuleLike]:
    """Yield Bayes rules, starting with simple ones that are likely to be inadmissible."""
    outcomes, loss = bayes.problem.outcomes or (), bayes.problem.loss
    if not loss.actions and (
        loss.action_dimension or loss.action_bounds or not _has_scalar_target(bayes.problem)
    ):
        yield from map(bayes.sample, range(3))
        return
    action_lists = [_list_optimal_actions(bayes, outcome) for outcome in outcomes]
    midpoint = len(outcomes) / 2
    yield [actions[-1 if index < midpoint else 0] for index, actions in enumerate(action_lists)]
    yield [actions[0 if index < midpoint else -1] for index, actions in enumerate(action_lists)]
    yield [actions[-(index % 2)] for index, actions in enumerate(action_lists)]
    if bayes.count <= _MAX_ENUMERATED_CANDIDATES:
        yield from bayes
    elif bayes.problem.actions:
        yield from map(bayes.sample, range(3))
    elif null_outcomes := bayes.null_outcomes:
        out_of_range_action = _compute_target_bounds(bayes.problem)[1] + 1
        yield [
            out_of_range_action if outcome in null_outcomes else actions[0]
            for outcome, actions in zip(outcomes, action_lists, strict=True)
        ]
    # With finite losses, every Bayes rule is admissible if their uniform mixture is.
    yield [dict.fromkeys(actions, Fraction(1, len(set(actions)))) for actions in action_lists]


def _find_rule_by_admissibility(
    section: Section, problem: Problem, candidates: list[Rule], budget: WorkBudget
) -> Rule | None:
    """Add and return the first inadmissible rule of `candidates`."""
    for rule in candidates:
        budget.reserve_work("admissibility")
        verdict = admissibility(problem, rule).simplify_witness()
        if not verdict:
            section.facts[_WITNESS_KEY] = make_verdict_facts(verdict)
            section.add_elements(_INTRODUCTION, verdict)
            return rule
    return None


def _find_rule_by_comparison(
    section: Section, bayes: BayesRules, candidates: list[Rule], budget: WorkBudget
) -> Rule | None:
    """Add and return the first rule of `candidates` that `bayes.rule` dominates."""
    for rule in candidates:
        budget.reserve_risk_work([bayes.rule, rule])
        comparison = compare(bayes.problem, bayes.rule, rule)
        if comparison.relation == "dominates" and not comparison.hangs_on_tolerance:
            facts = {"rule": rule, "admissible": False, "dominated_by": bayes.rule}
            section.facts[_WITNESS_KEY] = facts
            section.add_elements(
                f"{_INTRODUCTION} It is the rule b, beside a Bayes rule a.",
                build_rules_table({"a": bayes.rule, "b": rule}),
                comparison,
            )
            return rule
    return None


def _add_inadmissible_rule(section: Section, bayes: BayesRules, budget: WorkBudget) -> None:
    """Search by the admissibility solver, or by pairwise comparison if that is unavailable."""
    candidates = list(dict.fromkeys(map(bayes.problem.rule, _generate_candidates(bayes))))
    rule = None
    try:
        rule = _find_rule_by_admissibility(section, bayes.problem, candidates, budget)
    except UnsupportedError, LimitError:
        with suppress(UnsupportedError, LimitError):
            rule = _find_rule_by_comparison(section, bayes, candidates, budget)
        if rule is None:
            raise
    if rule is not None:
        section.summary_sentences.append(f"One Bayes rule, {rule.inline()}, is inadmissible.")


def _add_admissible_rules(section: Section, bayes: BayesRules, facts: dict[str, object]) -> None:
    """Count the admissible Bayes rules, and list them if they fit one table."""
    rules = list(islice(bayes.admissible_rules(), _MAX_COUNTED_RULES + 1))
    if len(rules) > _MAX_COUNTED_RULES:
        return
    facts["admissible_count"] = len(rules)
    if len(rules) == bayes.count:
        section.add_elements("Every non-randomised Bayes rule is admissible.")
        return
    rules.sort(key=lambda rule: rule.action_indices.tolist())
    verb = "is" if len(rules) == 1 else "are"
    section.add_elements(
        f"Of the {format_large_count(bayes.count)} non-randomised Bayes rules, {len(rules):,} "
        f"{verb} admissible."
    )
    if 0 < len(rules) <= MAX_ROWS:
        numbers, outcomes = range(1, len(rules) + 1), rules[0].outcomes
        caption = "The action δ(x) of each admissible Bayes rule"
        section.add_elements(
            Table("δ \\ x", numbers, outcomes, lambda i, j: rules[i](outcomes[j]), caption=caption)
        )


def add_bayes_admissibility(
    section: Section,
    bayes: BayesRules,
    bayes_facts: dict[str, object],
    verdicts: Mapping[str, Admissibility],
    budget: WorkBudget,
) -> None:
    """State whether all rules of `bayes` are admissible. A rule of `verdicts` is tried first."""
    problem, prior = bayes.problem, bayes.prior
    is_finite = isinstance(problem.model, Model)
    if (
        is_finite
        and isinstance(prior, Distribution)
        and prior.array.all()
        and bayes.risk != math.inf
    ):
        section.add_elements(
            "The prior has full support, so every one of its Bayes rules is admissible."
        )
        return
    if isinstance(problem.loss, TableLoss) and is_enumeration_feasible(problem):
        _add_admissible_rules(section, bayes, bayes_facts)
    for name, verdict in verdicts.items():
        if not verdict and verdict.rule in bayes:
            section.facts[_WITNESS_KEY] = make_verdict_facts(verdict)
            section.add_elements(
                f"The rule {quote_name(name)}, below, is a Bayes rule that is inadmissible."
            )
            return
    _add_inadmissible_rule(section, bayes, budget)
