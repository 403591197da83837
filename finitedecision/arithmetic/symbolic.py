"""Conversion of numbers to SymPy, which is imported only after the user has imported it."""

import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from flint import arb
lazy import sympy

type Expression = Any
"""A SymPy object. SymPy has no type annotations."""

_CLOSED_FORMS: dict[object, Callable[..., Expression]] = {}


def is_symbolic(value: object) -> bool:
    """Return whether `value` is a SymPy expression other than a rational, a float or ±∞."""
    return "sympy" in sys.modules and isinstance(value, sympy.Expr) and not value.is_Number


def get_theta_symbol() -> Expression:
    """Return the symbol of a scalar θ."""
    return sympy.Symbol("theta")


def convert_to_sympy(value: object) -> Expression:
    """Convert a number, an object with a `_sympy_` method, or a tuple of those."""
    if isinstance(value, tuple):
        return sympy.Tuple(*map(convert_to_sympy, value))
    if isinstance(value, Fraction):
        return sympy.Rational(value.numerator, value.denominator)
    return sympy.sympify(value, strict=True)  # `strict` never evaluates text.


def build_power_sum(coefficients: Iterable[object], variable: Expression) -> Expression:
    """Return the polynomial in `variable` with the ascending `coefficients`."""
    return sympy.Add(*(convert_to_sympy(c) * variable**k for k, c in enumerate(coefficients)))


def register_closed_form[F](build_expression: Callable[..., Expression]) -> Callable[[F], F]:
    """Declare the SymPy form of a ball formula, as a function of its converted arguments."""

    def register_formula(formula: F) -> F:
        _CLOSED_FORMS[formula] = build_expression
        return formula

    return register_formula


def find_closed_form(formula: Callable[..., arb], arguments: Iterable[object]) -> Expression | None:
    """Return the registered SymPy form of the number that `formula(*arguments)` encloses."""
    if formula not in _CLOSED_FORMS:
        return None
    return _CLOSED_FORMS[formula](*(a if callable(a) else convert_to_sympy(a) for a in arguments))
