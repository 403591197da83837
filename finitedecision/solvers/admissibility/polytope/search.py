"""The loop of facial reduction: each stage finds a step of the proof, or a dominating rule."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.rules.finite import Rule
from finitedecision.progress import track_progress
from finitedecision.solvers.admissibility.polytope.candidates import generate_candidates
from finitedecision.solvers.admissibility.polytope.linearization import Linearization, Step
from finitedecision.solvers.admissibility.polytope.recovery import recover_step
from finitedecision.solvers.admissibility.polytope.sampling import SamplePool
from finitedecision.solvers.admissibility.polytope.steps import (
    ZERO_DISTANCE,
    find_opposite_sources,
    find_strict_step,
    project_origin,
    solve_step,
)
from finitedecision.solvers.admissibility.polytope.subspace import Subspace
from finitedecision.solvers.admissibility.polytope.table_loss import TableLinearization
from finitedecision.solvers.admissibility.polytope.whitening import whiten_subspace

type DominanceTest = Callable[[Rule], bool | Point]
"""Returns whether a candidate is proved to dominate, or else a point where it is worse."""

_MAX_ROUNDS = 25
_MAX_REMOVALS = 6
_MAX_WHITENED_DEGREE = 50
"""Above this degree of the likelihood, a second attempt is slow and rarely succeeds."""

_MAX_DESCENTS = 4
_CANDIDATES_PER_DESCENT = 4
_MAX_RECOVERY_DISTANCE = 1e-3
"""Clusters are merged once the distance is below this, and again after each 30-fold decrease."""


class Descent(NamedTuple):
    """A dominating rule, with the samples and the direction that gave it."""

    rule: Rule
    pool: SamplePool
    direction: FloatArray


def _run_exchange(
    pool: SamplePool, test_dominance: DominanceTest, max_removals: int
) -> Step | Descent | None:
    """Decide Gordan's alternative on the subspace of `pool` by the exchange method, if possible.

    A dependence that is not exact costs one of `max_removals` samples.
    """
    recovery_distance, descent_count = _MAX_RECOVERY_DISTANCE, 0
    for _ in range(_MAX_ROUNDS):
        projection = project_origin(pool.samples.vectors)
        sources = [pool.sources[index] for index in projection.support]
        _, _, distance, direction = projection
        if not sources:
            break
        if distance < ZERO_DISTANCE:
            if step := solve_step(pool, sources) or recover_step(pool, projection):
                is_pair = len(step.atoms) == 2 and not pool.samples.masses.size
                return (solve_step(pool, find_opposite_sources(pool)) if is_pair else None) or step
            if (max_removals := max_removals - 1) < 0:
                break
            pool.remove_sample(projection.support[projection.weights.argmax()])
            continue
        if pool.add_local_maxima(sources, direction, -distance / 2):
            if distance < recovery_distance:
                recovery_distance = distance / 30
                if step := recover_step(pool, projection):
                    return step
            continue
        for rule in generate_candidates(pool, direction, _CANDIDATES_PER_DESCENT):
            if (outcome := test_dominance(rule)) is True:
                return Descent(rule, pool, direction)
            if isinstance(outcome, tuple):
                pool.add_point(outcome)
        if (descent_count := descent_count + 1) == _MAX_DESCENTS:
            break
    return None


def _run_stage(
    pool: SamplePool, seeds: list[Point], test_dominance: DominanceTest
) -> Step | Descent | None:
    """Try the basis of `pool`, which gives short witnesses, and then a well-conditioned one."""
    linearization, subspace = pool.linearization, pool.subspace
    may_be_strict = subspace.dimension == linearization.is_nonnegative.sum() == len(subspace.basis)
    if result := (may_be_strict and find_strict_step(pool)) or _run_exchange(
        pool, test_dominance, 0
    ):
        return result
    if max(p.total_degree() for p in linearization.likelihood.numerators) > _MAX_WHITENED_DEGREE:
        return None
    if not linearization.has_kinks:
        pool = SamplePool(linearization, whiten_subspace(pool), seeds)
    return _run_exchange(pool, test_dominance, _MAX_REMOVALS)


def _descend_without_proof(pool: SamplePool, test_dominance: DominanceTest) -> Descent | None:
    """Search among the perturbations for which h·z keeps its sign across each curved boundary."""
    linearization = pool.linearization
    if isinstance(linearization, TableLinearization):
        subspace = linearization.square_curved_factors(pool.subspace)
        if subspace.dimension < pool.subspace.dimension:
            result = reduce_perturbations(linearization, subspace, [], test_dominance)
            return result if isinstance(result, Descent) else None
    return None


@np.errstate(all="ignore")
def reduce_perturbations(
    linearization: Linearization,
    subspace: Subspace,
    steps: list[Step],
    test_dominance: DominanceTest,
) -> Descent | bool:
    """Append to `steps` until no perturbation in `subspace` changes the risk, and return True.

    Return a dominating rule instead if there is one, and False if a stage finds neither.
    """
    with track_progress("Deciding admissibility", "steps") as advance_progress:
        while True:
            seeds = [atom.curve.coefficients[0] for step in steps for atom in step.atoms]
            pool = SamplePool(linearization, subspace, seeds)
            if not pool.patches:
                return True
            result = _run_stage(pool, seeds, test_dominance)
            if result is None:
                return _descend_without_proof(pool, test_dominance) or False
            if isinstance(result, Descent):
                return result
            steps.append(result)
            dimension, subspace = subspace.dimension, linearization.apply_step(subspace, result)
            if subspace.dimension == dimension:
                return False
            advance_progress(1)
