"""Minimax on intervals, boxes and simplices: reference values and edge cases."""

import math
import pickle
import re
from fractions import Fraction as F

import pytest

import finitedecision as fd
from finitedecision import limits
from finitedecision.solvers.exchange.master import MasterProblem

HALF = F(1, 2)


def make_binomial_problem(n, loss=None, low=0, high=1, **options):
    model = fd.binomial(n, fd.Interval(low, high))
    return fd.Problem(model, loss or fd.squared_error(), **options)


def make_two_arm_model(n0, n1):
    return fd.product(fd.binomial(n0), fd.binomial(n1), shared_parameter=False)


def make_two_arm_problem(n0, n1):
    return fd.Problem(make_two_arm_model(n0, n1), utility=lambda t, a: t[a], actions=[0, 1])


def make_adoption_problem(n, threshold, high=1):
    model = fd.binomial(n, fd.Interval(0, high))
    return fd.Problem(model, utility=lambda t, a: t if a else threshold, actions=[0, 1])


def compute_inverse_variance(theta):
    return 1 / (theta * (1 - theta))


def solve_and_verify(problem, **options):
    """Also require the default gap, and that the certificate is accepted."""
    result = fd.minimax(problem, **options)
    gap = F(1, 10**12 if problem.parameters.dimension == 1 else 10**9)
    assert 0 <= result.value - result.lower <= gap * abs(result.value)
    assert fd.verify(result.certificate())
    return result


def test_two_point_prior_gives_equal_bounds():
    result = solve_and_verify(make_binomial_problem(1, high="9/25"))
    assert list(result.rule) == [F(4, 25), F(9, 25)]
    assert result.value == result.lower == F(16, 625)
    # The posterior mean at x = 0 is 4/25 only for these masses.
    assert dict(result.prior.items()) == {0: F(4, 9), F(9, 25): F(5, 9)}
    assert result.unique
    assert result.worst_risk([0, 0]) == F(9, 25) ** 2


def test_bounded_binomial_has_three_prior_points():
    result = solve_and_verify(make_binomial_problem(10, high=HALF))
    assert float(result.value) == pytest.approx(0.010412696, abs=1e-9)
    assert list(map(float, result.prior.labels)) == pytest.approx([0.0504, 0.2241, 0.5], abs=1e-4)
    assert result.lower <= fd.bayes_rules(result.problem, result.prior).risk
    assert result.unique
    assert "0.01041269621" in str(result) and "dominat" not in str(result)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize(
    ("problem", "regret", "expected"),
    [
        (make_binomial_problem(5, fd.squared_error(lambda t: t * (1 - t))), False, 0.0042349122),
        (make_binomial_problem(3, fd.absolute_error()), False, 0.16204790),
        (make_binomial_problem(10, fd.absolute_error()), False, 0.098265264),
        (make_adoption_problem(5, F(3, 10)), True, 0.034050591),
        (make_two_arm_problem(1, 2), True, 0.098623387),
        (make_two_arm_problem(5, 10), True, 0.046018934),
        (make_two_arm_problem(20, 30), True, 0.024432401),
    ],
)
def test_irrational_reference_values(problem, regret, expected):
    assert float(solve_and_verify(problem, regret=regret).value) == pytest.approx(expected, 3e-8)


def test_hardy_weinberg_has_the_value_of_two_trials():
    model = fd.Model(
        lambda t, x: [t**2, 2 * t * (1 - t), (1 - t) ** 2][x], fd.Interval(0, 1), [0, 1, 2]
    )
    result = solve_and_verify(fd.Problem(model, fd.squared_error()))
    # Each bound v is compared with (3 − 2√2)/4 through (3 − 4v)² and 8.
    assert (3 - 4 * result.value) ** 2 < 8 < (3 - 4 * result.lower) ** 2
    assert len(result.prior) <= 4


@pytest.mark.parametrize(
    ("problem", "get_action", "expected"),
    [
        (make_binomial_problem(1, fd.absolute_error()), lambda x: F(1 + 2 * x, 4), F(1, 4)),
        (make_binomial_problem(1, actions=fd.Interval(0, 1)), lambda x: F(1 + 2 * x, 4), F(1, 16)),
        (make_binomial_problem(9, low="0.01", high="0.99"), lambda x: F(2 * x + 3, 24), F(1, 64)),
        (make_binomial_problem(0, high=HALF), lambda x: F(1, 4), F(1, 16)),
        (make_binomial_problem(3, fd.squared_error(lambda t: F(1, 3))), lambda x: F(1, 3), 0),
        (
            fd.Problem(make_two_arm_model(2, 2), fd.squared_error(lambda t: t[1] - t[0])),
            lambda x: F(x[1] - x[0], 3),
            F(1, 9),
        ),
        (
            fd.Problem(fd.multinomial(4, categories=3), fd.squared_error()),
            lambda x: tuple((count + F(2, 3)) / 6 for count in x),
            F(2, 27),
        ),
        (
            make_binomial_problem(7, fd.squared_error(weight=compute_inverse_variance)),
            lambda x: F(x, 7),
            F(1, 7),
        ),
    ],
)
def test_rational_optimum_has_equal_bounds(problem, get_action, expected):
    result = solve_and_verify(problem)
    assert result.value == result.lower == expected
    assert list(result.rule) == list(map(get_action, problem.outcomes))
    assert fd.bayes_rules(problem, result.prior).risk == expected


def test_pole_forces_the_action_at_the_boundary():
    loss = fd.squared_error(weight=compute_inverse_variance)
    result = solve_and_verify(make_binomial_problem(7, loss, high=HALF))
    assert result.rule(0) == 0 and 0 not in result.prior.labels
    assert result.value < F(1, 7)
    # The relative error of any rule of finite risk tends to at least 1 at θ = 0.
    loss = fd.absolute_error(weight=lambda t: 1 / t)
    assert solve_and_verify(make_binomial_problem(3, loss)).value == 1


