"""The printed explanations of the results on sufficiency."""

from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.containers.base import Block
from finitedecision.containers.tables import Table

if TYPE_CHECKING:
    from finitedecision.solvers.sufficiency.result import MinimalSufficient, Sufficiency


def _format_quantity(count: int, item_name: str) -> str:
    return f"{count:,} {item_name}{'s' if count > 1 else ''}"


def explain_minimal_sufficient(result: MinimalSufficient) -> list[Block]:
    """Describe the partition of `result`, and tabulate its blocks."""
    blocks = result.blocks
    text = (
        f"On Θ = {result.original.parameters}, the minimal sufficient statistic puts "
        f"{_format_quantity(sum(map(len, blocks)), 'outcome')} into "
        f"{_format_quantity(len(blocks), 'block')}. Two outcomes share a block exactly when their "
        "likelihoods are proportional."
    )
    if result.null_outcomes:
        text += f" No θ reaches the outcomes {result.null_outcomes}."
    return [text, Table("block", range(len(blocks)), ["outcomes"], lambda i, _: str(blocks[i]))]


def format_insufficiency(result: Sufficiency) -> str:
    """Describe the outcomes and parameters of `result` that disprove sufficiency."""
    assert result.outcomes and result.parameters
    x, y, theta_1, theta_2 = map(format_label_text, (*result.outcomes, *result.parameters))
    return (
        f"it has one value at the outcomes {x} and {y}, whose odds are not the same at "
        f"θ = {theta_1} as at θ = {theta_2}"
    )


def explain_sufficiency(result: Sufficiency) -> list[Block]:
    """State the verdict of `result`, and tabulate the probabilities of a counterexample."""
    prefix = f"On Θ = {result.model.parameters}, the statistic is"
    outcomes, parameters = result.outcomes, result.parameters
    if outcomes is None or parameters is None:
        verdict = "minimal sufficient" if result.minimal else "sufficient, but not minimal"
        return [f"{prefix} {verdict}: outcomes with one value have proportional likelihoods."]
    rows = list(map(result.model.distribution, parameters))
    return [
        f"{prefix} not sufficient: {format_insufficiency(result)}.",
        Table("θ \\ x", parameters, outcomes, lambda i, j: rows[i][outcomes[j]], caption="P_θ(x)"),
    ]
