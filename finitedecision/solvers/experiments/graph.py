"""The Hasse diagram of Blackwell's order."""

from collections.abc import Mapping
from itertools import islice, permutations

import numpy as np
lazy import networkx as nx

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.arithmetic.types import Label
from finitedecision.errors import FiniteDecisionError, InputError
from finitedecision.problem.builders import align_models, get_finite_model
from finitedecision.problem.models.finite import Model
from finitedecision.solvers.experiments.order import compare_experiments


def _read_experiments(experiments: object) -> dict[Label, Model]:
    """Read a list or a mapping of `experiments` as finite models in one mode, by name."""
    if isinstance(experiments, str) or not np.iterable(experiments):
        actual = quote_value(experiments)
        raise InputError(f"experiments must be a list of models or a mapping by name, not {actual}")
    items = experiments.items() if isinstance(experiments, Mapping) else enumerate(experiments)
    inputs_by_name = dict(islice(items, limits.GRAPH_EXPERIMENTS + 1))
    limits.require_within_limit(
        len(inputs_by_name), limits.GRAPH_EXPERIMENTS, "experiments in a graph"
    )
    if not inputs_by_name:
        raise InputError("there must be at least one experiment")
    for name, experiment in inputs_by_name.items():
        try:
            align_models(next(iter(inputs_by_name.values())), experiment)
        except FiniteDecisionError as error:
            raise type(error)(f"the experiment {quote_value(name)}: {error}") from None
    models = {name: get_finite_model(experiment) for name, experiment in inputs_by_name.items()}
    return {name: model.match_mode(*models.values()) for name, model in models.items()}


def build_blackwell_graph(experiments: object) -> nx.DiGraph[Label]:
    """Build the transitive reduction of Blackwell's order on the classes of `experiments`."""
    models_by_name = _read_experiments(experiments)
    names, models = list(models_by_name), list(models_by_name.values())
    dominance_mask = np.eye(len(models), dtype=bool)
    refuted_mask, is_tolerance_sensitive = np.zeros_like(dominance_mask), False
    for i, j in sorted(permutations(range(len(models)), 2), key=lambda p: abs(p[0] - p[1])):
        if dominance_mask[i, j]:
            continue
        # By transitivity, i ≥ j implies k ≥ l for all k ≥ i and j ≥ l.
        implied_pairs = np.ix_(dominance_mask[:, i], dominance_mask[j])
        if not refuted_mask[implied_pairs].any():
            verdict = compare_experiments(models[i], models[j])
            is_tolerance_sensitive = is_tolerance_sensitive or verdict.hangs_on_tolerance
            dominance_mask[implied_pairs] |= bool(verdict)
        refuted_mask[i, j] = not dominance_mask[i, j]
    graph: nx.DiGraph[Label] = nx.DiGraph(parameters=models[0].parameters, exact=models[0].exact)
    graph.graph["hangs_on_tolerance"] = is_tolerance_sensitive
    representatives = (dominance_mask & dominance_mask.T).argmax(axis=1)
    nodes = np.unique(representatives).tolist()
    for node in nodes:
        members = tuple(names[index] for index in np.flatnonzero(representatives == node))
        label = " = ".join(map(format_label_text, members))
        graph.add_node(names[node], label=label, names=members, model=models[node])
    closure = nx.DiGraph([(i, j) for i, j in permutations(nodes, 2) if dominance_mask[i, j]])
    edges = sorted(nx.transitive_reduction(closure).edges)
    graph.add_edges_from((names[i], names[j]) for i, j in edges)
    return graph
