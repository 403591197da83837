"""The steps that the primal-dual interior-point methods share.

`interior`, `centring` and `barrier` each solve a Newton system of their own. The notation is that
of Nocedal and Wright (2006), section 14.2: x is the primal iterate, s the dual slack, and
μ = x · s / n the duality measure.
"""

from collections.abc import Callable

import numpy as np
from flint import arb

from finitedecision.arithmetic.types import FloatArray, NumberArray

type Direction = tuple[FloatArray, FloatArray, tuple[FloatArray, ...]]
"""A solution of a Newton system: the changes of x, of s, and of the unconstrained variables."""

type NewtonSolver = Callable[[FloatArray], Direction]
"""Maps `target` to the direction with s·dx + x·ds = target − x·s, entry by entry."""


def compute_step_length[T: (float, arb)](relative_changes: NumberArray, fraction: T) -> T:
    """Return the step length, at most 1, of the fraction-to-the-boundary rule.

    `relative_changes` is dx / x for a positive x. No entry of x falls by more than `fraction` of
    its value. Multiprecision arguments must be exact midpoints, which are totally ordered.
    """
    max_decrease: T = -relative_changes.min()
    return fraction * (1 / max_decrease) if max_decrease > fraction else type(fraction)(1)


def compute_mehrotra_step(
    x: FloatArray, s: FloatArray, solve: NewtonSolver, fraction: float, min_sigma: float = 0.0
) -> tuple[Direction, float, float]:
    """Return a direction of the Mehrotra predictor-corrector method, and its two step lengths.

    The primal and the dual step go at most `fraction` of the way to the boundary. `min_sigma` is a
    lower bound for the centring parameter (Mehrotra 1992).
    """
    dx, ds, _ = solve(np.zeros(x.shape))
    affine_x = x + compute_step_length(dx / x, 1.0) * dx
    affine_s = s + compute_step_length(ds / s, 1.0) * ds
    gap = np.vdot(x, s)
    sigma = max((np.vdot(affine_x, affine_s) / gap) ** 3, min_sigma)
    dx, ds, _ = direction = solve(sigma * gap / x.size - dx * ds)
    return direction, compute_step_length(dx / x, fraction), compute_step_length(ds / s, fraction)
