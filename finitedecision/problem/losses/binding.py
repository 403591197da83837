"""Reading a named loss, or a function of (θ, action), for a model with a continuous Θ."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.calls import call_function, flatten_value, is_sequence
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.polynomials import Polynomial, read_polynomial
from finitedecision.containers.labels import Labels
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Interval, Region
from finitedecision.errors import InputError, LimitError, UnsupportedError
from finitedecision.polynomials.curves import convert_to_curve
from finitedecision.polynomials.multivariate import convert_to_univariate, get_ring
from finitedecision.polynomials.partitions import refine_partitions
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.tracing import TracedPiece, trace_function
from finitedecision.problem.losses.base import NamedLoss
from finitedecision.problem.losses.continuous import ContinuousLoss
from finitedecision.problem.losses.estimation import EstimationLoss, ParameterFunction
from finitedecision.problem.losses.objective import Objective
from finitedecision.problem.losses.pieces import EstimationPiece
from finitedecision.problem.losses.polynomial import (
    PolynomialEstimationLoss,
    PolynomialFunctionLoss,
    PolynomialLoss,
    PolynomialTableLoss,
)
from finitedecision.problem.losses.recognition import recognize_estimation_loss
from finitedecision.problem.losses.vector import read_vector_actions, require_vector_support
from finitedecision.problem.losses.zero_one import ZeroOneLoss
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.models.families.exponential_family import ExponentialFamily
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.spaces import PolytopeSpace
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial


def _compute_zero_one_loss(theta: object, action: object) -> bool:
    return flatten_value(theta) != flatten_value(action)


def _require_function(function: ParameterFunction | None, name: str) -> None:
    if np.iterable(function) and not (callable(function) or isinstance(function, str)):
        raise InputError(f"on a continuous Θ, {name} must be a function of θ or a constant")


def _convert_to_polynomial(
    function: ParameterFunction | None, name: str
) -> ParameterFunction | None:
    """Convert a target or a weight to a polynomial in a scalar θ, if it is one."""
    try:
        return None if function is None else read_polynomial(function, name)
    except UnsupportedError:
        return function


def _simplify_function(
    function: ParameterFunction | None, pieces: list[TracedPiece]
) -> ParameterFunction | None:
    """Return a target or a weight of a scalar θ as a polynomial, if its `pieces` are one."""
    value = pieces[0].value
    if function is None or len(pieces) > 1 or isinstance(value, tuple) or not value.is_polynomial:
        return function
    return convert_to_univariate(value.numerator).copy_with_mode(value.exact)


def _require_nonnegative_weight(weight: PiecewisePolynomial) -> None:
    if weight == 0:
        raise InputError("the weight is zero at every θ")
    if negative_region := weight.where(-1):
        raise InputError(f"the weight is negative for θ in {negative_region}")


def _validate_weight(space: PolytopeSpace, pieces: list[EstimationPiece]) -> None:
    if all(piece.weight.numerator.is_one() for piece in pieces):
        return
    if isinstance(space, Region):
        _require_nonnegative_weight(convert_to_curve((p.cell, p.weight) for p in pieces))
        return
    if not any(piece.weight for piece in pieces):
        raise InputError("the weight is zero at every θ")
    for cell, _, weight in pieces:
        point = decide_nonnegative_polynomial(weight.numerator, cell).violating_point
        if point is not None:
            theta = space.convert_coordinates(point)
            raise InputError(f"the weight is negative at θ = {quote_value(theta)}")


def _trace_parameter_function(
    space: PolytopeSpace, function: object, name: str
) -> list[TracedPiece]:
    if type(function) is int:
        return [TracedPiece(space.cell, RationalFunction.from_constant(function, space.dimension))]
    callback = function if callable(function) else lambda _: function
    return trace_function(callback, space.cell, space.convert_coordinates, name)


def trace_target(space: PolytopeSpace, target: object) -> list[TracedPiece]:
    """Return the pieces of g(θ), each with the same number of coordinates. None means θ."""
    if target is None and isinstance(space, Region):
        return [TracedPiece(space.cell, RationalFunction.from_polynomial(get_ring(1).gen(0)))]
    function = (lambda theta: theta) if target is None else target
    pieces = _trace_parameter_function(space, function, "the target")
    if len({(type(piece.value), len(piece.components)) for piece in pieces}) > 1:
        raise InputError("the target must have the same number of coordinates at every θ")
    if not pieces[0].components:
        raise InputError("the target has no coordinates")
    return pieces


def _count_target_coordinates(space: PolytopeSpace, target: object) -> int | None:
    """Return the number of scalars in g(θ), or None if it is not a tuple. The default is θ."""
    value: object = space.convert_coordinates([Fraction(0)] * space.dimension)
    if target is not None:
        try:
            theta = space.convert_coordinates(space.cell.interior_point)
            value = call_function(target, theta) if callable(target) else target
        except Exception:  # Tracing reports the error.
            return None
    return len(flatten_value(value)) if is_sequence(value) else None


def _bind_estimation_loss(
    model: PolynomialModel, definition: EstimationLoss, bounds: Interval | None
) -> PolynomialEstimationLoss:
    space = model.parameters
    has_floats = any(map(is_computed_float, [*definition.constants.values(), *(bounds or ())]))
    loss = PolynomialEstimationLoss(
        model, None, definition=definition, action_bounds=bounds, has_floats=has_floats
    )
    loss = replace(loss, action_dimension=_count_target_coordinates(space, definition.target))
    try:
        if loss.action_dimension:
            require_vector_support(definition)
    except UnsupportedError as error:
        return replace(loss, refusal=error)
    try:
        targets = trace_target(space, definition.target)
        weight = 1 if definition.weight is None else definition.weight
        weights = _trace_parameter_function(space, weight, "the weight")
        partitions = ([(piece.cell, piece) for piece in trace] for trace in (targets, weights))
        pieces = [
            EstimationPiece(cell, g.components, w.get_scalar("the weight"))
            for cell, (g, w) in refine_partitions(space.cell, partitions, "the loss")
        ]
        _validate_weight(space, pieces)
    except (UnsupportedError, LimitError) as error:
        return replace(loss, refusal=loss.add_finite_remedy(error))
    if isinstance(space, Region):
        target = _simplify_function(definition.target, targets)
        definition = replace(
            definition, target=target, weight=_simplify_function(definition.weight, weights)
        )
        loss = replace(loss, definition=definition)
    has_floats |= not all(piece.exact for piece in targets + weights)
    dimension = len(targets[0].value) if isinstance(targets[0].value, tuple) else None
    return replace(
        loss, traced_pieces=tuple(pieces), has_floats=has_floats, action_dimension=dimension
    )


def _bind_polynomial_loss(
    model: PolynomialModel, loss: object, actions: object, objective: Objective
) -> PolynomialLoss:
    space, bounds = model.parameters, actions if isinstance(actions, Interval) else None
    has_finite_actions = actions is not None and bounds is None
    if isinstance(loss, EstimationLoss):
        estimation = _bind_estimation_loss(model, loss, bounds)
        if not has_finite_actions:
            return estimation
        labels = read_vector_actions(actions, estimation.action_dimension)
        has_floats = any(map(is_computed_float, flatten_value(labels.keys)))
        return estimation.convert_to_class(
            PolynomialTableLoss,
            actions=labels,
            has_floats=estimation.has_floats or has_floats,
            real_action_loss=estimation,
        )
    has_floats = any(map(is_computed_float, bounds or ()))
    base = PolynomialFunctionLoss(
        model, None, objective=objective, action_bounds=bounds, has_floats=has_floats
    )
    if isinstance(loss, NamedLoss):
        dimension = _count_target_coordinates(space, None)
        base = replace(base, definition=loss, action_dimension=dimension)
        if isinstance(loss, ZeroOneLoss):
            base = replace(base, function=_compute_zero_one_loss)
        else:
            reason = f"{loss.title} is not supported on Θ = {space}: use squared error"
            base = replace(base, refusal=base.add_finite_remedy(UnsupportedError(reason)))
        if not has_finite_actions:
            return base
        return base.restrict_actions(read_vector_actions(actions, dimension))
    assert callable(loss)
    if actions is None:
        raise InputError(
            "a loss that is a function of (θ, action) needs actions=[…] or "
            "actions=Interval(low, high)"
        )
    base = replace(base, function=objective.convert_to_loss(loss))
    if has_finite_actions:
        return base.restrict_actions(Labels.from_input(actions, "action"))
    if recognized_loss := recognize_estimation_loss(base):
        return recognized_loss
    return replace(base, has_floats=base.restrict_to_one_action().has_floats)


def _bind_vector_family_loss(model: ExponentialFamily, loss: NamedLoss) -> ContinuousLoss:
    value: object = (Fraction(1),) * model.partition.dimension
    if isinstance(loss, EstimationLoss) and loss.target is not None:
        value = call_function(loss.target, value) if callable(loss.target) else loss.target
    dimension = len(flatten_value(value)) if is_sequence(value) else None
    return ContinuousLoss(model, None, loss, action_dimension=dimension)


def bind_continuous_loss(
    model: ContinuousModel, loss: object, actions: object, objective: Objective
) -> ContinuousLoss:
    """Read a named loss, or a function of (θ, action), for a model with a continuous Θ."""
    if not (callable(loss) or (isinstance(loss, NamedLoss) and loss.supports_continuous)):
        name = loss.title if isinstance(loss, NamedLoss) else "a table"
        raise UnsupportedError(f"{name} needs a finite parameter space: {model.finite_remedy}")
    if isinstance(loss, EstimationLoss):
        _require_function(loss.target, "the target")
        _require_function(loss.weight, "the weight")
    if isinstance(model, PolynomialModel):
        bound_loss = _bind_polynomial_loss(model, loss, actions, objective)
        if bound_loss.action_bounds and bound_loss.action_dimension:
            raise InputError(
                f"the estimate has {bound_loss.action_dimension} coordinates, so the actions "
                "cannot be an interval: omit actions=, or list finitely many tuples"
            )
        return bound_loss
    if actions is not None or not isinstance(loss, NamedLoss):
        raise UnsupportedError(
            "this model takes a named loss with real actions: use one without actions=, or "
            f"{model.finite_remedy}"
        )
    if isinstance(model, ExponentialFamily):
        if isinstance(loss, EstimationLoss) and model.is_mean_function(loss.target):
            loss = replace(loss, target=model.compute_mean)
        if model.is_vector:
            return _bind_vector_family_loss(model, loss)
    if not isinstance(loss, EstimationLoss):
        return ContinuousLoss(model, None, loss)
    target = _convert_to_polynomial(loss.target, "the target")
    loss = replace(loss, target=target, weight=_convert_to_polynomial(loss.weight, "the weight"))
    if isinstance(loss.weight, Polynomial) and isinstance(domain := model.parameters, Region):
        _require_nonnegative_weight(PiecewisePolynomial.from_polynomial(domain, loss.weight, True))
    polynomials = (p for p in (loss.target, loss.weight) if isinstance(p, Polynomial))
    has_floats = any(map(is_computed_float, loss.constants.values()))
    return ContinuousLoss(
        model, None, loss, has_floats=has_floats or not all(p.exact for p in polynomials)
    )
