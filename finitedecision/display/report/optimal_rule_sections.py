"""The sections on the minimax rule and on the admissible rules."""

from itertools import islice

from finitedecision.arithmetic.formatting import format_large_count
from finitedecision.containers.tables import MAX_ROWS
from finitedecision.display.budget import (
    WorkBudget,
    is_enumeration_feasible,
    is_lazy_listing_feasible,
    make_size_error,
)
from finitedecision.display.predicates import is_action_choice
from finitedecision.display.report.elements import ResultSection, Section
from finitedecision.display.report.facts import make_minimax_facts, make_utility_facts
from finitedecision.display.report.figures import make_solution_plots
from finitedecision.display.report.wording import MIXTURE_NOTATION
from finitedecision.display.terminology import get_minimax_name
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.problem import FiniteProblem, Problem, is_polynomial
from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.api.admissibility import admissible_rules
lazy from finitedecision.api.bayes import bayes_path
lazy from finitedecision.api.dominance import risk_table
lazy from finitedecision.api.minimax import minimax
lazy from finitedecision.api.risk import risk

_MAX_COUNTED_RULES = 2_000
_MAX_LISTED_RULES = MAX_ROWS + 1


def build_minimax_section(
    problem: Problem, budget: WorkBudget, *, regret: bool = False
) -> ResultSection[Minimax]:
    """Build the section with a minimax rule, or one of minimax regret, and its prior."""
    objective = MINIMIZE_LOSS if regret else problem.objective
    criterion = "minimax regret" if regret else get_minimax_name(objective)
    section = ResultSection[Minimax](criterion.capitalize())
    with section.omit_on_error(f"the {criterion} rule"):
        budget.reserve_work("minimax")
        result = minimax(problem, regret=regret)
        if regret:
            section.add_elements("Regret is the difference from the best action at the same θ.")
        section.add_elements(result)
        if result.rule.randomized:
            section.add_elements(MIXTURE_NOTATION)
        section.facts |= make_minimax_facts(result, objective)
        rule_class = "randomised" if result.rule.randomized else "non-randomised"
        value, suffix = objective.format_value(result.value), ""
        if is_polynomial(problem) and result.exact and result.lower != result.value:
            value, suffix = f"≈{float(objective.apply_sign(result.value)):.6g}", " to that accuracy"
        section.summary_sentences.append(
            f"The {criterion} value is {value}, and a {rule_class} rule attains it{suffix}."
        )
        section.result = result
        section.add_elements(*make_solution_plots(result))
    return section


def build_admissible_section(problem: FiniteProblem) -> Section:
    """Build the section that counts the admissible non-randomised rules, and may list them."""
    section = Section("The admissible rules")
    with section.omit_on_error("the list of admissible rules"):
        if not is_lazy_listing_feasible(problem):
            raise make_size_error("admissible_rules, which is lazy")
        max_count = _MAX_COUNTED_RULES if is_enumeration_feasible(problem) else _MAX_LISTED_RULES
        rules = list(islice(admissible_rules(problem), max_count + 1))
        is_complete = len(rules) <= max_count
        total_text = format_large_count(len(problem.actions or ()) ** len(problem.outcomes))
        count_text = f"{len(rules):,}" if is_complete else f"more than {max_count:,}"
        verb = "is" if len(rules) == 1 else "are"
        rule_class = "actions" if is_action_choice(problem) else "non-randomised rules"
        text = f"Of the {total_text} {rule_class}, {count_text} {verb} admissible"
        section.summary_sentences.append(f"{text}.")
        section.facts |= {"count": len(rules) if is_complete else None, "rules": None}
        text += ": no rule, randomised or not, dominates them."
        if len(rules) > _MAX_LISTED_RULES:
            section.add_elements(
                f"{text} They are too many to read; fd.admissible_rules lists them."
            )
            return section
        risks = {rule: risk(problem, rule) for rule in rules}
        rules.sort(key=lambda rule: list(risks[rule]))
        section.facts["rules"] = [
            {"rule": rule, "risk": risks[rule]}
            | make_utility_facts(problem.objective, expected_utility=risks[rule])
            for rule in rules
        ]
        if not is_action_choice(problem):
            text += f" Each is given by its actions at the outcomes {problem.outcomes}, in order."
        section.add_elements(text, risk_table(problem, rules))
        if len(problem.parameters) == 2:
            section.add_elements(bayes_path(problem, [1, 0], [0, 1]))
    return section
