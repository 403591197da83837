import math
import pickle
import random
from collections import Counter
from fractions import Fraction as F
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import finitedecision as fd
from finitedecision.arithmetic.literals import convert_literals

THETAS = [F(k, 10) for k in range(1, 5)]
LABEL_FORMS = {
    "float": [0.1, 0.2, 0.3, 0.4],
    "fraction": THETAS,
    "text": ["0.1", "1/5", "30%", "0.4"],
    "grid": fd.grid(0.1, 0.4, 4),
    "linspace": np.linspace(0.1, 0.4, 4),
    "float32": np.array([0.1, 0.2, 0.3, 0.4], dtype=np.float32),
}
every_label_form = pytest.mark.parametrize("labels", LABEL_FORMS.values(), ids=LABEL_FORMS)


def tabulate_loss(labels, loss, actions=None):
    problem = fd.Problem(fd.no_data(labels), loss, labels if actions is None else actions)
    return [list(fd.risk(problem, [action])) for action in problem.actions]


@every_label_form
def test_threshold_loss_gives_the_textbook_bayes_risk(labels):
    problem = fd.Problem(fd.binomial(5, labels), lambda t, a: int(a != (t > 0.3)), [0, 1])
    bayes = fd.bayes_rules(problem, "uniform")
    assert bayes.risk == F(22803, 100000) and fd.verify(bayes.certificate())


TENTH = F(1, 10)
LOSSES_AND_ORACLES = [
    (lambda t, a: t == 0.1, lambda t, a: t == TENTH),
    (lambda t, a: abs(t - a) <= 0.1, lambda t, a: abs(t - a) <= TENTH),
    (lambda t, a: np.abs(t - a) <= np.float32(0.1), lambda t, a: abs(t - a) <= TENTH),
    (lambda t, a: 0.4 - t <= 0.1, lambda t, a: t >= 3 * TENTH),
    (lambda t, a: a + 0.1 == t, lambda t, a: a + TENTH == t),
    (lambda t, a: np.float64(0.3) < t, lambda t, a: t > 3 * TENTH),
    (lambda t, a: F(1, 2) * t * 3 > 0.3, lambda t, a: t > 2 * TENTH),
    (lambda t, a: round(t * a, 2) == 0.03, lambda t, a: t * a == F(3, 100)),
    (lambda t, a: np.abs(np.array([t]) - [a]).max() > 0.1, lambda t, a: abs(t - a) > TENTH),
    (lambda t, a: np.isclose(t, a), lambda t, a: t == a),
    (lambda t, a: t in {0.1, 0.3}, lambda t, a: t in (TENTH, 3 * TENTH)),
    (lambda t, a: t in {TENTH}, lambda t, a: t == TENTH),
    (lambda t, a: {0.1: 5, 0.2: 6, 0.3: 7, 0.4: 8}[t] * (t - a > 0.1),
     lambda t, a: (4 + 10 * t) * (t - a > TENTH)),
    (lambda t, a: dict(zip(THETAS, THETAS, strict=True))[t] * (a > 0.3),
     lambda t, a: t * (a > 3 * TENTH)),
    (lambda t, a: pd.Series({0.3: 2}).get(t, 0), lambda t, a: 2 * (t == 3 * TENTH)),
    (cache(lambda t, a: t - a > 0.1), lambda t, a: t - a > TENTH),
    (lambda t, a: t.denominator + isinstance(t, F), lambda t, a: t.denominator + 1),
]  # fmt: skip


@every_label_form
def test_float_literals_in_a_loss_mean_their_decimal_value(labels):
    for index, (loss, oracle) in enumerate(LOSSES_AND_ORACLES):
        expected = [
            [int(v) if isinstance(v := oracle(t, a), bool) else v for t in THETAS] for a in THETAS
        ]
        assert tabulate_loss(labels, loss) == expected, index


@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        (lambda t, a: 0.1 * t > 0.3, lambda t, a: t > 3),
        (lambda t, a: t / 10 - 0.5 <= 0.3, lambda t, a: t <= 8),
        (lambda t, a: (a in {7}) or 0.1 * t > 0.3, lambda t, a: t > 3),
        (lambda t, a: list(range(10, 20))[t] + math.comb(t, a), lambda t, a: 10 + t + t**a),
        (lambda t, a: np.arange(20).reshape(10, 2)[t, a], lambda t, a: 2 * t + a),
        (lambda t, a: pd.DataFrame(np.eye(10)).loc[t, a], lambda t, a: t == a),
        (lambda t, a: pd.Series({3: 2}).get(t, 0), lambda t, a: 2 * (t == 3)),
        (lambda t, a: isinstance(t, int) + t.bit_count(), lambda t, a: 1 + f"{t:b}".count("1")),
        (lambda t, a: len(f"{t:03d}") + (t >> 1 ^ a), lambda t, a: 3 + (t // 2 ^ a)),
        (lambda t, a: 3**-t, lambda t, a: F(1, 3**t)),
    ],
)
def test_integer_labels_are_exact_and_still_work_as_integers(loss, oracle):
    expected = [[F(oracle(t, a)) for t in range(10)] for a in (0, 1)]
    assert tabulate_loss(range(10), loss, [0, 1]) == expected


