"""The axes, colours, legends and tick labels that all plots share."""

import math
from collections.abc import Collection
from fractions import Fraction

import numpy as np
lazy import matplotlib.pyplot as plt
lazy from matplotlib.axes import Axes

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.scalars import convert_to_float
from finitedecision.arithmetic.types import FloatArray, Real
from finitedecision.containers.labels import Labels, is_numeric_key
from finitedecision.display.plots.labels import format_label, format_number
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.problem import Problem

# The Okabe-Ito palette, which is safe for the common colour vision deficiencies.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK = PALETTE
GREY = "#777777"
TEXT_BOX = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
_MAX_TICKS = 13
_MAX_MAGNITUDE = 1e300


class MissingMatplotlibError(UnsupportedError, ImportError):
    """A plot was requested, and Matplotlib is not installed."""


def require_matplotlib() -> None:
    """Raise `MissingMatplotlibError` if Matplotlib cannot be imported."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise MissingMatplotlibError(
            "plots require Matplotlib, which is the extra finitedecision[plot]: "
            "pip install matplotlib"
        ) from None


def require_problem(problem: object) -> None:
    """Raise `InputError` unless `problem` is a `Problem`."""
    if not isinstance(problem, Problem):
        raise InputError(f"a plot needs a Problem(model, loss), not a {type(problem).__name__}")


def get_or_create_axes(ax: Axes | None, figure_size: tuple[float, float] = (7.5, 4.5)) -> Axes:
    """Return `ax`, or the axes of a new figure if it is None, with two spines hidden."""
    if ax is None:
        ax = plt.subplots(figsize=figure_size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def convert_to_coordinates(values: Collection[Real]) -> FloatArray:
    """Convert `values` to floats. Raise `InputError` if a finite value is too large to plot."""
    coordinates = np.array([convert_to_float(value) for value in values], dtype=float)
    if any(
        abs(coordinate) > _MAX_MAGNITUDE and value not in (math.inf, -math.inf)
        for coordinate, value in zip(coordinates, values, strict=True)
    ):
        raise InputError("a value is too large to plot: rescale the loss")
    return coordinates


def add_legend(ax: Axes, *, outside: bool = False) -> None:
    """Add the legend, outside the axes if it is large or `outside` is true."""
    labels = ax.get_legend_handles_labels()[1]
    if outside or len(labels) > 4 or any(len(label) > 22 for label in labels):
        ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize="small")
    elif labels:
        ax.legend(loc="best", framealpha=0.8, edgecolor="none", fontsize="small")


def set_quarter_ticks(ax: Axes) -> None:
    """Set x ticks at the multiples of 1/4 in [0, 1]."""
    ax.set_xticks(np.linspace(0, 1, 5), [str(Fraction(k, 4)) for k in range(5)])


def set_label_axis(ax: Axes, labels: Labels, *, categorical: bool = False) -> FloatArray:
    """Set the x ticks to `labels`, and return their coordinates.

    Numeric labels are their own coordinates, unless `categorical` is true.
    """
    is_scaled = not categorical and all(map(is_numeric_key, labels.keys))
    coordinates = (
        convert_to_coordinates(labels.keys) if is_scaled else np.arange(len(labels), dtype=float)
    )
    gaps = np.diff(np.sort(coordinates))
    if is_scaled and len(gaps) and (len(labels) > _MAX_TICKS or gaps.min() * 25 < gaps.sum()):
        if (coordinates.min(), coordinates.max()) == (0, 1):
            set_quarter_ticks(ax)
        return coordinates
    ax.set_xmargin(0.05 if is_scaled else 0.4 / len(labels))
    step = math.ceil(len(labels) / _MAX_TICKS)
    ticks = coordinates[::step]
    names = [
        format_number(label) if isinstance(label, (float, Fraction)) else format_label_text(label)
        for label in list(labels)[::step]
    ]
    max_length = max(66 // len(ticks), 6)
    if len(ticks) <= 6 and all(len(word) <= max_length for name in names for word in name.split()):
        ax.set_xticks(ticks, [format_label(name, min(max_length, 20), 3) for name in names])
        return coordinates
    texts = [format_label(name, 26, 1) for name in names]
    if max(map(len, texts)) > max_length:
        ax.set_xticks(ticks, texts, rotation=35, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(ticks, texts)
    return coordinates


def draw_infinity_line(ax: Axes, values: FloatArray) -> float:
    """Draw a line that represents the infinite `values`, and return its y coordinate.

    If all of `values` are finite, draw nothing and return NaN.
    """
    if not np.isinf(values).any():
        return math.nan
    sign = -1 if np.isneginf(values).any() else 1
    finite_values = sign * values[np.isfinite(values)]
    low, high = (min(finite_values.min(), 0), finite_values.max()) if len(finite_values) else (0, 0)
    infinity_y = float(high + ((high - low) / 6 or 1))
    ax.axhline(sign * infinity_y, color=GREY, linewidth=0.6, linestyle=":")
    candidates = ax.yaxis.get_major_locator().tick_values(low, infinity_y)
    ticks = [sign * tick + 0.0 for tick in candidates if low <= tick <= (high + infinity_y) / 2]
    tick_labels = [*(f"{tick:g}" for tick in ticks), "∞" if sign > 0 else "-∞"]
    ax.set_yticks([*ticks, sign * infinity_y], tick_labels)
    return sign * infinity_y
