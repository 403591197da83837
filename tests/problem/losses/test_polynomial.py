import copy
import math
import pickle
import random
from fractions import Fraction as F

import pytest

import finitedecision as fd
from finitedecision.solvers.risk.functions import build_risk_difference, build_risk_function
from tests.oracles.polynomial_losses import make_examples

UNIT = fd.Interval(0, 1)


@pytest.mark.parametrize("name", make_examples())
def test_risk_regret_and_difference_match_plain_fractions(name):
    example, generator = make_examples()[name], random.Random(name)
    problem, (a, b) = example.problem, (example.make_rule(generator) for _ in range(2))
    risk = pickle.loads(pickle.dumps(fd.risk(problem, a)))
    regret = build_risk_function(problem, problem.rule(a), regret=True)
    difference = build_risk_difference(problem, problem.rule(a), problem.rule(b))
    points = list(map(problem.parameters.read_coordinates, example.thetas))
    finite_risks = fd.risk(pickle.loads(pickle.dumps(problem)).restrict_to_points(points), a)
    for theta, point in zip(example.thetas, points, strict=True):
        expected = example.compute_risk(theta, a)
        assert risk(theta) == finite_risks[theta] == expected
        assert regret.evaluate(point) == example.compute_risk(theta, a, regret=True)
        assert difference.evaluate(point) == expected - example.compute_risk(theta, b)


@pytest.mark.parametrize(
    ("function", "title"),
    [
        (lambda t, a: (t - a) ** 2, "squared error"),
        (lambda t, a: abs(t * 0.5 - a) ** 2 * (3 if t > 0.3 else t), "squared error"),
        (lambda t, a: (t * t - a) ** 2 / (2 - t), "squared error"),
        (lambda t, a: abs(t - a), "absolute error"),
        (lambda t, a: 0 if t == a else (1 + t) * abs(1 - t - a), None),
        (lambda t, a: 2 * (t - a) if a < t else a - t, "quantile loss with q = 2/3"),
        (lambda t, a: (t - a) ** 2 + t, None),
        (lambda t, a: (t - a) ** 2 * (t - 0.5), None),
        (lambda t, a: (t - a) ** 2 * (1 + (a > t)), None),
        (lambda t, a: abs(t - a) + (a == 0.25), None),
        (lambda t, a: min(abs(t - a), 0.5), None),
        (lambda t, a: max(t - a, 0), None),
        (lambda t, a: int(abs(t - a) > 0.25), None),
    ],
)
def test_function_with_an_interval_of_actions_is_recognised_only_if_it_is_equal(function, title):
    problem, rule = fd.Problem(fd.binomial(2), function, UNIT), [F(1, 4), F(1, 3), 1]
    assert problem.loss.title == (title or "a function of (θ, action)")
    thetas = fd.grid(0, 1, 13)
    expected = fd.risk(fd.Problem(fd.binomial(2, thetas), function, rule), rule)
    assert fd.risk(problem, rule)(thetas) == list(expected)


def test_action_outside_the_interval_is_rejected():
    for model in (fd.binomial(1), fd.binomial(1, [0, 1])):
        problem = fd.Problem(model, fd.squared_error(), fd.Interval(0, 1, "left"))
        with pytest.raises(fd.InputError, match=r"outcome 1: the action 1 is outside .*\[0, 1\)"):
            fd.risk(problem, [0, 1])


def test_risk_at_a_pole_is_its_limit():
    problem = fd.Problem(fd.binomial(4), fd.squared_error(weight=lambda t: 1 / (t * (1 - t))))
    assert fd.risk(problem, lambda x: x / 4) == F(1, 4)
    risk = fd.risk(problem, lambda x: x / 5)  # (4θ(1 − θ) + θ²) / (25θ(1 − θ))
    assert risk([0, "1/2", 1]) == [F(4, 25), F(1, 5), math.inf]
    assert (risk.minimum(), risk.maximum(), risk.argmax()) == (F(4, 25), math.inf, 1)
    arms = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)
    problem = fd.Problem(arms, fd.squared_error(lambda t: t[0], lambda t: 1 / t[0]))
    assert fd.risk(problem, lambda x: x[0])((0, "1/2")) == 1
    assert fd.risk(problem, lambda x: 1)((0, 0)) == math.inf


@pytest.mark.parametrize("thetas", [None, [0, F(1, 3), 1]])
def test_tuple_valued_target_sums_the_coordinates(thetas):
    problem = fd.Problem(fd.binomial(1, thetas), fd.squared_error(lambda t: (t, t * t)))
    rule, theta = [(0, 0), (1, 1)], F(1, 3)
    assert fd.bias(problem, rule)[theta] == (0, F(2, 9))
    assert fd.variance(problem, rule)[theta] == F(4, 9)
    assert fd.risk(problem, rule)[theta] == F(4, 9) + F(4, 81)


