"""Float comparisons equal the exact result on the binary values, or are flagged."""

import numpy as np
import pytest

import finitedecision as fd
from tests.oracles.experiments import compute_bayes_risk, make_models, to_fractions, to_lists
from tests.oracles.float_tables import (
    TABLE_FACTORIES,
    generate_float_tables,
    parametrize_float_tables,
)


def get_rows(model):
    return to_lists(map(model.distribution, model.parameters))


def generate_pairs(family, dtype, count):
    """Yield (A, B, whether B is A @ K): dense and sparse garblings, converses, unrelated tables."""
    for generator, a in generate_float_tables(family, dtype, count):
        row_count, column_count = a.shape
        dense = generator.dirichlet(np.ones(3), column_count)
        sparse = np.eye(2)[np.arange(column_count) % 2]
        for kernel in (dense, sparse):
            yield a, (a @ kernel).astype(dtype), True
        yield a, a[:, ::-1], True
        yield (a @ dense).astype(dtype), a, False
        yield a, TABLE_FACTORIES[family](generator, row_count, 3).astype(dtype), False


@parametrize_float_tables
def test_blackwell_and_deficiency_follow_the_contract(family, dtype):
    flags = set()
    for a, b, is_garbling in generate_pairs(family, dtype, 5):
        (float_a, exact_a), (float_b, exact_b) = make_models(a), make_models(b)
        actual, gap = fd.blackwell(float_a, float_b), fd.deficiency(float_a, float_b)
        expected_value = fd.deficiency(exact_a, exact_b).value
        flags.add(actual.hangs_on_tolerance)
        assert actual or not is_garbling
        assert bool(actual) == (expected_value == 0) or actual.hangs_on_tolerance
        assert gap.hangs_on_tolerance == actual.hangs_on_tolerance
        if actual:
            product = np.array(get_rows(exact_a), float) @ actual.kernel.to_numpy()
            expected = np.array(get_rows(exact_b), float)
            assert np.allclose(product, expected, rtol=actual.tolerance, atol=0)
            assert gap.value == 0 and expected_value <= actual.tolerance
            continue
        assert gap.value == pytest.approx(expected_value, rel=1e-8, abs=1e-13)
        if not actual.hangs_on_tolerance:
            prior = to_fractions(actual.counterexample.prior)
            losses = list(map(to_fractions, actual.counterexample.loss))
            risk_a, risk_b = (
                compute_bayes_risk(get_rows(m), prior, losses) for m in (exact_a, exact_b)
            )
            assert risk_b < risk_a
    assert flags == {True, False}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("shape", [(3, 5, 4), (6, 3, 4), (4, 4, 4), (12, 20, 14), (30, 8, 8)])
def test_blackwell_accepts_a_rounded_garbling(shape, dtype):
    generator = np.random.default_rng(1)
    for _ in range(4):
        a = generator.dirichlet(np.ones(shape[1]), shape[0])
        b = a @ generator.dirichlet(np.ones(shape[2]), shape[1])
        first, second = fd.Model(a.astype(dtype)), fd.Model(b.astype(dtype))
        verdict = fd.blackwell(first, second)
        assert verdict and not fd.blackwell(second, first)
        assert verdict.hangs_on_tolerance or shape[0] <= shape[1]


@parametrize_float_tables
def test_blackwell_graph_follows_the_contract(family, dtype):
    for generator, table in generate_float_tables(family, dtype, 3):
        other = TABLE_FACTORIES[family](generator, len(table), 3).astype(dtype)
        garbled = (table @ generator.dirichlet([1, 1], table.shape[1])).astype(dtype)
        float_models, exact_models = zip(*map(make_models, (table, other, garbled)), strict=True)
        actual, expected = fd.blackwell_graph(float_models), fd.blackwell_graph(exact_models)
        is_equal = (actual.edges, list(actual)) == (expected.edges, list(expected))
        assert is_equal or actual.graph["hangs_on_tolerance"]
        assert not expected.graph["hangs_on_tolerance"]


@parametrize_float_tables
def test_value_of_information_follows_the_contract(family, dtype):
    for generator, table in generate_float_tables(family, dtype, 15):
        losses = generator.integers(-3, 4, (len(table), 3)).tolist()
        for loss in (losses, fd.squared_error(range(len(table)))):
            actual, expected = (
                fd.value_of_information(fd.Problem(model, loss), "uniform")
                for model in make_models(table)
            )
            for name in ("sample", "perfect"):
                value = getattr(actual, name)
                assert isinstance(value, float)
                assert value == pytest.approx(getattr(expected, name), rel=1e-6, abs=1e-15)


def test_a_value_of_information_below_the_tolerance_is_kept_and_flagged():
    shift = 2.0**-40
    table = np.array([[0.5 + shift, 0.5 - shift], [0.5 - shift, 0.5 + shift]])
    problem = fd.Problem(fd.Model(table, exact=False), fd.zero_one())
    value = fd.value_of_information(problem, "uniform")
    assert value.sample == shift and value.hangs_on_tolerance
