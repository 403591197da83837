"""Nonnegative dependences among samples, proposed by least squares and then solved exactly."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq
lazy from scipy.optimize import nnls

from finitedecision.arithmetic.approximation import round_to_integers
from finitedecision.arithmetic.linear_algebra import compute_echelon_rows
from finitedecision.arithmetic.scalars import convert_from_flint
from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.solvers.admissibility.polytope.linearization import Atom, Step
from finitedecision.solvers.admissibility.polytope.sampling import SamplePool, Site, Source

ZERO_DISTANCE = 1e-13
"""A dependence is solved for exactly when its float residual is below this."""

_BATCH_FACTOR = 6
"""Columns that enter the working set in one round, for each row."""

_MAX_NNLS_PASSES = 30
_PAIR_DECIMALS = 9
_WEIGHT_DIGITS = (1, 2, 3, 5, 8, 12)


class Projection(NamedTuple):
    """The point of the convex hull of the samples that is nearest to the origin."""

    support: IndexArray
    weights: FloatArray
    distance: float
    direction: FloatArray
    """A unit vector whose product with each sample is at most −`distance`."""


def project_origin(vectors: FloatArray, masses: FloatArray | None = None) -> Projection:
    """Minimise the norm of a nonnegative combination of `vectors` whose `masses` sum to 1.

    Column generation stops at a zero distance, where the active-set method could cycle.
    """
    matrix = np.vstack([vectors.T, np.ones(len(vectors)) if masses is None else masses])
    residual = rhs = np.eye(len(matrix))[-1]
    support, weights, norm = np.empty(0, dtype=np.intp), np.empty(0), np.inf
    working_set = np.unique(
        np.linspace(0, len(vectors) - 1, _BATCH_FACTOR * len(matrix), dtype=np.intp)
    )
    while norm >= ZERO_DISTANCE:
        try:
            solution = nnls(matrix[:, working_set], rhs, maxiter=_MAX_NNLS_PASSES * len(matrix))[0]
        except RuntimeError:
            break
        indices = working_set[solution > 0]
        # Subtracting the fit would cancel all digits of a small residual.
        complement = np.linalg.qr(matrix[:, indices], mode="complete").Q[:, len(indices) :]
        if not (new_norm := np.linalg.norm(complement[-1])) < norm:
            break
        support = indices
        weights = solution[solution > 0]
        norm = new_norm
        residual = complement @ complement[-1]
        working_set = np.union1d(
            support, (residual @ matrix).argsort()[-_BATCH_FACTOR * len(matrix) :]
        )
    distance = float(np.linalg.norm(residual[:-1]))
    return Projection(support, weights, distance, residual[:-1] / distance)


def solve_step(pool: SamplePool, sources: Sequence[Source]) -> Step | None:
    """Return the step of an exact nonnegative dependence among `sources`, if one is found."""
    subspace = pool.subspace
    members = [member for member in map(pool.resolve_source, sources) if member is not None]
    if not members:
        return None
    columns = [
        -subspace.basis[m] if isinstance(m, int) else subspace.project(m.gradient) for m in members
    ]
    echelon = compute_echelon_rows(np.array(columns).T.tolist())
    weights = np.full(len(members), fmpq(0))
    for j in sorted(set(range(len(members))) - echelon.keys()):
        if all(row[j] <= 0 for row in echelon.values()):
            weights[[*echelon, j]] += [*(-row[j] for row in echelon.values()), 1]
    if not weights.any():
        return None
    step = Step([], [], {})
    total = sum(w for w, m in zip(weights, members, strict=True) if isinstance(m, Atom)) or 1
    for member, weight in zip(members, map(convert_from_flint, weights / total), strict=True):
        if weight and isinstance(member, int):
            step.multipliers[member] = weight
        elif weight and isinstance(member, Atom):
            step.atoms.append(member)
            step.weights.append(weight)
    return step


def find_strict_step(pool: SamplePool) -> Step | None:
    """Find a prior with short weights under which every variable strictly increases the risk."""
    is_constraint = np.array([isinstance(source, int) for source in pool.sources])
    is_inside = np.array(
        [isinstance(s, Site) and 0 < s.node.min() <= s.node.max() < 1 for s in pool.sources]
    )
    vectors, indices = pool.samples.vectors, np.flatnonzero(is_inside | is_constraint)
    anchor = vectors[is_constraint].mean(axis=0)
    projection = project_origin(np.vstack([vectors[indices], anchor]), np.eye(len(indices) + 1)[-1])
    if projection.distance > 1e-9 or projection.support[-1] != len(indices):
        return None
    pairs = zip(indices[projection.support[:-1]], projection.weights[:-1], strict=True)
    resolved = [(pool.resolve_source(pool.sources[i]), weight) for i, weight in pairs]
    atoms = [member for member, _ in resolved if isinstance(member, Atom)]
    scales = [pool.linearization.convert_atom(pool.subspace, atom)[1] for atom in atoms]
    min_scale = min(scales, default=1)  # A scale may be outside the float range.
    floats = np.array([weight for member, weight in resolved if isinstance(member, Atom)])
    floats *= [float(min_scale / scale) for scale in scales]
    for digits in _WEIGHT_DIGITS if atoms else ():
        weights = round_to_integers(floats, digits)
        sums = weights @ np.array([atom.gradient for atom in atoms]) / weights.sum()
        if sums.min() > 0:
            multipliers = dict(enumerate(map(convert_from_flint, sums)))
            return Step(atoms, [Fraction(weight, weights.sum()) for weight in weights], multipliers)
    return None


def find_opposite_sources(pool: SamplePool) -> list[Source]:
    """Return pairs of opposite samples, as on the two sides of a boundary where h changes sign."""
    vectors = pool.samples.vectors.round(_PAIR_DECIMALS) + 0.0  # The sum turns −0 into 0.
    indices = {vector.tobytes(): index for index, vector in enumerate(vectors)}
    opposites = ((i, indices.get((0.0 - vectors[i]).tobytes(), -1)) for i in indices.values())
    pairs = [pair for pair in opposites if pair[0] < pair[1]]
    return [pool.sources[index] for pair in pairs[: pool.subspace.dimension] for index in pair]
