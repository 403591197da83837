"""The plot of risk functions."""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations, pairwise
from typing import NamedTuple, cast

import numpy as np
lazy from matplotlib.axes import Axes

from finitedecision import limits
from finitedecision.api.risk import risk
from finitedecision.arithmetic.parsing import read_flag
from finitedecision.arithmetic.scalars import compare_numbers
from finitedecision.arithmetic.types import Label, Real
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.containers.vectors import Vector
from finitedecision.display.plots import canvas
from finitedecision.display.plots.annotations import PointLabel, place_labels
from finitedecision.display.plots.canvas import BLACK, RED
from finitedecision.display.plots.curves import MAX_LEGEND_ENTRIES, draw_curves, draw_vectors
from finitedecision.display.plots.heat_map import add_legend_below, draw_heat_maps, project_points
from finitedecision.display.plots.labels import format_number, format_rule_name
from finitedecision.display.plots.sampling import GRID_SIZE, sample_expectation, sample_piecewise
from finitedecision.display.terminology import (
    apply_objective_sign,
    format_risk_heading,
    get_minimax_name,
)
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import PolynomialProblem, Problem, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.problem.spaces import PolytopeSpace
from finitedecision.solvers.risk.rule_lists import parse_rule_list
lazy from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.solvers.risk.functions import build_risk_function

type RulesLike = RuleLike | Iterable[RuleLike] | Mapping[str, RuleLike]

_MAX_CROSSING_RULES = 6
_MAX_ANNOTATIONS = 6
_CROSSING_DECIMALS = 12
_MAX_PRIOR_AREA, _MIN_PRIOR_AREA = 500, 12


class _Crossing(NamedTuple):
    x: float
    y: float
    theta: Real | None = None
    """The value of the annotation, if there is one."""


class _Options(NamedTuple):
    regret: bool
    prior: Distribution | None
    prior_name: str = "prior"
    level: tuple[float, str] | None = None
    """The height and the legend label of a horizontal line."""


def parse_labelled_rules(
    problem: Problem, rules: RulesLike
) -> list[tuple[Label, Rule | LinearRule]]:
    """Parse one rule, an iterable of rules or a mapping by name into (legend label, rule) pairs."""
    rule_list = [rules] if callable(rules) else rules
    names, parsed_rules = parse_rule_list(problem, rule_list, limits.GRAPH_RULES, "rules in a plot")
    if not isinstance(rules, Mapping):
        names = tuple(map(format_rule_name, parsed_rules))
    return list(zip(names, parsed_rules, strict=True))


def _mark_crossings(ax: Axes, crossings: list[_Crossing]) -> list[PointLabel]:
    """Mark `crossings`, and return their labels if there are at most `_MAX_ANNOTATIONS`."""
    if not crossings:
        return []
    xs, ys, _ = zip(*crossings, strict=True)
    ax.plot(xs, ys, "o", color=BLACK, fillstyle="none", markersize=8, label="crossing")
    thetas = {(x, round(y, _CROSSING_DECIMALS)): t for x, y, t in crossings if t is not None}
    points = sorted(thetas, key=lambda point: -point[1]) if len(thetas) <= _MAX_ANNOTATIONS else []
    return [PointLabel(*point, format_number(thetas[point], 16)) for point in points]


def _draw_finite_risks(ax: Axes, names: list[Label], risks: list[Vector]) -> None:
    xs, rows = draw_vectors(ax, names, risks)
    crossings = []
    for risk_a, risk_b in combinations(rows if len(risks) <= _MAX_CROSSING_RULES else [], 2):
        signs = np.array(list(map(compare_numbers, risk_a, risk_b)))
        # The risk is undefined between two parameters, so a crossing requires a tie at one.
        is_crossing = (signs[1:-1] == 0) & (signs[:-2] * signs[2:] < 0)
        indices = np.flatnonzero(is_crossing) + 1
        crossings += [
            _Crossing(xs[i], float(risk_a[i])) for i in indices if abs(risk_a[i]) != math.inf
        ]
    _mark_crossings(ax, crossings)


def _find_crossings(risk_a: PiecewisePolynomial, risk_b: PiecewisePolynomial) -> list[_Crossing]:
    """Return the points where `risk_a - risk_b` changes sign."""
    difference = risk_a - risk_b
    spans = [(span.low, span.high, sign) for sign in (-1, 1) for span in difference.where(sign)]
    spans.sort(key=lambda span: span[0])
    pairs = (high for (_, high, sign), (_, _, next_sign) in pairwise(spans) if sign != next_sign)
    roots = [root for root in pairs if not any(_has_jump(f, root) for f in (risk_a, risk_b))]
    xs = np.array(roots, dtype=float)
    thetas = roots if risk_a.exact and risk_b.exact else xs.tolist()
    return list(map(_Crossing, xs.tolist(), risk_a(xs), thetas))


