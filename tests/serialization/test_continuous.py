"""Case files for problems on intervals, boxes and simplices."""

import math
from fractions import Fraction as F

import pytest

import finitedecision as fd

UNIT, HALF = fd.Interval(0, 1), fd.Interval(0, 0.5, closed="right")
ARMS = fd.product(fd.binomial(1), fd.binomial(2, HALF), shared_parameter=False)
TRINOMIAL = fd.multinomial(2, categories=3)
NESTED = fd.product(ARMS, TRINOMIAL, shared_parameter=False)
BOUNDED = 'model = { family = "binomial", n = 1, parameters = "[0, 0.5]" }\n'


def restore(case, directory):
    """Save and load `case`, and check that a second save gives the same file."""
    first_path, second_path = directory / "first.toml", directory / "second.toml"
    fd.save(case, first_path)
    fd.save(restored := fd.load(first_path), second_path)
    assert first_path.read_bytes() == second_path.read_bytes()
    return restored


def list_thetas(space):
    points = space.cell.generate_points()
    points = [
        *filter(space.cell.contains, space.cell.vertices[:4]),
        *(next(points) for _ in range(4)),
    ]
    return list(map(space.convert_coordinates, points))


@pytest.mark.parametrize(
    "model",
    [
        fd.binomial(2, HALF),
        fd.binomial(2, fd.Interval(0, 1 / math.pi)),
        fd.binomial(2, fd.Interval(0, 1 / math.pi), exact=True),
        fd.no_data(fd.Box((-1, 1))),
        fd.no_data(NESTED.parameters),
        NESTED,
        fd.iid(ARMS, 2),
        fd.garble(fd.binomial(1), [[1 / math.pi, 1 - 1 / math.pi], [0, 1]], ["-", "1/2"]),
        fd.garble(fd.multinomial(7, categories=3), [[F(1, k), 1 - F(1, k)] for k in range(1, 37)]),
        fd.Model(lambda t, x: t**x + F(1, 7**800), UNIT, range(3), normalize=True),
    ],
)
def test_model_round_trips(model, tmp_path):
    restored = restore(fd.Problem(model, lambda t, a: a, [0, 1]), tmp_path).problem.model
    assert (restored.parameters, restored.exact) == (model.parameters, model.exact)
    for theta in list_thetas(model.parameters):
        assert restored.distribution(theta) == model.distribution(theta)


@pytest.mark.parametrize(
    ("model", "arguments", "rule"),
    [
        (ARMS, {"utility": lambda t, a: t[a], "actions": [0, 1]}, lambda x: x[0]),
        (ARMS, {"loss": lambda t, a: max(t) - t[a], "actions": [0, 1]}, lambda x: x[0]),
        (ARMS, {"loss": fd.squared_error(lambda t: t[1] - t[0])}, sum),
        (TRINOMIAL, {"loss": fd.squared_error()}, lambda x: tuple(F(k, 2) for k in x)),
        (
            TRINOMIAL,
            {"loss": fd.squared_error(lambda t: t[1:])},
            lambda x: {x[1:]: 0.5, (9, 9): 0.5},
        ),
        (fd.binomial(1), {"loss": fd.squared_error(weight=lambda t: 1 / (2 - t))}, [0, 1]),
        (fd.binomial(1), {"loss": fd.absolute_error(), "actions": HALF}, [0.1, 0.5]),
        (fd.binomial(1), {"loss": fd.squared_error(), "actions": fd.Interval(0, math.inf)}, [0, 2]),
        (fd.binomial(1), {"loss": lambda t, a: (t == 0.5) != a, "actions": [0, 1]}, [0, 1]),
        (fd.binomial(1), {"utility": lambda t, a: -abs(t - a), "actions": UNIT}, [0.25, 0.75]),
        (fd.binomial(1), {"loss": lambda t, a: (t - a) ** 4, "actions": UNIT}, [0.25, 0.75]),
        (fd.binomial(1), {"loss": lambda t, a: a * t / math.pi, "actions": [0, 1]}, [0, 1]),
    ],
)
def test_loss_and_rule_round_trip(model, arguments, rule, tmp_path):
    problem = fd.Problem(model, **arguments)
    case = restore(fd.Case(problem, rules={"r": rule}), tmp_path)
    assert (case.problem.exact, case.problem.objective) == (problem.exact, problem.objective)
    assert case.problem.loss.action_bounds == problem.loss.action_bounds
    actual, expected = fd.risk(case.problem, case.rules["r"]), fd.risk(problem, rule)
    assert all(actual(theta) == expected(theta) for theta in list_thetas(model.parameters))


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        (fd.binomial(1, HALF), "uniform"),
        (fd.binomial(1, HALF), fd.Beta(2, 3)),
        (fd.binomial(1, HALF), fd.Mixture([(0.25, {0.5: 1}), (0.75, "uniform")])),
        (fd.binomial(1, HALF), fd.Mixture([(0.5, {1 / math.pi: 1}), (0.5, "uniform")])),
        (ARMS, {(0, 0.5): 0.25, (1, 0.1): 0.75}),
        (ARMS, (fd.Beta(1, 2), {0.25: 1})),
        (ARMS, fd.Mixture([(0.5, ("uniform", fd.Beta(2, 1))), (0.5, {(0.5, 0.5): 1})])),
        (NESTED, ("uniform", fd.Dirichlet([1, 2, 3]))),
    ],
)
def test_prior_round_trips(model, prior, tmp_path):
    case = restore(fd.Case(fd.Problem(model, lambda t, a: a, [0]), {"p": prior}), tmp_path)
    actual, expected = case.priors["p"], model.read_prior(prior)
    assert actual.exact == expected.exact and str(actual) == str(expected)


