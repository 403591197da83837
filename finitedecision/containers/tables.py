"""Labelled tables, and their conversion to text, HTML, LaTeX and pandas."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
lazy from importlib.util import find_spec

lazy import pandas as pd
lazy from tabulate import tabulate

from finitedecision.arithmetic.formatting import (
    escape_controls,
    format_label_text,
    format_short_number,
    format_tuple,
    split_printable_lines,
)
from finitedecision.arithmetic.parsing import is_number_text
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.errors import UnsupportedError
lazy from finitedecision.arithmetic.notation import is_formula
lazy from finitedecision.containers.markup import (
    MATHJAX_IGNORE,
    escape_html,
    join_latex_cells,
    join_latex_lines,
    split_into_panels,
    truncate_text,
)
lazy from finitedecision.containers.mathematics import typeset_html, typeset_latex

MAX_ROWS = 24
MAX_COLUMNS = 10
MAX_CELL_LENGTH = 200
LINE_WIDTH = 100


class _Null(str):
    """A sentinel that is distinct from the label "null"."""

    def __reduce__(self) -> str:
        return "NULL"


NULL = _Null("null")
"""The cell of an outcome that has no posterior. It is a missing value in pandas."""


def _has_label_text(value: object) -> bool:
    """Return whether `value`, a cell or a label, contains text that must not be typeset."""
    if isinstance(value, tuple):
        return any(map(_has_label_text, value))
    return isinstance(value, str) and not (is_formula(value) or is_number_text(value))


def select_visible_indices(count: int, max_count: int, edge_count: int) -> Sequence[int | None]:
    """Return all `count` indices, or above `max_count` the `edge_count` at each end around None."""
    if count <= max_count + 1:
        return range(count)
    return [*range(edge_count), None, *range(count - edge_count, count)]


def format_cell(value: object) -> str:
    """Format `value`, which is a number, an action or a mixture of actions, for display."""
    if isinstance(value, Mapping):
        entries = (f"{format_cell(a)}: {format_short_number(p)}" for a, p in value.items())
        return "{" + join_texts(entries, len(value), 4) + "}"
    if isinstance(value, tuple) and not isinstance(value, Labels):
        return format_tuple(value, format_cell)
    return str(value) if isinstance(value, bool) else format_short_number(value)


def _get_entry[T](entries: list[list[T]], row: int, column: int) -> T:
    return entries[row][column]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table that computes its cells lazily, so that only the visible ones have a cost."""

    corner: str
    """The heading of the column of row labels."""
    rows: Sequence[object]
    columns: Sequence[object]
    get_cell: Callable[[int, int], object]
    """The number, action, mixture or text at a row index and a column index."""
    get_mark: Callable[[int, int], str] = lambda row, column: ""
    """The suffix of a cell, such as the mark of an optimal action."""
    caption: str = ""
    edge_row_count: int = 8
    """The number of visible rows at each end of a truncated table."""

    def __reduce__(self) -> tuple[type[Table], tuple[object, ...]]:
        """Pickle the value of every cell and mark, since their functions are closures."""
        rows, columns = range(len(self.rows)), range(len(self.columns))
        getters = (
            partial(_get_entry, [[getter(i, j) for j in columns] for i in rows])
            for getter in (self.get_cell, self.get_mark)
        )
        arguments = self.corner, self.rows, self.columns, *getters, self.caption
        return Table, (*arguments, self.edge_row_count)

    def _select_indices(self, truncate: bool = True) -> tuple[Sequence[int | None], ...]:
        if not truncate:
            return range(len(self.rows)), range(len(self.columns))
        rows = select_visible_indices(len(self.rows), MAX_ROWS, self.edge_row_count)
        return rows, select_visible_indices(len(self.columns), MAX_COLUMNS, 3)

    def format_cells(self, *, truncate: bool = True) -> list[list[str]]:
        """Format the header and the rows. `truncate` omits the middle of a large table or cell.

        Control characters are escaped, and each line break becomes a newline.
        """
        rows, columns = self._select_indices(truncate)
        header = ["…" if j is None else format_label_text(self.columns[j]) for j in columns]
        lines = [[self.corner, *header]]
        for i in rows:
            cells = [
                "…"
                if i is None or j is None
                else format_cell(self.get_cell(i, j)) + self.get_mark(i, j)
                for j in columns
            ]
            lines.append(["…" if i is None else format_label_text(self.rows[i]), *cells])
        lines = [["\n".join(split_printable_lines(text)) for text in line] for line in lines]
        if truncate:
            return [[truncate_text(text, MAX_CELL_LENGTH) for text in line] for line in lines]
        return lines

    def find_label_cells(self, *, truncate: bool = True) -> list[list[bool]]:
        """Mask the entries of `format_cells` that contain the text of a label."""
        rows, columns = self._select_indices(truncate)

        def is_label(axis: Sequence[object], index: int | None) -> bool:
            return index is not None and isinstance(axis, Labels) and _has_label_text(axis[index])

        mask = [[False, *(is_label(self.columns, j) for j in columns)]]
        for i in rows:
            cells = (None if i is None or j is None else self.get_cell(i, j) for j in columns)
            mask.append([is_label(self.rows, i), *map(_has_label_text, cells)])
        return mask

    def _typeset_cells(
        self, typeset: Callable[..., str], join_lines: Callable[[list[str]], str], truncate: bool
    ) -> list[list[str]]:
        """Apply `typeset` to each line of each cell."""
        texts, mask = self.format_cells(truncate=truncate), self.find_label_cells(truncate=truncate)
        return [
            [
                join_lines([typeset(line, is_label=is_label) for line in text.split("\n")])
                for text, is_label in zip(*row, strict=True)
            ]
            for row in zip(texts, mask, strict=True)
        ]

    def cache_cells(self) -> Table:
        """Return a copy for a report, with fewer visible rows and their cells already computed."""
        table = replace(self, get_cell=cache(self.get_cell), edge_row_count=3)
        table.format_cells()
        return table

    @property
    def heading(self) -> str:
        """The caption, with the full shape if the table is truncated."""
        caption = escape_controls(self.caption)
        if len(self.rows) <= MAX_ROWS + 1 and len(self.columns) <= MAX_COLUMNS + 1:
            return caption
        return f"{caption} ({len(self.rows):,} × {len(self.columns):,}, shown in part)".strip()

    def __str__(self) -> str:
        texts = []
        for panel in split_into_panels(self.format_cells(), LINE_WIDTH, 4, padding=2):
            header, *rows = (["\n".join(cell) for cell in zip(*row, strict=True)] for row in panel)
            texts.append(tabulate(rows, header, disable_numparse=True))
        return (textwrap.fill(self.heading, LINE_WIDTH) + "\n" + "\n\n".join(texts)).lstrip("\n")

    __repr__ = __str__

    def to_html(self, *, include_caption: bool = True, mathjax: bool = False) -> str:
        """Return the truncated table as HTML. Marked cells and null cells have a CSS class."""
        typeset: Callable[..., str] = (
            typeset_html if mathjax else lambda text, **_: escape_html(text)
        )
        header, *rows = self._typeset_cells(typeset, "<br>".join, True)
        lines = [f"<table {MATHJAX_IGNORE}>"]
        if self.heading and include_caption:
            lines.append(f"<caption>{typeset(self.heading)}</caption>")
        lines.append(f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead><tbody>")
        row_indices, column_indices = self._select_indices()
        for i, (label, *cells) in zip(row_indices, rows, strict=True):
            row_html = ""
            for j, text in zip(column_indices, cells, strict=True):
                if i is not None and j is not None and self.get_mark(i, j):
                    row_html += f'<td class="marked">{text}</td>'
                else:
                    row_html += (
                        f'<td class="null">{text}</td>' if text == NULL else f"<td>{text}</td>"
                    )
            lines.append(f'<tr><th scope="row">{label}</th>{row_html}</tr>')
        return "\n".join([*lines, "</tbody></table>"])

    def _repr_html_(self) -> str:
        return self.to_html(mathjax=True)

    def _repr_latex_(self) -> str:
        return f"{typeset_latex(self.heading)}\n\n{self._format_tabular(True)}".lstrip()

    def to_latex(self) -> str:
        """Return the full table as a LaTeX `tabular` that requires no package."""
        return self._format_tabular(False)

    def _format_tabular(self, truncate: bool) -> str:
        lines = self._typeset_cells(typeset_latex, join_latex_lines, truncate)
        header, *rows = map(join_latex_cells, lines)
        start = rf"\begin{{tabular}}{{l{'r' * (len(lines[0]) - 1)}}}"
        return "\n".join([start, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])

    def to_pandas(self) -> pd.DataFrame:
        """Return the full table as a `DataFrame`, with exact cells as `Fraction`s."""
        if find_spec("pandas") is None:
            raise UnsupportedError("to_pandas needs pandas: pip install pandas")
        cells = [
            [
                None if (value := self.get_cell(i, j)) is NULL else value
                for j in range(len(self.columns))
            ]
            for i in range(len(self.rows))
        ]
        axes = (pd.Index(list(labels), tupleize_cols=False) for labels in (self.rows, self.columns))
        return pd.DataFrame(cells, *axes)
