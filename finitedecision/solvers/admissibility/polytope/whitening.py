"""A change of basis that makes nearly dependent samples well conditioned, as on a narrow Θ."""

import numpy as np
from flint import fmpq, fmpq_mat

from finitedecision.arithmetic.types import FloatArray
from finitedecision.solvers.admissibility.polytope.linearization import Atom
from finitedecision.solvers.admissibility.polytope.sampling import SamplePool
from finitedecision.solvers.admissibility.polytope.subspace import Subspace

_ROWS_PER_DIMENSION = 3
_MAX_PASSES = 4
_MAX_AMPLIFICATION = 1e10
"""The largest condition number that one pass removes, given the rounding error of its SVD."""

_TARGET_CONDITION = 100


def _convert_to_matrix(values: FloatArray) -> fmpq_mat:
    return fmpq_mat([[fmpq(*value.as_integer_ratio()) for value in row] for row in values.tolist()])


def whiten_subspace(pool: SamplePool) -> Subspace:
    """Return the subspace of `pool`, in a basis in which its samples are nearly orthonormal.

    Each pass computes a transformation in floats, and applies it exactly.
    """
    subspace, linearization = pool.subspace, pool.linearization
    indices = np.random.default_rng(0).permutation(len(pool.sources))[
        : _ROWS_PER_DIMENSION * subspace.dimension
    ]
    members = (pool.resolve_source(pool.sources[index]) for index in indices)
    rows = [
        (
            subspace.project(member.gradient) / linearization.convert_atom(subspace, member)[1]
        ).tolist()
        for member in members
        if isinstance(member, Atom)
    ]
    rows += subspace.basis[linearization.is_nonnegative].tolist()
    matrix, basis = fmpq_mat(rows), fmpq_mat(subspace.basis.tolist())
    for _ in range(_MAX_PASSES):
        floats = np.array(matrix.tolist(), dtype=float) * (subspace.dimension / len(rows)) ** 0.5
        _, singular_values, right = np.linalg.svd(floats)
        scales = np.zeros(subspace.dimension)
        scales[: len(singular_values)] = singular_values
        if scales[0] <= _TARGET_CONDITION * scales[-1]:
            break
        transform = _convert_to_matrix(right.T / np.maximum(scales, scales[0] / _MAX_AMPLIFICATION))
        matrix, basis = matrix * transform, basis * transform
    return Subspace(np.array(basis.tolist()))
