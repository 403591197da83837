"""Risks of a polynomial problem with one coordinate, expanded as piecewise rational functions."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from operator import mul

from finitedecision import limits
from finitedecision.arithmetic.algebraic import find_rational_between
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.types import NumberArray
from finitedecision.containers.pieces import Piece
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.polynomials.curves import join_pieces, make_piece
from finitedecision.polynomials.expectations import ExpectationPiece
from finitedecision.polynomials.likelihood import BinomialFactor, PolynomialLikelihood
from finitedecision.polynomials.multivariate import convert_to_univariate
from finitedecision.problem.losses.pieces import EstimationPiece
from finitedecision.problem.losses.polynomial import PolynomialLoss
from finitedecision.problem.models.polynomial import count_terms
from finitedecision.solvers.risk.functions import build_expectation_pieces
from finitedecision.solvers.risk.signed_rules import SignedRule

_PIECES_PER_DRAW = 20


def _expand_expectation(likelihood: PolynomialLikelihood, values: NumberArray) -> Polynomial:
    """Return the numerator of E_θ[`values`]."""
    if isinstance(likelihood.factors[0], BinomialFactor):
        return Polynomial.from_bernstein(values.tolist())
    return convert_to_univariate(likelihood.compute_expectation(values))


def expand_piece(likelihood: PolynomialLikelihood, piece: ExpectationPiece) -> Piece:
    """Convert `piece` to the power basis."""
    terms = (convert_to_univariate(c) * _expand_expectation(likelihood, v) for c, v in piece.terms)
    denominator = convert_to_univariate(piece.denominator * likelihood.denominator)
    return make_piece(piece.cell, sum(terms, Polynomial([])), denominator)


def _generate_threshold_pieces(
    likelihood: PolynomialLikelihood,
    piece: EstimationPiece,
    slopes: tuple[Fraction, Fraction],
    probabilities: dict[Fraction, Polynomial],
) -> Iterator[Piece]:
    """Yield the risk of a piecewise linear loss, with a breakpoint where g(θ) is an action.

    `probabilities` has the numerator of the probability of each action, in ascending order.
    """
    (target,), actions = piece.targets, list(probabilities)
    numerator, scale = map(convert_to_univariate, (target.numerator, target.denominator))
    denominator = piece.weight.denominator * target.denominator * likelihood.denominator
    weight = make_piece(
        piece.cell, *map(convert_to_univariate, (piece.weight.numerator, denominator))
    )
    errors, low, high = [numerator - action * scale for action in actions], weight.low, weight.high
    error_sums = [Polynomial([]), *accumulate(map(mul, errors, probabilities.values()))]
    offset = slopes[1] * error_sums[-1]
    roots = (root for error in errors for root in error.roots(low, high))
    knots = [low, *sorted(root for root in roots if low < root < high), high]
    for index, (left, right) in enumerate(pairwise(knots)):
        point = find_rational_between(left, right) if low < high else piece.cell.interior_point[0]
        error_sum = error_sums[bisect_right(actions, target.evaluate([point]))]
        yield Piece(
            left,
            right,
            weight.numerator * (sum(slopes) * error_sum - offset),
            weight.denominator,
            includes_low=index > 0 or weight.includes_low,
            includes_high=index < len(knots) - 2 or weight.includes_high,
        )


def require_expansion_within_limit(loss: PolynomialLoss, limit: int, quantity: str) -> None:
    """Raise `LimitError` if the likelihood of `loss` has a degree above `limit`."""
    degree, _ = count_terms(loss.model.polynomial_likelihood)
    if degree <= limit:
        return  # Formatting the message takes longer than a small risk.
    remedy = loss.model.finite_remedy
    context = f"n, for {quantity} on {loss.model.parameters}"
    limits.require_within_limit(degree, limit, context, f"{remedy[0].upper()}{remedy[1:]}.")


def compute_risk_curve(
    loss: PolynomialLoss, rule: SignedRule, exact: bool = True, name: str = "R(θ, δ)"
) -> PiecewisePolynomial:
    """Compute the risk of `rule`, a combination of rules, where Θ has one coordinate."""
    require_expansion_within_limit(loss, limits.DEGREE, "a risk")
    likelihood, estimation = loss.model.polynomial_likelihood, loss.estimation
    if not (estimation and estimation.slopes):
        pieces = build_expectation_pieces(loss, rule, True)
        return join_pieces((expand_piece(likelihood, piece) for piece in pieces), exact, name)
    require_expansion_within_limit(loss, limits.PIECEWISE_DRAWS, loss.title)
    degree = sum(max(int(p.targets[0].numerator.total_degree()), 1) for p in estimation.pieces)
    max_count = _PIECES_PER_DRAW * limits.PIECEWISE_DRAWS
    limits.require_within_limit(len(rule.masses) * degree, max_count, "pieces of the risk")
    probabilities = {
        action: _expand_expectation(likelihood, group.sum_by_outcome(group.masses))
        for action, group in rule.group_by_estimate().items()
    }
    groups = (
        _generate_threshold_pieces(likelihood, piece, estimation.slopes, probabilities)
        for piece in estimation.pieces
    )
    return join_pieces((piece for group in groups for piece in group), exact, name)
