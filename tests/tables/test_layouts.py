"""Each layout of one problem gives that problem from every source, or a specific error."""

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
    LOSS,
    load_problem,
    load_tables,
    read_frame,
)

SOURCES = [*FILE_FORMATS, "frame"]
COUNTS = {"normalize": True}

LIKELIHOODS = {
    "wide": LIKELIHOOD,
    "label column": "state,pass,fail\ngood,0.8,0.2\nbad,0.3,0.7",
    "trailing label column": "pass,fail,lot\n0.8,0.2,good\n0.3,0.7,bad",
    "R row numbers": '"","state","pass","fail"\n"1","good",0.8,0.2\n"2","bad",0.3,0.7',
    "pandas row numbers": ",lot,pass,fail\n0,good,0.8,0.2\n1,bad,0.3,0.7",
    "id column": "id,lot,pass,fail\n17,good,0.8,0.2\n4,bad,0.3,0.7",
    "long": "state,outcome,p\ngood,pass,0.8\ngood,fail,0.2\nbad,pass,0.3\nbad,fail,0.7",
    "long, outcome first": "a,b,c\npass,good,0.8\npass,bad,0.3\nfail,good,0.2\nfail,bad,0.7",
    "transposed": ",good,bad\npass,0.8,0.3\nfail,0.2,0.7",
    "total column": ",pass,fail,Kokku\ngood,0.8,0.2,1\nbad,0.3,0.7,1",
    "transposed with totals": ",good,bad\npass,0.8,0.3\nfail,0.2,0.7\nKokku,1,1",
    "prior column": ",Prior,pass,fail\ngood,0.85,0.8,0.2\nbad,0.15,0.3,0.7",
    "title and note": "Inspection,,\n,,\n" + LIKELIHOOD + ",,\nFrom the 2024 audit,,",
}
COUNT_TABLES = {
    "margins": "actual,pass,fail,All\ngood,32,8,40\nbad,3,7,10\nAll,35,15,50",
    "margins in Estonian": ",pass,fail,Kokku\ngood,32,8,40\nbad,3,7,10\nKokku,35,15,50",
    "leading margins": ",Total,pass,fail\nTotal,50,35,15\ngood,40,32,8\nbad,10,3,7",
    "unlabelled margins": "n=50,pass,fail,\ngood,32,8,40\nbad,3,7,10\n,35,15,",
    "merged total": ",,Predicted,,\n,,pass,fail,Total\nActual,good,32,8,40\n,bad,3,7,10\n"
    "Total,,35,15,50",
    "title with a comma": "Test results, by state,\n,,\n,pass,fail\ngood,32,8\nbad,3,7",
    "total row": ",pass,fail\ngood,32,8\nbad,3,7\nGrand Total,35,15",
    "pivot table": "Count of id,Column Labels,,\nRow Labels,pass,fail,Grand Total\n"
    "good,32,8,40\nbad,3,7,10\nGrand Total,35,15,50",
    "split corner": "Predicted \\ Actual,good,bad\npass,32,3\nfail,8,7",
    "merged axis names": ",,Actual,\n,,good,bad\nPredicted,pass,32,3\n,fail,8,7",
    "repeated axis names": ",,Actual,Actual\n,,good,bad\nTest,pass,32,3\nTest,fail,8,7",
    "spanning heading": ",Reference,\nPrediction,good,bad\npass,32,3\nfail,8,7",
    "index name row": "actual,good,bad\npredicted,,\npass,32,3\nfail,8,7",
    "caret": '"","Prediction","Reference","Freq"\n"1","pass","good",32\n"2","fail","good",8\n'
    '"3","pass","bad",3\n"4","fail","bad",7',
}
LOSSES = {
    "transposed": ",good,bad\nship,0,5\nscrap,2,0",
    "long": "action,state,cost\nship,good,0\nship,bad,5\nscrap,good,2\nscrap,bad,0",
    "no row labels": "ship,scrap\n0,2\n5,0",
    "prior column": ",ship,scrap,Prevalence\ngood,0,2,0.85\nbad,5,0,0.15",
    "prior row": "Option,good,bad\nship,0,5\nscrap,2,0\nP(state),85%,15%",
    "total column": ",ship,scrap,Summe\ngood,0,2,2\nbad,5,0,5",
    "total row": ",ship,scrap\ngood,0,2\nbad,5,0\nKokku,5,2",
    "margins of means": "lot,ship,scrap,All\ngood,0,2,1\nbad,5,0,2.5\nAll,2.5,1,1.75",
    "expected values": ",good,bad,Expected cost\nship,0,5,1\nscrap,2,0,1.6\nProb,0.8,0.2,",
    "units": ",ship,scrap\n,(EUR),(EUR)\ngood,0,2\nbad,5,0",
    "accounting": ",ship,scrap\ngood, $ -   , $2.00 \nbad, $5.00 , $ -   ",
    "lost profit": "Lost profit,ship,scrap\ngood,0,2\nbad,5,0",
}


