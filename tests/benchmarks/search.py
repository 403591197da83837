"""Problems checked per second at 3 × 3 × 3."""

from dataclasses import astuple
from functools import partial
from itertools import islice
from random import Random

import finitedecision as fd
from finitedecision.search.orbits import enumerate_codes_of_shape
from finitedecision.search.spaces import SmallProblems
from tests.benchmarks.timing import Measurement, measure_time
from tests.search.claims import is_unique_bayes_rule_admissible

GROUP = "Counterexample search"


class SampledProblems(SmallProblems):
    """A sample of the default space."""

    sampled_codes = ()

    def enumerate_codes(self):
        return iter(self.sampled_codes)


def is_unique_rule_predictive_unique(problem, prior):
    bayes = fd.bayes_rules(problem, prior)
    return not bayes.unique or bayes.unique_predictive


def is_default_bayes_rule_admissible(problem, prior):
    return fd.admissibility(problem, fd.bayes_rules(problem, prior).rule)


def are_full_support_rules_admissible(problem, prior):
    verdicts = [fd.admissibility(problem, rule) for rule in fd.bayes_rules(problem, prior)]
    return min(prior) == 0 or all(verdicts)


CLAIMS = [
    ("Bayes rules", is_unique_rule_predictive_unique, 20_000),
    ("admissibility of one Bayes rule", is_default_bayes_rule_admissible, 5_000),
    ("admissibility of every Bayes rule", are_full_support_rules_admissible, 2_000),
]


def run_search(claim, space):
    result = fd.find_counterexample(claim, space)
    assert not result.found, result
    return result.checked


def measure_search(case, claim, space):
    seconds, count = measure_time(partial(run_search, claim, space), max_runs=1)
    columns = {"Rate": f"{count / seconds:,.0f} a second"}
    return Measurement(GROUP, case.format(count), seconds, extra_columns=columns)


def run_benchmarks(seed):
    rng = Random(seed)
    codes = list(islice(enumerate_codes_of_shape((3, 3, 3), 4, 3), rng.randrange(97), None, 97))
    space = SampledProblems(*astuple(fd.small_problems()))
    for name, claim, count in CLAIMS:
        SampledProblems.sampled_codes = rng.sample(codes, 200)
        run_search(claim, space)  # Resolve the lazy imports.
        SampledProblems.sampled_codes = rng.sample(codes, count)
        yield measure_search(name + ", {:,} problems of 3×3×3", claim, space)
    yield measure_search(
        "unique a.s. P_Θ implies admissible, all {:,} problems up to 3×3×2 in halves",
        is_unique_bayes_rule_admissible,
        fd.small_problems(3, 3, 2, denominator=2),
    )
    seconds, count = measure_time(lambda: sum(1 for _ in fd.small_problems().enumerate_codes()))
    yield Measurement(GROUP, f"enumerating the {count:,} problems of the default space", seconds)