def test_vector_target_and_interval_actions_round_trip_on_a_finite_space(tmp_path):
    model = fd.binomial(1, ["1/4", "3/4"])
    vector = restore(fd.Problem(model, fd.squared_error(lambda t: (t, 1 - t))), tmp_path).problem
    assert list(fd.risk(vector, [(0, 1), (1, 0)])) == [F(3, 8)] * 2
    bounded = restore(fd.Problem(model, fd.absolute_error(), HALF), tmp_path).problem
    assert bounded.loss.action_bounds == HALF


def test_formulas_are_read_exactly(load_text):
    case = load_text("""
        [model]
        parameters = "[0, 1]"
        formula = { AA = "θ²", Aa = "2·θ·(1 − θ)", aa = "(1 - theta)^2" }
        [utility]
        formula = { adopt = "theta if theta > 0.1 else 0", keep = 0.3 }
    """)
    risk = fd.risk(case.problem, {"AA": "adopt", "Aa": "keep", "aa": "keep"})
    assert risk(F(1, 10)) == -F(99, 100) * F(3, 10) and risk(0.5) == -F(1, 8) - F(9, 40)


def test_formulas_work_on_a_finite_space(load_text):
    case = load_text("""
        [model]
        parameters = ["1/4", "1/2"]
        outcomes = [0, 1, 2]
        formula = "comb(2, x) * theta^x * (1 - theta)^(2 - x)"
        [loss]
        actions = ["low", "high"]
        formula = "(a == 'high') != (theta > 1/3)"
    """)
    assert list(fd.risk(case.problem, ["low", "high", "high"])) == [F(7, 16), F(1, 4)]


def test_prior_keys_may_be_tuples(load_text):
    case = load_text("""
        loss = { parameters = "[0, 1] x (0, 1]", formula = ["theta[0]", "theta[1]"] }
        priors.p = { "(0, 1/2)" = 0.25, "(1, 0.1)" = 0.75 }
    """)
    assert dict(case.priors["p"].items()) == {(0, F(1, 2)): F(1, 4), (1, F(1, 10)): F(3, 4)}


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os')", "is not supported"),
        ("theta.real", "is not supported"),
        ("[t for t in (1, 2)]", "is not supported"),
        ("sqrt(theta)", "is not supported"),
        ("2theta", r"write a product with \*"),
        ("p", "'p' is unknown"),
        ("[0] * 10^9", "needs numbers"),
        ("theta[0]", "only a tuple"),
        ("9^9^9^9", "bits of a number"),
        ("1e999999", "exponent"),
        ("-" * 1000 + "1", "nested operations"),
        ("(" * 1000 + "1" + ")" * 1000, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_formula_is_refused(formula, message, load_text):
    with pytest.raises(fd.FiniteDecisionError, match=message):
        case = load_text(f'{BOUNDED}loss = {{ actions = [0], formula = "{formula}" }}')
        fd.risk(case.problem, [0, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('loss = { parameters = "[1, 0]", formula = [0] }', "parameters: .* is empty"),
        ('loss = { parameters = "0 to 1", formula = [0] }', "an interval such as"),
        ("loss = { parameters = { product = 1 }, formula = [0] }", "product must be a list"),
        (BOUNDED + 'loss = { formula = "theta" }', "needs the key 'actions'"),
        (BOUNDED + "loss = { actions = [0, 1], formula = [0] }", "2 actions"),
        (BOUNDED + 'loss = { kind = "squared", formula = [0] }', "give only one"),
        (
            'model = { parameters = "[0, 1]", likelihood = [[1]] }\nloss.kind = "squared"',
            "'formula'",
        ),
        (
            BOUNDED + 'loss.kind = "squared"\n'
            'priors.p = { family = "mixture", weights = [1], components = [] }',
            "same length",
        ),
    ],
)
def test_invalid_section_is_refused(text, message, load_text):
    with pytest.raises(fd.InputError, match=message):
        load_text(text)


def test_exponential_sample_keeps_its_size_and_mean_target(round_trip):
    model = fd.iid(fd.exponential_family([(0, 0), (1, 0), (0, 1)], [1, 2, 1]), 2)
    restored = round_trip(fd.Case(fd.Problem(model, fd.squared_error(model.compute_mean)))).problem
    assert restored.outcomes == model.outcomes
    assert restored.loss.definition.target == restored.model.compute_mean
