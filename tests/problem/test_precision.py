import math
import pickle
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import finitedecision as fd


@pytest.mark.parametrize("exponent", range(20, 35))
def test_a_float_many_ulps_from_one_is_not_one(exponent):
    problem = fd.Problem(fd.no_data(2), [[1 - math.exp(-exponent), 1], [0, 0]])
    verdict = fd.admissibility(problem, [1])
    assert not verdict or (not verdict.exact and verdict.hangs_on_tolerance)


def test_complements_of_percentages_are_exact():
    for k in range(1, 100):
        assert fd.Distribution([k / 100, 1 - k / 100]).tolist() == [F(k, 100), F(100 - k, 100)]


def test_float32_grid_gives_the_same_bayes_rules_as_float64():
    for dtype in ("float32", "float64"):
        model = fd.binomial(2, np.linspace(0, 1, 4, dtype=dtype))
        bayes = fd.bayes_rules(fd.Problem(model, fd.zero_one()), "uniform")
        assert bayes.count == 2 and bayes.exact and "as 1/3" in str(bayes)


def test_float32_pandas_index_gives_exact_labels():
    index = pd.Index([0.1, 0.2], dtype="float32")
    model = fd.Model(pd.DataFrame([[0.5, 0.5], [1, 0]], index=index, columns=["a", "b"]))
    assert tuple(model.parameters) == (F(1, 10), F(1, 5)) and fd.binomial(1, index).exact
    prior = pd.Series([0.5, 0.5], index=index)
    assert fd.predictive(model, prior).tolist() == [F(3, 4), F(1, 4)]
    assert tuple(fd.Distribution(prior).keys()) == (F(1, 10), F(1, 5))


@pytest.mark.parametrize("narrow_input", range(3))
def test_the_narrowest_input_sets_the_tolerance(narrow_input):
    generator = np.random.default_rng(0)
    inputs = [
        generator.dirichlet([1] * 4, 3),
        generator.random((3, 2)),
        generator.dirichlet([1] * 3),
    ]
    assert fd.bayes_rules(fd.Problem(fd.Model(inputs[0]), inputs[1]), inputs[2]).tolerance == 1e-9
    inputs[narrow_input] = inputs[narrow_input].astype(np.float32)
    problem = pickle.loads(pickle.dumps(fd.Problem(fd.Model(inputs[0]), inputs[1])))
    assert fd.bayes_rules(problem, inputs[2]).tolerance == 1e-5


def test_a_result_reports_rounding_only_of_its_own_inputs():
    problem = fd.Problem(fd.binomial(1, [0.1, 0.5]), fd.zero_one())
    assert "0.30000000000000004 as 3/10" in str(fd.bayes_rules(problem, [1 - 0.7, 0.7]))
    assert "rounded" not in str(fd.bayes_rules(problem, [0.3, 0.7]))
    rounded = fd.Problem(problem.model, [[0, 0.1 + 0.2], [1, 0]])
    assert "as 3/10" in str(fd.minimax(rounded)) and "as 3/10" in str(fd.risk(rounded, [0, 1]))


def test_a_result_reports_underflowed_zeros():
    table = stats.binom.pmf(np.arange(2001), 2000, np.array([[0.4], [0.5]]))
    bayes = fd.bayes_rules(fd.Problem(fd.Model(table, [0.4, 0.5]), fd.zero_one()), "uniform")
    assert bayes.hangs_on_tolerance and "underflowed" in str(bayes)
    structural = fd.Model([[1 / math.e, 1 - 1 / math.e, 0], [0, 0.5, 0.5]])
    assert not fd.bayes_rules(fd.Problem(structural, fd.zero_one()), "uniform").hangs_on_tolerance


@pytest.mark.parametrize("value", [2, 0.5, math.e])
@pytest.mark.parametrize("as_table", [lambda table: table, list])
def test_a_masked_loss_is_refused_by_cell(value, as_table):
    table = np.ma.array([[value, -999]], mask=[[0, 1]])
    with pytest.raises(fd.InputError, match=r"row 0 of the loss, action 1: .* masked"):
        fd.Problem(fd.no_data(1), as_table(table))


def test_other_masked_inputs_are_refused_and_an_empty_mask_is_not():
    masked = np.ma.array([0.5, 0.5], mask=[0, 1])
    for call in (
        lambda: fd.Model([masked]),
        lambda: fd.predictive(fd.no_data(2), masked),
        lambda: fd.binomial(1, masked),
        lambda: fd.Problem(fd.no_data(2), fd.squared_error(masked)),
    ):
        with pytest.raises(fd.InputError, match="masked"):
            call()
    assert fd.Distribution(np.ma.array([0.5, 0.5])) == [F(1, 2)] * 2


def test_long_table_of_quotients_records_its_first_roundings():
    numerators = [0, 0, 0, 0, *range(200, 0, -1)]
    problem = fd.Problem(fd.no_data(1), [[k / 192 for k in numerators]])
    assert [fraction * 192 for _, fraction in problem.precision.roundings] == [1, 2, 4]
    assert [problem.loss.get_entry(0, j) * 192 for j in range(204)] == numerators
