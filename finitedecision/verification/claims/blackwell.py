"""Claims "blackwell" and "deficiency": how well experiment a can imitate experiment b."""

from itertools import compress
from operator import mul

from finitedecision.verification.arithmetic import (
    Sum,
    compare_sums,
    compute_common_denominator,
)
from finitedecision.verification.budget import charge_divisions, charge_work, check_memory
from finitedecision.verification.dispatch import register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.finite import TableProblem
from finitedecision.verification.formatting import format_parameter_space, format_ratio
from finitedecision.verification.models import FiniteModel, parse_model
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_list,
    parse_ratio,
    parse_strings,
    parse_table,
)


@register_claim("blackwell")
def check_blackwell(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """If a·K = b, then K followed by any rule on b is a rule on a with the same risk."""
    _, raw_verdict = parse_fields(claim, "claim", "kind", "at_least_as_informative")
    verdict = parse_choice(raw_verdict, "claim.at_least_as_informative", True, False)
    parse_fields(witness, "witness", *(["kernel"] if verdict else ["prior", "loss"]))
    a, b, setting = parse_experiments(data)
    if verdict:
        for t, distance in enumerate(compute_distances(a, b, witness["kernel"])):
            require(not distance[0][0], "witness.kernel", f"a·K differs from b at parameter {t}")
        relation, evidence = "is", "b is a garbling of a"
    else:
        _, risk_a, risk_b = compute_separating_risks(a, b, witness)
        is_smaller = compare_sums(risk_a, risk_b) > 0
        require(is_smaller, "witness", "b does not have the smaller Bayes risk")
        relation = "is not"
        evidence = "under the witness's prior and loss, b has the smaller Bayes risk"
    return (
        f"{setting}, experiment a {relation} at least as informative as experiment b: {evidence}."
    )


@register_claim("deficiency")
def check_deficiency(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """With losses in [0, 1], a kernel at distance ε gives a the risks of b to within ε."""
    value = parse_ratio(parse_fields(claim, "claim", "kind", "value")[1], "claim.value")
    parse_fields(witness, "witness", "kernel", "prior", "loss")
    a, b, setting = parse_experiments(data)
    for t, distance in enumerate(compute_distances(a, b, witness["kernel"])):
        message = f"the distance at parameter {t} exceeds claim.value"
        require(compare_sums(distance, [value]) <= 0, "witness.kernel", message)
    problem, risk_a, risk_b = compute_separating_risks(a, b, witness)
    is_in_range = all(min(row) >= 0 and max(row) <= q for row, q in problem.losses)
    is_finite = not any(problem.infinite_actions)
    require(is_in_range and is_finite, "witness.loss", "expected losses from 0 to 1")
    message = "the Bayes risks of a and b do not differ by claim.value"
    require(compare_sums(risk_a, [*risk_b, value]) == 0, "witness", message)
    return (
        f"{setting}, the deficiency of a with respect to b, which is the minimum over kernels K of "
        f"the largest total variation distance between a·K and b, is {format_ratio(value)}."
    )


def parse_experiments(data: JsonObject) -> tuple[FiniteModel, FiniteModel, str]:
    """Return the models a and b, and their description."""
    raw_labels, raw_a, raw_b = parse_fields(data, "problem", "parameters", "a", "b")
    labels = parse_strings(raw_labels, "problem.parameters")
    a = parse_model(raw_a, "problem.a", parameters=labels)
    b = parse_model(raw_b, "problem.b", parameters=labels)
    return a, b, f"On {format_parameter_space(labels)}, for a = {a.name} and b = {b.name}"


def compute_distances(a: FiniteModel, b: FiniteModel, raw_kernel: object) -> list[Sum]:
    """Return the total variation distance between a·K and b at each parameter, as one term."""
    path, row_count, column_count = "witness.kernel", len(a.outcomes), len(b.outcomes)
    kernel = parse_table(raw_kernel, path, row_count, column_count)
    denominators = [row.denominator for row in kernel]
    lcm = compute_common_denominator(denominators, path, row_count * column_count)
    bits, totals = lcm.bit_length(), [0] * len(a.rows)
    for q in denominators:
        charge_divisions(1, bits - q.bit_length(), q.bit_length())
    check_memory(2 * (row_count + len(a.rows)), bits + a.bits + b.bits)
    factors = [lcm // q for q in denominators]
    charge_work(3 * len(a.rows) * (column_count + 1), bits + a.bits, b.bits)
    charge_work(len(a.rows), bits, a.bits)
    scales = [row.denominator * lcm for row in a.rows]
    for y, column in enumerate(zip(*(row.numerators for row in kernel), strict=True)):
        support = list(compress(range(row_count), column))
        for x in support:
            charge_work(1, column[x].bit_length(), factors[x].bit_length())
        charge_work((len(support) + 10) * len(a.rows), bits, a.bits)
        probabilities = [column[x] * factors[x] for x in support]
        for t, (source, target) in enumerate(zip(a.rows, b.rows, strict=True)):
            product = sum(map(mul, map(source.numerators.__getitem__, support), probabilities))
            totals[t] += abs(product * target.denominator - target.numerators[y] * scales[t])
    return [[(total, 2 * scales[t] * b.rows[t].denominator)] for t, total in enumerate(totals)]


def compute_separating_risks(
    a: FiniteModel, b: FiniteModel, witness: JsonObject
) -> tuple[TableProblem, Sum, Sum]:
    """Return the witness's problem on `a`, and the minimum Bayes risks with `a` and with `b`."""
    prior, loss = (
        parse_distribution(witness["prior"], "witness.prior", len(a.rows)),
        witness["loss"],
    )
    actions = parse_strings(parse_list(loss, "witness.loss", len(a.rows))[0], "witness.loss[0]")
    problem = TableProblem(a, actions, loss, "witness.loss")
    risk_a = problem.solve_bayes(prior, prior.numerators).risk
    return problem, risk_a, problem.replace_model(b).solve_bayes(prior, prior.numerators).risk
