"""Blackwell's order, its graph, and deficiency."""

import pickle
import random
from fractions import Fraction
from functools import cache
from itertools import permutations

import networkx as nx
import numpy as np
import pytest

import finitedecision as fd
from finitedecision.optimize import centring
from finitedecision.solvers.experiments import exact_garbling, order
from finitedecision.solvers.experiments.reduction import GarblingWitness
from tests.oracles.experiments import (
    compute_bayes_risk,
    make_degenerate_likelihood,
    make_stochastic_matrix,
    multiply_matrices,
    to_lists,
    verify_blackwell,
    verify_deficiency,
)

F, EPSILON = Fraction, Fraction(1, 10**12)
ERASURE = [[F(7, 10), F(3, 10), 0], [0, F(3, 10), F(7, 10)]]
REVEALING = [[F(1, 2), F(1, 2) - EPSILON, EPSILON], [F(1, 4), F(3, 4), 0]]
BASELINE = [[F(1, 2), F(1, 2)], [F(1, 4), F(3, 4)]]


def make_symmetric_channel(probability):
    return [[1 - probability, probability], [probability, 1 - probability]]


def make_binomial_matrix(n, points):
    return to_lists(map(fd.binomial(n, points).distribution, points))


def make_interior_grid(count):
    return [F(k, count + 1) for k in range(1, count + 1)]


def make_float_model(matrix):
    return fd.Model(matrix, exact=False)


def test_symmetric_channels_are_ordered_by_error_rate():
    assert not verify_blackwell(make_symmetric_channel(F(1, 3)), make_symmetric_channel(F(1, 4)))
    assert verify_blackwell(make_symmetric_channel(F(1, 4)), make_symmetric_channel(F(1, 3)))


def test_a_rare_revealing_outcome_is_strictly_more_informative():
    assert verify_blackwell(REVEALING, BASELINE) and not verify_blackwell(BASELINE, REVEALING)
    assert 0 < verify_deficiency(BASELINE, REVEALING) <= EPSILON
    assert fd.blackwell(make_float_model(REVEALING), make_float_model(BASELINE))
    assert not fd.blackwell(make_float_model(BASELINE), make_float_model(REVEALING))


def test_erasure_and_symmetric_channels_are_incomparable():
    noisy = make_symmetric_channel(F(1, 10))
    assert not verify_blackwell(ERASURE, noisy) and not verify_blackwell(noisy, ERASURE)
    assert verify_deficiency(ERASURE, noisy) == F(1, 20)
    assert verify_deficiency(noisy, ERASURE) == F(7, 100)


@pytest.mark.parametrize("perturbation", [-(EPSILON**3), 0, EPSILON**3])
def test_erasure_channel_garbles_to_half_its_rate_exactly(perturbation):
    assert verify_blackwell(ERASURE, make_symmetric_channel(F(3, 20) + perturbation)) == (
        perturbation >= 0
    )


@pytest.mark.parametrize("seed", range(8))
def test_blackwell_agrees_with_deficiency_on_small_experiments(seed):
    rng = random.Random(seed)
    for _ in range(12):
        a = make_degenerate_likelihood(rng)
        b = multiply_matrices(
            a, make_stochastic_matrix(rng, len(a[0]), rng.randint(1, 4), zeros=rng.choice([0, 0.6]))
        )
        assert verify_blackwell(a, b)
        for first, second in ((a, b), (b, a), (a, make_degenerate_likelihood(rng, len(a)))):
            verdict, value = verify_blackwell(first, second), verify_deficiency(first, second)
            assert verdict == (value == 0)
            first, second = make_float_model(first), make_float_model(second)
            assert bool(fd.blackwell(first, second)) == verdict
            float_result = fd.deficiency(first, second)
            assert float_result.value == pytest.approx(value, abs=1e-9)
            assert np.subtract(*float_result.witness.risks) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("zeros", [0, 0.4, 0.7, 0.9])
@pytest.mark.parametrize("shape", [(6, 11, 6), (3, 12, 8), (8, 6, 9), (2, 40, 3)])
def test_blackwell_finds_kernels_of_large_garblings(shape, zeros):
    rng, (m, p, q) = random.Random(str((shape, zeros))), shape
    a = make_stochastic_matrix(rng, m, p, 100)
    b = multiply_matrices(a, make_stochastic_matrix(rng, p, q, 9, zeros))
    assert verify_blackwell(a, b)
    verify_blackwell(b, a)
    kernel = np.asarray(fd.blackwell(make_float_model(a), make_float_model(b)).kernel)
    assert np.allclose(np.array(a, float) @ kernel, np.array(b, float), rtol=1e-8, atol=0)


