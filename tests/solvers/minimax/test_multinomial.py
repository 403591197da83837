"""Minimax for the multinomial under squared error."""

import math
from fractions import Fraction as F

import pytest

import finitedecision as fd


def make_problem(n, categories, exact=None):
    return fd.Problem(fd.multinomial(n, categories=categories, exact=exact), fd.squared_error())


@pytest.mark.parametrize(("n", "k", "regret"), [(2, 3, False), (3, 4, True), (4, 3, False)])
def test_bounds_enclose_the_closed_form_within_the_gap(n, k, regret):
    problem, gap = make_problem(n, k), F(1, 10**40)
    result = fd.minimax(problem, regret=regret, relative_gap=gap)
    root = F(math.isqrt(n * 10**200), 10**100)
    assert result.lower <= F(k - 1, k) / (1 + root) ** 2 <= result.value <= result.lower * (1 + gap)
    assert fd.bayes_rules(problem, result.prior).risk == result.lower
    assert fd.verify(result.certificate()) and fd.admissibility(problem, result.rule)
    assert result.unique and not result.prior_unique
    assert (f"(1 + √{n})²" in " ".join(str(result).split())) == (root**2 != n)


def test_float_mode_gives_float_actions():
    result = fd.minimax(make_problem(4, 3, exact=False))
    assert result.value == pytest.approx(2 / 27) and not result.prior.exact
    assert {type(entry) for action in result.rule for entry in action} == {float}


def test_one_category_is_refused_with_a_remedy():
    with pytest.raises(fd.UnsupportedError, match="finitely many thetas"):
        fd.minimax(make_problem(2, 1))
    problem = fd.Problem(fd.multinomial(2, [(1,)]), fd.squared_error(lambda theta: theta[0]))
    assert fd.minimax(problem).value == 0


def test_exchange_method_stops_at_an_exact_optimum(caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    loss = fd.squared_error(lambda theta: theta[:2])
    result = fd.minimax(fd.Problem(fd.multinomial(1, categories=3), loss))
    # The face θ₂ = 0 is a binomial problem with twice the loss, whose value is 2/16.
    assert result.lower == result.value == F(1, 8) and fd.verify(result.certificate())
    assert "round 0:" in caplog.text and "round 33:" not in caplog.text
