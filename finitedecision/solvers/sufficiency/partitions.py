"""Partitions of the outcomes, each stored as an array with the group id of every outcome."""

from collections.abc import Hashable, Iterable
from itertools import compress, product

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import FloatArray, IndexArray, NumberArray
from finitedecision.polynomials.likelihood import BinomialFactor
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.solvers.sufficiency.spanning import (
    has_independent_outcomes,
    restrict_to_spanning_points,
)

type FiniteOutcomeModel = Model | PolynomialModel
"""A model whose outcomes can be partitioned."""


def drop_null_outcomes(model: Model) -> Matrix:
    """Return the likelihood of `model` without its zero columns."""
    return model.matrix.select_columns(model.support_mask)


def assign_group_ids(keys: Iterable[Hashable]) -> IndexArray:
    """Number the distinct `keys` from 0, in the order of their first occurrence."""
    id_by_key: dict[Hashable, int] = {}
    return np.array([id_by_key.setdefault(key, len(id_by_key)) for key in keys], dtype=np.intp)


def find_first_indices(group_ids: IndexArray) -> IndexArray:
    """Return the index of the first member of each group."""
    return np.unique(group_ids, return_index=True)[1]


def split_groups(group_ids: IndexArray) -> list[IndexArray]:
    """Return the indices of the members of each group."""
    return np.split(np.argsort(group_ids, kind="stable"), np.bincount(group_ids).cumsum()[:-1])


def reduce_groups(
    group_ids: IndexArray, values: NumberArray, operation: np.ufunc = np.add
) -> NumberArray:
    """Reduce the last axis of `values` by group with `operation`. No group may be empty."""
    counts = np.bincount(group_ids)
    sorted_values = values[..., np.argsort(group_ids, kind="stable")]
    return np.asarray(operation.reduceat(sorted_values, counts.cumsum() - counts, axis=-1))


def merge_columns(matrix: Matrix, group_ids: IndexArray) -> Matrix:
    """Sum the columns of the likelihood `matrix` by group."""
    if matrix.exact:
        return Matrix(reduce_groups(group_ids, matrix.numerators), matrix.denominators)
    return Matrix.from_logs(reduce_groups(group_ids, matrix.logs, np.logaddexp))


def compute_group_weights(matrix: Matrix, group_ids: IndexArray) -> tuple[NumberArray, NumberArray]:
    """Return the numerators and denominators of P(x | the group of x), for a sufficient partition.

    The distribution on a null group is uniform.
    """
    support_mask = matrix.support.any(axis=0)
    if matrix.exact:
        weights = matrix.numerators.sum(axis=0)
        weights //= np.maximum(reduce_groups(group_ids, weights, np.gcd), 1)[group_ids]
    else:
        max_logs = np.maximum(matrix.logs.max(axis=0), -np.finfo(float).max)
        offsets = reduce_groups(group_ids, max_logs, np.maximum)[group_ids]
        weights = Matrix.from_logs(max_logs - offsets).numerators * support_mask
    weights[~reduce_groups(group_ids, support_mask, np.logical_or)[group_ids]] = 1
    return weights, reduce_groups(group_ids, weights)[group_ids]


def _cluster_log_columns(logs: FloatArray, tolerance: float) -> IndexArray:
    """Group the columns of `logs` that differ by a constant, to within `tolerance`."""
    # A normalised logarithm is at most 0, so 1 is a safe sentinel for log 0.
    profiles = np.where(logs > -np.inf, logs - logs.max(axis=0), 1.0).T
    # Close profiles have close projections, so only neighbours in sorted order are compared.
    weights = 1 + np.sin(np.arange(len(logs))) ** 2
    projections = profiles @ (weights / weights.sum())
    indices, representatives = np.argsort(projections), np.arange(len(projections))
    for run in np.split(indices, np.flatnonzero(np.diff(projections[indices]) > tolerance) + 1):
        while len(run) > 1:
            run_profiles = profiles[run]
            differences = run_profiles - run_profiles[0]
            is_close = abs(differences).max(axis=1) <= tolerance
            representatives[run[is_close]], run = run[0], run[~is_close]
    return assign_group_ids(representatives.tolist())


def group_proportional_columns(matrix: Matrix, tolerance: float = 0) -> IndexArray:
    """Give proportional columns of `matrix` the same group id. No column may be zero."""
    if not matrix.exact:
        return _cluster_log_columns(matrix.logs, tolerance)
    directions = matrix.numerators // np.gcd.reduce(matrix.numerators, axis=0)
    return assign_group_ids(map(tuple, directions.T.tolist()))


def _group_proportional_polynomials(model: PolynomialModel) -> IndexArray:
    """Give the outcomes of `model` the same group id if their likelihoods are proportional."""
    if not (model.exact or has_independent_outcomes(model)):
        matrix = drop_null_outcomes(restrict_to_spanning_points(model))
        return group_proportional_columns(matrix, model.tolerance)
    # Products in separate variables are proportional exactly when the factors are.
    factor_keys = (
        range(factor.outcome_count)
        if isinstance(factor, BinomialFactor)
        else assign_group_ids(
            tuple((p / p.leading_coefficient()).terms()) if p else () for p in factor.numerators
        ).tolist()
        for factor in model.polynomial_likelihood.factors
    )
    return assign_group_ids(compress(product(*factor_keys), model.support_mask))


def find_minimal_partition(model: FiniteOutcomeModel) -> IndexArray:
    """Return the minimal sufficient groups, numbered before one group for each null outcome."""
    group_ids, mask = np.arange(len(model.outcomes)), model.support_mask
    if isinstance(model, Model):
        group_ids[mask] = group_proportional_columns(drop_null_outcomes(model), model.tolerance)
    else:
        group_ids[mask] = _group_proportional_polynomials(model)
    group_ids[~mask] = group_ids[mask].max() + 1 + np.arange((~mask).sum())
    return group_ids
