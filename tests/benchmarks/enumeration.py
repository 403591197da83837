"""Admissible rules and risk sets, against moocore and Qhull.

Each side starts from lists of `Fraction`s. The product's time includes a `Rule` for each result,
and the exact coordinates of each vertex. Floats can lose or add results, so both counts are shown.
"""

import finitedecision as fd
from tests.benchmarks import geometry_peers as peers
from tests.benchmarks.problems import make_case
from tests.benchmarks.timing import Measurement, measure_time

PARETO_CASES = [
    ("dense", (2, 60, 8)),
    ("dense", (3, 10, 3)),
    ("dense", (3, 30, 4)),
    ("dense", (4, 12, 4)),
    ("dense", (6, 8, 4)),
    ("binomial", (4, 41, 4)),
    ("binomial", (5, 9, 5)),
    ("skewed binomial", (5, 7, 5)),
    ("skewed binomial", (5, 10, 5)),
]
ADMISSIBLE_CASES = [
    ("dense", (2, 200, 10)),
    ("dense", (3, 10, 3)),
    ("dense", (3, 100, 4)),
    ("dense", (4, 25, 4)),
    ("dense", (6, 10, 3)),
    ("binomial", (4, 21, 4)),
    ("binomial", (5, 11, 5)),
    ("skewed binomial", (5, 10, 5)),
]
RISK_SET_CASES = [
    ("dense", (2, 100, 4)),
    ("dense", (3, 10, 3)),
    ("dense", (3, 50, 4)),
    ("dense", (4, 12, 3)),
    ("dense", (5, 7, 3)),
    ("binomial", (4, 9, 4)),
    ("iid", (3, 27, 3)),
    ("ties", (4, 16, 6)),
]


def list_undominated_rules(problem):
    return list(fd.admissible_rules(problem, among="nonrandomized"))


def list_admissible_rules(problem):
    return list(fd.admissible_rules(problem))


def list_risk_vertices(problem):
    return [vertex.risk for vertex in fd.risk_set(problem).vertices]


def compare_with_loop(group, case, question, peer, select_points):
    name, _, likelihood, loss = case
    seconds, actual = measure_time(lambda: question(fd.Problem(fd.Model(likelihood), loss)))
    peer_seconds, rules = measure_time(
        lambda: peers.accumulate_sums(likelihood, loss, select_points)
    )
    counts = {
        "Results": f"{len(actual):,}",
        "Its results": "" if rules is None else f"{len(rules):,}",
    }
    return Measurement(group, name, seconds, peer, peer_seconds, rules is None, counts)


SECTIONS = [
    (
        "Undominated non-randomised rules",
        PARETO_CASES,
        list_undominated_rules,
        "moocore",
        peers.select_undominated_points,
    ),
    (
        "Admissible rules",
        ADMISSIBLE_CASES,
        list_admissible_rules,
        "Qhull",
        peers.select_admissible_vertices,
    ),
    (
        "Vertices of the risk set",
        RISK_SET_CASES,
        list_risk_vertices,
        "Qhull",
        peers.select_vertices,
    ),
]


def run_benchmarks(seed):
    for group, cases, *arguments in SECTIONS:
        for family, shape in cases:
            yield compare_with_loop(group, make_case(family, shape, seed), *arguments)
