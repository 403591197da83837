"""Unbiased estimators and ranks."""

import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import finitedecision as fd
from tests.oracles.experiments import (
    compute_mean,
    compute_null_space,
    find_nonzero_columns,
    make_degenerate_likelihood,
    make_stochastic_matrix,
)

F = Fraction


def compute_second_moment(probabilities, rule):
    return compute_mean(probabilities, [value**2 for value in rule])


def is_solvable(equations, rhs):
    """Return whether `rhs` is in the column space of `equations`."""
    augmented = [[*row, value] for row, value in zip(equations, rhs, strict=True)]
    return any(vector[-1] for vector in compute_null_space(augmented))


@pytest.mark.parametrize("seed", range(150))
def test_affine_set_and_umvu_match_gaussian_elimination(seed):
    rng = random.Random(seed)
    matrix = (
        make_degenerate_likelihood(rng)
        if seed % 2
        else make_stochastic_matrix(rng, rng.randint(2, 4), 5, 2, zeros=0.6)
    )
    values = [rng.randint(0, 1) for _ in matrix[0]]
    target = [compute_mean(row, values) if seed % 3 else rng.randint(0, 2) for row in matrix]
    result = fd.unbiased_estimators(fd.Model(matrix), target)
    float_result = fd.unbiased_estimators(fd.Model(matrix, exact=False), target)
    assert bool(result) == bool(float_result) == is_solvable(matrix, target)
    assert "Θ" in str(result) and "tolerance" in str(float_result)
    if not result:
        for actual, margin in ((result, 0), (float_result, 1e-12)):
            weights = list(actual.obstruction)
            assert all(abs(compute_mean(weights, x)) <= margin for x in zip(*matrix, strict=True))
            assert abs(compute_mean(weights, target)) > margin and actual.umvu is None
        return
    null_basis, null_outcome_count = (
        compute_null_space(matrix),
        len(matrix[0]) - len(find_nonzero_columns(matrix)),
    )
    assert (
        result.dimension
        == float_result.dimension
        == len(result.basis)
        == len(null_basis) - null_outcome_count
    )
    assert not result.basis or not compute_null_space(list(zip(*result.basis, strict=True)))
    for shift in ([0] * len(values), *result.basis):
        member = [value + step for value, step in zip(result.rule, shift, strict=True)]
        assert [compute_mean(row, member) for row in matrix] == target
        assert member in result and member in float_result
    assert [value + 1 for value in result.rule] not in result
    covariances = [
        [p * u for p, u in zip(row, z, strict=True)] for row in matrix for z in null_basis
    ]
    has_umvu = is_solvable(matrix + covariances, target + [0] * len(covariances))
    assert (result.umvu is not None) == (float_result.umvu is not None) == has_umvu
    if has_umvu:
        assert result.umvu in result and not any(
            compute_mean(row, result.umvu) for row in covariances
        )
        assert result.is_umvu(result.umvu) and float_result.is_umvu(result.umvu)
        return
    for actual, margin in ((result, 0), (float_result, 1e-9)):
        rule, competing_rule, theta, prior = actual.counterexample
        assert rule in actual and competing_rule in actual
        assert compute_second_moment(matrix[theta], competing_rule) < compute_second_moment(
            matrix[theta], rule
        )
        predictive = [compute_mean(prior, column) for column in zip(*matrix, strict=True)]
        for null_vector in null_basis:
            assert (
                abs(
                    compute_mean(
                        predictive, [u * v for u, v in zip(null_vector, rule, strict=True)]
                    )
                )
                <= margin
            )


def test_a_target_may_have_a_umvu_without_completeness():
    # The first two outcomes have proportional likelihoods.
    model = fd.Model([["1/8", "3/8", "1/2"], ["1/16", "3/16", "3/4"]], ["1/2", "3/4"])
    result = fd.unbiased_estimators(model)
    assert not fd.is_complete(model) and list(result.umvu) == [0, 0, 1]
    assert [3, -1, 1] in result and not result.is_umvu([3, -1, 1])
    assert [{-1: "1/2", 1: "1/2"}, 0, 1] in result


def test_umvu_counterexample_is_valid_for_a_large_model():
    matrix = make_stochastic_matrix(random.Random(0), 6, 90, 9)
    result = fd.unbiased_estimators(fd.Model(matrix, range(6)))
    rule, competing_rule, theta, prior = result.counterexample
    assert (
        [compute_mean(row, competing_rule) for row in matrix]
        == [compute_mean(row, rule) for row in matrix]
        == [*range(6)]
    )
    assert compute_second_moment(matrix[theta], competing_rule) < compute_second_moment(
        matrix[theta], rule
    )
    weighted = [
        compute_mean(prior, x) * d for x, d in zip(zip(*matrix, strict=True), rule, strict=True)
    ]
    assert min(prior) > 0 and not any(
        compute_mean(weighted, null_vector) for null_vector in compute_null_space(matrix)
    )


