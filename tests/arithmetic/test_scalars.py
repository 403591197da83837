import pickle
import random
from fractions import Fraction as F

import numpy as np
import pytest

from finitedecision.arithmetic.fraction_slots import make_reduced_fraction, split_rationals
from finitedecision.arithmetic.scalars import count_by_row, divide_integers
from finitedecision.arithmetic.scaling import divide_rows_to_floats


def test_fraction_state_is_two_slots():
    assert F.__slots__ == ("_numerator", "_denominator")
    fraction = make_reduced_fraction(-3, 4)
    assert (type(fraction), hash(fraction)) == (F, hash(-0.75))
    assert pickle.loads(pickle.dumps(fraction)) + 1 == F(1, 4)
    assert split_rationals([F(6, -8), 5]) == ([-3, 5], [4, 1])
    assert split_rationals([F(1), type("Subclass", (F,), {})(1)]) is None


@pytest.mark.parametrize("bits", [5, 400, 4000])
@pytest.mark.parametrize("shape", [(), (3, 1), (6,), (3, 6)])
def test_bulk_division_gives_lowest_terms(bits, shape):
    rng = random.Random(bits)
    factors = [2, -3, 6, rng.getrandbits(bits) + 1, rng.getrandbits(bits) + 1]

    def draw_integers(shape, choices):
        integers = np.empty(shape, dtype=object)
        for index in np.ndindex(shape):
            integers[index] = rng.choice(choices) * rng.choice(factors) * rng.choice(factors)
        return integers

    for _ in range(10):
        numerators, denominators = draw_integers((3, 6), [0, 1, 5]), draw_integers(shape, factors)
        expected = [F(*pair).as_integer_ratio() for pair in np.broadcast(numerators, denominators)]
        actual = divide_integers(numerators, denominators)
        assert [fraction.as_integer_ratio() for fraction in actual.flat] == expected


@pytest.mark.parametrize("column_count", [0, 255, 256, 65_536])
def test_row_counts_do_not_overflow(column_count):
    assert count_by_row(np.ones((2, column_count), dtype=bool)).tolist() == [column_count] * 2


@pytest.mark.parametrize("max_exponent", [1260, 1400])
def test_quotients_of_integers_past_the_float_range_are_accurate(max_exponent):
    row = [0, *((-3) ** exponent for exponent in range(0, max_exponent, 7))]
    floats = divide_rows_to_floats(np.array([row], object), np.array([7**712], object))
    assert floats[0].tolist() == pytest.approx([x / 7**712 for x in row], rel=1e-15, abs=0)
