"""Polynomials with rational coefficients, and their extraction from a user's function."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, NoReturn, Self, cast, overload

import numpy as np
from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.notation import InlineMath
from finitedecision.arithmetic.operators import Operator, RingOperators
from finitedecision.arithmetic.parsing import (
    is_computed_float,
    read_number,
    read_numbers,
    reject_interval,
)
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import (
    convert_from_flint,
    convert_to_flint,
    is_exact,
    round_to_mode,
)
from finitedecision.arithmetic.symbolic import (
    Expression,
    build_power_sum,
    get_theta_symbol,
    is_symbolic,
)
from finitedecision.arithmetic.tolerances import TOLERANCE
from finitedecision.arithmetic.types import Number, NumberLike, Real
from finitedecision.errors import InputError, LimitError, UnsupportedError
lazy from finitedecision.arithmetic.algebraic import (
    convert_from_sympy,
    evaluate_sign,
    find_real_roots,
)
lazy from finitedecision.arithmetic.combinatorics import compute_binomial_row

type PolynomialLike = Polynomial | NumberLike

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MAX_DISPLAYED_TERMS = 9
_MAX_TYPESET_TERMS = 60
# A traced polynomial must agree with the function that it came from at this point.
_PROBE_POINT = Fraction(3, 7)
_PROBE_TOLERANCE = 1e-6


def read_point(value: object, context: str = "θ", infinity_sign: int = 0) -> Real:
    """Parse `value` as `read_number` does, but also accept an `ExactReal` or SymPy's radicals."""
    if isinstance(value, ExactReal):
        return value
    if is_symbolic(value):
        return convert_from_sympy(value, context)
    return read_number(value, context, infinity_sign=infinity_sign)


def format_terms(
    terms: Iterable[tuple[Sequence[int], Number]],
    variables: Sequence[str],
    max_terms: int = _MAX_DISPLAYED_TERMS,
) -> str:
    """Format a sum of `terms`, each the exponents of `variables` and a coefficient."""
    texts = []
    for exponents, value in terms:
        if value:
            powers = (
                variable + (str(power).translate(_SUPERSCRIPTS) if power > 1 else "")
                for variable, power in zip(variables, exponents, strict=True)
                if power
            )
            term = " ".join([format_short_number(abs(value)), *powers]).removeprefix("1 ")
            texts.append(f"{'+' if value > 0 else '−'} {term}")
    if len(texts) > max_terms:
        texts[3:-1] = ["+ …"]
    formula = " ".join(texts) or "+ 0"
    return ("" if formula[0] == "+" else "-") + formula[2:]


@lru_cache(maxsize=4)
def _get_flint_binomial_row(n: int) -> list[fmpz]:
    return list(map(fmpz, compute_binomial_row(n)))


class SymbolicNumber:
    """The base of a number that stands for every θ while a function is traced."""

    def apply_coefficients(self: Any, coefficients: Sequence[Number]) -> Any:
        """Evaluate the polynomial with ascending `coefficients` here, by Horner's rule."""
        return reduce(lambda total, c: total * self + c, reversed(coefficients))


