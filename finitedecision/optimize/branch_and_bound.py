"""Exact branch and bound for the multiple-choice multidimensional knapsack problem.

One option is chosen from each group, so that the sum of their integer terms is within upper bounds.
Each subproblem is presolved and rescaled in integers, and then searched in floats with an error
margin. What floats cannot decide is searched depth first in integers, becomes a new subproblem, or
gets an exact linear relaxation.
"""

import logging
import math
from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators, compute_lcm
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import divide_arrays
from finitedecision.arithmetic.scaling import divide_rows_to_floats
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    NumberArray,
    ObjectArray,
)
from finitedecision.optimize.choices import ProofNode, build_layout
from finitedecision.optimize.engine import build_game_program, solve_program
from finitedecision.optimize.linear_systems import multiply_by_vector
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.subproblem import Subproblem
from finitedecision.progress import track_progress
lazy from finitedecision.optimize.float_search import UNDECIDED_RANGE, FloatSearch
lazy from finitedecision.optimize.split_search import SplitSearch

_logger = logging.getLogger(__name__)

MAX_MACHINE_INTEGER = 2**62
"""The sum of two smaller magnitudes does not overflow int64."""

_WEIGHT_SCALE = 10**16
"""Rounding a float weight to this precision stays within the margin of `FloatSearch`."""
_MAX_TINY_FRACTION = 0.22
"""If more of the nonzero terms are below the float margin, the integer search runs first."""
_MAX_TIES = 5
"""With more solutions of one value, the search excludes ties until the bounds are tightened."""
_LATER_BUDGET_SCALE = 0.05
"""The factor of the work budgets of the methods without relaxations, after the first subproblem."""


