"""Orderly generation of small problems as tuples of integers, one for each relabelling orbit.

A table is a tuple of columns in descending order, which fixes the order of outcomes and actions, so
only the parameters remain to be permuted. A model is canonical if no permutation makes it
lexicographically larger; a loss, if no element of the model's stabilizer does; a prior, if no
element of the stabilizer of both does. Each orbit has exactly one canonical member, so earlier
members need not be stored.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement, permutations, product
from operator import itemgetter, ne, sub

type Column = tuple[int, ...]
type Columns = tuple[Column, ...]
type Permutation = Callable[[Column], Column]

type Shape = tuple[int, ...]
"""The numbers of parameters, outcomes and actions."""

type Code = tuple[Columns, Columns, Column]
"""The likelihood's numerators, the ranks of the losses, and the prior's numerators."""


@cache
def _list_permutations(row_count: int) -> list[Permutation]:
    """List all permutations but the identity. Transpositions reject most tables, so are first."""
    indices = range(row_count)
    orders = sorted(permutations(indices), key=lambda order: sum(map(ne, order, indices)))
    return [itemgetter(*order) for order in orders[1:]]


def _find_stabilizer(table: Columns, group: Sequence[Permutation]) -> list[Permutation] | None:
    """Return the elements of `group` that fix `table`, or None if `table` is not canonical."""
    columns, stabilizer = list(table), []
    for permute in group:
        permuted_columns = sorted(map(permute, table), reverse=True)
        if permuted_columns > columns:
            return None
        if permuted_columns == columns:
            stabilizer.append(permute)
    return stabilizer


def _enumerate_tables(row_sums: Column, column_count: int, max_column: Column) -> Iterator[Columns]:
    """Yield each table with `row_sums` whose columns descend from at most `max_column`."""
    if column_count == 1:
        if row_sums <= max_column:
            yield (row_sums,)
        return
    leading_row = next((row for row, row_sum in enumerate(row_sums) if row_sum), 0)
    for column in product(*(range(row_sum, -1, -1) for row_sum in row_sums)):
        if column[leading_row] * column_count < row_sums[leading_row]:
            return  # Later columns are no larger, so the sum of `leading_row` is infeasible.
        if column <= max_column:
            remaining_sums = tuple(map(sub, row_sums, column))
            for later_columns in _enumerate_tables(remaining_sums, column_count - 1, column):
                yield (column, *later_columns)


def _enumerate_compositions(total: int, length: int) -> Iterator[Column]:
    """Yield each tuple of `length` non-negative integers whose sum is `total`."""
    for partial_sums in combinations_with_replacement(range(total + 1), length - 1):
        yield tuple(map(sub, (*partial_sums, total), (0, *partial_sums)))


def enumerate_codes_of_shape(shape: Shape, denominator: int, loss_count: int) -> Iterator[Code]:
    """Yield the canonical codes of `shape` whose least common denominator is `denominator`."""
    parameter_count, outcome_count, action_count = shape
    row_sums = (denominator,) * parameter_count
    all_priors = list(_enumerate_compositions(denominator, parameter_count))
    for model in _enumerate_tables(row_sums, outcome_count, row_sums):
        model_stabilizer = _find_stabilizer(model, _list_permutations(parameter_count))
        if model_stabilizer is None:
            continue
        divisor = math.gcd(*(numerator for column in model for numerator in column))
        priors = [prior for prior in all_priors if math.gcd(divisor, *prior) == 1]
        if not priors:
            continue
        loss_columns = product(range(loss_count), repeat=parameter_count)
        for ascending_columns in combinations_with_replacement(loss_columns, action_count):
            loss = ascending_columns[::-1]
            stabilizer = _find_stabilizer(loss, model_stabilizer)
            if stabilizer is None:
                continue
            for prior in priors:
                if not stabilizer or all(permute(prior) <= prior for permute in stabilizer):
                    yield model, loss, prior


def enumerate_codes(max_shape: Shape, max_denominator: int, loss_count: int) -> Iterator[Code]:
    """Yield the canonical codes within the bounds, by the sum of the shape, then by denominator."""
    shapes = list(product(*(range(1, max_count + 1) for max_count in max_shape)))
    for size in range(len(max_shape), sum(max_shape) + 1):
        shapes_of_size = [shape for shape in shapes if sum(shape) == size]
        for denominator, shape in product(range(1, max_denominator + 1), shapes_of_size):
            yield from enumerate_codes_of_shape(shape, denominator, loss_count)
