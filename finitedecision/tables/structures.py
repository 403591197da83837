"""The data that the steps of the pipeline exchange."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.types import FloatArray
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError, LimitError
from finitedecision.tables.cells import Cell, NumberFormat, approximate_entry, parse_entry
from finitedecision.tables.reading import Axis

type CellArray = NDArray[np.generic]
"""An object array of `Cell`s, or an array with the dtype of a DataFrame."""

AXES: tuple[Axis, Axis] = ("rows", "columns")
STOCHASTIC_TOLERANCE = 1e-3
"""The rounding error of a row sum that `is_stochastic` accepts."""


@dataclass(frozen=True)
class Grid:
    """The cells of a file. Rows may be empty, and may differ in length."""

    rows: list[list[Cell]]
    delimiter: str | None = None
    sheet_name: str | None = None
    starts_with_quote: bool = False


@dataclass(frozen=True)
class Headings:
    """The text around a table."""

    corner: str = ""
    row_name: str = ""
    column_name: str = ""
    titles: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Block:
    """A rectangular body of unparsed cells. Its label columns are not yet identified."""

    header: list[Cell] | None
    body: CellArray
    index: list[Cell] | None = None
    """The row labels or row numbers: a DataFrame's index, or a column without a heading."""
    headings: Headings = Headings()
    number_format: NumberFormat = NumberFormat(".")  # noqa: RUF009 (immutable)
    remarks: tuple[str, ...] = ()
    excluded_keys: frozenset[Cell] = frozenset()

    @cached_property
    def parsed_body(self) -> tuple[CellArray, FloatArray]:
        """The entries of the body, and their float approximations."""
        return parse_cells(self.body, self.number_format)

    @property
    def values(self) -> FloatArray:
        """The float approximations of the body, with NaN for a cell that is not a number."""
        return self.parsed_body[1]

    def drop_column(self, column: int) -> Self:
        """Return the block without one column."""
        header = self.header and [*self.header[:column], *self.header[column + 1 :]]
        return replace(self, header=header, body=np.delete(self.body, column, axis=1))

    def add_remark(self, remark: str) -> Self:
        """Return the block with one more remark for the report."""
        return replace(self, remarks=(*self.remarks, remark))


@dataclass(frozen=True)
class Table:
    """Labelled entries. An axis without labels has default `Labels`."""

    rows: Labels
    columns: Labels
    entries: CellArray
    values: FloatArray
    """Float approximations of the entries. An invalid entry keeps its text, and is NaN here."""
    headings: Headings
    number_format: NumberFormat
    remarks: tuple[str, ...] = ()
    excluded_keys: frozenset[Cell] = frozenset()
    """The labels of `exclude` that were found."""
    key_names: tuple[str, str] | None = None
    """For a long layout, the headings of the columns that became the rows and the columns."""
    is_transposed: bool = False
    prior: PriorLine | None = None

    def swap_axes(self) -> Self:
        """Exchange the rows and the columns."""
        return replace(
            self,
            rows=self.columns,
            columns=self.rows,
            entries=self.entries.T,
            values=self.values.T,
            is_transposed=not self.is_transposed,
        )

    def view_along_axis(self, axis: Axis) -> Self:
        """Return the view whose rows are `axis` of the source."""
        return self if self.row_axis == axis else self.swap_axes()

    @property
    def row_axis(self) -> Axis:
        """The axis of the source that the rows of this view come from."""
        return AXES[self.is_transposed]

    def describe_row(self, row: int) -> str:
        """Describe `row` by its label and its axis in the source."""
        kind = "label" if self.key_names else self.row_axis[:-1]
        return f"the {kind} {quote_value(self.rows[row])}"

    def drop_row(self, row: int, reason: str) -> Self:
        """Remove a row, and record `reason` in the remarks."""
        return replace(
            self,
            rows=self.rows.select_by_index(i for i in range(len(self.rows)) if i != row),
            entries=np.delete(self.entries, row, axis=0),
            values=np.delete(self.values, row, axis=0),
            remarks=(*self.remarks, f"{self.describe_row(row)} is {reason}"),
        )


@dataclass(frozen=True)
class PriorLine:
    """A row or a column of prior probabilities."""

    name: str
    parameter_axis: Axis
    weights: dict[Cell, Cell]


def parse_cells(cells: CellArray, number_format: NumberFormat) -> tuple[CellArray, FloatArray]:
    """Return the entries and their float approximations, parsing each distinct text once."""
    if cells.dtype != object:
        is_numeric = cells.dtype.kind in "iubf"
        return cells, cells.astype(float) if is_numeric else np.full(cells.shape, np.nan)
    cache: dict[str, tuple[Cell, float]] = {}
    entries = cells.ravel().tolist()
    values = np.empty(len(entries))
    for index, cell in enumerate(entries):
        if not isinstance(cell, str):
            values[index] = approximate_entry(cell)
            continue
        if cell not in cache:
            try:
                entry = parse_entry(cell, number_format)
                cache[cell] = entry, approximate_entry(entry)
            except LimitError:
                raise
            except InputError:
                cache[cell] = cell, math.nan
        entries[index], values[index] = cache[cell]
    return np.fromiter(entries, object).reshape(cells.shape), values.reshape(cells.shape)


def is_stochastic(values: FloatArray) -> bool:
    """Return whether each row of `values` is a distribution within `STOCHASTIC_TOLERANCE`."""
    if not values.size or not ((values >= 0) & (values <= 1 + STOCHASTIC_TOLERANCE)).all():
        return False
    return bool((abs(values.sum(axis=-1) - 1) <= STOCHASTIC_TOLERANCE).all())