def _has_jump(function: PiecewisePolynomial, theta: Real) -> bool:
    pieces = pairwise(function.pieces)
    return any(not (a.includes_high and b.includes_low) and a.high == theta for a, b in pieces)


def _draw_interval_risks(
    ax: Axes, names: list[Label], risks: list[PiecewisePolynomial]
) -> list[PointLabel]:
    pairs = combinations(risks if len(risks) <= _MAX_CROSSING_RULES else [], 2)
    crossings = [crossing for pair in pairs for crossing in _find_crossings(*pair)]
    x_min, x_max = float(risks[0].domain.low), float(risks[0].domain.high)
    if x_max - x_min == math.inf:
        roots = [crossing.x for crossing in crossings] or [0]
        margin = (max(roots) - min(roots)) / 2 or abs(roots[0]) or 3
        x_min, x_max = max(x_min, min(roots) - margin), min(x_max, max(roots) + margin)
    grid = np.linspace(x_min, x_max, GRID_SIZE if len(risks) <= MAX_LEGEND_ENTRIES else 65)
    draw_curves(ax, names, [sample_piecewise(function, grid) for function in risks])
    return _mark_crossings(ax, crossings)


def _draw_prior_stems(
    ax: Axes, problem: Problem, prior: Distribution, label: str
) -> list[PointLabel]:
    """Draw a stem for each point of `prior`. A mass of 1 spans most of the height of the axes."""
    space = problem.parameters
    if isinstance(space, PolytopeSpace):
        xs = canvas.convert_to_coordinates([space.read_coordinates(t)[0] for t in prior.labels])
    else:
        xs = canvas.set_label_axis(ax, prior.labels)
    masses, (low, high) = canvas.convert_to_coordinates(prior), ax.get_ylim()
    base = 0.0 if low <= 0 <= high else low
    height = (high - base if high - base > base - low else low - base) * 0.4 / masses.max()
    xs, ys = xs[masses > 0], base + height * masses[masses > 0]
    ax.vlines(xs, base, ys, color=RED, linewidth=1.2)
    ax.plot(xs, ys, "o", color=RED, markersize=5, label=label)
    texts = [format_number(mass, 7) for mass in prior if mass]
    labels = [PointLabel(x, y, text, RED) for x, y, text in zip(xs, ys, texts, strict=True)]
    return labels if len(labels) <= 2 * _MAX_ANNOTATIONS else []


def _draw_risk_maps(
    problem: PolynomialProblem, rules: list[tuple[Label, Rule]], ax: Axes | None, options: _Options
) -> Axes:
    space, regret, prior = problem.parameters, options.regret, options.prior
    functions = [
        (name, build_risk_function(problem, rule, regret=regret, exact=False))
        for name, rule in rules
    ]
    sign = 1 if regret else problem.objective.apply_sign(1)
    panels = draw_heat_maps(ax, space, functions, _format_heading(problem, regret), sign)
    if prior is not None:
        points = np.array(list(map(space.read_coordinates, prior.labels)), dtype=float)
        areas = _MIN_PRIOR_AREA + _MAX_PRIOR_AREA * canvas.convert_to_coordinates(prior)
        xs, ys = project_points(space, points).T
        for panel in panels:
            panel.ax.scatter(xs, ys, areas, RED, edgecolors="white", clip_on=False, zorder=3)
        panels[0].ax.plot([], [], "o", color=RED, label=f"{options.prior_name} (area by mass)")
        add_legend_below(panels[0].ax)
    return panels[0].ax


def _format_heading(problem: Problem, regret: bool) -> str:
    return "Regret" if regret else format_risk_heading(problem.objective)


def _compute_regrets(problem: Problem, risks: list[Vector]) -> list[Vector]:
    """Subtract from `risks` the least loss at each parameter of a finite Θ."""
    loss = problem.loss
    if isinstance(loss, RealActionLoss):
        return risks
    if not isinstance(loss, TableLoss) or loss.infinity_mask.all(axis=1).any():
        raise UnsupportedError("a plot of regret needs a finite loss table at each θ")
    minima = np.where(loss.infinity_mask, math.inf, loss.matrix.floats).min(axis=1)
    return [Vector(r.labels, canvas.convert_to_coordinates(r) - minima, "regret") for r in risks]


