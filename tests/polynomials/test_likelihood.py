from fractions import Fraction

import numpy as np
import pytest

import finitedecision as fd

KERNEL = [[Fraction(k % 7, 7), 1 - Fraction(k % 7, 7)] for k in range(61)]


@pytest.mark.parametrize(
    "model", [fd.multinomial(25, categories=3), fd.garble(fd.binomial(60), KERNEL)]
)
@pytest.mark.parametrize("coordinate", [Fraction(0), Fraction(2, 9), Fraction(1, 2)])
def test_float_probabilities_of_high_degree_do_not_cancel(model, coordinate):
    likelihood = model.polynomial_likelihood
    point = (coordinate,) * likelihood.dimension
    (actual,) = likelihood.evaluate_floats(np.array([point], dtype=float))
    assert actual == pytest.approx(likelihood.evaluate(point).astype(float), rel=1e-11, abs=1e-200)
