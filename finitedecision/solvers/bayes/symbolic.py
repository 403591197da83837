"""The Bayes risk of a rule with SymPy symbols or radicals, as a SymPy expression."""

from collections.abc import Sequence
from fractions import Fraction
from typing import cast

lazy import sympy

from finitedecision.arithmetic.closed_forms import Exact, has_pole
from finitedecision.arithmetic.polynomials import read_point
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.priors.densities import Density
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import ContinuousProblem, Problem, is_polynomial
from finitedecision.problem.rules.symbolic import SymbolicEntry
from finitedecision.solvers.bayes.continuous_averages import compute_continuous_bayes_risk
lazy from finitedecision.problem.priors.reading import convert_to_measure
lazy from finitedecision.solvers.risk.simplification import simplify_formula
lazy from finitedecision.solvers.risk.symbolic import (
    Branch,
    SymbolicRule,
    compute_risk_branches,
    list_symbols,
)

_REMEDY = "substitute rational numbers in the rule"


def _sum_point_masses(problem: Problem, prior: Distribution, branch: Branch) -> Expression:
    """Return the sum of the mass times the value of `branch`, over the points of `prior` in it."""
    if isinstance(branch.location, int):
        return convert_to_sympy(prior.array.item(branch.location)) * branch.value
    symbols, total = list_symbols(problem), sympy.S.Zero
    risk = simplify_formula(branch.value, symbols, True)  # This cancels removable poles.
    for theta, mass in prior.items():
        point = problem.parameters.read_coordinates(theta) if is_polynomial(problem) else (theta,)
        if mass and (branch.location is None or branch.location.contains(point)):
            value = risk.xreplace(dict(zip(symbols, convert_to_sympy(point), strict=True)))
            total += convert_to_sympy(mass) * value
    return total


def _compute_moments(
    problem: Problem, prior: Prior, cell: Cell | None, powers: Expression, denominator: Expression
) -> Sequence[Exact]:
    """Return ∫ θ^e/`denominator` dπ over `cell`, for each tuple of exponents e in `powers`."""
    if not is_polynomial(problem):
        moments = cast(Density, prior).compute_moments(powers[0][0])
        return [moments[power] for (power,) in powers]
    ring = get_ring(problem.parameters.dimension)
    terms = {e: convert_to_flint(Fraction(c.p, c.q)) for e, c in denominator.terms()}
    monomials = [ring.from_dict({exponents: 1}) for exponents in powers]
    measure = convert_to_measure(prior, problem.parameters)
    return [row[0] for row in measure.integrate(cast(Cell, cell), monomials, ring.from_dict(terms))]


def _integrate_branch(problem: Problem, prior: Prior, branch: Branch) -> Expression:
    """Integrate `branch` against a continuous `prior`, one power of θ at a time."""
    symbols = list_symbols(problem)
    numerator, denominator = sympy.fraction(sympy.cancel(branch.value))
    divisor = sympy.Poly(denominator, *symbols)
    powers, coefficients = zip(*sympy.Poly(numerator, *symbols).terms(), strict=True)
    moments = _compute_moments(problem, prior, cast(Cell, branch.location), powers, divisor.monic())
    if any(map(has_pole, moments)):
        return sympy.oo
    terms = (c * convert_to_sympy(m) for c, m in zip(coefficients, moments, strict=True))
    return sympy.Add(*terms) / divisor.LC()


def _convert_to_real_rule(problem: Problem, rule: Sequence[SymbolicEntry]) -> list[Real]:
    """Return the actions of a non-randomised `rule` without symbols, as exact real numbers."""
    actions = [cast("tuple[Expression]", entry.action)[0] for entry in rule]
    if len(actions) > len(problem.outcomes or ()) or not all(a.is_number for a in actions):
        raise UnsupportedError(
            "under a continuous prior, absolute or quantile loss needs a non-randomised rule "
            f"without symbols: use squared_error(), or {_REMEDY}"
        )
    return [read_point(action, "the rule") for action in actions]


def compute_symbolic_bayes_risk(
    problem: Problem, raw_prior: PriorLike, rule: SymbolicRule
) -> Expression:
    """Compute R(π, `rule`)."""
    prior, branches = problem.model.read_prior(raw_prior), compute_risk_branches(problem, rule)
    if isinstance(prior, Distribution):
        total = sympy.Add(*(_sum_point_masses(problem, prior, branch) for branch in branches))
    elif not all(branch.value.is_rational_function(*list_symbols(problem)) for branch in branches):
        real_rule = _convert_to_real_rule(problem, cast("Sequence[SymbolicEntry]", rule))
        total = convert_to_sympy(
            compute_continuous_bayes_risk(cast(ContinuousProblem, problem), prior, real_rule)
        )
    else:
        total = sympy.Add(*(_integrate_branch(problem, prior, branch) for branch in branches))
    if total.has(sympy.oo, sympy.zoo, sympy.nan):
        raise UnsupportedError(f"the loss has a pole, so the Bayes risk may be infinite: {_REMEDY}")
    return simplify_formula(total, list_symbols(problem), problem.exact and prior.exact)
