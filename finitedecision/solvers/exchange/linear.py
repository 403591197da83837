"""Master problems that are linear programs, and the one for finitely many actions."""

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import FloatArray, IndexArray, NumberArray
from finitedecision.optimize.dual_simplex import DualSimplex, Row
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import MultiPolynomial
from finitedecision.solvers.exchange.master import (
    Iterate,
    Linearization,
    MasterProblem,
    MaximumFinder,
    PointTable,
)
from finitedecision.solvers.exchange.pieces import FloatPiece, PiecePoints

_MIN_INITIAL_POINTS = 60
_INITIAL_ENTRIES = 260_000
"""Points × outcomes × actions of the first working set. Each pivot may price all of them."""
_MAX_PIVOTS = 3000
"""Pivots in one round. The next round continues from the same basis."""
_COST_ROW = -1


class LinearMaster(MasterProblem):
    """A master problem whose risk at a point is a maximum of linear functions of the rule."""

    @abstractmethod
    def _build_rows(self, table: PointTable, rule: FloatArray) -> FloatArray:
        """Return for each point a linear function that equals the risk at `rule`."""

    @abstractmethod
    def _convert_to_rule(self, q: FloatArray) -> FloatArray:
        """Return the rule that the variables `q` of the program represent."""

    def _make_first_row(self, rows: FloatArray) -> Row:
        index = int(self.is_objective[self.working_set.piece_indices].argmax())
        return Row(index, rows[index], True)

    @cached_property
    def _simplex(self) -> DualSimplex:
        """The initial basis. Ties favour the Bayes rule of the uniform prior on the lattice."""
        rule = self.compute_bayes_rule(self.table, np.ones(self.working_set.size))
        rows = self._build_rows(self.table.select(np.arange(self.initial_size)), rule)
        return DualSimplex(self._make_first_row(rows), rows.sum(axis=0))

    def _find_violated_row(self, q: FloatArray, value: float) -> Row | None:
        rule, piece_indices = self._convert_to_rule(q), self.working_set.piece_indices
        self.work += 4 * self.table.probabilities.size
        limits = np.where(self.is_objective, value, self.tolerances / 4)
        violations = self.compute_risks(self.table, rule) - limits[piece_indices]
        if violations[index := int(violations.argmax())] <= 0:
            return None
        (row,) = self._build_rows(self.table.select(slice(index, index + 1)), rule)
        return Row(index, row, self.is_objective[piece_indices[index]])

    def solve(self, tolerance: float) -> Iterate:
        simplex = self._simplex
        rule = self._convert_to_rule(simplex.solve(self._find_violated_row, tolerance, _MAX_PIVOTS))
        self.is_feasible = simplex.is_feasible
        self.work += simplex.work
        if simplex.is_singular:  # The next round starts again, with more points.
            del self._simplex
        is_used = (simplex.identifiers != _COST_ROW) & (simplex.multipliers > 0)
        indices, positions = np.unique(simplex.identifiers[is_used], return_inverse=True)
        weights = np.bincount(positions, simplex.multipliers[is_used]).astype(float)
        support = self.working_set.select(indices)
        weights /= weights[self.is_objective[support.piece_indices]].sum() or 1
        return Iterate(rule, support, weights)


