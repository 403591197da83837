"""The explanation of a most powerful test."""

from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector, tabulate_vectors
from finitedecision.solvers.testing.uniformity import is_finite_alternative
from finitedecision.solvers.worst_risk.wording import format_enclosure

if TYPE_CHECKING:
    from finitedecision.solvers.testing.result import MostPowerfulTest


def _describe_region(test: MostPowerfulTest, null: Labels, is_simple: bool) -> str:
    if is_simple and len(null) == 1 and not test.unbiased:
        threshold = format_short_number(test.multipliers[null[0]])
        return (
            f"It rejects where the likelihood ratio is above {threshold}, and accepts below that."
        )
    return (
        "It rejects where the likelihoods of the alternative, with the weights below, "
        "exceed those of the null in sum, and accepts where their sum is smaller."
    )


def _describe_optimality(test: MostPowerfulTest, is_simple: bool) -> str:
    """Return the main clause on the power of `test`, and any sentence on uniform optimality."""
    power, size = map(format_short_number, (test.power, test.size))
    has_gap = test.exact and test.power != test.power_bound
    power = format_enclosure(test.power, test.power_bound) if has_gap else power
    if test.is_ump and not is_simple:
        return (
            f"this one is uniformly most powerful. Its size is {size}, and the infimum of its "
            f"power on the alternative is {power}."
        )
    criterion = "power" if is_simple else "least power"
    text = f"this one has the greatest {criterion}: {power}, with size {size}."
    if has_gap:
        text = f"the greatest {criterion} is {power}, and so is that of this one, with size {size}."
    if test.witness:
        thetas = Labels(dict.fromkeys(test.witness.parameters), "parameter")
        return f"{text} None is uniformly most powerful: none is most powerful at all of {thetas}."
    return text if is_simple else f"{text} Whether one is uniformly most powerful is undecided."


def explain_test(test: MostPowerfulTest) -> list[Block]:
    """Return the blocks that describe the power, the size and the rejection region of `test`."""
    is_simple = is_finite_alternative(test.optimum.program) and len(test.uniformity.sites) == 1
    alpha, is_randomized = format_short_number(test.alpha), test.among == "all"
    sentences = [
        f"Among {'all' if is_randomized else 'the non-randomised'} "
        f"{'unbiased ' if test.unbiased else ''}tests of {test.null} against {test.alternative} at "
        f"level {alpha}{', randomised ones included' if is_randomized else ''},",
        _describe_optimality(test, is_simple),
    ]
    tables = [tabulate_vectors({"P(reject | x)": test.rejection})]
    if isinstance(test.null, Labels) and isinstance(powers := test.power_function, Vector):
        columns = {"P_θ(reject)": powers}
        if is_randomized:
            sentences.append(_describe_region(test, test.null, is_simple))
            columns["weight"] = test.multipliers
        tables.append(tabulate_vectors(columns))
    return [" ".join(sentences), *tables]
