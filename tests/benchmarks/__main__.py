"""Time the product and its peers, and print or rewrite the results in docs/benchmarks.md."""

import json
import os
import platform
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click

from tests.benchmarks import markdown
from tests.benchmarks.timing import Measurement

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/benchmarks.md"
RESULTS_PATTERN = re.compile(r"(?<=<!-- begin results -->\n).*(?=<!-- end results -->)", re.DOTALL)
PARTS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if re.search(r"^def run_benchmarks\(", path.read_text(encoding="utf-8"), re.MULTILINE)
)
SINGLE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def run_part(part, seed, directory, deadline, processes):
    """Run `part` in a new process group. Save its rows, its output and its error, if any."""
    start, path = time.monotonic(), directory / part
    path.with_suffix(".jsonl").write_text("")
    path.with_suffix(".error").write_text("it was interrupted")
    command = [sys.executable, "-m", "tests.benchmarks.worker", part, str(seed), f"{path}.jsonl"]
    with path.with_suffix(".log").open("w") as log:
        options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "process_group": 0}
        process = subprocess.Popen(command, cwd=ROOT, env=os.environ | SINGLE_THREAD, **options)
    processes.append(process)
    try:
        status = process.wait(deadline - start)
        lines = path.with_suffix(".log").read_text(errors="replace").strip().splitlines()
        error = "; ".join([f"exit status {status}", *lines[-1:]]) if status else ""
    except subprocess.TimeoutExpired:
        kill_process_group(process)
        error = "it did not finish within the timeout of the run"
    path.with_suffix(".error").write_text(error, encoding="utf-8")
    outcome = f"FAILED, {error} ({path}.log)" if error else "done"
    click.echo(f"{part}: {outcome}, {time.monotonic() - start:.0f} s", err=True)


def kill_process_group(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run_parts(parts, seed, directory, jobs, timeout):
    processes, deadline = [], time.monotonic() + timeout
    run = partial(run_part, seed=seed, directory=directory, deadline=deadline, processes=processes)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(run, parts))
        finally:  # Ctrl-C does not reach the other process groups.
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                kill_process_group(process)


def load_results(parts, directory):
    """Return the saved rows of `parts`, and the error of each part that failed."""
    rows, errors = [], {}
    for part in parts:
        path = directory / f"{part}.jsonl"
        if not path.exists():
            errors[part] = "it was not run"
            continue
        rows += [Measurement(*json.loads(line)) for line in path.read_bytes().splitlines()]
        if error := path.with_suffix(".error").read_text(encoding="utf-8"):
            errors[part] = error
    return rows, errors


def describe_run(seed, jobs):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"From `--seed {seed} --jobs {jobs}`, on Python {platform.python_version()} and "
        f"{os.process_cpu_count()} cores ({processor[1] if processor else platform.machine()})."
    )


@click.command()
@click.option("--seed", default=1, show_default=True, help="Seed of every random problem.")
@click.option("--jobs", default=1, type=click.IntRange(1), help="Parts to run concurrently.")
@click.option("--timeout", type=float, help="Seconds for the whole run.  [default: 1800 / jobs]")
@click.option("--write", is_flag=True, help="Rewrite the results in docs/benchmarks.md.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(seed, jobs, timeout, write, parts):
    """Run all benchmarks, or only PARTS. The exit status is 1 if a part fails.

    Results are saved in build/benchmarks/SEED. With PARTS, --write uses the saved results of the
    other parts.
    """
    parts, directory = list(dict.fromkeys(parts)) or PARTS, ROOT / f"build/benchmarks/{seed}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    directory.mkdir(parents=True, exist_ok=True)
    run_parts(parts, seed, directory, jobs, timeout or 1800 / jobs)
    rows, errors = load_results(PARTS if write else parts, directory)
    results = markdown.format_results(rows, errors, describe_run(seed, jobs))
    if write:
        page, count = RESULTS_PATTERN.subn(lambda _: results, PAGE.read_text(encoding="utf-8"))
        if not count:
            raise click.ClickException(f"{PAGE} lacks the markers of {RESULTS_PATTERN.pattern}")
        PAGE.write_text(page, encoding="utf-8")
    else:
        click.echo(results)
    click.echo(f"For README.md:\n\n{markdown.format_readme_table(rows)}")
    if errors:
        raise click.ClickException(f"these parts failed: {', '.join(errors)}")


if __name__ == "__main__":
    main()
