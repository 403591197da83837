"""The table of posterior risks, on finite and continuous parameter spaces."""

import math

import pytest

import finitedecision as fd

DISCRETE_PRIOR = {0: "1/6", "1/2": "2/3", 1: "1/6"}


@pytest.mark.parametrize(
    ("thetas", "prior"),
    [([0, "1/2", 1], DISCRETE_PRIOR), (None, DISCRETE_PRIOR), (None, "uniform")],
)
def test_utility_problem_tabulates_expected_utilities(thetas, prior):
    problem = fd.Problem(
        fd.binomial(1, thetas), utility=lambda t, a: 10 + a * (6 * t - 3), actions=[0, 1]
    )
    # Under each prior, the posterior means are 1/3 and 2/3.
    table = fd.bayes_rules(problem, prior).posterior_risks()
    assert table.to_pandas().to_numpy().tolist() == [[10, 9], [10, 11]]
    assert table.caption.startswith("Posterior expected utility U(π, a | x)")
    assert "10 *" in str(table) and "11 *" in str(table) and str(table).count("*") == 3


def test_float_posterior_mean_shows_no_cancellation_noise():
    problem = fd.Problem(fd.no_data([-0.1 * math.pi, 0.1 * math.pi * 3]), fd.squared_error())
    bayes = fd.bayes_rules(problem, [0.75, 0.25])
    assert (list(bayes.rule), "e-17" in str(bayes)) == ([0], False)
