"""Conversion of piecewise rational functions to the text that `Formula` parses."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import batched
from typing import Any

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.scalars import convert_from_flint
from finitedecision.polynomials.cells import Cell, HalfSpace
from finitedecision.polynomials.formulas import Formula
from finitedecision.polynomials.multivariate import MultiPolynomial, get_ring
from finitedecision.polynomials.tracing import TracedValue

_MAX_CHAINED_TERMS = 30
"""A longer polynomial is written with sum(), which keeps the syntax tree shallow."""

_MAX_FACTORED_DEGREE = 100
"""A polynomial of a higher degree is not factored, since that may be slow."""

_MAX_LITERAL_DIGITS = 600
"""Python's parser accepts shorter integers under any setting of `sys.set_int_max_str_digits`."""


def _format_long_integer(digits: str) -> str:
    chunks = [
        "".join(chunk)[::-1] for chunk in batched(digits[::-1], _MAX_LITERAL_DIGITS, strict=False)
    ]
    terms = (f"{int(chunk)}*10^{i * _MAX_LITERAL_DIGITS}" for i, chunk in enumerate(chunks))
    return digits if len(chunks) == 1 else f"sum([{', '.join(terms)}])"


def _format_number(value: Fraction | int, exact: bool = True) -> str:
    """Format `value` without loss, or unless `exact` as a float that parses as a computed one."""
    if not exact and value.denominator > 2**32:
        return f"{float(value):#.17g}"
    magnitude = "/".join(map(_format_long_integer, format_exact_number(abs(value)).split("/")))
    return f"-{magnitude}" if value < 0 else magnitude


def _format_product(coefficient: str, factors: Sequence[str]) -> str:
    if factors and coefficient in ("1", "-1"):
        return coefficient.removesuffix("1") + "*".join(factors)
    return "*".join([coefficient, *factors])


def _format_power(base: str, exponent: int) -> str:
    return base if exponent == 1 else f"{base}^{exponent}"


class FormulaPrinter:
    """Formats functions on `cell`, whose coordinates `make_argument` converts to θ.

    A coordinate that is not an entry of θ is the action, `a`.
    """

    def __init__(self, cell: Cell, make_argument: Callable[[Any], object]) -> None:
        self._cell, generators = cell, get_ring(cell.dimension).gens()
        entries = _name_entries(make_argument(generators), "theta")
        self._names = [next((name for name, x in entries if x == g), "a") for g in generators]

    def _format_sum(self, polynomial: MultiPolynomial, exact: bool) -> str:
        terms = [
            _format_product(
                _format_number(convert_from_flint(coefficient), exact),
                [_format_power(x, int(k)) for x, k in zip(self._names, powers, strict=True) if k],
            )
            for powers, coefficient in reversed(list(polynomial.terms()))
        ]
        if len(terms) > _MAX_CHAINED_TERMS:
            return f"sum([{', '.join(terms)}])"
        return " + ".join(terms).replace("+ -", "- ") or "0"

    def _format_polynomial(self, polynomial: MultiPolynomial, exact: bool) -> str:
        if not (exact and 1 < polynomial.total_degree() <= _MAX_FACTORED_DEGREE):
            return self._format_sum(polynomial, exact)
        constant, factors = polynomial.factor()
        if len(factors) == 1 == factors[0][1]:
            return self._format_sum(polynomial, exact)
        texts = []
        for factor, multiplicity in sorted(factors, key=lambda item: len(item[0])):
            sign = 1 if factor.coeffs()[-1] > 0 else -1
            constant, text = constant * sign**multiplicity, self._format_sum(sign * factor, exact)
            texts.append(_format_power(f"({text})" if len(factor) > 1 else text, multiplicity))
        return _format_product(_format_number(convert_from_flint(constant)), texts)

    def format_value(self, value: TracedValue) -> str:
        """Format a rational function, or a tuple of them."""
        if isinstance(value, tuple):
            return f"[{', '.join(map(self.format_value, value))}]"
        if value.is_polynomial:
            return self._format_polynomial(value.numerator / value.denominator, value.exact)
        numerator, denominator = (
            self._format_polynomial(p, value.exact) for p in (value.numerator, value.denominator)
        )
        return (
            f"({numerator})/({denominator})" if " " in numerator else f"{numerator}/({denominator})"
        )

    def _format_condition(self, half_space: HalfSpace) -> str:
        pivot = Fraction(next(filter(None, half_space.coefficients)))
        terms = (
            _format_product(_format_number(coefficient / pivot), [name])
            for name, coefficient in zip(self._names, half_space.coefficients, strict=True)
            if coefficient
        )
        relation = (">" if pivot > 0 else "<") + ("" if half_space.is_strict else "=")
        bound = _format_number(-half_space.constant / pivot)
        return f"{' + '.join(terms).replace('+ -', '- ')} {relation} {bound}"

    def format_formula(self, pieces: Sequence[tuple[Cell, TracedValue]]) -> str:
        """Format the function whose `pieces` partition the cell, within the limits of `Formula`."""
        default, branches = self.format_value(pieces[-1][1]), []
        for cell, value in pieces:
            if (text := self.format_value(value)) != default:
                cuts = cell.list_cuts(self._cell)
                branches.append(f"{text} if {' and '.join(map(self._format_condition, cuts))}")
        return Formula(" else ".join([*branches, default]), ("theta", "a")).text


def _name_entries(theta: object, name: str) -> list[tuple[str, object]]:
    """Return each scalar of `theta`, after the expression that selects it from `name`."""
    if not isinstance(theta, tuple):
        return [(name, theta)]
    return [entry for i, item in enumerate(theta) for entry in _name_entries(item, f"{name}[{i}]")]
