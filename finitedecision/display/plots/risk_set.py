"""The plot of the risk set, projected onto two parameters."""

import math
from typing import cast

import numpy as np
lazy from matplotlib.axes import Axes

from finitedecision.api.minimax import minimax
from finitedecision.api.risk import risk
from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.arithmetic.types import FloatArray, LabelsLike
from finitedecision.containers.labels import Labels
from finitedecision.display.budget import WorkBudget, has_at_most_rules
from finitedecision.display.plots import canvas
from finitedecision.display.plots.annotations import PointLabel, place_labels
from finitedecision.display.plots.canvas import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY
from finitedecision.display.plots.labels import format_label, format_number, format_rule_name
from finitedecision.display.plots.risk_functions import RulesLike, parse_labelled_rules
from finitedecision.display.plots.risk_polygon import compute_risk_polygon
from finitedecision.display.predicates import is_finite_problem
from finitedecision.display.terminology import get_minimax_name, get_optimum_name, get_risk_set_name
from finitedecision.errors import InputError, LimitError, UnsupportedError
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import FiniteProblem, Problem, is_continuous
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.minimax.result import Minimax
from finitedecision.solvers.registry import Question
lazy from finitedecision.api.admissibility import all_rules
lazy from finitedecision.api.bayes import bayes_rules
lazy from finitedecision.solvers.bayes.restriction import restrict_parameters

_MAX_PLOTTED_RULES = 256
_MAX_ANNOTATED_VERTICES = 8
_MAX_MARKED_VERTICES = 30
_MAX_LEGEND_RULES = 12
_ACTION_GRID_SIZE = 101


def solve_minimax_for_plot(problem: Problem) -> Minimax:
    """Return the minimax solution of `problem`, in floats if no solver accepts its exact loss."""
    solver = Question.registry["minimax"].find_solver(type(problem.model), type(problem.loss))
    if solver is None and is_finite_problem(problem):
        problem = Problem.from_parts(problem.model, problem.loss.convert_to_float_mode())
    return minimax(problem)


def _select_axis_indices(
    labels: Labels, parameters: LabelsLike | None, prior: Distribution | None
) -> list[int]:
    """Return the indices in `labels` of the two parameters on the axes."""
    if len(labels) < 2:
        raise UnsupportedError("a plot of the risk set requires two parameters, but Θ has one")
    if parameters is None:
        parameters = prior.support if prior is not None and len(prior.support) == 2 else labels[:2]
    axis_labels = Labels.from_input(parameters, "parameter")
    if len(axis_labels) != 2:
        raise InputError(f"parameters must name the two axes, not {quote_value(parameters)}")
    return [labels.get_index(parameter, "parameters") for parameter in axis_labels]


def _compute_axis_losses(problem: FiniteProblem, indices: list[int]) -> tuple[FloatArray, str]:
    """Return the losses of each action at the parameter `indices`, and the name of their set."""
    if isinstance(problem.loss, IntervalActionLoss):
        bounds, loss = problem.loss.action_bounds, problem.loss.unbounded.convert_to_float_mode()
        targets = loss.targets.clip(float(bounds.low), float(bounds.high))
        low, high = float(targets.min()), float(targets.max())
        actions = [*np.linspace(low, high, _ACTION_GRID_SIZE), *targets[indices]]
        losses = loss.tabulate_losses(np.unique(actions)).floats[indices].T
        return losses, f"risks of actions in [{format_number(low)}, {format_number(high)}]"
    if isinstance(problem.loss, VectorSquaredLoss):
        coordinates = problem.loss.convert_to_float_mode().coordinates
        tables = []
        for coordinate in coordinates:
            start, stop = map(float, coordinate.targets[indices])
            segment = np.linspace(start, stop, _ACTION_GRID_SIZE)
            tables.append(coordinate.tabulate_losses(segment).floats[indices].T)
        return np.sum(tables, axis=0), "risks of actions between the two targets"
    if isinstance(problem.loss, RealActionLoss):
        loss, targets = problem.loss.convert_to_float_mode(), problem.loss.targets.tolist()
        x_target, y_target = loss.targets[indices]
        actions = [loss.targets.min(), loss.targets.max(), x_target, y_target]
        if loss.slopes is None:
            actions.extend(np.linspace(x_target, y_target, _ACTION_GRID_SIZE))
        interval = f"[{format_number(min(targets))}, {format_number(max(targets))}]"
        return loss.tabulate_losses(np.unique(actions)).floats[
            indices
        ].T, f"risks of actions in {interval}"
    table = cast(
        "TableLoss", problem.loss.convert_to_float_mode()
    )  # Float losses are always tabulated.
    is_infinite = table.infinity_mask[indices]
    losses = np.where(is_infinite, math.inf, table.matrix.floats[indices]).T
    finite_name = "finite expected utilities" if table.objective.maximizes else "finite risks"
    return losses, finite_name if is_infinite.any() else get_risk_set_name(table.objective)


