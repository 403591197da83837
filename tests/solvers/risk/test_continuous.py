import math
from fractions import Fraction as F
from random import Random

import numpy as np
import pytest

import finitedecision as fd
from tests.oracles.continuous import (
    compute_risk_by_definition,
    make_squared_problem,
    parse_fractions,
    sample_rule,
)

LOSSES = [
    (fd.squared_error(), lambda t, a: (a - t) ** 2),
    (fd.absolute_error(), lambda t, a: abs(a - t)),
    (fd.quantile_loss("1/5"), lambda t, a: max((t - a) / 5, (a - t) * 4 / 5)),
    (fd.squared_error(lambda t: t * t, lambda t: 1 + t), lambda t, a: (1 + t) * (a - t * t) ** 2),
    (fd.absolute_error(lambda t: 3 * t * (1 - t), 2), lambda t, a: 2 * abs(a - 3 * t * (1 - t))),
    (fd.absolute_error("1/3"), lambda t, a: abs(a - F(1, 3))),
]


@pytest.mark.parametrize(("loss", "formula"), LOSSES)
def test_risks_and_regions_match_the_definition(loss, formula):
    generator = Random(3)
    for n in (0, 1, 2, 3, 4, 5):
        problem = fd.Problem(fd.binomial(n), loss)
        a, b = sample_rule(generator, n, low=-1), sample_rule(generator, n)
        a[0] = {F(0): F(1, 3), F(1, 2): F(2, 3)}
        risk, result = fd.risk(problem, a), fd.compare(problem, a, b)
        for theta in fd.grid(0, 1, 25):
            first, second = (compute_risk_by_definition(rule, formula, theta) for rule in (a, b))
            assert risk(theta) == first
            assert (theta in result.better_at) == (first < second)
            assert (theta in result.worse_at) == (first > second)


def test_bias_and_variance_add_up_to_the_risk():
    problem, rule = make_squared_problem(4), lambda x: F(x + 1, 6)
    bias, variance = fd.bias(problem, rule), fd.variance(problem, rule)
    assert bias.coefficients == (F(1, 6), F(-1, 3))
    assert variance.coefficients == (0, F(1, 9), F(-1, 9))
    assert bias * bias + variance == fd.risk(problem, rule)
    assert fd.bias(problem, lambda x: x / 4) == 0


def test_excess_risk_of_a_nonmonotone_rule_matches_closed_form():
    problem = make_squared_problem(3)
    excess = fd.risk(problem, parse_fractions("0 2/3 1/3 1")) - fd.risk(
        problem, parse_fractions("0 1/2 1/2 1")
    )
    for t in fd.grid(0, 1, 9):
        assert excess(t) == t * (1 - t) * (24 * t * t - 24 * t + 7) / 12


def test_loss_function_of_theta_and_action_has_polynomial_risk():
    problem = fd.Problem(fd.binomial(2), lambda t, a: t if a == "no" else 1 - t, ["no", "yes"])
    assert fd.risk(problem, ["no", "yes", "yes"])("1/2") == F(1, 2)
    assert (
        str(fd.compare(problem, ["no", "no", "yes"], ["no", "yes", "yes"]).better_at) == "(0, 1/2)"
    )


def test_maximum_matches_grid_search():
    assert fd.risk(make_squared_problem(4), lambda x: F(x, 4)).maximum() == F(1, 16)
    risk = fd.risk(make_squared_problem(4), parse_fractions("0 1/10 1/2 9/10 1"))
    assert float(risk.maximum()) == pytest.approx(risk(np.linspace(0, 1, 401)).max(), rel=1e-4)
    bimodal_risk = fd.risk(make_squared_problem(5), parse_fractions("0 1/2 1/2 1/2 1/2 1"))
    assert float(bimodal_risk.maximum()) == pytest.approx(
        bimodal_risk(np.linspace(0, 1, 401)).max(), rel=1e-4
    )


def test_computed_floats_give_float_results():
    root = math.sqrt(3)
    rule = [(x + root / 2) / (3 + root) for x in range(4)]
    risk = fd.risk(make_squared_problem(3), rule)
    assert not risk.exact
    assert risk("1/3") == pytest.approx(1 / (4 * (1 + root) ** 2))
    result = fd.compare(make_squared_problem(3), rule, [math.nextafter(value, 1) for value in rule])
    assert (result.relation, result.hangs_on_tolerance) == ("equal", True)
    separated = fd.compare(make_squared_problem(3), rule, lambda x: x / 3)
    assert isinstance(separated.better_at.low, float)
    assert not separated.hangs_on_tolerance
    assert fd.risk(fd.Problem(fd.binomial(3, exact=True), fd.squared_error()), rule).exact


@pytest.mark.parametrize("loss", [fd.kl_loss(), fd.squared_error(math.sqrt)])
def test_other_losses_are_unsupported(loss):
    with pytest.raises(fd.UnsupportedError, match="finitely many"):
        fd.risk(fd.Problem(fd.binomial(1), loss), [0, 1])


def test_invalid_input_raises():
    with pytest.raises(fd.InputError, match=r"negative for θ in \[0, 1/2\)"):
        make_squared_problem(2, weight=lambda t: 2 * t - 1)
    with pytest.raises(fd.InputError, match="must be called"):
        fd.Problem(fd.binomial(2), fd.squared_error)
    with pytest.raises(fd.InputError, match="outside Θ"):
        fd.risk(make_squared_problem(1), [0, 1])(2)
    with pytest.raises(fd.LimitError):
        fd.risk(make_squared_problem(5000), lambda x: 0)


def test_risk_functions_support_arithmetic():
    problem, rule = make_squared_problem(2), [0, 0, 1]
    risk = fd.risk(problem, rule)
    assert fd.bias(problem, rule) ** 2 + fd.variance(problem, rule) == risk
    assert (-risk / 2)("1/2") == F(-1, 8)
    assert risk(range(2)) == [0, 0]
    assert not (risk / math.pi).exact
