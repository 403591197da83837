"""The plot of the least Bayes risk along a line of priors."""

import math

import numpy as np
lazy from matplotlib.axes import Axes

from finitedecision.api.bayes import bayes_path, bayes_risk, bayes_rules
from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.scalars import compare_numbers, convert_to_array
from finitedecision.arithmetic.types import Label
from finitedecision.display.plots import canvas
from finitedecision.display.plots.canvas import BLUE, GREY, RED
from finitedecision.display.plots.labels import format_label, format_number
from finitedecision.display.plots.risk_set import solve_minimax_for_plot
from finitedecision.display.predicates import is_finite_problem
from finitedecision.display.terminology import get_minimax_name
from finitedecision.errors import UnsupportedError
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import FiniteProblem, Problem, is_polynomial
from finitedecision.solvers.minimax.result import Minimax
from finitedecision.solvers.registry import Question
lazy from finitedecision.solvers.bayes.restriction import restrict_to_prior

type _Maximum = tuple[float, float, str]
"""The coordinates of the least favourable prior, and the text of its x coordinate."""

_GRID_SIZE = 81
_MAX_PATH_OUTCOMES = 60
_MAX_DRAWN_BREAKPOINTS = 12
_MAX_SAMPLED_BREAKPOINTS = 200
_MIN_TICK_SPACING = 0.07


def _compute_endpoint_priors(prior: Distribution, index: int) -> tuple[Distribution, Distribution]:
    """Return the priors with mass 0 and 1 at `index` whose segment contains `prior`."""
    point_mass = convert_to_array((int(i == index) for i in range(len(prior))), True)
    remainder = prior.array * (1 - point_mass)
    if not remainder.any():
        remainder = 1 - point_mass
    start = Distribution(remainder.tolist(), prior.labels, normalize=True)
    return start, Distribution(point_mass.tolist(), prior.labels, normalize=True)


