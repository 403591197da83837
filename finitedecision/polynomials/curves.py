"""Conversion of pieces on one-dimensional cells to a `PiecewisePolynomial`."""

from collections.abc import Iterable

from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.containers.pieces import Piece
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import convert_to_univariate
from finitedecision.polynomials.rational import RationalFunction


def make_piece(cell: Cell, numerator: Polynomial, denominator: Polynomial) -> Piece:
    """Return the piece `numerator` / `denominator` on the interval or the point `cell`."""
    ((low, high),) = cell.bounding_box
    inclusions = ((endpoint,) in cell.included_vertices for endpoint in (low, high))
    return Piece(low, high, numerator, denominator, *inclusions)


def join_pieces(pieces: Iterable[Piece], exact: bool, name: str) -> PiecewisePolynomial:
    """Return the function with the disjoint `pieces`, which may be in any order."""
    return PiecewisePolynomial(sorted(pieces, key=lambda p: (p.low, p.high)), exact, name)


def convert_to_curve(
    pieces: Iterable[tuple[Cell, RationalFunction]], name: str = "f(θ)"
) -> PiecewisePolynomial:
    """Return the function with `pieces`, whose cells partition an interval."""
    univariate_pieces = (
        make_piece(cell, convert_to_univariate(f.numerator), convert_to_univariate(f.denominator))
        for cell, f in pieces
    )
    return join_pieces(univariate_pieces, True, name)
