"""The printed explanations of the results on null sets."""

from collections.abc import Container, Mapping

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.types import Label
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.tables import Table
from finitedecision.problem.spaces import ParameterSpace


def explain_absolute_continuity(
    parameters: ParameterSpace, violations: Container[object]
) -> list[Block]:
    """State where P_θ ≪ P_π fails, with a table of `violations` if they are finitely many."""
    if not violations:
        return [f"P_θ ≪ P_π at every θ in Θ = {parameters}: P_π misses no outcome."]
    thetas = Labels(violations) if isinstance(violations, Mapping) else violations
    summary = (
        f"P_θ ≪ P_π fails for θ in {thetas}, within Θ = {parameters}: these "
        "parameters reach outcomes to which P_π gives probability 0."
    )
    if not isinstance(violations, Mapping):
        return [summary]
    rows, header = Labels(violations), ["outcomes that P_π misses"]
    return [summary, Table("θ", rows, header, lambda i, _: violations[rows[i]])]


def explain_agreement(is_equal: bool, outcome: Label, measure: str, has_linear_rules: bool) -> str:
    """State whether two rules agree a.s. `measure`, and otherwise that they differ at `outcome`."""
    if is_equal:
        return f"The rules agree a.s. {measure}: they differ only on its null outcomes."
    if has_linear_rules:  # A single value of a normal mean has probability zero.
        return (
            f"The rules are not equal a.s. {measure}: two different lines meet at one "
            f"outcome at most, and these differ at x̄ = {outcome}."
        )
    source = "some θ" if measure == "P_Θ" else "P_π"
    return (
        f"The rules are not equal a.s. {measure}: they differ at the outcome "
        f"{format_label_text(outcome)}, to which {source} gives positive probability."
    )
