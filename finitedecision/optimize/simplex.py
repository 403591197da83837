"""The two-phase primal simplex method in integers, from any basis.

It prices by Dantzig's rule. After degenerate pivots it breaks ties at random, and finally applies
Bland's rule, which cannot cycle (Bland 1977).
"""

import math
import random
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.scalars import divide_numbers
from finitedecision.arithmetic.types import IndexArray, Number, ObjectArray
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.reduced_costs import ReducedCosts
from finitedecision.optimize.vertex import Vertex

_MAX_DETERMINISTIC_PIVOTS = 3
"""The number of consecutive degenerate pivots after which the leaving variable is random."""
_MIN_KEY_SWAP_CANDIDATES = 9
_NEGLIGIBLE_VIOLATION_BITS = 100


class SimplexResult(NamedTuple):
    """The final vertex, its reduced costs, and the entering variable of an unbounded ray."""

    vertex: Vertex
    costs: ReducedCosts
    unbounded_variable: int | None = None


def _run_ratio_test(vertex: Vertex, rates: ObjectArray) -> tuple[list[int], bool]:
    """Return the basic variables that become zero first at `rates`, and whether the step is 0."""
    program, variables, violations = vertex.program, vertex.variables, vertex.violations
    is_at_upper_bound = (violations == 0) & ~program.is_unfixed[variables]
    blocks_decrease = (rates < 0) & (violations >= 0) & program.is_nonnegative[variables]
    blocks_increase = (rates > 0) & ((violations < 0) | is_at_upper_bound)
    blocking_variables: list[int] = []
    min_value, min_rate = 1, 0  # The minimum ratio is min_value / min_rate.
    for index in np.flatnonzero(blocks_decrease | blocks_increase).tolist():
        value, rate = abs(vertex.values[index]), abs(rates[index])
        difference = min_value * rate - value * min_rate
        if difference > 0:
            blocking_variables, min_value, min_rate = [], value, rate
        if difference >= 0:
            blocking_variables.append(int(variables[index]))
    return blocking_variables, min_value == 0


def _swap_keys(
    vertex: Vertex, costs: ReducedCosts, variables: IndexArray, max_count: int
) -> Vertex | None:
    """Replace up to `max_count` keys that are alone in their groups by the best `variables`."""
    group_ids = vertex.program.group_ids
    entering_ids = group_ids[variables]
    is_candidate = (entering_ids >= 0) & ~np.isin(entering_ids, group_ids[vertex.nonkeys])
    candidates = variables[is_candidate][np.argsort(costs.estimates[variables[is_candidate]])]
    first_indices = np.unique(group_ids[candidates], return_index=True)[1]
    if len(entering_variables := candidates[np.sort(first_indices)[:max_count]]) < 2:
        return None
    basis = vertex.variables.copy()
    basis[len(vertex.nonkeys) + group_ids[entering_variables]] = entering_variables
    return vertex.change_basis(basis)


def _has_negligible_violations(vertex: Vertex) -> bool:
    """Return whether every bound violation is below 2**-`_NEGLIGIBLE_VIOLATION_BITS`."""
    is_violated = vertex.violations != 0
    violations = abs(vertex.values[is_violated]) * 2**_NEGLIGIBLE_VIOLATION_BITS
    return bool((violations < vertex.scales[is_violated] * vertex.denominator).all())


def _compute_objective(vertex: Vertex) -> Number:
    """Return the objective at `vertex`, times a positive constant of the program."""
    costs = vertex.program.integer_costs[0][vertex.variables]
    return divide_numbers(costs @ vertex.values, vertex.denominator)


def run_simplex(
    vertex: Vertex, max_iterations: float = math.inf, max_bits: float = math.inf
) -> SimplexResult:
    """Pivot from `vertex` until the program is proved optimal, infeasible or unbounded.

    Stop early after `max_iterations`, or when the denominator has `max_bits` bits.
    """
    max_degenerate_count = get_solver_options().max_degenerate_pivots
    iteration, degenerate_count, swap_count, rng = 0, 0, len(vertex.keys), None
    min_objective: Number = math.inf
    while True:
        iteration += 1
        costs, uses_blands_rule = ReducedCosts(vertex), degenerate_count > max_degenerate_count
        if uses_blands_rule or not len(improving_variables := costs.find_improving_variables()):
            costs.resolve_signs()
            improving_variables = costs.find_improving_variables()
        is_at_limit = iteration >= max_iterations or vertex.denominator.bit_length() >= max_bits
        if not len(improving_variables) or is_at_limit:
            return SimplexResult(vertex, costs)
        can_swap = len(improving_variables) >= _MIN_KEY_SWAP_CANDIDATES and costs.is_feasible
        if (
            can_swap
            and not uses_blands_rule
            and (next_vertex := _swap_keys(vertex, costs, improving_variables, swap_count))
        ):
            is_accepted = not next_vertex.violations.any()
            # Accept negligible bound violations, while phase 1 restores a better feasible vertex.
            if (
                not is_accepted
                and min_objective > -math.inf
                and _has_negligible_violations(next_vertex)
            ):
                objective = _compute_objective(vertex)
                is_accepted = objective < min_objective
                min_objective = objective if is_accepted else -math.inf
            if is_accepted:
                vertex, degenerate_count = next_vertex, 0
                swap_count = min(2 * swap_count, len(vertex.keys))
                continue
            swap_count = max(min(swap_count, len(improving_variables)) // 2, 2)
        index = 0 if uses_blands_rule else abs(costs.estimates[improving_variables]).argmax()
        entering_variable = int(improving_variables[index])
        rates, _ = vertex.compute_rates(entering_variable)
        rates = rates if costs.signs[entering_variable] < 0 else -rates
        blocking_variables, is_degenerate = _run_ratio_test(vertex, rates)
        if not blocking_variables:
            return SimplexResult(vertex, costs, entering_variable)
        leaving_variable = min(blocking_variables)
        if _MAX_DETERMINISTIC_PIVOTS < degenerate_count <= max_degenerate_count:
            rng = rng or random.Random(0)
            leaving_variable = rng.choice(blocking_variables)
        degenerate_count = degenerate_count + 1 if is_degenerate else 0
        basis = np.where(vertex.variables == leaving_variable, entering_variable, vertex.variables)
        vertex = vertex.change_basis(basis)
