"""Polynomials in the coordinates of θ, with rational coefficients."""

import copyreg
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

import numpy as np
from flint import fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import FloatArray, IndexArray

type Point = tuple[Fraction, ...]
"""The coordinates of θ. A simplex omits its last probability."""

type MultiPolynomial = fmpq_mpoly


@cache
def get_ring(dimension: int) -> fmpq_mpoly_ctx:
    """Return the ring of polynomials in `dimension` coordinates."""
    return fmpq_mpoly_ctx.get(("t", dimension), "lex")


def evaluate_polynomial(polynomial: MultiPolynomial, point: Sequence[Fraction]) -> Fraction:
    """Evaluate `polynomial` at `point`, exactly."""
    return convert_from_flint(polynomial(*map(convert_to_flint, point)))


def orient_polynomial(polynomial: MultiPolynomial, point: Sequence[Fraction]) -> MultiPolynomial:
    """Return `polynomial` if it is positive at `point`, and otherwise its negation."""
    return polynomial if evaluate_polynomial(polynomial, point) > 0 else -polynomial


def evaluate_monomials(exponents: IndexArray, points: FloatArray) -> FloatArray:
    """Return a row for each of `points`, with the monomial of each row of `exponents`."""
    powers: FloatArray = points[:, None, :] ** exponents
    monomials: FloatArray = powers.prod(axis=2)
    return monomials


def evaluate_floats(polynomial: MultiPolynomial, points: FloatArray) -> FloatArray:
    """Evaluate `polynomial` at each row of `points`. The power basis suits only low degrees."""
    exponents = np.array(polynomial.monoms(), dtype=int).reshape(-1, points.shape[1])
    coefficients = np.array([float(coefficient) for coefficient in polynomial.coeffs()])
    values: FloatArray = evaluate_monomials(exponents, points) @ coefficients
    return values


def embed_polynomial(polynomial: MultiPolynomial, offset: int, dimension: int) -> MultiPolynomial:
    """Return `polynomial` in `dimension` coordinates, with its own ones starting at `offset`."""
    ring = get_ring(dimension)
    variables = ring.gens()[offset : offset + polynomial.context().nvars()]
    return polynomial.compose(*variables, ctx=ring)


def list_terms(polynomial: MultiPolynomial) -> list[tuple[tuple[int, ...], Fraction]]:
    """Return the exponents and the coefficient of each term, without FLINT types."""
    return [(tuple(map(int, e)), convert_from_flint(c)) for e, c in polynomial.terms()]


def extract_axis_polynomial(polynomial: MultiPolynomial, axis: int) -> fmpq_poly:
    """Convert `polynomial`, which depends only on the coordinate `axis`."""
    terms = {int(exponents[axis]): coefficient for exponents, coefficient in polynomial.terms()}
    return fmpq_poly([terms.get(power, 0) for power in range(max(terms, default=0) + 1)])


def convert_to_univariate(polynomial: MultiPolynomial) -> Polynomial:
    """Convert a `polynomial` in one coordinate."""
    return Polynomial._from_flint(extract_axis_polynomial(polynomial, 0))


def _restore_polynomial(dimension: int, terms: dict[tuple[int, ...], Fraction]) -> MultiPolynomial:
    return get_ring(dimension).from_dict({e: convert_to_flint(c) for e, c in terms.items()})


def _reduce_polynomial(
    polynomial: MultiPolynomial,
) -> tuple[Callable[..., MultiPolynomial], tuple[object, ...]]:
    return _restore_polynomial, (polynomial.context().nvars(), dict(list_terms(polynomial)))


copyreg.pickle(fmpq_mpoly, _reduce_polynomial)  # FLINT does not pickle or copy this type.


def encode_polynomial(polynomial: MultiPolynomial) -> list[object]:
    """Return the pairs [exponents, coefficient] that represent `polynomial` in a certificate."""
    return [[list(e), format_exact_number(c)] for e, c in list_terms(polynomial)]
