from copy import deepcopy
from functools import cache

import pytest

import finitedecision as fd

MODEL = fd.binomial(2, fd.Interval("1/4", "3/4"))
PROBLEMS = {
    "table": fd.Problem(MODEL, lambda t, a: (t > 0.5) != a, [0, 1]),
    "squared": fd.Problem(MODEL, fd.squared_error()),
    "absolute": fd.Problem(MODEL, fd.absolute_error()),
    "pole": fd.Problem(fd.binomial(2), fd.squared_error(weight=lambda t: 1 / (t * (1 - t)))),
}


@cache
def get_certificate(name):
    return fd.bayes_rules(PROBLEMS[name], "uniform").certificate()


@pytest.mark.parametrize(
    ("name", "path", "value", "reason"),
    [
        ("table", ["witness", "optimal_actions", 1], [0], "expected the actions"),
        ("table", ["claim", "unique"], True, "claim.unique"),
        ("table", ["claim", "count"], "1", "claim.count"),
        ("table", ["claim", "risk"], ["0", "1/4"], "claim.risk"),
        ("table", ["claim", "prior", 0, "weight"], "1", "total mass"),
        ("table", ["claim", "prior", 0, "polynomial"], [[[0], "-4"], [[1], "10"]], "polynomial"),
        ("squared", ["witness", "optimal_actions", 1], [["1/2", "3/5"]], "not the optimal"),
        ("squared", ["witness", "optimal_actions", 0], [["1/2", "1/2"]], "not the optimal"),
        ("squared", ["witness", "optimal_actions", 0], None, "not every action"),
        ("absolute", ["witness", "optimal_actions", 0], {"between": ["1/2", "3/5"]}, "no optimal"),
        ("absolute", ["witness", "optimal_actions", 0], {"between": ["0", "1"]}, "knot"),
        ("absolute", ["claim", "risk"], ["1/2", "1"], "claim.risk"),
        ("pole", ["witness", "optimal_actions", 0], [["1/9", "1/9"]], "diverges"),
    ],
)
def test_false_claims_are_refused(name, path, value, reason):
    certificate = section = deepcopy(get_certificate(name))
    assert fd.verify(certificate)
    for key in path[:-1]:
        section = section[key]
    section[path[-1]] = value
    assert reason in fd.verify(certificate).reason


def test_statement_names_the_prior_and_the_rule():
    statement = fd.verify(get_certificate("pole")).claim
    assert "Beta(1, 1) on [0, 1]} has Bayes risk 1/2" in statement
    assert "The Bayes rule (0, 1/2, 1) is unique" in statement
