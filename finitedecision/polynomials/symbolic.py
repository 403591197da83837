"""Conversion of multivariate polynomials, cells and piecewise functions to SymPy."""

from collections.abc import Sequence

lazy import sympy

from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial, list_terms
from finitedecision.polynomials.rational import RationalFunction


def convert_polynomial(polynomial: MultiPolynomial, symbols: Sequence[Expression]) -> Expression:
    """Convert `polynomial`, with one of `symbols` for each coordinate."""
    terms = (
        sympy.Mul(convert_to_sympy(c), *map(pow, symbols, exponents))
        for exponents, c in list_terms(polynomial)
    )
    return sympy.Add(*terms)


def convert_ratio(function: RationalFunction, symbols: Sequence[Expression]) -> Expression:
    """Convert the rational `function`."""
    numerator = convert_polynomial(function.numerator, symbols)
    return numerator / convert_polynomial(function.denominator, symbols)


def convert_cell(cell: Cell, domain: Cell, symbols: Sequence[Expression]) -> Expression:
    """Return the condition that selects `cell` among the points of `domain`."""
    conditions = (
        (sympy.Gt if is_strict else sympy.Ge)(
            sum(convert_to_sympy(c) * x for c, x in zip(coefficients, symbols, strict=True)),
            convert_to_sympy(-constant),
        ).canonical
        for coefficients, constant, is_strict in cell.list_cuts(domain)
    )
    return sympy.And(*conditions)


def join_branches(branches: Sequence[tuple[Expression, Expression]]) -> Expression:
    """Join pairs (value, condition) as a `Piecewise`, or tuple values as a `Tuple` of those."""
    values, conditions = zip(*branches, strict=True)
    if isinstance(values[0], sympy.Tuple):
        columns = (list(zip(c, conditions, strict=True)) for c in zip(*values, strict=True))
        return sympy.Tuple(*map(join_branches, columns))
    return values[0] if len(set(values)) == 1 else sympy.Piecewise(*branches)
