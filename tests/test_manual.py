"""The manual's reference tables agree with the code."""

import inspect
import pickle
import re
import tomllib
from pathlib import Path

import pytest

import finitedecision as fd
from finitedecision import limits
from tools.generate_support_matrix import (
    build_sample_problems,
    generate_page,
    select_sample_problem,
)

ROOT = Path(__file__).parent.parent
API_PAGE = (ROOT / "docs/api.md").read_text(encoding="utf-8")
PROBLEMS = build_sample_problems()


def read_table(page, first_heading):
    """Return the header and the rows of the table that starts with `first_heading`."""
    text = (ROOT / page).read_text(encoding="utf-8")
    [table] = re.findall(rf"^\| {first_heading} \|.*\n(?:\|.*\n)+", text, re.MULTILINE)
    header, _, *rows = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()
    )
    return header, rows


def read_attributes(first_heading):
    """Return the documented attribute names, by the name in the first column."""
    attributes, name = {}, None
    for cell, names, _ in read_table("docs/api.md", first_heading)[1]:
        name = cell.strip("`") or name
        attributes.setdefault(name, []).extend(re.findall(r"`\.(\w+)", names))
    return attributes


def call_question(name, kind):
    problem = select_sample_problem(name, kind)
    rule = fd.linear_rule("1/2", 1) if kind == "Conjugate" else ["1/4", "3/4"]
    if (name, kind) == ("supporting_priors", "Polynomial"):
        rule = [0, 1]  # Its priors have finitely many vertices.
    arguments = {
        **dict.fromkeys(["model", "problem"], problem),
        **dict.fromkeys(["a", "b"], problem if name in ("blackwell", "deficiency") else rule),
        "rule": rule,
        "prior": fd.Gamma(2, rate=1) if kind == "Conjugate" else "uniform",
        "x": 1,
        "action": "1/4",
        "start": {"1/4": 1},
        "end": {"3/4": 1},
        "statistic": [0, 1],
        "null": "1/4",
        "alternative": "3/4",
        "alpha": "1/8",
        "intervals": [(0, "1/2"), ("1/2", 1)],
        "table": [[1, 2], [3, 4]],
        "case": fd.Case(problem),
        "certificate": {},
        "claim": lambda problem, prior: False,
    }
    function = getattr(fd, name)
    parameters = inspect.signature(function).parameters.values()
    options = {"rules": [rule]} if name in ("risk_table", "dominance_graph") else {}
    return function(*(arguments[p.name] for p in parameters if p.default is p.empty), **options)


RESULT_ATTRIBUTES = read_attributes("Result of")
(_, *KINDS), _MATRIX_ROWS = read_table("docs/api.md", "Question")
SUPPORT = {name.strip("`"): dict(zip(KINDS, row, strict=True)) for name, *row in _MATRIX_ROWS}
SUPPORT["dominates"] = SUPPORT["compare"]


def test_support_matrix_is_current():
    assert generate_page() == API_PAGE, "run tools/generate_support_matrix.py"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", SUPPORT)
def test_question_has_its_documented_support_and_attributes(name, kind):
    if SUPPORT[name][kind] == "no":
        with pytest.raises(fd.UnsupportedError, match=r"cannot decide .*: \w+"):
            call_question(name, kind)
        return
    result = call_question(name, kind)
    assert result is not None
    if name in RESULT_ATTRIBUTES:
        expected = [*RESULT_ATTRIBUTES[name], "exact", "tolerance", "hangs_on_tolerance"]
        assert [attribute for attribute in expected if not hasattr(result, attribute)] == []
        assert {cls.__name__ for cls in type(result).__mro__} & set(fd.__all__) - {"Result"}
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize("name", sorted(RESULT_ATTRIBUTES.keys() - SUPPORT.keys()))
def test_other_result_has_its_documented_attributes(name):
    result = call_question(name, "Table")
    assert [key for key in RESULT_ATTRIBUTES[name] if not hasattr(result, key)] == []


def test_each_type_has_its_documented_attributes():
    problem, curve = PROBLEMS["Table"], call_question("risk", "Polynomial")
    values = [
        *(problem, problem.rule(["1/4", "3/4"]), fd.linear_rule(1), call_question("risk", "Table")),
        *(fd.Distribution([1]), fd.Interval(0, 1), fd.Polynomial([1]), fd.Case(problem)),
        *(problem.model, curve, curve.where(1), fd.Polynomial([-2, 0, 1]).roots()[0]),
        fd.posterior(fd.binomial(1, fd.Interval(0, "1/2")), "uniform", 1),
    ]
    for name, attributes in read_attributes("Type").items():
        value = next(value for value in values if isinstance(value, getattr(fd, name)))
        assert attributes and [key for key in attributes if not hasattr(value, key)] == []


def test_limits_table_matches_the_limits_module():
    _, rows = read_table("docs/limits.md", "Name")
    assert {name.strip("`"): limit for name, limit, _ in rows} == {
        name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()
    }


def test_api_page_names_every_export():
    assert set(fd.__all__) - set(re.findall(r"`(\w+)[`(]", API_PAGE)) == set()


def test_api_page_has_the_signature_of_every_function():
    def format_signature(name):
        signature = inspect.signature(getattr(fd, name))
        parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        return str(inspect.Signature(parameters)).replace("'", '"')

    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", API_PAGE, re.MULTILINE))
    documented = dict(re.findall(r"`(\w+)(\(.*?\))`", first_cells))
    functions = {name for name in fd.__all__ if inspect.isfunction(getattr(fd, name))}
    assert documented == {name: format_signature(name) for name in functions | set(documented)}


def test_package_table_matches_the_import_contract():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    _, rows = read_table("docs/contributing.md", "Part")
    documented = [set(re.findall(r"`(\w+)", parts)) for parts, _ in rows]
    assert documented == [set(layer.split(" | ")) for layer in layers if layer != "__main__"]


def test_readme_links_to_every_page():
    _, rows = read_table("README.md", "Page")
    linked = {ROOT / re.search(r"\((.*)\)", page)[1] for page, _ in rows}
    assert set(ROOT.glob("docs/*.md")) - linked == set()
