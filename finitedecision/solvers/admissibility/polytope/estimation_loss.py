"""Perturbations of a rule with real actions. The loss is convex, so h·z bounds the change below."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np
from flint import fmpq

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import FloatArray, IndexArray, NumberArray, ObjectArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial, evaluate_floats
from finitedecision.polynomials.rational import find_common_denominator
from finitedecision.problem.losses.pieces import EstimationPiece
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.vector import VectorRule
from finitedecision.solvers.admissibility.polytope.curves import Curve
from finitedecision.solvers.admissibility.polytope.linearization import (
    Atom,
    Linearization,
    Samples,
    Step,
    Variable,
)
from finitedecision.solvers.admissibility.polytope.subspace import Subspace

_MIN_NORM = 1e-2
"""A gradient is scaled to nearly unit length, unless it is shorter than about this."""

_KINK_TOLERANCE = 1e-13
"""In a sample, an action equals the target if their relative difference is at most this."""


def make_real_rule(template: Rule, actions: ObjectArray) -> Rule:
    """Return the rule with a row of `actions` at each outcome, in the form of `template`."""
    if isinstance(template, VectorRule):
        return VectorRule.from_vectors(template.outcomes, list(map(tuple, actions.tolist())))
    return Rule.from_real_actions(template.outcomes, actions[:, 0])


@dataclass(frozen=True, eq=False)
class EstimationLinearization(Linearization):
    """Squared error has a variable for each coordinate, and other losses one for each side."""

    pieces: Sequence[EstimationPiece]
    actions: ObjectArray
    """The actions of `rule` as fractions, by outcome and coordinate."""
    slopes: tuple[Fraction, Fraction] | None
    """The loss per unit of underestimation and of overestimation, or None for squared error."""
    bounds: tuple[Fraction | float, Fraction | float]
    """The infimum and the supremum of the actions."""

    @property
    def cells(self) -> Sequence[Cell]:
        return [piece.cell for piece in self.pieces]

    def generate_variables(self) -> Iterator[Variable]:
        for (outcome, index), action in np.ndenumerate(self.actions):
            signs = [
                sign
                for sign, bound in zip((1, -1), self.bounds[::-1], strict=True)
                if action != bound
            ]
            if self.slopes is None and len(signs) == 2:
                yield Variable(outcome, index, 1, False)
            else:
                yield from (Variable(outcome, index, sign, True) for sign in signs)

    @cached_property
    def _variable_table(self) -> IndexArray:
        return np.array(self.variables, dtype=np.intp).reshape(-1, 4).T

    @cached_property
    def _flint_actions(self) -> ObjectArray:
        return np.vectorize(convert_to_flint, otypes=[object])(self.actions)

    @cached_property
    def float_actions(self) -> FloatArray:
        """`actions` in floats."""
        return self.actions.astype(float)

    @cached_property
    def unit(self) -> float:
        """The order of magnitude of the errors, by which samples are divided."""
        pairs = (
            (t, np.array([*p.cell.vertices, p.cell.interior_point], dtype=float))
            for p in self.pieces
            for t in p.targets
        )
        values = np.concatenate(
            [evaluate_floats(t.numerator, v) / evaluate_floats(t.denominator, v) for t, v in pairs]
        )
        return float(np.ptp(np.r_[values[np.isfinite(values)], self.float_actions.ravel()])) or 1.0

    @cached_property
    def _flint_unit(self) -> fmpq:
        return fmpq(2) ** round(math.log2(self.unit))

    def list_pending_outcomes(self, subspace: Subspace) -> IndexArray:
        """Return the outcomes at which a competing rule can still differ from `rule`."""
        return np.unique(self.variable_outcomes[subspace.is_active])

    def _compute_gradients(
        self, masses: NumberArray, errors: NumberArray, tolerance: float
    ) -> NumberArray:
        """Return h for each row of `masses`, and table of `errors` by outcome and coordinate."""
        outcomes, indices, signs, _ = self._variable_table
        derivatives = errors[:, outcomes, indices] * signs.astype(errors.dtype)
        if self.slopes is not None:
            under, over = np.array(list(map(convert_to_flint, self.slopes))).astype(errors.dtype)
            away, toward = np.where(signs > 0, over, under), np.where(signs > 0, under, over)
            derivatives = np.where(derivatives >= -tolerance, away, -toward)
        return np.asarray(masses[:, outcomes] * derivatives)

    def list_polynomials(self, subspace: Subspace, piece_index: int) -> list[MultiPolynomial]:
        """Return the pending probabilities, and for squared error then the numerators of h."""
        cell, targets, weight = self.pieces[piece_index]
        masses = [numerator * int(bool(weight)) for numerator in self.likelihood.numerators]
        pending_masses = [masses[x] for x in self.list_pending_outcomes(subspace)]
        if self.slopes is not None:
            return pending_masses
        numerators, denominator = find_common_denominator(targets, cell.interior_point)
        gradients = [
            masses[x]
            * (denominator * self._flint_actions[x, axis] - numerators[axis])
            * sign
            / self._flint_unit
            for x, axis, sign, _ in self.variables
        ]
        return pending_masses + subspace.combine_polynomials(gradients)

    @property
    def has_kinks(self) -> bool:
        return self.slopes is not None

    def list_kinks(self, subspace: Subspace, piece_index: int) -> list[MultiPolynomial]:
        if self.slopes is None:
            return []
        (target,) = self.pieces[piece_index].targets
        actions = sorted(set(self._flint_actions[self.list_pending_outcomes(subspace), 0]))
        levels = [*actions, *((left + right) / 2 for left, right in pairwise(actions))]
        return [target.numerator - level * target.denominator for level in levels]

    def _assemble_samples(
        self, subspace: Subspace, vectors: FloatArray, masses: FloatArray, targets: FloatArray
    ) -> Samples:
        """Complete the samples, whose `vectors` are used only under squared error."""
        if self.slopes is None:  # Without scaling, a short vector would pass for a dependence.
            vectors = vectors / np.hypot(np.linalg.norm(vectors, axis=1, keepdims=True), _MIN_NORM)
        else:
            errors = (self.float_actions - targets[:, None]) / self.unit
            vectors = (
                self._compute_gradients(masses, errors, _KINK_TOLERANCE) @ subspace.float_basis
            )
            vectors[abs(vectors).max(axis=1) < _KINK_TOLERANCE] = np.nan
        return Samples(vectors + 0 * targets[:, :1], masses, targets)  # A pole gives NaN.

    def make_samples(
        self, subspace: Subspace, piece_index: int, values: FloatArray, points: FloatArray
    ) -> Samples:
        outcomes = self.list_pending_outcomes(subspace)
        masses = np.zeros((len(points), len(self.actions)))
        totals = values[:, : len(outcomes)].sum(axis=1, keepdims=True)
        masses[:, outcomes], vectors = np.hsplit(values / totals, [len(outcomes)])
        targets = [
            evaluate_floats(t.numerator, points) / evaluate_floats(t.denominator, points)
            for t in self.pieces[piece_index].targets
        ]
        return self._assemble_samples(subspace, vectors, masses, np.column_stack(targets))

    def make_atom(self, subspace: Subspace, piece_index: int, curve: Curve) -> Atom | None:
        piece, outcomes = self.pieces[piece_index], self.list_pending_outcomes(subspace)
        if curve.is_point:
            series = [{0: mass} if mass else {} for mass in self.evaluate_masses(curve)[outcomes]]
        else:
            series = curve.expand([self.likelihood.numerators[x] for x in outcomes])
        weight = curve.compute_leading_term(piece.weight.numerator)[1]
        scale = self.compute_scale(curve, piece.weight.denominator)
        if not (weight and scale and any(series)):
            return None
        targets = np.zeros(len(piece.targets), dtype=object)
        for index, target in enumerate(piece.targets):
            power, divisor = curve.compute_leading_term(target.denominator)
            (terms,) = curve.expand([target.numerator])
            if not divisor or min(terms, default=power) < power:
                return None
            targets[index] = terms.get(power, 0) / divisor
        power = min(min(terms) for terms in series if terms)
        masses = np.full(len(self.actions), fmpq(0))
        masses[outcomes] = [terms.get(power, 0) * weight / scale for terms in series]
        (gradient,) = self._compute_gradients(
            masses[None], (self._flint_actions - targets)[None], 0
        )
        is_informative = self.slopes is None or subspace.project(gradient).any()
        return Atom(curve, gradient, masses, targets) if is_informative else None

    def convert_atom(self, subspace: Subspace, atom: Atom) -> tuple[Samples, fmpq]:
        total = atom.masses.sum()
        scale = total if self.slopes else total * self._flint_unit
        arrays = subspace.project(atom.gradient) / scale, atom.masses / total, atom.targets
        return self._assemble_samples(
            subspace, *(array.astype(float)[None] for array in arrays)
        ), scale

    def apply_step(self, subspace: Subspace, step: Step) -> Subspace:
        outcomes = self.variable_outcomes
        if self.slopes is None:  # The second-order term fixes every outcome of positive mass.
            has_mass = (
                np.array([atom.masses for atom in step.atoms], dtype=bool)
                .reshape(-1, len(self.actions))
                .any(axis=0)
            )
            return subspace.fix_variables([*step.multipliers, *np.flatnonzero(has_mass[outcomes])])
        subspace = super().apply_step(subspace, step)
        # An action moves to one side only, so equal displacements to both sides are 0.
        is_equal = (outcomes[:-1] == outcomes[1:]) & (
            subspace.basis[:-1] == subspace.basis[1:]
        ).all(axis=1)
        return subspace.fix_variables(np.flatnonzero(is_equal))

    def compute_displacements(self, perturbation: FloatArray) -> FloatArray:
        """Return the change of each action under `perturbation`."""
        outcomes, indices, signs, _ = self._variable_table
        displacements = np.zeros(self.actions.shape)
        np.add.at(displacements, (outcomes, indices), signs * perturbation)
        return displacements

    def clip_actions(self, actions: NumberArray) -> ObjectArray:
        """Return the nearest `actions` within `bounds`."""
        low, high = np.array(self.bounds, dtype=object)
        return np.asarray(np.clip(actions, low, high))

    def replace_actions(self, outcomes: IndexArray, actions: ObjectArray) -> Rule:
        """Return the rule that takes `actions`, clipped to `bounds`, at `outcomes`."""
        rows = self.actions.copy()
        rows[outcomes] = self.clip_actions(actions)
        return make_real_rule(self.rule, rows)
