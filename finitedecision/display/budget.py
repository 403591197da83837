"""The cost model that decides which questions a report or a plot solves.

Costs depend only on the size of the problem, never on elapsed time, so the output is
deterministic. The coefficients are fitted to timings of binomial and random problems.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Literal

from finitedecision.errors import LimitError
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem, has_finite_loss, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule

type QuestionName = Literal["risk", "bayes_rules", "admissibility", "minimax"]

_TOTAL_BUDGET = 50_000_000
_QUESTION_BUDGET = 25_000_000  # A few seconds.
_WORD_BITS = 64
_MAX_ENUMERATED_RULES, _MAX_ENUMERATION_PARAMETERS = 5_000, 7
_MAX_SEARCHED_RULES, _MAX_SEARCH_PARAMETERS = 20_000, 12
_MAX_LAZY_LISTING_COST = 6_000
_REFERENCE_SIZES: dict[QuestionName, tuple[tuple[int, int, int], tuple[int, int, int]]] = {
    "risk": ((300, 300, 60), (30_000, 3_000, 150)),
    "bayes_rules": ((1_000, 1_000, 60), (30_000, 3_000, 40)),
    "admissibility": ((60, 60, 60), (100, 100, 25)),
    "minimax": ((300, 150, 60), (1_300, 150, 30)),
}
"""On a continuous Θ, the number of variables of a rule at which a question costs a quarter of its
budget: in one dimension and in two, for finite actions, squared error and piecewise linear loss."""
_CLOSED_FORM_SIZE = 5_000


def make_size_error(function_name: str) -> LimitError:
    """Return the error that refers the user to the public function `function_name`."""
    return LimitError(
        f"the problem is too large to decide this in a report; call fd.{function_name}"
    )


def has_at_most_rules(problem: Problem, max_count: int, max_parameters: float = math.inf) -> bool:
    """Return whether the non-randomised rules and Θ are within `max_count` and `max_parameters`."""
    model, actions = problem.model, problem.actions
    if not (isinstance(model, Model) and actions and len(model.parameters) <= max_parameters):
        return False
    return len(model.outcomes) * math.log(len(actions)) <= math.log(max_count)


def is_enumeration_feasible(problem: Problem) -> bool:
    """Return whether a report can enumerate all admissible non-randomised rules."""
    return has_at_most_rules(problem, _MAX_ENUMERATED_RULES, _MAX_ENUMERATION_PARAMETERS)


def is_search_feasible(problem: Problem) -> bool:
    """Return whether a report can check a claim about all non-randomised rules."""
    return has_at_most_rules(problem, _MAX_SEARCHED_RULES, _MAX_SEARCH_PARAMETERS)


def is_lazy_listing_feasible(problem: Problem) -> bool:
    """Return whether a report can compute the first admissible rules of a loss table."""
    if is_enumeration_feasible(problem) or not has_finite_loss(problem, TableLoss):
        return True
    cost = len(problem.parameters) ** 2 * len(problem.outcomes) * len(problem.loss.actions)
    return not problem.loss.has_infinity and cost <= _MAX_LAZY_LISTING_COST


def _compute_relative_size(problem: Problem, question: QuestionName) -> float:
    """Return the size of `problem`, on a continuous Θ, as a multiple of the reference size."""
    loss, outcome_count = problem.loss, len(problem.outcomes or ())
    if not is_polynomial(problem):
        return outcome_count / _CLOSED_FORM_SIZE
    dimension, is_piecewise = problem.parameters.dimension, bool(problem.loss.slopes)
    has_closed_form = isinstance(problem.model, Binomial) and problem.loss.is_standard
    if has_closed_form and not (
        is_piecewise or loss.actions or question in ("risk", "admissibility")
    ):
        return outcome_count / _CLOSED_FORM_SIZE
    width = len(loss.actions) - 1 if loss.actions else loss.action_dimension or 1
    column = 0 if loss.actions else 2 if is_piecewise else 1
    reference_size = _REFERENCE_SIZES[question][dimension > 1][column] + 1
    return outcome_count * width * max(dimension - 1, 1) / reference_size


class WorkBudget:
    """The remaining cost that one part of a report may incur on `problem`."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._remaining_cost = problem, float(_TOTAL_BUDGET)

    @cached_property
    def _term_word_count(self) -> float:
        """The length of one term of a risk, in machine words."""
        model, loss = self._problem.model, self._problem.loss
        if not (isinstance(model, Model) and model.exact):
            return 1
        matrices = [model.matrix, loss.matrix] if isinstance(loss, TableLoss) else [model.matrix]
        return 1 + sum(int(max(m.denominators)).bit_length() for m in matrices) / _WORD_BITS

    @cached_property
    def _range_word_count(self) -> float:
        """The dynamic range of float probabilities in words. A wide one requires exact pivots."""
        model = self._problem.model
        if not isinstance(model, Model) or model.matrix.exact:
            return 1
        return 1 - float(model.matrix.logs[model.matrix.support].min()) / math.log(2**_WORD_BITS)

    def _estimate_cost(self, question: QuestionName) -> float:
        problem, model, word_count = self._problem, self._problem.model, self._term_word_count
        outcome_count = len(problem.outcomes or ())
        if not isinstance(model, Model):
            return _QUESTION_BUDGET / 4 * _compute_relative_size(problem, question) ** 2
        parameter_count = len(model.parameters)
        cell_count = parameter_count * outcome_count
        variable_count = outcome_count * len(problem.actions or model.parameters)
        term_count = parameter_count * variable_count
        basis_cost = min(parameter_count, variable_count) ** 3 * word_count / 10
        is_quadratic = isinstance(problem.loss, SquaredLoss)
        match question:
            case "risk":
                return cell_count * word_count / 2
            case "bayes_rules":
                return term_count * word_count / (1 if isinstance(problem.loss, KLLoss) else 30)
            case "admissibility" if is_quadratic:
                rank = min(parameter_count, outcome_count)
                return (10 * cell_count + 60 * rank**3) * word_count
            case "admissibility":
                term_cost = math.pow(word_count, 0.25) * (1.5 if problem.exact else 2.5)
                return term_count * term_cost + basis_cost
            case "minimax" if is_quadratic:
                term_cost = max(1, word_count / 15) if problem.exact else 6
                return 210 * cell_count * (parameter_count + outcome_count / 8) * term_cost
            case "minimax":
                term_cost = 1.7 * math.pow(max(word_count, self._range_word_count), 1.15)
                return term_count * term_cost + basis_cost * word_count

    def reserve_work(self, question: QuestionName, call_count: float = 1) -> None:
        """Deduct the cost of `call_count` calls of `question`, or raise `LimitError`."""
        cost = self._estimate_cost(question) * call_count
        if cost > min(self._remaining_cost, _QUESTION_BUDGET):
            raise make_size_error(question)
        self._remaining_cost -= cost

    def reserve_risk_work(self, rules: Iterable[Rule | LinearRule], call_count: int = 1) -> None:
        """Deduct the cost of the risks of `rules`, which grows with their actions' denominators."""
        relative_cost = 0.0
        for rule in rules:
            actions = rule.actions if isinstance(rule, Rule) and rule.has_real_actions else ()
            bit_count = sum(
                a.denominator.bit_length() if isinstance(a, Fraction) else 1 for a in actions
            )
            relative_cost += (1 + bit_count / _WORD_BITS / (len(actions) or 1)) ** 2
        self.reserve_work("risk", relative_cost * call_count)
