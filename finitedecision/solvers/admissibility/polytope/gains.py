"""The decrease in risk at each sample, when real actions are displaced. It is concave."""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import Bounds, minimize

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.solvers.admissibility.polytope.estimation_loss import EstimationLinearization
from finitedecision.solvers.admissibility.polytope.sampling import SamplePool

_STEP_LENGTHS = 2.0 ** -np.arange(60)
_MAX_WORKING_SET_ROUNDS = 12
_SOLVER_OPTIONS = {"maxiter": 60, "ftol": 1e-10}


class MaximinStep(NamedTuple):
    """The displacement with the largest minimum gain, and its least favourable prior."""

    displacements: FloatArray
    source_indices: IndexArray
    weights: FloatArray


class GainFunction:
    """The gain at the samples of `pool`, conditional on the `outcomes` that may change."""

    def __init__(self, linearization: EstimationLinearization, pool: SamplePool) -> None:
        self.outcomes = linearization.list_pending_outcomes(pool.subspace)
        self.actions = linearization.float_actions[self.outcomes]
        self.source_indices = np.flatnonzero(pool.samples.masses.any(axis=1))
        targets = pool.samples.targets[self.source_indices]
        self._unit, self._slopes = linearization.unit, linearization.slopes
        self._masses: FloatArray = pool.samples.masses[np.ix_(self.source_indices, self.outcomes)]
        self._errors: FloatArray = targets[:, None] - self.actions
        extremes = np.array([targets.min(axis=0), targets.max(axis=0)])
        self.ranges: FloatArray = linearization.clip_actions(extremes).astype(float)
        """The least and the greatest useful action, by coordinate."""

    def compute_gains(self, steps: FloatArray) -> FloatArray:
        """Return the gain at each sample, for each array of displacements in `steps`."""
        if self._slopes is None:
            linear_terms = np.tensordot(
                steps, self._masses[:, :, None] * self._errors, ((-2, -1), (1, 2))
            )
            squares: FloatArray = (steps**2).sum(axis=-1)
            return np.asarray((2 * linear_terms - squares @ self._masses.T) / self._unit**2)
        under, over = map(float, self._slopes)
        errors, rows = self._errors[:, :, 0], steps[..., None, :, 0]
        # The loss of an error e is under·e − (under + over)·min(e, 0).
        old_excess, new_excess = np.minimum(errors, 0), np.minimum(errors - rows, 0)
        gains: FloatArray = under * rows + (under + over) * (new_excess - old_excess)
        return np.asarray((gains * self._masses).sum(axis=-1) / self._unit)

    def search_line(self, direction: FloatArray) -> FloatArray:
        """Return the multiple of `direction` with nearly the largest minimum gain."""
        steps = _STEP_LENGTHS[:, None, None] * (direction * self._unit / abs(direction).max())
        gains = self.compute_gains(steps)
        return np.asarray(steps[gains[:, gains.any(axis=0)].min(axis=1).argmax()])

    def maximize_min_gain(self, initial_step: FloatArray) -> MaximinStep:
        """Solve the convex program for squared error, on a growing working set of samples."""
        scale, shape = abs(initial_step).max(), initial_step.shape
        slopes = (2 * self._masses[:, :, None] * self._errors / scale).reshape(
            len(self._masses), -1
        )
        curvatures = self._masses.repeat(shape[1], axis=1)
        lower, upper = (
            np.r_[(bound - self.actions).ravel() / scale, end]
            for bound, end in zip(self.ranges, (-np.inf, np.inf), strict=True)
        )
        point, rows = np.r_[initial_step.ravel() / scale, 0], np.empty(0, dtype=np.intp)
        gradient, multipliers = -np.eye(len(point))[-1], np.empty(0)

        def compute_slacks(point: FloatArray, rows: IndexArray | slice) -> FloatArray:
            return np.asarray(
                slopes[rows] @ point[:-1] - curvatures[rows] @ point[:-1] ** 2 - point[-1]
            )

        def compute_jacobian(point: FloatArray, rows: IndexArray) -> FloatArray:
            return np.column_stack(
                [slopes[rows] - 2 * curvatures[rows] * point[:-1], -np.ones(len(rows))]
            )

        for _ in range(_MAX_WORKING_SET_ROUNDS):
            slacks = compute_slacks(point, slice(None))
            if len(rows) and slacks.min() > -abs(point[-1]) / 20:
                break
            stride = len(slacks) if len(rows) else len(slacks) // (4 * len(point)) + 1
            sampled_rows = np.arange(0, len(slacks), stride)
            rows = np.unique(np.r_[rows, sampled_rows, slacks.argsort()[: 2 * len(point)]]).astype(
                np.intp
            )
            solution = minimize(
                lambda point: -point[-1],
                point,
                jac=lambda _: gradient,
                method="SLSQP",
                bounds=Bounds(lower, upper),
                constraints={
                    "type": "ineq",
                    "fun": compute_slacks,
                    "jac": compute_jacobian,
                    "args": (rows,),
                },
                options=_SOLVER_OPTIONS,
            )
            point, multipliers = solution.x, solution.multipliers
        return MaximinStep(
            point[:-1].reshape(shape) * scale, self.source_indices[rows], multipliers
        )
