"""Locating the header and the body in a grid, among titles, axis names, units and notes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.containers.labels import join_texts
from finitedecision.errors import InputError
from finitedecision.tables.cells import (
    Cell,
    NumberFormat,
    infer_number_format,
    is_empty,
    is_number,
    is_text,
)
from finitedecision.tables.reading import TableRequest
from finitedecision.tables.structures import Block, CellArray, Grid, Headings
from finitedecision.tables.vocabulary import PRIORS, classify_axis, contains_word, is_corner_name

_NOTE = re.compile(r"(?:sources?|notes?) ?:|[#*†]|\w+: |(?:\S+ ){4}", re.IGNORECASE)
_PIVOT_CAPTION = re.compile(r"(?:Count|Sum|Average) of |(?:Anzahl|Summe) von |(?:Nombre|Somme) de ")
_MAX_TITLE_ROWS = 10
_UNIT = re.compile(r"[(\[].*[)\]]")
_HORIZONTAL_RULE = re.compile(r":?-{3,}:?")


class _Row(NamedTuple):
    cells: list[Cell]
    follows_gap: bool
    """Whether an empty row precedes this one."""

    def get_cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    def find_filled_columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if not is_empty(cell)]

    def get_contents(self) -> list[Cell]:
        return [cell for cell in self.cells if not is_empty(cell)]

    def join_contents(self) -> str:
        return ", ".join(map(str, self.get_contents()))


def _collect_rows(grid: Grid) -> list[_Row]:
    rows, follows_gap = [], False
    for cells in grid.rows:
        if all(is_empty(cell) or _HORIZONTAL_RULE.fullmatch(str(cell)) for cell in cells):
            follows_gap = True
        else:
            rows.append(_Row(cells, follows_gap))
            follows_gap = False
    if not rows:
        raise InputError("the file is empty")
    return rows


def _count_rows_before_notes(rows: Sequence[_Row]) -> int:
    """A note has no numbers, and matches `_NOTE` or follows a gap after a contiguous table."""
    end = len(rows)
    for index in range(len(rows) - 1, 0, -1):
        first_cell, *remaining_cells = rows[index].get_contents()
        is_marked = isinstance(first_cell, str) and _NOTE.match(first_cell)
        is_separated = rows[index].follows_gap and not rows[index - 1].follows_gap and index > 1
        if any(map(is_number, remaining_cells)) or not is_text(first_cell):
            break
        if (is_marked and end == index + 1) or is_separated:
            end = index
    return end


def _move_prior_below_header(rows: list[_Row], end: int) -> None:
    """Exchange a row of prior probabilities with a header that is directly below it."""
    for index, (row, header) in enumerate(pairwise(rows[: min(end, _MAX_TITLE_ROWS)])):
        label, *weights = row.get_contents()
        is_prior = contains_word(label, PRIORS) and weights and all(map(is_number, weights))
        is_header = len(header.get_contents()) >= len(weights) > 1
        if is_prior and is_header and all(map(is_text, header.get_contents())):
            rows[index : index + 2] = header._replace(follows_gap=row.follows_gap), row
            return


def _find_table_columns(rows: Sequence[_Row]) -> list[int]:
    """Return the indices of the label column and the value columns, from the last `rows`."""
    last_row, previous_row = rows[-1], rows[-2 if len(rows) > 1 else -1]
    columns, contents = last_row.find_filled_columns(), last_row.get_contents()
    if len(contents) == 1 and is_text(contents[0]):
        return previous_row.find_filled_columns()
    has_axis_name = len(contents) > 3 and contents[0] == previous_row.get_cell(columns[0])
    return columns[1:] if has_axis_name and is_text(contents[1]) else columns


def _find_text_header(rows: Sequence[_Row], columns: Sequence[int]) -> int | None:
    """Return the index of the row of distinct texts that best matches `columns`."""
    header_index, min_excess_count = None, 0
    for index, row in enumerate(rows):
        cells = [row.get_cell(column) for column in columns[1:]]
        if not cells or not all(map(is_text, cells)):
            continue
        is_spanning = len(cells) > 1 and len(set(map(str, cells))) == 1
        is_unit_row = all(_UNIT.fullmatch(str(c)) for c in cells)
        if is_spanning or (header_index is not None and is_unit_row):
            continue
        excess_count = len(set(row.find_filled_columns()) - set(columns))
        if header_index is None or excess_count < min_excess_count or row.follows_gap:
            header_index, min_excess_count = index, excess_count
    return header_index


def _find_header(rows: Sequence[_Row], columns: Sequence[int]) -> int:
    """Return the index of the header, or of the first row of a table that has none."""
    value_cells = ([row.get_cell(column) for column in columns[1:] or columns] for row in rows)
    is_full = (any(map(is_number, c)) and not any(map(is_empty, c)) for c in value_cells)
    index = next((i for i, is_match in enumerate(is_full) if is_match), len(rows) - 1)
    row, corner = rows[index], rows[index].get_cell(columns[0])
    is_unambiguous = len(columns) > 1 and (is_empty(corner) or corner == "θ" or "\\" in str(corner))
    is_plausible = (
        is_unambiguous
        or is_corner_name(corner)
        or (is_text(corner) and is_number(rows[-1].get_cell(columns[0])))
    )
    text_index = _find_text_header(rows[:index], columns)
    if text_index is not None:
        label = rows[text_index].get_cell(columns[0])
        is_too_wide = len(rows[text_index].get_contents()) > len(columns)
        is_detached = row.follows_gap and index + 1 < len(rows) and not rows[index + 1].follows_gap
        is_title = (
            is_unambiguous
            or (is_too_wide and is_plausible)
            or (is_detached and (is_plausible or is_number(corner)))
        )
        return index if is_title and not (is_empty(label) or is_corner_name(label)) else text_index
    if is_plausible or any(map(is_text, row.get_contents()[1:])):
        return index
    while index and not rows[index].follows_gap and len(rows[index - 1].get_contents()) > 1:
        index -= 1  # A header or a row with an empty cell, which is reported later.
    has_numbers = (any(map(is_number, title.get_contents()[1:])) for title in rows[:index])
    return next((i for i, is_match in enumerate(has_numbers) if is_match), index)


def _require_no_table(titles: Sequence[_Row]) -> None:
    for title in titles:
        first_cell, *remaining_cells = title.get_contents()
        if len(remaining_cells) > 1 and all(map(is_number, remaining_cells)):
            raise InputError(
                f"the row {quote_value(first_cell)} contains numbers, but is above the header of "
                "the last table: give each table a file of its own"
            )


def _require_one_header(body: Sequence[_Row]) -> None:
    for row in body[1:]:
        if (
            row.follows_gap
            and len(row.get_contents()) > 1
            and all(map(is_text, row.get_contents()))
        ):
            raise InputError(
                f"the row {quote_value(row.join_contents())} starts a second table: give each "
                "table a file of its own"
            )


def _is_subheader(row: _Row, columns: Sequence[int]) -> bool:
    """Recognise a row of units, or the row in which pandas writes the name of the index."""
    contents = row.get_contents()
    if not all(map(is_text, contents)):
        return False
    if len(contents) == 1 and row.find_filled_columns()[0] <= columns[0]:
        name = str(contents[0])
        return name == "row_0" or is_corner_name(name) or classify_axis(name) is not None
    label = str(row.get_cell(columns[0]))
    return not label or label.casefold() in ("unit", "units")


def _is_corner_missing(header: _Row, body: Sequence[_Row]) -> bool:
    """Recognise the header of R's `write.table`, which has no cell above the row names."""
    if not body or any(len(row.cells) != len(header.cells) + 1 for row in body):
        return False
    cells = body[0].cells
    if len(header.cells) < 2 or body[0].follows_gap or any(map(is_empty, (*header.cells, *cells))):
        return False
    if not is_number(cells[-1]) or is_corner_name(cells[0]):
        return False
    has_row_numbers = str(cells[0]) == "1" and is_text(cells[1])
    return has_row_numbers or not is_corner_name(header.cells[0])