class Polynomial(RingOperators[PolynomialLike, "Polynomial"], InlineMath):
    """A polynomial in θ. It is in float mode if a coefficient is a computed float.

    Parameters
    ----------
    coefficients : sequence of numbers
        In ascending order of degree.

    Raises
    ------
    InputError
        If `coefficients` is not a sequence of finite numbers.

    Examples
    --------
    >>> variance = Polynomial([0, 1]) * Polynomial([1, -1])
    >>> variance, variance("1/4")
    (Polynomial(θ − θ²), Fraction(3, 16))
    """

    _flint: fmpq_poly
    exact: bool
    __array_ufunc__ = None  # NumPy's scalars then defer to the reflected operators.

    def __init__(self, coefficients: Iterable[object]) -> None:
        reject_interval(coefficients, "the coefficients")
        if isinstance(coefficients, (str, Mapping, Set)) or not np.iterable(coefficients):
            raise InputError(f"the coefficients must be a list, not {quote_value(coefficients)}")
        values = read_numbers(list(coefficients), lambda power: f"the coefficient of θ^{power}")
        self._flint = fmpq_poly([convert_to_flint(Fraction(value)) for value in values])
        self.exact = is_exact(values)

    @classmethod
    def _from_flint(cls, flint: fmpq_poly, exact: bool = True) -> Self:
        polynomial = cls.__new__(cls)
        polynomial._flint, polynomial.exact = flint, exact
        return polynomial

    @classmethod
    def from_bernstein(cls, values: Sequence[Fraction | int | fmpq]) -> Self:
        """Build Σ values[x]·C(n, x)·θ^x·(1 − θ)^(n − x), the mean of `values` under Bin(n, θ)."""
        n = len(values) - 1
        weights = fmpq_poly([x if isinstance(x, fmpq) else convert_to_flint(x) for x in values])
        if weights.is_zero():
            return cls._from_flint(weights)
        # With y = 1/θ, the sum is θ^n times a polynomial in y − 1, so one Taylor shift converts it.
        terms = list(map(operator.mul, weights.numer().coeffs(), _get_flint_binomial_row(n)))
        terms += [0] * (n + 1 - len(terms))
        shifted_terms = fmpz_poly(terms[::-1])(fmpz_poly([-1, 1])).coeffs()
        numerators = [fmpz(0)] * (n + 1 - len(shifted_terms)) + shifted_terms[::-1]
        return cls._from_flint(fmpq_poly(numerators, weights.denom()))

    def __reduce__(self) -> tuple[object, ...]:
        return Polynomial, (self.exact_coefficients,), {"exact": self.exact}

    def copy_with_mode(self, exact: bool) -> Polynomial:
        """Return a copy in the mode `exact`. The stored coefficients are not rounded."""
        return Polynomial._from_flint(self._flint, exact)

    @property
    def exact_coefficients(self) -> tuple[Fraction, ...]:
        """The stored rational coefficients, even in float mode."""
        return tuple(map(convert_from_flint, self._flint.coeffs())) or (Fraction(0),)

    @property
    def coefficients(self) -> tuple[Number, ...]:
        """The coefficients, in ascending order of degree."""
        return tuple(round_to_mode(value, self.exact) for value in self.exact_coefficients)

    @property
    def degree(self) -> int:
        """The degree, which is -1 for the zero polynomial."""
        return int(self._flint.degree())

    def evaluate_rational(self, point: Fraction) -> Fraction:
        """Return the value at `point`, without rounding."""
        return convert_from_flint(self._flint(convert_to_flint(point)))

    def evaluate_sign(self, point: Fraction) -> int:
        """Return the sign at `point`: -1, 0 or 1."""
        return evaluate_sign(self._flint, point)

    def roots(self, low: Real = -math.inf, high: Real = math.inf) -> list[Fraction | ExactReal]:
        """Return the distinct real roots in [`low`, `high`], in ascending order."""
        return find_real_roots(self._flint, low, high)

    def derivative(self) -> Polynomial:
        """Return the derivative."""
        return Polynomial._from_flint(self._flint.derivative(), self.exact)

    def integral(self) -> Polynomial:
        """Return the antiderivative whose constant term is zero."""
        return Polynomial._from_flint(self._flint.integral(), self.exact)

    def _compute_derivative_gcd(self) -> fmpz_poly:
        numerator = self._flint.numer()
        return numerator.gcd(numerator.derivative())

    @property
    def is_squarefree(self) -> bool:
        """Whether every root is simple, so that the sign changes at each."""
        return self._compute_derivative_gcd().degree() < 1

    def find_repeated_factors(self) -> list[Polynomial]:
        """Return the primitive irreducible factors whose multiplicity exceeds one."""
        _, factors = self._compute_derivative_gcd().factor()
        return [Polynomial._from_flint(fmpq_poly(factor)) for factor, _ in factors]

    @overload
    def __call__(self, theta: Polynomial) -> Polynomial: ...
    @overload
    def __call__(self, theta: Number | str) -> Number: ...
    @overload
    def __call__(self, theta: NumberLike) -> Real: ...
    def __call__(self, theta: PolynomialLike) -> Polynomial | Real:
        if isinstance(theta, Polynomial):
            return theta._from_flint(self._flint(theta._flint), self.exact and theta.exact)
        if isinstance(theta, SymbolicNumber):
            return cast(Real, theta.apply_coefficients(self.coefficients))
        point = read_point(theta)
        if isinstance(point, ExactReal):
            return round_to_mode(point.apply_polynomial(self._flint), self.exact)
        value = self.evaluate_rational(Fraction(point))
        return round_to_mode(value, self.exact and not is_computed_float(point))

    def _apply_operator(self, other: object, operation: Operator) -> Polynomial:
        if type(other) is int or type(other) is Fraction:
            constant = fmpq_poly([convert_to_flint(other)])
            return self._from_flint(operation(self._flint, constant), self.exact)
        if not isinstance(other, Polynomial):
            try:
                other = Polynomial([other])
            except InputError:
                return NotImplemented  # type: ignore[no-any-return]
        cls = type(other if isinstance(other, _SymbolicArgument) else self)
        return cls._from_flint(operation(self._flint, other._flint), self.exact and other.exact)

    def __truediv__(self, other: PolynomialLike) -> Polynomial:
        if isinstance(other, Polynomial) and other.degree > 0:
            return NotImplemented
        return self._apply_operator(other, lambda dividend, divisor: dividend / divisor[0])

    def __neg__(self) -> Self:
        return self._from_flint(-self._flint, self.exact)

    def __pos__(self) -> Self:
        return self

    def __pow__(self, exponent: Number) -> Self:
        if isinstance(exponent, Polynomial) or exponent < 0 or exponent != int(exponent):
            return NotImplemented
        degree = max(self.degree, 1) * exponent
        limits.require_within_limit(degree, 2 * limits.DEGREE, "the degree of a power")
        return self._from_flint(self._flint ** int(exponent), self.exact)

    def __eq__(self, other: object) -> bool:
        difference = self._apply_operator(other, operator.sub)
        return NotImplemented if difference is NotImplemented else difference.degree < 0

    def __hash__(self) -> int:
        return hash(self.exact_coefficients if self.degree > 0 else self.exact_coefficients[0])

    def format_formula(self, variable: str = "θ", max_terms: int = _MAX_DISPLAYED_TERMS) -> str:
        """Format the polynomial in `variable`, omitting the middle terms of a long one."""
        terms = (((power,), value) for power, value in enumerate(self.coefficients))
        return format_terms(terms, [variable], max_terms)

    def _format_notation(self) -> str:
        return self.format_formula(max_terms=_MAX_TYPESET_TERMS)

    def _sympy_(self) -> Expression:
        return build_power_sum(self.coefficients, get_theta_symbol())

    def __str__(self) -> str:
        return self.format_formula()

    def __repr__(self) -> str:
        return f"Polynomial({self})"


