"""Plots as inline LaTeX pictures, so that a report is one file and writes no other.

Paths become PDF operators, and LaTeX typesets the text. Matplotlib measures that text in the same
font, Computer Modern Sans.
"""

import warnings
from typing import override

import numpy as np
from matplotlib import style
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Transform
from matplotlib.typing import ColorType

from finitedecision.containers.markup import escape_latex
from finitedecision.containers.mathematics import are_math_labels_enabled
from finitedecision.display.report.elements import Plot
from finitedecision.errors import LimitError

_WIDTH, _HEIGHT = 460, 235
"""The size of a figure, in PostScript points."""
_MAX_SOURCE_LENGTH = 400_000
"""A longer picture could exhaust the memory of pdfLaTeX."""
_SETTINGS = {
    "font.family": ["cmss10", "DejaVu Sans"],
    "mathtext.fontset": "cm",
}
_OPERATORS = {int(Path.MOVETO): "m", int(Path.LINETO): "l", int(Path.CURVE4): "c"}


def _format_numbers(values: object, digits: int = 2) -> str:
    return " ".join(
        f"{value:.{digits}f}".rstrip("0").rstrip(".")
        for value in np.ravel(np.asarray(values, float))
    )


class _PictureRenderer(RendererBase):
    """A Matplotlib renderer that collects the commands of a `picture` environment."""

    def __init__(self) -> None:
        super().__init__()
        self.commands: list[str] = []

    @override
    def flipy(self) -> bool:
        return False

    @override
    def get_canvas_width_height(self) -> tuple[float, float]:
        return _WIDTH, _HEIGHT

    @override
    def draw_path(
        self,
        gc: GraphicsContextBase,
        path: Path,
        transform: Transform,
        rgbFace: ColorType | None = None,
    ) -> None:
        stroke, fill = to_rgba(gc.get_rgb()), to_rgba("none" if rgbFace is None else rgbFace)
        has_stroke, has_fill = bool(gc.get_linewidth() and stroke[3]), bool(fill[3])
        if not (has_stroke or has_fill):
            return
        lines = ["q"]
        if (clip := gc.get_clip_rectangle()) is not None:
            lines.append(f"{_format_numbers(clip.bounds)} re W n")
        offset, dashes = gc.get_dashes()
        lines += [
            f"{_format_numbers(stroke[:3])} RG {_format_numbers(fill[:3])} rg",
            f"/Stroke{round(stroke[3] * 20)} gs /Fill{round(fill[3] * 20)} gs 1 j",
            f"{gc.get_linewidth():.2f} w",
            f"[{_format_numbers([] if dashes is None else dashes)}] {offset or 0:.2f} d",
        ]
        # Clipping an unfilled path keeps its coordinates within the range of PDF numbers.
        bounds = None if has_fill else (-_WIDTH, -_HEIGHT, 2 * _WIDTH, 2 * _HEIGHT)
        current_point = np.zeros(2)
        for points, code in path.iter_segments(
            transform, clip=bounds, simplify=path.should_simplify and not has_fill
        ):
            if code == Path.CURVE3:  # PDF has only cubic curves.
                control, end = points[:2], points[2:]
                points = np.concatenate(
                    [(current_point + 2 * control) / 3, (2 * control + end) / 3, end]
                )
            is_closing, current_point = code == Path.CLOSEPOLY, points[-2:]
            lines.append(
                "h" if is_closing else f"{_format_numbers(points)} {_OPERATORS.get(int(code), 'c')}"
            )
        lines.append(f"{'B' if has_stroke and has_fill else 'f' if has_fill else 'S'} Q")
        self.commands.append("\\put(0,0){\\pdfliteral{" + "\n".join(lines) + "}}")

    @override
    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: object = False,
        mtext: Text | None = None,
    ) -> None:
        if ismath:  # The base class draws the outlines of Matplotlib's own mathematics.
            super().draw_text(gc, x, y, s, prop, angle, True)
            return
        source = escape_latex(s)
        color = _format_numbers(gc.get_rgb()[:3]).replace(" ", ",")
        scale = prop.get_size_in_points() / 10
        self.commands.append(
            rf"\plottext{{{x:.2f},{y:.2f}}}{{{angle:.1f}}}{{{scale:.3f}}}{{{color}}}{{{source}}}"
        )


def render_picture(plot: Plot) -> str:
    """Draw `plot` as a `picture` environment, which uses the macros of the report's preamble."""
    # Mathtext has no fallback for the Greek letters that Computer Modern Sans lacks.
    settings = {} if are_math_labels_enabled() else _SETTINGS
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDTH / 72, _HEIGHT / 72), dpi=72, layout="constrained")
        plot.draw(figure.add_subplot())
        figure.draw(renderer := _PictureRenderer())
    lines = [rf"\begin{{picture}}({_WIDTH},{_HEIGHT})", *renderer.commands, r"\end{picture}"]
    if len(source := "\n".join(lines)) > _MAX_SOURCE_LENGTH:
        raise LimitError("it has too many points for LaTeX; the HTML report shows it")
    return source
