"""Claim "minimax": no rule's worst risk or regret is below `lower`, and this rule's is `value`."""

from typing import NamedTuple

from finitedecision.verification.arithmetic import (
    ONE,
    ZERO,
    Ratio,
    Row,
    Sum,
    compare_sums,
    compute_weighted_sum,
    is_infinite,
    negate_sum,
)
from finitedecision.verification.budget import (
    charge_divisions,
    charge_steps,
    measure_bits,
)
from finitedecision.verification.claims.admissibility import check_finite_admissibility
from finitedecision.verification.continuous import ContinuousProblem, get_rule_values
from finitedecision.verification.dispatch import parse_problem, register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.finite import FiniteProblem
from finitedecision.verification.formatting import format_ratio
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_fraction,
    parse_pairs,
    parse_ratio,
    parse_table,
)
from finitedecision.verification.prior_sets import PriorBounds, PriorHull, check_prior_mixture
from finitedecision.verification.problems import POINT_MASS, RULE_CLASSES, Rule
from finitedecision.verification.search_trees import RiskBound, require_no_rule

CRITERIA = {  # by claim.regret and whether Γ is given: the optimality, and the quantity
    (False, False): ("minimax", "worst risk"),
    (True, False): ("minimax for regret", "worst regret"),
    (False, True): ("Γ-minimax", "worst Bayes risk over Γ"),
    (True, True): (
        "Γ-minimax for pointwise regret",
        "worst prior average of R(θ, δ) − inf L(θ, ·) over Γ",
    ),
    ("bayes", True): (
        "Γ-minimax for regret",
        "worst regret r(π, δ) − inf r(π, ·) over Γ",
    ),
}


class MinimaxBounds(NamedTuple):
    candidates: list[Sum]  # Their maximum is the worst case of the claimed rule.
    lower: Sum  # No rule has a smaller worst case.