def test_target_defaults_to_the_target_of_the_problem():
    for model in (fd.binomial(2), fd.binomial(2, ["1/4", "1/2", "3/4"])):
        problem = fd.Problem(model, fd.squared_error(lambda p: p * (1 - p)))
        assert list(fd.unbiased_estimators(problem).umvu) == [0, F(1, 2), 0]
        assert list(fd.unbiased_estimators(problem, lambda p: p).umvu) == [0, F(1, 2), 1]
    with pytest.raises(fd.InputError, match="default labels"):
        fd.unbiased_estimators(fd.Model([[1, 0], [0, 1]]))


@pytest.mark.parametrize("power", range(6))
def test_powers_on_the_interval_have_falling_factorials(power):
    result = fd.unbiased_estimators(fd.binomial(5), lambda p: p**power)
    expected = [F(math.perm(x, power), math.perm(5, power)) for x in range(6)]
    assert list(result.umvu) == expected and result.unique
    assert expected in result and [*expected[:-1], 7] not in result


@pytest.mark.parametrize(
    "target", [lambda p: p**3, lambda p: (2 * p - 1) ** 4, lambda p: 1 / p, lambda p: p / (1 - p)]
)
def test_non_estimable_target_on_the_interval_has_an_obstruction(target):
    result = fd.unbiased_estimators(fd.binomial(2), target)
    assert not result and result.exact and result.umvu is None and [0, 0, 1] not in result
    points, weights = result.obstruction.keys(), list(result.obstruction)
    assert not any(compute_mean(weights, [t**k for t in points]) for k in range(3))
    assert compute_mean(weights, map(target, points))


def test_non_polynomial_target_has_an_obstruction_or_raises():
    root = fd.unbiased_estimators(fd.binomial(2), math.sqrt)
    assert not root and not root.exact
    for target in (lambda p: min(p, 0.99), lambda p: 1 / (5 * p - 1)):
        with pytest.raises(fd.UnsupportedError, match="not a polynomial"):
            fd.unbiased_estimators(fd.binomial(2), target)


@pytest.mark.parametrize(("n", "count"), [(20, 21), (30, 31), (30, 51), (100, 101)])
def test_float_mode_finds_the_umvu_of_a_nearly_singular_binomial(n, count):
    points = np.linspace(0, 1, count)
    model = fd.Model(binom.pmf(np.arange(n + 1), n, points[:, None]), points, exact=False)
    proportions = np.arange(n + 1) / n
    assert fd.is_complete(model).rank == n + 1
    result = fd.unbiased_estimators(model)
    assert result.unique and result.is_umvu(proportions) and not result.is_umvu(proportions**2)
    assert list(result.umvu) == pytest.approx(proportions, abs=1e-10)
    variance_estimator = fd.unbiased_estimators(model, lambda p: p * (1 - p)).umvu
    assert list(variance_estimator) == pytest.approx(
        proportions * (1 - proportions) * n / (n - 1), abs=1e-10
    )


@pytest.mark.parametrize(
    "model",
    [
        fd.binomial(30, fd.grid(0, 1, 29)),
        fd.binomial(30, fd.grid("1/4", "1/2", 40)),
        fd.iid(fd.binomial(7, fd.grid("1/4", "1/2", 15)), 2),
        fd.hypergeometric(80, 40),
    ],
)
def test_float_rank_matches_exact_rank(model):
    rows = [list(model.distribution(t)) for t in model.parameters]
    float_result = fd.Model(rows, model.parameters, model.outcomes, exact=False)
    assert fd.is_complete(float_result).rank == fd.is_complete(model).rank
    for target in (model.parameters, [row[0] for row in rows]):
        exact, result = (fd.unbiased_estimators(m, list(target)) for m in (model, float_result))
        assert result and result.dimension == exact.dimension
        assert (result.umvu is None) == (exact.umvu is None)
    for null_vector in result.basis:
        assert abs(np.array(rows, float) @ null_vector.to_numpy()).max() < 1e-9


def test_estimator_with_catastrophic_cancellation_is_solved_exactly():
    model = fd.binomial(60, fd.grid(0, 1, 61))
    result = fd.unbiased_estimators(model, lambda p: math.sqrt(abs(p - 1 / 3)))
    assert result.unique and result.hangs_on_tolerance and "UMVU" in str(result)
    # At θ = 0 and θ = 1 one outcome is certain, so the estimate there is the target.
    assert (result.umvu(0), result.umvu(60)) == pytest.approx(np.sqrt([1 / 3, 2 / 3]))


def test_results_pickle():
    empty = fd.unbiased_estimators(fd.binomial(2), lambda p: 1 / p)
    restored = pickle.loads(pickle.dumps(empty))
    assert not restored and restored.obstruction == empty.obstruction
    for model in (fd.binomial(3), fd.binomial(3, ["1/3", "1/2"])):
        result = fd.unbiased_estimators(model)
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_rank_is_correct_when_a_minor_is_a_multiple_of_the_modulus():
    prime = 2**61 - 1
    assert fd.is_complete(fd.Model([[1, 1], [1, 1 + prime]], normalize=True))
