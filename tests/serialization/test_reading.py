import math
import pickle
import random
import tomllib
from fractions import Fraction as F

import pytest
import tomli_w

import finitedecision as fd
from tests.serialization.samples import (
    BINOMIAL,
    INTERVAL,
    QUICK_CASE_PATHS,
    SCREENING,
    get_likelihood_rows,
    get_loss_rows,
)


def test_inline_table_is_parsed_exactly(load_text):
    case = load_text(SCREENING)
    assert case.problem.exact
    assert get_likelihood_rows(case.problem) == [[F(9, 10), F(1, 10)], [F(1, 4), F(3, 4)]]
    assert get_loss_rows(case.problem) == [[0, F(3, 2)], [10, 2]]
    assert list(case.priors["usual"]) == [F(9, 10), F(1, 10)]
    assert case.rules["follow"]("pos") == "treat"


@pytest.mark.parametrize(
    "transform",
    [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), str.strip],
    ids=["byte-order mark", "CRLF", "no final newline"],
)
def test_bom_and_line_endings_are_accepted(load_text, transform):
    assert str(load_text(transform(SCREENING))) == str(load_text(SCREENING))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-400", F(1, 10**400)),
        ("1e400", F(10**400)),
        ("0.1", F(1, 10)),
        ("1_000.5", F(2001, 2)),
        ("0.33333333333333", F(33333333333333, 10**14)),
        ("0.333333333333333", F(1, 3)),
        ("0.30000000000000004", F(3, 10)),
        ("0.333333333333333333", F(10**18 // 3, 10**18)),
        ('"0.333333333333333"', F(10**15 // 3, 10**15)),
        ("0.7071067811865476", 0.7071067811865476),
        ("inf", math.inf),
        ('"' + "7" * 5000 + '"', F(7 * (10**5000 - 1) // 9)),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_number_literal_value_and_mode(load_text, text, value):
    problem = load_text(f"model.likelihood = [[1]]\nloss.table = [[{text}]]").problem
    assert get_loss_rows(problem) == [[value]]
    assert problem.exact == (isinstance(value, F) or value == math.inf)


def test_nested_combinators_and_grids_are_decoded(load_text):
    problem = load_text("""
        [model]
        family = "garble"
        kernel = [[1, 0], [0, 1], [0, 1], [1, 0]]
        outcomes = ["same", "different"]
        [model.model]
        family = "product"
        a = { family = "binomial", n = 1, parameters = { low = 0, high = "1/2", points = 3 } }
        b = { family = "binomial", n = 1, thetas = [0, 0.25, 0.5] }
        [loss]
        kind = "zero-one"
    """).problem
    assert get_likelihood_rows(problem) == [[1, 0], [F(5, 8), F(3, 8)], [F(1, 2), F(1, 2)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("titel = 'x'\n" + SCREENING, "unknown key 'titel'; did you mean 'title'"),
        (SCREENING.replace("likelihood", "likelyhood"), "did you mean 'likelihood'"),
        (SCREENING.replace("actions", "action"), r"\[loss\]: unknown key 'action'"),
        (BINOMIAL.replace("family", "famly"), "did you mean 'family'"),
        (BINOMIAL.replace("binomial", "binomal"), "did you mean 'binomial'"),
        (BINOMIAL.replace("squared", "square"), "did you mean 'squared'"),
        (BINOMIAL.replace("n = 1,", ""), "needs the key 'n'"),
        (BINOMIAL.replace("n = 1,", "n = 1, draws = 2,"), "unknown key 'draws'"),
        (BINOMIAL.replace("n = 1,", "n = 1, exact = 'no',"), "true or false"),
        (BINOMIAL.replace("n = 1,", "n = 1, likelihood = [[1]],"), "both 'family' and"),
        (BINOMIAL.replace('"squared"', '"squared", table = [[1]]'), "both 'kind' and"),
        (BINOMIAL.replace('"squared"', '"zero_one", weight = 2'), "unknown key 'weight'"),
        (BINOMIAL.replace('"squared"', '"quantile"'), "needs the key 'q'"),
        ("format = 2\nnews = 1\n" + BINOMIAL, "the format is 2, but this release reads format 1"),
        ("title = 3\n" + BINOMIAL, "the title must be text"),
        ("", "needs the key 'loss' or the key 'utility'"),
        ("loss.kind = 'zero_one'", "needs the key 'model'"),
        (SCREENING.replace("0.9, 0.1", "0.33, 0.66"), "row 'well' .* sums to 99/100"),
        (SCREENING.replace("0.9, 0.1", "0.33333333333, 0.66666666666"), "row 'well' .* sums to"),
        (SCREENING.replace("0.9, 0.1", "1.1, -0.1"), "row 'well' .* 'pos' is negative"),
        (SCREENING.replace("0.9, 0.1", "nan, 0.1"), "row 'well' .* 'neg'.*NaN"),
        (SCREENING.replace("0.9, 0.1", "0.9, 0.1, 0"), "row 'well' .* has 3 entries"),
        (SCREENING.replace("[10, 2]", "[10]"), "row 'ill' of the loss has 1 entr"),
        (SCREENING.replace("0, 1.5", "0, true"), "row 'well' .* not a number"),
        (SCREENING.replace("ill = 0.1", "il = 0.1"), "'usual'.*'il'; the nearest is 'ill'"),
        (SCREENING.replace('"treat", "wait"', '"treat", "wat"'), "'defy'.*nearest is 'wait'"),
        (SCREENING.replace('"1/4"', "1/4"), 'line 5.*Put 1/4 in quotes: "1/4"'),
        (SCREENING.replace('"well"', "“well”"), "straight quotes"),
        (BINOMIAL + "priors.p = { 0.5 = 1 }", r'bare key 0.5 \(line 4\).*"0.5"'),
        (BINOMIAL + "priors.p = { 0 = 0.5, 0.5 = 0.5 }", 'bare key 0.5.*"0.5"'),
        (BINOMIAL + "rules.r = [{ 0.5 = 1 }, 1]", 'bare key 0.5.*"0.5"'),
        (BINOMIAL + "[claims]\nminimax_value = 0", r"\[\[claims\]\]"),
        (BINOMIAL + "variants.main = {}", "cannot be named 'main'"),
        (INTERVAL + "priors.p = { family = 'beta', a = 1 }", "the prior 'p' needs the key 'b'"),
        (INTERVAL + "priors.p = { family = 'beta', a = 1, b = 0 }", "the prior 'p'.*improper"),
        (SCREENING.replace("[[0, 1.5], [10, 2]]", "'gone.csv'"), "gone.csv: No such file"),
        ("title = 'é'".encode("utf-16-le"), "not text in UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_input_error_names_location_and_cause(load_text, text, message):
    with pytest.raises(fd.InputError, match=f"case.toml: .*{message}"):
        load_text(text)


def test_missing_file_raises_file_not_found_and_input_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent") as caught:
        fd.load(tmp_path / "absent.toml")
    assert isinstance(caught.value, fd.InputError)


def test_case_is_immutable_and_picklable(load_text):
    case = load_text(SCREENING)
    assert pickle.loads(pickle.dumps(case)).rules == case.rules
    with pytest.raises(AttributeError):
        case.title = "other"


INVALID_VALUES = [
    0,
    -1,
    True,
    "",
    "x",
    "a\0.csv",
    0.5,
    math.inf,
    [],
    [[]],
    [{}],
    {},
    {"a": 1},
    [1, "x", [2]],
]


def iterate_entries(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], (dict, list)):
            yield from iterate_entries(data[key])


def corrupt_case(path, rng):
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    data["claims"] = [rng.choice(data["claims"])]
    container, key = rng.choice(list(iterate_entries(data)))
    container[key] = rng.choice(INVALID_VALUES)
    return tomli_w.dumps(data)


def test_invalid_value_type_raises_only_library_errors(write_file):
    rng, error_count = random.Random(1), 0
    for path in QUICK_CASE_PATHS * 4:
        try:
            fd.check(write_file("case.toml", corrupt_case(path, rng)))
        except fd.FiniteDecisionError:
            error_count += 1
    assert error_count > 100


def test_syntax_error_reports_non_breaking_space(load_text):
    with pytest.raises(fd.InputError, match="non-breaking space"):
        load_text("format =\u00a01")
