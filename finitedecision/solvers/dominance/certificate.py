"""Certificates of comparisons."""

from typing import TYPE_CHECKING, cast

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.arithmetic.polynomials import THETA
from finitedecision.containers.base import Evidence
from finitedecision.containers.labels import Labels
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.polynomial import (
    PolynomialEstimationLoss,
    PolynomialFunctionLoss,
)
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.problem import PolynomialProblem, Problem, is_continuous, is_polynomial
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.polynomials.signs import decide_nonpositive
lazy from finitedecision.solvers.dominance.differences import (
    find_worse_point,
    select_rational_point,
)
lazy from finitedecision.solvers.risk.functions import build_risk_difference

if TYPE_CHECKING:
    from finitedecision.problem.problem import FiniteProblem
    from finitedecision.solvers.dominance.result import Comparison


def _serialize_repeated_factors(function: PiecewisePolynomial) -> list[list[str]]:
    """List the repeated irreducible factors of the pieces that have a root inside their piece."""
    factors = {
        factor: None
        for low, high, polynomial in function.pieces
        for factor in polynomial.find_repeated_factors()
        if any(low < root < high for root in factor.roots(low, high))
    }
    return [format_exact_numbers(factor.exact_coefficients) for factor in factors]


def _serialize_point(function: PiecewisePolynomial, sign: int) -> str | None:
    """Format a rational θ at which `function` has `sign`, if there is one."""
    point = select_rational_point(function.where(sign))
    return None if point is None else format_exact_number(point)


def has_family_format(problem: Problem) -> bool:
    """Test whether the certificate of `problem` names a family, rather than stating polynomials."""
    if not is_polynomial(problem):
        return is_continuous(problem)
    loss = problem.loss
    if not (isinstance(problem.model, Binomial) and isinstance(loss, PolynomialEstimationLoss)):
        return False
    try:
        loss.encode_certificate_data()
    except UnsupportedError:
        return False
    return loss.action_bounds is None and (not loss.slopes or loss.target == THETA)


def build_sign_witness(difference: PiecewisePolynomial) -> dict[str, object]:
    """Build the witness of the signs of `difference`, R(θ, a) − R(θ, b), in the family format."""
    better_at, worse_at = _serialize_point(difference, -1), _serialize_point(difference, 1)
    squares = [] if better_at and worse_at else _serialize_repeated_factors(difference)
    return {"better_at": better_at, "worse_at": worse_at, "squares": squares}


def _encode_excess(problem: PolynomialProblem, a: Rule, b: Rule) -> dict[str, object]:
    """Encode a point where `a` is worse than `b`, or a proof that there is none."""
    if (point := find_worse_point(problem, a, b)) is not None:
        return {"point": format_exact_numbers(point)}
    return {"nowhere": decide_nonpositive(build_risk_difference(problem, a, b)).witness}


def build_polynomial_witness(problem: PolynomialProblem, a: Rule, b: Rule) -> dict[str, object]:
    """Build the witness of the signs of R(θ, `a`) − R(θ, `b`), in the polynomial format."""
    return {"better": _encode_excess(problem, b, a), "worse": _encode_excess(problem, a, b)}


def build_dominance_evidence(comparison: Comparison[object, object]) -> Evidence:
    """Build the problem, the claim and the witness of the certificate of `comparison`."""
    problem, a, b = comparison.problem, comparison.a, comparison.b
    if (
        isinstance(problem.loss, PolynomialFunctionLoss)
        and isinstance(a, Rule)
        and isinstance(b, Rule)
    ):
        problem = Problem.from_parts(
            problem.model,
            problem.loss.restrict_actions(
                Labels(dict.fromkeys([*a.actions, *b.actions]), "action")
            ),
        )
        a, b = problem.rule(list(a)), problem.rule(list(b))
    rules = {"a": a.encode_certificate_data(), "b": b.encode_certificate_data()}
    claim = {"kind": "dominance", **rules, "relation": comparison.relation}
    if has_family_format(problem):
        difference = cast("PiecewisePolynomial", comparison.difference)
        return problem.encode_certificate_data(), claim, build_sign_witness(difference)
    if is_polynomial(problem) and isinstance(a, Rule) and isinstance(b, Rule):
        return problem.encode_polynomial_data(), claim, build_polynomial_witness(problem, a, b)
    get_index = cast("FiniteProblem", problem).parameters.get_index
    finite_comparison = cast("Comparison[object, Labels]", comparison)
    sets = {"better_at": finite_comparison.better_at, "worse_at": finite_comparison.worse_at}
    return (
        problem.encode_certificate_data(),
        claim,
        {key: list(map(get_index, labels)) for key, labels in sets.items()},
    )
