"""The printed explanations of the results on experiments."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.types import Real
from finitedecision.containers.base import Block
from finitedecision.containers.tables import Table

if TYPE_CHECKING:
    from finitedecision.solvers.experiments.result import (
        Blackwell,
        Deficiency,
        Separation,
        ValueOfInformation,
    )


def explain_separation(result: Separation) -> list[Block]:
    """State the two Bayes risks of `result`, and tabulate its losses."""
    risk_a, risk_b = map(format_short_number, result.risks)
    return [
        f"With the prior {result.prior.inline()} and these losses, the Bayes risk is {risk_a} "
        f"for a and {risk_b} for b.",
        *result.loss.build_explanation(),
    ]


def explain_blackwell(result: Blackwell) -> list[Block]:
    """State the verdict of `result`, with its kernel or its counterexample."""
    prefix = f"On Θ = {result.a.parameters}, experiment a is"
    if result.counterexample is not None:
        verdict = f"{prefix} not at least as informative as b: b is no garbling of a."
        return [verdict, *explain_separation(result.counterexample)]
    assert result.kernel is not None
    return [
        f"{prefix} at least as informative as b. Reporting each outcome x of a as y, with the "
        "probability below, gives b; so a can match the risk of any rule that uses b.",
        *result.kernel.build_explanation(),
    ]


def explain_deficiency(result: Deficiency) -> list[Block]:
    """State the value of `result`, with its kernel and, if it is positive, its witness."""
    blocks: list[Block] = [
        f"On Θ = {result.witness.a.parameters}, the deficiency of a with respect to b is "
        f"{format_short_number(result.value)}. With this kernel, a imitates b "
        + ("to within that total variation at every θ." if result.value else "perfectly."),
        *result.kernel.build_explanation(),
    ]
    if result.value:
        reason = "No kernel does better, since b gains that much with losses between 0 and 1."
        blocks += [reason, *explain_separation(result.witness)]
    return blocks


def explain_information(result: ValueOfInformation, gains: Iterable[Real | None]) -> list[Block]:
    """State the sample and perfect `gains`, and tabulate the three Bayes risks of `result`."""
    objective = result.problem.objective
    risks = list(
        map(objective.apply_sign, (result.prior_risk, result.bayes_risk, result.perfect_risk))
    )
    evsi, evpi = ("undefined" if gain is None else format_short_number(gain) for gain in gains)
    rows, columns = ["nothing", "the data", "θ"], [objective.bayes_risk_name]
    return [
        f"For the prior {result.prior.inline()} on Θ = {result.problem.parameters}, the value of "
        f"the sample is {evsi}, and the value of perfect information is {evpi}.",
        Table("knowing", rows, columns, lambda i, _: risks[i]),
    ]
