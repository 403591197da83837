"""A decision problem: a model, a loss and the actions."""

from collections.abc import Callable, Sequence
from functools import cached_property
from types import FunctionType
from typing import Any, Protocol, Self, TypeGuard, overload

from finitedecision.arithmetic.formatting import format_label_text, quote_value
from finitedecision.arithmetic.precision import Precision, track_precision
from finitedecision.arithmetic.types import LabelsLike, TableLike
from finitedecision.containers.base import Block, Displayable
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.losses.base import FiniteLoss, Loss, NamedLoss, list_finite_endpoints
from finitedecision.problem.losses.continuous import ContinuousLoss
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.interval import bind_interval_loss
from finitedecision.problem.losses.objective import MAXIMIZE_UTILITY, MINIMIZE_LOSS, Objective
from finitedecision.problem.losses.polynomial import PolynomialLoss
from finitedecision.problem.losses.table import TableLoss, read_table_loss
from finitedecision.problem.models.base import BaseModel, HasMode
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule, read_linear_rule
from finitedecision.problem.rules.parsing import RuleLike, read_rule, require_actions_within_bounds
lazy from finitedecision.problem.losses.binding import bind_continuous_loss
lazy from finitedecision.problem.rules.vector import read_vector_rule
lazy from finitedecision.problem.sign_proofs import encode_sign_proofs

type LossTable = TableLike | Callable[[Any, Any], object]
"""A table, or a function of (θ, action)."""


class _HasModel[M](Protocol):
    @property
    def model(self) -> M: ...


class _HasParameters[P](Protocol):
    @property
    def parameters(self) -> P: ...


class _HasOutcomes[X](Protocol):
    @property
    def outcomes(self) -> X: ...


