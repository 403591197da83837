"""Linear combinations of rules. The risk is linear in them."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.scalars import convert_to_array, make_constant_array
from finitedecision.arithmetic.types import IndexArray, NumberArray
from finitedecision.containers.labels import Labels
from finitedecision.problem.rules.finite import Action, Rule
from finitedecision.solvers.risk.finite import list_action_coordinates


class SignedRule(NamedTuple):
    """A linear combination of rules: parallel arrays of outcomes, actions and signed masses."""

    outcome_count: int
    actions: Labels
    outcome_indices: IndexArray
    action_indices: IndexArray
    masses: NumberArray

    @staticmethod
    def from_rule(rule: Rule, exact: bool = True) -> SignedRule:
        """Convert `rule`, with floats at their binary values unless `exact` is False."""
        outcomes, action_indices, masses = rule.list_entries(exact)
        if exact and not rule.exact:  # Float probabilities may not sum to exactly 1.
            masses = convert_to_array(map(Fraction, masses), True)
            totals = SignedRule(len(rule), rule.actions, outcomes, action_indices, masses)
            masses = masses / totals.sum_by_outcome(masses)[outcomes]
        return SignedRule(len(rule), rule.actions, outcomes, action_indices, masses)

    @property
    def exact(self) -> bool:
        """Whether the masses are rationals."""
        return bool(self.masses.dtype == object)

    def select_entries(self, mask: NumberArray) -> SignedRule:
        """Return the entries where `mask` is true."""
        return SignedRule(*self[:2], *(array[mask] for array in self[2:]))

    def add_rule(self, other: SignedRule, sign: int) -> SignedRule:
        """Return this plus `sign` times `other`, where `sign` is 1 or −1."""
        actions, other_indices = self.actions, other.action_indices
        if other.actions is not actions:
            indices = {key: index for index, key in enumerate(actions.keys)}
            positions = [indices.setdefault(key, len(indices)) for key in other.actions.keys]
            pairs = zip(other.actions, positions, strict=True)
            actions = Labels([*actions, *(a for a, i in pairs if i >= len(actions))], "action")
            other_indices = np.array(positions)[other_indices]
        return SignedRule(
            self.outcome_count,
            actions,
            np.concatenate([self.outcome_indices, other.outcome_indices]),
            np.concatenate([self.action_indices, other_indices]),
            np.concatenate([self.masses, other.masses if sign == 1 else -other.masses]),
        )

    def subtract_action(self, action: Action) -> SignedRule:
        """Return this minus the rule that always takes `action`."""
        count, index = self.outcome_count, self.actions.find_index(action)
        actions = Labels([action], "action") if index is None else self.actions
        indices, ones = np.full(count, index or 0), make_constant_array(count, 1, self.exact)
        return self.add_rule(SignedRule(count, actions, np.arange(count), indices, ones), -1)

    def sum_by_outcome(self, terms: NumberArray) -> NumberArray:
        """Add up `terms`, which has a number for each entry, by outcome."""
        sums = np.zeros(self.outcome_count, dtype=self.masses.dtype)
        if np.bincount(self.outcome_indices, minlength=1).max() > 1:
            np.add.at(sums, self.outcome_indices, terms)
        else:
            sums[self.outcome_indices] = terms
        return sums

    def compute_mean(self, values: NumberArray) -> NumberArray:
        """Return Σ mass·`values`[action] at each outcome."""
        terms = values[self.action_indices]
        return self.sum_by_outcome(terms if (self.masses == 1).all() else self.masses * terms)

    def list_estimates(self) -> list[NumberArray]:
        """Return, for each coordinate, its value in each action."""
        columns = list_action_coordinates(self.actions.keys)
        fractions = ((a if type(a) is Fraction else Fraction(a) for a in c) for c in columns)
        return [convert_to_array(column, self.exact) for column in fractions]

    def group_by_estimate(self) -> dict[Fraction, SignedRule]:
        """Return the entries of each scalar action that has any, in ascending order."""
        (estimates,) = self.list_estimates()
        values, ranks = np.unique(estimates[self.action_indices], return_inverse=True)
        return {Fraction(a): self.select_entries(ranks == i) for i, a in enumerate(values.tolist())}


def combine_rules(a: Rule, b: Rule, sign: int = -1) -> SignedRule:
    """Return `a` + `sign`·`b`, without the outcomes where the two rules agree."""
    entries = SignedRule.from_rule(a).add_rule(SignedRule.from_rule(b), sign)
    if a.mixtures or b.mixtures:
        differs = np.array([a.get_entry_key(x) != b.get_entry_key(x) for x in range(len(a))])
    else:  # Each rule has one entry for each outcome, in order.
        differs = np.not_equal(*np.split(entries.action_indices, 2))
    return entries.select_entries(differs[entries.outcome_indices])
