import datetime
import enum
import math
import os
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

import finitedecision as fd
from tests.serialization.samples import get_likelihood_rows, get_loss_rows

POINTS = fd.grid(0, 1, 3)
COIN = fd.Model([["1/2", "1/2"], [0, 1]], [F(1, 3), 2])
MODELS = {
    "table": COIN,
    "binomial": fd.binomial(3, POINTS),
    "force exact": fd.binomial(2, [0, math.sqrt(0.5)], exact=True),
    "hypergeometric": fd.hypergeometric(4, 2),
    "uniform": fd.discrete_uniform([3, 2]),
    "exponential": fd.exponential_family({"a": 0, (1, "b"): 2}, {"a": 1, (1, "b"): "1/2"}, [1, 3]),
    "no data": fd.no_data([1, 5]),
    "iid": fd.iid(COIN, 2),
    "product": fd.product(COIN, fd.iid(COIN, 2)),
    "garbled": fd.garble(COIN, [[1, 0], ["1/3", "2/3"]]),
    "floats": fd.binomial(3, POINTS, exact=False),
    "computed": fd.binomial(3, [0, math.sqrt(0.5)]),
    "float table": fd.Model([[1.0, 1e-20], [math.sqrt(0.5), 1 - math.sqrt(0.5)]], [1, 2]),
}
LOSSES = {
    "squared": (fd.squared_error(), None),
    "weighted": (fd.squared_error(lambda t: t * t + 1, lambda t: t + 1), [0, "1/2", 1]),
    "absolute": (fd.absolute_error(weight=2), None),
    "quantile": (fd.quantile_loss("1/3"), POINTS),
    "irrational target": (fd.absolute_error(lambda t: math.sqrt(t + 2)), None),
    "zero-one": (fd.zero_one(), None),
    "kl": (fd.kl_loss(), None),
    "function": (lambda t, a: math.inf if t > a else F(a, 7), [1, 9]),
}


def make_expected_values(values, exact):
    return values if exact else pytest.approx(values, rel=1e-13)


@pytest.mark.parametrize("model", MODELS)
def test_round_trip_of_each_model_and_loss(round_trip, model):
    for loss, actions in LOSSES.values():
        problem = fd.Problem(MODELS[model], loss, actions)
        action_labels = problem.actions or [F(1, 3), 4]
        rule = [
            {action_labels[0]: "1/3", action_labels[-1]: "2/3"},
            *[action_labels[-1]] * len(problem.outcomes),
        ][:-1]
        case = round_trip(fd.Case(problem, {"flat": "uniform"}, {"mixed": rule}))
        restored, exact = case.problem, problem.exact
        assert (restored.exact, type(restored.loss)) == (exact, type(problem.loss))
        assert restored.model.force_exact == problem.model.force_exact
        assert restored.model.family == problem.model.family
        assert (restored.parameters, restored.outcomes) == (problem.parameters, problem.outcomes)
        assert restored.actions == problem.actions
        assert type(restored.loss.definition) is type(problem.loss.definition)
        for row, original in zip(
            get_likelihood_rows(restored), get_likelihood_rows(problem), strict=True
        ):
            assert row == original
        assert case.rules["mixed"] == problem.rule(rule)
        assert list(fd.risk(restored, rule)) == make_expected_values(
            list(fd.risk(problem, rule)), exact
        )


@pytest.mark.parametrize(
    ("model", "prior", "rule"),
    [
        (fd.binomial(1), fd.Beta("1/2", 3), [0, {"1/3": 0.5, 1: 0.5}]),
        (fd.binomial(1, exact=False), {math.sqrt(0.5): 0.5, "1/3": 0.5}, [0, math.sqrt(0.5)]),
        (fd.poisson(3), fd.Gamma(2, rate="1/3"), fd.linear_rule("1/2", 1)),
        (fd.normal_mean(2, variance="1/2"), fd.Normal(-1, variance=math.pi), fd.linear_rule(0)),
        (fd.normal_mean(2, variance={0: 0.5, "1/2": 0.5}), {0: 1}, fd.linear_rule(1)),
        (fd.normal_mean(2, variance=fd.Gamma(1, rate=2)), {0: 1}, fd.linear_rule(1)),
        (fd.multinomial(1, categories=2), fd.Dirichlet([1, "1/2"]), [(0, 1), ("2/3", "1/3")]),
        (fd.multinomial(1, categories=2), {("1/3", "2/3"): 1}, [(0, 1), (1, 0)]),
        (family := fd.exponential_family([0, 2], [1, 3]), fd.conjugate_prior(family, 2, 1), [0, 1]),
    ],
)
def test_round_trip_of_continuous_cases(round_trip, model, prior, rule):
    case = fd.Case(fd.Problem(model, fd.squared_error()), {"p": prior}, {"r": rule})
    restored = round_trip(case)
    assert restored.problem.model == case.problem.model
    assert (restored.priors, restored.rules) == (case.priors, case.rules)


