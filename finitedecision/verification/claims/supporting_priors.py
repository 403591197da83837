"""Claim "supporting_priors": the priors for which a rule is Bayes."""

from collections.abc import Iterator

from finitedecision.verification.arithmetic import (
    Ratio,
    Row,
    compare_sums,
    compute_weighted_sum,
    convert_to_row,
    reduce_ratio,
)
from finitedecision.verification.budget import (
    charge_memory,
    charge_steps,
    charge_work,
    measure_bits,
)
from finitedecision.verification.dispatch import register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.finite import (
    ActionIndices,
    ActionInterval,
    FiniteProblem,
    TableProblem,
    parse_finite_problem,
)
from finitedecision.verification.formatting import format_items, format_row
from finitedecision.verification.linear_algebra import reduce_vector
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_index,
    parse_list,
    parse_pairs,
    parse_row,
    parse_table,
)
from finitedecision.verification.polyhedra import build_orthant, intersect_cone
from finitedecision.verification.problems import Rule

ActionChange = tuple[
    int, Ratio, Ratio
]  # an outcome, an action of the rule there, and another action


@register_claim("supporting_priors")
def check_prior_region(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "rule", "prior", "full_support", "vertices")
    has_full_support = parse_choice(claim["full_support"], "claim.full_support", True, False)
    parse_fields(witness, "witness", *([] if has_full_support else ["changes"]))
    problem = parse_finite_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if isinstance(problem, TableProblem) and any(problem.infinite_actions):
        is_supported = has_full_support and claim["vertices"] is None
        require(is_supported, "problem.loss", "this claim requires finite losses")
    subject = f"{problem.description}, the rule {problem.format_rule(rule)} is Bayes for"
    if not has_full_support:
        signs = compute_change_signs(problem, rule, witness["changes"])
        is_improvement = max(signs) < 0 if claim["prior"] is None else max(signs) <= 0 > min(signs)
        require(is_improvement, "witness.changes", "they do not lower the risk")
        if claim["prior"] is None:
            parse_choice(claim["vertices"], "claim.vertices", None)
            return f"{subject} no prior."
    prior = parse_distribution(claim["prior"], "claim.prior", problem.parameter_count)
    require(all(prior.numerators) == has_full_support, "claim.prior", "expected full support")
    require_bayes_rule(problem, rule, prior, "claim.prior")
    support = "which has full support" if has_full_support else "and for none of full support"
    statement = f"{subject} the prior {format_row(prior)}, {support}."
    if claim["vertices"] is None:
        return statement
    vertices = parse_table(claim["vertices"], "claim.vertices", None, problem.parameter_count)
    check_prior_vertices(problem, rule, vertices)
    return (
        f"{statement} The priors for which it is Bayes are the polytope whose vertices are exactly "
        f"{format_items(vertices, format_row)}."
    )


def require_bayes_rule(
    problem: FiniteProblem, rule: Rule, prior: Row, path: str
) -> list[ActionIndices | ActionInterval]:
    """Require `rule` to be Bayes for `prior`, and return the Bayes actions by outcome."""
    action_sets = list(problem.solve_bayes(prior, prior.numerators).optimal_actions)
    for x, (action_set, (actions, _)) in enumerate(zip(action_sets, rule, strict=True)):
        charge_steps(len(actions))
        is_bayes = all(map(action_set.contains_action, actions))
        require(is_bayes, path, f"the rule is not Bayes at outcome {x}")
    return action_sets


def compute_risk_changes(problem: FiniteProblem, change: ActionChange) -> list[Ratio]:
    """Return P_t(x)·(L(t, b) − L(t, a)) by t. It has mean ≥ 0 under a prior for which a is Bayes.

    Under squared error, 2a − b replaces a, which gives twice the derivative at a along b − a.
    """
    x, (a, a_denominator), (b, b_denominator) = change
    action_bits = measure_bits((a, a_denominator)) + measure_bits((b, b_denominator))
    loss_bits = problem.bound_loss_bits(action_bits)
    charge_steps(2 * problem.parameter_count)
    charge_work(3, action_bits, action_bits)
    charge_work(2 * problem.parameter_count, problem.model.bits, loss_bits)
    charge_memory(3 * problem.parameter_count, problem.model.bits + loss_bits)
    a, b, denominator = a * b_denominator, b * a_denominator, a_denominator * b_denominator
    actions, changes = [2 * a - b if problem.is_squared_error else a, b], []
    for t, row in enumerate(problem.model.rows):
        (old_loss, new_loss), q = problem.compute_losses(t, actions, denominator)
        changes.append((row.numerators[x] * (new_loss - old_loss), row.denominator * q))
    return changes


def compute_change_signs(problem: FiniteProblem, rule: Rule, data: object) -> list[int]:
    """Return the signs by t of a non-negative combination of changes (Farkas's lemma).

    If none is positive, a prior for which `rule` is Bayes has mass 0 where one is negative.
    """
    raw_weights, entries = parse_pairs(data, "witness.changes")
    weights, columns = parse_row(raw_weights, "witness.changes", len(entries)), []
    for i, entry in enumerate(entries):
        path = f"witness.changes[{i}][1]"
        raw_outcome, raw_a, raw_b = parse_list(entry, path, 3)
        x = parse_index(raw_outcome, path, 0, len(rule) - 1)
        a, b = problem.parse_action(raw_a, path), problem.parse_action(raw_b, path)
        charge_work(len(rule[x].actions), measure_bits(a))
        require(a in rule[x].actions, path, "expected an action that the rule takes there")
        columns.append(compute_risk_changes(problem, (x, a, b)))
    sums = (
        compute_weighted_sum(weights, [[term] for term in row])
        for row in zip(*columns, strict=True)
    )
    return [compare_sums(terms, []) for terms in sums]


def generate_active_changes(
    problem: FiniteProblem, rule: Rule, vertices: list[Row]
) -> Iterator[ActionChange]:
    """Yield, once each, the changes that leave the Bayes risk of one of `vertices` the same."""
    sets_by_vertex = [
        require_bayes_rule(problem, rule, vertex, f"claim.vertices[{i}]")
        for i, vertex in enumerate(vertices)
    ]
    numerators, denominator = problem.list_candidate_actions()
    for x, action_sets in enumerate(zip(*sets_by_vertex, strict=True)):
        if problem.is_squared_error:
            yield from ((x, (p, q), (p + step, q)) for p, q in rule[x].actions for step in (q, -q))
            continue
        charge_steps(len(numerators) * (len(vertices) + 2) // 2)
        for b in ((p, denominator) for p in numerators):
            if any(action_set.contains_action(b) for action_set in action_sets):
                yield from ((x, a, b) for a in rule[x].actions if a != b)


def check_prior_vertices(problem: FiniteProblem, rule: Rule, vertices: list[Row]) -> None:
    """The constraints that are active at `vertices` define a polytope that contains the region.

    If `vertices` are in the region and are all the vertices of that polytope, the two are equal.
    """
    require(vertices, "claim.vertices", "expected a non-empty list")
    cone = build_orthant(problem.parameter_count)
    for change in generate_active_changes(problem, rule, vertices):
        terms = compute_risk_changes(problem, change)
        if min(terms)[0] < 0:
            normal = convert_to_row(list(map(reduce_ratio, terms)), "problem").numerators
            cone = intersect_cone(cone, normal)
    is_equal = sorted(cone.rays) == sorted(reduce_vector(row) for row, _ in vertices)
    require(is_equal, "claim.vertices", "they are not exactly the vertices of the region")