def _find_axis_names(titles: Sequence[_Row], header: _Row, label_column: int) -> Headings:
    """Read the row directly above the header, where merged cells name the axes."""
    headings = Headings(titles=tuple(title.join_contents() for title in titles))
    if not titles or header.follows_gap:
        return headings
    left_cells = titles[-1].cells[: label_column + 1]
    right_cells = titles[-1].cells[label_column + 1 :]
    row_name = " ".join(map(str, left_cells)).strip()
    names = [str(cell) for cell in right_cells if is_text(cell)]
    if names and _PIVOT_CAPTION.match(row_name) and classify_axis(names[0]):
        row_name = ""
    # A title that contains the delimiter also fills these cells.
    is_title = row_name and not (
        is_empty(header.get_cell(label_column)) and len(row_name.split()) < 3
    )
    if not names or is_title or names[0].startswith("by "):
        return headings
    return replace(headings, row_name=row_name, column_name=names[0])


def _extract_row_name(block: Block) -> Block:
    """Remove a first column that only names the axis of the label column beside it."""
    if block.body.shape[1] < 3 or len(block.body) < 3 or is_number(block.body[0, 1]):
        return block
    body = block.body.copy()
    if is_empty(body[-1, 1]):  # The label of a total, in cells that are merged across both columns.
        body[-1, :2] = "", body[-1, 0]
    names = {str(cell) for cell in body[:, 0] if not is_empty(cell)}
    if len(names) != 1 or not (is_empty(block.body[0, 1]) and is_text(name := names.pop())):
        return block
    return replace(block, body=body[:, 1:], headings=replace(block.headings, row_name=name))


