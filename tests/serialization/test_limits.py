"""Input past a stated limit is refused, by a process that may use only 2 GB."""

import json
import os
import subprocess
import sys

import pytest

import finitedecision as fd
from finitedecision import limits

LOSS = 'loss.kind = "squared"\n'
TRIVIAL_MODEL = "model.likelihood = [[1]]\n"
FROM_CSV = TRIVIAL_MODEL + 'loss.table = "{name}.csv"'


def make_family_case(text):
    return f"{LOSS}model = {{ {text} }}"


def make_cell_case(text):
    return f"{TRIVIAL_MODEL}loss.table = [[{text}]]"


TOML = {
    "n": make_family_case('family = "binomial", n = 10_000_000_000, parameters = [0.5]'),
    "n on the interval": make_family_case('family = "binomial", n = 1e10'),
    "n of the normal": make_family_case('family = "normal_mean", n = "1e10"'),
    "digits of a family": make_family_case('family = "binomial", n = 100000, parameters = ["1/3"]'),
    "population": make_family_case('family = "hypergeometric", population = 100000, draws = 50000'),
    "sizes": make_family_case('family = "discrete_uniform", parameters = [10_000_000_000]'),
    "no data": make_family_case('family = "no_data", parameters = 10_000_000_000'),
    "grid": make_family_case(
        'family = "binomial", n = 1, parameters = { low = 0, high = 1, points = 1e7 }'
    ),
    "square loss": 'loss.kind = "zero_one"\nmodel = { family = "no_data", parameters = 9000000 }',
    "multinomial": make_family_case(
        'family = "multinomial", n = 50000, parameters = [[0.5, 0.25, 0.25]]'
    ),
    "iid": make_family_case('family = "iid", n = 100000, model = { likelihood = [[0.5, 0.5]] }'),
    "statistic": make_family_case(
        'family = "exponential_family", statistic = [0, 1e10], base = [1, 1]'
    ),
    "exponent": make_cell_case("1e-999999999"),
    "exponent in quotes": make_cell_case('"1e999999999"'),
    "long exponent": make_cell_case("1e" + "9" * 5000),
    "exponent of a label": make_cell_case("0") + "\nloss.actions = [1e-999999999]",
    "exponent in a claim": make_cell_case("0") + "\nclaims = [{ minimax_value = 1e999999999 }]",
    "many exponents": make_cell_case(",".join(f"{k}e9999" for k in range(1, 60000))),
    "digits": make_cell_case("0." + "3" * 2 * limits.DIGITS),
    "digits in quotes": make_cell_case('"1/' + "3" * limits.DIGITS + '"'),
    "bare integer": make_cell_case("3" * 5000),
    "cells": make_cell_case("0," * (limits.CELLS + 1)),
    "arrays": make_cell_case("[" * 100000 + "]" * 100000),
    "a few arrays": make_cell_case("[" * 30 + "]" * 30),
    "tables": "a = " + "{ a = " * 100000 + "1" + "}" * 100000,
    "dotted key": "a." * 100000 + "a = 1",
    "dotted header": "[" + '"a b" . ' * 100000 + "a]",
}
CSV = {
    "exponent in a table": ",a\n0,1e-999999999",
    "many exponents in a table": "\n".join(f"{k}e9999" for k in range(1, 60000)),
    "digits in a table": ",a\n0," + "3" * 2 * limits.DIGITS,
    "cells of a table": "0," * (limits.CELLS + 1),
    "ragged table": ",".join(map(str, range(100000))) + "\n1" * 100000,
}

LOADER_SCRIPT = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import finitedecision as fd
errors = {}
for path in pathlib.Path(sys.argv[1]).glob("*.toml"):
    try:
        fd.load(path)
    except Exception as error:
        errors[path.stem] = [type(error).__name__, str(error)]
print(json.dumps(errors))
"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    pytest.importorskip("resource")
    directory = tmp_path_factory.mktemp("limits")
    for name, text in TOML.items():
        (directory / f"{name}.toml").write_text(text)
    for name, text in CSV.items():
        (directory / f"{name}.toml").write_text(FROM_CSV.format(name=name))
        (directory / f"{name}.csv").write_text(text)
    with open(directory / "bytes.toml", "wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    run = subprocess.run(
        [sys.executable, "-c", LOADER_SCRIPT, directory],
        capture_output=True,
        check=True,
        timeout=120,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    return json.loads(run.stdout)


@pytest.mark.parametrize("name", [*TOML, *CSV, "bytes"])
def test_oversized_input_raises_limit_error(errors, name):
    error_type, message = errors[name]
    assert error_type == "LimitError", message
    assert "past the limit of" in message
    assert len(message) < 500


def test_save_enforces_file_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 200)
    with pytest.raises(fd.LimitError, match="bytes of the file"):
        fd.save(fd.Problem(fd.no_data(1), [[10**300]]), tmp_path / "a.toml")
    assert not list(tmp_path.iterdir())
