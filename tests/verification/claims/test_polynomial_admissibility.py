"""False claims of dominance and admissibility on a polytope are refused."""

from copy import deepcopy
from fractions import Fraction as F
from functools import cache

import pytest

import finitedecision as fd

HALF = F(1, 2)
RESTRICTED = fd.binomial(2, fd.Interval(0, HALF))
TWO_ARMS = fd.product(fd.binomial(1), fd.binomial(1), shared_parameter=False)
TREATMENT = fd.Problem(TWO_ARMS, utility=lambda t, a: t[a], actions=[0, 1])
POINT_LOSS = fd.Problem(fd.binomial(1), lambda t, a: a * (t == HALF), actions=[0, 1])

CASES = {  # A problem, an admissible rule and an inadmissible one.
    "squared": (fd.Problem(RESTRICTED, fd.squared_error()), [0, 0, "1/4"], [0, "1/4", 0]),
    "uniform": (
        fd.Problem(RESTRICTED, fd.squared_error()),
        ["11/56", "5/16", "3/8"],
        ["11/56", "5/16", "1/4"],
    ),
    "absolute": (
        fd.Problem(RESTRICTED, fd.absolute_error()),
        ["1/10", "1/4", "2/5"],
        ["2/5", "1/4", "1/10"],
    ),
    "treatment": (TREATMENT, [0, 0, 0, 0], [0, 0, 1, 0]),
    "ties": (TREATMENT, [0, 1, 0, 0], [0, 0, 1, 0]),
    "point": (POINT_LOSS, [0, 0], [0, 1]),
}


@cache
def _build_certificates(name):
    problem, *rules = CASES[name]
    certificates = [fd.admissibility(problem, rule).certificate() for rule in rules]
    assert [c["claim"]["admissible"] for c in certificates] == [True, False]
    assert all(map(fd.verify, certificates))
    return certificates


def get_certificates(name):
    return deepcopy(_build_certificates(name))


@pytest.mark.parametrize("name", CASES)
def test_witness_does_not_prove_the_opposite_rule(name):
    admissible, inadmissible = get_certificates(name)
    first, second = admissible["claim"], inadmissible["claim"]
    first["rule"], second["rule"] = second["rule"], first["rule"]
    assert not fd.verify(admissible)
    assert not fd.verify(inadmissible)


@pytest.mark.parametrize("name", ["squared", "absolute", "treatment", "point"])
def test_proof_without_its_last_step_is_refused(name):
    certificate = get_certificates(name)[0]
    certificate["witness"]["steps"].pop()
    assert "competing rule" in fd.verify(certificate).reason


def make_step(curves, weights, multipliers=()):
    return {"curves": curves, "weights": weights, "multipliers": list(multipliers)}


@pytest.mark.parametrize(
    ("rule", "step", "reason"),
    [
        (["3/4"] * 3, make_step([[["3/4"]]], ["1"]), "not in the parameter space"),
        (["1/2"] * 3, make_step([[["1/2"], ["1"]]], ["1"]), "not in the parameter space"),
        (["1/4"] * 3, make_step([[["1/4"]]], ["-1"]), "positive"),
        (["1/4"] * 3, make_step([[["1/3"]]], ["1"]), "not Bayes"),
        (
            ["1"] * 3,
            make_step([[["1/2"]]], ["1"], [[0, "1/8"], [1, "1/4"], [2, "1/8"]]),
            "can be negative",
        ),
        (["0", "1", "1"], make_step([[["0"]]], ["1"]), "competing rule"),
    ],
)
def test_invalid_step_is_refused(rule, step, reason):
    certificate = get_certificates("squared")[0]
    certificate["claim"]["rule"], certificate["witness"]["steps"] = rule, [step]
    assert reason in fd.verify(certificate).reason


def test_density_does_not_see_a_point():
    certificate = get_certificates("point")[0]
    certificate["claim"]["rule"], certificate["witness"] = [0, 1], {"density": [{"kind": "length"}]}
    assert "tie" in fd.verify(certificate).reason


def test_density_must_be_positive_on_the_whole_space():
    certificate = get_certificates("treatment")[0]
    certificate["claim"]["rule"] = [0, 0, 1, 0]
    certificate["witness"] = {"density": [{"kind": "point", "value": "1/2"}] * 2}
    assert "point mass" in fd.verify(certificate).reason
    certificate["witness"] = {"density": [{"kind": "dirichlet", "alphas": ["1", "1", "1"]}]}
    assert "cover" in fd.verify(certificate).reason


def test_equal_rule_does_not_dominate():
    certificate = get_certificates("treatment")[1]
    rule = certificate["claim"]["rule"]
    certificate["witness"] = fd.compare(TREATMENT, rule, rule).certificate()["witness"] | {
        "dominated_by": rule
    }
    assert "does not dominate" in fd.verify(certificate).reason


def test_false_relation_is_refused():
    dominance = fd.compare(TREATMENT, [0, 1, 0, 0], [0, 0, 1, 0]).certificate()
    crossing = fd.compare(TREATMENT, [0, 0, 0, 0], [1, 1, 1, 1]).certificate()
    assert "dominates" in fd.verify(dominance).claim
    assert not fd.verify(dominance | {"claim": dominance["claim"] | {"relation": "equal"}})
    crossing["claim"]["relation"] = "dominates"
    assert not fd.verify(crossing)
    crossing["witness"]["worse"] = dominance["witness"]["worse"]
    assert fd.verify(crossing).reason.startswith("witness.worse")
    dominance["witness"]["better"] = {"point": ["1/2", "1/2"]}
    assert "not in that order" in fd.verify(dominance).reason
