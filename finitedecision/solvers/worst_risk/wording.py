"""The explanation of `WorstRisk`."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_short_number, format_tuple, quote_value
from finitedecision.arithmetic.types import Number
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.models.finite import Model

if TYPE_CHECKING:
    from finitedecision.solvers.worst_risk.result import WorstRisk

_BOUND_DIGITS = 13


def _format_bound(bound: Number, rounding: str) -> str:
    """Format `bound` as a decimal that is rounded in the direction `rounding`."""
    context = Context(prec=_BOUND_DIGITS, rounding=rounding)
    return f"{context.divide(*Fraction(bound).as_integer_ratio()):g}"


def format_enclosure(low: Number, high: Number) -> str:
    """Format two finite bounds as decimals that are rounded outward."""
    return f"between {_format_bound(low, ROUND_FLOOR)} and {_format_bound(high, ROUND_CEILING)}"


def _format_point(theta: object) -> str:
    if isinstance(theta, tuple):
        return format_tuple(theta, _format_point)
    return format_short_number(theta)


def explain_worst_risk(result: WorstRisk) -> str:
    """State the bounds of `result`, and the parameter that attains the lower one."""
    problem = result.problem
    # Regret is minimised whether the problem has a loss or a utility.
    objective = MINIMIZE_LOSS if result.regret else problem.objective
    measure = "regret" if result.regret else objective.risk_name
    subject = f"On Θ = {problem.model.parameters}, the worst {measure} of the rule is"
    is_finite = isinstance(problem.model, Model)
    theta = (quote_value if is_finite else _format_point)(result.argmax)
    if result.lower == result.upper or not result.exact:
        location = "its limit at" if result.upper == math.inf and not is_finite else "at"
        return f"{subject} {objective.format_value(result.upper)}, {location} θ = {theta}."
    low, high = sorted(map(objective.apply_sign, (result.lower, result.upper)))
    location = f"The {measure} at θ = {theta} is within these bounds."
    return f"{subject} {format_enclosure(low, high)}. {location}"
