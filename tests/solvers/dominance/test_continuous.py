import math
import pickle
from fractions import Fraction as F
from random import Random

import pytest

import finitedecision as fd
from tests.oracles.continuous import (
    is_dominating_by_sturm,
    make_squared_problem,
    parse_fractions,
    sample_rule,
)


def test_dominance_matches_sturm_root_count():
    generator, relations = Random(4), set()
    for _ in range(120):
        n = generator.randint(1, 3)
        a, b = sample_rule(generator, n), sample_rule(generator, n)
        result = fd.compare(make_squared_problem(n), a, b)
        assert (result.relation == "dominates") == is_dominating_by_sturm(a, b)
        assert fd.verify(result.certificate())
        relations.add(result.relation)
    assert relations >= {"dominates", "dominated", "incomparable"}


def test_better_at_has_irrational_endpoints():
    result = fd.compare(make_squared_problem(4), lambda x: F(x + 1, 6), lambda x: F(x, 4))
    assert str(result.better_at) == "(1/2 − √5/6, 1/2 + √5/6)"
    assert str(result.worse_at) == "[0, 1/2 − √5/6) ∪ (1/2 + √5/6, 1]"
    ((low, high),) = result.better_at
    assert float(low) == pytest.approx(0.5 - math.sqrt(5) / 6, abs=1e-15)
    assert low not in result.better_at
    assert result.risks[0](high) == result.risks[1](high) == F(1, 36)
    assert pickle.loads(pickle.dumps(result)).better_at == result.better_at


def test_dominance_on_a_grid_does_not_imply_dominance_on_the_interval():
    a, b = parse_fractions("0 1/2 1"), [0, 1, 1]
    assert fd.dominates(fd.Problem(fd.binomial(2, fd.grid(0, 1, 3)), fd.squared_error()), a, b)
    result = fd.compare(make_squared_problem(2), a, b)
    assert (str(result.better_at), str(result.worse_at)) == ("(0, 3/4)", "(3/4, 1)")
    assert "[0, 1]" in str(result)


def test_tangent_points_are_excluded_from_better_at():
    # R(b) − R(a) = (1 − 2θ)²/4.
    result = fd.compare(make_squared_problem(1), [0, 1], ["1/2", "1/2"])
    assert result.relation == "incomparable"
    result = fd.compare(
        make_squared_problem(1), ["1/4", "3/4"], {0: {0: "1/2", "1/2": "1/2"}, 1: "3/4"}
    )
    assert str(result.better_at) == "[0, 1)"
    tangent = fd.compare(make_squared_problem(0, weight=lambda t: (2 * t * t - 1) ** 2), [1], [2])
    assert str(tangent.better_at) == "[0, √2/2) ∪ (√2/2, 1]"
    assert tangent.relation == "dominates"
    assert fd.verify(tangent.certificate())


def test_intervals_of_equal_risk_are_excluded_from_better_at():
    problem = fd.Problem(fd.binomial(0), fd.absolute_error())
    result = fd.compare(problem, ["1/2"], [{"1/4": "1/2", "3/4": "1/2"}])
    assert (result.relation, str(result.better_at)) == ("dominates", "(1/4, 3/4)")
    assert str(result.difference.where(0)) == "[0, 1/4] ∪ [3/4, 1]"
    assert fd.verify(result.certificate())


def test_irrational_endpoint_supports_rounding_and_division():
    low, high = fd.compare(
        make_squared_problem(4), lambda x: F(x + 1, 6), lambda x: F(x, 4)
    ).better_at.intervals[0]
    assert (round(low, 4), round(high)) == (round(0.5 - 5**0.5 / 6, 4), 1)
    assert float(1 / low) == pytest.approx(4.5 + 1.5 * 5**0.5)
    assert float(low / high) == pytest.approx((7 - 3 * 5**0.5) / 2)
