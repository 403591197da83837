"""Comparison of two risk functions on a finite Θ."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import FiniteProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.dominance.float_signs import compute_float_signs
from finitedecision.solvers.dominance.result import Comparison
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_risk_vector


@dataclass(frozen=True, eq=False, repr=False)
class _FiniteComparison(Comparison[Vector, Labels]):
    problem: FiniteProblem
    a: Rule
    b: Rule
    has_uncertain_sign: bool

    @cached_property
    def risks(self) -> tuple[Vector, Vector]:
        return compute_risk_vector(self.problem, self.a), compute_risk_vector(self.problem, self.b)

    @cached_property
    def difference(self) -> Vector:
        risk_a, risk_b = (risk.array for risk in self.risks)
        is_finite = (risk_a != math.inf) & (risk_b != math.inf)
        values = make_constant_array(len(risk_a), 0, self.exact)
        values[is_finite] = risk_a[is_finite] - risk_b[is_finite]
        values[~is_finite & (risk_a > risk_b)] = math.inf
        values[~is_finite & (risk_a < risk_b)] = -math.inf
        return Vector(self.problem.parameters, values, "difference").attach_precision(self)

    def _is_tolerance_sensitive(self) -> bool:
        return self.has_uncertain_sign


@accepts(Model)
def compare_finite_risks(
    problem: FiniteProblem, a: RuleLike, b: RuleLike
) -> Comparison[Vector, Labels]:
    """Compare the risks of `a` and `b` at every parameter."""
    a, b = problem.rule(a, "rule a"), problem.rule(b, "rule b")
    problem = problem.match_mode(a, b)
    if not problem.exact:
        signs, is_uncertain = compute_float_signs(problem, a, b)
    else:
        pairs = zip(compute_risk_vector(problem, a), compute_risk_vector(problem, b), strict=True)
        signs = np.array([(r > s) - (r < s) for r, s in pairs], dtype=np.int8)
        is_uncertain = np.array(False)
    better_at, worse_at = map(problem.parameters.select_by_mask, (signs < 0, signs > 0))
    has_uncertain_sign = bool(is_uncertain.any())
    return _FiniteComparison(problem, a, b, better_at, worse_at, problem.exact, has_uncertain_sign)
