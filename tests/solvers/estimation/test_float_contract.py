"""Float estimation equals the exact result on the binary values, or is flagged."""

import numpy as np
import pytest
from scipy import stats

import finitedecision as fd
from tests.oracles.experiments import make_models, to_fractions
from tests.oracles.float_tables import (
    generate_float_tables,
    parametrize_float_tables,
)


@parametrize_float_tables
def test_completeness_and_unbiased_estimators_follow_the_contract(family, dtype):
    flags = set()
    for generator, table in generate_float_tables(family, dtype, 25, max_rows=5):
        float_model, exact_model = make_models(table)
        actual, expected = map(fd.is_complete, (float_model, exact_model))
        assert actual.rank == expected.rank or actual.hangs_on_tolerance
        means = (table @ np.arange(table.shape[1])).astype(dtype)
        for target in (means, generator.normal(size=len(table))):
            actual = fd.unbiased_estimators(float_model, target)
            expected = fd.unbiased_estimators(exact_model, to_fractions(target))
            assert actual or target is not means
            flags.add(actual.hangs_on_tolerance)
            if actual:
                values = np.array(list(actual.rule))
                margin = 10 * actual.tolerance * max(abs(values).max(), 1)
                assert table @ values == pytest.approx(target, abs=margin)
            if actual.hangs_on_tolerance:
                continue
            assert (bool(actual), actual.dimension) == (bool(expected), expected.dimension)
            assert (actual.umvu is None) == (expected.umvu is None)
            if expected.umvu is not None:
                margin = 10 * actual.tolerance * max(map(abs, expected.umvu))
                assert list(actual.umvu) == pytest.approx(list(expected.umvu), abs=margin)
    assert flags == {True, False}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_sample_mean_is_umvu_in_a_scipy_table(dtype):
    thetas = np.linspace(0.1, 0.9, 17)
    table = stats.binom.pmf(np.arange(9), 8, thetas[:, None]).astype(dtype)
    result = fd.unbiased_estimators(fd.Model(table, thetas))
    assert list(result.umvu) == pytest.approx(np.arange(9) / 8, abs=1e-5)
    assert result.hangs_on_tolerance


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_an_ill_conditioned_table_has_the_rank_of_its_binary_values(dtype):
    thetas = np.linspace(0.1, 0.9, 25)[:, None]
    table = stats.betabinom.pmf(np.arange(25), 24, 9 * thetas, 9 * (1 - thetas)).astype(dtype)
    actual, expected = map(fd.is_complete, make_models(table))
    assert actual.rank == expected.rank == 25 and actual.hangs_on_tolerance
