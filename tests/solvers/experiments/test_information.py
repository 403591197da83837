"""The value of information."""

import math
import random
from fractions import Fraction
from itertools import product

import pytest

import finitedecision as fd
from tests.oracles.experiments import (
    compute_mean,
    make_degenerate_likelihood,
    make_loss_table,
    make_stochastic_matrix,
)

F = Fraction


@pytest.mark.parametrize("seed", range(40))
def test_value_of_information_matches_rule_enumeration(seed):
    rng = random.Random(seed)
    matrix = make_degenerate_likelihood(rng)
    loss, (prior,) = (
        make_loss_table(rng, len(matrix)),
        make_stochastic_matrix(rng, 1, len(matrix), zeros=0.3),
    )
    risks = {
        rule: compute_mean(
            prior,
            [compute_mean(p, [row[a] for a in rule]) for p, row in zip(matrix, loss, strict=True)],
        )
        for rule in product(range(3), repeat=len(matrix[0]))
    }
    no_data_risk = min(risk for rule, risk in risks.items() if len(set(rule)) == 1)
    expected = (
        no_data_risk - min(risks.values()),
        no_data_risk - compute_mean(prior, map(min, loss)),
    )
    value = fd.value_of_information(fd.Problem(fd.Model(matrix), loss), prior)
    assert (value.sample, value.perfect) == expected
    float_result = fd.value_of_information(fd.Problem(fd.Model(matrix, exact=False), loss), prior)
    assert (float_result.sample, float_result.perfect) == pytest.approx(expected, abs=1e-12)


def test_value_of_information_matches_closed_forms_for_named_losses():
    # The prior variance is 1/12, and four trials leave 1/36.
    beta = fd.value_of_information(fd.Problem(fd.binomial(4), fd.squared_error()), "uniform")
    assert (beta.sample, beta.perfect) == (F(1, 18), F(1, 12))
    normal = fd.Problem(fd.normal_mean(3), fd.squared_error())
    assert fd.value_of_information(normal, fd.Normal(0, variance=1)).sample == F(3, 4)
    endpoints = fd.value_of_information(
        fd.Problem(fd.binomial(1), fd.absolute_error()), {0: 0.5, 1: 0.5}
    )
    assert endpoints.sample == endpoints.perfect == F(1, 2)
    coins = fd.Problem(fd.binomial(1, ["1/4", "3/4"]), fd.kl_loss())
    divergence = fd.value_of_information(coins, "uniform")
    assert float(divergence.sample) == pytest.approx(math.log(3) / 8)
    assert float(divergence.perfect) == pytest.approx(math.log(3) / 4)


def test_difference_of_infinite_risks_raises_unsupported_error():
    problem = fd.Problem(fd.binomial(1, ["1/4", "3/4"]), [[0, "inf"], ["inf", 0]])
    value = fd.value_of_information(problem, "uniform")
    assert value.perfect == math.inf and "undefined" in str(value)
    with pytest.raises(fd.UnsupportedError, match="infinite"):
        _ = value.sample
