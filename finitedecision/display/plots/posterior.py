"""The plot of a prior and a posterior."""

import math
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes

from finitedecision.api.posterior import posterior
from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.types import FloatArray
from finitedecision.display.plots import canvas
from finitedecision.display.plots.annotations import PointLabel, place_labels
from finitedecision.display.plots.canvas import BLUE, ORANGE, PALETTE
from finitedecision.display.plots.labels import format_label, format_number
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.densities import Density
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.reading import convert_to_measure
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import Problem, get_model
from finitedecision.problem.spaces import BoundedInterval, PolytopeSpace
from finitedecision.problem.subsets import Nested

_MAX_BARS = 25
_MAX_ANNOTATED_BARS = 6
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_BIN_COUNT = 40
_GRID_SIZE = 301
_GRID_STANDARD_DEVIATIONS = 4.5
_PRIOR_STYLE, _POSTERIOR_STYLE = "--", "-"


type _Series = list[tuple[str, PolytopePrior, str, str]]
"""The name, the distribution, the colour and the line style of each curve."""


class _DensityCurve(NamedTuple):
    distribution: Density
    color: str
    line_style: str
    label: str


def _draw_probabilities(ax: Axes, prior: Distribution, posterior: Distribution) -> None:
    """Draw `prior` and `posterior` as bars, or as lines above `_MAX_BARS` parameters."""
    use_bars = len(prior) <= _MAX_BARS
    xs = canvas.set_label_axis(ax, prior.labels, categorical=use_bars)
    sort_indices = np.argsort(xs)
    series = (prior, -0.2, ORANGE, "prior"), (posterior, 0.2, BLUE, "posterior")
    for distribution, offset, color, label in series:
        probabilities = [distribution[parameter] for parameter in prior.labels]
        ys = canvas.convert_to_coordinates(probabilities)
        if not use_bars:
            ax.plot(xs[sort_indices], ys[sort_indices], ".-", color=color, label=label)
            continue
        bars = ax.bar(xs + offset, ys, 0.38, color=color, label=label)
        if len(prior) <= _MAX_ANNOTATED_BARS:
            ax.bar_label(bars, [format_number(p, 7) for p in probabilities], fontsize="x-small")
    ax.set(xlabel="Parameter θ", ylabel="Probability")


def _make_density_grid(distribution: Density) -> FloatArray:
    """Return evenly spaced points that span `_GRID_STANDARD_DEVIATIONS` around the mean."""
    mean, support = float(distribution.mean()), distribution.support
    radius = _GRID_STANDARD_DEVIATIONS * math.sqrt(distribution.variance())
    x_min, x_max = max(mean - radius, float(support.low)), min(mean + radius, float(support.high))
    return np.linspace(x_min, x_max, _GRID_SIZE)


def _draw_densities(ax: Axes, curves: list[_DensityCurve]) -> None:
    grids = [_make_density_grid(curve.distribution) for curve in curves]
    support = curves[0].distribution.support
    if (support.low, support.high) == (0, 1):
        grids.append(np.linspace(0, 1, _GRID_SIZE))
        canvas.set_quarter_ticks(ax)
    xs, max_density = np.unique(grids), 0.0
    for distribution, color, line_style, label in curves:
        ys = distribution.density(xs)
        ax.plot(xs, ys, line_style, color=color, linewidth=1.8, label=label)
        if np.isinf(ys).any():  # Exclude a pole at an endpoint from the y range.
            ys = distribution.density(_make_density_grid(distribution)[5:-5])
        max_density = max(max_density, ys.max())
    ax.set(xlabel="Parameter θ", ylabel="Density", ylim=(0, max_density * 1.1 or 1))


def _make_marginal_curves(prior: Dirichlet, posterior: Dirichlet) -> list[_DensityCurve]:
    """Return the Beta marginals of `prior` and `posterior`, by coordinate."""
    curves = []
    series = (prior, _PRIOR_STYLE, "prior"), (posterior, _POSTERIOR_STYLE, "posterior")
    for index in range(len(prior.hyperparameters)):
        for distribution, line_style, name in series:
            alphas = distribution.hyperparameters
            marginal = Beta.from_rationals(alphas[index], sum(alphas) - alphas[index])
            label = f"coordinate {index + 1}, {name}" if index < len(PALETTE) else ""
            curves.append(_DensityCurve(marginal, PALETTE[index % len(PALETTE)], line_style, label))
    return curves


def _draw_interval_distributions(
    ax: Axes, space: BoundedInterval, series: _Series
) -> list[PointLabel]:
    """Draw the density of each distribution, and a stem for each of its point masses."""
    low, high, stems = float(space.low), float(space.high), []
    xs, max_density = np.linspace(low, high, 2 * _GRID_SIZE), 0.0
    for name, distribution, color, line_style in series:
        ys = np.asarray(distribution.density(xs))
        ax.plot(xs, ys, line_style, color=color, linewidth=1.8, label=name)
        margin = 0 if np.isfinite(ys).all() else 10  # Exclude a pole from the y range.
        max_density = max(max_density, ys[margin : len(ys) - margin].max())
        points = {c.point[0] for c in distribution.measure.components if c.point is not None}
        stems += [(float(point), distribution[point], color) for point in sorted(points)]
    height, labels = max_density or 1, []
    for x, mass, color in sorted(stems, key=lambda stem: -float(stem[1])):
        ax.plot([x, x], [0, height * float(mass)], "-o", markevery=[1], color=color)
        labels.append(PointLabel(x, height * float(mass), f"mass {format_number(mass)}", color))
    ax.set(xlabel="Parameter θ", ylabel="Density", ylim=(0, height * 1.15))
    return labels if len(labels) <= 2 * _MAX_ANNOTATED_BARS else []


