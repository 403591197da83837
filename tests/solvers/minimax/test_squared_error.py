"""Bounds, uniqueness, convergence and thread safety of minimax under squared error."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F

import flint
import numpy as np
import pytest
lazy from distributed import Client, LocalCluster

import finitedecision as fd
from tests.oracles.finite import is_certified
from tests.oracles.squared_problems import make_squared_problem


def test_an_irrational_value_is_bounded():
    result = fd.minimax(fd.Problem(fd.Model([["1/2", "1/2"], [0, 1]], [0, 1]), fd.squared_error()))
    assert (3 - result.value) ** 2 < 8 < (3 - result.lower) ** 2
    assert result.value - result.lower <= F(1, 10**20) and is_certified(result)
    assert result.unique and result.prior_unique


@pytest.mark.parametrize(
    ("n", "points", "value"), [(1, 3, F(1, 16)), (4, 11, F(1, 36)), (16, 41, F(1, 100))]
)
def test_a_fine_grid_has_the_hodges_lehmann_value(n, points, value):
    result = fd.minimax(fd.Problem(fd.binomial(n, fd.grid(0, 1, points)), fd.squared_error()))
    assert result.value == result.lower == value and result.unique
    assert result.prior_unique == (n == 1)


def test_rule_is_not_unique_when_prior_has_null_outcome():
    rows = [[1, 0, 0], [1, 0, 0], [0, "1/2", "1/2"]]
    result = fd.minimax(fd.Problem(fd.Model(rows, [0, 4, 1]), fd.squared_error()))
    assert (result.value, list(result.rule)) == (4, [2, 1, 1])
    assert not result.unique and result.prior_unique


@pytest.mark.parametrize("exact", [True, False])
def test_minimax_converges_when_prior_has_null_outcome(exact):
    rows = [["2/3", 0, "1/3"], ["1/3", "2/3", 0], ["1/3", 0, "2/3"], [0, 1, 0]]
    result = fd.minimax(fd.Problem(fd.Model(rows, [0, 3, 4, 6], exact=exact), fd.squared_error()))
    assert result.value == (F(32, 9) if exact else pytest.approx(32 / 9, rel=1e-11))


def test_random_sparse_problems_are_solved_and_certified():
    for seed in [*range(50), 819]:
        problem, options = make_squared_problem(seed)
        result = fd.minimax(problem, **options)
        assert 0 <= result.value - result.lower <= min(result.value, 1) / F(10**20)
        assert is_certified(result)


@pytest.mark.parametrize("scale", [F(1, 10**40), F(10**40)])
def test_minimax_converges_on_badly_scaled_input(scale):
    rows = [[1, scale, 0], [1, 2, 0], [1, 0, 2], [0, 1, 0]]
    loss = fd.squared_error([0, 3 * scale, 4, 6], [1, 1, scale, 1])
    result = fd.minimax(fd.Problem(fd.Model(rows, normalize=True), loss))
    assert result.value - result.lower <= result.value / 10**20 and is_certified(result)


def assert_valid_bounds(result):
    assert 0 <= result.value - result.lower <= min(result.value, 1) / F(10**20)
    assert result.worst_risk(result.rule) <= result.value
    assert fd.bayes_rules(result.problem, result.prior).rule == result.rule
    assert is_certified(result)


@pytest.mark.parametrize("priors", [None, fd.prior_bounds("1/100", "1/2")])
def test_every_stage_gives_valid_bounds(stage, priors):
    problem = fd.Problem(fd.binomial(2, ["1/5", "1/2", "2/3"]), fd.squared_error())
    assert_valid_bounds(fd.minimax(problem, priors=priors))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (fd.binomial(10, fd.grid(0, 1, 101)), {}),
        (fd.binomial(30, fd.grid(0, 1, 9)), {"priors": fd.prior_bounds("1/50", "1/5")}),
        (fd.binomial(70, [0, "1/3", "1/2"]), {"priors": [[0, "1/2", "1/2"], ["1/3"] * 3]}),
        (
            fd.binomial(70, ["1/4", "1/3", "1/2"]),
            {"priors": [[0, "1/2", "1/2"], ["1/3"] * 3], "regret": True},
        ),
        (fd.hypergeometric(60, 12), {}),
    ],
)
def test_large_problems_have_short_outward_bounds(model, options, caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    result = fd.minimax(fd.Problem(model, fd.squared_error()), **options)
    assert "barrier" not in caplog.text and result.value.denominator < 10**60
    assert_valid_bounds(result)


def test_a_fine_grid_encloses_the_irrational_hodges_lehmann_value():
    result = fd.minimax(fd.Problem(fd.binomial(10, fd.grid(0, 1, 1001)), fd.squared_error()))
    # 1/(4(1 + √10)²) = (11 − 2√10)/324.
    assert (11 - 324 * result.value) ** 2 < 40 < (11 - 324 * result.lower) ** 2


def test_sparse_likelihoods_converge_without_the_barrier_method(caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    for seed in range(6):
        generator = np.random.default_rng(seed)
        rows = generator.integers(1, 10, (30, 30)) * (generator.random((30, 30)) < 0.05)
        model = fd.Model(rows + np.eye(30, dtype=int), normalize=True)
        assert_valid_bounds(
            fd.minimax(fd.Problem(model, fd.squared_error(generator.integers(0, 10, 30))))
        )
    assert "barrier" not in caplog.text


def test_a_tighter_relative_gap_is_met():
    problem = fd.Problem(fd.binomial(2, ["1/5", "1/2", "2/3"]), fd.squared_error())
    result = fd.minimax(problem, relative_gap=F(1, 10**60))
    assert result.value - result.lower <= result.lower / 10**60 and is_certified(result)


def solve_seeded_task(seed):
    if seed % 2:
        posterior = fd.posterior(fd.binomial(10 + seed), fd.Beta("1/2", "1/3"), seed // 2)
        return str(posterior.credible_set("0.9"))
    problem, options = make_squared_problem(seed)
    result = fd.minimax(problem, **options)
    return result.value, result.lower, list(result.rule)


def test_four_threads_give_the_serial_results_and_preserve_the_precision():
    with flint.ctx.workprec(71):
        with ThreadPoolExecutor(4) as executor:
            results = list(executor.map(solve_seeded_task, range(16)))
        assert results == list(map(solve_seeded_task, range(16)))
        assert flint.ctx.prec == 71


def test_two_thread_dask_worker_gives_the_serial_results_and_preserves_the_precision():
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    # The scheduler serves its health page even without a dashboard.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "protocol": "tcp://"}
    with (
        flint.ctx.workprec(71),
        LocalCluster(scheduler_kwargs=scheduler, **worker, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        assert list(client.nthreads().values()) == [2]
        results = client.gather(client.map(solve_seeded_task, range(16)))
        assert flint.ctx.prec == 71
    assert results == list(map(solve_seeded_task, range(16)))


def test_maximisation_and_search_are_logged(caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    fd.minimax(fd.Problem(fd.binomial(2, ["1/5", "1/2", "2/3"]), fd.squared_error()))
    fd.minimax(
        fd.Problem(fd.binomial(4, ["1/5", "1/2", "2/3"]), fd.zero_one()), among="nonrandomized"
    )
    assert "mixed precision" in caplog.text and "branch and bound" in caplog.text


@pytest.mark.parametrize(
    "model",
    [
        fd.binomial(2, fd.grid(0, 1, 21)),
        fd.hypergeometric(43, 2),
        fd.binomial(1, fd.grid(0, 1, 41)),
    ],
)
def test_many_least_favourable_priors_need_no_barrier_method(model, caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    assert_valid_bounds(fd.minimax(fd.Problem(model, fd.squared_error())))
    assert "barrier" not in caplog.text


@pytest.mark.parametrize(("n", "size", "count"), [(0, 6, 2), (2, 20, 4), (5, 12, 4)])
def test_optimum_at_a_vertex_of_prior_bounds_needs_no_barrier_method(n, size, count, caplog):
    caplog.set_level("DEBUG", logger="finitedecision")
    problem = fd.Problem(fd.binomial(n, fd.grid("2/5", "3/5", size)), fd.squared_error())
    result = fd.minimax(problem, priors=fd.prior_bounds(0, F(1, count)))
    assert "barrier" not in caplog.text and fd.verify(result.certificate())
    assert set(result.prior.array) == {0, F(1, count)}


@pytest.mark.parametrize("priors", [None, fd.prior_bounds(0, "1/3")])
def test_long_unrelated_denominators_give_valid_bounds(priors):
    generator = random.Random(1)
    rows = [[generator.getrandbits(200) for _ in range(130)] for _ in range(4)]
    loss = fd.squared_error([-1, "1/7", "2/3", 5], ["1/3", "2/7", 1, "1/11"])
    result = fd.minimax(fd.Problem(fd.Model(rows, normalize=True), loss), priors=priors)
    assert 0 <= result.value - result.lower <= min(result.value, 1) / F(10**20)
    errors = np.array(list(result.rule)) - result.problem.loss.targets[:, None]
    squares = (errors * errors * 10**40 // 1 * np.array(rows)).sum(axis=1)
    risks = result.problem.loss.weights * squares / np.array(rows).sum(axis=1) / 10**40
    assert result.lower - F(1, 10**39) <= result.prior.array @ risks <= result.value
    assert priors or risks.max() <= result.value
