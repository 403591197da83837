"""The zero-sum game that every minimax criterion reduces to, and the base of its solutions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import IndexArray, Number, NumberArray
from finitedecision.optimize.options import get_solver_options
from finitedecision.problem.losses.base import FiniteLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.prior_classes import PriorClass, PriorHull
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.risk.finite import compute_risk_vector

_ACTIVE_TOLERANCE = Fraction(1, 10**6)
"""The relative distance from an inexact value within which the payoff of a vertex is active."""


@dataclass(frozen=True, eq=False)
class Game:
    """Minimise over rules the maximum over `priors` of the Bayes risk, minus a hull's offsets."""

    problem: Problem[Model, FiniteLoss]
    priors: PriorClass
    among: RuleClass
    relative_gap: Fraction | None = None
    """Where the value may be irrational, a gap to meet besides the default one."""

    def compute_risks(self, rule: Rule) -> NumberArray:
        """Return the risk of `rule` at each parameter."""
        return compute_risk_vector(self.problem, rule).array

    def evaluate_rule(self, rule: Rule) -> Number:
        """Return the maximum payoff of `rule` over the priors."""
        return self.priors.compute_max_risk(self.compute_risks(rule))


class LowerBound(NamedTuple):
    """A prior of the game, and its minimum payoff over rules."""

    prior: NumberArray
    mixture: NumberArray | None
    """For a hull, the weight of each of its priors in `prior`."""
    value: Number


@dataclass(frozen=True, eq=False)
class GameSolution(ABC):
    """An optimal rule with its payoff, and lower bounds. Uniqueness needs an exact game."""

    game: Game
    rule: Rule
    value: Number
    bound: LowerBound
    """A bound on all rules."""
    finite_bound: LowerBound
    """A bound on the rules of finite payoff. It differs from `bound` only with infinite losses."""

    @abstractmethod
    def is_rule_unique(self) -> bool:
        """Return whether every optimal rule equals `rule` almost surely."""

    @abstractmethod
    def is_prior_unique(self) -> bool:
        """Return whether there is only one least favourable prior."""

    def is_tolerance_sensitive(self) -> bool:
        """Return whether a float algorithm chose the rule or the prior at a tie."""
        return False


type GameSolver = Callable[[Game], GameSolution]
type FloatGameSolver = Callable[[Game], GameSolution | None]


@dataclass(frozen=True, eq=False)
class _WorkingSetSolution(GameSolution):
    """A solution that was found on a subset of the vertices of a hull."""

    solver: GameSolver
    working_set: IndexArray

    @cached_property
    def _active_solution(self) -> GameSolution:
        """The solution with every active vertex. By convexity, only they affect uniqueness."""
        has_gap = self.value < math.inf and self.value != self.finite_bound.value
        # An inexact solution determines the payoffs only to about the square root of its gap.
        threshold = self.value * (1 - _ACTIVE_TOLERANCE) if has_gap else self.value
        hull = self.game.priors.convert_to_hull()
        is_active = hull.compute_payoffs(self.game.compute_risks(self.rule)) >= threshold
        indices = np.union1d(self.working_set, np.flatnonzero(is_active))
        return _generate_constraints(self.game, hull, self.solver, indices)[0]

    def is_rule_unique(self) -> bool:
        return self._active_solution.is_rule_unique()

    def is_prior_unique(self) -> bool:
        return self._active_solution.is_prior_unique()


def _generate_constraints(
    game: Game, hull: PriorHull, solver: GameSolver, working_set: IndexArray
) -> tuple[GameSolution, IndexArray]:
    """Add the most violated vertices to `working_set` until its solution violates none."""
    while True:
        solution = solver(replace(game, priors=hull.select_priors(working_set)))
        batch_size = len(hull.support_mask)
        indices, payoffs = hull.find_worst_priors(game.compute_risks(solution.rule), batch_size)
        violated_indices = np.flatnonzero(payoffs > solution.value)
        if not len(violated_indices):
            return solution, working_set
        batch = violated_indices[np.argsort(payoffs[violated_indices])[-batch_size:]]
        working_set = np.union1d(working_set, indices[batch])


def run_game_solver(game: Game, solver: GameSolver) -> GameSolution:
    """Run `solver` on an exact game, with constraint generation if its hull has many priors."""
    hull, min_surplus = game.priors, get_solver_options().constraint_generation_min_surplus
    min_vertex_count = 2 * len(game.problem.parameters) + min_surplus
    if not isinstance(hull, PriorHull) or len(hull.priors) < min_vertex_count:
        return solver(game)
    # These vertices have the support of the whole hull, so they exclude the same infinite losses.
    initial_set = np.unique(hull.matrix.floats.argmax(axis=0))
    solution, working_set = _generate_constraints(game, hull, solver, initial_set)

    def expand_mixture(bound: LowerBound) -> LowerBound:
        mixture = np.full(len(hull.priors), Fraction(0))
        mixture[working_set] = bound.mixture
        return bound._replace(mixture=mixture)

    bounds = expand_mixture(solution.bound), expand_mixture(solution.finite_bound)
    return _WorkingSetSolution(game, solution.rule, solution.value, *bounds, solver, working_set)
