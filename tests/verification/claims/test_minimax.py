from fractions import Fraction
from math import isqrt
from random import Random

import pytest

from finitedecision.checker import verify
from finitedecision.verification.claims.minimax import PriorBounds
from tests.oracles.certificates import BruteForceProblem, format_numbers, list_vertices
from tests.verification.mutations import (
    assert_matches_brute_force,
    assert_only_true_mutants_verify,
    replace_node,
)
from tests.verification.samples import (
    LOSS_KINDS,
    build_certificate,
    build_table_problem,
    load_certificate,
    sample_bayes_regret_claim,
    sample_distribution,
    sample_minimax_claim,
)

BOUNDS = {"lower": ["2/5", "1/10"], "upper": ["9/10", "3/5"]}  # equal to the saved hull


@pytest.mark.parametrize("loss_kind", LOSS_KINDS)
@pytest.mark.parametrize("sample_claim", [sample_minimax_claim, sample_bayes_regret_claim])
def test_minimax_verdicts_match_brute_force(sample_claim, loss_kind):
    assert_matches_brute_force(sample_claim, loss_kind)


def test_pointwise_regret_requires_a_finite_loss_at_every_parameter():
    certificate = load_certificate("minimax-regret")
    mutant = replace_node(certificate, ("problem", "loss", "table", 1), ["inf", "inf"])
    assert verify(mutant).reason.startswith("claim.regret")


def test_support_excludes_a_parameter_if_other_lower_bounds_sum_to_one():
    problem = build_table_problem([[1], [1]], [[0, 1], ["inf", 1]])
    bounds = {"lower": ["1", "0"], "upper": ["1", "1"]}
    claim = load_certificate("minimax-bounds")["claim"] | {"priors": bounds}
    for action, expected in [(0, True), (1, False)]:
        claim |= {"rule": [action], "value": str(action), "lower": str(action)}
        assert verify(build_certificate(problem, claim, {"prior": ["1", "0"]})).valid is expected


@pytest.mark.parametrize(("digit_count", "expected"), [(25, True), (15, False)])
def test_irrational_value_verifies_only_within_1e_minus_20(digit_count, expected):
    certificate = load_certificate("minimax-squared")
    problem = BruteForceProblem(certificate["problem"])
    root = Fraction(isqrt(2 * 100**digit_count), 10**digit_count)
    prior, rule = [2 - root, root - 1], format_numbers([0, 2 - root])
    value, lower = max(problem.compute_risk(rule)), problem.compute_bayes_risk(prior)
    assert float(value) == pytest.approx(3 - 2 * 2**0.5)
    certificate["claim"] |= {"rule": rule, "value": str(value), "lower": str(lower)}
    result = verify(certificate | {"witness": {"prior": format_numbers(prior)}})
    assert result.valid is expected
    assert ("to within a relative 10⁻²⁰" if expected else "the gap to claim.value exceeds") in str(
        result
    )


def test_loss_table_allows_no_gap():
    epsilon = Fraction(1, 10**30)
    claim = load_certificate("minimax-squared")["claim"]
    claim |= {"rule": [1], "value": str(epsilon), "lower": "0"}
    problem = build_table_problem([[1]], [[0, epsilon]])
    result = verify(build_certificate(problem, claim, {"prior": ["1"]}))
    assert result.reason == "claim.lower: the gap to claim.value exceeds 0"


def test_pointwise_regret_certificate_of_release_0_1_0_names_its_quantity():
    statement = verify(load_certificate("minimax-pointwise-regret-hull")).claim
    assert "is Γ-minimax for pointwise regret among" in statement
    assert "average of R(θ, δ) − inf L(θ, ·) over Γ is 1/2." in statement


