import sys

import pytest

from finitedecision.checker import verify
from tests.verification.mutations import replace_node
from tests.verification.samples import build_certificate, build_table_problem, load_certificate


@pytest.mark.parametrize(
    "text", ["", " 1", "1\n", "+1", "1.0", "1e0", "1e-999999999", "1_0", "١", "1/0", "1/-1", "1/"]
)
def test_number_must_be_an_ascii_fraction(text):
    mutant = replace_node(load_certificate("bayes"), ("problem", "loss", "table", 1, 2), text)
    assert verify(mutant).reason.startswith("problem.loss.table[1][2]: expected a number")


def test_numbers_may_exceed_int_max_str_digits():
    initial_limit, zeros = sys.get_int_max_str_digits(), "0" * 20_000
    problem = build_table_problem([[1], [1]], [[f"-1{zeros}", 0], [0, 1]])
    prior = [f"1/1{zeros}", f"{'9' * 20_000}/1{zeros}"]
    claim = load_certificate("bayes")["claim"] | {"prior": prior, "risk": "-1", "count": "1"}
    claim |= {"unique": True, "unique_predictive": True}
    result = verify(build_certificate(problem, claim, {"optimal_actions": [[0]]}))
    assert "about 1e-20000" in result.claim
    assert sys.get_int_max_str_digits() == initial_limit
