"""Subprocesses: start-up time, command times, and the peak memory of the largest cases."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from tests.benchmarks.timing import Measurement, measure_time

ROOT = Path(__file__).parents[2]
CASE = "cases/binomial-two-point.toml"
PROGRAM_TEMPLATE = """
from tests.benchmarks import problems
import finitedecision as fd
_, _, likelihood, loss = problems.make_case({family!r}, {shape}, {seed})
problem = fd.Problem(fd.Model(likelihood), loss)
fd.{call}
"""


def measure_peak_megabytes(*arguments):
    process = subprocess.Popen([sys.executable, *arguments], cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss / 1024


def run_benchmarks(seed):
    startup_commands = {
        "import numpy, for comparison": ("-c", "import numpy"),
        "import finitedecision": ("-c", "import finitedecision"),
        "finitedecision --help": ("-m", "finitedecision", "--help"),
        "import, and load minimax": ("-c", "import finitedecision as fd; fd.minimax"),
    }
    for name, arguments in startup_commands.items():
        seconds, _ = measure_time(partial(measure_peak_megabytes, *arguments), 5)
        yield Measurement("Start-up", name, seconds)
    for command in (f"report {CASE}", "check cases", "example"):
        seconds, _ = measure_time(
            partial(measure_peak_megabytes, "-m", "finitedecision", *command.split())
        )
        yield Measurement("Commands", command, seconds)
    for family, shape, call in (
        ("dense", (100, 1000, 100), "bayes_rules(problem, 'uniform').risk"),
        ("binomial", (201, 201, 201), "bayes_rules(problem, 'uniform').risk"),
        ("binomial", (101, 101, 101), "minimax(problem)"),
    ):
        program = PROGRAM_TEMPLATE.format(family=family, shape=shape, seed=seed, call=call)
        seconds, megabytes = measure_time(partial(measure_peak_megabytes, "-c", program), 1)
        name = f"{call.partition('(')[0]}, {family} {'×'.join(map(str, shape))}"
        yield Measurement(
            "Memory, with start-up and making the input",
            name,
            seconds,
            extra_columns={"Peak": f"{megabytes:.0f} MB"},
        )
