"""Absolute continuity of P_θ with respect to P_π, and almost sure equality of rules.

A probability P_θ(x) is analytic in θ, so a density misses x only if every θ does. Hence P_θ ≪ P_π
can fail only if the prior is concentrated on a set of lower dimension.
"""

from collections.abc import Hashable, Set
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np

from finitedecision.arithmetic.algebraic import find_real_roots
from finitedecision.arithmetic.closed_forms import Exact, is_zero
from finitedecision.arithmetic.scalars import compare_numbers
from finitedecision.arithmetic.types import BoolArray
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Region, Subinterval
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError
from finitedecision.polynomials.likelihood import BinomialFactor
from finitedecision.polynomials.multivariate import extract_axis_polynomial
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.continuous import FiniteOutcomeModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import read_linear_rule
from finitedecision.problem.rules.parsing import list_rule_entries, read_rule
from finitedecision.problem.rules.vector import read_vector_rule
from finitedecision.problem.spaces import ProductSpace, Simplex
from finitedecision.solvers.posterior.certificate import (
    build_agreement_evidence,
    build_continuity_evidence,
)
from finitedecision.solvers.posterior.joint import build_joint_measure
from finitedecision.solvers.posterior.result import (
    AbsoluteContinuity,
    Agreement,
    Measure,
    ViolatedRegion,
    ViolatedSet,
    Violations,
)
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.best_actions import compute_support_mask
from finitedecision.solvers.risk.linear import are_linear_rules_close, are_values_close


def _compute_outcome_mask(model: Model | FiniteOutcomeModel, prior: Prior | None) -> BoolArray:
    """Return the mask of the support of P_π or, if `prior` is None, of P_Θ."""
    if isinstance(prior, Distribution):
        finite_model = model if isinstance(model, Model) else model.restrict_to_points(prior.labels)
        return compute_support_mask(finite_model.matrix, prior.array)
    if isinstance(prior, PolytopePrior) and not prior.has_density:
        masses = build_joint_measure(cast(PolynomialModel, model), prior).masses
        return np.array([not is_zero(mass) for mass in masses])
    return model.support_mask


def _make_continuity_result(
    model: Model | FiniteOutcomeModel,
    prior: Prior,
    outcome_mask: BoolArray,
    violations: Violations | ViolatedRegion | ViolatedSet,
) -> AbsoluteContinuity:
    factory = None
    if isinstance(model, (Model, PolynomialModel)):
        factory = partial(build_continuity_evidence, model, prior, outcome_mask)
    exact = model.exact and prior.exact
    return AbsoluteContinuity(model.parameters, violations, exact, evidence_factory=factory)


@accepts(Model)
def find_finite_violations(model: Model, prior: object) -> AbsoluteContinuity:
    """Find, for each θ, the P_π-null outcomes in the support of P_θ."""
    prior = model.read_prior(prior)
    outcome_mask = _compute_outcome_mask(model, prior)
    violations = Violations(model.parameters, model.outcomes, model.matrix.support & ~outcome_mask)
    return _make_continuity_result(model, prior, outcome_mask, violations)


def _find_positive_intervals(model: PolynomialModel, mask: BoolArray) -> tuple[Subinterval, ...]:
    """Return the θ of an interval where the outcomes in `mask` have positive probability."""
    likelihood, cell = model.polynomial_likelihood, model.parameters.cell
    ((low, high),) = cell.bounding_box
    if isinstance(likelihood.factors[0], BinomialFactor):
        zeros: list[Exact] = [Fraction(end) for end in (0, 1) if not mask[-end]]
    else:
        probability = likelihood.compute_expectation(mask.astype(int).astype(object))
        zeros = find_real_roots(extract_axis_polynomial(probability, 0), low, high)
    endpoints = [low, *(zero for zero in zeros if low < zero < high), high]
    members = [end for end in (low, high) if cell.contains([end]) and end not in zeros]
    return tuple(Subinterval(a, b, a in members, b in members) for a, b in pairwise(endpoints))


@accepts(FiniteOutcomeModel)
def find_continuous_violations(model: FiniteOutcomeModel, raw_prior: object) -> AbsoluteContinuity:
    """Find the region of Θ where P_θ ≪ P_π fails."""
    prior: Prior = model.read_prior(raw_prior)
    exact, outcome_mask = model.exact and prior.exact, _compute_outcome_mask(model, prior)
    violations: ViolatedRegion | ViolatedSet = ViolatedRegion((), exact)
    if (null_mask := model.support_mask & ~outcome_mask).any():
        violations = ViolatedSet(model, null_mask)
        if isinstance(model, PolynomialModel) and isinstance(model.parameters, Region):
            intervals = _find_positive_intervals(model, null_mask)
            violations = ViolatedRegion(intervals, exact, model, null_mask)
    return _make_continuity_result(model, prior, outcome_mask, violations)