def _draw_segments(
    ax: Axes, problem: FiniteProblem, start: Distribution, end: Distribution
) -> list[float]:
    """Return breakpoints of the Bayes path. Up to `_MAX_DRAWN_BREAKPOINTS`, draw its segments."""
    solver = Question.registry["bayes_path"].find_solver(type(problem.model), type(problem.loss))
    if solver is None or len(problem.outcomes) > _MAX_PATH_OUTCOMES:
        return []
    path = bayes_path(problem, start, end)
    breakpoints = path.breakpoints
    if len(breakpoints) <= _MAX_DRAWN_BREAKPOINTS:
        for index, segment in enumerate(path.segments):
            risks = [bayes_risk(problem, prior, segment.bayes.rule) for prior in (start, end)]
            ys = problem.objective.apply_sign(canvas.convert_to_coordinates(risks))
            ax.plot([0, 1], ys, color=GREY, linewidth=0.6, label="" if index else "single rules")
        ticks = [0, *breakpoints, 1]
        xs = canvas.convert_to_coordinates(ticks)
        if np.diff(xs).min() > _MIN_TICK_SPACING:
            ax.set_xticks(xs, [format_number(tick, 7) for tick in ticks])
    return list(map(float, breakpoints[:: len(breakpoints) // _MAX_SAMPLED_BREAKPOINTS + 1]))


def _draw_finite_curve(
    ax: Axes, problem: FiniteProblem, prior: Distribution, index: int
) -> _Maximum:
    """Draw the least Bayes risk against the mass at `index`, on a line through `prior`."""
    objective, (start, end) = problem.objective, _compute_endpoint_priors(prior, index)
    mass = prior.array.item(index)
    canvas.set_quarter_ticks(ax)
    breakpoints = _draw_segments(ax, problem, start, end)
    xs = np.union1d(np.linspace(0, 1, _GRID_SIZE), [float(mass), *breakpoints])
    weight_rows = np.outer(1 - xs, start.to_numpy()) + np.outer(xs, end.to_numpy())
    risks = [
        bayes_rules(problem, Distribution.from_array(prior.labels, row)).risk for row in weight_rows
    ]
    ys = objective.apply_sign(np.array(risks, dtype=float))
    ys = np.where(np.isinf(ys), canvas.draw_infinity_line(ax, ys), ys)
    # An infinite loss can make the Bayes risk discontinuous at an endpoint.
    line_slice = slice(1, -1) if problem.loss.has_infinity else slice(None)
    label = f"{objective.best} {objective.bayes_risk_name}"
    ax.plot(xs[line_slice], ys[line_slice], color=BLUE, linewidth=2.2, label=label)
    ax.plot(xs[[0, -1]], ys[[0, -1]], "o", color=BLUE, markersize=4)
    y_min, y_max = min(objective.apply_sign(ys).min(), 0), objective.apply_sign(ys).max()
    extent = y_max - y_min or 1
    ax.set_ylim(*sorted(objective.apply_sign(np.array([y_min - extent / 25, y_max + extent / 4]))))
    x_label = format_label(f"Prior probability of θ = {format_label_text(prior.labels[index])}", 60)
    if len(prior) > 2:
        x_label += "\n(the rest is shared as in the least favourable prior)"
    ax.set_xlabel(x_label)
    return float(mass), ys[xs.searchsorted(float(mass))], format_number(mass)


def _draw_symmetric_curve(ax: Axes, solution: Minimax, prior: Beta | Dirichlet) -> _Maximum:
    """Draw the least Bayes risk against the common shape a, around the least favourable `prior`."""
    shape, size = prior.hyperparameters[0], len(prior.hyperparameters)
    xs = float(shape) * np.geomspace(1 / 30, 30, _GRID_SIZE)
    priors = (Beta(a, a) if isinstance(prior, Beta) else Dirichlet([a] * size) for a in xs)
    ys = [float(bayes_rules(solution.problem, other).risk) for other in priors]
    ax.semilogx(xs, ys, color=BLUE, linewidth=2.2, label="least Bayes risk")
    ax.xaxis.set_major_formatter("{x:g}")
    name = "Beta(a, a)" if isinstance(prior, Beta) else "Dirichlet(a, …, a)"
    ax.set(xlabel=f"a, in the prior {name}", ylim=(0, max(ys) * 1.25))
    return float(shape), float(solution.lower), f"a = {format_number(shape)}"


def draw_bayes_risk(solution: Minimax, ax: Axes | None, parameter: Label | None = None) -> Axes:
    """Draw the plot of `plot_bayes_risk` from a minimax `solution`."""
    problem, prior, objective = solution.problem, solution.prior, solution.problem.objective
    if is_polynomial(problem) and not solution.regret and len(problem.model.outcomes) > 1:
        problem, prior = restrict_to_prior(problem, prior) or (problem, prior)
    if isinstance(prior, Beta | Dirichlet):
        x, y, x_text = _draw_symmetric_curve(ax := canvas.get_or_create_axes(ax), solution, prior)
    elif not (is_finite_problem(problem) and isinstance(prior, Distribution)):
        raise UnsupportedError(
            "no line of priors is drawn for this problem: use plot_minimax(minimax(problem))"
        )
    elif len(prior) < 2:
        raise UnsupportedError("a Bayes risk plot requires two or more parameters, but Θ has one")
    else:
        labels = problem.model.parameters
        index = labels.get_index(labels[-1] if parameter is None else parameter, "parameter")
        x, y, x_text = _draw_finite_curve(
            ax := canvas.get_or_create_axes(ax), problem, prior, index
        )
    prior_name = "least favourable"
    value, bound = objective.apply_sign(solution.value), objective.apply_sign(solution.lower)
    if solution.value != math.inf and compare_numbers(float(solution.lower), float(solution.value)):
        # With infinite losses, the supremum over priors may not be attained.
        prior_name = "the prior of fd.minimax"
        label = f"{get_minimax_name(objective)} value {format_number(value)}"
        ax.axhline(float(value), color=RED, linestyle=":", label=label)
    label = f"{prior_name}: {x_text},\nwith {objective.risk_name} {format_number(bound)}"
    ax.plot(x, y, "*", color=RED, markersize=14, label=label, zorder=5)
    ax.set_ylabel("Expected utility" if objective.maximizes else "Bayes risk")
    canvas.add_legend(ax, outside=True)
    return ax


def plot_bayes_risk(
    problem: Problem, ax: Axes | None = None, *, parameter: Label | None = None
) -> Axes:
    """Plot the least Bayes risk against the prior, and mark the least favourable prior.

    Parameters
    ----------
    problem : Problem
        The decision problem. If the least favourable prior is a Beta or a Dirichlet, the x axis
        is its common shape. Any other continuous Θ is restricted to the points of that prior.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.
    parameter : label, optional
        The parameter whose prior probability is the x axis. The default is the last. The other
        parameters keep the proportions of the least favourable prior.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `problem` is not a `Problem`, or `parameter` is not one of its parameters.
    UnsupportedError
        If Θ has one point, `minimax` does not support `problem`, or Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(2, ["1/4", "3/4"]), fd.zero_one())
    >>> fd.plot_bayes_risk(problem).get_xlabel()
    'Prior probability of θ = 3/4'
    """
    canvas.require_matplotlib()
    canvas.require_problem(problem)
    return draw_bayes_risk(solve_minimax_for_plot(problem), ax, parameter)
