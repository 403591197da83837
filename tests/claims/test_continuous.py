from decimal import Decimal
from fractions import Fraction as F

import pytest

import finitedecision as fd

HOLDS, FAILS, UNDECIDED = "holds", "fails", "undecided"
ADOPTION = fd.Problem(
    fd.binomial(5), utility=lambda t, a: t if a == "adopt" else 0.3, actions=["keep", "adopt"]
)
ARMS = fd.product(fd.binomial(2), fd.binomial(2), shared_parameter=False)
DIFFERENCE = fd.Problem(ARMS, fd.squared_error(lambda t: t[1] - t[0]))
PROPORTIONS = fd.Problem(fd.multinomial(4, categories=3), fd.squared_error())
THRESHOLD = fd.Problem(fd.binomial(3), lambda t, a: int(a != (t > 0.5)), [0, 1])
FINITE_TEST = fd.Problem(fd.binomial(2, ["1/2", "3/4"]), fd.zero_one())
SHRUNK, UNBIASED = ({"formula": f"(x[1] - x[0])/{n}"} for n in (3, 2))
MLE = {"formula": "(x[0]/4, x[1]/4, x[2]/4)"}
ONE_SIDED = {"null": "[0, 1/2]", "alternative": "(1/2, 1]", "alpha": "1/8"}


def get_status(problem, **claim):
    (checked,) = fd.check(fd.Case(problem, claims=[claim])).claims
    return checked.status


def test_minimax_value_with_finite_actions_is_an_enclosure():
    solution = fd.minimax(ADOPTION, regret=True)
    assert solution.lower < solution.value
    for value, expected in [
        (solution.value, UNDECIDED),
        (solution.lower, UNDECIDED),
        ({"below": solution.value}, UNDECIDED),
        ({"above": Decimal("0.03405059"), "below": Decimal("0.0340506")}, HOLDS),
        (Decimal("0.034"), FAILS),
    ]:
        assert get_status(ADOPTION, regret=True, minimax_value=value) == expected
    assert get_status(ADOPTION, regret=True, rule=solution.rule, minimax=True) == UNDECIDED
    assert get_status(ADOPTION, regret=True, rule=["keep"] * 6, minimax=True) == FAILS


@pytest.mark.parametrize(
    ("problem", "claim", "expected"),
    [
        (DIFFERENCE, {"rule": SHRUNK, "minimax": True, "worst_risk": "1/9"}, HOLDS),
        (DIFFERENCE, {"rule": UNBIASED, "minimax": True}, FAILS),
        (DIFFERENCE, {"rule": UNBIASED, "unbiased": True}, HOLDS),
        (DIFFERENCE, {"rule": SHRUNK, "unbiased": True}, FAILS),
        (DIFFERENCE, {"rule": SHRUNK, "bias": "(theta[0] - theta[1])/3"}, HOLDS),
        (DIFFERENCE, {"rule": SHRUNK, "risk": {"at_most": "1/9", "at_least": 0}}, HOLDS),
        (DIFFERENCE, {"rule": SHRUNK, "risk": {"below": "1/9"}}, FAILS),
        (DIFFERENCE, {"rule": UNBIASED, "variance": {"(1/2, 0)": "1/8"}}, HOLDS),
        (DIFFERENCE, {"rule": SHRUNK, "other": UNBIASED, "better_at": []}, FAILS),
        (DIFFERENCE, {"rule": SHRUNK, "other": SHRUNK, "better_at": []}, HOLDS),
        (DIFFERENCE, {"rule": SHRUNK, "other": UNBIASED, "worse_at": [[0, 1]]}, UNDECIDED),
        (DIFFERENCE, {"prior": {"(0, 0)": 1}, "violations": []}, FAILS),
        (DIFFERENCE, {"prior": "uniform", "x": [2, 0], "posterior_mean": [0.75, 0.25]}, HOLDS),
        (PROPORTIONS, {"rule": MLE, "unbiased": True}, HOLDS),
        (PROPORTIONS, {"rule": MLE, "risk": "(1 - θ[0]^2 - θ[1]^2 - θ[2]^2)/4"}, HOLDS),
        (PROPORTIONS, {"rule": MLE, "risk": "(1 - θ[0]^2 - θ[1]^2)/4"}, FAILS),
        (ADOPTION, {"rule": ["adopt"] * 6, "expected_utility": "theta"}, HOLDS),
        (ADOPTION, {"rule": ["keep"] * 6, "worst_expected_utility": "3/10"}, HOLDS),
        (ADOPTION, {"rule": ["keep"] * 6, "worst_regret": "7/10"}, HOLDS),
        # The supremum 7/8 is the limit at 1/2 from above, and is not attained.
        (THRESHOLD, {"rule": [0, 0, 0, 1], "worst_risk": "7/8"}, HOLDS),
        (THRESHOLD, {"rule": [0, 0, 0, 1], "risk": {"below": "7/8"}}, HOLDS),
        (THRESHOLD, {"rule": [0, 0, 0, 1], "risk": "θ^3 if θ <= 1/2 else 1 - θ^3"}, HOLDS),
        (THRESHOLD, {"rule": [0, 0, 0, 1], "risk": "θ^3 if θ < 1/2 else 1 - θ^3"}, FAILS),
        (THRESHOLD, {"rule": [0, 0, 0, 1], "ump": True, "size": "1/8", **ONE_SIDED}, HOLDS),
        (THRESHOLD, {"rule": [1, 0, 0, 0], "ump": True, **ONE_SIDED}, FAILS),
        (THRESHOLD, {"rule": [0, 0, 1, 1], "ump": True, **ONE_SIDED}, FAILS),
        (THRESHOLD, {**ONE_SIDED, "alternative": "3/4", "power": "27/64"}, HOLDS),
        (THRESHOLD, {"constraints": [{"upper": "1/4"}], "feasible": False}, HOLDS),
        (FINITE_TEST, {"rule": [0.5, 0.5, 0.75], "null": "θ <= 1/2", "size": "1/4"}, HOLDS),
        (FINITE_TEST, {"rule": [0.5, 0.5, 0.5], "risk": "4 * theta - 2"}, HOLDS),
        (FINITE_TEST, {"table": [[3, 0], [0, 3]], "p_value": {"below": "1/33"}}, FAILS),
        (FINITE_TEST, {"intervals": ["{1/2}", [], [0, 1]], "coverage": ["1/2", "9/16"]}, HOLDS),
    ],
)
def test_claim_status(problem, claim, expected):
    assert get_status(problem, **claim) == expected


