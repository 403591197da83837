"""Comparison of two risk functions on a box or a simplex, by a witness point or a proof of sign."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

from finitedecision.arithmetic.types import Label, Number
from finitedecision.containers.regions import Region
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import ContinuousProblem, PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.dominance.continuous import compare_continuous_risks
from finitedecision.solvers.dominance.result import Comparison
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.result import RiskFunction
lazy from finitedecision.polynomials.expectations import ExpectationFunction
lazy from finitedecision.polynomials.signs import decide_nonpositive
lazy from finitedecision.solvers.dominance.differences import (
    DIFFERENCE_NAME,
    build_tie_margin,
    find_worse_point,
)
lazy from finitedecision.solvers.risk.functions import (
    build_expectation_pieces,
    build_risk_difference,
    build_risk_function,
)
lazy from finitedecision.solvers.risk.polynomial import (
    compute_polynomial_risk_function,
    evaluate_limit,
    expand_risk,
)
lazy from finitedecision.solvers.risk.signed_rules import combine_rules


def _evaluate_difference(problem: PolynomialProblem, a: Rule, b: Rule, point: Point) -> Number:
    try:
        return evaluate_limit(build_risk_difference(problem, a, b), point)
    except UnsupportedError:
        risk_a, risk_b = (
            evaluate_limit(build_risk_function(problem, rule), point) for rule in (a, b)
        )
        return 0 if risk_a == risk_b else risk_a - risk_b


@dataclass(frozen=True, eq=False, repr=False)
class _PolytopeComparison(Comparison[RiskFunction, tuple[Label, ...]]):
    problem: PolynomialProblem
    a: Rule
    b: Rule
    has_near_tie: bool

    @cached_property
    def risks(self) -> tuple[RiskFunction, RiskFunction]:
        risk_a = compute_polynomial_risk_function(self.problem, self.a, "R(θ, a)")
        risk_b = compute_polynomial_risk_function(self.problem, self.b, "R(θ, b)")
        return cast(RiskFunction, risk_a), cast(RiskFunction, risk_b)

    @property
    def difference(self) -> RiskFunction:
        evaluate = partial(_evaluate_difference, self.problem, self.a, self.b)
        expand = partial(expand_risk, self.problem.loss, combine_rules(self.a, self.b))
        space, outcome_count = self.problem.parameters, len(self.a)
        return RiskFunction(
            space, evaluate, self.exact, DIFFERENCE_NAME, None, expand, outcome_count
        )

    def _is_tolerance_sensitive(self) -> bool:
        return self.has_near_tie


def _find_significant_point(problem: PolynomialProblem, a: Rule, b: Rule) -> Point | None:
    """Return a point where `a` is worse than `b`: in float mode, by more than the tolerance."""
    if (point := find_worse_point(problem, a, b)) is None or problem.exact:
        return point
    difference = build_risk_difference(problem, a, b)
    margins = build_expectation_pieces(*build_tie_margin(problem, a, b), True)
    pieces = (
        piece._replace(terms=(*piece.terms, *(t._replace(values=-t.values) for t in margin.terms)))
        for piece, margin in zip(difference.pieces, margins, strict=True)
    )
    return decide_nonpositive(
        ExpectationFunction(difference.likelihood, tuple(pieces))
    ).violating_point


@accepts(PolynomialModel)
def compare_polynomial_risks(problem: PolynomialProblem, a: RuleLike, b: RuleLike) -> Comparison:
    """Compare on an interval by root isolation, and elsewhere by two exact sign tests."""
    a, b = problem.rule(a, "rule a"), problem.rule(b, "rule b")
    problem = problem.match_mode(a, b, problem.loss.tabulate(combine_rules(a, b).actions))
    space = problem.parameters
    if isinstance(space, Region):
        return compare_continuous_risks(cast("ContinuousProblem", problem), a, b)
    points = _find_significant_point(problem, b, a), _find_significant_point(problem, a, b)
    better_at, worse_at = (() if p is None else (space.convert_coordinates(p),) for p in points)
    # Without both witnesses, a difference within the tolerance could be a third relation.
    has_near_tie = not problem.exact and None in points and a != b
    return _PolytopeComparison(problem, a, b, better_at, worse_at, problem.exact, has_near_tie)
