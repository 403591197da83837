"""The certificate of the vertices of a risk set."""

from typing import TYPE_CHECKING

import numpy as np

from finitedecision.arithmetic.formatting import format_exact_numbers
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.containers.base import Evidence
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.supported_sums import find_strict_weights
from finitedecision.problem.problem import TableProblem
from finitedecision.progress import track_progress
from finitedecision.solvers.admissibility.risk_terms import RiskTerms

if TYPE_CHECKING:
    from finitedecision.solvers.admissibility.result import RiskSet

_MAX_ENUMERATION_COST = 5 * 10**6
"""The estimated microseconds of the checker's enumeration, above which it is not requested."""


def _estimate_enumeration_cost(problem: TableProblem, vertex_count: int) -> int:
    """Return a fit to measured costs, less what the size of the claim adds to the work budget."""
    vertex_cost: int = len(problem.loss.actions) * 4 ** len(problem.parameters) // 3
    return vertex_count * (vertex_cost - len(problem.outcomes) // 2)


def _find_direction(terms: RiskTerms, actions: list[int], is_admissible: bool) -> list[str]:
    """Return weights, none negative if `is_admissible`, whose only minimiser is `actions`."""
    normals = np.vstack(
        [points - points[a] for points, a in zip(terms.numerators, actions, strict=True)]
    )
    normals = normals[normals.astype(bool).any(axis=1)].T
    if not normals.size:
        return ["0"] * len(normals)
    rows = normals if is_admissible else np.vstack([normals, -normals.sum(axis=0)])
    weights = find_strict_weights(
        DenseColumns(Matrix(rows, np.full(len(rows), abs(rows).max(), object)))
    )
    assert weights is not None
    return format_exact_numbers(weights if is_admissible else weights[:-1] - weights[-1])


def build_risk_set_evidence(risk_set: RiskSet) -> Evidence:
    """Serialise a rule for each vertex of `risk_set`, the admissible ones first."""
    problem = risk_set.problem
    admissible = [vertex.rule.action_indices.tolist() for vertex in risk_set.admissible_vertices]
    admissible_keys = set(map(tuple, admissible))
    rules = (vertex.rule.action_indices.tolist() for vertex in risk_set.vertices)
    others = [rule for rule in rules if tuple(rule) not in admissible_keys]
    is_complete = (
        _estimate_enumeration_cost(problem, len(risk_set.vertices)) <= _MAX_ENUMERATION_COST
    )
    claim = {
        "kind": "risk_set",
        "admissible": admissible,
        "others": others,
        "complete": is_complete,
    }
    if is_complete:
        return problem.encode_certificate_data(), claim, {}
    terms, directions = RiskTerms(problem, np.ones(len(problem.parameters), dtype=bool)), []
    with track_progress("Finding a direction for each vertex", "vertices") as advance_progress:
        for index, rule in enumerate(admissible + others):
            directions.append(_find_direction(terms, rule, index < len(admissible)))
            advance_progress(1)
    return problem.encode_certificate_data(), claim, {"directions": directions}
