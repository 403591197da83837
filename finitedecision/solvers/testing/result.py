"""The result of `most_powerful_test`."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import Label, Number, ObjectArray
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.vectors import Vector
from finitedecision.problem.binary import convert_to_exact_model
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.constrained.program import Optimum
from finitedecision.solvers.constrained.result import collect_weights, make_rule
from finitedecision.solvers.constrained.subsets import Subset, get_entire_space
from finitedecision.solvers.risk.polynomial import compute_polynomial_risk_function
from finitedecision.solvers.risk.result import RiskFunction
from finitedecision.solvers.testing import certificate, wording
from finitedecision.solvers.testing.power import TEST_ACTIONS, build_rejection_loss
from finitedecision.solvers.testing.uniformity import Uniformity

_POWER_NAME = "P_θ(reject)"


class PowerConflict(NamedTuple):
    """Powers that tests of the class attain separately, and that no test attains together."""

    parameters: tuple[Label, ...]
    """Points of the alternative."""
    rules: tuple[Rule, ...]
    """A test of the class for each point."""
    powers: tuple[Number, ...]
    """The power of each test at its point."""
    mean_power_bound: Number
    """A bound on the mean power of every test at the points. It is below the mean of `powers`."""


@dataclass(frozen=True, eq=False, repr=False)
class MostPowerfulTest(Result):
    """A test of level `alpha` that maximises the minimum power. Action 1 of `rule` rejects."""

    model: Model | PolynomialModel
    null: Subset
    alternative: Subset
    level: Fraction
    among: RuleClass
    unbiased: bool
    exact: bool
    optimum: Optimum
    uniformity: Uniformity

    @property
    def alpha(self) -> Number:
        """The level."""
        return round_to_mode(self.level, self.exact)

    @property
    def _probabilities(self) -> ObjectArray:
        assert self.optimum.rule is not None
        return self.optimum.rule

    def _make_rule(self, optimum: Optimum) -> Rule:
        assert optimum.rule is not None
        return make_rule(self.model.outcomes, TEST_ACTIONS, optimum.rule, self.exact)

    @cached_property
    def rule(self) -> Rule:
        """The test."""
        return self._make_rule(self.optimum)

    @cached_property
    def rejection(self) -> Vector[Number]:
        """The probability of rejection at each outcome."""
        values = convert_to_array(map(Fraction, self._probabilities[:, 1]), self.exact)
        return Vector(self.model.outcomes, values, "P(reject | x)")

    @cached_property
    def power_function(self) -> Vector[Number] | PiecewisePolynomial | RiskFunction:
        """The probability of rejection under each parameter."""
        if isinstance(model := self.model, Model):
            powers = convert_to_exact_model(model).matrix.multiply_vector(self._probabilities[:, 1])
            return Vector(model.parameters, convert_to_array(powers, self.exact), _POWER_NAME)
        loss = build_rejection_loss(model, 1)
        assert isinstance(loss, PolynomialTableLoss)
        problem = Problem.from_parts(model, loss if self.exact else loss.convert_to_float_mode())
        return compute_polynomial_risk_function(problem, self.rule, _POWER_NAME)

    @property
    def power(self) -> Number:
        """The infimum of the power over the alternative, or a lower bound within the gap."""
        return round_to_mode(-self.optimum.value, self.exact)

    @property
    def power_bound(self) -> Number:
        """No test of the class has a least power above this."""
        return round_to_mode(-self.optimum.lower, self.exact)

    @cached_property
    def size(self) -> Number:
        """The supremum of the power over the null, or an upper bound within the gap."""
        program = self.optimum.program
        pieces = [
            i
            for i, constraint_index in enumerate(program.constraint_indices)
            if constraint_index == 0
        ]
        excess = min(program.bound_risks(self._probabilities, pieces).upper, Fraction(0))
        return round_to_mode(self.level + excess, self.exact)

    @cached_property
    def multipliers(self) -> Vector[Number]:
        """The Lagrange multipliers: the weights of the likelihoods that define the test.

        At a common limit point of the hypotheses, the entry is the sum of the two weights.
        """
        return collect_weights(self.optimum, [None, 0, 1], get_entire_space(self.model), self.exact)

    @property
    def is_ump(self) -> bool | None:
        """True if the test is uniformly most powerful in its class, False if none is, or None."""
        return self.uniformity.is_ump

    @cached_property
    def witness(self) -> PowerConflict | None:
        """Why no test of the class is uniformly most powerful, if `is_ump` is False."""
        is_ump, sites, candidate, optima, _ = self.uniformity
        if is_ump is not False:
            return None
        assert candidate.rule is not None
        program, index = candidate.program, len(optima) - 1
        risks: list[Number] = [*program.compute_risks(candidate.rule, sites)]
        rules = [self._make_rule(candidate)] * len(sites)
        risks[index], rules[index] = optima[index].value, self._make_rule(optima[index])
        return PowerConflict(
            tuple(map(program.get_parameter, sites)),
            tuple(rules),
            tuple(round_to_mode(-risk, self.exact) for risk in risks),
            round_to_mode(-candidate.lower, self.exact),
        )

    def _is_tolerance_sensitive(self) -> bool:
        """Return whether a difference of powers within the tolerance decided `is_ump`."""
        if self.is_ump is not False:
            return False
        _, sites, candidate, optima, _ = self.uniformity
        assert candidate.rule is not None
        (risk,) = candidate.program.compute_risks(candidate.rule, [sites[len(optima) - 1]])
        return risk - optima[-1].value <= Fraction(self.precision.tolerance) * abs(risk)

    def build_explanation(self) -> list[Block]:
        return wording.explain_test(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_evidence(self)
