import math
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.tracing import trace_function

INTERVAL, SQUARE = Cell.from_box([(0, 1)]), Cell.from_box([(0, 1), (0, 1)])
THRESHOLD = 0.3


def trace(function, cell=INTERVAL, *arguments):
    make_argument = tuple if cell.dimension > 1 else lambda coordinates: coordinates[0]
    return trace_function(function, cell, make_argument, "the loss", arguments)


def assert_agreement(pieces, oracle, points):
    for point in points:
        (piece,) = [piece for piece in pieces if piece.cell.contains(point)]
        assert piece.value.evaluate(point) == oracle(*point), point


@pytest.mark.parametrize(
    "function",
    [
        lambda t: (t - F(1, 3)) ** 2 / (1 + t),
        lambda t: abs(abs(t - F(1, 2)) - F(1, 4)),
        lambda t: max(0, t, 1 - 2 * t) - min(t, F(3, 4)),
        lambda t: int(t == F(1, 2)) + 2 * (t != F(1, 4)) + 4 * (not t),
        lambda t: t if F(1, 4) < t <= F(3, 4) else -1,
        lambda t: int(t * t > F(1, 4)) + int(t * (1 - t) > 0) + int((t - F(1, 4)) ** 2 <= 0),
        lambda t: int(t * (1 - t) >= F(3, 16)) + int(t * (1 - t) == F(3, 16)),
        lambda t: 0 if t == F(1, 2) else abs(t - F(1, 2)) ** -1,
        lambda t: min(1 / (t - 2), t - 2) if t < F(1, 2) and t > 0 > -t and t == F(1, 4) else 1,
        lambda t: int(4 * t - 2) + math.ceil(3 * t) + (t in (0, 1)) + (t < math.inf),
        lambda t: np.maximum(np.abs(t - F(1, 2)), F(1, 4)) + np.where(t > F(1, 2), t, 0)[()],
        lambda t: round(4 * t - 2) + 3 * (t // F(1, 3)) + t % F(1, 4),
        lambda t: fd.Polynomial([1, 2, 3])(t),
    ],
)
def test_pieces_partition_the_interval_and_match_plain_calls(function):
    assert_agreement(trace(function), function, [(F(k, 24),) for k in range(25)])


@pytest.mark.parametrize(
    "function",
    [
        lambda t: max(t) - t[1],
        lambda t: (t[0] == t[1]) * t[0] ** 2 + (t == (F(1, 2), 0)),
        lambda t: int(t[0] * t[0] >= t[1] * t[1]) + sum(abs(x - F(1, 2)) for x in t),
        lambda t: t[0] == t[1] and t[0] * t[1] > F(1, 4),
        lambda t: int(t[0] * (1 - t[1]) > t[1] * (1 - t[0])),
        lambda t: np.array([1, 2]) @ np.array(t),
    ],
)
def test_pieces_partition_the_square_and_match_plain_calls(function):
    points = list(product([F(k, 4) for k in range(5)], repeat=2))
    assert_agreement(trace(function, SQUARE), lambda *t: function(t), points)


def test_random_nested_expressions_match_plain_calls():
    generator = random.Random(0)

    def make_expression(depth):
        if not depth:
            a, b, c = (generator.randint(-2, 2) for _ in range(3))
            return lambda t: a * t[0] + b * t[1] + F(c, 2)
        f, g = make_expression(depth - 1), make_expression(depth - 1)
        return generator.choice(
            [
                lambda t: max(f(t), g(t)),
                lambda t: abs(f(t)) - g(t),
                lambda t: f(t) if f(t) != g(t) else 7,
                lambda t: g(t) if f(t) < 0 else 1 - g(t),
            ]
        )

    points = list(product([F(k, 4) for k in range(5)], repeat=2))
    for function in (make_expression(2) for _ in range(15)):
        assert_agreement(trace(function, SQUARE), lambda *t, f=function: f(t), points)


def test_float_literals_and_variables_are_decimals():
    pieces = trace(lambda t, a: int(a != (t > 0.3)) + (t == THRESHOLD) * 0.1 * t, INTERVAL, 1)
    expected = {F(1, 5): 1, F(3, 10): F(103, 100), F(3, 10) + F(1, 10**30): 0}
    assert_agreement(pieces, expected.get, [(t,) for t in expected])
    assert all(piece.exact for piece in pieces)
    assert not any(piece.exact for piece in trace(lambda t: int(t > math.exp(-1))))


def test_numpy_scalar_may_be_the_left_operand():
    pieces = trace(
        lambda t: np.float64(0.1) * t + np.int64(2) * (np.float32(0.3) < t) - np.True_ * t
    )
    expected = {F(3, 10): F(-27, 100), F(1): F(11, 10)}
    assert_agreement(pieces, expected.get, [(t,) for t in expected])


def test_redundant_branches_are_merged():
    assert len(trace(lambda t: max(0, t))) == 1


def test_pole_on_the_boundary_has_a_positive_denominator():
    (piece,) = trace(lambda t: 1 / (t * (1 - t)))
    assert piece.value.evaluate((F(1, 2),)) == 4
    assert piece.value.numerator == 1


def catch_errors(t):
    try:
        return math.sqrt(t)
    except Exception:
        return 0


def catch_division(t):
    try:
        return 1 / t
    except ZeroDivisionError:
        return 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (math.sqrt, "converts θ to a float"),
        (catch_errors, "converts θ to a float"),
        (catch_division, "another value"),
        (np.exp, "calls exp"),
        (lambda t: t**0.5, "exponent"),
        (lambda t: 2**t, "exponent"),
        (lambda t: int(t * t > 0.5), "not affine"),
        (lambda t: 1 / (t - 0.5) ** 2, "divides by zero"),
        (lambda t: {0.5: 1}.get(t, 0), "as a key"),
        (lambda t: int(str(t) == "1/2"), "to text"),
        (lambda t: t if isinstance(t, F) else 0, "another value"),
        (lambda t: math.inf if t > 0.5 else 0, "infinite"),
    ],
)
def test_untraceable_function_is_refused(function, message):
    with pytest.raises(fd.UnsupportedError, match=message):
        trace(function)


def test_error_in_the_function_names_a_point():
    with pytest.raises(fd.InputError, match="at θ = 1/2: TypeError"):
        trace(lambda t: t[0])


def test_large_power_is_refused():
    with pytest.raises(fd.LimitError):
        trace(lambda t: t**10**6)