def _compute_risk_point(problem: FiniteProblem, rule: RuleLike, indices: list[int]) -> FloatArray:
    return canvas.convert_to_coordinates(
        problem.objective.apply_sign(risk(problem, rule).array[indices])
    )


def _draw_nonrandomized_rules(
    ax: Axes, problem: FiniteProblem, indices: list[int], frontier: FloatArray
) -> list[PointLabel]:
    """Mark every non-randomised rule, and return the labels of the vertices of `frontier`."""
    rules = list(all_rules(problem))
    points = np.array([_compute_risk_point(problem, rule, indices) for rule in rules])
    ax.plot(*points.T, ".", color=GREY, label="non-randomised rules")
    if len(frontier) > _MAX_ANNOTATED_VERTICES or len(problem.parameters) > 2:
        return []
    vertex_rules = (rules[abs(points - vertex).sum(axis=1).argmin()] for vertex in frontier)
    names = (format_label(format_rule_name(rule, 30), 30, 1) for rule in vertex_rules)
    return [PointLabel(x, y, name, BLUE) for (x, y), name in zip(frontier, names, strict=True)]


def _draw_named_rules(
    ax: Axes, problem: FiniteProblem, indices: list[int], rules: RulesLike | None
) -> list[PointLabel]:
    """Mark `rules`, and return one label for each point at which some of the first ones lie."""
    names_by_point: dict[tuple[float, float], list[str]] = {}
    for index, (name, rule) in enumerate(
        [] if rules is None else parse_labelled_rules(problem, rules)
    ):
        (x, y), label = _compute_risk_point(problem, rule, indices), format_label(name)
        if math.isinf(x) or math.isinf(y):
            label += " (expected utility -∞)" if problem.objective.maximizes else " (infinite risk)"
        elif index < _MAX_LEGEND_RULES:
            names_by_point.setdefault((x, y), []).append(label)
        color, marker = (BLACK, PINK, ORANGE)[index % 3], "D^vP"[index % 4]
        label = label if index < _MAX_LEGEND_RULES else ""
        ax.plot(x, y, marker, color=color, label=label, zorder=6, markersize=5)
    return [PointLabel(x, y, ",\n".join(names)) for (x, y), names in names_by_point.items()]


def _draw_bayes_line(
    ax: Axes, problem: FiniteProblem, prior: Distribution, indices: list[int]
) -> None:
    """Mark a Bayes rule, and draw its supporting line if `prior` is supported on `indices`."""
    bayes, objective = bayes_rules(problem, prior), problem.objective
    value = format_number(objective.apply_sign(bayes.risk))
    if bayes.risk == math.inf:
        ax.plot([], [], " ", label=f"the {get_optimum_name(objective)} is {value}")
        return
    point, weights = _compute_risk_point(problem, bayes.rule, indices), prior.array[indices]
    if np.count_nonzero(weights) == len(prior.support):
        x_weight, y_weight = canvas.convert_to_coordinates(weights)
        anchor = np.where(np.isinf(point), ax.dataLim.min, point)
        separator = "\n" if objective.maximizes else " "
        weights_text = ", ".join(map(format_number, weights))
        label = f"Bayes line:\nprior ({weights_text}),{separator}{objective.risk_name} {value}"
        slope = -x_weight / y_weight if y_weight else math.inf
        ax.axline(tuple(anchor), slope=slope, color=GREEN, ls="--", label=label)
    ax.plot(*point, "s", color=GREEN, markersize=7, label="a Bayes rule", zorder=4)


def _draw_minimax_point(
    ax: Axes, problem: FiniteProblem, solution: Minimax, indices: list[int]
) -> None:
    """Mark the minimax rule. With two parameters, also draw its contour of maximum risk."""
    objective = problem.objective
    value = format_number(objective.apply_sign(solution.value))
    label = f"{get_minimax_name(objective)}, value {value}"
    point = _compute_risk_point(problem, solution.rule, indices)
    ax.plot(*point, "*", color=RED, markersize=14, label=label, zorder=5)
    if len(problem.parameters) == 2 and solution.value != math.inf:
        # Clip the contour to the data limits, since the two axes can differ greatly in scale.
        risk_limits = objective.apply_sign(ax.dataLim.get_points())
        left, bottom = np.minimum(risk_limits.min(axis=0), 0)
        right, top = np.minimum(risk_limits.max(axis=0), float(solution.value))
        contour = objective.apply_sign(np.array([[left, right, right], [top, top, bottom]]))
        ax.plot(*contour, ":", color=RED, linewidth=1)


