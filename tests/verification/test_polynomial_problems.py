import copy
import random
from fractions import Fraction as F

import pytest

import finitedecision as fd
from finitedecision.polynomials.maximization import bound_maximum
from finitedecision.solvers.risk.functions import build_risk_difference, build_risk_function
from finitedecision.verification.arithmetic import Row
from finitedecision.verification.errors import CertificateError
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.upper_bounds import require_upper_bound
from tests.oracles.polynomial_losses import make_examples

ONE = [[[0], "1"]]


@pytest.mark.parametrize("name", make_examples())
def test_checker_matches_plain_fractions_and_accepts_the_solver_bounds(name):
    example, generator = make_examples()[name], random.Random(name)
    problem, checked = example.problem, PolynomialProblem(example.problem.encode_polynomial_data())
    raw_rules = [example.make_rule(generator) for _ in range(2)]
    a, b = map(problem.rule, raw_rules)
    parsed_a, parsed_b = (checked.parse_rule(r.encode_certificate_data(), "rule") for r in (a, b))
    regret = checked.build_risk_function(parsed_a, True)
    difference = checked.build_risk_difference(parsed_a, parsed_b)
    for theta in generator.sample(example.thetas, 3):
        point = problem.parameters.read_coordinates(theta)
        risk_a, risk_b = (example.compute_risk(theta, rule) for rule in raw_rules)
        assert checked.compute_risk(point, parsed_a) == risk_a
        assert difference.evaluate(point, "θ") == risk_a - risk_b
        expected_regret = example.compute_risk(theta, raw_rules[0], regret=True)
        assert regret.evaluate(point, "θ") == expected_regret
        assert risk_a - checked.compute_min_loss(point) == expected_regret
    for function, twin in [
        (build_risk_function(problem, a), checked.build_risk_function(parsed_a)),
        (build_risk_function(problem, a, regret=True), regret),
        (build_risk_difference(problem, a, b), difference),
    ]:
        bounds = bound_maximum(function, F(1, 100), try_exact=False)
        require_upper_bound(twin, bounds.upper, bounds.witness, "witness")


@pytest.mark.parametrize("name", ["test", "arms", "finite absolute", "clipped quantile"])
def test_least_bayes_risk_matches_enumeration(name):
    example = make_examples()[name]
    checked = PolynomialProblem(example.problem.encode_polynomial_data())
    prior = dict(zip(example.thetas[1::5][:3], [F(1, 2), F(1, 3), F(1, 6)], strict=True))
    expected = sum(
        min(
            sum(p * example.likelihood(t, x) * example.loss(t, a) for t, p in prior.items())
            for a in example.actions
        )
        for x in example.problem.outcomes
    )
    points = list(map(example.problem.parameters.read_coordinates, prior))
    _, terms = checked.solve_bayes(points, Row([3, 2, 1], 6))
    assert sum(F(*term) for term in terms) == expected


def test_description_names_the_space_the_model_and_the_loss():
    loss = fd.squared_error(weight=lambda t: 1 / (t * (1 - t)))
    model = fd.binomial(3, fd.Interval(0, "1/2", "right"))
    data = fd.Problem(model, loss, fd.Interval(0, 1)).encode_polynomial_data()
    assert PolynomialProblem(data).description == (
        "On Θ = (0, 1/2], for Bin(3, θ), with squared error for the target θ weighted by "
        "(1)/(θ − θ^2) and the actions [0, 1]"
    )


def test_multinomial_is_named_only_with_its_own_probabilities():
    data = fd.Problem(fd.multinomial(2, categories=3), fd.squared_error()).encode_polynomial_data()
    assert "for Multinomial(2, (θ₀, θ₁, 1 − θ₀ − θ₁))," in PolynomialProblem(data).description
    numerators = data["likelihood"][0]["numerators"]
    numerators[1], numerators[2] = numerators[2], numerators[1]
    assert "Multinomial" not in PolynomialProblem(data).description


def set_likelihood(data, *numerators, denominator=ONE):
    factor = {"numerators": list(numerators), "denominator": denominator}
    data["likelihood"] = [{"kind": "polynomials", "dimension": 1, **factor}]


SQUARE = [[[0], "1"], [[1], "-4"], [[2], "4"]]


@pytest.mark.parametrize(
    ("mutate", "message"),
    [
        (lambda d: d["loss"]["pieces"].pop(), "do not cover"),
        (lambda d: d["loss"]["pieces"].append(d["loss"]["pieces"][0]), "overlap"),
        (lambda d: d["loss"]["pieces"][0].update(weight=[[[0], "-1"]]), "sign of"),
        (lambda d: d["loss"]["pieces"][0].update(denominator=[]), "positive"),
        (lambda d: d["loss"]["pieces"][0].update(weight_denominator=SQUARE), "sign of"),
        (lambda d: d["loss"].update(action_bounds=["1", "1", "left"]), "empty"),
        (lambda d: d.update(signs={"unknown": None}), "names no sign condition"),
        (lambda d: set_likelihood(d, ONE, ONE), "do not sum to 1"),
        (lambda d: set_likelihood(d, [[[0], "2"]], [[[0], "-1"]]), "sign of"),
        (lambda d: set_likelihood(d, [[[1], "1"]], [], denominator=[[[1], "1"]]), "positive"),
    ],
)
def test_invalid_problem_is_rejected(mutate, message):
    loss = fd.squared_error(weight=lambda t: 1 + (t > 0.75))
    data = copy.deepcopy(fd.Problem(fd.binomial(1), loss).encode_polynomial_data())
    mutate(data)
    with pytest.raises(CertificateError, match=message):
        PolynomialProblem(data)


def test_coordinate_that_may_be_negative_is_not_divided_out():
    data = fd.Problem(fd.no_data(fd.Interval(-1, 1)), fd.squared_error()).encode_polynomial_data()
    set_likelihood(data, [[[1], "1"]], [[[0], "1"], [[1], "-1"]])
    with pytest.raises(CertificateError, match=r"sign of problem.likelihood\[0\].numerators\[0\]"):
        PolynomialProblem(data | {"outcomes": ["0", "1"]})


def test_binomial_parameter_outside_the_unit_interval_is_rejected():
    data = fd.Problem(fd.no_data(fd.Interval(0, 2)), fd.squared_error()).encode_polynomial_data()
    data["likelihood"] = [{"kind": "binomial", "n": 0}]
    with pytest.raises(CertificateError, match="leaves"):
        PolynomialProblem(data)
