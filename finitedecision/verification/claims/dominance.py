"""Claim "dominance": the order of the risk functions of two rules."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import sub

from finitedecision.verification.arithmetic import ONE, ZERO, convert_to_row, reduce_ratio
from finitedecision.verification.budget import (
    charge_memory,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.continuous import ContinuousProblem, get_rule_values
from finitedecision.verification.dispatch import parse_problem, register_claim
from finitedecision.verification.errors import MAX_DEGREE, check_limit, require
from finitedecision.verification.finite import FiniteProblem
from finitedecision.verification.parsing import (
    JsonObject,
    check_indices,
    parse_choice,
    parse_fields,
    parse_fraction,
    parse_fractions,
    parse_list,
)
from finitedecision.verification.polynomials import (
    Interval,
    Polynomial,
    add_polynomials,
    evaluate_polynomial,
    is_nonnegative,
    multiply_polynomials,
)
from finitedecision.verification.problems import DecisionProblem, Rule

RELATIONS = {  # by whether rule a is better somewhere, and whether it is worse somewhere
    (True, False): ("dominates", "dominates"),
    (False, True): ("dominated", "is dominated by"),
    (False, False): ("equal", "has the same risk function as"),
    (True, True): ("incomparable", "is incomparable with"),
}


@register_claim("dominance")
def check_dominance(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "a", "b", "relation")
    keys = ["better_at", "worse_at", *(["squares"] if "family" in data else [])]
    better_at, worse_at, *_ = parse_fields(witness, "witness", *keys)
    problem = parse_problem(data)
    a, b = problem.parse_rule(claim["a"], "claim.a"), problem.parse_rule(claim["b"], "claim.b")
    if isinstance(problem, FiniteProblem):
        signs = problem.compare_risks(a, b)
        check_indices(better_at, "witness.better_at", [t for t, s in enumerate(signs) if s < 0])
        check_indices(worse_at, "witness.worse_at", [t for t, s in enumerate(signs) if s > 0])
    else:
        check_risk_difference_signs(problem, a, b, better_at, worse_at, witness["squares"])
    return state_relation(problem, a, b, claim, bool(better_at), bool(worse_at))


def state_relation(
    problem: DecisionProblem, a: Rule, b: Rule, claim: JsonObject, is_better: bool, is_worse: bool
) -> str:
    """Return the proved statement, after checking that `claim` has that relation."""
    relation, phrase = RELATIONS[is_better, is_worse]
    parse_choice(claim["relation"], "claim.relation", relation)
    return (
        f"{problem.description}, the rule {problem.format_rule(a)} {phrase} "
        f"the rule {problem.format_rule(b)}."
    )


def check_risk_difference_signs(
    problem: ContinuousProblem,
    a: Rule,
    b: Rule,
    better_at: object,
    worse_at: object,
    factors: object,
) -> None:
    """Check that R(θ, `a`) − R(θ, `b`) is negative at `better_at` and positive at `worse_at`.

    None asserts that there is no such θ. The squares of `factors` are divided out to prove that.
    """
    path, squares = "witness.squares", []
    for factor in parse_list(factors, path):
        f = convert_to_row(parse_fractions(factor, path), path).numerators
        require(len(f) > 1 and f[-1], path, "expected degree ≥ 1 and a non-zero last coefficient")
        squares.append(multiply_polynomials(f, f))
        charge_memory(2 * len(f), 2 * measure_bits(f))
    if problem.has_linear_rules:
        differences = [(problem.interval, subtract_linear_risks(problem, a, b))]
    else:
        differences = list(subtract_binomial_risks(problem, a, b))
    weight = convert_to_row(problem.weight, "problem.loss.weight").numerators
    for _, f in differences:
        charge_memory(len(f) + len(weight), measure_bits(f) + measure_bits(weight))
    pieces = [(interval, multiply_polynomials(weight, f)) for interval, f in differences]
    for raw_point, sign, adjective in (better_at, -1, "better"), (worse_at, 1, "worse"):
        if raw_point is None:
            for interval, f in pieces:
                is_valid = is_nonnegative([-sign * c for c in f], interval, squares)
                require(is_valid, "witness", f"the first rule is {adjective} somewhere in Θ")
        else:
            path = f"witness.{adjective}_at"
            point = parse_fraction(raw_point, path)
            require(problem.contains_point(point), path, "the point is outside Θ")
            f = next(f for (_, high), f in pieces if high is None or point <= high)
            has_sign = evaluate_polynomial(f, point) * sign > 0
            require(has_sign, path, f"the first rule is not {adjective} at this point")


def subtract_linear_risks(problem: ContinuousProblem, a: Rule, b: Rule) -> Polynomial:
    """Return a positive multiple of the unweighted R(θ, `a`) − R(θ, `b`): bias² plus variance."""
    values = [*get_rule_values(a), *get_rule_values(b), *(-c for c in problem.target)]
    a0, a1, b0, b1, *negated_target = convert_to_row(values, "claim").numerators
    variance, denominator = convert_to_row(problem.variance, "problem.variance")
    # bias(a)² − bias(b)² = (bias(a) − bias(b))·(bias(a) + bias(b))
    bias_difference = [problem.n * denominator * c for c in (a0 - b0, a1 - b1)]
    bias_sum = add_polynomials([a0 + b0, a1 + b1], [2 * c for c in negated_target])
    bits = measure_bits((a0, a1, b0, b1, denominator, *variance))
    charge_work(12, bits, bits)
    variance_term = [(a1 * a1 - b1 * b1) * c for c in variance]
    return add_polynomials(multiply_polynomials(bias_difference, bias_sum), variance_term)


def subtract_binomial_risks(
    problem: ContinuousProblem, a: Rule, b: Rule
) -> Iterator[tuple[Interval, Polynomial]]:
    """Yield the pieces of a positive multiple of the unweighted R(θ, `a`) − R(θ, `b`) on [0, 1]."""
    n, target, is_squared = problem.n, problem.target, problem.is_squared_error
    check_limit(n, MAX_DEGREE, "problem.n", "draws")
    require(is_squared or target == [0, 1], "problem.loss.target", "expected the target θ")
    entries = [
        (x, reduce_ratio(action), reduce_ratio((sign * p, denominator)))
        for sign, rule in ((1, a), (-1, b))
        for x, (actions, (numerators, denominator)) in enumerate(rule)
        for action, p in zip(actions, numerators, strict=True)
    ]
    outcomes, actions, signed_probabilities = zip(*entries, strict=True)
    numerators, denominator = convert_to_row([*actions, *(-c for c in target)], "claim")
    negated_target = numerators[len(actions) :]
    probabilities = convert_to_row(signed_probabilities, "claim").numerators
    binomials = [math.comb(n, x) for x in range(n + 1)]
    factors = [binomials[x] * p for x, p in zip(outcomes, probabilities, strict=True)]
    inner_points = sorted(p for p in numerators[: len(actions)] if 0 < p < denominator)
    knots = [
        ZERO,
        *(reduce_ratio((p, denominator)) for p, _ in groupby([] if is_squared else inner_points)),
        ONE,
    ]
    under_slope, over_slope = problem.loss.slopes.numerators
    bits, factor_bits = measure_bits([*numerators, denominator]), measure_bits(factors)
    loss_bits = 2 * bits + problem.loss.slopes.denominator.bit_length()
    charge_steps(5 * (len(knots) - 1) * len(entries))
    charge_work(2 * (len(knots) - 1) * len(entries) * len(target), loss_bits, factor_bits)
    charge_memory((len(knots) + 1) * (n + 2 * len(target)), loss_bits + factor_bits + n)
    check_memory(2 * (n + 1) * len(target), loss_bits + factor_bits)
    for low, high in pairwise(knots):
        charge_work(2 * len(entries), bits, high.denominator.bit_length())
        terms = [[0]] * (n + 1)
        for x, action, factor in zip(outcomes, numerators, factors, strict=False):
            error = add_polynomials([action], negated_target)
            is_overestimate = action * high.denominator >= high.numerator * denominator
            slope = over_slope if is_overestimate else -under_slope
            loss = multiply_polynomials(error, error if is_squared else [slope])
            terms[x] = add_polynomials(terms[x], [factor * c for c in loss])
        total = [0]
        for x, term in enumerate(terms):  # Horner's scheme for Σ term·θ^x·(1 − θ)^(n − x).
            total = add_polynomials(list(map(sub, [*total, 0], [0, *total])), [0] * x + term)
        yield (low, high), total
