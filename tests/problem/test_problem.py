import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

import finitedecision as fd

INSPECTION = fd.Model([[0.8, 0.2], [0.3, 0.7]], ["good", "bad"], ["pass", "fail"])
PROFITS = {"good": {"ship": 9, "scrap": 1}, "bad": {"ship": -6, "scrap": 1}}


@pytest.mark.parametrize("utility", [PROFITS, pd.DataFrame(PROFITS).T, lambda t, a: PROFITS[t][a]])
def test_utility_is_maximised_and_attributes_stay_losses(utility):
    problem = fd.Problem(INSPECTION, utility=utility, actions=["ship", "scrap"])
    bayes = fd.bayes_rules(problem, "uniform")
    assert bayes.risk == F(-63, 20) and list(bayes.rule) == ["ship", "scrap"]
    assert "63/20" in str(bayes) and "-63/20" not in str(bayes)
    risks = fd.risk(problem, bayes.rule)
    assert risks.to_pandas().tolist() == [F(-37, 5), F(11, 10)]
    assert "expected utility" in str(risks) and "Utility u(θ, a)" in str(problem)


@pytest.mark.parametrize("finite", [1, 0.5, math.e, "1/3"])
def test_utility_may_be_negative_infinity_only(finite):
    problem = fd.Problem(fd.no_data(1), utility=[[-math.inf] + [finite] * 60])
    assert fd.risk(problem, [0])[0] == math.inf and fd.risk(problem, [1])[0] < 0
    with pytest.raises(fd.InputError, match="only -inf is allowed"):
        fd.Problem(fd.no_data(1), utility=[[math.inf] + [finite] * 60])


def test_a_problem_takes_exactly_one_of_loss_and_utility():
    for arguments in ({}, {"loss": PROFITS, "utility": PROFITS}, {"utility": fd.zero_one()}):
        with pytest.raises(fd.InputError, match="utility"):
            fd.Problem(INSPECTION, **arguments)


def test_an_interval_is_never_read_as_its_endpoints():
    interval, model = fd.Interval(0, 1), fd.binomial(1, [0, 1])
    problem = fd.Problem(model, fd.squared_error())
    for call in (
        lambda: fd.Model([[1], [1]], interval),
        lambda: fd.Problem(model, fd.zero_one(), interval),
        lambda: fd.Problem(model, lambda t, a: (t - a) ** 4, interval),
        lambda: fd.Problem(model, fd.squared_error(interval)),
        lambda: fd.risk(problem, interval),
        lambda: fd.bayes_rules(problem, interval),
        lambda: fd.minimax(problem, priors=fd.prior_bounds(interval)),
        lambda: fd.Polynomial(interval),
    ):
        with pytest.raises(fd.UnsupportedError, match="interval"):
            call()


@pytest.mark.parametrize("container", [list, np.array, pd.Series, lambda g: dict(enumerate(g))])
def test_targets_and_weights_are_copied_on_entry(container):
    values = container([0, 1])
    loss = fd.squared_error(values, values)
    values[1] = 5
    assert fd.risk(fd.Problem(fd.no_data(2), loss), [0]) == [0, 1]


def test_malformed_arguments_raise_input_errors():
    problem = fd.Problem(fd.binomial(1, [0, 1]), fd.zero_one())
    for call in (
        lambda: fd.Polynomial(3),
        lambda: fd.Polynomial("12"),
        lambda: fd.risk(problem, range(10**12)),
        lambda: fd.minimax(problem, regret="no"),
        lambda: fd.Model([[1, 1]], normalize="no"),
        lambda: fd.binomial(1, exact="no"),
    ):
        with pytest.raises(fd.InputError):
            call()


@pytest.mark.parametrize("question", [fd.risk_set, fd.admissible_rules, fd.all_rules])
def test_the_remedy_in_a_refusal_works(question):
    with pytest.raises(fd.UnsupportedError, match=r"thetas to binomial.*finitely many actions"):
        question(fd.Problem(fd.binomial(1), fd.squared_error()))
    result = question(fd.Problem(fd.binomial(1, [0, 1]), fd.squared_error(), [0, 1]))
    assert list(getattr(result, "vertices", result))
    with pytest.raises(fd.UnsupportedError, match=r"tabulate the likelihood .* Model\(\)"):
        question(fd.Problem(fd.poisson(), fd.squared_error()))


def test_array_entries_of_a_target_are_copied_on_entry():
    targets = [np.array(1.0), np.array(2.0)]
    loss = fd.squared_error(targets)
    targets[1][...] = 9
    assert fd.risk(fd.Problem(fd.no_data(2), loss), [0]) == [1, 4]
