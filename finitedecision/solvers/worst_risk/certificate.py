"""The certificate of a claim on the worst risk."""

from copy import deepcopy
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.containers.base import Evidence
from finitedecision.problem.problem import is_polynomial

if TYPE_CHECKING:
    from finitedecision.solvers.worst_risk.result import WorstRisk


def build_evidence(result: WorstRisk) -> Evidence:
    """Serialise the problem, the claim and the witness of `result`."""
    problem = result.problem
    claim = {
        "kind": "worst_risk",
        "rule": result.rule.encode_certificate_data(),
        "regret": result.regret,
        "lower": format_exact_number(result.lower),
        "upper": format_exact_number(result.upper),
    }
    if is_polynomial(problem):
        return problem.encode_polynomial_data(), claim, deepcopy(result.witness)
    return problem.encode_certificate_data(), claim, deepcopy(result.witness)
