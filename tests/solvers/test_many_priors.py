"""Batched Bayes risks and worst priors, against sums of fractions."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.problem.prior_classes import read_prior_class
from finitedecision.solvers.risk import many_priors

SCALES = pytest.mark.parametrize("scale", [0, F(1, 10**30), F(1, 10**400), 10**400], ids=range(4))


def draw_distributions(rng, row_count, column_count, choices):
    rows = [rng.choices(choices, k=column_count) for _ in range(row_count)]
    rows = [row if any(row) else [1, *row[1:]] for row in rows]
    return np.array([[F(weight, sum(row)) for weight in row] for row in rows])


@SCALES
def test_min_bayes_risks_are_exact_at_near_ties(stage, scale, monkeypatch):
    monkeypatch.setattr(many_priors, "_CELLS_PER_BLOCK", 100)
    rng = random.Random(0)
    likelihood = draw_distributions(rng, 9, 5, [0, 1, 2])
    priors = draw_distributions(rng, 12, 9, [0, 0, 0, 1])
    loss = [[rng.randint(-1, 1) + scale * rng.randint(0, 2) for _ in range(5)] for _ in range(9)]
    problem = fd.Problem(fd.Model(likelihood), loss)
    expected = [((prior * likelihood.T) @ np.array(loss, object)).min(1).sum() for prior in priors]
    matrices = problem.model.matrix, problem.loss.matrix, Matrix.from_rows(priors)
    assert many_priors.compute_min_bayes_risks(*matrices).tolist() == expected


def test_average_rows_of_sparse_priors():
    rng = random.Random(0)
    priors = draw_distributions(rng, 10, 30, [0] * 30 + [1, 2])
    terms = draw_distributions(rng, 30, 4, range(50))
    actual = many_priors.average_rows(Matrix.from_rows(priors), Matrix.from_rows(terms))
    assert (actual.get_entries() == priors @ terms).all()


@SCALES
def test_worst_prior_is_exact_at_near_ties(scale):
    hull = read_prior_class(fd.prior_bounds(0, "2/5"), fd.no_data(6)).convert_to_hull()
    for seed in range(5):
        rng = random.Random(seed)
        risks = np.array([F(1, 3) + scale * rng.randint(0, 9) for _ in range(6)])
        expected = math.sumprod(sorted(risks)[-3:], [F(1, 5), F(2, 5), F(2, 5)])
        assert hull.compute_max_risk(risks) == hull.find_worst_prior(risks) @ risks == expected
