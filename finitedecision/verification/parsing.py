"""Validation of JSON values, and their conversion to numbers, rows and tables."""

import json
import re
from collections.abc import Callable
from fractions import Fraction
from typing import cast

from finitedecision.verification.arithmetic import (
    INFINITY,
    Ratio,
    Row,
    compute_common_denominator,
    estimate_digits,
    reduce_ratio,
)
from finitedecision.verification.budget import (
    charge_cost,
    charge_divisions,
    charge_memory,
    charge_work,
    check_memory,
    measure_mean_bits,
)
from finitedecision.verification.errors import (
    MAX_CELLS,
    MAX_DEGREE,
    MAX_DIGIT_GROWTH,
    MAX_DIGITS,
    MAX_TABLE_DIGITS,
    CertificateError,
    check_limit,
    require,
)
from finitedecision.verification.formatting import Item, format_items, format_label, format_ratio

JsonObject = dict[str, object]
NUMBER_PATTERN = re.compile(r"-?[0-9]+(?:/0*[1-9][0-9]*)?")


def parse_object(data: object, path: str) -> JsonObject:
    if not isinstance(data, dict):
        raise CertificateError(f"{path}: expected an object")
    return data


def parse_fields(data: object, path: str, *keys: str) -> list[object]:
    """Return the values of exactly `keys`: any other key could assert something unchecked."""
    fields = parse_object(data, path)
    for key in keys:
        require(key in fields, path, f'the key "{key}" is missing')
    for key in fields:
        require(key in keys, path, f'unknown key "{format_label(str(key))}"')
    return [fields[key] for key in keys]


def parse_choice(data: object, path: str, *choices: Item) -> Item:
    """Return the member of `choices` that has the type and the value of `data`."""
    for choice in choices:
        if type(data) is type(choice) and data == choice:
            return choice
    raise CertificateError(f"{path}: expected {' or '.join(map(json.dumps, choices))}")


def parse_kind(data: object, path: str, *kinds: str) -> str:
    return parse_choice(parse_object(data, path).get("kind"), f"{path}.kind", *kinds)


def parse_list(data: object, path: str, length: int | None = None) -> list[object]:
    if not isinstance(data, list):
        raise CertificateError(f"{path}: expected a list")
    check_limit(len(data), MAX_CELLS, path, "entries")
    charge_cost(1_000 + 40 * len(data))
    require(length in (None, len(data)), path, f"expected {length} entries, not {len(data)}")
    return data


def parse_pairs(data: object, path: str) -> tuple[list[object], list[object]]:
    """Return the first elements and the second elements of a list of pairs."""
    pairs = [parse_list(pair, f"{path}[{i}]", 2) for i, pair in enumerate(parse_list(data, path))]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def parse_strings(data: object, path: str, length: int | None = None) -> list[str]:
    entries = parse_list(data, path, length)
    require(entries, path, "expected a non-empty list")
    if set(map(type, entries)) != {str}:
        for i, entry in enumerate(entries):
            require(isinstance(entry, str), f"{path}[{i}]", "expected a string")
    return cast(list[str], entries)


def parse_index(data: object, path: str, minimum: int, maximum: int) -> int:
    if type(data) is not int or not minimum <= data <= maximum:
        raise CertificateError(f"{path}: expected an index from {minimum} to {maximum}")
    return data


def parse_count(data: object, path: str, minimum: int = 0) -> int:
    if type(data) is not int or data < minimum:
        raise CertificateError(f"{path}: expected an integer of at least {minimum}")
    check_limit(data, 10**20, path, "for an integer outside quotes")
    return data


def check_indices(data: object, path: str, expected: list[int]) -> None:
    actual = parse_list(data, path)
    if actual != expected or not set(map(type, actual)) <= {int}:
        raise CertificateError(f"{path}: expected the indices [{format_items(expected)}]")


def parse_integer(text: str) -> int:
    """Convert by divide and conquer: int() is quadratic, and may reject over 640 digits."""
    if len(text) <= 640:
        return int(text)
    if text[0] == "-":
        return -parse_integer(text[1:])
    k = len(text) // 2
    charge_work(1, 4 * k, 4 * k)
    return parse_integer(text[:-k]) * int(10**k) + parse_integer(text[-k:])


