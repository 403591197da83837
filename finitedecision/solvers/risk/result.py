"""A risk, a bias or a variance whose argument or value is a tuple."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

lazy import sympy

from finitedecision.arithmetic.polynomials import format_terms
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy, get_theta_symbol
from finitedecision.arithmetic.types import Number, Real
from finitedecision.containers.base import Block, Result
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, list_terms
from finitedecision.problem.spaces import PolytopeSpace
lazy from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.polynomials.symbolic import convert_cell, convert_ratio, join_branches
lazy from finitedecision.polynomials.tracing import TracedPiece

_MAX_DISPLAYED_OUTCOMES = 500
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _format_polynomial(polynomial: MultiPolynomial) -> str:
    dimension = polynomial.context().nvars()
    terms = list_terms(polynomial)
    variables = [f"θ{axis}".translate(_SUBSCRIPTS) for axis in range(dimension)]
    return format_terms(sorted(terms, key=lambda term: sum(term[0])), variables)


def _format_ratio(ratio: RationalFunction) -> str:
    numerator, denominator = map(_format_polynomial, (ratio.numerator, ratio.denominator))
    return numerator if ratio.is_polynomial else f"({numerator})/({denominator})"


def list_coordinate_symbols(space: PolytopeSpace) -> list[Expression]:
    """Return the SymPy symbol of each coordinate of `space`."""
    if isinstance(space, Region):
        return [get_theta_symbol()]
    return [sympy.Symbol(f"theta_{axis}") for axis in range(space.dimension)]


@dataclass(frozen=True, eq=False, repr=False)
class RiskFunction(Result):
    """A function of θ on a box, a simplex or their product. Calling it returns an exact value.

    The bias of a tuple-valued estimate is a tuple. At a pole, the value is the limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.multinomial(2, categories=3), fd.squared_error())
    >>> risk = fd.risk(problem, lambda x: tuple(count / 2 for count in x))
    >>> risk(("1/2", "1/4", "1/4"))
    Fraction(5, 16)
    """

    domain: PolytopeSpace
    _evaluate: Callable[[Point], Number | tuple[Number, ...]]
    exact: bool
    name: str
    _curve: PiecewisePolynomial | None
    """The function of the only coordinate, if there is one and the value is a number."""

    _expand: Callable[[], list[TracedPiece]]
    _outcome_count: int
    """The size of the model, which determines whether the formula is expanded for display."""

    def expand_pieces(self) -> list[TracedPiece]:
        """Return the unrounded formulas, on disjoint cells. Raise if a boundary is curved."""
        return self._expand()

    def _sympy_(self) -> Expression:
        """Return the formula in theta_0, theta_1, …. A simplex omits its last coordinate."""
        symbols, branches = list_coordinate_symbols(self.domain), []
        for piece in self.expand_pieces():
            ratios = tuple(convert_ratio(ratio, symbols) for ratio in piece.components)
            value = convert_to_sympy(ratios) if isinstance(piece.value, tuple) else ratios[0]
            condition = convert_cell(piece.cell, self.domain.cell, symbols)
            branches.append((value if self.exact else sympy.nfloat(value), condition))
        return join_branches(branches)

    def __call__(self, theta: object) -> Any:
        value = self._evaluate(self.domain.read_coordinates(theta, "θ"))
        exact = self.exact and self.domain.is_exact_point(theta)
        if isinstance(value, tuple):
            return tuple(round_to_mode(coordinate, exact) for coordinate in value)
        return round_to_mode(value, exact)

    __getitem__ = __call__
    __iter__ = None  # Python would otherwise iterate by indexing with 0, 1, …

    def _get_curve(self) -> PiecewisePolynomial:
        if self._curve is None:
            raise UnsupportedError(
                "exact extrema need one coordinate of θ and one of the value: for the supremum of "
                "a risk, use compute_worst_risk(problem, rule)"
            )
        return self._curve

    def maximum(self) -> Real:
        """Return the supremum, if Θ has one dimension."""
        return self._get_curve().maximum()

    def minimum(self) -> Real:
        """Return the infimum, if Θ has one dimension."""
        return self._get_curve().minimum()

    def argmax(self) -> object:
        """Return a θ that attains or approaches the supremum, if Θ has one dimension."""
        return self.domain.convert_coordinates([self._get_curve().argmax()])

    def inline(self) -> str:
        """Format the function on one line."""
        with suppress(UnsupportedError):
            if self.exact and self._outcome_count <= _MAX_DISPLAYED_OUTCOMES:
                piece, *other_pieces = self.expand_pieces()
                formula = ", ".join(map(_format_ratio, piece.components))
                if not other_pieces and "…" not in formula:
                    return f"({formula})" if isinstance(piece.value, tuple) else formula
        return "a piecewise rational function"

    def build_explanation(self) -> list[Block]:
        return [f"{self.name} is {self.inline()} on Θ = {self.domain}. Call it at any θ."]