def test_unbounded_risk_is_refused():
    loss = fd.squared_error(lambda t: t / (1 - t))
    with pytest.raises(fd.UnsupportedError, match="no rule whose worst risk is finite"):
        fd.minimax(make_binomial_problem(2, loss))
    solve_and_verify(make_binomial_problem(2, loss, high="4/5"))


def test_unattained_supremum_gives_the_one_sided_test():
    threshold = F(3, 10)
    problem = make_binomial_problem(4, lambda t, a: int(a != (t > threshold)), actions=[0, 1])
    result = solve_and_verify(problem)
    assert result.lower < result.value == HALF
    # The test has size 1/2: P(X ≥ 2) is 0.3483, and P(X = 1) is 0.4116.
    rejections = [result.rule.distribution(x)[1] for x in range(5)]
    assert rejections == [0, F(5000 - 3483, 4116), 1, 1, 1]


def test_tiny_value_keeps_its_relative_accuracy():
    low, high = F(1, 10), F(9, 10)
    problem = make_binomial_problem(
        61, lambda t, a: int(t <= low if a else t >= high), actions=[0, 1]
    )
    expected = sum(math.comb(61, x) * low**x * high ** (61 - x) for x in range(31, 62))
    result = solve_and_verify(problem)
    assert result.lower <= expected <= result.value < F(1, 10**14)


@pytest.mark.parametrize("loss", [fd.squared_error(), fd.absolute_error()])
def test_estimates_are_monotone_at_outcomes_whose_probability_underflows(loss):
    actions = list(fd.minimax(make_binomial_problem(130, loss, high="1/1000")).rule)
    assert actions == sorted(actions) and actions[-1] == F(1, 1000)


def test_choice_is_bayes_at_outcomes_whose_probability_underflows():
    rule = fd.minimax(make_adoption_problem(130, F(1, 2000), "1/1000"), regret=True).rule
    assert {rule(x) for x in range(2, 131)} == {1}


def test_maximin_utility_is_printed_with_its_sign():
    result = solve_and_verify(make_adoption_problem(5, F(3, 10)))
    assert result.value == result.lower == F(-3, 10)
    assert "maximin value is 3/10" in str(result).replace("\n", " ")


@pytest.mark.parametrize("loss", [fd.squared_error(), fd.absolute_error()])
@pytest.mark.parametrize("regret", [False, True])
def test_actions_stay_inside_an_open_interval(loss, regret):
    actions = fd.Interval("1/4", "3/5", closed="neither")
    result = solve_and_verify(make_binomial_problem(4, loss, actions=actions), regret=regret)
    assert all(action in actions for action in result.rule)
    # At θ = 1 every action is more than 2/5 away, which a regret does not count.
    assert (result.value >= F(4, 25)) != regret


def test_float_mode_rounds_the_same_solution():
    model = fd.binomial(3, exact=False)
    result = fd.minimax(fd.Problem(model, fd.absolute_error()))
    assert not result.exact and not result.rule.exact
    assert result.value == pytest.approx(0.16204790) == result.lower


def test_unreachable_gap_states_bounds_and_a_gap_that_succeeds():
    problem = make_binomial_problem(3, fd.absolute_error())
    with pytest.raises(fd.LimitError, match=r"between 0\.162047899\d+ and 0\.162") as error:
        fd.minimax(problem, relative_gap="1e-400")
    gap = F(re.search(r"relative_gap=([^,]+),", str(error.value))[1])
    result = fd.minimax(problem, relative_gap=gap)
    assert result.value - result.lower <= gap * result.lower <= F(1, 10**12)


def test_round_limit_states_a_gap_that_succeeds(monkeypatch):
    monkeypatch.setattr(limits, "EXCHANGE_ROUNDS", 1)
    problem = fd.Problem(make_two_arm_model(2, 3), fd.absolute_error(lambda t: t[1] - t[0]))
    with pytest.raises(fd.LimitError, match="proved to be between") as error:
        fd.minimax(problem)
    gap = F(re.search(r"relative_gap=([^,]+),", str(error.value))[1])
    result = fd.minimax(problem, relative_gap=gap)
    assert result.value - result.lower <= gap * result.lower


def test_closed_form_follows_a_tighter_gap():
    result = fd.minimax(make_binomial_problem(10), relative_gap="1e-40")
    assert 0 < result.value - result.lower <= result.lower / 10**40


def test_interrupt_propagates(monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MasterProblem, "add_points", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fd.minimax(make_two_arm_problem(1, 2), regret=True)


def test_undecided_options_are_refused():
    problem = make_two_arm_problem(1, 2)
    with pytest.raises(fd.UnsupportedError, match='pass among="all"'):
        fd.minimax(problem, regret=True, among="nonrandomized")
    with pytest.raises(fd.UnsupportedError, match="Γ-minimax needs a finite Θ"):
        fd.minimax(problem, priors=["uniform"])
    with pytest.raises(fd.InputError, match="relative_gap must be positive"):
        fd.minimax(problem, relative_gap=0)
    with pytest.raises(fd.LimitError, match="the degree of the likelihood"):
        fd.minimax(make_binomial_problem(5000, high=HALF))
    result = fd.minimax(problem, regret=True)
    for name in ("unique", "prior_unique"):
        with pytest.raises(fd.UnsupportedError, match="cannot decide whether"):
            getattr(result, name)
    solve_and_verify(make_binomial_problem(2, high=HALF), among="nonrandomized")
