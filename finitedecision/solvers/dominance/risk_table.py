"""The risks of several rules, as a table and as the Hasse diagram of dominance."""

from collections.abc import Iterable
from typing import cast

import numpy as np
lazy import networkx as nx

from finitedecision import limits
from finitedecision.arithmetic.scalars import compute_signs, convert_to_array
from finitedecision.arithmetic.types import BoolArray, IndexArray, Label, ObjectArray
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.optimize.dominance_filter import compare_componentwise, compute_dense_ranks
from finitedecision.problem.binary import convert_to_exact_problem, convert_to_exact_rule
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import FiniteProblem, PolynomialProblem, Problem
from finitedecision.solvers.dominance.partial_order import order_polynomial_risks
from finitedecision.solvers.dominance.result import Risk, RiskTable
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_risk_vector
from finitedecision.solvers.risk.rule_lists import generate_rules, parse_rule_list

_LIMIT_REMEDY = "Give a list of rules, or iterate over all_rules(problem)."


def _find_rules_remedy(problem: Problem, rules: object) -> str | None:
    """Return the remedy if `rules` is None and `problem` would keep real actions on a finite Θ."""
    return "give a list of rules" if rules is None and problem.actions is None else None


def _build_table(
    problem: FiniteProblem | PolynomialProblem, rules: object, max_count: int, description: str
) -> RiskTable[Risk]:
    """Build the table of at most `max_count` rules. None selects every non-randomised rule."""
    if rules is None:
        if problem.actions is None:
            raise UnsupportedError(
                "with real actions the rules cannot be listed: pass the argument rules"
            )
        rule_count = len(problem.actions) ** len(problem.outcomes)
        limits.require_within_limit(rule_count, max_count, description, _LIMIT_REMEDY)
        rules = generate_rules(problem.outcomes, problem.actions)
    names, parsed_rules = parse_rule_list(problem, rules, max_count, description)
    problem = problem.match_mode(*parsed_rules)
    return RiskTable(problem, names, parsed_rules, problem.exact)


@accepts((Model, PolynomialModel), find_remedy=_find_rules_remedy)
def build_risk_table(problem: FiniteProblem | PolynomialProblem, rules: object) -> RiskTable[Risk]:
    """Build the table of the risks of `rules`."""
    return _build_table(problem, rules, limits.HELD_RULES, "rules in a risk table")


def _has_near_tie(risks: ObjectArray, tolerance: float) -> bool:
    """Test whether two distinct `risks` in one column agree within the relative `tolerance`."""
    for column in risks.T:
        values = convert_to_array(np.unique(column[column != np.inf]), exact=False)
        if not compute_signs(np.diff(values), abs(values[1:]), tolerance).all():
            return True
    return False


def _build_graph(
    table: RiskTable[Risk],
    representatives: IndexArray,
    node_indices: IndexArray,
    dominance: BoolArray,
    has_near_tie: bool,
) -> nx.DiGraph[Label]:
    """Build the transitive reduction of `dominance`, on the rules at `representatives`."""
    graph: nx.DiGraph[Label] = nx.DiGraph(
        parameters=table.problem.parameters, exact=table.exact, hangs_on_tolerance=has_near_tie
    )
    for node_index, rule_index in enumerate(representatives.tolist()):
        members = np.flatnonzero(node_indices == node_index).tolist()
        graph.add_node(
            table.names[rule_index],
            risk=table.risks[rule_index],
            rule=table.rules[rule_index],
            rules=tuple(table.rules[member] for member in members),
            label=" = ".join(table.labels[member] for member in members),
        )
    nodes = list(graph)
    for node, successors in zip(nodes, dominance.copy(), strict=True):
        # The nodes are in topological order, so the first remaining successor is a direct one.
        while successors[index := int(successors.argmax())]:
            graph.add_edge(node, nodes[index])
            successors &= ~dominance[index]
            successors[index] = False
    return graph


@accepts(Model, find_remedy=_find_rules_remedy)
def build_dominance_graph(problem: FiniteProblem, rules: object) -> nx.DiGraph[Label]:
    """Build the Hasse diagram of the distinct risks of `rules`, on a finite Θ."""
    table = _build_table(problem, rules, limits.GRAPH_RULES, "rules in a dominance graph")
    problem = problem.match_mode(*table.rules)
    exact_problem = convert_to_exact_problem(problem)
    exact_rules = (convert_to_exact_rule(problem, rule) for rule in table.rules)
    exact_risks = (compute_risk_vector(exact_problem, rule) for rule in exact_rules)
    vectors = cast("Iterable[Vector]", table.risks if table.exact else exact_risks)
    risks = np.array([vector.array for vector in vectors], dtype=object)
    ranks, representatives, node_indices = np.unique(
        compute_dense_ranks(risks), axis=0, return_index=True, return_inverse=True
    )
    dominance = np.triu(compare_componentwise(ranks, ranks), 1)
    has_near_tie = not table.exact and _has_near_tie(risks, problem.tolerance)
    return _build_graph(table, representatives, node_indices, dominance, has_near_tie)


@accepts(PolynomialModel)
def build_polynomial_graph(problem: PolynomialProblem, rules: object) -> nx.DiGraph[Label]:
    """Build the Hasse diagram on all of Θ. Floats count at their binary values, and are flagged."""
    table = _build_table(
        problem,
        rules,
        limits.CONTINUOUS_GRAPH_RULES,
        "rules in a dominance graph on a continuous Θ",
    )
    return _build_graph(table, *order_polynomial_risks(problem, table.rules), not table.exact)
