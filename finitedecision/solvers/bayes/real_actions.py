"""Bayes rules on a finite Θ with real actions: posterior means and posterior quantiles."""

import math
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import BoolArray, FloatArray, Number, NumberArray, Real
from finitedecision.containers.tables import Table
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem, RealActionProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.problem.rules.vector import VectorRule
from finitedecision.solvers.bayes.averages import compute_expected_loss
from finitedecision.solvers.bayes.finite_actions import FiniteActionBayesRules, FiniteBayesRules
from finitedecision.solvers.bayes.optimal_sets import ActionIntervals, ActionVectors
from finitedecision.solvers.bayes.wording import tabulate_posterior_risks
from finitedecision.solvers.posterior.finite import compute_posterior
from finitedecision.solvers.risk.best_actions import compute_support_mask
from finitedecision.solvers.risk.posterior_means import (
    compute_posterior_mean_risk,
    compute_posterior_means,
    compute_stepwise_means,
)

_ROUNDING_ERROR = 2 * math.ulp(1.0)


class _RealActionBayesRules(FiniteBayesRules):
    @cached_property
    def _is_unconstrained(self) -> BoolArray:
        """The mask of the null outcomes, and of those where the loss has weight 0 a.s."""
        weights = self._weights * cast(RealActionLoss, self.problem.loss).weights
        return ~compute_support_mask(self.problem.model.matrix, weights)

    @cached_property
    def _limit_rule(self) -> Rule:
        """A Bayes rule in the closure of the actions."""
        return self.rule

    def __contains__(self, rule: RuleLike) -> bool:
        rule = self.problem.rule(rule)
        if self.exact and not rule.exact:
            return rule in replace(self, problem=self.problem.match_mode(rule), exact=False)
        return rule in self.optimal_sets

    def posterior_risks(self) -> Table:
        def compute_risk(outcome_index: int, _: int) -> Real:
            rule, outcome = self._limit_rule, self.problem.outcomes.select_by_index([outcome_index])
            action = type(rule)(outcome, rule.actions, rule.action_indices[[outcome_index]])
            posterior = compute_posterior(self.problem.model, self.prior, outcome[0])
            return compute_expected_loss(self.problem, posterior, action)

        return tabulate_posterior_risks(self, compute_risk)


class MeanBayesRules(_RealActionBayesRules):
    """The Bayes rules of squared error."""

    problem: RealActionProblem

    @cached_property
    def _scales(self) -> FloatArray:
        """The posterior mean of |g|, to which the rounding error of a float mean is relative."""
        problem = self.problem
        loss = replace(problem.loss, targets=abs(problem.loss.targets))
        outcomes, scales = compute_posterior_means(problem.model.matrix, loss, self._weights)
        return np.bincount(outcomes, scales, len(problem.outcomes)).astype(float)

    @cached_property
    def _means(self) -> NumberArray:
        means = compute_stepwise_means(self.problem.model.matrix, self.problem.loss, self._weights)
        if not self.exact:  # A mean within its own rounding error of 0 has no correct digit.
            is_noise = abs(means) <= self._scales * _ROUNDING_ERROR
            means = np.where(is_noise, 0.0, means)
        return means

    @cached_property
    def optimal_sets(self) -> ActionIntervals:
        problem, means = self.problem, self._means
        margins = None if self.exact else problem.tolerance * self._scales
        return ActionIntervals(problem.outcomes, means, means, self._is_unconstrained, margins)

    def _select_rule(self) -> Rule:
        return Rule.from_real_actions(self.problem.outcomes, self._means)

    @cached_property
    def risk(self) -> Real:
        problem = self.problem
        return compute_posterior_mean_risk(problem.model.matrix, problem.loss, self._weights)

    def _is_tolerance_sensitive(self) -> bool:
        return False


class QuantileBayesRules(_RealActionBayesRules):
    """The Bayes rules of absolute or quantile loss. The endpoints are values of g(θ)."""

    problem: Problem[Model, PiecewiseLinearLoss]

    @cached_property
    def _knot_rules(self) -> FiniteActionBayesRules:
        problem = Problem.from_parts(self.problem.model, self.problem.loss.knot_table)
        return FiniteActionBayesRules(problem, self.prior, self.exact)

    @cached_property
    def _knots(self) -> NumberArray:
        return convert_to_array(self._knot_rules.problem.loss.actions, self.exact)

    @cached_property
    def optimal_sets(self) -> ActionIntervals:
        mask = self._knot_rules.optimal_sets.mask
        lows = self._knots[mask.argmax(axis=1)]
        highs = self._knots[::-1][mask[:, ::-1].argmax(axis=1)]
        margins = None if self.exact else self.problem.tolerance * np.maximum(abs(lows), abs(highs))
        return ActionIntervals(self.problem.outcomes, lows, highs, self._is_unconstrained, margins)

    def _select_rule(self) -> Rule:
        actions = self._knots[self._knot_rules.rule.action_indices]
        return Rule.from_real_actions(self.problem.outcomes, actions)

    @property
    def risk(self) -> Real:
        return self._knot_rules.risk


class ClippedBayesRules(_RealActionBayesRules):
    """The Bayes rules in an interval of actions. The loss is convex, so they are projections."""

    problem: Problem[Model, IntervalActionLoss]

    @cached_property
    def _unbounded(self) -> MeanBayesRules | QuantileBayesRules:
        problem = Problem.from_parts(self.problem.model, self.problem.loss.unbounded)
        rules_class = (
            QuantileBayesRules if isinstance(problem.loss, PiecewiseLinearLoss) else MeanBayesRules
        )
        return rules_class(problem, self.prior, self.exact)

    @cached_property
    def optimal_sets(self) -> ActionIntervals:
        return self._unbounded.optimal_sets.clip(self.problem.loss.action_bounds)

    def _select_rule(self) -> Rule:
        return self.optimal_sets.project_actions(list(self._unbounded.rule))

    @cached_property
    def _limit_rule(self) -> Rule:
        return Rule.from_real_actions(self.problem.outcomes, self.optimal_sets.lows)

    @cached_property
    def risk(self) -> Real:
        problem = self.problem
        return problem.loss.compute_bayes_risk(
            problem.model.matrix, self._limit_rule, self._weights
        )

    def _is_tolerance_sensitive(self) -> bool:
        return not self.exists or self._unbounded._is_tolerance_sensitive()


class VectorBayesRules(_RealActionBayesRules):
    """The Bayes rules of squared error for a tuple-valued target, one coordinate at a time."""

    problem: Problem[Model, VectorSquaredLoss]

    @cached_property
    def _coordinates(self) -> list[MeanBayesRules]:
        problems = (
            Problem.from_parts(self.problem.model, c) for c in self.problem.loss.coordinates
        )
        return [MeanBayesRules(problem, self.prior, self.exact) for problem in problems]

    @cached_property
    def optimal_sets(self) -> ActionVectors:
        return ActionVectors(tuple(bayes.optimal_sets for bayes in self._coordinates))

    def _select_rule(self) -> Rule:
        vectors = zip(*(bayes.rule for bayes in self._coordinates), strict=True)
        return VectorRule.from_vectors(self.problem.outcomes, list(vectors))

    @cached_property
    def risk(self) -> Real:
        return sum_numbers([cast(Number, bayes.risk) for bayes in self._coordinates])

    def _is_tolerance_sensitive(self) -> bool:
        return False