@pytest.mark.parametrize("perturbation", [F(1, 1000), EPSILON, EPSILON**3])
def test_blackwell_rejects_perturbed_extreme_garbling(perturbation):
    # The two outcomes of b split those of a by a hyperplane, so b is an extreme garbling.
    a = make_stochastic_matrix(random.Random(1), 4, 22, 100)
    kernel = [[1, 0] if a[0][x] > a[1][x] else [0, 1] for x in range(22)]
    b = multiply_matrices(a, kernel)
    assert verify_blackwell(a, b)
    b[0] = [b[0][0] + perturbation, b[0][1] - perturbation]
    assert not verify_blackwell(a, b)
    assert bool(fd.blackwell(make_float_model(a), make_float_model(b))) == (perturbation <= EPSILON)


@pytest.mark.parametrize(("n", "k", "count"), [(12, 7, 30), (12, 7, 6), (9, 8, 3)])
def test_more_trials_are_strictly_more_informative(n, k, count):
    for points in (make_interior_grid(count), fd.grid(0, 1, count)):
        larger, smaller = make_binomial_matrix(n, points), make_binomial_matrix(k, points)
        assert verify_blackwell(larger, smaller) and not verify_blackwell(smaller, larger)
        failures = [row[::-1] for row in smaller]
        assert verify_blackwell(larger, failures)
        assert fd.blackwell(make_float_model(larger), make_float_model(smaller))
        assert fd.blackwell(make_float_model(larger), make_float_model(failures))
        assert not fd.blackwell(make_float_model(smaller), make_float_model(larger))


def test_subsampling_has_the_hypergeometric_kernel():
    kernel = fd.blackwell(fd.hypergeometric(9, 4), fd.hypergeometric(9, 2)).kernel
    assert list(kernel[2]) == [F(1, 6), F(2, 3), F(1, 6)]
    larger, smaller = (
        make_binomial_matrix(4, make_interior_grid(6)),
        make_binomial_matrix(2, make_interior_grid(6)),
    )
    smaller[0] = [smaller[0][0] + EPSILON, smaller[0][1] - 2 * EPSILON, smaller[0][2] + EPSILON]
    assert not verify_blackwell(larger, smaller)


def test_blackwell_finds_kernel_spanning_30_orders_of_magnitude():
    points = fd.grid(0, 1, 11)
    noisy_counts = make_binomial_matrix(30, [F(1, 10) + t * F(4, 5) for t in points])
    assert verify_blackwell(make_binomial_matrix(30, points), noisy_counts)


def disable_stages(monkeypatch, disabled):
    points = centring.generate_iterates
    if "shortcuts" in disabled:
        monkeypatch.setattr(order, "find_hypergeometric_kernel", lambda a, b: None)
        monkeypatch.setattr(exact_garbling, "generate_brier_losses", lambda *arguments: iter(()))
    if "shared basis" in disabled:
        monkeypatch.setattr(
            centring, "generate_iterates", lambda m, *rest: points(m, *rest) if m[1:].size else ()
        )
    if "interior point" in disabled:
        monkeypatch.setattr(centring, "generate_iterates", lambda *arguments: ())


def generate_degenerate_pairs():
    """Yield boundary garblings, their perturbations and converses, and binomial pairs."""
    rng = random.Random(5)
    for zeros in (0, 0.4, 0.7):
        a = make_stochastic_matrix(rng, 4, 9, 3, zeros)
        b = multiply_matrices(a, make_stochastic_matrix(rng, 9, 6, 9, zeros))
        perturbed = [[(999 * p + q) / 1000 for p, q in zip(*b[:2], strict=True)], *b[1:]]
        yield from (
            (a, b),
            (b, a),
            (a, perturbed),
            (a, make_stochastic_matrix(rng, 4, 5, 3, zeros)),
        )
    larger, smaller = (
        make_binomial_matrix(8, make_interior_grid(4)),
        make_binomial_matrix(5, make_interior_grid(4)),
    )
    yield from ((larger, smaller), (larger, [row[::-1] for row in smaller]), (smaller, larger))
    yield BASELINE, REVEALING


