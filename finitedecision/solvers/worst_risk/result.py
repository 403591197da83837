"""The result of `compute_worst_risk`."""

from dataclasses import dataclass
from typing import Any

from finitedecision.arithmetic.types import Number
from finitedecision.containers.base import Block, Evidence, JsonObject, Result
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.worst_risk import certificate, wording


@dataclass(frozen=True, eq=False, repr=False)
class WorstRisk(Result):
    """The result of `compute_worst_risk`: `lower` ≤ sup R(θ, `rule`) ≤ `upper`."""

    problem: Problem
    rule: Rule | LinearRule
    regret: bool
    lower: Number
    upper: Number
    argmax: Any
    """A θ whose risk is at least `lower`. An infinite supremum may be a limit at this θ."""
    exact: bool
    witness: JsonObject
    """The witness of the certificate."""

    def build_explanation(self) -> list[Block]:
        return [wording.explain_worst_risk(self)]

    def _build_evidence(self) -> Evidence:
        return certificate.build_evidence(self)
