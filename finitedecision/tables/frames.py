"""Converting a pandas DataFrame to a block, without importing pandas."""

import re
import sys
from typing import Any

import numpy as np

from finitedecision.containers.labels import list_labels
lazy from finitedecision.tables.blocks import locate_block
lazy from finitedecision.tables.cells import Cell, infer_number_format, is_empty, is_text
lazy from finitedecision.tables.headers import split_header
lazy from finitedecision.tables.reading import TableRequest
lazy from finitedecision.tables.structures import Block, CellArray, Grid, Headings

type DataFrame = Any  # pandas is optional, and has no type annotations.

_UNNAMED = re.compile(r"Unnamed: \d+")


def is_pandas_instance(data: object, class_name: str) -> bool:
    """Return whether `data` is an instance of a pandas class."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, getattr(pandas, class_name))


def is_default_index(index: Any) -> bool:
    """Return whether `index` is the `RangeIndex` 0, 1, … that pandas creates by default."""
    is_range = is_pandas_instance(index, "RangeIndex")
    return is_range and range(index.start, index.stop, index.step) == range(len(index))


def get_frame_cells(frame: DataFrame) -> CellArray:
    """Return the cells as one array, without rounding integers or widening float32."""
    dtype, *other_dtypes = set(frame.dtypes)
    if not other_dtypes:
        numpy_dtype = None if frame.isna().any(axis=None) else getattr(dtype, "numpy_dtype", None)
        return np.asarray(frame.to_numpy(numpy_dtype))
    cells = np.empty(frame.shape, dtype=object)
    for index, (_, column) in enumerate(frame.items()):
        array = column.to_numpy()
        is_lossless = array.dtype.kind in "iub" or array.dtype == float
        cells[:, index] = array if is_lossless else np.fromiter(array, object)
    return cells


def _is_stacked_frame(frame: DataFrame, request: TableRequest) -> bool:
    """Recognise a long layout whose label pairs are in the index, as `groupby` returns it."""
    if frame.index.nlevels != 2 or frame.shape[1] != 1:
        return False
    if request.parameters is not None:
        return frame.index[0] not in request.parameters
    return not (frame == 1).all(axis=None)


def _has_title_header(frame: DataFrame) -> bool:
    """Recognise a title that `read_csv(index_col=0)` has read as the header."""
    has_index = frame.index.nlevels == 1 and not is_default_index(frame.index)
    return has_index and any(_UNNAMED.fullmatch(str(label)) for label in frame.columns[1:])


def _restore_duplicates(header: list[Cell]) -> list[Cell]:
    """Undo the renaming of a repeated heading, from "Actual" to "Actual.1", by `read_csv`."""
    names = {label for label in header if is_text(label)}
    stems = (re.sub(r"\.\d+$", "", str(label)) for label in header)
    return [stem if stem in names else label for label, stem in zip(header, stems, strict=True)]


def _has_file_layout(frame: DataFrame, header: list[Cell] | None, cells: CellArray) -> bool:
    """Recognise a file whose first line pandas has not read as a complete header."""
    if header is not None and any(map(is_empty, header)):
        return True
    if cells.dtype != object:
        return False
    is_header_in_body = header is None and is_text(cells[0, -1])
    return is_header_in_body or bool(frame.iloc[[0, -1], 1:].isna().all(axis=1).any())


def convert_frame(frame: DataFrame, request: TableRequest) -> Block:
    """Return the block of a DataFrame. Titles that pandas has read as data are located."""
    if _is_stacked_frame(frame, request):
        frame = frame.reset_index(allow_duplicates=True)
    elif _has_title_header(frame):
        frame = frame.reset_index(names=[frame.index.name or ""], allow_duplicates=True)
    cells = get_frame_cells(frame)
    index = None if is_default_index(frame.index) else list(list_labels(frame.index))
    header: list[Cell] | None = None
    if not is_default_index(frame.columns):
        header = [
            "" if _UNNAMED.fullmatch(str(label)) else label for label in list_labels(frame.columns)
        ]
    if index is None and _has_file_layout(frame, header, cells):
        rows = np.where(frame.isna(), "", cells.astype(object)).tolist()
        grid = Grid(rows if header is None else [_restore_duplicates(header), *rows])
        return split_header(locate_block(grid, request), request)
    row_name, column_name = (str(axis.name or "") for axis in frame.axes)
    number_format = infer_number_format(cells.flat if cells.dtype == object else (), ".")
    return Block(header, cells, index, Headings(row_name, "", column_name), number_format)
