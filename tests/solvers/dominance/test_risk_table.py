"""The dominance graph against brute force."""

import networkx as nx

import finitedecision as fd
from tests.oracles.finite import generate_degenerate_problems, is_dominating


def test_dominance_graph_is_the_transitive_reduction():
    for small in generate_degenerate_problems(40, infinite=True):
        risks, graph = small.compute_risks(), fd.dominance_graph(small.problem)
        order = nx.DiGraph(
            (a, b) for a in risks.values() for b in risks.values() if is_dominating(a, b)
        )
        edges = {(risks[tuple(a)], risks[tuple(b)]) for a, b in graph.edges}
        assert edges == set(nx.transitive_reduction(order).edges)
        merged = {
            tuple(rule): tuple(data["risk"])
            for _, data in graph.nodes.items()
            for rule in data["rules"]
        }
        assert merged == risks and len(graph) == len(set(risks.values()))
        assert {
            tuple(rule): tuple(risk) for rule, risk in fd.risk_table(small.problem).items()
        } == risks
