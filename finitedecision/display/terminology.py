"""The terms that differ between a loss problem and a utility problem."""

from typing import cast

from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.vectors import Vector
from finitedecision.problem.losses.objective import Objective
lazy from finitedecision.solvers.risk import result

type RiskFunction = Vector | PiecewisePolynomial | result.RiskFunction


def get_minimax_name(objective: Objective) -> str:
    """Return the name of the worst-case criterion of `objective`."""
    return "maximin" if objective.maximizes else "minimax"


def get_optimum_name(objective: Objective) -> str:
    """Return the name of the value that a Bayes rule attains."""
    return "greatest expected utility" if objective.maximizes else "Bayes risk"


def get_risk_set_name(objective: Objective) -> str:
    """Return the name of the set of all risk vectors."""
    return "set of expected utilities" if objective.maximizes else "risk set"


def format_risk_heading(objective: Objective) -> str:
    """Return the name and the symbol of the risk function, for a caption or an axis."""
    return f"{objective.risk_name.capitalize()} {objective.risk_symbol}(θ, δ)"


def apply_objective_sign[T](objective: Objective, risk: T) -> T | Vector:
    """Return the displayed value of a `risk` or a risk function."""
    if isinstance(risk, result.RiskFunction):
        return cast("T", risk.expected_utility) if objective.maximizes else risk
    return objective.orient_vector(risk) if isinstance(risk, Vector) else objective.apply_sign(risk)
