"""Rules with short rational entries that are nowhere worse on the samples. None is yet verified."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice

import numpy as np

from finitedecision.arithmetic.tolerances import UNIT_ROUNDOFF
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.polytope.estimation_loss import EstimationLinearization
from finitedecision.solvers.admissibility.polytope.gains import GainFunction
from finitedecision.solvers.admissibility.polytope.sampling import SamplePool
from finitedecision.solvers.admissibility.polytope.table_loss import TableLinearization

_DENOMINATOR_BATCHES = np.r_[1:1001, 1100:11001:100, 12_000:112_000:1000].reshape(-1, 100)
"""The common denominators that are tried: all up to 1,000, and then multiples of 100 or 1,000."""

_DECIMAL_DENOMINATORS = 10 ** np.arange(16)
_STEP_FACTORS = np.array([1, 0.5, 1.5])[:, None, None]
"""The multiples of the optimal step that are rounded."""

_DIRECTION_SCALES = np.r_[1:10, np.outer(10 ** np.arange(1, 15), [1, 2, 5]).ravel()]
"""The largest entries of the integer vectors to which a direction is rounded."""

_SAMPLE_ERROR = 64 * UNIT_ROUNDOFF

_convert_to_fractions = np.vectorize(Fraction, otypes=[object])


def _generate_table_candidates(
    linearization: TableLinearization, pool: SamplePool, direction: FloatArray
) -> Iterator[Rule]:
    """Yield the longest steps along single basis vectors, and then along rounded `direction`."""
    units = np.eye(len(direction))
    roundings = np.outer(_DIRECTION_SCALES, direction / abs(direction).max())
    for vector in np.vstack([units, -units, np.rint(roundings)]):
        samples = pool.samples
        products = samples.vectors @ vector
        if products.max() <= _SAMPLE_ERROR * abs(vector).sum() and products.min() < 0:
            perturbation = pool.subspace.basis @ vector.astype(int).astype(object)
            if (perturbation[linearization.is_nonnegative] >= 0).all():
                yield linearization.take_longest_step(perturbation)


def _generate_roundings(
    gains: GainFunction, step: FloatArray, is_squared: bool
) -> Iterator[ObjectArray]:
    """Yield actions near `step` that lose at no sample, by increasing denominator."""
    targets = np.clip(gains.actions + _STEP_FACTORS * step, *gains.ranges)
    batches = _DENOMINATOR_BATCHES if is_squared else _DENOMINATOR_BATCHES[0].reshape(10, -1)
    for batch in (*batches, _DECIMAL_DENOMINATORS[batches.max() < _DECIMAL_DENOMINATORS]):
        denominators = batch[:, None, None, None]
        numerators: FloatArray = np.rint(denominators * targets)
        values = gains.compute_gains(numerators / denominators - gains.actions)
        is_candidate = (values.min(axis=2) >= -UNIT_ROUNDOFF) & (values.max(axis=2) > _SAMPLE_ERROR)
        for i, j in np.argwhere(is_candidate).tolist():
            yield _convert_to_fractions(numerators[i, j]) * Fraction(1, batch.item(i))


def _generate_estimation_candidates(
    linearization: EstimationLinearization, pool: SamplePool, direction: FloatArray, max_count: int
) -> Iterator[Rule]:
    """Yield roundings of the step with the largest minimum gain, and then an unrounded step."""
    gains, is_squared = GainFunction(linearization, pool), linearization.slopes is None
    displacements = linearization.compute_displacements(pool.subspace.float_basis @ direction)
    if not displacements.any():
        return
    line_step = gains.search_line(displacements[gains.outcomes])
    step = gains.maximize_min_gain(line_step).displacements if is_squared else line_step
    roundings = islice(_generate_roundings(gains, step, is_squared), max_count - 1)
    unrounded = linearization.actions[gains.outcomes] + _convert_to_fractions(line_step / 2)
    for actions in chain(roundings, [unrounded]):
        yield linearization.replace_actions(gains.outcomes, actions)


def generate_candidates(pool: SamplePool, direction: FloatArray, max_count: int) -> Iterator[Rule]:
    """Yield at most `max_count` rules, given a `direction` that lowers the risk at every sample."""
    linearization = pool.linearization
    if isinstance(linearization, TableLinearization):
        return islice(_generate_table_candidates(linearization, pool, direction), max_count)
    assert isinstance(linearization, EstimationLinearization)
    if not pool.samples.masses.any():
        return iter(())
    return _generate_estimation_candidates(linearization, pool, direction, max_count)