def assert_expected_problem(problem):
    assert (problem.parameters, problem.outcomes) == (["good", "bad"], ["pass", "fail"])
    assert get_likelihood_rows(problem) == EXPECTED_LIKELIHOOD
    assert (problem.actions, get_loss_rows(problem)) == (["ship", "scrap"], EXPECTED_LOSS)
    assert problem.exact


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", LIKELIHOODS)
def test_likelihood_layout(tmp_path, source, name):
    assert_expected_problem(load_problem(tmp_path, source, LIKELIHOODS[name], LOSS))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", COUNT_TABLES)
def test_count_layout_needs_no_loss_table(tmp_path, source, name):
    problem = load_problem(tmp_path, source, COUNT_TABLES[name], None, normalize=True)
    assert (problem.parameters, problem.outcomes) == (["good", "bad"], ["pass", "fail"])
    assert get_likelihood_rows(problem) == EXPECTED_LIKELIHOOD


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", LOSSES)
def test_loss_layout(tmp_path, source, name):
    assert_expected_problem(load_problem(tmp_path, source, LIKELIHOOD, LOSSES[name]))


@pytest.mark.parametrize(
    ("likelihood", "loss"),
    [
        (",good,bad\npass,32,3\nfail,8,7", LOSS),
        ("Var1,Var2,Freq\npass,good,32\nfail,good,8\npass,bad,3\nfail,bad,7", LOSS),
        (",pass,fail\ngood,32,8\nbad,3,7\nKokku,35,15", LOSS),
        ('"pass" "fail"\n"good" 32 8\n"bad" 3 7', LOSS),
        ("|  | pass | fail |\n|---|---|---|\n| good | 32 | 8 |\n| bad | 3 | 7 |", LOSS),
    ],
)
def test_loss_labels_resolve_counts(tmp_path, likelihood, loss):
    assert_expected_problem(load_tables(tmp_path, likelihood, loss, model=COUNTS).problem)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("corner", ["Predicted \\ Actual", "a \\ θ", "decision / true state"])
def test_corner_orients_loss_with_equal_labels(tmp_path, source, corner):
    problem = load_problem(tmp_path, source, LIKELIHOOD, f"{corner},good,bad\ngood,0,5\nbad,2,0")
    assert fd.bayes_rules(problem, "uniform").risk == F(19, 20)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "counts",
    [
        ",Actual good,Actual bad\nPredicted good,32,3\nPredicted bad,8,7",
        ",true_0,true_1\npred_0,32,3\npred_1,8,7",
        '"","Prediction","Reference","Freq"\n"1","0","0",32\n"2","1","0",8\n"3","0","1",3\n'
        '"4","1","1",7',
        "y_true,y_pred,n\n0,0,32\n0,1,8\n1,0,3\n1,1,7",
        "actual,0,1,All\n0,32,8,40\n1,3,7,10\nAll,35,15,50",
        ",0,1\n0,32,8\n1,3,7",
    ],
)
def test_confusion_matrix(tmp_path, source, counts):
    problem = load_problem(tmp_path, source, counts, None, normalize=True)
    assert fd.bayes_rules(problem, "uniform").risk == F(1, 4)
    assert fd.minimax(problem).value == F(3, 11)


