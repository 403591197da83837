"""A table of the time of each call at a usual size, and at ten times that in each dimension."""

import gc
import signal

import matplotlib.pyplot as plt

import finitedecision as fd
from tests.benchmarks.timing import Measurement, format_duration, get_cpu_time

CALL_TIMEOUT = 1.5
"""The CPU seconds after which a call is interrupted, as by Ctrl-C."""
_POLLING_INTERVAL = 0.1


def time_call(call):
    """Return the CPU time of `call` as text, with a suffix if the product refuses the problem."""
    start, suffix, is_timeout = get_cpu_time(), "", False

    def interrupt_after_timeout(*_):
        nonlocal is_timeout
        if not is_timeout and get_cpu_time() - start > CALL_TIMEOUT:
            is_timeout = True
            raise KeyboardInterrupt

    try:
        try:
            # A CPU timer would reduce the resolution of the CPU clock to one scheduler tick.
            signal.signal(signal.SIGALRM, interrupt_after_timeout)
            signal.setitimer(signal.ITIMER_REAL, CALL_TIMEOUT, _POLLING_INTERVAL)
            call()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        if not is_timeout:
            raise
        return f"> {format_duration(CALL_TIMEOUT)}"
    except fd.LimitError, fd.UnsupportedError:
        suffix = ", refused"
    finally:
        seconds = get_cpu_time() - start
        plt.close("all")
    return format_duration(seconds) + suffix


def list_scaled_shapes(shape):
    """Return `shape`, and then `shape` with each dimension in turn multiplied by 10."""
    return [shape, *((*shape[:i], 10 * shape[i], *shape[i + 1 :]) for i in range(len(shape)))]


def measure_growth(group, build_calls, shape, title_format):
    """Yield a row for each call in the dictionary `build_calls(*shape)`."""
    plt.switch_backend("agg")
    for call in build_calls(*(3 for _ in shape)).values():
        time_call(call)  # Resolve the lazy imports.
    gc.freeze()
    columns = {title_format.format(*size): build_calls(*size) for size in list_scaled_shapes(shape)}
    for name in next(iter(columns.values())):
        times = {title: time_call(calls[name]) for title, calls in columns.items()}
        yield Measurement(group, name, None, extra_columns=times)
