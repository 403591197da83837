"""The base class of losses on a continuous Θ."""

import pickle
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

lazy import cloudpickle

from finitedecision.arithmetic.calls import UserFunction
from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.polynomials import THETA, Polynomial
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval, Region
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.base import Loss, NamedLoss
from finitedecision.problem.losses.estimation import EstimationLoss, serialize_definition
from finitedecision.problem.losses.objective import MINIMIZE_LOSS, Objective
from finitedecision.problem.losses.squared import SquaredError
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.continuous import ContinuousModel
lazy from finitedecision.problem.models.families.exponential_family import MeanFunction

_UNIT_WEIGHT = Polynomial([1])


@dataclass(frozen=True, eq=False)
class ContinuousLoss(Loss):
    """A named loss, or a function of (θ, action), on a continuous Θ."""

    model: ContinuousModel
    actions: Labels | None
    definition: NamedLoss | None = None
    function: UserFunction | None = None
    """The loss as a function of (θ, action), if it was given as one."""
    objective: Objective = MINIMIZE_LOSS
    action_bounds: Interval | None = None
    action_dimension: int | None = None
    has_floats: bool = False
    """Whether the loss or an action contains a computed float."""
    is_float_mode: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        # A stored function may be a lambda.
        return _restore_loss, (type(self), cloudpickle.dumps(vars(self)))

    @property
    def category(self) -> str:
        return "other continuous parameters"

    @property
    def _estimation(self) -> EstimationLoss | None:
        return self.definition if isinstance(self.definition, EstimationLoss) else None

    @property
    def exact(self) -> bool:
        has_exact_values = self.model.force_exact or not self.has_floats
        return self.model.exact and not self.is_float_mode and has_exact_values

    def convert_to_float_mode(self) -> Self:
        return replace(self, is_float_mode=True)

    @property
    def slopes(self) -> tuple[Fraction, Fraction] | None:
        """The slopes of a piecewise linear penalty."""
        return self._estimation.slopes if self._estimation else None

    def _get_polynomial(self, name: str, default: Polynomial) -> Polynomial:
        if self.definition and not self._estimation:
            raise UnsupportedError(
                f"on Θ = {self.model.parameters}, this question is not supported for {self.title}: "
                f"use squared error, or {self.model.finite_remedy}"
            )
        function = getattr(self.definition, name, None)
        if not (function is None or isinstance(function, Polynomial)):
            raise UnsupportedError(
                f"the {name} is not a polynomial in a scalar θ: write it with +, -, *, division by "
                f"constants and integer powers, or {self.model.finite_remedy}"
            )
        return default if function is None else function

    @cached_property
    def target(self) -> Polynomial:
        """g(θ)."""
        return self._get_polynomial("target", THETA)

    @cached_property
    def weight(self) -> Polynomial:
        """w(θ)."""
        return self._get_polynomial("weight", _UNIT_WEIGHT)

    @property
    def is_standard(self) -> bool:
        """Whether the loss estimates θ itself, without a weight, and any θ is an estimate."""
        loss, space, bounds = self._estimation, self.model.parameters, self.action_bounds
        if bounds and not (
            isinstance(space, Region) and space.low in bounds and space.high in bounds
        ):
            return False
        return loss is not None and loss.target in (None, THETA) and loss.weight in (None, 1)

    def require_standard_squared_error(self, question: str) -> None:
        """Raise `UnsupportedError` for `question` unless the loss is (a − θ)² with real actions."""
        if not (self.is_standard and isinstance(self.definition, SquaredError)) or self.actions:
            raise UnsupportedError(
                f"on Θ = {self.model.parameters}, {question} is decided for squared_error() with "
                f"real actions, and no target or weight: use that, or {self.model.finite_remedy}"
            )

    @property
    def title(self) -> str:
        """The display name of the loss."""
        return self.definition.title if self.definition else "a function of (θ, action)"

    def build_blocks(self, model: BaseModel) -> list[Block]:
        sentence = f"The {self.objective.loss_name} is {self.title}"
        for name in ("target", "weight"):
            if (function := getattr(self.definition, name, None)) is not None:
                formula = function if isinstance(function, Polynomial) else "that was given"
                formula = "μ = E_θ[t(X)]" if isinstance(function, MeanFunction) else formula
                sentence += f", with the {name} {formula}"
        if self.action_dimension and self._estimation:
            sentence += ", summed over the coordinates"
        if actions := self.actions or self.action_bounds:
            return [f"{sentence}, and the actions are {actions}."]
        if self.definition and self.definition.kind == "kl":
            return [f"{sentence}, and every parameter is an action."]
        if self.action_dimension:
            return [f"{sentence}."]
        return [f"{sentence}, and every real number is an action."]

    def encode_certificate_data(self) -> dict[str, object]:
        if self.actions or (self.action_bounds and not self.is_standard):
            raise UnsupportedError(
                "on [0, 1], certificates are for real actions: omit the actions, or give the "
                "binomial finitely many thetas"
            )
        polynomials = {"target": self.target, "weight": self.weight}
        assert self._estimation  # Otherwise `target` has raised an error.
        coefficients = {
            name: list(map(format_exact_number, p.exact_coefficients))
            for name, p in polynomials.items()
        }
        return serialize_definition(self._estimation) | coefficients


def _restore_loss(loss_class: type[ContinuousLoss], state: bytes) -> ContinuousLoss:
    loss = object.__new__(loss_class)
    vars(loss).update(pickle.loads(state))
    return loss
