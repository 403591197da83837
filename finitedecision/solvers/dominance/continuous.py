"""Comparison of two risk functions on an interval, by real root isolation."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import cast

from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.problem import ContinuousProblem, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.dominance.result import Comparison
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.continuous import compute_risk_function
lazy from finitedecision.solvers.dominance.differences import (
    build_tie_margin,
    compute_risk_difference,
    select_rational_point,
)
lazy from finitedecision.solvers.risk.curves import compute_risk_curve
lazy from finitedecision.solvers.risk.polynomial import compute_polynomial_risk_function


def _compute_risk(
    problem: ContinuousProblem, rule: Rule | LinearRule, name: str
) -> PiecewisePolynomial:
    if is_polynomial(problem) and isinstance(rule, Rule):
        return cast(PiecewisePolynomial, compute_polynomial_risk_function(problem, rule, name))
    return compute_risk_function(problem, rule, name)


@dataclass(frozen=True, eq=False, repr=False)
class _IntervalComparison(Comparison[PiecewisePolynomial, Region]):
    problem: ContinuousProblem
    _difference: PiecewisePolynomial
    margin: PiecewisePolynomial | None
    """In float mode, the largest difference that counts as a tie."""

    @cached_property
    def risks(self) -> tuple[PiecewisePolynomial, PiecewisePolynomial]:
        return _compute_risk(self.problem, self.a, "R(θ, a)"), _compute_risk(
            self.problem, self.b, "R(θ, b)"
        )

    @property
    def difference(self) -> PiecewisePolynomial:
        return self._difference

    def _is_tolerance_sensitive(self) -> bool:
        if self.margin is None:
            return False
        if self.relation == "incomparable":
            regions = (-1, self.better_at), (1, self.worse_at)
            return any(len(region) < len(self.difference.where(sign)) for sign, region in regions)
        return bool((self.difference * self.difference - self.margin * self.margin).where(-1))


def _select_significant_intervals(region: Region, excess: PiecewisePolynomial) -> Region:
    """Keep the intervals of `region` on which `excess` is somewhere positive, in float mode."""
    points = [select_rational_point(Region((interval,))) for interval in excess.where(1)]
    intervals = (interval for interval in region if any(point in interval for point in points))
    return Region(tuple(intervals)).copy_with_mode(False)


def _compute_tie_margin(problem: ContinuousProblem, a: Rule, b: Rule) -> PiecewisePolynomial:
    if is_polynomial(problem):
        return compute_risk_curve(*build_tie_margin(problem, a, b), False)
    return (compute_risk_function(problem, a) + compute_risk_function(problem, b)) * Fraction(
        problem.tolerance
    )


@accepts(ContinuousModel)
def compare_continuous_risks(
    problem: ContinuousProblem, a: RuleLike, b: RuleLike
) -> Comparison[PiecewisePolynomial, Region]:
    """Isolate the roots of R(θ, a) − R(θ, b), and evaluate its sign between them."""
    a, b = problem.rule(a, "rule a"), problem.rule(b, "rule b")
    problem = problem.match_mode(a, b)
    difference = compute_risk_difference(problem, a, b)
    better_at, worse_at, margin = difference.where(-1), difference.where(1), None
    if not problem.exact:
        margin = _compute_tie_margin(problem, a, b)
        better_at = _select_significant_intervals(better_at, -difference - margin)
        worse_at = _select_significant_intervals(worse_at, difference - margin)
    return _IntervalComparison(
        problem, a, b, better_at, worse_at, problem.exact, difference, margin
    )
