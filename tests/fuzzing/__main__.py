"""Usage: python -m tests.fuzzing TARGET --minutes N --seed S."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.fuzzing.runner import TARGETS, generate_indexed_input, import_target, run_target


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replay", type=int, metavar="INDEX", help="print and check one input")
    arguments = parser.parse_args()
    target = import_target(arguments.target)
    if arguments.replay is not None:
        data = generate_indexed_input(target, arguments.seed, arguments.replay)
        print(repr(data), flush=True)
        with tempfile.TemporaryDirectory() as directory:
            print("Accepted" if target.check_input(data, Path(directory)) else "Rejected")
        return 0
    counters = run_target(target, arguments.seed, 60 * arguments.minutes)
    print(
        f"{counters.inputs.value:,} inputs, {counters.accepted.value:,} accepted, "
        f"{counters.failures.value:,} failures; at most {counters.max_seconds.value:.1f} s of CPU"
    )
    return int(counters.failures.value > 0)


if __name__ == "__main__":
    sys.exit(main())