@pytest.mark.parametrize(
    ("counts", "message", "remedy"),
    [
        ("0,1\n32,8\n3,7", "may be a header.*--header", {"header": True}),
        ("good,32,8\nbad,3,7", "may be a header.*--no-header", {"header": False}),
        ("predicted,a,b\na,32,3\nb,8,7", "--likelihood-parameters", {"parameters_in": "columns"}),
        ("u \\ v,a,b\na,32,8\nb,3,7", "'u' or 'v'", {"parameters_in": "rows"}),
        ("u,v,n\na,a,32\nb,a,8\na,b,3\nb,b,7", "'u' or 'v'", {"parameters_in": "columns"}),
        (",a,b,Kokku\na,32,8,40\nb,3,7,10", "--exclude 'Kokku'", {"exclude": ["Kokku"]}),
        (",a,b\na,32,8\nb,3,7\nKokku,35,15", "equals the sum", {"exclude": ["Kokku"]}),
        (",a,b,class.error\na,32,8,0.2\nb,3,7,0.3", "rates", {"exclude": ["class.error"]}),
        (",a,b\na,0.8,0.2\nb,0.3,0.7\nAll,0.7,0.3", "named as a total", {"exclude": ["All"]}),
        (",a,b,n\na,80%,20%,40\nb,30%,70%,10", "sum to 1 without it", {"exclude": ["n"]}),
        (",ill,well\npositive,32,3\nnegative,8,7", "orientation", {"parameters_in": "columns"}),
        (",a,b,remark\na,32,8,fine\nb,3,7,", "--exclude 'remark'", {"exclude": ["remark"]}),
    ],
)
def test_ambiguous_counts_name_a_working_option(tmp_path, counts, message, remedy):
    with pytest.raises(fd.InputError, match=message):
        load_tables(tmp_path, counts, None, model=COUNTS)
    problem = load_tables(tmp_path, counts, None, model=COUNTS | remedy).problem
    assert get_likelihood_rows(problem) == EXPECTED_LIKELIHOOD


def test_numeric_header_is_not_a_parameter(tmp_path):
    counts = "0,1,2\n8,1,1\n2,6,2\n0,3,7"
    with pytest.raises(fd.InputError, match="first row may be a header"):
        load_tables(tmp_path, counts, None, model=COUNTS)
    problem = load_tables(tmp_path, counts, None, model=COUNTS | {"header": True}).problem
    assert fd.bayes_rules(problem, "uniform").risk == F(3, 10)


def test_counts_error_names_normalize(tmp_path):
    counts = ",pass,fail\ngood,32,8\nbad,3,7"
    with pytest.raises(fd.InputError, match=r"sums to 40.*--normalize"):
        load_tables(tmp_path, counts, LOSS)
    assert_expected_problem(load_tables(tmp_path, counts, LOSS, model=COUNTS).problem)


def test_posterior_table_is_refused(tmp_path):
    with pytest.raises(fd.InputError, match="posterior probabilities"):
        load_tables(tmp_path, "Predicted \\ Actual,a,b\na,0.9,0.1\nb,0.4,0.6", None)


@pytest.mark.parametrize(
    ("loss", "label"),
    [
        (",ship,scrap,Osuus\ngood,0,2,0.85\nbad,5,0,0.15", "Osuus"),
        (",ship,scrap,prior\ngood,0,2,0.8\nbad,5,0,0.1", "prior"),
        ("state,year,ship,scrap\ngood,2024,0,2\nbad,2024,5,0", "year"),
        (",ship,scrap,Max\ngood,0,2,2\nbad,5,0,5", "Max"),
        (",good,bad\nship,0,5\nscrap,2,0\nAverage,1,2.5", "Average"),
    ],
)
def test_ambiguous_loss_line_is_refused_until_excluded(tmp_path, loss, label):
    with pytest.raises(fd.InputError, match=f"--exclude '{label}'"):
        load_tables(tmp_path, LIKELIHOOD, loss)
    assert_expected_problem(load_tables(tmp_path, LIKELIHOOD, loss, exclude=[label]).problem)


@pytest.mark.parametrize(
    "loss",
    [
        ",good,bad,abstain\ngood,0,1,1\nbad,1,0,1",
        ",ship,scrap,retest\ngood,0,2,0.5\nbad,5,0,0.5",
        ",keep,share\ngood,0,0.5\nbad,5,0.5",
        ",none,some,all\ngood,0,1,3\nbad,9,4,3",
        ",wait,partial,total\ngood,0,3,7\nbad,20,9,8",
    ],
)
def test_actions_that_resemble_summaries_are_kept(tmp_path, loss):
    actions = load_tables(tmp_path, LIKELIHOOD, loss).problem.actions
    assert actions == loss.split("\n")[0].split(",")[1:]


