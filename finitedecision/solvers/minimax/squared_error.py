"""Minimax under squared error with real actions, and the uniqueness of its solution.

Let δ be Bayes for π, with masses m(x) = Σ π w P. A minimax rule δ* has Bayes risk at most `value`,
so Σ m(x)·(δ*(x) − δ(x))² ≤ value − lower. That encloses each action of δ* in a ball.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
from flint import arb, arb_mat

from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import BoolArray, ObjectArray
from finitedecision.errors import UnsupportedError
from finitedecision.optimize.faces import are_constant_on_face, is_unique_optimum
from finitedecision.problem.binary import convert_to_exact_problem
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.prior_classes import AllPriors, PriorHull
from finitedecision.problem.problem import has_finite_loss
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.minimax.game import Game, GameSolution, LowerBound, run_game_solver
from finitedecision.solvers.minimax.saddle_point import SaddlePoint, find_saddle_point

_FLOAT_DIGITS = 13
_SUBGAME_DIGITS = 11
_ENCLOSURE_BITS = 600
_MIN_INTERIOR_WEIGHT = 1e-6
_PROBE_STEPS_PER_RANGE = 10**40
"""An action is perturbed by the range of the target divided by this."""

_to_balls = np.frompyfunc(lambda value: arb(convert_to_flint(value)), 1, 1)


def _raise_undecided_error(subject: str) -> NoReturn:
    raise UnsupportedError(
        f"the bounds on this minimax value do not show whether the {subject} is unique: give the "
        "problem finitely many actions"
    )


@dataclass(frozen=True, eq=False)
class _SquaredSolution(GameSolution):
    """An exact or approximate saddle point."""

    point: SaddlePoint

    @cached_property
    def _support(self) -> BoolArray:
        """By parameter and outcome, whether the action at the outcome can affect a payoff."""
        problem = self.point.problem
        parameter_mask = problem.loss.weights.astype(bool) & self.game.priors.support_mask
        return problem.model.matrix.support & parameter_mask[:, None]

    def is_tolerance_sensitive(self) -> bool:
        # The gap determines the rule and the prior only if the optimum is interior and isolated.
        prior = self.point.prior
        return bool(min(prior) < _MIN_INTERIOR_WEIGHT) or len(prior) > len(self.rule) + 1

    def _enclose_minimax_rule(self, fixed_mask: BoolArray) -> tuple[ObjectArray, ObjectArray]:
        """Return balls for w P (g − δ*) and for the risks of δ*, with δ* = δ on `fixed_mask`."""
        point, loss = self.point, self.point.problem.loss
        masses = _to_balls(point.problem.model.matrix.scale_rows(loss.weights).get_entries())
        marginals, gap = _to_balls(point.prior) @ masses, _to_balls(point.value - point.lower)
        radii = [0 if fixed_mask[x] else arb(0, (gap / m).sqrt()) for x, m in enumerate(marginals)]
        errors = _to_balls(loss.targets)[:, None] - (_to_balls(point.actions) + radii)
        return masses * errors, (masses * errors * errors).sum(axis=1)

    def _has_slack(self, outcome_mask: BoolArray) -> bool:
        """Test whether a minimax rule provably stays minimax if changed within `outcome_mask`."""
        point, priors, targets = self.point, self.game.priors, self.point.problem.loss.targets
        if point.lower == point.value:
            length = (targets.max() - targets.min() or 1) / _PROBE_STEPS_PER_RANGE
            steps = np.eye(len(outcome_mask), dtype=int)[outcome_mask].astype(object) * length
            outcomes = self.rule.outcomes
            rules = (Rule.from_real_actions(outcomes, point.actions + s) for s in (*steps, *-steps))
            return any(self.game.evaluate_rule(rule) <= point.value for rule in rules)
        with set_working_precision(_ENCLOSURE_BITS):
            _, risks = self._enclose_minimax_rule(outcome_mask | ~self._support.any(axis=0))
            is_affected = self._support[:, outcome_mask].any(axis=1)
            if isinstance(priors, AllPriors):
                payoffs = risks[is_affected]
            elif isinstance(priors, PriorHull):
                hull = priors.select_priors(priors.priors[:, is_affected].astype(bool).any(axis=1))
                payoffs = _to_balls(hull.priors) @ risks - _to_balls(hull.offsets)
            else:
                return False
            return all(payoff < _to_balls(point.lower) for payoff in payoffs)

    def is_rule_unique(self) -> bool:
        """Test whether some least favourable prior gives every outcome positive probability."""
        point, problem, support = self.point, self.point.problem, self._support
        hull, is_undetermined = self.game.priors, problem.model.support_mask.copy()
        if (is_undetermined & ~support.any(axis=0)).any():
            return False
        if point.lower == point.value:
            is_undetermined &= ~support[point.prior.astype(bool)].any(axis=0)
        if not isinstance(hull, PriorHull):
            hull = AllPriors(len(support)).convert_to_hull().select_priors(support.any(axis=1))
        for pattern in np.unique(support[:, is_undetermined], axis=1).T:
            # The priors under which these outcomes are null may all have suboptimal payoffs.
            face = hull.select_priors(~hull.priors[:, pattern].astype(bool).any(axis=1))
            bound = find_saddle_point(problem, face, _SUBGAME_DIGITS) if len(face.priors) else None
            if bound is None or bound.value < point.lower:
                is_undetermined &= (support != pattern[:, None]).any(axis=0)
        if is_undetermined.any() and not self._has_slack(is_undetermined):
            _raise_undecided_error("rule")
        return not is_undetermined.any()

    def is_prior_unique(self) -> bool:
        """Test whether the equations that make δ* Bayes have at most one solution in Γ."""
        point, priors = self.point, self.game.priors
        if priors.is_singleton or not point.value:
            return priors.is_singleton
        if point.lower == point.value:
            optimum = point.optimize_supporting_prior()
            directions = point.chart.build_direction_matrix().get_entries()
            weights = (dict(enumerate(column)) for column in directions.T)
            return is_unique_optimum(optimum) or are_constant_on_face(optimum, weights)
        outcome_mask, is_active = np.asarray(self._support.any(axis=0)), priors.support_mask
        with set_working_precision(_ENCLOSURE_BITS):
            gradients, risks = self._enclose_minimax_rule(~outcome_mask)
            if isinstance(priors, AllPriors):
                is_active = ~(risks < _to_balls(point.lower))
            equations = arb_mat([[*row, 1] for row in gradients[is_active][:, outcome_mask]])
            # Ball arithmetic can prove full rank, but never rank deficiency.
            return (equations * equations.transpose()).det() > 0 or _raise_undecided_error("prior")


def _solve_game(game: Game, digits: int | None = None) -> GameSolution:
    assert has_finite_loss(game.problem, SquaredLoss)
    point = find_saddle_point(
        convert_to_exact_problem(game.problem), game.priors, digits, game.relative_gap
    )
    mixture = point.coordinates if isinstance(game.priors, PriorHull) else None
    bound = LowerBound(point.prior, mixture, point.lower)
    return _SquaredSolution(game, point.rule, point.value, bound, bound, point)


def solve_exact_game(game: Game) -> GameSolution:
    """Solve an exact game, exactly if its value is a simple fraction."""
    return run_game_solver(game, _solve_game)


def solve_float_game(game: Game) -> GameSolution:
    """Solve a float game on its binary values, to float precision."""
    return _solve_game(game, _FLOAT_DIGITS)
