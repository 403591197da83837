"""Labels are shown as typed, and control characters in them are escaped."""

import json

import pytest
from click.testing import CliRunner

import finitedecision as fd
from finitedecision.cli.main import main
from finitedecision.display.report import Report

PRESERVED = ["5\u00a0mg", "10\u202f%", "می\u200cروم", "👩\u200d🔬", "co\u00adop"]
CONTROLS = ["\x1b", "\x07", "\x9b", "\x08", "\u202e", "\u2066", "\r"]


def make_report(label):
    model = fd.Model([[0.8, 0.2], [0.3, 0.7]], [label, "bad"], [label, "fail"])
    problem = fd.Problem(model, [[0, 2], [5, 0]], [label, "scrap"])
    rule = [label, "scrap"]
    claims = [{"text": label, "rule": label, "admissible": True}]
    return Report(fd.Case(problem, {label: "uniform"}, {label: rule}, claims, title=label))


@pytest.mark.parametrize("label", [*PRESERVED, "no\ndose", "a\tb", "a\\nb", "a\x1b[2Jb"], ids=ascii)
def test_json_and_certificates_hold_exact_labels(label):
    report = make_report(label)
    data = json.loads(json.dumps(report.data()))
    assert data["problem"]["actions"] == data["rules"][label]["rule"] == [label, "scrap"]
    assert data["problem"]["loss"][label][label] == "0"
    certificate = report.certificates()["minimax"]
    assert certificate["problem"]["actions"] == [label, "scrap"]
    assert fd.verify(certificate)


@pytest.mark.parametrize("label", PRESERVED, ids=ascii)
def test_text_and_plots_show_label_as_typed(label):
    report = make_report(label)
    assert f"({label}, scrap)" in report.text()
    assert "\\u" not in report.text() and "\\x" not in report.text()
    assert fd.plot_risk_set(report.case.problem).get_xlabel() == f"Risk at θ = {label}"


@pytest.mark.parametrize("control", CONTROLS, ids=ascii)
def test_control_characters_are_not_emitted(control):
    report = make_report(f"a{control}b")
    problem = report.case.problem
    outputs = [report.text(), report.latex(include_figures=False)]
    outputs += [problem._repr_html_(), str(fd.check(report.case))]
    outputs += [fd.plot_risk_set(problem).get_xlabel(), str(fd.minimax(problem))]
    assert [output for output in outputs if control in output] == []


@pytest.mark.parametrize("controls", [CONTROLS[:4], CONTROLS[4:]], ids=ascii)
def test_control_characters_are_not_emitted_in_latex_figures(controls):
    source = make_report(f"a{''.join(controls)}b").latex()  # A longer label would be truncated.
    assert r"\begin{picture}" in source and set(controls).isdisjoint(source)


def test_command_keeps_no_break_space_and_line_break(tmp_path, monkeypatch, empty_html_figures):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lik.csv").write_text(",pass,fail\ngood,0.8,0.2\nbad,0.3,0.7\n")
    (tmp_path / "loss.csv").write_bytes(',5\u00a0mg,"no\ndose"\ngood,2,0\nbad,0,5\n'.encode())

    def run_report(*options):
        arguments = ["report", "--likelihood", "lik.csv", "--loss", "loss.csv", *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False).stdout

    assert json.loads(run_report("--json"))["problem"]["actions"] == ["5\u00a0mg", "no\ndose"]
    assert "(no dose, 5\u00a0mg)" in run_report()
    assert "(no dose, 5~mg)" in run_report("--latex").replace("\n", " ")
    run_report("--html", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<th>5\u00a0mg</th><th>no<br>dose</th>" in page
