"""The Mehrotra predictor-corrector method for a matrix game, in floats (Mehrotra 1992).

It minimises t subject to D z + w = t, for a probability vector z and slacks w ≥ 0. The notation is
x for (z, w), s for their reduced costs, y for the row duals, and v for the dual of Σ z = 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.tolerances import MIN_DIVISOR
from finitedecision.arithmetic.types import FloatArray
from finitedecision.optimize.path_following import Direction, compute_mehrotra_step

_BOUNDARY_FRACTION = 0.99
_REGULARIZATION = 1e-15
"""Added to the unit diagonal of the scaled normal equations."""
_MAX_GAP_GROWTH = 1e6
"""A larger growth of the duality gap indicates a numerical breakdown."""


class Iterate(NamedTuple):
    """Positive weights of the rows and coefficients of the columns, with their duality gap."""

    weights: FloatArray
    coefficients: FloatArray
    gap: float
    relative_gap: float
    """The duality gap divided by the sum of the absolute values of the objective's terms."""


class _PathState:
    """A point near the central path. It starts with roughly equal complementarity products."""

    def __init__(self, payoffs: FloatArray) -> None:
        self.payoffs, (row_count, count) = payoffs, payoffs.shape
        self.y, prices = np.full(row_count, 1 / row_count), payoffs.mean(axis=0)
        scale = (abs(payoffs).sum() + row_count) / (row_count * (count + row_count))
        shift = prices.mean() - prices.min() + scale / 100
        self.v, means = prices.min() - shift, payoffs.mean(axis=1)
        slack = shift / count * row_count
        self.t = means.mean() + slack
        slacks = np.full(row_count, slack + abs(means - means.mean()).max())
        self.x, self.s = (
            np.append(np.full(count, 1 / count), slacks),
            np.append(prices - self.v, self.y),
        )

    def take_step(self) -> None:
        """Advance by one predictor-corrector step."""
        x, s, payoffs, (row_count, count) = self.x, self.s, self.payoffs, self.payoffs.shape
        r_dual, r_sum = np.append(self.y @ payoffs - self.v, self.y) - s, 1 - x[:count].sum()
        weights = x / s
        column_weights, total_weight = weights[:count], weights[:count].sum()
        # Subtracting the mean first avoids cancellation in the large weights.
        mean, sqrt_weights = payoffs @ column_weights / total_weight, np.sqrt(column_weights)
        centred = payoffs - mean[:, None]
        centred *= sqrt_weights
        system, diagonal = np.full((row_count + 1,) * 2, -1.0), np.diag_indices(row_count)
        system[:-1, :-1], system[-1, -1] = centred @ centred.T, 0
        system[diagonal] += weights[count:]
        scales = 1 / np.sqrt(system[diagonal] + MIN_DIVISOR)
        scales = np.append(scales, 1 / scales.max())
        system *= np.outer(scales, scales)
        system[diagonal] += _REGULARIZATION
        r_primal = self.t - payoffs @ x[:count] - x[count:] - mean * r_sum

        def solve_newton_system(target: FloatArray) -> Direction:
            gradient = r_dual + s - target / x
            rhs = centred @ (sqrt_weights * gradient[:count]) + (weights * gradient)[count:]
            solution = np.linalg.solve(system, np.append(r_primal + rhs, 1 - self.y.sum()) * scales)
            dy, dt = -(solution * scales)[:-1], solution[-1] * scales[-1]
            shift = (r_sum + column_weights @ gradient[:count]) / total_weight
            decrease = np.append(shift - dy @ centred / sqrt_weights, -dy)
            return weights * (decrease - gradient), r_dual - decrease, (dy, shift + dy @ mean, dt)

        step = compute_mehrotra_step(x, s, solve_newton_system, _BOUNDARY_FRACTION)
        (dx, ds, (dy, dv, dt)), alpha_p, alpha_d = step
        self.x, self.t = x + alpha_p * dx, self.t + alpha_p * dt
        self.s, self.y, self.v = s + alpha_d * ds, self.y + alpha_d * dy, self.v + alpha_d * dv


def generate_iterates(payoffs: FloatArray, max_iterations: int) -> Iterator[Iterate]:
    """Yield the iterates for the game `payoffs`, until `max_iterations` or a numerical breakdown.

    The caller must suppress NumPy's floating-point warnings.
    """
    state, min_gap, magnitudes = _PathState(payoffs), np.inf, abs(payoffs)
    for _ in range(max_iterations):
        try:
            state.take_step()
        except np.linalg.LinAlgError:
            return
        gap, count = float(state.x @ state.s), payoffs.shape[1]
        if not 0 < gap < (min_gap := min(min_gap, gap)) * _MAX_GAP_GROWTH:
            return
        scale = abs(state.y) @ (magnitudes @ state.x[:count] + state.x[count:])
        yield Iterate(state.s[count:], state.x[:count], gap, gap / scale)
