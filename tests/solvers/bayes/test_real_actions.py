import math
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.finite import (
    compute_weighted_sum,
    generate_degenerate_problems,
    is_certified,
)


@pytest.mark.parametrize("q", [None, F(1, 2), F(1, 4)])
def test_real_actions_are_posterior_means_and_quantiles(q):
    for small in generate_degenerate_problems(50):
        targets = small.generator.choices([-1, 0, F(1, 2), 3], k=len(small.loss))
        weights, prior = small.generator.choices([0, 1, 1, 2], k=len(targets)), small.draw_prior()
        loss = fd.quantile_loss(q, targets, weights) if q else fd.squared_error(targets, weights)
        problem = fd.Problem(fd.Model(small.likelihood), loss)
        bayes, risk = fd.bayes_rules(problem, prior), 0
        for x in small.outcomes:
            masses = [
                p * w * row[x] for p, w, row in zip(prior, weights, small.likelihood, strict=True)
            ]
            points = [F(k, 4) for k in range(-6, 15)] + [
                compute_weighted_sum(masses, targets) / (sum(masses) or 1)
            ]
            sums = {
                a: compute_weighted_sum(
                    masses,
                    [max(q * (g - a), (1 - q) * (a - g)) if q else (a - g) ** 2 for g in targets],
                )
                for a in points
            }
            assert all(
                (a in bayes.optimal_actions(x)) == (sums[a] == min(sums.values())) for a in points
            )
            risk += min(sums.values())
        assert bayes.risk == risk == fd.bayes_risk(problem, prior, bayes.sample(2))
        assert bayes.sample(3) in bayes and fd.admissibility(problem, bayes.rule)
        assert bayes.unique or all(rule in bayes for rule in set(bayes.distinct_pair))
        assert is_certified(bayes) and f"the Bayes risk is {risk}," in bayes.build_blocks()[0]


def test_continuum_of_rules_has_infinite_count_and_rejects_iteration():
    bayes = fd.bayes_rules(fd.Problem(fd.no_data([0, 1]), fd.absolute_error()), "uniform")
    assert bayes.count == math.inf and ["1/3"] in bayes and [2] not in bayes
    with pytest.raises(fd.UnsupportedError, match="continuum"):
        iter(bayes)
