"""Maximisation of a concave function over the x with 0 ≤ x ≤ u and a fixed sum, in mixed precision.

This is the Mehrotra predictor-corrector method in floats, with iterative refinement (Gleixner,
Steffy and Wolter 2016). Floats track only the changes of x and of the residual. The objective
evaluates both in integers from time to time, which also proves the bounds on the maximum.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.optimize.low_rank import factorize_low_rank_update

_MAX_REFINEMENTS = 12
_MAX_ITERATIONS = 150
"""The maximum number of steps between two refinements."""
_REFINEMENT_RATIO = 1e-14
"""A bound on the rounding errors since the last refinement, relative to the steps since then."""
_MAX_NOISE_RATIO = 100
"""That bound is pessimistic, so it is ignored up to this multiple of the permitted gap."""
_MAX_DENOMINATOR_BITS = 1000
"""Longer integers would overflow a float."""
_MIN_MARGIN, _MAX_MARGIN = 1e-10, 0.005
"""The fraction of each slack that a step preserves. It falls with the gap."""
_MAX_UNDAMPED_STEPS = 25
"""Long steps can cycle where the function is nearly nonsmooth, so later steps are damped."""
_MAX_EXCESS, _MAX_EXCESS_RATIO = 0.1, 100
"""A step is also damped if the residual exceeds the first bound, and this multiple of the gap."""
_INACTIVE_RATIO = 1e-3
_DAMPED_MARGIN = 0.3
_DAMPED_CENTRING = 0.8
_MIN_RIDGE = 1e-26
_PROXIMAL_RIDGE, _PROXIMAL_STEPS = 1e-15, 4
_MAX_PROXIMAL_GAP, _MAX_PROXIMAL_TARGET = 1e-23, 1e-27
"""The last steps to so small a gap are regularised, more after each refinement. Otherwise they
move far along an optimal face, and the rounding errors of that move exceed the gap."""


class Enclosure(NamedTuple):
    """Integers with `lower` ≤ max f, and f(y) ≤ `intercept` + `gradient` · y for all feasible y."""

    lower: int
    intercept: int
    gradient: ObjectArray


class RefinableObjective(Protocol):
    """A concave function. Its floats, multiplied by `scale`, are in the unit of its integers."""

    scale: int

    def estimate_gradient(self, point: FloatArray) -> FloatArray:
        """Return the gradient at `point`."""

    def factor_hessian(self, point: FloatArray) -> FloatArray:
        """Return a definite F such that, for steps of zero sum, the Hessian at `point` is −FᵀF."""

    def compute_gradient_change(self, step: FloatArray, point: FloatArray) -> FloatArray:
        """Return the change caused by `step`, from the last factored point to `point`."""

    def enclose(self, numerators: ObjectArray, denominator: int) -> Enclosure:
        """Evaluate the function at a rational point."""


def _find_minimum(values: FloatArray) -> float:
    """Return the least of `values`. For a short array this is faster than `min`."""
    return float(values.item(values.argmin()))


class _PathState:
    """An iterate. `slacks` and `duals` have entries for x and then, if u can bind, for u − x."""

    def __init__(self, objective: RefinableObjective, slacks: FloatArray, size: int) -> None:
        self.objective, self.slacks, self._size = objective, slacks, size
        self._ones = np.ones(size)
        gradient = objective.estimate_gradient(slacks[:size])
        spread = gradient.max() - gradient.min() + _REFINEMENT_RATIO
        self.duals = spread * self._fold(slacks, np.minimum).sum() / size / slacks
        if len(slacks) == size:
            self.duals = self.duals * 0.3 + (gradient.max() - gradient)
        self.set_gradient(gradient)
        self.path_length = 1.0

    def _fold(self, values: FloatArray, operation: np.ufunc = np.subtract) -> FloatArray:
        """Combine the entries of `values` for the two bounds of each coordinate."""
        size = self._size
        return values if len(values) == size else operation(values[:size], values[size:])

    def set_gradient(self, gradient: FloatArray) -> None:
        """Recompute the residual from `gradient`, which may be shifted by a constant."""
        self.residual = gradient + self._fold(self.duals)
        self.residual -= self.residual[self.find_interior_index()]
        self.displacement, self.path_length = np.zeros(len(gradient)), 0.0

    def find_interior_index(self) -> int:
        """Return the index of the coordinate that is farthest from its bounds."""
        return int(self._fold(self.slacks, np.minimum).argmax())

    @property
    def gap(self) -> float:
        """The complementarity gap."""
        return float(self.slacks.dot(self.duals))

    def _compute_excess(self) -> float:
        """Return the largest part of the residual that no dual absorbs."""
        return max(-_find_minimum(self._fold(self.duals, np.add) - abs(self.residual)), 0)

    def has_converged(self, max_gap: float) -> bool:
        """Test for `max_gap`, ignoring a residual that rounding the displacement would cause."""
        if (gap := self.gap) > max_gap:
            return False
        noise = _REFINEMENT_RATIO * abs(self.displacement).max()
        return bool(gap + max(self._compute_excess() - noise, 0) <= max_gap)

    def take_step(self, min_gap: float, is_damped: bool, ridge: float) -> None:
        """Advance by one predictor-corrector step, aiming at a gap of at least `min_gap`."""
        slacks, duals, size, ones = self.slacks, self.duals, self._size, self._ones
        products, gap, count = slacks * duals, self.gap, len(slacks)
        factor = self.objective.factor_hessian(slacks[:size])
        solve_system = factorize_low_rank_update(self._fold(duals / slacks, np.add) + ridge, factor)
        sum_direction = solve_system(ones)
        sum_rate = sum_direction.dot(ones)

        def find_direction(shifts: FloatArray) -> tuple[FloatArray, FloatArray, float]:
            """Return dx, the relative changes of the slacks, and the step of the multiplier."""
            dx = solve_system(self.residual + self._fold(shifts))
            multiplier_step = dx.dot(ones) / sum_rate
            dx -= multiplier_step * sum_direction
            slack_steps = dx if count == size else np.concatenate([dx, -dx])
            return dx, slack_steps / slacks, multiplier_step

        # The relative changes of the products. At `min_gap` only the residual is corrected:
        # longer steps would add rounding errors to it.
        changes, margin = np.zeros(count), _MAX_MARGIN
        if is_damped or self._compute_excess() > max(_MAX_EXCESS_RATIO * gap, _MAX_EXCESS):
            # The gap must not fall much faster than the residual, or the steps become too short.
            target_gap = max(min(self._compute_excess(), gap) * _DAMPED_CENTRING, gap / 10, min_gap)
            changes, margin = target_gap / count / products - 1, _DAMPED_MARGIN
        elif gap > 2 * min_gap:
            rates = find_direction(-duals)[1]
            dual_rates = -1 - rates
            primal_length, dual_length = (
                1 / max(-_find_minimum(r), 1) for r in (rates, dual_rates)
            )
            cross_terms, primal_change = rates * dual_rates, products.dot(rates) / gap
            ratio = 1 - dual_length + (primal_length - dual_length) * primal_change
            ratio += primal_length * dual_length * products.dot(cross_terms) / gap
            target_gap = max(gap * ratio**3, min_gap)
            changes = target_gap / count / products - cross_terms - 1
            margin = min(max(ratio, _MIN_MARGIN), _MAX_MARGIN)
        dx, rates, multiplier_step = find_direction(changes * duals)
        dual_rates = changes - rates
        max_decrease = -min(_find_minimum(rates), _find_minimum(dual_rates))
        length = (1 - margin) / max(max_decrease, 1 - margin)
        dual_steps = length * dual_rates * duals
        dx *= length
        self.slacks = slacks + (dx if count == size else np.concatenate([dx, -dx]))
        self.duals = duals + dual_steps
        self.displacement += dx
        image = factor.dot(dx)
        self.path_length += math.sqrt(image.dot(image))
        self.residual += self._fold(dual_steps) - length * multiplier_step
        self.residual += self.objective.compute_gradient_change(dx, self.slacks[:size])
        self._absorb_residual()

    def _absorb_residual(self) -> None:
        """Move the residual into the duals of the x near 0, changing each by a factor of up to 3.

        The gradient is sensitive to the ratios of those x, but matters only near its maximum.
        """
        duals = self.duals[: self._size]
        decreases = np.minimum(np.maximum(self.residual, -2 * duals), 2 / 3 * duals)
        decreases *= self.slacks[: self._size] < _INACTIVE_RATIO * duals
        duals -= decreases
        self.residual -= decreases


def _update_point(
    state: _PathState, point: ObjectArray, widths: ObjectArray | None, denominator: int
) -> ObjectArray:
    """Move the integers `point` to `state`, each from the nearest of its value and its bounds."""
    size, origins, steps = len(point), point, state.displacement
    bounds: list[tuple[ObjectArray, FloatArray]] = [(np.zeros_like(point), state.slacks[:size])]
    if widths is not None:
        bounds.append((widths, -state.slacks[size:]))
    for bound, offsets in bounds:
        is_nearer = abs(offsets) < abs(steps)
        origins, steps = np.where(is_nearer, bound, origins), np.where(is_nearer, offsets, steps)
    updated = origins + np.fromiter(map(int, (steps * float(denominator)).tolist()), dtype=object)
    index, deficit = state.find_interior_index(), sum(point.tolist()) - sum(updated.tolist())
    if widths is not None and not 0 < updated[index] + deficit < widths[index]:
        # At a vertex of the bounds, each coordinate can move in only one direction.
        index = int((widths - updated if deficit > 0 else updated).argmax())
    updated[index] += deficit
    return np.asarray(updated)


def _maximize_linear(gradient: list[int], total: int, widths: ObjectArray | None) -> int:
    """Return the maximum of `gradient` · y over the feasible y with the sum `total`, greedily."""
    if widths is None:
        return max(gradient) * total
    maximum = 0
    for slope, width in sorted(zip(gradient, widths.tolist(), strict=True), reverse=True):
        amount = min(total, width)
        maximum, total = maximum + amount * slope, total - amount
    return maximum


def bound_maximum(
    objective: RefinableObjective,
    start: ObjectArray,
    upper_bounds: ObjectArray,
    denominator: int,
    compute_max_gap: Callable[[int], int],
) -> tuple[int, int] | None:
    """Return bounds on the positive maximum, which the last enclosure of `objective` proves.

    The interior point `start` and `upper_bounds` are numerators over `denominator`.
    `compute_max_gap` maps a lower bound to the permitted gap, in the integers of `objective`.
    The result is None if the floats do not converge. NumPy's warnings must be suppressed.
    """
    shift = objective.scale.bit_length() * 3 // 2 + 16
    if (denominator := denominator << shift).bit_length() > _MAX_DENOMINATOR_BITS:
        return None
    point, total = start << shift, sum(start.tolist()) << shift
    widths = None if min(upper_bounds.tolist()) << shift >= total else upper_bounds << shift

    def compute_slacks() -> FloatArray:
        slacks = point if widths is None else np.concatenate([point, widths - point])
        return np.asarray(slacks.astype(float) / float(denominator))

    state = _PathState(objective, compute_slacks(), len(point))
    max_gap = compute_max_gap(objective.scale) / objective.scale
    for refinement in range(_MAX_REFINEMENTS):
        for iteration in range(_MAX_ITERATIONS):
            noise = _REFINEMENT_RATIO * state.path_length
            target_gap = noise if noise > _MAX_NOISE_RATIO * max_gap else max_gap * 0.8
            min_gap, ridge = target_gap / 4, _MIN_RIDGE
            is_final = iteration < _PROXIMAL_STEPS and state.gap < _MAX_PROXIMAL_GAP
            if is_final and max_gap < _MAX_PROXIMAL_TARGET:
                min_gap /= 10 ** max(refinement - 2, 0)
                ridge = _PROXIMAL_RIDGE * 10**refinement
            state.take_step(min_gap, iteration >= _MAX_UNDAMPED_STEPS, ridge)
            if not state.gap > 0:
                return None
            if state.has_converged(target_gap):
                break
        else:
            return None
        point = _update_point(state, point, widths, denominator)
        if not (state_slacks := compute_slacks()).min() > 0:
            return None
        lower, intercept, gradient = objective.enclose(point, denominator)
        upper = intercept - _maximize_linear(gradient.tolist(), total, widths) // -denominator
        if upper - lower <= (permitted_gap := compute_max_gap(lower)):
            return lower, upper
        state.slacks, max_gap = state_slacks, permitted_gap / objective.scale
        differences = gradient - gradient[state.find_interior_index()]
        state.set_gradient(differences.astype(float) / float(objective.scale))
    return None
