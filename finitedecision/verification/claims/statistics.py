"""Claims "sufficiency" and "completeness" of a statistic."""

from functools import partial

from finitedecision.verification.budget import charge_memory, charge_steps
from finitedecision.verification.coefficients import parse_linear_model
from finitedecision.verification.dispatch import register_claim, register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.formatting import format_items, format_labels, quote_labels
from finitedecision.verification.linear_algebra import (
    assign_ranks,
    multiply_vectors,
    reduce_vector,
    require_independent,
    sum_columns,
)
from finitedecision.verification.models import FiniteModel
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_index,
    parse_list,
    parse_row,
)


def parse_statistic(model: FiniteModel, data: object) -> tuple[list[list[int]], str]:
    """Return the blocks of outcomes that are not null, by increasing value, and their text."""
    path, outcome_count = "claim.statistic", len(model.outcomes)
    charge_steps(outcome_count)
    values = [
        parse_index(value, f"{path}[{x}]", 0, outcome_count - 1)
        for x, value in enumerate(parse_list(data, path, outcome_count))
    ]
    block_by_value: dict[int, list[int]] = {}
    for x in model.support:
        block_by_value.setdefault(values[x], []).append(x)
    blocks = [block_by_value[value] for value in sorted(block_by_value)]
    text = format_items(blocks, partial(format_labels, quote_labels(model.outcomes)))
    scope = "" if len(model.support) == outcome_count else " of the outcomes that are not null"
    return blocks, f"{model.description}, the statistic with the blocks {text}{scope}"


@register_claim("sufficiency")
@register_polynomial_claim("sufficiency")
def check_sufficiency(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """The classes of proportional likelihood are the minimal sufficient partition."""
    parse_fields(claim, "claim", "kind", "statistic", "sufficient", "minimal")
    parse_fields(witness, "witness")
    model = parse_linear_model(data)
    blocks, subject = parse_statistic(model, claim["statistic"])
    charge_memory(len(model.outcomes) * len(model.rows), model.bits)
    # Proportional columns have a positive ratio, since probabilities are not negative.
    class_ids = assign_ranks(list(map(reduce_vector, model.columns)))
    is_sufficient = all(class_ids[x] == class_ids[block[0]] for block in blocks for x in block)
    is_minimal = is_sufficient and len({class_ids[block[0]] for block in blocks}) == len(blocks)
    parse_choice(claim["sufficient"], "claim.sufficient", is_sufficient)
    if parse_choice(claim["minimal"], "claim.minimal", is_minimal):
        return f"{subject} is minimal sufficient."
    return f"{subject} is {'sufficient, but not minimal' if is_sufficient else 'not'} sufficient."


@register_claim("completeness")
@register_polynomial_claim("completeness")
def check_completeness(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A statistic is complete exactly if the columns of its likelihood are independent."""
    parse_fields(claim, "claim", "kind", "statistic", "complete")
    is_complete = parse_choice(claim["complete"], "claim.complete", True, False)
    parse_fields(witness, "witness", "modulus" if is_complete else "function")
    model = parse_linear_model(data)
    blocks, subject = parse_statistic(model, claim["statistic"])
    columns = sum_columns(model.columns, blocks, model.bits)
    if is_complete:
        require_independent(columns, witness["modulus"], model.bits)
        return f"{subject} is complete."
    path = "witness.function"
    values = parse_row(witness["function"], path, len(blocks), allow_negative=True).numerators
    means = multiply_vectors(list(zip(*columns, strict=True)), values, model.bits)
    require(any(values) and not any(means), path, "expected a non-zero function with mean 0")
    return f"{subject} is not complete: a function of it has mean 0 at every θ, and is not 0 a.s."
