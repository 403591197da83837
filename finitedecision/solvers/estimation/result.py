"""The results of `is_complete` and `unbiased_estimators`."""

from dataclasses import dataclass, field
from typing import NamedTuple

from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.scalars import compute_signs, convert_to_array, is_exact
from finitedecision.arithmetic.types import IndexArray, Label, NumberArray
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.vectors import Vector
from finitedecision.polynomials.formulas import Formula
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike, read_rule
from finitedecision.solvers.estimation.certificate import (
    build_completeness_evidence,
    build_estimators_evidence,
)
from finitedecision.solvers.estimation.wording import explain_completeness, explain_estimators
from finitedecision.solvers.sufficiency.partitions import FiniteOutcomeModel, reduce_groups


@dataclass(frozen=True, eq=False, repr=False)
class Completeness(Result):
    """Whether a statistic is complete."""

    model: FiniteOutcomeModel
    function: Vector | None
    """A function of the statistic that has mean 0 at every θ and is not 0 a.s. P_Θ, or None."""
    rank: int
    """The rank of the likelihood of the statistic."""
    exact: bool
    _has_uncertain_rank: bool
    group_ids: IndexArray
    """For each outcome, the index of its value of the statistic."""

    @property
    def complete(self) -> bool:
        """Whether every function of the statistic with mean 0 at every θ is 0 a.s. P_Θ."""
        return self.function is None

    def __bool__(self) -> bool:
        return self.complete

    def _is_tolerance_sensitive(self) -> bool:
        return self._has_uncertain_rank

    def _build_evidence(self) -> Evidence:
        return build_completeness_evidence(self.model, self.group_ids, self.function)

    build_explanation = explain_completeness


class UmvuCounterexample(NamedTuple):
    """Two unbiased estimators that show that none has uniformly minimum variance (UMVU).

    Only `rule` minimises the variance averaged over `prior`, but `rival` has a smaller variance at
    `parameter`.
    """

    rule: Rule
    rival: Rule
    parameter: Label
    prior: Distribution


def _are_estimates_close(actual: NumberArray, expected: NumberArray, tolerance: float) -> bool:
    """Return whether the arrays are equal; floats within `tolerance` times the largest entry."""
    scale = 0 if is_exact(expected) else abs(expected).max()
    return not compute_signs(actual - expected, scale, tolerance).any()


@dataclass(frozen=True, eq=False, repr=False)
class UnbiasedEstimators(Result):
    """The unbiased estimators of a target: `rule`, plus any linear combination of `basis`.

    This class covers a complete model, which has at most one. Subclasses cover the others.
    """

    model: FiniteOutcomeModel
    target: Vector | Polynomial | Formula
    rule: Rule | None
    """One member, which is 0 at the null outcomes; None if there is no member."""
    obstruction: Vector | None
    """If there is no member, weights c with Σ c(θ)·P_θ = 0 and Σ c(θ)·g(θ) ≠ 0."""
    exact: bool
    _target_function: RationalFunction | None = field(default=None, kw_only=True)
    """On a continuous Θ, the target if it is a ratio of polynomials."""

    def __bool__(self) -> bool:
        return self.rule is not None

    @property
    def dimension(self) -> int:
        """The dimension of the space of unbiased estimators of zero, a.s. P_Θ."""
        return 0

    @property
    def basis(self) -> tuple[Vector, ...]:
        """A basis of the unbiased estimators of zero, a.s. P_Θ."""
        return ()

    @property
    def unique(self) -> bool:
        """Whether there is exactly one member, a.s. P_Θ."""
        return bool(self) and not self.dimension

    @property
    def umvu(self) -> Rule | None:
        """The member with the minimum variance at every θ, or None."""
        return self.rule

    @property
    def counterexample(self) -> UmvuCounterexample | None:
        """If there are members but none is UMVU, two members that show it; otherwise None."""
        return None

    @property
    def _is_counterexample_expensive(self) -> bool:
        """Whether `counterexample` is too expensive to compute for printing."""
        return False

    def _read_estimator(self, rule: object) -> Rule:
        outcomes, force_exact = self.model.outcomes, self.model.force_exact
        return read_rule(rule, outcomes, None, has_real_actions=True, force_exact=force_exact)

    def _is_unbiased(self, means: NumberArray, tolerance: float) -> bool:
        """Return whether an estimator whose mean action at each outcome is `means` is a member."""
        assert self.rule is not None
        return _are_estimates_close(means, convert_to_array(self.rule, is_exact(means)), tolerance)

    def __contains__(self, rule: object) -> bool:
        rule = self._read_estimator(rule)
        exact = self.exact and rule.exact
        outcome_indices, action_indices, probabilities = rule.list_entries(exact)
        terms = probabilities * convert_to_array(rule.actions, exact)[action_indices]
        means = reduce_groups(outcome_indices, terms)
        return bool(self) and self._is_unbiased(means, self.model.match_mode(rule).tolerance)

    def is_umvu(self, rule: RuleLike) -> bool:
        """Return whether `rule` is the UMVU estimator, a.s. P_Θ."""
        rule, support_mask = self._read_estimator(rule), self.model.support_mask
        if self.umvu is None or support_mask[list(rule.mixtures)].any():
            return False
        exact = self.exact and rule.exact
        actual = convert_to_array(rule.actions, exact)[rule.action_indices[support_mask]]
        expected = convert_to_array(self.umvu, exact)[support_mask]
        return _are_estimates_close(actual, expected, self.model.match_mode(rule).tolerance)

    def _build_evidence(self) -> Evidence:
        return build_estimators_evidence(self, self._target_function)

    def build_explanation(self) -> list[Block]:
        return explain_estimators(self, omit_counterexample=self._is_counterexample_expensive)
