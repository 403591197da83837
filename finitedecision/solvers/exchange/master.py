"""The master problem of the exchange method: the best rule on a finite working set, in floats."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.optimize.program import NO_INDICES
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.local_maxima import LocalMaxima
from finitedecision.polynomials.multivariate import Point
from finitedecision.solvers.exchange.pieces import (
    FloatPiece,
    PiecePoints,
    concatenate_points,
    list_lattice_points,
)

UNDERFLOW_THRESHOLD = 1e-290
"""The probability below which a float has lost its relative accuracy."""
ROUNDING_ERROR = 2e-15
"""The error of a risk in floats, relative to the magnitude of its terms."""


type MaximumFinder = Callable[[ExpectationFunction, tuple[FloatArray, IndexArray]], LocalMaxima]
"""`find_local_maxima`, with its tolerances fixed."""


def require_supported_size(
    likelihood: PolynomialLikelihood, piece_count: int, column_count: int, remedy: str
) -> None:
    """Refuse a problem whose rule, with `column_count` entries for each outcome, is too large."""
    degree = max(degree for factor in likelihood.factors for degree in factor.degrees)
    limits.require_within_limit(degree, limits.DEGREE, "the degree of the likelihood", remedy)
    for count, name in (likelihood.outcome_count, "outcomes"), (piece_count, "pieces of the loss"):
        quantity = f"{name} times actions, or times coordinates of the target"
        limits.require_within_limit(count * column_count, limits.EXCHANGE_ENTRIES, quantity, remedy)


class PointTable(NamedTuple):
    """The likelihood, and the functions of its piece, with a row for each point."""

    probabilities: FloatArray
    coefficients: FloatArray

    def select(self, indices: IndexArray | slice) -> PointTable:
        """Return the rows at `indices`."""
        return PointTable(self.probabilities[indices], self.coefficients[indices])


class Iterate(NamedTuple):
    """A rule, with a row for each outcome, and a prior or Lagrange multipliers on `support`."""

    rule: FloatArray
    support: PiecePoints
    weights: FloatArray
    """Those on the pieces of the objective sum to 1."""


class Linearization(NamedTuple):
    """The derivatives in the variables of a rule that are not at a bound."""

    gradients: FloatArray
    """Of the risk at each point."""
    cost_gradient: FloatArray | float = 0.0
    """Of the part of the objective that does not depend on the points."""
    curvatures: FloatArray | None = None
    """The diagonal Hessian of the Lagrangian, or None if it is linear in the rule."""


class MasterProblem(ABC):
    """Minimise the maximum of the objective pieces, subject to the other pieces being at most 0."""

    is_feasible = True
    work = 0
    """An estimate of the floating-point operations of all calls of `solve`."""

    def __init__(
        self, likelihood: PolynomialLikelihood, pieces: Sequence[FloatPiece], initial_size: int
    ) -> None:
        self.likelihood, self.pieces = likelihood, pieces
        self.is_objective: BoolArray = np.ones(len(pieces), dtype=bool)
        self.tolerances: FloatArray = np.zeros(len(pieces))
        """The violation that is accepted in each piece that is a constraint."""
        self.working_set = self.make_lattice(initial_size)
        self.table = self.tabulate(self.working_set)
        self.initial_size = self.working_set.size
        self.violations = self.working_set.select(NO_INDICES)
        """The points that `add_violation` added."""

    def make_lattice(self, size: int) -> PiecePoints:
        """Return about `size` evenly spaced points, with the vertices and centre of each cell."""
        batches = []
        for index, piece in enumerate(self.pieces):
            lattice = list_lattice_points(piece.cell, size // len(self.pieces))
            points = np.array(list(dict.fromkeys([piece.cell.interior_point, *lattice])), float)
            batches.append(PiecePoints(points, np.full(len(points), index)))
        return concatenate_points(batches)

    def tabulate(self, points: PiecePoints) -> PointTable:
        """Evaluate the likelihood and the functions of the pieces at `points`."""
        coordinates = points.coordinates.copy()
        coefficients = np.empty((points.size, len(self.pieces[0].ratios)))
        if not points.size:
            return PointTable(np.empty((0, self.likelihood.outcome_count)), coefficients)
        for index, mask in points.generate_piece_masks():
            piece = self.pieces[index]
            coordinates[mask] = piece.move_off_poles(coordinates[mask])
            coefficients[mask] = piece.evaluate(coordinates[mask])
        return PointTable(self.likelihood.evaluate_floats(coordinates), coefficients)

    def add_points(self, points: PiecePoints) -> None:
        """Append `points` to the working set."""
        self.working_set = concatenate_points([self.working_set, points])
        tables = self.table, self.tabulate(points)
        self.table = PointTable(*map(np.concatenate, zip(*tables, strict=True)))

    def add_violation(self, point: Point) -> None:
        """Append the exact `point`, which a proof found, on each piece that contains it."""
        indices = np.flatnonzero([piece.cell.contains(point) for piece in self.pieces])
        points = PiecePoints(np.array([point] * len(indices), dtype=float), indices)
        self.violations = concatenate_points([self.violations, points])
        self.add_points(points)

    def propose_iterate(self) -> Iterate | None:
        """Return a start for Newton's method that needs no call of `solve`, if there is one."""
        return None

    def compute_cost(self, rule: FloatArray) -> float:
        """Return the part of the objective that does not depend on the points."""
        return 0.0

    def compute_upper_bound(
        self, points: PiecePoints, risks: FloatArray, rule: FloatArray
    ) -> float:
        """Return the objective of `rule`, from its `risks` at `points`; inf if it is infeasible."""
        is_objective = self.is_objective[points.piece_indices]
        if (risks > self.tolerances[points.piece_indices])[~is_objective].any():
            return np.inf
        worst_risk = float(risks[is_objective].max()) if is_objective.any() else 0.0
        return worst_risk + self.compute_cost(rule)

    def compute_lower_bound(self, support: PiecePoints, weights: FloatArray) -> float:
        """Return the least Bayes risk of the prior `weights`: the Lagrangian dual function."""
        table = self.tabulate(support)
        rule = self.compute_bayes_rule(table, weights)
        return float(weights @ self.compute_risks(table, rule)) + self.compute_cost(rule)

    def estimate_rounding_error(self, iterate: Iterate) -> float:
        """Return the absolute error of the Bayes risk of `iterate` in floats."""
        magnitudes = self.compute_magnitudes(self.tabulate(iterate.support), iterate.rule)
        return ROUNDING_ERROR * float(iterate.weights @ magnitudes)

    @abstractmethod
    def solve(self, tolerance: float) -> Iterate:
        """Solve the problem on the working set, within the relative `tolerance`."""

    @abstractmethod
    def find_maxima(
        self, rule: FloatArray, starts: PiecePoints, search: MaximumFinder
    ) -> PiecePoints:
        """Return local maxima of the risk of `rule`: those of a grid, and those near `starts`."""

    @abstractmethod
    def compute_risks(self, table: PointTable, rule: FloatArray) -> FloatArray:
        """Return the risk of `rule` at each point of `table`."""

    @abstractmethod
    def compute_magnitudes(self, table: PointTable, rule: FloatArray) -> FloatArray:
        """Return the sum of the absolute values of the terms of each risk."""

    @abstractmethod
    def compute_bayes_rule(self, table: PointTable, weights: FloatArray) -> FloatArray:
        """Return a rule that minimises the sum of the risks in `table` times `weights`."""

    @abstractmethod
    def linearize(self, table: PointTable, weights: FloatArray, rule: FloatArray) -> Linearization:
        """Differentiate the risks in `table`. The first rows of `table` have the `weights`."""

    @abstractmethod
    def update_rule(self, iterate: Iterate, step: FloatArray) -> FloatArray:
        """Return the rule of `iterate` after `step` in the variables of `linearize`."""
