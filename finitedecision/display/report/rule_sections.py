"""The sections on the named rules of a case: their risks, and the verdict on each."""

from collections.abc import Mapping
from itertools import combinations, islice

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.types import Real
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.containers.tables import Table
from finitedecision.containers.vectors import Vector, tabulate_vectors
from finitedecision.display.budget import WorkBudget
from finitedecision.display.predicates import has_distinct_regret
from finitedecision.display.report.elements import BulletList, ResultSection, Section
from finitedecision.display.report.facts import (
    make_utility_facts,
    make_verdict_facts,
    select_attributes,
)
from finitedecision.display.report.figures import make_risk_plots
from finitedecision.display.report.wording import quote_name
from finitedecision.display.terminology import (
    RiskFunction,
    apply_objective_sign,
    format_risk_heading,
)
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem, is_polynomial
from finitedecision.problem.rules.finite import Rule, build_rules_table
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.bayes.result import BayesRules
lazy from finitedecision.api.admissibility import admissibility
lazy from finitedecision.api.bayes import bayes_risk
lazy from finitedecision.api.dominance import compare
lazy from finitedecision.api.risk import risk
lazy from finitedecision.api.worst_risk import compute_worst_risk
lazy from finitedecision.solvers.dominance.result import Comparison, ParameterSet
lazy from finitedecision.solvers.worst_risk.result import WorstRisk
lazy from finitedecision.solvers.worst_risk.wording import format_enclosure

type NamedRules = Mapping[str, Rule | LinearRule]
type RuleFacts = Mapping[str, dict[str, object]]

_MAX_COMPARED_RULES = 6
_MAX_INLINE_RULE_LENGTH = 60


def _get_plural_risk_name(problem: Problem) -> str:
    return "expected utilities" if problem.objective.maximizes else "risks"


def _format_location(parameters: ParameterSet) -> str:
    """Format a set of parameters or, above one dimension, its first witness point."""
    if isinstance(parameters, (Labels, Region)):
        return f"in {parameters}"
    return f"= {format_label_text(parameters[0])}"


def _describe_relation(comparison: Comparison, a: str, b: str) -> str:
    better, worse = comparison.better_at, comparison.worse_at
    if better and worse:
        locations = f"at θ {_format_location(better)}, and worse at θ {_format_location(worse)}"
        return f"{a} is better than {b} {locations}: neither dominates."
    if not (better or worse):
        return f"{a} and {b} have the same {comparison.problem.objective.risk_name} at every θ."
    names = f"{a} dominates {b}" if better else f"{b} dominates {a}"
    return f"{names}: it is nowhere worse, and better at θ {_format_location(better or worse)}."


def _add_comparisons(
    section: Section, problem: Problem, rules: NamedRules, budget: WorkBudget
) -> bool:
    """Add the pairwise comparisons of `rules`, and return whether any rule dominates another."""
    pairs = list(combinations(islice(rules, _MAX_COMPARED_RULES), 2))
    budget.reserve_risk_work(rules[name] for pair in pairs for name in pair)
    keys = ("relation", "better_at", "worse_at", "hangs_on_tolerance")
    records, sentences = [], []
    for a, b in pairs:
        comparison = compare(problem, rules[a], rules[b])
        records.append({"a": a, "b": b} | select_attributes(comparison, *keys))
        sentences.append(_describe_relation(comparison, quote_name(a), quote_name(b)))
        if comparison.hangs_on_tolerance:
            sentences[-1] += " This depends on the float tolerance."
    section.facts["comparisons"] = records
    introduction = f"Comparing the {_get_plural_risk_name(problem)} at every θ:"
    section.add_elements(introduction, BulletList(sentences))
    if len(rules) > _MAX_COMPARED_RULES:
        question = f"comparisons beyond the first {_MAX_COMPARED_RULES} rules"
        section.add_omission(question, "call fd.compare")
    return any(record["relation"] in ("dominates", "dominated") for record in records)


def _add_risks(section: Section, problem: Problem, risks: Mapping[str, RiskFunction]) -> None:
    objective = problem.objective
    oriented_risks = {name: apply_objective_sign(objective, value) for name, value in risks.items()}
    if vectors := {n: value for n, value in oriented_risks.items() if isinstance(value, Vector)}:
        section.add_elements(tabulate_vectors(vectors, format_risk_heading(objective)))
        return
    for name, function in oriented_risks.items():
        sentence = f"The {objective.risk_name} of {quote_name(name)} is {function.inline()}."
        section.add_elements(sentence)
        if isinstance(function, PiecewisePolynomial) and function.breakpoints:
            section.add_elements(function.table())


def _add_worst_risks(
    section: Section, problem: Problem, rules: NamedRules, rule_facts: RuleFacts, budget: WorkBudget
) -> None:
    """Add the proved bounds on the worst risk of each rule, and on its worst regret."""
    for regret in (False, True) if has_distinct_regret(problem) else (False,):
        measure = "regret" if regret else problem.objective.risk_name
        with section.omit_on_error(f"the worst {measure} of each rule"):
            budget.reserve_risk_work(rules.values())
            results = {n: compute_worst_risk(problem, r, regret=regret) for n, r in rules.items()}
            for name, result in results.items():
                facts = select_attributes(result, "lower", "upper", "argmax")
                rule_facts[name]["worst_regret" if regret else "worst_risk"] = facts
            section.add_elements(_tabulate_worst_risks(results, measure))


