"""Seeded float likelihood tables, for the property tests of the float contract."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import finitedecision as fd

# Small tables of decimal parameters are read as exact, so two parameters are irrational.
PMF_THETAS = [0.01, 0.1, 0.3, 1 / np.e, 0.5, 1 - 1 / np.e, 0.7, 0.9, 0.99]


def make_pmf_table(generator, row_count, column_count):
    """Binomial rows from SciPy. Parameters symmetric about 1/2 give ties up to rounding."""
    thetas = np.sort(generator.choice(PMF_THETAS, row_count, replace=False))
    return stats.binom.pmf(np.arange(column_count), column_count - 1, thetas[:, None])


def make_dirichlet_table(generator, row_count, column_count):
    """Dirichlet rows. A small concentration gives entries of very different magnitudes."""
    concentration = generator.choice([0.15, 1, 5])
    return generator.dirichlet(np.full(column_count, concentration), row_count)


def make_softmax_table(generator, row_count, column_count):
    """Softmax rows. Integer logits give likelihood ratios that are equal up to rounding."""
    shape = row_count, column_count
    if generator.random() < 0.5:
        return special.softmax(generator.integers(-1, 2, shape).astype(float), axis=1)
    return special.softmax(generator.normal(0, 8, shape), axis=1)


TABLE_FACTORIES = {
    "pmf": make_pmf_table,
    "dirichlet": make_dirichlet_table,
    "softmax": make_softmax_table,
}

parametrize_float_tables = pytest.mark.parametrize(
    ("family", "dtype"), list(itertools.product(TABLE_FACTORIES, ["float64", "float32"]))
)


def generate_float_tables(family, dtype, count, *, max_rows=3, max_columns=5, seed=0):
    """Yield `count` pairs of a random generator and a table that is read in float mode."""
    generator = np.random.default_rng(seed)
    while count:
        shape = generator.integers(2, [max_rows + 1, max_columns + 1])
        table = TABLE_FACTORIES[family](generator, *shape).astype(dtype)
        if not fd.Model(table).exact:
            count -= 1
            yield generator, table