class ChoiceSearch:
    """A search for one row of `terms` in each group, with a sum of at most `upper_bounds`.

    `terms` holds integers, with a column for each constraint that counts as multiplied by its entry
    of the positive `factors`. If they are int64, their sums stay below `MAX_MACHINE_INTEGER`. The
    rows form consecutive groups of the positive `group_sizes`.

    If `proof` is given and there is no solution, it becomes the proof. `weights` may be the duals
    of the linear relaxation. With `includes_ties`, the search tries to yield also each choice that
    exceeds the bounds by 1. It has done so if the attribute of that name is true at the end. Each
    call of `tighten_bounds` must then lower every bound.

    `has_objective` states that only some bounds will be tightened, from loose values. That skips
    `SplitSearch`, whose passes approach such an optimum slowly.
    """

    def __init__(
        self,
        terms: NumberArray,
        group_sizes: IndexArray,
        upper_bounds: Sequence[int] | ObjectArray,
        proof: ProofNode | None = None,
        factors: ObjectArray | int = 1,
        *,
        weights: FloatArray | None = None,
        includes_ties: bool = False,
        has_objective: bool = False,
    ) -> None:
        self._original_terms, self._group_starts = terms, group_sizes.cumsum() - group_sizes
        minima = np.minimum.reduceat(terms, self._group_starts)
        shifted_terms: NumberArray = terms - minima.repeat(group_sizes, axis=0)
        # Dividing by the gcd rounds each bound down to a sum that may be attained.
        gcds = [math.gcd(*column) or 1 for column in shifted_terms.T.tolist()]
        divisors = np.array(gcds, dtype=terms.dtype)
        shifted_terms[:, divisors > 1] //= divisors[divisors > 1]
        if int(shifted_terms.max()) * len(group_sizes) < MAX_MACHINE_INTEGER:
            shifted_terms = shifted_terms.astype(np.int64)
        columns, self._layout = build_layout(shifted_terms, group_sizes)
        self._factors = factors
        self._divisors: ObjectArray = divisors.astype(object) * factors
        self._offsets: ObjectArray = minima.sum(axis=0).astype(object) * factors
        indices, zeros = np.arange(len(columns)), np.zeros(len(divisors), dtype=object)
        root = Subproblem(shifted_terms[columns], self._layout, indices, indices[:0], zeros)
        self._stack = [(root, np.ones(len(columns), dtype=bool), proof)]
        self._requests_ties, self._skips_split_search = includes_ties, has_objective or bool(proof)
        self._weights, self._has_float_ties, self._budget_scale = weights, False, 1.0
        self.tighten_bounds(upper_bounds)

    def tighten_bounds(self, upper_bounds: Sequence[int] | ObjectArray) -> None:
        """Replace the bounds by `upper_bounds`, of which none may be larger."""
        self._bounds = np.array(upper_bounds, dtype=object)
        self._set_capacity(includes_ties=self._requests_ties)

    def _set_capacity(self, *, includes_ties: bool) -> None:
        self.includes_ties = includes_ties
        self._capacity = (self._bounds - self._offsets + includes_ties) // self._divisors

    def _exclude_ties(self) -> None:
        self._requests_ties = False
        self._set_capacity(includes_ties=False)

    def compute_sums(self, choice: IndexArray) -> ObjectArray:
        """Return the sum of the terms of the solution `choice`, for each constraint."""
        sums = self._original_terms[self._group_starts + choice].sum(axis=0)
        return np.asarray(sums.astype(object) * self._factors)

    def _is_feasible(self, problem: Subproblem, choice: IndexArray) -> bool:
        return bool((problem.terms[choice].sum(axis=0) + problem.min_sums <= self._capacity).all())

    def _record_step(self, proof: ProofNode | None, rows: IndexArray, weights: ObjectArray) -> None:
        """Append integer `weights` of the scaled constraints `rows`, in the caller's units."""
        if proof:
            weights = weights * (compute_lcm(set(self._divisors[rows])) // self._divisors[rows])
            weights //= math.gcd(*weights)
            proof.steps.append({i: w for i, w in zip(rows.tolist(), weights, strict=True) if w})

    def _presolve(
        self, parent: Subproblem, mask: BoolArray, proof: ProofNode | None
    ) -> Subproblem | None:
        """Remove the options that violate one constraint. Return None if that empties a group."""
        while problem := parent.restrict_columns(mask):
            capacity = self._capacity - problem.min_sums
            if capacity.min() < 0:
                if proof:
                    proof.steps.append({int(capacity.argmin()): 1})
                break
            if problem.terms.dtype != object:
                capacity = np.minimum(capacity, MAX_MACHINE_INTEGER).astype(np.int64)
            is_violated = problem.terms > capacity
            if not (is_removed := is_violated.any(axis=1)).any():
                return problem
            rows = is_violated[is_removed].argmax(axis=1)
            if proof:
                proof.steps += [{row: 1} for row in sorted(set(rows.tolist()))]
            parent, mask = problem, ~is_removed
        return None

    def _compute_weights(
        self, problem: Subproblem, search: FloatSearch, units: ObjectArray
    ) -> FloatArray:
        """Return the duals of the relaxation: the caller's, if no column has been removed."""
        column_count = len(problem.columns) + len(problem.fixed_columns)
        if self._weights is None or column_count < len(self._layout.groups):
            return search.solve_root()[0]
        weights: FloatArray = self._weights * (units / units.max()).astype(float)
        return weights / (float(weights.sum()) or 1)

    def _search_in_floats(
        self,
        problem: Subproblem,
        proof: ProofNode | None,
        advance_progress: Callable[[int], object],
    ) -> Generator[IndexArray, None, bool]:
        """Yield solutions, and push the undecided nodes. Return whether the root was decided."""
        scales = np.maximum(problem.ranges, 1)
        units = scales * self._divisors
        # Part of the distance to the next integer moves an exact tie out of the undecided range.
        margins = np.minimum((1 / (2 * scales)).astype(float), 100 * UNDECIDED_RANGE)

        def scale_capacity() -> FloatArray:
            capacity = (self._capacity - problem.min_sums).clip(-scales, scales)
            scaled: FloatArray = (capacity / scales).astype(float) + margins
            scaled[capacity >= problem.ranges] = 2
            return scaled

        def record_step(node: ProofNode, weights: FloatArray) -> None:
            rows = np.flatnonzero((weights * _WEIGHT_SCALE >= 1) & (search.capacity < 2))
            if scale := max(units[rows], default=0):
                integers = {i: int(weights[i] * _WEIGHT_SCALE) for i in rows.tolist()}
                node.steps.append({i: w * scale // units[i] for i, w in integers.items()})

        terms = divide_rows_to_floats(problem.terms.T, scales).T
        search = FloatSearch(terms, problem.layout, scale_capacity(), record_step)

        def select_feasible(candidates: Iterator[IndexArray]) -> Iterator[IndexArray]:
            for choice in candidates:
                if self._is_feasible(problem, choice):
                    yield problem.expand_columns(choice)
                    search.capacity = scale_capacity()

        def search_in_integers() -> Generator[IndexArray, None, bool]:
            self._exclude_ties()
            is_finished = yield from problem.search_depth_first(
                lambda: self._capacity, self._divisors, budget_scale
            )
            search.capacity = scale_capacity()
            return is_finished

        budget_scale, self._budget_scale = self._budget_scale, _LATER_BUDGET_SCALE
        if not (self._skips_split_search or self._has_float_ties):
            tiny_count = np.count_nonzero((terms > 0) & (terms < search.margin))
            is_skewed = tiny_count > _MAX_TINY_FRACTION * np.count_nonzero(terms)
            if is_skewed and (yield from search_in_integers()):
                return True
            split_search = SplitSearch(search, self._compute_weights(problem, search, units))
            candidates = split_search.generate_candidates(budget_scale, advance_progress)
            yield from select_feasible(candidates)
            if split_search.is_finished:
                return True
            self._has_float_ties = split_search.has_ties
        if self._has_float_ties and (yield from search_in_integers()):
            return True
        self._exclude_ties()
        search.capacity = scale_capacity()
        yield from select_feasible(search.generate_candidates(proof, advance_progress))
        if any(mask.all() for mask, _ in search.undecided_nodes):
            return False
        self._stack += [(problem, *node) for node in search.undecided_nodes[::-1]]
        return True

    def _branch_exactly(self, problem: Subproblem, proof: ProofNode | None) -> Iterator[IndexArray]:
        """Solve the relaxation in rationals. Then prune, yield its rounding, or fix and branch."""
        self._exclude_ties()
        layout, capacity = problem.layout, self._capacity - problem.min_sums
        values = np.zeros(len(problem.columns))
        if len(rows := np.flatnonzero(capacity < problem.ranges)):
            matrix = Matrix(
                problem.terms[:, rows].T.astype(object), np.maximum(problem.ranges[rows], 1)
            )
            rhs = divide_arrays(capacity[rows], matrix.denominators)
            optimum = solve_program(
                build_game_program(DenseColumns(matrix), layout.group_sizes, rhs)
            )
            weights = clear_denominators(optimum.duals / matrix.denominators)[0]
            self._record_step(proof, rows, weights)
            if optimum.game_value > 0:
                return
            support = np.array([j for j in optimum.values if j < len(values)])
            values[support] = [float(optimum.values[j]) for j in support.tolist()]
        choice = np.lexsort([-values, layout.groups])[layout.group_starts]
        if self._is_feasible(problem, choice):
            self._stack.append((problem, np.ones(len(values), dtype=bool), proof))
            yield problem.expand_columns(choice)
            return
        prices = multiply_by_vector(matrix.numerators.T, weights)
        minima = np.minimum.reduceat(prices, layout.group_starts)
        allowed = prices - minima[layout.group_ids] <= weights @ capacity[rows] - minima.sum()
        # Branch on the fractional variable whose rounding changes the scaled sums most.
        others = np.setdiff1d(support, choice)
        partners = choice[layout.group_ids[others]]
        changes = abs(matrix.floats[:, others] - matrix.floats[:, partners]).max(axis=0)
        column = np.minimum(others, partners)[[(changes * values[others]).argmax()]]
        column = layout.balance_branches(allowed[None], values[None], column)
        children = proof.split(*layout.get_branch(column[0])) if proof else (None, None)
        masks = layout.split_masks(allowed[None], column)
        self._stack += [(problem, m[0], child) for m, child in zip(masks, children, strict=True)]

    def _generate_columns(self, advance_progress: Callable[[int], object]) -> Iterator[IndexArray]:
        options = get_solver_options()
        while self._stack:
            parent, mask, proof = self._stack.pop()
            advance_progress(1)
            if (problem := self._presolve(parent, mask, proof)) is None:
                continue
            log_size = np.log(problem.layout.group_sizes).sum()
            if not log_size or (not proof and log_size < math.log(options.enumeration_max_choices)):
                yield from problem.enumerate_choices(lambda: self._capacity)
                continue
            is_decided = problem.terms.size >= options.float_stage_min_entries and (
                yield from self._search_in_floats(problem, proof, advance_progress)
            )
            if not is_decided:
                yield from self._branch_exactly(problem, proof)

    def generate_solutions(self) -> Iterator[IndexArray]:
        """Yield solutions, each as an index within every group, until no solution remains.

        After each one, the caller must stop, or call `tighten_bounds` so as to exclude it. To
        minimise an objective, make it a constraint, and tighten that to its value minus 1.
        """
        _logger.debug("searching %d groups by branch and bound", len(self._group_starts))
        with track_progress("Searching non-randomised rules", "partial rules") as advance_progress:
            ties: set[bytes] = set()
            for columns in self._generate_columns(advance_progress):
                bounds = self._bounds
                yield self._layout.options[columns]
                ties = ties | {columns.tobytes()} if bounds is self._bounds else set()
                if len(ties) > _MAX_TIES:
                    self._set_capacity(includes_ties=False)


def find_bounded_sum(point_sets: list[ObjectArray], upper_bounds: ObjectArray) -> list[int] | None:
    """Return a row index for each of `point_sets`, with a sum of rows at most `upper_bounds`."""
    search = ChoiceSearch(np.vstack(point_sets), np.array(list(map(len, point_sets))), upper_bounds)
    return next((choice.tolist() for choice in search.generate_solutions()), None)
