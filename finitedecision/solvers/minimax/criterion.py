"""A minimax criterion on a finite Θ, and its reduction to a game."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_float
from finitedecision.arithmetic.types import BoolArray, Number, NumberArray
from finitedecision.errors import InputError
from finitedecision.problem.binary import convert_to_exact_problem, convert_to_exact_rule
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.prior_classes import AllPriors, PriorClass, PriorHull
from finitedecision.problem.problem import FiniteProblem, Problem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.minimax.game import Game, GameSolution, GameSolver
from finitedecision.solvers.risk.best_actions import find_optimal_actions
lazy from finitedecision.solvers.risk.many_priors import compute_min_bayes_risks
lazy from finitedecision.solvers.risk.posterior_means import compute_posterior_mean_risk
lazy from finitedecision.solvers.worst_risk.finite import subtract_minimum_losses


def convert_to_table_problem(problem: FiniteProblem) -> TableProblem:
    """Restrict a piecewise linear loss to its knots. A loss table is returned unchanged."""
    if isinstance(problem.loss, PiecewiseLinearLoss):
        return Problem.from_parts(problem.model, problem.loss.knot_table)
    return cast("TableProblem", problem)


def compute_min_bayes_risk(
    problem: FiniteProblem, prior: NumberArray, action_mask: BoolArray | None = None
) -> Number:
    """Return the minimum Bayes risk of `prior`, over the actions in `action_mask`."""
    likelihood = problem.model.matrix
    if isinstance(problem.loss, SquaredLoss):
        return compute_posterior_mean_risk(likelihood, problem.loss, prior)
    table = convert_to_table_problem(problem).loss
    is_optimal = find_optimal_actions(likelihood, table, prior, action_mask, tolerance=0)
    rule = Rule(problem.outcomes, table.actions, is_optimal.argmax(axis=1))
    return cast("Number", table.compute_bayes_risk(likelihood, rule, prior))


def _compute_regret_offsets(problem: FiniteProblem, hull: PriorHull) -> NumberArray:
    """Return the minimum Bayes risk of each prior of `hull`, for an exact `problem`."""
    likelihood, loss = problem.model.matrix, problem.loss
    if isinstance(loss, SquaredLoss):
        return convert_to_array(
            [compute_posterior_mean_risk(likelihood, loss, p) for p in hull.priors], True
        )
    table = convert_to_table_problem(problem).loss
    if not table.has_infinity:
        return compute_min_bayes_risks(likelihood, table.matrix, hull.matrix)
    # With +∞ replaced by `penalty`, exactly the infinite Bayes risks exceed `bound`.
    numerators, denominators = table.matrix.numerators, table.matrix.denominators
    bound = (abs(numerators).max(axis=1) // denominators).max() + 1
    penalty = 3 * bound * hull.matrix.denominators.max() * likelihood.denominators.max()
    losses = np.where(table.infinity_mask, denominators[:, None] * penalty, numerators)
    offsets = compute_min_bayes_risks(likelihood, Matrix(losses, denominators), hull.matrix)
    if len(priors := hull.priors[offsets > bound]):
        weights = ", ".join(map(format_short_number, priors[0]))
        raise InputError(
            f"regret is undefined under the prior ({weights}) of Γ: no rule has finite "
            f"{problem.objective.bayes_risk_name}"
        )
    return offsets


@dataclass(frozen=True, eq=False)
class Criterion:
    """The maximum Bayes risk, or regret, over a class of priors."""

    problem: FiniteProblem
    priors: PriorClass
    regret: bool
    among: RuleClass
    relative_gap: Fraction | None = None

    @property
    def is_gamma_regret(self) -> bool:
        """Whether the payoff under a prior π is r(π, δ) − inf r(π, ·), at the vertices of Γ."""
        return self.regret and not isinstance(self.priors, AllPriors)

    def _build_game(self, problem: FiniteProblem) -> Game:
        if not self.is_gamma_regret:
            problem = subtract_minimum_losses(problem) if self.regret else problem
            return Game(problem, self.priors, self.among, self.relative_gap)
        hull = self.priors.convert_to_hull()
        hull = replace(hull, offsets=_compute_regret_offsets(problem, hull))
        return Game(problem, hull, self.among, self.relative_gap)

    @cached_property
    def exact_game(self) -> Game:
        """The game, with each float at its binary value."""
        return self._build_game(convert_to_exact_problem(self.problem))

    @cached_property
    def game(self) -> Game:
        """The game in the problem's mode. Γ-regret is always exact, since its terms cancel."""
        if self.problem.exact or self.is_gamma_regret:
            return self.exact_game
        return self._build_game(self.problem)


@dataclass(frozen=True, eq=False)
class FiniteAnalysis:
    """A criterion with its solution: the `MinimaxAnalysis` for a finite Θ."""

    criterion: Criterion
    solution: GameSolution
    exact_solver: GameSolver | None
    """The solver that decides uniqueness if `solution` comes from a float algorithm, else None."""

    @cached_property
    def _exact_solution(self) -> GameSolution:
        return self.exact_solver(self.criterion.exact_game) if self.exact_solver else self.solution

    def evaluate_rule(self, rule: Rule) -> Number:
        """Return the maximum risk, or regret, of `rule`."""
        problem, game = self.criterion.problem.match_mode(rule), self.criterion.game
        value = game.evaluate_rule(
            convert_to_exact_rule(problem, rule) if game.problem.exact else rule
        )
        return value if problem.exact else convert_to_float(value)

    def is_rule_unique(self) -> bool:
        return self._exact_solution.is_rule_unique()

    def is_prior_unique(self) -> bool:
        return self._exact_solution.is_prior_unique()

    def is_tolerance_sensitive(self) -> bool:
        return self.exact_solver is not None and self.solution.is_tolerance_sensitive()
