import math
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy

import finitedecision as fd
from finitedecision.arithmetic.parsing import parse_number

COIN_PROBLEM = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())


def parse_as_loss(value, **mode):
    return fd.risk(fd.Problem(fd.Model([[1]], **mode), [[value]]), [0])[0]


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        ("1/3", F(1, 3)),
        ("25%", F(1, 4)),
        ("2e-3", F(1, 500)),
        ("1e-400", F(1, 10**400)),
        (Decimal("0.1234567890123456789"), F(1234567890123456789, 10**19)),
        (sympy.Rational(2, 7), F(2, 7)),
        (np.int64(2**62), 2**62),
        (np.float32(0.1), F(1, 10)),
        (0.1, F(1, 10)),
        (1 / 3, F(1, 3)),
        (1 - 0.7, F(3, 10)),
        (np.linspace(0, 1, 11)[3], F(3, 10)),
        (0.12345678901234, F(12345678901234, 10**14)),
    ],
)
def test_parse_number_recovers_intended_rational(raw_value, expected):
    assert type(parse_as_loss(raw_value)) is F and parse_as_loss(raw_value) == expected


def test_input_selects_exact_or_float_mode():
    assert parse_as_loss(math.pi) == math.pi and type(parse_as_loss(math.pi)) is float
    assert (
        parse_as_loss(math.pi, exact=True) == F(math.pi)
        and type(parse_as_loss(1, exact=False)) is float
    )
    assert parse_as_loss("inf") == parse_as_loss(math.inf) == math.inf
    assert fd.Problem(fd.no_data(1), [[math.inf]]).exact
    mixed = fd.Problem(fd.no_data(1), [[2**60 + 1, 0.5, "1/2"]])
    assert fd.risk(mixed, [0])[0] == 2**60 + 1
    assert fd.Model([[0.7, 0.2, 0.1], [1 / 3] * 3]).exact
    assert fd.Model([[2, 6]], normalize=True).distribution(0) == [F(1, 4), F(3, 4)]
    assert not fd.Model([[0.333333333333] * 3]).exact


def test_numpy_integers_in_fraction_do_not_overflow():
    epsilon = F(np.int64(1), np.int64(10**10))
    assert fd.iid(fd.Model([[epsilon, 1 - epsilon]]), 2).distribution(0)[0, 0] == F(1, 10**20)
    assert fd.binomial(2, [epsilon]).distribution(epsilon)[2] == F(1, 10**20)


def test_numpy_pandas_and_sympy_scalars_are_parsed():
    frame = pd.DataFrame([[0.5, 0.5], [0.1, 0.9]], dtype="Float32")
    assert fd.Model(frame).distribution(np.array(1)) == [F(1, 10), F(9, 10)]
    raw_value = [sympy.oo, sympy.Float(0.1), sympy.Float("1e-400"), np.array(0.5)]
    assert list(map(parse_number, raw_value)) == [math.inf, F(1, 10), F(1, 10**400), F(1, 2)]
    assert not fd.Model([[1]], exact=np.False_).exact and not fd.binomial(1, [0], exact=0).exact
    for outcome in [0, 0], np.zeros(2, dtype=int):
        assert fd.posterior(fd.iid(COIN_PROBLEM, 2), "uniform", outcome)[0] == F(16, 17)
