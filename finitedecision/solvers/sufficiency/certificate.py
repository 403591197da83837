"""The certificate of a claim of sufficiency."""

from finitedecision.arithmetic.types import IndexArray
from finitedecision.containers.base import Evidence
from finitedecision.problem.linear_certificate import encode_linear_model
from finitedecision.solvers.sufficiency.partitions import FiniteOutcomeModel


def build_sufficiency_evidence(
    model: FiniteOutcomeModel, group_ids: IndexArray, *, is_sufficient: bool, is_minimal: bool
) -> Evidence:
    """Serialise the verdicts on the partition `group_ids`. The checker needs no witness."""
    claim = {
        "kind": "sufficiency",
        "statistic": group_ids.tolist(),
        "sufficient": is_sufficient,
        "minimal": is_minimal,
    }
    return encode_linear_model(model), claim, {}
