"""The search on threads, processes and a Dask cluster, whose result must equal the serial one."""

import itertools
import multiprocessing
import os
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import finitedecision as fd
from finitedecision.search import workers as search_workers
from tests.search import claims
from tests.search.claims import get_rows, get_shape

COIN = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.zero_one())


@pytest.fixture(scope="module")
def thread_pool():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@pytest.fixture(scope="module")
def process_pool():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def dask_executor():
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    # The scheduler serves its health page even without a dashboard.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **loopback
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client.get_executor()


@pytest.fixture(params=["thread_pool", "process_pool", "dask_executor"])
def executor(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["process_pool", "dask_executor"])
def remote_executor(request):
    return request.getfixturevalue(request.param)


def make_risk_inequality_claim(value):
    return lambda problem, prior: fd.bayes_rules(problem, prior).risk != value


@pytest.fixture(
    scope="module",
    params=[
        (claims.is_predictive_unique_rule_admissible, None, True),
        (
            make_risk_inequality_claim(0.25),
            fd.small_problems(where=lambda problem, prior: min(prior) > 0),
            True,
        ),
        (make_risk_inequality_claim(-1), fd.small_problems(2, 2, 2, 2), False),
        (make_risk_inequality_claim(0), [(COIN, "uniform")] * 20 + [(COIN, [1, 0])], True),
        (make_risk_inequality_claim(0), [], False),
    ],
)
def serial_search(request):
    """Return a claim, a space, whether it has a counterexample, and the serial result."""
    claim, space, found = request.param
    return claim, space, found, fd.find_counterexample(claim, space)


def test_parallel_result_equals_serial_result(executor, serial_search):
    claim, space, found, serial = serial_search
    parallel = fd.find_counterexample(claim, space, executor=executor)
    assert (parallel.found, parallel.checked, str(parallel)) == (found, serial.checked, str(serial))
    if found:
        assert get_rows(parallel.problem, parallel.prior) == get_rows(serial.problem, serial.prior)


def test_claim_is_evaluated_in_worker_process(remote_executor):
    parent_pid, space = os.getpid(), fd.small_problems(2, 1, 1)
    assert not fd.find_counterexample(
        lambda *_: os.getpid() != parent_pid, space, executor=remote_executor
    )


def test_result_follows_space_order_not_completion_order(thread_pool):
    later_pair_finished = threading.Event()

    def evaluate_claim(problem, prior):
        if prior[0]:
            assert later_pair_finished.wait(30)
            time.sleep(0.05)
        later_pair_finished.set()
        return False

    result = fd.find_counterexample(
        evaluate_claim, [(COIN, [1, 0]), (COIN, [0, 1])], executor=thread_pool
    )
    assert (result.checked, result.prior) == (1, [1, 0])


def test_worker_exception_has_problem_and_prior(executor):
    class CustomError(Exception):
        pass

    def evaluate_claim(problem, prior):
        if get_shape(problem) == (2, 1, 2):
            raise CustomError("odd")
        return True

    with pytest.raises(CustomError) as serial:
        fd.find_counterexample(evaluate_claim)
    with pytest.raises(CustomError, match="odd") as parallel:
        fd.find_counterexample(evaluate_claim, executor=executor)
    first, second = serial.value, parallel.value
    assert get_rows(first.problem, first.prior) == get_rows(second.problem, second.prior)


def test_unpicklable_exception_is_reported_as_text(process_pool):
    def evaluate_claim(problem, prior):
        raise RuntimeError("held", threading.Lock())

    with pytest.raises(fd.FiniteDecisionError, match=r"RuntimeError: \('held'") as caught:
        fd.find_counterexample(evaluate_claim, executor=process_pool)
    assert get_shape(caught.value.problem) == (1, 1, 1)


class UnpicklingFailure:
    def __reduce__(self):
        return int, ("not on this worker",)


@pytest.mark.parametrize("captured_value", [threading.Lock(), UnpicklingFailure()])
def test_unpicklable_claim_raises_input_error_with_remedy(remote_executor, captured_value):
    with pytest.raises(fd.InputError, match=r"cannot be sent to a worker.*inside the claim"):
        fd.find_counterexample(
            lambda problem, prior: captured_value is None, executor=remote_executor
        )
    assert (
        fd.find_counterexample(lambda problem, prior: False, executor=remote_executor).checked == 1
    )


def test_space_exception_is_raised_after_earlier_pairs(thread_pool):
    def generate_pairs():
        yield from [(COIN, [1, 0])] * 50
        yield COIN, [0, 1]
        raise OSError("iteration failed")

    found = fd.find_counterexample(
        lambda problem, prior: prior[0], generate_pairs(), executor=thread_pool
    )
    assert found.checked == 51
    with pytest.raises(OSError, match="iteration failed"):
        fd.find_counterexample(lambda problem, prior: True, generate_pairs(), executor=thread_pool)


class DeferredExecutor(Executor):
    """Runs a task only when its result is requested, so that the others remain cancellable."""

    def __init__(self):
        self.futures = []

    def submit(self, function, *arguments):
        future = Future()

        def compute_result():
            response = function(*arguments)
            future.set_result(response)
            return response

        future.result = compute_result
        self.futures.append(future)
        return future


@pytest.mark.parametrize("error_type", [None, ArithmeticError, KeyboardInterrupt])
def test_pending_tasks_are_cancelled(error_type):
    def evaluate_claim(problem, prior):
        if len(problem.parameters) == 2 and error_type:
            raise error_type
        return len(problem.parameters) == 1

    pool = DeferredExecutor()
    if error_type:
        with pytest.raises(error_type):
            fd.find_counterexample(evaluate_claim, executor=pool)
    else:
        assert fd.find_counterexample(evaluate_claim, executor=pool)
    assert all(future.done() for future in pool.futures)
    assert any(future.cancelled() for future in pool.futures)


def test_infinite_space_is_chunked_with_bounded_lookahead():
    generated_count, evaluated, lookaheads, pool = [0], itertools.count(1), [], DeferredExecutor()

    def generate_pairs():
        for generated_count[0] in itertools.count(1):
            yield COIN, None

    def evaluate_claim(problem, prior):
        number = next(evaluated)
        lookaheads.append(generated_count[0] - number)
        return number < 30_000

    assert fd.find_counterexample(evaluate_claim, generate_pairs(), executor=pool).checked == 30_000
    assert max(lookaheads) <= 4 * search_workers.MAX_CHUNK_SIZE
    assert len(pool.futures) < 300


def test_timed_out_chunk_is_resubmitted_without_loss(monkeypatch):
    space, evaluated, pool = fd.small_problems(2, 2, 1), [], DeferredExecutor()

    def evaluate_claim(problem, prior):
        evaluated.append(get_rows(problem, prior))
        if len(evaluated) == 150:
            step = 2 * search_workers.CHUNK_TIMEOUT_SECONDS
            clock = itertools.count(time.perf_counter() + step, step)
            monkeypatch.setattr(search_workers, "perf_counter", clock.__next__)
        return True

    result = fd.find_counterexample(evaluate_claim, space, executor=pool)
    assert evaluated == [get_rows(*pair) for pair in space] and result.checked == len(evaluated)
    assert sum(not future.cancelled() for future in pool.futures) > len(evaluated) - 150
