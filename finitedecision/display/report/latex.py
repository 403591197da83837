"""The LaTeX renderer. Its output requires pdfLaTeX, with `geometry`, `graphicx` and `color`."""

import re
import textwrap
from collections.abc import Iterator
from itertools import batched, chain, compress

from finitedecision.containers.markup import (
    escape_latex,
    join_latex_cells,
    replace_unsupported_characters,
    split_into_panels,
    truncate_text,
)
from finitedecision.containers.mathematics import typeset_latex
from finitedecision.containers.tables import MAX_CELL_LENGTH, Table
from finitedecision.display.report.elements import BulletList, Element, Outline, Plot
from finitedecision.errors import InputError, LimitError, UnsupportedError
lazy from finitedecision.display.plots.canvas import require_matplotlib
lazy from finitedecision.display.report.latex_figures import render_picture

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.7em}
\renewcommand{\arraystretch}{1.15}
\raggedright"""
_OPACITIES = "\n".join(f"/Stroke{k} <</CA {k / 20}>> /Fill{k} <</ca {k / 20}>>" for k in range(21))
_FIGURE_PREAMBLE = r"""\usepackage{graphicx,color}
\setlength{\unitlength}{1bp}
% The arguments are the position, the angle, the scale, the colour and the text.
\newcommand{\plottext}[5]{\put(#1){\rotatebox{#2}{\scalebox{#3}{%
  \smash{\rlap{\sffamily\textcolor[rgb]{#4}{#5}}}}}}}
% The opacities of the figures.
\pdfpageresources{/ExtGState <<
OPACITIES>>}""".replace("OPACITIES", _OPACITIES)
_PAGE_CHARACTER_WIDTH = 88
_PAGE_LINE_COUNT = 36
_WORD_CHUNK_PATTERN = re.compile(".{1,40}")
_SOURCE_WRAPPER = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)


def _escape_with_break_points(text: str) -> str:
    """Escape `text`, with break points inside long words."""
    return " ".join(
        "\\allowbreak%\n".join(map(escape_latex, _WORD_CHUNK_PATTERN.findall(word)))
        for word in replace_unsupported_characters(text).split(" ")
    )


def _render_paragraph(text: str, is_label: bool = False) -> str:
    """Render `text` with short source lines."""
    source = typeset_latex(text, is_label=is_label, escape_text=_escape_with_break_points)
    return "\n".join(map(_SOURCE_WRAPPER.fill, source.strip().split("\n")))


def _prepare_cell(text: str) -> str:
    return truncate_text(
        "\n".join(map(replace_unsupported_characters, text.split("\n"))), MAX_CELL_LENGTH
    )


def _render_table(table: Table) -> Iterator[str]:
    """Yield the caption of `table`, then `tabular` environments that each fit one page."""
    if table.heading:
        yield rf"{{\small\itshape {_render_paragraph(table.heading)}\par}}\nopagebreak"
    cells = [list(map(_prepare_cell, row)) for row in table.format_cells()]
    texts, is_label = list(chain(*cells)), chain(*table.find_label_cells())
    # A label, and a line of a wrapped cell, which is no complete formula, are typeset as text.
    formulas = set(texts).difference(compress(texts, is_label))

    def render_row(row: list[str]) -> str:
        return join_latex_cells([typeset_latex(t, is_label=t not in formulas) for t in row])

    for header, *rows in split_into_panels(cells, _PAGE_CHARACTER_WIDTH, 3):
        for page_lines in batched(chain.from_iterable(rows), _PAGE_LINE_COUNT, strict=False):
            yield rf"{{\small\begin{{tabular}}{{l{'r' * (len(header[0]) - 1)}}}"
            yield from (r"\hline", *map(render_row, header), r"\hline")
            yield from (*map(render_row, page_lines), r"\hline\end{tabular}\par}")


def _render_figure(plot: Plot) -> str:
    try:
        require_matplotlib()
        picture = render_picture(plot)
    except (UnsupportedError, InputError, LimitError) as error:
        return _render_paragraph(f"Left out (a picture): {error}.")
    caption = rf"{{\small\itshape {_render_paragraph(plot.caption)}\par}}"
    return "\n".join(
        [
            r"\smallskip\begin{minipage}{\linewidth}\centering",
            picture,
            r"\par",
            caption,
            r"\end{minipage}\smallskip",
        ]
    )


def _render_element(element: Element) -> str:
    match element:
        case BulletList(items):
            lines = (rf"\item {_render_paragraph(item)}" for item in items)
            return "\n".join(
                [r"\begin{itemize}\setlength{\parskip}{0pt}", *lines, r"\end{itemize}"]
            )
        case Table():
            return "\n".join(_render_table(element))
        case Plot():
            return _render_figure(element)
    return _render_paragraph(element)


def render_latex_document(outline: Outline, include_figures: bool = True) -> str:
    """Return `outline` as a single-file LaTeX document. The title and its paragraphs are text."""
    (title, introduction), *sections = outline
    blocks = [_PREAMBLE, _FIGURE_PREAMBLE if include_figures else "", r"\begin{document}"]
    blocks.append(rf"{{\LARGE\bfseries {_render_paragraph(title, True)}\par}}")
    blocks += (
        _render_paragraph(element, True) if isinstance(element, str) else _render_element(element)
        for element in introduction
    )
    for heading, elements in sections:
        blocks.append(rf"\section*{{{_render_paragraph(heading)}}}")
        blocks += (
            _render_element(e) for e in elements if include_figures or not isinstance(e, Plot)
        )
    return "\n\n".join([*filter(None, blocks), r"\end{document}"])
