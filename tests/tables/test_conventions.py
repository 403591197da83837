"""Tables in the conventions of textbooks, medical papers and spreadsheets."""

import io
from fractions import Fraction as F

import pandas as pd
import pytest

import finitedecision as fd
from tests.serialization.samples import get_likelihood_rows, get_loss_rows
from tests.tables.sources import (
    EXPECTED_LIKELIHOOD,
    EXPECTED_LOSS,
    FILE_FORMATS,
    LIKELIHOOD,
    load_problem,
    load_tables,
)

COUNTS = {"normalize": True}
PAYOFFS = "Option,weak,strong\nsmall,3,4\nlarge,-2,9"
NEGATED_PAYOFFS = [[-3, 2], [-4, -9]]
TRANSPOSED_COUNTS = ",a,b\na,32,3\nb,8,7"


@pytest.mark.parametrize("source", [*FILE_FORMATS, "frame"])
@pytest.mark.parametrize(
    "counts",
    [
        ",Biopsy,\nMRI,yes,no\nyes,32,3\nno,8,7",
        ",Reference,\nPrediction,0,1\n0,32,3\n1,8,7",
        "actual,False,True\nFalse,32,8\nTrue,3,7",
        "Count of id,Actual,\nRow Labels,a,b\na,32,3\nb,8,7",
        "Rows: predicted; columns: actual,,\n" + TRANSPOSED_COUNTS,
        TRANSPOSED_COUNTS + "\nNote: predicted class in rows and true class in columns,,",
        "lot,a,b,Kaikki\nx,80%,20%,100%\ny,30%,70%,100%\nKaikki,70%,30%,100%",
        "actual,predicted,n\na,a,32\n,b,8\nb,a,3\n,b,7",
    ],
)
def test_counts_are_oriented(tmp_path, source, counts):
    problem = load_problem(tmp_path, source, counts, None, normalize=True)
    assert get_likelihood_rows(problem) == EXPECTED_LIKELIHOOD


def test_frame_with_a_title_as_header_and_an_index():
    text = ",Reference,\nPrediction,0,1\n0,32,3\n1,8,7"
    model = fd.Model(pd.read_csv(io.StringIO(text), index_col=0), normalize=True)
    assert get_likelihood_rows(fd.Problem(model, fd.zero_one())) == EXPECTED_LIKELIHOOD


@pytest.mark.parametrize(
    ("counts", "message", "remedy"),
    [
        (",D+,D-\nT+,32,3\nT-,8,7", "'T' or 'D'", {"parameters_in": "columns"}),
        (",CT yes,CT no\nMRI yes,32,3\nMRI no,8,7", "'MRI' or 'CT'", {"parameters_in": "columns"}),
        (",CT,\nMRI,a,b\na,32,3\nb,8,7", "'MRI' or 'CT'", {"parameters_in": "columns"}),
        (",krank,gesund\npositiv,32,3\nnegativ,8,7", "orientation", {"parameters_in": "columns"}),
        (",sick,healthy\n+,32,3\n-,8,7", "orientation", {"parameters_in": "columns"}),
        (",Cancer,Clear\nhigh,32,3\nlow,8,7", "orientation", {"parameters_in": "columns"}),
        (",n,a,b\na,40,32,8\nb,10,3,7", "equals the sum.*--exclude 'n'", {"exclude": ["n"]}),
        (",a,b\na,32,8\nb,3,7\nc,0,0", "entries are 0.*--exclude 'c'", {"exclude": ["c"]}),
    ],
)
def test_ambiguous_counts_are_refused(tmp_path, counts, message, remedy):
    with pytest.raises(fd.InputError, match=message):
        load_tables(tmp_path, counts, None, model=COUNTS)
    problem = load_tables(tmp_path, counts, None, model=COUNTS | remedy).problem
    assert get_likelihood_rows(problem) == EXPECTED_LIKELIHOOD


def test_symmetric_channel_keeps_the_standard_layout(tmp_path):
    problem = load_tables(tmp_path, ",up,down\n+,0.9,0.1\n-,0.1,0.9", None).problem
    assert problem.parameters == ["+", "-"]


def test_margins_confirm_empty_counts(tmp_path):
    counts = ",a,b,Total\na,40,,40\nb,3,7,10\nTotal,43,7,50"
    problem = load_tables(tmp_path, counts, None, model=COUNTS).problem
    assert get_likelihood_rows(problem) == [[1, 0], EXPECTED_LIKELIHOOD[1]]
    with pytest.raises(fd.InputError, match="the cell is empty"):
        load_tables(tmp_path, counts.replace("a,40", "a,32"), None, model=COUNTS)


@pytest.mark.parametrize("source", ["csv", "frame"])
def test_observations_are_not_counts(tmp_path, source):
    with pytest.raises(fd.InputError, match="each row is one observation"):
        load_problem(tmp_path, source, "y_true,y_pred\n1,1\n1,0\n0,1", None, normalize=True)


