"""The worst risk on a continuous Θ."""

import math
from fractions import Fraction

from finitedecision.arithmetic.formatting import format_exact_numbers
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.polynomials.maximization import bound_maximum, get_default_gap
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.continuous import compute_risk_function
from finitedecision.solvers.risk.functions import build_risk_function
from finitedecision.solvers.risk.linear import SampleMeanProblem
from finitedecision.solvers.worst_risk.result import WorstRisk


@accepts(PolynomialModel)
def solve_polynomial_worst_risk(
    problem: PolynomialProblem, rule: RuleLike, regret: bool, relative_gap: Fraction | None
) -> WorstRisk:
    """Enclose the supremum by Bernstein subdivision. Floats count at their binary values."""
    rule, space, loss = problem.rule(rule), problem.parameters, problem.loss
    function = build_risk_function(problem, rule, regret=regret)
    bounds = bound_maximum(function, relative_gap or get_default_gap(space.dimension))
    exact = problem.exact and loss.tabulate(rule.actions).exact and rule.exact
    lower, upper = (round_to_mode(bound, exact) for bound in (bounds.lower, bounds.upper))
    witness = {"argmax": format_exact_numbers(bounds.argmax), "proof": bounds.witness}
    argmax = space.convert_coordinates(bounds.argmax)
    return WorstRisk(problem, rule, regret, lower, upper, argmax, exact, witness)


@accepts(SampleMeanModel)
def solve_linear_worst_risk(
    problem: SampleMeanProblem, rule: RuleLike, regret: bool, _: Fraction | None
) -> WorstRisk:
    """The risk is a non-negative polynomial on an unbounded Θ, so it is constant or unbounded."""
    linear_rule = problem.rule(rule)
    risk = compute_risk_function(problem, linear_rule)
    is_constant = risk.pieces[0].polynomial.degree < 1
    value, argmax = (risk.pieces[0].polynomial(1), Fraction(1)) if is_constant else (math.inf,) * 2
    value = round_to_mode(value, risk.exact)
    return WorstRisk(problem, linear_rule, regret, value, value, argmax, risk.exact, {})
