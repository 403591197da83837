"""Claims about linear relations on a continuous Θ. The verdicts are textbook results."""

import pytest

import finitedecision as fd
from tests.verification.mutations import replace_node

TWO_DRAWS = fd.iid(fd.binomial(1), 2)
TWO_ARMS = fd.product(fd.binomial(1), fd.binomial(2), shared_parameter=False)
ODDS = fd.Model(lambda theta, x: theta**x / (1 + theta), fd.Interval(0, 2), [0, 1])
CURVED = fd.Model(
    lambda t, x: [t / 2, t * t / 2, (1 - t) / 2, (1 - t * t) / 2][x], fd.Interval(0, 1), range(4)
)
CASES = {
    "is minimal sufficient": lambda: fd.minimal_sufficient(TWO_DRAWS),
    "is sufficient, but not minimal": lambda: fd.is_sufficient(TWO_DRAWS, lambda x: x),
    "is not sufficient": lambda: fd.is_sufficient(fd.binomial(2), [0, 0, 1]),
    "is complete": lambda: fd.is_complete(fd.multinomial(2, categories=3)),
    "is not complete": lambda: fd.is_complete(TWO_DRAWS),
    "(0, 1/2, 1/2, 1) is unbiased for the target θ.": lambda: fd.unbiased_estimators(TWO_DRAWS),
    "none has minimum variance": lambda: fd.unbiased_estimators(CURVED),
    "θ^3 has no unbiased": lambda: fd.unbiased_estimators(fd.binomial(2), lambda t: t**3),
    "(0, 1) is unbiased": lambda: fd.unbiased_estimators(ODDS, lambda t: t / (1 + t)),
    "target θ has no unbiased": lambda: fd.unbiased_estimators(ODDS),
    "dimension 0": lambda: fd.unbiased_estimators(TWO_ARMS, lambda t: (t[1] - t[0]) / 3),
    ") has no unbiased": lambda: fd.unbiased_estimators(fd.binomial(1), lambda t: abs(2 * t - 1)),
    "holds for every θ": lambda: fd.absolute_continuity(fd.binomial(2), fd.Beta(1, 2)),
    "P_π-null are {1}": lambda: fd.absolute_continuity(fd.binomial(2), {0: "1/2", 1: "1/2"}),
    "are equal a.s. P_π": lambda: fd.equal_almost_surely(
        fd.binomial(1), [0, 1], [0, 2], prior={0: 1}
    ),
    "differ at the outcome 1": lambda: fd.equal_almost_surely(fd.binomial(1), [0, 1], [0, 2]),
}


@pytest.mark.parametrize("expected", CASES)
def test_statement_is_proved_and_its_negation_is_not(expected):
    certificate = CASES[expected]().certificate()
    assert expected in str(fd.verify(certificate)), fd.verify(certificate)
    for key, value in certificate["claim"].items():
        if isinstance(value, bool):
            assert not fd.verify(replace_node(certificate, ("claim", key), not value))


def test_space_without_interior_is_rejected():
    """At the single point θ = 1/2, the outcomes of Bin(1) are not independent."""
    certificate = fd.is_complete(fd.binomial(1)).certificate()
    certificate["problem"]["space"] = [[["1"], "-1/2", ">="], [["-1"], "1/2", ">="]]
    assert fd.verify(certificate).reason == "problem.space: it has no interior"


def test_estimator_of_another_target_is_rejected():
    certificate = fd.unbiased_estimators(fd.binomial(2)).certificate()
    certificate["claim"]["target"]["numerator"].append([[5], "1/1000"])
    assert "differs from the target" in fd.verify(certificate).reason
