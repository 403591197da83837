"""Estimation losses, w(θ)·ρ(a − g(θ)), with the target g, the weight w and the penalty ρ."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.calls import flatten_value, is_sequence
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.formatting import (
    format_exact_number,
    format_exact_numbers,
    quote_value,
)
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import is_computed_float, read_numbers
from finitedecision.arithmetic.scalars import (
    convert_to_array,
    convert_to_exact_array,
    is_exact,
    make_constant_array,
)
from finitedecision.arithmetic.types import (
    BoolArray,
    IndexArray,
    Number,
    NumberArray,
    NumberLike,
    RawVector,
    Real,
    VectorLike,
)
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels, is_numeric_key
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.alignment import align_vector
from finitedecision.problem.functions import copy_argument, evaluate_function
from finitedecision.problem.losses.base import FiniteLoss, NamedLoss, read_actions
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.losses.vector import (
    VectorSquaredLoss,
    read_vector_actions,
    require_vector_support,
)
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import Marginal
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.arithmetic.closed_forms import Exact

type ParameterFunction = Callable[[Any], object] | VectorLike | NumberLike
"""A function of θ: a callable, a mapping, a sequence or a constant."""

_MAX_FLOAT_ACTION = 1e150  # The square of a larger error would overflow.


@dataclass(frozen=True, eq=False)
class EstimationLoss(NamedLoss):
    """The definition of an estimation loss. A subclass adds numeric fields and the penalty."""

    _: KW_ONLY
    target: ParameterFunction | None = None
    weight: ParameterFunction | None = None

    real_action_class: ClassVar[type[RealActionLoss] | None] = None
    """The class that solvers accept for real actions, or None if finitely many are required."""
    supports_vector_target: ClassVar[bool] = False
    """Whether a tuple-valued target gives the sum of the penalty over its coordinates."""

    def __post_init__(self) -> None:
        vars(self).update(target=copy_argument(self.target), weight=copy_argument(self.weight))

    @abstractmethod
    def compute_penalties(self, errors: Matrix) -> Matrix:
        """Compute ρ at each of `errors`, a − g(θ). An irrational penalty returns floats."""

    def find_bayes_action(self, marginal: Marginal) -> Real:
        """Return the action of least expected penalty, where the target has this `marginal`."""
        raise NotImplementedError

    def compute_expected_penalty(self, marginal: Marginal, action: Exact) -> Real:
        """Return E[ρ(`action` − g)], where the target g has this `marginal`. It may be +∞."""
        raise NotImplementedError

    @property
    def slopes(self) -> tuple[Fraction, Fraction] | None:
        """If ρ is piecewise linear, its magnitudes of slope below and above zero."""
        return None

    @property
    def constants(self) -> dict[str, Number]:
        """The fields that the subclass adds."""
        return {f.name: getattr(self, f.name) for f in fields(self) if not f.kw_only}

    def get_bound_class(self, has_actions: bool) -> type[FiniteLoss] | None:
        return None if has_actions else self.real_action_class

    def bind(self, model: Model, actions: object) -> FiniteLoss:
        if actions is None and self.real_action_class is None:
            raise UnsupportedError(f"{self.title} needs finitely many actions: pass actions=[…]")
        columns, is_vector = read_target_coordinates(self.target, model)
        weights = _read_weights(self.weight, model)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        definition = replace(
            self,
            target=None if self.target is None else [row if is_vector else row[0] for row in rows],
            weight=None if self.weight is None else weights.tolist(),
        )
        loss_class = self.real_action_class or RealActionLoss
        coordinates = tuple(loss_class(definition, targets, weights) for targets in columns)
        loss: RealActionLoss | VectorSquaredLoss = coordinates[0]
        if is_vector:
            require_vector_support(self)
            loss = VectorSquaredLoss(definition, coordinates)
        labels = None if actions is None else read_vector_actions(actions, loss.action_dimension)
        numbers = [*self.constants.values(), *flatten_value(labels or ())]
        has_float = any(map(is_computed_float, numbers)) and not model.force_exact
        if has_float or not all(map(is_exact, [weights, *columns])):
            loss = loss.convert_to_float_mode()
        if labels is None:
            return loss
        table = loss.restrict_actions(read_actions(model, labels))
        if table.exact:
            return table
        return table.convert_to_exact() if model.force_exact else table.convert_to_float_mode()


@dataclass(frozen=True, eq=False)
class RealActionLoss(FiniteLoss):
    """An estimation loss on finitely many parameters, with every real number as an action."""

    definition: EstimationLoss = field()  # Without field(), the base class supplies a default.
    targets: NumberArray
    weights: NumberArray

    actions = None
    category = "real actions"

    @property
    def estimation(self) -> Self:
        return self

    @property
    def exact(self) -> bool:
        return is_exact(self.targets)

    @property
    def title(self) -> str:
        """The display name of the loss."""
        return f"{'weighted ' if (self.weights != 1).any() else ''}{self.definition.title}"

    @property
    def slopes(self) -> Sequence[Number] | None:
        """The slopes of the definition, in the mode of the loss."""
        slopes = self.definition.slopes
        return slopes and convert_to_array(slopes, self.exact).tolist()

    def convert_to_float_mode(self) -> Self:
        return replace(
            self,
            targets=convert_to_array(self.targets, False),
            weights=convert_to_array(self.weights, False),
        )

    def convert_to_exact(self) -> Self:
        targets, weights = map(convert_to_exact_array, (self.targets, self.weights))
        return replace(self, targets=targets, weights=weights)

    def tabulate_losses(self, actions: NumberArray) -> Matrix:
        """Compute the losses of finitely many real `actions`."""
        row_count = len(self.targets)
        limits.require_within_limit(
            row_count * len(actions), limits.CELLS * 10, "entries of the loss table"
        )
        points, denominator = clear_denominators(np.concatenate([self.targets, actions]))
        if not self.exact and abs(points).max() > _MAX_FLOAT_ACTION:
            raise InputError(
                f"a target or an action exceeds {_MAX_FLOAT_ACTION:g}, which is too large for "
                "float mode: give exact input"
            )
        errors = points[None, row_count:] - points[:row_count, None]
        denominators = np.full(row_count, denominator, dtype=errors.dtype)
        penalties = self.definition.compute_penalties(Matrix(errors, denominators))
        if (self.weights == 1).all():
            return penalties
        return penalties.scale_rows(convert_to_array(self.weights, penalties.exact))

    def restrict_actions(self, actions: Labels) -> TableLoss:
        """Create the table of this loss on `actions`."""
        matrix = self.tabulate_losses(convert_to_array(map(Fraction, actions), self.exact))
        return TableLoss(actions, matrix, np.zeros(matrix.shape, bool), self.definition, self)

    def get_columns(self, rule: Rule, action_indices: IndexArray) -> tuple[Matrix, BoolArray]:
        losses = self.tabulate_losses(
            convert_to_array(map(rule.actions.__getitem__, action_indices), self.exact)
        )
        return losses, np.zeros(losses.shape, dtype=bool)

    def build_blocks(self, model: BaseModel) -> list[Block]:
        assert isinstance(model, Model)
        sentence = f"The loss is {self.title}, and every real number is an action."
        if (self.weights == 1).all() and model.parameters == self.targets.tolist():
            return [sentence]
        columns, names = (self.targets, self.weights), ["target g(θ)", "weight w(θ)"]
        return [sentence, Table("θ", model.parameters, names, lambda i, j: columns[j].item(i))]

    def encode_certificate_data(self) -> dict[str, object]:
        return {
            **serialize_definition(self.definition),
            "targets": format_exact_numbers(self.targets),
            "weights": format_exact_numbers(self.weights),
        }


def serialize_definition(definition: EstimationLoss) -> dict[str, object]:
    """Serialise the kind and the constants of `definition` for a certificate."""
    constants = {
        name: format_exact_number(Fraction(value)) for name, value in definition.constants.items()
    }
    return {"kind": definition.kind, **constants}


def _list_parameter_values(function: object, model: Model, name: str) -> RawVector:
    if callable(function):
        return evaluate_function(function, name, model.parameters)
    if isinstance(function, str) or not np.iterable(function):
        return [function] * len(model.parameters)
    return align_vector(function, model.parameters, name)


def _read_parameter_values(values: RawVector, model: Model, name: str) -> NumberArray:
    return read_numbers(
        values,
        lambda i: f"{name}, at the parameter {quote_value(model.parameters[i])}",
        exact=model.force_exact or None,
    )


def read_parameter_function(function: object, model: Model, name: str) -> NumberArray:
    """Evaluate a callable, a mapping, a sequence or a constant at each parameter of `model`."""
    return _read_parameter_values(_list_parameter_values(function, model, name), model, name)


def _list_targets(target: object, model: Model) -> RawVector:
    if target is not None:
        return _list_parameter_values(target, model, "the target")
    if model.parameters.is_default:
        raise InputError(
            "the parameters have the default labels 0, 1, …, so this would estimate the row "
            "number: give the model its parameters, or give a target"
        )
    if set(map(type, model.parameters.keys)) <= {int, Fraction}:
        return model.parameters.keys
    for label, key in zip(model.parameters, model.parameters.keys, strict=True):
        if not (is_numeric_key(key) or all(map(is_numeric_key, flatten_value(key)))):
            raise InputError(f"the parameter {quote_value(label)} is not a number: give a target")
    return model.parameters.keys


def read_target(target: object, model: Model) -> NumberArray:
    """Evaluate a scalar g(θ) at each parameter of `model`. A `target` of None means θ."""
    return _read_parameter_values(_list_targets(target, model), model, "the target")


def read_target_coordinates(target: object, model: Model) -> tuple[list[NumberArray], bool]:
    """Evaluate each coordinate of g(θ) by parameter; also return whether g(θ) is a tuple."""
    values = _list_targets(target, model)
    if not is_sequence(values[0]):
        return [_read_parameter_values(values, model, "the target")], False
    rows = list(map(flatten_value, values))
    if not rows[0] or len(set(map(len, rows))) > 1:
        raise InputError("the target must have the same number of coordinates at every parameter")
    columns = zip(*rows, strict=True)
    return [_read_parameter_values(column, model, "the target") for column in columns], True


def _read_weights(weight: object, model: Model) -> NumberArray:
    if weight is None:
        return make_constant_array(len(model.parameters), 1, True)
    weights = read_parameter_function(weight, model, "the weight")
    if weights.min() < 0:
        label = quote_value(model.parameters[int(weights.argmin())])
        raise InputError(f"the weight is negative at the parameter {label}")
    return weights
