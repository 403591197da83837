"""Risk, bias and variance of a polynomial problem, in any dimension."""

from collections.abc import Sequence
from functools import partial
from itertools import starmap

from finitedecision import limits
from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.types import Number, NumberArray
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.curves import join_pieces
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import Point, evaluate_polynomial
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.tracing import TracedPiece
from finitedecision.problem.losses.binding import trace_target
from finitedecision.problem.losses.polynomial import PolynomialLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.curves import (
    compute_risk_curve,
    expand_piece,
    require_expansion_within_limit,
)
from finitedecision.solvers.risk.finite import require_target_dimension
from finitedecision.solvers.risk.functions import build_expectation_pieces
from finitedecision.solvers.risk.result import RiskFunction
from finitedecision.solvers.risk.signed_rules import SignedRule

type PolynomialRisk = PiecewisePolynomial | RiskFunction


def evaluate_limit(function: ExpectationFunction, point: Point, sign: int = 1) -> Number:
    """Return `sign` times the value of `function` at `point`. At a pole it is the limit."""
    pieces = [piece for piece in function.pieces if piece.cell.contains(point)]
    if all(evaluate_polynomial(piece.denominator, point) for piece in pieces):
        return sign * function.evaluate(point)
    ratios = ((RationalFunction.from_ratio(*function.expand_piece(p)), p.cell) for p in pieces)
    return sign * max(ratio.evaluate_limit(point, cell.interior_point) for ratio, cell in ratios)


def _evaluate_coordinates(
    functions: Sequence[ExpectationFunction], point: Point
) -> tuple[Number, ...]:
    return tuple(evaluate_limit(function, point) for function in functions)


def _evaluate_variance(
    likelihood: PolynomialLikelihood, means: list[NumberArray], squares: NumberArray, point: Point
) -> Number:
    probabilities = likelihood.evaluate(point)
    variance: Number = probabilities @ squares - sum((probabilities @ m) ** 2 for m in means)
    return variance


def _expand_coordinates(
    functions: Sequence[ExpectationFunction], is_tuple: bool
) -> list[TracedPiece]:
    """Expand the coordinates `functions`, which have the same disjoint cells."""
    rows = zip(*(map(f.expand_piece, f.pieces) for f in functions), strict=True)
    values = (tuple(starmap(RationalFunction.from_ratio, row)) for row in rows)
    return [
        TracedPiece(piece.cell, value if is_tuple else value[0])
        for piece, value in zip(functions[0].pieces, values, strict=True)
    ]


def expand_risk(loss: PolynomialLoss, rule: SignedRule) -> list[TracedPiece]:
    """Expand the risk of `rule`, a combination of rules, on disjoint cells."""
    pieces = tuple(build_expectation_pieces(loss, rule, True))
    function = ExpectationFunction(loss.model.polynomial_likelihood, pieces)
    return _expand_coordinates([function], False)


def _expand_variance(
    likelihood: PolynomialLikelihood, means: list[NumberArray], squares: NumberArray, cell: Cell
) -> list[TracedPiece]:
    square, *moments = map(likelihood.compute_expectation, (squares, *means))
    numerator = square * likelihood.denominator - sum(m * m for m in moments)
    return [TracedPiece(cell, RationalFunction.from_ratio(numerator, likelihood.denominator**2))]


def _expand_function(function: ExpectationFunction, exact: bool, name: str) -> PiecewisePolynomial:
    pieces = (expand_piece(function.likelihood, piece) for piece in function.pieces)
    return join_pieces(pieces, exact, name)


def compute_polynomial_risk_function(
    problem: PolynomialProblem, rule: Rule, name: str = "R(θ, δ)", sign: int = 1
) -> PolynomialRisk:
    """Compute `sign` times the risk of a parsed `rule`, as a function called `name`."""
    space, entries, curve = problem.parameters, SignedRule.from_rule(rule), None
    loss = problem.loss.tabulate(entries.actions)
    exact = problem.exact and loss.exact and rule.exact
    signed_entries = entries if sign > 0 else entries._replace(masses=-entries.masses)
    if space.dimension == 1:
        curve = compute_risk_curve(loss, signed_entries, exact, name)
        if isinstance(space, Region):
            return curve
    pieces = tuple(build_expectation_pieces(loss, entries, False))
    function = ExpectationFunction(problem.model.polynomial_likelihood, pieces)
    evaluate = partial(evaluate_limit, function, sign=sign)
    expand = partial(expand_risk, loss, signed_entries)
    return RiskFunction(space, evaluate, exact, name, curve, expand, entries.outcome_count)


