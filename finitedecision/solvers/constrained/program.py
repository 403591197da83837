"""A constrained problem as linear inequalities in the probabilities of the actions.

A piece is a loss on one parameter, or on one cell of Θ. For a constraint, its bound is subtracted
from the loss, so the risk of the piece must be at most 0. The other pieces form the objective.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import BoolArray, Label, Number, ObjectArray
from finitedecision.polynomials.multivariate import Point

type Proofs = dict[int, object]
"""The witness of the upper bound on each piece. It is empty on a finite Θ."""


class Site(NamedTuple):
    """The risk of one piece at a point of the closure of its cell. A finite Θ has no `point`."""

    piece: int
    point: Point = ()
    direction: Point = ()
    """If given, the site is the derivative of that risk in this direction."""
    partner: int | None = None
    """For a derivative, the opposite constraint, which forces the risk at `point` to be 0."""


class ObjectiveBounds(NamedTuple):
    """Bounds on the objective of one rule. The risk at `site` is `lower`."""

    lower: Fraction
    upper: Fraction
    site: Site | None
    proofs: Proofs


class Separation(NamedTuple):
    """The proofs that a rule is within its bounds, or else any violated sites that were found."""

    proofs: Proofs | None
    cuts: list[Site]


def stack_matrices(matrices: Sequence[Matrix]) -> Matrix:
    """Return the rows of all the exact `matrices`."""
    return Matrix(
        np.vstack([m.numerators for m in matrices]),
        np.concatenate([m.denominators for m in matrices]),
    )


class RiskProgram(ABC):
    """Minimise `costs`, or else the worst risk of the objective pieces, within the constraints.

    A rule is an array with a row of probabilities of the actions for each outcome.
    """

    constraint_indices: Sequence[int | None]
    """The index of the constraint of each piece, or None for a piece of the objective."""
    action_mask: BoolArray
    """By outcome, the actions that keep all risks finite."""
    costs: Matrix | None = None
    """A Bayes risk, as one row with an entry for each outcome and action."""

    def replace_costs(self, costs: Matrix | None) -> Self:
        """Return the program with the same pieces and the objective `costs`."""
        program = copy.copy(self)
        program.costs = costs
        return program

    def exclude_actions(self, mask: BoolArray) -> Self:
        """Return the program that may not use the actions in `mask`."""
        program = copy.copy(self)
        program.action_mask = self.action_mask & ~mask
        return program

    def list_pieces(self, *, is_objective: bool) -> list[int]:
        """Return the pieces of the constraints, or those that the objective currently uses."""
        if is_objective and self.costs is not None:
            return []
        return [
            i
            for i, constraint_index in enumerate(self.constraint_indices)
            if (constraint_index is None) == is_objective
        ]

    def list_active_pieces(self) -> list[int]:
        """Return the pieces of the objective and those of the constraints."""
        return self.list_pieces(is_objective=True) + self.list_pieces(is_objective=False)

    def is_objective(self, site: Site) -> bool:
        """Return whether `site` is a risk that the worst risk bounds."""
        return self.constraint_indices[site.piece] is None and not site.direction

    @abstractmethod
    def tabulate(self, sites: Sequence[Site]) -> tuple[Matrix, Matrix]:
        """Return the probabilities and the losses at `sites`, which are not derivatives."""

    @abstractmethod
    def get_parameter(self, site: Site) -> Label:
        """Return the θ of `site`."""

    @abstractmethod
    def list_sites(self, piece: int, count: int = 0) -> list[Site]:
        """Return the vertices of `piece`, refined to a lattice of at most about `count` sites."""

    @abstractmethod
    def separate_rule(self, rule: ObjectArray, value: Fraction | None = None) -> Separation:
        """Decide the constraints for `rule`, and whether its worst risk is at most any `value`."""

    def build_rows(self, sites: Sequence[Site]) -> Matrix:
        """Return a row for each of `sites`, with an entry for each outcome and action."""
        probabilities, losses = self.tabulate(sites)
        products = probabilities.numerators[:, :, None] * losses.numerators[:, None, :]
        denominators = probabilities.denominators * losses.denominators
        return Matrix(products.reshape(len(sites), -1), denominators)

    def compute_risks(self, rule: ObjectArray, sites: Sequence[Site]) -> list[Fraction]:
        """Return the risk of `rule` at each of `sites`, which are not derivatives."""
        if not sites:
            return []
        probabilities, losses = self.tabulate(sites)
        numerators, denominator = clear_denominators(rule.ravel())
        masses = multiply_matrices(probabilities.numerators, numerators.reshape(rule.shape))
        totals = (masses * losses.numerators).sum(axis=1)
        denominators = probabilities.denominators * losses.denominators * denominator
        return list(map(Fraction, totals, denominators))

    def bound_objective(self, rule: ObjectArray) -> ObjectiveBounds:
        """Bound the Bayes risk of `rule`, or its worst risk."""
        if self.costs is None:
            return self.bound_risks(rule, self.list_pieces(is_objective=True))
        value = Fraction(self.costs.multiply_vector(rule.ravel())[0])
        return ObjectiveBounds(value, value, None, {})

    def bound_risks(self, rule: ObjectArray, pieces: Sequence[int]) -> ObjectiveBounds:
        """Bound the greatest risk of `rule` on `pieces`. This base method visits their vertices."""
        sites = [site for piece in pieces for site in self.list_sites(piece)]
        risks = self.compute_risks(rule, sites)
        return ObjectiveBounds(value := max(risks), value, sites[risks.index(value)], {})


@dataclass(frozen=True, eq=False)
class Optimum:
    """A rule whose objective is at most `value`, and the proof that none is below `lower`."""

    program: RiskProgram
    rule: ObjectArray | None
    """None if no rule meets the constraints. Both bounds are then infinite."""
    value: Number
    lower: Number
    weights: Mapping[Site, Fraction]
    """The Lagrange multipliers and the least favourable prior, or a Farkas certificate."""
    proofs: Proofs = field(default_factory=dict)
    search_sites: Sequence[Site] | None = None
    """If given, branch and bound on these sites proves `lower`, and `weights` prove less."""


class FiniteProgram(RiskProgram):
    """A program on a finite Θ. Piece i is the row i of `losses` at `parameter_indices`[i]."""

    def __init__(
        self,
        parameters: Sequence[Label],
        likelihood: Matrix,
        losses: Matrix,
        parameter_indices: Sequence[int],
        constraint_indices: Sequence[int | None],
    ) -> None:
        self.parameters, self.likelihood, self.losses = parameters, likelihood, losses
        self.parameter_indices, self.constraint_indices = (
            np.array(parameter_indices, dtype=np.intp),
            constraint_indices,
        )
        self.action_mask = np.ones((likelihood.shape[1], losses.shape[1]), dtype=bool)

    def tabulate(self, sites: Sequence[Site]) -> tuple[Matrix, Matrix]:
        pieces = np.array([site.piece for site in sites], dtype=np.intp)
        probabilities = self.likelihood.select_rows(self.parameter_indices[pieces])
        return probabilities, self.losses.select_rows(pieces)

    def get_parameter(self, site: Site) -> Label:
        return self.parameters[int(self.parameter_indices[site.piece])]

    def list_sites(self, piece: int, count: int = 0) -> list[Site]:
        return [Site(piece)]

    def separate_rule(self, rule: ObjectArray, value: Fraction | None = None) -> Separation:
        pieces = (
            self.list_pieces(is_objective=False) if value is None else self.list_active_pieces()
        )
        sites = list(map(Site, pieces))
        pairs = zip(sites, self.compute_risks(rule, sites), strict=True)
        cuts = [s for s, risk in pairs if risk > ((value or 0) if self.is_objective(s) else 0)]
        return Separation(None if cuts else {}, cuts)
