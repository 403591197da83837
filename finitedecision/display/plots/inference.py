"""The plots of the power of tests and of the coverage of confidence intervals."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, cast

import numpy as np
lazy from matplotlib.axes import Axes

from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.types import Label, NumberLike
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.vectors import Vector
from finitedecision.display.plots import canvas
from finitedecision.display.plots.canvas import BLACK, GREY, RED
from finitedecision.display.plots.curves import draw_curves, draw_vectors
from finitedecision.display.plots.heat_map import add_legend_below, draw_heat_maps, project_points
from finitedecision.display.plots.labels import format_number
from finitedecision.display.plots.sampling import GRID_SIZE, sample_expectation, sample_piecewise
from finitedecision.errors import InputError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.expectations import ExpectationFunction, ExpectationPiece
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.spaces import PolytopeSpace
lazy from finitedecision.solvers.constrained.subsets import CellUnion
lazy from finitedecision.solvers.coverage.result import Coverage
lazy from finitedecision.solvers.testing.result import MostPowerfulTest

_POWER_HEADING = "Probability of rejection"
_NULL_LABEL = "null hypothesis"


def _read_named_results[R: (Coverage, MostPowerfulTest)](
    results: R | Mapping[str, R], result_type: type[R], function_name: str, default_name: str
) -> dict[Label, R]:
    """Return `results` by name, after checking that they share one Θ."""
    pairs = results.items() if isinstance(results, Mapping) else [(default_name, results)]
    items: dict[Label, Any] = dict(pairs)
    if not items or not all(isinstance(result, result_type) for result in items.values()):
        raise InputError(
            f"the plot needs a result of {function_name}, or a mapping of them by name"
        )
    first, *others = (result.model.parameters for result in items.values())
    if any(space != first for space in others):
        raise InputError("the results of one plot must have the same parameter space")
    return items


def _build_power_function(test: MostPowerfulTest) -> ExpectationFunction:
    model = cast("PolynomialModel", test.model)
    values = np.array(list(map(Fraction, test.rejection)), dtype=object)
    piece = ExpectationPiece.from_values(model.parameters.cell, values)
    return ExpectationFunction(model.polynomial_likelihood, (piece,))


def _draw_null_cell(ax: Axes, space: PolytopeSpace, cell: Cell, label: str) -> None:
    vertices = project_points(space, np.array(cell.vertices, dtype=float))
    offsets = vertices - vertices.mean(axis=0)
    x_offsets, y_offsets = offsets.T
    angles = np.arctan2(y_offsets, x_offsets)
    vertices = vertices[angles.argsort()]
    if cell.affine_dimension == 2:
        ax.fill(*vertices.T, fill=False, hatch="//", color=GREY, linewidth=1, label=label)
    else:
        ax.plot(*vertices.T, "-" if cell.affine_dimension else "o", color=BLACK, label=label)


def _draw_power_maps(
    ax: Axes | None, space: PolytopeSpace, tests: dict[Label, MostPowerfulTest]
) -> Axes:
    functions = [(name, _build_power_function(test)) for name, test in tests.items()]
    panels = draw_heat_maps(ax, space, functions, _POWER_HEADING)
    for panel, test in zip(panels, tests.values(), strict=True):
        for index, cell in enumerate(cast("CellUnion", test.null).cells):
            _draw_null_cell(panel.ax, space, cell, "" if index else _NULL_LABEL)
        if panel.values.min() < (alpha := float(test.alpha)) < panel.values.max():
            panel.ax.contour(panel.xs, panel.ys, panel.values, [alpha], colors=RED, linewidths=1)
            panel.ax.plot([], [], color=RED, lw=1, label=f"level {format_number(test.alpha)}")
        add_legend_below(panel.ax)
    return panels[0].ax


def plot_power(
    tests: MostPowerfulTest | Mapping[str, MostPowerfulTest], ax: Axes | None = None
) -> Axes:
    """Plot the probability of rejection against θ, with the level and the null hypothesis.

    Parameters
    ----------
    tests : MostPowerfulTest, or mapping from names to such results
        Results of `most_powerful_test`, on one parameter space. A curve plot shades the null
        hypothesis of the first. In two dimensions, each has its own heat map.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot, or of the first heat map.

    Raises
    ------
    InputError
        If `tests` holds anything else, or the parameter spaces differ.
    UnsupportedError
        If Θ has more than two dimensions, or Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> test = fd.most_powerful_test(fd.binomial(10), fd.Interval(0, "1/2"), "3/4", "1/20")
    >>> plot_power(test).get_legend_handles_labels()[1]
    ['the test', 'null hypothesis', 'level 1/20']
    """
    canvas.require_matplotlib()
    named_tests = _read_named_results(tests, MostPowerfulTest, "most_powerful_test", "the test")
    names, results = list(named_tests), list(named_tests.values())
    space = results[0].model.parameters
    if isinstance(space, PolytopeSpace) and space.dimension > 1:
        return _draw_power_maps(ax, space, named_tests)
    ax = canvas.get_or_create_axes(ax)
    if isinstance(space, PolytopeSpace):
        curves = [sample_expectation(_build_power_function(test), space) for test in results]
        draw_curves(ax, names, curves)
        spans = [cell.bounding_box[0] for cell in cast("CellUnion", results[0].null).cells]
    else:
        vectors = [cast("Vector[Any]", test.power_function) for test in results]
        xs = canvas.set_label_axis(ax, labels := vectors[0].labels)
        draw_vectors(ax, names, vectors)
        spans = [(xs[labels.get_index(t)],) * 2 for t in cast("list[Label]", results[0].null)]
    for index, (low, high) in enumerate(spans):
        style: dict[str, Any] = {"color": GREY, "alpha": 0.2, "linewidth": 0 if low < high else 4}
        ax.axvspan(float(low), float(high), label="" if index else _NULL_LABEL, zorder=0, **style)
    for alpha in dict.fromkeys(test.alpha for test in results):
        ax.axhline(float(alpha), color=RED, linestyle=":", label=f"level {format_number(alpha)}")
    ax.set(xlabel="Parameter θ", ylabel=_POWER_HEADING, ylim=(-0.02, 1.02))
    canvas.add_legend(ax)
    return ax


def plot_coverage(
    coverages: Coverage | Mapping[str, Coverage],
    ax: Axes | None = None,
    *,
    level: NumberLike | None = None,
) -> Axes:
    """Plot the coverage of confidence intervals against θ, with its jumps and its infimum.

    Parameters
    ----------
    coverages : Coverage, or mapping from names to such results
        Results of `compute_coverage`, on one parameter space.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.
    level : number, optional
        The nominal confidence level, which is drawn as a line.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `coverages` holds anything else, the parameter spaces differ, or `level` is not a
        probability.
    UnsupportedError
        If Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> coverage = fd.compute_coverage(fd.binomial(2), [(0, 0.5), (0.25, 0.75), (0.5, 1)])
    >>> plot_coverage(coverage, level="90%").get_legend_handles_labels()[1]
    ['coverage', 'infimum 9/16', 'nominal level 9/10']
    """
    canvas.require_matplotlib()
    results = _read_named_results(coverages, Coverage, "compute_coverage", "coverage")
    nominal_level = math.nan if level is None else read_number(level, "level")
    if level is not None and not 0 <= nominal_level <= 1:
        raise InputError(f"level must be between 0 and 1, not {format_number(nominal_level)}")
    functions, ax = [result.function for result in results.values()], canvas.get_or_create_axes(ax)
    if curves := [f for f in functions if isinstance(f, PiecewisePolynomial)]:
        grid = np.linspace(float(curves[0].domain.low), float(curves[0].domain.high), 4 * GRID_SIZE)
        draw_curves(ax, list(results), [sample_piecewise(curve, grid) for curve in curves])
    else:
        draw_vectors(ax, list(results), cast("list[Vector[Any]]", functions))
    for color, result in zip(canvas.PALETTE, results.values(), strict=False):
        label = f"infimum {format_number(result.minimum())}"
        ax.axhline(float(result.minimum()), color=color, linestyle=":", linewidth=1, label=label)
    if level is not None:
        label = f"nominal level {format_number(nominal_level)}"
        ax.axhline(float(nominal_level), color=BLACK, linestyle="--", linewidth=1, label=label)
    ax.set(xlabel="Parameter θ", ylabel="Coverage probability")
    canvas.add_legend(ax, outside=True)
    return ax
