"""Recognition of a function of (θ, action) that is weighted squared, absolute or quantile loss.

The function is traced in both arguments, with the action as the last coordinate. A candidate is
accepted only if it equals every piece identically.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from finitedecision.arithmetic.calls import UserFunction
from finitedecision.arithmetic.literals import convert_literals
from finitedecision.arithmetic.polynomials import THETA, Polynomial
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.containers.labels import is_numeric_key
from finitedecision.containers.regions import Interval, Region
from finitedecision.errors import FiniteDecisionError, UnsupportedError
from finitedecision.polynomials.branches import restrict_to_affine_hull
from finitedecision.polynomials.cells import Cell, make_axis_bound
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    convert_to_univariate,
    embed_polynomial,
    get_ring,
)
from finitedecision.polynomials.partitions import intersect_cells, refine_partitions
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.tracing import trace_function
from finitedecision.problem.losses.base import list_finite_endpoints
from finitedecision.problem.losses.estimation import EstimationLoss, ParameterFunction
from finitedecision.problem.losses.objective import Objective
from finitedecision.problem.losses.pieces import EstimationPiece
from finitedecision.problem.losses.piecewise_linear import AbsoluteError, QuantileLoss
from finitedecision.problem.losses.polynomial import (
    PolynomialEstimationLoss,
    PolynomialFunctionLoss,
)
from finitedecision.problem.losses.squared import SquaredError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.spaces import PolytopeSpace
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial

type JointPieces = Sequence[tuple[Cell, RationalFunction]]
type _Match = tuple[EstimationLoss, list[EstimationPiece]]


def collect_action_powers(value: RationalFunction, degree: int) -> list[RationalFunction] | None:
    """Return the coefficients of a⁰ to a^`degree`, or None unless `value` is such a polynomial."""
    if value.denominator.degrees()[-1] > 0 or value.numerator.degrees()[-1] > degree:
        return None
    ring = get_ring(value.numerator.context().nvars() - 1)

    def extract_coefficient(polynomial: MultiPolynomial, power: int) -> MultiPolynomial:
        return ring.from_dict({e[:-1]: c for e, c in polynomial.terms() if e[-1] == power})

    denominator = extract_coefficient(value.denominator, 0)
    numerators = (extract_coefficient(value.numerator, power) for power in range(degree + 1))
    return [RationalFunction.from_ratio(numerator, denominator) for numerator in numerators]


def _match_squared_error(domain: Cell, actions: Cell, pieces: JointPieces) -> _Match | None:
    """Match w·(a − g)², with one weight and one target between the conditions on θ alone."""
    conditions = dict.fromkeys(
        h._replace(coefficients=h.coefficients[:-1])
        for cell, _ in pieces
        for h in cell.half_spaces
        if not h.coefficients[-1]
    )
    partitions = (
        [(cell, None) for side in (h, h.negate()) if (cell := domain.intersect([side]))]
        for h in conditions
    )
    two, matches = RationalFunction.from_constant(2, domain.dimension), []
    for cell, _ in refine_partitions(domain, partitions, "the loss"):
        cylinder = cell.multiply(actions)
        value, *others = (v for joint_cell, v in pieces if intersect_cells(cylinder, joint_cell))
        coefficients = collect_action_powers(value, 2)
        if not coefficients or any(other - value for other in others):
            return None
        constant, linear, weight = coefficients
        target = -linear / (two * weight) if weight else weight
        if constant - weight * target**2 or linear + two * weight * target:
            return None
        if not target.is_polynomial:  # Its poles, where the weight is 0, must be outside the cell.
            denominator = target.orient(cell.interior_point).denominator
            if not decide_nonnegative_polynomial(denominator, cell, strict=True).holds:
                return None
        target, weight = (f.orient(cell.interior_point) for f in (target, weight))
        matches.append(EstimationPiece(cell, (target,), weight))
    return SquaredError(), matches


def _match_quantile_loss(domain: Cell, pieces: JointPieces) -> _Match | None:
    """Match w·max(q·(g − a), (1 − q)·(a − g)), with one weight and one affine target."""
    dimension = domain.dimension + 1
    values = (value for cell, value in pieces if cell.affine_dimension > domain.affine_dimension)
    coefficients = collect_action_powers(next(values, pieces[0][1]), 1)
    if not (coefficients and coefficients[1]):
        return None
    target = -coefficients[0] / coefficients[1]
    if not target.is_polynomial or target.numerator.total_degree() > 1:
        return None
    error = RationalFunction.from_polynomial(
        get_ring(dimension).gens()[-1] - embed_polynomial(target.numerator, 0, dimension)
    )
    slopes: dict[bool, RationalFunction] = {}
    for cell, value in sorted(pieces, key=lambda piece: -piece[0].affine_dimension):
        errors = list(map(error.evaluate, cell.vertices))
        slope = slopes.setdefault(max(errors) > 0, value / error)
        residual = restrict_to_affine_hull((value - slope * error).numerator, cell)
        if min(errors) < 0 < max(errors) or not residual.is_zero():
            return None
    sides = [collect_action_powers(slopes[side], 0) for side in (False, True) if side in slopes]
    if len(sides) < 2 or not (sides[0] and sides[1] and (weight := sides[1][0] - sides[0][0])):
        return None
    if not (level_function := -sides[0][0] / weight).is_constant:
        return None
    level = level_function.evaluate(domain.interior_point)
    if not 0 < level < 1:
        return None
    is_absolute = 2 * level == 1
    weight = (sides[1][0] if is_absolute else weight).orient(domain.interior_point)
    definition = AbsoluteError() if is_absolute else QuantileLoss(level)
    return definition, [EstimationPiece(domain, (target,), weight)]


def _evaluate_pieces(space: PolytopeSpace, pieces: JointPieces, theta: object) -> Fraction:
    point = space.read_coordinates(theta, "θ")
    return next(value for cell, value in pieces if cell.contains(point)).evaluate(point)


def _convert_to_argument(
    space: PolytopeSpace, pieces: JointPieces, default: Polynomial
) -> ParameterFunction | None:
    """Return `pieces` as the target or the weight of a definition, or None for `default`."""
    value = pieces[0][1]
    if len(pieces) > 1 or not (value.is_polynomial and isinstance(space, Region)):
        return partial(_evaluate_pieces, space, pieces)
    polynomial = convert_to_univariate(value.numerator)
    return None if polynomial == default else polynomial


def trace_joint_function(
    function: Callable[[object, object], object],
    domain: Cell,
    make_argument: Callable[[Sequence[object]], object],
    bounds: Interval,
) -> tuple[Cell, JointPieces]:
    """Return the cell of `bounds`, and the pieces of `function` on `domain` times that cell."""
    if len(endpoints := list_finite_endpoints(bounds)) < 2:
        raise UnsupportedError(
            f"a function of (θ, action) is traced only on a bounded interval, not on {bounds}: "
            "give actions=Interval(low, high) with finite endpoints"
        )
    low, high = endpoints
    sides = (low, 1, not bounds.includes_low), (high, -1, not bounds.includes_high)
    actions = Cell.from_half_spaces((low,), [make_axis_bound(1, 0, *side) for side in sides])
    trace = trace_function(
        lambda pair: function(*pair),
        domain.multiply(actions),
        lambda coordinates: (make_argument(coordinates[:-1]), coordinates[-1]),
        "the loss, as a function of θ and the action,",
    )
    return actions, [(piece.cell, piece.get_scalar("the loss")) for piece in trace]


def _match_function(
    function: Callable[[object, object], object],
    domain: Cell,
    make_argument: Callable[[Sequence[object]], object],
    bounds: Interval,
) -> tuple[EstimationLoss, list[EstimationPiece], bool] | None:
    """Match `function` on `domain` times `bounds`. Also return whether it is exact."""
    try:
        actions, pieces = trace_joint_function(function, domain, make_argument, bounds)
        match = _match_squared_error(domain, actions, pieces) or _match_quantile_loss(
            domain, pieces
        )
        if match is None or not all(
            weight.numerator.is_one() or decide_nonnegative_polynomial(weight.numerator, cell).holds
            for cell, _, weight in match[1]
        ):
            return None
    except FiniteDecisionError:
        return None
    return *match, all(value.exact for _, value in pieces)


def _get_first(first: object, _: object) -> object:
    return first


def recognize_finite_loss(
    model: Model, function: UserFunction, bounds: Interval, objective: Objective
) -> EstimationLoss | None:
    """Return the definition that equals `function` at each parameter and each action in `bounds`.

    The actions are extended to both sides, so that a target at an endpoint shows both slopes.
    """
    exact_function = convert_literals(objective.convert_to_loss(function))
    if len(endpoints := list_finite_endpoints(bounds)) < 2:
        return None
    low, high = endpoints
    labels = [x for x in model.parameters.keys if is_numeric_key(x)]
    actions = Interval(math.floor(min([low, *labels])) - 1, math.ceil(max([high, *labels])) + 1)
    unused_axis, point = Cell.from_box([(0, 1)]), (Fraction(0),)
    definitions, targets, weights = [], [], []
    for theta in model.parameters.arguments:
        match = _match_function(exact_function, unused_axis, partial(_get_first, theta), actions)
        if match is None:
            return None
        definition, ((_, (target,), weight),), exact = match
        if weight:
            definitions.append(definition)
        targets.append(round_to_mode(target.evaluate(point), exact))
        weights.append(round_to_mode(weight.evaluate(point), exact))
    if len({(definition.kind, definition.slopes) for definition in definitions}) != 1:
        return None
    return replace(definitions[0], target=targets, weight=weights)


def recognize_estimation_loss(loss: PolynomialFunctionLoss) -> PolynomialEstimationLoss | None:
    """Return `loss`, whose actions are an interval, as an estimation loss if it is one."""
    space, bounds = loss.model.parameters, loss.action_bounds
    assert bounds and loss.function
    function = convert_literals(loss.function)
    match = _match_function(function, space.cell, space.convert_coordinates, bounds)
    if match is None or not any(piece.weight for piece in match[1]):
        return None
    definition, pieces, exact = match
    definition = replace(
        definition,
        target=_convert_to_argument(space, [(p.cell, p.targets[0]) for p in pieces], THETA),
        weight=_convert_to_argument(space, [(p.cell, p.weight) for p in pieces], Polynomial([1])),
    )
    return loss.convert_to_class(
        PolynomialEstimationLoss,
        definition=definition,
        has_floats=loss.has_floats or not exact,
        traced_pieces=tuple(pieces),
    )
