"""Blackwell's order against qif, and against HiGHS in floats.

The product's time includes building the models from lists of `Fraction`s and reading the witness.
"""

import multiprocessing
import random
import signal
from fractions import Fraction

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import finitedecision as fd
from tests.benchmarks.timing import PEER_TIMEOUT, Measurement, measure_time
from tests.oracles.experiments import make_stochastic_matrix, multiply_matrices, to_lists

SIZES = [(15, 25, 15), (30, 50, 30)]
OPTIMAL, INFEASIBLE = 0, 2
"""Statuses of `linprog`."""


def solve_blackwell(a, b):
    result = fd.blackwell(fd.Model(a), fd.Model(b))
    to_lists(result.kernel if result else result.counterexample.loss)
    return result


def run_qif(a, b, pipe):
    import qif

    first, second = np.array(a, dtype=object), np.array(b, dtype=object)
    signal.setitimer(signal.ITIMER_PROF, PEER_TIMEOUT)  # The signal ends this process.
    pipe.send(measure_time(lambda: bool(qif.refinement.refined_by_witness(first, second)[0])))


def build_kernel_rows(a, target_count):
    """Return the sparse matrices that map the entries of K to those of A·K, and to its row sums."""
    products = sparse.kron(np.array(a, float), sparse.eye_array(target_count))
    return products, sparse.kron(sparse.eye_array(len(a[0])), np.ones((1, target_count)))


def compare_with_highs(group, row, program, describe_error):
    """Return the exact peer's `row` in `group`, with HiGHS as its peer if that is faster.

    `program` has the arguments of `linprog`. `describe_error` compares its result with ours.
    """
    options = {"time_limit": PEER_TIMEOUT}
    seconds, solution = measure_time(lambda: linprog(**program, options=options))
    has_answer = solution.status in (OPTIMAL, INFEASIBLE)
    answer = describe_error(solution) if has_answer else "none"
    row = row._replace(group=group, extra_columns={"Answer of HiGHS": answer})
    if has_answer and seconds < row.peer_seconds:
        return row._replace(peer="HiGHS", peer_seconds=seconds, peer_timed_out=False)
    return row


def compare_with_peers(case, a, b):
    seconds, result = measure_time(lambda: solve_blackwell(a, b))
    assert fd.verify(result.certificate())
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=run_qif, args=(a, b, sender))
    process.start()
    sender.close()
    process.join()
    is_timeout = process.exitcode == -signal.SIGPROF
    peer_seconds, verdict = (PEER_TIMEOUT, None) if is_timeout else receiver.recv()
    assert verdict in (None, bool(result)), f"qif disagrees on {case}"
    case = f"{case}: {'yes' if result else 'no'}"
    row = Measurement(
        "Blackwell's order, exact peer", case, seconds, "qif", peer_seconds, verdict is None
    )
    yield row
    equations = sparse.vstack(build_kernel_rows(a, len(b[0])), format="csr")
    rhs = np.append(np.array(b, float), np.ones(len(a[0])))
    program = {"c": np.zeros(equations.shape[1]), "A_eq": equations, "b_eq": rhs}
    yield compare_with_highs(
        "Blackwell's order",
        row,
        program,
        lambda solution: "agrees" if solution.success == bool(result) else "**wrong verdict**",
    )


def tabulate_binomial(n, thetas):
    return to_lists(map(fd.binomial(n, thetas).distribution, thetas))


def run_benchmarks(seed):
    rng = random.Random(seed)
    for parameter_count, source_count, target_count in SIZES:
        size = f"{parameter_count} parameters, {source_count} and {target_count} outcomes"
        a, unrelated = (
            make_stochastic_matrix(rng, parameter_count, count, 100)
            for count in (source_count, target_count)
        )
        yield from compare_with_peers(
            f"{size}, garbled",
            a,
            multiply_matrices(a, make_stochastic_matrix(rng, source_count, target_count, 100)),
        )
        kernel = make_stochastic_matrix(rng, source_count, target_count, 100, zeros=0.8)
        yield from compare_with_peers(f"{size}, sparsely garbled", a, multiply_matrices(a, kernel))
        yield from compare_with_peers(f"{size}, unrelated", a, unrelated)
    thetas = [Fraction(k, 16) for k in range(1, 16)]
    failures = [row[::-1] for row in tabulate_binomial(14, thetas)]
    case = "15 parameters, successes in 24 trials and failures in 14"
    yield from compare_with_peers(case, tabulate_binomial(24, thetas), failures)
