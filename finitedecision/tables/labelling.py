"""Identifying the label columns of a block, and building a labelled table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.containers.labels import Labels, get_label_key, is_numeric_key
from finitedecision.errors import InputError
from finitedecision.tables import vocabulary
from finitedecision.tables.cells import (
    DATE,
    DAY_AND_MONTH,
    Cell,
    format_date_error,
    infer_number_format,
    is_empty,
    is_number,
    is_text,
    parse_label,
)
from finitedecision.tables.headers import ADD_LABELS, is_progression
from finitedecision.tables.reading import TableRequest
from finitedecision.tables.structures import (
    STOCHASTIC_TOLERANCE,
    Block,
    CellArray,
    Table,
    is_stochastic,
    parse_cells,
)

type _Cells = Sequence[Cell] | CellArray


def _parse_labels(cells: Sequence[Cell], block: Block, request: TableRequest) -> list[Cell]:
    """Parse the text of labels from a file. The labels of a DataFrame are used unchanged."""
    if request.is_frame:
        return list(cells)
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    mark = infer_number_format(texts, block.number_format.decimal_mark).decimal_mark
    number_format = block.number_format._replace(decimal_mark=mark)
    labels = {text: parse_label(text, number_format) for text in texts}
    return [labels[cell] if isinstance(cell, str) else cell for cell in cells]


def _read_axis(cells: Sequence[Cell], side: str, block: Block, request: TableRequest) -> Labels:
    axis_name = "parameter" if side == "row" else request.column_axis_name
    if request.is_frame:
        return Labels.from_input(cells, axis_name)
    date_pattern = DATE if any(map(is_number, cells)) else DAY_AND_MONTH if side == "row" else None
    for index, cell in enumerate(cells):
        if is_empty(cell):
            position = f"after {quote_value(cells[index - 1])}" if index else "that comes first"
            raise InputError(f"the {side} {position} has an empty cell for its label")
        if date_pattern and isinstance(cell, str) and date_pattern.fullmatch(cell):
            raise InputError(f"the {side} label {format_date_error(cell)}")
    try:
        labels = _parse_labels(cells, block, request)
    except InputError as error:
        raise type(error)(f"a {side} label: {error}") from None
    return Labels.from_input(labels, axis_name)


def _get_keys(cells: _Cells, block: Block, request: TableRequest) -> list[Cell]:
    """Return the values by which cells would be compared as labels."""
    try:
        return list(map(get_label_key, _parse_labels(list(cells), block, request)))
    except InputError:
        return list(cells)


def _matches_parameters(cells: _Cells, block: Block, request: TableRequest) -> bool:
    parameters = request.parameters
    return parameters is not None and set(parameters.keys) == set(_get_keys(cells, block, request))


def _record_exclusion(block: Block, side: str, key: Cell) -> Block:
    block = replace(block, excluded_keys=block.excluded_keys | {key})
    return block.add_remark(f"the {side} {quote_value(key)} is left out")


def _make_table(block: Block, rows: Labels, columns: Labels) -> Table:
    entries, values = block.parsed_body
    table = Table(rows, columns, entries, values, block.headings, block.number_format)
    return replace(table, remarks=block.remarks, excluded_keys=block.excluded_keys)


def _exclude_labels(block: Block, request: TableRequest) -> Block:
    """Remove the columns whose heading, and the rows whose label, is in `request.exclude`."""
    if not request.exclude:
        return block
    excluded_keys = set(_get_keys(request.exclude, block, request))
    for column, key in reversed(list(enumerate(_get_keys(block.header or (), block, request)))):
        if key in excluded_keys and block.body.shape[1] > 1:
            block = _record_exclusion(block.drop_column(column), "column", key)
    # A number in the body may be an entry, so there only text identifies a row.
    columns = [[c if is_text(c) else None for c in column] for column in block.body.T[:2]]
    row_mask = np.ones(len(block.body), dtype=bool)
    for cells in (block.index or [], *columns):
        keys = _get_keys(cells, block, request)
        row_mask[[row for row, key in enumerate(keys) if key in excluded_keys]] = False
        for key in sorted(excluded_keys.intersection(keys), key=format_label_text):
            block = _record_exclusion(block, "row", key)
    if not row_mask.any():
        raise InputError("exclude removes every row of the table")
    index = block.index and list(compress(block.index, row_mask))
    return replace(block, body=block.body[row_mask], index=index)


def _is_text_column(cells: CellArray) -> bool:
    """Return whether every cell is a label, and none is a date or an error value."""
    return cells.dtype == object and all(
        is_text(cell) and not DATE.fullmatch(str(cell)) and str(cell)[0] not in "#-?"
        for cell in cells
    )


def _is_long_layout(block: Block, request: TableRequest) -> bool:
    """Recognise two columns of labels that form distinct pairs, and one column of entries."""
    if block.body.shape[1] != 3 or (block.header is None and is_number(block.body[0, 0])):
        return False
    row_keys, column_keys = (_get_keys(column, block, request) for column in block.body.T[:2])
    record_count, row_count, column_count = len(row_keys), len(set(row_keys)), len(set(column_keys))
    if row_count == record_count or not any(map(is_number, block.body[:, 2])):
        return False
    if _is_text_column(block.body[:, 1]):
        return True
    if (
        len(set(zip(row_keys, column_keys, strict=True))) < record_count
        or column_count == record_count
    ):
        return False
    if request.parameters is not None:
        return any(_matches_parameters(keys, block, request) for keys in (row_keys, column_keys))
    if is_stochastic(block.values):
        return False
    names = [str(name) for name in (block.header or ())[:2]]
    is_named = any(vocabulary.classify_axis(name, True) for name in names)
    return is_named or (
        record_count == row_count * column_count and min(row_count, column_count) > 1
    )


def _fill_merged_labels(cells: CellArray) -> list[Cell]:
    """Repeat each label in the empty cells below it, if every label occurs only once."""
    # A DataFrame has NaN in an empty cell.
    is_filled = np.array([str(cell) not in ("", "nan", "<NA>") for cell in cells])
    if not is_filled[0] or len(set(cells[is_filled])) < is_filled.sum():
        return list(cells)
    return list(cells[is_filled][np.cumsum(is_filled) - 1])


def _pivot_records(block: Block, request: TableRequest) -> Table:
    """Build a table from a long layout. In a likelihood, an absent pair has probability 0."""
    axes, indices = [], []
    row_label_cells = _fill_merged_labels(block.body[:, 0])
    for side, label_cells in (("row", row_label_cells), ("column", list(block.body[:, 1]))):
        keys = _get_keys(label_cells, block, request)
        cells_by_key = dict(zip(keys, label_cells, strict=True))
        axes.append(_read_axis(list(cells_by_key.values()), side, block, request))
        indices_by_key = {key: index for index, key in enumerate(cells_by_key)}
        indices.append([indices_by_key[key] for key in keys])
    rows, columns = axes
    limits.require_within_limit(len(rows) * len(columns), limits.CELLS, "entries of the table")
    counts = np.zeros((len(rows), len(columns)), dtype=int)
    np.add.at(counts, tuple(indices), 1)
    invalid_pairs = np.argwhere(counts > 1 if request.role == "likelihood" else counts != 1)
    if len(invalid_pairs):
        row, column = invalid_pairs[0]
        raise InputError(
            f"the pair {quote_value((rows[row], columns[column]))} occurs in {counts[row, column]} "
            "rows: a long table needs exactly one row for each pair"
        )
    cells = np.zeros(counts.shape, dtype=block.body.dtype)
    cells[tuple(indices)] = block.body[:, 2]
    row_name, column_name, value_name = map(str, block.header or ("first", "second", ""))
    titles = (value_name, *block.headings.titles)
    headings = replace(block.headings, row_name=row_name, column_name=column_name, titles=titles)
    table = _make_table(replace(block, body=cells, headings=headings), rows, columns)
    return replace(table, key_names=(row_name, column_name))


def _is_parameter_heading(heading: Cell, request: TableRequest) -> bool:
    is_known = request.likelihood.is_parameter_name(heading)
    return is_known or vocabulary.equals_word(heading, vocabulary.PARAMETER_NAMES)


def _has_label_column(block: Block, request: TableRequest) -> bool:
    """Decide whether the first column of the body holds labels or entries."""
    cells = block.body[:, 0]
    if block.body.shape[1] < 2:
        return False
    if block.index is None and cells.dtype == object and any(map(is_text, cells)):
        return block.header is not None or is_text(cells[0])
    if block.header is None:
        _require_no_label_column(block, request)
        return False
    heading, parameters = block.header[0], request.parameters
    if request.columns is not None:
        is_listed = heading in request.columns and heading not in block.header[1:]
        return not is_listed and len(block.header) > len(request.columns)
    # Files have a label column by convention; an index already provides labels or positions.
    is_expected = block.index is None and not request.is_frame and not is_number(heading)
    if request.role == "likelihood":
        values = block.values
        if is_stochastic(values[:, 1:]) and values[:, 0].max() > STOCHASTIC_TOLERANCE:
            is_distinct = len(set(values[:, 0].tolist())) == len(values)
            has_fractions = bool((values[:, 1:] % 1).any())  # Counts may also sum to 1.
            return is_expected or (is_distinct and has_fractions and is_text(heading))
        if is_stochastic(values):
            return is_expected and is_stochastic(values[:, 1:])
    if _is_parameter_heading(heading, request):
        return True
    is_confusion_matrix = sorted(map(str, cells)) == sorted(map(str, block.header[1:]))
    if request.is_frame and block.index is None and is_confusion_matrix and len(cells) > 1:
        return True
    is_match = _matches_parameters(cells, block, request)
    is_named = vocabulary.is_corner_name(heading) or (
        is_text(heading) and all(map(is_number, block.header[1:]))
    )
    if not is_expected:
        if not is_match or parameters == range(len(cells)) or not is_text(heading):
            return False
        if block.index is not None and _matches_parameters(block.index, block, request):
            return False
    if is_named:
        return True
    if (
        not is_match
        and parameters
        and (parameters.is_default or not any(map(is_numeric_key, parameters.keys)))
    ):
        return False
    remedy = (
        f"Pass df.set_index({quote_value(heading)}), or list the {request.column_axis_name}s"
        if request.is_frame
        else f"{ADD_LABELS}, or list the {request.column_axis_name}s in a case file"
    )
    raise InputError(
        f"the table is ambiguous: the column {quote_value(heading)} may be the parameters' labels, "
        f"or an {request.column_axis_name} in a table without row labels. {remedy}"
    )


def _require_no_label_column(block: Block, request: TableRequest) -> None:
    """Reject an all-numeric `block` whose first column may be labels."""
    if request.is_frame or request.columns is not None or request.header is False:
        return
    is_match = _matches_parameters(block.body[:, 0], block, request)
    if request.role == "likelihood":
        values = block.values
        if is_stochastic(values[:, 1:]):
            return  # The row sums are reported, with their cause.
        pairs = set(map(tuple, values[:, :2].tolist()))
        is_long = values.shape[1] == 3 and len(pairs) == len(values) >= 4
        is_long = is_long and len(values) == len(set(values[:, 0])) * len(set(values[:, 1]))
        is_numbered = is_progression(values[:, 0].tolist()) and values.shape[1] > len(values)
        is_ambiguous = not is_stochastic(values) and (
            is_long or is_match or (is_numbered and values[0, 0] in (0, 1))
        )
    else:
        is_ambiguous = is_match and not request.likelihood.is_unlabelled
    if is_ambiguous:
        raise InputError(
            "the table is ambiguous: it has no header, and its first column may be the "
            f"parameters' labels or entries. {ADD_LABELS}, or set header = false in a case file"
        )


def _is_numbering(cells: _Cells) -> bool:
    texts = set(map(str, cells))
    return len(texts) == len(cells) and all(map(str.isdecimal, texts))


def _drop_row_numbers(block: Block, request: TableRequest) -> Block:
    """Remove the row numbers that R, pandas and databases write before the label columns."""
    while block.header is not None and block.body.shape[1] > 1:
        if block.index is not None:
            numbers, subblock = block.index, replace(block, index=None)
        else:
            numbers, subblock = block.body[:, 0].tolist(), block.drop_column(0)
        if not _is_numbering(numbers) or subblock.body.shape[1] < 2:
            break
        is_labelled = _is_text_column(subblock.body[:, 0]) or (
            is_text(subblock.body[0, 0]) and is_text(subblock.body[-1, 0]) and len(numbers) > 2
        )
        if block.index is None and _matches_parameters(numbers, block, request):
            break
        if not (
            is_labelled
            or _is_long_layout(subblock, request)
            or (block.index is not None and _has_label_column(block, request))
        ):
            break
        subblock = replace(subblock, headings=replace(subblock.headings, corner=""))
        block = subblock.add_remark("the row numbers are left out")
        if not is_labelled and not _is_long_layout(block, request):
            return _move_to_index(block, 0)
    return block


def _has_trailing_labels(block: Block) -> bool:
    """Recognise a table whose last column is its only label column."""
    if block.header is None or len(block.header) < 2 or vocabulary.is_corner_name(block.header[0]):
        return False
    return _is_text_column(block.body[:, -1]) and all(map(is_number, block.body[:, 0]))


def _move_to_index(block: Block, column: int) -> Block:
    corner = str(block.header[column]) if block.header else ""
    headings = replace(block.headings, corner=corner)
    return replace(block.drop_column(column), index=list(block.body[:, column]), headings=headings)


def _drop_unlabelled_sums(block: Block) -> Block:
    """Remove a last row and a last column that have no label, and hold the sums of the others."""

    def has_trailing_sums(labels: Sequence[Cell] | None, cells: CellArray) -> bool:
        if labels is None or len(labels) < 3 or not is_empty(labels[-1]):
            return False
        values = parse_cells(cells, block.number_format)[1]
        values = values[:, np.isfinite(values).all(axis=0)]
        return values.size > 0 and np.allclose(values[-1], values[:-1].sum(axis=0), atol=0)

    if block.index and has_trailing_sums(block.index, block.body):
        block = replace(block, index=block.index[:-1], body=block.body[:-1])
        block = block.add_remark("the last row is a margin, and is left out")
    if has_trailing_sums(block.header, block.body.T):
        block = block.drop_column(block.body.shape[1] - 1)
        block = block.add_remark("the last column is a margin, and is left out")
    return block


def _name_unlabelled_prior(block: Block, request: TableRequest) -> Block:
    """Label a first or last row of a loss or a utility that has no label, and sums to 1."""
    if request.role == "likelihood" or block.index is None:
        return block
    index = list(block.index)
    for row in (0, -1):
        values = parse_cells(block.body[row], block.number_format)[1]
        if is_empty(index[row]) and len(values) > 1 and is_stochastic(values) and max(values) < 1:
            index[row] = "prior"
    return replace(block, index=index)


def _require_no_observations(block: Block) -> None:
    """Reject a likelihood that lists pairs of a true class and a result, without counts."""
    if (
        block.header is None
        or len(block.header) != 2
        or len(set(block.body[:, 0])) == len(block.body)
    ):
        return
    if {vocabulary.classify_axis(str(name)) for name in block.header} == {"parameter", "other"}:
        raise InputError(
            "each row is one observation, but a likelihood needs a count for each pair: "
            "tabulate the rows first, with a pivot table or pd.crosstab"
        )


def label_block(block: Block, request: TableRequest) -> Table:
    """Return the labelled table, in the orientation of its source."""
    block = _drop_row_numbers(_exclude_labels(block, request), request)
    if request.role == "likelihood" and block.index is None:
        _require_no_observations(block)
    if block.index is None:
        if _is_long_layout(block, request):
            return _pivot_records(block, request)
        if _has_trailing_labels(block):
            block = _move_to_index(block, block.body.shape[1] - 1)
        elif _has_label_column(block, request):
            block = _exclude_labels(_move_to_index(block, 0), request)
    block = _name_unlabelled_prior(_drop_unlabelled_sums(block), request)
    row_count, column_count = block.body.shape
    rows = Labels.from_count(row_count, "parameter")
    columns = Labels.from_count(column_count, request.column_axis_name)
    if block.index is not None:
        if (
            column_count > 2
            and _is_text_column(block.body[:, 0])
            and len(set(block.index)) < row_count
        ):
            raise InputError(
                "the row labels repeat, as in a long table, but that needs exactly two columns of "
                "labels and one of entries: exclude the other columns"
            )
        rows = _read_axis(block.index, "row", block, request)
    if block.header is not None:
        columns = _read_axis(block.header, "column", block, request)
    return _make_table(block, rows, columns)
