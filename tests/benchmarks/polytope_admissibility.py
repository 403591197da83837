"""The share of rules whose admissibility is decided on intervals and boxes, for n up to 6."""

import statistics
import time
from contextlib import suppress
from itertools import product
from random import Random

import finitedecision as fd
from tests.benchmarks.timing import Measurement, format_duration
from tests.oracles.box_problems import RULE_CLASSES, sample_box_problem, sample_rule

RULE_COUNT = 40
SPACE_NAMES = {1: "interval", 2: "box"}
LOSS_NAMES = {"squared": "squared error", "table": "finite actions"}


def measure_rule_class(generator, dimension, kind, rule_class):
    """Return the median time, with the number of verdicts. Each certificate must verify."""
    durations, verdicts = [], []
    for _ in range(RULE_COUNT):
        allow_jumps = rule_class in ("random", "finite")
        case = sample_box_problem(generator, dimension, kind, allow_jumps=allow_jumps)
        rule, start = sample_rule(generator, case, rule_class), time.process_time()
        with suppress(fd.UnsupportedError):
            verdicts.append(fd.admissibility(case.problem, rule))
        durations.append(time.process_time() - start)
    assert all(fd.verify(verdict.certificate()) for verdict in verdicts)
    name = "random rules" if rule_class == "random" else f"Bayes rules, {rule_class} prior"
    columns = {
        "Decided": f"{len(verdicts)} of {RULE_COUNT}",
        "Admissible": str(sum(map(bool, verdicts))),
        "Longest": format_duration(max(durations)),
    }
    title = f"{SPACE_NAMES[dimension]}, {LOSS_NAMES[kind]}, {name}"
    return Measurement(
        "Admissibility on intervals and boxes",
        title,
        statistics.median(durations),
        extra_columns=columns,
    )


def run_benchmarks(seed):
    generator = Random(seed)
    for arguments in product(SPACE_NAMES, LOSS_NAMES, RULE_CLASSES):
        yield measure_rule_class(generator, *arguments)
