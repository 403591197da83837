"""Reading one sheet of an .xlsx workbook into a grid."""

import io
import re
import zipfile
import zlib
from datetime import date, time, timedelta

lazy import python_calamine

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.containers.labels import join_texts
from finitedecision.errors import InputError
from finitedecision.tables.cells import Cell, is_number, require_small_exponents
from finitedecision.tables.delimited import FilePath, read_bytes
from finitedecision.tables.reading import Role
from finitedecision.tables.structures import Grid
from finitedecision.tables.vocabulary import classify_objective, split_words

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

# The reference of a cell element that has content. Cells that are only formatted are self-closing.
_CELL_REFERENCE = re.compile(
    rb"""[<:]c\s(?:[^<>]*?\s)??r\s*+=\s*+["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>(?!</)"""
)


def _require_within_limits(data: bytes) -> None:
    """Limit the decompressed size, and the used range, which the parser allocates in full."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        byte_count = sum(member.file_size for member in archive.infolist())
        limits.require_within_limit(
            byte_count, limits.FILE_BYTES, "decompressed bytes of the workbook"
        )
        cell_count = 0
        for member in archive.infolist():
            row_count, last_column = 0, (0, b"")
            for match in _CELL_REFERENCE.finditer(archive.read(member)):
                row_count = max(row_count, int(match[2]))
                last_column = max(last_column, (len(match[1]), match[1].upper()))
            letters = enumerate(reversed(last_column[1]))
            cell_count += row_count * sum((code - ord("@")) * 26**i for i, code in letters)
        remedy = "Delete the cells that are far from the table, and unused sheets."
        limits.require_within_limit(cell_count, limits.CELLS, "cells in the used ranges", remedy)


def _convert_cell(value: object) -> Cell:
    """Convert a value to the cell that a CSV export would contain, without rounding."""
    match value:
        case float():
            return int(value) if value.is_integer() and abs(value) < 2**53 else value
        case str():
            return value.strip()
        case bool():
            return str(value).upper()
        case date() | time() | timedelta():
            return str(value)
        case python_calamine.CellError():
            return value.value
    return value


def _read_sheet(workbook: python_calamine.CalamineWorkbook, name: str) -> Grid:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows = [list(map(_convert_cell, row)) for row in sheet.to_python(preserve_errors=True)]
    require_small_exponents(" ".join({c for row in rows for c in row if isinstance(c, str)}))
    return Grid(rows, sheet_name=name)


def _format_names(names: list[str]) -> str:
    return join_texts(map(quote_value, names), len(names))


def _select_sheet(workbook: python_calamine.CalamineWorkbook, role: Role) -> Grid:
    """Return the only visible sheet with numbers, or the only one that is named for `role`."""
    grids = {
        sheet.name: _read_sheet(workbook, sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == python_calamine.SheetVisibleEnum.Visible
    }
    names = [n for n, grid in grids.items() if any(is_number(c) for row in grid.rows for c in row)]
    if not names:
        raise InputError(
            "no visible sheet contains a number; if the cells are formulas, open and save the "
            "workbook in a spreadsheet program, which stores their values"
        )
    matches = [name for name in names if role in (classify_objective(name), *split_words(name))]
    if len(matches or names) > 1:
        raise InputError(
            f"the sheets {_format_names(names)} all contain numbers: select one with "
            '--sheet NAME (in a case file, sheet = "NAME")'
        )
    return grids[(matches or names)[0]]


def read_workbook(path: FilePath, sheet_name: str | None, role: Role) -> Grid:
    """Read a sheet. A formula is read as the value that the workbook stores for it."""
    data = read_bytes(path)
    try:
        _require_within_limits(data)
        with python_calamine.load_workbook(io.BytesIO(data)) as workbook:
            if sheet_name is None:
                return _select_sheet(workbook, role)
            if sheet_name not in workbook.sheet_names:
                name, names = quote_value(sheet_name), _format_names(workbook.sheet_names)
                raise InputError(f"there is no sheet {name}; the sheets are {names}")
            return _read_sheet(workbook, sheet_name)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,  # An invalid offset or member name in the archive.
        RuntimeError,  # An encrypted member, or an unsupported compression method.
        python_calamine.CalamineError,
    ) as error:
        raise InputError(
            f"this is not a readable .xlsx workbook ({quote_value(str(error))}): save it again as "
            ".xlsx, without a password"
        ) from None