class Problem[M: BaseModel = BaseModel, L: Loss = Loss](Displayable):
    """A model with a loss to minimise, or with a utility to maximise.

    Parameters
    ----------
    model : Model, family or Problem
        The distribution of the data under each parameter.
    loss : table, callable or named loss, optional
        A row for each parameter and a column for each action, or a function of (θ, action).
    actions : sequence or Interval, optional
        The actions. Without them, an estimation loss ranges over all real numbers.
    utility : table or callable, optional
        The alternative to `loss`. The loss is then its negative.

    Raises
    ------
    InputError
        If the loss does not match the model, or both or neither of `loss` and `utility` are given.
    UnsupportedError
        If a model with a continuous Θ does not support the loss or the actions.

    Examples
    --------
    >>> import finitedecision as fd
    >>> model = fd.Model([[0.9, 0.1], [0.2, 0.8]], ["well", "ill"], ["-", "+"])
    >>> problem = fd.Problem(model, [[0, 1], [10, 2]], actions=["wait", "treat"])
    >>> fd.risk(problem, {"-": "wait", "+": "treat"})
    Vector({well: 1/10, ill: 18/5})
    """

    _model: M
    _loss: L

    @overload
    def __init__[N: PolynomialModel](
        self: Problem[N, PolynomialLoss],
        model: N | Problem[N, Loss],
        loss: LossTable | NamedLoss | None = None,
        actions: LabelsLike | None = None,
        *,
        utility: LossTable | None = None,
    ) -> None: ...

    @overload
    def __init__[N: ContinuousModel](
        self: Problem[N, ContinuousLoss],
        model: N | Problem[N, Loss],
        loss: LossTable | NamedLoss | None = None,
        actions: LabelsLike | None = None,
        *,
        utility: LossTable | None = None,
    ) -> None: ...

    @overload
    def __init__(
        self: Problem[Model, FiniteLoss],
        model: Model | Problem[Model, Loss],
        loss: LossTable | NamedLoss | None = None,
        actions: LabelsLike | None = None,
        *,
        utility: LossTable | None = None,
    ) -> None: ...

    @overload
    def __init__(
        self: Problem[BaseModel, Loss],
        model: BaseModel | Problem,
        loss: object = None,
        actions: object = None,
        *,
        utility: object = None,
    ) -> None: ...

    @track_precision
    def __init__(
        self, model: object, loss: object = None, actions: object = None, *, utility: object = None
    ) -> None:
        if (loss is None) == (utility is None):
            raise InputError("a Problem needs either a loss to minimise or a utility to maximise")
        if isinstance(utility, NamedLoss):
            raise InputError("utility= got a named loss, which is minimised: pass it as the loss")
        model = get_model(model)
        objective = MINIMIZE_LOSS if utility is None else MAXIMIZE_UTILITY
        self._set_components(
            model, _bind_loss(model, loss if utility is None else utility, actions, objective)
        )

    def _set_components(self, model: BaseModel, loss: Loss) -> None:
        model = model.match_mode(loss)
        self._set_attributes(_model=model, _loss=loss, precision=model.precision)

    def _set_precision(self, precision: Precision) -> None:
        self._set_attributes(precision=precision, _model=self._model.attach_precision(precision))

    @staticmethod
    def from_parts[N: BaseModel, K: Loss](model: N, loss: K) -> Problem[N, K]:
        """Pair `model` with a `loss` that is already bound to its parameters."""
        problem: Problem[N, K] = Problem.__new__(Problem)
        problem._set_components(model, loss)
        return problem

    @property
    def model(self) -> M:
        """The model."""
        return self._model

    @property
    def loss(self) -> L:
        """The loss, bound to the model."""
        return self._loss

    @property
    def parameters[P](self: _HasModel[_HasParameters[P]]) -> P:
        """The parameter space Θ."""
        return self.model.parameters

    @property
    def outcomes[X](self: _HasModel[_HasOutcomes[X]]) -> X:
        """The outcomes of the model."""
        return self.model.outcomes

    @property
    def actions(self) -> Labels | None:
        """The actions, or None for all real numbers."""
        return self._loss.actions

    @property
    def exact(self) -> bool:
        """Whether the problem contains no computed float."""
        return self._model.exact

    @property
    def objective(self) -> Objective:
        """Whether results are displayed as losses or as utilities."""
        return self._loss.objective

    @property
    def tolerance(self) -> float:
        """The relative tolerance of float mode."""
        return self.precision.tolerance

    @overload
    def rule(  # type: ignore[overload-overlap]
        self: Problem[SampleMeanModel, Loss], rule: RuleLike, context: str = ...
    ) -> LinearRule: ...

    @overload
    def rule(self, rule: RuleLike, context: str = ...) -> Rule: ...

    @track_precision
    def rule(self, rule: RuleLike, context: str = "the rule") -> Rule | LinearRule:
        """Read `rule`, which is a sequence, a mapping, a function or a `Rule`, for this problem."""
        model, actions = self._model, self.actions
        if isinstance(model, SampleMeanModel):
            return read_linear_rule(rule, context, model.force_exact)
        assert model.outcomes is not None
        if actions is None and (dimension := self._loss.action_dimension):
            coordinates = Labels.from_count(dimension, "coordinate")
            return read_vector_rule(rule, model.outcomes, coordinates, model.force_exact, context)
        parsed_rule = read_rule(
            rule,
            model.outcomes,
            actions,
            has_real_actions=actions is None,
            force_exact=model.force_exact,
            context=context,
        )
        if self._loss.action_bounds:
            require_actions_within_bounds(parsed_rule, self._loss.action_bounds, context)
        return parsed_rule

    def restrict_to_points(self: PolynomialProblem, points: Sequence[Point]) -> FiniteProblem:
        """Return the problem on the distinct `points`, which are coordinates of parameters.

        Real actions are not restricted to `loss.action_bounds` there.
        """
        model = self.model.restrict_to_points(
            list(map(self.parameters.convert_coordinates, points))
        )
        loss = self.loss.restrict_to_points(model, points)
        loss = loss if model.exact else loss.convert_to_float_mode()
        return Problem.from_parts(model, loss).attach_precision(self)

    @cached_property
    def _float_problem(self) -> Self:
        problem = object.__new__(type(self))
        problem._set_components(self._model, self._loss.convert_to_float_mode())
        return problem

    def match_mode(self, *inputs: HasMode) -> Self:
        """Return this problem at the precision of `inputs`, in float mode if any of them is."""
        problem = self._float_problem if self.exact and not all(i.exact for i in inputs) else self
        return problem.attach_precision(self, *inputs)

    def build_blocks(self) -> list[Block]:
        return [*self._model.build_blocks(), *self._loss.build_blocks(self._model)]

    def encode_certificate_data(self) -> dict[str, object]:
        """Serialise the problem for a certificate."""
        model_data = self._model.encode_certificate_data()
        if "space" in model_data and is_polynomial(self):
            return self.encode_polynomial_data()
        loss = self._loss.encode_certificate_data()
        actions = {"actions": list(map(format_label_text, self.actions))} if self.actions else {}
        return {**model_data, **actions, "loss": loss}

    def encode_polynomial_data(self: PolynomialProblem) -> dict[str, object]:
        """Serialise the problem for a certificate that states Θ and the polynomials."""
        actions = {"actions": list(map(format_label_text, self.actions))} if self.actions else {}
        loss, signs = self.loss.encode_polynomial_data(), encode_sign_proofs(self.model, self.loss)
        return {**self.model.encode_polynomial_data(), **actions, "loss": loss, **signs}


