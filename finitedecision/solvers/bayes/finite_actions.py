"""Bayes rules on a finite Θ with finitely many actions."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import (
    convert_to_array,
    convert_to_exact_array,
    divide_arrays,
    divide_numbers,
)
from finitedecision.arithmetic.types import BoolArray, Number, NumberArray, Real
from finitedecision.containers.tables import Table
from finitedecision.errors import UnsupportedError
from finitedecision.problem.binary import convert_to_exact_problem
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import FiniteProblem, Problem, has_finite_loss
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.enumeration import enumerate_admissible_within
from finitedecision.solvers.admissibility.finite_actions import decide_among_all_rules
from finitedecision.solvers.bayes.optimal_sets import ActionSubsets
from finitedecision.solvers.bayes.result import ProductBayesRules
from finitedecision.solvers.risk.best_actions import (
    FiniteActionLoss,
    compute_infinite_risk_mask,
    compute_support_mask,
    find_optimal_actions,
    find_undominated_actions,
)
lazy from finitedecision.solvers.bayes.wording import tabulate_posterior_risks

_MAX_EXACT_LOGS = 500
"""The number of logarithms in a posterior risk of KL loss above which it is shown as a float."""


class FiniteBayesRules(ProductBayesRules):
    """The base class of the Bayes rules on a finite Θ."""

    problem: FiniteProblem
    prior: Distribution

    @cached_property
    def _weights(self) -> NumberArray:
        weights = self.prior.array
        return weights if self.prior.exact == self.exact else convert_to_array(weights, self.exact)

    @cached_property
    def predictive_mask(self) -> BoolArray:
        return compute_support_mask(self.problem.model.matrix, self._weights)


class FiniteActionBayesRules(FiniteBayesRules):
    """The Bayes rules of a table of losses, or of KL loss."""

    problem: Problem[Model, FiniteActionLoss]

    @cached_property
    def _has_infinite_risk(self) -> bool:
        """Whether every rule has infinite Bayes risk."""
        likelihood, loss = self.problem.model.matrix, self.problem.loss
        if not loss.has_infinity:
            return False
        is_infinite = compute_infinite_risk_mask(likelihood, loss, self._weights.astype(bool))
        return bool(is_infinite.all(axis=1).any())

    @cached_property
    def optimal_sets(self) -> ActionSubsets:
        problem, loss = self.problem, self.problem.loss
        if self._has_infinite_risk:
            mask = np.ones((len(problem.outcomes), len(loss.actions)), dtype=bool)
        else:
            likelihood, tolerance = problem.model.matrix, problem.tolerance
            mask = find_optimal_actions(likelihood, loss, self._weights, tolerance=tolerance)
        mask.flags.writeable = False
        return ActionSubsets(problem.outcomes, loss.actions, mask)

    @cached_property
    def _first_rule(self) -> Rule:
        """The rule that takes the first optimal action at each outcome."""
        sets = self.optimal_sets
        return Rule(sets.outcomes, sets.actions, sets.mask.argmax(axis=1))

    def _select_rule(self) -> Rule:
        if self.unique:
            return self._first_rule
        problem, mask = self.problem, self.optimal_sets.mask
        if not self.exact:  # Break ties as in exact mode.
            problem = convert_to_exact_problem(problem)
            if not self._has_infinite_risk:
                weights = convert_to_exact_array(self.prior.array)
                mask = find_optimal_actions(problem.model.matrix, problem.loss, weights, mask)
        action_indices = find_undominated_actions(problem.model.matrix, problem.loss, mask)
        return Rule(self.problem.outcomes, self.problem.actions, action_indices)

    @cached_property
    def risk(self) -> Real:
        if self._has_infinite_risk:
            return math.inf
        likelihood, loss = self.problem.model.matrix, self.problem.loss
        return loss.compute_bayes_risk(likelihood, self._first_rule, self._weights)

    def admissible_rules(self) -> Iterator[Rule]:
        if self.unique:
            return iter(self)
        if not has_finite_loss(self.problem, TableLoss):
            raise UnsupportedError(
                "KL losses are irrational, so admissibility requires float mode: give the model "
                "exact=False"
            )
        rules = enumerate_admissible_within(self.problem, self.optimal_sets.mask)
        if self.exact:
            return rules
        # A rule that is Bayes only within the tolerance can be dominated by one that is not Bayes.
        problem = convert_to_exact_problem(self.problem)
        return (r for r in rules if decide_among_all_rules(problem, r).dominating_rule is None)

    def posterior_risks(self) -> Table:
        likelihood, loss = self.problem.model.matrix, self.problem.loss
        is_rounded = isinstance(loss, KLLoss) and likelihood.numerators.size > _MAX_EXACT_LOGS
        get_float_loss = cache(loss.convert_to_float_mode)

        @cache
        def compute_joint(outcome_index: int) -> NumberArray:
            column = likelihood.select_columns([outcome_index])
            return column.compute_scaled_joint(self._weights)[:, 0]

        def compute_risk(outcome_index: int, action_index: int) -> Real:
            masses = compute_joint(outcome_index)
            if loss.infinity_mask[masses.astype(bool), action_index].any():
                return math.inf
            if is_rounded:
                losses = get_float_loss().matrix.numerators[:, action_index]
                return float(divide_arrays(masses, masses.sum()).astype(float) @ losses)
            if isinstance(loss, KLLoss):
                posterior = Matrix(masses[:, None], np.full(len(masses), masses.sum(), object))
                rows = np.arange(len(masses))
                return loss.compute_weighted_sum(posterior, rows, np.array([action_index]))
            loss_sum = loss.matrix.select_columns([action_index]).combine_rows(masses)
            denominator = loss_sum.denominators[0] * masses.sum()
            return cast("Number", divide_numbers(loss_sum.numerators[0, 0], denominator))

        return tabulate_posterior_risks(
            self, compute_risk, is_rounded=is_rounded, has_infinite_risk=self._has_infinite_risk
        )
