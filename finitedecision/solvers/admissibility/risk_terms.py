"""The risks of the non-randomised rules as sums of integer terms, in the form of a search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.denominators import clear_denominators, compute_lcm
from finitedecision.arithmetic.matrix import bound_magnitude
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import BoolArray, IndexArray, Number, NumberArray, ObjectArray
from finitedecision.optimize.branch_and_bound import MAX_MACHINE_INTEGER, ChoiceSearch
from finitedecision.optimize.choices import ProofNode
from finitedecision.problem.problem import TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.risk.best_actions import compute_infinite_risk_mask


class Constraints(NamedTuple):
    """The arguments of `ChoiceSearch`: a row of `terms` for each allowed outcome and action."""

    terms: NumberArray
    factors: ObjectArray

    def append_column(self, column: NumberArray, factor: int) -> Constraints:
        """Return these constraints and one more."""
        factors = np.array([*self.factors, factor], dtype=object)
        return Constraints(np.column_stack([self.terms, column]), factors)

    def append_total(self, *, is_exact: bool) -> Constraints:
        """Append the sum of the columns, or unless `is_exact` a positive combination near it."""
        unit = 1 if is_exact else self.factors.min()
        terms, weights = self.terms, self.factors // unit
        max_term = MAX_MACHINE_INTEGER // (2 * len(terms) * weights.sum())
        if terms.dtype != object and int(abs(terms).max()) < max_term:
            weights = weights.astype(np.int64)
        return self.append_column(terms @ weights, unit)


@dataclass(frozen=True, eq=False)
class RiskTerms:
    """The terms P_θ(x)·L(θ, a) of an exact problem on `parameter_mask`, over one denominator."""

    problem: TableProblem
    parameter_mask: BoolArray
    action_mask: BoolArray | bool = True

    @cached_property
    def entry_mask(self) -> BoolArray:
        """By outcome and action, whether `action_mask` holds and the terms are finite."""
        likelihood, loss = self.problem.model.matrix, self.problem.loss
        return ~compute_infinite_risk_mask(likelihood, loss, self.parameter_mask) & self.action_mask

    @cached_property
    def group_sizes(self) -> IndexArray:
        """The number of allowed actions at each outcome."""
        return np.asarray(self.entry_mask.sum(axis=1))

    @cached_property
    def row_layout(self) -> tuple[IndexArray, IndexArray]:
        """The action of each row of the stacked `numerators`, and each outcome's first row."""
        counts = self.group_sizes
        return np.nonzero(self.entry_mask)[1], counts.cumsum() - counts

    @cached_property
    def _factors(self) -> tuple[NumberArray, NumberArray, ObjectArray, int]:
        """The integer factors of the terms by outcome, action and parameter; the denominator."""
        cell_count = self.entry_mask.size * int(self.parameter_mask.sum())
        limits.require_within_limit(
            cell_count, limits.CELLS, "parameters × outcomes × actions of a search"
        )
        likelihood, losses = (
            matrix.select_rows(self.parameter_mask).convert_to_exact()
            for matrix in (self.problem.model.matrix, self.problem.loss.matrix)
        )
        denominators = likelihood.denominators * losses.denominators
        denominator, loss_numerators = compute_lcm(set(denominators)), losses.compact_numerators
        max_loss = bound_magnitude(loss_numerators) or 1
        max_sum = max(map(sum, likelihood.compact_numerators.tolist())) * max_loss
        dtype = np.int64 if 2 * max_sum < MAX_MACHINE_INTEGER else object
        outcome_factors = likelihood.compact_numerators.T.astype(dtype)
        action_factors = loss_numerators.T.astype(dtype)
        return outcome_factors, action_factors, denominator // denominators, denominator

    @cached_property
    def products(self) -> NumberArray:
        """A row for each entry of `entry_mask`. Its numerators are that row times `factors`."""
        outcomes, actions = np.nonzero(self.entry_mask)
        return np.asarray(self._factors[0][outcomes] * self._factors[1][actions])

    @property
    def factors(self) -> ObjectArray:
        """The factor of each parameter in `numerators`."""
        return self._factors[2]

    @cached_property
    def numerators(self) -> list[ObjectArray]:
        """For each outcome, a row of numerators by parameter for each allowed action."""
        return np.split(self.products * self.factors, self.row_layout[1][1:])

    @property
    def denominator(self) -> int:
        """The denominator of all `numerators`."""
        return self._factors[3]

    def make_rule(self, row_indices: Sequence[int] | IndexArray) -> Rule:
        """Build the rule that takes, at each outcome, the action of that row of `numerators`."""
        actions, starts = self.row_layout
        action_indices = actions[starts + np.array(row_indices)]
        return Rule(self.problem.outcomes, self.problem.loss.actions, action_indices)

    def compute_max_numerator(self, bound: Number, scale: int, *, strict: bool) -> int:
        """Return the largest numerator at most, or if `strict` below, `bound` · `scale`."""
        scaled_bound = Fraction(bound) * self.denominator * scale
        return math.ceil(scaled_bound) - 1 if strict else math.floor(scaled_bound)

    def create_search(
        self, constraints: Constraints, upper_bounds: Sequence[int], proof: ProofNode | None = None
    ) -> ChoiceSearch:
        """Return a search for rules within `upper_bounds`. `make_rule` reads a solution."""
        terms, factors = constraints
        return ChoiceSearch(terms, self.group_sizes, upper_bounds, proof, factors)

    def find_other_rule(
        self, constraints: Constraints, upper_bounds: Sequence[int], excluded_rule: Rule
    ) -> Rule | None:
        """Find a solution that differs from `excluded_rule` at an outcome that can occur."""
        outcomes, actions = np.nonzero(self.entry_mask)
        support = self.problem.model.support_mask
        # An extra column counts the outcomes with equal actions.
        is_equal = (excluded_rule.action_indices[outcomes] == actions) & support[outcomes]
        constraints = constraints.append_column(is_equal.astype(np.int64), 1)
        search = self.create_search(constraints, [*upper_bounds, int(support.sum()) - 1])
        return next(map(self.make_rule, search.generate_solutions()), None)

    def compute_excess(
        self, rule: Rule, finite_mask: BoolArray, tolerance: float = 0
    ) -> Constraints:
        """Subtract the terms of `rule` from those of each entry, on `finite_mask`.

        A nonzero difference is then lowered by `tolerance`, relative to its two terms.
        """
        columns, (outcomes, actions) = finite_mask[self.parameter_mask], np.nonzero(self.entry_mask)
        likelihood, losses = (array[:, columns] for array in self._factors[:2])
        if rule.randomized or tolerance:
            rule_outcomes, rule_actions, probabilities = rule.list_entries(True)
            weights, denominator = clear_denominators(
                convert_to_array(map(Fraction, probabilities), True)
            )
            rule_losses = np.zeros(likelihood.shape, dtype=object)
            np.add.at(rule_losses, rule_outcomes, losses[rule_actions] * weights[:, None])
            losses = losses.astype(object) * denominator
        else:
            rule_losses = losses[rule.action_indices]
        likelihood, rule_losses = likelihood[outcomes], rule_losses[outcomes]
        losses, factors = losses[actions], self.factors[columns]
        excess = likelihood * (losses - rule_losses)
        if tolerance:
            magnitudes = likelihood * factors * (abs(losses) + abs(rule_losses))
            margins = magnitudes // round(2 / tolerance) * excess.astype(bool)
            return Constraints(excess * factors - margins, np.ones_like(factors))
        return Constraints(excess, factors)
