"""Claim "bayes": the Bayes risk and the Bayes rules of a prior."""

import math
from collections import Counter
from fractions import Fraction
from itertools import compress

from finitedecision.verification.arithmetic import (
    INFINITY,
    compare_sums,
    convert_to_row,
)
from finitedecision.verification.budget import (
    charge_divisions,
    charge_memory,
    charge_steps,
    charge_work,
    measure_bits,
)
from finitedecision.verification.continuous import ContinuousProblem, get_rule_values
from finitedecision.verification.dispatch import parse_problem, register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.families import compute_binomial
from finitedecision.verification.finite import EstimationProblem, FiniteProblem
from finitedecision.verification.formatting import format_fractions, format_ratio, format_row
from finitedecision.verification.models import FiniteModel
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_fraction,
    parse_fractions,
    parse_list,
    parse_ratio,
)
from finitedecision.verification.polynomials import evaluate_polynomial
from finitedecision.verification.problems import RULE_CLASSES

CONJUGATE_PRIORS = {  # by family: the name of the prior, and those of its two parameters
    "binomial": ("Beta", "a", "b"),
    "poisson": ("Gamma", "shape", "rate"),
    "normal_mean": ("Normal", "mean", "variance"),
}


@register_claim("bayes")
def check_bayes(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    if "family" in data and "points" not in claim:
        return check_conjugate_bayes(data, claim, witness)
    keys = "kind", "prior", "risk", "count", "unique", "unique_predictive"
    parse_fields(claim, "claim", *keys, *(["points"] if "family" in data else []))
    (raw_sets,) = parse_fields(witness, "witness", "optimal_actions")
    problem = parse_problem(data)
    claimed_sets = parse_list(raw_sets, "witness.optimal_actions", problem.outcome_count)
    if isinstance(problem, ContinuousProblem):
        points = parse_fractions(claim["points"], "claim.points")
        parse_list(claim["prior"], "claim.prior", len(points))
        problem = restrict_binomial(problem, points)
    return check_finite_bayes(problem, claim, claimed_sets)


def check_finite_bayes(
    problem: FiniteProblem, claim: JsonObject, claimed_sets: list[object]
) -> str:
    prior = parse_distribution(claim["prior"], "claim.prior", problem.parameter_count)
    risk = parse_ratio(claim["risk"], "claim.risk", allow_infinity=True)
    claimed_count = parse_ratio(claim["count"], "claim.count", allow_infinity=True)
    action_sets, bayes_risk = problem.solve_bayes(prior, prior.numerators)
    for x, actions in enumerate(action_sets):
        actions.check_equal(claimed_sets[x], f"witness.optimal_actions[{x}]")
    risk_text, is_equal = format_ratio(risk), compare_sums(bayes_risk, [risk]) == 0
    require(is_equal, "claim.risk", f"the Bayes risk is not {risk_text}")
    set_sizes = [actions.count_actions() for actions in action_sets]
    powers = (size**exponent for size, exponent in Counter(set_sizes).items() if size)
    count_bits = sum((size - 1).bit_length() for size in set_sizes if size)
    charge_work(len(set(set_sizes)), count_bits, count_bits // len(set(set_sizes)))
    count = INFINITY if None in set_sizes else (math.prod(powers), 1)
    count_text = format_ratio(count)
    require(compare_sums([count], [claimed_count]) == 0, "claim.count", f"expected {count_text}")
    tied_columns = [
        column for column, size in zip(problem.model.columns, set_sizes, strict=True) if size != 1
    ]
    is_unique = parse_choice(claim["unique"], "claim.unique", not any(map(any, tied_columns)))
    has_predictive_tie = any(any(compress(column, prior.numerators)) for column in tied_columns)
    parse_choice(claim["unique_predictive"], "claim.unique_predictive", not has_predictive_tie)
    return (
        f"{problem.description}, the prior {format_row(prior)} has Bayes risk {risk_text} among "
        f"{RULE_CLASSES['all']}. The number of non-randomised Bayes rules is {count_text}. The "
        f"Bayes rule is {'not unique' if has_predictive_tie else 'unique'} a.s. P_π, and "
        f"{'unique' if is_unique else 'not unique'} a.s. P_Θ."
    )


def restrict_binomial(problem: ContinuousProblem, points: list[Fraction]) -> EstimationProblem:
    """Restrict Θ to `points`. One must lie in (0, 1), so that every outcome remains possible."""
    n, path = problem.n, "claim.points"
    require(problem.family == "binomial", path, 'this claim requires the family "binomial"')
    require(all(map(problem.contains_point, points)), path, "a point is outside Θ")
    require(any(0 < point < 1 for point in points), path, "no point is inside (0, 1)")
    charge_memory(len(points) * (n + 1), n * measure_bits(p.denominator for p in points))
    likelihood = [compute_binomial(n, point) for point in points]
    targets, weights = (
        convert_to_row([evaluate_polynomial(f, point) for point in points], path)
        for f in (problem.target, problem.weight)
    )
    require(min(weights.numerators) >= 0, "problem.loss.weight", f"negative at one of {path}")
    model = FiniteModel([""] * len(points), [""] * (n + 1), likelihood)
    restriction = EstimationProblem(model, problem.loss, targets, weights)
    restriction.description = (
        f"{problem.description}, and on the points ({format_fractions(*points)})"
    )
    return restriction


def check_conjugate_bayes(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A conjugate prior acts as n0 draws with mean t0; the unique Bayes rule is the mean."""
    parse_fields(claim, "claim", "kind", "prior", "rule", "risk")
    parse_fields(witness, "witness")
    problem = ContinuousProblem(data)
    problem.require_unweighted_squared_error()
    name, a_name, b_name = CONJUGATE_PRIORS[problem.family]
    a, b = parse_fractions(parse_fields(claim["prior"], "claim.prior", name)[0], "claim.prior", 2)
    require(b > 0 and (a > 0 or name == "Normal"), "claim.prior", "the prior is improper")
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    bits = sum(measure_bits(v.as_integer_ratio()) for v in (a, b, *problem.variance))
    charge_divisions(40 + 2 * len(rule), bits, bits)
    charge_steps(5 * len(rule))
    if name == "Beta":
        n0, t0, variance = a + b, a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))
    elif name == "Gamma":
        n0, t0, variance = b, a / b, a / b**2
    else:
        n0, t0, variance = problem.variance[0] / b, a, b
    posterior_size = n0 + problem.n
    if problem.has_linear_rules:
        expected = [n0 * t0 / posterior_size, problem.n / posterior_size]
    else:
        expected = [(n0 * t0 + x) / posterior_size for x in range(problem.outcome_count)]
    require(get_rule_values(rule) == expected, "claim.rule", "expected the posterior mean")
    risk = variance * n0 / posterior_size
    risk_text = format_fractions(risk)
    claimed_risk = parse_fraction(claim["risk"], "claim.risk")
    require(claimed_risk == risk, "claim.risk", f"expected {risk_text}")
    prior = f"{name}({a_name} = {format_fractions(a)}, {b_name} = {format_fractions(b)})"
    return (
        f"{problem.description}, the prior {prior} has Bayes risk "
        f"{risk_text}, and its Bayes rule {problem.format_rule(rule)} is unique a.s. P_Θ."
    )
