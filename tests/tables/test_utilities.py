"""Utility tables, and cases without a model."""

from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.serialization.samples import get_loss_rows
from tests.tables.sources import FILE_FORMATS, LIKELIHOOD, LOSS, load_tables, read_frame

PAYOFFS = "ship,scrap\ngood,9,1\nbad,-6,1"


@pytest.mark.parametrize(
    "heading", ["Profit,", "Payoff ($),", "Gewinn,", "Net returns,", "Pay-off table,,\n,"]
)
def test_payoffs_are_not_minimised(tmp_path, heading):
    with pytest.raises(fd.InputError, match=r"names a utility.*--utility"):
        load_tables(tmp_path, LIKELIHOOD, heading + PAYOFFS)
    problem = load_tables(tmp_path, LIKELIHOOD, heading + PAYOFFS, role="utility").problem
    result = fd.bayes_rules(problem, "uniform")
    assert (result.risk, list(result.rule)) == (F(-63, 20), ["ship", "scrap"])


def test_costs_are_not_maximised(tmp_path):
    with pytest.raises(fd.InputError, match="corner cell 'Cost' names a loss"):
        load_tables(tmp_path, LIKELIHOOD, "Cost" + LOSS, role="utility")


def test_frame_of_payoffs():
    model, frame = fd.Model(read_frame(LIKELIHOOD)), read_frame("Profit," + PAYOFFS)
    with pytest.raises(fd.InputError, match="utility="):
        fd.Problem(model, frame)
    assert get_loss_rows(fd.Problem(model, utility=frame)) == [[-9, -1], [6, -1]]


@pytest.mark.parametrize("file_format", FILE_FORMATS)
@pytest.mark.parametrize(
    "table",
    [
        "Option,weak,strong\nsmall,3,4\nlarge,-2,9\nProb,0.6,0.4",
        ",weak,strong\nProbability (%),60,40\nsmall,3,4\nlarge,(2),9",
        ",weak,strong\nsmall,3,4\nlarge,-2,9\nTõenäosus,0.6,0.4",
        "state,p,small,large\nweak,0.6,3,-2\nstrong,0.4,4,9",
        ",State of nature,,\nDecision,weak,strong,EMV\nsmall,3,4,3.4\nlarge,-2,9,2.4\nProb,.6,.4,",
    ],
)
def test_payoff_table_alone(tmp_path, file_format, table):
    case = load_tables(tmp_path, None, table, file_format, role="utility")
    (prior,) = case.priors.values()
    result = fd.bayes_rules(case.problem, prior)
    assert case.problem.parameters == ["weak", "strong"]
    assert case.problem.actions == ["small", "large"]
    assert (result.risk, list(result.rule)) == (F(-17, 5), ["small"])


def test_payoff_table_without_evidence_needs_the_orientation(tmp_path):
    table = ",weak,strong\nsmall,3,4\nlarge,-2,9"
    with pytest.raises(fd.InputError, match="--loss-parameters"):
        load_tables(tmp_path, None, table, role="utility")
    case = load_tables(tmp_path, None, table, role="utility", parameters_in="columns")
    assert get_loss_rows(case.problem) == [[-3, 2], [-4, -9]]


def test_reading_is_described(tmp_path):
    table = "Plant size,,\nOption,weak,strong\nsmall,3,4\nlarge,-2,9\nProb,0.6,0.4"
    (reading,) = load_tables(tmp_path, None, table, role="utility").table_readings
    assert reading.format_summary() == (
        "table.csv is read as a utility to maximise, with Θ in the columns; "
        "the text 'Plant size' is left out; the row 'Prob' is a prior."
    )


@pytest.mark.parametrize(
    "section",
    [
        "parameters = ['a', 'b']\ntable = [[3, -2], [4, 9]]",
        "table = { a = [3, -2], b = [4, 9] }",
    ],
)
def test_inline_utility_without_model_is_inherited_by_variants(tmp_path, section):
    variant = "[variants.v.model]\nfamily = 'no_data'\nparameters = ['b', 'a']"
    (tmp_path / "case.toml").write_text(f"[utility]\n{section}\n{variant}")
    case = fd.load(tmp_path / "case.toml")
    assert get_loss_rows(case.problem) == [[-3, 2], [-4, -9]]
    assert get_loss_rows(case.variants["v"]) == [[-4, -9], [-3, 2]]
