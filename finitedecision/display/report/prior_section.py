"""The section on one prior: its predictive distribution, its posteriors and its Bayes rules."""

import math
from collections.abc import Mapping
from functools import cache

from finitedecision.arithmetic.formatting import format_large_count
from finitedecision.claims.case import Case
from finitedecision.containers.tables import MAX_COLUMNS, NULL, Table, select_visible_indices
from finitedecision.containers.vectors import Vector
from finitedecision.display.budget import WorkBudget
from finitedecision.display.predicates import is_action_choice
from finitedecision.display.report.elements import ResultSection, Section
from finitedecision.display.report.facts import make_utility_facts, select_attributes
from finitedecision.display.report.figures import make_posterior_plots
from finitedecision.display.report.json_encoder import LazyColumn
from finitedecision.display.report.no_data_sections import add_best_action, add_perfect_information
from finitedecision.display.report.wording import describe_prior
from finitedecision.display.terminology import get_optimum_name
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, is_improper
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import build_rules_table
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.bayes.result import BayesRules
lazy from finitedecision.api.bayes import bayes_rules
lazy from finitedecision.api.posterior import absolute_continuity, posterior, predictive
lazy from finitedecision.display.report.bayes_admissibility import add_bayes_admissibility

_MAX_INLINE_OUTCOMES = 12
_EXAMPLE_SAMPLE_MEANS = (0, 1, 2)


def _make_vector_table(vector: Vector, axis_name: str, name: str) -> Table:
    """Return `vector` as one row if it is short, and otherwise as one column."""
    if len(vector) <= MAX_COLUMNS:
        return Table(axis_name, [name], vector.labels, lambda _, column: vector.array.item(column))
    return Table(axis_name, vector.labels, [name], lambda row, _: vector.array.item(row))


def _make_posterior_table(problem: Problem, prior: Prior, marginal: Distribution) -> Table:
    """Tabulate the posterior by outcome: its probabilities, or its family and its mean."""
    outcomes = marginal.labels
    get_posterior = cache(lambda row: posterior(problem, prior, outcomes[row]))

    def compute_cell(row: int, column: int) -> object:
        if not marginal.array[row]:
            return NULL
        distribution = get_posterior(row)
        if isinstance(distribution, Distribution):
            return distribution.array.item(column)
        if not column:
            return distribution.inline()
        mean = distribution.mean()
        return tuple(mean) if isinstance(mean, Vector) else mean

    if not isinstance(prior, Distribution):
        columns = ["posterior", "its mean"]
        return Table("x", outcomes, columns, compute_cell, caption="Posterior π(· | x)")
    note = "" if marginal.array.all() else "; at a null outcome there is none"
    return Table(
        "x \\ θ", outcomes, prior.labels, compute_cell, caption=f"Posterior π(θ | x){note}"
    )


def _add_posteriors(section: Section, problem: Problem, prior: Prior) -> None:
    """Add the predictive distribution P_π, the posterior at each outcome, and a plot."""
    marginal = None
    with section.omit_on_error("the predictive distribution P_π"):
        section.facts["predictive"] = marginal = predictive(problem, prior)
        if isinstance(marginal, Distribution):
            text = "Averaging P_θ over the prior gives the predictive distribution P_π."
            if null_outcomes := marginal.labels.select_by_mask(~marginal.array.astype(bool)):
                text += f" The outcomes in {null_outcomes} are null: P_π gives them probability 0."
            section.add_elements(text, _make_vector_table(marginal, "x", "P_π(x)"))
        else:
            section.add_elements(
                f"The predictive distribution P_π of the sample mean is {marginal.inline()}."
            )
    if marginal is None:
        return
    with section.omit_on_error("the posteriors"):
        if isinstance(marginal, Distribution):
            table = _make_posterior_table(problem, prior, marginal)
            section.add_elements(table)
            section.facts["posteriors"] = table
        elif problem.outcomes is None:
            posteriors = {x: posterior(problem, prior, x) for x in _EXAMPLE_SAMPLE_MEANS}
            section.facts["posteriors"] = posteriors
            cells = [distribution.inline() for distribution in posteriors.values()]
            caption = "The posterior, at some values of the sample mean"
            section.add_elements(
                Table("x", list(posteriors), ["posterior"], lambda i, _: cells[i], caption=caption)
            )
    section.add_elements(*make_posterior_plots(problem, prior, marginal))


