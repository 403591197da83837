"""Rational functions of special constants, such as logarithms and incomplete beta integrals.

The constants are treated as indeterminates. An identity between two forms therefore proves that
the numbers are equal, and ball arithmetic proves an inequality. If neither applies, a comparison
raises `UnsupportedError`.
"""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, cast

from flint import arb, ctx, fmpq_poly
lazy import sympy

from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.denominators import reduce_pairwise, sum_numbers
from finitedecision.arithmetic.operators import Operator
from finitedecision.arithmetic.reals import Certified, ExactReal, convert_to_ball
from finitedecision.arithmetic.scalars import convert_from_flint
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy, register_closed_form
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError

_MAX_BITS = 1 << 14
_MAX_TERM_PRODUCTS = 400
"""The size of a product of denominators above which a sum is only enclosed in balls."""


class Constant(NamedTuple):
    """The number that `formula(*arguments)` encloses in a ball."""

    formula: Callable[..., arb]
    arguments: tuple[Hashable, ...]


class Pole(NamedTuple):
    """A divergent integral or limit, which is +∞. At one `location`, a higher `order` dominates."""

    location: Hashable
    order: int


type Exact = Fraction | ExactReal
type _Monomial = frozenset[tuple[Constant | Pole, int]]
type _Terms = Mapping[_Monomial, Fraction]

_UNIT: _Monomial = frozenset()
_ONE: _Terms = {_UNIT: Fraction(1)}


@lru_cache(maxsize=4096)
def _multiply_monomials(left: _Monomial, right: _Monomial) -> _Monomial:
    return frozenset((Counter(dict(left)) + Counter(dict(right))).items())


def _add_terms(left: _Terms, right: Iterable[tuple[_Monomial, Fraction]]) -> _Terms:
    terms = dict(left)
    for monomial, coefficient in right:
        terms[monomial] = terms[monomial] + coefficient if monomial in terms else coefficient
    return {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}


def _multiply_terms(left: _Terms, right: _Terms) -> _Terms:
    if left is _ONE or right is _ONE:
        return right if left is _ONE else left
    pairs = ((a, b) for a in left.items() for b in right.items())
    return _add_terms({}, ((_multiply_monomials(a[0], b[0]), a[1] * b[1]) for a, b in pairs))


def _scale_terms(terms: _Terms, factor: Fraction | int) -> _Terms:
    return {monomial: coefficient * factor for monomial, coefficient in terms.items()}


def _find_ratio(left: _Terms, right: _Terms) -> Fraction | None:
    """Return the rational `left`/`right`, if the two nonzero polynomials are proportional."""
    if left.keys() != right.keys():
        return None
    ratios = (coefficient / right[monomial] for monomial, coefficient in left.items())
    ratio = next(ratios)
    return ratio if all(other == ratio for other in ratios) else None


def _make_quotient(numerator: _Terms, denominator: _Terms) -> Exact:
    if not numerator:
        return Fraction(0)
    if denominator is not _ONE and denominator.keys() == {_UNIT}:
        numerator, denominator = _scale_terms(numerator, 1 / denominator[_UNIT]), _ONE
    return _find_ratio(numerator, denominator) or ClosedForm(numerator, denominator)


@lru_cache(maxsize=4096)
def _enclose_constant(constant: Constant, bits: int) -> arb:
    """Cache the ball of `constant` at the working precision, which is `bits`."""
    return constant.formula(*constant.arguments)


def _enclose_terms(terms: _Terms) -> arb:
    total = arb(0)
    for monomial, coefficient in terms.items():
        term = convert_to_ball(coefficient)
        for constant, power in monomial:
            term *= _enclose_constant(constant, ctx.prec) ** power
        total += term
    return total


def _convert_constant(constant: Constant) -> Expression:
    formula, arguments = constant
    return convert_to_sympy(Certified(formula, *arguments))


def _convert_terms(terms: _Terms) -> Expression:
    products = (
        sympy.Mul(convert_to_sympy(c), *(_convert_constant(k) ** power for k, power in monomial))
        for monomial, c in cast("Mapping[frozenset[tuple[Constant, int]], Fraction]", terms).items()
    )
    return sympy.Add(*products)