@accepts(PolynomialModel)
def compute_polynomial_risk(problem: PolynomialProblem, rule: RuleLike) -> PolynomialRisk:
    """Compute R(θ, `rule`), with the expected utility of a utility problem."""
    rule = problem.rule(rule)
    risk = compute_polynomial_risk_function(problem, rule)
    if problem.objective.maximizes:
        utility = compute_polynomial_risk_function(problem, rule, "U(θ, δ)", -1)
        risk._set_attributes(expected_utility=utility)
    return risk


def _read_estimator(
    problem: PolynomialProblem, raw_rule: RuleLike
) -> tuple[SignedRule, list[NumberArray], bool]:
    """Return the rule, each coordinate of its actions, and whether its moments are exact."""
    rule = problem.rule(raw_rule)
    if problem.parameters.dimension == 1:
        require_expansion_within_limit(problem.loss, limits.DEGREE, "a risk")
    entries = SignedRule.from_rule(rule)
    has_floats = any(map(is_computed_float, flatten_value(rule.actions.keys)))
    exact = problem.exact and rule.exact and (problem.model.force_exact or not has_floats)
    return entries, entries.list_estimates(), exact


@accepts(PolynomialModel)
def compute_polynomial_bias(problem: PolynomialProblem, rule: RuleLike) -> PolynomialRisk:
    """Compute E_θ[δ] − g(θ) for δ = `rule`."""
    (entries, estimates, exact), space = _read_estimator(problem, rule), problem.parameters
    definition = problem.loss.estimation and problem.loss.estimation.definition
    targets = trace_target(space, definition.target if definition else None)
    require_target_dimension(len(targets[0].components), len(estimates))
    likelihood, ones = problem.model.polynomial_likelihood, entries.sum_by_outcome(entries.masses)
    functions = []
    for axis, means in enumerate(map(entries.compute_mean, estimates)):
        pieces = []
        for piece in targets:
            g = piece.components[axis]
            terms = ExpectationTerm(g.denominator, means), ExpectationTerm(-g.numerator, ones)
            pieces.append(ExpectationPiece(piece.cell, terms, g.denominator))
        functions.append(ExpectationFunction(likelihood, tuple(pieces)))
    name, is_tuple = "The bias", isinstance(targets[0].value, tuple)
    expand = partial(_expand_coordinates, functions, is_tuple)
    if is_tuple:
        evaluate = partial(_evaluate_coordinates, functions)
        return RiskFunction(space, evaluate, exact, name, None, expand, entries.outcome_count)
    curve = _expand_function(functions[0], exact, name) if space.dimension == 1 else None
    if curve is not None and isinstance(space, Region):
        return curve
    return RiskFunction(
        space,
        partial(evaluate_limit, functions[0]),
        exact,
        name,
        curve,
        expand,
        entries.outcome_count,
    )


@accepts(PolynomialModel)
def compute_polynomial_variance(problem: PolynomialProblem, rule: RuleLike) -> PolynomialRisk:
    """Compute E_θ[δ²] − E_θ[δ]² for δ = `rule`, summed over its coordinates."""
    (entries, estimates, exact), space = _read_estimator(problem, rule), problem.parameters
    likelihood, name, curve = problem.model.polynomial_likelihood, "The variance", None
    means = list(map(entries.compute_mean, estimates))
    squares = sum((entries.compute_mean(a * a) for a in estimates), 0 * means[0])
    if space.dimension == 1:
        pieces = (ExpectationPiece.from_values(space.cell, values) for values in (squares, *means))
        curve, *moments = (
            PiecewisePolynomial([expand_piece(likelihood, piece)], True) for piece in pieces
        )
        curve = PiecewisePolynomial((curve - sum(m * m for m in moments)).pieces, exact, name)
        if isinstance(space, Region):
            return curve
    evaluate = partial(_evaluate_variance, likelihood, means, squares)
    expand = partial(_expand_variance, likelihood, means, squares, space.cell)
    return RiskFunction(space, evaluate, exact, name, curve, expand, entries.outcome_count)
