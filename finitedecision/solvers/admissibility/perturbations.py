"""The changes in risk from transferring probability between two actions at one outcome."""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_float
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, ObjectArray
from finitedecision.optimize.program import Columns
from finitedecision.optimize.stiemke import Witness, solve_alternative, verify_witness
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.risk.columns import compute_float_terms

_MIN_DEDUPLICATED_COLUMNS = 100
_MAX_TERM_TO_GAIN_RATIO = 10**5
"""A gain counts as significant if the terms that sum to it are at most this many times larger."""


class _ActionPairs(NamedTuple):
    """The pairs of source and target action. Columns with the same pair may share one."""

    sources: IndexArray
    targets: IndexArray
    is_reversible: BoolArray
    index_by_column: IndexArray


@dataclass(frozen=True, eq=False)
class Perturbations(Columns):
    """The columns P_θ(x)·(L(θ, target) − L(θ, source)).

    In float mode a loss difference is shifted by `tolerance_bias` times the relative `tolerance`:
    1 favours the source, and -1 the target. With `rounds_ties_to_zero`, a difference within the
    tolerance is zero instead.
    """

    likelihood: Matrix
    losses: Matrix
    outcomes: IndexArray
    sources: IndexArray
    targets: IndexArray
    tolerance: float = 0
    tolerance_bias: Literal[-1, 1] = 1
    rounds_ties_to_zero: bool = True

    @staticmethod
    def from_rule(
        likelihood: Matrix, losses: Matrix, rule: Rule, mask: BoolArray, tolerance: float
    ) -> Perturbations:
        """Generate the cone of feasible directions at `rule`, within the actions in `mask`."""
        target_mask = mask & likelihood.support.any(axis=0, keepdims=True).T
        target_mask[np.arange(len(rule)), rule.action_indices] = False
        outcomes, targets = np.nonzero(target_mask)
        sources = rule.action_indices[outcomes]
        if rule.randomized:
            mixed_outcomes, mixed_actions, _ = rule.list_mixed_entries(exact=False)
            outcomes = np.append(outcomes, mixed_outcomes)
            sources = np.append(sources, mixed_actions)
            targets = np.append(targets, rule.action_indices[mixed_outcomes])
        return Perturbations(likelihood, losses, outcomes, sources, targets, tolerance)

    @cached_property
    def _pairs(self) -> _ActionPairs:
        action_count, sources, targets = self.losses.shape[1], self.sources, self.targets
        keys, is_reversible = sources * action_count + targets, np.zeros(len(sources), dtype=bool)
        if self.tolerance_bias < 0 and not self.losses.exact:
            offsets = self.outcomes * action_count**2
            is_reversible = np.isin(offsets + targets * action_count + sources, offsets + keys)
        if len(keys) < _MIN_DEDUPLICATED_COLUMNS:
            return _ActionPairs(sources, targets, is_reversible, np.arange(len(keys)))
        keys, indices = np.unique(keys * 2 + is_reversible, return_inverse=True)
        sources, targets = np.divmod(keys // 2, action_count)
        return _ActionPairs(sources, targets, keys % 2 == 1, indices)

    @cached_property
    def _loss_differences(self) -> tuple[Matrix, bool]:
        """The loss differences by pair, and whether a nonzero one is within the tolerance."""
        sources, targets, is_reversible, _ = self._pairs
        target_losses, source_losses = (
            self.losses.numerators.take(a, axis=1) for a in (targets, sources)
        )
        differences = target_losses - source_losses
        if self.losses.exact:
            return Matrix(differences, self.losses.denominators), False
        margins = self.tolerance / 2 * (abs(target_losses) + abs(source_losses))
        is_significant, is_nonzero = abs(differences) > margins, differences != 0
        # Favouring a column and its reverse would make their sum an unbounded spurious gain.
        biased_differences = differences + self.tolerance_bias * margins * ~is_reversible
        mask = is_significant if self.rounds_ties_to_zero else is_nonzero
        return Matrix(biased_differences * mask), bool((is_nonzero & ~is_significant).any())

    @cached_property
    def float_matrix(self) -> FloatArray:  # type: ignore[override]
        differences, indices = self._loss_differences[0], self._pairs.index_by_column
        return compute_float_terms(self.likelihood, self.outcomes, differences, indices)

    def take_columns(self, indices: IndexArray) -> Matrix:
        differences = self._loss_differences[0].convert_to_exact(
            self._pairs.index_by_column[indices]
        )
        return self.likelihood.convert_to_exact(self.outcomes[indices]).multiply_entries(
            differences
        )

    def compute_normal(self, index: int) -> tuple[ObjectArray, ObjectArray]:
        """Return an integer multiple of column `index` of float losses, and its margin."""
        losses = self.losses.convert_to_exact(np.array([self.sources[index], self.targets[index]]))
        probabilities = self.likelihood.convert_to_exact(self.outcomes[[index]]).get_column(0)
        source_terms, target_terms = losses.get_entries().T * probabilities
        margin = (
            (abs(source_terms) + abs(target_terms))
            * Fraction(self.tolerance / 2)
            * (source_terms != target_terms)
        )
        integers = clear_denominators(np.concatenate([target_terms - source_terms, margin]))[0]
        return integers[: len(margin)], integers[len(margin) :]

    def _has_significant_gain(self, witness: Witness) -> bool:
        """Test whether `witness` lowers some risk by more than the tolerance bias error."""
        columns, coefficients = self.take_columns(witness.columns), witness.coefficients
        terms = Matrix(abs(columns.numerators), columns.denominators).multiply_vector(coefficients)
        max_gain = -columns.multiply_vector(coefficients).min()
        return bool(max_gain * _MAX_TERM_TO_GAIN_RATIO > terms.max())

    def find_witness(self) -> tuple[Witness, bool]:
        """Solve Stiemke's alternative, and report whether the verdict is tolerance-sensitive.

        The witness is a prior of full support under which no column lowers the Bayes risk, or a
        combination of columns that lowers some risk and increases none.
        """
        witness = solve_alternative(self)
        has_prior = witness.weights is not None
        if self.losses.exact or not (has_prior or self._loss_differences[1]):
            return witness, False
        biased_columns = replace(
            self, tolerance_bias=-1 if has_prior else 1, rounds_ties_to_zero=False
        )
        if verify_witness(biased_columns, witness):
            return witness, False
        candidate = solve_alternative(biased_columns)
        if (candidate.weights is not None) == has_prior:
            return candidate, False
        if has_prior:  # Ties that cancel across outcomes can mask a significant gain elsewhere.
            tied_columns = replace(self, tolerance_bias=-1)
            candidate = solve_alternative(tied_columns) if self._loss_differences[1] else candidate
            if candidate.weights is None and tied_columns._has_significant_gain(candidate):
                return candidate, True
        return witness, True

    def apply_witness(self, rule: Rule, witness: Witness) -> Rule:
        """Take the longest feasible step from `rule` along the columns of `witness`."""
        changes: Counter[tuple[int, int]] = Counter()
        for column, coefficient in zip(witness.columns, witness.coefficients, strict=True):
            outcome = self.outcomes.item(column)
            changes[outcome, self.sources.item(column)] -= coefficient
            changes[outcome, self.targets.item(column)] += coefficient
        mixtures = {x: {a: Fraction(p) for a, p in rule.get_mixture(x).items()} for x, _ in changes}
        step = min(mixtures[x][a] / -change for (x, a), change in changes.items() if change < 0)
        for (outcome, action), change in changes.items():
            mixtures[outcome][action] = mixtures[outcome].get(action, 0) + step * change
        to_number = Fraction if self.losses.exact else convert_to_float
        new_mixtures = {x: {a: to_number(p) for a, p in mixtures[x].items()} for x in mixtures}
        return Rule(
            rule.outcomes, rule.actions, rule.action_indices, {**rule.mixtures, **new_mixtures}
        )