def test_random_affine_comparisons_match_fraction_arithmetic():
    generator = random.Random(0)
    for _ in range(100):
        slope, shift, point = (F(generator.randint(-30, 30), 10) for _ in range(3))
        bound = slope * point + shift
        literals = [float(value) for value in (slope, shift, bound)]
        actual = tabulate_loss([float(point)], lambda t, a, c=literals: c[0] * t + c[1] == c[2])
        assert actual == [[1]]


@every_label_form
@pytest.mark.parametrize("function", [np.exp, np.log, special.logit, stats.norm.cdf, math.exp])
def test_numpy_and_scipy_functions_give_float_mode(labels, function):
    risks = fd.risk(fd.Problem(fd.no_data(labels), lambda t, a: function(t) + a, [1]), [1])
    assert not risks.exact
    assert list(risks) == pytest.approx([function(float(t)) + 1 for t in THETAS])


@every_label_form
def test_rules_targets_weights_and_statistics_get_exact_arguments(labels):
    model = fd.Model(np.eye(4), labels, labels)
    loss = fd.squared_error(lambda t: int(t > 0.3), lambda t: 1 + (t == 0.1))
    assert fd.risk(fd.Problem(model, loss), lambda x: int(x <= 0.3)) == [2, 1, 1, 1]
    halves = fd.Model([[0.25, 0.25, 0.25, 0.25], [0.2, 0.2, 0.2, 0.4]], outcomes=labels)
    assert fd.is_sufficient(halves, lambda x: x > 0.3).minimal


def test_tuple_labels_have_exact_coordinates():
    model = fd.multinomial(1, [(0.3, 0.7), (0.4, 0.6)])
    assert fd.risk(fd.Problem(model, lambda t, a: 1 - t[1] > 0.3, [0]), [0, 0]) == [0, 1]
    draws = fd.iid(fd.binomial(1, [0.2, 0.5]), 3)
    assert fd.is_sufficient(draws, Counter).minimal and fd.is_sufficient(draws, np.mean).minimal


def test_a_rule_function_returns_plain_numbers():
    rule = fd.Problem(fd.binomial(2, [0.5]), fd.squared_error()).rule(lambda x: x / 3)
    assert list(rule) == [0, F(1, 3), F(2, 3)] and set(map(type, rule)) == {F}


def test_an_error_in_a_function_names_the_label():
    loss = fd.squared_error(weight=lambda t: 1 / (t * (1 - t)))
    with pytest.raises(fd.InputError, match=r"weight .* parameter 0: ZeroDivisionError"):
        fd.Problem(fd.binomial(2, fd.grid(0, 1, 3)), loss)


def test_lookups_that_need_both_hashes_are_refused():
    with pytest.raises(fd.InputError, match="both float and Fraction keys"):
        tabulate_loss(THETAS, lambda t, a: (t in {0.1}) + 2 * (t in {TENTH}))


ROUNDED_LABELS = {
    "linspace": np.linspace(0.1, 0.4, 4),
    "arange": np.arange(0, 0.5, 0.1),
    "list": [0.1, 0.1 + 0.2, 0.5000000000000001, 1.0000000000000002],
    "float32": np.array([0.1, 0.2, 0.3, 0.4], dtype=np.float32),
}


@pytest.mark.parametrize("labels", ROUNDED_LABELS.values(), ids=ROUNDED_LABELS)
def test_containers_keyed_by_rounded_labels_find_every_label(labels):
    indices = {label: index for index, label in enumerate(labels)}
    series = pd.Series(range(len(labels)), index=labels)
    pairs = {(t, a): indices[t] + 10 * indices[a] for t in labels for a in labels}
    losses = [
        lambda t, a: indices[t] + 10 * indices[a],
        lambda t, a: indices.get(t, 99) + 10 * indices.get(a, 99),
        lambda t, a: indices.get(t, 99) + 10 * indices[a] * (0.1 * t == t / 10),
        lambda t, a: pairs.get((t, a), 99),
        lambda t, a: series[t] + 10 * series[a],
        lambda t, a: series.get(t, 99) + 10 * indices[a],
    ]
    expected = [[i + 10 * j for i in range(len(labels))] for j in range(len(labels))]
    for index, loss in enumerate(losses):
        assert tabulate_loss(labels, loss) == expected, index


@pytest.mark.parametrize("key_type", [float, np.float64, F])
def test_literal_keys_still_match_rounded_labels(key_type):
    keys = {key_type("0.3"), key_type("0.5")}
    assert tabulate_loss(ROUNDED_LABELS["list"], lambda t, a: t in keys, [0]) == [[0, 1, 1, 0]]


