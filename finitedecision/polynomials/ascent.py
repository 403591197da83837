"""Local maxima of float functions on the unit box: a grid scan, then trust-region Newton steps."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np

from finitedecision.arithmetic.types import FloatArray, IndexArray

type Objective = Callable[[FloatArray, IndexArray], FloatArray]
"""Several functions: a value for each point and function index. It is never NaN."""

_MAX_GRID_POINTS = 5_000
_MAX_ITERATIONS = 16
_MIN_RADIUS = 1e-6
_MAX_SHRINKAGE = 64
_GAIN_MARGIN = 10
_NEGLIGIBLE_GAIN = 2.0**-52
_STEP_LENGTHS = np.array([1, 0.5, 0.125])[:, None]


def choose_grid_shape(degrees: Sequence[int], width: float = 1) -> tuple[int, ...]:
    """Return a grid that resolves expectations with these `degrees` on sides of length `width`."""
    sizes = [min(3 * n, 10 * math.sqrt(n * width)) + 5 if n else 1 for n in degrees]
    excess = max(math.prod(sizes) / _MAX_GRID_POINTS, 1) ** (1 / max(sum(map(bool, degrees)), 1))
    return tuple(max(int(size / excess), 3) | 1 if size > 1 else 1 for size in sizes)


@lru_cache(maxsize=32)
def _make_grid(shape: tuple[int, ...]) -> FloatArray:
    """Return Chebyshev points, which are evenly spaced in the Fisher metric of the binomial."""
    angles: list[FloatArray] = [np.linspace(0, np.pi, size) for size in shape]
    axes = [(1 - np.cos(row)) / 2 for row in angles]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(shape))


def scan_grid(
    objective: Objective, function_count: int, shape: tuple[int, ...], max_count: int
) -> tuple[FloatArray, IndexArray]:
    """Return the best `max_count` local maxima of each function on a grid, with their functions."""
    grid = _make_grid(shape)
    indices = np.arange(function_count).repeat(len(grid))
    values = objective(np.tile(grid, (function_count, 1)), indices).reshape(-1, *shape)
    is_peak = np.ones(values.shape, dtype=bool)
    for axis in range(1, values.ndim):
        layers, peak_layers = values.swapaxes(0, axis), is_peak.swapaxes(0, axis)
        is_rising = layers[1:] > layers[:-1]
        peak_layers[1:] &= is_rising
        peak_layers[:-1] &= ~is_rising
    keys = np.where(is_peak, -values, np.nan).reshape(function_count, -1)
    order = keys.argsort(axis=1)[:, :max_count]
    functions, ranks = np.nonzero(np.take_along_axis(is_peak.reshape(keys.shape), order, axis=1))
    return grid[order[functions, ranks]], functions


@cache
def _make_stencil(dimension: int) -> tuple[FloatArray, FloatArray]:
    """Return offsets, and the matrix that maps values there to a gradient and a Hessian."""
    candidates = product((0.0, -1.0, 1.0), repeat=dimension)
    offsets = np.array([offset for offset in candidates if sum(map(abs, offset)) <= 2])
    squares = (offsets[:, :, None] * offsets[:, None, :] / 2).reshape(len(offsets), -1)
    return offsets, np.linalg.pinv(np.hstack([offsets, squares])).T


def _divide_by_curvatures(slopes: FloatArray, second_derivatives: FloatArray) -> FloatArray:
    """Return the Newton step along each direction, or an ascent of 4 radii if that is shorter."""
    min_curvatures: FloatArray = abs(slopes) / 4 + 1e-300
    curvatures: FloatArray = -second_derivatives
    curvatures = curvatures.clip(min_curvatures)
    return slopes / curvatures


def _compute_newton_steps(
    points: FloatArray, gradients: FloatArray, hessians: FloatArray
) -> FloatArray:
    """Return ascent steps of bounded length that keep the active bounds of the unit box."""
    is_free = np.where(gradients > 0, points < 1, points > 0)
    gradients = gradients * is_free
    if points.shape[1] == 1:
        return _divide_by_curvatures(gradients, hessians[:, 0])
    eigenvalues, bases = np.linalg.eigh(hessians * is_free[:, :, None] * is_free[:, None, :])
    slopes: FloatArray = (gradients[:, None, :] @ bases)[:, 0]
    steps: FloatArray = (bases @ _divide_by_curvatures(slopes, eigenvalues)[:, :, None])[:, :, 0]
    return steps


def polish_maxima(
    objective: Objective,
    points: FloatArray,
    indices: IndexArray,
    radius: float,
    floor: float = -math.inf,
    tolerance: float = 0,
) -> tuple[FloatArray, FloatArray]:
    """Ascend from each of `points` on the function `indices`. Return the points and the values.

    The derivatives are differences at the trust radius, so they stay above the rounding errors of
    a nearly constant function. An ascent stops when its predicted gain is below `tolerance`, or is
    far too small to reach `floor`.
    """
    dimension = points.shape[1]
    offsets, fit = _make_stencil(dimension)
    points, values = points.copy(), objective(points, indices)
    active, radii = np.arange(len(points)), np.full((len(points), 1), radius)

    def evaluate_groups(groups: FloatArray) -> FloatArray:
        group_indices = indices[active].repeat(groups.shape[1])
        return objective(groups.reshape(-1, dimension), group_indices).reshape(len(groups), -1)

    for iteration in range(_MAX_ITERATIONS):
        starts = points[active]
        centers: FloatArray = starts.clip(radii, 1 - radii)
        samples = evaluate_groups(centers[:, None] + radii[:, None] * offsets)
        derivatives: FloatArray = (samples - samples[:, :1]) @ fit
        hessians = derivatives[:, dimension:].reshape(-1, dimension, dimension)
        displacements: FloatArray = (starts - centers) / radii
        gradients = derivatives[:, :dimension] + (hessians @ displacements[:, :, None])[:, :, 0]
        steps = _compute_newton_steps(starts, gradients, hessians)
        gains = (gradients * steps).sum(axis=1)
        steps *= radii
        trials: FloatArray = (starts[:, None] + _STEP_LENGTHS * steps[:, None]).clip(0, 1)
        trial_values = evaluate_groups(trials)
        best = np.arange(len(active)), trial_values.argmax(axis=1)
        best_values = trial_values[best].clip(values[active])
        is_improved, best_trials = trial_values[best] == best_values, trials[best]
        new_points = np.where(is_improved[:, None], best_trials, starts)
        points[active], values[active] = new_points, best_values
        # A step has at most 4 radii. A shorter one is a Newton step, which converges quadratically.
        ratios: FloatArray = abs(new_points - starts).max(axis=1, keepdims=True) / radii
        scales: FloatArray = (ratios * ratios / 4).clip(1 / _MAX_SHRINKAGE, 4)
        radii = (radii * scales).clip(max=0.25)
        is_active = radii[:, 0] > _MIN_RADIUS
        is_active &= best_values + _GAIN_MARGIN * gains >= floor
        if iteration:
            is_active &= gains > _NEGLIGIBLE_GAIN * np.abs(best_values) + tolerance
        active, radii = active[is_active], radii[is_active]
        if not len(active):
            break
    return points, values
