"""The actions that minimise posterior risk at each outcome.

Filters in float32 and float64, each with a margin above its rounding error, discard most actions.
In exact mode, integer arithmetic decides among the remaining candidates.
"""

import math

import numpy as np

from finitedecision.arithmetic.duplicates import find_first_equal_rows
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import count_by_row, make_constant_array
from finitedecision.arithmetic.scaling import compute_logs, exponentiate_columns, scale_rows_to_unit
from finitedecision.arithmetic.tolerances import LOG_SPACE_THRESHOLD, TOLERANCE, UNDERFLOW_ERROR
from finitedecision.arithmetic.types import (
    BoolArray,
    FloatArray,
    IndexArray,
    NumberArray,
    ObjectArray,
)
from finitedecision.optimize.options import get_solver_options
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.table import TableLoss

type FiniteActionLoss = TableLoss | KLLoss

_FILTER_MARGIN = 1e-7
"""A bound on the relative error of any sum or logarithm within the stated limits."""

_CROSS_ENTROPY_SHIFT = 1e-5
"""An offset whose relative margin covers the absolute error of the logarithm of a value near 1."""

_FLOAT32_ROUNDOFF = 2.0**-24
_FLOAT32_UNDERFLOW_ERROR = 1e-29
"""An absolute error bound for sums of `limits.CELLS` products, even if subnormals are flushed."""

_FLOAT32_PRODUCTS_FACTOR = 500
"""The float32 filter applies from this multiple of the option `float_filter_min_products`."""

_CELLS_PER_BLOCK = 100_000
_MIN_OUTCOMES_PER_BLOCK = 1024

_MAX_SPARSE_DENSITY = 1 / 8
"""The fraction of candidates above which one matrix product is faster than a sum for each."""


def compute_support_mask(likelihood: Matrix, weights: NumberArray) -> BoolArray:
    """Mask the outcomes that have positive probability under a parameter of positive weight."""
    return np.asarray(likelihood.support[weights.astype(bool)].any(axis=0))


def compute_infinite_risk_mask(
    likelihood: Matrix, loss: FiniteActionLoss, parameter_mask: BoolArray
) -> BoolArray:
    """Mask the (outcome, action) pairs that make the risk infinite within `parameter_mask`."""
    if not loss.has_infinity:
        return np.zeros((likelihood.shape[1], len(loss.actions)), dtype=bool)
    rows = np.flatnonzero(parameter_mask & loss.infinity_mask.any(axis=1))
    return np.asarray(likelihood.support[rows].T.astype(np.float32) @ loss.infinity_mask[rows] > 0)


def _approximate_losses(loss: FiniteActionLoss) -> tuple[FloatArray, FloatArray | float]:
    """Return floats that order the actions as `loss` does, and the log of each row's scale."""
    if isinstance(loss, KLLoss):
        return loss.cross_entropies + _CROSS_ENTROPY_SHIFT, 0.0
    if not loss.exact:
        return loss.matrix.numerators, 0.0
    scaled_losses, row_scales = scale_rows_to_unit(loss.matrix.compact_numerators)
    pairs = zip(row_scales.tolist(), loss.matrix.denominators.tolist(), strict=True)
    return scaled_losses, np.array([math.log(p) - math.log(q) for p, q in pairs])


def _find_near_minima(
    joint: FloatArray,
    losses: FloatArray,
    action_mask: BoolArray | None,
    tolerance: float,
    underflow_error: float = UNDERFLOW_ERROR,
) -> tuple[BoolArray, BoolArray]:
    """Mask the possible minimisers within `action_mask`, and the outcomes near underflow.

    A `tolerance` of 0 gives a superset of the exact minimisers.
    """
    sums, min_loss = joint.T @ losses, losses.min()
    scale = max(losses.max(), -min_loss, 1)  # The losses amplify an underflow in `joint`.
    magnitudes = sums if min_loss >= 0 else joint.T @ abs(losses)
    margins = magnitudes * (tolerance / 2 if tolerance else _FILTER_MARGIN)
    margins += underflow_error * scale
    allowed_sums = sums if action_mask is None else np.where(action_mask, sums, np.inf)
    minimizers = np.arange(len(sums)), allowed_sums.argmin(axis=1)
    upper_bounds = sums[minimizers] + margins[minimizers]
    near_underflow = magnitudes[minimizers] < LOG_SPACE_THRESHOLD * scale
    sums -= margins
    mask = sums <= upper_bounds[:, None]
    return mask if action_mask is None else mask & action_mask, near_underflow


