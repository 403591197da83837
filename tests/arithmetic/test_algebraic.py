import math
import pickle
from fractions import Fraction as F
from random import Random

import pytest
import sympy as sp

import finitedecision as fd
from finitedecision.arithmetic.algebraic import find_rational_between
from finitedecision.arithmetic.logarithms import sum_logs
from finitedecision.arithmetic.polynomials import THETA as T
from tests.oracles.continuous import THETA


def test_roots_match_sympy():
    random = Random(1)
    for _ in range(40):
        factors = [[random.randint(-9, 9) for _ in range(random.randint(1, 3))] for _ in range(3)]
        polynomial = math.prod(fd.Polynomial([*f, 3]) ** random.randint(1, 2) for f in factors)
        expected = sp.Poly(polynomial.coefficients[::-1], THETA).sqf_part().real_roots()
        actual = polynomial.roots()
        assert [float(root) for root in actual] == pytest.approx([float(e) for e in expected])
        assert [isinstance(root, F) for root in actual] == [e.is_Rational for e in expected]


def test_root_isolation_separates_roots_within_1e_minus_39():
    epsilon = F(2, 10**80)
    low, high = ((T - F(1, 3)) ** 2 - epsilon).roots(0, 1)
    assert low < F(1, 3) < high
    assert ((T - F(1, 3)) ** 2 + epsilon).roots(0, 1) == []


def test_algebraic_arithmetic_and_comparisons_are_exact():
    low, high = (9 * T**2 - 9 * T + 1).roots()
    assert (str(low), str(high)) == ("1/2 − √5/6", "1/2 + √5/6")
    assert 1 - low == high != low
    assert (6 * high - 3) ** 2 == 5
    assert (low + high, low * high, str(high - low)) == (1, F(1, 9), "√5/3")
    assert high == ((9 * T**2 - 9 * T + 1) * (T**3 - 2)).roots()[1]
    assert len({high, 1 - low, pickle.loads(pickle.dumps(high))}) == 1
    below, above = high.bounds("1e-200")
    assert (6 * below - 3) ** 2 < 5 < (6 * above - 3) ** 2
    assert above - below <= F(1, 10**200)


def test_roots_accept_transcendental_endpoints():
    log2, log3 = sum_logs([(2, 1)]), sum_logs([(3, 1)])
    assert ((T - F(1, 2)) * (T - 1) * (T**2 - 2)).roots(log2, log3) == [1]
    assert log2 < find_rational_between(log2, log3) < log3
