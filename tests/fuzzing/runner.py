"""Running a fuzz target in a worker process with memory and CPU time limits."""

import multiprocessing
import resource
import signal
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path
from random import Random

TARGETS = ("checker", "tables", "cases")
MEMORY_LIMIT_BYTES = 2 * 10**9
CPU_LIMIT_SECONDS = 10


def import_target(name):
    return import_module(f"tests.fuzzing.{name}")


def generate_indexed_input(target, seed, index):
    return target.generate_input(Random(f"{seed} {index}"))


class Counters:
    """The totals of a run, in shared memory so that they outlive a killed worker."""

    def __init__(self):
        self.inputs, self.accepted, self.failures = (
            multiprocessing.RawValue("q") for _ in range(3)
        )
        self.max_seconds = multiprocessing.RawValue("d")

    def report_failure(self, index, description):
        self.failures.value += 1
        print(f"Input {index} failed: {description}", flush=True)


def run_worker(target, seed, deadline, counters, directory):
    """Check inputs until `deadline`. SIGPROF terminates the process, even inside native code."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    while time.monotonic() < deadline:
        index = counters.inputs.value
        counters.inputs.value += 1
        data = generate_indexed_input(target, seed, index)
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT_SECONDS)
        try:
            counters.accepted.value += target.check_input(data, directory)
        except Exception:
            counters.report_failure(index, traceback.format_exc(limit=-3)[-1500:])
        signal.setitimer(signal.ITIMER_PROF, 0)
        counters.max_seconds.value = max(counters.max_seconds.value, time.process_time() - start)


def run_target(target, seed, seconds):
    """Fuzz `target` for `seconds` of wall time, restarting the worker if it is terminated."""
    counters, deadline = Counters(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as directory:
        while time.monotonic() < deadline:
            worker = multiprocessing.get_context("fork").Process(
                target=run_worker, args=(target, seed, deadline, counters, Path(directory))
            )
            worker.start()
            worker.join()
            if worker.exitcode:
                is_timeout = worker.exitcode == -signal.SIGPROF
                cause = "CPU timeout" if is_timeout else f"exit code {worker.exitcode}"
                counters.report_failure(counters.inputs.value - 1, cause)
    return counters
