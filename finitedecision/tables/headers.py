"""Deciding whether the first row of a block is a header."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.errors import InputError
from finitedecision.tables.cells import is_empty, is_number, is_text
from finitedecision.tables.reading import TableRequest
from finitedecision.tables.structures import Block, is_stochastic
from finitedecision.tables.vocabulary import classify_axis, is_corner_name

ADD_LABELS = "Give the table a header and a label for each row, with an empty corner cell"
_STEP_DECIMALS = 9


def is_progression(values: Sequence[float]) -> bool:
    """Recognise 0, 1, … and 1, 2, …, and other increasing arithmetic progressions of 3 or more."""
    steps = {round(next_value - value, _STEP_DECIMALS) for value, next_value in pairwise(values)}
    if len(steps) != 1 or not np.isfinite(values).all():
        return False
    return steps.pop() > 0 if len(values) > 2 else list(values) in ([0, 1], [1, 2])


def _has_numeric_header(block: Block, request: TableRequest) -> bool:
    """Return whether the first row of `block`, which contains only numbers, is a header."""
    values = block.values
    row_count, column_count = values.shape
    first_row = values[0].tolist()
    is_numbering = is_progression(first_row) and first_row[0] in (0, 1)
    if request.parameters is not None:
        return is_numbering and row_count == len(request.parameters) + 1
    if request.role == "likelihood" and is_stochastic(values):
        is_ambiguous = first_row == [0, 1] and row_count > 2
    elif request.role == "likelihood" and is_stochastic(values[1:]) and is_numbering:
        return True
    else:
        is_increasing = all(value < next_value for value, next_value in pairwise(first_row))
        is_ambiguous = row_count > 2 and (
            (is_numbering and column_count > 2)
            or (is_increasing and row_count == column_count + 1)
            or (is_progression(first_row[1:]) and first_row[1:] == values[1:, 0].tolist())
        )
    if is_ambiguous:
        entry_description = "probabilities or counts" if request.role == "likelihood" else "entries"
        raise InputError(
            f"the table is ambiguous: its first row may be a header or {entry_description}. "
            f"{request.suggest_header()}"
        )
    return False


def _has_header(block: Block, request: TableRequest) -> bool:
    corner, *cells = block.body[0]
    if is_empty(corner):
        return True
    if not all(map(is_number, cells)):
        # A long layout without a header ends in a number, and repeats its first label.
        is_record = len(cells) == 2 and is_number(cells[1]) and corner in block.body[1:, 0].tolist()
        return not is_record and (is_text(corner) or not any(map(is_number, cells)))
    if is_number(corner):
        return _has_numeric_header(block, request)
    row_labels = block.body[1:, 0].tolist()
    if request.parameters is not None and not request.parameters.is_default:
        return corner not in request.parameters or corner in row_labels
    if not cells or not row_labels or is_number(row_labels[-1]):
        return True
    values, body_values = block.values[0, 1:], block.values[1:, 1:]
    if request.role == "likelihood" and is_stochastic(values) and values.max() < 1:
        raise InputError(
            f"the first row, {quote_value(corner)}, holds probabilities: put a header of outcomes "
            f"above it. If no header is intended, or this row is one: {request.suggest_header()}"
        )
    if is_corner_name(corner) or classify_axis(corner, True) or is_progression(values.tolist()):
        return True
    if request.columns is not None and request.columns == set(cells):
        return True
    if request.role == "likelihood" and is_stochastic(body_values) and not is_stochastic(values):
        return True
    if request.parameters is not None:
        return len(request.parameters) != len(block.body)
    if set(row_labels) in request.related_labels:
        return True
    raise InputError(
        f"the table is ambiguous: its first row, {quote_value(corner)}, may be a header or "
        f"entries. {request.suggest_header()}"
    )


def split_header(block: Block, request: TableRequest) -> Block:
    """Move the header out of the body, and a first column without a heading to the index."""
    if not (_has_header(block, request) if request.header is None else request.header):
        return block
    header, body = block.body[0].tolist(), block.body[1:]
    if not len(body) or (len(header) < 2 and not all(map(is_number, body[:, 0]))):
        raise InputError(
            f"there is no table: it needs a header of {request.column_axis_name}s and a row for "
            "each parameter, with commas, semicolons or tabs between the cells"
        )
    if is_empty(header[0]):
        return replace(block, header=header[1:], body=body[:, 1:], index=body[:, 0].tolist())
    if isinstance(header[0], str):  # np.savetxt writes the header as a comment.
        header[0] = header[0].removeprefix("# ")
    return replace(block, header=header, body=body)
