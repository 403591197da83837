"""The dominance order of several rules on an interval, a box or a simplex."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from finitedecision.arithmetic.types import BoolArray, IndexArray
from finitedecision.optimize.dominance_filter import compare_componentwise, compute_dense_ranks
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.progress import track_progress
lazy from finitedecision.solvers.dominance.differences import find_worse_point
lazy from finitedecision.solvers.risk.functions import build_risk_function
lazy from finitedecision.solvers.risk.polynomial import evaluate_limit

_INTERIOR_POINTS = 12


def _list_sample_points(problem: PolynomialProblem) -> list[Point]:
    cell = problem.parameters.cell
    interior_points = islice(cell.generate_points(), _INTERIOR_POINTS)
    near_vertices = (cell.move_inwards(vertex, Fraction(1, 10)) for vertex in cell.vertices)
    return list(dict.fromkeys([*interior_points, *near_vertices, *cell.included_vertices]))


def order_polynomial_risks(
    problem: PolynomialProblem, rules: Sequence[Rule]
) -> tuple[IndexArray, IndexArray, BoolArray]:
    """Return a rule for each node, the node of each rule, and the dominance matrix of the nodes.

    A node is a distinct risk function, and the nodes are in topological order. Exact risks at
    sample points refute most pairs, and transitivity proves most of the others.
    """
    functions = [build_risk_function(problem, rule) for rule in rules]
    points, columns = _list_sample_points(problem), []
    with track_progress("Comparing risk functions", "steps") as advance_progress:
        while points:  # Each pair that ties at the sample points, but not everywhere, adds one.
            for point in dict.fromkeys(points):
                columns.append([evaluate_limit(function, point) for function in functions])
                advance_progress(1)
            ranks, representatives, node_indices = np.unique(
                compute_dense_ranks(np.array(columns, dtype=object).T),
                axis=0,
                return_index=True,
                return_inverse=True,
            )
            pairs = (
                (rule, rules[i])
                for rule, i in zip(rules, representatives[node_indices].tolist(), strict=True)
                if rule != rules[i]
            )
            witnesses = (
                find_worse_point(problem, a, b) or find_worse_point(problem, b, a) for a, b in pairs
            )
            points = list(islice(filter(None, witnesses), _INTERIOR_POINTS))
        candidates = np.triu(compare_componentwise(ranks, ranks), 1)
        dominance = np.zeros_like(candidates)
        nodes = [rules[index] for index in representatives.tolist()]
        for i, j in sorted(np.argwhere(candidates).tolist(), key=lambda pair: -pair[0]):
            if not dominance[i, j] and find_worse_point(problem, nodes[i], nodes[j]) is None:
                dominance[i] |= dominance[j]
                dominance[i, j] = True
            advance_progress(1)
    return representatives, node_indices, dominance
