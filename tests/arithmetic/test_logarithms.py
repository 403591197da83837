import math
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd


def test_log_sum_supports_exact_arithmetic_and_comparisons():
    problem = fd.Problem(fd.binomial(1, [1, "1/2"]), fd.kl_loss())
    log2 = fd.risk(problem, ["1/2", "1/2"])[1]
    assert np.int64(0) < log2 < np.int64(2**62) and log2 > np.float32(0.5)
    assert log2 == pytest.approx(math.log(2)) and log2 != math.log(2)
    assert abs(-log2) == log2 and round(log2, 3) == 0.693 and round(log2) == 1 + int(log2) == 1
    assert (log2 + 1) - log2 == 1 and 1 - (1 - log2) == log2 and log2 + 1 != log2
    assert (3 * log2) / log2 == 3 and (log2 + F(1, 2)) * 2 - 1 == 2 * log2
    assert 0 < abs(log2 - F("0.693147180559945309417232")) < F(1, 10**24)
    assert float(1 / log2) == pytest.approx(1.4426950408889634) and log2 * 0 == 0
