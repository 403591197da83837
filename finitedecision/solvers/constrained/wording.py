"""The explanation of a constrained rule."""

import math
from typing import TYPE_CHECKING

from finitedecision.containers.base import Block
from finitedecision.containers.vectors import tabulate_vectors
from finitedecision.solvers.admissibility.rule_class import RULE_CLASS_DESCRIPTIONS
from finitedecision.solvers.worst_risk.wording import format_enclosure

if TYPE_CHECKING:
    from finitedecision.solvers.constrained.result import ConstrainedRule


def _tabulate_multipliers(result: ConstrainedRule) -> list[Block]:
    blocks: list[Block] = []
    for index, (constraint, weights) in enumerate(
        zip(result.constraints, result.multipliers, strict=True)
    ):
        blocks.append(f"Constraint {index + 1}: the {constraint.inline()}.")
        if any(weights):
            blocks.append(tabulate_vectors({"multiplier": weights}))
    if result.derivative_multipliers:
        blocks.append("The proof also uses derivatives of the risks where two constraints meet.")
    return blocks


def explain_constrained_rule(result: ConstrainedRule) -> list[Block]:
    """Return the blocks that state the optimum and the multipliers, or the infeasibility."""
    rule_class, objective = RULE_CLASS_DESCRIPTIONS[result.among], result.problem.objective
    if result.rule is None:
        reason = "Every rule violates their sum with the multipliers below."
        if result.witness is None:
            reason = "An exact search excludes each one."
        elif not result.optimum.weights:
            reason = "At some outcome, every action makes a constrained risk infinite."
        text = f"Among {rule_class}, none meets the constraints. {reason}"
        return [text, *_tabulate_multipliers(result)]
    name = "worst risk" if result.prior is None else "Bayes risk"
    if objective.maximizes:
        name = "worst expected utility" if result.prior is None else "expected utility"
    best = "greatest" if objective.maximizes else "least"
    if result.lower == result.value or not result.exact or result.value == math.inf:
        verdict = f"this one has the {best} {name}: {objective.format_value(result.value)}"
    else:
        bounds = format_enclosure(*sorted(map(objective.apply_sign, (result.lower, result.value))))
        verdict = f"the {best} {name} is {bounds}, and so is that of this one"
    text = f"Among {rule_class}, subject to the constraints, {verdict}."
    return [text, *result.rule.build_blocks(), *_tabulate_multipliers(result)]
