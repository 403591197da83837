import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.arithmetic.approximation import find_simplest_fraction


def parse_as_loss(value, **mode):
    return fd.risk(fd.Problem(fd.Model([[1]], **mode), [[value]]), [0])[0]


def parse_by_definition(value):
    """Parse `value` by the documented rule for floats, independently of the parser."""
    if value == math.inf:
        return value
    cast = np.float32 if isinstance(value, np.float32) else float
    plain_digits, max_digits, max_height, max_ulps = (
        (4, 5, 10**4, 4) if cast is np.float32 else (10, 14, 10**8, 8)
    )
    binary, ulp = F(float(value)), F(float(np.spacing(abs(value))))
    if cast(f"{value:.{plain_digits}g}") == value:
        return F(f"{value:.{plain_digits}g}")
    simple = find_simplest_fraction(binary - max_ulps * ulp, binary + max_ulps * ulp)
    is_simple = abs(simple.numerator) * simple.denominator <= max_height
    if is_simple and abs(F(float(simple)) - binary) <= ulp:
        return simple
    if cast(f"{value:.{max_digits}g}") == value:
        return F(f"{value:.{max_digits}g}")
    return simple if is_simple else binary


def test_decimal_text_is_exact_even_if_its_float_matches_a_quotient():
    problem = fd.Problem(fd.no_data(100), [["1.010101010101"], ["98.98989898989"]] * 50)
    assert set(fd.risk(problem, [0])) == {F("1.010101010101"), F("98.98989898989")}
    assert parse_as_loss("0.98989898989899") == F(98989898989899, 10**14)


@pytest.mark.parametrize("seed", range(3))
def test_bulk_float_parsing_matches_scalar_definition(seed):
    generator, shape = np.random.default_rng(seed), (3, 150)
    numerators, denominators = (
        generator.integers(-9999, 9999, shape),
        generator.integers(1, 20_000, shape),
    )
    wide_range = generator.normal(size=shape) * 10.0 ** generator.integers(-16, 13, shape)
    tables = [
        numerators / 1000,
        numerators / denominators,
        numerators / denominators * (1 + generator.normal(size=shape) * 1e-12),
        numerators / denominators * (1 + generator.normal(size=shape) * 1e-15),
        (numerators % 99 / (1 + denominators % 99)).astype(np.float32),
        np.where(numerators > 5000, math.inf, numerators / 7),
        np.char.mod("%.14g", wide_range).astype(float),
        np.char.mod("%.15g", wide_range).astype(float),
        wide_range.astype(np.float32),
        np.ldexp(numerators % 64, denominators % 60 - 40).astype(np.float32),
    ]
    for table in tables:
        expected = [list(map(parse_by_definition, row)) for row in table]
        for raw_value in table, list(map(list, table)), expected:
            loss = fd.Problem(fd.Model([[1]] * 3, exact=True), raw_value).loss
            assert [[loss.get_entry(i, j) for j in range(150)] for i in range(3)] == expected


@pytest.mark.parametrize("last", ["-0.000000000001", "99999999999999", "0.1234567890123456", "1/3"])
def test_long_text_rows_preserve_every_digit(last):
    texts = [f"{k * 1.37:.3f}" for k in range(-50, 50)] + [last]
    loss = fd.Problem(fd.no_data(1), [texts]).loss
    assert [loss.get_entry(0, j) for j in range(101)] == list(map(F, texts))
    with pytest.raises(fd.FiniteDecisionError, match="action 100: '1,5' is not a number"):
        fd.Problem(fd.no_data(1), [[*texts[:-1], "1,5"]])


def read_loss_table(table):
    loss = fd.Problem(fd.no_data(len(table)), table).loss
    return [[loss.get_entry(i, j) for j in range(len(row))] for i, row in enumerate(table)]


@pytest.mark.parametrize("column_count", [3, 40])
@pytest.mark.parametrize("bits", [4, 8, 9, 31, 62, 63, 64, 200])
def test_rationals_of_every_size_and_type_keep_their_values(bits, column_count):
    rng, bound = random.Random(bits), 2**bits
    for denominators in ([1], [2, 3, 4], [bound - 1], [bound - 1, bound + 1, 3], [bound, 1]):
        numerators = rng.choice([[0, 1, bound - 1], [-bound, -1, bound - 1], [1, bound]])
        table = [
            [F(rng.choice(numerators), rng.choice(denominators)) for _ in range(column_count)]
            for _ in range(4)
        ]
        assert read_loss_table(table) == table
        for convert in (str, lambda x: x if x.denominator > 1 else int(x)):
            assert read_loss_table([list(map(convert, row)) for row in table]) == table


def test_fractions_of_numpy_integers_do_not_overflow():
    row = [F(np.int64(2**61 + k), np.int64(2**40 + 3 * k + 1)) for k in range(40)]
    expected = [F(int(x.numerator), int(x.denominator)) for x in row]
    for row_count in (1, 3):
        assert read_loss_table([row] * row_count) == [expected] * row_count


def test_long_rows_of_fraction_texts_are_reduced_and_validated():
    texts = [f"{k}/6" for k in range(-50, 50)] + ["007", "-0/5"]
    assert read_loss_table([texts]) == [list(map(F, texts))]
    with pytest.raises(fd.FiniteDecisionError, match="action 102: '1/0' divides by zero"):
        read_loss_table([[*texts, "1/0"]])


def test_row_sum_that_wraps_around_int64_is_rejected():
    with pytest.raises(fd.FiniteDecisionError, match="row 0 of the likelihood sums to"):
        fd.Model([[2**62] * 4 + [1] + [0] * 95])
