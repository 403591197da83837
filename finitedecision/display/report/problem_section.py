"""The section that states the model and the loss."""

import re
from contextlib import suppress

from finitedecision.arithmetic.formatting import format_label_text, format_large_count
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.claims.case import Case
from finitedecision.display.predicates import is_action_choice
from finitedecision.display.report.elements import BulletList, Section
from finitedecision.display.report.wording import format_count, pluralize_noun
from finitedecision.errors import InputError, LimitError, UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.printing import FormulaPrinter
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.tracing import TracedValue
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import PolynomialProblem, Problem, is_polynomial

_MAX_FORMULAS, _MAX_FORMULA_LENGTH = 12, 200
_NOTATION = {
    "theta": "θ",
    "<=": "≤",
    ">=": "≥",
    "==": "=",
    "*": "·",
    " if ": " where ",
    " else ": ", and otherwise ",
}
_NOTATION |= {f"theta[{index}]": f"θ{subscript}" for index, subscript in enumerate("₀₁₂₃₄₅₆")}
_TOKEN = re.compile("|".join(map(re.escape, sorted(_NOTATION, key=len, reverse=True))))


def is_exact_case(case: Case) -> bool:
    """Return whether the problem, the priors and the rules of `case` are all exact."""
    inputs = (*case.priors.values(), *case.rules.values())
    return case.problem.exact and all(value.exact for value in inputs)


def _describe_sizes(problem: Problem, model: Model) -> str:
    action_count = len(problem.actions or ())
    parameters = f"{format_count(len(model.parameters), 'parameter')} θ"
    outcomes = f"{format_count(len(model.outcomes), 'outcome')} x"
    actions = f"{format_count(action_count, 'action')} a"
    if is_action_choice(problem):
        return f"The problem has {parameters}, {actions}, and no data."
    if not action_count:
        return f"The model has {parameters} and {outcomes}."
    rule_count = action_count ** len(model.outcomes)
    return (
        f"The problem has {parameters}, {outcomes} and {actions}. A rule δ takes an action at each "
        f"outcome, which makes {format_large_count(rule_count)} non-randomised "
        f"{pluralize_noun('rule', rule_count)}."
    )


def _format_loss_formulas(problem: PolynomialProblem) -> list[str]:
    """Return a sentence for the loss of each action, or for a target and a weight."""
    space, loss, objective = problem.parameters, problem.loss, problem.objective
    formulas: dict[str, list[tuple[Cell, TracedValue]]] = {}
    if estimation := loss.estimation:
        for name in ("target", "weight"):
            if not isinstance(getattr(estimation.definition, name, None), Polynomial | None):
                formulas[f"The {name}"] = [
                    (
                        cell,
                        weight
                        if name == "weight"
                        else targets
                        if loss.action_dimension
                        else targets[0],
                    )
                    for cell, targets, weight in estimation.pieces
                ]
    elif isinstance(loss, PolynomialTableLoss) and len(loss.actions or ()) <= _MAX_FORMULAS:
        sign = objective.apply_sign(1)
        for index, action in enumerate(loss.actions or ()):
            formulas[f"The {objective.loss_name} of the action {format_label_text(action)}"] = [
                (cell, RationalFunction.from_ratio(sign * numerators[index], denominator))
                for cell, numerators, denominator in loss.pieces
            ]
    printer = FormulaPrinter(space.cell, space.convert_coordinates)
    texts = {name: printer.format_formula(pieces) for name, pieces in formulas.items()}
    if not problem.exact or any(len(text) > _MAX_FORMULA_LENGTH for text in texts.values()):
        return []
    return [
        f"{name} is {_TOKEN.sub(lambda m: _NOTATION[m[0]], text)}." for name, text in texts.items()
    ]


def build_problem_section(case: Case) -> Section:
    """Build the section from the blocks that the model and the loss of `case` provide."""
    problem, model = case.problem, case.problem.model
    section = Section("The problem")
    facts = section.facts
    facts |= {"kind": problem.loss.category, "parameters": problem.parameters}
    facts |= {"outcomes": problem.outcomes, "actions": problem.actions}
    model_blocks, loss_blocks = model.build_blocks(), problem.loss.build_blocks(model)
    if isinstance(model, Model):
        section.add_elements(_describe_sizes(problem, model))
        facts["likelihood"] = model_blocks[0]
    elif model.family is not None:
        facts["family"] = model.family.to_dict()
    loss_text = " ".join(block for block in loss_blocks if isinstance(block, str))
    is_table = isinstance(problem.loss, TableLoss)
    facts[problem.objective.loss_name] = loss_blocks[-1] if is_table else loss_text
    if not is_action_choice(problem):
        section.add_elements(*model_blocks)
    section.add_elements(*loss_blocks)
    if is_polynomial(problem):
        with suppress(UnsupportedError, LimitError, InputError):
            if sentences := _format_loss_formulas(problem):
                section.add_elements(BulletList(sentences))
    if not is_exact_case(case):
        tolerance = problem.attach_precision(*case.priors.values(), *case.rules.values()).tolerance
        section.add_elements(
            "Some input is in floats. Whatever depends on it is computed in floats, and rests on "
            f"a relative tolerance of {tolerance:g}."
        )
    return section
