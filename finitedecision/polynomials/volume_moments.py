"""The integrals of monomials over a polytope."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.linear_algebra import convert_to_flint_matrix
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.polynomials.cells import Cell

_ENTRY_COST = 10
"""The size of one moment, in table entries."""


def _expand_generating_function(
    vertices: Sequence[Sequence[int]], shape: Sequence[int]
) -> list[int]:
    """Return the coefficients of Π_v 1/(1 − t·v) in row-major order, up to `shape`."""
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    coefficients = [1] + [0] * (math.prod(shape) - 1)
    for vertex in filter(any, vertices):
        for index, exponents in enumerate(product(*map(range, shape))):
            for exponent, stride, coordinate in zip(exponents, strides, vertex, strict=True):
                if exponent and coordinate:
                    coefficients[index] += coordinate * coefficients[index - stride]
    return coefficients


def compute_volume_moments(cell: Cell, degrees: Sequence[int]) -> tuple[ObjectArray, int]:
    """Integrate θ^e over the full-dimensional `cell`, for e ≤ `degrees` in each coordinate.

    Returns the numerators, indexed by e, and their common denominator. Over a simplex with the
    vertices v, the integral is |det|·e!/(|e| + d)! times the coefficient of t^e in Π 1/(1 − t·v).
    """
    shape, dimension = [degree + 1 for degree in degrees], cell.dimension
    limits.require_within_limit(math.prod(shape), limits.CELLS // _ENTRY_COST, "moments of a cell")
    scale = math.lcm(*(x.denominator for vertex in cell.vertices for x in vertex))
    sums = np.zeros(shape, dtype=object)
    for simplex in cell.triangulate():
        vertices = np.array([[int(x * scale) for x in vertex] for vertex in simplex], dtype=object)
        determinant = abs(int(convert_to_flint_matrix(vertices[1:] - vertices[0]).det()))
        coefficients = _expand_generating_function(vertices.tolist(), shape)
        sums += np.array(coefficients, dtype=object).reshape(shape) * determinant
    factorials = (np.array(list(map(math.factorial, range(n))), dtype=object) for n in shape)
    orders = range(dimension, sum(degrees) + dimension + 1)
    divisors = [math.factorial(order) * scale**order for order in orders]
    cofactors = np.array([divisors[-1] // divisor for divisor in divisors], dtype=object)
    total_degrees = np.indices(shape).sum(axis=0)
    return sums * reduce(np.multiply.outer, factorials) * cofactors[total_degrees], divisors[-1]
