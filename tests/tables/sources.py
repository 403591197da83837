"""Helpers that present one table as a CSV file, a TSV file, a workbook or a DataFrame."""

import csv
import io
from fractions import Fraction

import openpyxl
import pandas as pd

import finitedecision as fd
from finitedecision.serialization.reading import decode_case

FILE_FORMATS = ["csv", "tsv", "xlsx"]
LIKELIHOOD = ",pass,fail\ngood,0.8,0.2\nbad,0.3,0.7\n"
LOSS = ",ship,scrap\ngood,0,2\nbad,5,0\n"
EXPECTED_LIKELIHOOD = [[Fraction(4, 5), Fraction(1, 5)], [Fraction(3, 10), Fraction(7, 10)]]
EXPECTED_LOSS = [[0, 2], [5, 0]]


def convert_cell(text):
    try:
        return float(text)
    except ValueError:
        return text or None


def write_workbook(path, sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, text in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in csv.reader(io.StringIO(text)):
            sheet.append([convert_cell(cell) for cell in row])
    workbook.save(path)


def write_table(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif path.suffix == ".xlsx":
        write_workbook(path, {"Sheet1": content})
    elif path.suffix == ".tsv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(csv.reader(io.StringIO(content)))
    else:
        path.write_text(content, encoding="utf-8")
    return path.name


def load_tables(directory, likelihood, loss, file_format="csv", role="loss", model=(), **options):
    """Load a case. Without `loss` it has 0-1 loss; `options` are the keys of the loss."""
    data = {role: {"kind": "zero_one"}}
    if likelihood is not None:
        name = write_table(directory / f"likelihood.{file_format}", likelihood)
        data["model"] = {"likelihood": name, **dict(model)}
    if loss is not None:
        data[role] = {"table": write_table(directory / f"table.{file_format}", loss), **options}
    return decode_case(data, directory)


def read_frame(text):
    return pd.read_csv(io.StringIO(text))


def load_problem(directory, source, likelihood, loss, normalize=False):
    """Return the problem from files of the format `source`, or from DataFrames."""
    if source != "frame":
        model = {"normalize": normalize}
        return load_tables(directory, likelihood, loss, source, model=model).problem
    model = fd.Model(read_frame(likelihood), normalize=normalize)
    return fd.Problem(model, fd.zero_one() if loss is None else read_frame(loss))