THETA = Polynomial([0, 1])


class _SymbolicArgument(Polynomial):
    """The argument that traces a user's function. It rejects any operation that could branch."""

    def _reject_branch(self, *_: object) -> NoReturn:
        raise TypeError("the function branches on its argument")

    __eq__ = __ne__ = __bool__ = __hash__ = __str__ = __repr__ = _reject_branch
    _sympy_ = None  # type: ignore[assignment]  # SymPy's rationals then defer to this class.


def _trace_function(function: Callable[[object], object], context: str) -> Polynomial:
    """Return the polynomial that `function` computes, by calling it on a symbolic argument."""
    output = function(_SymbolicArgument([0, 1]))
    polynomial = output if isinstance(output, Polynomial) else Polynomial([output])
    actual_value = polynomial.evaluate_rational(_PROBE_POINT)
    expected_value = read_number(function(_PROBE_POINT), context)
    if not math.isclose(actual_value, expected_value, rel_tol=_PROBE_TOLERANCE, abs_tol=TOLERANCE):
        raise TypeError("the function branches on the type of its argument")
    return polynomial


def read_polynomial(value: object, context: str, force_exact: bool = False) -> Polynomial:
    """Convert `value`, a constant, a `Polynomial` or a function of θ, to a polynomial."""
    message = (
        f"{context} is not a polynomial: write it with +, -, *, division by constants and integer "
        "powers, or state a model with finitely many parameters and outcomes, with a prior on those"
    )
    if isinstance(value, Polynomial):
        polynomial = value
    elif callable(value):
        try:
            polynomial = _trace_function(value, context)
        except LimitError:
            raise
        except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError) as error:
            raise UnsupportedError(message) from error
    elif np.iterable(value) and not isinstance(value, str):
        raise UnsupportedError(message)
    else:
        polynomial = Polynomial([read_number(value, context)])
    limits.require_within_limit(polynomial.degree, limits.DEGREE, f"the degree of {context}")
    return polynomial.copy_with_mode(polynomial.exact or force_exact)
