import math
from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.serialization.samples import (
    LIKELIHOOD,
    LOSS,
    SCREENING,
    get_likelihood_rows,
    get_loss_rows,
)


@pytest.fixture
def load_tables(write_file):
    def load_tables(likelihood=LIKELIHOOD, loss=LOSS, extra_toml=""):
        write_file("a.csv", likelihood)
        write_file("b.csv", loss)
        text = f'model.likelihood = "a.csv"\nloss.table = "b.csv"\n{extra_toml}'
        return fd.load(write_file("case.toml", text))

    return load_tables


def map_lines(transform):
    return lambda text: "".join(transform(line) + "\n" for line in text.splitlines())


def use_decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


TRANSFORMS = {
    "clean": str,
    "byte-order mark": lambda t: "\ufeff" + t,
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "no final newline": str.strip,
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "declared delimiter": lambda t: "sep=;\n" + use_decimal_commas(t),
    "decimal commas": use_decimal_commas,
    "decimal commas and tabs": lambda t: use_decimal_commas(t).replace(";", "\t"),
    "decimal commas in quotes": map_lines(
        lambda r: '"' + use_decimal_commas(r).replace(";", '","') + '"'
    ),
    "percentages": lambda t: t.replace("0.9", "90%").replace("0.75", "75.0 %"),
    "fractions": lambda t: t.replace("0.25", "1/4").replace("1.5", "1 1/2"),
    "exponents": lambda t: t.replace("0.25", "2.50E-01"),
    "spaces": map_lines(lambda row: " " + row.replace(",", "\u00a0 ,  ") + " "),
    "empty rows": lambda t: "\n,,\n" + t.replace("\n", "\n\n,,\n"),
    "empty columns": map_lines(lambda row: "," + row.replace(",", ",,") + ",,"),
    "empty corner": lambda t: t.replace("θ", ""),
    "title": lambda t: "Screening\n" + t,
    "padded title": lambda t: "Screening,,\nspring term,,\n,,\n" + t,
    "title with a comma": lambda t: "Table 1, screening\n\n" + t,
    "title with many commas": lambda t: "Table 1, screening, spring, draft\n\n" + t,
    "title over the columns": lambda t: ",result,\n" + t,
    "year as a title": lambda t: "2024\n" + t,
    "title and decimal commas": lambda t: "Table 1, screening\n" + use_decimal_commas(t),
    "word over every column": lambda t: ",result,result\n" + t,
    "note below": lambda t: t + "\nSource: lecture 3, slide four\n# checked\n",
    "autocorrected fractions": lambda t: t.replace("0.25", "¼").replace("1.5", "1½"),
    "title beside empty columns": lambda t: "Screening\n" + map_lines(lambda r: ",," + r)(t),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_csv_dialects_and_layouts_give_same_problem(load_tables, load_text, name):
    problem = load_tables(TRANSFORMS[name](LIKELIHOOD), TRANSFORMS[name](LOSS)).problem
    assert get_likelihood_rows(problem) == [[F(9, 10), F(1, 10)], [F(1, 4), F(3, 4)]]
    assert str(problem) == str(load_text(SCREENING).problem)


def test_tables_are_aligned_by_label(load_tables):
    value = 'model.outcomes = ["pos", "neg"]\nloss.actions = ["wait", "treat"]'
    problem = load_tables(loss=",treat,wait\nill,2,10\nwell,1.5,0", extra_toml=value).problem
    assert get_loss_rows(problem) == [[0, F(3, 2)], [10, 2]]
    assert get_likelihood_rows(problem)[0] == [F(1, 10), F(9, 10)]


def test_numeric_labels_are_matched_by_value(load_tables):
    likelihood = "p;0;1\n0,25;0,75;0,25\n0,333333333333333;0,666666666666667;0,333333333333333"
    problem = load_tables(likelihood, "p,a\n1/3,inf\n25%,-1").problem
    assert tuple(problem.parameters) == (F(1, 4), F(1, 3))
    assert get_likelihood_rows(problem)[1] == [F(2, 3), F(1, 3)]
    assert get_loss_rows(problem) == [[-1], [math.inf]]


def test_labels_match_across_unicode_normal_forms(load_tables):
    problem = load_tables(",x\ncaf\u00e9,1", ",a\ncafe\u0301,2").problem
    assert get_loss_rows(problem) == [[2]]


@pytest.mark.parametrize("header", ["1/4,3/4", "0,decline", "0,Type-1", "2024-01-01,2024-01-02"])
def test_labels_resembling_numbers_or_dates_are_accepted(load_tables, header):
    problem = load_tables(loss=LOSS.replace("wait,treat", header)).problem
    assert problem.actions == header.split(",")


def test_unlabelled_tables_are_aligned_by_index(load_tables):
    problem = load_tables("0.9,0.1\n0.2,0.8", "0,1\n1,0").problem
    assert (problem.parameters, get_loss_rows(problem)) == ((0, 1), [[0, 1], [1, 0]])


def test_single_column_below_title_is_loaded(load_tables):
    problem = load_tables("No data\n,none\nwell,1\nill,1").problem
    assert (problem.outcomes, get_likelihood_rows(problem)) == (("none",), [[1], [1]])


@pytest.mark.parametrize(
    "prior",
    [
        "θ,weight\nill,10%\nwell,90%",
        ",ill,well\nπ,0.1,0.9",
        "0.9,0.1",
        "ill,0.1\nwell,0.9",
        "ill,well\n0.1,0.9",
    ],
)
def test_prior_is_loaded_from_table_file(load_tables, write_file, prior):
    write_file("p.csv", prior)
    assert list(load_tables(extra_toml='priors.p = "p.csv"').priors["p"]) == [F(9, 10), F(1, 10)]


@pytest.mark.parametrize(
    ("row", "values"),
    [
        ("1,250;0,5", [F(5, 4), F(1, 2)]),
        ("1.250;0.5", [F(5, 4), F(1, 2)]),
        ("1,234.5;1.234.567", [F(2469, 2), 1234567]),
        ("1\u202f234,5;−2", [F(2469, 2), -2]),
        ("-$1,200.5;($3)", [F(-2401, 2), -3]),
        ("–1½;2 €", [F(-3, 2), 2]),
        ("(2.5);(1,200.5)", [F(-5, 2), F(-2401, 2)]),
        ("33.3333333333333%;1e-400", [F(1, 3), F(1, 10**400)]),
    ],
)
def test_unambiguous_number_formats_are_parsed(load_tables, row, values):
    assert get_loss_rows(load_tables(loss=f";a;b\nwell;{row}\nill;0;0").problem)[0] == values


COINS = "coin,tails,heads\n0,1,0\n1,0.5,0.5\n"


@pytest.mark.parametrize(
    ("loss", "extra_toml"),
    [
        *((f"{corner},a,b\n0,0,3\n1,1,0", "") for corner in ("", "θ", "theta", "p", "Coin")),
        ("anything,5,6\n0,0,3\n1,1,0", ""),
        ("anything,a,b\n0,0,3\n1,1,0", 'loss.actions = ["a", "b"]'),
        ("0,3\n1,0", 'loss.actions = ["a", "b"]'),
        (",partial,total\n0,0,3\n1,1,0", ""),
    ],
)
def test_numeric_row_labels_are_distinguished_from_losses(load_tables, loss, extra_toml):
    assert get_loss_rows(load_tables(COINS, loss, extra_toml).problem) == [[0, 3], [1, 0]]


def test_first_column_matching_default_labels_is_ambiguous(write_file, load_text):
    write_file("b.csv", "0,0,1\n1,1,0")
    with pytest.raises(fd.InputError, match="no header, and its first column may be"):
        load_text('model.likelihood = [[1], [1]]\nloss.table = "b.csv"')


def test_reordered_variant_aligns_unlabelled_loss_file(load_tables):
    variant = "variants.v.model = { family = 'no_data', parameters = ['ill', 'well'] }"
    case = load_tables(loss="0,inf\n10,2", extra_toml=variant)
    assert get_loss_rows(case.variants["v"]) == [[10, 2], [0, math.inf]]


def test_counts_with_header_require_row_labels(load_tables):
    with pytest.raises(fd.InputError, match="the column 'low' may be the parameters' labels"):
        load_tables("low,middle,high\n3,4,5\n6,1,2", "0\n1", "model.normalize = true")


DATES = ["4-Jan", "Jan-04", "01. Apr", "1/4/2024", "2024-01-04", "04.01.2024", "01/04", "1月4日"]


@pytest.mark.parametrize(
    ("likelihood", "loss", "message"),
    [
        *(
            (LIKELIHOOD.replace("0.25", d), LOSS, "a.csv: row 'ill', column 'neg': .* date")
            for d in DATES
        ),
        ("p,a\n0,1\n2-Jan,1", LOSS, "the row label '2-Jan' is a date"),
        (LIKELIHOOD.replace("0.25", ""), LOSS, "row 'ill', column 'neg': the cell is empty"),
        (LIKELIHOOD.replace("0.75", ""), LOSS, "row 'ill', column 'pos': the cell is empty"),
        (LIKELIHOOD.replace(",0.1", ""), LOSS, "row 'well', column 'pos': the cell is empty"),
        (LIKELIHOOD.replace("0.9,0.1", ","), LOSS, "row 'well', column 'neg': the cell is empty"),
        (LIKELIHOOD.replace("pos", ""), LOSS, "the column after 'neg' has an empty cell"),
        (LIKELIHOOD.replace("ill", ""), LOSS, "the row after 'well' has an empty cell"),
        (LIKELIHOOD.replace("0.25", "0,25"), LOSS, "row 'ill' has 3 numbers"),
        (LIKELIHOOD.replace("0.25", "0.35"), LOSS, "row 'ill' of the likelihood sums to 11/10"),
        (LIKELIHOOD.replace("ill", "well"), LOSS, "'well' and 'well' collide"),
        (
            LIKELIHOOD,
            LOSS.replace("10", "#DIV/0!"),
            "b.csv: row 'ill', column 'wait': .* not a number",
        ),
        (LIKELIHOOD, LOSS.replace("10", '"1,000"'), "row 'ill', column 'wait': .* two ways"),
        (
            LIKELIHOOD,
            use_decimal_commas(LOSS).replace("10", "1.000"),
            "'ill', column 'wait': .* two ways",
        ),
        (LIKELIHOOD, ";a\nwell;1,250\nill;0", "row 'well', column 'a': .* two ways"),
        (LIKELIHOOD, ";a\nwell;1.250\nill;0", "row 'well', column 'a': .* two ways"),
        (LIKELIHOOD, "\ta\nwell\t1.250\nill\t1.234,5", "row 'well', column 'a': .* two ways"),
        (
            use_decimal_commas(LIKELIHOOD),
            "\ta\nwell\t1.250\nill\t0",
            "row 'well', column 'a': .* two ways",
        ),
        (";a\n500;1\n1.000;1", LOSS, "a row label: '1.000' is ambiguous"),
        (",a\n4-Jan,1\n2-Jan,1", LOSS, "the row label '4-Jan' is a date"),
        (LIKELIHOOD.replace("0.25", "45295"), LOSS, "row 'ill', column 'neg': '45295' is a date"),
        (COINS, "0,0,1\n1,1,0", "b.csv: .* no header, and its first column may be"),
        (COINS, "1,5,1\n0,1,0", "b.csv: .* no header, and its first column may be"),
        (COINS, "wait,treat\n0,1\n1,0", "the column 'wait' may be the parameters' labels"),
        ("0,1\n0.9,0.1\n0.2,0.8", "0,1\n0,5\n3,0", "a.csv: .* may be a header or probabilities"),
        ("1,0.9,0.1\n2,0.2,0.8", LOSS, "its first column is not an outcome"),
        (",a,b,c\nwell,1,0,0\nill,0,0,1\n\n" + LIKELIHOOD, LOSS, "each table a file of its own"),
        (LIKELIHOOD, LOSS.replace("ill", "il"), "unknown parameter 'il'; the nearest is 'ill'"),
        (LIKELIHOOD, ",a\nwell,1", "no entry for the parameter 'ill'"),
        ("well,0.9,0.1\nill,0.25,0.75", LOSS, "put a header of outcomes above it"),
        ("θ neg pos\nwell 0.9 0.1", LOSS, "commas, semicolons or tabs"),
        ("\n,,\n", LOSS, "the file is empty"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_invalid_table_error_names_location_and_cause(load_tables, likelihood, loss, message):
    with pytest.raises(fd.InputError, match=message):
        load_tables(likelihood, loss)
