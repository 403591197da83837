"""Barnard's and Boschloo's two-sided p-values beside SciPy's, and exact coverage."""

from random import Random

from scipy import stats

import finitedecision as fd
from tests.benchmarks.timing import Measurement, measure_time


def draw_table(rng, size):
    theta = rng.uniform(0.2, 0.6)
    successes = [rng.binomialvariate(size, p) for p in (theta, theta + 1 / size**0.5)]
    return [successes, [size - count for count in successes]]


def list_clopper_pearson_intervals(n):
    lows = [0, *(fd.Beta(x, n - x + 1).quantile("1/40") for x in range(1, n + 1))]
    return [(low, 1 - mirrored_low) for low, mirrored_low in zip(lows, lows[::-1], strict=True)]


def run_benchmarks(seed):
    rng = Random(seed)
    for method in "barnard", "boschloo":
        peer = getattr(stats, f"{method}_exact")
        for size in 10, 25, 100, 250, 500:
            tables = [draw_table(rng, size) for _ in range(3 if size <= 100 else 1)]
            seconds, results = measure_time(
                lambda tables=tables, method=method: [
                    fd.compute_unconditional_p_value(table, method=method) for table in tables
                ]
            )
            peer_seconds, peer_results = measure_time(
                lambda tables=tables, peer=peer: list(map(peer, tables))
            )
            pairs = zip(results, peer_results, strict=True)
            assert all(other.pvalue <= result.pvalue * (1 + 1e-9) for result, other in pairs)
            yield Measurement(
                f"{method.title()}'s p-value",
                f"two arms of {size}",
                seconds / len(tables),
                "SciPy",
                peer_seconds / len(tables),
            )
    for n in 10, 30, 100:
        seconds, infimum = measure_time(
            lambda n=n: fd.compute_coverage(
                fd.binomial(n), list_clopper_pearson_intervals(n)
            ).minimum()
        )
        assert infimum > 0.95
        yield Measurement("Infimum of coverage", f"Clopper–Pearson, n = {n}", seconds)
