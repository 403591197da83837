"""Running SoPlex and QSopt_ex, and timing their solves without their file reading."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

sys.set_int_max_str_digits(0)  # The peers print their solutions in full.

_SOPLEX_COMMAND = (
    "soplex --readmode=1 --solvemode=2 --int:syncmode=1 --int:checkmode=2 -f0 -o0 -X -v3"
)


class PeerResult(NamedTuple):
    """`status` is "optimal", "infeasible" or "timeout"; `value` is the exact optimum."""

    seconds: float
    value: Fraction | None
    status: str
    timed_out: bool


def _get_process_cpu_time(process):
    """Read the CPU clock of `process`. Its id is that of clock_getcpuclockid on Linux."""
    return time.clock_gettime(~process.pid << 3 | 2)


def _kill_at_cpu_time(process, deadline, is_finished):
    while not is_finished.wait(max(deadline - _get_process_cpu_time(process), 0.005)):
        if _get_process_cpu_time(process) >= deadline:
            os.kill(process.pid, signal.SIGKILL)
            return


def _run_timed_command(command, program, start_marker, end_marker, timeout):
    """Return the CPU time between the two markers in the output of `command`, and the output.

    The time is None after `timeout`.
    """
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(1) as watchdog:
        Path(directory, program.name).write_text(program.text)
        process = subprocess.Popen(
            ["stdbuf", "-oL", *command.split(), program.name],
            cwd=directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        is_finished, lines, start, seconds = threading.Event(), [], None, None
        for line in process.stdout:
            lines.append(line)
            if start is None and start_marker in line:
                start = _get_process_cpu_time(process)
                watchdog.submit(_kill_at_cpu_time, process, start + timeout, is_finished)
            elif start is not None and seconds is None and end_marker in line:
                seconds = _get_process_cpu_time(process) - start
                is_finished.set()
        is_finished.set()
        watchdog.shutdown()
        end = _get_process_cpu_time(process)
        if process.wait() == -signal.SIGKILL and start is not None and end - start >= timeout:
            return None, ""
        if seconds is None:
            raise RuntimeError(f"{command} failed: {' '.join(map(str.strip, lines[-5:]))}")
        return seconds, "".join([*lines, *map(Path.read_text, Path(directory).glob("*.sol"))])


def run_soplex(program, timeout):
    """Solve exactly with SoPlex."""
    seconds, output = _run_timed_command(
        _SOPLEX_COMMAND, program, "LP has", "SoPlex status", timeout
    )
    if seconds is None:
        return PeerResult(timeout, None, "timeout", True)
    status = re.search(r"SoPlex status.*\[(.*)\]", output)[1]
    if status != "optimal":
        return PeerResult(seconds, None, status, False)
    values = dict(re.findall(r"^(\w+)\t(\S+)$", output, re.MULTILINE))
    value = sum(cost * Fraction(values.get(name, 0)) for name, cost in program.objective.items())
    return PeerResult(seconds, value, status, False)


def run_qsopt(program, timeout):
    """Solve exactly with QSopt_ex."""
    command = f"esolver -O answer.sol {'-L' * program.name.endswith('.lp')}"
    seconds, output = _run_timed_command(
        command, program, "SOLVER_READ", "Time for SOLVER:", timeout
    )
    if seconds is None:
        return PeerResult(timeout, None, "timeout", True)
    status = re.search(r"^status = (\w+)", output, re.MULTILINE)[1].lower()
    # QSopt_ex truncates lines at about 4,096 characters. A truncated value is nonzero but unknown.
    value = re.search(r"^\tValue = ([-\d/]{1,4000})$", output, re.MULTILINE)
    return PeerResult(seconds, value and Fraction(value[1]), status, False)


def run_fastest_peer(programs, timeout, first_index=0):
    """Return the solver name, index in `programs` and result of the fastest conclusive run.

    The timeout of each run is the minimum time so far, so `first_index` should be that of the
    program which is expected to be faster.
    """
    best = "SoPlex and QSopt_ex", 0, PeerResult(timeout, None, "timeout", True)
    for program_index, program in sorted(enumerate(programs), key=lambda p: p[0] != first_index):
        for name, solver in (("SoPlex", run_soplex), ("QSopt_ex", run_qsopt)):
            result = solver(program, best[2].seconds)
            if result.status in ("optimal", "infeasible") and result.seconds < best[2].seconds:
                best = name, program_index, result
    return best
