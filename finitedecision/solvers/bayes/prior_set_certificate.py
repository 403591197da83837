"""The certificates of sets of priors: those that support a rule, and a segment of them."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, cast

import numpy as np

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.optimize.stiemke import solve_alternative
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import FiniteProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.perturbations import Perturbations
from finitedecision.solvers.bayes.prior_cone import build_constraints, solve_improvement_game

if TYPE_CHECKING:
    from finitedecision.solvers.bayes.path import BayesPath
    from finitedecision.solvers.bayes.result import SupportingPriors

_MAX_PARAMETERS_FOR_VERTICES = 5
"""With more parameters the vertices can be too many to enumerate, and they are not claimed."""


def build_path_evidence(path: BayesPath) -> Evidence:
    """Serialise the breakpoints of `path`. The checker needs no witness."""
    claim = {
        "kind": "bayes_path",
        "start": format_exact_numbers(path.start.array),
        "end": format_exact_numbers(path.end.array),
        "breakpoints": format_exact_numbers(path.breakpoints),
    }
    return path.problem.encode_certificate_data(), claim, {}


def _find_improvement(constraints: Perturbations, is_strict: bool) -> Iterable[tuple[int, object]]:
    """Return columns and weights whose sum is ≤ 0 and not 0 or, if `is_strict`, is negative."""
    if not is_strict:
        _, columns, weights = solve_alternative(constraints)
        return zip(columns.tolist(), weights.tolist(), strict=True)
    indices, solution = solve_improvement_game(constraints)
    return [(indices.item(j), w) for j, w in solution.values.items() if j < len(indices) and w]


def _encode_change(
    problem: FiniteProblem, rule: Rule, outcome: int, source: int, target: int
) -> object:
    """Serialise a column of `build_constraints`, which appends to the actions of `rule`."""
    loss, actions = problem.loss, cast("list[Fraction]", list(rule.actions))
    if isinstance(loss, TableLoss):
        return [outcome, source, target]
    if isinstance(loss, PiecewiseLinearLoss):
        return [
            outcome,
            *format_exact_numbers([actions[source], [*actions, *loss.knot_table.actions][target]]),
        ]
    action = actions[min(source, target)]
    return [outcome, *format_exact_numbers([action, action + (-1 if source < target else 1)])]


def build_supporting_evidence(region: SupportingPriors[Distribution]) -> Evidence:
    """Serialise a prior in `region`, whether one has full support, and its vertices if few."""
    problem, rule = cast("FiniteProblem", region.problem), cast("Rule", region.rule)
    problem_data = problem.encode_certificate_data()
    has_full_support = region.full_support is not None
    if problem.loss.has_infinity and not has_full_support:
        raise UnsupportedError(
            "with infinite losses, only the existence of a prior of full support has a certificate"
        )
    prior = region.example
    claim: dict[str, object] = {
        "kind": "supporting_priors",
        "rule": rule.encode_certificate_data(),
        "prior": None if prior is None else format_exact_numbers(prior.array),
        "full_support": has_full_support,
        "vertices": None,
    }
    is_small = len(problem.parameters) <= _MAX_PARAMETERS_FOR_VERTICES
    if is_small and prior is not None and not problem.loss.has_infinity:
        claim["vertices"] = [format_exact_numbers(vertex.array) for vertex in region.vertices]
    if has_full_support:
        return problem_data, claim, {}
    constraints = build_constraints(problem, rule)
    columns = np.column_stack([constraints.outcomes, constraints.sources, constraints.targets])
    changes = [
        [format_exact_number(weight), _encode_change(problem, rule, *columns[j].tolist())]
        for j, weight in _find_improvement(constraints, prior is None)
    ]
    return problem_data, claim, {"changes": changes}
