"""The certificate of a minimax claim."""

from copy import deepcopy
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import Evidence
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.solvers.minimax.criterion import FiniteAnalysis
from finitedecision.solvers.minimax.polynomial_analysis import PolynomialAnalysis
lazy from finitedecision.solvers.minimax.finite_certificate import build_finite_evidence

if TYPE_CHECKING:
    from finitedecision.solvers.minimax.result import Minimax


def build_evidence(minimax: Minimax) -> Evidence:
    """Serialise the problem, the claim and the witness of `minimax`."""
    analysis, prior = minimax.analysis, minimax.prior
    if isinstance(analysis, FiniteAnalysis):
        return build_finite_evidence(minimax, analysis)
    claim = {
        "kind": "minimax",
        "rule": minimax.rule.encode_certificate_data(),
        "among": minimax.among,
        "value": format_exact_number(minimax.value),
        "lower": format_exact_number(minimax.lower),
        "regret": minimax.regret,
        "priors": None,
    }
    if isinstance(analysis, PolynomialAnalysis):
        polynomial_witness = _build_polynomial_witness(analysis)
        if isinstance(prior, Dirichlet):
            shape = format_exact_number(prior.hyperparameters[0])
            polynomial_witness["prior"] = {"dirichlet": shape}
        return analysis.problem.encode_polynomial_data(), claim, polynomial_witness
    # The prior is Beta(a, a). Without data it has two points, which is written as a = 0.
    witness = {"a": format_exact_number(prior.a if isinstance(prior, Beta) else 0)}
    return minimax.problem.encode_certificate_data(), claim, witness


def _build_polynomial_witness(analysis: PolynomialAnalysis) -> dict[str, object]:
    atoms = [
        [format_exact_numbers(point), format_exact_number(weight)]
        for point, weight in (analysis.atoms or {}).items()
    ]
    return {"prior": atoms or "uniform", "proof": deepcopy(analysis.proof)}
