"""Risk, bias and variance of a rule with SymPy symbols or radicals, as SymPy expressions.

Each is built from expectations E_θ[f(δ)]. The values of f are expanded as a sum of symbolic
monomials times rational vectors, so the model computes only expectations of rational vectors.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import tee
from typing import NamedTuple, cast

import numpy as np
lazy import sympy

from finitedecision import limits
from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.symbolic import (
    Expression,
    convert_to_sympy,
    get_theta_symbol,
    is_symbolic,
)
from finitedecision.arithmetic.types import NumberArray
from finitedecision.containers.labels import Labels, is_numeric_key
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.symbolic import (
    convert_cell,
    convert_polynomial,
    convert_ratio,
    join_branches,
)
from finitedecision.problem.losses.base import Loss
from finitedecision.problem.losses.binding import trace_target
from finitedecision.problem.losses.continuous import ContinuousLoss
from finitedecision.problem.losses.estimation import read_target_coordinates
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.squared import SquaredError
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem, is_polynomial
from finitedecision.problem.rules.symbolic import (
    ActionSpace,
    SymbolicEntry,
    SymbolicLinearRule,
    read_expression,
    read_symbolic_line,
    read_symbolic_rule,
)
from finitedecision.solvers.risk.finite import require_target_dimension
from finitedecision.solvers.risk.result import list_coordinate_symbols
from finitedecision.solvers.risk.simplification import expand_monomials, simplify_formula

type SymbolicRule = SymbolicLinearRule | Sequence[SymbolicEntry]


class Branch(NamedTuple):
    """A `value` on a part of Θ: the index of a parameter, a cell, or None for an unbounded Θ."""

    location: int | Cell | None
    value: Expression


def solve_with_symbols[R](
    solve: Callable[..., R], solve_symbolic: Callable[..., Expression], *arguments: object
) -> R:
    """Call `solve`, or `solve_symbolic` if it rejects a rule with SymPy expressions.

    `arguments` start with the problem and end with the rule.
    """
    problem, *others, raw_rule = arguments
    first_copy, raw_rule = tee(raw_rule) if isinstance(raw_rule, Iterator) else (raw_rule,) * 2
    try:
        return solve(problem, *others, first_copy)
    except InputError, UnsupportedError:
        if "sympy" not in sys.modules or not isinstance(problem, Problem):
            raise
        rule: SymbolicRule | None = None
        if isinstance(problem.model, SampleMeanModel):
            rule = read_symbolic_line(raw_rule)
        elif isinstance(problem.model, Model) or is_polynomial(problem):
            loss: Loss = problem.loss
            space = ActionSpace(loss.actions, loss.action_dimension or 1, loss.action_bounds)
            rule = read_symbolic_rule(raw_rule, problem.outcomes, space)
        if rule is None:
            raise
    return cast(R, solve_symbolic(problem, *others, rule))


def list_symbols(problem: Problem) -> list[Expression]:
    """Return the symbol of each coordinate of θ."""
    if is_polynomial(problem):
        return list_coordinate_symbols(problem.parameters)
    return [get_theta_symbol()]


def _compute_expectations(
    problem: Problem, rule: SymbolicRule, function: Callable[[object], Expression]
) -> list[Expression]:
    """Return E_θ[`function`(δ)]: at each of finitely many θ, or else as one formula."""
    model, symbols = problem.model, list_symbols(problem)
    if isinstance(rule, SymbolicLinearRule):
        assert isinstance(model, SampleMeanModel)
        error = sympy.Dummy("error")  # x̄ − θ, whose mean is 0.
        quadratic = sympy.Poly(function((rule(symbols[0] + error),)), error)
        variance = convert_to_sympy(model.draw_variance / model.n)
        return [quadratic.nth(0) + quadratic.nth(2) * variance]
    assert model.outcomes is not None
    outcome_count = len(model.outcomes)
    limits.require_within_limit(outcome_count, limits.DEGREE + 1, "outcomes of a symbolic rule")
    vectors: dict[Expression, NumberArray] = defaultdict(lambda: np.zeros(outcome_count, object))
    for index, probability, action in rule:
        for monomial, coefficient in expand_monomials(probability * function(action)):
            vectors[monomial][index] += coefficient
    if is_polynomial(problem):
        likelihood = problem.model.polynomial_likelihood
        terms = (
            monomial * convert_polynomial(likelihood.compute_expectation(vector), symbols)
            for monomial, vector in vectors.items()
        )
        return [sympy.Add(*terms) / convert_polynomial(likelihood.denominator, symbols)]
    assert isinstance(model, Model)
    columns = {
        monomial: model.matrix.multiply_vector(
            convert_to_array(map(Fraction, v), model.exact)
        ).tolist()
        for monomial, v in vectors.items()
    }
    return [
        sympy.Add(*(monomial * convert_to_sympy(c[row]) for monomial, c in columns.items()))
        for row in range(len(model.parameters))
    ]


def _make_placeholders(count: int) -> list[Expression]:
    return [sympy.Symbol(f"theta_placeholder_{index}", real=True) for index in range(count)]


def _substitute_branches(
    expectations: Sequence[Expression], branches: Iterator[Branch]
) -> Iterator[Branch]:
    """Replace the placeholders in `expectations` by the list of values of each of `branches`."""
    for location, values in branches:
        expectation = expectations[location if isinstance(location, int) else 0]
        replacements = dict(zip(_make_placeholders(len(values)), values, strict=True))
        yield Branch(location, expectation.xreplace(replacements))


def _tabulate_branches(columns: Sequence[NumberArray]) -> Iterator[Branch]:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return (Branch(index, convert_to_sympy(row)) for index, row in enumerate(rows))


def _generate_targets(problem: Problem) -> Iterator[Branch]:
    """Yield the coordinates of g(θ)."""
    loss, symbols = problem.loss, list_symbols(problem)
    if isinstance(problem.model, Model):
        target = getattr(loss.definition, "target", None)
        yield from _tabulate_branches(read_target_coordinates(target, problem.model)[0])
    elif is_polynomial(problem):
        estimation = problem.loss.estimation
        for piece in trace_target(problem.parameters, estimation and estimation.definition.target):
            yield Branch(piece.cell, [convert_ratio(g, symbols) for g in piece.components])
    else:
        yield Branch(None, [convert_to_sympy(cast(ContinuousLoss, loss).target)])


def _generate_loss_values(problem: Problem) -> Iterator[Branch]:
    """Yield the loss of each of finitely many actions, or else w(θ) and the coordinates of g(θ)."""
    loss, symbols = problem.loss, list_symbols(problem)
    if isinstance(loss, TableLoss) and not loss.has_infinity:
        yield from _tabulate_branches(list(loss.matrix.get_entries().T))
    elif isinstance(loss, PolynomialTableLoss):
        for cell, numerators, denominator in loss.pieces:
            scale = convert_polynomial(denominator, symbols)
            yield Branch(cell, [convert_polynomial(p, symbols) / scale for p in numerators])
    elif is_polynomial(problem) and problem.loss.estimation:
        for cell, targets, weight in problem.loss.estimation.pieces:
            yield Branch(cell, [convert_ratio(f, symbols) for f in (weight, *targets)])
    elif isinstance(loss, ContinuousLoss) and isinstance(loss.definition, SquaredError):
        yield Branch(None, convert_to_sympy((loss.weight, loss.target)))
    elif isinstance(loss, VectorSquaredLoss):
        columns = [coordinate.targets for coordinate in loss.coordinates]
        yield from _tabulate_branches([loss.coordinates[0].weights, *columns])
    elif not loss.actions and (estimation := getattr(loss, "estimation", None)):
        yield from _tabulate_branches([estimation.weights, estimation.targets])
    else:
        raise UnsupportedError(
            "the risk of a rule with SymPy expressions is not supported under this loss: use "
            "squared_error(), or substitute rational numbers in the rule"
        )


def compute_risk_branches(problem: Problem, rule: SymbolicRule) -> list[Branch]:
    """Return the unsimplified risk of `rule` on each part of Θ."""
    branches = list(_generate_loss_values(problem))
    placeholders, actions = _make_placeholders(len(branches[0].value)), problem.actions
    slopes = getattr(problem.loss.definition, "slopes", None)

    def compute_loss(action: Expression) -> Expression:
        if actions:
            return placeholders[actions.get_index(action)]
        weight, *targets = placeholders
        errors = [a - g for a, g in zip(action, targets, strict=True)]
        if not slopes:
            return weight * sum(error**2 for error in errors)
        below, above = convert_to_sympy(slopes)
        return weight * ((below + above) * abs(errors[0]) + (above - below) * errors[0]) / 2

    expectations = _compute_expectations(problem, rule, compute_loss)
    return list(_substitute_branches(expectations, iter(branches)))


def _join_branches(problem: Problem, branches: Sequence[Branch]) -> Expression:
    """Simplify `branches` and join them. Parameters that are not numbers give a `Vector`."""
    symbols = list_symbols(problem)
    values = [simplify_formula(branch.value, symbols, problem.exact) for branch in branches]
    if isinstance(problem.model, Model):
        parameters: Labels = problem.model.parameters
        if not all(map(is_numeric_key, parameters.keys)):
            return Vector(parameters, np.fromiter(values, object))
        conditions = [sympy.Eq(symbols[0], convert_to_sympy(key)) for key in parameters.keys]
    elif is_polynomial(problem):
        cells = (cast(Cell, branch.location) for branch in branches)
        conditions = [convert_cell(cell, problem.parameters.cell, symbols) for cell in cells]
    else:
        conditions = [sympy.true]
    return join_branches(list(zip(values, conditions, strict=True)))


def _list_coordinates(action: object) -> list[Expression]:
    """Return the coordinates of `action`, which is a label or is already converted."""
    return [a if is_symbolic(a) else read_expression(a, "the rule") for a in flatten_value(action)]


def _get_coordinate(axis: int, action: object) -> Expression:
    return _list_coordinates(action)[axis]


def _compute_means(problem: Problem, rule: SymbolicRule) -> list[Expression]:
    """Return the tuple of the coordinates of E_θ[δ], as `_compute_expectations` does."""
    dimension = 1 if isinstance(rule, SymbolicLinearRule) else len(flatten_value(rule[0].action))
    functions = (partial(_get_coordinate, axis) for axis in range(dimension))
    return list(zip(*(_compute_expectations(problem, rule, f) for f in functions), strict=True))


def compute_symbolic_risk(problem: Problem, rule: SymbolicRule) -> Expression:
    """Compute R(θ, `rule`)."""
    return _join_branches(problem, compute_risk_branches(problem, rule))


def compute_symbolic_bias(problem: Problem, rule: SymbolicRule) -> Expression:
    """Compute E_θ[δ] − g(θ) for δ = `rule`."""
    means, branches = _compute_means(problem, rule), []
    for location, targets in _generate_targets(problem):
        mean = means[location if isinstance(location, int) else 0]
        require_target_dimension(len(targets), len(mean))
        bias, *others = (m - g for m, g in zip(mean, targets, strict=True))
        branches.append(Branch(location, sympy.Tuple(bias, *others) if others else bias))
    return _join_branches(problem, branches)


def compute_symbolic_variance(problem: Problem, rule: SymbolicRule) -> Expression:
    """Compute E_θ[δ²] − E_θ[δ]² for δ = `rule`, summed over its coordinates."""
    squares = _compute_expectations(
        problem, rule, lambda action: sum(a**2 for a in _list_coordinates(action))
    )
    cell = problem.parameters.cell if is_polynomial(problem) else None
    pairs = zip(squares, _compute_means(problem, rule), strict=True)
    variances = (square - sum(m**2 for m in mean) for square, mean in pairs)
    return _join_branches(problem, [Branch(cell, variance) for variance in variances])
