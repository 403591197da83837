"""Bayes rules in a polynomial model, for every form of prior."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.closed_forms import has_pole, is_infinite, is_zero
from finitedecision.arithmetic.scalars import compare_numbers, convert_to_array, round_to_mode
from finitedecision.arithmetic.types import BoolArray, Real
from finitedecision.containers.base import Evidence
from finitedecision.containers.tables import Table
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.priors.densities import ProperPriorRequiredError
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.bayes.certificate import build_product_evidence
from finitedecision.solvers.bayes.function_risks import FunctionRisks, has_function_loss
from finitedecision.solvers.bayes.optimal_sets import (
    ActionIntervals,
    ActionSubsets,
    ActionVectors,
    OptimalSets,
)
from finitedecision.solvers.bayes.result import ProductBayesRules
from finitedecision.solvers.bayes.wording import (
    tabulate_generalized_actions,
    tabulate_posterior_risks,
)
lazy from finitedecision.solvers.bayes.joint_risks import (
    EstimationRisks,
    TableRisks,
    build_joint_risks,
    sum_risks,
)
lazy from finitedecision.solvers.bayes.polynomial_certificate import build_polynomial_evidence
lazy from finitedecision.solvers.bayes.tie_breaking import select_admissible_rule
lazy from finitedecision.solvers.posterior.joint import build_joint_measure


class _PolynomialBayesRules(ProductBayesRules):
    problem: PolynomialProblem

    @property
    def _are_all_admissible(self) -> bool:
        """Whether every Bayes rule is known to be admissible."""
        return self.unique

    def _select_rule(self) -> Rule:
        if self.count != math.inf and self._are_all_admissible:
            return next(iter(self))
        return select_admissible_rule(self.problem, self.optimal_sets)

    def admissible_rules(self) -> Iterator[Rule]:
        self._require_proper_prior()
        if self.count in (0, math.inf) or self._are_all_admissible:
            return iter(self)
        raise UnsupportedError(
            f"on Θ = {self.problem.parameters}, the admissible rules among these ties are not "
            "listed: use .rule, which is admissible, or call admissibility() on each Bayes rule"
        )

    def _build_evidence(self) -> Evidence:
        return build_polynomial_evidence(self)


@dataclass(frozen=True, eq=False, repr=False)
class DiscretePriorBayesRules(_PolynomialBayesRules):
    """The Bayes rules of a discrete prior, which are those of the problem on its points."""

    problem: PolynomialProblem
    finite_bayes: ProductBayesRules

    @property
    def optimal_sets(self) -> OptimalSets:
        return self.finite_bayes.optimal_sets

    @property
    def risk(self) -> Real:
        return self.finite_bayes.risk

    @property
    def predictive_mask(self) -> BoolArray:
        return self.finite_bayes.predictive_mask

    def posterior_risks(self) -> Table:
        return self.finite_bayes.posterior_risks()

    def __contains__(self, rule: RuleLike) -> bool:
        return rule in self.finite_bayes

    def _build_evidence(self) -> Evidence:
        if isinstance(self.problem.model, Binomial) and not self.problem.loss.action_bounds:
            with suppress(UnsupportedError):  # The short form states only polynomial losses.
                return build_product_evidence(self)
        return super()._build_evidence()


@dataclass(frozen=True, eq=False, repr=False)
class _IntegralBayesRules(_PolynomialBayesRules):
    """The Bayes rules of a prior whose posterior risks are integrals."""

    problem: PolynomialProblem
    risks: TableRisks | EstimationRisks | FunctionRisks

    @cached_property
    def predictive_mask(self) -> BoolArray:
        return np.array([not is_zero(mass) for mass in self.risks.joint.masses])

    @cached_property
    def _has_infinite_risk(self) -> bool:
        risks = self.risks
        if isinstance(risks, TableRisks):
            return any(all(map(is_infinite, row)) for row in zip(*risks.columns, strict=True))
        if isinstance(risks, FunctionRisks):
            return False
        pairs = zip(risks.minimizers, risks.total_weights, strict=True)
        return any(endpoints is None and not is_zero(weight) for endpoints, weight in pairs)

    @cached_property
    def risk(self) -> Real:
        self._require_proper_prior()
        if self._has_infinite_risk:
            return math.inf
        if self.exact:
            return sum_risks(self.risks.minima)
        return math.fsum(map(float, self._minima))

    @cached_property
    def _minima(self) -> list[Real]:
        """The least integral at each outcome. In float mode, no exact comparison is made."""
        if self.exact or not isinstance(self.risks, TableRisks):
            return list(self.risks.minima)
        return [min(row, key=float) for row in zip(*self.risks.columns, strict=True)]

    def _compute_posterior_risk(self, outcome_index: int, integral: Real) -> Real:
        mass = self.risks.joint.masses[outcome_index]
        is_scaled = not (is_zero(mass) or has_pole(mass) or is_infinite(integral))
        return round_to_mode(integral / mass if is_scaled else integral, self.exact)

    def _find_action_subsets(self, risks: TableRisks) -> ActionSubsets:
        mask = np.ones((len(self.problem.outcomes), len(risks.columns)), dtype=bool)
        for x, row in enumerate(
            () if self._has_infinite_risk else zip(*risks.columns, strict=True)
        ):
            values = row if self.exact else [self._compute_posterior_risk(x, v) for v in row]
            least = self._minima[x] if self.exact else min(values)
            tolerance = self.problem.tolerance
            mask[x] = [v is least or not compare_numbers(v, least, tolerance) for v in values]
        return ActionSubsets(self.problem.outcomes, risks.loss.actions, mask)

    def _find_action_intervals(
        self, risks: EstimationRisks | FunctionRisks, axis: int
    ) -> ActionIntervals:
        pairs = [None if self._has_infinite_risk else endpoints for endpoints in risks.minimizers]
        lows, highs = (
            convert_to_array(
                (endpoints[k][axis] if endpoints else Fraction(0) for endpoints in pairs),
                self.exact,
            )
            for k in (0, 1)
        )
        margins = None if self.exact else self.problem.tolerance * np.maximum(abs(lows), abs(highs))
        is_unconstrained = np.array([endpoints is None for endpoints in pairs])
        sets = ActionIntervals(self.problem.outcomes, lows, highs, is_unconstrained, margins)
        return sets.clip(risks.loss.action_bounds)

    @cached_property
    def optimal_sets(self) -> OptimalSets:
        if isinstance(risks := self.risks, TableRisks):
            return self._find_action_subsets(risks)
        if (dimension := risks.loss.action_dimension) is None:
            return self._find_action_intervals(risks, 0)
        return ActionVectors(tuple(self._find_action_intervals(risks, i) for i in range(dimension)))

    @cached_property
    def _are_all_admissible(self) -> bool:
        """With a density on all of Θ, no rule is better on a piece of full dimension."""
        if self.unique or self._has_infinite_risk or not self.problem.actions:
            return self.unique
        cell, loss = self.risks.joint.cell, self.risks.loss
        components = (c for c in self.risks.joint.components if not c.fixed_coordinates)
        pieces = (loss.estimation or cast(TableRisks, self.risks).loss).pieces
        return any(c.cell.vertices == cell.vertices for c in components) and all(
            piece.cell.affine_dimension == cell.dimension for piece in pieces
        )

    def _select_rule(self) -> Rule:
        sets = self.optimal_sets
        if isinstance(self.risks, FunctionRisks) and isinstance(sets, ActionIntervals):
            return sets.project_actions([None] * len(sets.outcomes))
        return super()._select_rule()

    def __contains__(self, rule: RuleLike) -> bool:
        rule = self.problem.rule(rule)
        if self.exact and not rule.exact and not self.problem.actions:
            return rule in replace(self, problem=self.problem.match_mode(rule), exact=False)
        return rule in self.optimal_sets

    def posterior_risks(self) -> Table:
        def compute_risk(x: int, action_index: int) -> Real:
            risks = self.risks
            row = risks.columns[action_index] if isinstance(risks, TableRisks) else risks.minima
            return self._compute_posterior_risk(x, row[x])

        if self.is_generalized:
            return tabulate_generalized_actions(self)
        return tabulate_posterior_risks(
            self, compute_risk, has_infinite_risk=self._has_infinite_risk
        )


def integrate_bayes_rules(problem: PolynomialProblem, prior: Prior) -> ProductBayesRules:
    """Find the Bayes rules of a parsed `prior` by integration."""
    joint, loss = build_joint_measure(problem.model, prior), problem.loss
    risks = (
        FunctionRisks(joint, loss) if has_function_loss(loss) else build_joint_risks(joint, loss)
    )
    bayes = _IntegralBayesRules(problem, prior, problem.exact, risks)
    if bayes.is_generalized and bayes._has_infinite_risk:
        raise ProperPriorRequiredError(
            f"at some outcome, every action has an infinite integral of its loss under "
            f"{prior.inline()}, so that prior determines no rule: use a proper prior"
        )
    _ = bayes.optimal_sets  # Any refusal is raised by this call, and not by a later attribute.
    return bayes