@register_claim("minimax")
def check_minimax(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    claim_keys = "kind", "rule", "among", "value", "lower", "regret", "priors"
    extra_keys = ["undominated"] if "undominated" in claim and "family" not in data else []
    parse_fields(claim, "claim", *claim_keys, *extra_keys)
    parse_choice(claim.get("undominated", True), "claim.undominated", True)
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    value = parse_ratio(claim["value"], "claim.value", allow_infinity=True)
    lower_bound = parse_ratio(claim["lower"], "claim.lower", allow_infinity=True)
    has_priors = claim["priors"] is not None
    regret_choices = [regret for regret, needs_priors in CRITERIA if needs_priors == has_priors]
    regret = parse_choice(claim["regret"], "claim.regret", *regret_choices)
    is_hull = isinstance(claim["priors"], dict) and "hull" in claim["priors"]
    mixture_keys = ["components"] if regret == "bayes" else ["mixture"] if is_hull else []
    if has_search := "search" in witness and among == "nonrandomized":
        extra_keys += ["search", "vertices"] if has_priors else ["search"]
    finite_keys = ["prior", *mixture_keys, *extra_keys]
    parse_fields(witness, "witness", *(["a"] if "family" in data else finite_keys))
    problem = parse_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule", among)
    gamma, setting = None, problem.description
    if isinstance(problem, ContinuousProblem):  # Each minimum loss is 0, so regret equals risk.
        parse_choice(claim["priors"], "claim.priors", None)
        bounds = compute_beta_bounds(problem, rule, witness)
    else:
        if has_priors:
            gamma = (PriorHull if is_hull else PriorBounds)(
                claim["priors"], problem.parameter_count
            )
            setting += f", and Γ = {gamma.description}"
        if gamma and regret == "bayes":
            bounds = compute_bayes_regret_bounds(problem, rule, gamma, witness)
        else:
            bounds = compute_risk_bounds(problem, rule, bool(regret), gamma, witness)
        if has_search:
            check_minimax_search(problem, value, regret, gamma, witness)
        if "undominated" in claim:
            path = "witness.undominated"
            check_finite_admissibility(problem, rule, among, witness["undominated"], path)
    optimality, quantity = CRITERIA[regret, has_priors]
    # Under squared error the value can be irrational, and both bounds may be rounded outward.
    has_gap, lower_text = (
        not has_search and compare_sums([value], [lower_bound]) != 0,
        format_ratio(lower_bound),
    )
    is_rounded = has_gap and problem.is_squared_error and not is_infinite([value])
    sign = max(compare_sums(candidate, [value]) for candidate in bounds.candidates)
    message = f"the rule's {quantity} is not {format_ratio(value)}"
    require(sign == 0 or (is_rounded and sign < 0), "claim.value", message)
    message = f"the lower bound that the witness gives is not {lower_text}"
    require(compare_sums(bounds.lower, [lower_bound]) >= 0, "claim.lower", message)
    require(is_rounded or not has_gap, "claim.lower", "the gap to claim.value exceeds 0")
    subject, rule_class = f"{setting}, the rule {problem.format_rule(rule)}", RULE_CLASSES[among]
    worst_case = f"Its {quantity} is {'at most ' if sign else ''}{format_ratio(value)}"
    if "undominated" in claim:
        worst_case = f"No rule of that class dominates it. {worst_case}"
    if not has_gap:
        return f"{subject} is {optimality} among {rule_class}. {worst_case}."
    both_bounds = f"{worst_case}, and no rule's is below {lower_text}."
    if compare_sums([value], [lower_bound, (value[0], value[1] * 10**20)]) <= 0:
        optimality += " to within a relative 10⁻²⁰"
        return f"{subject} is {optimality} among {rule_class}. {both_bounds}"
    # Format 1 also allows this absolute gap, which can be the whole range of the risks.
    is_close = compare_sums([value], [lower_bound, (1, 10**20)]) <= 0
    require(is_close, "claim.lower", "the gap to claim.value exceeds 10⁻²⁰, relative and absolute")
    return f"{subject} is compared with {rule_class}. {both_bounds}"


def compute_risk_bounds(
    problem: FiniteProblem,
    rule: Rule,
    is_regret: bool,
    gamma: PriorHull | PriorBounds | None,
    witness: JsonObject,
) -> MinimaxBounds:
    """Bound the worst average over Γ of the risk, minus each minimum loss if `is_regret`.

    A rule with infinite risk on the support of Γ has infinite worst risk. For any other rule, the
    worst risk is at least its Bayes risk under the witness's prior, and so at least the minimum.
    """
    parameter_count = problem.parameter_count
    prior = parse_distribution(witness["prior"], "witness.prior", parameter_count)
    offsets: list[Sum] = [[]] * parameter_count
    if is_regret:
        is_defined = not any(map(is_infinite, problem.min_losses))
        require(is_defined, "claim.regret", "regret is undefined: a parameter has no finite loss")
        offsets = list(map(negate_sum, problem.min_losses))
    risks = [risk + offsets[t] for t, risk in enumerate(problem.compute_risks(rule))]
    if gamma is None:
        candidates = risks
    elif isinstance(gamma, PriorHull):  # The average is linear in the prior: a vertex is worst.
        weights = parse_distribution(witness["mixture"], "witness.mixture", len(gamma.vertices))
        check_prior_mixture(prior, weights, gamma.vertices)
        candidates = [compute_weighted_sum(vertex, risks) for vertex in gamma.vertices]
    else:
        gamma.check_member(prior, "witness.prior")
        candidates = [compute_weighted_sum(gamma.find_worst_prior(risks), risks)]
    support_mask = [True] * parameter_count if gamma is None else gamma.support_mask
    bayes_risk = problem.solve_bayes(prior, support_mask).risk
    return MinimaxBounds(candidates, bayes_risk + compute_weighted_sum(prior, offsets))


def compute_bayes_regret_bounds(
    problem: FiniteProblem, rule: Rule, gamma: PriorHull | PriorBounds, witness: JsonObject
) -> MinimaxBounds:
    """Bound the worst regret r(π, δ) − r*(π) over Γ, where r* is the minimum Bayes risk.

    Regret is convex in π, so a vertex is worst. Any rule's worst regret is at least its average
    over the components π_i, and so at least r*(Σ w_i·π_i) − Σ w_i·r*(π_i).
    """
    parameter_count, path = problem.parameter_count, "witness.components"
    raw_prior, pairs = witness["prior"], witness["components"]
    prior = parse_distribution(raw_prior, "witness.prior", parameter_count)
    raw_weights, raw_components = parse_pairs(pairs, path)
    weights = parse_distribution(raw_weights, path, len(raw_weights))
    components = parse_table(raw_components, path, None, parameter_count)
    gamma.check_members(components, path)
    check_prior_mixture(prior, weights, components)

    def compute_offset(member: Row) -> Sum:
        """Return −r*(`member`)."""
        risk = problem.solve_bayes(member, member.numerators).risk
        message = "regret is undefined: a prior in Γ has infinite Bayes risk"
        require(not is_infinite(risk), "claim.regret", message)
        return negate_sum(risk)

    vertices, risks = gamma.list_vertices(), problem.compute_risks(rule)
    regrets = [compute_weighted_sum(vertex, risks) + compute_offset(vertex) for vertex in vertices]
    offset = compute_weighted_sum(weights, list(map(compute_offset, components)))
    return MinimaxBounds(regrets, problem.solve_bayes(prior, gamma.support_mask).risk + offset)


def check_minimax_search(
    problem: FiniteProblem,
    value: Ratio,
    regret: object,
    gamma: PriorHull | PriorBounds | None,
    witness: JsonObject,
) -> None:
    """A rule with a worst case below `value` is below it at each parameter, or member of Γ."""
    require(not is_infinite([value]), "witness.search", "a search requires a finite value")
    count, constraints = problem.parameter_count, []
    offsets: list[Sum] = problem.min_losses if regret is True else [[]] * count
    if gamma is None:
        constraints = [RiskBound([t], POINT_MASS, [value, *offsets[t]], True) for t in range(count)]
    else:
        vertices = parse_table(witness["vertices"], "witness.vertices", None, count)
        gamma.check_members(vertices, "witness.vertices")
        for vertex in vertices:
            offset = compute_weighted_sum(vertex, offsets)
            if regret == "bayes":
                offset = problem.solve_bayes(vertex, vertex.numerators).risk
            constraints.append(RiskBound(range(count), vertex, [value, *offset], True))
    finite_mask = [True] * count if gamma is None else gamma.support_mask
    require_no_rule(problem, finite_mask, constraints, witness["search"], "witness.search")


def compute_beta_bounds(
    problem: ContinuousProblem, rule: Rule, witness: JsonObject
) -> MinimaxBounds:
    """`rule` must be Bayes for Beta(a, a). Its risk is quadratic, and largest at θ = 0 or 1/2.

    For n = 0, a = 0 represents the prior with mass 1/2 at each endpoint.
    """
    require(problem.family == "binomial", "problem.family", 'this claim requires "binomial"')
    problem.require_unweighted_squared_error()
    a, n = parse_fraction(parse_fields(witness, "witness", "a")[0], "witness.a"), problem.n
    require(a > 0 or a == n == 0, "witness.a", "expected a positive number")
    bits = measure_bits(a.as_integer_ratio()) + n.bit_length()
    charge_divisions(4 * n + 40, bits, bits)
    charge_steps(5 * n)
    shrinkage, slope = (2 * a / (n + 2 * a), 1 / (n + 2 * a)) if n else (ONE, ZERO)
    is_bayes = get_rule_values(rule) == [shrinkage / 2 + slope * x for x in range(n + 1)]
    require(is_bayes, "claim.rule", "expected the Bayes rule of Beta(a, a)")
    max_risk, bayes_risk = max(shrinkage**2, n * slope**2) / 4, shrinkage / (8 * a + 4)
    return MinimaxBounds([[max_risk.as_integer_ratio()]], [bayes_risk.as_integer_ratio()])
