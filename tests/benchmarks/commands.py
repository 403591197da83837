"""The growth of the time of each command, without its start-up, and of case files."""

import tempfile
from functools import partial
from pathlib import Path

from click.testing import CliRunner

import finitedecision as fd
from finitedecision.cli.main import main
from finitedecision.cli.status import ExitStatus
from tests.benchmarks import problems
from tests.benchmarks.functions import SHAPE
from tests.benchmarks.growth import measure_growth

CLAIMS = """
[[claims]]
prior = "uniform"
rule = "bayes"
bayes = true
admissible = true
"""


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    if result.exit_code == ExitStatus.INTERRUPTED:
        raise KeyboardInterrupt
    assert result.exit_code == 0, (arguments, result.output[-200:], result.exception)


def build_calls(problem, root):
    directory = Path(tempfile.mkdtemp(dir=root))
    path, bayes = directory / "case.toml", fd.bayes_rules(problem, "uniform")
    fd.save(fd.Case(problem, {"uniform": "uniform"}, {"bayes": bayes.rule}), path)
    path.write_text(path.read_text(encoding="utf-8") + CLAIMS, encoding="utf-8")
    run_command("check", path, "--certificates", directory / "proofs")
    report = partial(run_command, "report", path)
    return {
        "save": lambda: fd.save(problem, directory / "copy.toml"),
        "load": lambda: fd.load(path),
        "check": lambda: fd.check(fd.load(path)),
        "finitedecision check": partial(run_command, "check", path),
        "finitedecision verify": partial(run_command, "verify", *directory.glob("proofs/*.json")),
        "finitedecision report": report,
        "finitedecision report --json": partial(report, "--json"),
        "finitedecision report --latex": partial(report, "--latex"),
        "finitedecision report --html": partial(report, "--html", directory / "report.html"),
        "finitedecision report --certificates": partial(
            report, "--certificates", directory / "report"
        ),
    }


def run_benchmarks(seed):
    def build_finite_calls(*shape):
        _, _, likelihood, loss = problems.make_case("dense", shape, seed)
        return build_calls(fd.Problem(fd.Model(likelihood), loss), root)

    def build_interval_calls(n):
        model = fd.binomial(n, fd.Interval(0, "1/2"))
        return build_calls(fd.Problem(model, fd.squared_error()), root)

    with tempfile.TemporaryDirectory() as root:
        yield from measure_growth("Growth of commands", build_finite_calls, SHAPE, "{}×{}×{}")
        group = "Growth of commands, squared error on [0, 1/2]"
        yield from measure_growth(group, build_interval_calls, (10,), "n = {}")
