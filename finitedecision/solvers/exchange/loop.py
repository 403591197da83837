"""The exchange loop of semi-infinite programming, in floats.

Each round solves the master problem on the working set, tries Newton's method from that solution,
and adds the local maxima of the risk to the working set. Nothing here is a proof.
"""

import logging
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import FloatArray
from finitedecision.polynomials.local_maxima import find_local_maxima
from finitedecision.progress import track_progress
from finitedecision.solvers.exchange.master import ROUNDING_ERROR, Iterate, MasterProblem
from finitedecision.solvers.exchange.newton import refine_iterate
from finitedecision.solvers.exchange.pieces import PiecePoints, concatenate_points
from finitedecision.solvers.exchange.support import merge_support, reduce_support

_LOGGER = logging.getLogger(__name__)
_MAX_STALLED_ROUNDS = 30
"""Rounds without progress. A degenerate problem needs many cuts before its bounds move."""
_MAX_NOISY_ROUNDS = 4
"""The same, if the gap is within `_NOISE_MARGIN` rounding errors."""
_NOISE_MARGIN = 30
_CHECKPOINT_ROUNDS = (8, 16, 32, 64)
_MAX_NEW_POINTS = 150
_MAX_STARTS = 60
"""Ascents from the points of the prior. They find the maxima along a ridge, which a grid misses."""


class FloatSolution(NamedTuple):
    """The best rule and the best prior that the loop found, with their bounds in floats."""

    iterate: Iterate
    maxima: PiecePoints
    """The local maxima of the risk of the rule."""
    lower: float
    upper: float
    """It is infinite if no rule that meets the constraints was found."""
    slack: float
    """The absolute gap at which the loop stops."""


class _Search:
    """The rule of least upper bound so far, and every prior with its lower bound."""

    def __init__(self, master: MasterProblem, relative_gap: float) -> None:
        self._master, self._relative_gap = master, relative_gap
        self._priors: list[tuple[float, Iterate]] = []
        self._rule: FloatArray | None = None
        self._maxima = master.violations
        self.lower, self.upper, self.slack, self.rounding_error = -np.inf, np.inf, 0.0, 0.0

    def _add_prior(self, iterate: Iterate) -> None:
        lower = self._master.compute_lower_bound(iterate.support, iterate.weights)
        self._priors.append((lower, iterate))
        if lower > self.lower:
            self.rounding_error = self._master.estimate_rounding_error(iterate)
            self.lower, self.slack = (
                lower,
                max(self._relative_gap * abs(lower), self.rounding_error),
            )

    def _bound_on_working_set(self, rule: FloatArray) -> float:
        master = self._master
        risks = master.compute_risks(master.table, rule)
        return master.compute_upper_bound(master.working_set, risks, rule)

    def _add_rule(self, iterate: Iterate) -> PiecePoints:
        """Return the local maxima of the rule, and add the violated ones to the working set."""
        master, (rule, support, weights) = self._master, iterate
        start_count = _MAX_STARTS if master.likelihood.dimension > 1 else 0
        starts = [master.violations, support.select(np.argsort(-weights)[:start_count])]
        floor = self.lower if master.is_objective.all() else -np.inf
        search = partial(find_local_maxima, floor=floor, tolerance=self.slack / 100)
        maxima = master.find_maxima(rule, concatenate_points(starts), search)
        risks = master.compute_risks(master.tabulate(maxima), rule)
        upper = max(
            master.compute_upper_bound(maxima, risks, rule), self._bound_on_working_set(rule)
        )
        if self._rule is None or upper <= self.upper:
            self._rule, self._maxima, self.upper = rule, maxima, upper
        violations = risks - self.lower * master.is_objective[maxima.piece_indices]
        worst_indices = np.argsort(-violations)[:_MAX_NEW_POINTS]
        master.add_points(maxima.select(worst_indices[violations[worst_indices] > 0]))
        return maxima

    def add_iterate(self, iterate: Iterate) -> None:
        """Record a solution of the master problem, and its refinement."""
        self._add_prior(iterate)
        self.add_refinement(merge_support(self._master, iterate, self._add_rule(iterate)))

    def add_refinement(self, start: Iterate, is_trusted: bool = False) -> None:
        """Record the result of Newton's method. Search its rule only if it narrows the gap.

        If `is_trusted`, a rule that is optimal on the working set is left for the proof to check.
        """
        refined = refine_iterate(self._master, start)
        self._add_prior(refined)
        self._master.add_points(refined.support)
        upper = self._bound_on_working_set(refined.rule)
        if is_trusted and upper - self.lower <= self.slack:
            self._rule, self._maxima, self.upper = refined.rule, refined.support, upper
        elif upper - self.lower < (self.upper - self.lower) / 100:
            self._add_rule(refined)

    def select_solution(self) -> FloatSolution:
        """Return the best rule, with the prior of fewest points among the nearly best."""
        assert self._rule is not None
        threshold = min(self.lower, max(self.upper, self.lower) - self.slack)

        def select_prior() -> tuple[float, Iterate]:
            priors = (prior for prior in reversed(self._priors) if prior[0] >= threshold)
            return min(priors, key=lambda prior: prior[1].support.size)

        if (iterate := select_prior()[1]).support.size > len(iterate.rule) // 2 + 1:
            self._add_prior(reduce_support(self._master, iterate))
        lower, iterate = select_prior()
        iterate = iterate._replace(rule=self._rule)
        return FloatSolution(iterate, self._maxima, lower, self.upper, self.slack)


def run_exchange(
    master: MasterProblem,
    relative_gap: float,
    is_sufficient: Callable[[FloatSolution], bool] | None = None,
) -> FloatSolution:
    """Iterate until the bounds are within `relative_gap`, stop improving, or pass `is_sufficient`.

    If `master.is_feasible` becomes false, the weights of the result are a Farkas certificate. A
    later call continues from the working set of `master`.
    """
    search, gaps = _Search(master, relative_gap), list[float]()
    with track_progress("Exchange method", "rounds") as advance, np.errstate(all="ignore"):
        if candidate := master.propose_iterate():
            search.add_refinement(candidate, is_trusted=not master.violations.size)
        for round_index in range(limits.EXCHANGE_ROUNDS):
            gaps.append(gap := search.upper - search.lower)
            _LOGGER.debug(
                "round %d: gap %.1e, %d points", round_index, gap, master.working_set.size
            )
            is_near_noise = gap < _NOISE_MARGIN * search.rounding_error
            earlier_gaps = gaps[: -(_MAX_NOISY_ROUNDS if is_near_noise else _MAX_STALLED_ROUNDS)]
            if gap <= search.slack or (earlier_gaps and gap > 0.9 * earlier_gaps[-1]):
                break
            is_checkpoint = round_index in _CHECKPOINT_ROUNDS and gap < np.inf
            if is_sufficient and is_checkpoint and is_sufficient(best := search.select_solution()):
                return best
            is_too_large = master.table.probabilities.size > 2 * limits.CELLS
            if round_index and (is_too_large or master.work > limits.EXCHANGE_WORK):
                break
            iterate = master.solve(max(relative_gap / 8, ROUNDING_ERROR))
            if not master.is_feasible:
                return FloatSolution(iterate, iterate.support, np.inf, np.inf, 0.0)
            search.add_iterate(iterate)
            advance(1)
        return search.select_solution()
