"""Parsing of rows of numbers into a `Matrix`."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import cast

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.bulk_parsing import parse_ratios
from finitedecision.arithmetic.denominators import DIGITS_PER_BIT
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import (
    are_valid_floats,
    has_masked_entry,
    parse_floats,
    read_mode,
    read_numbers,
)
from finitedecision.arithmetic.row_denominators import arrange_ratios
from finitedecision.arithmetic.scalars import is_exact
from finitedecision.arithmetic.types import BoolArray, NumberArray, RawTable, RawVector
from finitedecision.containers.labels import Labels

type IndexDescriber = Callable[[int], str]
"""A function that names the row or the entry at an index, for an error message."""

_CELLS_PER_BLOCK = 10_000  # Each pass over a block finds its entries in the CPU cache.


def _flatten_rows(rows: RawTable) -> RawVector:
    if isinstance(rows, np.ndarray) and not has_masked_entry(rows):
        return rows.ravel()
    if (
        isinstance(rows[0], np.ndarray)
        and not any(map(has_masked_entry, rows))
        and len({getattr(row, "dtype", "") for row in rows}) == 1
    ):
        return np.concatenate(cast("list[NumberArray]", rows))
    cells: list[object] = []
    for row in rows:
        cells.extend(row)
    return cells


def make_entry_describer(describe_row: IndexDescriber, row: int, columns: Labels) -> IndexDescriber:
    """Return a function that names the entry of `row` at a column index."""
    return lambda column: f"{describe_row(row)}, {columns.axis_name} {quote_value(columns[column])}"


def read_matrix(
    rows: RawTable,
    describe_row: IndexDescriber,
    columns: Labels,
    exact: bool | None,
    infinity_sign: int = 0,
) -> tuple[Matrix, BoolArray]:
    """Parse `rows` into a matrix and a mask of the infinite entries, which the matrix stores as 0.

    Only an infinity of `infinity_sign` is valid. If `exact` is None, the entries select the mode.
    """
    exact, column_count = read_mode(exact), len(columns)
    block_size, digit_count = max(_CELLS_PER_BLOCK // column_count, 1), 0.0
    blocks: list[tuple[NumberArray, NumberArray, BoolArray]] = []

    def read_block_rows(start: int) -> Iterator[NumberArray]:
        """Parse the block at `start` with the scalar parser, which locates any error."""
        for index, row in enumerate(rows[start : start + block_size], start):
            describe_entry = make_entry_describer(describe_row, index, columns)
            yield read_numbers(row, describe_entry, exact=exact, infinity_sign=infinity_sign)

    for start in range(0, len(rows), block_size):
        cells = _flatten_rows(rows[start : start + block_size])
        if exact is False:
            floats = parse_floats(cells)
            if floats is None or not are_valid_floats(floats, infinity_sign):
                floats = np.concatenate(list(read_block_rows(start)))
            numerators: NumberArray = floats.reshape(-1, column_count)
            infinity_mask: BoolArray = np.isinf(numerators)
            numerators[infinity_mask] = 0
            blocks.append((numerators, np.ones(len(numerators)), infinity_mask))
            continue
        ratios = parse_ratios(cells, force_exact=bool(exact))
        block = ratios and arrange_ratios(ratios, column_count, infinity_sign)
        if block is None:
            for _ in takewhile(is_exact, read_block_rows(start)):
                pass  # This raises at an invalid entry, or stops at a computed float.
            return read_matrix(rows, describe_row, columns, False, infinity_sign)
        digit_count += DIGITS_PER_BIT * column_count * sum(map(int.bit_length, block[1].tolist()))
        limits.require_within_limit(digit_count, limits.TABLE_DIGITS, "digits of an exact table")
        blocks.append(block)
    arrays = map(np.concatenate, zip(*blocks, strict=True)) if len(blocks) > 1 else blocks[0]
    numerators, denominators, infinity_mask = arrays
    return Matrix(numerators, denominators), infinity_mask
