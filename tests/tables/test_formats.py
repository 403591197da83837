"""Encodings, quoting, number formats and workbooks."""

import datetime
import io
import zipfile
from fractions import Fraction as F

import numpy as np
import openpyxl
import pytest

import finitedecision as fd
from finitedecision import limits
from finitedecision.serialization.reading import decode_case
from tests.serialization.samples import get_likelihood_rows, get_loss_rows
from tests.tables.sources import (
    EXPECTED_LIKELIHOOD,
    EXPECTED_LOSS,
    FILE_FORMATS,
    LIKELIHOOD,
    LOSS,
    load_tables,
    write_workbook,
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding(tmp_path, encoding):
    loss = ";expédier;jeter\r\ngood;0;2 €\r\nbad;5 €;0\r\n".encode(encoding)
    problem = load_tables(tmp_path, LIKELIHOOD, loss).problem
    assert (problem.actions, get_loss_rows(problem)) == (["expédier", "jeter"], EXPECTED_LOSS)


@pytest.mark.parametrize("options", [{}, {"delimiter": ","}, {"delimiter": ",", "header": "a,b"}])
def test_savetxt_output(tmp_path, options):
    output = io.BytesIO()
    np.savetxt(output, [[0.8, 0.2], [0.3, 0.7]], **options)
    problem = load_tables(tmp_path, output.getvalue(), LOSS).problem
    assert (problem.parameters, get_likelihood_rows(problem)) == (
        ["good", "bad"],
        EXPECTED_LIKELIHOOD,
    )
    assert fd.bayes_rules(problem, "uniform").risk == F(19, 20)


@pytest.mark.parametrize(
    "loss",
    [
        ',ship,scrap\ngood,$0 ,"$2,000 "\nbad,"$5,000 ",$0 ',
        ',ship,scrap\ngood,£0,"£2,000.00" \nbad,"£5,000",0',
        ";ship;scrap\ngood;- €;2.000 €\nbad;5.000 €;0 €",
        ";ship;scrap\ngood;CHF 0;CHF 2'000\nbad;CHF 5'000.00;0",
    ],
)
def test_currency_amounts(tmp_path, loss):
    assert get_loss_rows(load_tables(tmp_path, LIKELIHOOD, loss).problem) == [[0, 2000], [5000, 0]]


@pytest.mark.parametrize(
    ("loss", "line"),
    [
        (LOSS.replace("2", '"2"5'), 2),
        (LOSS.replace("5", '"5'), 3),
        (LOSS.replace("good", '"good'), 2),
        ("sep=,\n" + LOSS.replace("2", '"2" 5'), 3),
        ('sep="\n' + LOSS, 1),
    ],
)
def test_invalid_quoting_error_names_its_line(tmp_path, loss, line):
    with pytest.raises(fd.InputError, match=f"table.csv: line {line}: .*quote"):
        load_tables(tmp_path, LIKELIHOOD, loss)


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_labels_are_preserved_verbatim(tmp_path, file_format):
    labels = ["5\u00a0mg", "no\ndose", "a\u200db", 'say "no" ,then']
    header = ",".join('"' + label.replace('"', '""') + '"' for label in labels)
    loss = f",{header}\ngood,1,2,3,4\nbad,4,3,2,1"
    assert list(load_tables(tmp_path, LIKELIHOOD, loss, file_format).problem.actions) == labels


def load_workbook_loss(directory, **options):
    return decode_case({"loss": {"table": "book.xlsx", **options}}, directory).problem


def test_sheet_selection(tmp_path):
    sheets = {"About": "Draft", "2023": LOSS.replace("5", "4"), "2024": LOSS}
    write_workbook(tmp_path / "book.xlsx", sheets)
    with pytest.raises(fd.InputError, match=r"'2023', '2024' all contain numbers.*--sheet"):
        load_workbook_loss(tmp_path)
    with pytest.raises(fd.InputError, match="there is no sheet '2025'"):
        load_workbook_loss(tmp_path, sheet="2025")
    assert get_loss_rows(load_workbook_loss(tmp_path, sheet="2024")) == EXPECTED_LOSS


def test_sheets_named_for_their_roles(tmp_path):
    write_workbook(tmp_path / "book.xlsx", {"Costs": LOSS, "Likelihood": LIKELIHOOD})
    data = {"model": {"likelihood": "book.xlsx"}, "loss": {"table": "book.xlsx"}}
    assert fd.bayes_rules(decode_case(data, tmp_path).problem, "uniform").risk == F(19, 20)


@pytest.mark.parametrize(
    ("reference", "value", "message"),
    [
        ("C2", "#DIV/0!", "column 'scrap': '#DIV/0!' is not a number"),
        ("C2", "=1+1", "column 'scrap': the cell is empty"),
        ("C2", True, "'TRUE' is not a number"),
        ("C2", datetime.date(2024, 1, 2), "'2024-01-02' is a date"),
        ("CV900000", 1, "cells in the used ranges: 90,000,000 is past the limit"),
    ],
)
def test_invalid_workbook_cell(tmp_path, reference, value, message):
    write_workbook(tmp_path / "book.xlsx", {"Sheet1": LOSS})
    workbook = openpyxl.load_workbook(tmp_path / "book.xlsx")
    workbook.active[reference] = value
    workbook.save(tmp_path / "book.xlsx")
    with pytest.raises(fd.InputError, match=message):
        load_workbook_loss(tmp_path)


def test_formatted_empty_cell_does_not_extend_the_used_range(tmp_path):
    write_workbook(tmp_path / "book.xlsx", {"Sheet1": LOSS})
    workbook = openpyxl.load_workbook(tmp_path / "book.xlsx")
    workbook.active["XFD1048576"].number_format = "0.00"
    workbook.save(tmp_path / "book.xlsx")
    assert get_loss_rows(load_workbook_loss(tmp_path)) == EXPECTED_LOSS


def test_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    with pytest.raises(fd.LimitError, match="decompressed bytes"):
        load_workbook_loss(tmp_path)


def test_text_file_with_workbook_suffix_is_refused(tmp_path):
    (tmp_path / "book.xlsx").write_text(LOSS)
    with pytest.raises(fd.InputError, match=r"not a readable \.xlsx workbook"):
        load_workbook_loss(tmp_path)


def test_workbook_with_missing_bytes_is_refused(tmp_path):
    write_workbook(path := tmp_path / "book.xlsx", {"Sheet1": LOSS})
    path.write_bytes(path.read_bytes()[3:])
    with pytest.raises(fd.InputError, match=r"not a readable \.xlsx workbook"):
        load_workbook_loss(tmp_path)


def test_numeric_label_may_exceed_the_digit_limit_of_str(tmp_path):
    counts = ",pass,fail\n1e5000,8,2\n0,3,7\n"
    case = load_tables(tmp_path, counts, None, model={"normalize": True})
    assert case.problem.parameters == [10**5000, 0]
    assert load_tables(tmp_path, None, ",a,b\n1e5000,8,2\n0,3,7\n").problem.parameters == [
        10**5000,
        0,
    ]


def test_excluding_every_column_of_entries_is_refused(tmp_path):
    counts = "Row Labels,pass,fail,Total\ngood,32,8,40\nbad,3,7,10\nTotal,35,15,50\n"
    options = {"normalize": True, "exclude": ["pass", "fail"]}
    with pytest.raises(fd.InputError, match="no columns of entries"):
        load_tables(tmp_path, counts, None, model=options)