def test_raw_floats_survive_tuples_families_and_pickling():
    label = 0.1 + 0.2
    assert tabulate_loss([(label, "a")], lambda t, a: {(label, "a"): 5}.get(t, 0), [0]) == [[5]]
    for thetas in [0.1, label], ["1/10", label]:
        model = pickle.loads(pickle.dumps(fd.binomial(1, thetas)))
        assert fd.risk(fd.Problem(model, lambda t, a: t in {label}, [0]), [0, 0]) == [0, 1]


@pytest.mark.parametrize("function", [math.floor, math.ceil, math.trunc])
def test_integer_rounding_of_an_operand_stays_exact(function):
    actual = tabulate_loss(THETAS, lambda t, a: function(t * 10) / 10 + 0.1 == 0.3, [0])
    assert actual == [[0, 1, 0, 0]]


def test_a_function_without_lookups_is_called_once_for_each_cell():
    calls = []
    tabulate_loss(range(3), lambda t, a: calls.append((int(t), int(a))) or 0)
    assert calls == [(t, a) for t in range(3) for a in range(3)]


@pytest.mark.parametrize("action", [0.3, 0.1 + 0.2])
def test_a_continuous_loss_can_look_up_its_action(action):
    costs = {0.1: 1, action: 2}
    problem = fd.Problem(fd.binomial(1), lambda t, a: costs.get(a, 0) * t, list(costs))
    assert fd.risk(problem, [0.3, 0.3]).coefficients == (0, 2)


FLOAT32_THETAS = np.array(LABEL_FORMS["float"], dtype=np.float32)


@every_label_form
@pytest.mark.parametrize("requires_floats", [False, True])
@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        (lambda t, a: np.square(t - a) <= 0.01, lambda t, a: abs(t - a) <= TENTH),
        (lambda t, a: np.subtract(t, a) <= 0.1, lambda t, a: t - a <= TENTH),
        (lambda t, a: np.array([t, a]).sum() > 0.3, lambda t, a: t + a > 3 * TENTH),
        (lambda t, a: (np.array([t, a]) + 0.1 > 0.3).all(), lambda t, a: min(t, a) > 2 * TENTH),
        (lambda t, a: (t >= FLOAT32_THETAS).sum(), lambda t, a: 10 * t),
        (lambda t, a: np.digitize(t, FLOAT32_THETAS), lambda t, a: 10 * t),
        (lambda t, a: np.clip(t, 0.2, 1) + 0.1 > 0.3, lambda t, a: t > 2 * TENTH),
        (lambda t, a: np.maximum(t, 0.2) + 0.1 > 0.3, lambda t, a: t > 2 * TENTH),
        (lambda t, a: max(t, 0.2) + 0.1 > 0.3, lambda t, a: t > 2 * TENTH),
        (lambda t, a: int(t * 10) * 0.1 > 0.3, lambda t, a: t > 3 * TENTH),
        (lambda t, a: np.float_power(t, 2) > 0.01, lambda t, a: t > TENTH),
        (lambda t, a: np.hypot(t - a, 0) <= 0.1, lambda t, a: abs(t - a) <= TENTH),
        (lambda t, a: math.fsum([t, a]) > 0.3, lambda t, a: t + a > 3 * TENTH),
        (lambda t, a: F(t.numerator, t.denominator) > 0.3, lambda t, a: t > 3 * TENTH),
        (lambda t, a: float(t) + 1e-14 > 0.3, lambda t, a: t >= 3 * TENTH),
    ],
)
def test_comparisons_stay_exact_after_numpy_and_builtin_calls(
    labels, requires_floats, loss, oracle
):
    def call_scipy_first(t, a):
        assert stats.norm.cdf(t) > 0
        return loss(t, a)

    function = loss
    if requires_floats:  # `loss` is not the outermost function, so its literals are converted here.
        loss, function = convert_literals(loss), call_scipy_first
    assert tabulate_loss(labels, function) == [[F(oracle(t, a)) for t in THETAS] for a in THETAS]


def test_float_algorithms_inside_a_function_are_unchanged():
    def compute_square_root(t, a):
        root = 1.0
        for _ in range(60):
            root = 0.5 * (root + 2 / root)
        return root + integrate.quad(lambda x: 0.5 * x if x < 0.5 else 0.25, 0, 1)[0]

    assert tabulate_loss([0], compute_square_root) == [[pytest.approx(math.sqrt(2) + 3 / 16)]]


@pytest.mark.parametrize(("keyword", "sign"), [("loss", 1), ("utility", -1)])
def test_literals_are_decimal_on_a_continuous_parameter_space(keyword, sign):
    functions = {keyword: lambda t, a: int(max(a, 0.2) + 0.1 > 0.3)}
    problem = fd.Problem(fd.binomial(1), actions=[0.1, 0.4], **functions)
    assert [fd.risk(problem, [a, a])("1/2") for a in (0.1, 0.4)] == [0, sign]
