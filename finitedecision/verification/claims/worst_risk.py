"""Claim "worst_risk": the supremum of a rule's risk or regret is between `lower` and `upper`."""

import math
from fractions import Fraction

from finitedecision.verification.arithmetic import (
    INFINITY,
    Ratio,
    Sum,
    compare_sums,
    is_infinite,
    negate_sum,
    reduce_ratio,
)
from finitedecision.verification.continuous import ContinuousProblem, get_rule_values
from finitedecision.verification.dispatch import (
    parse_problem,
    register_claim,
    register_polynomial_claim,
)
from finitedecision.verification.errors import require
from finitedecision.verification.finite import FiniteProblem
from finitedecision.verification.formatting import format_ratio
from finitedecision.verification.multivariate import (
    MultiPolynomial,
    parse_point,
    sum_multipolynomials,
)
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_index,
    parse_ratio,
)
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.problems import DecisionProblem, Rule
from finitedecision.verification.upper_bounds import require_upper_bound


class WorstRiskClaim:
    def __init__(self, claim: JsonObject) -> None:
        parse_fields(claim, "claim", "kind", "rule", "regret", "lower", "upper")
        self.is_regret = parse_choice(claim["regret"], "claim.regret", False, True)
        self.measure = "regret" if self.is_regret else "risk"
        self.lower = parse_ratio(claim["lower"], "claim.lower", allow_infinity=True)
        self.upper = parse_ratio(claim["upper"], "claim.upper", allow_infinity=True)

    def require_attained(self, value: Sum) -> None:
        message = f"the {self.measure} at the witness is below {format_ratio(self.lower)}"
        require(compare_sums(value, [self.lower]) >= 0, "claim.lower", message)

    def require_not_exceeded(self, value: Sum) -> None:
        message = f"the {self.measure} exceeds {format_ratio(self.upper)}"
        require(compare_sums(value, [self.upper]) <= 0, "claim.upper", message)

    def format_statement(self, problem: DecisionProblem, rule: Rule) -> str:
        bounds = format_ratio(self.upper)
        if compare_sums([self.lower], [self.upper]):
            bounds = f"at least {format_ratio(self.lower)} and at most {bounds}"
        subject = f"the worst {self.measure} of the rule {problem.format_rule(rule)}"
        return f"{problem.description}, {subject} is {bounds}."


@register_claim("worst_risk")
def check_worst_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    bounds = WorstRiskClaim(claim)
    parse_fields(witness, "witness", *([] if "family" in data else ["argmax"]))
    problem = parse_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if isinstance(problem, FiniteProblem):
        index = parse_index(witness["argmax"], "witness.argmax", 0, problem.parameter_count - 1)
        values = problem.compute_risks(rule)
        if bounds.is_regret:
            is_defined = not any(map(is_infinite, problem.min_losses))
            require(is_defined, "claim.regret", "a parameter has no finite loss")
            values = [risk + negate_sum(problem.min_losses[t]) for t, risk in enumerate(values)]
    else:
        index, values = 0, [[compute_linear_rule_supremum(problem, rule, bounds.is_regret)]]
    bounds.require_attained(values[index])
    for value in values:
        bounds.require_not_exceeded(value)
    return bounds.format_statement(problem, rule)


@register_polynomial_claim("worst_risk")
def check_polynomial_worst_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A piece's limit at a point of the closure of its cell is at most the supremum."""
    bounds = WorstRiskClaim(claim)
    raw_point, proof = parse_fields(witness, "witness", "argmax", "proof")
    problem = PolynomialProblem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    function = problem.build_risk_function(rule, regret=bounds.is_regret)
    point = parse_point(raw_point, "witness.argmax", problem.dimension)
    if bounds.is_regret:
        problem.require_exact_regret(point, "witness.argmax")
    pieces = [piece for piece in function.pieces if piece.cell.is_limit_point(point)]
    value = max((function.evaluate_piece(piece, point) for piece in pieces), default=-math.inf)
    require(value != -math.inf, "witness.argmax", "expected a point of the parameter space")
    bounds.require_attained([value.as_integer_ratio() if isinstance(value, Fraction) else INFINITY])
    if is_infinite([bounds.upper]):
        parse_choice(proof, "witness.proof", None)
    else:
        require_upper_bound(function, reduce_ratio(bounds.upper), proof, "witness.proof")
    return bounds.format_statement(problem, rule)


def compute_linear_rule_supremum(problem: ContinuousProblem, rule: Rule, is_regret: bool) -> Ratio:
    """Return the supremum of a risk that is constant, or that tends to ∞ with θ.

    The minimum loss is at most 0, and it is 0 under a constant weight that is not negative.
    """
    require(problem.has_linear_rules, "problem", 'this claim needs the key "space"')
    mean, variance, target, weight = (
        sum_multipolynomials(1, (MultiPolynomial(1, {(i,): 1}) * c for i, c in enumerate(row)))
        for row in (get_rule_values(rule), problem.variance, problem.target, problem.weight)
    )
    slope = get_rule_values(rule)[1]
    risk = weight * (variance * (slope**2 / problem.n) + (mean - target) * (mean - target))
    if risk.degrees != (0,):
        require(risk.terms[risk.degrees] > 0, "problem.loss.weight", "the weight is negative")
        return INFINITY
    is_simple = weight.degrees == (0,) and problem.weight[0] >= 0
    require(is_simple or not is_regret, "claim.regret", "expected a constant non-negative weight")
    return risk.terms.get((0,), 0), risk.denominator
