"""CPU time and peak memory of loading a loss table, each in a fresh process."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import Measurement

COLUMN_COUNT = 100

# Writing has its own process, since a child's peak memory starts from its parent's.
WRITER = f"""
import sys, numpy as np, pandas as pd
path, cell_count, seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
shape = (cell_count // {COLUMN_COUNT}, {COLUMN_COUNT})
frame = pd.DataFrame(np.random.default_rng(seed).integers(10**8, size=shape) / 100)
frame = frame.add_prefix("state ", axis=0).add_prefix("action ", axis=1)
frame.to_csv(path) if path.endswith(".csv") else frame.to_excel(path)
"""
READER = """
import resource, sys, time
import bs4, python_calamine
from pathlib import Path
from finitedecision.serialization.reading import decode_case
import finitedecision.problem.problem
get_peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
start_time, start_peak = time.process_time(), get_peak()
problem = decode_case({"loss": {"table": sys.argv[1]}}, Path()).problem
seconds, kilobytes = time.process_time() - start_time, get_peak() - start_peak
print(seconds, kilobytes, len(problem.parameters) * len(problem.actions))
"""


def run_program(program, *arguments):
    return subprocess.check_output([sys.executable, "-c", program, *map(str, arguments)]).split()


def run_benchmarks(seed):
    with tempfile.TemporaryDirectory() as directory:
        for suffix, cell_counts in ("csv", [10**5, 10**6]), ("xlsx", [10**5]):
            for cell_count in cell_counts:
                path = Path(directory, f"loss.{suffix}")
                run_program(WRITER, path, cell_count, seed)
                seconds, kilobytes, entry_count = map(float, run_program(READER, path))
                assert entry_count == cell_count
                memory = {"Added memory": f"{kilobytes / 1024:.0f} MB"}
                yield Measurement(
                    "Reading tables",
                    f"{suffix}, {cell_count:,} cells",
                    seconds,
                    extra_columns=memory,
                )