@accepts(SampleMeanModel)
def find_sample_mean_violations(model: SampleMeanModel, prior: object) -> AbsoluteContinuity:
    """Find the region of Θ where P_θ ≪ P_π fails, which is empty or the interior of Θ."""
    parsed_prior: Prior = model.read_prior(prior)
    model.require_known_variance()
    space, exact = model.parameters, model.exact and parsed_prior.exact
    interior = Subinterval(space.low, space.high, False, False)
    intervals = (interior,) if model.is_boundary_point_mass(parsed_prior) else ()
    return AbsoluteContinuity(space, ViolatedRegion(intervals, exact), exact)


def _are_scalars_close(a: object, b: object, tolerance: float) -> bool:
    """Return whether `a` equals `b`, within `tolerance` if they are numbers and one is a float."""
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return all(_are_scalars_close(x, y, tolerance) for x, y in zip(a, b, strict=True))
    if isinstance(a, (int, float, Fraction)) and isinstance(b, (int, float, Fraction)):
        return not compare_numbers(a, b, tolerance)
    return a == b


def _are_mixtures_close(
    a: Set[tuple[Hashable, object]], b: Set[tuple[Hashable, object]], tolerance: float
) -> bool:
    """Return whether two sets of pairs (action, probability) are equal within `tolerance`."""
    return len(a) == len(b) and all(
        any(
            _are_scalars_close(x, y, tolerance) and _are_scalars_close(p, q, tolerance)
            for y, q in b
        )
        for x, p in a
    )


def _read_model_rule(model: Model | FiniteOutcomeModel, rule: object, context: str) -> Rule:
    """Parse `rule` on the outcomes of `model`, with any actions. Vectors are read as numbers."""
    if isinstance(rule, Rule) and rule.outcomes is model.outcomes:
        return rule
    if isinstance(model.parameters, (Simplex, ProductSpace)):
        rule = list_rule_entries(rule, model.outcomes, None, context)
        if isinstance(vector := rule[0], (tuple, list, np.ndarray, Vector)):
            coordinates = Labels.from_count(len(vector), "coordinate")
            with suppress(InputError):  # The actions may be tuples of any labels.
                return read_vector_rule(
                    rule, model.outcomes, coordinates, model.force_exact, context
                )
    return read_rule(rule, model.outcomes, None, force_exact=model.force_exact, context=context)


@accepts((Model, FiniteOutcomeModel))
def compare_tabular_rules(
    model: Model | FiniteOutcomeModel, a: object, b: object, prior: object
) -> Agreement:
    """Decide whether the rules `a` and `b` agree a.s. P_π or, if `prior` is None, a.s. P_Θ."""
    a, b = _read_model_rule(model, a, "rule a"), _read_model_rule(model, b, "rule b")
    parsed_prior = None if prior is None else model.read_prior(prior)
    measure: Measure = "P_Θ" if parsed_prior is None else "P_π"
    exact = model.exact and a.exact and b.exact and (parsed_prior is None or parsed_prior.exact)
    tolerance, has_rounded_tie = model.attach_precision(a, b).tolerance, False
    is_equal, outcome, factory = True, None, None
    for index in np.flatnonzero(_compute_outcome_mask(model, parsed_prior)).tolist():
        entry_a, entry_b = a.get_entry_key(index), b.get_entry_key(index)
        if entry_a != entry_b:
            has_rounded_tie = not exact and _are_mixtures_close(entry_a, entry_b, tolerance)
            if not has_rounded_tie:
                is_equal, outcome = False, a.outcomes[index]
                break
    if isinstance(model, (Model, PolynomialModel)):
        factory = partial(build_agreement_evidence, model, a, b, parsed_prior, is_equal)
    return Agreement(is_equal, outcome, measure, exact, has_rounded_tie, evidence_factory=factory)


@accepts(SampleMeanModel)
def compare_linear_rules(model: SampleMeanModel, a: object, b: object, prior: object) -> Agreement:
    """Decide whether two linear rules agree a.s. P_π or, if `prior` is None, a.s. P_Θ."""
    parsed_prior = None if prior is None else model.read_prior(prior)
    model.require_known_variance()
    a = read_linear_rule(a, "rule a", model.force_exact)
    b = read_linear_rule(b, "rule b", model.force_exact)
    model = model.match_mode(a, b)
    if parsed_prior is not None:
        model = model.match_mode(parsed_prior)
    is_equal = is_equal_at_zero = are_values_close(a(0), b(0), model)
    if not model.is_boundary_point_mass(parsed_prior):
        is_equal = are_linear_rules_close(a, b, model)
    outcome = None if is_equal else Fraction(1 if is_equal_at_zero else 0)
    measure: Measure = "P_Θ" if parsed_prior is None else "P_π"
    return Agreement(is_equal, outcome, measure, model.exact, is_equal and a != b, True)
