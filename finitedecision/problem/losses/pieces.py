"""The pieces of a loss that is piecewise rational in θ."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Number
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell, convert_to_half_space
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    encode_polynomial,
    evaluate_polynomial,
)
lazy from finitedecision.polynomials.rational import RationalFunction, find_common_denominator


class LossPiece(NamedTuple):
    """L(θ, a) = `numerators`[a] / `denominator` on `cell`."""

    cell: Cell
    numerators: tuple[MultiPolynomial, ...]
    denominator: MultiPolynomial
    """Positive on the relative interior of `cell`."""

    @staticmethod
    def from_functions(cell: Cell, functions: Sequence[RationalFunction]) -> LossPiece:
        """Build the piece whose loss at each action is the entry of `functions`."""
        return LossPiece(cell, *find_common_denominator(functions, cell.interior_point))

    def bound_magnitudes(self) -> LossPiece:
        """Return a piece whose numerators bound the sum of the magnitudes of the terms of these."""
        ring = self.denominator.context()
        lows = [convert_to_flint(min(low, Fraction(0))) for low, _ in self.cell.bounding_box]
        forward, backward = (
            [x + sign * low for x, low in zip(ring.gens(), lows, strict=True)] for sign in (1, -1)
        )
        numerators = (
            ring.from_dict({e: abs(c) for e, c in p.compose(*forward).terms()}).compose(*backward)
            for p in self.numerators
        )
        return self._replace(numerators=tuple(numerators))

    def evaluate(self, point: Point) -> list[Number]:
        """Return the loss of each action at `point`. At a pole it is the limit, possibly ±∞."""
        if denominator := evaluate_polynomial(self.denominator, point):
            return [evaluate_polynomial(p, point) / denominator for p in self.numerators]
        functions = (RationalFunction.from_ratio(p, self.denominator) for p in self.numerators)
        return [f.evaluate_limit(point, self.cell.interior_point) for f in functions]


class EstimationPiece(NamedTuple):
    """The coordinates of g(θ), and w(θ), on `cell`. Denominators are positive inside it."""

    cell: Cell
    targets: tuple[RationalFunction, ...]
    weight: RationalFunction

    def encode(self) -> dict[str, object]:
        """Return the piece in the format of a certificate."""
        targets, denominator = find_common_denominator(self.targets, self.cell.interior_point)
        return {
            "cell": self.cell.encode(),
            "targets": list(map(encode_polynomial, targets)),
            "denominator": encode_polynomial(denominator),
            "weight": encode_polynomial(self.weight.numerator),
            "weight_denominator": encode_polynomial(self.weight.denominator),
        }

    def split_at_thresholds(self, thresholds: Sequence[Fraction]) -> list[tuple[Cell, int]]:
        """Partition `cell` by the number of the ascending `thresholds` that are at most g(θ)."""
        (target,) = self.targets
        if max(target.numerator.total_degree(), target.denominator.total_degree()) > 1:
            raise UnsupportedError(
                "this needs the set where the target equals an action, which is curved: use a "
                "target that is affine in θ, squared_error(), or finitely many parameters"
            )
        cells, remainder = [], self.cell
        for count, threshold in enumerate(thresholds):
            excess = target.numerator - target.denominator * convert_to_flint(threshold)
            half_space = convert_to_half_space(excess)
            if cell := remainder.intersect([half_space.negate()]):
                cells.append((cell, count))
            if not (cell := remainder.intersect([half_space])):
                return cells
            remainder = cell
        return [*cells, (remainder, len(thresholds))]