def draw_risk_set(
    problem: FiniteProblem,
    prior: PriorLike | None,
    ax: Axes | None,
    parameters: LabelsLike | None,
    rules: RulesLike | None,
    solution: Minimax | None,
) -> Axes:
    """Draw the plot of `plot_risk_set`, with the minimax `solution` unless it is None."""
    model, objective = problem.model, problem.objective
    distribution = None if prior is None else model.read_prior(prior)
    indices = _select_axis_indices(model.parameters, parameters, distribution)
    losses, set_label = _compute_axis_losses(problem, indices)
    polygon = compute_risk_polygon(model.matrix.select_rows(indices).floats.T, losses)
    if polygon is None:
        raise UnsupportedError(
            f"no rule has finite {objective.risk_name} at both parameters: choose another pair, "
            "or use plot_risks"
        )
    (vertices, frontier), ax = map(objective.apply_sign, polygon), canvas.get_or_create_axes(ax)
    frontier_label = "admissible boundary"
    if len(model.parameters) > 2:
        set_label += ",\nseen on these two axes"
        frontier_label = "undominated at these two"
    ax.fill(*vertices.T, facecolor=f"{SKY}40", edgecolor=SKY, label=set_label)
    line_format = "-o" if len(frontier) <= _MAX_MARKED_VERTICES else "-"
    ax.plot(*frontier.T, line_format, color=BLUE, lw=2.5, ms=5, label=frontier_label, zorder=3)
    vertex_labels = []
    if has_at_most_rules(problem, _MAX_PLOTTED_RULES):
        vertex_labels = _draw_nonrandomized_rules(ax, problem, indices, frontier)
    rule_labels = _draw_named_rules(ax, problem, indices, rules)
    if distribution is not None:
        _draw_bayes_line(ax, problem, distribution, indices)
    if solution is not None:
        _draw_minimax_point(ax, problem, solution, indices)
    prefix = f"{objective.risk_name.capitalize()} at θ = "
    for axis, index in zip((ax.xaxis, ax.yaxis), indices, strict=True):
        axis.set_label_text(format_label(prefix + format_label_text(model.parameters[index]), 44))
    x_extent, y_extent = ax.dataLim.size
    if y_extent < 1.5 * x_extent < 2.25 * y_extent:
        ax.set_aspect("equal")
    canvas.add_legend(ax, outside=True)
    place_labels(ax, [*rule_labels, *vertex_labels])
    return ax


def plot_risk_set(
    problem: Problem,
    prior: PriorLike | None = None,
    ax: Axes | None = None,
    *,
    parameters: LabelsLike | None = None,
    rules: RulesLike | None = None,
) -> Axes:
    """Plot the risk set, with its admissible boundary and the minimax point.

    Parameters
    ----------
    problem : Problem
        The decision problem.
    prior : prior, optional
        A prior whose Bayes rule and Bayes line are drawn.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.
    parameters : pair of labels, optional
        The parameters on the axes. The default is the support of `prior` if it has two points,
        and otherwise the first two parameters. A continuous Θ is restricted to this pair.
    rules : iterable of rules, or mapping from names to rules, optional
        Rules to mark.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `problem` is not a `Problem`, or `prior`, `parameters` or `rules` is invalid.
    UnsupportedError
        If Θ has one point, Θ is continuous and `parameters` is omitted, no rule has finite risk
        at both parameters, or Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(2, ["1/4", "3/4"]), fd.zero_one())
    >>> fd.plot_risk_set(problem, ["2/3", "1/3"]).get_xlabel()
    'Risk at θ = 1/4'
    """
    canvas.require_matplotlib()
    canvas.require_problem(problem)
    if is_continuous(problem):
        if parameters is None or isinstance(prior, ContinuousPrior):
            raise UnsupportedError(
                "a continuous Θ has too many axes: choose two with parameters=(θ₁, θ₂), and pass "
                "a prior on those two, if any"
            )
        restricted_problem = restrict_parameters(
            problem, Labels.from_input(parameters, "parameter")
        )
        ax = canvas.get_or_create_axes(ax)
        ax.set_title(f"If Θ were only {restricted_problem.parameters}", fontsize="medium")
        return plot_risk_set(restricted_problem, prior, ax, parameters=parameters, rules=rules)
    finite_problem = cast("FiniteProblem", problem)
    try:
        if len(finite_problem.parameters) > 2:
            WorkBudget(problem).reserve_work("minimax")
        solution = solve_minimax_for_plot(problem)
    except LimitError, UnsupportedError:
        solution = None  # The polygon is cheap at any size, so draw it without the minimax point.
    return draw_risk_set(finite_problem, prior, ax, parameters, rules, solution)
