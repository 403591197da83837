"""The certificate of a constrained rule, and the parts that it shares with that of a test."""

import math
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import CERTIFICATE_FORMAT, Evidence, JsonObject
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import Problem
from finitedecision.solvers.constrained.constraints import RiskConstraint, TabularProblem
from finitedecision.solvers.constrained.nonrandomized import build_search_tree
from finitedecision.solvers.constrained.program import Optimum, Site
from finitedecision.solvers.constrained.subsets import encode_subset
lazy from finitedecision.problem.priors.reading import convert_to_measure
lazy from finitedecision.solvers.bayes.polynomial_certificate import (
    encode_component,
    prove_component_sign,
)
lazy from finitedecision.verification.dispatch import verify

if TYPE_CHECKING:
    from finitedecision.solvers.constrained.result import ConstrainedRule


def encode_site(site: Site) -> list[object]:
    """Return [piece, point, direction, partner]."""
    point, direction = (format_exact_numbers(v) for v in (site.point, site.direction))
    return [site.piece, point, direction, site.partner]


def encode_lower_bound(optimum: Optimum) -> JsonObject:
    """Return the multipliers, or the search tree, that prove `optimum.lower`."""
    program, sites = optimum.program, optimum.search_sites
    if sites is None:
        weights = format_exact_numbers(optimum.weights.values())
        return {"sites": list(map(encode_site, optimum.weights)), "weights": weights}
    if optimum.lower == math.inf:
        program = program.replace_costs(None)
        sites = [site for site in sites if not program.is_objective(site)]
    tree = build_search_tree(program, sites, optimum.lower)
    return {"sites": list(map(encode_site, sites)), "tree": tree}


def encode_upper_bounds(optimum: Optimum) -> list[object]:
    """Return the proof of the bound on each piece, or None for a piece that needs none."""
    count = len(optimum.program.constraint_indices) if optimum.proofs else 0
    return [deepcopy(optimum.proofs.get(piece)) for piece in range(count)]


def _encode_problem(problem: TabularProblem) -> JsonObject:
    """Serialise `problem` with its loss as a table, so that the checker has the same pieces."""
    model, loss = problem.model, problem.loss
    if not isinstance(loss, PolynomialTableLoss):
        return problem.encode_certificate_data()
    assert isinstance(model, PolynomialModel)
    table = replace(loss, traced_pieces=loss.pieces, real_action_loss=None)
    return Problem.from_parts(model, table).encode_polynomial_data()


def _encode_constraint(constraint: RiskConstraint) -> JsonObject:
    data = _encode_problem(constraint.problem)
    return {key: data[key] for key in ("loss", "signs") if key in data} | {
        "upper": format_exact_number(constraint.upper),
        "parameters": encode_subset(constraint.problem.model, constraint.parameters),
    }


def build_evidence(result: ConstrainedRule) -> Evidence:
    """Serialise the problem, the claim and the witness of `result`."""
    model, optimum = result.problem.model, result.optimum
    refusal = UnsupportedError(
        "on a continuous Θ, a constrained Bayes rule has a certificate when the integral of each "
        "loss is finite and is one of a polynomial. Use a prior on finitely many points"
    )
    prior: object = None
    witness = {"upper": encode_upper_bounds(optimum), "lower": encode_lower_bound(optimum)}
    has_integrals = (
        result.feasible and result.prior is not None and isinstance(model, PolynomialModel)
    )
    if has_integrals:
        assert result.prior is not None and isinstance(model, PolynomialModel)
        components = convert_to_measure(result.prior, model.parameters).components
        is_rational = all(
            isinstance(c.weight, Fraction) and c.denominator.is_one() for c in components
        )
        if not is_rational or result.has_irrational_costs or not optimum.program.action_mask.all():
            raise refusal
        prior = list(map(encode_component, components))
        witness["signs"] = list(map(prove_component_sign, components))
    elif result.feasible and isinstance(result.prior, Distribution):
        prior = format_exact_numbers(result.prior)
    claim = {
        "kind": "minimize_risk",
        "constraints": list(map(_encode_constraint, result.constraints)),
        "among": result.among,
        "prior": prior,
        "rule": None if result.rule is None else result.rule.encode_certificate_data(),
        "value": format_exact_number(result.value),
        "lower": format_exact_number(result.lower),
    }
    problem = _encode_problem(result.problem)
    if has_integrals and not isinstance(result.prior, Distribution):
        # Whether the checker can integrate the loss is known only after it has tried.
        sections = {"problem": problem, "claim": claim, "witness": witness}
        verdict = verify({"format": CERTIFICATE_FORMAT, **sections})
        if not (verdict or verdict.past_limit):
            raise refusal
    return problem, claim, witness