def test_claimed_posterior_is_restricted_to_the_parameter_space():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, "1/2")), fd.squared_error())
    for a, expected in [(2, HOLDS), (3, FAILS)]:
        posterior = {"family": "beta", "a": a, "b": 1}
        assert get_status(problem, prior="uniform", x=1, posterior=posterior) == expected


def test_rule_formula_gives_probabilities():
    case = fd.Case(THRESHOLD, rules={"r": {"probability": "1/2 if x == 1 else a == (x > 1)"}})
    assert list(case.rules["r"]) == [0, {0: F(1, 2), 1: F(1, 2)}, 1, 1]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"rule": {"probability": "1/3"}, "risk": 0}, "sum"),
        ({"rule": {"formula": "1/(x - 1)"}, "risk": 0}, "outcome 1"),
        ({"rule": [0, 0, 0, 1], "null": "[2, 3]", "size": 0}, "contains no point"),
        ({"constraints": [{"parameters": 0}], "feasible": True}, "needs the key 'upper'"),
        ({"table": [[1, 2], [3, 4]], "alternative": "lower", "p_value": 1}, "unknown value"),
    ],
)
def test_invalid_claim_raises_input_error(claim, message):
    with pytest.raises(fd.InputError, match=message):
        get_status(THRESHOLD, **claim)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"null": "theta > 1", "size": 0}, "parameter 'a'"),
        ({"null": [], "size": 0}, "contains no point"),
        ({"risk": "theta > 1"}, "parameter 'a'"),
    ],
)
def test_invalid_claim_on_text_labels_raises_input_error(claim, message):
    problem = fd.Problem(fd.Model([[1, 0], [0, 1]], ["a", "b"]), [[0, 1], [1, 0]])
    with pytest.raises(fd.InputError, match=message):
        get_status(problem, rule=[0, 1], **claim)


def test_rule_formula_on_too_many_outcomes_is_refused():
    arms = fd.product(fd.binomial(400), fd.binomial(400), shared_parameter=False)
    with pytest.raises(fd.LimitError, match="values of the formula"):
        fd.Case(fd.Problem(arms, lambda t, a: t[a], [0, 1]), rules={"r": {"formula": "0"}})


def test_worst_risk_claim_has_a_certificate():
    case = fd.Case(DIFFERENCE, claims=[{"rule": SHRUNK, "worst_risk": "1/9"}])
    assert fd.verify(fd.check(case).certificates()["1-worst_risk"])