def _make_array(rows: Sequence[_Row]) -> CellArray:
    """Return the cells of the columns that are not empty. Short rows are padded."""
    columns = sorted({column for row in rows for column in row.find_filled_columns()})
    limits.require_within_limit(len(rows) * len(columns), limits.CELLS, "cells of the table")
    cell_rows = [[row.cells[j] for j in columns if j < len(row.cells)] for row in rows]
    array = np.full((len(rows), len(columns)), "", dtype=object)
    for index, cells in enumerate(cell_rows):
        if any(map(is_number, cells[len(cell_rows[0]) :])):
            raise InputError(
                f"row {quote_value(cells[0])} has {len(cells) - 1:,} numbers after its first cell, "
                f"but the first row has {len(cell_rows[0]) - 1:,} cells there: give all rows "
                "equally many cells, and put numbers with decimal commas in quotes"
            )
        array[index, : len(cells)] = np.fromiter(cells, object, len(cells))
    return array


def _infer_format(cells: CellArray, delimiter: str | None, request: TableRequest) -> NumberFormat:
    has_points = delimiter in (",", " ", None) or (
        delimiter != ";" and request.likelihood.decimal_mark == "."
    )
    entries = cells if is_number(cells[0, 0]) else cells[1:, 1:]
    number_format = infer_number_format(entries.flat, "." if has_points else None)
    has_comma_labels = number_format.decimal_mark != "." or delimiter != ","
    return number_format._replace(has_comma_labels=has_comma_labels)


def locate_block(grid: Grid, request: TableRequest) -> Block:
    """Return the cells of the table. The first row of the body may still be a header."""
    rows = _collect_rows(grid)
    end = _count_rows_before_notes(rows)
    if grid.starts_with_quote and _is_corner_missing(rows[0], rows[1:end]):
        rows[0] = rows[0]._replace(cells=["", *rows[0].cells])
    _move_prior_below_header(rows, end)
    columns = _find_table_columns(rows[:end])
    start = _find_header(rows[:end], columns)
    titles, header, body = rows[:start], rows[start], rows[start + 1 : end]
    _require_no_table(titles)
    _require_one_header(body)
    notes = tuple(row.join_contents() for row in rows[end:])
    headings = replace(_find_axis_names(titles, header, columns[0]), notes=notes)
    text_rows = [*titles, *rows[end:]]
    if len(body) > 1 and _is_subheader(body[0], columns):
        subheader, *body = body
        if len(subheader.get_contents()) == 1:
            corner = str(header.get_cell(columns[0]))
            headings = replace(headings, row_name=subheader.join_contents(), column_name=corner)
        headings = replace(headings, titles=(*headings.titles, subheader.join_contents()))
        text_rows.append(subheader)

    array = _make_array([header, *body])
    number_format = _infer_format(array, grid.delimiter, request)
    block = _extract_row_name(Block(None, array, None, headings, number_format))
    if text_rows:
        texts = (quote_value(row.join_contents()) for row in text_rows)
        block = block.add_remark(f"the text {join_texts(texts, len(text_rows), 3)} is left out")
    return block
