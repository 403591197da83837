"""Captions of risk functions."""

from finitedecision.problem.losses.objective import Objective
from finitedecision.problem.models.continuous import ContinuousModel


def format_risk_caption(objective: Objective) -> str:
    """Format the caption of a table of risks, or of expected utilities."""
    return f"{objective.risk_name.capitalize()} {objective.risk_symbol}(θ, δ)"


def qualify_name(model: ContinuousModel, name: str) -> str:
    """Append "averaged over σ²" to the function `name` if the variance of `model` is unknown."""
    return name if getattr(model, "has_known_variance", True) else f"{name}, averaged over σ²,"
