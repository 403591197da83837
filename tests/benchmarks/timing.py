"""The timer and the result record that all benchmarks share."""

import gc
import resource
import time
from typing import NamedTuple

PEER_TIMEOUT = 10
"""The number of seconds after which a peer is stopped, and its time becomes a lower bound."""


class Measurement(NamedTuple):
    """One row of a results table. `extra_columns` maps further column titles to their text.

    `group` is the title of the table. A row without `seconds` has only `extra_columns`.
    """

    group: str
    case: str
    seconds: float | None
    peer: str = ""
    peer_seconds: float | None = None
    peer_timed_out: bool = False
    extra_columns: dict | None = None


def format_duration(seconds):
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def get_cpu_time():
    """Return the CPU time of this process, and of the subprocesses that it has waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + usage.ru_utime + usage.ru_stime


def measure_time(function, max_runs=3, time_budget=1.0):
    """Return the least CPU time of `function` and its result. No run starts after `time_budget`."""
    times = []
    while len(times) < max_runs and sum(times) < time_budget:
        gc.collect()
        start = get_cpu_time()
        result = function()
        times.append(get_cpu_time() - start)
    return min(times), result
