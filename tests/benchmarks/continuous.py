"""Comparing rules, and deciding admissibility, for the binomial on [0, 1]."""

import math
from fractions import Fraction
from random import Random

import sympy as sp

import finitedecision as fd
from tests.benchmarks.timing import Measurement, format_duration, measure_time


def isolate_roots_with_sympy(a, b):
    """Isolate the roots in [0, 1] of the risk difference. `Poly` is faster than `expand`."""
    t = sp.Poly(sp.Symbol("t"), domain="QQ")
    n, pairs = len(a) - 1, zip(map(sp.Rational, a), map(sp.Rational, b), strict=True)
    terms = [
        math.comb(n, x) * t**x * (1 - t) ** (n - x) * ((t - first) ** 2 - (t - second) ** 2)
        for x, (first, second) in enumerate(pairs)
    ]
    polynomial = sum(terms)
    sp.core.cache.clear_cache()  # A repeated run must not use cached results.
    return polynomial.intervals(inf=0, sup=1)


def draw_increasing_rule(rng, n):
    return [
        Fraction(numerator, 10_000) for numerator in sorted(rng.sample(range(1, 10_000), n + 1))
    ]


def draw_bayes_rule(rng, n, support_size):
    prior = {
        Fraction(numerator, 101): rng.randint(1, 9)
        for numerator in rng.sample(range(1, 101), support_size)
    }
    return list(
        fd.bayes_rules(make_squared_error_problem(n), fd.Distribution(prior, normalize=True)).rule
    )


def make_squared_error_problem(n):
    return fd.Problem(fd.binomial(n), fd.squared_error())


def measure_time_per_call(n, function):
    """Time `function`, in batches for small `n`, where cache misses dominate a single call."""
    call_count = 10 if n <= 20 else 1
    seconds, results = measure_time(lambda: [function() for _ in range(call_count)])
    return seconds / call_count, results[-1]


def measure_comparisons(rng):
    for n in (20, 100, 200):
        pairs = {
            "Beta(2, 3) rule against x/n": (
                [Fraction(x + 2, n + 5) for x in range(n + 1)],
                [Fraction(x, n) for x in range(n + 1)],
            ),
            "two random rising rules": (draw_increasing_rule(rng, n), draw_increasing_rule(rng, n)),
        }
        for name, (a, b) in pairs.items():
            seconds, result = measure_time_per_call(
                n, lambda n=n, a=a, b=b: fd.compare(make_squared_error_problem(n), a, b)
            )
            peer_seconds, roots = measure_time_per_call(
                n, lambda a=a, b=b: isolate_roots_with_sympy(a, b)
            )
            assert len(roots) == len(result.difference.where(0))
            yield Measurement(
                "Comparing rules on [0, 1]", f"n = {n}, {name}", seconds, "SymPy", peer_seconds
            )


def measure_admissibility(rng):
    for n in (10, 30, 60):
        perturbed = draw_bayes_rule(rng, n, 3)
        perturbed[n // 2] += Fraction(1, 10**40)
        rules = {
            "yes: Beta(2, 3) rule": [Fraction(x + 2, n + 5) for x in range(n + 1)],
            "yes: Bayes rule of 40 random points": draw_bayes_rule(rng, n, 40),
            "yes: Beta(2, 3) rule to 30 digits": [
                round(Fraction(x + 2, n + 5), 30) for x in range(n + 1)
            ],
            "no: random strictly rising rule": draw_increasing_rule(rng, n),
            "no: a Bayes rule moved by 10⁻⁴⁰": perturbed,
        }
        for name, rule in rules.items():
            assert 0 < rule[0] < rule[-1] < 1 and rule == sorted(set(rule))
            seconds, verdict = measure_time(
                lambda n=n, rule=rule: fd.admissibility(make_squared_error_problem(n), rule)
            )
            verify_seconds, verification = measure_time(
                lambda verdict=verdict: fd.verify(verdict.certificate())
            )
            assert verification and bool(verdict) == name.startswith("yes")
            extra_columns = {"Certificate, made and checked": format_duration(verify_seconds)}
            yield Measurement(
                "Admissibility on [0, 1]", f"n = {n}, {name}", seconds, extra_columns=extra_columns
            )


def run_benchmarks(seed):
    rng = Random(seed)
    yield from measure_comparisons(rng)
    yield from measure_admissibility(rng)
