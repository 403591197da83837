"""Whether a problem minimises a loss or maximises a utility, and the terms that results use."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.literals import convert_literals
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.types import Real
from finitedecision.containers.vectors import Vector


def _negate_utility(utility: Callable[..., Any], theta: object, action: object) -> object:
    value = convert_literals(utility)(theta, action)
    return -1 * (parse_number(value) if isinstance(value, str) else value)


@dataclass(frozen=True)
class Objective:
    """The display conventions of a problem. Solvers always minimise the loss."""

    maximizes: bool
    loss_name: str
    loss_symbol: str
    risk_name: str
    risk_symbol: str
    bayes_risk_name: str
    better: str
    worse: str
    best: str

    def apply_sign[T](self, loss: T) -> T:
        """Convert a loss, a risk or an array of them to the displayed value, with its sign."""
        # Unary minus would give -0.0.
        return cast("T", operator.sub(0, loss)) if self.maximizes else loss

    def convert_to_loss(self, function: Callable[..., object]) -> Callable[..., object]:
        """Convert a loss or a utility, which is a function of (θ, action), to the loss."""
        return partial(_negate_utility, function) if self.maximizes else function

    def format_value(self, loss: Real) -> str:
        """Format a loss or a risk as the displayed value."""
        return format_short_number(self.apply_sign(loss))

    def orient_vector(self, risks: Vector) -> Vector:
        """Convert a vector of risks to the displayed values."""
        if not self.maximizes:
            return risks
        return Vector(risks.labels, self.apply_sign(risks.array), self.risk_name)


MINIMIZE_LOSS = Objective(
    maximizes=False,
    loss_name="loss",
    loss_symbol="L",
    risk_name="risk",
    risk_symbol="R",
    bayes_risk_name="Bayes risk",
    better="smaller",
    worse="larger",
    best="least",
)
MAXIMIZE_UTILITY = Objective(
    maximizes=True,
    loss_name="utility",
    loss_symbol="u",
    risk_name="expected utility",
    risk_symbol="U",
    bayes_risk_name="expected utility",
    better="larger",
    worse="smaller",
    best="greatest",
)
