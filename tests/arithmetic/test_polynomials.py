import math
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.arithmetic.polynomials import read_polynomial


@pytest.mark.parametrize(
    ("function", "coefficients"),
    [
        (lambda t: t * (1 - t), (0, 1, -1)),
        (lambda t: 0.1 * t**2 / 2 + F(1, 3), (F(1, 3), 0, F(1, 20))),
        (lambda t: np.float64(0.5) * t - np.int64(2), (-2, F(1, 2))),
        (lambda t: 3, (3,)),
        (fd.Polynomial([1, 2]), (1, 2)),
    ],
)
def test_read_polynomial_traces_function(function, coefficients):
    assert read_polynomial(function, "it").coefficients == coefficients


@pytest.mark.parametrize(
    "function",
    [
        math.sqrt,
        np.exp,
        abs,
        lambda t: t**0.5,
        lambda t: t / (1 - t),
        lambda t: 2**t,
        lambda t: min(t, 1 - t),
        lambda t: 1 if t == 0 else t,
        lambda t: t if t else 1,
        lambda t: {0: 1}.get(t, t),
        lambda t: 0 if isinstance(t, F) else t,
    ],
)
def test_read_polynomial_rejects_nonpolynomial_function(function):
    with pytest.raises(fd.UnsupportedError, match="not a polynomial"):
        read_polynomial(function, "it")
