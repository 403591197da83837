"""Piecewise rational functions of θ that are built from expectations under a likelihood."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from finitedecision.arithmetic.types import NumberArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    evaluate_polynomial,
    get_ring,
)


class ExpectationTerm(NamedTuple):
    """The function coefficient(θ)·E_θ[values]."""

    coefficient: MultiPolynomial
    values: NumberArray
    """A number for each outcome."""


class ExpectationPiece(NamedTuple):
    """The sum of `terms`, divided by `denominator`, on `cell`."""

    cell: Cell
    terms: tuple[ExpectationTerm, ...]
    denominator: MultiPolynomial
    """Positive on the relative interior of `cell`. Where it is 0, the value is the limit."""

    @staticmethod
    def from_values(cell: Cell, values: NumberArray) -> ExpectationPiece:
        """Return the piece E_θ[`values`] on `cell`."""
        one = get_ring(cell.dimension).constant(1)
        return ExpectationPiece(cell, (ExpectationTerm(one, values),), one)


@dataclass(frozen=True, eq=False)
class ExpectationFunction:
    """A risk, a regret or a power function: at each θ, the maximum of the pieces that contain θ.

    Overlapping pieces represent a regret or an absolute error without a boundary between them.
    """

    likelihood: PolynomialLikelihood
    pieces: tuple[ExpectationPiece, ...]

    def expand_piece(self, piece: ExpectationPiece) -> tuple[MultiPolynomial, MultiPolynomial]:
        """Return the numerator and the denominator of `piece`, in the power basis."""
        denominator = piece.denominator * self.likelihood.denominator
        terms = (c * self.likelihood.compute_expectation(values) for c, values in piece.terms)
        return sum(terms, 0 * denominator), denominator

    def evaluate(self, point: Point) -> Fraction:
        """Return the exact value at `point`, which must be in a cell and not at a pole."""
        pieces = [piece for piece in self.pieces if piece.cell.contains(point)]
        columns = (term.values for piece in pieces for term in piece.terms)
        means = self.likelihood.evaluate_means(columns, point)
        return max(
            sum(evaluate_polynomial(term.coefficient, point) * next(means) for term in terms)
            / evaluate_polynomial(denominator, point)
            for _, terms, denominator in pieces
        )