def test_zero_one_loss_has_isolated_points():
    risk = fd.risk(fd.Problem(fd.binomial(1), fd.zero_one(), [0, "1/2"]), [0, "1/2"])
    assert risk([0, "1/4", "1/2", 1]) == [0, 1, F(1, 2), 1]


@pytest.mark.parametrize(
    "function", [lambda t, a: math.sqrt(t) * a, lambda t, a: a * (t * t > 0.2)]
)
def test_untraceable_function_serves_finitely_many_points(function):
    problem = fd.Problem(fd.binomial(1), function, [0, 1])
    with pytest.raises(fd.UnsupportedError, match=r"affine in θ, or pass finitely many"):
        fd.risk(problem, [0, 1])
    assert fd.bayes_risk(problem, {0: "1/2", 1: "1/2"}, [0, 1]) == F(1, 2)


@pytest.mark.parametrize(
    ("loss", "actions"),
    [
        (lambda t, a: math.exp(-1) * abs(t - a) ** 3, UNIT),
        (lambda t, a: math.exp(-1) * abs(t - a), UNIT),
        (lambda t, a: a * (t > math.exp(-1)), [0, 1]),
        (fd.squared_error(weight=lambda t: 1 / (math.exp(-1) + t)), None),
    ],
)
def test_computed_float_in_a_function_gives_float_mode(loss, actions):
    problem = fd.Problem(fd.binomial(1), loss, actions)
    assert not problem.exact
    assert type(fd.risk(problem, [0, 1])("1/2")) is float
    assert fd.risk(fd.Problem(fd.binomial(1, exact=True), loss, actions), [0, 1]).exact


def test_negative_weight_on_a_box_is_rejected():
    model = fd.no_data(fd.Box((0, 1), (0, 1)))
    with pytest.raises(fd.InputError, match="the weight is negative at θ"):
        fd.Problem(model, fd.squared_error(weight=lambda t: t[0] * t[1] - 0.01))


@pytest.mark.parametrize(
    ("loss", "value"), [(fd.squared_error(), F(1, 4)), (lambda t, a: abs(t - a), F(1, 2))]
)
def test_interval_of_actions_on_a_finite_space(loss, value):
    problem = fd.Problem(fd.no_data([0, 1]), loss, UNIT)
    result = fd.minimax(problem)
    assert (result.value, list(result.rule)) == (value, [F(1, 2)])
    assert fd.admissibility(problem, [0])
    verdict = fd.admissibility(fd.Problem(fd.binomial(1, [0, 1]), loss, UNIT), [1, 0])
    assert fd.dominates(verdict.problem, verdict.dominated_by, [1, 0])
    with pytest.raises(fd.UnsupportedError, match="contains every target"):
        fd.minimax(fd.Problem(fd.no_data([0, 1]), loss, fd.Interval(0, "1/4")))


def test_vector_minimax_without_data_is_the_centre_of_the_enclosing_circle():
    result = fd.minimax(fd.Problem(fd.no_data([(0, 0), (2, 0), (1, 2)]), fd.squared_error()))
    assert (list(result.rule), result.value) == ([(1, F(3, 4))], F(25, 16))
    assert list(result.prior) == [F(5, 16), F(5, 16), F(3, 8)]
    assert result.worst_risk([(0, 0)]) == 5
    assert "25/16" in str(result)


@pytest.mark.parametrize(
    "loss",
    [
        lambda t, a: (t - a) ** 2 + a * t / 3,
        lambda t, a: (t - a) ** 2 if isinstance(a, int) else (1 - t - a) ** 2,
        lambda t, a: min(t, F(99, 100)) + a if isinstance(a, int) else t + a,
        lambda t, a: t * a if a != F(7, 2) else 5 * t,
        lambda t, a: abs(12 * t - a),
        lambda t, a: t ** math.floor(a) + copy.deepcopy(a),
    ],
)
def test_loss_function_of_many_actions_has_the_values_of_plain_calls(loss):
    actions = [F(k, 2) if k % 2 else k // 2 for k in range(24)]
    bound_loss = fd.Problem(fd.binomial(2), loss, actions).loss
    for theta in (F(0), F(1, 8), F(2, 7), F(1)):
        assert bound_loss.evaluate((theta,)) == [loss(theta, action) for action in actions]