def test_polynomial_target_is_saved_and_other_function_rejected(round_trip):
    loss = fd.quantile_loss("1/4", lambda t: t * (1 - t), weight=3)
    restored = round_trip(fd.Problem(fd.binomial(2), loss)).problem.loss
    assert (restored.target.coefficients, restored.weight, restored.definition.q) == (
        (0, 1, -1),
        3,
        F(1, 4),
    )
    with pytest.raises(fd.FiniteDecisionError, match="converts θ to a float"):
        round_trip(fd.Problem(fd.binomial(2), fd.squared_error(math.exp)))


def test_round_trip_of_kl_actions_outside_parameters(round_trip):
    for actions in (["1/3", "1/2"], [math.sqrt(0.5), "1/2"]):
        problem = fd.Problem(fd.binomial(1, ["1/4"]), fd.kl_loss(), actions)
        risks = [list(fd.risk(p, actions)) for p in (round_trip(problem).problem, problem)]
        assert risks[0] == make_expected_values(risks[1], problem.exact)


def test_round_trip_preserves_label_types(round_trip):
    labels = [
        *("1/2", F(1, 3), "0.25", "07", "", " a ", "a,\n[b]", '"\\', "\x1b[0m", "θ😀", "text", "["),
        *(True, -5, 10**30, math.pi, math.inf, datetime.date(2020, 1, 2)),
        *((), (1, ("1/5", F(1, 7))), ("a, b",)),
    ]
    problem = fd.Problem(fd.Model(np.eye(len(labels)), labels, labels), fd.zero_one())
    mixed_rule = [dict.fromkeys(labels, F(1, len(labels))), *labels[1:]]
    case = round_trip(fd.Case(problem, rules={"same": labels, "a.b c": mixed_rule}))
    for restored in (case.problem.parameters, case.problem.outcomes, case.problem.actions):
        assert list(map(annotate_types, restored)) == list(map(annotate_types, labels))
    assert case.rules == {"same": problem.rule(labels), "a.b c": problem.rule(mixed_rule)}


def test_round_trip_preserves_default_labels(round_trip):
    for model in (fd.Model([[1], [1]]), fd.no_data(2)):
        restored = round_trip(fd.Problem(model, [[0], [1]])).problem
        with pytest.raises(fd.InputError, match="row number"):
            fd.Problem(restored, fd.squared_error())


Colour = enum.StrEnum("Colour", "red")


@pytest.mark.parametrize(
    "label",
    [None, frozenset([1]), object(), b"a", (1, None), Colour.red, "\ud800"],
    ids=lambda label: type(label).__name__,
)
def test_unrestorable_label_is_rejected(write_file, label):
    path = write_file("old.toml", "original")
    with pytest.raises(fd.InputError, match=r"could not be restored|not a character"):
        fd.save(fd.Problem(fd.no_data([label, 1]), [[0], [1]]), path)
    assert path.read_text() == "original"


def test_failed_write_leaves_directory_unchanged(write_file, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = write_file("old.toml", "original")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(fd.InputError, match=r"old\.toml: No space left"):
        fd.save(fd.Problem(COIN, fd.zero_one()), path)
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("old.toml", "original")]


def test_save_preserves_symlink_and_permissions(write_file):
    path = write_file("real.toml", "")
    path.chmod(0o600)
    link = path.with_name("link.toml")
    link.symlink_to(path)
    fd.save(fd.Problem(COIN, fd.zero_one()), link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, fd.load(path).problem.actions) == (0o600, (F(1, 3), 2))


def test_round_trip_of_4500_digit_denominators(round_trip):
    model = fd.binomial(1500, ["1/1000"])
    small_probability = F(1, 1000**1500)
    assert (
        round_trip(fd.Problem(model, fd.zero_one())).problem.model.distribution("1/1000")[1500]
        == small_probability
    )
    case = round_trip(
        fd.Case(
            fd.Problem(
                fd.Model([[small_probability, 1 - small_probability]] * 2),
                [[1 / small_probability], [0]],
            ),
            {"p": [small_probability, 1 - small_probability]},
        )
    )
    assert (
        get_likelihood_rows(case.problem)[0]
        == list(case.priors["p"])
        == [small_probability, 1 - small_probability]
    )
    assert get_loss_rows(case.problem) == [[1 / small_probability], [0]]


def annotate_types(label):
    return tuple(map(annotate_types, label)) if isinstance(label, tuple) else (type(label), label)


def test_round_trip_of_random_floats_is_bit_exact(round_trip):
    rng = np.random.default_rng(3)
    for _ in range(30):
        model = fd.Model(rng.random((3, 9)) ** rng.integers(1, 200), normalize=True)
        problem = fd.Problem(model, rng.normal(size=(3, 2)) * 10.0 ** rng.integers(-30, 30))
        prior = fd.posterior(model, "uniform", 0)
        case = fd.Case(problem, {"p": prior}, {"r": fd.minimax(problem).rule})
        restored = round_trip(case)
        assert get_loss_rows(restored.problem) == get_loss_rows(problem)
        assert get_likelihood_rows(restored.problem) == get_likelihood_rows(problem)
        assert (list(restored.priors["p"]), restored.rules) == (list(prior), case.rules)


