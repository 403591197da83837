"""The sequence of steps that reads a table from a file or a DataFrame."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.tables.blocks import locate_block
from finitedecision.tables.cells import parse_entry
from finitedecision.tables.delimited import read_delimited
from finitedecision.tables.frames import DataFrame, convert_frame
from finitedecision.tables.headers import split_header
from finitedecision.tables.labelling import label_block
from finitedecision.tables.margins import (
    drop_margins,
    extract_label_prior,
    extract_prior,
    require_only_entries,
)
from finitedecision.tables.orientation import orient_table
from finitedecision.tables.reading import TableReading, TableRequest
from finitedecision.tables.structures import Grid, Table
from finitedecision.tables.vocabulary import (
    RATES,
    STATISTICS,
    classify_objective,
    contains_word,
    find_common_words,
)
from finitedecision.tables.workbook import WORKBOOK_SUFFIXES, read_workbook


def read_grid(path: Path, request: TableRequest) -> Grid:
    """Read the cells of a workbook or of a delimited file."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return read_workbook(path, request.sheet, request.role)
    return read_delimited(path)


def label_grid(grid: Grid, request: TableRequest) -> Table:
    """Return the labelled table in a grid, with its margins and in its own orientation."""
    table = label_block(split_header(locate_block(grid, request), request), request)
    if grid.sheet_name is None:
        return table
    headings = replace(table.headings, titles=(*table.headings.titles, grid.sheet_name))
    remarks = (f"the sheet is {quote_value(grid.sheet_name)}", *table.remarks)
    return replace(table, headings=headings, remarks=remarks)


def _require_objective(table: Table, request: TableRequest) -> None:
    """Reject a loss that has a utility heading, or the reverse. The nearest heading applies."""
    if request.role == "likelihood":
        return
    headings = table.headings
    candidates = [("corner cell", headings.corner)]
    candidates += [("heading", text) for text in (headings.row_name, headings.column_name)]
    candidates += [("heading", text) for text in headings.titles]
    for location, labels in (("header word", table.columns), ("label word", table.rows)):
        if len(labels) > 1:
            candidates.append((location, find_common_words(labels)))
    # A note on a utility often explains how losses are written.
    candidates += [("note", text) for text in headings.notes if request.role == "loss"]
    for location, text in candidates:
        objective = classify_objective(text)
        if objective == request.role:
            return
        if objective is not None and not request.likelihood.is_parameter_name(text):
            file_option = f"--{objective} (in a case file, [{objective}])"
            option = f"{objective}=" if request.is_frame else file_option
            verb = "minimised" if request.role == "loss" else "maximised"
            raise InputError(
                f"the {location} {quote_value(text)} names a {objective}, but a {request.role} is "
                f"{verb}: pass the table with {option}, or change that text if it is "
                f"a {request.role}"
            )


def _suggest_entry_fix(table: Table, row: int, column: int, request: TableRequest) -> str:
    """Suggest excluding the `row` or `column` of an invalid cell, if it contains no entries."""
    for view, index in ((table.swap_axes(), column), (table, row)):
        label = view.rows[index]
        is_invalid = np.isnan(view.values)
        is_comment = view.is_transposed and is_invalid[index].all() and not is_invalid.all()
        if isinstance(label, str) and (is_comment or contains_word(label, RATES | STATISTICS)):
            return f". {request.suggest_exclusion(label, view.row_axis)}"
    return ""


def _require_valid_entries(table: Table, request: TableRequest) -> None:
    """Report the first text that is not a number. Other values are validated with the matrix."""
    source = table.view_along_axis("rows")
    for row, column in np.argwhere(np.isnan(source.values)).tolist():
        if not isinstance(cell := source.entries[row, column], str):
            continue
        try:
            parse_entry(cell, source.number_format)
        except InputError as error:
            row_label, column_label = (
                index + 1 if labels.is_default and not request.is_frame else labels[index]
                for labels, index in ((source.rows, row), (source.columns, column))
            )
            remedy = _suggest_entry_fix(source, row, column, request)
            location = f"row {quote_value(row_label)}, column {quote_value(column_label)}"
            raise InputError(f"{location}: {error}{remedy}") from None


def interpret_table(table: Table, request: TableRequest) -> Table:
    """Return only the entries of a labelled table, with a row for each parameter."""
    _require_objective(table, request)
    with np.errstate(all="ignore"):  # Entries may be infinite or invalid.
        table = drop_margins(extract_prior(table, request), request)
        _require_valid_entries(table, request)
        table = orient_table(table, request)
        require_only_entries(table, request)
    if request.parameters is None and request.role != "likelihood":
        table = extract_label_prior(table)
    return replace(
        table,
        rows=Labels(table.rows, "parameter", table.rows.is_default),
        columns=Labels(table.columns, request.column_axis_name, table.columns.is_default),
    )


def read_frame(frame: DataFrame, request: TableRequest) -> Table:
    """Read a likelihood, a loss or a utility from a DataFrame."""
    return interpret_table(label_block(convert_frame(frame, request), request), request)


def describe_table(table: Table, source: str, request: TableRequest) -> TableReading:
    """Record how `interpret_table` has read a table."""
    location = f"the {table.row_axis}"
    if table.key_names:
        location = f"the column {quote_value(table.key_names[table.is_transposed])}"
    return TableReading(source, request.role, location, table.remarks)
