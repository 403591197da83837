import random
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.containers.pieces import Piece

THETA, ONE, HALF = fd.Polynomial([0, 1]), fd.Polynomial([1]), F(1, 2)


def make_function(*pieces):
    return fd.PiecewisePolynomial([Piece(*piece) for piece in pieces], True)


def make_random_function(generator):
    """Return a function with jumps and isolated points, and its values at multiples of 1/8."""
    pieces, values = [], {}
    for low, high in pairwise(knots := [0, *sorted(generator.sample(range(1, 4), 2)), 4]):
        numerator = fd.Polynomial([generator.randint(-1, 1), generator.randint(-2, 2)])
        denominator = generator.choice([ONE, THETA - 2])
        pieces.append((F(low, 4), F(high, 4), numerator, denominator, False, False))
        for t in fd.grid(F(low, 4), F(high, 4), 2 * (high - low) + 1):
            values[t] = numerator(t) / denominator(t)
    for t in (F(knot, 4) for knot in knots):
        values[t] = generator.choice([values[t], F(0)])
        pieces.append((t, t, values[t] * ONE))
    return make_function(*sorted(pieces, key=lambda piece: piece[:2])), values


def test_arithmetic_and_signs_match_pointwise_values():
    generator = random.Random(0)
    for _ in range(20):
        (f, f_values), (g, g_values) = (make_random_function(generator) for _ in range(2))
        h = f * g - f**2 / 2
        regions = {sign: h.where(sign) for sign in (-1, 0, 1)}
        for t, value in f_values.items():
            expected = value * g_values[t] - value**2 / 2
            assert h(t) == expected
            assert [s for s in regions if t in regions[s]] == [(expected > 0) - (expected < 0)]
        assert f + g - g == f


def test_supremum_need_not_be_attained():
    f = make_function((F(0), HALF, THETA, ONE, False, False), (HALF, F(1), ONE / 4))
    assert (f.maximum(), f.argmax(), f.minimum(), f(HALF)) == (HALF, HALF, 0, F(1, 4))
    with pytest.raises(fd.InputError, match="outside"):
        f(0)
    plateau = make_function((F(0), HALF, 0 * ONE), (HALF, F(1), ONE, ONE, False))
    assert plateau(plateau.argmax()) == 1


def test_breakpoint_may_be_irrational():
    (root,) = (2 * THETA**2 - 1).roots(0, 1)
    f = make_function((F(0), root, THETA**2), (root, F(1), 1 - THETA, ONE, False))
    assert (f(root), f.maximum(), f.minimum(), f.argmax()) == (HALF, HALF, 0, root)
    assert (f - F(1, 3)).where(1).high == root


@pytest.mark.parametrize("high", [F(1), F(9, 10)])
def test_argmax_decides_a_tie_between_irrational_maxima(high):
    u = THETA * (1 - THETA)
    f = make_function((F(0), high, u - 12 * u**3 + u**2, 1 + u))
    grid = np.linspace(0, 0.5, 201)
    assert float(f.argmax()) == pytest.approx(grid[f(grid).argmax()], abs=0.003)


def test_rational_piece_has_no_coefficients():
    f = make_function((F(0), F(1), THETA, 1 + THETA))
    assert str(f) == "f(θ) = (θ)/(1 + θ) on Θ = [0, 1]."
    with pytest.raises(fd.UnsupportedError, match="numerator"):
        _ = f.coefficients
