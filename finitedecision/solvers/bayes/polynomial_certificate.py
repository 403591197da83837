"""Certificates of the Bayes rules of a polynomial problem."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, cast

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.types import Real
from finitedecision.containers.base import CERTIFICATE_FORMAT, Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import encode_polynomial
from finitedecision.polynomials.signs import decide_nonnegative_polynomial
from finitedecision.problem.priors.kernels import DirichletKernel, Kernel, PointKernel
from finitedecision.problem.priors.measures import Component
from finitedecision.problem.priors.reading import convert_to_measure
from finitedecision.solvers.bayes.optimal_sets import ActionSubsets, ActionVectors, OptimalSets
lazy from finitedecision.verification.dispatch import verify

if TYPE_CHECKING:
    from finitedecision.problem.problem import PolynomialProblem
    from finitedecision.solvers.bayes.result import ProductBayesRules

_RISK_DIGITS = 15
_ACTION_DIGITS = 2 * _RISK_DIGITS
"""The decimal places of the bounds on an irrational action. They must resolve those of the risk."""


def _encode_bounds(value: Real, digits: int) -> list[str]:
    """Return `value` twice if it is rational, and else bounds with `digits` decimal places."""
    if not isinstance(value, ExactReal):
        return [format_exact_number(value)] * 2
    scale = 10**digits
    low, high = value.bounds(Fraction(1, scale))
    numerators = math.floor(low * scale) - 1, math.ceil(high * scale) + 1
    return [format_exact_number(Fraction(numerator, scale)) for numerator in numerators]


def _encode_sets(sets: OptimalSets) -> list[object]:
    if isinstance(sets, ActionSubsets):
        return list(sets.list_action_indices())
    coordinates = sets.coordinates if isinstance(sets, ActionVectors) else (sets,)

    def encode_entry(x: int) -> object:
        if coordinates[0].is_unconstrained[x]:
            return None
        if isinstance(action := coordinates[0].lows.item(x), ExactReal):
            return {"between": _encode_bounds(action, _ACTION_DIGITS)}
        return [
            [format_exact_number(c.lows[x]), format_exact_number(c.highs[x])] for c in coordinates
        ]

    return list(map(encode_entry, range(len(sets.outcomes))))


def _encode_kernel(kernel: Kernel) -> dict[str, object]:
    if isinstance(kernel, PointKernel):
        return {"kind": "point", "value": format_exact_number(kernel.value)}
    if isinstance(kernel, DirichletKernel):
        return {"kind": "dirichlet", "alphas": format_exact_numbers(kernel.alphas)}
    return {"kind": "length"}


def encode_component(component: Component) -> dict[str, object]:
    """Serialise one term of a prior for a certificate."""
    return {
        "weight": format_exact_number(component.weight),
        "kernels": list(map(_encode_kernel, component.kernels)),
        "cell": component.cell.encode(),
        "polynomial": encode_polynomial(component.numerator),
    }


def prove_component_sign(component: Component) -> object:
    """Return the proof that the density of `component` is not negative, or None if trivial."""
    if component.numerator.is_constant():
        return None
    cell = component.cell.fix_coordinates(component.fixed_coordinates) or component.cell
    return decide_nonnegative_polynomial(
        component.numerator * (1 if component.weight > 0 else -1), cell
    ).witness


def build_polynomial_evidence(bayes: ProductBayesRules) -> Evidence:
    """Build the problem, the claim and the witness, if the checker can integrate the loss."""
    problem = cast("PolynomialProblem", bayes.problem)
    problem_data = problem.encode_polynomial_data()
    components = convert_to_measure(bayes.prior, problem.parameters).components
    refusal = UnsupportedError(
        "on a continuous Θ, Bayes rules have a certificate when the Bayes risk is finite and each "
        "integral is one of a polynomial, after poles cancel; a Beta or Dirichlet prior with "
        "fractional parameters must be integrated over all of Θ. Use a prior on finitely many "
        "points"
    )
    is_rational = all(isinstance(c.weight, Fraction) and c.denominator.is_one() for c in components)
    if bayes.risk == math.inf or not is_rational:
        raise refusal
    claim = {
        "kind": "bayes",
        "prior": list(map(encode_component, components)),
        "risk": _encode_bounds(bayes.risk, _RISK_DIGITS),
        "count": format_exact_number(bayes.count),
        "unique": bayes.unique,
        "unique_predictive": bayes.unique_predictive,
    }
    witness = {
        "optimal_actions": _encode_sets(bayes.optimal_sets),
        "signs": list(map(prove_component_sign, components)),
    }
    if not _has_polynomial_integrands(problem, components):
        # Whether the poles cancel is known only after the checker's own integration.
        sections = {"problem": problem_data, "claim": claim, "witness": witness}
        verdict = verify({"format": CERTIFICATE_FORMAT, **sections})
        if not (verdict or verdict.past_limit):
            raise refusal
    return problem_data, claim, witness


def _has_polynomial_integrands(problem: PolynomialProblem, components: Sequence[Component]) -> bool:
    loss = problem.loss
    denominators = [problem.model.polynomial_likelihood.denominator]
    denominators += (denominator for _, denominator in loss.list_denominators())
    pieces = loss.estimation.pieces if loss.estimation and loss.slopes else ()
    if any(piece.targets[0].numerator.total_degree() > 1 for piece in pieces):
        return False
    degrees = [kernel.density_degree for component in components for kernel in component.kernels]
    return None not in degrees and all(denominator.is_constant() for denominator in denominators)
