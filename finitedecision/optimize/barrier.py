"""A primal-dual barrier method with a line search, in multiprecision (Wächter and Biegler 2006).

It maximises a concave function over the x with 0 ≤ x ≤ u and a fixed sum. The result is a candidate
for an exact check.

The objective need not be differentiable on the boundary. Near it, a small Newton decrement bounds
the error of the objective but not that of its gradient. The method therefore terminates on the
duality gap, which bounds both.
"""

from typing import Protocol

import numpy as np
from flint import arb

from finitedecision.arithmetic.balls import get_ball_endpoints
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.optimize.multiprecision import (
    convert_from_arb_matrix,
    convert_to_arb_matrix,
    get_midpoints,
    to_arb_array,
)
from finitedecision.optimize.path_following import compute_step_length

_MIN_ITERATION_LIMIT = 600
_MAX_DUAL_RATIO = 1000
"""The largest factor between a dual variable and its value on the central path."""
_INITIAL_GAP = 0.1
_MAX_BOUNDARY_MARGIN = 0.01
"""An upper bound for the fraction of each slack that a step must preserve."""
_ARMIJO_DIVISOR = 100
"""A step must achieve the predicted increase of the merit function divided by this."""
_MIN_STEP_LENGTH = 1e-30


class ConcaveObjective(Protocol):
    """A concave function of a vector of multiprecision floats."""

    def compute_value(self, point: ObjectArray) -> arb:
        """Return the value at `point`."""

    def compute_derivatives(self, point: ObjectArray) -> tuple[ObjectArray, ObjectArray]:
        """Return the gradient and the negated Hessian at `point`."""


def _compute_max_length(values: ObjectArray, changes: ObjectArray, mu: arb) -> arb:
    """Return the step length along `changes` that preserves a positive fraction of `values`."""
    # A value that decreases as fast as mu needs many short steps to increase again.
    fraction = (1 - min((mu**0.25).mid(), arb(_MAX_BOUNDARY_MARGIN))).mid()
    return compute_step_length(get_midpoints(changes / values), fraction).mid()


def maximize_objective(
    objective: ConcaveObjective, start: ObjectArray, upper_bounds: ObjectArray, digits: int
) -> ObjectArray:
    """Follow the central path from `start` until the duality gap is of the order of 10^-`digits`.

    The interior point `start`, `upper_bounds` and the result are rational. The caller sets the
    working precision.
    """

    def evaluate_merit(point: ObjectArray) -> arb:
        log_slacks: arb = np.log(point * (u - point)).sum()
        return (objective.compute_value(point) + mu * log_slacks).mid()

    x, u, size = to_arb_array(start), to_arb_array(upper_bounds), len(start)
    mu, min_mu = (arb(_INITIAL_GAP) / size).mid(), (arb(10) ** -digits).mid()
    slacks = np.concatenate([x, u - x])
    duals = mu / slacks
    for _ in range(_MIN_ITERATION_LIMIT - 2 * int(float(min_mu.log()))):
        gradient, hessian = objective.compute_derivatives(x)
        scaling = duals / slacks
        hessian[np.diag_indices(size)] += scaling[:size] + scaling[size:]
        # The Newton step is affine in mu, so one factorisation is valid for every mu.
        rhs = np.column_stack([gradient, 1 / x - 1 / slacks[size:], gradient * 0 + 1])
        solution = convert_to_arb_matrix(hessian).solve(
            convert_to_arb_matrix(rhs), algorithm="approx"
        )
        solution_columns = convert_from_arb_matrix(solution)
        multipliers = solution_columns[:, :2].sum(axis=0) / solution_columns[:, 2].sum()
        steps = solution_columns[:, :2] - np.outer(solution_columns[:, 2], multipliers)
        for is_mu_reduced in (False, True):
            dx = get_midpoints(steps[:, 0] + mu * steps[:, 1])
            decrement = (dx @ (rhs[:, 0] + mu * rhs[:, 1])).mid()
            if is_mu_reduced or decrement > mu / 2 or mu <= min_mu:
                break
            mu = max(min((mu / 8).mid(), (mu**1.25).mid()), min_mu)
        if mu <= min_mu:
            # Lagrangian relaxation bounds gradient · (y − x) over the feasible y.
            reduced_gradient = get_midpoints(gradient - (multipliers[0] + mu * multipliers[1]))
            gap_bound = arb(reduced_gradient @ np.where(reduced_gradient > 0, u - x, -x)).mid()
            if gap_bound <= 10 * size * mu:
                break
        slack_steps = np.concatenate([dx, -dx])
        length = _compute_max_length(slacks, slack_steps, mu)
        # Below this decrement Newton's method converges, and merit differences are rounding noise.
        if decrement > mu / _MAX_DUAL_RATIO**2:
            merit, slope = evaluate_merit(x), decrement / _ARMIJO_DIVISOR
            while evaluate_merit(x + length * dx) < merit + length * slope:
                if length <= _MIN_STEP_LENGTH:
                    break
                length = length / 2
        x = get_midpoints(x + length * dx)
        dual_steps = mu / slacks - duals - scaling * slack_steps
        duals = get_midpoints(duals + _compute_max_length(duals, dual_steps, mu) * dual_steps)
        # The safeguard bounds the primal-dual Hessian within a fixed factor of the primal one.
        slacks = np.concatenate([x, u - x])
        central_duals = mu / slacks
        duals = np.maximum(duals, get_midpoints(central_duals / _MAX_DUAL_RATIO))
        if not is_mu_reduced:
            duals = np.minimum(duals, get_midpoints(central_duals * _MAX_DUAL_RATIO))
    return np.array([get_ball_endpoints(value)[0] for value in x], dtype=object)
