"""Float search for a kernel K with A·K ≈ B, or for losses that separate A from B.

A kernel is accepted if it gives each entry of B to within the relative tolerance. Losses are
accepted if they separate by more than the tolerance. The exact solver decides every other case.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import FloatArray
from finitedecision.errors import InputError
from finitedecision.optimize import centring
from finitedecision.solvers.experiments.programs import find_kernel_within_tolerance
from finitedecision.solvers.experiments.reduction import FloatPair, GarblingWitness
from finitedecision.solvers.experiments.separation import generate_brier_losses, verify_float_losses

MERGE_TOLERANCE_FRACTION = 1 / 8
"""The fraction of the tolerance for merging outcomes, which applies once to A and once to B."""

_MAX_PROGRAM_EQUATIONS = 150
"""The largest size of B for which the LP follows an interior-point search that found nothing."""

type _Candidate = tuple[FloatArray | None, FloatArray | None]
"""An unverified kernel and unverified losses. Either may be None."""


def are_probabilities_close(actual: FloatArray, expected: FloatArray, tolerance: float) -> bool:
    """Return whether each entry of `actual` is within the relative `tolerance` of `expected`."""
    return bool((abs(actual - expected) <= tolerance * expected + UNDERFLOW_ERROR).all())


def _generate_lstsq_candidates(sources: FloatArray, targets: FloatArray) -> Iterator[_Candidate]:
    """Yield the least-squares kernel, then losses from its residual and from a negative entry."""
    scales = sources.max(axis=0)
    inverse = np.linalg.pinv(sources / scales) / scales[:, None]
    kernel = inverse @ targets
    yield kernel, None
    residuals = sources @ kernel - targets
    largest_residual = residuals[:, abs(residuals).max(axis=0).argmax()]
    for duals in (largest_residual, inverse[kernel.min(axis=1).argmin()]):
        yield None, np.column_stack([np.zeros_like(duals), duals])


def _generate_candidates(pair: FloatPair, tolerance: float) -> Iterator[_Candidate]:
    """Yield candidate witnesses for `pair`, in order of cost."""
    sources, targets = pair.sources, pair.targets
    if targets.shape[1] == 1:
        yield np.ones((sources.shape[1], 1)), None
    for losses in generate_brier_losses(sources, targets):
        yield None, losses
    yield from _generate_lstsq_candidates(sources.floats, targets.floats)
    equation_count = targets.numerators.size
    if centring.has_small_schur_order(sources.shape[1], equation_count):
        for iterate in centring.generate_scaled_iterates(sources, targets, tolerance):
            yield iterate.kernel, None
            yield iterate.kernel * iterate.support_mask, iterate.duals
        if equation_count > _MAX_PROGRAM_EQUATIONS:
            return
    # The float LP can ignore rare outcomes, and its duals can overflow.
    for exact in (False, True):
        with suppress(InputError):
            yield find_kernel_within_tolerance(sources, targets, tolerance, exact)


def _verify_kernel(pair: FloatPair, candidate: FloatArray, tolerance: float) -> Matrix | None:
    """Zero the entries of `candidate` that must be 0 where B is 0; return it if A·K ≈ B."""
    zero_mask = pair.sources.support.T @ ~pair.targets.support
    candidate = np.where(zero_mask, 0, np.maximum(candidate, 0))
    if not candidate.any(axis=1).all():
        return None
    kernel = Matrix(candidate).normalize_rows()
    actual = pair.sources.floats @ kernel.floats
    return kernel if are_probabilities_close(actual, pair.targets.floats, tolerance) else None


def find_float_witness(pair: FloatPair) -> GarblingWitness | None:
    """Return a kernel within the tolerance, or losses that separate by more; otherwise None."""
    sources, targets = pair.sources, pair.targets
    tolerance = (1 - 2 * MERGE_TOLERANCE_FRACTION) * pair.a.tolerance
    has_same_groups = np.array_equal(pair.source_ids, pair.target_ids)
    if has_same_groups and are_probabilities_close(sources.floats, targets.floats, tolerance):
        return GarblingWitness()
    with np.errstate(all="ignore"):
        for kernel, losses in _generate_candidates(pair, tolerance):
            if kernel is not None and (valid_kernel := _verify_kernel(pair, kernel, tolerance)):
                return GarblingWitness(valid_kernel)
            if losses is not None and np.isfinite(losses).all():
                losses = verify_float_losses(pair.a, pair.b, losses)
                if losses is not None:
                    return GarblingWitness(losses=losses)
    return None
