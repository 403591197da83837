"""The minimax game of a polynomial problem: its exact side, and its master problem in floats."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, evaluate_polynomial
from finitedecision.problem.binary import convert_to_exact_problem
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import PolynomialProblem, Problem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.exchange.linear import (
    TableMaster,
    TablePiece,
    list_free_entries,
    shift_probabilities,
)
from finitedecision.solvers.exchange.master import MasterProblem
from finitedecision.solvers.exchange.rounding import (
    NumberRounder,
    convert_to_rule,
    round_randomized_rule,
    solve_near_point,
)
from finitedecision.solvers.minimax.criterion import compute_min_bayes_risk
from finitedecision.solvers.minimax.finite import solve_finite_minimax
from finitedecision.solvers.minimax.polynomial_analysis import Atoms
from finitedecision.solvers.risk.best_actions import find_optimal_actions
from finitedecision.solvers.risk.functions import build_risk_function

_MAX_STATIONARY_OUTCOMES = 200


@dataclass(frozen=True, eq=False)
class PolynomialGame(ABC):
    """The risk, or the regret, of `problem`. A rule is an array, as in the master problem."""

    problem: PolynomialProblem
    regret: bool

    @cached_property
    def master(self) -> MasterProblem:
        """The master problem, which keeps its working set."""
        return self._build_master()

    @abstractmethod
    def _build_master(self) -> MasterProblem: ...

    @abstractmethod
    def round_rule(self, rule: FloatArray, round_number: NumberRounder) -> ObjectArray:
        """Round a rule of the master problem to a valid exact one."""

    @abstractmethod
    def convert_to_rule(self, entries: ObjectArray) -> Rule:
        """Return the `Rule` that `entries` represent."""

    def build_payoff(self, entries: ObjectArray) -> ExpectationFunction:
        """Return the risk, or the regret, of the rule `entries`."""
        return build_risk_function(self.problem, self.convert_to_rule(entries), regret=self.regret)

    def list_pole_points(self) -> Iterator[tuple[int, Point]]:
        """Yield the poles, each with the index of its piece, that a prior must have mass near."""
        yield from ()

    def equalize_rule(
        self, entries: ObjectArray, support: Sequence[tuple[int, Point]]
    ) -> tuple[ObjectArray, Fraction] | None:
        """Adjust `entries` to an equal, stationary payoff at `support`. Also return that payoff."""
        return None

    @abstractmethod
    def compute_bayes_rule(self, atoms: Atoms) -> ObjectArray:
        """Return a Bayes rule of the prior `atoms`."""

    @abstractmethod
    def bound_bayes_payoff(self, atoms: Atoms, resolution: Fraction) -> Fraction:
        """Return the least average payoff under `atoms`, or at most `resolution` less."""

    @abstractmethod
    def find_optimal_weights(self, entries: ObjectArray, points: Sequence[Point]) -> ObjectArray:
        """Return a prior on `points` for which the rule `entries` is Bayes, if there is one.

        The payoff of that rule must be maximal at each of `points`.
        """


def find_table_prior(table: TableProblem, regret: bool) -> ObjectArray:
    """Return the weights of a least favourable prior of the exact `table`."""
    prior = solve_finite_minimax(table, "all", regret, None).prior
    return cast("Distribution", prior).array


def _tabulate_jets(polynomials: Sequence[MultiPolynomial], point: Point) -> ObjectArray:
    """Return a row for each of `polynomials`: its value at `point`, and then its gradient."""
    rows = ([p, *map(p.derivative, range(len(point)))] for p in polynomials)
    return np.array([[evaluate_polynomial(p, point) for p in row] for row in rows], dtype=object)


class TableGame(PolynomialGame):
    """A game with finitely many actions. A regret has a piece for each action that may be best."""

    @cached_property
    def _pieces(self) -> list[TablePiece]:
        loss = self.problem.loss
        assert isinstance(loss, PolynomialTableLoss)
        if not self.regret:
            return [TablePiece(*piece) for piece in loss.pieces]
        return [
            TablePiece(cell, [numerator - best for numerator in numerators], denominator)
            for cell, numerators, denominator in loss.pieces
            for best in numerators
        ]

    def _build_master(self) -> MasterProblem:
        return TableMaster(self.problem.model.polynomial_likelihood, self._pieces)

    def round_rule(self, rule: FloatArray, round_number: NumberRounder) -> ObjectArray:
        return round_randomized_rule(rule, round_number)

    def convert_to_rule(self, entries: ObjectArray) -> Rule:
        assert self.problem.actions
        return convert_to_rule(self.problem.model.outcomes, self.problem.actions, entries)

    def _restrict_to_points(self, points: Sequence[Point]) -> TableProblem:
        model = self.problem.model.tabulate_coordinates(points)
        loss = self.problem.loss.restrict_to_points(model, points)
        return cast("TableProblem", convert_to_exact_problem(Problem.from_parts(model, loss)))

    def compute_bayes_rule(self, atoms: Atoms) -> ObjectArray:
        table = self._restrict_to_points(list(atoms))
        weights = convert_to_array(atoms.values(), True)
        indices = find_optimal_actions(table.model.matrix, table.loss, weights).argmax(axis=1)
        return np.eye(len(table.loss.actions), dtype=object)[indices]

    def bound_bayes_payoff(self, atoms: Atoms, resolution: Fraction) -> Fraction:
        table = self._restrict_to_points(list(atoms))
        weights = convert_to_array(atoms.values(), True)
        payoff = compute_min_bayes_risk(table, weights)
        if self.regret:
            payoff -= sum_numbers(weights * table.loss.matrix.get_entries().min(axis=1))
        return Fraction(payoff)

    def find_optimal_weights(self, entries: ObjectArray, points: Sequence[Point]) -> ObjectArray:
        return find_table_prior(self._restrict_to_points(points), self.regret)

    def _generate_slopes(self, index: int, point: Point) -> Iterator[tuple[Fraction, ObjectArray]]:
        """Differentiate along each direction of the least face of piece `index` through `point`.

        Yield the slope of the payoff's denominator, and of its numerator by outcome and action. A
        maximum at `point` is stationary in those directions.
        """
        piece, likelihood = self._pieces[index], self.master.likelihood
        if point in piece.cell.vertices or likelihood.outcome_count > _MAX_STATIONARY_OUTCOMES:
            return
        faces = [h for h in piece.cell.half_spaces if not h.evaluate(point)]
        probabilities = _tabulate_jets([likelihood.denominator, *likelihood.numerators], point)
        losses = _tabulate_jets([piece.denominator, *piece.numerators], point)
        for vertex in piece.cell.vertices:
            if not any(h.evaluate(vertex) for h in faces):
                direction = convert_to_array(vertex, True) - convert_to_array(point, True)
                slopes = np.outer(probabilities[:, 1:] @ direction, losses[:, 0])
                slopes += np.outer(probabilities[:, 0], losses[:, 1:] @ direction)
                yield slopes[0, 0], slopes[1:, 1:]

    def equalize_rule(
        self, entries: ObjectArray, support: Sequence[tuple[int, Point]]
    ) -> tuple[ObjectArray, Fraction] | None:
        outcomes, actions, keys = list_free_entries(entries)
        equations = []
        for index, point in support:
            piece = self.master.pieces[index]
            if piece.is_pole(point):
                return None
            losses = convert_to_array(piece.evaluate_exactly(point), True)
            probabilities = self.master.likelihood.evaluate(point)
            rates = probabilities[outcomes] * (losses[actions] - losses[keys])
            equations.append([-1, *rates, sum_numbers(probabilities * (entries @ losses))])
            for denominator_slope, slopes in self._generate_slopes(index, point):
                rates = slopes[outcomes, actions] - slopes[outcomes, keys]
                total = sum_numbers((slopes * entries).ravel())
                equations.append([-denominator_slope, *rates, total])
        if (solution := solve_near_point(equations, [Fraction(0)] * (len(keys) + 1))) is None:
            return None
        entries = shift_probabilities(entries, convert_to_array(solution[1:], True))
        return (entries, solution[0]) if (entries >= 0).all() else None
