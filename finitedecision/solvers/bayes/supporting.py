"""The polytope of priors on a finite Θ for which a rule is Bayes."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.scalars import divide_integers, make_constant_array
from finitedecision.arithmetic.tolerances import SMALLEST_FLOAT
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.containers.base import Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.optimize.double_description import get_filter_margin
from finitedecision.optimize.orthant_cone import OrthantCone
from finitedecision.problem.binary import convert_to_exact_problem, convert_to_exact_rule
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import FiniteProblem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.finite_actions import (
    Verdict,
    decide_admissibility,
    make_prior,
)
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.bayes.prior_cone import PriorCone, build_constraints
from finitedecision.solvers.bayes.result import SupportingPriors
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_finite_risk_mask
lazy from finitedecision.solvers.bayes.prior_set_certificate import build_supporting_evidence


def _list_vertices(
    problem: FiniteProblem, cone: OrthantCone, scales: list[int]
) -> tuple[Distribution, ...]:
    """Return the priors that are proportional to the rays times `scales`, in lexicographic order.

    Floats order them by the index and the value of the first nonzero coordinate, except at ties.
    """
    max_scale, starts = max(scales), cone.rays.astype(bool).argmax(axis=1)
    floats: FloatArray = cone.floats * [scale / max_scale for scale in scales]
    keys: FloatArray = floats[np.arange(len(starts)), starts] / floats.sum(axis=1) - 2 * starts
    order, is_tied = keys.argsort(), np.zeros(len(keys) + 1, dtype=bool)
    is_tied[1:-1] = keys[order[1:]] - keys[order[:-1]] <= 2 * get_filter_margin(len(scales))
    weights: ObjectArray = cone.rays.take(order, axis=0) * np.array(scales, dtype=object)
    totals: ObjectArray = weights.sum(axis=1, keepdims=True)
    if problem.exact:
        priors = divide_integers(weights, totals)
    else:
        priors = np.maximum((weights / totals).astype(float), SMALLEST_FLOAT * (weights != 0))
    if len(tied := (is_tied[1:] | is_tied[:-1]).nonzero()[0]):
        # Distinct fractions with denominators below 2**b differ by more than 4**-b.
        shift = 2 * totals.max().bit_length()
        rows = (weights[tied] << shift) // totals[tied] if problem.exact else priors[tied]
        priors[tied] = priors[tied[sorted(range(len(tied)), key=rows.tolist().__getitem__)]]
    template = Distribution.from_array(problem.parameters, priors[0], "prior")
    return tuple(template.attach_precision(problem).generate_copies(priors))


class _FiniteSupportingPriors(SupportingPriors[Distribution]):
    problem: FiniteProblem
    rule: Rule

    @cached_property
    def _exact_cone(self) -> PriorCone:
        if self.problem.loss.has_infinity:
            raise UnsupportedError(
                "with infinite losses these priors need not form a polytope: use `prior in region` "
                "or .full_support, or make the losses finite"
            )
        rule = convert_to_exact_rule(self.problem, self.rule)
        return PriorCone(build_constraints(convert_to_exact_problem(self.problem), rule))

    @cached_property
    def _cone(self) -> PriorCone:
        """The exact cone, unless only a relaxed cone has a nonzero or a positive point.

        Rounding can make a region without interior empty, such as that of a posterior mean.
        """
        exact_cone = self._exact_cone
        if self.exact or exact_cone.positive_point is not None:
            return exact_cone
        constraints = build_constraints(self.problem, self.rule)
        # With half the tolerance, points on the boundary still pass `in` after they are rounded.
        inner_cone = PriorCone(replace(constraints, tolerance=constraints.tolerance / 2))
        if inner_cone.positive_point is not None:
            return inner_cone
        cones = exact_cone, inner_cone, PriorCone(constraints)
        return next((cone for cone in cones if cone.nonzero_point is not None), exact_cone)

    @cached_property
    def _admissibility(self) -> Verdict:
        return decide_admissibility(cast("TableProblem", self.problem), self.rule)

    def __contains__(self, prior: PriorLike) -> bool:
        return self.rule in find_finite_bayes_rules(self.problem, prior)

    @cached_property
    def full_support(self) -> Distribution | None:
        problem = self.problem
        if not problem.loss.has_infinity:
            weights = self._cone.positive_point
            return None if weights is None else make_prior(problem, weights)
        if compute_finite_risk_mask(problem, self.rule).all():
            return next(iter(self._admissibility.priors or ()), None)
        uniform_prior = make_prior(problem, make_constant_array(len(problem.parameters), 1, True))
        return uniform_prior if uniform_prior in self else None

    @cached_property
    def example(self) -> Distribution | None:
        if self.full_support is not None:
            return self.full_support
        if self.problem.loss.has_infinity:
            identity = np.eye(len(self.problem.parameters), dtype=int).astype(object)
            point_masses = (make_prior(self.problem, row) for row in identity)
            for prior in (*(self._admissibility.priors or ()), *point_masses):
                if prior in self:
                    return prior
        weights = self._cone.nonzero_point
        return None if weights is None else make_prior(self.problem, weights)

    @cached_property
    def vertices(self) -> tuple[Distribution, ...]:
        if (cone := self._cone.enumerate_rays()) is not None:
            return _list_vertices(self.problem, cone, self._cone.scales)
        # Cuts with a margin can remove every ray of a relaxed cone of width below the margin.
        point = None if self._cone is self._exact_cone else self._cone.nonzero_point
        return () if point is None else (make_prior(self.problem, point),)

    def _build_evidence(self) -> Evidence:
        return build_supporting_evidence(self)

    def _is_tolerance_sensitive(self) -> bool:
        problem, rule = self.problem, self.rule
        if not problem.loss.has_infinity:
            is_relaxed = self._cone is not self._exact_cone
            return is_relaxed or build_constraints(problem, rule).find_witness()[1]
        if self._admissibility.is_tolerance_sensitive:
            return True
        exact_rule = convert_to_exact_rule(problem, rule)
        exact_priors = _FiniteSupportingPriors(convert_to_exact_problem(problem), exact_rule, True)
        point_masses = np.eye(len(problem.parameters), dtype=int).tolist()
        return any((prior in self) != (prior in exact_priors) for prior in point_masses)


@accepts(Model, TableLoss, SquaredLoss, PiecewiseLinearLoss)
def find_finite_supporting_priors(
    problem: FiniteProblem, rule: RuleLike
) -> SupportingPriors[Distribution]:
    """Build the lazy set of priors for which `rule` is Bayes."""
    rule = problem.rule(rule)
    problem = problem.match_mode(rule)
    return _FiniteSupportingPriors(problem, rule, problem.exact)
