import random
from fractions import Fraction as F

import numpy as np

import finitedecision as fd


def parse_as_loss(value, **mode):
    return fd.risk(fd.Problem(fd.Model([[1]], **mode), [[value]]), [0])[0]


def test_float_quotient_of_small_integers_parses_to_fraction():
    generator = random.Random(0)
    expected = [
        F(generator.randint(-(10**4), 10**4), generator.randint(1, 10**4)) for _ in range(3000)
    ]
    problem = fd.Problem(fd.no_data(len(expected)), [[float(number)] for number in expected])
    assert list(fd.risk(problem, [0])) == expected
    assert [parse_as_loss(98 / 99), parse_as_loss(4 / 489)] == [F(98, 99), F(4, 489)]
    assert list(fd.binomial(1, np.linspace(0, 1, 100)).parameters) == list(fd.grid(0, 1, 100))
