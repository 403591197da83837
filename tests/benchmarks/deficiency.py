"""Le Cam's deficiency against SoPlex, and against HiGHS in floats.

The product's time includes building the models from lists of `Fraction`s and reading the witness.
"""

import random
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import sparse

import finitedecision as fd
from tests.benchmarks.experiments import build_kernel_rows, compare_with_highs, tabulate_binomial
from tests.benchmarks.peers import run_soplex
from tests.benchmarks.program_files import format_program
from tests.benchmarks.timing import Measurement, measure_time
from tests.oracles.experiments import make_stochastic_matrix, to_lists

TIMEOUT = 10
RANDOM_CASES = [
    ("dense", 6, 10, 8),
    ("dense", 15, 25, 15),
    ("dense", 30, 50, 30),
    ("dense", 5, 60, 60),
    ("sparse", 20, 30, 25),
]
BINOMIAL_CASES = [(15, 14, 24), (15, 20, 21), (30, 10, 12), (9, 30, 40)]


def solve_deficiency(a, b):
    result = fd.deficiency(fd.Model(a), fd.Model(b))
    to_lists(result.kernel), to_lists(result.loss)
    return result.value


def format_deficiency_program(a, b):
    sources, targets = range(len(a[0])), range(len(b[0]))
    rows = [({f"k{x}_{y}": 1 for y in targets}, "=", 1) for x in sources]
    for t, (first, second) in enumerate(zip(a, b, strict=True)):
        for y in targets:
            garbled = {f"k{x}_{y}": first[x] for x in sources}
            rows.append(({**garbled, f"s{t}_{y}": -1}, "<=", second[y]))
        rows.append(({**{f"s{t}_{y}": 1 for y in targets}, "t": -1}, "<=", 0))
    return format_program({"t": 1}, rows)


def build_scipy_program(a, b):
    parameter_count, target_count, cell_count = len(b), len(b[0]), len(b) * len(b[0])
    products, sums = build_kernel_rows(a, target_count)
    distances = sparse.kron(sparse.eye_array(parameter_count), np.ones((1, target_count)))
    t_column = -np.ones((parameter_count, 1))
    blocks = [[products, -sparse.eye_array(cell_count), None], [None, distances, t_column]]
    return {
        "c": np.append(np.zeros(sums.shape[1] + cell_count), 1),
        "A_ub": sparse.block_array(blocks, format="csr"),
        "b_ub": np.append(np.array(b, float), np.zeros(parameter_count)),
        "A_eq": sparse.hstack([sums, sparse.csr_array((len(a[0]), cell_count + 1))], format="csr"),
        "b_eq": np.ones(len(a[0])),
    }


def describe_error(solution, value):
    if not solution.success:
        return "**infeasible**"
    error = abs(solution.fun / value - 1)
    return "agrees to 12 digits" if error < 1e-12 else f"relative error {error:.0e}"


def compare_with_peers(case, a, b):
    seconds, value = measure_time(lambda: solve_deficiency(a, b))
    peer = run_soplex(format_deficiency_program(a, b), TIMEOUT)
    assert peer.timed_out or peer.value == value, f"SoPlex disagrees on {case}"
    row = Measurement(
        "Deficiency, exact peer", case, seconds, "SoPlex", peer.seconds, peer.timed_out
    )
    yield row
    program = build_scipy_program(a, b)
    yield compare_with_highs("Deficiency", row, program, partial(describe_error, value=value))


def run_benchmarks(seed):
    rng = random.Random(seed)
    for family, parameter_count, *counts in RANDOM_CASES:
        zeros = 0.6 if family == "sparse" else 0
        a, b = (make_stochastic_matrix(rng, parameter_count, n, 100, zeros=zeros) for n in counts)
        yield from compare_with_peers(
            f"{family}, {parameter_count} parameters, {counts[0]} and {counts[1]} outcomes", a, b
        )
    for parameter_count, *counts in BINOMIAL_CASES:
        denominator = parameter_count + rng.randint(1, 4)
        numerators = sorted(rng.sample(range(1, denominator), parameter_count))
        a, b = (
            tabulate_binomial(n, [Fraction(k, denominator) for k in numerators]) for n in counts
        )
        yield from compare_with_peers(
            f"binomial, {parameter_count} parameters, {counts[0]} and {counts[1]} trials", a, b
        )
