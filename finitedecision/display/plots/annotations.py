"""The placement of text labels, clear of each other, of the markers and of the lines."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.transforms import Bbox

from finitedecision.arithmetic.types import FloatArray
from finitedecision.display.plots.canvas import BLACK, GREY, TEXT_BOX

_DIRECTIONS = ((0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0))
_DISTANCES = (9, 20, 34, 52, 75)
"""The candidate gaps between a point and its label, in typographic points."""
_PADDING = 2
_OVERLAP_COST, _LINE_COST, _OUTSIDE_COST = 1000, 12, 200
"""Penalties, in points of distance."""


class PointLabel(NamedTuple):
    """A text for the data point (`x`, `y`)."""

    x: float
    y: float
    text: str
    color: str = BLACK


def _list_marker_bounds(ax: Axes, scale: float) -> FloatArray:
    """Return a row (left, bottom, right, top) for each marker, in pixels."""
    rows = [np.zeros((0, 4))]
    for line in ax.lines:
        if line.get_marker() not in ("None", "", None):
            centres = line.get_transform().transform(np.asarray(line.get_xydata(), dtype=float))
            radius = line.get_markersize() / 2 * scale
            rows.append(np.hstack([centres - radius, centres + radius]))
    return np.vstack(rows)


def _count_overlaps(box: Bbox, bounds: FloatArray) -> int:
    is_overlapping = (bounds[:, :2] < box.max) & (bounds[:, 2:] > box.min)
    return int(is_overlapping.all(axis=1).sum())


def place_labels(ax: Axes, labels: Sequence[PointLabel]) -> None:
    """Annotate each point at the nearest free position. Call this after all other drawing."""
    if not labels:
        return
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()  # Fix the limits and the layout.
    scale = figure.dpi / 72
    obstacles = _list_marker_bounds(ax, scale)
    if (legend := ax.get_legend()) is not None:
        obstacles = np.vstack([obstacles, legend.get_window_extent().extents])
    paths = [
        line.get_transform().transform_path(line.get_path())
        for line in ax.lines
        if line.get_linestyle() != "None"
    ]
    for x, y, text, color in labels:
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
        style |= {"bbox": TEXT_BOX, "color": color, "textcoords": "offset points", "zorder": 7}
        annotation = ax.annotate(text, (x, y), (0, 0), in_layout=False, **style)
        centred_box = annotation.get_window_extent().padded(_PADDING * scale)
        candidates = []
        for distance, direction in product(_DISTANCES, _DIRECTIONS):
            reach = np.array(centred_box.size) / 2 + (distance - _PADDING) * scale
            offset = reach * np.array(direction)
            box = centred_box.translated(*offset)
            cost = distance + _OVERLAP_COST * _count_overlaps(box, obstacles)
            cost += _LINE_COST * sum(path.intersects_bbox(box, filled=False) for path in paths)
            cost += _OUTSIDE_COST * (ax.bbox.count_contains(box.get_points()) < 2)
            candidates.append((cost, distance, offset / scale, box))
        _, distance, offset, box = min(candidates, key=lambda candidate: candidate[0])
        annotation.xyann = tuple(offset)
        obstacles = np.vstack([obstacles, box.extents])
        if distance > _DISTANCES[0]:
            annotation.remove()
            leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkB": 4}
            ax.annotate(text, (x, y), tuple(offset), in_layout=False, arrowprops=leader, **style)
