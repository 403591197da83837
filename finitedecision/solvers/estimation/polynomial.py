"""Unbiased estimators for a polynomial likelihood on a continuous Θ.

With d the denominator of the likelihood, δ is unbiased for g exactly when d·g is the linear
combination Σ δ(x)·d·P_θ(x) of polynomials. That is a linear system in the coefficients, or a change
of basis for binomials. If d·g is not a polynomial of a low enough degree, a non-zero
finite difference along an axis proves that there is no estimator.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.parsing import read_number, read_numbers
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import (
    convert_from_flint,
    convert_to_array,
    divide_arrays,
    make_constant_array,
)
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.formulas import Formula
from finitedecision.polynomials.likelihood import BinomialFactor, PolynomialLikelihood
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    convert_to_univariate,
    evaluate_polynomial,
)
from finitedecision.polynomials.printing import FormulaPrinter
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.tracing import trace_function
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.losses.estimation import EstimationLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.spaces import BoundedInterval, PolytopeSpace
from finitedecision.solvers.estimation.coefficients import solve_linear_system
from finitedecision.solvers.estimation.result import UnbiasedEstimators
from finitedecision.solvers.registry import accepts

type _Target = Callable[..., object]

_GRID_COUNT = 3
"""The number of grids on each axis that are searched, for a target that is not rational."""


def _compute_axis_degrees(likelihood: PolynomialLikelihood) -> list[int]:
    """Return the highest degree of the numerators in each coordinate."""
    degrees = []
    for factor in likelihood.factors:
        if isinstance(factor, BinomialFactor):
            degrees.append(factor.n)
        else:
            degrees += map(
                max, zip(*(map(int, p.degrees()) for p in factor.numerators), strict=True)
            )
    return degrees


def _convert_to_bernstein_basis(polynomial: MultiPolynomial, degrees: list[int]) -> ObjectArray:
    """Return Σ_k c_k·Π_i C(x_i, k_i)/C(n_i, k_i) for each x, from its forward differences at 0."""
    array = make_constant_array(tuple(max(int(d), 0) + 1 for d in polynomial.degrees()), 0, True)
    for powers, coefficient in polynomial.terms():
        index = tuple(map(int, powers))
        array[index] = convert_from_flint(coefficient) / math.prod(map(math.comb, degrees, index))
    numerators, denominator = clear_denominators(array.ravel())
    array = numerators.reshape(array.shape)
    for n in degrees:  # Each pass converts the first axis and moves it to the end.
        values = []
        for _ in range(n + 1):
            values.append(array[:1].copy())
            array[:-1] = array[:-1] + array[1:]
        array = np.moveaxis(np.concatenate(values), 0, -1)
    return divide_arrays(array.ravel(), denominator)


@track_precision
def _evaluate_target(target: _Target, space: PolytopeSpace, points: list[Point]) -> Vector:
    labels = Labels(map(space.convert_coordinates, points), "parameter")
    values = evaluate_function(target, "the target", labels)
    return Vector(labels, read_numbers(values, lambda _: "the target"), "g(θ)")


def _generate_grids(space: PolytopeSpace, axis: int, size: int) -> Iterator[list[Point]]:
    """Yield an endless sequence of grids of `size` interior points, parallel to `axis`."""
    for index, point in enumerate(space.cell.generate_points()):
        chord = space.cell.fix_coordinates({i: x for i, x in enumerate(point) if i != axis})
        assert chord is not None
        low, high = chord.bounding_box[axis]
        step = (high - low) / (size + 1 + index)
        yield [(*point[:axis], low + j * step, *point[axis + 1 :]) for j in range(1, size + 1)]


def _find_obstruction(
    model: PolynomialModel,
    evaluate: Callable[[list[Point]], Vector],
    axis: int,
    grid_count: int | None,
) -> UnbiasedEstimators | None:
    """Search `grid_count` grids for a finite difference that annihilates each P_θ(x), but not g."""
    likelihood, space = model.polynomial_likelihood, model.parameters
    degree = _compute_axis_degrees(likelihood)[axis]
    limits.require_within_limit(
        degree, limits.DEGREE, "the n of a target with no unbiased estimator"
    )
    signed_coefficients = divide_arrays(compute_binomial_row(degree + 1), 1)
    signed_coefficients[1::2] *= -1
    for points in islice(_generate_grids(space, axis, degree + 2), grid_count):
        weights = signed_coefficients * [
            evaluate_polynomial(likelihood.denominator, x) for x in points
        ]
        values = evaluate(points)
        terms = convert_to_array(weights, values.exact) * values.array
        exact = values.exact and model.exact
        if abs(terms.sum()) > (values.tolerance or 0) * abs(terms).sum():
            obstruction = Vector(values.labels, convert_to_array(weights, exact), "c(θ)")
            return UnbiasedEstimators(model, values, None, obstruction, exact)
    return None


def _read_target(model: PolynomialModel, target: object, problem: Problem | None) -> _Target:
    if target is None and problem and isinstance(problem.loss.definition, EstimationLoss):
        target = problem.loss.definition.target
    if target is None and not isinstance(model.parameters, BoundedInterval):
        raise InputError("θ is a tuple: give a target that maps θ to a number")
    if callable(target):
        return target
    constant = None if target is None else read_number(target, "the target on a continuous Θ")
    return lambda theta: theta if constant is None else constant


def _trace_target(target: _Target, space: PolytopeSpace) -> RationalFunction | None:
    """Return `target` as one rational function, or None if it is not recognised as one."""
    try:
        pieces = trace_function(target, space.cell, space.convert_coordinates, "the target")
    except UnsupportedError:
        return None
    if isinstance(value := pieces[0].value, tuple):
        raise InputError("the target must be one number: estimate each coordinate separately")
    return value if len(pieces) == 1 else None


def _describe_target(function: RationalFunction, space: PolytopeSpace) -> Polynomial | Formula:
    if isinstance(space, BoundedInterval) and function.is_polynomial:
        return convert_to_univariate(function.numerator / function.denominator).copy_with_mode(
            function.exact
        )
    text = FormulaPrinter(space.cell, space.convert_coordinates).format_value(function)
    return Formula(text, ["theta"], "the target")


def _solve_rational_target(
    model: PolynomialModel, function: RationalFunction
) -> UnbiasedEstimators:
    """Find the unbiased estimators of the ratio of polynomials `function`."""
    space, likelihood = model.parameters, model.polynomial_likelihood
    target = _describe_target(function, space)

    def evaluate_exactly(points: list[Point]) -> Vector:
        labels = Labels(map(space.convert_coordinates, points), "parameter")
        return Vector(labels, convert_to_array(map(function.evaluate, points), True), "g(θ)")

    scaled = function * RationalFunction.from_polynomial(likelihood.denominator)
    degrees = _compute_axis_degrees(likelihood)
    for axis, degree in enumerate(degrees):
        if scaled.denominator.degrees()[axis] > 0 or scaled.numerator.degrees()[axis] > degree:
            # The search ends, since the difference is a non-zero rational function of the grid.
            result = _find_obstruction(model, evaluate_exactly, axis, None)
            assert result is not None
            return replace(result, target=target)
    polynomial = scaled.numerator / scaled.denominator
    if likelihood.is_binomial:
        estimates = convert_to_array(_convert_to_bernstein_basis(polynomial, degrees), model.exact)
        rule = Rule.from_real_actions(model.outcomes, estimates)
        return UnbiasedEstimators(model, target, rule, None, model.exact)
    return solve_linear_system(model, function, polynomial, target)


@accepts(PolynomialModel)
def find_polynomial_estimators(
    model: PolynomialModel, target: object, problem: Problem | None
) -> UnbiasedEstimators:
    """Find the unbiased estimators of `target`, which defaults to that of `problem`, or to θ."""
    space, raw_function = model.parameters, _read_target(model, target, problem)
    function = _trace_target(raw_function, space)
    if function is None:
        evaluate = partial(_evaluate_target, raw_function, space)
        for axis in range(space.dimension):
            with suppress(InputError):  # The function may be undefined at a grid point.
                if (result := _find_obstruction(model, evaluate, axis, _GRID_COUNT)) is not None:
                    return result
        raise UnsupportedError(
            "the target is not a polynomial or a ratio of polynomials, and no finite difference "
            f"refutes it: {model.finite_remedy}"
        )
    if model.force_exact:
        function = replace(function, exact=True)
    return replace(
        _solve_rational_target(model.match_mode(function), function), _target_function=function
    )