def _tabulate_worst_risks(results: Mapping[str, WorstRisk], measure: str) -> Table:
    rows = []
    for result in results.values():
        objective = MINIMIZE_LOSS if result.regret else result.problem.objective
        low, high = sorted(map(objective.apply_sign, (result.lower, result.upper)))
        is_enclosed = result.exact and low != high
        value = format_enclosure(low, high) if is_enclosed else objective.apply_sign(result.upper)
        coordinates = [f"{float(x):.4g}" for x in flatten_value(result.argmax)]
        point = coordinates[0] if len(coordinates) == 1 else f"({', '.join(coordinates)})"
        rows.append((value, f"near {point}" if is_enclosed else result.argmax))
    columns, caption = [f"worst {measure}", "θ"], f"The worst {measure} on Θ"
    return Table("δ", list(results), columns, lambda i, j: rows[i][j], caption=caption)


def _add_bayes_risks(
    section: Section, problem: Problem, rules: NamedRules, priors: Mapping[str, Prior]
) -> dict[str, dict[str, Real]]:
    """Add the table of Bayes risks. Return them by the name of the rule, then of the prior."""
    objective = problem.objective
    risks = {n: {p: bayes_risk(problem, priors[p], rules[n]) for p in priors} for n in rules}
    caption = "Expected utility U(π, δ)" if objective.maximizes else "Bayes risk R(π, δ)"
    cells = [list(map(objective.apply_sign, row.values())) for row in risks.values()]
    table = Table("δ \\ π", list(rules), list(priors), lambda i, j: cells[i][j], caption=caption)
    section.add_elements(table)
    return risks


def build_risks_section(
    problem: Problem,
    rules: NamedRules,
    priors: Mapping[str, Prior],
    rule_facts: RuleFacts,
    budget: WorkBudget,
) -> Section:
    """Build the section that compares `rules`, and add each rule's risks to its `rule_facts`."""
    objective, risks_name = problem.objective, _get_plural_risk_name(problem)
    section = Section(f"The rules and their {risks_name}", facts={"comparisons": []})
    if finite_rules := {name: rule for name, rule in rules.items() if isinstance(rule, Rule)}:
        section.add_elements(build_rules_table(finite_rules, "The action δ(x)"))
    else:
        sentences = [f"{quote_name(name)} is {rule.inline()}." for name, rule in rules.items()]
        section.add_elements(BulletList(sentences))
    risks, bayes_risks, has_dominance = {}, {}, False
    with section.omit_on_error(f"the {risks_name}"):
        budget.reserve_risk_work(rules.values())
        risks = {name: risk(problem, rule) for name, rule in rules.items()}
        _add_risks(section, problem, risks)
    if is_polynomial(problem):
        _add_worst_risks(section, problem, rules, rule_facts, budget)
    if priors:
        averages_name = "prior expected utilities" if objective.maximizes else "Bayes risks"
        with section.omit_on_error(f"the {averages_name} of the rules"):
            budget.reserve_risk_work(rules.values(), len(priors))
            bayes_risks = _add_bayes_risks(section, problem, rules, priors)
    if len(rules) > 1:
        with section.omit_on_error("the comparison of the rules"):
            has_dominance = _add_comparisons(section, problem, rules, budget)
    if risks:
        section.add_elements(*make_risk_plots(problem, rules, has_dominance=has_dominance))
    for name, facts in rule_facts.items():
        risks_by_theta, risks_by_prior = risks.get(name), bayes_risks.get(name)
        utilities = {"expected_utility": risks_by_theta, "prior_expected_utility": risks_by_prior}
        facts |= {"risk": risks_by_theta, "bayes_risk": risks_by_prior}
        facts |= make_utility_facts(objective, **utilities)
    return section


def build_rule_section(
    problem: Problem, name: str, rule: Rule | LinearRule, budget: WorkBudget
) -> ResultSection[Admissibility]:
    """Build the section that states whether `rule` is admissible."""
    section = ResultSection[Admissibility](f"The rule {quote_name(name)}", facts={"rule": rule})
    with section.omit_on_error("whether it is admissible"):
        budget.reserve_work("admissibility")
        verdict = admissibility(problem, rule).simplify_witness()
        section.add_elements(verdict)
        section.facts |= make_verdict_facts(verdict)
        section.result = verdict
    return section


def add_bayes_membership(
    section: ResultSection[Admissibility],
    name: str,
    rule: Rule | LinearRule,
    bayes_by_prior: Mapping[str, BayesRules],
) -> None:
    """Prepend the priors for which `rule` is Bayes to its `section`, and add its summary."""
    properties, verdict, suffix = [], section.result, ""
    with section.omit_on_error("the priors for which it is Bayes"):
        prior_names = [prior for prior, bayes in bayes_by_prior.items() if rule in bayes]
        section.facts["bayes_for"] = prior_names
        if prior_names:
            names = join_texts(map(quote_name, prior_names), len(prior_names))
            properties.append(f"Bayes for {names}")
            section.elements.insert(0, f"This rule is {properties[0]}.")
        elif bayes_by_prior:
            alternatives = " or ".join(map(quote_name, bayes_by_prior))
            section.elements.insert(0, f"This rule is not Bayes for {alternatives}.")
    if verdict is not None:
        properties.append("admissible" if verdict else "inadmissible")
        if verdict.hangs_on_tolerance:
            suffix = ", within the tolerance of floats"
        witness = verdict.dominated_by
        if witness is not None and len(witness.inline()) <= _MAX_INLINE_RULE_LENGTH:
            suffix += f": {witness.inline()} dominates it"
    if properties:
        predicate = (", and " if verdict else ", yet ").join(properties)
        section.summary_sentences.append(f"The rule {quote_name(name)} is {predicate}{suffix}.")