type FiniteProblem = Problem[Model, FiniteLoss]
type TableProblem = Problem[Model, TableLoss]
type RealActionProblem = Problem[Model, RealActionLoss]
type ContinuousProblem = Problem[ContinuousModel, ContinuousLoss]
type PolynomialProblem = Problem[PolynomialModel, PolynomialLoss]


def has_finite_loss[K: FiniteLoss](
    problem: Problem, loss_class: type[K]
) -> TypeGuard[Problem[Model, K]]:
    """Test the class of the loss of `problem`, and narrow its type."""
    return isinstance(problem.loss, loss_class)


def is_continuous(problem: Problem) -> TypeGuard[ContinuousProblem]:
    """Test whether `problem` has a continuous Θ, and narrow its type."""
    return isinstance(problem.loss, ContinuousLoss)


def is_polynomial(problem: Problem) -> TypeGuard[PolynomialProblem]:
    """Test whether the likelihood of `problem` is a polynomial in θ, and narrow its type."""
    return isinstance(problem.loss, PolynomialLoss)


def get_model(subject: object) -> BaseModel:
    """Return `subject` if it is a model, or its model if it is a problem."""
    model = subject.model if isinstance(subject, Problem) else subject
    if not isinstance(model, BaseModel):
        raise InputError(f"expected a Model or a Problem, not {quote_value(subject)}")
    return model


def _bind_loss(model: BaseModel, loss: object, actions: object, objective: Objective) -> Loss:
    if isinstance(loss, FunctionType) and (loss.__module__ or "").startswith(
        f"{__package__}.losses."
    ):
        raise InputError(f"a named loss must be called: write {loss.__name__}(…)")
    if isinstance(actions, Interval):
        list_finite_endpoints(actions)  # This raises an error for an irrational endpoint.
    if isinstance(model, ContinuousModel):
        return bind_continuous_loss(model, loss, actions, objective)
    assert isinstance(model, Model)
    bound_loss: FiniteLoss
    if isinstance(actions, Interval):
        bound_loss = bind_interval_loss(model, loss, actions, objective)
    elif isinstance(loss, NamedLoss):
        bound_loss = loss.bind(model, actions)
    else:
        bound_loss = read_table_loss(model, loss, actions, objective)
    return bound_loss if model.exact else bound_loss.convert_to_float_mode()
