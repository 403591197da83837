"""Run one part in this process: `python -m tests.benchmarks.worker PART SEED OUTPUT_PATH`.

Each measurement is written at once as a line of JSON, so a failure keeps the earlier ones.
"""

import gc
import importlib
import json
import sys
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import get_cpu_time


def run_part(part, seed, output_path):
    module = importlib.import_module(f"tests.benchmarks.{part}")
    gc.freeze()  # The collection before each timed run then skips the imported modules.
    with Path(output_path).open("w", encoding="utf-8") as output:
        for row in module.run_benchmarks(int(seed)):
            print(json.dumps(row, default=np.generic.item), file=output, flush=True)
            print(f"{row.group}, {row.case}: {get_cpu_time():.1f} s of CPU so far", flush=True)


if __name__ == "__main__":
    run_part(*sys.argv[1:])
