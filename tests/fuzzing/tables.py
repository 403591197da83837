"""Fuzz target: mutated table layouts, as delimited text, workbooks and DataFrames."""

import csv
import io
import zipfile

import openpyxl
import pandas as pd

import finitedecision as fd
from finitedecision.serialization.reading import decode_case
from tests.fuzzing.mutators import mutate_bytes
from tests.tables.sources import convert_cell
from tests.tables.test_layouts import COUNT_TABLES, LIKELIHOODS, LOSSES

CELLS = [
    *("", "", " ", "0", "1", "-1", "0.5", "0,5", "1/2", "1/0", "0/0", "½", "1 1/2", "50%", "%"),
    *("inf", "-inf", "nan", "NA", "1e308", "1e-400", "1e9999", "1e99999999", "9" * 5000, "٣", "²"),
    *("1,250", "1.250", "1,234.5", "(60)", "$ -", "2.000 €", "-0", "0.333333333333333", "1_0"),
    *("2-Jan", "2024-01-02", "#DIV/0!", "=A1", "TRUE", "(0, 1)", "(" * 30, "good (0.6)", "(1/0)"),
    *("Total", "All", "Prob", "prior", "P(θ)", "θ", "Mean", "Max", "Expected cost", "Profit"),
    *("Actual", "Predicted \\ Actual", "Rows: predicted", "true_0", "pred_0", "Unnamed: 0"),
    *("good", "bad", "pass", "fail", "ship", "é", "e\u0301", "\u202e", "a\nb", '"', "(EUR)"),
]
TEXT_TOKENS = [*CELLS, *',;\t|"\n\r\0 #', "\ufeff", "sep=;\n", "sep=\\\n", "|---|"]
XML_TOKENS = ["<", '"', "9999999", "XFD", "-1", "NaN", "1e999", "&#0;", "<row>", '<c t="s">']
OPTIONS = {
    "parameters_in": ["rows", "columns"],
    "header": [True, False],
    "exclude": [["Total"], ["good"], ["pass", "fail"], [0]],
}


def mutate_grid(random, rows):
    """Apply one operation to a row, or to a column of the rectangular part."""
    if random.random() < 0.3:
        columns = mutate_grid(random, [list(column) for column in zip(*rows, strict=False)])
        return [list(row) for row in zip(*columns, strict=False)]
    rows = [list(row) or [""] for row in rows] or [[""]]
    index = random.randrange(len(rows))
    row = rows[index]
    match random.choice(["cell"] * 5 + ["delete", "repeat", "insert", "move", "fill", "transpose"]):
        case "cell":
            row[random.randrange(len(row))] = random.choice(CELLS)
        case "delete":
            del rows[index]
        case "repeat":
            count = min(random.choice([1, 1, 2, 300]), 100_000 // sum(map(len, rows)))
            rows[index:index] = [[f"{row[0]}{i}", *row[1:]] for i in range(count)]
        case "insert":
            rows.insert(index + random.randint(0, 1), random.choices(CELLS, k=len(row)))
        case "move":
            rows.insert(random.randrange(len(rows)), rows.pop(index))
        case "fill":
            row[1:] = [random.choice(CELLS)] * len(row[1:])
        case "transpose":
            return [list(column) for column in zip(*rows, strict=False)]
    return rows


def encode_workbook(random, rows):
    """Return an .xlsx file, in which one XML member may be corrupted."""
    workbook, original, output = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows[:100]:
        workbook.active.append([convert_cell(cell) for cell in row[:100]])
    workbook.save(original)
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(output, "w") as archive:
        names = [name for name in source.namelist() if not name.startswith("docProps")]
        corrupted_name = random.choice([*names, *["xl/worksheets/sheet1.xml", None] * 6])
        for name in names:
            content = source.read(name)
            if name == corrupted_name:
                content = mutate_bytes(random, content, XML_TOKENS)
            archive.writestr(zipfile.ZipInfo(name), content)
    return output.getvalue()


def generate_table(random, layouts, source):
    rows = list(csv.reader(io.StringIO(random.choice(list(layouts.values())))))
    for _ in range(random.choice([0, 0, 1, 1, 2, 4])):
        rows = mutate_grid(random, rows)
    if source == "frame":
        return rows
    if source == "xlsx":
        content = encode_workbook(random, rows)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=random.choice(",,,;\t| ")).writerows(rows)
        content = text.getvalue().encode(random.choice(["utf-8"] * 8 + ["utf-16", "utf-8-sig"]))
    return mutate_bytes(random, content, TEXT_TOKENS) if random.random() < 0.15 else content


def sample_options(random):
    return {key: random.choice(values) for key, values in OPTIONS.items() if random.random() < 0.08}


def generate_input(random):
    source = random.choices(["csv", "frame", "xlsx"], [16, 3, 1])[0]
    has_counts = random.random() < 0.5
    return {
        "source": source,
        "likelihood": generate_table(random, COUNT_TABLES if has_counts else LIKELIHOODS, source),
        "loss": generate_table(random, LOSSES, source),
        "role": random.choice(["loss", "loss", "utility"]),
        "tables": random.choice(["both", "both", "likelihood", "loss"]),
        "model_options": {"normalize": has_counts, **sample_options(random)},
        "loss_options": sample_options(random),
    }


def build_frame(rows):
    frame = pd.DataFrame([list(map(convert_cell, row)) for row in rows[1:]])
    return frame.rename(columns=dict(enumerate(rows[0] if rows else [])))


def load_problem(data, directory):
    role, options = data["role"], data["model_options"]
    if data["source"] == "frame":
        model = fd.Model(build_frame(data["likelihood"]), normalize=options["normalize"])
        return fd.Problem(model, **{role: build_frame(data["loss"])})
    names = {key: f"{key}.{data['source']}" for key in ("likelihood", "loss")}
    for key, name in names.items():
        (directory / name).write_bytes(data[key])
    case = {role: {"table": names["loss"], **data["loss_options"]}}
    if data["tables"] == "likelihood":
        case = {"loss": {"kind": "zero_one"}}
    if data["tables"] != "loss":
        case["model"] = {"likelihood": names["likelihood"], **options}
    return decode_case(case, directory).problem


def check_input(data, directory):
    """Require a library error, or a problem whose likelihood rows are distributions."""
    try:
        problem = load_problem(data, directory)
    except fd.FiniteDecisionError:
        return False
    for theta in list(problem.parameters)[:5]:
        probabilities = list(problem.model.distribution(theta))
        assert min(probabilities) >= 0
        assert abs(sum(probabilities) - 1) <= (0 if problem.model.exact else 1e-6)
    return True
