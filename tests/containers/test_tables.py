import sys
from fractions import Fraction

import pytest

import finitedecision as fd
from finitedecision.containers.tables import Table
from tests.display.samples import (
    load_example_case,
    make_screening_problem,
)


def test_large_table_computes_only_visible_cells():
    computed_cells = set()
    table = Table("", range(10**6), range(10**6), lambda i, j: computed_cells.add((i, j)) or i + j)
    assert "1,000,000 × 1,000,000" in str(table) and "1999998" in table._repr_html_()
    assert len(computed_cells) < 200


def test_long_label_is_truncated_in_display_but_not_in_export():
    label = "start" + "x" * 10_000 + "end"
    table = Table("", [label], [label], lambda i, j: 1)
    assert max(map(len, str(table).splitlines())) <= 100 and len(table._repr_html_()) < 1000
    assert label in table.to_latex() and table.to_pandas().loc[label, label] == 1


def test_to_pandas_preserves_numeric_types():
    case = load_example_case()
    assert case.problem.model.to_pandas().loc[Fraction(1, 2), 2] == Fraction(3, 8)
    risks = fd.bayes_rules(case.problem, case.priors["ends"]).to_pandas()
    assert risks.loc[0, Fraction(1, 2)] == Fraction(1, 4) and risks.loc[2].isna().all()
    assert fd.binomial(1, [0.25], exact=False).to_pandas().dtypes.tolist() == [float, float]


def test_rule_table_contains_actions():
    assert load_example_case().rules["proportion"].to_pandas().iloc[:, 0].tolist() == list(
        fd.grid(0, 1, 5)
    )
    rule = make_screening_problem().rule(["wait", {"wait": "1/3", "treat": "2/3"}, "treat"])
    assert rule.to_pandas().iloc[1, 0] == {"wait": Fraction(1, 3), "treat": Fraction(2, 3)}


def test_missing_pandas_error_gives_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(fd.FiniteDecisionError, match="pip install pandas"):
        make_screening_problem().to_pandas()


def test_table_within_line_width_is_not_split():
    tenths = fd.grid(0, 1, 11)
    problem = fd.Problem(fd.no_data(tenths), fd.squared_error(), tenths)
    assert str(problem).count("θ \\ a") == 1
    assert max(map(len, str(problem).splitlines())) <= 100
