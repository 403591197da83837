"""The minimax game of absolute error or quantile loss with real actions."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import cast

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.scalars import convert_to_array, divide_numbers
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.containers.labels import Labels
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.local_maxima import find_local_maxima
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.binary import convert_to_exact_problem
from finitedecision.problem.problem import Problem, TableProblem
from finitedecision.solvers.exchange.master import MasterProblem
from finitedecision.solvers.minimax.estimation_game import EstimationGame
from finitedecision.solvers.minimax.estimation_masters import QuantileMaster
from finitedecision.solvers.minimax.polynomial_analysis import Atoms
from finitedecision.solvers.minimax.polynomial_game import find_table_prior


class QuantileGame(EstimationGame):
    """The Bayes action is a posterior quantile, clipped to the actions."""

    def _find_target_range(self) -> list[Fraction]:
        """Return about the least and the greatest target, clipped to the actions."""
        likelihood, extremes = self.problem.model.polynomial_likelihood, []
        targets = [(cell, g) for cell, (g,), _ in self.loss.pieces]
        if all(g.is_polynomial and g.numerator.total_degree() <= 1 for _, g in targets):
            extremes = [g.evaluate(vertex) for cell, g in targets for vertex in cell.vertices]
        for sign in () if extremes else (-1, 1):
            values = np.full(likelihood.outcome_count, sign)
            pieces = tuple(
                ExpectationPiece(cell, (ExpectationTerm(g.numerator, values),), g.denominator)
                for cell, g in targets
            )
            maxima = find_local_maxima(ExpectationFunction(likelihood, pieces))
            point = tuple(map(Fraction, maxima.points[0]))
            piece = self.loss.pieces[maxima.piece_indices[0]]
            extreme = piece.targets[0].evaluate_limit(point, piece.cell.interior_point)
            extremes.append(sign * maxima.values[0] if abs(extreme) == math.inf else extreme)
        return [self._clip_action(min(extremes)), self._clip_action(max(extremes))]

    def _build_master(self) -> MasterProblem:
        assert self.loss.slopes
        likelihood, (below, above) = self.problem.model.polynomial_likelihood, self.loss.slopes
        bounds, slopes = self._make_bounds(*self._find_target_range()), (float(below), float(above))
        return QuantileMaster(
            likelihood, self._float_pieces, bounds, self._build_float_payoff, slopes
        )

    def _solve_bayes(self, atoms: Atoms) -> tuple[ObjectArray, Fraction]:
        """Return a Bayes rule and its average payoff."""
        assert self.loss.slopes
        (below, above), slope_denominator = clear_denominators(np.array(self.loss.slopes))
        weights, target_rows = self._evaluate_loss(list(atoms))
        masses, targets = weights * list(atoms.values()), target_rows[:, 0]
        knots = convert_to_array(map(self._clip_action, targets), True)
        matrix = self.problem.model.tabulate_coordinates(list(atoms)).matrix
        factors, denominator = matrix.compute_row_factors(masses)
        joint, order = matrix.numerators * factors[:, None], np.argsort(targets)
        sums = joint[order].cumsum(axis=0)
        indices = order[(sums * (below + above) >= sums[-1] * below).argmax(axis=0)]
        numerators, scale = clear_denominators(np.concatenate([knots, targets]))
        errors = numerators[: len(knots)] - numerators[len(knots) :, None]
        penalties = np.maximum(errors * above, errors * -below)
        if self.regret:
            penalties -= penalties.diagonal()[:, None].copy()
        total = (joint * penalties[:, indices]).sum()
        return knots[indices, None], divide_numbers(total, denominator * scale * slope_denominator)

    def compute_bayes_rule(self, atoms: Atoms) -> ObjectArray:
        return self._solve_bayes(atoms)[0]

    def bound_bayes_payoff(self, atoms: Atoms, resolution: Fraction) -> Fraction:
        return self._solve_bayes(atoms)[1]

    def find_optimal_weights(self, entries: ObjectArray, points: Sequence[Point]) -> ObjectArray:
        """The loss is linear between the targets, so they suffice as actions."""
        model = self.problem.model.tabulate_coordinates(points)
        knots = sorted(set(map(self._clip_action, self._evaluate_loss(points)[1][:, 0])))
        loss = self.loss.restrict_to_points(model, points, Labels(knots, "action"))
        table = convert_to_exact_problem(Problem.from_parts(model, loss))
        return find_table_prior(cast("TableProblem", table), self.regret)
