"""The optimal actions at each outcome: subsets of a finite set, or intervals of real numbers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from random import Random
from typing import cast

import numpy as np

from finitedecision.arithmetic.reals import Certified
from finitedecision.arithmetic.scalars import (
    convert_to_array,
    count_by_row,
    is_exact,
    round_to_mode,
)
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, NumberArray, Real
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.errors import UnsupportedError
from finitedecision.problem.rules.finite import Action, Rule
lazy from finitedecision.problem.rules.vector import VectorRule
lazy from finitedecision.solvers.risk.rule_lists import generate_rules

_SAMPLE_STEP_COUNT = 100
"""The number of equal steps into which sampling divides an interval."""


type RealActionSets = ActionIntervals | ActionVectors
type OptimalSets = ActionSubsets | RealActionSets
"""A set of actions for each outcome. Their Cartesian product is the set of Bayes rules."""


@dataclass(frozen=True, eq=False)
class ActionSubsets:
    """Subsets of finitely many `actions`, as a `mask` by outcome and action."""

    outcomes: Labels
    actions: Labels
    mask: BoolArray

    @cached_property
    def counts(self) -> NumberArray:
        """The number of actions at each outcome."""
        return count_by_row(self.mask)

    def list_action_indices(self) -> list[list[int]]:
        """List the indices of the actions in each subset."""
        indices, offsets = np.nonzero(self.mask)[1].tolist(), self.counts.cumsum().tolist()
        return [indices[start:stop] for start, stop in pairwise([0, *offsets])]

    def get_actions(self, outcome_index: int) -> Labels:
        """Return the set at `outcome_index`."""
        return self.actions.select_by_mask(self.mask[outcome_index])

    def __contains__(self, rule: Rule) -> bool:
        mixtures = (self.mask[x, list(mixture)].all() for x, mixture in rule.mixtures.items())
        return bool(self.mask[np.arange(len(rule)), rule.action_indices].all()) and all(mixtures)

    def replace_action(self, rule: Rule, outcome_index: int) -> Rule:
        """Return `rule` with a different optimal action at `outcome_index`."""
        indices, candidates = rule.action_indices.copy(), np.flatnonzero(self.mask[outcome_index])
        indices[outcome_index] = candidates[candidates != indices[outcome_index]][0]
        return Rule(self.outcomes, self.actions, indices)

    def sample_rule(self, generator: Random) -> Rule:
        """Draw a non-randomised rule with `generator`."""
        indices = list(map(generator.choice, self.list_action_indices()))
        return Rule(self.outcomes, self.actions, indices)

    def __iter__(self) -> Iterator[Rule]:
        return generate_rules(self.outcomes, self.actions, self.mask)


def _make_real_rule(outcomes: Labels, values: Sequence[Real]) -> Rule:
    """Create a rule from `values`, without comparing numbers whose equality may be undecidable."""
    if any(isinstance(value, Certified) for value in values):
        return Rule(outcomes, Labels(values, "action"), range(len(values)), has_real_actions=True)
    return Rule.from_real_actions(outcomes, values)


def _require_finite_count(counts: NumberArray) -> None:
    if counts.max() > 1:
        raise UnsupportedError(
            "there is a continuum of Bayes rules, which cannot be listed: use "
            ".optimal_actions(x) or .sample(), or give the problem finitely many actions"
        )


@dataclass(frozen=True, eq=False)
class ActionIntervals:
    """The actions from `lows` to `highs`, or all actions where `is_unconstrained`."""

    outcomes: Labels
    lows: NumberArray
    highs: NumberArray
    is_unconstrained: BoolArray
    margins: FloatArray | None = None
    """In float mode, the absolute tolerance of the endpoints at each outcome."""
    bounds: Interval | None = None
    """The set of all actions. If it excludes an endpoint, a set of optimal actions may be empty."""

    def clip(self, bounds: Interval | None) -> ActionIntervals:
        """Return the minimisers within `bounds` of convex risks whose minimisers are these sets."""
        if bounds is None:
            return self
        low, high = (round_to_mode(endpoint, is_exact(self.lows)) for endpoint in bounds)
        lows, highs = (
            convert_to_array(
                (min(max(x, low), high) for x in endpoints.tolist()), is_exact(endpoints)
            )
            for endpoints in (self.lows, self.highs)
        )
        is_unconstrained = self.is_unconstrained & (low != high)
        return replace(
            self, lows=lows, highs=highs, is_unconstrained=is_unconstrained, bounds=bounds
        )

    def _is_excluded(self, value: Real) -> bool:
        """Return whether `value`, which is in the closure of the actions, is not an action."""
        bounds = self.bounds
        endpoints = (
            ((bounds.low, bounds.includes_low), (bounds.high, bounds.includes_high))
            if bounds
            else ()
        )
        exact = is_exact(self.lows)
        return any(
            not is_closed and value == round_to_mode(endpoint, exact)
            for endpoint, is_closed in endpoints
        )

    @cached_property
    def counts(self) -> NumberArray:
        """The number of actions at each outcome."""
        has_length = self.lows is not self.highs and self.lows != self.highs
        point_counts = [not self._is_excluded(x) for x in self.lows.tolist()] if self.bounds else 1
        return np.where(self.is_unconstrained | has_length, math.inf, point_counts)

    def get_actions(self, outcome_index: int) -> Labels | Interval:
        """Return the set at `outcome_index`."""
        if self.is_unconstrained[outcome_index]:
            return self.bounds or Interval.from_reals(-math.inf, math.inf)
        low, high = self.lows.item(outcome_index), self.highs.item(outcome_index)
        if (count := self.counts[outcome_index]) != math.inf:
            return Labels([low] if count else [], "action")
        interval = Interval.from_reals(low, high)
        vars(interval).update(includes_low=not self._is_excluded(low))
        vars(interval).update(includes_high=not self._is_excluded(high))
        return interval

    def contains_values(self, outcome_indices: IndexArray, values: NumberArray) -> bool:
        """Return whether each of the actions `values` is optimal at its outcome."""
        lows, highs = self.lows[outcome_indices], self.highs[outcome_indices]
        if self.margins is not None:
            margins = self.margins[outcome_indices]
            lows, highs = lows - margins, highs + margins
        is_optimal = (lows <= values) & (values <= highs)
        return bool(
            self.counts.all() and (self.is_unconstrained[outcome_indices] | is_optimal).all()
        )

    def __contains__(self, rule: Rule) -> bool:
        outcomes, action_indices, _ = rule.list_entries(is_exact(self.lows))
        values = convert_to_array(rule.actions, is_exact(self.lows))[action_indices]
        return self.contains_values(outcomes, values)

    def get_member(self, outcome_index: int, offset: Fraction) -> Real:
        """Return an optimal action that increases with `offset`, which is in (0, 1)."""
        if self.counts[outcome_index] != math.inf:
            return cast(Real, self.lows.item(outcome_index))
        low, high = self.get_actions(outcome_index)
        if low == -math.inf:
            low = Fraction(0) if high == math.inf else high - 1
        return round_to_mode(
            low + offset * (1 if high == math.inf else high - low), is_exact(self.lows)
        )

    def project_value(self, outcome_index: int, target: Real | None) -> Real:
        """Return the optimal action nearest to `target`, or an interior one if none is nearest."""
        if target is not None and self.counts[outcome_index] == math.inf:
            low, high = self.get_actions(outcome_index)
            value = round_to_mode(min(max(target, low), high), is_exact(self.lows))
            if not self._is_excluded(value):
                return value
        return self.get_member(outcome_index, Fraction(1, 2))

    def project_actions(self, targets: Sequence[Action]) -> Rule:
        """Return the rule that takes `project_value` of each of `targets`."""
        values = [self.project_value(x, target) for x, target in enumerate(targets)]
        return _make_real_rule(self.outcomes, values)

    def find_other_value(self, outcome_index: int, value: Real) -> Real:
        """Return an optimal action at `outcome_index` that differs from `value`."""
        candidates: list[Real] = [self.lows.item(outcome_index), self.highs.item(outcome_index)]
        if self.bounds or self.is_unconstrained[outcome_index]:
            candidates = [self.get_member(outcome_index, Fraction(k, 4)) for k in (1, 3)]
        return next(candidate for candidate in candidates if candidate != value)

    def replace_action(self, rule: Rule, outcome_index: int) -> Rule:
        """Return `rule` with a different optimal action at `outcome_index`."""
        values = list(rule)
        values[outcome_index] = self.find_other_value(outcome_index, values[outcome_index])
        return _make_real_rule(self.outcomes, values)

    def sample_rule(self, generator: Random) -> Rule:
        """Draw a non-randomised rule with `generator`."""
        steps = (generator.randrange(1, _SAMPLE_STEP_COUNT) for _ in self.outcomes)
        values = [self.get_member(x, Fraction(k, _SAMPLE_STEP_COUNT)) for x, k in enumerate(steps)]
        return _make_real_rule(self.outcomes, values)

    def __iter__(self) -> Iterator[Rule]:
        if not self.counts.all():
            return iter(())
        _require_finite_count(self.counts)
        return iter([_make_real_rule(self.outcomes, self.lows.tolist())])


@dataclass(frozen=True, eq=False)
class ActionVectors:
    """One optimal tuple at each outcome, or all tuples where `coordinates` are unconstrained."""

    coordinates: tuple[ActionIntervals, ...]

    @property
    def outcomes(self) -> Labels:
        """The outcomes."""
        return self.coordinates[0].outcomes

    @property
    def counts(self) -> NumberArray:
        """The number of actions at each outcome."""
        return self.coordinates[0].counts

    def _combine_rules(self, rules: Iterable[Iterable[Action]]) -> Rule:
        return VectorRule.from_vectors(self.outcomes, list(zip(*rules, strict=True)))

    def get_actions(self, outcome_index: int) -> Labels | Interval:
        """Return the set at `outcome_index`. An interval is the range of every coordinate."""
        if self.counts[outcome_index] > 1:
            return self.coordinates[0].get_actions(outcome_index)
        return Labels([tuple(sets.lows.item(outcome_index) for sets in self.coordinates)], "action")

    def __contains__(self, rule: Rule) -> bool:
        exact = is_exact(self.coordinates[0].lows)
        outcomes, action_indices, _ = rule.list_entries(exact)
        columns = (convert_to_array(column, exact) for column in zip(*rule.actions, strict=True))
        pairs = zip(self.coordinates, columns, strict=True)
        return all(sets.contains_values(outcomes, column[action_indices]) for sets, column in pairs)

    def project_actions(self, targets: Sequence[Action]) -> Rule:
        """Return the rule whose actions are nearest to `targets`, each a tuple or None."""
        return self._combine_rules(
            sets.project_actions([target and target[axis] for target in targets])
            for axis, sets in enumerate(self.coordinates)
        )

    def replace_action(self, rule: Rule, outcome_index: int) -> Rule:
        """Return `rule` with a different optimal action at `outcome_index`."""
        vectors = list(rule)
        value, *rest = vectors[outcome_index]
        vectors[outcome_index] = self.coordinates[0].find_other_value(outcome_index, value), *rest
        return VectorRule.from_vectors(self.outcomes, vectors)

    def sample_rule(self, generator: Random) -> Rule:
        """Draw a non-randomised rule with `generator`."""
        return self._combine_rules(sets.sample_rule(generator) for sets in self.coordinates)

    def __iter__(self) -> Iterator[Rule]:
        _require_finite_count(self.counts)
        return iter([self._combine_rules(sets.lows.tolist() for sets in self.coordinates)])