def _find_isolated_minima(joint: FloatArray, losses: FloatArray, tolerance: float) -> IndexArray:
    """Return the minimiser at each outcome where float32 proves that no other is near, else -1.

    The losses are shifted to be nonnegative, so that a sum of n products has a relative error of at
    most 2(n + 4)·2⁻²⁴. The shift bounds the rest of the magnitude that `tolerance` refers to.
    With a total margin m ≤ 1/4, (1 + m)/(1 − m) is below 1 + 3m by more than a rounding error.
    """
    parameter_count, outcome_count = joint.shape
    action_indices = np.full(outcome_count, -1)
    margin = 2 * ((parameter_count + 4) * _FLOAT32_ROUNDOFF + tolerance + _FILTER_MARGIN)
    scale = max(losses.max(), -losses.min())
    if margin > 1 / 4 or scale < LOG_SPACE_THRESHOLD:
        return action_indices
    losses = losses / scale
    shifts: FloatArray = -losses.min(axis=1, initial=0)
    losses += shifts[:, None]
    # The last row of each product is the sum of the shifts.
    narrow_losses = np.column_stack([losses, shifts]).astype(np.float32).T
    step = max(_MIN_OUTCOMES_PER_BLOCK, _CELLS_PER_BLOCK // max(losses.shape))
    for start in range(0, outcome_count, step):
        products = narrow_losses @ joint[:, start : start + step].astype(np.float32)
        sums, minima = products[:-1], products[:-1].min(axis=0)
        bounds = minima + 3 * margin * (minima + products[-1]) + _FLOAT32_UNDERFLOW_ERROR
        actions, outcomes = np.divmod(np.flatnonzero(sums <= bounds), len(bounds))
        is_isolated = np.bincount(outcomes, minlength=len(bounds)) == 1
        action_indices[start + outcomes] = np.where(is_isolated[outcomes], actions, -1)
        if is_isolated.mean() < 1 / 2:  # Repeating most outcomes in float64 cancels the gain.
            break
    return action_indices


def _filter_candidates(
    likelihood: Matrix,
    loss: FiniteActionLoss,
    weights: NumberArray,
    action_mask: BoolArray | None,
    tolerance: float,
) -> tuple[BoolArray, IndexArray]:
    """Mask the actions that floats cannot exclude, and list the outcomes that have several."""
    losses, log_scales = _approximate_losses(loss)
    log_weights = (compute_logs(weights) + log_scales)[:, None]
    loss_terms = np.exp(log_weights - log_weights.max()) * losses
    joint, outcomes = likelihood.floats, np.arange(likelihood.shape[1])
    mask = np.zeros((len(outcomes), len(loss.actions)), dtype=bool)
    min_products = _FLOAT32_PRODUCTS_FACTOR * get_solver_options().float_filter_min_products
    if action_mask is None and joint.size * len(loss.actions) >= min_products:
        action_indices = _find_isolated_minima(joint, loss_terms, tolerance)
        mask[outcomes, action_indices] = True  # The rows with an index of -1 are overwritten.
        outcomes = outcomes[action_indices < 0]
        joint = joint if len(outcomes) == len(mask) else joint[:, outcomes]
    candidates, near_underflow = _find_near_minima(joint, loss_terms, action_mask, tolerance)
    is_tied = count_by_row(candidates) > 1
    rows = np.flatnonzero(near_underflow & is_tied)
    # No exact comparison follows in float mode, so its last pass omits the underflow margin.
    for error in (UNDERFLOW_ERROR, 0) if tolerance else (UNDERFLOW_ERROR,):
        if not len(rows):
            break
        allowed = candidates[rows]
        logs = likelihood.select_columns(outcomes[rows]).logs + log_weights
        if tolerance:
            # The scale of an outcome comes from the parameters at which a candidate has a loss.
            loss_counts = (losses != 0).astype(np.float32) @ allowed.T
            logs[loss_counts == 0] = -np.inf
            losses = losses / min(abs(losses).max() or 1, 1)
        joint = exponentiate_columns(logs)
        candidates[rows], near_underflow = _find_near_minima(
            joint, losses, allowed, tolerance, error
        )
        is_tied[rows] = count_by_row(candidates[rows]) > 1
        rows = rows[near_underflow & is_tied[rows]]
    mask[outcomes] = candidates
    return mask, outcomes[is_tied]


def _mask_distinct_candidates(loss: FiniteActionLoss, candidates: BoolArray) -> BoolArray:
    """Mask the rows whose `candidates` are not all copies of one action, which would tie."""
    if isinstance(loss, KLLoss):
        return np.ones(len(candidates), dtype=bool)
    actions = np.flatnonzero(candidates.any(axis=0))
    ids = find_first_equal_rows(loss.matrix.compact_numerators.T[actions])
    candidates = candidates[:, actions]
    is_distinct: BoolArray = ids != ids[candidates.argmax(axis=1), None]
    return count_by_row(candidates & is_distinct) > 0


def _scale_losses(likelihood: Matrix, loss: TableLoss, weights: NumberArray) -> ObjectArray:
    """Scale each row of loss numerators by its weight over the product of both denominators."""
    joint = Matrix(
        likelihood.compact_numerators, likelihood.denominators * loss.matrix.denominators
    )
    return np.asarray(loss.matrix.numerators * joint.compute_row_factors(weights)[0][:, None])


def _compute_exact_scores(
    likelihood: Matrix, loss: FiniteActionLoss, weights: NumberArray, candidates: BoolArray
) -> ObjectArray:
    """Compute numbers ordered as the posterior risks of `candidates` are, in row-major order."""
    if isinstance(loss, KLLoss):
        pairs = zip(likelihood.compute_scaled_joint(weights).T, candidates, strict=True)
        rows = (loss.compute_scores(masses, np.flatnonzero(mask)) for masses, mask in pairs)
        return np.array([score for row in rows for score in row], dtype=object)
    losses = _scale_losses(likelihood, loss, weights)
    if candidates.sum() > _MAX_SPARSE_DENSITY * candidates.size:
        return multiply_matrices(likelihood.numerators.T, losses)[candidates]
    outcomes, actions = np.nonzero(candidates)
    return np.asarray((likelihood.numerators[:, outcomes] * losses[:, actions]).sum(axis=0))


def find_optimal_actions(
    likelihood: Matrix,
    loss: FiniteActionLoss,
    weights: NumberArray,
    action_mask: BoolArray | None = None,
    *,
    tolerance: float = TOLERANCE,
) -> BoolArray:
    """Mask, by outcome and action, the minimisers of posterior risk within `action_mask`.

    `weights` is a multiple of the prior. All allowed actions tie at a null outcome, and where all
    of them have infinite posterior risk. Floats tie within the relative `tolerance`.
    """
    product_count = math.prod(likelihood.shape) * len(loss.actions)
    is_small = product_count < get_solver_options().float_filter_min_products
    if is_small and likelihood.exact and isinstance(loss, TableLoss) and not loss.has_infinity:
        scores = likelihood.numerators.T @ _scale_losses(likelihood, loss, weights)
        if action_mask is not None:
            scores[~action_mask] = math.inf
        return np.asarray(scores == scores.min(axis=1, keepdims=True))
    is_finite = action_mask
    if loss.has_infinity:
        is_finite = ~compute_infinite_risk_mask(likelihood, loss, weights.astype(bool))
        is_finite &= True if action_mask is None else action_mask
    is_constrained = compute_support_mask(likelihood, weights)
    if is_finite is not None:
        is_constrained &= is_finite.any(axis=1)
    if not is_constrained.any():
        shape = likelihood.shape[1], len(loss.actions)
        return np.ones(shape, dtype=bool) if action_mask is None else action_mask.copy()
    tolerance = 0 if likelihood.exact else tolerance
    mask, rows = _filter_candidates(likelihood, loss, weights, is_finite, tolerance)
    if likelihood.exact and len(rows := rows[is_constrained[rows]]):
        rows = rows[_mask_distinct_candidates(loss, mask[rows])]
    if likelihood.exact and len(rows):
        candidates = mask[rows]
        scores = _compute_exact_scores(likelihood.select_columns(rows), loss, weights, candidates)
        counts = candidates.sum(axis=1)
        min_scores = np.minimum.reduceat(scores, counts.cumsum() - counts)
        candidates[candidates.copy()] = scores == min_scores.repeat(counts)
        mask[rows] = candidates
    mask[~is_constrained] = True if action_mask is None else action_mask[~is_constrained]
    return mask


def find_undominated_actions(
    likelihood: Matrix, loss: FiniteActionLoss, action_mask: BoolArray
) -> IndexArray:
    """Find the action indices of a rule that no rule within `action_mask` dominates.

    The rule has finite risk on a maximal set of parameters, and minimises the sum of those risks.
    """
    weights = make_constant_array(likelihood.shape[0], 1, likelihood.exact)
    for parameter in np.flatnonzero(loss.infinity_mask.any(axis=1)) if loss.has_infinity else ():
        is_finite = action_mask & ~np.outer(
            likelihood.support[parameter], loss.infinity_mask[parameter]
        )
        if is_finite.any(axis=1).all():
            action_mask = is_finite
        else:
            weights[parameter] = 0
    rows = np.flatnonzero(count_by_row(action_mask) > 1)
    if len(rows) and likelihood.exact and not loss.has_infinity:
        rows = rows[_mask_distinct_candidates(loss, action_mask[rows])]
    action_indices: IndexArray = action_mask.argmax(axis=1)
    if len(rows) and weights.any():
        mask = find_optimal_actions(
            likelihood.select_columns(rows), loss, weights, action_mask[rows]
        )
        action_indices[rows] = mask.argmax(axis=1)
    return action_indices
