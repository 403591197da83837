"""Functions for the tests of bounds and signs, and their translation to the checker's types."""

import json
import math
from fractions import Fraction
from functools import reduce

import numpy as np

from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.polynomials.cells import Cell, HalfSpace
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import encode_polynomial, get_ring
from finitedecision.verification import expectations
from finitedecision.verification.arithmetic import convert_to_row
from finitedecision.verification.cells import parse_cell
from finitedecision.verification.multivariate import parse_multipolynomial
from finitedecision.verification.upper_bounds import require_upper_bound


def make_unit_box(dimension, *half_spaces):
    return Cell.from_box([(0, 1)] * dimension).intersect(HalfSpace(*h) for h in half_spaces)


def make_ratio_function(numerator, denominator=None, cell=None):
    one = numerator.context().constant(1)
    cell = cell or make_unit_box(one.context().nvars())
    terms = (ExpectationTerm(numerator, np.array([Fraction(1)])),)
    piece = ExpectationPiece(cell, terms, one if denominator is None else denominator)
    return ExpectationFunction(PolynomialLikelihood.from_polynomials([one]), (piece,))


def make_binomial_function(sizes, values, cell=None):
    likelihood = reduce(
        PolynomialLikelihood.multiply, map(PolynomialLikelihood.from_binomial, sizes)
    )
    one = get_ring(len(sizes)).constant(1)
    terms = (ExpectationTerm(one, np.array(list(map(Fraction, values)))),)
    piece = ExpectationPiece(cell or make_unit_box(len(sizes)), terms, one)
    return ExpectationFunction(likelihood, (piece,))


def draw_cell(rng, dimension):
    """Return a box or a simplex, cut by up to two half-spaces or hyperplanes."""
    cell = rng.choice([make_unit_box(dimension), Cell.from_simplex(dimension)])
    for _ in range(rng.randint(0, 2)):
        normal = tuple(rng.randint(-2, 2) for _ in range(dimension))
        half_space = HalfSpace(normal, Fraction(rng.randint(-3, 3), 4), rng.random() < 0.3)
        half_spaces = [half_space]
        if rng.random() < 0.25:
            half_spaces.append(half_space._replace(is_strict=True).negate())
        cell = cell.intersect(half_spaces) or cell
    return cell


def draw_function(rng, dimension):
    """Return up to two rational pieces of a product of binomials, on random cells."""
    sizes = [rng.randint(1, 9 // dimension) for _ in range(dimension)]
    outcome_count = math.prod(n + 1 for n in sizes)
    ring = get_ring(dimension)

    def draw_term():
        coefficient = sum(rng.randint(-2, 2) * t for t in (ring.constant(1), *ring.gens()))
        values = [Fraction(rng.randint(-9, 9), rng.randint(1, 4)) for _ in range(outcome_count)]
        return ExpectationTerm(coefficient, np.array(values))

    pieces = tuple(
        ExpectationPiece(
            draw_cell(rng, dimension),
            (draw_term(), draw_term()),
            1 + convert_to_flint(Fraction(rng.randint(0, 1), 2)) * ring.gen(0) ** 2,
        )
        for _ in range(rng.randint(1, 2))
    )
    return ExpectationFunction(make_binomial_function(sizes, []).likelihood, pieces)


def convert_to_checker(function):
    dimension = function.likelihood.dimension

    def convert_polynomial(polynomial):
        return parse_multipolynomial(encode_polynomial(polynomial), "polynomial", dimension)

    pieces = [
        expectations.ExpectationPiece(
            parse_cell(cell.encode(), "cell", dimension),
            [
                expectations.ExpectationTerm(convert_polynomial(c), convert_to_row(values, "row"))
                for c, values in terms
            ],
            convert_polynomial(denominator),
        )
        for cell, terms, denominator in function.pieces
    ]
    likelihood = expectations.parse_polynomial_likelihood(function.likelihood.encode(), "model")
    return expectations.ExpectationFunction(likelihood, pieces)


def check_witness(function, bound, witness):
    witness = json.loads(json.dumps(witness))
    require_upper_bound(convert_to_checker(function), Fraction(bound), witness, "witness")
