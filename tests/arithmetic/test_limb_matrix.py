"""Products by limbs, against products of Python integers."""

import random

import numpy as np
import pytest

from finitedecision.arithmetic.limb_matrix import LimbMatrix


def draw_integers(shape, bits, generator):
    choices = [0, 2**bits - 1, 2**bits - 1, generator.getrandbits(bits)]
    return np.array(generator.choices(choices, k=shape[0] * shape[1]), dtype=object).reshape(shape)


@pytest.mark.parametrize("shape", [(3, 4), (1, 600), (40, 30)])
@pytest.mark.parametrize("bits", [1, 16, 63, 64, 300])
def test_products_are_exact(shape, bits):
    generator = random.Random(bits)
    integers = draw_integers(shape, bits, generator)
    matrix = LimbMatrix.from_integers(integers.astype(np.int64) if bits < 64 else integers)
    rows = draw_integers((2, shape[0]), 159, generator)
    assert (matrix.multiply_rows(rows) == rows @ integers).all()
    transpose, shift = matrix.transpose().shift_right(100)
    rows = draw_integers((2, shape[1]), 47, generator)
    assert shift <= 100 and (transpose.multiply_rows(rows) == rows @ (integers.T >> shift)).all()
