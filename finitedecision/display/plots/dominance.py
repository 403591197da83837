"""The plot of a Hasse diagram."""

from collections.abc import Hashable
from statistics import fmean

import numpy as np
lazy import networkx as nx
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection

from finitedecision.display.plots import canvas
from finitedecision.display.plots.canvas import BLUE, GREY, SKY
from finitedecision.display.plots.labels import format_label, format_rule_name
from finitedecision.errors import InputError
from finitedecision.problem.rules.finite import Rule

type Positions[N] = dict[N, tuple[float, float]]

_MAX_LABELLED_LAYER_SIZE = 10
_MAX_LABELLED_LAYER_COUNT = 16


def _compute_positions[N: Hashable](graph: nx.DiGraph[N], layers: list[list[N]]) -> Positions[N]:
    """Space each layer evenly, ordered by the barycentre of each node's predecessors."""
    positions: Positions[N] = {}
    for depth, layer in enumerate(layers):
        if depth:
            layer.sort(key=lambda node: fmean(positions[parent][0] for parent in graph.pred[node]))
        positions |= {node: ((i + 0.5) / len(layer), -depth) for i, node in enumerate(layer)}
    return positions


def _draw_labelled_graph[N: Hashable](
    ax: Axes, graph: nx.DiGraph[N], positions: Positions[N], line_length: int
) -> None:
    boxes = {}
    for node, (x, y) in positions.items():
        name = graph.nodes[node].get("label", node)
        if isinstance(node, Rule) and name == node.inline():
            name = format_rule_name(node, 2 * line_length - 4)
        face_color, edge_color = ("#DCEDF8", BLUE) if y == 0 else ("white", GREY)
        box = {"boxstyle": "round,pad=0.3", "facecolor": face_color, "edgecolor": edge_color}
        text = format_label(name, line_length, 3)
        boxes[node] = ax.text(x, y, text, ha="center", va="center", fontsize="small", bbox=box)
    for source, target in graph.edges:
        # Curve an edge that spans several layers, so that it avoids the intermediate nodes.
        curvature = 0.15 if positions[source][1] - positions[target][1] > 1 else 0
        arrow = {"arrowstyle": "-|>", "color": GREY, "connectionstyle": f"arc3,rad={curvature}"}
        clipping = {"patchA": boxes[source], "patchB": boxes[target], "shrinkA": 4, "shrinkB": 4}
        ax.annotate("", positions[target], positions[source], arrowprops=arrow | clipping, zorder=1)


def _draw_unlabelled_graph[N: Hashable](
    ax: Axes, graph: nx.DiGraph[N], positions: Positions[N]
) -> None:
    lines = [(positions[source], positions[target]) for source, target in graph.edges]
    alpha = min(0.6, max(0.01, 200 / (len(lines) + 1)))
    ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5, alpha=alpha))
    points = np.array(list(positions.values()))
    is_root, marker_size = points[:, 1] == 0, 4 if len(points) < 300 else 2
    groups = (is_root, "D", BLUE, "undominated"), (~is_root, "o", SKY, "dominated")
    for mask, marker, color, name in groups:
        label = f"{mask.sum():,} {name}"
        ax.plot(*points[mask].T, marker, color=color, markersize=marker_size, label=label)
    canvas.add_legend(ax, outside=True)


def plot_dominance[N: Hashable](graph: "nx.DiGraph[N]", ax: Axes | None = None) -> Axes:  # noqa: UP037
    """Plot a Hasse diagram, with the undominated nodes in the top layer.

    Parameters
    ----------
    graph : networkx.DiGraph
        The result of `dominance_graph` or `blackwell_graph`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `graph` is not a non-empty directed acyclic graph.
    UnsupportedError
        If Matplotlib is not installed.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> ax = fd.plot_dominance(fd.dominance_graph(problem))
    >>> sorted(text.get_text() for text in ax.texts if text.get_text())
    ['(0, 0)', '(0, 1)', '(1, 0)', '(1, 1)']
    """
    canvas.require_matplotlib()
    if not (isinstance(graph, nx.DiGraph) and len(graph) and nx.is_directed_acyclic_graph(graph)):
        raise InputError(
            "graph must be a non-empty directed acyclic graph, such as dominance_graph(problem)"
        )
    layers = list(nx.topological_generations(graph))
    max_layer_size, positions = max(map(len, layers)), _compute_positions(graph, layers)
    if max_layer_size <= _MAX_LABELLED_LAYER_SIZE and len(layers) <= _MAX_LABELLED_LAYER_COUNT:
        figure_size = max(6.5, 1.5 * max_layer_size), max(3, 0.85 * len(layers) + 0.5)
        ax = canvas.get_or_create_axes(ax, figure_size)
        _draw_labelled_graph(ax, graph, positions, max(16, min(36, 70 // max_layer_size)))
    else:
        ax = canvas.get_or_create_axes(ax, (9, 6))
        _draw_unlabelled_graph(ax, graph, positions)
    ax.set(xlim=(0, 1), ylim=(0.5 - len(layers), 0.5), xticks=[], yticks=[])
    ax.set(xlabel="Each line runs down from the better to the worse", ylabel="better →")
    ax.spines[:].set_visible(False)
    return ax
