"""The float contract for minimax."""

from fractions import Fraction as F

import numpy as np
import pytest
from scipy import stats

import finitedecision as fd
from tests.oracles.float_tables import generate_float_tables, parametrize_float_tables
from tests.oracles.problem_pairs import make_problem_pair


def make_pmf_table(draw_count, thetas):
    return stats.binom.pmf(np.arange(draw_count + 1), draw_count, np.array(thetas)[:, None])


def get_flag(result, name):
    try:
        return getattr(result, name)
    except fd.UnsupportedError:
        return None


def assert_float_contract(table, loss, **options):
    actual, expected = (fd.minimax(p, **options) for p in make_problem_pair(table, loss))
    tolerance = actual.tolerance
    assert type(actual.value) is float and "Computed in floats" in str(actual)
    assert actual.value == pytest.approx(float(expected.value), rel=tolerance, abs=0)
    assert actual.lower == pytest.approx(float(expected.lower), rel=tolerance, abs=0)
    assert actual.worst_risk(actual.rule) == pytest.approx(actual.value, rel=tolerance, abs=1e-15)
    for name in ("unique", "prior_unique"):
        assert get_flag(actual, name) == get_flag(expected, name)
    if get_flag(expected, "prior_unique") and not actual.hangs_on_tolerance:
        assert list(actual.prior) == pytest.approx(list(map(float, expected.prior)), abs=1e-5)
    verdict = fd.admissibility(actual.problem, actual.rule, among=options.get("among", "all"))
    assert verdict or verdict.hangs_on_tolerance


@parametrize_float_tables
def test_minimax_of_a_table_satisfies_the_float_contract(family, dtype):
    for generator, table in generate_float_tables(family, dtype, 6):
        loss = generator.integers(0, 4, (len(table), 3))
        counts = generator.multinomial(8, np.full(len(table), 1 / len(table)), 2)
        hull = [[F(int(n), 8) for n in row] for row in counts]
        priors = [None, None, hull, fd.prior_bounds(0, "3/5")][generator.integers(4)]
        regret = generator.random() < 0.4
        for among in ("all", "nonrandomized"):
            assert_float_contract(table, loss, among=among, priors=priors, regret=regret)


@parametrize_float_tables
@pytest.mark.parametrize("loss", [fd.squared_error, fd.absolute_error])
def test_minimax_with_real_actions_satisfies_the_float_contract(family, dtype, loss):
    for generator, table in generate_float_tables(family, dtype, 3):
        priors = [None, fd.prior_bounds(0, "3/5")][generator.integers(2)]
        assert_float_contract(
            table, loss(range(len(table))), priors=priors, regret=generator.random() < 0.4
        )


def test_nonrandomized_uniqueness_is_decided_on_the_binary_values():
    problem = fd.Problem(fd.Model(make_pmf_table(8, [0.05, 0.2, 0.6])), fd.zero_one())
    result = fd.minimax(problem, among="nonrandomized")
    assert result.unique and not result.exact


@pytest.mark.parametrize("thetas", [[0.1, 0.9], [0.01, 0.5, 0.99]])
def test_a_near_zero_minimax_value_has_a_small_relative_error(thetas):
    assert_float_contract(make_pmf_table(100, thetas), fd.zero_one())
