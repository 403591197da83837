"""Master problems of the exchange method for squared, absolute and quantile loss.

A rule has a row for each outcome and a column for each coordinate of the target. The loss is
convex, so a non-randomised rule is optimal.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from finitedecision.arithmetic.types import BoolArray, FloatArray
from finitedecision.optimize.path_following import Direction, compute_mehrotra_step
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.solvers.exchange.linear import LinearMaster
from finitedecision.solvers.exchange.master import (
    UNDERFLOW_THRESHOLD,
    Iterate,
    Linearization,
    MasterProblem,
    MaximumFinder,
    PointTable,
)
from finitedecision.solvers.exchange.pieces import FloatPiece, PiecePoints

_WEIGHT, _OFFSET, _TARGETS = 0, 1, slice(2, None)
"""The functions of a piece. Its loss is weight·(ρ(action − targets) − offset)."""
_MAX_INTERIOR_POINT_ITERATIONS = 60
_REMEZ_ITERATIONS = 30
_OUTER_FRACTIONS = np.linspace(0, 0.9, 20) ** 2
_STEP_FRACTION = 0.95
_RARE_PROBABILITIES = (1e-4, 1e-8, 1e-12, 1e-16)

type RiskBuilder = Callable[[FloatArray], ExpectationFunction]


class EstimationMaster(MasterProblem):
    """A master problem whose rule is between the two `bounds`, entry by entry."""

    def __init__(
        self,
        likelihood: PolynomialLikelihood,
        pieces: Sequence[FloatPiece],
        bounds: FloatArray,
        build_risk: RiskBuilder,
    ) -> None:
        size = min(2 * likelihood.outcome_count + 24, 75 * likelihood.dimension)
        super().__init__(likelihood, pieces, size)
        self.lows: FloatArray = bounds[0]
        self.highs: FloatArray = bounds[1]
        self._build_risk = build_risk
        # The actions at outcomes of prior probability 0 are Bayes for the uniform lattice.
        self._default_rule = np.tile(self.table.coefficients[0, _TARGETS], (len(self.lows), 1))
        self._default_rule = self.compute_bayes_rule(self.table, np.ones(self.initial_size))

    def find_maxima(
        self, rule: FloatArray, starts: PiecePoints, search: MaximumFinder
    ) -> PiecePoints:
        function = self._build_risk(rule)
        cells = [piece.cell for piece in function.pieces]
        parent_by_cell = {
            cell: next(i for i, p in enumerate(self.pieces) if p.cell.contains(cell.interior_point))
            for cell in set(cells)
        }
        parent_indices = np.array([parent_by_cell[cell] for cell in cells])
        # Many overlapping pieces each have few maxima, which the grid finds.
        starts = self.violations if len(cells) > len(self.pieces) else starts
        rows, start_pieces = np.nonzero(starts.piece_indices[:, None] == parent_indices)
        points, indices, values = search(function, (starts.coordinates[rows], start_pieces))
        maxima = PiecePoints(points, parent_indices[indices])
        # Where the pieces of `function` overlap, only the greatest is the risk.
        shortfalls = self.compute_risks(self.tabulate(maxima), rule) - values
        return maxima.select(shortfalls <= max(shortfalls.min(), 0) + 1e-6 * abs(values).max())

    def compute_magnitudes(self, table: PointTable, rule: FloatArray) -> FloatArray:
        offsets = table.coefficients[:, _WEIGHT] * table.coefficients[:, _OFFSET]
        return self.compute_risks(table, rule) + 2 * offsets

    def _find_free_entries(self, rule: FloatArray) -> BoolArray:
        return (self.lows < rule) & (rule < self.highs)


def _solve_newton_system(
    matrix: FloatArray,
    risks: FloatArray,
    weights: FloatArray,
    slacks: FloatArray,
    target: FloatArray,
) -> Direction:
    rhs = risks - weights @ risks + target / weights
    step = np.linalg.solve(matrix, np.append(rhs, 0))[:-1]
    return step, (target - slacks * step) / weights - slacks, ()


class SquaredMaster(EstimationMaster):
    """Maximises the Bayes risk over the priors, by a primal-dual interior-point method."""

    def compute_risks(self, table: PointTable, rule: FloatArray) -> FloatArray:
        errors = table.coefficients[:, _TARGETS, None] - rule.T
        squares: FloatArray = np.vecdot(errors * errors, table.probabilities[:, None]).sum(axis=1)
        return table.coefficients[:, _WEIGHT] * (squares - table.coefficients[:, _OFFSET])

    def compute_bayes_rule(self, table: PointTable, weights: FloatArray) -> FloatArray:
        masses = weights * table.coefficients[:, _WEIGHT]
        marginals = (masses @ table.probabilities)[:, None]
        moments = table.probabilities.T @ (masses[:, None] * table.coefficients[:, _TARGETS])
        is_positive, means = marginals > UNDERFLOW_THRESHOLD, self._default_rule.copy()
        np.divide(moments, marginals, out=means, where=is_positive)
        return means.clip(self.lows, self.highs)

    def linearize(self, table: PointTable, weights: FloatArray, rule: FloatArray) -> Linearization:
        densities = 2 * table.coefficients[:, _WEIGHT, None] * table.probabilities
        marginals = weights @ densities[: len(weights)]
        is_free = self._find_free_entries(rule) & (marginals[:, None] > UNDERFLOW_THRESHOLD)
        outcomes, axes = np.nonzero(is_free)
        errors = rule[outcomes, axes] - table.coefficients[:, _TARGETS][:, axes]
        return Linearization(densities[:, outcomes] * errors, curvatures=marginals[outcomes])

    def update_rule(self, iterate: Iterate, step: FloatArray) -> FloatArray:
        return self.compute_bayes_rule(self.tabulate(iterate.support), iterate.weights)

    def _build_newton_matrix(
        self, rule: FloatArray, weights: FloatArray, slacks: FloatArray
    ) -> FloatArray:
        """Return the negated Hessian of the barrier function, bordered by the sum of `weights`."""
        gradients, _, curvatures = self.linearize(self.table, weights, rule)
        assert curvatures is not None
        factor, size = gradients / np.sqrt(curvatures), len(weights)
        self.work += size * (size * (size + factor.shape[1]) // 20 + 30 * factor.shape[1])
        matrix, diagonal = np.ones((size + 1, size + 1)), np.arange(size)
        matrix[:size, :size], matrix[size, size] = factor @ factor.T, 0
        matrix[diagonal, diagonal] += 1e-15 * matrix[diagonal, diagonal] + slacks / weights
        return matrix

    def solve(self, tolerance: float) -> Iterate:
        weights = np.full(self.working_set.size, 1 / self.working_set.size)
        slacks, history = np.empty(0), []
        for iteration in range(_MAX_INTERIOR_POINT_ITERATIONS):
            rule = self.compute_bayes_rule(self.table, weights)
            risks = self.compute_risks(self.table, rule)
            gap, max_gap = risks.max() - weights @ risks, tolerance * risks.max()
            slacks = slacks if iteration else risks.max() + gap - risks
            history.append((gap, rule, weights))
            if not gap > max_gap or weights @ slacks < max_gap / 1000:
                break
            matrix = self._build_newton_matrix(rule, weights, slacks)
            solve = partial(_solve_newton_system, matrix, risks, weights, slacks)
            try:
                (dx, ds, _), *lengths = compute_mehrotra_step(
                    weights, slacks, solve, _STEP_FRACTION
                )
            except np.linalg.LinAlgError:
                break
            weights, slacks = weights + min(lengths) * dx, slacks + min(lengths) * ds
            weights /= weights.sum()
        gap, rule, weights = min(history, key=lambda entry: entry[0])
        is_used = weights > 1e-3 * tolerance**0.5 * weights.max()
        weights = weights[is_used] / weights[is_used].sum()
        return Iterate(rule, self.working_set.select(is_used), weights)


class QuantileMaster(EstimationMaster, LinearMaster):
    """Kelley's cutting-plane method. Each action is a weighted mean of its two finite bounds."""

    def __init__(
        self,
        likelihood: PolynomialLikelihood,
        pieces: Sequence[FloatPiece],
        bounds: FloatArray,
        build_risk: RiskBuilder,
        slopes: tuple[float, float],
    ) -> None:
        self._below, self._above = slopes
        super().__init__(likelihood, pieces, bounds, build_risk)

    def _compute_slopes(self, errors: FloatArray) -> FloatArray:
        return np.where(errors > 0, self._above, -self._below)

    def compute_risks(self, table: PointTable, rule: FloatArray) -> FloatArray:
        errors = rule.T - table.coefficients[:, _TARGETS]
        means = np.vecdot(table.probabilities, errors * self._compute_slopes(errors))
        risks: FloatArray = table.coefficients[:, _WEIGHT] * (
            means - table.coefficients[:, _OFFSET]
        )
        return risks

    def compute_bayes_rule(self, table: PointTable, weights: FloatArray) -> FloatArray:
        targets, masses = table.coefficients[:, _TARGETS], weights * table.coefficients[:, _WEIGHT]
        order = np.argsort(targets[:, 0])
        sums = (masses[order, None] * table.probabilities[order]).cumsum(axis=0)
        ranks = (sums >= sums[-1] * self._below / (self._below + self._above)).argmax(axis=0)
        point_indices = order[ranks]
        quantiles, has_mass = targets[point_indices], sums[-1:].T > 0
        rule = np.where(has_mass, quantiles, self._default_rule)
        return rule.clip(self.lows, self.highs)

    def _build_rows(self, table: PointTable, rule: FloatArray) -> FloatArray:
        weights, offsets, targets = table.coefficients.T[:, :, None, None]
        errors = np.hstack([self.lows, self.highs]) - targets
        penalties = self._compute_slopes(rule - targets) * errors - offsets
        rows: FloatArray = weights * table.probabilities[:, :, None] * penalties
        return rows

    def propose_iterate(self) -> Iterate | None:
        """Equalise the risks between consecutive actions, as in the Remez algorithm.

        That is near the optimum if the target and the rule are monotone in one parameter.
        """
        if self.likelihood.dimension > 1 or len(self.pieces) > 1:
            return None
        lattice = self.table.select(slice(1, self.initial_size))
        thetas = self.working_set.coordinates[1 : self.initial_size, 0]
        targets = lattice.coefficients[:, _TARGETS]
        order = np.argsort(targets[:, 0])
        rule = lattice.probabilities.T @ targets / lattice.probabilities.sum(axis=0)[:, None]
        extremes = targets[order[[0, -1]]]

        def find_points(levels: FloatArray) -> PiecePoints:
            points = np.interp(levels.ravel(), targets[order, 0], thetas[order])
            return PiecePoints(points[:, None], np.zeros(len(points), dtype=np.intp))

        for _ in range(_REMEZ_ITERATIONS):
            rule = rule.clip(self.lows, self.highs)
            actions = rule[self._find_free_entries(rule)]
            if not len(knots := np.sort(actions)):
                return None
            # Beyond the extreme actions, the risk is often greatest near the end of Θ.
            outer_levels = extremes + (knots[[0, -1], None] - extremes) * _OUTER_FRACTIONS
            risks = self.compute_risks(self.tabulate(find_points(outer_levels)), rule)
            first, last = outer_levels[[0, 1], risks.reshape(2, -1).argmax(axis=1)]
            support = find_points(np.concatenate([[first], (knots[1:] + knots[:-1]) / 2, [last]]))
            table = self.tabulate(support)
            gradients = self.linearize(table, np.empty(0), rule).gradients
            try:
                inverse = np.linalg.inv(np.column_stack([gradients, -np.ones(support.size)]))
            except np.linalg.LinAlgError:
                return None
            iterate = Iterate(rule, support, -inverse[-1])
            step = -inverse[:-1] @ self.compute_risks(table, rule)
            # Damp the step, so that no two actions lose more than half of their distance.
            shrinkage = (-np.diff(step[np.argsort(actions)]) / np.diff(knots)).max(initial=0)
            rule = self.update_rule(iterate, step / max(2 * shrinkage, 1))
            if abs(step).max() < np.diff(knots, prepend=extremes[0]).mean() / 100:
                return iterate._replace(rule=rule) if (iterate.weights > 0).all() else None
        return None

    def _convert_to_rule(self, q: FloatArray) -> FloatArray:
        return np.where(q[:, 1:] == 1, self.highs, self.lows + q[:, 1:] * (self.highs - self.lows))

    def solve(self, tolerance: float) -> Iterate:
        """Also give rare outcomes their Bayes actions, which the cuts may not determine."""
        rule, support, weights = iterate = super().solve(tolerance)
        table, risks = self.tabulate(support), self.compute_risks(self.table, rule)
        bayes_rule = self.compute_bayes_rule(table, weights)
        marginals = (weights @ table.probabilities)[:, None]
        for threshold in _RARE_PROBABILITIES:
            candidate = np.where(marginals < threshold, bayes_rule, rule)
            if self.compute_risks(self.table, candidate).max() <= risks.max() * (1 + tolerance):
                return iterate._replace(rule=candidate)
        return iterate

    def linearize(self, table: PointTable, weights: FloatArray, rule: FloatArray) -> Linearization:
        slopes = self._compute_slopes(rule.T - table.coefficients[:, _TARGETS])
        gradients = table.coefficients[:, _WEIGHT, None] * table.probabilities * slopes
        return Linearization(gradients[:, self._find_free_entries(rule)[:, 0]])

    def update_rule(self, iterate: Iterate, step: FloatArray) -> FloatArray:
        rule = iterate.rule.copy()
        rule[self._find_free_entries(rule)] += step
        return rule.clip(self.lows, self.highs)