def list_free_entries(rule: NumberArray) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return the outcome and the action of each positive entry of `rule`, except modal actions.

    The third array has the modal action at each of those outcomes.
    """
    keys = rule.argmax(axis=1)
    is_key = np.arange(rule.shape[1]) == keys[:, None]
    is_secondary = (rule > 0) & ~is_key
    outcomes, actions = is_secondary.nonzero()
    return outcomes, actions, keys[outcomes]


def shift_probabilities(rule: NumberArray, step: NumberArray) -> NumberArray:
    """Add `step` to the free entries of `rule`, and subtract it from the modal actions."""
    (outcomes, actions, keys), shifted_rule = list_free_entries(rule), rule.copy()
    shifted_rule[outcomes, actions] += step
    np.subtract.at(shifted_rule, (outcomes, keys), step)
    return shifted_rule


class TablePiece(NamedTuple):
    """The loss `numerators`[a] / `denominator` of each action a, on `cell`."""

    cell: Cell
    numerators: Sequence[MultiPolynomial]
    denominator: MultiPolynomial
    upper: Fraction | None = None
    """If given, the piece is the constraint risk ≤ `upper`, and not a part of the objective."""
    tolerance: float = 0.0
    """The violation of that constraint that the loop accepts. It must exceed the rounding error."""

    def list_excess_numerators(self) -> list[MultiPolynomial]:
        """Return the numerators of the loss minus `upper`."""
        offset = convert_to_flint(self.upper or 0) * self.denominator
        return [numerator - offset for numerator in self.numerators]


class TableMaster(LinearMaster):
    """The best randomised rule: a row of probabilities of the actions for each outcome.

    The objective is the worst risk on the pieces that are not constraints. If every piece is a
    constraint, it is Σ `costs`[x, a]·rule[x, a], such as a Bayes risk. Cells may overlap.
    """

    def __init__(
        self,
        likelihood: PolynomialLikelihood,
        pieces: Sequence[TablePiece],
        costs: FloatArray | None = None,
    ) -> None:
        float_pieces = [
            FloatPiece(piece.cell, [(p, piece.denominator) for p in piece.list_excess_numerators()])
            for piece in pieces
        ]
        size = _INITIAL_ENTRIES // (likelihood.outcome_count * len(pieces[0].numerators))
        size = min(max(size, _MIN_INITIAL_POINTS), 200 if likelihood.dimension == 1 else 2000)
        super().__init__(likelihood, float_pieces, size)
        self.table_pieces, self.costs = pieces, costs
        self.is_objective = np.array([piece.upper is None for piece in pieces])
        self.tolerances = np.array([piece.tolerance for piece in pieces])
        assert self.is_objective.any() == (costs is None)

    def _build_rows(self, table: PointTable, rule: FloatArray) -> FloatArray:
        return table.probabilities[:, :, None] * table.coefficients[:, None]

    def _convert_to_rule(self, q: FloatArray) -> FloatArray:
        return q

    def _make_first_row(self, rows: FloatArray) -> Row:
        if self.costs is None:
            return super()._make_first_row(rows)
        return Row(_COST_ROW, self.costs, True)

    def compute_cost(self, rule: FloatArray) -> float:
        return 0.0 if self.costs is None else float(np.vdot(self.costs, rule))

    def compute_risks(self, table: PointTable, rule: FloatArray) -> FloatArray:
        risks: FloatArray = np.vecdot(table.probabilities @ rule, table.coefficients)
        return risks

    def compute_magnitudes(self, table: PointTable, rule: FloatArray) -> FloatArray:
        return self.compute_risks(table._replace(coefficients=abs(table.coefficients)), rule)

    def compute_bayes_rule(self, table: PointTable, weights: FloatArray) -> FloatArray:
        costs = (table.probabilities.T * weights) @ table.coefficients
        costs += 0 if self.costs is None else self.costs
        rule: FloatArray = np.eye(costs.shape[1])[costs.argmin(axis=1)]
        return rule

    @cached_property
    def _monomial_expansions(self) -> list[tuple[list[MultiPolynomial], FloatArray]]:
        """For each piece, the monomials of its numerators, and their coefficients by action."""
        expansions = []
        for piece in self.table_pieces:
            terms = [numerator.to_dict() for numerator in piece.list_excess_numerators()]
            ring = piece.denominator.context()
            exponents = sorted({(0,) * ring.nvars(), *(e for entry in terms for e in entry)})
            coefficients = [[float(entry.get(e, 0)) for entry in terms] for e in exponents]
            expansions.append(([ring.from_dict({e: 1}) for e in exponents], np.array(coefficients)))
        return expansions

    def find_maxima(
        self, rule: FloatArray, starts: PiecePoints, search: MaximumFinder
    ) -> PiecePoints:
        pieces = tuple(
            ExpectationPiece(
                piece.cell,
                tuple(map(ExpectationTerm, monomials, matrix @ rule.T)),
                piece.denominator,
            )
            for piece, (monomials, matrix) in zip(
                self.table_pieces, self._monomial_expansions, strict=True
            )
        )
        return PiecePoints(*search(ExpectationFunction(self.likelihood, pieces), starts)[:2])

    def linearize(self, table: PointTable, weights: FloatArray, rule: FloatArray) -> Linearization:
        outcomes, actions, keys = list_free_entries(rule)
        differences = table.coefficients[:, actions] - table.coefficients[:, keys]
        gradients = table.probabilities[:, outcomes] * differences
        if self.costs is None:
            return Linearization(gradients)
        return Linearization(gradients, self.costs[outcomes, actions] - self.costs[outcomes, keys])

    def update_rule(self, iterate: Iterate, step: FloatArray) -> FloatArray:
        rule: FloatArray = shift_probabilities(iterate.rule, step).clip(0)
        return rule / rule.sum(axis=1, keepdims=True)
