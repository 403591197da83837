"""The certificate of a minimax claim on a finite Θ, with the proof that its rule is undominated."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import Evidence
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.prior_classes import PriorHull
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import has_finite_loss
from finitedecision.solvers.admissibility.finite_actions import decide_among_all_rules
from finitedecision.solvers.admissibility.nonrandomized import build_search_witness
from finitedecision.solvers.admissibility.piecewise_linear import (
    solve_piecewise_linear_admissibility,
)
from finitedecision.solvers.admissibility.squared_error import solve_squared_admissibility
from finitedecision.solvers.minimax.criterion import FiniteAnalysis
from finitedecision.solvers.minimax.nonrandomized import NonrandomizedSolution

if TYPE_CHECKING:
    from finitedecision.solvers.minimax.result import Minimax


def _build_prior_witness(analysis: FiniteAnalysis) -> dict[str, object]:
    (prior, mixture, _), hull = analysis.solution.finite_bound, analysis.criterion.game.priors
    witness: dict[str, object] = {"prior": format_exact_numbers(prior)}
    if mixture is None or not isinstance(hull, PriorHull):
        return witness
    weights = format_exact_numbers(mixture)
    if not analysis.criterion.is_gamma_regret:
        return witness | {"mixture": weights}
    vertices = {i: format_exact_numbers(hull.priors[i]) for i in np.flatnonzero(mixture)}
    return witness | {"components": [[weights[i], vertex] for i, vertex in vertices.items()]}


def _build_admissibility_witness(analysis: FiniteAnalysis, has_search: bool) -> dict[str, object]:
    """Return supporting priors of the minimax rule, or else the trees of a search."""
    problem = analysis.criterion.problem
    rule = analysis.solution.rule
    prior = analysis.solution.finite_bound.prior
    if prior.all() and not (has_search or problem.loss.has_infinity):
        return {"priors": [format_exact_numbers(prior)]}
    priors: Sequence[object] | None = None
    if has_finite_loss(problem, TableLoss):
        if (priors := decide_among_all_rules(problem, rule).priors) is None:
            return build_search_witness(problem, rule)
    elif has_finite_loss(problem, SquaredLoss):
        priors = solve_squared_admissibility(problem, rule, "all").priors
    elif has_finite_loss(problem, PiecewiseLinearLoss):
        priors = solve_piecewise_linear_admissibility(problem, rule, "all").priors
    assert priors is not None
    return {"priors": [format_exact_numbers(cast("Distribution", p)) for p in priors]}


def build_finite_evidence(minimax: Minimax, analysis: FiniteAnalysis) -> Evidence:
    """Serialise the problem, the claim and the witness of `minimax`."""
    problem_data, criterion = minimax.problem.encode_certificate_data(), analysis.criterion
    solution, witness = analysis.solution, _build_prior_witness(analysis)
    has_search = False
    if (
        isinstance(solution, NonrandomizedSolution)
        and solution.value != solution.finite_bound.value
    ):
        witness, has_search = witness | solution.build_search_witness(), True
    claim = {
        "kind": "minimax",
        "rule": minimax.rule.encode_certificate_data(),
        "among": minimax.among,
        "value": format_exact_number(minimax.value),
        "lower": format_exact_number(solution.finite_bound.value),
        "regret": "bayes" if criterion.is_gamma_regret else minimax.regret,
        "priors": criterion.priors.encode_certificate_data(),
        "undominated": True,
    }
    witness["undominated"] = _build_admissibility_witness(analysis, has_search)
    return problem_data, claim, witness
