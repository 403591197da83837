"""Aggregation of the groups of a `LinearProgram` that are multiples of each other, in floats.

In a risk program these are the outcomes with equal likelihood ratios, which a minimal sufficient
statistic merges. Groups are compared by fingerprints, so the resulting basis is only a candidate.
"""

from collections.abc import Callable

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.optimize.float_simplex import MIN_SCALE, make_weyl_sequence
from finitedecision.optimize.program import DenseColumns, LinearProgram
from finitedecision.optimize.vertex import Vertex

_MAX_DISTINCT_FRACTION = 0.7
_FINGERPRINT_RESOLUTION = 2**36


def _compute_fingerprints(program: LinearProgram) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return a fingerprint of each grouped column, and a scale and a fingerprint of each group."""
    count, sizes = program.grouped_count, program.group_sizes
    values = np.exp(make_weyl_sequence(program.row_count)).dot(program.augmented.float_matrix)
    values, group_ids = values[:count] + program.float_costs[:count], program.group_ids[:count]
    offsets = np.arange(count) - program.group_starts.repeat(sizes)
    weights = np.exp(make_weyl_sequence(int(sizes.max())))[offsets] * program.is_unfixed[:count]
    scales = np.bincount(group_ids, abs(values)) + MIN_SCALE
    sums = np.bincount(group_ids, values * weights) / scales + np.bincount(group_ids, weights)
    # The integer part separates groups of different sizes.
    fractions = np.rint(sums % 1 * _FINGERPRINT_RESOLUTION) / _FINGERPRINT_RESOLUTION
    return values, scales, 2 * sizes + fractions


def solve_aggregated_program(
    program: LinearProgram, find_basis: Callable[[LinearProgram], IndexArray | None]
) -> IndexArray | None:
    """Return a basis of `program` from one of the aggregated program, if that is much smaller."""
    column_fingerprints, scales, fingerprints = _compute_fingerprints(program)
    order = fingerprints.argsort()
    is_first = np.diff(fingerprints[order], prepend=-1) != 0
    if is_first.mean() > _MAX_DISTINCT_FRACTION:
        return None
    first_ranks, class_ids = is_first.nonzero()[0], is_first.cumsum() - 1
    starts, scales = program.group_starts[order], scales[order]
    sizes, totals = program.group_sizes[order[first_ranks]], np.bincount(class_ids, scales)
    offsets = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    columns, ids = starts[first_ranks].repeat(sizes) + offsets, np.arange(len(sizes)).repeat(sizes)
    # Fixed columns are omitted, and so are the duplicates within a group.
    indices = program.is_unfixed[columns].nonzero()[0]
    identifiers = ids[indices] + 1j * column_fingerprints[columns[indices]]
    indices = indices[np.unique(identifiers, return_index=True)[1]]
    sizes, offsets = np.bincount(ids[indices]), offsets[indices]
    others = np.arange(program.grouped_count, program.variable_count)
    variables = np.append(columns[indices], others)
    factors = np.append((totals / scales[first_ranks]).repeat(sizes), np.ones(len(others)))
    matrix, costs = program.augmented.float_matrix, program.float_costs[variables] * factors
    entries = matrix.take(variables[: -len(matrix)], 1) * factors[: -len(matrix)]
    aggregate = LinearProgram.from_blocks(
        [DenseColumns(Matrix(entries))],
        matrix[:, -1],
        {j: costs[j] for j in costs.nonzero()[0].tolist()},
        group_sizes=sizes,
        free_count=program.free_count,
        fixed=(~program.is_unfixed[variables]).nonzero()[0],
    )
    if (basis := find_basis(aggregate)) is None:
        return None
    vertex, values = Vertex(aggregate, basis, exact=False), np.zeros(len(variables))
    values[vertex.variables], grouped = vertex.values, np.sort(basis[basis < len(offsets)])
    # The groups of a class divide [0, 1] by scale, and its basic variables divide it by value.
    # Each variable but the first becomes a nonkey of the group in which its interval begins.
    ids, values, shares = aggregate.group_ids[grouped], values[grouped], scales / totals[class_ids]
    ranks = shares.cumsum().searchsorted(np.maximum.accumulate(values.cumsum() - values))
    ranks = ranks.clip(first_ranks[ids], np.append(first_ranks[1:], len(order))[ids] - 1)
    is_nonkey = np.diff(ids, prepend=-1) == 0
    key_ranks = np.where(is_nonkey, ranks, first_ranks[ids] - 0.5)
    keys = starts + offsets[grouped[key_ranks.searchsorted(np.arange(len(order))) - 1]]
    nonkeys = starts[ranks[is_nonkey]] + offsets[grouped[is_nonkey]]
    return np.concatenate([keys, nonkeys, variables[basis[basis >= len(offsets)]]])
