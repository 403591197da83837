"""Separating losses: loss tables on which experiment b has a smaller Bayes risk than a.

Every comparison here is under the uniform prior.
"""

from collections.abc import Iterator

import numpy as np

from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import is_exact, make_constant_array
from finitedecision.arithmetic.scaling import exponentiate_columns, scale_rows_to_unit
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import FloatArray, NumberArray, ObjectArray
from finitedecision.problem.models.finite import Model
from finitedecision.solvers.experiments.reduction import ExactPair, GarblingWitness

_BRIER_ACTION_COUNTS = (2, 8, 32, 256)
"""The numbers of actions in the Brier problems tried. Fewer actions give a simpler witness."""

_MIN_BRIER_GAIN = 1e-12
"""The relative float gain from which a Brier problem is a candidate."""

_FILTER_TOLERANCE = 1e-10
"""A float gain below the negative of this, per parameter, rejects losses without an exact check."""

_MANTISSA_BITS = 52
_MAX_FLOAT_SCALE = 1e15
"""Float losses are rounded to integers only below this scale, where those are exact."""


def _estimate_gain(sources: Matrix, targets: Matrix, losses: FloatArray) -> tuple[float, float]:
    """Return the float risk of `sources` minus that of `targets`, and the size of their terms."""
    risks, magnitude = [], 0.0
    for likelihood in (sources.floats, targets.floats):
        posterior_risks = likelihood.T @ losses
        risks.append(posterior_risks.min(axis=1).sum())
        magnitude += (likelihood * abs(losses[:, posterior_risks.argmin(axis=1)])).sum()
    return risks[0] - risks[1], magnitude


def _scale_to_unit(losses: NumberArray) -> FloatArray:
    """Divide `losses` by their maximum magnitude."""
    return scale_rows_to_unit(losses.reshape(1, -1))[0].reshape(losses.shape)


def quantize_floats(values: FloatArray) -> ObjectArray:
    """Return integers proportional to the finite `values`, to within rounding."""
    return np.ldexp(_scale_to_unit(values), _MANTISSA_BITS).astype(np.int64).astype(object)


def round_losses(losses: NumberArray) -> FloatArray:
    """Convert `losses` to floats, scaled to at most 1 if they are long integers."""
    is_short = abs(losses).max() < 2 ** (_MANTISSA_BITS + 1)
    return losses.astype(float) if is_short else _scale_to_unit(losses)


def _generate_roundings(losses: NumberArray) -> Iterator[NumberArray]:
    """Yield the regrets of `losses` rounded to integers up to 1, 10, 100, 10⁴, …, then in full."""
    regrets = losses - losses.min(axis=1, keepdims=True)
    maximum, exponent = regrets.max(), 0
    while maximum and (scale := 10**exponent) < (maximum if is_exact(losses) else _MAX_FLOAT_SCALE):
        yield (regrets * (2 * scale) + maximum) // (2 * maximum)
        exponent = 2 * exponent or 1
    yield regrets if is_exact(losses) else losses


def verify_exact_losses(pair: ExactPair, losses: ObjectArray) -> GarblingWitness | None:
    """Return the shortest rounding of the integer `losses` that separates `pair`, or None."""
    sources, targets = pair.sources, pair.targets
    row_factors = sources.compute_row_factors(make_constant_array(len(losses), 1, True))[0]
    for candidate in _generate_roundings(losses):
        gain, _ = _estimate_gain(sources, targets, _scale_to_unit(candidate))
        if gain < -_FILTER_TOLERANCE * len(losses):
            continue
        weighted_losses = candidate.T * row_factors
        risks_a, risks_b = (
            multiply_matrices(weighted_losses, m.numerators) for m in (sources, targets)
        )
        if risks_a.min(axis=0).sum() > risks_b.min(axis=0).sum():
            # Removing the actions that b never selects cannot decrease the risk of a.
            return GarblingWitness(losses=candidate[:, np.unique(risks_b.argmin(axis=0))])
    return None


def verify_float_losses(a: Model, b: Model, losses: NumberArray) -> FloatArray | None:
    """Return a rounding of `losses` whose risk difference exceeds the tolerance, or None."""
    for candidate in _generate_roundings(losses):
        actions = (b.matrix.floats.T @ _scale_to_unit(candidate)).argmin(axis=1)
        # The gain is invariant to row offsets. Subtract the loss at b's mode to reduce the terms.
        offsets = candidate[np.arange(len(candidate)), actions[b.matrix.floats.argmax(axis=1)]]
        candidate = candidate[:, np.unique(actions[b.support_mask])]
        for table in map(round_losses, (candidate, candidate - offsets[:, None])):
            gain, magnitude = _estimate_gain(a.matrix, b.matrix, table)
            if gain > a.tolerance * magnitude + UNDERFLOW_ERROR:
                return table
    return None


def generate_brier_losses(sources: Matrix, targets: Matrix) -> Iterator[FloatArray]:
    """Yield Brier scores for reporting posteriors of `targets`, if its float risk is lower."""
    posteriors = exponentiate_columns(targets.logs)
    posteriors = posteriors / posteriors.sum(axis=0)
    outcome_count = posteriors.shape[1]
    for action_count in sorted({min(outcome_count, limit) for limit in _BRIER_ACTION_COUNTS}):
        forecasts = posteriors[:, np.linspace(0, outcome_count - 1, action_count).astype(int)]
        losses = (forecasts**2).sum(axis=0) - 2 * forecasts
        gain, magnitude = _estimate_gain(sources, targets, losses)
        if gain > _MIN_BRIER_GAIN * magnitude:
            yield losses