def parse_ratio(
    data: object, path: str, *, allow_infinity: bool = False, max_length: int = MAX_DIGITS
) -> Ratio:
    message = 'expected a number as a string, "p/q" or "p"'
    if not isinstance(data, str):
        raise CertificateError(f"{path}: {message}")
    if allow_infinity and data == "inf":
        return INFINITY
    check_limit(len(data), max_length, path, "characters in a number")
    require(NUMBER_PATTERN.fullmatch(data), path, message)
    charge_cost(1_000 + 20 * len(data))
    numerator, _, denominator = data.partition("/")
    return parse_integer(numerator), parse_integer(denominator or "1")


def parse_fraction(data: object, path: str) -> Fraction:
    return reduce_ratio(parse_ratio(data, path, max_length=MAX_DIGIT_GROWTH))


def parse_fractions(data: object, path: str, length: int | None = None) -> list[Fraction]:
    entries = parse_strings(data, path, length)
    check_limit(len(entries), MAX_DEGREE + 1, path, "entries")
    return [parse_fraction(text, f"{path}[{i}]") for i, text in enumerate(entries)]


def parse_row(
    data: object, path: str, length: int, cell_count: int = 1, *, allow_negative: bool = False
) -> Row:
    """Parse `length` numbers of a table of `cell_count`, converting each distinct string once."""
    entries = parse_strings(data, path, length)
    check_limit(sum(map(len, entries)), MAX_TABLE_DIGITS, path, "digits")
    texts = set(entries)
    character_count = sum(map(len, texts))
    charge_cost(10_000 + 100 * length + 1_000 * len(texts) + 20 * character_count)
    check_memory(10 * len(texts), 2 * character_count // len(texts))
    tokens_by_text = {text: text.partition("/") for text in texts}
    check_limit(max(map(len, tokens_by_text)), MAX_DIGITS, path, "characters in a number")
    if not all(map(NUMBER_PATTERN.fullmatch, tokens_by_text)):
        for i, text in enumerate(entries):
            parse_ratio(text, f"{path}[{i}]")
    denominators = {q: parse_integer(q or "1") for q in {t[2] for t in tokens_by_text.values()}}
    lcm = compute_common_denominator(denominators.values(), path, max(cell_count, length))
    unit = "digits over a common denominator"
    check_limit(estimate_digits(lcm) * length, MAX_TABLE_DIGITS, path, unit)
    for q in denominators.values():
        charge_divisions(1, lcm.bit_length() - q.bit_length(), q.bit_length())
    factor_bits = lcm.bit_length() - min(denominators.values()).bit_length()
    text_bits = character_count * 10 // (3 * len(texts))
    charge_work(len(texts), factor_bits, text_bits // 2)
    check_memory(len(texts), factor_bits + text_bits)
    factors = {text: lcm // q for text, q in denominators.items()}
    values = {text: parse_integer(p) * factors[q] for text, (p, _, q) in tokens_by_text.items()}
    charge_memory(len(texts), measure_mean_bits(list(values.values())))
    charge_memory(length // 2 + 4)  # the references from this row and from the columns
    numerators = list(map(values.__getitem__, entries))
    if not allow_negative and (minimum := min(values.values())) < 0:
        index = numerators.index(minimum)
        raise CertificateError(f"{path}[{index}]: expected a non-negative number")
    return Row(numerators, lcm)


def parse_distribution(data: object, path: str, length: int, cell_count: int = 1) -> Row:
    row = parse_row(data, path, length, cell_count)
    charge_work(length, row.denominator.bit_length())
    if (total := sum(row.numerators)) != row.denominator:
        actual = format_ratio((total, row.denominator))
        raise CertificateError(f"{path}: the probabilities sum to {actual}, not 1")
    return row


def parse_table(
    data: object,
    path: str,
    row_count: int | None,
    column_count: int,
    row_parser: Callable[[list[str], str, int, int], Row] = parse_distribution,
) -> list[Row]:
    """Parse a list of rows. Sizes as written are checked before any number is converted."""
    raw_rows = parse_list(data, path, row_count)
    cell_count = len(raw_rows) * column_count
    check_limit(cell_count, MAX_CELLS, path, "entries")
    text_rows = [parse_strings(row, f"{path}[{i}]", column_count) for i, row in enumerate(raw_rows)]
    check_limit(sum(sum(map(len, row)) for row in text_rows), MAX_TABLE_DIGITS, path, "digits")
    rows, digit_count = [], 0
    for i, row in enumerate(text_rows):
        rows.append(row_parser(row, f"{path}[{i}]", column_count, cell_count))
        digit_count += estimate_digits(rows[-1].denominator) * column_count
        check_limit(digit_count, MAX_TABLE_DIGITS, path, "digits over common denominators")
    return rows
