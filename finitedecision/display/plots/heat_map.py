"""Heat maps of functions on a rectangle or on the simplex of three categories."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import matplotlib.pyplot as plt
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import MaxNLocator

from finitedecision.arithmetic.types import FloatArray, Label
from finitedecision.display.plots import canvas
from finitedecision.display.plots.labels import format_label
from finitedecision.display.plots.sampling import INSET, evaluate_function
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.problem.spaces import PolytopeSpace, Simplex

_GRID_SIZE = 101
_LEVEL_COUNT = 14
_MAX_PANELS, _MAX_COLUMNS = 6, 3
_POLE_QUANTILE, _POLE_RATIO = 0.9, 1000
_MIN_RELATIVE_RANGE = 1e-7
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, math.sqrt(3) / 2]])
"""The positions of the vertices of the simplex."""


class Panel(NamedTuple):
    """One heat map: its axes, and its values at the positions `xs` and `ys`."""

    ax: Axes
    xs: FloatArray
    ys: FloatArray
    values: FloatArray


def project_points(space: PolytopeSpace, points: FloatArray) -> FloatArray:
    """Return the position in the plot of each row of coordinates."""
    if not isinstance(space, Simplex):
        return points
    return np.asarray(points @ (_TRIANGLE[:2] - _TRIANGLE[2]) + _TRIANGLE[2], dtype=float)


def _make_mesh(space: PolytopeSpace) -> FloatArray:
    """Return a square array of points that covers `space`, and stays just inside its boundary."""
    # Unequal insets keep the points off a diagonal, where a loss may have a piece of its own.
    s, t = np.meshgrid(*(np.linspace(k * INSET, 1 - INSET / k, _GRID_SIZE) for k in (1, 3)))
    if isinstance(space, Simplex):
        return np.stack([s * (1 - t), (1 - s) * (1 - t)], axis=-1)
    low, high = np.array(space.cell.bounding_box, dtype=float).T
    return np.asarray(low + np.stack([s, t], axis=-1) * (high - low), dtype=float)


def _choose_levels(values: FloatArray) -> tuple[FloatArray, str]:
    """Return the boundaries of the colour bands, and the ends of the scale that are open."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    bound, extend = 2 * float(np.nanquantile(abs(values), _POLE_QUANTILE)), "neither"
    if bound and max(-low, high) > _POLE_RATIO * bound:
        low, high, extend = max(low, -bound), min(high, bound), "both"
    if high - low <= _MIN_RELATIVE_RANGE * abs(high):
        margin = abs(high) / 20 or 1
        return np.array([low - margin, high + margin]), extend
    margin = _MIN_RELATIVE_RANGE * (high - low)
    return np.asarray(MaxNLocator(_LEVEL_COUNT).tick_values(low + margin, high - margin)), extend


def _label_axes(ax: Axes, space: PolytopeSpace) -> None:
    if not isinstance(space, Simplex):
        x_range, y_range = np.array(space.cell.bounding_box, dtype=float)
        ax.set(xlabel="θ₀", ylabel="θ₁", xlim=x_range, ylim=y_range, box_aspect=1)
        return
    ax.set_axis_off()
    ax.set(aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.1, 0.96))
    for (x, y), subscript, offset in zip(_TRIANGLE, "₀₁₂", (-13, -13, 6), strict=True):
        text = f"θ{subscript} = 1"
        ax.annotate(text, (x, y), (0, offset), textcoords="offset points", ha="center")


def _create_panels(ax: Axes | None, count: int) -> list[Axes]:
    if count == 1:
        return [canvas.get_or_create_axes(ax, (6, 4.8))]
    if ax is not None or count > _MAX_PANELS:
        raise UnsupportedError(
            f"each heat map needs its own axes: pass at most {_MAX_PANELS} functions without ax, "
            "or one at a time"
        )
    column_count = min(count, _MAX_COLUMNS)
    row_count = math.ceil(count / column_count)
    size = 3.6 * column_count + 1, 3.7 * row_count
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(row_count, column_count, index + 1) for index in range(count)]


def draw_heat_maps(
    ax: Axes | None,
    space: PolytopeSpace,
    functions: Sequence[tuple[Label, ExpectationFunction]],
    heading: str,
    sign: int = 1,
) -> list[Panel]:
    """Draw `sign` times each named function in its own panel, on one colour scale."""
    if space.dimension != 2:
        raise UnsupportedError(
            f"a plot shows at most two dimensions, but Θ = {space} has {space.dimension}: use "
            "model.restrict_to_points(thetas)"
        )
    axes, points = _create_panels(ax, len(functions)), _make_mesh(space).reshape(-1, 2)
    shape = _GRID_SIZE, _GRID_SIZE
    xs, ys = (column.reshape(shape) for column in project_points(space, points).T)
    grids = [sign * evaluate_function(f, points).reshape(shape) for _, f in functions]
    levels, extend = _choose_levels(np.array(grids))
    style: dict[str, Any] = {"cmap": "YlGnBu", "extend": extend}
    for panel_ax, (name, _), values in zip(axes, functions, grids, strict=True):
        if extend == "neither":
            values.clip(levels[0], levels[-1], out=values)
        bands = panel_ax.contourf(xs, ys, values, levels, **style)
        panel_ax.set_title(format_label(name, 44), fontsize="medium")
        _label_axes(panel_ax, space)
    ticks = [levels.mean()] if len(levels) == 2 else None
    bar_ax = axes[min(len(axes), _MAX_COLUMNS) - 1].inset_axes((1.06, 0, 0.05, 1))
    axes[0].figure.colorbar(bands, cax=bar_ax, label=heading, ticks=ticks)
    return [Panel(a, xs, ys, values) for a, values in zip(axes, grids, strict=True)]


def add_legend_below(ax: Axes) -> None:
    """Add the legend of a heat map, if it has entries."""
    if ax.get_legend_handles_labels()[1]:
        anchor = (0.5, -0.13 if ax.axison else 0)
        ax.legend(loc="upper center", bbox_to_anchor=anchor, frameon=False, fontsize="small")
