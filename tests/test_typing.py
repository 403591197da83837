"""A user's script gets precise types from the documented names."""

import re
from pathlib import Path

from mypy import api

from tests.test_manual import RESULT_ATTRIBUTES, read_attributes

ROOT = Path(__file__).parent.parent
SETUP = """
from fractions import Fraction
from typing import assert_type

import finitedecision as fd

model = fd.binomial(2, fd.grid(0, 1, 3))
problem = fd.Problem(model, fd.squared_error(), actions=[0, "1/2", 1])
table = fd.Problem(fd.Model([[0.5, "1/2"]]), lambda theta, action: theta != action, [0, 1])
interval = fd.Problem(fd.binomial(2), fd.squared_error(lambda theta: 1 - theta))
rule = [0, "1/2", 1]
assert_type(problem.model, fd.Model)
assert_type(fd.risk(problem, rule), fd.Vector)
assert_type(fd.risk(interval, lambda x: x / 2), fd.PiecewisePolynomial)
assert_type(fd.posterior(model, "uniform", 1), fd.Distribution)
assert_type(fd.posterior(interval.model, fd.Beta(1, 1), 1), fd.Beta)
region: fd.Region = interval.parameters
assert_type(problem.rule(rule), fd.Rule)
assert_type(fd.admissibility(table, [0, 1], among="nonrandomized").admissible, bool)
print(float(fd.risk(problem, rule)[0] + 1), fd.minimax(problem).value < Fraction(1, 2))
print(fd.compare(problem, rule, rule).risks[0][0], len(problem.parameters), len(problem.outcomes))
print(fd.compare(interval, rule, rule).better_at.intervals, fd.minimax(interval).rule)
"""
ARGUMENTS = {
    "bayes_rules absolute_continuity value_of_information": 'problem, {0: "1/2", 1: 0.5}',
    "equal_almost_surely compare dominates": "problem, rule, rule",
    "supporting_priors admissibility is_sufficient compute_worst_risk": "problem, rule",
    "bayes_path": 'problem, "uniform", [1, 0, 0]',
    "minimax risk_table risk_set minimal_sufficient is_complete unbiased_estimators": "problem",
    "most_powerful_test": 'model, 0, ["1/2", 1], 0.05',
    "minimize_risk": "problem, constraints=[fd.RiskConstraint(problem, 1)]",
    "compute_unconditional_p_value": "[[1, 2], [3, 4]]",
    "compute_coverage": "interval, [(0, 1)] * 3",
    "blackwell deficiency": "model, problem",
    "check": "fd.Case(problem)",
    "verify": "fd.minimax(problem).certificate()",
    "find_counterexample": "lambda problem, prior: fd.bayes_rules(problem, prior).unique",
}
INVALID_LINES = [
    "problem.model.no_such_attribute",
    "problem.paramters",
    'fd.admissibility(problem, rule, among="pure")',
    "fd.risk(problem, rule).maximum()",
]


def test_documented_attributes_type_check_and_misspelt_ones_do_not(tmp_path, monkeypatch):
    calls = {
        name: f"fd.{name}({text})" for names, text in ARGUMENTS.items() for name in names.split()
    }
    lines, invalid_lines = SETUP.splitlines(), list(INVALID_LINES)
    for name, attributes in RESULT_ATTRIBUTES.items():
        lines += [f"print({calls[name]}.{attribute})" for attribute in attributes]
        invalid_lines.append(f"{calls[name]}.no_such_attribute")
    for name, attributes in read_attributes("Type").items():
        lines.append(f"def use_{name}(value: fd.{name}) -> None:")
        lines += [f"    print(value.{attribute})" for attribute in attributes]
    script = tmp_path / "script.py"
    script.write_text("\n".join(lines + invalid_lines), encoding="utf-8")
    monkeypatch.chdir(ROOT)
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={tmp_path / 'cache'}"]
    output, _, _ = api.run([*options, str(script)])
    error_lines = set(map(int, re.findall(r"script.py:(\d+): error", output)))
    assert error_lines == set(range(len(lines) + 1, len(lines) + len(invalid_lines) + 1)), output
