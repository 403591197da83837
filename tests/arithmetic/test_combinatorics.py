import math

import pytest

from finitedecision.arithmetic.combinatorics import compute_binomial_row


@pytest.mark.parametrize("n", [0, 1, 2, 7, 200])
def test_binomial_row_matches_math_comb(n):
    assert compute_binomial_row(n).tolist() == [math.comb(n, k) for k in range(n + 1)]