@cache
def compute_reference_verdicts():
    """Decide each pair by the deficiency LP, whose kernel and duals are both verified."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(order, "find_hypergeometric_kernel", lambda a, b: None)
        monkeypatch.setattr(
            order,
            "solve_exact_garbling",
            lambda pair: GarblingWitness(None, np.ones((pair.a.matrix.shape[0], 1), object)),
        )
        return [verify_deficiency(a, b) == 0 for a, b in generate_degenerate_pairs()]


@pytest.mark.parametrize(
    "disabled", [(), ("shortcuts",), ("shortcuts", "shared basis"), ("shortcuts", "interior point")]
)
def test_each_stage_agrees_with_the_deficiency_program(monkeypatch, disabled):
    verdicts = compute_reference_verdicts()
    disable_stages(monkeypatch, disabled)
    for (a, b), verdict in zip(generate_degenerate_pairs(), verdicts, strict=True):
        assert verify_blackwell(a, b) == verdict
        assert bool(fd.blackwell(make_float_model(a), make_float_model(b))) == verdict
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(("n", "count"), [(100, 11), (40, 41)])
def test_float_mode_compares_nearly_singular_binomials(monkeypatch, n, count):
    monkeypatch.setattr(order, "find_hypergeometric_kernel", lambda a, b: None)
    points = fd.grid(0, 1, count)
    a = make_float_model(make_binomial_matrix(n, points))
    for b in (
        make_binomial_matrix(n // 2, points),
        make_binomial_matrix(n, [F(1, 10) + t * F(4, 5) for t in points]),
    ):
        actual = a.matrix.floats @ fd.blackwell(a, make_float_model(b)).kernel.to_numpy()
        assert np.allclose(actual, np.array(b, float), rtol=2e-9, atol=0)
        assert not fd.blackwell(make_float_model(b), a)


def test_failed_float_search_falls_back_to_exact_solver(monkeypatch):
    monkeypatch.setattr(order, "find_float_witness", lambda pair: None)
    monkeypatch.setattr(order, "find_hypergeometric_kernel", lambda a, b: None)
    rng = random.Random(0)
    a = make_stochastic_matrix(rng, 4, 7, 100)
    b = multiply_matrices(a, make_stochastic_matrix(rng, 7, 5))
    kernel = fd.blackwell(make_float_model(a), make_float_model(b)).kernel.to_numpy()
    assert np.allclose(np.array(a, float) @ kernel, np.array(b, float), rtol=1e-12, atol=0)
    converse = fd.blackwell(make_float_model(b), make_float_model(a))
    assert not converse and not converse.hangs_on_tolerance
    narrow = fd.blackwell(
        make_float_model(ERASURE), make_float_model(make_symmetric_channel(F(3, 20) - EPSILON))
    )
    assert not narrow and narrow.hangs_on_tolerance


def test_float_kernel_is_tolerance_sensitive_only_near_the_boundary():
    assert fd.blackwell(
        make_float_model(ERASURE), make_float_model(make_symmetric_channel(F(3, 20) - EPSILON))
    ).hangs_on_tolerance
    assert not fd.blackwell(
        make_float_model(make_symmetric_channel(F(1, 10))),
        make_float_model(make_symmetric_channel(F(1, 5))),
    ).hangs_on_tolerance


def test_permuted_split_and_null_outcomes_preserve_equivalence():
    a = make_stochastic_matrix(random.Random(2), 5, 12, 100)
    b = [[0, row[0] / 7, *row[:0:-1], row[0] * 6 / 7] for row in a]
    assert verify_blackwell(a, b) and verify_blackwell(b, a)
    assert fd.blackwell(make_float_model(b), make_float_model(a)).hangs_on_tolerance


def test_incorrect_interior_points_do_not_change_the_verdict(monkeypatch):
    def generate_random_points(sources, targets, free, start, slack=0):
        noise = np.random.default_rng(0)
        for _ in range(6):
            kernel = noise.dirichlet(np.ones(start.shape[1]) / 4, len(start))
            duals = noise.normal(size=targets.shape) if noise.random() < 0.5 else None
            yield centring.KernelIterate(kernel, kernel > 0, 0.0, duals)

    monkeypatch.setattr(centring, "generate_iterates", generate_random_points)
    monkeypatch.setattr(exact_garbling, "generate_brier_losses", lambda *arguments: iter(()))
    rng = random.Random(3)
    for _ in range(4):
        a = make_stochastic_matrix(rng, 4, 9, 50)
        b = multiply_matrices(a, make_stochastic_matrix(rng, 9, 6, 9, 0.5))
        assert verify_blackwell(a, b) and not verify_blackwell(b, a)


def test_parameters_are_aligned_by_label():
    a = fd.Model({"ill": {"+": 0.9, "-": 0.1}, "well": {"+": 0.3, "-": 0.7}})
    b = fd.Model({"well": {"y": 0.4, "n": 0.6}, "ill": {"y": 0.8, "n": 0.2}})
    kernel = fd.blackwell(a, b).kernel
    assert kernel["+"]["y"] == F(13, 15)
    assert fd.garble(a, kernel).distribution("well") == b.distribution("well")
    counterexample = fd.blackwell(b, a).counterexample
    risks = [
        fd.bayes_rules(fd.Problem(model, counterexample.loss), counterexample.prior).risk
        for model in (b, a)
    ]
    assert risks[1] < risks[0]
    with pytest.raises(fd.InputError, match="unknown parameter 'sick'"):
        fd.blackwell(a, fd.no_data(["sick", "well"]))
    with pytest.raises(fd.UnsupportedError, match="finitely many"):
        fd.deficiency(fd.binomial(2, [0, 1]), fd.binomial(1))


def test_a_float_counterexample_separates():
    a, b = make_symmetric_channel(F(1, 3)), ERASURE
    result = fd.blackwell(make_float_model(a), fd.Model(b))
    prior, loss = list(result.counterexample.prior), to_lists(result.counterexample.loss)
    assert compute_bayes_risk(b, prior, loss) < compute_bayes_risk(a, prior, loss)
    assert not result.exact and "tolerance" in str(result)
    with pytest.raises(fd.UnsupportedError):
        result.certificate()


def test_results_print_and_pickle():
    a, b = fd.Model(ERASURE), fd.Model(make_symmetric_channel(F(1, 5)))
    for result in (fd.blackwell(a, b), fd.blackwell(b, a), fd.deficiency(b, a)):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert "Θ = {0, 1}" in str(result) and "<table" in result._repr_html_()
    with pytest.raises(TypeError):
        bool(fd.deficiency(a, b))


def test_graph_contains_only_covering_edges():
    experiments = {
        "nothing": fd.no_data(2),
        "flip": fd.Model(make_symmetric_channel(F(1, 10))),
        "erase": fd.Model(ERASURE),
        "lie": fd.Model(make_symmetric_channel(F(9, 10))),
        "all": fd.Model(make_symmetric_channel(0)),
    }
    graph = fd.blackwell_graph(experiments)
    covering_edges = {("all", "flip"), ("all", "erase"), ("flip", "nothing"), ("erase", "nothing")}
    assert set(graph.edges) == covering_edges and graph.nodes["flip"]["label"] == "flip = lie"


def test_graph_agrees_with_pairwise_comparisons():
    rng = random.Random(4)
    models = [fd.Model(make_degenerate_likelihood(rng, 2)) for _ in range(14)]
    graph = fd.blackwell_graph(models)
    node = {
        name: representative for representative, names in graph.nodes("names") for name in names
    }
    for i, j in permutations(range(14), 2):
        assert nx.has_path(graph, node[i], node[j]) == bool(fd.blackwell(models[i], models[j]))


@pytest.mark.parametrize(
    ("experiments", "message"),
    [([], "at least one"), ("ab", "list of models"), ([fd.no_data(2), 3], "the experiment 1")],
)
def test_graph_rejects_invalid_experiments(experiments, message):
    with pytest.raises(fd.InputError, match=message):
        fd.blackwell_graph(experiments)


def test_blackwell_logs_the_deciding_stage(caplog):
    accurate, noisy = (fd.Model(make_symmetric_channel(F(1, k))) for k in (4, 3))
    with caplog.at_level("DEBUG", "finitedecision.solvers.experiments"):
        assert fd.blackwell(accurate, noisy) and not fd.blackwell(noisy, accurate)
    assert caplog.messages == [
        "blackwell: decided by find_witness_by_elimination",
        "blackwell: decided by a Brier score",
    ]
