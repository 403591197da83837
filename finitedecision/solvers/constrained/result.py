"""The result of `minimize_risk`."""

import math
import sys
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import Label, Number, ObjectArray
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.binary import convert_to_float_rule
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.constrained import certificate, wording
from finitedecision.solvers.constrained.constraints import RiskConstraint, TabularProblem
from finitedecision.solvers.constrained.program import Optimum
from finitedecision.solvers.constrained.subsets import Subset, get_entire_space
from finitedecision.solvers.exchange.rounding import convert_to_rule


class DerivativeMultiplier(NamedTuple):
    """The multiplier of the derivative of a constraint's risk, where two constraints meet."""

    constraint_index: int
    parameter: Label
    direction: Point
    weight: Number


def make_rule(outcomes: Labels, actions: Labels, probabilities: ObjectArray, exact: bool) -> Rule:
    """Return the rule with the exact `probabilities`, rounded to floats unless `exact`."""
    rule = convert_to_rule(outcomes, actions, probabilities)
    return rule if exact else convert_to_float_rule(rule)


def collect_weights(
    optimum: Optimum, constraint_indices: Collection[int | None], subset: Subset, exact: bool
) -> Vector[Number]:
    """Sum the weights of `constraint_indices` by θ. A finite `subset` has an entry per label."""
    program, totals = optimum.program, defaultdict[Label, Fraction](Fraction)
    if isinstance(subset, Labels):
        totals.update(dict.fromkeys(subset, Fraction(0)))
    for site in sorted(optimum.weights, key=lambda site: site.point):
        if program.constraint_indices[site.piece] in constraint_indices and not site.direction:
            totals[program.get_parameter(site)] += optimum.weights[site]
    # A likelihood ratio can exceed the range of floats.
    weights = (w if exact or w <= sys.float_info.max else math.inf for w in totals.values())
    labels = subset if isinstance(subset, Labels) else Labels(totals, "parameter")
    return Vector(labels, convert_to_array(weights, exact), "weight")


@dataclass(frozen=True, eq=False, repr=False)
class ConstrainedRule(Result):
    """The result of `minimize_risk`: the best rule that meets `constraints`, if there is one."""

    problem: TabularProblem
    prior: Prior | None
    """None if the objective is the worst risk."""
    constraints: tuple[RiskConstraint, ...]
    among: RuleClass
    exact: bool
    optimum: Optimum
    has_irrational_costs: bool
    is_relaxed: bool
    """In float mode, whether the constraints can be met only within the tolerance."""

    @property
    def feasible(self) -> bool:
        """Whether some rule of the class meets every constraint."""
        return self.optimum.rule is not None

    @cached_property
    def rule(self) -> Rule | None:
        """A rule that meets every constraint, or None if there is none."""
        if self.optimum.rule is None:
            return None
        outcomes, actions = self.problem.model.outcomes, self.problem.loss.actions
        return make_rule(outcomes, actions, self.optimum.rule, self.exact)

    @property
    def value(self) -> Number:
        """An upper bound on the objective of `rule`, or ∞ if there is no rule."""
        return round_to_mode(self.optimum.value, self.exact)

    @property
    def lower(self) -> Number:
        """No rule of the class that meets the constraints has an objective below this."""
        return round_to_mode(self.optimum.lower, self.exact)

    @cached_property
    def multipliers(self) -> tuple[Vector[Number], ...]:
        """For each constraint, its Lagrange multipliers by θ, among all rules."""
        return tuple(
            collect_weights(self.optimum, [index], constraint.parameters, self.exact)
            for index, constraint in enumerate(self.constraints)
        )

    @cached_property
    def derivative_multipliers(self) -> tuple[DerivativeMultiplier, ...]:
        """The further multipliers, where opposite constraints on a continuous Θ meet."""
        program = self.optimum.program
        return tuple(
            DerivativeMultiplier(
                constraint_index,
                program.get_parameter(site),
                site.direction,
                round_to_mode(w, self.exact),
            )
            for site, w in self.optimum.weights.items()
            if site.direction
            and (constraint_index := program.constraint_indices[site.piece]) is not None
        )

    @cached_property
    def least_favorable_prior(self) -> Vector[Number] | None:
        """For a finite worst risk, the weights of the objective that go with `multipliers`."""
        if self.prior is not None or self.optimum.lower == math.inf:
            return None
        return collect_weights(
            self.optimum, [None], get_entire_space(self.problem.model), self.exact
        )

    @property
    def witness(self) -> tuple[Vector[Number], ...] | None:
        """Weights of the constraints whose weighted sum every rule violates, as in `multipliers`.

        It is None if there is a rule, or if only a search shows that none is non-randomised.
        """
        return None if self.feasible or self.optimum.search_sites else self.multipliers

    def _is_tolerance_sensitive(self) -> bool:
        return self.is_relaxed

    def build_explanation(self) -> list[Block]:
        return wording.explain_constrained_rule(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_evidence(self)
