import math
from fractions import Fraction as F

import finitedecision as fd

DIAGNOSTIC_MODEL = fd.Model([[0.9, 0.1], [0.2, 0.8]], ["well", "ill"], ["-", "+"])


def test_family_likelihoods_match_closed_forms():
    assert list(fd.binomial(5, [0.3]).distribution(0.3)) == [
        math.comb(5, x) * F(3, 10) ** x * F(7, 10) ** (5 - x) for x in range(6)
    ]
    assert list(fd.hypergeometric(9, 4).distribution(3)) == [
        F(math.comb(3, x) * math.comb(6, 4 - x), math.comb(9, 4)) for x in range(5)
    ]
    distribution = fd.multinomial(4, [(0.5, 0.25, 0.25)]).distribution((0.5, 0.25, 0.25))
    assert len(distribution) == 15 and distribution[2, 1, 1] == 12 * F(1, 4) * F(1, 16)
    assert fd.exponential_family([-1, 2], [3, 1], [2]).distribution(2) == [F(3, 11), F(8, 11)]
    assert fd.discrete_uniform([1, 4]).distribution(4)[3] == F(1, 4)
    reversed_coin = fd.Model({"ill": [0.5, 0.5], "well": [1, 0]})
    assert fd.product(DIAGNOSTIC_MODEL, reversed_coin).distribution("ill")["+", 1] == F(2, 5)
    erased = fd.garble(DIAGNOSTIC_MODEL, {"+": {"+": 0.5, "?": 0.5}, "-": {"?": 1}})
    assert erased.distribution("ill") == {"+": F(2, 5), "?": F(3, 5)}
