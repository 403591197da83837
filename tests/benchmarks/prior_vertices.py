"""The vertices of the supporting priors, against Qhull and lrs.

Each side starts from lists of `Fraction`s. The product's time includes reading every coordinate as
a `Fraction`. Floats can lose or add vertices, so both counts are shown.
"""

import finitedecision as fd
from tests.benchmarks import geometry_peers as peers
from tests.benchmarks.problems import draw_prior, make_case
from tests.benchmarks.timing import Measurement, measure_time

PRIOR_CASES = [
    ("dense", (4, 20, 4)),
    ("dense", (5, 1000, 6)),
    ("dense", (7, 40, 5)),
    ("dense", (9, 60, 6)),
    ("binomial", (8, 21, 8)),
    ("iid", (6, 81, 6)),
    ("ties", (8, 60, 8)),
]


def compare_prior_vertices(case):
    name, rng, likelihood, loss = case
    bayes_rules = fd.bayes_rules(
        fd.Problem(fd.Model(likelihood), loss), draw_prior(len(loss), rng, 1)
    )
    rule = list(next(iter(bayes_rules)))

    def list_vertices():
        region = fd.supporting_priors(fd.Problem(fd.Model(likelihood), loss), rule)
        return [vertex.tolist() for vertex in region.vertices]

    seconds, vertices = measure_time(list_vertices)
    lrs_seconds, count = peers.run_lrs(likelihood, loss, rule)
    assert count in (None, len(vertices)), f"lrs disagrees on {name}"
    columns = {"Results": f"{len(vertices):,}"}
    yield Measurement(
        "Vertices of the supporting priors, against lrs",
        name,
        seconds,
        "lrs",
        lrs_seconds,
        count is None,
        columns,
    )
    try:
        peer_seconds, points = measure_time(
            lambda: peers.intersect_halfspaces(likelihood, loss, rule)
        )
    except peers.QhullError:  # The polytope has no interior that floats can resolve.
        return
    columns = columns | {"Its results": f"{len(points):,}"}
    yield Measurement(
        "Vertices of the supporting priors", name, seconds, "Qhull", peer_seconds, False, columns
    )


def run_benchmarks(seed):
    for family, shape in PRIOR_CASES:
        yield from compare_prior_vertices(make_case(family, shape, seed))