@pytest.mark.parametrize("replacement", [{}, {"priors": BOUNDS}], ids=["hull", "bounds"])
def test_bayes_regret_certificate_names_its_quantity(replacement):
    # With probability p of action 0, the vertices have regrets 4(1 − p)/5 and p/5.
    certificate = load_certificate("minimax-bayes-regret-hull")
    certificate["claim"] |= replacement
    statement = verify(certificate).claim
    assert "is Γ-minimax for regret among" in statement
    assert "regret r(π, δ) − inf r(π, ·) over Γ is 4/25." in statement
    assert_only_true_mutants_verify(certificate)


def test_bayes_regret_under_squared_error_is_squared_distance_to_prior_mean():
    # The prior means are 1/10 and 3/5, so their midpoint 7/20 has regret (1/4)².
    certificate = load_certificate("minimax-bayes-regret-hull")
    del certificate["problem"]["actions"]
    loss = {"kind": "squared", "targets": ["0", "1"], "weights": ["1", "1"]}
    certificate["problem"]["loss"] = loss
    certificate["claim"] |= {"rule": ["7/20"], "value": "1/16", "lower": "1/16"}
    components = [["1/2", prior] for prior in certificate["claim"]["priors"]["hull"]]
    certificate["witness"] = {"prior": ["13/20", "7/20"], "components": components}
    assert verify(certificate)
    assert_only_true_mutants_verify(certificate)


@pytest.mark.parametrize(
    ("path", "new", "expected_path"),
    [
        (("claim", "regret"), True, "witness"),
        (("claim", "priors"), None, "claim.regret"),
        (("claim", "value"), "1/2", "claim.value"),
        (("claim", "lower"), "1/2", "claim.lower"),
        (("claim", "priors", "hull", 0), ["1", "0"], "witness.components[0]"),
        (("claim", "priors"), BOUNDS | {"upper": ["4/5", "3/5"]}, "witness.components[0]"),
        (("claim", "priors"), BOUNDS | {"lower": ["0", "0"], "upper": ["1", "1"]}, "claim.value"),
        (("witness", "prior"), ["2/5", "3/5"], "witness.prior[0]"),
        (("problem", "loss", "table", 1), ["inf", "inf"], "claim.regret"),
    ],
)
def test_tampered_bayes_regret_certificate_is_rejected(path, new, expected_path):
    mutant = replace_node(load_certificate("minimax-bayes-regret-hull"), path, new)
    assert verify(mutant).reason.startswith(f"{expected_path}:")


def test_pointwise_optimum_does_not_verify_as_bayes_regret():
    certificate = load_certificate("minimax-bayes-regret-hull")
    rule = load_certificate("minimax-pointwise-regret-hull")["claim"]["rule"]
    certificate["claim"] |= {"rule": rule, "value": "2/5"}
    assert verify(certificate).reason == "claim.lower: the gap to claim.value exceeds 0"


def test_vertices_of_bounds_match_greedy_enumeration():
    random = Random(1)
    for _ in range(150):
        length = random.randint(1, 5)
        center, steps = sample_distribution(random, length), [0, Fraction(1, 6), Fraction(1, 4), 1]
        lower = [max(p - random.choice(steps), 0) for p in center]
        upper = [p + random.choice(steps) for p in center]
        bounds = {"lower": format_numbers(lower), "upper": format_numbers(upper)}
        vertices = PriorBounds(bounds, length).list_vertices()
        actual = [tuple(Fraction(p, q) for p in numerators) for numerators, q in vertices]
        assert sorted(actual) == sorted(set(map(tuple, list_vertices(bounds, length))))


def test_bounds_with_over_10_000_vertices_are_past_the_limit():
    prior, certificate = ["1/40"] * 40, load_certificate("minimax-bayes-regret-hull")
    certificate["problem"] = build_table_problem([[1]] * 40, [[0, 1]] * 40)
    certificate["claim"]["priors"] = {"lower": ["0"] * 40, "upper": ["1/20"] * 40}
    result = verify(certificate | {"witness": {"prior": prior, "components": [["1", prior]]}})
    assert result.past_limit and "10,000 vertices" in result.reason
