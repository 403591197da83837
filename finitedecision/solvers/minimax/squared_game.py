"""The minimax game of squared error with real actions."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators, sum_numbers
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array, divide_arrays
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.optimize.engine import build_game_program, solve_program
from finitedecision.optimize.program import DenseColumns
from finitedecision.polynomials.multivariate import Point
from finitedecision.solvers.exchange.master import MasterProblem
from finitedecision.solvers.exchange.rounding import solve_near_point
from finitedecision.solvers.minimax.estimation_game import EstimationGame
from finitedecision.solvers.minimax.estimation_masters import SquaredMaster
from finitedecision.solvers.minimax.polynomial_analysis import Atoms


class SquaredGame(EstimationGame):
    """Squared error. The Bayes action is the posterior mean, clipped to the actions."""

    def _build_master(self) -> MasterProblem:
        likelihood = self.problem.model.polynomial_likelihood
        bounds = self._make_bounds(*self._action_range)
        return SquaredMaster(likelihood, self._float_pieces, bounds, self._build_float_payoff)

    def _compute_moments(self, atoms: Atoms) -> tuple[ObjectArray, ObjectArray, int, int]:
        """Return the numerators of Σ π w P and Σ π w P g by outcome.

        Their denominators are the first integer, and the product of the two.
        """
        weights, targets = self._evaluate_loss(list(atoms))
        matrix = self.problem.model.tabulate_coordinates(list(atoms)).matrix
        factors, denominator = matrix.compute_row_factors(weights * list(atoms.values()))
        numerators, target_denominator = clear_denominators(targets.ravel())
        rows = np.vstack([factors, factors * numerators.reshape(targets.shape).T])
        sums = multiply_matrices(rows, matrix.numerators)
        return sums[0], sums[1:].T, denominator, target_denominator

    def compute_bayes_rule(self, atoms: Atoms) -> ObjectArray:
        masses, moments, _, target_denominator = self._compute_moments(atoms)
        denominators = np.maximum(masses, 1)[:, None] * target_denominator
        return np.frompyfunc(self._clip_action, 1, 1)(divide_arrays(moments, denominators))

    def bound_bayes_payoff(self, atoms: Atoms, resolution: Fraction) -> Fraction:
        """Subtract from Σ π w ‖g‖² the greatest 2·a·Σ π w P g − a²·Σ π w P, for each entry a."""
        weights, targets = self._evaluate_loss(list(atoms))
        squares = targets * targets
        if self.regret:
            errors = np.frompyfunc(self._clip_action, 1, 1)(targets) - targets
            squares -= errors * errors
        masses, moments, denominator, scale = self._compute_moments(atoms)
        low, high = (
            bound * scale if abs(bound) != math.inf else bound for bound in self._action_range
        )
        gains: list[tuple[int, int]] = []
        for mass, row in zip(masses.tolist(), moments.tolist(), strict=True):
            for moment in row if mass else ():
                p, q = moment, mass
                if low != -math.inf and moment < low * mass:
                    p, q = low.as_integer_ratio()
                elif high != math.inf and moment > high * mass:
                    p, q = high.as_integer_ratio()
                else:
                    gains.append((moment * moment, mass))
                    continue
                gains.append((p * (2 * q * moment - p * mass), q * q))
        unit = Fraction(1, denominator * scale**2)
        if resolution:  # Rounding each term up avoids a sum of unrelated fractions.
            step = resolution / (unit * max(len(gains), 1))
            gain = step * sum(-(-p * step.denominator // (q * step.numerator)) for p, q in gains)
        else:
            gain = sum_numbers([Fraction(*pair) for pair in gains])
        mean_square = sum_numbers(weights * list(atoms.values()) * squares.sum(axis=1))
        return Fraction(mean_square - gain * unit)

    def find_optimal_weights(self, entries: ObjectArray, points: Sequence[Point]) -> ObjectArray:
        """Minimise the steepest descent of the Bayes risk from `entries`, by a linear program."""
        weights, targets = self._evaluate_loss(points)
        probabilities = self.problem.model.tabulate_coordinates(points).matrix.get_entries()
        rows, equations = [0 * weights], [[1] * len(points) + [-1]]
        for (outcome, axis), action in np.ndenumerate(entries):
            slopes = weights * probabilities[:, outcome] * (action - targets[:, axis])
            is_movable = action > self._action_range[0], action < self._action_range[1]
            rows += [sign * slopes for sign, flag in zip((1, -1), is_movable, strict=True) if flag]
            equations += [[*slopes, 0]] if all(is_movable) else []
        # Few points usually determine the prior, and elimination is faster than the program.
        solution = solve_near_point(equations, [Fraction(0)] * len(points))
        if solution and min(solution) >= 0:
            prior = convert_to_array(solution, True)
            if len(rows) == 2 * len(equations) - 1 or all(row @ prior <= 0 for row in rows):
                return prior
        offsets, sizes = np.zeros(len(rows), dtype=object), np.array([len(points)])
        program = build_game_program(DenseColumns(Matrix.from_rows(rows)), sizes, offsets)
        values = solve_program(program).values
        return convert_to_array((values.get(i, Fraction(0)) for i in range(len(points))), True)
