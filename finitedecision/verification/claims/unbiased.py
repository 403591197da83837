"""Claim "unbiased": the unbiased estimators of a target, and whether one has minimum variance."""

from itertools import compress

from finitedecision.verification.arithmetic import Row, compute_common_denominator
from finitedecision.verification.budget import (
    charge_divisions,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.coefficients import parse_target
from finitedecision.verification.dispatch import register_claim, register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.formatting import format_row
from finitedecision.verification.linear_algebra import (
    Vector,
    multiply_vectors,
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
    parse_pairs,
    parse_row,
)


@register_claim("unbiased")
@register_polynomial_claim("unbiased")
def check_unbiased(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "target", "estimator", "dimension", "umvu")
    is_estimable = claim["estimator"] is not None
    is_umvu = parse_choice(claim["umvu"], "claim.umvu", False, is_estimable)
    basis_keys = ["pivots", "modulus", "dependencies"] if is_estimable else []
    parse_fields(witness, "witness", *basis_keys, *([] if is_umvu else ["obstruction"]))
    model, target, target_text = parse_target(data, claim["target"])
    if not is_estimable:
        parse_choice(claim["dimension"], "claim.dimension", None)
        check_obstruction(model, [[x] for x in model.support], target, witness["obstruction"])
        return f"{model.description}, the target {target_text} has no unbiased estimator."
    path = "claim.estimator"
    estimator = parse_row(claim["estimator"], path, len(model.outcomes), allow_negative=True)
    means = multiply_vectors([row for row, _ in model.rows], estimator.numerators, model.bits)
    target_bits = measure_bits([*target.numerators, target.denominator])
    charge_work(3 * len(means), model.bits + target_bits, measure_bits([*means, estimator[1]]))
    for mean, g, (_, q) in zip(means, target.numerators, model.rows, strict=True):
        is_unbiased = mean * target.denominator == g * q * estimator.denominator
        require(is_unbiased, path, "its mean differs from the target")
    rank, components = find_components(model, witness)
    dimension = parse_choice(claim["dimension"], "claim.dimension", len(model.support) - rank)
    if is_umvu:
        values = estimator.numerators
        is_constant = all(values[x] == values[group[0]] for group in components for x in group)
        require(is_constant, path, "it is correlated with an unbiased estimator of 0")
    else:
        check_obstruction(model, components, target, witness["obstruction"])
    return (
        f"{model.description}, the estimator {format_row(estimator)} is unbiased for the target "
        f"{target_text}. The unbiased estimators form a space of dimension {dimension:,}, "
        f"a.s. P_Θ, in which {'this one' if is_umvu else 'none'} has minimum variance at every θ."
    )


def check_obstruction(
    model: FiniteModel, groups: list[list[int]], target: Row, data: object
) -> None:
    """If Σ c(θ)·P_θ(B) = 0 for each group B and Σ c(θ)·g(θ) ≠ 0, no function of B is unbiased.

    The witness holds c(θ), which is rescaled here for the denominators of the rows.
    """
    path = "witness.obstruction"
    weights = parse_row(data, path, len(model.rows), allow_negative=True).numerators
    denominators = [row.denominator for row in model.rows]
    lcm = compute_common_denominator(compress(denominators, weights), path, len(weights))
    charge_divisions(len(weights), lcm.bit_length(), model.bits)
    charge_work(len(weights), lcm.bit_length(), measure_bits(weights))
    check_memory(len(weights), lcm.bit_length() + measure_bits(weights))
    factors = [c and c * (lcm // q) for c, q in zip(weights, denominators, strict=True)]
    sums = multiply_vectors(sum_columns(model.columns, groups, model.bits), factors, model.bits)
    require(not any(sums), path, "the weights do not cancel the likelihood")
    (total,) = multiply_vectors([target.numerators], weights, measure_bits(target.numerators))
    require(total, path, "the weights cancel the target too")


def find_components(model: FiniteModel, witness: JsonObject) -> tuple[int, list[list[int]]]:
    """Return the rank, and the connected components of the matroid of the non-zero columns.

    An unbiased δ has minimum variance exactly if δ·U has mean 0 whenever U has. A dependency of one
    column on the pivots is the only such U on its support, up to scale, and these span all U. So
    that holds exactly if δ is constant on each dependency, and hence on each component.
    """
    path, maximum = "witness.dependencies", len(model.outcomes) - 1
    raw_pivots = parse_list(witness["pivots"], "witness.pivots")
    pivots = [parse_index(x, "witness.pivots", 0, maximum) for x in raw_pivots]
    require(0 < len(pivots) <= len(model.rows), "witness.pivots", "expected a basis")
    charge_work(len(pivots) * len(model.rows))
    require_independent([model.columns[x] for x in pivots], witness["modulus"], model.bits)
    rows: list[Vector] = list(zip(*(model.columns[x] for x in pivots), strict=True))
    component_ids = {x: x for x in pivots}  # by pivot
    anchors = {x: x for x in pivots}  # by column, a pivot in its component
    for i, (raw_outcome, entries) in enumerate(
        zip(*parse_pairs(witness["dependencies"], path), strict=True)
    ):
        x = parse_index(raw_outcome, f"{path}[{i}][0]", 0, maximum)
        weights, q = parse_row(entries, f"{path}[{i}][1]", len(pivots), allow_negative=True)
        charge_work(len(rows), model.bits, q.bit_length())
        is_equal = multiply_vectors(rows, weights, model.bits) == [q * p for p in model.columns[x]]
        require(is_equal and any(weights), f"{path}[{i}]", f"expected the column of outcome {x}")
        anchors[x] = next(compress(pivots, weights))
        merged_ids = {component_ids[pivot] for pivot in compress(pivots, weights)}
        charge_steps(1 + len(pivots) // 4)
        new_id = min(merged_ids)
        component_ids = {y: new_id if j in merged_ids else j for y, j in component_ids.items()}
    # If the pivots span every vector and are connected, each other column joins their component.
    if len(pivots) == len(rows) and len(set(component_ids.values())) == 1:
        return len(pivots), [model.support]
    components: dict[int, list[int]] = {}
    for x in model.support:
        require(x in anchors, path, f"the dependency of outcome {x} is missing")
        components.setdefault(component_ids[anchors[x]], []).append(x)
    return len(pivots), list(components.values())