def test_round_trip_preserves_float_mode_of_short_decimals(round_trip):
    model = fd.Model([[0.75, 0.25], [0.25, 0.75]], [0, 1], exact=False)
    real_action_problem = fd.Problem(model, fd.squared_error([0, F(1, 3) + F(1, 10**13)]))
    uniform_prior = fd.Distribution([0.5, 0.5], [0, 1], exact=False)
    rules = {
        "plain": fd.Rule.from_real_actions(model.outcomes, [0.5, 0.1 + 0.2]),
        "mixed": real_action_problem.rule([{"1/3": 0.5, math.pi: 0.5}, 2]),
    }
    case = round_trip(fd.Case(real_action_problem, {"flat": uniform_prior}, rules))
    assert list(map(annotate_types, case.priors["flat"])) == [(float, 0.5)] * 2
    assert case.rules == rules and not any(rule.exact for rule in case.rules.values())
    assert list(fd.risk(case.problem, [0, 0])) == list(fd.risk(real_action_problem, [0, 0]))

    zero_one_problem = fd.Problem(model, fd.zero_one())
    randomized_rule = fd.Rule(
        zero_one_problem.outcomes, zero_one_problem.actions, [0, 1], {0: {0: 0.5, 1: 0.5}}
    )
    restored = round_trip(fd.Case(zero_one_problem, rules={"toss": randomized_rule})).rules["toss"]
    assert restored == randomized_rule and not restored.exact


def test_round_trip_preserves_float_mode_on_continuous_space(round_trip):
    model = fd.normal_mean(1, exact=False)
    problem, prior = fd.Problem(model, fd.squared_error()), fd.Normal(0, variance=1)
    priors = {
        "normal": fd.posterior(model, prior, 1),
        "points": fd.Distribution({0: 0.5, 1: 0.5}, exact=False),
    }
    case = fd.Case(problem, priors, {"half": fd.bayes_rules(problem, prior).rule})
    restored = round_trip(case)
    assert (restored.priors, restored.rules) == (case.priors, case.rules)
    assert not any(part.exact for part in [*restored.priors.values(), restored.rules["half"]])


def test_round_trip_preserves_underflowing_probabilities(round_trip):
    problem = fd.Problem(fd.binomial(400, ["1/1000", "1/999"]), [[0, math.pi], [1, 0]])
    odds = F(999, 1000) ** 400
    posterior = fd.posterior(round_trip(problem).problem, "uniform", 400)
    assert posterior["1/1000"] == pytest.approx(float(odds / (1 + odds)))


def test_round_trip_of_claims_metadata_and_variants(round_trip):
    problem = fd.Problem(fd.iid(fd.binomial(1, POINTS), 2), fd.squared_error())
    rule = problem.rule(lambda x: F(sum(x), 2))
    claims = [
        {"text": "é\n", "rule": rule, "risk": {F(1, 2): 0.125}, "bias": np.zeros(3)},
        {"variant": "v", "prior": (0.5, 0.5, 0), "x": (0, 1), "posterior_mode": {F(1, 2)}},
    ]
    variants = {"v": fd.Problem(problem, fd.zero_one())}
    case = fd.Case(problem, None, None, claims, "T", "two\r\nlines", "S", variants=variants)
    restored = round_trip(SimpleNamespace(case=case))
    assert restored.claims == case.claims
    assert (restored.title, restored.description, restored.source) == ("T", "two\r\nlines", "S")
    assert restored.variants["v"].loss.definition.kind == "zero_one"
    assert fd.check(restored)


def test_table_row_is_written_on_one_line(tmp_path):
    fd.save(fd.Problem(COIN, [[0, math.inf], [1, 0]]), tmp_path / "a.toml")
    text = (tmp_path / "a.toml").read_text()
    assert 'likelihood = [\n    ["1/2", "1/2"],\n    [0, 1],\n]' in text


@pytest.mark.parametrize("value", [COIN, None, SimpleNamespace(case=None)])
def test_save_rejects_other_types(round_trip, value):
    with pytest.raises(fd.InputError, match="save needs a Case"):
        round_trip(value)


def test_round_trip_of_counterexample(round_trip):
    def are_bayes_rules_admissible(problem, prior):
        return all(fd.admissibility(problem, rule) for rule in fd.bayes_rules(problem, prior))

    result = fd.find_counterexample(are_bayes_rules_admissible)
    case = round_trip(result)
    assert get_loss_rows(case.problem) == get_loss_rows(result.problem)
    assert not are_bayes_rules_admissible(case.problem, *case.priors.values())