class ClosedForm(ExactReal):
    """A quotient of polynomials in constants, which are not proportional. See `make_symbol`."""

    def __init__(self, numerator: _Terms, denominator: _Terms) -> None:
        self.numerator_terms, self.denominator_terms = numerator, denominator

    def compute_ball(self) -> arb:
        bits = ctx.prec
        while bits <= _MAX_BITS:
            with set_working_precision(bits):
                ball = _enclose_terms(self.numerator_terms) / _enclose_terms(self.denominator_terms)
            if ball.is_finite():
                return ball
            bits *= 2
        raise UnsupportedError(
            f"{_MAX_BITS:,} bits do not decide whether two integrals are equal, and no identity "
            "proves it: use float mode, with exact=False in the model"
        )

    def _sympy_(self) -> Expression:
        return _convert_terms(self.numerator_terms) / _convert_terms(self.denominator_terms)

    def _is_equal(self, other: ExactReal) -> bool:
        difference = self - other
        return isinstance(difference, Fraction) and not difference

    def apply_polynomial(self, polynomial: fmpq_poly) -> Exact:
        value: Real = Fraction(0)
        for coefficient in reversed(polynomial.coeffs()):
            value = self * value + convert_from_flint(coefficient)
        return cast(Exact, value)

    def _apply_operator(self, other: object, operation: Operator) -> Real:
        a, b = self.numerator_terms, self.denominator_terms
        if isinstance(other, ClosedForm):
            c, d = other.numerator_terms, other.denominator_terms
        elif not isinstance(other, (int, Fraction)):
            return super()._apply_operator(other, operation)
        elif operation in (operator.mul, operator.truediv):
            factor = operation(Fraction(1), other)
            return ClosedForm(_scale_terms(a, factor), b) if factor else factor
        else:
            c, d = _scale_terms(b, other), b
        if operation is operator.mul:
            return _make_quotient(_multiply_terms(a, c), _multiply_terms(b, d))
        if (ratio := 1 if b is d else _find_ratio(b, d)) is None:
            if len(b) * len(d) > _MAX_TERM_PRODUCTS and not (has_pole(self) or has_pole(other)):
                return super()._apply_operator(other, operation)
            a, c, b = _multiply_terms(a, d), _multiply_terms(c, b), _multiply_terms(b, d)
        elif ratio != 1:
            c = _scale_terms(c, ratio)
        if operation is operator.truediv:
            return _make_quotient(a, c)
        c = _scale_terms(c, -1) if operation is operator.sub else c
        return _make_quotient(_add_terms(a, c.items()), b)

    def __rtruediv__(self, other: Real) -> Real:
        return _make_quotient(self.denominator_terms, self.numerator_terms) * other


def make_symbol(symbol: Constant | Pole) -> ClosedForm:
    """Return the form of one `symbol`. A form with a `Pole` has no ball: see `split_poles`."""
    return ClosedForm({frozenset([(symbol, 1)]): Fraction(1)}, _ONE)


def has_pole(value: object) -> bool:
    """Return whether `value` is a form that diverges."""
    monomials = value.numerator_terms if isinstance(value, ClosedForm) else ()
    return any(isinstance(symbol, Pole) for monomial in monomials for symbol, _ in monomial)


def split_poles(value: Exact) -> dict[frozenset[Pole], Exact]:
    """Return the coefficient of each product of poles in `value`."""
    if not isinstance(value, ClosedForm):
        return {}
    groups: dict[frozenset[Pole], dict[_Monomial, Fraction]] = defaultdict(dict)
    for monomial, coefficient in value.numerator_terms.items():
        if poles := frozenset(symbol for symbol, _ in monomial if isinstance(symbol, Pole)):
            groups[poles][frozenset(p for p in monomial if p[0] not in poles)] = coefficient
    return {key: _make_quotient(terms, value.denominator_terms) for key, terms in groups.items()}


def convert_to_exact(value: Real | int) -> Exact:
    """Return `value`, with a float at its binary value."""
    return value if isinstance(value, ExactReal) else Fraction(value)


def is_infinite(value: Real) -> bool:
    """Return whether `value` is +∞, without evaluating an irrational number."""
    return isinstance(value, float) and value == math.inf


def is_zero(value: Real) -> bool:
    """Return whether `value` is the rational 0, without evaluating an irrational form."""
    return not isinstance(value, ExactReal) and not value


@register_closed_form(lambda *terms: sympy.Add(*terms))
def _enclose_sum(*terms: Exact) -> arb:
    return sum(map(convert_to_ball, terms), arb(0))


def sum_exact(terms: Iterable[Exact]) -> Exact:
    """Sum `terms`, as a closed form where the terms have one."""
    groups: dict[type, list[Exact]] = defaultdict(list)
    for term in terms:
        groups[type(term)].append(term)
    totals: list[Exact] = [sum_numbers(cast("list[Fraction]", groups.pop(Fraction, [])))]
    if enclosed_terms := groups.pop(Certified, None):
        totals.append(Certified(_enclose_sum, *enclosed_terms))
    totals += (reduce_pairwise(operator.add, group) for group in groups.values())
    return reduce_pairwise(operator.add, totals)


def apply_linear_map(
    function: Callable[[list[Fraction]], list[Fraction]], values: Sequence[Exact]
) -> Sequence[Exact]:
    """Apply the rational linear `function` to `values`, which are rationals or closed forms."""
    if all(isinstance(value, Fraction) for value in values):
        return function(cast("list[Fraction]", values))
    vectors: dict[tuple[frozenset[tuple[_Monomial, Fraction]], _Monomial], list[Fraction]]
    vectors, unit_key = defaultdict(lambda: [Fraction(0)] * len(values)), frozenset(_ONE.items())
    for index, value in enumerate(values):
        if isinstance(value, ClosedForm):
            terms = value.denominator_terms
            key = unit_key if terms is _ONE else frozenset(terms.items())
            for monomial, coefficient in value.numerator_terms.items():
                vectors[key, monomial][index] = coefficient
        else:
            vectors[unit_key, _UNIT][index] = cast(Fraction, value)
    images = (
        [_make_quotient({monomial: x} if x else {}, denominator) for x in function(vector)]
        for (key, monomial), vector in vectors.items()
        for denominator in [_ONE if key == unit_key else dict(key)]
    )
    return [reduce_pairwise(operator.add, list(terms)) for terms in zip(*images, strict=True)]