def _draw_risks(
    problem: Problem,
    rules: list[tuple[Label, Rule | LinearRule]],
    ax: Axes | None,
    options: _Options,
) -> Axes:
    names, regret, labels = [name for name, _ in rules], options.regret, []
    objective = MINIMIZE_LOSS if regret else problem.objective
    finite_rules = cast("list[tuple[Label, Rule]]", rules)
    if is_polynomial(problem) and problem.parameters.dimension > 1:
        return _draw_risk_maps(problem, finite_rules, ax, options)
    if is_polynomial(problem) and (regret or not isinstance(problem.parameters, Region)):
        functions = (build_risk_function(problem, r, regret=regret) for _, r in finite_rules)
        sign = objective.apply_sign(1)
        curves = [sample_expectation(f, problem.parameters, sign) for f in functions]
        draw_curves(ax := canvas.get_or_create_axes(ax), names, curves)
    else:
        risks = [apply_objective_sign(objective, risk(problem, rule)) for _, rule in rules]
        if vectors := [value for value in risks if isinstance(value, Vector)]:
            vectors = _compute_regrets(problem, vectors) if regret else vectors
            _draw_finite_risks(ax := canvas.get_or_create_axes(ax), names, vectors)
        else:
            ax = canvas.get_or_create_axes(ax)
            labels = _draw_interval_risks(ax, names, cast("list[PiecewisePolynomial]", risks))
    ax.update_datalim([(0, 0)], updatex=False)  # A truncated y axis exaggerates differences.
    if options.level is not None:
        ax.axhline(options.level[0], color=BLACK, ls=":", linewidth=1, label=options.level[1])
    if options.prior is not None:
        labels += _draw_prior_stems(ax, problem, options.prior, options.prior_name)
    is_tuple = is_polynomial(problem) and not isinstance(problem.parameters, Region)
    ax.set(xlabel="θ₀" if is_tuple else "Parameter θ", ylabel=_format_heading(problem, regret))
    canvas.add_legend(ax, outside=options.prior is not None)
    place_labels(ax, labels)
    return ax


def plot_risks(
    problem: Problem,
    rules: RulesLike,
    ax: Axes | None = None,
    *,
    prior: PriorLike | None = None,
    regret: bool = False,
) -> Axes:
    """Plot the risk, or the expected utility, of each rule against θ, and mark exact crossings.

    On a rectangle or on the simplex of three categories, each rule has its own heat map.

    Parameters
    ----------
    problem : Problem
        The decision problem.
    rules : iterable of rules, or mapping from names to rules
        The rules to plot.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.
    prior : prior, optional
        A prior on finitely many points, which are marked.
    regret : bool, default False
        Whether to subtract the minimum loss at each θ.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot, or of the first heat map.

    Raises
    ------
    InputError
        If `problem` is not a `Problem`, or `rules` is empty or contains an invalid rule.
    LimitError
        If there are more than `limits.GRAPH_RULES` rules.
    UnsupportedError
        If Θ has more than two dimensions, or Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(4), fd.squared_error())
    >>> ax = fd.plot_risks(problem, {"mean": lambda x: x / 4, "shrunk": lambda x: (x + 1) / 6})
    >>> [text.get_text() for text in ax.texts]
    ['1/2 − √5/6', '1/2 + √5/6']
    """
    canvas.require_matplotlib()
    canvas.require_problem(problem)
    distribution = None if prior is None else problem.model.read_prior(prior)
    if not isinstance(distribution, Distribution | None):
        raise InputError(
            "the prior must have finitely many points: for a density, use plot_posterior"
        )
    options = _Options(read_flag(regret, "regret"), distribution)
    return _draw_risks(problem, parse_labelled_rules(problem, rules), ax, options)


def plot_minimax(solution: Minimax, ax: Axes | None = None) -> Axes:
    """Plot the risk or the regret of a minimax rule, with the least favourable prior's points.

    Parameters
    ----------
    solution : Minimax
        A result of `minimax`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `solution` is not a result of `minimax`.
    UnsupportedError
        If Θ has more than two dimensions, or Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, fd.Interval(0, "9/25")), fd.squared_error())
    >>> plot_minimax(fd.minimax(problem)).get_legend_handles_labels()[1]
    ['minimax rule', 'value 16/625', 'least favourable prior']
    """
    canvas.require_matplotlib()
    if not isinstance(solution, Minimax):
        raise InputError(f"solution must be a result of minimax, not a {type(solution).__name__}")
    problem, regret = solution.problem, solution.regret
    objective = MINIMIZE_LOSS if regret else problem.objective
    name = "minimax regret rule" if regret else f"{get_minimax_name(objective)} rule"
    value = objective.apply_sign(solution.value)
    label = f"value {format_number(value)}"
    if is_polynomial(problem) and problem.parameters.dimension > 1:
        name = f"{name}, {label}"
    prior = solution.prior if isinstance(solution.prior, Distribution) else None
    level = None if solution.value == math.inf else (float(value), label)
    options = _Options(regret, prior, "least favourable prior", level)
    return _draw_risks(problem, [(name, solution.rule)], ax, options)
