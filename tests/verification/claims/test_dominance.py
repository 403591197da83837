from fractions import Fraction

import pytest

import finitedecision as fd
from tests.verification.mutations import assert_matches_brute_force
from tests.verification.samples import LOSS_KINDS, load_certificate, sample_dominance_claim


@pytest.mark.parametrize("loss_kind", LOSS_KINDS)
def test_dominance_verdicts_match_brute_force(loss_kind):
    assert_matches_brute_force(sample_dominance_claim, loss_kind)


def test_sign_change_of_depth_1e_minus_30_is_detected():
    problem = fd.Problem(fd.binomial(0), fd.squared_error(target=lambda t: (3 * t - 1) ** 2))
    certificate = fd.compare(problem, [1 + Fraction(2, 10**30)], [-1]).certificate()
    assert fd.verify(certificate)
    certificate["claim"]["relation"], certificate["witness"]["worse_at"] = "dominates", None
    assert "worse somewhere" in fd.verify(certificate).reason


def test_sample_size_above_degree_limit_is_rejected():
    certificate = load_certificate("dominance-crossing", "continuous")
    certificate["problem"]["n"] = 5000
    certificate["claim"] |= {"a": ["0"] * 5001, "b": ["1"] * 5001}
    result = fd.verify(certificate)
    assert result.past_limit and result.reason.startswith("problem.n")
