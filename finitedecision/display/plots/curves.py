"""The drawing of several named functions of one variable."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.types import FloatArray, Label, Real
from finitedecision.containers.vectors import Vector
from finitedecision.display.plots import canvas
from finitedecision.display.plots.canvas import BLUE, PALETTE
from finitedecision.display.plots.labels import format_label
from finitedecision.display.plots.sampling import Curve

MAX_LEGEND_ENTRIES = 2 * len(PALETTE)
_MAX_MARKED_PARAMETERS = 40
_MAX_MARKED_JUMPS = 24
_MARKERS = "osD^vP*"
_POLE_QUANTILE, _POLE_MARGIN = 0.9, 2


def _clip_poles(curves: Sequence[Curve]) -> list[Curve]:
    """Hide the large values near a pole, which would flatten the rest of the plot."""
    values = np.concatenate([curve.ys for curve in curves])
    magnitudes = abs(values)
    if not np.isinf(magnitudes).any():
        return list(curves)
    bound = _POLE_MARGIN * np.quantile(magnitudes[np.isfinite(magnitudes)], _POLE_QUANTILE)
    masks = (np.isfinite(curve.ys) & (abs(curve.ys) > bound) for curve in curves)
    return [c._replace(ys=np.where(m, np.nan, c.ys)) for c, m in zip(curves, masks, strict=True)]


def _draw_curves(
    ax: Axes, names: Sequence[Label], curves: Sequence[Curve], *, use_markers: bool
) -> None:
    infinity_y = canvas.draw_infinity_line(ax, np.concatenate([curve.ys for curve in curves]))
    legend_names = names[:MAX_LEGEND_ENTRIES]
    if len(set(map(format_label, legend_names))) < len(legend_names):
        names = [f"{number}. {format_label_text(name)}" for number, name in enumerate(names, 1)]
    for index, (name, curve) in enumerate(zip(names, curves, strict=True)):
        cycle, color_index = divmod(index, len(PALETTE))
        style: dict[str, Any] = {"color": PALETTE[color_index], "label": format_label(name)}
        style |= {"linestyle": "--" if cycle else "-", "linewidth": 1.8}
        if use_markers:
            style |= {"linewidth": 1, "marker": _MARKERS[color_index], "fillstyle": "none"}
        if len(names) > MAX_LEGEND_ENTRIES:
            style = {"color": BLUE, "alpha": max(0.08, 6 / len(names)), "linewidth": 0.8}
            style["marker"] = "." if use_markers else ""
            style["label"] = "" if index else f"{len(names):,} rules"
        is_infinite = np.isinf(curve.ys)
        ax.plot(curve.xs, np.where(is_infinite, np.nan, curve.ys), **style)
        if len(names) <= MAX_LEGEND_ENTRIES and len(curve.closed_ends) <= _MAX_MARKED_JUMPS:
            color = style["color"]
            for ends, face_color in (curve.open_ends, "white"), (curve.closed_ends, color):
                if ends:
                    ax.plot(*np.transpose(ends), "o", color=color, mfc=face_color, markersize=4.5)
        elif curve.closed_ends:
            ax.lines[-1].set_linewidth(1)
        if is_infinite.any():
            style |= {"linestyle": "", "label": "", "marker": style.get("marker") or "."}
            ax.plot(curve.xs[is_infinite], np.full(is_infinite.sum(), infinity_y), **style)


def draw_curves(ax: Axes, names: Sequence[Label], curves: Sequence[Curve]) -> None:
    """Draw functions of a continuous θ. At a jump, the value is a filled circle."""
    if (curves[0].xs[0], curves[0].xs[-1]) == (0, 1):
        canvas.set_quarter_ticks(ax)
    _draw_curves(ax, names, _clip_poles(curves), use_markers=False)


def draw_vectors(
    ax: Axes, names: Sequence[Label], vectors: Sequence[Vector[Any]]
) -> tuple[FloatArray, list[list[Real]]]:
    """Draw functions on a finite Θ. Return the x coordinates and the values, from left to right."""
    xs = canvas.set_label_axis(ax, vectors[0].labels)
    sort_indices = np.argsort(xs)
    xs, rows = xs[sort_indices], [vector.array[sort_indices].tolist() for vector in vectors]
    curves = [Curve(xs, canvas.convert_to_coordinates(row)) for row in rows]
    _draw_curves(ax, names, curves, use_markers=len(xs) <= _MAX_MARKED_PARAMETERS)
    return xs, rows
