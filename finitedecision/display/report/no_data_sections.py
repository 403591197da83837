"""The report sections of a problem without data: best action, maximin and minimax regret."""

import math
from collections.abc import Sequence
from typing import cast

from finitedecision.arithmetic.formatting import format_label_text, format_short_number
from finitedecision.arithmetic.scalars import compare_numbers
from finitedecision.arithmetic.types import Number
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.tables import Table
from finitedecision.display.budget import WorkBudget, make_size_error
from finitedecision.display.report.elements import ResultSection, Section
from finitedecision.display.report.facts import make_minimax_facts, make_utility_facts
from finitedecision.display.report.wording import MIXTURE_NOTATION
from finitedecision.display.terminology import get_minimax_name
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.problem import TableProblem
from finitedecision.solvers.bayes.result import BayesRules
from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.api.bayes import posterior_risk
lazy from finitedecision.api.experiments import value_of_information
lazy from finitedecision.api.minimax import minimax

_MAX_CELL_COUNT = 250_000


def _format_actions(actions: Sequence[object]) -> str:
    names = join_texts(map(format_label_text, actions), len(actions))
    return f"action is {names}" if len(actions) == 1 else f"actions are {names}"


def add_best_action(section: Section, bayes: BayesRules, prior_phrase: str) -> None:
    """Add the expected value of each action under a prior, and the actions that are best."""
    problem, objective = bayes.problem, bayes.problem.objective
    actions, (outcome,) = problem.actions or Labels([]), problem.outcomes or Labels([])
    best_actions = Labels(bayes.optimal_actions(outcome))
    measure = f"expected {objective.loss_name}"
    sentence = (
        f"Under {prior_phrase} the best {_format_actions(best_actions)}, with {measure} "
        f"{objective.format_value(bayes.risk)}."
    )

    def compute_cell(row: int, _: int) -> object:
        return objective.apply_sign(posterior_risk(problem, bayes.prior, outcome, actions[row]))

    section.add_elements(Table("action", actions, [measure], compute_cell), sentence)
    section.summary_sentences.append(sentence)
    if bayes.hangs_on_tolerance:
        section.add_elements(*bayes.format_notes())
    section.facts["best_actions"] = best_actions


def add_perfect_information(section: Section, bayes: BayesRules) -> None:
    """Add the expected value of perfect information under the prior of `bayes`."""
    objective = bayes.problem.objective
    information = value_of_information(bayes.problem, bayes.prior)
    section.facts["value_of_perfect_information"] = information.perfect
    sentence = f"The value of perfect information is {format_short_number(information.perfect)}."
    section.summary_sentences.append(sentence)
    section.add_elements(
        f"If θ were known before the choice, the expected {objective.loss_name} would be "
        f"{objective.format_value(information.perfect_risk)}. {sentence}"
    )


def _list_loss_rows(problem: TableProblem) -> list[list[Number]]:
    row_count, column_count = len(problem.parameters), len(problem.loss.actions)
    if row_count * column_count > _MAX_CELL_COUNT:
        raise make_size_error('minimax with among="nonrandomized"')
    return [[problem.loss.get_entry(i, j) for j in range(column_count)] for i in range(row_count)]


def _subtract_row_minima(loss_rows: list[list[Number]]) -> list[list[Number]]:
    minima = list(map(min, loss_rows))
    if math.inf in minima:
        raise UnsupportedError("regret is undefined at a θ where no action has a finite value")
    return [
        [loss if loss == math.inf else loss - minimum for loss in row]
        for row, minimum in zip(loss_rows, minima, strict=True)
    ]


def build_worst_case_section(
    problem: TableProblem, budget: WorkBudget, *, regret: bool
) -> ResultSection[Minimax]:
    """Solve minimax, or minimax regret, first among actions and then with randomisation."""
    objective = MINIMIZE_LOSS if regret else problem.objective
    criterion = "minimax regret" if regret else get_minimax_name(objective)
    measure = "regret" if regret else objective.loss_name
    section, actions = ResultSection[Minimax](criterion.capitalize()), problem.loss.actions
    action_value: Number | None = None
    with section.omit_on_error(f"the {criterion} action"):
        rows = _list_loss_rows(problem)
        if regret:
            rows = _subtract_row_minima(rows)
            section.facts["regret"] = table = Table(
                "θ \\ a", problem.parameters, actions, lambda i, j: rows[i][j], caption="Regret"
            )
            definition = "Regret is the difference from the best action at the same θ."
            section.add_elements(definition, table)
        worst_values = [max(column) for column in zip(*rows, strict=True)]
        action_value = min(worst_values)
        signs = (compare_numbers(value, action_value, problem.tolerance) for value in worst_values)
        best_actions = Labels(a for a, sign in zip(actions, signs, strict=True) if not sign)
        facts = {"actions": best_actions, "value": action_value}
        section.facts["among_actions"] = facts | make_utility_facts(objective, utility=action_value)
        sentence = (
            f"The {criterion} {_format_actions(best_actions)}, with worst {measure} "
            f"{objective.format_value(action_value)}."
        )
        section.summary_sentences.append(sentence)
        displayed_values = list(map(objective.apply_sign, worst_values))
        table = Table("action", actions, [f"worst {measure}"], lambda row, _: displayed_values[row])
        section.add_elements(table, sentence)
    if regret and problem.loss.infinity_mask.all(axis=1).any():
        return section
    with section.omit_on_error(f"the {criterion} rule"):
        budget.reserve_work("minimax")
        solution = cast("Minimax", minimax(problem, regret=regret))
        section.facts |= make_minimax_facts(solution, objective)
        if action_value is not None and not compare_numbers(
            solution.value, action_value, problem.tolerance
        ):
            section.add_elements("Randomisation does not improve on this.")
        else:
            section.summary_sentences.append(
                f"With randomisation, {solution.rule.format_entry(0)} has worst expected {measure} "
                f"{objective.format_value(solution.value)}."
            )
            section.add_elements(solution, MIXTURE_NOTATION)
        section.result = solution
    return section
