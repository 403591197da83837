"""Perturbations of a rule with finitely many actions, in which the risk is linear."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq

from finitedecision.arithmetic.scalars import convert_from_flint
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial
from finitedecision.polynomials.signs import decide_nonnegative_polynomial
from finitedecision.problem.losses.pieces import LossPiece
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.polytope.charts import list_curved_factors
from finitedecision.solvers.admissibility.polytope.curves import Curve
from finitedecision.solvers.admissibility.polytope.linearization import (
    Atom,
    Linearization,
    Samples,
    Variable,
)
from finitedecision.solvers.admissibility.polytope.subspace import Subspace

_EMPTY = np.empty(0, dtype=object)


def _tabulate_rule(rule: Rule) -> ObjectArray:
    probabilities = np.full((len(rule), len(rule.actions)), Fraction(0))
    outcomes, actions, values = rule.list_entries(exact=True)
    probabilities[outcomes, actions] = values
    return probabilities


@dataclass(frozen=True, eq=False)
class TableLinearization(Linearization):
    """A variable is the probability that moves from the first action of `rule` to another one."""

    pieces: Sequence[LossPiece]

    @property
    def cells(self) -> Sequence[Cell]:
        return [piece.cell for piece in self.pieces]

    def generate_variables(self) -> Iterator[Variable]:
        for outcome, base in enumerate(self.rule.action_indices.tolist()):
            mixture = self.rule.get_mixture(outcome)
            for action in range(len(self.rule.actions)):
                if action != base:
                    yield Variable(outcome, action, 1, action not in mixture)

    @cached_property
    def gradients(self) -> list[list[MultiPolynomial]]:
        """The numerator of h, by piece and variable."""
        masses, bases = self.likelihood.numerators, self.rule.action_indices.tolist()
        return [
            [
                masses[x] * (piece.numerators[a] - piece.numerators[bases[x]])
                for x, a, _, _ in self.variables
            ]
            for piece in self.pieces
        ]

    def list_polynomials(self, subspace: Subspace, piece_index: int) -> list[MultiPolynomial]:
        return subspace.combine_polynomials(self.gradients[piece_index])

    def make_samples(
        self, subspace: Subspace, piece_index: int, values: FloatArray, points: FloatArray
    ) -> Samples:
        return Samples(
            values / np.linalg.norm(values, axis=1, keepdims=True), values[:, :0], values[:, :0]
        )

    def make_atom(self, subspace: Subspace, piece_index: int, curve: Curve) -> Atom | None:
        if not (scale := self.compute_scale(curve, self.pieces[piece_index].denominator)):
            return None
        for coefficients in self._generate_gradient_terms(piece_index, curve):
            if subspace.project(gradient := coefficients / scale).any():
                return Atom(curve, gradient, _EMPTY, _EMPTY)
        return None

    def _generate_gradient_terms(self, piece_index: int, curve: Curve) -> Iterator[ObjectArray]:
        """Yield the coefficients of `gradients` along `curve`, in ascending powers of s."""
        if curve.is_point:
            series = curve.expand(self.pieces[piece_index].numerators)
            losses = np.array([terms.get(0, fmpq(0)) for terms in series])
            outcomes, actions = self.variable_outcomes, [v.index for v in self.variables]
            differences = losses[actions] - losses[self.rule.action_indices[outcomes]]
            yield self.evaluate_masses(curve)[outcomes] * differences
            return
        series = curve.expand(self.gradients[piece_index])
        for power in sorted({power for terms in series for power in terms}):
            yield np.array([terms.get(power, fmpq(0)) for terms in series])

    def convert_atom(self, subspace: Subspace, atom: Atom) -> tuple[Samples, fmpq]:
        vector = subspace.project(atom.gradient)
        scale = abs(vector).max()
        floats = (vector / scale).astype(float)[None]
        scale *= fmpq(*float(np.linalg.norm(floats)).as_integer_ratio())
        return self.make_samples(subspace, 0, floats, floats), scale

    def square_curved_factors(self, subspace: Subspace) -> Subspace:
        """Require that each common curved factor that changes sign divides h·z once more."""
        equations = []
        for index, cell in enumerate(self.cells):
            polynomials = self.list_polynomials(subspace, index)
            for factor, power in list_curved_factors(polynomials):
                if not any(decide_nonnegative_polynomial(f, cell).holds for f in (factor, -factor)):
                    remainders = [polynomial / factor**power % factor for polynomial in polynomials]
                    monomials = {monomial for r in remainders for monomial in r.monoms()}
                    equations += [np.array([r[m] for r in remainders]) for m in sorted(monomials)]
        return Subspace(
            subspace.basis @ Subspace.from_dimension(subspace.dimension).restrict(equations).basis
        )

    @cached_property
    def probabilities(self) -> ObjectArray:
        """The probabilities of `rule`, by outcome and action."""
        return _tabulate_rule(self.rule)

    def replace_probabilities(self, probabilities: ObjectArray) -> Rule:
        """Return the rule that has `probabilities`, by outcome and action."""
        mixtures = {
            outcome: dict(enumerate(row)) for outcome, row in enumerate(probabilities.tolist())
        }
        return Rule(self.rule.outcomes, self.rule.actions, self.rule.action_indices, mixtures)

    def compute_perturbation(self, rule: Rule) -> FloatArray:
        """Return the z that leads to `rule`."""
        changes = _tabulate_rule(rule) - self.probabilities
        return np.array(
            [changes[outcome, action] for outcome, action, _, _ in self.variables], dtype=float
        )

    def take_longest_step(self, perturbation: ObjectArray) -> Rule:
        """Apply the largest feasible multiple of `perturbation`."""
        changes = np.zeros_like(self.probabilities)
        for (outcome, action, _, _), change in zip(self.variables, perturbation, strict=True):
            changes[outcome, action] = convert_from_flint(change)
        changes[np.arange(len(changes)), self.rule.action_indices] = -changes.sum(axis=1)
        length = (self.probabilities[changes < 0] / -changes[changes < 0]).min()
        return self.replace_probabilities(self.probabilities + length * changes)
