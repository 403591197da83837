import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

import finitedecision as fd

DIAGNOSTIC_MODEL = fd.Model([[0.9, 0.1], [0.2, 0.8]], ["well", "ill"], ["-", "+"])
TREATMENT_PROBLEM = fd.Problem(DIAGNOSTIC_MODEL, [[0, 1], [10, 2]], ["wait", "treat"])
GRID = fd.grid(0, 1, 5)
BINOMIAL = fd.binomial(4, GRID)
SQUARED_PROBLEM = fd.Problem(BINOMIAL, fd.squared_error(), GRID)
REAL_ACTION_PROBLEM = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.squared_error())
COIN_PROBLEM = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
PERMUTED_MODEL = fd.Model(np.eye(3), [2, 0, 1])


def test_labelled_input_is_aligned_by_label():
    frame = pd.DataFrame({"+": [0.8, 0.1], "-": [0.2, 0.9]}, index=["ill", "well"])
    loss = {"ill": {"treat": 2, "wait": 10}, "well": {"wait": 0, "treat": 1}}
    problem = fd.Problem(fd.Model(frame, ["well", "ill"]), loss)
    rule = pd.Series({"-": "wait", "+": "treat"})
    assert (
        fd.risk(problem, rule)
        == fd.risk(TREATMENT_PROBLEM, rule)
        == {"well": F(1, 10), "ill": F(18, 5)}
    )
    assert fd.bayes_risk(problem, pd.Series({"ill": 0.25, "well": 0.75}), rule) == F(39, 40)
    assert problem.rule(rule) == TREATMENT_PROBLEM.rule(rule) and hash(problem.rule(rule)) == hash(
        TREATMENT_PROBLEM.rule(rule)
    )


def test_dataframe_rows_parse_as_mixtures_or_priors():
    assert list(COIN_PROBLEM.rule(pd.DataFrame([[0.5, 0.5], [1, 0]]))) == [{0: 0.5, 1: 0.5}, 0]
    assert list(
        REAL_ACTION_PROBLEM.rule(pd.DataFrame(np.eye(2), index=[1, 0], columns=[5, 7]))
    ) == [7, 5]
    vertices = pd.DataFrame(np.eye(5), columns=GRID)
    assert fd.minimax(SQUARED_PROBLEM, priors=vertices).value == fd.minimax(SQUARED_PROBLEM).value
    no_data_problem = fd.Problem(fd.no_data(np.int64(2)), fd.zero_one())
    assert fd.minimax(no_data_problem, priors={"a": [0.1, 0.9], "b": {0: 0.3, 1: 0.7}}).value == F(
        3, 10
    )
    assert fd.minimax(no_data_problem, priors=fd.prior_bounds(None, {0: 0.3})).value == F(3, 10)


def test_default_labels_align_by_position_only_if_unambiguous():
    posterior = fd.posterior(fd.Model(np.eye(3)), "uniform", 0)
    assert fd.predictive(PERMUTED_MODEL, posterior) == [0, 1, 0]
    assert BINOMIAL.read_prior(fd.Distribution([0, 1, 0, 0, 0]))["1/4"] == 1
    model = fd.Model(pd.DataFrame([[0.5, 0.5], [0.1, 0.9]]), ["a", "b"], ["x", "y"])
    problem = fd.Problem(model, pd.DataFrame([[0, 1], [10, 2]]), ["u", "v"])
    assert fd.risk(problem, ["u", "v"]) == {"a": "1/2", "b": "14/5"}


@pytest.mark.parametrize(
    ("call_with_input", "message"),
    [
        (lambda: fd.bayes_rules(COIN_PROBLEM, pd.DataFrame([[0.3, 0.7]])), "not a DataFrame"),
        (lambda: REAL_ACTION_PROBLEM.rule(pd.DataFrame(np.eye(2))), "default header"),
        (lambda: PERMUTED_MODEL.read_prior(fd.Distribution([1, 0, 0])), "positions or labels"),
        (lambda: BINOMIAL.read_prior(fd.Distribution([0.25, 0.75])), "positions or labels"),
        (lambda: BINOMIAL.read_prior(pd.Series([0.25, 0.75])), "positions or labels"),
        (lambda: fd.Model(pd.DataFrame(np.eye(2)), [1, 2]), "positions or labels"),
        (lambda: fd.multinomial(2, [{0: 0.3, 1: 0.7}]), "must be a list"),
        (lambda: fd.minimax(COIN_PROBLEM, priors={0: 0.5, 1: 0.5}), "list of one or more priors"),
        (lambda: COIN_PROBLEM.rule([0, [0.5, 0.6]]), "at the outcome 1 sums to 11/10"),
        (lambda: REAL_ACTION_PROBLEM.rule([0, "x"]), "at the outcome 1: 'x' is not a number"),
        (lambda: fd.Model([[1]], exact="no"), "exact must be True, False or None"),
        (lambda: fd.Model([[1] + [0] * 98 + [math.inf]]), "outcome 99 is inf"),
        (lambda: fd.Model([[0.5] * 99 + [math.nan]], exact=True), "outcome 99: NaN"),
        (lambda: fd.Model([["0.333333333"] * 3]), "off by -1/1000000000"),
        (lambda: fd.Rule([0, 1]), "problem.rule"),
        (lambda: fd.risk(fd.Problem(fd.no_data(1), [[10**400]]), [0]).to_numpy(), "too large"),
    ],
)
def test_ambiguous_or_invalid_input_is_rejected(call_with_input, message):
    with pytest.raises(fd.FiniteDecisionError, match=message):
        call_with_input()


def test_probability_row_parses_as_mixture_unless_it_is_a_label():
    assert SQUARED_PROBLEM.rule(np.eye(5)) == SQUARED_PROBLEM.rule(GRID)
    mixed_rule = SQUARED_PROBLEM.rule([fd.Distribution([0.5, 0.5, 0, 0, 0])] * 5)
    assert mixed_rule[3] == {0: F(1, 2), F(1, 4): F(1, 2)}
    pairs = fd.Problem(fd.no_data(1), [[0, 1]], [(0, 1), (1, 0)])
    assert pairs.rule([[1, 0]])(0) == pairs.rule([(1, 0)])(0) == (1, 0)
