"""Minimax under absolute or quantile loss, on the few parameters whose risk is maximal.

The linear program has a row for each parameter, and a column for each outcome and target. Kelley's
cutting-plane method, whose variables are only the actions, proposes the parameters that matter.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import cast

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.scalars import convert_to_exact_array
from finitedecision.arithmetic.types import BoolArray, FloatArray, Number
from finitedecision.containers.labels import Labels
from finitedecision.optimize.highs import create_highs_solver, run_highs
from finitedecision.optimize.options import get_solver_options
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearError, PiecewiseLinearLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.prior_classes import AllPriors
from finitedecision.problem.problem import Problem
from finitedecision.solvers.minimax.game import FloatGameSolver, Game, GameSolution

_MAX_CUT_ROUNDS = 60
_MAX_ATTEMPTS = 3
_MAX_UNINTERRUPTED_ACTIONS = 50
"""A larger program runs in a worker thread, so that Ctrl-C stops it."""
_CUT_TOLERANCE = 1e-9
_ACTIVE_TOLERANCE = 1e-8
"""The relative distance from the maximum risk within which floats keep a parameter."""
_ACTIVE_MARGIN = 2.0**-50
"""A bound on the error of a risk in floats, for each of its operations."""


@dataclass(frozen=True, eq=False)
class _RestrictedSolution(GameSolution):
    """By convexity, only the parameters of maximal risk affect uniqueness."""

    restricted_solution: GameSolution

    def is_rule_unique(self) -> bool:
        return self.restricted_solution.is_rule_unique()

    def is_prior_unique(self) -> bool:
        return self.restricted_solution.is_prior_unique()


class _FloatRisks:
    """The risk function in floats, with the target in [0, 1] and the loss at most 1."""

    def __init__(self, model: Model, loss: PiecewiseLinearLoss) -> None:
        assert isinstance(loss.definition, PiecewiseLinearError)
        self._below, self._above = map(float, loss.definition.slopes)
        targets, scale = clear_denominators(convert_to_exact_array(loss.targets))
        weights, weight_scale = clear_denominators(convert_to_exact_array(loss.weights))
        low, max_weight = targets.min(), weights.max() or 1
        span, relative_weights = targets.max() - low or 1, (weights / max_weight).astype(float)
        self.targets: FloatArray = ((targets - low) / span).astype(float)
        self.masses: FloatArray = model.matrix.floats * relative_weights[:, None]
        self._origin, self._length = Fraction(low, scale), Fraction(span, scale)
        self._unit = self._length * Fraction(max_weight, weight_scale)

    def linearize(self, actions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the risks of `actions`, and a subgradient of each."""
        errors = actions - self.targets[:, None]
        slopes = self.masses * np.where(errors > 0, self._above, -self._below)
        return np.vecdot(slopes, errors), slopes

    def find_possible_maxima(self, solution: GameSolution) -> BoolArray:
        """Return a superset of the parameters where the risk is at least `solution.value`.

        Each term of a risk is within a few ulps of its probability, even if it underflows.
        """
        rule = cast("Iterable[Number]", solution.rule)
        actions = [(Fraction(action) - self._origin) / self._length for action in rule]
        margin = _ACTIVE_MARGIN * (len(actions) + 20)
        risks, _ = self.linearize(np.array(actions, dtype=float))
        return risks >= float(Fraction(solution.value) / self._unit) - margin


def _estimate_active_mask(function: _FloatRisks) -> BoolArray:
    """Return the parameters where the risk of an approximately minimax rule is nearly maximal."""
    targets, masses, order = function.targets, function.masses, np.argsort(function.targets)
    size, solver = masses.shape[1], create_highs_solver()
    solver.addVars(size + 1, np.zeros(size + 1), np.append(np.ones(size), np.inf))
    solver.changeColCost(size, 1)
    actions, lower = targets @ masses / masses.sum(axis=0).clip(min=1e-300), 0.0
    for _ in range(_MAX_CUT_ROUNDS):
        risks, slopes = function.linearize(actions)
        if risks.max() <= lower * (1 + _CUT_TOLERANCE):
            break
        # Cut at the greatest local maxima of the risk, in the order of the target.
        padded = np.concatenate([[-1], risks[order], [-1]])
        is_peak = (padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:])
        rows = order[is_peak & (padded[1:-1] > lower)]
        rows = rows[np.argsort(-risks[rows])[: size + 1]]
        cuts = np.column_stack([slopes[rows], np.full(len(rows), -1.0)])
        indices = np.arange(cuts.size, dtype=np.int32)
        bounds = np.full(len(rows), -np.inf), slopes[rows].sum(axis=1) * targets[rows]
        starts = indices[:: size + 1].copy()
        solver.addRows(len(rows), *bounds, cuts.size, starts, indices % (size + 1), cuts.ravel())
        if size > _MAX_UNINTERRUPTED_ACTIONS:
            run_highs(solver)
        else:
            solver.run()
        solution = np.array(solver.getSolution().col_value)
        if (solution[:-1] == actions).all():
            break
        actions, lower = solution[:-1], solution[-1]
    return np.asarray(risks >= min(lower, risks.max()) * (1 - _ACTIVE_TOLERANCE))


def solve_on_active_parameters(game: Game, solver: FloatGameSolver) -> GameSolution | None:
    """Run `solver` on few parameters. Return None unless that determines the rule of `game`."""
    model, loss, exact = game.problem.model, game.problem.loss, game.problem.exact
    row_count, outcome_count = model.matrix.shape
    min_surplus = get_solver_options().constraint_generation_min_surplus
    # The number of cuts grows with the square of the number of actions.
    min_row_count = outcome_count**2 / 5 + 2 * min_surplus
    if not isinstance(game.priors, AllPriors) or row_count < min_row_count:
        return None
    assert isinstance(loss, PiecewiseLinearLoss)
    is_kept = _estimate_active_mask(function := _FloatRisks(model, loss))
    for _ in range(_MAX_ATTEMPTS):
        support = model.matrix.support[is_kept & loss.weights.astype(bool)]
        count = int(is_kept.sum())
        if not 0 < 2 * count <= row_count or (support.any(axis=0) != model.support_mask).any():
            return None
        labels = Labels.from_count(count, "parameter")
        problem = Problem.from_parts(
            Model.from_matrix(model.matrix.select_rows(is_kept), labels, model.outcomes),
            replace(loss, targets=loss.targets[is_kept], weights=loss.weights[is_kept]),
        )
        if (solution := solver(Game(problem, AllPriors(count), game.among))) is None:
            return None
        # No exact risk is needed: a parameter that may be active joins the next attempt.
        is_missing = function.find_possible_maxima(solution) & ~is_kept
        if not is_missing.any():
            break
        is_kept |= is_missing
    else:
        return None
    # The only non-randomised minimax rule is undominated. Among several, the full game must choose.
    nonrandomized = replace(solution, game=replace(solution.game, among="nonrandomized"))
    if not nonrandomized.is_rule_unique() if exact else solution.is_tolerance_sensitive():
        return None
    prior = np.full(row_count, Fraction(0) if exact else 0.0)
    prior[is_kept] = solution.bound.prior
    bound = solution.bound._replace(prior=prior)
    return _RestrictedSolution(game, solution.rule, solution.value, bound, bound, solution)
