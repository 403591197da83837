"""Alignment of sequences, mappings and pandas objects with labels, without parsing the entries."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeGuard, cast

import numpy as np
lazy import pandas as pd

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import has_masked_entry, reject_interval
from finitedecision.arithmetic.types import IndexArray, Label, RawTable, RawVector
from finitedecision.containers.labels import (
    Labels,
    get_label_key,
    is_ordered_collection,
    list_labels,
    require_range_within_limit,
)
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError
from finitedecision.tables.frames import (
    DataFrame,
    get_frame_cells,
    is_default_index,
    is_pandas_instance,
)
lazy from finitedecision.tables.pipeline import read_frame
lazy from finitedecision.tables.reading import Role, TableRequest

REQUIRED = object()
"""The default for `fill_value`, which makes a missing label an error."""

_TABLE_ROLES: dict[str, Role] = {
    "the likelihood": "likelihood",
    "the loss": "loss",
    "the utility": "utility",
}
"""The names of the tables that have the layouts of table files when they are DataFrames."""


class Labelled(Protocol):
    """A mapping, a `Vector` or a pandas `Series`."""

    def keys(self) -> Collection[Label]: ...
    def items(self) -> Iterable[tuple[Label, object]]: ...
    def __len__(self) -> int: ...


class LabelledRows(NamedTuple):
    """A table whose unparsed cells are in the order of its labels."""

    rows: Labels
    columns: Labels
    cells: RawTable


def is_frame(data: object) -> TypeGuard[DataFrame]:
    """Return whether `data` is a pandas `DataFrame`."""
    return is_pandas_instance(data, "DataFrame")


def is_labelled(data: object) -> TypeGuard[Labelled]:
    """Return whether `data` is a mapping, a `Vector` or a pandas `Series`."""
    if type(data) in (list, tuple, int, str):
        return False
    return isinstance(data, (Mapping, Vector)) or is_pandas_instance(data, "Series")


def read_sequence(data: object, context: str) -> RawVector:
    """Return the entries of the ordered collection `data` as a list, a tuple or an array."""
    if isinstance(data, (list, tuple)):
        return data
    if isinstance(data, np.ndarray) and data.ndim:
        # The mask is preserved, so that the parser can name the masked cell.
        return data if has_masked_entry(data) else np.asarray(data)
    require_range_within_limit(data, context)
    reject_interval(data, context)
    if not is_ordered_collection(data):
        expected_type = "a list" if isinstance(data, Mapping) else "a list or a mapping"
        actual_text = "a DataFrame: take one row or column" if is_frame(data) else quote_value(data)
        raise InputError(f"{context} must be {expected_type}, not {actual_text}")
    return list(data)


def convert_to_python_scalars(entries: RawVector) -> RawVector:
    """Convert an array of `entries` to a list of Python scalars if that is lossless."""
    if isinstance(entries, np.ndarray) and (entries.dtype.kind in "iubU" or entries.dtype == float):
        entries = entries.tolist()
    return entries


def _is_positional_index(
    index: Collection[Label], labels: Labels, context: str, is_frame_axis: bool
) -> bool:
    """Return whether a default `index` denotes positions in `labels`. Reject an ambiguous one."""
    is_numbered = isinstance(index, Labels) and index.is_default and index.axis_name == "label"
    if not (is_numbered or is_frame_axis or is_default_index(index)):
        return index is labels
    if labels == range(len(index)):
        return True
    is_label = [position in labels for position in range(len(index))]
    if len(index) == len(labels) and (
        not all(is_label) if is_numbered else is_frame_axis and not any(is_label)
    ):
        return True
    numbering = "the default labels 0, 1, …" if is_numbered else "pandas' default index"
    raise InputError(
        f"{context} has {numbering}, which could mean positions or labels: label it by the "
        f"{labels.axis_name}s {labels}, as a dict does, or give a list of {len(labels):,} in "
        "their order"
    )


def _find_positions(
    index: Iterable[Label], labels: Labels, context: str, require_all: bool
) -> list[int | None]:
    """Return the position in `index` of each of `labels`, or None for a missing label."""
    positions: list[int | None] = [None] * len(labels)
    for position, key in enumerate(list_labels(index)):
        label_index = labels.get_index(key, context)
        if positions[label_index] is not None:
            raise InputError(
                f"{context} names the {labels.axis_name} {quote_value(labels[label_index])} twice"
            )
        positions[label_index] = position
    if require_all and None in positions:
        missing_label = quote_value(labels[positions.index(None)])
        raise InputError(f"{context} has no entry for the {labels.axis_name} {missing_label}")
    return positions


def align_vector(
    data: object, labels: Labels, context: str, fill_value: object = REQUIRED
) -> RawVector:
    """Return one entry of `data` for each of `labels`, matched by label or else by position."""
    if not is_labelled(data):
        entries = read_sequence(data, context)
        if len(entries) != len(labels):
            raise InputError(
                f"{context} has {len(entries):,} entries, but there are {len(labels):,} "
                f"{labels.axis_name}s"
            )
        return entries
    if isinstance(data, Mapping):
        entries = list(data.values())
    else:
        array = data.array if isinstance(data, Vector) else cast("pd.Series", data).to_numpy()
        entries = convert_to_python_scalars(array)
    if _is_positional_index(data.keys(), labels, context, is_frame_axis=False):
        return list(entries)
    positions = _find_positions(data.keys(), labels, context, fill_value is REQUIRED)
    return [fill_value if position is None else entries[position] for position in positions]


def _align_frame_axis(
    index: Labels, labels: Labels | None, context: str
) -> tuple[Labels, slice | IndexArray]:
    """Return the labels of one axis of a DataFrame, and the indexer that reorders it to match."""
    if labels is None:
        return index, slice(None)
    if index.is_default and _is_positional_index(index, labels, context, is_frame_axis=True):
        return labels, slice(None)
    return labels, np.array(_find_positions(index, labels, context, require_all=True))


def _read_frame_index(index: Collection[Label], axis_name: str) -> Labels:
    if is_default_index(index):
        return Labels.from_count(len(index), axis_name)
    return Labels.from_input(index, axis_name)


def _align_frame(
    frame: DataFrame,
    name: str,
    rows: Labels | None,
    columns: Labels | None,
    axis_names: tuple[str, str],
) -> LabelledRows:
    if frame.empty:
        raise InputError(f"{name} is empty")
    limits.require_within_limit(frame.size, limits.CELLS, f"entries of {name}")
    if role := _TABLE_ROLES.get(name):
        try:
            table = read_frame(frame, TableRequest(role, rows, columns, is_frame=True))
        except InputError as error:
            raise type(error)(f"{name}: {error}") from None
        index, header, cells = table.rows, table.columns, table.entries
    else:
        index, header = map(_read_frame_index, frame.axes, axis_names)
        cells = get_frame_cells(frame)
    rows, row_order = _align_frame_axis(index, rows, f"the index of {name}")
    columns, column_order = _align_frame_axis(header, columns, f"the header of {name}")
    cells = cells[row_order][:, column_order]
    return LabelledRows(rows, columns, cells.tolist() if cells.dtype == object else cells)


def read_frame_mappings(
    frame: DataFrame,
    name: str,
    rows: Labels | None,
    columns: Labels | None,
    axis_names: tuple[str, str],
) -> list[dict[Label, object]]:
    """Return a mapping for each row of `frame`, whose header may omit some of `columns`."""
    is_default = is_default_index(frame.columns)
    if is_default and columns is None:
        raise InputError(
            f"{name} has pandas' default header: name each column by its {axis_names[1]}"
        )
    _, header, cells = _align_frame(frame, name, rows, columns if is_default else None, axis_names)
    return [dict(zip(header, convert_to_python_scalars(row), strict=True)) for row in cells]


def _infer_columns(raw_rows: Sequence[Labelled | RawVector], axis_name: str) -> Labels:
    """Return the union of the labels of `raw_rows`, or default labels if they have none."""
    indexes = [raw_row.keys() for raw_row in raw_rows if is_labelled(raw_row)]
    if all(map(is_default_index, indexes)):
        return Labels.from_count(len((indexes or raw_rows)[0]), axis_name)
    labels_by_key: dict[Label, Label] = {}
    for index in indexes:
        for label in list_labels(index):
            labels_by_key.setdefault(get_label_key(label), label)
    return Labels.from_input(list(labels_by_key.values()), axis_name)


def _get_row_length(raw_rows: RawTable) -> int:
    """Return the common length of `raw_rows` if they are unlabelled sequences, and otherwise 0."""
    if isinstance(raw_rows, np.ndarray):
        return int(raw_rows.shape[1]) if raw_rows.ndim == 2 else 0
    is_uniform = set(map(type, raw_rows)) <= {list, tuple} and len(set(map(len, raw_rows))) == 1
    return len(raw_rows[0]) if is_uniform else 0


def _read_collection(data: object, context: str) -> Labelled | RawVector:
    return data if is_labelled(data) else read_sequence(data, context)


def align_table(
    data: object,
    name: str,
    rows: Labels | None,
    columns: Labels | None,
    axis_names: tuple[str, str],
    fill_value: object = REQUIRED,
) -> LabelledRows:
    """Align the table `data` with `rows` and `columns`.

    For an axis that is None, the labels come from `data`, or are 0, 1, …
    """
    if is_frame(data):
        return _align_frame(data, name, rows, columns, axis_names)
    row_name, column_name = axis_names
    if hasattr(data, "is_Matrix") and hasattr(data, "tolist"):  # A SymPy matrix.
        data = data.tolist()
    table = _read_collection(data, name)
    if not len(table):
        raise InputError(f"{name} has no rows")
    if rows is None and is_labelled(table):
        rows = Labels.from_input(list(list_labels(table.keys())), row_name)
    elif rows is None:
        rows = Labels.from_count(len(table), row_name)
    elif len(table) != len(rows) and not is_labelled(table):
        raise InputError(
            f"{name} has {len(table):,} rows, but there are {len(rows):,} {row_name}s: "
            f"it needs one row for each {row_name}"
        )
    raw_rows = cast(RawTable, align_vector(table, rows, name))
    if column_count := _get_row_length(raw_rows):
        columns = Labels.from_count(column_count, column_name) if columns is None else columns
        if column_count == len(columns):
            limits.require_within_limit(
                len(rows) * column_count, limits.CELLS, f"entries of {name}"
            )
            return LabelledRows(rows, columns, raw_rows)
    contexts = [describe_row(name, label) for label in rows]
    vectors = list(map(_read_collection, raw_rows, contexts))
    if columns is None:
        columns = _infer_columns(vectors, column_name)
    if not columns:
        raise InputError(f"{contexts[0]} is empty")
    limits.require_within_limit(len(rows) * len(columns), limits.CELLS, f"entries of {name}")
    cells = [
        align_vector(vector, columns, context, fill_value)
        for vector, context in zip(vectors, contexts, strict=True)
    ]
    return LabelledRows(rows, columns, cells)


def describe_row(name: str, label: object) -> str:
    """Name the row `label` of the table `name`, for an error message."""
    return f"row {quote_value(label)} of {name}"
