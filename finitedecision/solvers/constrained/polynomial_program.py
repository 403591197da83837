"""A constrained problem on a continuous Θ: its exact rows, and the search for violated ones."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import cast

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import FloatArray, Label, NumberArray, ObjectArray
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.likelihood import BinomialFactor, LikelihoodFactor
from finitedecision.polynomials.local_maxima import find_local_maxima
from finitedecision.polynomials.maximization import bound_maximum, get_default_gap
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, evaluate_polynomial
from finitedecision.polynomials.signs import decide_upper_bound
from finitedecision.problem.models.polynomial import PolynomialModel, tabulate_probabilities
from finitedecision.solvers.constrained.program import (
    ObjectiveBounds,
    Proofs,
    RiskProgram,
    Separation,
    Site,
    stack_matrices,
)
from finitedecision.solvers.exchange.linear import TablePiece
from finitedecision.solvers.exchange.pieces import FloatPiece, list_lattice_points
from finitedecision.solvers.exchange.rounding import round_point, round_to_simplest

_MAX_CUTS = 20
"""Local maxima of one piece that become sites in one round."""
_CUT_TOLERANCES = (1e-2, 1e-4, 1e-6, 1e-9, 1e-14)
_CUT_DEPTH = 0.9
"""The fraction of the violation at a local maximum that its rounded point must keep."""
_POLE_OFFSET = Fraction(1, 10**20)


def _differentiate_ratios(
    numerators: Sequence[MultiPolynomial], denominator: MultiPolynomial, site: Site, axes: slice
) -> ObjectArray:
    """Return the derivative of each ratio at `site`, in the coordinates `axes`."""
    point, direction = site.point[axes], site.direction[axes]

    def differentiate(f: MultiPolynomial) -> Fraction:
        terms = (v * evaluate_polynomial(f.derivative(i), point) for i, v in enumerate(direction))
        return sum(terms, Fraction(0))

    total, rate = evaluate_polynomial(denominator, point), differentiate(denominator)
    rates = (differentiate(p) - evaluate_polynomial(p, point) * rate / total for p in numerators)
    return convert_to_array((x / total for x in rates), True)


def _differentiate_factor(factor: LikelihoodFactor, site: Site, axes: slice) -> ObjectArray:
    if not isinstance(factor, BinomialFactor) or not factor.n:
        return _differentiate_ratios(factor.numerators, factor.denominator, site, axes)
    row = BinomialFactor(factor.n - 1).evaluate(site.point[axes])
    rates: ObjectArray = -np.diff(row, prepend=0, append=0) * (factor.n * site.direction[axes][0])
    return rates


class PolynomialProgram(RiskProgram):
    """A program whose `pieces` are rational functions on cells."""

    def __init__(
        self,
        model: PolynomialModel,
        pieces: Sequence[TablePiece],
        constraint_indices: Sequence[int | None],
        action_count: int,
    ) -> None:
        self.model, self.likelihood = model, model.polynomial_likelihood
        self.pieces, self.constraint_indices = pieces, constraint_indices
        self.numerators = [piece.list_excess_numerators() for piece in pieces]
        self.action_mask = np.ones((self.likelihood.outcome_count, action_count), dtype=bool)
        self.gap = get_default_gap(self.likelihood.dimension)

    def is_pole(self, piece: int, point: Point) -> bool:
        """Return whether the loss of `piece`, or the likelihood, has the denominator 0."""
        denominators = self.pieces[piece].denominator, self.likelihood.denominator
        return not all(evaluate_polynomial(q, point) for q in denominators)

    def make_site(self, piece: int, point: Point) -> Site:
        """Return the site at `point`, or just inside the cell if `point` is a pole."""
        if self.is_pole(piece, point):
            point = self.pieces[piece].cell.move_inwards(point, _POLE_OFFSET)
        return Site(piece, point)

    def evaluate_losses(self, site: Site) -> ObjectArray:
        """Return the loss of each action at `site`, minus the bound of a constraint."""
        total = evaluate_polynomial(self.pieces[site.piece].denominator, site.point)
        values = (evaluate_polynomial(p, site.point) / total for p in self.numerators[site.piece])
        return convert_to_array(values, True)

    def tabulate(self, sites: Sequence[Site]) -> tuple[Matrix, Matrix]:
        probabilities = tabulate_probabilities(self.likelihood, [site.point for site in sites])
        return probabilities, Matrix.from_rows(map(self.evaluate_losses, sites))

    def _build_derivative_row(self, site: Site) -> Matrix:
        """Apply the product rule to the factors of the likelihood and the loss."""
        factors = list(self.likelihood.generate_factor_axes())
        numerators, denominator = self.numerators[site.piece], self.pieces[site.piece].denominator
        values = [
            *(f.evaluate(site.point[axes]) for f, axes in factors),
            self.evaluate_losses(site),
        ]
        rates = [_differentiate_factor(factor, site, axes) for factor, axes in factors]
        rates.append(_differentiate_ratios(numerators, denominator, site, slice(None)))
        row = np.zeros(self.action_mask.size, dtype=object)
        for i, rate in enumerate(rates):
            if rate.any():
                row += reduce(np.multiply.outer, [*values[:i], rate, *values[i + 1 :]]).ravel()
        return Matrix.from_rows([row])

    def build_rows(self, sites: Sequence[Site]) -> Matrix:
        build_value_rows = super().build_rows
        return stack_matrices(
            [self._build_derivative_row(s) if s.direction else build_value_rows([s]) for s in sites]
        )

    def get_parameter(self, site: Site) -> Label:
        return self.model.parameters.convert_coordinates(site.point)

    def list_sites(self, piece: int, count: int = 0) -> list[Site]:
        cell = self.pieces[piece].cell
        points = list_lattice_points(cell, count) if count else cell.vertices
        return [self.make_site(piece, point) for point in points]

    def build_risk(self, rule: NumberArray, pieces: Sequence[int]) -> ExpectationFunction:
        """Return the maximum of the risks of `rule` on `pieces`."""
        return ExpectationFunction(
            self.likelihood,
            tuple(
                ExpectationPiece(
                    self.pieces[i].cell,
                    tuple(map(ExpectationTerm, self.numerators[i], rule.T)),
                    self.pieces[i].denominator,
                )
                for i in pieces
            ),
        )

    def round_site(self, piece: int, point: FloatArray, tolerance: float) -> Site:
        """Return the site of `piece` at the simplest point within `tolerance` of `point`."""
        float_piece = FloatPiece(self.pieces[piece].cell, [])
        round_number = partial(round_to_simplest, tolerance=tolerance)
        return self.make_site(piece, round_point(float_piece, point, round_number))

    def _generate_cuts(self, rule: ObjectArray, piece: int, bound: Fraction) -> Iterator[Site]:
        """Yield simple sites near the local maxima at which the risk exceeds `bound`."""
        maxima = find_local_maxima(self.build_risk(rule.astype(float), [piece]))
        for point, value in zip(maxima.points[:_MAX_CUTS], maxima.values, strict=False):
            for tolerance in _CUT_TOLERANCES if (violation := float(value) - bound) > 0 else ():
                site = self.round_site(piece, point, tolerance)
                (risk,) = self.compute_risks(rule, [site])
                if risk - bound > _CUT_DEPTH * violation:
                    yield site
                    break

    def separate_rule(self, rule: ObjectArray, value: Fraction | None = None) -> Separation:
        bounds = dict.fromkeys(self.list_pieces(is_objective=False), Fraction(0))
        if value is not None:
            bounds |= dict.fromkeys(self.list_pieces(is_objective=True), value)
        cuts = [
            site
            for piece, bound in bounds.items()
            if self.pieces[piece].cell.affine_dimension
            for site in self._generate_cuts(rule, piece, bound)
        ]
        return Separation(None, cuts) if cuts else self.prove_bounds(rule, bounds)

    def prove_bounds(self, rule: ObjectArray, bounds: dict[int, Fraction]) -> Separation:
        """Decide whether the risk of each piece in `bounds` is at most its entry."""
        proofs: Proofs = {}
        for piece, bound in bounds.items():
            try:
                proof = decide_upper_bound(self.build_risk(rule, [piece]), bound)
            except UnsupportedError:
                return Separation(None, [])
            if proof.violating_point is not None:
                return Separation(None, [self.make_site(piece, proof.violating_point)])
            (proofs[piece],) = cast("list[object]", proof.witness)
        return Separation(proofs, [])

    def bound_risks(self, rule: ObjectArray, pieces: Sequence[int]) -> ObjectiveBounds:
        bounds = super().bound_risks(rule, pieces)
        proofs = self.prove_bounds(rule, dict.fromkeys(pieces, bounds.upper)).proofs
        if proofs is not None:
            return bounds._replace(proofs=proofs)
        _, upper, argmax, witness = bound_maximum(self.build_risk(rule, pieces), self.gap)
        if upper == math.inf:
            raise UnsupportedError(
                "the risk of a candidate rule is unbounded: restrict Θ to a set whose closure has "
                "no pole of the loss"
            )
        sites = [self.make_site(i, argmax) for i in pieces if self.pieces[i].cell.contains(argmax)]
        lower, site = max(zip(self.compute_risks(rule, sites), sites, strict=True))
        proofs = dict(zip(pieces, cast("list[object]", witness), strict=True))
        return ObjectiveBounds(lower, Fraction(upper), site, proofs)
