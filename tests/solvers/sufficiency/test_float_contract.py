"""Float sufficiency equals the exact result on the binary values, or is flagged."""

import math
import pickle
from itertools import combinations

import numpy as np
import pytest

import finitedecision as fd
from tests.oracles.experiments import make_models
from tests.oracles.float_tables import (
    generate_float_tables,
    parametrize_float_tables,
)


@parametrize_float_tables
def test_sufficiency_and_rao_blackwell_follow_the_contract(family, dtype):
    for generator, table in generate_float_tables(family, dtype, 25):
        float_model, exact_model = make_models(table)
        actual, expected = map(fd.minimal_sufficient, (float_model, exact_model))
        assert actual.blocks == expected.blocks or actual.hangs_on_tolerance
        assert actual.hangs_on_tolerance == (len(actual.blocks) < table.shape[1])
        for block in actual.blocks:
            for x, y in combinations(block, 2):
                odds = table[:, x].astype(float) / table[:, y]
                assert odds.max() <= odds.min() * (1 + 5 * actual.tolerance)
        for statistic in (generator.integers(0, 3, table.shape[1]).tolist(), actual):
            verdict = fd.is_sufficient(float_model, statistic)
            exact_verdict = fd.is_sufficient(exact_model, statistic)
            is_equal = (bool(verdict), verdict.minimal) == (
                bool(exact_verdict),
                exact_verdict.minimal,
            )
            assert is_equal or verdict.hangs_on_tolerance
        rule, loss = list(range(table.shape[1])), fd.squared_error(range(len(table)))
        mean, exact_mean = (
            fd.rao_blackwell(fd.Problem(model, loss), rule) for model in (float_model, exact_model)
        )
        assert mean.hangs_on_tolerance == actual.hangs_on_tolerance
        assert list(mean) == pytest.approx(list(exact_mean)) or mean.hangs_on_tolerance


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_sum_of_float_draws_is_sufficient_and_flagged(dtype):
    thetas = np.array([[math.exp(-1)], [math.exp(-2)], [math.pi / 4]])
    sums = [bin(outcome).count("1") for outcome in range(16)]
    factors = [np.where(np.arange(16) >> bit & 1, thetas, 1 - thetas) for bit in range(4)]
    model = fd.Model(np.prod(np.array(factors, dtype), axis=0))
    verdict = fd.is_sufficient(model, sums)
    assert verdict and verdict.minimal and verdict.hangs_on_tolerance
    rule = fd.rao_blackwell(fd.Problem(model, fd.squared_error([0, 1, 2])), lambda x: x % 2, sums)
    assert list(rule) == pytest.approx([total / 4 for total in sums], abs=1e-6)
    assert pickle.loads(pickle.dumps(rule)).hangs_on_tolerance
