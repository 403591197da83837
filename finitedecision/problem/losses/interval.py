"""An estimation loss on a finite Θ whose real actions are restricted to an interval."""

from dataclasses import dataclass, field, replace
from typing import Self

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray, Real
from finitedecision.containers.base import Block
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.losses.base import FiniteLoss
from finitedecision.problem.losses.estimation import EstimationLoss, RealActionLoss
from finitedecision.problem.losses.objective import MINIMIZE_LOSS, Objective
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.problem.losses.recognition import recognize_finite_loss


@dataclass(frozen=True, eq=False)
class IntervalActionLoss(FiniteLoss):
    """`unbounded` with the actions `action_bounds`. A solver must accept this class by name."""

    unbounded: RealActionLoss
    action_bounds: Interval = field()  # Without field(), the base class supplies a default.
    objective: Objective = MINIMIZE_LOSS

    actions = None
    category = "actions in an interval"

    def __post_init__(self) -> None:
        vars(self)["definition"] = self.unbounded.definition

    @property
    def estimation(self) -> RealActionLoss:
        return self.unbounded

    @property
    def exact(self) -> bool:
        return self.unbounded.exact

    def convert_to_float_mode(self) -> Self:
        return replace(self, unbounded=self.unbounded.convert_to_float_mode())

    def convert_to_exact(self) -> Self:
        return replace(self, unbounded=self.unbounded.convert_to_exact())

    def clip_rule(self, rule: Rule) -> Rule:
        """Move each action of a non-randomised `rule` outside the bounds to the nearest target."""
        low, high = min(targets := self.unbounded.targets.tolist()), max(targets)
        actions = [a if a in self.action_bounds else min(max(a, low), high) for a in rule]
        return Rule.from_real_actions(rule.outcomes, actions)

    def get_columns(self, rule: Rule, action_indices: IndexArray) -> tuple[Matrix, BoolArray]:
        return self.unbounded.get_columns(rule, action_indices)

    def compute_bayes_risk(self, likelihood: Matrix, rule: Rule, prior: NumberArray) -> Real:
        return self.unbounded.compute_bayes_risk(likelihood, rule, prior)

    def build_blocks(self, model: BaseModel) -> list[Block]:
        sentence = f"The loss is {self.unbounded.title}, and the actions are {self.action_bounds}."
        return [sentence, *self.unbounded.build_blocks(model)[1:]]

    def encode_certificate_data(self) -> dict[str, object]:
        raise UnsupportedError(
            "on a finite Θ, an interval of actions has no certificate: omit actions=, or list "
            "finitely many"
        )


def bind_interval_loss(
    model: Model, loss: object, bounds: Interval, objective: Objective
) -> IntervalActionLoss:
    """Bind a named `loss` or a function to `model`, with the real actions in `bounds`."""
    definition = recognize_finite_loss(model, loss, bounds, objective) if callable(loss) else loss
    if not (isinstance(definition, EstimationLoss) and definition.real_action_class):
        raise UnsupportedError(
            "on a finite Θ, an interval of actions needs squared error, absolute error or quantile "
            "loss: use one of those, or list finitely many actions, for example with grid()"
        )
    unbounded = definition.bind(model, None)
    if not isinstance(unbounded, RealActionLoss):
        raise InputError("the target is a tuple, so the actions cannot be an interval")
    bound_loss = IntervalActionLoss(unbounded, bounds, objective)
    has_floats = any(map(is_computed_float, bounds)) and not model.force_exact
    return bound_loss.convert_to_float_mode() if has_floats else bound_loss
