"""The difference of two risk functions on a continuous Θ, and its exact signs."""

from fractions import Fraction
from itertools import islice
from typing import cast

from finitedecision.arithmetic.algebraic import find_rational_between
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.polynomials.signs import decide_nonpositive
from finitedecision.problem.losses.polynomial import PolynomialLoss, PolynomialTableLoss
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.problem import ContinuousProblem, PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.risk.continuous import compute_risk_function
from finitedecision.solvers.risk.curves import compute_risk_curve
from finitedecision.solvers.risk.functions import build_risk_difference, build_risk_function
from finitedecision.solvers.risk.polynomial import evaluate_limit
from finitedecision.solvers.risk.signed_rules import SignedRule, combine_rules

_SAMPLE_POINTS = 200
"""Points that are tried as witnesses when the sign test gives no verdict."""

DIFFERENCE_NAME = "R(θ, a) − R(θ, b)"


def compute_risk_difference(
    problem: ContinuousProblem, a: Rule | LinearRule, b: Rule | LinearRule
) -> PiecewisePolynomial:
    """Compute R(θ, `a`) − R(θ, `b`), where Θ has one coordinate."""
    if isinstance(problem.loss, PolynomialLoss) and isinstance(a, Rule) and isinstance(b, Rule):
        return compute_risk_curve(problem.loss, combine_rules(a, b), problem.exact, DIFFERENCE_NAME)
    assert isinstance(problem.model, SampleMeanModel)
    problem.model.require_known_variance()
    difference = compute_risk_function(problem, a) - compute_risk_function(problem, b)
    return PiecewisePolynomial(difference.pieces, problem.exact, DIFFERENCE_NAME)


def build_tie_margin(
    problem: PolynomialProblem, a: Rule, b: Rule
) -> tuple[PolynomialLoss, SignedRule]:
    """Return a loss and a rule whose risk is the largest difference that is a tie in float mode.

    The outcomes where `a` and `b` agree cancel exactly, and so do not increase the margin.
    """
    entries = combine_rules(a, b, 1)
    loss = problem.loss.tabulate(entries.actions)
    if isinstance(loss, PolynomialTableLoss):
        loss = loss.bound_magnitudes()
    return loss, entries._replace(masses=entries.masses * Fraction(problem.tolerance))


def select_rational_point(region: Region) -> Fraction | None:
    """Return a rational point of `region`, in its interior if possible, or None if it is empty."""
    for low, high in sorted(region, key=lambda interval: interval.low == interval.high):
        return cast(Fraction, low) if low == high else find_rational_between(low, high)
    return None


def find_worse_point(problem: PolynomialProblem, a: Rule, b: Rule) -> Point | None:
    """Return a point where `a` has a larger risk than `b`, or None if there is provably none."""
    if problem.parameters.dimension == 1:
        theta = select_rational_point(compute_risk_difference(problem, a, b).where(1))
        return None if theta is None else (theta,)
    try:
        return decide_nonpositive(build_risk_difference(problem, a, b)).violating_point
    except UnsupportedError:
        risk_a, risk_b = (build_risk_function(problem, rule) for rule in (a, b))
        for point in islice(problem.parameters.cell.generate_points(), _SAMPLE_POINTS):
            if evaluate_limit(risk_a, point) > evaluate_limit(risk_b, point):
                return point
        raise


def has_exact_dominance(
    problem: ContinuousProblem, a: Rule | LinearRule, b: Rule | LinearRule
) -> bool:
    """Test whether `a` dominates `b` on an interval, with floats at their binary values."""
    difference = compute_risk_difference(problem, a, b)
    return bool(difference.where(-1)) and not difference.where(1)