def test_listed_action_is_kept(tmp_path):
    loss, actions = ",a,b,Total\ngood,1,2,3\nbad,4,1,5", ["a", "b", "Total"]
    assert load_tables(tmp_path, LIKELIHOOD, loss, actions=actions).problem.actions == actions


def test_unknown_exclusion_is_refused(tmp_path):
    with pytest.raises(fd.InputError, match="no table has a row or a column 'Totl'"):
        load_tables(tmp_path, LIKELIHOOD, LOSS, exclude=["Totl"])


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("s,a,c\ngood,ship,0\ngood,scrap,2\nbad,ship,5", r"\('bad', 'scrap'\) occurs in 0"),
        ("s,a,c\ngood,ship,0\ngood,ship,2\nbad,ship,5", r"\('good', 'ship'\) occurs in 2"),
    ],
)
def test_long_loss_needs_each_pair_once(tmp_path, loss, message):
    with pytest.raises(fd.InputError, match=message):
        load_tables(tmp_path, LIKELIHOOD, loss)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("prefix", ["", ",0,1"], ids=["label column", "row numbers"])
def test_numeric_label_column(tmp_path, source, prefix):
    rows = ["theta,keep,swap", "0.25,0,3", "0.75,4,1"]
    if prefix:
        rows = [f"{number},{row}" for number, row in zip(prefix.split(","), rows, strict=True)]
    likelihood = "p,0,1\n0.25,0.75,0.25\n0.75,0.25,0.75"
    problem = load_problem(tmp_path, source, likelihood, "\n".join(rows))
    assert problem.actions == ["keep", "swap"]
    assert (fd.bayes_rules(problem, "uniform").risk, fd.minimax(problem).value) == (
        F(5, 4),
        F(3, 2),
    )


def test_frame_error_names_the_pandas_call():
    model, frame = fd.binomial(1, [0.25, 0.75]), read_frame("q,keep,swap\n0.25,0,3\n0.75,4,1")
    with pytest.raises(fd.InputError, match=r"df.set_index\('q'\)"):
        fd.Problem(model, frame)
    assert get_loss_rows(fd.Problem(model, frame.set_index("q"))) == [[0, 3], [4, 1]]


def test_frame_of_entries_is_aligned_by_position():
    frame = pd.DataFrame({"wait": [0, 1], "treat": [1, 0]})
    assert get_loss_rows(fd.Problem(fd.no_data(2), frame)) == [[0, 1], [1, 0]]


def test_pandas_aggregations():
    pairs = [("a", "x")] * 32 + [("a", "y")] * 8 + [("b", "x")] * 3 + [("b", "y")] * 7
    records = pd.DataFrame(pairs, columns=["actual", "predicted"])
    for frame in (
        pd.crosstab(records.actual, records.predicted, margins=True),
        pd.crosstab(records.predicted, records.actual, margins=True),
        pd.crosstab(records.predicted, records.actual, normalize="columns"),
        records.groupby(["predicted", "actual"]).size().to_frame("n"),
        records.value_counts().reset_index(),
    ):
        model = fd.Model(frame, normalize=True)
        assert [list(model.distribution(theta)) for theta in "ab"] == EXPECTED_LIKELIHOOD


def test_float32_frame_labels_are_not_widened():
    labels = pd.Index([0.1, 0.3], dtype="float32")
    model = fd.Model(pd.DataFrame([[0.8, 0.2], [0.3, 0.7]], index=labels, columns=labels))
    assert model.parameters == model.outcomes == [F(1, 10), F(3, 10)]


@pytest.mark.parametrize("index", [None, ["a", "b"]])
def test_counts_of_one_are_not_probabilities(index):
    model = fd.Model(pd.DataFrame({"x": [2, 3], "y": [1, 1]}, index=index), normalize=True)
    assert get_likelihood_rows(fd.Problem(model, fd.zero_one())) == [
        [F(2, 3), F(1, 3)],
        [F(3, 4), F(1, 4)],
    ]


def test_prior_column_is_added_to_the_uniform_prior(tmp_path):
    case = load_tables(tmp_path, LIKELIHOOD, LOSSES["prior column"])
    risks = {name: fd.bayes_rules(case.problem, prior).risk for name, prior in case.priors.items()}
    assert risks == {"Prevalence": F(113, 200), "uniform": F(19, 20)}