def _summarize_bayes_rules(bayes: BayesRules, prior_phrase: str) -> str:
    objective = bayes.problem.objective
    if bayes.is_generalized:
        return f"T{prior_phrase[1:]} is improper, so its rules are only generalised Bayes rules."
    value = objective.format_value(bayes.risk)
    if not bayes.exists:
        return f"Under {prior_phrase} there is no Bayes rule: no rule attains the bound {value}."
    prefix = f"Under {prior_phrase} the {get_optimum_name(objective)} is {value}"
    if bayes.risk == math.inf:
        return f"{prefix}, so every rule is Bayes."
    if bayes.unique:
        is_short = len(bayes.problem.outcomes or ()) <= _MAX_INLINE_OUTCOMES
        rule_text = f"{bayes.rule.inline()} " if is_short else ""
        return f"{prefix}, and the Bayes rule {rule_text}is unique a.s. P_Θ."
    agreement = "agree a.s. P_π but not a.s. P_Θ" if bayes.unique_predictive else "differ at ties"
    count_text = format_large_count(bayes.count)
    return f"{prefix}. There are {count_text} non-randomised Bayes rules, which {agreement}."


def _add_bayes_rules(
    section: Section, bayes: BayesRules, facts: dict[str, object], prior_phrase: str
) -> None:
    """Add the set of Bayes rules to `section`, and its JSON values to `facts`."""
    if bayes.is_generalized:
        facts |= select_attributes(bayes, "is_generalized", "count")
    else:
        facts |= select_attributes(bayes, "risk", "count", "unique", "unique_predictive")
        facts["null_outcomes"] = bayes.null_outcomes
        facts |= make_utility_facts(bayes.problem.objective, expected_utility=bayes.risk)
    section.facts["bayes"] = facts
    outcomes, actions = bayes.problem.outcomes, bayes.problem.actions
    if outcomes is not None:
        facts["optimal_actions"] = LazyColumn(
            outcomes, lambda i: bayes.optimal_actions(outcomes[i])
        )
    if is_action_choice(bayes.problem):
        add_best_action(section, bayes, prior_phrase)
        return
    section.add_elements(bayes)
    section.summary_sentences.append(_summarize_bayes_rules(bayes, prior_phrase))
    if not (actions and outcomes):
        return
    if bayes.count == 1:
        section.add_elements(build_rules_table({"δ(x)": bayes.rule}, "The Bayes rule"))
        return
    action_sets = (
        None if index is None else bayes.optimal_actions(outcomes[index])
        for index in select_visible_indices(len(outcomes), _MAX_INLINE_OUTCOMES, 3)
    )
    factors = ["…" if s is None else "A" if actions == s else str(s) for s in action_sets]
    legend = ", where A holds every action" if "A" in factors else ""
    section.add_elements(
        f"The non-randomised Bayes rules form the set {' × '.join(factors)}, with a factor for "
        f"each outcome{legend}. The randomised ones are their mixtures."
    )


def build_prior_section(
    case: Case, name: str, prior: Prior, verdicts: Mapping[str, Admissibility], budget: WorkBudget
) -> ResultSection[BayesRules]:
    """Build the section on `prior`. `verdicts` holds the admissibility of the named rules."""
    problem, prior_phrase = case.problem, describe_prior(case.problem, name, prior)
    section = ResultSection[BayesRules](f"T{prior_phrase[1:]}", facts={"prior": prior})
    if not case.priors:
        section.add_elements(
            "No prior was given, so this part takes the uniform one as an example."
        )
    if not isinstance(prior, Distribution):
        section.add_elements(f"The prior is {prior.inline()}.")
    elif case.priors:
        section.add_elements(_make_vector_table(prior, "θ", "π(θ)"))
    # Without data, the results about outcomes are trivial and appear only in the JSON.
    data_section = Section("", facts=section.facts) if is_action_choice(problem) else section
    if not is_improper(prior):
        _add_posteriors(data_section, problem, prior)
    bayes_facts: dict[str, object] = {}
    with section.omit_on_error("the Bayes rules"):
        budget.reserve_work("bayes_rules")
        bayes = bayes_rules(problem, prior)
        _add_bayes_rules(section, bayes, bayes_facts, prior_phrase)
        section.result = bayes
    if is_improper(prior):
        return section
    with section.omit_on_error("absolute continuity"):
        continuity = absolute_continuity(problem, prior)
        facts = {"holds": bool(continuity), "violations": continuity.violations}
        section.facts["absolute_continuity"] = facts
        data_section.add_elements(continuity)
        if not continuity:
            section.summary_sentences.append(
                "P_θ ≪ P_π fails: some θ reaches an outcome that P_π misses."
            )
    if section.result is None or not bayes.exists:
        return section
    if isinstance(problem.model, Model) and len(problem.model.outcomes) == 1:
        with section.omit_on_error("the value of perfect information"):
            add_perfect_information(section, bayes)
    with section.omit_on_error("an admissible Bayes rule"):
        bayes_facts["rule"] = bayes.rule
    if not bayes.unique:
        with section.omit_on_error("whether a Bayes rule is inadmissible"):
            add_bayes_admissibility(section, bayes, bayes_facts, verdicts, budget)
    return section