def _draw_marginal_histograms(ax: Axes, space: PolytopeSpace, series: _Series) -> None:
    """Draw the marginal of each coordinate of θ, with the exact mass of each bin."""
    vertices = [flatten_value(space.convert_coordinates(v)) for v in space.cell.vertices]
    for index, values in enumerate(zip(*vertices, strict=True)):
        low, width = min(values), (max(values) - min(values)) / _BIN_COUNT
        edges = [low + width * k for k in range(_BIN_COUNT + 1)]
        for name, distribution, _, line_style in series:
            predicates = (partial(_is_coordinate_at_most, index, edge) for edge in edges[1:])
            cdf = [0, *(float(distribution.compute_probability(p)) for p in predicates)]
            label = f"θ{str(index).translate(_SUBSCRIPTS)}, {name}"
            color = PALETTE[index % len(PALETTE)]
            heights = np.diff(cdf) / float(width)
            xs = canvas.convert_to_coordinates(edges)
            style: dict[str, Any] = {"color": color, "ls": line_style, "lw": 1.5, "label": label}
            if any(component.fixed_coordinates for component in distribution.measure.components):
                ax.stairs(heights, xs, baseline=None, **style)
            else:
                ax.plot((xs[:-1] + xs[1:]) / 2, heights, **style)
    ax.set(
        xlabel="Coordinate of θ", ylabel=f"Density, averaged over {_BIN_COUNT} bins", ylim=(0, None)
    )


def _is_coordinate_at_most(index: int, bound: Fraction, theta: Nested[Fraction]) -> bool:
    return bool(flatten_value(theta)[index] <= bound)


def _make_series(space: PolytopeSpace, prior: Prior, posterior: Prior) -> _Series:
    first, second = (
        PolytopePrior(space, convert_to_measure(d, space), d.exact) for d in (prior, posterior)
    )
    return [("prior", first, ORANGE, _PRIOR_STYLE), ("posterior", second, BLUE, _POSTERIOR_STYLE)]


def plot_posterior(
    model: BaseModel | Problem, prior: PriorLike, x: object, ax: Axes | None = None
) -> Axes:
    """Plot a prior and its posterior: as bars, as densities with point masses, or as marginals.

    Parameters
    ----------
    model : model or Problem
        The model, or a problem that contains it.
    prior : prior
        A prior on the parameters of `model`.
    x : outcome
        The observed outcome.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `prior` or `x` is invalid, or `x` has predictive probability 0.
    UnsupportedError
        If the density of `prior` has no closed form, or Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> ax = fd.plot_posterior(fd.binomial(4), fd.Beta(1, 1), 3)
    >>> ax.get_legend_handles_labels()[1]
    ['prior, Beta(1, 1)', 'posterior, Beta(4, 2)']
    """
    canvas.require_matplotlib()
    parsed_prior = get_model(model).read_prior(prior)
    updated_prior = posterior(model, parsed_prior, x)
    space, labels = get_model(model).parameters, []
    if isinstance(parsed_prior, Distribution) and isinstance(updated_prior, Distribution):
        _draw_probabilities(ax := canvas.get_or_create_axes(ax), parsed_prior, updated_prior)
    elif isinstance(parsed_prior, Dirichlet) and isinstance(updated_prior, Dirichlet):
        _draw_densities(
            ax := canvas.get_or_create_axes(ax), _make_marginal_curves(parsed_prior, updated_prior)
        )
    elif isinstance(parsed_prior, Density) and isinstance(updated_prior, Density):
        prior_label = format_label(f"prior, {parsed_prior.inline()}", 36)
        posterior_label = format_label(f"posterior, {updated_prior.inline()}", 36)
        curves = [
            _DensityCurve(parsed_prior, ORANGE, _PRIOR_STYLE, prior_label),
            _DensityCurve(updated_prior, BLUE, _POSTERIOR_STYLE, posterior_label),
        ]
        _draw_densities(ax := canvas.get_or_create_axes(ax), curves)
    elif isinstance(space, BoundedInterval):
        series = _make_series(space, parsed_prior, updated_prior)
        labels = _draw_interval_distributions(ax := canvas.get_or_create_axes(ax), space, series)
    elif isinstance(space, PolytopeSpace):
        series = _make_series(space, parsed_prior, updated_prior)
        _draw_marginal_histograms(ax := canvas.get_or_create_axes(ax), space, series)
    else:
        raise UnsupportedError(
            f"the density of {parsed_prior.inline()} has no closed form: give finitely many thetas"
        )
    ax.set_title(format_label(f"After x = {format_label_text(x)}", 60, 1), fontsize="medium")
    canvas.add_legend(ax)
    place_labels(ax, labels)
    return ax