@pytest.mark.parametrize("file_format", FILE_FORMATS)
@pytest.mark.parametrize(
    "table",
    [
        PAYOFFS + "\n,0.6,0.4",
        PAYOFFS + "\nChance (%),60,40",
        PAYOFFS + "\nShare (%),60,40",
        "Probability,0.6,0.4\n" + PAYOFFS,
        PAYOFFS.replace("weak,strong", "weak (0.6),strong (p = 40%)"),
        "Option,weak,strong,VME\nsmall,3,4,3.4\nlarge,-2,9,2.4\nProbabilité,0.6,0.4,",
    ],
)
def test_prior_of_a_payoff_table(tmp_path, file_format, table):
    case = load_tables(tmp_path, None, table, file_format, role="utility")
    (prior,) = case.priors.values()
    assert get_loss_rows(case.problem) == NEGATED_PAYOFFS
    assert fd.bayes_rules(case.problem, prior).risk == F(-17, 5)


@pytest.mark.parametrize(
    ("table", "label"),
    [
        ("Option,weak,strong,Laplace\nsmall,3,4,3.5\nlarge,-2,9,3.5", "Laplace"),
        ("Option,weak,strong,Hurwicz\nsmall,3,4,3.8\nlarge,-2,9,6.8", "Hurwicz"),
        ("Option,weak,strong,Mittelwert\nsmall,3,4,3.5\nlarge,-2,9,3.5", "Mittelwert"),
        ("Option,weak,strong,Risk\nsmall,3,4,1\nlarge,-2,9,5\nProb,0.6,0.4,", "Risk"),
        (PAYOFFS + "\nWith perfect information,3,9", "With perfect information"),
        (PAYOFFS + "\nP(s),0.6,0.5", "P(s)"),
        (PAYOFFS + "\nFrequency,30,20", "Frequency"),
    ],
)
def test_summary_of_payoffs_is_refused_until_excluded(tmp_path, table, label):
    with pytest.raises(fd.InputError, match="--exclude"):
        load_tables(tmp_path, None, table, role="utility")
    case = load_tables(tmp_path, None, table, role="utility", exclude=[label])
    assert get_loss_rows(case.problem) == NEGATED_PAYOFFS


@pytest.mark.parametrize(
    ("role", "table"),
    [
        ("utility", "Option,a,b\nstock,20%,-18%\nbond,10%,-2%\nOsuus,60%,40%"),
        ("loss", "Option,a,b\nsmall,3,4\nlarge,2,9\nOsuus,0.5,0.5"),
    ],
)
def test_unnamed_distribution_is_not_an_action(tmp_path, role, table):
    with pytest.raises(fd.InputError, match=r"sums to 1.*--exclude 'Osuus'"):
        load_tables(tmp_path, None, table, role=role)


def test_market_states_orient_a_cost_table(tmp_path):
    problem = load_tables(tmp_path, None, ",Boom,Recession\nbuy,0,5\nrent,2,0").problem
    assert (problem.actions, get_loss_rows(problem)) == (["buy", "rent"], EXPECTED_LOSS)


@pytest.mark.parametrize(
    "table",
    [
        "Annual return (%),,\n" + PAYOFFS,
        "Profit/loss,,\n" + PAYOFFS,
        "Rendement,,\n" + PAYOFFS,
        "P&L,,\n" + PAYOFFS,
        PAYOFFS + "\nNote: entries are profits,,",
        "Option,weak,strong\nProfit if small,3,4\nProfit if large,-2,9",
    ],
)
def test_text_around_payoffs_prevents_minimisation(tmp_path, table):
    with pytest.raises(fd.InputError, match="names a utility"):
        load_tables(tmp_path, None, table)
    case = load_tables(tmp_path, None, table, role="utility")
    assert get_loss_rows(case.problem) == NEGATED_PAYOFFS


def test_note_on_losses_does_not_reject_a_utility(tmp_path):
    case = load_tables(tmp_path, None, PAYOFFS + "\nNote: losses are negative,,", role="utility")
    assert get_loss_rows(case.problem) == NEGATED_PAYOFFS


@pytest.mark.parametrize("file_format", FILE_FORMATS)
@pytest.mark.parametrize(
    "amounts",
    [
        ("2.000 €", '"5.000,00 €"'),
        ("Rs. 2000", "5000円"),
        ('"2,000"', '"5,000.0"'),
    ],
)
def test_thousands_separators(tmp_path, file_format, amounts):
    loss = ",ship,scrap\ngood,0,{}\nbad,{},0".format(*amounts)
    problem = load_tables(tmp_path, LIKELIHOOD, loss, file_format).problem
    assert get_loss_rows(problem) == [[0, 2000], [5000, 0]]


def test_exclusion_is_not_suggested_if_no_cell_is_a_number(tmp_path):
    with pytest.raises(fd.InputError, match=r"is not a number$"):
        load_tables(tmp_path, ",a,b\nx,8 (80%),2 (20%)\ny,3 (30%),7 (70%)", None)


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
@pytest.mark.parametrize("amount", ["2.000 €", "R$ 2.000"])
def test_point_in_a_decimal_comma_currency_is_ambiguous(tmp_path, file_format, amount):
    with pytest.raises(fd.InputError, match="two ways"):
        load_tables(tmp_path, LIKELIHOOD, f",ship,scrap\ngood,0,{amount}\nbad,5,0", file_format)


def test_missing_label_does_not_join_the_previous_group(tmp_path):
    with pytest.raises(fd.InputError, match="empty cell for its label"):
        load_tables(tmp_path, "actual,test,n\na,x,1\na,y,2\nb,x,3\n,y,4", None, model=COUNTS)
