"""Every answer to a public question has a certificate that verifies, or is a listed exception."""

from math import inf

import pytest

import finitedecision as fd

POINTS = {"1/4": "1/2", "3/4": "1/2"}
COIN = fd.binomial(1, ["1/4", "3/4"])
ARMS = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)
# By name: a problem, a prior, and two rules.
PROBLEMS = {
    "table": (fd.Problem(COIN, [[0, 1], [2, 0]]), "uniform", [0, 1], [1, 0]),
    "utility": (fd.Problem(COIN, utility=[[1, 0], [0, 2]]), "uniform", [0, 1], [1, 0]),
    "infinite": (fd.Problem(COIN, [[0, 1], [inf, 0]]), "uniform", [1, 1], [1, 0]),
    "squared": (fd.Problem(COIN, fd.squared_error()), "uniform", ["3/8", "5/8"], [1, 0]),
    "absolute": (fd.Problem(COIN, fd.absolute_error()), "uniform", ["1/4", "3/4"], [1, 0]),
    "bounded actions": (
        fd.Problem(COIN, fd.squared_error(), fd.Interval(0, "1/2")),
        "uniform",
        ["3/8", "1/2"],
        ["1/2", 0],
    ),
    "vector target": (
        fd.Problem(COIN, fd.squared_error(lambda t: (t, 1 - t))),
        "uniform",
        [("3/8", "5/8"), ("5/8", "3/8")],
        [(1, 0), (0, 1)],
    ),
    "binomial": (fd.Problem(fd.binomial(1), fd.squared_error()), "uniform", [0, 1], [1, 0]),
    "binomial, points": (fd.Problem(fd.binomial(1), fd.squared_error()), POINTS, [0, 1], [1, 0]),
    "subinterval": (
        fd.Problem(fd.binomial(1, fd.Interval(0, "9/25")), fd.squared_error()),
        "uniform",
        ["4/25", "9/25"],
        [1, 0],
    ),
    "binomial, two actions": (
        fd.Problem(fd.binomial(1), lambda t, a: t if a else 1 - t, [0, 1]),
        POINTS,
        [1, 0],
        [0, 1],
    ),
    "box": (
        fd.Problem(ARMS, utility=lambda t, a: t[a], actions=[0, 1]),
        "uniform",
        [0, 1, 0, 0],
        [0, 0, 1, 0],
    ),
    "simplex": (
        fd.Problem(fd.multinomial(1, categories=2), fd.squared_error()),
        "uniform",
        [(0, 1), (1, 0)],
        [(1, 0), (0, 1)],
    ),
    "poisson": (
        fd.Problem(fd.poisson(2), fd.squared_error()),
        fd.Gamma(1, rate=1),
        fd.linear_rule("2/3", "1/3"),
        fd.linear_rule(2, 0),
    ),
}


def is_null(theta):
    return (theta[0] if isinstance(theta, tuple) else theta) <= 0.25


QUESTIONS = {
    "bayes_rules": lambda p, prior, a, b: fd.bayes_rules(p, prior),
    "compare": lambda p, prior, a, b: fd.compare(p, a, b),
    "dominates": lambda p, prior, a, b: fd.dominates(p, a, b),
    "admissibility": lambda p, prior, a, b: fd.admissibility(p, a),
    "admissibility, no": lambda p, prior, a, b: fd.admissibility(p, b),
    "admissibility, non-randomised": lambda p, prior, a, b: fd.admissibility(
        p, b, among="nonrandomized"
    ),
    "minimax": lambda p, *_: fd.minimax(p),
    "minimax, non-randomised": lambda p, *_: fd.minimax(p, among="nonrandomized"),
    "compute_worst_risk": lambda p, prior, a, b: fd.compute_worst_risk(p, a),
    "blackwell": lambda p, *_: fd.blackwell(p, p),
    "deficiency": lambda p, *_: fd.deficiency(p, p),
    "most_powerful_test": lambda p, *_: fd.most_powerful_test(
        p, is_null, lambda t: not is_null(t), 0.1
    ),
    "minimize_risk": lambda p, prior, *_: fd.minimize_risk(
        p, prior, constraints=fd.RiskConstraint(p, "9/10")
    ),
    "absolute_continuity": lambda p, prior, *_: fd.absolute_continuity(p, prior),
    "equal_almost_surely": lambda p, prior, a, b: fd.equal_almost_surely(p, a, b, prior=prior),
    "is_sufficient": lambda p, *_: fd.is_sufficient(p, lambda x: 0),
    "minimal_sufficient": lambda p, *_: fd.minimal_sufficient(p),
    "is_complete": lambda p, *_: fd.is_complete(p),
    "unbiased_estimators": lambda p, *_: fd.unbiased_estimators(p, lambda t: 1),
    "supporting_priors": lambda p, prior, a, b: fd.supporting_priors(p, a),
    "bayes_path": lambda p, prior, *_: fd.bayes_path(
        p, prior, {"1/4": 1} if "1/4" in p.parameters else prior
    ),
    "value_of_information": lambda p, prior, *_: fd.value_of_information(p, prior),
    "risk_set": lambda p, *_: fd.risk_set(p),
}
FINITE_REAL_ACTIONS = {"bounded actions", "vector target"}
DENSITIES = {"binomial", "subinterval", "box", "simplex", "poisson"}
CONTINUOUS = DENSITIES | {"binomial, points", "binomial, two actions"}
# By question, the problems under "Results without a certificate" in docs/certificates.md.
EXCEPTIONS = {
    **dict.fromkeys(
        ("bayes_rules", "compare", "dominates", "compute_worst_risk"), FINITE_REAL_ACTIONS
    ),
    **{
        name: FINITE_REAL_ACTIONS
        for name in QUESTIONS
        if name.startswith(("admissibility", "minimax"))
    },
    **{name: {"poisson"} for name in ("absolute_continuity", "equal_almost_surely")},
    "supporting_priors": CONTINUOUS,
    "bayes_path": FINITE_REAL_ACTIONS
    | {"squared", "binomial", "binomial, points", "subinterval", "simplex"},
    "value_of_information": FINITE_REAL_ACTIONS | DENSITIES,
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_answer_has_a_certificate_that_verifies_or_is_a_listed_exception(question):
    verified_count = 0
    for name, arguments in PROBLEMS.items():
        try:
            result = QUESTIONS[question](*arguments)
        except fd.UnsupportedError:
            continue
        try:
            verification = fd.verify(result.certificate())
        except fd.UnsupportedError as error:
            assert name in EXCEPTIONS.get(question, ()), (name, error)
        else:
            assert verification, (name, verification)
            verified_count += 1
    assert verified_count
