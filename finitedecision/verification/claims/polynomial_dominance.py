"""Claim "dominance" on a polytope: each sign has a witness point, or a proof that it has none."""

from finitedecision.verification.arithmetic import ZERO
from finitedecision.verification.cells import charge_fractions
from finitedecision.verification.claims.dominance import state_relation
from finitedecision.verification.dispatch import register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.parsing import JsonObject, parse_fields
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.problems import Rule
from finitedecision.verification.upper_bounds import require_upper_bound


def check_worse_somewhere(
    problem: PolynomialProblem, a: Rule, b: Rule, data: object, path: str
) -> bool:
    """Return whether `a` has a larger risk than `b` at some θ, as `data` proves either way."""
    if isinstance(data, dict) and "point" in data:
        point = problem.parse_parameter(parse_fields(data, path, "point")[0], f"{path}.point")
        risk_a, risk_b = risks = [problem.compute_risk(point, rule) for rule in (a, b)]
        charge_fractions(1, risks)
        require(risk_a > risk_b, f"{path}.point", "the risks are not in that order at this point")
        return True
    (proof,) = parse_fields(data, path, "nowhere")
    require_upper_bound(problem.build_risk_difference(a, b), ZERO, proof, f"{path}.nowhere")
    return False


@register_polynomial_claim("dominance")
def check_polynomial_dominance(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "a", "b", "relation")
    better, worse = parse_fields(witness, "witness", "better", "worse")
    problem = PolynomialProblem(data)
    a, b = problem.parse_rule(claim["a"], "claim.a"), problem.parse_rule(claim["b"], "claim.b")
    is_better = check_worse_somewhere(problem, b, a, better, "witness.better")
    is_worse = check_worse_somewhere(problem, a, b, worse, "witness.worse")
    return state_relation(problem, a, b, claim, is_better, is_worse)
