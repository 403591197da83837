"""The first-order change h(θ)·z of the risk under a perturbation z of a rule."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, ObjectArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import MultiPolynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.polytope.curves import Curve
from finitedecision.solvers.admissibility.polytope.subspace import Subspace


class Variable(NamedTuple):
    """A coordinate of z: the probability of an action, or a displacement of a real action."""

    outcome: int
    index: int  # type: ignore[assignment]
    """The index of the action, or of the coordinate of a real action."""
    sign: int
    is_nonnegative: bool


class Atom(NamedTuple):
    """The leading term of h along `curve`, among the terms that are not 0 on the subspace."""

    curve: Curve
    gradient: ObjectArray
    masses: ObjectArray
    """For real actions, the leading weighted probability of each undetermined outcome."""
    targets: ObjectArray
    """For real actions, the limit of the target."""


class Samples(NamedTuple):
    """Atoms in floats, a row for each, in positive scales. A row of NaN has no leading term."""

    vectors: FloatArray
    """The gradients in the basis of the subspace."""
    masses: FloatArray
    targets: FloatArray


class Step(NamedTuple):
    """A proof that z is 0 under each of `atoms`, and at each variable of `multipliers`.

    On the subspace, the weighted sum of the gradients equals `multipliers`·z, which is nonnegative,
    and no term of that sum is positive.
    """

    atoms: list[Atom]
    weights: list[Fraction]
    multipliers: dict[int, Fraction]

    def encode(self) -> dict[str, object]:
        """Return the step in the format of a certificate."""
        curves = [[format_exact_numbers(c) for c in atom.curve.coefficients] for atom in self.atoms]
        return {
            "curves": curves,
            "weights": format_exact_numbers(self.weights),
            "multipliers": [[j, format_exact_number(y)] for j, y in self.multipliers.items()],
        }


@dataclass(frozen=True, eq=False)
class Linearization(ABC):
    """The function h of `rule`, on each piece of the loss."""

    likelihood: PolynomialLikelihood
    rule: Rule

    @property
    @abstractmethod
    def cells(self) -> Sequence[Cell]:
        """The cell of each piece."""

    @abstractmethod
    def generate_variables(self) -> Iterator[Variable]:
        """Yield the coordinates of z, in the order of a certificate."""

    @abstractmethod
    def list_polynomials(self, subspace: Subspace, piece_index: int) -> list[MultiPolynomial]:
        """Return polynomials whose ratios determine h on `subspace`."""

    @abstractmethod
    def make_samples(
        self, subspace: Subspace, piece_index: int, values: FloatArray, points: FloatArray
    ) -> Samples:
        """Evaluate h at `points`, given a row of `values` of `list_polynomials` for each."""

    @abstractmethod
    def make_atom(self, subspace: Subspace, piece_index: int, curve: Curve) -> Atom | None:
        """Return the leading term along `curve`, if there is one."""

    @abstractmethod
    def convert_atom(self, subspace: Subspace, atom: Atom) -> tuple[Samples, fmpq]:
        """Return the sample of `atom`, and the number by which it was divided."""

    @property
    def has_kinks(self) -> bool:
        """Whether h is discontinuous within a piece, and so not a ratio of polynomials."""
        return False

    def list_kinks(self, subspace: Subspace, piece_index: int) -> list[MultiPolynomial]:
        """Return polynomials whose zeros must be sampled: at each jump of h, and between two."""
        return []

    def apply_step(self, subspace: Subspace, step: Step) -> Subspace:
        """Impose the equations that `step` proves."""
        return subspace.fix_variables(step.multipliers).restrict(
            atom.gradient for atom in step.atoms
        )

    @cached_property
    def variables(self) -> list[Variable]:
        """The coordinates of z."""
        return list(self.generate_variables())

    @cached_property
    def variable_outcomes(self) -> IndexArray:
        """The outcome of each variable."""
        return np.array([variable.outcome for variable in self.variables], dtype=np.intp)

    @cached_property
    def is_nonnegative(self) -> BoolArray:
        """The mask of the variables that cannot be negative."""
        return np.array([variable.is_nonnegative for variable in self.variables], dtype=bool)

    def compute_scale(self, curve: Curve, denominator: MultiPolynomial) -> fmpq:
        """Return the leading coefficient of `denominator` times that of the likelihood."""
        return curve.compute_leading_term(denominator * self.likelihood.denominator)[1]

    def evaluate_masses(self, point_curve: Curve) -> ObjectArray:
        """Return the numerators of the likelihood at a point, from its factors, which is faster."""
        _, total = point_curve.compute_leading_term(self.likelihood.denominator)
        probabilities = self.likelihood.evaluate(point_curve.coefficients[0])
        return np.array([convert_to_flint(p) * total for p in probabilities])
