"""Expansion and simplification of the SymPy expressions in a symbolic risk."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

lazy import sympy

from finitedecision.arithmetic.symbolic import Expression

_MAX_FACTORED_OPERATIONS = 400
"""A longer formula is not factored, since that may be slow."""


def expand_monomials(expression: Expression) -> Iterator[tuple[Expression, Fraction]]:
    """Expand `expression` as rational multiples of monomials. A float is part of its monomial."""
    inverses = (p for p in expression.atoms(sympy.Pow) if p.is_number and p.exp.is_negative)
    rationalized = expression.xreplace({inverse: sympy.radsimp(inverse) for inverse in inverses})
    for term in sympy.Add.make_args(rationalized.expand()):
        coefficient, monomial = term.as_coeff_Mul(rational=True)
        yield monomial, Fraction(coefficient.p, coefficient.q)


def _factor_formula(expression: Expression) -> Expression:
    """Return `expression` factored, if that is shorter."""
    if not expression.free_symbols or sympy.count_ops(expression) > _MAX_FACTORED_OPERATIONS:
        return expression
    return min(expression, sympy.factor(expression), key=sympy.count_ops)


def simplify_formula(
    expression: Expression, symbols: Sequence[Expression], exact: bool
) -> Expression:
    """Return the shorter of `expression` factored, and collected by the powers of `symbols`."""
    if isinstance(expression, sympy.Tuple):
        return sympy.Tuple(*(simplify_formula(item, symbols, exact) for item in expression))
    expanded = expression.expand()
    if not exact or expanded.has(sympy.Float):
        return sympy.nfloat(expanded)
    if expanded.has(sympy.Abs):
        return sympy.collect(expanded, sorted(expanded.atoms(sympy.Abs), key=str), _factor_formula)
    if not expanded.is_polynomial(*symbols):
        return _factor_formula(sympy.cancel(expanded))
    groups: dict[Expression, Expression] = {}
    for term in sympy.Add.make_args(expanded):
        coefficient, power = term.as_independent(*symbols, as_Add=False)
        groups[power] = groups.get(power, 0) + coefficient
    collected = sympy.Add(*(power * _factor_formula(c) for power, c in groups.items()))
    return _factor_formula(collected)
