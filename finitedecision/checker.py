"""Check a finitedecision certificate: python checker.py FILE

This file is generated from finitedecision/verification/ by tools/generate_checker.py. Do not edit.

It needs only the standard library of Python 3.11 or later and shares no code with the solvers, so
it can be copied and audited alone. All arithmetic is exact, with 0·∞ = 0. Throughout, t is the
index of a parameter, x of an outcome and a of an action, and `path` is a location in the JSON data.

Each section is one source module, and depends only on the sections above it. `verify` calls the
function that `register_claim` decorates for the certificate's kind of claim.
"""

import argparse
import copy
import hashlib
import io
import json
import math
import os
import re
import sys
import unicodedata
from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import Context, ContextVar
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, cmp_to_key, partial, reduce
from itertools import (
    accumulate,
    chain,
    combinations,
    compress,
    groupby,
    pairwise,
    product,
    repeat,
    starmap,
)
from operator import add, itemgetter, lshift, mul, or_, sub
from typing import NamedTuple, Self, TypeVar, cast

__all__ = ["Verification", "escape_unsafe_characters", "read", "verify"]


# ==================================================================================================
# errors.py
# Size limits, and the exceptions that reject a certificate.


MAX_CELLS = 10_000_000  # entries of one table
MAX_TABLE_DIGITS = 500_000_000  # digits of one table, as written and over common denominators
MAX_DIGITS = 1_000_000  # characters of one number, and digits of the denominator of a sum
MAX_DIGIT_GROWTH = 100_000  # digits by which a common denominator may exceed its longest operand
MAX_DEGREE = 1_000  # degree of a polynomial in θ
MAX_BISECTION_DEPTH = 1_000  # nested bisections of an interval
MAX_WORK = 8 * 10**9  # units of work for one certificate, each about a nanosecond
WORK_PER_CHARACTER = 1_000  # further units for each value and each character of the certificate
MAX_MEMORY_BYTES = 1_500_000_000  # estimated size of the certificate and the stored numbers
MAX_PRIOR_VERTICES = 10_000  # vertices of a set of priors given by bounds
MAX_NESTING = 20  # depth of a JSON document
MAX_FILE_BYTES = 250_000_000


class CertificateError(ValueError):
    """The certificate does not prove its claim."""


class SizeLimitError(CertificateError):
    """The certificate is too large to check."""


def require(condition: object, path: str, message: str) -> None:
    """Reject the certificate unless `condition` is true. `path` is the invalid JSON path."""
    if not condition:
        raise CertificateError(f"{path}: {message}")


def check_limit(size: int, limit: int, path: str, unit: str) -> None:
    if size > limit:
        raise SizeLimitError(f"{path}: past the limit of {limit:,} {unit}")


# ==================================================================================================
# budget.py
# The budget of time and memory for one certificate. Every loop charges it before it runs.
#
# A unit of work is about a nanosecond of CPython. Costs are computed from operand sizes and never
# from a clock, so a certificate gets the same verdict on every machine.


WORD_BITS = 30  # CPython stores integers in words of this size.
KARATSUBA_WORDS = 70  # CPython multiplies longer operands by Karatsuba's method.
OPERATION_COST = 40  # of one operation on short integers inside `map` or a comprehension
STEP_COST = 1_000  # of one iteration of a loop with several statements, or one Fraction operation


@dataclass
class Budget:
    max_work: int = MAX_WORK
    work: int = 0
    memory_bytes: int = 0


BUDGET: ContextVar[Budget] = ContextVar("BUDGET")  # set by `verify`


def charge_cost(cost: int) -> None:
    if budget := BUDGET.get(None):
        budget.work += cost
        if budget.work > budget.max_work:
            raise SizeLimitError(
                f"certificate: past the limit of {budget.max_work:,} units of work"
            )


def charge_steps(count: int) -> None:
    """Charge `count` iterations of a Python loop on short operands."""
    charge_cost(count * STEP_COST)


def charge_work(count: int, bits: int = 0, other_bits: int = 0) -> None:
    """Charge `count` products of integers of `bits` and `other_bits` bits.

    Without `other_bits`, this is the cost of additions, shifts or comparisons.
    """
    short, long = min(bits, other_bits) // WORD_BITS + 1, max(bits, other_bits) // WORD_BITS + 1
    cost = long * short * 3 // 2
    while short > KARATSUBA_WORDS:
        short, cost = short // 2, cost * 3 // 4
    charge_cost(count * (OPERATION_COST + cost))


def charge_divisions(count: int, bits: int, divisor_bits: int) -> None:
    """Charge `count` divisions, gcds or Fraction operations, which take quadratic time.

    For a division, `bits` may be the bit length of the quotient.
    """
    cost = 2 * (max(bits, 0) // WORD_BITS + 1) * (divisor_bits // WORD_BITS + 4)
    charge_cost(count * (OPERATION_COST + cost))


def charge_memory(count: int, bits: int = 0) -> None:
    """Charge `count` integers of `bits` bits that are about to be stored until the check ends."""
    check_memory(count, bits)
    if budget := BUDGET.get(None):
        budget.memory_bytes += count * (40 + bits // 7)


def check_memory(count: int, bits: int = 0) -> None:
    """Require space for `count` temporary integers of `bits` bits."""
    stored_bytes = BUDGET.get(Budget()).memory_bytes
    total_bytes = stored_bytes + count * (40 + bits // 7)
    check_limit(total_bytes, MAX_MEMORY_BYTES, "certificate", "bytes of memory")


def measure_bits(values: Iterable[int]) -> int:
    """Return the largest bit length among `values`."""
    return max(map(int.bit_length, values), default=0)


def measure_mean_bits(values: Sequence[int]) -> int:
    """Return the mean bit length. Costs are concave in one operand, so this bounds their sum."""
    return sum(map(int.bit_length, values)) // max(len(values), 1)


# ==================================================================================================
# arithmetic.py
# Exact arithmetic on unreduced fractions, with +∞ and 0·∞ = 0.


Ratio = tuple[int, int]  # p/q, not necessarily in lowest terms; q = 0 represents +∞
Sum = list[Ratio]  # a number, stored as terms that are added only when necessary
INFINITY = (1, 0)
ZERO, ONE = Fraction(0), Fraction(1)


class Row(NamedTuple):
    """A vector of fractions with one positive denominator."""

    numerators: list[int]
    denominator: int


def estimate_digits(number: int) -> int:
    return number.bit_length() * 30103 // 100000


def reduce_ratio(ratio: Ratio) -> Fraction:
    charge_steps(1)
    charge_divisions(1, ratio[0].bit_length(), ratio[1].bit_length())
    return Fraction(*ratio)


def compute_common_denominator(denominators: Iterable[int], path: str, cell_count: int) -> int:
    """Return the least common multiple, within the digit limits for `cell_count` entries."""
    max_denominator, *other_denominators = (
        q for q, _ in groupby(sorted([1, *denominators], reverse=True))
    )
    charge_steps(len(other_denominators) + 1)
    lcm, max_growth = max_denominator, min(MAX_DIGIT_GROWTH, MAX_TABLE_DIGITS // cell_count)
    for q in other_denominators:
        bits = q.bit_length()
        charge_divisions(1, lcm.bit_length() - bits, bits)
        if remainder := lcm % q:
            unit = "digits in a second, unrelated denominator"
            check_limit(estimate_digits(q), MAX_DIGIT_GROWTH, path, unit)
            charge_divisions(1, lcm.bit_length() + bits, bits)
            lcm *= q // math.gcd(q, remainder)
            growth = estimate_digits(lcm) - estimate_digits(max_denominator)
            check_limit(growth, max_growth, path, "digits added by denominators")
    return lcm


def convert_to_row(values: Sequence[Fraction | int], path: str) -> Row:
    lcm = compute_common_denominator((value.denominator for value in values), path, len(values))
    bits = lcm.bit_length() + measure_bits(value.numerator for value in values)
    charge_steps(len(values))
    charge_divisions(len(values), bits, measure_mean_bits([v.denominator for v in values]))
    charge_work(len(values), lcm.bit_length(), bits - lcm.bit_length())
    charge_memory(len(values), bits)
    return Row([value.numerator * (lcm // value.denominator) for value in values], lcm)


def add_terms(terms: Sum) -> Ratio:
    """Add finite `terms` by pairwise summation."""
    if len(terms) < 2:
        return terms[0] if terms else (0, 1)
    (p, q), (r, s) = add_terms(terms[: len(terms) // 2]), add_terms(terms[len(terms) // 2 :])
    unit = "digits in half of its denominator"
    check_limit(estimate_digits(max(q, s)), MAX_DIGITS // 2, "a sum", unit)
    charge_steps(3)
    charge_divisions(1, q.bit_length(), s.bit_length())
    charge_work(3, measure_bits((p, q, r, s)), max(q, s).bit_length())
    divisor = math.gcd(q, s)
    return p * (s // divisor) + r * (q // divisor), q * (s // divisor)


def is_infinite(terms: Sum) -> bool:
    return not all(q for _, q in terms)


def negate_sum(terms: Sum) -> Sum:
    """Negate finite `terms`."""
    return [(-p, q) for p, q in terms]


def compare_sums(left: Sum, right: Sum) -> int:
    """Return the sign of `left` − `right`, where ∞ equals ∞."""
    if is_infinite(left) or is_infinite(right):
        return is_infinite(left) - is_infinite(right)
    charge_steps(5 + len(left) + len(right))
    groups = groupby(sorted(left + negate_sum(right), key=itemgetter(1)), itemgetter(1))
    terms = [(p, q) for q, group in groups if (p := sum(map(itemgetter(0), group)))] or [(0, 1)]
    quotient_bits = max(p.bit_length() - q.bit_length() for p, q in terms)
    divisor_bits = measure_mean_bits([q for _, q in terms])
    charge_divisions(len(terms), max(quotient_bits, 0) + 256, divisor_bits)
    # Each floor division has an error below 1, so the fixed-point sum determines most signs.
    lower_bound = sum((p << 256) // q for p, q in terms)
    if lower_bound > 0 or lower_bound + len(terms) <= 0:
        return 1 if lower_bound > 0 else -1
    (p, q), (r, s) = add_terms(terms[:-1]), terms[-1]
    charge_work(1, p.bit_length(), s.bit_length())
    charge_work(1, r.bit_length(), q.bit_length())
    total = p * s + r * q
    return (total > 0) - (total < 0)


def compute_weighted_sum(weights: Row, values: Sequence[Sum]) -> Sum:
    pairs = [(w, terms) for w, terms in zip(weights.numerators, values, strict=True) if w]
    operands = list(chain.from_iterable(chain.from_iterable(terms for _, terms in pairs)))
    bits = measure_mean_bits(operands)
    weight_bits = measure_bits([*weights.numerators, weights.denominator])
    charge_work(100 + 4 * len(values) + 4 * len(operands))
    charge_work(len(operands), bits, weight_bits)
    charge_memory(3 * len(operands) // 2, bits + weight_bits)
    return [(w * p, weights.denominator * q) for w, terms in pairs for p, q in terms]


# ==================================================================================================
# formatting.py
# Single-line text for labels and numbers.


Item = TypeVar("Item")
# C0 and C1 controls, line separators, bidirectional and deprecated format controls, surrogates
UNSAFE_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u206f\ud800-\udfff]")
# The backslash, the double quote, and characters that resemble it
QUOTE_PATTERN = re.compile(
    r'[\\"\u02ba\u02dd\u02ee\u05f4\u201c-\u201f\u2033\u2036\u275d\u275e\u3003\u301d-\u301f\uff02]'
)
NUMERAL_PATTERN = re.compile(r"-?[0-9]{1,20}(?:/[1-9][0-9]{0,19})?")
IS_FULL_TEXT = ContextVar("IS_FULL_TEXT", default=False)  # whether nothing may be abridged


def escape_unsafe_characters(text: str) -> str:
    """Escape the characters of `text` that could break a line, reorder it or control a terminal."""
    return UNSAFE_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def format_label(label: str) -> str:
    return escape_unsafe_characters(label[:40]) + ("…" if len(label) > 40 else "")


def quote_labels(labels: Sequence[str]) -> list[str]:
    """Return the display text of each label: a short reduced fraction as it is, or else in quotes.

    Labels whose texts would look equal are followed by their index, as in `"wait"#0`.
    """
    charge_steps(5 * len(labels))
    texts = list(map(quote_label, labels))
    keys = [text if text.isascii() else normalize_text(text) for text in texts]
    counts = Counter(keys)
    return [text if counts[keys[i]] == 1 else f"{text}#{i}" for i, text in enumerate(texts)]


def quote_label(label: str) -> str:
    if NUMERAL_PATTERN.fullmatch(label) and str(Fraction(label)) == label:
        return label
    head = label if IS_FULL_TEXT.get() else label[:40]
    charge_work(10 * len(head))
    text = QUOTE_PATTERN.sub(lambda match: json.dumps(match[0])[1:-1], head)
    return f'"{escape_unsafe_characters(text)}"' + ("" if head == label else "…")


def normalize_text(text: str) -> str:
    """Drop the invisible characters of the start of `text`, and unify equivalent ones."""
    visible_text = "".join(c for c in text[:500] if unicodedata.category(c) != "Cf")
    return unicodedata.normalize("NFKC", visible_text)


def format_items(items: Sequence[Item], format_item: Callable[[Item], str] = str) -> str:
    """Join `items` with commas. Abridged text omits the middle if there are more than 12."""
    if len(items) <= 12 or IS_FULL_TEXT.get():
        charge_steps(len(items))
        return ", ".join(charge_text(format_item(item)) for item in items)
    head = format_items(items[:6], format_item)
    return f"{head}, … {len(items) - 7:,} more …, {format_item(items[-1])}"


def charge_text(text: str) -> str:
    """Charge for storing `text`, and return it. One long label can occur in many items."""
    charge_memory(1, 28 * len(text))
    return text


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_ratio(ratio: Ratio) -> str:
    p, q = ratio
    if not p or not q:
        return "∞" if p else "0"
    if estimate_digits(p) + estimate_digits(q) < 60:
        return str(Fraction(p, q))
    if IS_FULL_TEXT.get():  # Unlike `str`, Decimal has no limit on the number of digits.
        p, q = reduce_ratio(ratio).as_integer_ratio()
        charge_divisions(2, measure_bits((p, q)), measure_bits((p, q)))
        return f"{Decimal(p)}/{Decimal(q)}".removesuffix("/1")
    exponent, log_mantissa = divmod(math.log10(abs(p)) - math.log10(q), 1)
    sign = "-" if p < 0 else ""
    return f"about {sign}{10**log_mantissa:.6g}e{exponent:.0f}"


def format_fractions(*values: Fraction) -> str:
    return format_items(values, lambda value: format_ratio(value.as_integer_ratio()))


def format_row(row: Row) -> str:
    return f"({format_items(row.numerators, lambda p: format_ratio((p, row.denominator)))})"


def format_labels(texts: list[str], indices: list[int]) -> str:
    """Format the set of the labels at `indices`, given the `texts` from `quote_labels`."""
    return f"{{{format_items(indices, texts.__getitem__)}}}"


def format_parameter_space(labels: list[str]) -> str:
    return f"Θ = {{{format_items(quote_labels(labels))}}}"


# ==================================================================================================
# parsing.py
# Validation of JSON values, and their conversion to numbers, rows and tables.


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


# ==================================================================================================
# polynomials.py
# Integer polynomials, as lists of coefficients in ascending powers, and their signs.


Polynomial = list[int]
Interval = tuple[Fraction | None, Fraction | None]  # [low, high], [0, ∞) or ℝ; None is unbounded


def add_polynomials(f: Polynomial, g: Polynomial) -> Polynomial:
    charge_work(len(f) + len(g) + 20, measure_mean_bits(f + g))
    return [*map(add, f, g), *f[len(g) :], *g[len(f) :]]


def multiply_polynomials(f: Polynomial, g: Polynomial) -> Polynomial:
    f_bits, g_bits = measure_bits(f), measure_bits(g)
    charge_work((len(f) - f.count(0)) * len(g), f_bits, g_bits)
    check_memory(3 * (len(f) + len(g)), f_bits + g_bits)
    terms = ([0] * i + [c * d for d in g] for i, c in enumerate(f) if c)
    return reduce(add_polynomials, terms, [0])


def divide_polynomials(f: Polynomial, g: Polynomial) -> Polynomial | None:
    """Return f/g if it is an integer polynomial, else None. Requires g[-1] ≠ 0."""
    remainder, quotient = list(f), []
    g_bits = measure_bits(g)
    while len(remainder) >= len(g):
        bits = remainder[-1].bit_length()
        charge_steps(3)
        charge_divisions(1, bits, g[-1].bit_length())
        charge_work(2 * len(g), bits, g_bits)
        check_memory(len(f), bits + g_bits)
        coefficient, residue = divmod(remainder[-1], g[-1])
        if residue:
            break
        quotient.append(coefficient)
        pairs = zip(remainder[-len(g) :], g, strict=True)
        remainder[-len(g) :] = [c - quotient[-1] * d for c, d in pairs][:-1]
    return None if any(remainder) or not quotient else quotient[::-1]


def evaluate_polynomial(f: Sequence[int | Fraction], point: Fraction) -> Fraction:
    (p, q), power = point.as_integer_ratio(), 1
    digit_count = len(f) * estimate_digits(abs(p) + q)
    check_limit(digit_count, MAX_DIGITS, "a polynomial", "digits in a value")
    coefficients, denominator = convert_to_row(f, "a polynomial")
    point_bits, total = measure_bits((p, q)), 0
    charge_work(len(f), len(f) * point_bits, measure_bits(coefficients) + point_bits)
    for c in reversed(coefficients):
        total, power = total * p + c * power, power * q
    return reduce_ratio((total * q, power * denominator))


def shift_argument(f: Polynomial) -> Polynomial:
    """Return the Taylor shift f(θ + 1)."""
    charge_work(len(f) ** 2 // 2 + 20 * len(f), measure_bits(f) + len(f) // 2)
    partial_sums, coefficients = f[::-1], []
    while partial_sums:
        partial_sums = list(accumulate(partial_sums))
        coefficients.append(partial_sums.pop())
    return coefficients


def scale_argument(f: Polynomial, factor: Fraction) -> Polynomial:
    """Return a positive multiple of f(`factor`·θ)."""
    p, q = factor.as_integer_ratio()
    bits, power_bits = measure_bits(f), len(f) * measure_bits((p, q))
    charge_work(len(f), bits + power_bits, power_bits)
    check_memory(3 * len(f), bits + power_bits)
    return [c * p**i * q ** (len(f) - 1 - i) for i, c in enumerate(f)]


def map_to_half_line(f: Polynomial, interval: Interval) -> list[Polynomial]:
    """Return polynomials that are all non-negative on [0, ∞) exactly if `f` is on `interval`."""
    low, high = interval
    if low is None or high is None:
        return [f, scale_argument(f, -ONE)] if low is None else [f]
    if low:
        unit_polynomial = scale_argument(shift_argument(scale_argument(f, low)), high / low - 1)
    else:
        unit_polynomial = scale_argument(f, high)
    return [shift_argument(unit_polynomial[::-1])]


def is_nonnegative(f: Polynomial, interval: Interval, squares: list[Polynomial]) -> bool:
    """Decide f ≥ 0 on `interval` by de Casteljau subdivision of its Bernstein coefficients.

    Subdivision need not terminate at an interior root of even multiplicity, so `squares`, which
    do not affect the sign, are divided out first.
    """
    while len(f) > 1 and not f[-1]:
        f = f[:-1]
    for square in squares:
        charge_work(3 * (len(f) + len(square)))
        while any(f) and (quotient := divide_polynomials(f, square)):
            f = quotient
    forms = map_to_half_line(f, interval)
    charge_work(3 * len(f), max(map(measure_bits, forms)), len(f) * len(f).bit_length())
    scales = [math.factorial(i) * math.factorial(len(f) - 1 - i) for i in range(len(f))]
    stack = [(list(map(mul, form, scales)), 0) for form in forms]
    while stack:
        row, depth = stack.pop()
        if min(row) >= 0:
            continue
        if row[0] < 0 or row[-1] < 0:
            return False
        unit = "bisections; a square factor may be missing"
        check_limit(depth, MAX_BISECTION_DEPTH, "witness.squares", unit)
        bits = measure_bits(row) + len(f)
        charge_steps(5 + len(f))
        charge_work(len(f) ** 2 // 2 + 4 * len(f), bits)
        check_memory((len(stack) + 4) * len(f), bits)
        left_row, right_row = [], []
        while row:
            left_row.append(row[0] << len(row) - 1)
            right_row.append(row[-1] << len(row) - 1)
            row = list(map(add, row, row[1:]))
        stack += [(left_row, depth + 1), (right_row, depth + 1)]
    return True


# ==================================================================================================
# problems.py
# Rules and estimation losses, for finite and continuous parameter spaces.


RULE_CLASSES = {  # by the value of claim.among
    "all": "all rules, randomised ones included",
    "nonrandomized": "the non-randomised rules",
}
POINT_MASS = Row([1], 1)


class Mixture(NamedTuple):
    """A rule's distribution of actions at one outcome. Index a of a table is stored as a/1."""

    actions: list[Ratio]
    probabilities: Row  # all positive


Rule = list[Mixture]


class DecisionProblem:
    """Parses and formats rules. Actions are real numbers unless a subclass overrides that."""

    def __init__(self, description: str, outcome_count: int, is_squared_error: bool) -> None:
        self.description, self.outcome_count = description, outcome_count
        self.is_squared_error = is_squared_error

    def parse_action(self, data: object, path: str) -> Ratio:
        return parse_ratio(data, path)

    def format_action(self, action: Ratio) -> str:
        return format_ratio(action)

    def parse_mixture(self, data: object, path: str, among: str) -> Mixture:
        if not isinstance(data, list):
            return Mixture([self.parse_action(data, path)], POINT_MASS)
        raw_actions, raw_probabilities = parse_pairs(data, path)
        numerators, denominator = parse_distribution(raw_probabilities, path, len(data))
        actions = list(compress([self.parse_action(a, path) for a in raw_actions], numerators))
        is_in_class = among == "all" or actions.count(actions[0]) == len(actions)
        require(is_in_class, path, "expected a non-randomised rule")
        return Mixture(actions, Row([p for p in numerators if p], denominator))

    def format_mixture(self, mixture: Mixture) -> str:
        actions, (numerators, denominator) = mixture
        if len(actions) == 1:
            return self.format_action(actions[0])

        def format_pair(i: int) -> str:
            return f"{self.format_action(actions[i])}: {format_ratio((numerators[i], denominator))}"

        return f"{{{format_items(range(len(actions)), format_pair)}}}"

    def parse_rule(self, data: object, path: str, among: str = "all") -> Rule:
        entries = parse_list(data, path, self.outcome_count)
        charge_steps(2 * len(entries))
        charge_memory(5 * len(entries))
        return [self.parse_mixture(entry, f"{path}[{x}]", among) for x, entry in enumerate(entries)]

    def format_rule(self, rule: Rule) -> str:
        return f"({format_items(rule, self.format_mixture)})"


@dataclass(frozen=True)
class EstimationLoss:
    """An unweighted function of the error a − g(θ): its square, or piecewise linear."""

    description: str
    is_squared: bool
    slopes: Row  # the loss per unit of underestimation, and of overestimation

    def evaluate_errors(self, errors: list[int], denominator: int) -> Row:
        """Return the loss of each error/`denominator`."""
        if self.is_squared:
            return Row([e * e for e in errors], denominator * denominator)
        (under_slope, over_slope), slope_denominator = self.slopes
        losses = [-under_slope * e if e < 0 else over_slope * e for e in errors]
        return Row(losses, denominator * slope_denominator)


def parse_estimation_loss(
    data: object, target_key: str, weight_key: str, *kinds: str
) -> tuple[EstimationLoss, object, object]:
    """Return a loss of one of `kinds`, and the unparsed values of the two keys."""
    path = "problem.loss"
    kind = parse_kind(data, path, *kinds)
    if kind != "quantile":
        _, target, weight = parse_fields(data, path, "kind", target_key, weight_key)
        description, slopes = f"{kind} error", Row([1, 1], 1)
    else:
        _, target, weight, raw_q = parse_fields(data, path, "kind", target_key, weight_key, "q")
        p, q = parse_ratio(raw_q, f"{path}.q")
        require(0 < p < q, f"{path}.q", "expected 0 < q < 1")
        description, slopes = f"the loss of the {format_ratio((p, q))} quantile", Row([p, q - p], q)
    loss = EstimationLoss(f"{description} and real actions", kind == "squared", slopes)
    return loss, target, weight


# ==================================================================================================
# continuous.py
# Problems whose parameter space is an interval.


class ContinuousProblem(DecisionProblem):
    """The binomial on [0, 1]; or the mean of n normal or Poisson draws, with linear rules.

    A linear rule is stored as a `Rule` of two point masses: its intercept and its slope.
    """

    interval: Interval  # Θ
    variance: list[Fraction]  # of one draw, as a polynomial in θ

    def __init__(self, data: JsonObject) -> None:
        families = "binomial", "normal_mean", "poisson"
        family = parse_choice(data["family"], "problem.family", *families)
        self.family, self.has_linear_rules = family, family != "binomial"
        extra_keys = ["variance"] if family == "normal_mean" else []
        _, raw_n, raw_loss, *_ = parse_fields(data, "problem", "family", "n", "loss", *extra_keys)
        n = parse_count(raw_n, "problem.n", 1 if self.has_linear_rules else 0)
        kinds = ["squared"]
        if family == "binomial":
            self.interval, self.variance = (ZERO, ONE), [ZERO, ONE, -ONE]
            model = f"[0, 1], for Bin({n}, θ)"
            kinds += ["absolute", "quantile"]
        elif family == "poisson":
            self.interval, self.variance = (ZERO, None), [ZERO, ONE]
            model = f"[0, ∞), for the mean of {n} draws from Poisson(θ)"
        else:
            variance = parse_fraction(data["variance"], "problem.variance")
            require(variance > 0, "problem.variance", "expected a positive number")
            self.interval, self.variance = (None, None), [variance]
            model = (
                f"ℝ, for the mean of {n} draws from N(θ, variance = {format_fractions(variance)})"
            )
        self.loss, target, weight = parse_estimation_loss(raw_loss, "target", "weight", *kinds)
        self.target = parse_fractions(target, "problem.loss.target")
        self.weight = parse_fractions(weight, "problem.loss.weight")
        description = f"On Θ = {model}, with {self.loss.description}"
        for name, f, default in ("target", self.target, [0, 1]), ("weight", self.weight, [1]):
            if f != default:
                description += f", the {name} with coefficients ({format_fractions(*f)}) of 1, θ, …"
        super().__init__(description, n + 1, self.loss.is_squared)
        self.n = n

    def contains_point(self, point: Fraction) -> bool:
        low, high = self.interval
        return (low is None or low <= point) and (high is None or point <= high)

    def require_unweighted_squared_error(self) -> None:
        is_standard = self.is_squared_error and self.target == [0, 1] and self.weight == [1]
        require(is_standard, "problem.loss", "this claim requires the loss (a − θ)²")

    def parse_rule(self, data: object, path: str, among: str = "all") -> Rule:
        if not self.has_linear_rules:
            return super().parse_rule(data, path, among)
        coefficients = parse_fractions(parse_fields(data, path, "intercept", "slope"), path)
        return [Mixture([c.as_integer_ratio()], POINT_MASS) for c in coefficients]

    def format_rule(self, rule: Rule) -> str:
        if not self.has_linear_rules:
            return super().format_rule(rule)
        intercept, slope = map(self.format_mixture, rule)
        return f"{slope}·x̄ + {intercept}"


def get_rule_values(rule: Rule) -> list[Fraction]:
    """Return the actions of a non-randomised rule, or the intercept and slope of a linear rule."""
    is_nonrandomized = all(len(mixture.actions) == 1 for mixture in rule)
    require(is_nonrandomized, "claim.rule", "expected a non-randomised rule")
    return [reduce_ratio(mixture.actions[0]) for mixture in rule]


# ==================================================================================================
# documents.py
# A certificate as a whole: its size, its digest and its unabridged text.


class DocumentSize(NamedTuple):
    value_count: int
    character_count: int


def measure_document(data: object, path: str) -> DocumentSize:
    """Count the values in `data` and the characters of its strings, and limit its nesting."""
    nodes, value_count, character_count = [data], 0, 0
    for depth in range(MAX_NESTING + 1):
        containers = [node for node in nodes if isinstance(node, (list, dict))]
        check_limit(depth + bool(containers), MAX_NESTING, path, "levels of nesting")
        charge_steps(len(containers))
        nodes = []
        for container in containers:
            values = list(container.values()) if isinstance(container, dict) else container
            charge_work(2 * len(values))
            value_count += len(values)
            if set(map(type, values)) == {str}:
                character_count += sum(map(len, values))
            else:
                charge_work(10 * len(values))
                character_count += sum(len(value) for value in values if isinstance(value, str))
                nodes += values
    return DocumentSize(value_count, character_count)


def generate_canonical_json(data: object) -> Iterator[str]:
    """Yield ASCII JSON with sorted keys and no spaces, in chunks of at most one table row."""
    if isinstance(data, dict) and data:
        for i, key in enumerate(sorted(data)):
            yield ("," if i else "{") + json.dumps(key) + ":"
            yield from generate_canonical_json(data[key])
        yield "}"
    elif isinstance(data, list) and data and isinstance(data[0], list) and len(data[0]) > 20:
        for i, row in enumerate(data):
            yield "," if i else "["
            yield from generate_canonical_json(row)
        yield "]"
    else:
        yield json.dumps(data, sort_keys=True, separators=(",", ":"))


def compute_digest(sections: dict[str, JsonObject]) -> str:
    """Return the first 128 bits of the SHA-256 hash of the canonical JSON of `sections`."""
    digest = hashlib.sha256()
    for chunk in generate_canonical_json(sections):
        digest.update(chunk.encode())
    return digest.hexdigest()[:32]


def format_sections(sections: dict[str, JsonObject]) -> list[str]:
    """Return one line of JSON for each key of each of `sections`."""
    lines = (
        f"{name}.{key} = {json.dumps(value, ensure_ascii=False)}"
        for name, section in sections.items()
        for key, value in section.items()
    )
    return [UNSAFE_PATTERN.sub(lambda match: json.dumps(match[0])[1:-1], line) for line in lines]


# ==================================================================================================
# families.py
# The likelihoods of the named families, rebuilt from the labels of parameters and outcomes.


FAMILY_KEYS = {
    "binomial": ["n"],
    "multinomial": ["n"],
    "hypergeometric": ["population", "draws"],
    "discrete_uniform": [],
    "no_data": [],
}


class NamedFamily(NamedTuple):
    description: str
    compute_distribution: Callable[[str, str], Row]  # of the label of θ, and its path


def parse_family(data: object, outcomes: list[str], path: str) -> NamedFamily:
    """Parse the key "model" at `path`, and require `outcomes` to be its sample space."""
    raw_name = parse_object(data, f"{path}.model").get("family")
    name = parse_choice(raw_name, f"{path}.model.family", *FAMILY_KEYS)
    keys, outcomes_path = FAMILY_KEYS[name], f"{path}.outcomes"
    _, *values = parse_fields(data, f"{path}.model", "family", *keys)
    sizes = [parse_count(v, f"{path}.model.{key}") for key, v in zip(keys, values, strict=True)]
    if name == "multinomial":
        return parse_multinomial(sizes[0], outcomes, outcomes_path)
    first = 1 if name == "discrete_uniform" else 0
    count = len(outcomes) if first else sizes[-1] + 1 if sizes else 1
    is_range = len(outcomes) == count and outcomes == list(map(str, range(first, first + count)))
    require(is_range, outcomes_path, f"expected the integers from {first} to {first + count - 1}")
    if name == "binomial":
        return NamedFamily(
            f"Bin({sizes[0]}, θ)",
            lambda *label: compute_binomial(sizes[0], parse_probability(*label)),
        )
    if name == "hypergeometric":
        population, draws = sizes
        require(draws <= population, f"{path}.model.draws", "expected at most the population")
        return NamedFamily(
            f"Hypergeometric(population = {population}, marked = θ, draws = {draws})",
            lambda *label: compute_hypergeometric(population, draws, *label),
        )
    if name == "discrete_uniform":
        return NamedFamily("Uniform{1, …, θ}", lambda *label: compute_uniform(count, *label))
    return NamedFamily("no data", lambda *_: Row([1], 1))


def parse_integer_label(label: str, path: str, minimum: int, maximum: int) -> int:
    value = parse_fraction(label, path)
    is_valid = value.denominator == 1 and minimum <= value <= maximum
    require(is_valid, path, f"expected an integer from {minimum} to {maximum}")
    return value.numerator


def split_tuple_label(label: str, path: str) -> list[str]:
    require(label.startswith("(") and label.endswith(")"), path, 'expected a label "(a, b, …)"')
    charge_steps(label.count(","))
    return label[1:-1].removesuffix(",").split(", ")


def parse_probability(label: str, path: str) -> Fraction:
    value = parse_fraction(label, path)
    require(0 <= value <= 1, path, "expected a probability")
    return value


def compute_binomial(n: int, theta: Fraction) -> Row:
    p, q = theta.as_integer_ratio()
    if p == q:
        return Row([0] * n + [1], 1)
    bits = n * q.bit_length()
    check_memory(n + 1, bits)
    charge_work(2, bits, bits)
    charge_divisions(2 * n, bits, q.bit_length())
    masses = [(q - p) ** n]
    for x in range(n):  # masses[x] = C(n, x)·p^x·(q − p)^(n − x)
        masses.append(masses[x] * ((n - x) * p) // ((x + 1) * (q - p)))
    return Row(masses, q**n)


def compute_hypergeometric(population: int, draws: int, label: str, path: str) -> Row:
    marked = parse_integer_label(label, path, 0, population)
    unmarked, bits = population - marked, min(population, draws * population.bit_length())
    low, high = max(0, draws - unmarked), min(draws, marked)
    check_memory(draws + 1, bits)
    charge_divisions(6, bits, bits)
    charge_divisions(4 * draws, bits, 0)
    masses = [0] * low + [math.comb(marked, low) * math.comb(unmarked, draws - low)]
    for x in range(low, high):  # masses[x] = C(marked, x)·C(unmarked, draws − x)
        factor, divisor = (marked - x) * (draws - x), (x + 1) * (unmarked - draws + x + 1)
        masses.append(masses[x] * factor // divisor)
    return Row(masses + [0] * (draws - high), math.comb(population, draws))


def compute_uniform(outcome_count: int, label: str, path: str) -> Row:
    size = parse_integer_label(label, path, 1, outcome_count)
    return Row([1] * size + [0] * (outcome_count - size), size)


def parse_multinomial(n: int, outcomes: list[str], path: str) -> NamedFamily:
    """The outcomes are all the tuples of counts in lexicographic order, which a rule follows."""
    count_rows = [
        [parse_integer_label(text, path, 0, n) for text in split_tuple_label(label, path)]
        for label in outcomes
    ]
    k = len(count_rows[0])
    is_valid = all(len(counts) == k and sum(counts) == n for counts in count_rows)
    message = f"expected every tuple of {k} counts with sum {n}, in lexicographic order"
    require(is_valid and all(a < b for a, b in pairwise(count_rows)), path, message)
    coefficient_bits = n * k.bit_length()
    charge_divisions(len(outcomes) * k, coefficient_bits, coefficient_bits // 4)
    check_memory(len(outcomes), coefficient_bits)
    require(len(outcomes) == math.comb(n + k - 1, k - 1), path, message)
    coefficients = list(map(compute_multinomial_coefficient, count_rows))

    def compute_distribution(label: str, label_path: str) -> Row:
        masses, q = parse_distribution(split_tuple_label(label, label_path), label_path, k)
        bits = n * q.bit_length()
        check_memory(len(outcomes), bits)
        charge_work(2 * len(outcomes) * k, bits, bits // k)
        pairs = zip(coefficients, count_rows, strict=True)
        return Row([c * math.prod(map(pow, masses, counts)) for c, counts in pairs], q**n)

    return NamedFamily(f"Multinomial({n}, θ)", compute_distribution)


def compute_multinomial_coefficient(counts: list[int]) -> int:
    coefficient, total = 1, 0
    for count in counts:
        total += count
        coefficient *= math.comb(total, count)
    return coefficient


def are_rows_equal(a: Row, b: Row) -> bool:
    bits = a.denominator.bit_length(), b.denominator.bit_length()
    charge_divisions(1, *bits)
    p, q = Fraction(a.denominator, b.denominator).as_integer_ratio()
    charge_work(2 * len(a.numerators), max(bits), max(p, q).bit_length())
    return all(u * q == v * p for u, v in zip(a.numerators, b.numerators, strict=True))


# ==================================================================================================
# models.py
# Models with finitely many parameters and outcomes.


class FiniteModel:
    """A likelihood table. `name` is that of its family, if the table was checked against one."""

    def __init__(
        self, parameters: list[str], outcomes: list[str], rows: list[Row], name: str = ""
    ) -> None:
        self.parameters, self.outcomes, self.rows = parameters, outcomes, rows
        self.name = name or f"the given likelihood of {format_count(len(outcomes), 'outcome')}"
        self.bits = measure_mean_bits([row.denominator for row in rows])

    @cached_property
    def description(self) -> str:
        return f"On {format_parameter_space(self.parameters)}, for {self.name}"

    @cached_property
    def support(self) -> list[int]:
        """The outcomes that are possible under some parameter."""
        return [x for x, column in enumerate(self.columns) if any(column)]

    @cached_property
    def columns(self) -> list[tuple[int, ...]]:
        """The numerators by outcome."""
        charge_work(len(self.outcomes) * (len(self.rows) + 2))
        return list(zip(*(row.numerators for row in self.rows), strict=True))


def parse_model(
    data: object, path: str, *other_keys: str, parameters: list[str] | None = None
) -> FiniteModel:
    """Parse a model. Its object has the key "parameters" unless `parameters` is given."""
    fields = parse_object(data, path)
    keys = ["parameters"] if parameters is None else []
    family_keys = ["model"] if "model" in fields else []
    parse_fields(fields, path, *keys, "outcomes", "likelihood", *other_keys, *family_keys)
    labels = parameters or parse_strings(fields["parameters"], "problem.parameters")
    outcomes = parse_strings(fields["outcomes"], f"{path}.outcomes")
    rows = parse_table(fields["likelihood"], f"{path}.likelihood", len(labels), len(outcomes))
    if not family_keys:
        return FiniteModel(labels, outcomes, rows)
    family = parse_family(fields["model"], outcomes, path)
    for t, (label, row) in enumerate(zip(labels, rows, strict=True)):
        expected = family.compute_distribution(label, f"problem.parameters[{t}]")
        message = f"expected the probabilities of {family.description}"
        require(are_rows_equal(row, expected), f"{path}.likelihood[{t}]", message)
    return FiniteModel(labels, outcomes, rows, family.description)


# ==================================================================================================
# finite.py
# Risks and Bayes actions for finitely many parameters.


class ActionIndices(NamedTuple):
    """A set of actions of a loss table, in increasing order."""

    indices: list[int]

    def contains_action(self, action: Ratio) -> bool:
        return bisect_left(self.indices, action[0]) < bisect_right(self.indices, action[0])

    def count_actions(self) -> int:
        return len(self.indices)

    def check_equal(self, data: object, path: str) -> None:
        check_indices(data, path, self.indices)


class ActionInterval(NamedTuple):
    """A closed interval of real actions, or the real line if `endpoints` is None."""

    endpoints: tuple[Ratio, Ratio] | None  # with equal denominators

    def contains_action(self, action: Ratio) -> bool:
        if self.endpoints is None:
            return True
        (low, denominator), (high, _) = self.endpoints
        charge_work(3, measure_bits((low, high, denominator)), measure_bits(action))
        return low * action[1] <= action[0] * denominator <= high * action[1]

    def count_actions(self) -> int | None:
        """Return 1 for a single point, and None for infinitely many."""
        return 1 if self.endpoints and self.endpoints[0] == self.endpoints[1] else None

    def check_equal(self, data: object, path: str) -> None:
        if self.endpoints is None:
            require(data is None, path, "expected null, since every action is optimal")
            return
        for expected, actual in zip(self.endpoints, parse_list(data, path, 2), strict=True):
            if compare_sums([expected], [parse_ratio(actual, path)]):
                endpoints = format_items(self.endpoints, format_ratio)
                raise CertificateError(f"{path}: expected [{endpoints}]")


class BayesSolution(NamedTuple):
    optimal_actions: Sequence[ActionIndices | ActionInterval]  # by outcome
    risk: Sum


class FiniteProblem(DecisionProblem, ABC):
    """A likelihood table and a loss. Subclasses define the actions."""

    min_losses: list[Sum]  # by parameter

    def __init__(self, model: FiniteModel, loss_description: str, is_squared_error: bool) -> None:
        description = f"{model.description}, with {loss_description}"
        super().__init__(description, len(model.outcomes), is_squared_error)
        self.model, self.parameter_count = model, len(model.rows)

    @abstractmethod
    def bound_loss_bits(self, action_bits: int) -> int:
        """Bound the bit lengths that `compute_losses` returns for operands of `action_bits`."""

    @abstractmethod
    def list_candidate_actions(self) -> Row:
        """Return actions that include a Bayes action for every prior, except for squared error."""

    @abstractmethod
    def compute_losses(self, t: int, numerators: Sequence[int], denominator: int) -> Row:
        """Return L(t, a) for each a = numerator/`denominator`, with any number in place of ∞."""

    @abstractmethod
    def solve_bayes(self, prior: Row, finite_mask: Sequence[object]) -> BayesSolution:
        """Minimise the Bayes risk over the rules whose risk is finite where `finite_mask` is true.

        `finite_mask` covers the support of `prior`. A Bayes risk is a sum over outcomes of an
        average over the actions used there, so each outcome is minimised independently.
        """

    def has_finite_risk(self, t: int, rule: Rule) -> bool:
        return True

    def generate_excluded_actions(self, finite_mask: Sequence[object]) -> Iterator[set[int]]:
        """For each outcome, yield the actions that make a risk infinite within `finite_mask`."""
        return (set() for _ in range(self.outcome_count))

    def compute_column_factors(self, weights: Sequence[int], divisors: Sequence[int]) -> Row:
        """Return the factors that scale `columns[x][t]` to weights[t]·P_t(x)/divisors[t]."""
        charge_steps(5 + len(weights))
        charge_work(len(weights), self.model.bits, measure_bits(divisors))
        products = [row.denominator * q for row, q in zip(self.model.rows, divisors, strict=True)]
        lcm = compute_common_denominator(compress(products, weights), "problem", len(weights))
        quotient_bits = lcm.bit_length() - min(compress(products, weights), default=1).bit_length()
        charge_divisions(len(weights), quotient_bits, self.model.bits + measure_bits(divisors))
        charge_work(len(weights), quotient_bits, measure_bits(weights))
        check_memory(4 * len(weights), lcm.bit_length() + measure_bits(weights))
        return Row([w and w * (lcm // q) for w, q in zip(weights, products, strict=True)], lcm)

    def compute_risks(self, rule: Rule) -> list[Sum]:
        """Return R(t, `rule`) for each t. Entries with equal denominators form one term."""
        entries = [
            ((q, probabilities.denominator), (x, p, probability))
            for x, (actions, probabilities) in enumerate(rule)
            for (p, q), probability in zip(actions, probabilities.numerators, strict=True)
        ]
        charge_steps(2 * len(entries))
        entries.sort(key=itemgetter(0))
        groups = [
            (key, list(zip(*map(itemgetter(1), group), strict=True)))
            for key, group in groupby(entries, itemgetter(0))
        ]
        for (q, mixture_denominator), (_, actions, _) in groups:
            loss_bits = self.bound_loss_bits(measure_bits((q, *actions)))
            count, bits = self.parameter_count * (len(actions) + 1), self.model.bits
            charge_steps(2 * self.parameter_count)
            charge_work(count, bits, loss_bits)
            charge_work(count, bits + loss_bits, mixture_denominator.bit_length())
            bits += loss_bits + mixture_denominator.bit_length()
            charge_memory(2 * self.parameter_count, bits)

        def generate_terms(t: int, row: Row) -> Iterator[Ratio]:
            for (q, mixture_denominator), (outcomes, actions, probabilities) in groups:
                losses = self.compute_losses(t, actions, q)
                products = map(mul, map(row.numerators.__getitem__, outcomes), losses.numerators)
                denominator = row.denominator * losses.denominator * mixture_denominator
                yield sum(map(mul, products, probabilities)), denominator

        return [
            list(generate_terms(t, row)) if self.has_finite_risk(t, rule) else [INFINITY]
            for t, row in enumerate(self.model.rows)
        ]

    def replace_model(self, model: FiniteModel) -> Self:
        """Return the problem with this loss and another `model` of the same parameters."""
        problem = copy.copy(self)
        problem.model, problem.outcome_count = model, len(model.outcomes)
        return problem

    def compare_risks(self, a: Rule, b: Rule) -> list[int]:
        """Return the sign of R(t, `a`) − R(t, `b`) for each t."""
        return list(map(compare_sums, self.compute_risks(a), self.compute_risks(b)))


def parse_loss_row(entries: list[str], path: str, length: int, cell_count: int) -> Row:
    """Parse a row of losses, with 0 in place of "inf"."""
    finite_entries = ["0" if text == "inf" else text for text in entries]
    return parse_row(finite_entries, path, length, cell_count, allow_negative=True)


class TableProblem(FiniteProblem):
    """Finitely many actions, with a loss table that may contain +∞."""

    def __init__(self, model: FiniteModel, actions: list[str], table: object, path: str) -> None:
        super().__init__(
            model, f"the given losses of {format_count(len(actions), 'action')}", False
        )
        self.action_labels = quote_labels(actions)
        self.losses = parse_table(table, path, len(model.rows), len(actions), parse_loss_row)
        self.loss_bits = max(measure_bits([*numerators, q]) for numerators, q in self.losses)
        charge_work(6 * len(model.rows) * len(actions))
        self.infinite_actions = [
            {a for a, text in enumerate(parse_list(row, path)) if text == "inf"}
            for row in parse_list(table, path)
        ]
        self.min_losses = []
        for (numerators, q), infinite_set in zip(self.losses, self.infinite_actions, strict=True):
            finite_losses = [p for a, p in enumerate(numerators) if a not in infinite_set]
            self.min_losses.append([(min(finite_losses), q) if finite_losses else INFINITY])
            for a in infinite_set if finite_losses else ():
                numerators[a] = finite_losses[0]  # This placeholder preserves the row's minimum.

    def parse_action(self, data: object, path: str) -> Ratio:
        return parse_index(data, path, 0, len(self.action_labels) - 1), 1

    def format_action(self, action: Ratio) -> str:
        return self.action_labels[action[0]]

    def bound_loss_bits(self, action_bits: int) -> int:
        return self.loss_bits

    def list_candidate_actions(self) -> Row:
        return Row(list(range(len(self.action_labels))), 1)

    def compute_losses(self, t: int, numerators: Sequence[int], denominator: int) -> Row:
        row = self.losses[t]
        return Row(list(map(row.numerators.__getitem__, numerators)), row.denominator)

    def has_finite_risk(self, t: int, rule: Rule) -> bool:
        if not self.infinite_actions[t]:
            return True
        mixtures = compress(rule, self.model.rows[t].numerators)
        actions = [a for mixture in mixtures for a, _ in mixture.actions]
        charge_work(len(rule) + 3 * len(actions))
        return self.infinite_actions[t].isdisjoint(actions)

    def generate_excluded_actions(self, finite_mask: Sequence[object]) -> Iterator[set[int]]:
        sets = self.infinite_actions
        rows = [t for t in range(self.parameter_count) if finite_mask[t] and sets[t]]
        charge_work(self.outcome_count * sum(len(sets[t]) + 1 for t in rows))
        for column in self.model.columns:
            yield set[int]().union(*(sets[t] for t in rows if column[t]))

    @cached_property
    def regret_tables(self) -> tuple[list[tuple[int, ...]], list[int], list[int]]:
        """The numerators of L(t, a) − min L(t, ·) by action; rows' bit lengths; packed rows.

        Packed row t is scaled by 2^(48 − bit_lengths[t]), rounded down and stored in one integer
        at 13 bytes per action, so that a single multiplication scales the entire row.
        """
        rows, bit_lengths, packed_rows = [], [], []
        cell_count = self.parameter_count * len(self.action_labels)
        charge_work(4 * cell_count, self.loss_bits)
        charge_memory(cell_count, self.loss_bits + 200)
        for numerators, _ in self.losses:
            minimum = min(numerators)
            rows.append([p - minimum for p in numerators])
            bit_lengths.append(max(rows[-1]).bit_length())
            slots = [(p << 48 >> bit_lengths[-1]).to_bytes(13, "little") for p in rows[-1]]
            packed_rows.append(int.from_bytes(b"".join(slots), "little"))
        return list(zip(*rows, strict=True)), bit_lengths, packed_rows

    def minimize_regret(self, masses: list[int], excluded_set: set[int]) -> tuple[list[int], int]:
        """Return the minimisers a ∉ `excluded_set` of Σ masses[t]·regret(t, a), and the minimum."""
        columns, bit_lengths, packed_rows = self.regret_tables
        scaled_masses = list(map(lshift, masses, bit_lengths))
        shift = max(max(scaled_masses).bit_length() - 30, 0)
        # No slot overflows: 48 bits of loss, 30 of mass and 24 for at most MAX_CELLS terms.
        packed_sum = sum(map(mul, [mass >> shift for mass in scaled_masses], packed_rows))
        slots = packed_sum.to_bytes(13 * len(columns), "little")
        bounds = [int.from_bytes(slots[i : i + 13], "little") for i in range(0, len(slots), 13)]
        # These are lower bounds, so an action whose bound exceeds a known cost is not optimal.
        minimizers: list[int] = []
        min_cost = 0
        for a in sorted(range(len(columns)), key=bounds.__getitem__):
            if minimizers and bounds[a] << shift >> 48 > min_cost:
                break
            if a not in excluded_set:
                charge_work(len(masses) + 25, shift + 30, self.loss_bits)
                cost = sum(map(mul, masses, columns[a])) if packed_sum or any(masses) else 0
                if not minimizers or cost < min_cost:
                    minimizers, min_cost = [a], cost
                elif cost == min_cost:
                    minimizers.append(a)
        return sorted(minimizers), min_cost

    def solve_bayes(self, prior: Row, finite_mask: Sequence[object]) -> BayesSolution:
        divisors = [row.denominator for row in self.losses]
        factors, denominator = self.compute_column_factors(prior.numerators, divisors)
        cell_count, action_count = self.outcome_count * len(factors), len(self.action_labels)
        charge_cost(self.outcome_count * (8_000 + (300 + 5 * len(factors)) * action_count))
        charge_work(cell_count, measure_bits(factors), self.model.bits)
        charge_work(3 * cell_count, measure_bits(factors) + self.model.bits + self.loss_bits)
        optimal_actions, total = [], 0
        excluded_sets = self.generate_excluded_actions(finite_mask)
        for column, excluded_set in zip(self.model.columns, excluded_sets, strict=True):
            minimizers, cost = self.minimize_regret(list(map(mul, factors, column)), excluded_set)
            charge_memory(len(minimizers))
            if not minimizers:  # Every rule has infinite risk, so all rules tie.
                all_actions = ActionIndices(list(range(len(self.action_labels))))
                return BayesSolution([all_actions] * self.outcome_count, [INFINITY])
            optimal_actions.append(ActionIndices(minimizers))
            total += cost
        offset = compute_weighted_sum(prior, self.min_losses)
        return BayesSolution(optimal_actions, [(total, denominator * prior.denominator), *offset])


class EstimationProblem(FiniteProblem):
    """Real actions, under weighted squared error, absolute error or quantile loss."""

    def __init__(
        self, model: FiniteModel, loss: EstimationLoss, targets: Row, weights: Row
    ) -> None:
        super().__init__(model, loss.description, loss.is_squared)
        self.target_bits = measure_bits([*targets.numerators, targets.denominator])
        factors = [*weights.numerators, weights.denominator, loss.slopes.denominator]
        self.weight_bits = 2 * measure_bits(factors)
        self.loss, self.targets, self.weights = loss, targets, weights
        self.min_losses = [[] for _ in model.rows]

    def bound_loss_bits(self, action_bits: int) -> int:
        return (action_bits + self.target_bits) * (1 + self.is_squared_error) + self.weight_bits

    def list_candidate_actions(self) -> Row:
        distinct_targets = [p for p, _ in groupby(sorted(self.targets.numerators))]
        return Row(distinct_targets, self.targets.denominator)

    def compute_losses(self, t: int, numerators: Sequence[int], denominator: int) -> Row:
        bits = measure_bits((*numerators, denominator)) + self.target_bits
        charge_work(3 * len(numerators) + 3, bits + self.weight_bits, bits // 2)
        check_memory(3 * len(numerators), 2 * bits + self.weight_bits)
        target, scale = self.targets.numerators[t] * denominator, self.targets.denominator
        errors = [p * scale - target for p in numerators]
        losses, q = self.loss.evaluate_errors(errors, denominator * scale)
        return Row([self.weights.numerators[t] * p for p in losses], q * self.weights.denominator)

    def compute_posterior_factors(self, prior: Row) -> Row:
        """Return the factors that scale `columns[x][t]` to π(t)·w(t)·P_t(x)."""
        charge_work(self.parameter_count, prior.denominator.bit_length(), self.weight_bits)
        weights = list(map(mul, prior.numerators, self.weights.numerators))
        factors, denominator = self.compute_column_factors(weights, [1] * self.parameter_count)
        return Row(factors, denominator * prior.denominator * self.weights.denominator)

    def solve_bayes(self, prior: Row, finite_mask: Sequence[object]) -> BayesSolution:
        factors, denominator = self.compute_posterior_factors(prior)
        (targets, scale), (under_slope, over_slope) = self.targets, self.loss.slopes.numerators
        order = sorted(range(self.parameter_count), key=targets.__getitem__)
        intervals, total, mean_terms = [], 0, []
        factor_bits, cell_count = measure_bits(factors), self.outcome_count * len(factors)
        bits = factor_bits + self.model.bits + self.target_bits + self.weight_bits
        charge_steps(3 * self.outcome_count)
        charge_work(cell_count, factor_bits, self.model.bits)
        charge_work(4 * cell_count, bits, self.target_bits + self.weight_bits)
        if self.is_squared_error:
            charge_work(2 * self.outcome_count, bits, bits)
        check_memory(6 * self.outcome_count, bits)
        for column in self.model.columns:
            masses = list(map(mul, factors, column))
            if not (mass := sum(masses)):
                intervals.append(ActionInterval(None))
            elif self.is_squared_error:  # The unique minimiser is the mean: Σ m·g² − (Σ m·g)²/Σ m.
                moments = list(map(mul, masses, targets))
                mean = sum(moments), mass * scale
                intervals.append(ActionInterval((mean, mean)))
                total += sum(map(mul, moments, targets))
                mean_terms.append((-(mean[0] ** 2), mass * denominator * scale * scale))
            else:  # The cost is convex in a, with slope (under + over)·m(g ≤ a) − under·Σ m.
                partial_sums = list(
                    accumulate((under_slope + over_slope) * masses[t] for t in order)
                )
                low = targets[order[bisect_left(partial_sums, under_slope * mass)]]
                high = targets[order[bisect_right(partial_sums, under_slope * mass)]]
                intervals.append(ActionInterval(((low, scale), (high, scale))))
                losses = self.loss.evaluate_errors([low - g for g in targets], 1)
                total += sum(map(mul, masses, losses.numerators))
        denominator *= self.loss.evaluate_errors([], scale).denominator
        return BayesSolution(intervals, [(total, denominator), *mean_terms])


def parse_finite_problem(data: JsonObject) -> FiniteProblem:
    kinds = "table", "squared", "absolute", "quantile"
    kind = parse_kind(data.get("loss"), "problem.loss", *kinds)
    if kind == "table":
        _, table = parse_fields(data["loss"], "problem.loss", "kind", "table")
        model = parse_model(data, "problem", "loss", "actions")
        actions = parse_strings(data["actions"], "problem.actions")
        return TableProblem(model, actions, table, "problem.loss.table")
    loss, raw_targets, raw_weights = parse_estimation_loss(data["loss"], "targets", "weights", kind)
    model = parse_model(data, "problem", "loss")
    targets = parse_row(raw_targets, "problem.loss.targets", len(model.rows), allow_negative=True)
    weights = parse_row(raw_weights, "problem.loss.weights", len(model.rows))
    problem = EstimationProblem(model, loss, targets, weights)
    if raw_targets != model.parameters:
        problem.description += f", the targets {format_row(targets)}"
    if raw_weights != ["1"] * len(model.rows):
        problem.description += f", the weights {format_row(weights)}"
    return problem


# ==================================================================================================
# dispatch.py
# `verify`, which passes a certificate to the function registered for its kind of claim.


# Takes the problem, the claim and the witness. Returns the proved statement, or raises.
ClaimChecker = Callable[[JsonObject, JsonObject, JsonObject], str]
CLAIM_CHECKERS: dict[str, ClaimChecker] = {}
POLYNOMIAL_CLAIM_CHECKERS: dict[str, ClaimChecker] = {}  # for problems with the key "space"


def register_claim(kind: str) -> Callable[[ClaimChecker], ClaimChecker]:
    """Return a decorator that registers the checker of the claims with this `kind`."""
    return lambda checker: CLAIM_CHECKERS.setdefault(kind, checker)


def register_polynomial_claim(kind: str) -> Callable[[ClaimChecker], ClaimChecker]:
    """Like `register_claim`, for the problems that have the key "space"."""
    return lambda checker: POLYNOMIAL_CLAIM_CHECKERS.setdefault(kind, checker)


def parse_problem(data: JsonObject) -> FiniteProblem | ContinuousProblem:
    return ContinuousProblem(data) if "family" in data else parse_finite_problem(data)


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. It is truthy exactly when the certificate proves its claim."""

    valid: bool
    claim: str | None = None
    """The statement that was proved."""
    reason: str | None = None
    """The JSON path at which the check failed, and the cause."""
    past_limit: bool = False
    """Whether the certificate exceeded a size limit, so that its validity is unknown."""

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return f"Proved: {self.claim}" if self.valid else f"Not proved: {self.reason}"


def check_certificate(certificate: object, full: bool) -> str:
    """Return the proved statement, or raise `CertificateError`."""
    BUDGET.set(budget := Budget(MAX_WORK))
    IS_FULL_TEXT.set(full)
    if isinstance(certificate, dict) and "format" in certificate:
        parse_choice(certificate["format"], "format", 1)
    keys = "problem", "claim", "witness"
    _, *raw_sections = parse_fields(certificate, "certificate", "format", *keys)
    problem, claim, witness = map(parse_object, raw_sections, keys)
    checkers = POLYNOMIAL_CLAIM_CHECKERS if "space" in problem else CLAIM_CHECKERS
    check_claim = checkers[parse_kind(claim, "claim", *sorted(checkers))]
    value_count, character_count = measure_document(certificate, "certificate")
    budget.max_work = MAX_WORK + WORK_PER_CHARACTER * (value_count + character_count)
    budget.memory_bytes = 60 * value_count + character_count
    statement, sections = check_claim(problem, claim, witness), {"problem": problem, "claim": claim}
    lines = [f"{statement} Digest: {compute_digest(sections)}."]
    if full:
        check_memory(value_count, 28 * character_count // value_count)
        lines += format_sections(sections)
    return "\n".join(lines)


def verify(certificate: object, *, full: bool = False) -> Verification:
    """Check a certificate in exact arithmetic, independently of the solvers.

    Parameters
    ----------
    certificate : object
        JSON data of format 1, as returned by `result.certificate()` or `checker.read`.
    full : bool, default False
        Whether the statement is unabridged, and is followed by the whole problem and claim.

    Returns
    -------
    Verification
        Truthy, with the proved statement in `claim`, if the witness proves the claim. Otherwise
        `reason` names the JSON path and the cause; the claim itself may still be true.

    Raises
    ------
    KeyboardInterrupt
        If the check is interrupted. No `Exception` is raised: a malformed, false or oversized
        certificate gives a falsy result.

    Examples
    --------
    >>> coin = {"outcomes": ["tails", "heads"], "likelihood": [["1", "0"], ["1/2", "1/2"]]}
    >>> no_data = {"outcomes": ["nothing"], "likelihood": [["1"], ["1"]]}
    >>> certificate = {
    ...     "format": 1,
    ...     "problem": {"parameters": ["fake", "fair"], "a": coin, "b": no_data},
    ...     "claim": {"kind": "blackwell", "at_least_as_informative": True},
    ...     "witness": {"kernel": [["1"], ["1"]]},
    ... }
    >>> print(verify(certificate))
    Proved: On Θ = {"fake", "fair"}, ... a is at least as informative as experiment b: ...
    >>> verify({**certificate, "witness": {"kernel": [["1"], ["1/2"]]}}).reason
    'witness.kernel[1]: the probabilities sum to 1/2, not 1'
    """
    try:  # The new context holds the budget, so that concurrent calls are independent.
        return Verification(True, Context().run(check_certificate, certificate, full))
    except CertificateError as error:
        return Verification(False, None, str(error), isinstance(error, SizeLimitError))
    except Exception as error:  # After any other failure, nothing has been proved.
        reason = f"certificate: checking stopped with {type(error).__name__}"
        return Verification(False, None, reason, isinstance(error, MemoryError))


# ==================================================================================================
# claims/dominance.py
# Claim "dominance": the order of the risk functions of two rules.


RELATIONS = {  # by whether rule a is better somewhere, and whether it is worse somewhere
    (True, False): ("dominates", "dominates"),
    (False, True): ("dominated", "is dominated by"),
    (False, False): ("equal", "has the same risk function as"),
    (True, True): ("incomparable", "is incomparable with"),
}


@register_claim("dominance")
def check_dominance(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "a", "b", "relation")
    keys = ["better_at", "worse_at", *(["squares"] if "family" in data else [])]
    better_at, worse_at, *_ = parse_fields(witness, "witness", *keys)
    problem = parse_problem(data)
    a, b = problem.parse_rule(claim["a"], "claim.a"), problem.parse_rule(claim["b"], "claim.b")
    if isinstance(problem, FiniteProblem):
        signs = problem.compare_risks(a, b)
        check_indices(better_at, "witness.better_at", [t for t, s in enumerate(signs) if s < 0])
        check_indices(worse_at, "witness.worse_at", [t for t, s in enumerate(signs) if s > 0])
    else:
        check_risk_difference_signs(problem, a, b, better_at, worse_at, witness["squares"])
    return state_relation(problem, a, b, claim, bool(better_at), bool(worse_at))


def state_relation(
    problem: DecisionProblem, a: Rule, b: Rule, claim: JsonObject, is_better: bool, is_worse: bool
) -> str:
    """Return the proved statement, after checking that `claim` has that relation."""
    relation, phrase = RELATIONS[is_better, is_worse]
    parse_choice(claim["relation"], "claim.relation", relation)
    return (
        f"{problem.description}, the rule {problem.format_rule(a)} {phrase} "
        f"the rule {problem.format_rule(b)}."
    )


def check_risk_difference_signs(
    problem: ContinuousProblem,
    a: Rule,
    b: Rule,
    better_at: object,
    worse_at: object,
    factors: object,
) -> None:
    """Check that R(θ, `a`) − R(θ, `b`) is negative at `better_at` and positive at `worse_at`.

    None asserts that there is no such θ. The squares of `factors` are divided out to prove that.
    """
    path, squares = "witness.squares", []
    for factor in parse_list(factors, path):
        f = convert_to_row(parse_fractions(factor, path), path).numerators
        require(len(f) > 1 and f[-1], path, "expected degree ≥ 1 and a non-zero last coefficient")
        squares.append(multiply_polynomials(f, f))
        charge_memory(2 * len(f), 2 * measure_bits(f))
    if problem.has_linear_rules:
        differences = [(problem.interval, subtract_linear_risks(problem, a, b))]
    else:
        differences = list(subtract_binomial_risks(problem, a, b))
    weight = convert_to_row(problem.weight, "problem.loss.weight").numerators
    for _, f in differences:
        charge_memory(len(f) + len(weight), measure_bits(f) + measure_bits(weight))
    pieces = [(interval, multiply_polynomials(weight, f)) for interval, f in differences]
    for raw_point, sign, adjective in (better_at, -1, "better"), (worse_at, 1, "worse"):
        if raw_point is None:
            for interval, f in pieces:
                is_valid = is_nonnegative([-sign * c for c in f], interval, squares)
                require(is_valid, "witness", f"the first rule is {adjective} somewhere in Θ")
        else:
            path = f"witness.{adjective}_at"
            point = parse_fraction(raw_point, path)
            require(problem.contains_point(point), path, "the point is outside Θ")
            f = next(f for (_, high), f in pieces if high is None or point <= high)
            has_sign = evaluate_polynomial(f, point) * sign > 0
            require(has_sign, path, f"the first rule is not {adjective} at this point")


def subtract_linear_risks(problem: ContinuousProblem, a: Rule, b: Rule) -> Polynomial:
    """Return a positive multiple of the unweighted R(θ, `a`) − R(θ, `b`): bias² plus variance."""
    values = [*get_rule_values(a), *get_rule_values(b), *(-c for c in problem.target)]
    a0, a1, b0, b1, *negated_target = convert_to_row(values, "claim").numerators
    variance, denominator = convert_to_row(problem.variance, "problem.variance")
    # bias(a)² − bias(b)² = (bias(a) − bias(b))·(bias(a) + bias(b))
    bias_difference = [problem.n * denominator * c for c in (a0 - b0, a1 - b1)]
    bias_sum = add_polynomials([a0 + b0, a1 + b1], [2 * c for c in negated_target])
    bits = measure_bits((a0, a1, b0, b1, denominator, *variance))
    charge_work(12, bits, bits)
    variance_term = [(a1 * a1 - b1 * b1) * c for c in variance]
    return add_polynomials(multiply_polynomials(bias_difference, bias_sum), variance_term)


def subtract_binomial_risks(
    problem: ContinuousProblem, a: Rule, b: Rule
) -> Iterator[tuple[Interval, Polynomial]]:
    """Yield the pieces of a positive multiple of the unweighted R(θ, `a`) − R(θ, `b`) on [0, 1]."""
    n, target, is_squared = problem.n, problem.target, problem.is_squared_error
    check_limit(n, MAX_DEGREE, "problem.n", "draws")
    require(is_squared or target == [0, 1], "problem.loss.target", "expected the target θ")
    entries = [
        (x, reduce_ratio(action), reduce_ratio((sign * p, denominator)))
        for sign, rule in ((1, a), (-1, b))
        for x, (actions, (numerators, denominator)) in enumerate(rule)
        for action, p in zip(actions, numerators, strict=True)
    ]
    outcomes, actions, signed_probabilities = zip(*entries, strict=True)
    numerators, denominator = convert_to_row([*actions, *(-c for c in target)], "claim")
    negated_target = numerators[len(actions) :]
    probabilities = convert_to_row(signed_probabilities, "claim").numerators
    binomials = [math.comb(n, x) for x in range(n + 1)]
    factors = [binomials[x] * p for x, p in zip(outcomes, probabilities, strict=True)]
    inner_points = sorted(p for p in numerators[: len(actions)] if 0 < p < denominator)
    knots = [
        ZERO,
        *(reduce_ratio((p, denominator)) for p, _ in groupby([] if is_squared else inner_points)),
        ONE,
    ]
    under_slope, over_slope = problem.loss.slopes.numerators
    bits, factor_bits = measure_bits([*numerators, denominator]), measure_bits(factors)
    loss_bits = 2 * bits + problem.loss.slopes.denominator.bit_length()
    charge_steps(5 * (len(knots) - 1) * len(entries))
    charge_work(2 * (len(knots) - 1) * len(entries) * len(target), loss_bits, factor_bits)
    charge_memory((len(knots) + 1) * (n + 2 * len(target)), loss_bits + factor_bits + n)
    check_memory(2 * (n + 1) * len(target), loss_bits + factor_bits)
    for low, high in pairwise(knots):
        charge_work(2 * len(entries), bits, high.denominator.bit_length())
        terms = [[0]] * (n + 1)
        for x, action, factor in zip(outcomes, numerators, factors, strict=False):
            error = add_polynomials([action], negated_target)
            is_overestimate = action * high.denominator >= high.numerator * denominator
            slope = over_slope if is_overestimate else -under_slope
            loss = multiply_polynomials(error, error if is_squared else [slope])
            terms[x] = add_polynomials(terms[x], [factor * c for c in loss])
        total = [0]
        for x, term in enumerate(terms):  # Horner's scheme for Σ term·θ^x·(1 − θ)^(n − x).
            total = add_polynomials(list(map(sub, [*total, 0], [0, *total])), [0] * x + term)
        yield (low, high), total


# ==================================================================================================
# linear_algebra.py
# Linear identities between the columns of a likelihood, and their independence.


Vector = Sequence[int]


def assign_ranks(keys: Sequence[list[int]]) -> list[int]:
    """Number the distinct `keys` in sorted order. Hashing could be made to take quadratic time."""
    ranks, order = [0] * len(keys), sorted(range(len(keys)), key=keys.__getitem__)
    charge_work(len(keys) * (len(keys).bit_length() + 20))
    for rank, (_, indices) in enumerate(groupby(order, keys.__getitem__)):
        for i in indices:
            ranks[i] = rank
    return ranks


def reduce_vector(vector: Vector) -> list[int]:
    """Divide `vector` by the greatest common divisor of its entries."""
    divisor = 0
    if (bits := measure_bits(vector)) < 1_000:
        charge_divisions(len(vector) + 10, 2 * bits, bits)
        divisor = math.gcd(*vector)
    else:  # Most entries cost one division, whose quotient is short if the divisor is long.
        for value in filter(None, vector):
            bits, divisor_bits = value.bit_length(), divisor.bit_length()
            charge_steps(1)
            charge_divisions(1, bits - divisor_bits, divisor_bits)
            if not divisor or value % divisor:
                charge_divisions(1, bits, divisor_bits)
                divisor = math.gcd(divisor, value)
    quotient_bits = measure_mean_bits([value for value in vector if value]) - divisor.bit_length()
    charge_divisions(len(vector), quotient_bits, divisor.bit_length())
    return [value // divisor for value in vector] if divisor > 1 else list(vector)


def multiply_vectors(vectors: Sequence[Vector], weights: Vector, bits: int) -> list[int]:
    """Return the dot product of `weights` with each of `vectors`, whose entries have `bits`."""
    weight_bits = measure_bits(weights)
    charge_work((len(vectors) + 1) * (len(weights) + 10), bits, weight_bits)
    return [sum(map(mul, vector, weights)) for vector in vectors]


def sum_columns(columns: Sequence[Vector], groups: list[list[int]], bits: int) -> list[list[int]]:
    """Return the sum of the `columns` in each group of indices."""
    charge_work(len(columns[0]) * (len(columns) + 3 * len(groups)), bits)
    charge_memory(len(groups) * len(columns[0]), bits)
    return [list(map(sum, zip(*(columns[x] for x in group), strict=True))) for group in groups]


def require_independent(vectors: Sequence[Vector], raw_modulus: object, bits: int) -> None:
    """Eliminate modulo an integer. If every pivot is invertible, some maximal minor is not 0.

    A vector is packed into one integer, so that a row operation is one multiplication. No slot of
    96 bits overflows, since it is a sum of fewer than 2^34 products below 2^62.
    """
    path = "witness.modulus"
    modulus, length = parse_index(raw_modulus, path, 2, 2**31), len(vectors[0])
    require(len(vectors) <= length, path, "there are more columns than rows")
    charge_steps(len(vectors) * length // 2)
    charge_divisions(len(vectors) * length, bits, 0)
    charge_work(len(vectors) ** 2 // 2, 96 * length, 60)

    def pack_residues(values: Vector, factor: int = 1) -> int:
        slots = ((value * factor % modulus).to_bytes(12, "little") for value in values)
        return int.from_bytes(b"".join(slots), "little")

    pivots: list[tuple[int, int]] = []  # the bit offset of a pivot, and its vector with pivot −1
    for vector in vectors:
        packed = pack_residues(vector)
        for offset, pivot_vector in pivots:
            packed += (packed >> offset & 2**96 - 1) % modulus * pivot_vector
        data = packed.to_bytes(12 * length, "little")
        values = [int.from_bytes(data[i : i + 12], "little") for i in range(0, len(data), 12)]
        index = next((i for i, value in enumerate(values) if math.gcd(value, modulus) == 1), -1)
        require(index >= 0, path, "elimination does not show that the columns are independent")
        pivots.append((96 * index, pack_residues(values, -pow(values[index], -1, modulus))))


# ==================================================================================================
# moments.py
# Positive semidefiniteness of the Hankel matrix of a moment sequence.


def advance_recurrence(row: list[int], prev_row: list[int], sign: int = -1) -> list[int]:
    """Take one step of the three-term recurrence of orthogonal polynomials (Chebyshev algorithm).

    `row` holds the inner products of the i-th polynomial with θ^i, θ^(i + 1), …, up to a positive
    factor, and starts with its squared norm. With `sign` = 1 no term cancels, which bounds errors.
    """
    bits, previous_bits = measure_mean_bits(row), measure_mean_bits(prev_row)
    head_bits = measure_bits(row[:2])
    factor_bits = head_bits + max(head_bits, measure_bits(prev_row[:2]))
    charge_steps(5 + len(row) // 2)
    charge_work(3 * len(row), factor_bits, max(bits, previous_bits, 3 * head_bits // len(row)))
    check_memory(8 * len(row), factor_bits + bits + previous_bits)
    a, b, c = row[0] * prev_row[0], row[1] * prev_row[0] + sign * row[0] * prev_row[1], row[0] ** 2
    terms = zip(row[2:], row[1:], prev_row[2:], strict=False)
    return [a * u + sign * (b * v + c * w) for u, v, w in terms]


def is_definite_at_precision(row: list[int], precision: int) -> bool:
    """Return whether every norm exceeds its error bound when rows are truncated to `precision`."""
    errors, previous_row = [0] * len(row), [1] + [0] * len(row)
    previous_lower = previous_upper = previous_row
    while True:
        shift = max(min(value.bit_length() for value in row) - precision, 0)
        row, errors = [value >> shift for value in row], [(error >> shift) + 2 for error in errors]
        if row[0] <= errors[0] or len(row) == 1:
            return row[0] > errors[0]
        lower_row = list(map(abs, row))
        upper_row = list(map(add, lower_row, errors))
        next_upper = advance_recurrence(upper_row, previous_upper, 1)
        errors = list(map(sub, next_upper, advance_recurrence(lower_row, previous_lower, 1)))
        row, previous_row = advance_recurrence(row, previous_row), row
        previous_lower, previous_upper = lower_row, upper_row


def is_positive_semidefinite(moments: list[int]) -> bool:
    """Decide whether (moments[i + j]) is positive semidefinite, trying low precision first.

    If a norm is zero, its row must be zero too, except that the last entry may be positive.
    """
    row = moments[: (len(moments) - 1) // 2 * 2 + 1]
    previous_row, precision = [1] + [0] * len(row), 64 + 8 * len(row)
    while row and precision < row[0].bit_length():
        if is_definite_at_precision(row, precision):
            return True
        precision *= 3
    while len(row) > 1 and row[0] > 0:
        row, previous_row = advance_recurrence(row, previous_row), row
        row = reduce_vector(row)
    return not any(row[:-1]) and all(value >= 0 for value in row)


# ==================================================================================================
# search_trees.py
# Branch-and-bound trees, which prove that no non-randomised rule satisfies some constraints.
#
# A tree is a list of its nodes in preorder. A node is [steps, branch], and a step is a list of
# pairs [constraint, weight]. The weights are not negative, and combine the constraints into one.
# A step removes each action that violates it, even with the best remaining action at every other
# outcome. The branch [x, a] has a child for the actions up to a at the outcome x, and then one
# for the later actions. At a leaf the branch is null, and some outcome has no action left.


TermsByAction = dict[int, list[int]]  # what each allowed action adds to each constraint


class SearchDomain(NamedTuple):
    ranks: list[Sequence[int]]  # by outcome, the remaining indices into its distinct actions
    free_outcomes: list[int]  # those whose terms have not been subtracted from `capacity`
    capacity: list[int]


class TreeChecker:
    """The constraints Σ_x terms[x][δ(x)] ≤ bounds in integers, and their equivalent solutions.

    Of the actions with equal terms at an outcome, only the first is kept. Outcomes with equal lists
    of terms form an orbit. Permuting an orbit changes no sum, so if there is a solution, there is
    one whose ranks do not decrease within any orbit.
    """

    def __init__(self, terms: list[TermsByAction], bounds: list[int]) -> None:
        self.bits = max(measure_bits(row) for group in terms for row in group.values()) + 1
        cell_count = sum(map(len, terms)) * len(bounds)
        charge_steps(3 * sum(map(len, terms)) + 3 * len(terms) + len(bounds))
        charge_work(8 * cell_count, self.bits)
        charge_work(len(terms) * len(bounds), measure_bits(bounds))
        charge_divisions(cell_count, self.bits, self.bits)
        charge_memory(3 * cell_count, self.bits)
        self.actions: list[list[int]] = []
        self.vectors: list[list[list[int]]] = []
        self.orbits: list[list[int]] = []
        orbits_by_key: dict[str, list[int]] = {}
        for x, group in enumerate(terms):
            minima = [min(column) for column in zip(*group.values(), strict=True)]
            bounds = list(map(sub, bounds, minima))
            distinct: dict[str, tuple[int, list[int]]] = {}
            for action, row in group.items():
                vector = list(map(sub, row, minima))
                distinct.setdefault(" ".join(map(hex, vector)), (action, vector))
            self.actions.append([action for action, _ in distinct.values()])
            self.vectors.append([vector for _, vector in distinct.values()])
            self.orbits.append(orbits_by_key.setdefault(";".join(distinct), []))
            self.orbits[-1].append(x)
        # Each sum is a multiple of the gcd of its terms, so its bound is rounded down to one.
        columns = zip(*(vector for group in self.vectors for vector in group), strict=True)
        charge_divisions(len(bounds), measure_bits(bounds), self.bits)
        capacity = [b - b % (math.gcd(*c) or 1) for b, c in zip(bounds, columns, strict=True)]
        self.capacity_bits = max(measure_bits(capacity), self.bits + len(terms).bit_length())
        ranks: list[Sequence[int]] = [range(len(actions)) for actions in self.actions]
        self.root = SearchDomain(ranks, list(range(len(terms))), capacity)

    def apply_step(self, domain: SearchDomain, step: object, path: str) -> SearchDomain | None:
        """Return the part of `domain` that the weights in `step` leave, or None if it is empty."""
        raw_indices, raw_weights = parse_pairs(step, path)
        indices = [parse_index(i, path, 0, len(domain.capacity) - 1) for i in raw_indices]
        weights = parse_row(raw_weights, path, len(indices)).numerators
        ranks, capacity, free_outcomes = list(domain.ranks), domain.capacity, []
        count = sum(len(ranks[x]) for x in domain.free_outcomes)
        charge_steps(count // 2 + len(domain.free_outcomes) + len(ranks) // 100 + 5)
        charge_work((count + 1) * len(indices), self.capacity_bits, measure_bits(weights))
        check_memory(count, self.capacity_bits + measure_bits(weights))
        prices = [
            [sum(map(mul, weights, map(self.vectors[x][r].__getitem__, indices))) for r in ranks[x]]
            for x in domain.free_outcomes
        ]
        minima = list(map(min, prices))
        slack = sum(map(mul, weights, map(capacity.__getitem__, indices))) - sum(minima)
        if slack < 0:
            return None
        for x, row, minimum in zip(domain.free_outcomes, prices, minima, strict=True):
            ranks[x] = [
                r for r, price in zip(ranks[x], row, strict=True) if price - minimum <= slack
            ]
            if len(ranks[x]) > 1:
                free_outcomes.append(x)
            else:
                charge_work(len(capacity), self.capacity_bits)
                capacity = list(map(sub, capacity, self.vectors[x][ranks[x][0]]))
        return SearchDomain(ranks, free_outcomes, capacity)

    def split_domain(
        self, domain: SearchDomain | None, branch: object, path: str
    ) -> list[SearchDomain | None]:
        """Return the second child and the first. The order within the orbit restricts both."""
        raw_outcome, raw_action = parse_list(branch, path, 2)
        x = parse_index(raw_outcome, path, 0, len(self.actions) - 1)
        action = parse_index(raw_action, path, 0, self.actions[x][-1])
        if domain is None:
            return [None, None]
        orbit, actions = self.orbits[x], self.actions[x]
        charge_steps(2 * len(orbit) + len(domain.ranks) // 50)
        charge_work(3 * (len(orbit) + 1) * len(actions))
        lower_count = sum(a <= action for a in actions)
        lower, upper = list(domain.ranks), list(domain.ranks)
        for y in orbit:
            if y <= x:
                lower[y] = [r for r in lower[y] if r < lower_count]
            if y >= x:
                upper[y] = [r for r in upper[y] if r >= lower_count]
        return [
            domain._replace(ranks=ranks) if all(map(ranks.__getitem__, orbit)) else None
            for ranks in (upper, lower)
        ]


def require_no_solution(
    terms: list[TermsByAction], bounds: list[int], tree: object, path: str
) -> None:
    """Require `tree` to prove that no action of each outcome has a sum within `bounds`.

    The actions of each entry of `terms` are in increasing order.
    """
    nodes = parse_list(tree, path)
    if not all(terms):
        require(nodes == [[[], None]], path, "expected one leaf: an outcome has no allowed action")
        return
    checker = TreeChecker(terms, bounds)
    stack: list[SearchDomain | None] = [checker.root]
    for i, node in enumerate(nodes):
        node_path = f"{path}[{i}]"
        require(stack, node_path, "the tree is complete before this node")
        domain, (steps, branch) = stack.pop(), parse_list(node, node_path, 2)
        charge_steps(5)
        check_memory(len(stack) * (len(terms) + len(bounds)), checker.capacity_bits)
        for step in parse_list(steps, node_path):
            domain = checker.apply_step(domain, step, node_path) if domain else None
        if branch is None:
            require(domain is None, node_path, "the weights do not exclude every rule of this leaf")
        else:
            stack += checker.split_domain(domain, branch, node_path)
    require(not stack, path, "the tree is incomplete")


class RiskBound(NamedTuple):
    """The constraint Σ_i weights[i]·R(parameters[i], δ) ≤ `bound`, or < if `is_strict`."""

    parameters: Sequence[int]
    weights: Row
    bound: Sum
    is_strict: bool


def require_no_rule(
    problem: FiniteProblem,
    finite_mask: Sequence[bool],
    constraints: list[RiskBound],
    tree: object,
    path: str,
) -> None:
    """Require `tree` to exclude each non-randomised rule of finite risk on `finite_mask`.

    The `constraints` have finite bounds, and no weight outside `finite_mask`.
    """
    if not isinstance(problem, TableProblem):
        raise CertificateError(f"{path}: a search requires a loss table")
    divisors = [row.denominator for row in problem.losses]
    factors, denominator = problem.compute_column_factors(list(map(int, finite_mask)), divisors)
    scale = compute_common_denominator(
        (c.weights.denominator for c in constraints), path, len(constraints) + 1
    )
    bounds, rows = [], []
    for parameters, weights, bound, is_strict in constraints:
        p, q = add_terms(bound)
        bits = measure_bits((p, q)) + (denominator * scale).bit_length()
        charge_divisions(3, bits, bits)
        charge_work(len(parameters), bits, measure_bits(weights.numerators))
        charge_memory(len(parameters) + 1, bits)
        bounds.append((p * denominator * scale - is_strict) // q)
        pairs = zip(parameters, weights.numerators, strict=True)
        rows.append([(t, w * (scale // weights.denominator) * factors[t]) for t, w in pairs if w])
    action_count, bits = len(problem.action_labels), problem.model.bits + problem.loss_bits
    entry_count, factor_bits = (
        problem.outcome_count * action_count,
        measure_bits(w for row in rows for _, w in row),
    )
    charge_steps(entry_count * (1 + len(rows)) // 2)
    charge_work(2 * entry_count * sum(map(len, rows)), bits, factor_bits + bits)
    charge_memory(entry_count * (len(rows) + 2), bits + factor_bits)
    losses, terms = [row.numerators for row in problem.losses], []
    excluded_sets = problem.generate_excluded_actions(finite_mask)
    for column, excluded_actions in zip(problem.model.columns, excluded_sets, strict=True):
        masses = [[(losses[t], w * column[t]) for t, w in row] for row in rows]
        actions = (a for a in range(action_count) if a not in excluded_actions)
        terms.append({a: [sum(m * loss[a] for loss, m in row) for row in masses] for a in actions})
    require_no_solution(terms, bounds, tree, path)


# ==================================================================================================
# claims/admissibility.py
# Claim "admissibility": whether any rule dominates the given rule.


@register_claim("admissibility")
def check_admissibility(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "rule", "among", "admissible")
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_admissible = parse_choice(claim["admissible"], "claim.admissible", True, False)
    if "family" not in data:
        proof_key = "searches" if "searches" in witness else "priors"
        parse_fields(witness, "witness", proof_key if is_admissible else "dominated_by")
    problem = parse_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if not is_admissible:
        dominator = parse_dominating_rule(problem, rule, among, witness)
        return state_admissibility(problem, rule, among, dominator)
    if isinstance(problem, ContinuousProblem):
        check_continuous_admissibility(problem, rule, witness)
    else:
        check_finite_admissibility(problem, rule, among, witness, "witness")
    return state_admissibility(problem, rule, among, None)


def state_admissibility(
    problem: DecisionProblem, rule: Rule, among: str, dominator: Rule | None
) -> str:
    """Return the proved statement: `dominator` dominates `rule`, or no rule does if it is None."""
    subject = f"{problem.description}, the rule {problem.format_rule(rule)}"
    is_in_class = among == "all" or all(len(mixture.actions) == 1 for mixture in rule)
    if dominator is not None:
        text = problem.format_rule(dominator)
        if not is_in_class:
            return f"{subject} is dominated by the non-randomised rule {text}."
        return f"{subject} is inadmissible among {RULE_CLASSES[among]}: {text} dominates it."
    if not is_in_class:
        return f"{subject} is not dominated by any non-randomised rule."
    return f"{subject} is admissible among {RULE_CLASSES[among]}."


def check_finite_admissibility(
    problem: FiniteProblem, rule: Rule, among: str, witness: object, path: str
) -> None:
    """Require `witness` to prove that no rule of the class `among` dominates `rule`."""
    if "searches" in parse_object(witness, path):
        require(among == "nonrandomized", path, "a search covers only the non-randomised rules")
        (trees,) = parse_fields(witness, path, "searches")
        check_dominance_searches(problem, rule, trees, f"{path}.searches")
        return
    (raw_priors,), path = parse_fields(witness, path, "priors"), f"{path}.priors"
    priors = parse_table(raw_priors, path, None, problem.parameter_count)
    if isinstance(problem, EstimationProblem) and problem.is_squared_error:
        check_stepwise_bayes(problem, rule, priors, path)
    else:
        check_supporting_priors(problem, rule, priors, path)


def check_dominance_searches(problem: FiniteProblem, rule: Rule, trees: object, path: str) -> None:
    """Let F be the parameters where `rule` has finite risk. A dominating rule is no worse on F.

    It also has finite risk at some t outside F, or a smaller sum on F. Each case has a tree.
    """
    risks = problem.compute_risks(rule)
    finite_mask = [not is_infinite(risk) for risk in risks]
    support = list(compress(range(len(risks)), finite_mask))
    constraints = [RiskBound([t], POINT_MASS, risks[t], False) for t in support]
    infinite_indices = [t for t, is_finite in enumerate(finite_mask) if not is_finite]
    tree_list = parse_list(trees, path, len(infinite_indices) + bool(support))
    for i, t in enumerate(infinite_indices):
        extended_mask = [*finite_mask[:t], True, *finite_mask[t + 1 :]]
        require_no_rule(problem, extended_mask, constraints, tree_list[i], f"{path}[{i}]")
    if support:
        total = [term for t in support for term in risks[t]]
        constraints.append(RiskBound(support, Row([1] * len(support), 1), total, True))
        last_path = f"{path}[{len(infinite_indices)}]"
        require_no_rule(problem, finite_mask, constraints, tree_list[-1], last_path)


def parse_dominating_rule(
    problem: FiniteProblem | ContinuousProblem, rule: Rule, among: str, witness: JsonObject
) -> Rule:
    """Return the rule in `witness`, after checking that it dominates `rule`."""
    path = "witness.dominated_by"
    sign_keys = ["better_at", "squares"] if isinstance(problem, ContinuousProblem) else []
    raw_rule, *sign_witness = parse_fields(witness, "witness", "dominated_by", *sign_keys)
    dominating_rule = problem.parse_rule(raw_rule, path, among)
    if isinstance(problem, ContinuousProblem):
        better_at, squares = sign_witness
        check_risk_difference_signs(problem, dominating_rule, rule, better_at, None, squares)
        require(better_at is not None, "witness.better_at", "expected a point of Θ")
    else:
        signs = problem.compare_risks(dominating_rule, rule)
        require(max(signs) <= 0, path, f"its risk is larger at parameter {signs.index(max(signs))}")
        require(min(signs) < 0, path, "its risk is not smaller at any parameter")
    return dominating_rule


def check_supporting_priors(
    problem: FiniteProblem, rule: Rule, priors: list[Row], priors_path: str = "witness.priors"
) -> None:
    """Let F be the parameters where `rule` has finite risk. A dominating rule is no worse on F.

    The first prior has support F and `rule` is Bayes for it, so a dominating rule ties on F, and
    must be finite at some t outside F. The prior for t shows that such a rule is worse on F.
    """
    finite_mask = [problem.has_finite_risk(t, rule) for t in range(problem.parameter_count)]
    infinite_indices = [t for t, is_finite in enumerate(finite_mask) if not is_finite]
    first_index = 1 if any(finite_mask) else 0
    parse_list(priors, priors_path, first_index + len(infinite_indices))
    if any(finite_mask):
        support_mask, path = list(map(bool, priors[0].numerators)), f"{priors_path}[0]"
        require(support_mask == finite_mask, path, "the support must be where the risk is finite")
        for x, action_set in enumerate(problem.solve_bayes(priors[0], finite_mask).optimal_actions):
            is_bayes = all(map(action_set.contains_action, rule[x].actions))
            require(is_bayes, path, f"the rule is not Bayes at outcome {x}")
    risks = problem.compute_risks(rule) if infinite_indices else []
    for i, t in enumerate(infinite_indices, first_index):
        (numerators, denominator), path = priors[i], f"{priors_path}[{i}]"
        message = f"of the parameters with infinite risk, exactly {t} must have positive mass"
        require([s for s in infinite_indices if numerators[s]] == [t], path, message)
        restricted_prior = Row(list(map(mul, numerators, finite_mask)), denominator)
        extended_mask = [*finite_mask[:t], True, *finite_mask[t + 1 :]]
        bound = problem.solve_bayes(restricted_prior, extended_mask).risk
        message = f"the prior does not exclude a dominating rule of finite risk at parameter {t}"
        require(
            compare_sums(bound, compute_weighted_sum(restricted_prior, risks)) > 0, path, message
        )


def check_stepwise_bayes(
    problem: EstimationProblem, rule: Rule, priors: list[Row], priors_path: str = "witness.priors"
) -> None:
    """By induction, a rule whose risk is never larger equals `rule` on the covered outcomes.

    Given that, its Bayes risk under the next prior is no larger only if it also takes the posterior
    mean, the unique Bayes action, at each newly covered outcome. So the two risks are equal.
    """
    weights = problem.weights.numerators
    uncovered_outcomes = {
        x for x, column in enumerate(problem.model.columns) if any(compress(column, weights))
    }
    targets, denominator = problem.targets
    for i, prior in enumerate(priors):
        factors = problem.compute_posterior_factors(prior).numerators
        count, bits = len(uncovered_outcomes) * (len(factors) + 10), measure_bits(factors)
        charge_work(count, bits, problem.model.bits)
        bits += problem.model.bits + problem.target_bits
        for x in sorted(uncovered_outcomes):
            masses = list(map(mul, factors, problem.model.columns[x]))
            if any(masses):
                charge_work(2 * len(masses) + 50, bits, problem.target_bits)
                for action in rule[x].actions:
                    charge_work(2, bits, measure_bits(action))
                moment, mass = sum(map(mul, masses, targets)), sum(masses) * denominator
                is_mean = all(p * mass == moment * q for p, q in rule[x].actions)
                require(is_mean, f"{priors_path}[{i}]", f"the rule is not Bayes at outcome {x}")
                uncovered_outcomes.remove(x)
    message = (
        f"no prior gives positive weighted mass to outcome {min(uncovered_outcomes, default=0)}"
    )
    require(not uncovered_outcomes, priors_path, message)


def check_continuous_admissibility(
    problem: ContinuousProblem, rule: Rule, witness: JsonObject
) -> None:
    values = get_rule_values(rule)
    if problem.has_linear_rules:  # Karlin's theorem
        parse_fields(witness, "witness")
        problem.require_unweighted_squared_error()
        intercept, slope = values
        is_shrinkage = 0 <= slope < 1 and problem.contains_point(intercept)
        message = "expected x̄, or 0 ≤ slope < 1 and an intercept in Θ"
        require(is_shrinkage or values == [0, 1], "claim.rule", message)
        return
    # Risks are continuous, so finitely many zeros of the weight do not affect admissibility.
    weight = convert_to_row(problem.weight, "problem.loss.weight").numerators
    is_valid_weight = any(weight) and is_nonnegative(weight, problem.interval, [])
    is_supported = problem.is_squared_error and problem.target == [0, 1] and is_valid_weight
    require(is_supported, "problem.loss", "expected (a − θ)² times a non-zero, non-negative weight")
    check_johnson_form(problem, values, witness)


def check_johnson_form(
    problem: ContinuousProblem, values: list[Fraction], witness: JsonObject
) -> None:
    """Johnson's theorem: the rule is 0 for x ≤ r, 1 for x ≥ s, and else a posterior mean for ν.

    With k = s − r − 1, the numbers c_j = ∫θ^j (1 − θ)^(k − j) dν come from a measure exactly when
    two Hankel matrices are positive semidefinite. If all c_j > 0, some such ν has mass in (0, 1).
    """
    raw_r, raw_s, raw_moments = parse_fields(witness, "witness", "r", "s", "moments")
    r = parse_index(raw_r, "witness.r", -1, problem.n)
    s = parse_index(raw_s, "witness.s", r + 1, problem.n + 1)
    has_constant_tails = not any(values[: r + 1]) and all(v == 1 for v in values[s:])
    require(has_constant_tails, "witness", "the rule must be 0 for x ≤ r and 1 for x ≥ s")
    path = "witness.moments"
    row, denominator = convert_to_row(parse_fractions(raw_moments, path, s - r), path)
    require(row[0] == denominator, f"{path}[0]", "expected 1")
    charge_work(len(row) ** 2 // 2, measure_bits(row))
    c: list[int] = []
    while row:
        c.insert(0, row[-1])
        row = list(map(sub, row, row[1:]))
    require(min(c) > 0, path, "no measure with mass in (0, 1) has these moments")
    means = zip(values[r + 1 : s], pairwise(c), strict=True)
    charge_work(2 * len(c), measure_bits(c), measure_bits(v.denominator for v in values))
    is_equal = all(
        v.numerator * (left + right) == v.denominator * right for v, (left, right) in means
    )
    require(is_equal, path, "the posterior means differ from the rule")
    has_measure = all(is_positive_semidefinite(tail) for tail in (c, c[1:]))
    require(has_measure, path, "no measure on [0, 1] has these moments")


# ==================================================================================================
# claims/bayes.py
# Claim "bayes": the Bayes risk and the Bayes rules of a prior.


CONJUGATE_PRIORS = {  # by family: the name of the prior, and those of its two parameters
    "binomial": ("Beta", "a", "b"),
    "poisson": ("Gamma", "shape", "rate"),
    "normal_mean": ("Normal", "mean", "variance"),
}


@register_claim("bayes")
def check_bayes(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    if "family" in data and "points" not in claim:
        return check_conjugate_bayes(data, claim, witness)
    keys = "kind", "prior", "risk", "count", "unique", "unique_predictive"
    parse_fields(claim, "claim", *keys, *(["points"] if "family" in data else []))
    (raw_sets,) = parse_fields(witness, "witness", "optimal_actions")
    problem = parse_problem(data)
    claimed_sets = parse_list(raw_sets, "witness.optimal_actions", problem.outcome_count)
    if isinstance(problem, ContinuousProblem):
        points = parse_fractions(claim["points"], "claim.points")
        parse_list(claim["prior"], "claim.prior", len(points))
        problem = restrict_binomial(problem, points)
    return check_finite_bayes(problem, claim, claimed_sets)


def check_finite_bayes(
    problem: FiniteProblem, claim: JsonObject, claimed_sets: list[object]
) -> str:
    prior = parse_distribution(claim["prior"], "claim.prior", problem.parameter_count)
    risk = parse_ratio(claim["risk"], "claim.risk", allow_infinity=True)
    claimed_count = parse_ratio(claim["count"], "claim.count", allow_infinity=True)
    action_sets, bayes_risk = problem.solve_bayes(prior, prior.numerators)
    for x, actions in enumerate(action_sets):
        actions.check_equal(claimed_sets[x], f"witness.optimal_actions[{x}]")
    risk_text, is_equal = format_ratio(risk), compare_sums(bayes_risk, [risk]) == 0
    require(is_equal, "claim.risk", f"the Bayes risk is not {risk_text}")
    set_sizes = [actions.count_actions() for actions in action_sets]
    powers = (size**exponent for size, exponent in Counter(set_sizes).items() if size)
    count_bits = sum((size - 1).bit_length() for size in set_sizes if size)
    charge_work(len(set(set_sizes)), count_bits, count_bits // len(set(set_sizes)))
    count = INFINITY if None in set_sizes else (math.prod(powers), 1)
    count_text = format_ratio(count)
    require(compare_sums([count], [claimed_count]) == 0, "claim.count", f"expected {count_text}")
    tied_columns = [
        column for column, size in zip(problem.model.columns, set_sizes, strict=True) if size != 1
    ]
    is_unique = parse_choice(claim["unique"], "claim.unique", not any(map(any, tied_columns)))
    has_predictive_tie = any(any(compress(column, prior.numerators)) for column in tied_columns)
    parse_choice(claim["unique_predictive"], "claim.unique_predictive", not has_predictive_tie)
    return (
        f"{problem.description}, the prior {format_row(prior)} has Bayes risk {risk_text} among "
        f"{RULE_CLASSES['all']}. The number of non-randomised Bayes rules is {count_text}. The "
        f"Bayes rule is {'not unique' if has_predictive_tie else 'unique'} a.s. P_π, and "
        f"{'unique' if is_unique else 'not unique'} a.s. P_Θ."
    )


def restrict_binomial(problem: ContinuousProblem, points: list[Fraction]) -> EstimationProblem:
    """Restrict Θ to `points`. One must lie in (0, 1), so that every outcome remains possible."""
    n, path = problem.n, "claim.points"
    require(problem.family == "binomial", path, 'this claim requires the family "binomial"')
    require(all(map(problem.contains_point, points)), path, "a point is outside Θ")
    require(any(0 < point < 1 for point in points), path, "no point is inside (0, 1)")
    charge_memory(len(points) * (n + 1), n * measure_bits(p.denominator for p in points))
    likelihood = [compute_binomial(n, point) for point in points]
    targets, weights = (
        convert_to_row([evaluate_polynomial(f, point) for point in points], path)
        for f in (problem.target, problem.weight)
    )
    require(min(weights.numerators) >= 0, "problem.loss.weight", f"negative at one of {path}")
    model = FiniteModel([""] * len(points), [""] * (n + 1), likelihood)
    restriction = EstimationProblem(model, problem.loss, targets, weights)
    restriction.description = (
        f"{problem.description}, and on the points ({format_fractions(*points)})"
    )
    return restriction


def check_conjugate_bayes(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A conjugate prior acts as n0 draws with mean t0; the unique Bayes rule is the mean."""
    parse_fields(claim, "claim", "kind", "prior", "rule", "risk")
    parse_fields(witness, "witness")
    problem = ContinuousProblem(data)
    problem.require_unweighted_squared_error()
    name, a_name, b_name = CONJUGATE_PRIORS[problem.family]
    a, b = parse_fractions(parse_fields(claim["prior"], "claim.prior", name)[0], "claim.prior", 2)
    require(b > 0 and (a > 0 or name == "Normal"), "claim.prior", "the prior is improper")
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    bits = sum(measure_bits(v.as_integer_ratio()) for v in (a, b, *problem.variance))
    charge_divisions(40 + 2 * len(rule), bits, bits)
    charge_steps(5 * len(rule))
    if name == "Beta":
        n0, t0, variance = a + b, a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))
    elif name == "Gamma":
        n0, t0, variance = b, a / b, a / b**2
    else:
        n0, t0, variance = problem.variance[0] / b, a, b
    posterior_size = n0 + problem.n
    if problem.has_linear_rules:
        expected = [n0 * t0 / posterior_size, problem.n / posterior_size]
    else:
        expected = [(n0 * t0 + x) / posterior_size for x in range(problem.outcome_count)]
    require(get_rule_values(rule) == expected, "claim.rule", "expected the posterior mean")
    risk = variance * n0 / posterior_size
    risk_text = format_fractions(risk)
    claimed_risk = parse_fraction(claim["risk"], "claim.risk")
    require(claimed_risk == risk, "claim.risk", f"expected {risk_text}")
    prior = f"{name}({a_name} = {format_fractions(a)}, {b_name} = {format_fractions(b)})"
    return (
        f"{problem.description}, the prior {prior} has Bayes risk "
        f"{risk_text}, and its Bayes rule {problem.format_rule(rule)} is unique a.s. P_Θ."
    )


# ==================================================================================================
# claims/blackwell.py
# Claims "blackwell" and "deficiency": how well experiment a can imitate experiment b.


@register_claim("blackwell")
def check_blackwell(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """If a·K = b, then K followed by any rule on b is a rule on a with the same risk."""
    _, raw_verdict = parse_fields(claim, "claim", "kind", "at_least_as_informative")
    verdict = parse_choice(raw_verdict, "claim.at_least_as_informative", True, False)
    parse_fields(witness, "witness", *(["kernel"] if verdict else ["prior", "loss"]))
    a, b, setting = parse_experiments(data)
    if verdict:
        for t, distance in enumerate(compute_distances(a, b, witness["kernel"])):
            require(not distance[0][0], "witness.kernel", f"a·K differs from b at parameter {t}")
        relation, evidence = "is", "b is a garbling of a"
    else:
        _, risk_a, risk_b = compute_separating_risks(a, b, witness)
        is_smaller = compare_sums(risk_a, risk_b) > 0
        require(is_smaller, "witness", "b does not have the smaller Bayes risk")
        relation = "is not"
        evidence = "under the witness's prior and loss, b has the smaller Bayes risk"
    return (
        f"{setting}, experiment a {relation} at least as informative as experiment b: {evidence}."
    )


@register_claim("deficiency")
def check_deficiency(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """With losses in [0, 1], a kernel at distance ε gives a the risks of b to within ε."""
    value = parse_ratio(parse_fields(claim, "claim", "kind", "value")[1], "claim.value")
    parse_fields(witness, "witness", "kernel", "prior", "loss")
    a, b, setting = parse_experiments(data)
    for t, distance in enumerate(compute_distances(a, b, witness["kernel"])):
        message = f"the distance at parameter {t} exceeds claim.value"
        require(compare_sums(distance, [value]) <= 0, "witness.kernel", message)
    problem, risk_a, risk_b = compute_separating_risks(a, b, witness)
    is_in_range = all(min(row) >= 0 and max(row) <= q for row, q in problem.losses)
    is_finite = not any(problem.infinite_actions)
    require(is_in_range and is_finite, "witness.loss", "expected losses from 0 to 1")
    message = "the Bayes risks of a and b do not differ by claim.value"
    require(compare_sums(risk_a, [*risk_b, value]) == 0, "witness", message)
    return (
        f"{setting}, the deficiency of a with respect to b, which is the minimum over kernels K of "
        f"the largest total variation distance between a·K and b, is {format_ratio(value)}."
    )


def parse_experiments(data: JsonObject) -> tuple[FiniteModel, FiniteModel, str]:
    """Return the models a and b, and their description."""
    raw_labels, raw_a, raw_b = parse_fields(data, "problem", "parameters", "a", "b")
    labels = parse_strings(raw_labels, "problem.parameters")
    a = parse_model(raw_a, "problem.a", parameters=labels)
    b = parse_model(raw_b, "problem.b", parameters=labels)
    return a, b, f"On {format_parameter_space(labels)}, for a = {a.name} and b = {b.name}"


def compute_distances(a: FiniteModel, b: FiniteModel, raw_kernel: object) -> list[Sum]:
    """Return the total variation distance between a·K and b at each parameter, as one term."""
    path, row_count, column_count = "witness.kernel", len(a.outcomes), len(b.outcomes)
    kernel = parse_table(raw_kernel, path, row_count, column_count)
    denominators = [row.denominator for row in kernel]
    lcm = compute_common_denominator(denominators, path, row_count * column_count)
    bits, totals = lcm.bit_length(), [0] * len(a.rows)
    for q in denominators:
        charge_divisions(1, bits - q.bit_length(), q.bit_length())
    check_memory(2 * (row_count + len(a.rows)), bits + a.bits + b.bits)
    factors = [lcm // q for q in denominators]
    charge_work(3 * len(a.rows) * (column_count + 1), bits + a.bits, b.bits)
    charge_work(len(a.rows), bits, a.bits)
    scales = [row.denominator * lcm for row in a.rows]
    for y, column in enumerate(zip(*(row.numerators for row in kernel), strict=True)):
        support = list(compress(range(row_count), column))
        for x in support:
            charge_work(1, column[x].bit_length(), factors[x].bit_length())
        charge_work((len(support) + 10) * len(a.rows), bits, a.bits)
        probabilities = [column[x] * factors[x] for x in support]
        for t, (source, target) in enumerate(zip(a.rows, b.rows, strict=True)):
            product = sum(map(mul, map(source.numerators.__getitem__, support), probabilities))
            totals[t] += abs(product * target.denominator - target.numerators[y] * scales[t])
    return [[(total, 2 * scales[t] * b.rows[t].denominator)] for t, total in enumerate(totals)]


def compute_separating_risks(
    a: FiniteModel, b: FiniteModel, witness: JsonObject
) -> tuple[TableProblem, Sum, Sum]:
    """Return the witness's problem on `a`, and the minimum Bayes risks with `a` and with `b`."""
    prior, loss = (
        parse_distribution(witness["prior"], "witness.prior", len(a.rows)),
        witness["loss"],
    )
    actions = parse_strings(parse_list(loss, "witness.loss", len(a.rows))[0], "witness.loss[0]")
    problem = TableProblem(a, actions, loss, "witness.loss")
    risk_a = problem.solve_bayes(prior, prior.numerators).risk
    return problem, risk_a, problem.replace_model(b).solve_bayes(prior, prior.numerators).risk


# ==================================================================================================
# multivariate.py
# Polynomials in the coordinates of θ, with rational coefficients.


Point = tuple[Fraction, ...]
Exponents = tuple[int, ...]
MAX_EXPONENT = 10 * MAX_DEGREE


def compute_homogeneous_powers(p: int, q: int, degree: int) -> list[int]:
    """Return p^i·q^(degree − i) for i = 0, …, `degree`."""
    bits = degree * measure_bits([p, q])
    check_memory(3 * degree, bits)
    charge_work(degree + 1, bits // 2, bits // 2)
    p_powers, q_powers = (list(accumulate(repeat(x, degree), mul, initial=1)) for x in (p, q))
    return list(map(mul, p_powers, reversed(q_powers)))


class MultiPolynomial:
    """Σ terms[e]·θ^e / denominator, with nonzero integer terms and a positive denominator."""

    def __init__(self, dimension: int, terms: dict[Exponents, int], denominator: int = 1) -> None:
        charge_steps(8 + len(terms) // 10)
        self.dimension, self.denominator = dimension, denominator
        self.terms = {exponents: c for exponents, c in terms.items() if c}

    @staticmethod
    def from_constant(dimension: int, value: Fraction | int) -> "MultiPolynomial":
        return MultiPolynomial(dimension, {(0,) * dimension: value.numerator}, value.denominator)

    @staticmethod
    def from_variable(dimension: int, axis: int) -> "MultiPolynomial":
        return MultiPolynomial(dimension, {tuple(int(i == axis) for i in range(dimension)): 1})

    @cached_property
    def bits(self) -> int:
        return measure_bits([self.denominator, *self.terms.values()])

    @cached_property
    def degrees(self) -> Exponents:
        """The degree in each coordinate, which is 0 for the zero polynomial."""
        return tuple(map(max, zip((0,) * self.dimension, *self.terms, strict=True)))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MultiPolynomial | Fraction | int) and not self - other

    def __add__(self, other: "MultiPolynomial | Fraction | int") -> "MultiPolynomial":
        if not isinstance(other, MultiPolynomial):
            other = self.from_constant(self.dimension, other)
        charge_divisions(3, self.denominator.bit_length(), other.denominator.bit_length())
        lcm = math.lcm(self.denominator, other.denominator)
        terms: dict[Exponents, int] = defaultdict(int)
        for operand in (self, other):
            scale = lcm // operand.denominator
            check_memory(len(operand.terms), operand.bits + scale.bit_length())
            charge_work(4 * len(operand.terms), operand.bits, scale.bit_length())
            for exponents, c in operand.terms.items():
                terms[exponents] += c * scale
        return MultiPolynomial(self.dimension, terms, lcm)

    def __mul__(self, other: "MultiPolynomial | Fraction | int") -> "MultiPolynomial":
        if not isinstance(other, MultiPolynomial):
            other = self.from_constant(self.dimension, other)
        pair_count = len(self.terms) * len(other.terms)
        charge_steps(pair_count * 2 // 3 + (len(self.terms) + len(other.terms)) // 3)
        charge_work(pair_count + 1, self.bits, other.bits)
        dense_count = math.prod(d + 1 for d in map(add, self.degrees, other.degrees))
        check_memory(4 * min(pair_count, dense_count), (self.bits + other.bits) // 4)
        terms: dict[Exponents, int] = defaultdict(int)
        for other_exponents, d in other.terms.items():
            for exponents, c in self.terms.items():
                terms[tuple(map(add, exponents, other_exponents))] += c * d
        return MultiPolynomial(self.dimension, terms, self.denominator * other.denominator)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "MultiPolynomial":
        terms = {exponents: -c for exponents, c in self.terms.items()}
        return MultiPolynomial(self.dimension, terms, self.denominator)

    def __sub__(self, other: "MultiPolynomial | Fraction | int") -> "MultiPolynomial":
        return self + -other

    def __rsub__(self, other: Fraction | int) -> "MultiPolynomial":
        return -self + other

    def evaluate(self, point: Sequence[Fraction]) -> Fraction:
        terms, denominator = self.terms, self.denominator
        for x, degree in zip(point, self.degrees, strict=True):
            powers = compute_homogeneous_powers(x.numerator, x.denominator, degree)
            charge_work(4 * len(terms) + 1, measure_bits(terms.values()), measure_bits(powers))
            sums: dict[Exponents, int] = defaultdict(int)
            for exponents, c in terms.items():
                sums[exponents[1:]] += c * powers[exponents[0]]
            terms, denominator = sums, denominator * powers[0]
        charge_divisions(1, measure_bits(terms.values()), denominator.bit_length())
        return Fraction(terms.get((), 0), denominator)

    def embed(self, offset: int, dimension: int) -> "MultiPolynomial":
        """Return this polynomial in `dimension` coordinates, with its own starting at `offset`."""
        prefix, suffix = (0,) * offset, (0,) * (dimension - offset - self.dimension)
        terms = {prefix + exponents + suffix: c for exponents, c in self.terms.items()}
        return MultiPolynomial(dimension, terms, self.denominator)

    def substitute(self, axis: int, replacement: "MultiPolynomial") -> "MultiPolynomial":
        """Replace the coordinate `axis` with `replacement`."""
        variable = self.from_variable(self.dimension, axis)
        if not self.degrees[axis] or replacement == variable:
            return self
        if sum(replacement.degrees) == replacement.degrees[axis] <= 1:
            keys = (0,) * self.dimension, *variable.terms
            a, b = (replacement.terms.get(key, 0) for key in keys)
            return self.substitute_affine(axis, a, b, replacement.denominator)
        layers: dict[int, dict[Exponents, int]] = defaultdict(dict)
        for e, c in self.terms.items():
            layers[e[axis]][(*e[:axis], 0, *e[axis + 1 :])] = c
        result = MultiPolynomial(self.dimension, {})
        for power in range(self.degrees[axis], -1, -1):
            result = result * replacement + MultiPolynomial(self.dimension, layers[power])
        return MultiPolynomial(self.dimension, result.terms, result.denominator * self.denominator)

    def substitute_affine(self, axis: int, a: int, b: int, q: int) -> "MultiPolynomial":
        """Replace the coordinate x at `axis` with (a + b·x)/q, by Taylor shifts. Requires q > 0."""
        degree = self.degrees[axis]
        scales = compute_homogeneous_powers(a or b, q, degree)
        a_powers, b_powers = (compute_homogeneous_powers(x, 1, degree) for x in (a, b))
        growth = measure_bits([*scales, b_powers[-1]]) + degree
        fibers: dict[Exponents, list[int]] = {}
        for e, c in self.terms.items():
            if (key := e[:axis] + e[axis + 1 :]) not in fibers:
                check_memory((len(fibers) + 1) * (degree + 1), self.bits + growth)
                charge_work(degree + 1, self.bits, growth)
                fibers[key] = [0] * (degree + 1)
            fibers[key][e[axis]] = c * scales[e[axis]]
        terms = {}
        for key, fiber in fibers.items():
            charge_steps(degree + 1)
            if a:
                charge_divisions(degree, self.bits + growth // 2, growth // 2)
                triples = zip(shift_argument(fiber), a_powers, b_powers, strict=True)
                fiber = [c // a_power * b_power for c, a_power, b_power in triples]
            terms.update({(*key[:axis], i, *key[axis:]): c for i, c in enumerate(fiber)})
        return MultiPolynomial(self.dimension, terms, self.denominator * scales[0])


def sum_multipolynomials(dimension: int, polynomials: Iterable[MultiPolynomial]) -> MultiPolynomial:
    return sum(polynomials, MultiPolynomial(dimension, {}))


def parse_point(data: object, path: str, dimension: int) -> Point:
    entries = parse_list(data, path, dimension)
    return tuple(parse_fraction(entry, f"{path}[{i}]") for i, entry in enumerate(entries))


def parse_multipolynomial(data: object, path: str, dimension: int) -> MultiPolynomial:
    """Parse a list of pairs [exponents, coefficient] with distinct exponents."""
    terms: dict[Exponents, Fraction] = {}
    for i, (raw_exponents, coefficient) in enumerate(zip(*parse_pairs(data, path), strict=True)):
        entries = parse_list(raw_exponents, f"{path}[{i}][0]", dimension)
        exponents = tuple(parse_index(e, f"{path}[{i}][0]", 0, MAX_EXPONENT) for e in entries)
        require(exponents not in terms, f"{path}[{i}][0]", "the exponents are repeated")
        terms[exponents] = parse_fraction(coefficient, f"{path}[{i}][1]")
    numerators, denominator = convert_to_row([*terms.values(), Fraction(0)], path)
    return MultiPolynomial(dimension, dict(zip(terms, numerators[:-1], strict=True)), denominator)


# ==================================================================================================
# cells.py
# Bounded convex polyhedra whose faces may be open, and maps from the unit box onto them.


MAX_DIMENSION = 6
AffineForm = tuple[Fraction, ...]  # the constant, then a coefficient for each leading coordinate
Chart = tuple[tuple[AffineForm, AffineForm], ...]  # bounds on each coordinate, given earlier ones


def charge_fractions(count: int, values: Iterable[Fraction]) -> None:
    """Charge `count` operations on each of `values`."""
    sizes = [abs(value.numerator) | value.denominator for value in values]
    bits = max(sizes, default=0).bit_length()
    charge_steps(1 + count * len(sizes))
    charge_divisions(count * len(sizes), bits, bits)


def evaluate_affine_form(form: AffineForm, point: Sequence[Fraction]) -> Fraction:
    pairs = [(c, x) for c, x in zip(form[1:], point, strict=False) if c]
    charge_steps(3)
    charge_fractions(1, [form[0], *(value for pair in pairs for value in pair)])
    return sum((c * x for c, x in pairs), form[0])


class HalfSpace(NamedTuple):
    """The set where coefficients·θ + constant ≥ 0, or > 0 if `is_strict`."""

    coefficients: tuple[Fraction, ...]
    constant: Fraction
    is_strict: bool = False

    def contains(self, point: Point) -> bool:
        value = evaluate_affine_form((self.constant, *self.coefficients), point)
        return value > 0 if self.is_strict else value >= 0

    def negate(self) -> "HalfSpace":
        return HalfSpace(tuple(-c for c in self.coefficients), -self.constant, not self.is_strict)


def generate_charts(forms: list[AffineForm], dimension: int) -> Iterator[Chart]:
    """Cover the set where all `forms` are ≥ 0, by Fourier–Motzkin elimination with case splits.

    At each point, one lower bound on the last coordinate is greatest and one upper bound is least.
    Each such pair gives affine conditions on the other coordinates.
    """
    charge_steps(10 + 3 * len(forms))
    charge_fractions(3, [c for form in forms for c in form])
    if any(form[0] < 0 and not any(form[1:]) for form in forms):
        return
    if not dimension:
        yield ()
        return
    constants: dict[tuple[bool, AffineForm], list[Fraction]] = {}
    for *form, last in forms:
        if last:
            key = last > 0, tuple(-c / last for c in form[1:])
            constants.setdefault(key, []).append(-form[0] / last)
    lows = [(max(c), *slopes) for (is_lower, slopes), c in constants.items() if is_lower]
    highs = [(min(c), *slopes) for (is_lower, slopes), c in constants.items() if not is_lower]
    require(lows and highs, "problem", "a cell is unbounded")
    for low, high in product(lows, highs):
        pairs = [(high, low), *product([low], lows), *product(highs, [high])]
        conditions = [tuple(map(sub, a, b)) for a, b in pairs if a is not b]
        conditions += [form[:-1] for form in forms if not form[-1]]
        yield from ((*base, (low, high)) for base in generate_charts(conditions, dimension - 1))


def map_chart_point(chart: Chart, unit_point: Sequence[Fraction]) -> Point:
    point: list[Fraction] = []
    for side, t in zip(chart, unit_point, strict=True):
        low, high = (evaluate_affine_form(form, point) for form in side)
        point.append(low + (high - low) * t)
    return tuple(point)


def compose_with_chart(polynomial: MultiPolynomial, chart: Chart) -> MultiPolynomial:
    """Return the polynomial on the unit box that has the values of `polynomial` on `chart`."""
    dimension = len(chart)
    basis = [MultiPolynomial.from_constant(dimension, 1)]
    basis += [MultiPolynomial.from_variable(dimension, axis) for axis in range(dimension)]
    for axis in reversed(range(dimension)):
        low, high = (sum(map(mul, basis, form), 0 * basis[0]) for form in chart[axis])
        polynomial = polynomial.substitute(axis, low + (high - low) * basis[axis + 1])
    return polynomial


class Cell:
    """A bounded intersection of half-spaces. It may be empty or have a lower dimension."""

    def __init__(self, dimension: int, half_spaces: Iterable[HalfSpace]) -> None:
        self.dimension, self.half_spaces = dimension, tuple(half_spaces)

    def contains(self, point: Point) -> bool:
        return all(half_space.contains(point) for half_space in self.half_spaces)

    def is_limit_point(self, point: Point) -> bool:
        """Return whether `point` is in the closure."""
        is_on_faces = all(h._replace(is_strict=False).contains(point) for h in self.half_spaces)
        return is_on_faces and not self.is_empty

    def intersect(self, half_spaces: Iterable[HalfSpace]) -> "Cell":
        return Cell(self.dimension, (*self.half_spaces, *half_spaces))

    def generate_charts_with_centers(self) -> Iterator[tuple[Chart, Point]]:
        """Yield charts that cover the closure, except some on open faces. None if it is empty."""
        forms = [(h.constant, *h.coefficients) for h in self.half_spaces]
        for chart in generate_charts(forms, self.dimension):
            center = map_chart_point(chart, [ONE / 2] * self.dimension)
            if all(h.contains(center) for h in self.half_spaces if h.is_strict):
                yield chart, center

    @cached_property
    def charts(self) -> list[Chart]:
        """Charts that cover the closure, in lexicographic order of the images of the corners.

        A convex set is the closure of its relative interior, so those of the greatest dimension
        suffice. They do not depend on redundant half-spaces.
        """
        charts_by_rank: dict[int, list[Chart]] = {}
        for chart, center in self.generate_charts_with_centers():
            rank = sum(len({evaluate_affine_form(f, center) for f in side}) - 1 for side in chart)
            charts_by_rank.setdefault(rank, []).append(chart)
        if len(charts := charts_by_rank.get(max(charts_by_rank, default=0), [])) < 2:
            return charts
        corners = list(product((ZERO, ONE), repeat=self.dimension))
        charts_by_key = {tuple(map_chart_point(c, t) for t in corners): c for c in charts}
        return [charts_by_key[key] for key in sorted(charts_by_key)]

    @cached_property
    def is_empty(self) -> bool:
        return not any(self.generate_charts_with_centers())

    @property
    def interior_point(self) -> Point:
        """A point of the relative interior of a non-empty cell."""
        return map_chart_point(self.charts[0], [ONE / 2] * self.dimension)

    def subtract(self, other: "Cell") -> list["Cell"]:
        """Return disjoint non-empty cells whose union is this cell without `other`."""
        if self.intersect(other.half_spaces).is_empty:
            return [self]
        pairs = enumerate(other.half_spaces)
        cells = (self.intersect([*other.half_spaces[:i], h.negate()]) for i, h in pairs)
        return [cell for cell in cells if not cell.is_empty]


def require_cover(space: Cell, cells: Iterable[Cell], path: str) -> None:
    """Require that every point of `space` is in one of `cells`."""
    remainders = [space]
    for cell in cells:
        remainders = [part for remainder in remainders for part in remainder.subtract(cell)]
    require(not remainders, path, "the cells do not cover the parameter space")


def parse_cell(data: object, path: str, dimension: int) -> Cell:
    """Parse a list of [coefficients, constant, relation to 0]. The cell must not be empty."""
    check_limit(dimension, MAX_DIMENSION, path, "coordinates")
    half_spaces = []
    for i, entry in enumerate(parse_list(data, path)):
        coefficients, constant, relation = parse_list(entry, f"{path}[{i}]", 3)
        half_spaces.append(
            HalfSpace(
                parse_point(coefficients, f"{path}[{i}][0]", dimension),
                parse_fraction(constant, f"{path}[{i}][1]"),
                parse_choice(relation, f"{path}[{i}][2]", ">=", ">") == ">",
            )
        )
    cell = Cell(dimension, half_spaces)
    require(not cell.is_empty, path, "the cell is empty")
    return cell


# ==================================================================================================
# expectations.py
# Polynomial likelihoods in factored form, and piecewise rational functions of expectations.


def compute_pascal_row(n: int) -> list[int]:
    charge_work(3 * n, n)
    row = [1]
    for k in range(n):
        row.append(row[-1] * (n - k) // (k + 1))
    return row


class BinomialFactor:
    """Bin(n, θ). It is a distribution only for θ in [0, 1]."""

    def __init__(self, n: int) -> None:
        self.n, self.dimension, self.outcome_count = n, 1, n + 1
        self.denominator, self.pascal_row = MultiPolynomial(1, {(0,): 1}), compute_pascal_row(n)

    def evaluate(self, point: Point) -> Row:
        p, q = point[0].as_integer_ratio()
        powers = compute_homogeneous_powers(p, q - p, self.n)
        charge_work(self.n + 1, self.n, measure_bits(powers))
        return Row([c * power for c, power in zip(self.pascal_row, powers, strict=True)], q**self.n)

    def compute_expectation(self, values: list[int]) -> MultiPolynomial:
        """The coefficient of θ^k is C(n, k) times the k-th forward difference of `values`."""
        terms: dict[Exponents, int] = {}
        bits = measure_bits(values) + self.n // 2
        while any(values):
            charge_work(len(values), bits)
            charge_work(1, bits, self.n)
            terms[len(terms),] = self.pascal_row[len(terms)] * values[0]
            values = list(map(sub, values[1:], values))
        return MultiPolynomial(1, terms)


class GeneralFactor:
    """P_θ(x) = numerators[x] / denominator, scaled so that the numerators have integer terms."""

    def __init__(
        self, numerators: list[MultiPolynomial], denominator: MultiPolynomial, path: str
    ) -> None:
        self.dimension, self.outcome_count = denominator.dimension, len(numerators)
        lcm = compute_common_denominator((p.denominator for p in numerators), path, len(numerators))
        self.numerators = [
            MultiPolynomial(p.dimension, p.terms) * (lcm // p.denominator) for p in numerators
        ]
        self.denominator = denominator * lcm

    def evaluate(self, point: Point) -> Row:
        total = self.denominator.evaluate(point)
        require(total > 0, "problem.likelihood", "a denominator is not positive")
        return convert_to_row([p.evaluate(point) / total for p in self.numerators], "a likelihood")

    def compute_expectation(self, values: list[int]) -> MultiPolynomial:
        terms: dict[Exponents, int] = defaultdict(int)
        for numerator, value in zip(self.numerators, values, strict=True):
            charge_work(3 * len(numerator.terms) + 1, numerator.bits, value.bit_length())
            for exponents, c in numerator.terms.items():
                terms[exponents] += c * value
        return MultiPolynomial(self.dimension, terms)


class PolynomialLikelihood:
    """A product of factors on consecutive coordinates. Outcomes are in row-major order."""

    def __init__(self, factors: Sequence[BinomialFactor | GeneralFactor]) -> None:
        self.factors = factors
        self.offsets = [sum(f.dimension for f in factors[:i]) for i in range(len(factors))]
        self.dimension = sum(factor.dimension for factor in factors)
        self.outcome_count = math.prod(factor.outcome_count for factor in factors)

    @cached_property
    def denominator(self) -> MultiPolynomial:
        result = MultiPolynomial.from_constant(self.dimension, 1)
        for factor, offset in zip(self.factors, self.offsets, strict=True):
            result *= factor.denominator.embed(offset, self.dimension)
        return result

    def evaluate(self, point: Point) -> Row:
        """Return the probability of each outcome at `point`."""
        numerators, denominator = [1], 1
        for factor, offset in zip(self.factors, self.offsets, strict=True):
            row = factor.evaluate(point[offset : offset + factor.dimension])
            count = len(numerators) * factor.outcome_count
            bits = measure_bits(numerators), measure_bits(row.numerators)
            check_memory(count, sum(bits))
            charge_work(count, *bits)
            numerators = [p * q for p in numerators for q in row.numerators]
            denominator *= row.denominator
        return Row(numerators, denominator)

    def compute_expectation(self, values: Row) -> MultiPolynomial:
        """Return `denominator`·E_θ[`values`], summing over one factor at a time."""
        columns: dict[Exponents, list[int]] = {(): values.numerators}
        for factor in reversed(self.factors):
            size = factor.outcome_count
            sums: dict[Exponents, list[int]] = {}
            for suffix, column in columns.items():
                for index in range(block_count := len(column) // size):
                    block = factor.compute_expectation(column[index * size : (index + 1) * size])
                    charge_steps(len(block.terms) // 2)
                    for exponents, c in block.terms.items():
                        if (key := exponents + suffix) not in sums:
                            check_memory((len(sums) + 1) * block_count, block.bits)
                            sums[key] = [0] * block_count
                        sums[key][index] = c
            columns = sums
        terms = {exponents: column[0] for exponents, column in columns.items()}
        return MultiPolynomial(self.dimension, terms, values.denominator)


def parse_likelihood_factor(data: object, path: str) -> BinomialFactor | GeneralFactor:
    if parse_kind(data, path, "binomial", "polynomials") == "binomial":
        _, n = parse_fields(data, path, "kind", "n")
        return BinomialFactor(parse_index(n, f"{path}.n", 0, MAX_EXPONENT))
    keys = "kind", "dimension", "numerators", "denominator"
    _, raw_dimension, raw_numerators, raw_denominator = parse_fields(data, path, *keys)
    dimension = parse_index(raw_dimension, f"{path}.dimension", 1, MAX_DIMENSION)
    numerators = [
        parse_multipolynomial(entry, f"{path}.numerators[{x}]", dimension)
        for x, entry in enumerate(parse_list(raw_numerators, f"{path}.numerators"))
    ]
    denominator = parse_multipolynomial(raw_denominator, f"{path}.denominator", dimension)
    require(numerators and denominator, path, "expected outcomes and a nonzero denominator")
    return GeneralFactor(numerators, denominator, path)


def parse_polynomial_likelihood(data: object, path: str) -> PolynomialLikelihood:
    """Parse a list of factors. Their signs and their sums are not checked."""
    entries = parse_list(data, path)
    require(entries, path, "expected a non-empty list")
    check_limit(len(entries), MAX_DIMENSION, path, "factors")
    factors = [parse_likelihood_factor(entry, f"{path}[{i}]") for i, entry in enumerate(entries)]
    likelihood = PolynomialLikelihood(factors)
    check_limit(likelihood.dimension, MAX_DIMENSION, path, "coordinates")
    check_limit(likelihood.outcome_count, MAX_CELLS, path, "outcomes")
    return likelihood


class ExpectationTerm(NamedTuple):
    """The function coefficient(θ)·E_θ[values]."""

    coefficient: MultiPolynomial
    values: Row


class ExpectationPiece(NamedTuple):
    """The sum of `terms`, divided by `denominator`, on `cell`. At a pole it is the limit."""

    cell: Cell
    terms: Sequence[ExpectationTerm]
    denominator: MultiPolynomial


def restrict_to_segment(polynomial: MultiPolynomial, start: Point, end: Point) -> MultiPolynomial:
    """Return `polynomial`(`start` + t·(`end` − `start`)), where t is the first coordinate."""
    t = MultiPolynomial.from_variable(len(start), 0)
    for axis, (a, b) in enumerate(zip(start, end, strict=True)):
        polynomial = polynomial.substitute(axis, t * (b - a) + a)
    return polynomial


def compute_limit_at_zero(
    numerator: MultiPolynomial, denominator: MultiPolynomial
) -> Fraction | float:
    """Return the limit from the right of a ratio in one variable. A float is ±∞."""
    if not denominator:
        raise CertificateError("problem: a denominator is 0 in the interior of a cell")
    order = min([*numerator.terms, *denominator.terms])
    p, q = numerator.terms.get(order, 0), denominator.terms[min(denominator.terms)]
    if order not in denominator.terms:
        return math.inf if (p > 0) == (q > 0) else -math.inf
    return Fraction(p * denominator.denominator, q * numerator.denominator)


class ExpectationFunction:
    """At each θ, the maximum of the pieces whose cells contain θ."""

    def __init__(
        self, likelihood: PolynomialLikelihood, pieces: Sequence[ExpectationPiece]
    ) -> None:
        self.likelihood, self.pieces = likelihood, pieces
        # By the id of a piece, which the entry keeps alive
        self.numerators: dict[int, tuple[ExpectationPiece, MultiPolynomial]] = {}

    def expand_piece(self, piece: ExpectationPiece) -> tuple[MultiPolynomial, MultiPolynomial]:
        """Return the numerator and the denominator of `piece`."""
        if id(piece) not in self.numerators:
            terms = (self.likelihood.compute_expectation(values) * c for c, values in piece.terms)
            numerator = sum_multipolynomials(self.likelihood.dimension, terms)
            charge_memory(3 * len(numerator.terms), numerator.bits // 3)
            self.numerators[id(piece)] = piece, numerator
        return self.numerators[id(piece)][1], piece.denominator * self.likelihood.denominator

    def evaluate_piece(self, piece: ExpectationPiece, point: Point) -> Fraction | float:
        """Return the value, or at a pole its limit from `piece.cell.interior_point`."""
        numerator, denominator = self.expand_piece(piece)
        if divisor := denominator.evaluate(point):
            return numerator.evaluate(point) / divisor
        end = piece.cell.interior_point
        return compute_limit_at_zero(
            restrict_to_segment(numerator, point, end), restrict_to_segment(denominator, point, end)
        )

    def evaluate(self, point: Point, path: str) -> Fraction | float:
        """Return the exact value at `point`, which must be in a cell. A float is ±∞."""
        pieces = [piece for piece in self.pieces if piece.cell.contains(point)]
        require(pieces, path, "the point is not in the parameter space")
        return max(self.evaluate_piece(piece, point) for piece in pieces)


# ==================================================================================================
# bernstein.py
# Bisection of Bernstein coefficients on the unit box, in fixed point rounded upward.
#
# A patch is a row-major array of 64-bit fields. A coefficient c in [−1, 1] is stored as an integer
# of at least (c + 1)·2^55, so one addition of long integers adds two whole layers of a patch.


FRACTION_BITS = 55
ENCODED_ZERO = 1 << FRACTION_BITS
SPARE_BITS = 7  # de Casteljau steps between two roundings, each of which doubles a field
Box = tuple[tuple[int, int], ...]  # (k, depth) for each side [k, k + 1] / 2^depth


def convert_to_patch(
    polynomial: MultiPolynomial, degrees: Sequence[int]
) -> tuple["array[int]", list[int]]:
    """Return a patch and its shape. Factors x and 1 − x, which are ≥ 0, are divided out."""
    shape, bits = [degree + 1 for degree in degrees], polynomial.bits + sum(degrees)
    check_memory(3 * math.prod(shape), bits)
    charge_steps(math.prod(shape))
    values = [polynomial.terms.get(exponents, 0) for exponents in product(*map(range, shape))]
    weights = [1]
    for axis in reversed(range(len(shape))):
        # Convert the last axis to the basis x^i·(1 − x)^(n − i), and make it the first axis.
        size = shape[axis]
        fibers = (values[i : i + size] for i in range(0, len(values), size))
        layers = list(zip(*(shift_argument(fiber[::-1])[::-1] for fiber in fibers), strict=True))
        support = [i for i, layer in enumerate(layers) if any(layer)] or [0]
        values = [c for layer in layers[support[0] : support[-1] + 1] for c in layer]
        shape[axis] = support[-1] - support[0] + 1
        charge_work(len(weights) * shape[axis], size, sum(degrees))
        weights = [c * weight for c in compute_pascal_row(shape[axis] - 1) for weight in weights]
    pairs = list(zip(values, weights, strict=True))
    exponent = max((c.bit_length() - w.bit_length() + 1 for c, w in pairs if c), default=0)
    up, down = max(64 - exponent, 0), max(exponent - 64, 0)
    charge_divisions(len(pairs), 64, bits)
    negatives = [(-c << up) // (w << down) for c, w in pairs]
    shift = max(measure_bits(negatives) - FRACTION_BITS, 0)
    return array("Q", [ENCODED_ZERO - (c >> shift) for c in negatives]), shape


def rotate_axes(patch: "array[int]", sizes: Sequence[int]) -> "array[int]":
    """Move the last axis to the front, once for each of `sizes`, which are the axes' lengths."""
    for size in sizes:
        patch = array("Q", b"".join([patch[i::size].tobytes() for i in range(size)]))
    return patch


def bisect_patch(patch: "array[int]", shape: list[int], axis: int) -> Iterator["array[int]"]:
    """Yield the patches of the lower and the upper half along `axis`, by de Casteljau steps."""
    size, field_count = shape[axis], len(patch) // shape[axis]
    charge_cost(size**2 * (25 + 2 * field_count) + 30 * len(shape) * len(patch))
    charge_steps(5 + sum(shape) + 2 * size)
    patch = rotate_axes(patch, shape[:axis:-1])
    layers = [int.from_bytes(patch[i::size].tobytes(), sys.byteorder) for i in range(size)]
    ones = int.from_bytes((array("Q", [1]) * field_count).tobytes(), sys.byteorder)
    mask = ones * (2 ** (64 - SPARE_BITS) - 1)
    lower_layers, upper_layers = [layers[0]], [layers[-1]]
    for step in range(size - 1):
        layers, shift = list(map(add, layers, layers[1:])), step % SPARE_BITS + 1
        offset = (ones << shift) - ones
        lower_layers.append((layers[0] + offset) >> shift & mask)
        upper_layers.append((layers[-1] + offset) >> shift & mask)
        if shift == SPARE_BITS:
            layers = [(layer + offset) >> shift & mask for layer in layers]
    for half in (lower_layers, upper_layers[::-1]):
        data = b"".join([layer.to_bytes(8 * field_count, sys.byteorder) for layer in half])
        yield rotate_axes(array("Q", data), shape[:axis][::-1])


def check_bisection_tree(
    polynomial: MultiPolynomial, degrees: Sequence[int], tree: str, path: str
) -> list[Box]:
    """Require `polynomial` ≤ 0 on the unit box, except on the boxes that are returned.

    `tree` lists the nodes in breadth-first order: a digit bisects that axis, "." is a box with no
    positive coefficient, and "*" is a box to return.
    """
    root, shape = convert_to_patch(polynomial, degrees)
    root_box: Box = ((0, 0),) * len(shape)
    queue, deferred_boxes = deque([(root, root_box)]), []
    axes = {str(axis): axis for axis in range(len(shape))}
    for node in tree:
        require(queue, path, "the tree has too many nodes")
        patch, box = queue.popleft()
        if node in axes:
            axis = axes[node]
            k, depth = box[axis]
            check_limit(depth + 1, MAX_BISECTION_DEPTH, path, "nested bisections")
            check_memory(len(queue) * (len(patch) // 4 + 10))
            for i, half in enumerate(bisect_patch(patch, shape, axis)):
                queue.append((half, (*box[:axis], (2 * k + i, depth + 1), *box[axis + 1 :])))
        elif node == "*":
            deferred_boxes.append(box)
        else:
            require(node == ".", path, 'expected an axis, "." or "*" for each node')
            message = "a Bernstein coefficient exceeds the bound"
            require(max(patch) <= ENCODED_ZERO, path, message)
    require(not queue, path, "the tree does not cover the cell")
    return deferred_boxes


# ==================================================================================================
# upper_bounds.py
# Proofs that a polynomial or a piecewise rational function is at most a bound on its cells.
#
# A proof on the unit box is a list of steps. Each step takes the first pending polynomial, and
# replaces it with polynomials that, if they are all ≤ 0 on the unit box, imply that it is.


def apply_bisect_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` on each box that a tree of bisections leaves unproved."""
    _, raw_degrees, tree = parse_fields(step, path, "kind", "degrees", "tree")
    pairs = zip(parse_list(raw_degrees, f"{path}.degrees", f.dimension), f.degrees, strict=True)
    degrees = [parse_index(n, f"{path}.degrees", minimum, MAX_EXPONENT) for n, minimum in pairs]
    for box in check_bisection_tree(f, degrees, parse_strings([tree], path)[0], f"{path}.tree"):
        restriction = f
        for axis, (k, depth) in enumerate(box):
            restriction = restriction.substitute_affine(axis, k, 1, 2**depth)
        yield restriction


def apply_split_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` below and above a coordinate value."""
    _, raw_axis, raw_value = parse_fields(step, path, "kind", "axis", "at")
    axis = parse_index(raw_axis, f"{path}.axis", 0, f.dimension - 1)
    p, q = parse_fraction(raw_value, f"{path}.at").as_integer_ratio()
    yield f.substitute_affine(axis, 0, p, q)
    yield f.substitute_affine(axis, p, q - p, q)


def apply_reflect_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` with 1 − x for a coordinate x."""
    _, axis = parse_fields(step, path, "kind", "axis")
    yield f.substitute_affine(parse_index(axis, f"{path}.axis", 0, f.dimension - 1), 1, -1, 1)


def apply_diagonal_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield f(x·y, y) and f(x, x·y), which are `f` on the triangles x ≤ y and y ≤ x."""
    _, raw_axes = parse_fields(step, path, "kind", "axes")
    entries = parse_list(raw_axes, f"{path}.axes", 2)
    axes = [parse_index(axis, f"{path}.axes", 0, f.dimension - 1) for axis in entries]
    x, y = (MultiPolynomial.from_variable(f.dimension, axis) for axis in axes)
    for axis in axes:
        yield f.substitute(axis, x * y)


def apply_face_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` at x = 0 for a coordinate x, and the rest of `f`."""
    _, axis = parse_fields(step, path, "kind", "axis")
    face = f.substitute_affine(parse_index(axis, f"{path}.axis", 0, f.dimension - 1), 0, 0, 1)
    yield face
    yield f - face


def apply_factor_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield the cofactor and the remainder in root²·Π x^a·(1 − x)^b·cofactor + remainder.

    That sum is the positive multiple of `f` with coprime integer coefficients.
    """
    keys = "kind", "root", "powers", "cofactor"
    _, raw_root, powers, raw_cofactor = parse_fields(step, path, *keys)
    root = parse_multipolynomial(raw_root, f"{path}.root", f.dimension)
    cofactor = parse_multipolynomial(raw_cofactor, f"{path}.cofactor", f.dimension)
    term = root * root * cofactor
    for axis, pair in enumerate(parse_list(powers, f"{path}.powers", f.dimension)):
        x = MultiPolynomial.from_variable(f.dimension, axis)
        for factor, power in zip((x, 1 - x), parse_list(pair, f"{path}.powers", 2), strict=True):
            for _ in range(parse_index(power, f"{path}.powers", 0, MAX_EXPONENT)):
                term *= factor
    charge_divisions(len(f.terms), f.bits, f.bits)
    yield cofactor
    yield MultiPolynomial(f.dimension, f.terms, math.gcd(*f.terms.values()) or 1) - term


PROOF_STEPS: dict[str, Callable[[MultiPolynomial, object, str], Iterator[MultiPolynomial]]] = {
    "bisect": apply_bisect_step,
    "split": apply_split_step,
    "reflect": apply_reflect_step,
    "diagonal": apply_diagonal_step,
    "face": apply_face_step,
    "factor": apply_factor_step,
}


def require_nonpositive(f: MultiPolynomial, cell: Cell, witness: object, path: str) -> None:
    """Require `f` ≤ 0 on the closure of `cell`.

    `witness` has a proof for each chart, or is None if no Bernstein coefficient is positive.
    """
    if witness is None:
        for chart in cell.charts:
            composition = compose_with_chart(f, chart)
            check_bisection_tree(composition, composition.degrees, ".", path)
        return
    for i, steps in enumerate(parse_list(witness, path, len(cell.charts))):
        pending = [compose_with_chart(f, cell.charts[i])]
        for j, step in enumerate(parse_list(steps, f"{path}[{i}]")):
            step_path, parts = f"{path}[{i}][{j}]", []
            require(pending, step_path, "the proof has too many steps")
            apply_step = PROOF_STEPS[parse_kind(step, step_path, *PROOF_STEPS)]
            for part in apply_step(pending.pop(), step, step_path):
                charge_memory(len(part.terms), part.bits)
                parts.append(part)
            pending += reversed(parts)
        require(not pending, f"{path}[{i}]", "the proof does not cover the cell")


def require_upper_bound(
    function: ExpectationFunction, bound: Fraction, witness: object, path: str
) -> None:
    """Require that each piece of `function` is at most `bound` on its cell.

    For a piece N/D, `witness` proves that N − bound·D ≤ 0 and that −D ≤ 0.
    """
    for i, entry in enumerate(parse_list(witness, path, len(function.pieces))):
        piece, entry_path = function.pieces[i], f"{path}[{i}]"
        numerator, denominator = function.expand_piece(piece)
        excess_proof, sign_proof = parse_fields(entry, entry_path, "excess", "denominator")
        is_positive = piece.cell.is_empty or denominator.evaluate(piece.cell.interior_point) > 0
        require(is_positive, entry_path, "the denominator is not positive")
        require_nonpositive(-denominator, piece.cell, sign_proof, f"{entry_path}.denominator")
        excess = numerator - denominator * bound
        require_nonpositive(excess, piece.cell, excess_proof, f"{entry_path}.excess")


# ==================================================================================================
# polynomial_signs.py
# The sign conditions of a polynomial problem, with the proofs under its optional key "signs".


def get_relative_interior(cell: Cell) -> Cell:
    point = cell.interior_point
    half_spaces = (
        h._replace(is_strict=evaluate_affine_form((h.constant, *h.coefficients), point) > 0)
        for h in cell.half_spaces
    )
    return Cell(cell.dimension, half_spaces)


class SignProofs:
    """Proofs by the path of a polynomial. Without one, its Bernstein coefficients must suffice."""

    def __init__(self, data: object) -> None:
        self.unused_proofs = dict(parse_object(data, "problem.signs"))

    def require_nonnegative(self, f: MultiPolynomial, cell: Cell, path: str) -> None:
        require_nonpositive(-f, cell, self.unused_proofs.pop(path, None), f"the sign of {path}")

    def require_positive(self, f: MultiPolynomial, cell: Cell, path: str) -> None:
        """Require `f` > 0 on `cell`, which may have open faces.

        A proof writes a multiple of `f` as factor·cofactor, with a positive margin on the cofactor.
        The factor has no negative Bernstein coefficient, so on each face of a chart it is either 0
        or positive inside, and its value at the centre tells which.
        """
        proof, context = self.unused_proofs.pop(path, None), f"the sign of {path}"
        if proof is not None:
            fields = parse_fields(proof, context, "factor", "cofactor", "margin", "proof")
            factor, cofactor = (parse_multipolynomial(p, context, f.dimension) for p in fields[:2])
            margin = parse_fraction(fields[2], context)
            require(margin > 0, context, "expected a positive margin")
            multiple = factor * cofactor
            p, q = (g.evaluate(cell.interior_point) for g in (f, multiple))
            is_proportional = p > 0 and q > 0 and multiple * p == f * q
            require(is_proportional, context, "the product of the factors differs")
            require_nonpositive(margin - cofactor, cell, fields[3], context)
            f = factor
        if not any(f.degrees):
            require(f.evaluate(cell.interior_point) > 0, path, "expected a positive polynomial")
            return
        require_nonpositive(-f, cell, None, context)
        for chart in cell.charts:
            for center in product((ZERO, ONE / 2, ONE), repeat=cell.dimension):
                point = map_chart_point(chart, center)
                is_positive = not cell.contains(point) or f.evaluate(point) > 0
                require(is_positive, path, "expected a positive polynomial")

    def require_all_used(self) -> None:
        require(not self.unused_proofs, "problem.signs", "a key names no sign condition")


# ==================================================================================================
# polynomial_losses.py
# Piecewise rational losses on a polytope, and their expectations under signed rules.


class LossPiece(NamedTuple):
    """On `cell`, the loss of each action or each coordinate of the target, as quotients."""

    cell: Cell
    numerators: list[MultiPolynomial]
    denominator: MultiPolynomial  # positive on the relative interior of `cell`
    weight: MultiPolynomial  # not negative; the weight is 1 for a table
    weight_denominator: MultiPolynomial

    def evaluate(self, point: Point, path: str) -> tuple[list[Fraction], Fraction]:
        """Return the quotients and the weight at `point`."""
        p, q = self.denominator.evaluate(point), self.weight_denominator.evaluate(point)
        require(p and q, path, "the loss has a pole at this point")
        values = [numerator.evaluate(point) for numerator in self.numerators]
        charge_fractions(1, [p, q, *values])
        return [value / p for value in values], self.weight.evaluate(point) / q

    @property
    def has_affine_levels(self) -> bool:
        """Whether the set where a scalar target is at least a constant is a half-space."""
        return all(sum(e) <= 1 for f in (self.numerators[0], self.denominator) for e in f.terms)

    def get_level_half_space(self, level: Fraction) -> HalfSpace:
        """Return the set where a scalar target is at least `level`."""
        require(self.has_affine_levels, "problem.loss", "expected an affine target")
        excess, size = self.numerators[0] - self.denominator * level, self.cell.dimension
        keys = [tuple(int(i == axis) for i in range(size)) for axis in range(size + 1)]
        *coefficients, constant = (Fraction(excess.terms.get(key, 0)) for key in keys)
        return HalfSpace(tuple(coefficients), constant)

    def split_at_thresholds(self, thresholds: Sequence[Fraction]) -> list[tuple[Cell, int]]:
        """Partition `cell` by the number of the ascending `thresholds` that are at most g(θ)."""
        levels, cells = list(map(self.get_level_half_space, thresholds)), []
        for count in range(len(levels) + 1):
            upper_bounds = (h.negate() for h in levels[count : count + 1])
            cells.append(self.cell.intersect([*levels[:count][-1:], *upper_bounds]))
        return [(cell, count) for count, cell in enumerate(cells) if not cell.is_empty]


def parse_loss_piece(
    data: object, path: str, space: Cell, signs: SignProofs, is_table: bool
) -> LossPiece:
    weight_keys = () if is_table else ("weight", "weight_denominator")
    keys = "cell", "numerators" if is_table else "targets", "denominator", *weight_keys
    raw_cell, raw_numerators, *_ = parse_fields(data, path, *keys)
    cell = parse_cell(raw_cell, f"{path}.cell", space.dimension)
    cell = cell.intersect(h for h in space.half_spaces if h not in cell.half_spaces[:20])
    require(not cell.is_empty, f"{path}.cell", "the cell is outside the parameter space")
    numerators = [
        parse_multipolynomial(entry, f"{path}.{keys[1]}[{i}]", space.dimension)
        for i, entry in enumerate(parse_list(raw_numerators, f"{path}.{keys[1]}"))
    ]
    polynomials, interior = [MultiPolynomial.from_constant(space.dimension, 1)] * 3, None
    for i, key in enumerate(keys[2:]):
        key_path = f"{path}.{key}"
        f = parse_multipolynomial(parse_object(data, path)[key], key_path, space.dimension)
        if key == "weight":
            signs.require_nonnegative(f, cell, key_path)
        elif f != polynomials[i]:
            interior = interior or get_relative_interior(cell)
            signs.require_positive(f, interior, key_path)
        polynomials[i] = f
    return LossPiece(cell, numerators, *polynomials)


def parse_loss_pieces(
    data: object, space: Cell, signs: SignProofs, is_table: bool
) -> list[LossPiece]:
    """Parse pieces that partition `space`, each with the same positive number of numerators."""
    path = "problem.loss.pieces"
    pieces = [
        parse_loss_piece(entry, f"{path}[{i}]", space, signs, is_table)
        for i, entry in enumerate(parse_list(data, path))
    ]
    require_cover(space, (piece.cell for piece in pieces), path)
    lengths = {len(piece.numerators) for piece in pieces}
    require(len(lengths) == 1 and min(lengths), path, "expected the same number of polynomials")
    for left, right in combinations(pieces, 2):
        is_disjoint = left.cell.intersect(right.cell.half_spaces).is_empty
        require(is_disjoint, path, "the cells overlap")
    return pieces


class ActionBounds(NamedTuple):
    """An interval of real actions. None is an infinite endpoint."""

    low: Fraction | None = None
    high: Fraction | None = None
    brackets: str = "[]"

    def clip_action(self, action: Fraction) -> Fraction:
        """Return the nearest point of the closure."""
        charge_fractions(2, [action, self.low or ZERO, self.high or ZERO])
        action = action if self.low is None else max(action, self.low)
        return action if self.high is None else min(action, self.high)

    def contains_action(self, action: Fraction) -> bool:
        pairs = zip((self.low, self.high), self.brackets, strict=True)
        is_excluded = any(action == bound and bracket in "()" for bound, bracket in pairs)
        return self.clip_action(action) == action and not is_excluded

    def format_interval(self) -> str:
        low = "(-∞" if self.low is None else self.brackets[0] + format_fractions(self.low)
        high = "∞)" if self.high is None else format_fractions(self.high) + self.brackets[1]
        return f"{low}, {high}"


def parse_action_bounds(data: object, path: str) -> ActionBounds:
    *endpoints, closed = parse_list(data, path, 3)
    low, high = (None if x is None else parse_fraction(x, path) for x in endpoints)
    brackets = {"both": "[]", "left": "[)", "right": "(]", "neither": "()"}
    bounds = ActionBounds(low, high, brackets[parse_choice(closed, f"{path}[2]", *brackets)])
    if low is not None and high is not None:
        require(low <= high and bounds.contains_action((low + high) / 2), path, "it is empty")
    return bounds


class SignedRule:
    """A linear combination of rules: by action, the signed probability at each outcome."""

    def __init__(self, outcome_count: int) -> None:
        self.outcome_count = outcome_count
        self.masses: dict[int, list[tuple[int, Fraction]]] = defaultdict(list)

    def compute_mean(self, values: dict[int, Fraction]) -> Row:
        """Return Σ mass·`values`[action] at each outcome. A missing value is 0."""
        sums = [ZERO] * self.outcome_count
        for action, value in values.items():
            for outcome, mass in self.masses[action]:
                charge_fractions(1, (mass, value, sums[outcome]))
                sums[outcome] += mass * value
        return convert_to_row(sums, "a rule")


def generate_table_pieces(pieces: list[LossPiece], rule: SignedRule) -> Iterator[ExpectationPiece]:
    rows = {action: rule.compute_mean({action: ONE}) for action in rule.masses}
    for piece in pieces:
        charge_steps(len(rows))
        terms = [ExpectationTerm(piece.numerators[action], row) for action, row in rows.items()]
        yield ExpectationPiece(piece.cell, terms, piece.denominator)


def generate_squared_pieces(
    pieces: list[LossPiece], rule: SignedRule, estimates: Sequence[Point]
) -> Iterator[ExpectationPiece]:
    """Yield w·(‖g‖²·E[1] − 2·g·E[a] + E[‖a‖²]) on each piece."""
    charge_fractions(3, [x for action in rule.masses for x in estimates[action]])
    axes = range(len(pieces[0].numerators))
    means = [rule.compute_mean({a: estimates[a][axis] for a in rule.masses}) for axis in axes]
    squares = rule.compute_mean({a: sum((x * x for x in estimates[a]), ZERO) for a in rule.masses})
    totals = rule.compute_mean(dict.fromkeys(rule.masses, ONE))
    for cell, targets, scale, w, weight_denominator in pieces:
        norm = sum_multipolynomials(cell.dimension, (g * g for g in targets))
        terms = [ExpectationTerm(w * norm, totals), ExpectationTerm(w * scale * scale, squares)]
        terms += map(ExpectationTerm, (w * g * scale * -2 for g in targets), means)
        yield ExpectationPiece(cell, terms, weight_denominator * scale * scale)


def generate_threshold_pieces(
    pieces: list[LossPiece],
    rule: SignedRule,
    estimates: Sequence[Point],
    slopes: Row,
    is_disjoint: bool,
) -> Iterator[ExpectationPiece]:
    """Yield the risk of a piecewise linear loss where `count` actions are at most g(θ).

    Unless `is_disjoint`, each formula is yielded on the entire cell. With masses that are not
    negative, the loss is convex in g(θ), so the risk is the maximum of the formulas.
    """
    values = {action: estimates[action][0] for action in rule.masses}
    charge_fractions(len(values).bit_length(), values.values())
    thresholds = sorted(set(values.values()))
    below, above = (Fraction(slope, slopes.denominator) for slope in slopes.numerators)
    for piece in pieces:
        cells = [(piece.cell, count) for count in range(len(thresholds) + 1)]
        for cell, count in piece.split_at_thresholds(thresholds) if is_disjoint else cells:
            charge_fractions(2, values.values())
            signed_slopes = {
                action: below if count and value <= thresholds[count - 1] else -above
                for action, value in values.items()
            }
            moments = rule.compute_mean({a: -s * values[a] for a, s in signed_slopes.items()})
            terms = [
                ExpectationTerm(
                    piece.weight * piece.numerators[0], rule.compute_mean(signed_slopes)
                ),
                ExpectationTerm(piece.weight * piece.denominator, moments),
            ]
            yield ExpectationPiece(cell, terms, piece.weight_denominator * piece.denominator)


# ==================================================================================================
# polynomial_formatting.py
# Text for the parameter space, the likelihood and the loss of a polynomial problem.


def format_coordinate(axis: int, dimension: int) -> str:
    return "θ" if dimension == 1 else f"θ{'₀₁₂₃₄₅₆₇₈₉'[axis]}"


def format_point(point: Point) -> str:
    return format_fractions(*point) if len(point) == 1 else f"({format_fractions(*point)})"


def format_multipolynomial(f: MultiPolynomial) -> str:
    def format_term(exponents: Exponents) -> str:
        c = f.terms[exponents]
        factors = [
            format_coordinate(axis, f.dimension) + (f"^{power}" if power > 1 else "")
            for axis, power in enumerate(exponents)
            if power
        ]
        if abs(c) != f.denominator or not factors:
            factors.insert(0, format_ratio((abs(c), f.denominator)))
        return f"{'+' if c > 0 else '−'} {' '.join(factors)}"

    order = sorted(f.terms, key=lambda exponents: (sum(exponents), exponents[::-1]))
    text = format_items(order, format_term).replace(", ", " ") or "+ 0"
    return text[2:] if text[0] == "+" else f"-{text[2:]}"


def format_quotient(numerator: MultiPolynomial, denominator: MultiPolynomial) -> str:
    if any(denominator.degrees):
        return f"({format_multipolynomial(numerator)})/({format_multipolynomial(denominator)})"
    constant = denominator.evaluate((Fraction(0),) * denominator.dimension)
    return format_multipolynomial(numerator * (1 / constant))


def format_half_space(half_space: HalfSpace) -> str:
    coefficients, constant, is_strict = half_space
    sign = -1 if next(filter(None, coefficients), 0) < 0 else 1
    form = MultiPolynomial(len(coefficients), {})
    for axis, c in enumerate(coefficients):
        form += MultiPolynomial.from_variable(len(coefficients), axis) * (sign * c)
    relation = ("≥>" if sign > 0 else "≤<")[is_strict]
    return f"{format_multipolynomial(form)} {relation} {format_fractions(-sign * constant)}"


def format_cell(cell: Cell) -> str:
    """Format a box as a product of intervals, and any other cell by its inequalities."""
    if any(sum(map(bool, h.coefficients)) != 1 for h in cell.half_spaces):
        return f"{{{format_items(cell.half_spaces, format_half_space)}}}"
    sides = []
    for axis in range(cell.dimension):
        slopes = [(h.coefficients[axis], h) for h in cell.half_spaces]
        low, is_low_open = max((-h.constant / c, h.is_strict) for c, h in slopes if c > 0)
        high, is_high_closed = min((-h.constant / c, not h.is_strict) for c, h in slopes if c < 0)
        sides.append(f"{'[('[is_low_open]}{format_fractions(low, high)}{')]'[is_high_closed]}")
    return " × ".join(sides)


def generate_counts(n: int, size: int) -> Iterator[Exponents]:
    """Yield the tuples of `size` counts whose sum is at most `n`, in lexicographic order."""
    for bars in combinations(range(n + size), size):
        yield tuple(right - left - 1 for left, right in pairwise((-1, *bars)))


def find_multinomial_size(factor: GeneralFactor) -> int | None:
    """Return n if `factor`, which sums to 1, is Multinomial(n, θ) in lexicographic order.

    Each numerator must be a multiple of the Bernstein polynomial of its counts. Those are linearly
    independent, so the sum determines the multiples.
    """
    size, n = factor.dimension, sum(factor.numerators[-1].degrees)
    if (
        size < 2
        or any(factor.denominator.degrees)
        or math.comb(n + size, size) != factor.outcome_count
    ):
        return None
    variables = (MultiPolynomial.from_variable(size, axis) for axis in range(size))
    last_probability = 1 - sum_multipolynomials(size, variables)
    powers = list(accumulate([last_probability] * n, mul, initial=0 * last_probability + 1))
    for numerator, counts in zip(factor.numerators, generate_counts(n, size), strict=True):
        charge_steps(len(numerator.terms))
        terms = {tuple(map(sub, e, counts)): c for e, c in numerator.terms.items()}
        if MultiPolynomial(size, terms) != powers[n - sum(counts)] * numerator.terms.get(counts, 0):
            return None
    return n


def list_outcome_labels(likelihood: PolynomialLikelihood, labels: list[str]) -> list[str]:
    """Return the outcomes as the named factors define them, or `labels` if none has a name.

    Nothing validates `labels`, so they must not be printed as the outcomes of a named family.
    """

    def list_factor_labels(factor: BinomialFactor | GeneralFactor) -> list[str] | None:
        if isinstance(factor, BinomialFactor):
            return list(map(str, range(factor.outcome_count)))
        if (n := find_multinomial_size(factor)) is None:
            return None
        return [str((*c, n - sum(c))) for c in generate_counts(n, factor.dimension)]

    charge_steps(2 * len(labels))
    if not any(factor_labels := list(map(list_factor_labels, likelihood.factors))):
        return labels
    axes = [
        texts or [f"#{x}" for x in range(factor.outcome_count)]
        for factor, texts in zip(likelihood.factors, factor_labels, strict=True)
    ]
    return axes[0] if len(axes) == 1 else [f"({', '.join(texts)})" for texts in product(*axes)]


def format_likelihood(likelihood: PolynomialLikelihood) -> str:
    dimension = likelihood.dimension

    def format_factor(factor: BinomialFactor | GeneralFactor, offset: int) -> str:
        if isinstance(factor, BinomialFactor):
            return f"Bin({factor.n}, {format_coordinate(offset, dimension)})"
        if (n := find_multinomial_size(factor)) is not None:
            names = [format_coordinate(offset + i, dimension) for i in range(factor.dimension)]
            return f"Multinomial({n}, ({', '.join(names)}, 1 − {' − '.join(names)}))"
        denominator = factor.denominator.embed(offset, dimension)
        text = format_items(
            factor.numerators, lambda p: format_quotient(p.embed(offset, dimension), denominator)
        )
        return f"the probabilities ({text})"

    return " × ".join(map(format_factor, likelihood.factors, likelihood.offsets))


# ==================================================================================================
# polynomial_models.py
# A likelihood that is a ratio of polynomials on a polytope.


def remove_content(f: MultiPolynomial, axis_mask: list[bool]) -> MultiPolynomial:
    """Divide `f` by its positive content, and by its common powers of the masked coordinates."""
    charge_divisions(2 * len(f.terms), f.bits, f.bits)
    charge_steps(3 * len(f.terms))
    powers = [min((e[i] for e in f.terms), default=0) * m for i, m in enumerate(axis_mask)]
    gcd = math.gcd(*f.terms.values())
    terms = {tuple(map(sub, exponents, powers)): c // gcd for exponents, c in f.terms.items()}
    return MultiPolynomial(f.dimension, terms)


class PolynomialModel:
    """A distribution at every point of `space`. The problem has `other_keys` too."""

    def __init__(self, data: JsonObject, *other_keys: str) -> None:
        keys = "space", "likelihood", "outcomes", *other_keys, *({"signs"} & data.keys())
        space, likelihood, outcomes, *_ = parse_fields(data, "problem", *keys)
        self.likelihood = parse_polynomial_likelihood(likelihood, "problem.likelihood")
        self.space = parse_cell(space, "problem.space", self.likelihood.dimension)
        self.outcomes = parse_strings(outcomes, "problem.outcomes", self.likelihood.outcome_count)
        self.signs = SignProofs(data.get("signs", {}))
        for i, factor in enumerate(self.likelihood.factors):
            self.validate_factor(factor, self.likelihood.offsets[i], f"problem.likelihood[{i}]")
        if "loss" not in other_keys:
            self.signs.require_all_used()
        model = format_likelihood(self.likelihood)
        self.description = f"On Θ = {format_cell(self.space)}, for {model}"

    def validate_factor(
        self, factor: BinomialFactor | GeneralFactor, offset: int, path: str
    ) -> None:
        """Require that `factor`, in the coordinates from `offset` on, is a distribution on Θ."""
        dimension = self.space.dimension
        if isinstance(factor, BinomialFactor):
            is_within = all(self.is_coordinate_within(offset, *b) for b in ((ZERO, 1), (ONE, -1)))
            require(is_within, path, "the binomial parameter leaves [0, 1]")
            return
        total = sum_multipolynomials(factor.dimension, factor.numerators)
        require(total == factor.denominator, path, "the probabilities do not sum to 1")
        denominator = factor.denominator.embed(offset, dimension)
        self.signs.require_positive(denominator, self.space, f"{path}.denominator")
        axis_mask = [self.is_coordinate_within(axis, ZERO, 1) for axis in range(dimension)]
        proved_keys = set()
        for x, numerator in enumerate(factor.numerators):
            f = remove_content(numerator.embed(offset, dimension), axis_mask)
            # Text keys resist the hash collisions that a certificate could arrange for integers.
            key = " ".join(f"{exponents}{c:x}" for exponents, c in sorted(f.terms.items()))
            if key not in proved_keys:
                self.signs.require_nonnegative(f, self.space, f"{path}.numerators[{x}]")
                proved_keys.add(key)

    def is_coordinate_within(self, axis: int, bound: Fraction, sign: int) -> bool:
        """Return whether `sign`·(θ[`axis`] − `bound`) ≥ 0 on Θ."""
        normal = tuple(Fraction(sign * (i == axis)) for i in range(self.space.dimension))
        return self.space.intersect([HalfSpace(normal, -sign * bound).negate()]).is_empty

    def parse_parameter(self, data: object, path: str) -> Point:
        """Parse a list of coordinates, which must be a point of Θ."""
        point = parse_point(data, path, self.space.dimension)
        require(self.space.contains(point), path, "the point is not in the parameter space")
        return point

    def restrict_to_points(self, points: Sequence[Point]) -> FiniteModel:
        rows = []
        for point in points:
            rows.append(self.likelihood.evaluate(point))
            charge_memory(len(self.outcomes), rows[-1].denominator.bit_length())
        return FiniteModel(list(map(str, range(len(points)))), self.outcomes, rows)


# ==================================================================================================
# claims/coverage.py
# Bounds on the infimum of the coverage of confidence sets, on an interval.


ConfidenceSets = list[list[ActionBounds]]  # for each outcome, a union of intervals


def parse_confidence_sets(data: object, path: str, outcome_count: int) -> ConfidenceSets:
    return [
        [
            parse_action_bounds(interval, f"{path}[{x}]")
            for interval in parse_list(entry, f"{path}[{x}]")
        ]
        for x, entry in enumerate(parse_list(data, path, outcome_count))
    ]


def format_confidence_sets(sets: ConfidenceSets) -> str:
    def format_union(intervals: list[ActionBounds]) -> str:
        text = format_items(intervals, ActionBounds.format_interval)
        return text if len(intervals) == 1 else f"the union of ({text})"

    return f"({format_items(sets, format_union)})"


def is_subinterval(inner: ActionBounds, outer: ActionBounds) -> bool:
    for i, sign in enumerate((1, -1)):
        end, bound = (inner.low, inner.high)[i], (outer.low, outer.high)[i]
        if end is None or bound is None:
            if bound is not None:
                return False
            continue
        charge_fractions(2, (end, bound))
        is_excluded = inner.contains_action(end) and not outer.contains_action(end)
        if is_excluded or sign * end < sign * bound:
            return False
    return True


def build_coverage_pieces(space: Cell, sets: ConfidenceSets) -> list[ExpectationPiece]:
    """Return minus the coverage, on each maximal interval where the same outcomes cover θ."""
    low, high = (map_chart_point(space.charts[0], [t])[0] for t in (ZERO, ONE))
    endpoints = [end for union in sets for i in union for end in (i.low, i.high) if end is not None]
    charge_fractions(3 * len(endpoints).bit_length() + 3, [low, high, *endpoints])
    knots = [low, *sorted(end for end in endpoints if low < end < high), high]
    knots = [knot for knot, _ in groupby(knots)]
    parts = sorted([*zip(knots, knots, strict=True), *pairwise(knots)])

    def compute_values(part: tuple[Fraction, Fraction]) -> list[int]:
        point = sum(part, ZERO) / 2
        charge_fractions(len(sets), [point])
        return [-any(interval.contains_action(point) for interval in union) for union in sets]

    one, pieces = MultiPolynomial.from_constant(1, 1), []
    parts = [part for part in parts if space.contains((sum(part, ZERO) / 2,))]
    for values, group in groupby(parts, compute_values):
        members = list(group)
        (start, after_start), (before_stop, stop) = members[0], members[-1]
        sides = (
            HalfSpace((ONE,), -start, start < after_start),
            HalfSpace((-ONE,), stop, before_stop < stop),
        )
        pieces.append(ExpectationPiece(Cell(1, sides), [ExpectationTerm(one, Row(values, 1))], one))
    return pieces


@register_polynomial_claim("coverage")
def check_coverage(problem: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """Bound the coverage of the sets from below, and find a low limit of that of the supersets."""
    _, raw_lower, raw_upper = parse_fields(claim, "claim", "kind", "lower", "upper")
    proof, raw_index, raw_point = parse_fields(witness, "witness", "proof", "piece", "point")
    lower, upper = (
        parse_fraction(raw_lower, "claim.lower"),
        parse_fraction(raw_upper, "claim.upper"),
    )
    point = parse_fraction(raw_point, "witness.point")
    model = PolynomialModel(problem, "sets", *({"supersets"} & problem.keys()))
    space, count = model.space, len(model.outcomes)
    require(space.dimension == 1, "problem.likelihood", "expected one coordinate")
    sets = supersets = parse_confidence_sets(problem["sets"], "problem.sets", count)
    description = f"the sets {format_confidence_sets(sets)}"
    if "supersets" in problem:
        supersets = parse_confidence_sets(problem["supersets"], "problem.supersets", count)
        for x, (union, superset) in enumerate(zip(sets, supersets, strict=True)):
            charge_steps(len(union) * len(superset))
            is_within = all(any(is_subinterval(a, b) for b in superset) for a in union)
            require(is_within, f"problem.supersets[{x}]", "it does not contain the set")
        description = f"any sets that contain {format_confidence_sets(sets)} and lie within "
        description += format_confidence_sets(supersets)
    pieces = build_coverage_pieces(space, sets)
    function = ExpectationFunction(model.likelihood, pieces)
    require_upper_bound(function, -lower, proof, "witness.proof")
    if supersets is not sets:
        pieces = build_coverage_pieces(space, supersets)
    piece = pieces[parse_index(raw_index, "witness.piece", 0, len(pieces) - 1)]
    is_in_closure = all(
        h._replace(is_strict=False).contains((point,)) for h in piece.cell.half_spaces
    )
    require(is_in_closure, "witness.point", "it is not in the closure of the piece")
    coverage = -function.evaluate_piece(piece, (point,))
    require(coverage <= upper, "claim.upper", "the coverage at witness.point is greater")
    low, high = format_fractions(lower), format_fractions(upper)
    return f"{model.description}, the infimum of the coverage of {description}, by outcome, is " + (
        f"{low}." if lower == upper else f"at least {low} and at most {high}."
    )


# ==================================================================================================
# claims/information.py
# Claims "information" and "bayes_path": minimum Bayes risks, as the data or the prior vary.


@register_claim("information")
def check_information(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    keys = "prior_risk", "bayes_risk", "perfect_risk"
    parse_fields(claim, "claim", "kind", "prior", *keys, "sample", "perfect")
    parse_fields(witness, "witness")
    risks = [parse_ratio(claim[key], f"claim.{key}", allow_infinity=True) for key in keys]
    problem = parse_finite_problem(data)
    prior = parse_distribution(claim["prior"], "claim.prior", problem.parameter_count)
    no_data = FiniteModel(problem.model.parameters, [""], [Row([1], 1)] * problem.parameter_count)
    actual_risks = (
        problem.replace_model(no_data).solve_bayes(prior, prior.numerators).risk,
        problem.solve_bayes(prior, prior.numerators).risk,
        compute_weighted_sum(prior, problem.min_losses),
    )
    for key, risk, actual in zip(keys, risks, actual_risks, strict=True):
        message = f"the minimum Bayes risk is not {format_ratio(risk)}"
        require(compare_sums(actual, [risk]) == 0, f"claim.{key}", message)
    gain_texts = []
    for key, risk in ("sample", risks[1]), ("perfect", risks[2]):
        if is_infinite([risk]):
            parse_choice(claim[key], f"claim.{key}", None)
            gain_texts.append("undefined")
        else:
            gain = parse_ratio(claim[key], f"claim.{key}", allow_infinity=True)
            is_equal = compare_sums([risks[0]], [risk, gain]) == 0
            require(is_equal, f"claim.{key}", "expected the difference of the Bayes risks")
            gain_texts.append(format_ratio(gain))
    prior_risk, bayes_risk, perfect_risk = map(format_ratio, risks)
    return (
        f"{problem.description}, the prior {format_row(prior)} has minimum Bayes risk {prior_risk} "
        f"without data, {bayes_risk} with the data, and {perfect_risk} knowing θ. The value of the "
        f"sample is {gain_texts[0]}, and that of perfect information is {gain_texts[1]}."
    )


@register_claim("bayes_path")
def check_bayes_path(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "start", "end", "breakpoints")
    parse_fields(witness, "witness")
    path = "claim.breakpoints"
    points = [
        parse_ratio(t, f"{path}[{i}]") for i, t in enumerate(parse_list(claim["breakpoints"], path))
    ]
    problem = parse_finite_problem(data)
    require(
        not problem.is_squared_error, "problem.loss", "expected a table or a piecewise linear loss"
    )
    start = parse_distribution(claim["start"], "claim.start", problem.parameter_count)
    end = parse_distribution(claim["end"], "claim.end", problem.parameter_count)
    for (p, q), (r, s) in pairwise(points):
        charge_work(2, measure_bits((p, q)), measure_bits((r, s)))
        require(p * s < r * q, path, "expected increasing numbers")
    expected = set(map(format_fraction_key, find_breakpoints(problem, start, end)))
    actual = {format_fraction_key(reduce_ratio(t)) for t in points}
    require(actual == expected, path, f"expected {len(expected):,} other breakpoints")
    changes = (
        f"changes exactly at t = {format_items(points, format_ratio)}" if points else "is constant"
    )
    return (
        f"{problem.description}, for 0 < t < 1 the set of Bayes rules of the prior "
        f"(1 − t)·{format_row(start)} + t·{format_row(end)} {changes}."
    )


def format_fraction_key(value: Fraction) -> str:
    """Return a key whose hash, unlike that of a number, cannot be predicted."""
    return f"{value.numerator:x}/{value.denominator:x}"


def find_breakpoints(problem: FiniteProblem, start: Row, end: Row) -> list[Fraction]:
    """At each outcome, an action's term of the Bayes risk is linear in t: find the envelopes."""
    model, (actions, action_denominator) = problem.model, problem.list_candidate_actions()
    loss_bits = problem.bound_loss_bits(measure_bits((*actions, action_denominator)))
    charge_memory(len(actions) * len(model.rows), loss_bits)
    losses = [
        problem.compute_losses(t, actions, action_denominator) for t in range(len(model.rows))
    ]
    loss_columns = list(zip(*(row.numerators for row in losses), strict=True))
    divisors = [row.denominator for row in losses]
    factor_rows = [
        problem.compute_column_factors(prior.numerators, divisors) for prior in (start, end)
    ]
    factor_bits = max(measure_bits([*row.numerators, row.denominator]) for row in factor_rows)
    scale_bits = factor_bits + measure_bits((start.denominator, end.denominator))
    charge_work(2 * len(model.rows) * (len(model.outcomes) + 1), scale_bits, model.bits)
    charge_work(2, scale_bits, scale_bits)
    start_scale = start.denominator * factor_rows[0].denominator
    end_scale = end.denominator * factor_rows[1].denominator
    bits, breakpoints = factor_bits + model.bits + loss_bits, []
    excluded_sets = problem.generate_excluded_actions(
        list(map(or_, start.numerators, end.numerators))
    )
    for column, excluded_set in zip(model.columns, excluded_sets, strict=True):
        charge_steps(5 + len(actions))
        starts, ends = (
            multiply_vectors(loss_columns, list(map(mul, factors, column)), loss_bits)
            for factors, _ in factor_rows
        )
        lines = sorted((starts[a], ends[a]) for a in range(len(actions)) if a not in excluded_set)
        if not lines:  # Every rule has infinite Bayes risk, so all rules tie.
            return []
        for (s, e), (next_s, next_e) in pairwise(find_lower_envelope(lines, bits)):
            charge_work(2, bits, scale_bits)
            charge_memory(8, bits + scale_bits)
            rise, fall = (next_s - s) * end_scale, (e - next_e) * start_scale
            breakpoints.append(reduce_ratio((rise, rise + fall)))
    return breakpoints


def find_lower_envelope(lines: list[tuple[int, int]], bits: int) -> list[tuple[int, int]]:
    """Of sorted `lines`, given by their values at 0 and 1, keep those least on a subinterval."""
    envelope = lines[:1]
    for s, e in lines:
        if e < envelope[-1][1]:
            charge_work(4, bits, bits)
            while len(envelope) > 1:
                (s0, e0), (s1, e1) = envelope[-2:]
                if (s1 - s0) * (e - e0) > (e1 - e0) * (s - s0):
                    break
                envelope.pop()
            envelope.append((s, e))
    return envelope


# ==================================================================================================
# prior_sets.py
# Sets of priors Γ on a finite Θ: convex hulls, and componentwise bounds.


def reduce_distribution(distribution: Row) -> str:
    """Return a key of coprime numerators, which are equal exactly for equal distributions."""
    return " ".join(map(hex, reduce_vector(distribution.numerators)))


class PriorHull:
    """Γ as the convex hull of listed priors."""

    def __init__(self, data: object, length: int) -> None:
        (hull,) = parse_fields(data, "claim.priors", "hull")
        self.vertices = parse_table(hull, "claim.priors.hull", None, length)
        self.support_mask = [any(row.numerators[t] for row in self.vertices) for t in range(length)]
        self.description = f"the convex hull of {{{format_items(self.vertices, format_row)}}}"

    def check_members(self, priors: list[Row], path: str) -> None:
        """Require each of `priors` to be a listed prior."""
        listed_priors = set(map(reduce_distribution, self.vertices))
        for i, prior in enumerate(priors):
            message = "expected one of the priors in claim.priors.hull"
            require(reduce_distribution(prior) in listed_priors, f"{path}[{i}]", message)

    def list_vertices(self) -> list[Row]:
        return self.vertices


class PriorBounds:
    """Γ as the priors between componentwise bounds."""

    def __init__(self, data: object, length: int) -> None:
        raw_lower, raw_upper = parse_fields(data, "claim.priors", "lower", "upper")
        lower_row = parse_row(raw_lower, "claim.priors.lower", length)
        upper_row = parse_row(raw_upper, "claim.priors.upper", length)
        self.description = f"the priors between {format_row(lower_row)} and {format_row(upper_row)}"
        self.bits = sum(
            measure_bits([*row.numerators, row.denominator]) for row in (lower_row, upper_row)
        )
        charge_work(length, self.bits, self.bits // 2)
        charge_memory(4 * length, self.bits)
        self.denominator = lower_row.denominator * upper_row.denominator
        self.lower = [p * upper_row.denominator for p in lower_row.numerators]
        self.upper = [p * lower_row.denominator for p in upper_row.numerators]
        self.slack = self.denominator - sum(self.lower)
        pairs = zip(self.lower, self.upper, strict=True)
        self.support_mask = [bool(low or (self.slack and high)) for low, high in pairs]

    def check_member(self, prior: Row, path: str) -> None:
        numerators, q = prior
        charge_work(3 * len(numerators), self.bits, q.bit_length())
        for t, p in enumerate(numerators):
            is_in_bounds = self.lower[t] * q <= p * self.denominator <= self.upper[t] * q
            require(is_in_bounds, path, f"the mass of parameter {t} is outside the bounds")

    def check_members(self, priors: list[Row], path: str) -> None:
        for i, prior in enumerate(priors):
            self.check_member(prior, f"{path}[{i}]")

    def find_worst_prior(self, risks: list[Sum]) -> Row:
        """Start at the lower bounds, and assign the slack greedily to the largest `risks`."""
        masses, slack, sort_key = list(self.lower), self.slack, cmp_to_key(compare_sums)
        for t in sorted(range(len(risks)), key=lambda t: sort_key(risks[t]), reverse=True):
            masses[t] = min(self.upper[t], self.lower[t] + slack)
            slack -= masses[t] - self.lower[t]
        return Row(masses, self.denominator)

    def list_vertices(self) -> list[Row]:
        """Enumerate each vertex once, by depth-first search.

        At a vertex at most one coordinate, `free_index`, is strictly within bounds. Coordinates are
        assigned by decreasing width, so every branch that passes the tests contains a vertex.
        """
        widths = list(map(sub, self.upper, self.lower))
        order = sorted(compress(range(len(widths)), widths), key=widths.__getitem__, reverse=True)
        capacities = list(accumulate((widths[t] for t in reversed(order)), initial=0))[::-1]
        stack: list[tuple[int, int, int, int | None]] = [(0, self.slack, 0, None)]
        vertices: list[Row] = []
        while stack:
            depth, slack, upper_mask, free_index = stack.pop()
            charge_work(25, self.bits + len(widths))
            check_memory(len(stack), self.bits + len(widths))
            if free_index is None:
                is_feasible = 0 <= slack <= capacities[depth]
            else:
                is_feasible = 0 < slack < capacities[depth] + widths[free_index]
            if is_feasible and depth == len(order):
                charge_work(3 * len(widths), self.bits + len(widths))
                charge_memory(len(widths), self.bits)
                masses = [p + widths[t] * (upper_mask >> t & 1) for t, p in enumerate(self.lower)]
                if free_index is not None:
                    masses[free_index] += slack
                vertices.append(Row(masses, self.denominator))
                check_limit(len(vertices), MAX_PRIOR_VERTICES, "claim.priors", "vertices")
                check_limit(len(vertices) * len(masses), MAX_CELLS, "claim.priors", "coordinates")
            elif is_feasible:
                t = order[depth]
                stack.append((depth + 1, slack, upper_mask, free_index))
                stack.append((depth + 1, slack - widths[t], upper_mask | 1 << t, free_index))
                # If all remaining widths are equal and divide the slack, none can be free.
                if free_index is None and (slack % widths[t] or widths[t] != widths[order[-1]]):
                    stack.append((depth + 1, slack, upper_mask, t))
        return vertices


def check_prior_mixture(prior: Row, weights: Row, components: list[Row]) -> None:
    for t, p in enumerate(prior.numerators):
        mass = compute_weighted_sum(weights, [[(numerators[t], q)] for numerators, q in components])
        is_equal = compare_sums(mass, [(p, prior.denominator)]) == 0
        require(is_equal, f"witness.prior[{t}]", "the mass differs from that of the mixture")


# ==================================================================================================
# claims/minimax.py
# Claim "minimax": no rule's worst risk or regret is below `lower`, and this rule's is `value`.


CRITERIA = {  # by claim.regret and whether Γ is given: the optimality, and the quantity
    (False, False): ("minimax", "worst risk"),
    (True, False): ("minimax for regret", "worst regret"),
    (False, True): ("Γ-minimax", "worst Bayes risk over Γ"),
    (True, True): (
        "Γ-minimax for pointwise regret",
        "worst prior average of R(θ, δ) − inf L(θ, ·) over Γ",
    ),
    ("bayes", True): (
        "Γ-minimax for regret",
        "worst regret r(π, δ) − inf r(π, ·) over Γ",
    ),
}


class MinimaxBounds(NamedTuple):
    candidates: list[Sum]  # Their maximum is the worst case of the claimed rule.
    lower: Sum  # No rule has a smaller worst case.


@register_claim("minimax")
def check_minimax(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    claim_keys = "kind", "rule", "among", "value", "lower", "regret", "priors"
    extra_keys = ["undominated"] if "undominated" in claim and "family" not in data else []
    parse_fields(claim, "claim", *claim_keys, *extra_keys)
    parse_choice(claim.get("undominated", True), "claim.undominated", True)
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    value = parse_ratio(claim["value"], "claim.value", allow_infinity=True)
    lower_bound = parse_ratio(claim["lower"], "claim.lower", allow_infinity=True)
    has_priors = claim["priors"] is not None
    regret_choices = [regret for regret, needs_priors in CRITERIA if needs_priors == has_priors]
    regret = parse_choice(claim["regret"], "claim.regret", *regret_choices)
    is_hull = isinstance(claim["priors"], dict) and "hull" in claim["priors"]
    mixture_keys = ["components"] if regret == "bayes" else ["mixture"] if is_hull else []
    if has_search := "search" in witness and among == "nonrandomized":
        extra_keys += ["search", "vertices"] if has_priors else ["search"]
    finite_keys = ["prior", *mixture_keys, *extra_keys]
    parse_fields(witness, "witness", *(["a"] if "family" in data else finite_keys))
    problem = parse_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule", among)
    gamma, setting = None, problem.description
    if isinstance(problem, ContinuousProblem):  # Each minimum loss is 0, so regret equals risk.
        parse_choice(claim["priors"], "claim.priors", None)
        bounds = compute_beta_bounds(problem, rule, witness)
    else:
        if has_priors:
            gamma = (PriorHull if is_hull else PriorBounds)(
                claim["priors"], problem.parameter_count
            )
            setting += f", and Γ = {gamma.description}"
        if gamma and regret == "bayes":
            bounds = compute_bayes_regret_bounds(problem, rule, gamma, witness)
        else:
            bounds = compute_risk_bounds(problem, rule, bool(regret), gamma, witness)
        if has_search:
            check_minimax_search(problem, value, regret, gamma, witness)
        if "undominated" in claim:
            path = "witness.undominated"
            check_finite_admissibility(problem, rule, among, witness["undominated"], path)
    optimality, quantity = CRITERIA[regret, has_priors]
    # Under squared error the value can be irrational, and both bounds may be rounded outward.
    has_gap, lower_text = (
        not has_search and compare_sums([value], [lower_bound]) != 0,
        format_ratio(lower_bound),
    )
    is_rounded = has_gap and problem.is_squared_error and not is_infinite([value])
    sign = max(compare_sums(candidate, [value]) for candidate in bounds.candidates)
    message = f"the rule's {quantity} is not {format_ratio(value)}"
    require(sign == 0 or (is_rounded and sign < 0), "claim.value", message)
    message = f"the lower bound that the witness gives is not {lower_text}"
    require(compare_sums(bounds.lower, [lower_bound]) >= 0, "claim.lower", message)
    require(is_rounded or not has_gap, "claim.lower", "the gap to claim.value exceeds 0")
    subject, rule_class = f"{setting}, the rule {problem.format_rule(rule)}", RULE_CLASSES[among]
    worst_case = f"Its {quantity} is {'at most ' if sign else ''}{format_ratio(value)}"
    if "undominated" in claim:
        worst_case = f"No rule of that class dominates it. {worst_case}"
    if not has_gap:
        return f"{subject} is {optimality} among {rule_class}. {worst_case}."
    both_bounds = f"{worst_case}, and no rule's is below {lower_text}."
    if compare_sums([value], [lower_bound, (value[0], value[1] * 10**20)]) <= 0:
        optimality += " to within a relative 10⁻²⁰"
        return f"{subject} is {optimality} among {rule_class}. {both_bounds}"
    # Format 1 also allows this absolute gap, which can be the whole range of the risks.
    is_close = compare_sums([value], [lower_bound, (1, 10**20)]) <= 0
    require(is_close, "claim.lower", "the gap to claim.value exceeds 10⁻²⁰, relative and absolute")
    return f"{subject} is compared with {rule_class}. {both_bounds}"


def compute_risk_bounds(
    problem: FiniteProblem,
    rule: Rule,
    is_regret: bool,
    gamma: PriorHull | PriorBounds | None,
    witness: JsonObject,
) -> MinimaxBounds:
    """Bound the worst average over Γ of the risk, minus each minimum loss if `is_regret`.

    A rule with infinite risk on the support of Γ has infinite worst risk. For any other rule, the
    worst risk is at least its Bayes risk under the witness's prior, and so at least the minimum.
    """
    parameter_count = problem.parameter_count
    prior = parse_distribution(witness["prior"], "witness.prior", parameter_count)
    offsets: list[Sum] = [[]] * parameter_count
    if is_regret:
        is_defined = not any(map(is_infinite, problem.min_losses))
        require(is_defined, "claim.regret", "regret is undefined: a parameter has no finite loss")
        offsets = list(map(negate_sum, problem.min_losses))
    risks = [risk + offsets[t] for t, risk in enumerate(problem.compute_risks(rule))]
    if gamma is None:
        candidates = risks
    elif isinstance(gamma, PriorHull):  # The average is linear in the prior: a vertex is worst.
        weights = parse_distribution(witness["mixture"], "witness.mixture", len(gamma.vertices))
        check_prior_mixture(prior, weights, gamma.vertices)
        candidates = [compute_weighted_sum(vertex, risks) for vertex in gamma.vertices]
    else:
        gamma.check_member(prior, "witness.prior")
        candidates = [compute_weighted_sum(gamma.find_worst_prior(risks), risks)]
    support_mask = [True] * parameter_count if gamma is None else gamma.support_mask
    bayes_risk = problem.solve_bayes(prior, support_mask).risk
    return MinimaxBounds(candidates, bayes_risk + compute_weighted_sum(prior, offsets))


def compute_bayes_regret_bounds(
    problem: FiniteProblem, rule: Rule, gamma: PriorHull | PriorBounds, witness: JsonObject
) -> MinimaxBounds:
    """Bound the worst regret r(π, δ) − r*(π) over Γ, where r* is the minimum Bayes risk.

    Regret is convex in π, so a vertex is worst. Any rule's worst regret is at least its average
    over the components π_i, and so at least r*(Σ w_i·π_i) − Σ w_i·r*(π_i).
    """
    parameter_count, path = problem.parameter_count, "witness.components"
    raw_prior, pairs = witness["prior"], witness["components"]
    prior = parse_distribution(raw_prior, "witness.prior", parameter_count)
    raw_weights, raw_components = parse_pairs(pairs, path)
    weights = parse_distribution(raw_weights, path, len(raw_weights))
    components = parse_table(raw_components, path, None, parameter_count)
    gamma.check_members(components, path)
    check_prior_mixture(prior, weights, components)

    def compute_offset(member: Row) -> Sum:
        """Return −r*(`member`)."""
        risk = problem.solve_bayes(member, member.numerators).risk
        message = "regret is undefined: a prior in Γ has infinite Bayes risk"
        require(not is_infinite(risk), "claim.regret", message)
        return negate_sum(risk)

    vertices, risks = gamma.list_vertices(), problem.compute_risks(rule)
    regrets = [compute_weighted_sum(vertex, risks) + compute_offset(vertex) for vertex in vertices]
    offset = compute_weighted_sum(weights, list(map(compute_offset, components)))
    return MinimaxBounds(regrets, problem.solve_bayes(prior, gamma.support_mask).risk + offset)


def check_minimax_search(
    problem: FiniteProblem,
    value: Ratio,
    regret: object,
    gamma: PriorHull | PriorBounds | None,
    witness: JsonObject,
) -> None:
    """A rule with a worst case below `value` is below it at each parameter, or member of Γ."""
    require(not is_infinite([value]), "witness.search", "a search requires a finite value")
    count, constraints = problem.parameter_count, []
    offsets: list[Sum] = problem.min_losses if regret is True else [[]] * count
    if gamma is None:
        constraints = [RiskBound([t], POINT_MASS, [value, *offsets[t]], True) for t in range(count)]
    else:
        vertices = parse_table(witness["vertices"], "witness.vertices", None, count)
        gamma.check_members(vertices, "witness.vertices")
        for vertex in vertices:
            offset = compute_weighted_sum(vertex, offsets)
            if regret == "bayes":
                offset = problem.solve_bayes(vertex, vertex.numerators).risk
            constraints.append(RiskBound(range(count), vertex, [value, *offset], True))
    finite_mask = [True] * count if gamma is None else gamma.support_mask
    require_no_rule(problem, finite_mask, constraints, witness["search"], "witness.search")


def compute_beta_bounds(
    problem: ContinuousProblem, rule: Rule, witness: JsonObject
) -> MinimaxBounds:
    """`rule` must be Bayes for Beta(a, a). Its risk is quadratic, and largest at θ = 0 or 1/2.

    For n = 0, a = 0 represents the prior with mass 1/2 at each endpoint.
    """
    require(problem.family == "binomial", "problem.family", 'this claim requires "binomial"')
    problem.require_unweighted_squared_error()
    a, n = parse_fraction(parse_fields(witness, "witness", "a")[0], "witness.a"), problem.n
    require(a > 0 or a == n == 0, "witness.a", "expected a positive number")
    bits = measure_bits(a.as_integer_ratio()) + n.bit_length()
    charge_divisions(4 * n + 40, bits, bits)
    charge_steps(5 * n)
    shrinkage, slope = (2 * a / (n + 2 * a), 1 / (n + 2 * a)) if n else (ONE, ZERO)
    is_bayes = get_rule_values(rule) == [shrinkage / 2 + slope * x for x in range(n + 1)]
    require(is_bayes, "claim.rule", "expected the Bayes rule of Beta(a, a)")
    max_risk, bayes_risk = max(shrinkage**2, n * slope**2) / 4, shrinkage / (8 * a + 4)
    return MinimaxBounds([[max_risk.as_integer_ratio()]], [bayes_risk.as_integer_ratio()])


# ==================================================================================================
# polynomial_problems.py
# A polynomial likelihood on a polytope, with a piecewise rational loss.


def write_fraction(value: Fraction) -> str:
    """Return `value` as in a certificate. Unlike `str`, Decimal has no limit on the digits."""
    charge_fractions(2, [value])
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"


class BayesActions(NamedTuple):
    """The optimal actions at one outcome: indices, or a closed interval for each coordinate."""

    sets: Sequence[ActionIndices | ActionInterval]

    @property
    def is_unique(self) -> bool:
        return all(action_set.count_actions() == 1 for action_set in self.sets)


class PolynomialProblem(DecisionProblem):
    """The action (i, 1) has the label `action_labels[i]`, or the coordinates `estimates[i]`."""

    def __init__(self, data: JsonObject) -> None:
        self.model = model = PolynomialModel(data, "loss", *({"actions"} & data.keys()))
        self.likelihood, self.space, self.outcomes = model.likelihood, model.space, model.outcomes
        self.dimension, outcome_count = self.space.dimension, len(self.outcomes)
        self.action_labels: list[str] = []  # empty for real actions
        if "actions" in data:
            self.action_labels = quote_labels(parse_strings(data["actions"], "problem.actions"))
        self.loss: EstimationLoss | None = None  # None for a table
        self.estimates: list[Point] = []
        self.estimate_indices: dict[tuple[str, ...], int] = {}
        self.action_bounds = ActionBounds()
        self.parse_loss(parse_object(data["loss"], "problem.loss"), model.signs)
        model.signs.require_all_used()
        is_squared_error = bool(self.loss and self.loss.is_squared and not self.action_labels)
        super().__init__(
            f"{model.description}, with {self.format_loss()}", outcome_count, is_squared_error
        )

    def parse_loss(self, data: JsonObject, signs: SignProofs) -> None:
        path, action_count = "problem.loss", len(self.action_labels)
        if parse_kind(data, path, "table", "squared", "absolute", "quantile") == "table":
            _, pieces = parse_fields(data, path, "kind", "pieces")
            self.pieces = parse_loss_pieces(pieces, self.space, signs, True)
            is_complete = len(self.pieces[0].numerators) == action_count
            require(is_complete, path, "expected a numerator for each action")
            return
        key = "action_values" if action_count else "action_bounds"
        fields = data if action_count else {key: [None, None, "both"], **data}
        kinds = "squared", "absolute", "quantile"
        self.loss, pieces, actions = parse_estimation_loss(fields, "pieces", key, *kinds)
        self.pieces = parse_loss_pieces(pieces, self.space, signs, False)
        size, key_path = len(self.pieces[0].numerators), f"{path}.{key}"
        if action_count:
            entries = parse_list(actions, key_path, action_count)
            self.estimates = [parse_point(entry, key_path, size) for entry in entries]
        else:
            self.action_bounds = parse_action_bounds(actions, key_path)
        is_unconstrained = self.loss.is_squared and self.action_bounds[:2] == (None, None)
        require(size == 1 or is_unconstrained, path, "expected a target with one coordinate")

    def format_loss(self) -> str:
        def format_piece(piece: LossPiece) -> str:
            text = format_items(piece.numerators, lambda p: format_quotient(p, piece.denominator))
            if len(piece.numerators) > 1 or not self.loss:
                text = f"({text})"
            if piece.weight != piece.weight_denominator:
                text += f" weighted by {format_quotient(piece.weight, piece.weight_denominator)}"
            return text if len(self.pieces) == 1 else f"{text} on {format_cell(piece.cell)}"

        pieces = format_items(self.pieces, format_piece)
        if not self.loss:
            return f"the actions {format_items(self.action_labels)} and their losses {pieces}"
        actions = "real actions"
        if self.action_labels:
            actions = f"the actions {format_items(self.estimates, format_point)}"
        elif self.action_bounds[:2] != (None, None):
            actions = f"the actions {self.action_bounds.format_interval()}"
        name = self.loss.description.removesuffix(" and real actions")
        return f"{name} for the target {pieces} and {actions}"

    def add_estimate(self, estimate: Point) -> Ratio:
        """Return the real action with the coordinates `estimate`. Equal ones are one action."""
        charge_fractions(2, estimate)
        key = tuple(hex(n) for x in estimate for n in x.as_integer_ratio())
        if key not in self.estimate_indices:
            self.estimate_indices[key] = len(self.estimates)
            self.estimates.append(estimate)
        return self.estimate_indices[key], 1

    def parse_action(self, data: object, path: str) -> Ratio:
        if self.action_labels:
            return parse_index(data, path, 0, len(self.action_labels) - 1), 1
        entries = data if isinstance(data, list) else [data]
        estimate = parse_point(entries, path, len(self.pieces[0].numerators))
        require(self.action_bounds.contains_action(estimate[0]), path, "expected an allowed action")
        return self.add_estimate(estimate)

    def parse_mixture(self, data: object, path: str, among: str) -> Mixture:
        if isinstance(data, list) and data and isinstance(data[0], str):  # a tuple of estimates
            return Mixture([self.parse_action(data, path)], POINT_MASS)
        return super().parse_mixture(data, path, among)

    def format_action(self, action: Ratio) -> str:
        return (
            format_point(self.estimates[action[0]]) if self.loss else self.action_labels[action[0]]
        )

    def parse_parameter(self, data: object, path: str) -> Point:
        return self.model.parse_parameter(data, path)

    def make_constant_rule(self, action: Ratio) -> Rule:
        return [Mixture([action], POINT_MASS)] * self.outcome_count

    def combine_rules(self, *rules: Rule, omit_ties: bool = False) -> SignedRule:
        """Return the first of `rules`, minus the second if there is one."""
        combination = SignedRule(self.outcome_count)
        for outcome, mixtures in enumerate(zip(*rules, strict=True)):
            distributions: list[dict[int, Fraction]] = [{} for _ in mixtures]
            for masses, (actions, row) in zip(distributions, mixtures, strict=True):
                for (a, _), p in zip(actions, row.numerators, strict=True):
                    mass = reduce_ratio((p, row.denominator))
                    masses[a] = masses[a] + mass if a in masses else mass
            if not (omit_ties and distributions[0] == distributions[1]):
                for i, masses in enumerate(distributions):
                    charge_steps(2 * len(masses))
                    for a, mass in masses.items():
                        combination.masses[a].append((outcome, -mass if i else mass))
        return combination

    def generate_pieces(
        self, pieces: list[LossPiece], rule: SignedRule, is_disjoint: bool
    ) -> Iterator[ExpectationPiece]:
        if not self.loss:
            return generate_table_pieces(pieces, rule)
        if self.loss.is_squared:
            return generate_squared_pieces(pieces, rule, self.estimates)
        slopes = self.loss.slopes
        return generate_threshold_pieces(pieces, rule, self.estimates, slopes, is_disjoint)

    def generate_regret_pieces(self, rule: Rule) -> Iterator[ExpectationPiece]:
        for action in range(len(self.action_labels)):
            difference = self.combine_rules(rule, self.make_constant_rule((action, 1)))
            yield from self.generate_pieces(self.pieces, difference, True)
        bounds = [bound for bound in self.action_bounds[:2] if isinstance(bound, Fraction)]
        for piece in () if self.action_labels else self.pieces:
            for cell in self.split_at_bounds(piece, bounds):
                target = piece.evaluate(cell.interior_point, "problem.loss")[0][0]
                best_action, rules = self.action_bounds.clip_action(target), [rule]
                if best_action != target:
                    require(piece.has_affine_levels, "problem.loss", "expected an affine target")
                    rules.append(self.make_constant_rule(self.add_estimate((best_action,))))
                subpieces, difference = [piece._replace(cell=cell)], self.combine_rules(*rules)
                yield from self.generate_pieces(subpieces, difference, len(rules) > 1)

    def split_at_bounds(self, piece: LossPiece, bounds: list[Fraction]) -> list[Cell]:
        """Partition the cell where an affine target crosses one of `bounds`."""
        if not (bounds and piece.has_affine_levels):
            return [piece.cell]
        cells = [cell for cell, _ in piece.split_at_thresholds(bounds)]
        targets = (piece.evaluate(cell.interior_point, "problem.loss")[0][0] for cell in cells)
        is_within = all(self.action_bounds.clip_action(target) == target for target in targets)
        return [piece.cell] if is_within else cells

    def build_risk_function(self, rule: Rule, regret: bool = False) -> ExpectationFunction:
        """Return R(θ, `rule`), minus inf L(θ, ·) if `regret`.

        Where a curved target leaves `action_bounds`, the result is an upper bound on the regret.
        """
        if regret:
            return ExpectationFunction(self.likelihood, list(self.generate_regret_pieces(rule)))
        pieces = self.generate_pieces(self.pieces, self.combine_rules(rule), False)
        return ExpectationFunction(self.likelihood, list(pieces))

    def require_exact_regret(self, point: Point, path: str) -> None:
        """Require that the regret function is exact at `point`, and not only an upper bound.

        So a curved target must be within `action_bounds` as θ tends to `point` from inside a cell.
        """
        for piece, (sign, bound) in product(
            self.pieces, zip((1, -1), self.action_bounds[:2], strict=True)
        ):
            if (
                bound is not None
                and not piece.has_affine_levels
                and piece.cell.is_limit_point(point)
            ):
                slack = (piece.numerators[0] - piece.denominator * bound) * sign
                terms = restrict_to_segment(slack, point, piece.cell.interior_point).terms
                require(not terms or terms[min(terms)] > 0, path, "the target leaves the actions")

    def build_risk_difference(self, a: Rule, b: Rule) -> ExpectationFunction:
        """Return R(θ, `a`) − R(θ, `b`), on disjoint cells."""
        pieces = self.generate_pieces(self.pieces, self.combine_rules(a, b, omit_ties=True), True)
        return ExpectationFunction(self.likelihood, list(pieces))

    def evaluate_loss_piece(self, point: Point) -> tuple[list[Fraction], Fraction]:
        """Return the losses or the coordinates of the target at `point`, and the weight."""
        piece = next((piece for piece in self.pieces if piece.cell.contains(point)), None)
        if piece is None:
            raise CertificateError("a point is not in the parameter space")
        return piece.evaluate(point, "a point")

    def compute_losses(self, point: Point, actions: Sequence[int]) -> list[Fraction]:
        """Return the loss at `point` of each of `actions`, which are indices."""
        values, weight = self.evaluate_loss_piece(point)
        if not self.loss:
            return [values[action] for action in actions]
        losses = []
        for estimate in map(self.estimates.__getitem__, actions):
            charge_fractions(4, [weight, *values, *estimate])
            errors = convert_to_row(
                [a - g for a, g in zip(estimate, values, strict=True)], "a loss"
            )
            numerators, denominator = self.loss.evaluate_errors(*errors)
            losses.append(weight * reduce_ratio((sum(numerators), denominator)))
        return losses

    def compute_min_loss(self, point: Point) -> Fraction:
        """Return inf L(`point`, ·)."""
        if self.action_labels:
            return min(self.compute_losses(point, range(len(self.action_labels))))
        best_estimate = map(self.action_bounds.clip_action, self.evaluate_loss_piece(point)[0])
        return self.compute_losses(point, [self.add_estimate(tuple(best_estimate))[0]])[0]

    def compute_risk(self, point: Point, rule: Rule) -> Fraction:
        """Return R(`point`, `rule`). The loss must have no pole there."""
        entries = self.combine_rules(rule)
        losses = self.compute_losses(point, list(entries.masses))
        row = entries.compute_mean(dict(zip(entries.masses, losses, strict=True)))
        probabilities = self.likelihood.evaluate(point)
        bits = measure_bits(row.numerators), probabilities.denominator.bit_length()
        charge_work(self.outcome_count, *bits)
        total = sum(map(mul, row.numerators, probabilities.numerators))
        return reduce_ratio((total, row.denominator * probabilities.denominator))

    def solve_bayes(self, points: Sequence[Point], prior: Row) -> tuple[list[BayesActions], Sum]:
        """Return the Bayes actions by outcome, and the infimum of the Bayes risk over all rules.

        `prior` has a probability for each of `points`, at which the loss must have no pole. At an
        open end of `action_bounds`, the optimal action may be an endpoint that no rule can take.
        """
        model, mask = self.model.restrict_to_points(points), [True] * len(points)
        if self.action_labels:
            actions = range(len(self.action_labels))
            losses = [list(map(write_fraction, self.compute_losses(p, actions))) for p in points]
            table = TableProblem(model, self.action_labels, losses, "problem.loss")
            sets, risk = table.solve_bayes(prior, mask)
            return [BayesActions([action_set]) for action_set in sets], risk
        assert self.loss
        targets, weights = zip(*map(self.evaluate_loss_piece, points), strict=True)
        weight_row, risk, columns = convert_to_row(weights, "a weight"), [], []
        for column in zip(*targets, strict=True):
            finite = EstimationProblem(
                model, self.loss, convert_to_row(column, "a target"), weight_row
            )
            sets, coordinate_risk = finite.solve_bayes(prior, mask)
            if self.action_bounds[:2] != (None, None):  # Each posterior risk is convex.
                sets = intervals = list(map(self.clip_interval, sets))
                best_actions = (s.endpoints[0] if s.endpoints else (0, 1) for s in intervals)
                rule = [Mixture([action], POINT_MASS) for action in best_actions]
                coordinate_risk = compute_weighted_sum(prior, finite.compute_risks(rule))
            columns.append(sets)
            risk += coordinate_risk
        return list(map(BayesActions, zip(*columns, strict=True))), risk

    def clip_interval(self, interval: ActionIndices | ActionInterval) -> ActionInterval:
        assert isinstance(interval, ActionInterval)
        if interval.endpoints is None:
            return interval
        endpoints = [self.action_bounds.clip_action(reduce_ratio(x)) for x in interval.endpoints]
        (low, high), denominator = convert_to_row(endpoints, "an action")
        return ActionInterval(((low, denominator), (high, denominator)))

    def is_bayes_action(self, optimal_actions: BayesActions, action: Ratio) -> bool:
        if self.action_labels:
            return optimal_actions.sets[0].contains_action(action)
        pairs = zip(optimal_actions.sets, self.estimates[action[0]], strict=True)
        return all(interval.contains_action(x.as_integer_ratio()) for interval, x in pairs)


# ==================================================================================================
# prior_integrals.py
# Priors on a polytope, and their rational integrals against a polynomial likelihood.


MomentFunction = Callable[[Exponents], Fraction]
IRRATIONAL_INTEGRAL = "this integral is not supported, since it may be irrational"


def integrate_terms(
    moment: MomentFunction, polynomial: MultiPolynomial, shift: Exponents
) -> Fraction:
    """Return the integral of θ^`shift`·`polynomial`."""
    moments = [moment(tuple(map(add, shift, e))) for e in polynomial.terms]
    charge_fractions(2, moments)
    charge_work(len(moments), polynomial.bits, polynomial.bits)
    return sum(map(mul, moments, polynomial.terms.values()), ZERO) / polynomial.denominator


def make_chart_moments(chart: Chart, fixed_axes: Sequence[int]) -> MomentFunction:
    """Integrate over `chart`, last coordinate first. On `fixed_axes`, evaluate instead."""
    if not chart:
        return lambda _: ONE
    axis, outer_moment = len(chart) - 1, make_chart_moments(chart[:-1], fixed_axes)
    one = MultiPolynomial.from_constant(axis, 1)
    basis = [one, *(MultiPolynomial.from_variable(axis, i) for i in range(axis))]
    low, high = (sum(map(mul, basis, form), 0 * one) for form in chart[-1])
    powers = [(one, one)]

    @cache
    def integrate_power(power: int) -> MultiPolynomial:
        while len(powers) <= power + 1:
            powers.append((powers[-1][0] * low, powers[-1][1] * high))
        if axis in fixed_axes:
            return powers[power][0]
        return (powers[power + 1][1] - powers[power + 1][0]) * Fraction(1, power + 1)

    return cache(lambda e: integrate_terms(outer_moment, integrate_power(e[-1]), e[:-1]))


def compute_rising_product(base: Fraction, count: int) -> Fraction:
    bits = count * (measure_bits(base.as_integer_ratio()) + count.bit_length())
    charge_work(2 * count + 1, bits, bits // max(count, 1))
    p, q = base.as_integer_ratio()
    return Fraction(math.prod(range(p, p + count * q, q)), q**count)


class PriorComponent:
    """`weight`·`polynomial` times a product of points, lengths and Dirichlet kernels, on `cell`."""

    def __init__(self, data: object, path: str, space: Cell, sign_proof: object) -> None:
        weight, kernels, cell, polynomial = parse_fields(
            data, path, "weight", "kernels", "cell", "polynomial"
        )
        self.path, size = path, space.dimension
        self.values: dict[int, Fraction] = {}
        self.simplices: list[tuple[int, list[Fraction]]] = []  # the first axis, and the alphas
        self.names: list[str] = []
        bounds: list[HalfSpace] = []
        axis = 0
        for i, kernel in enumerate(parse_list(kernels, f"{path}.kernels")):
            axis = self.parse_kernel(kernel, f"{path}.kernels[{i}]", axis, size, bounds)
        require(axis == size, f"{path}.kernels", f"expected {size} coordinates")
        self.support = Cell(size, bounds)
        self.stated_cell = parse_cell(cell, f"{path}.cell", size).intersect(space.half_spaces)
        self.cell = self.stated_cell.intersect(bounds)
        require(not self.cell.is_empty, path, "the component is outside the parameter space")
        self.weight = parse_fraction(weight, f"{path}.weight")
        self.polynomial = parse_multipolynomial(polynomial, f"{path}.polynomial", size)
        self.factor = self.polynomial * self.weight
        require_nonpositive(-self.factor, self.cell, sign_proof, f"{path}.polynomial")
        self.point = tuple(self.values.values()) if len(self.values) == size else None

    def parse_kernel(
        self, data: object, path: str, axis: int, size: int, bounds: list[HalfSpace]
    ) -> int:
        """Parse the kernel at `axis`, add its support to `bounds`, and return the next axis."""

        def select_axes(start: int, stop: int, sign: int) -> tuple[Fraction, ...]:
            return tuple(Fraction(sign * (start <= i < stop)) for i in range(size))

        kind = parse_kind(data, path, "point", "length", "dirichlet")
        if kind == "length":
            parse_fields(data, path, "kind")
            self.names.append("length")
            return axis + 1
        if kind == "point":
            value = parse_fraction(parse_fields(data, path, "kind", "value")[1], f"{path}.value")
            bounds += (HalfSpace(select_axes(axis, axis + 1, s), -s * value) for s in (1, -1))
            self.values[axis] = value
            self.names.append(f"the point {format_fractions(value)}")
            return axis + 1
        alphas = parse_fractions(parse_fields(data, path, "kind", "alphas")[1], f"{path}.alphas")
        stop = axis + len(alphas) - 1
        require(
            axis < stop <= size and min(alphas) > 0,
            path,
            "expected a positive alpha for each category",
        )
        bounds += (HalfSpace(select_axes(i, i + 1, 1), ZERO) for i in range(axis, stop))
        bounds.append(HalfSpace(select_axes(axis, stop, -1), ONE))
        self.simplices.append((axis, alphas))
        self.names.append(
            f"{'Beta' if len(alphas) == 2 else 'Dirichlet'}({format_fractions(*alphas)})"
        )
        return stop

    def format_measure(self) -> str:
        if self.point is not None:
            mass = self.factor.evaluate(self.point)
            return f"{format_fractions(mass)} at {format_point(self.point)}"
        one = MultiPolynomial.from_constant(self.cell.dimension, 1)
        scale = "" if self.factor == 1 else f"({format_quotient(self.factor, one)})·"
        return f"{scale}{' × '.join(self.names)} on {format_cell(self.stated_cell)}"

    def build_density(self) -> MultiPolynomial:
        """Return the density in the coordinates that are not fixed, which must be a polynomial."""
        density, size = self.factor, self.cell.dimension
        for axis, alphas in self.simplices:
            is_polynomial = all(a.denominator == 1 and a < MAX_EXPONENT for a in alphas)
            require(is_polynomial, self.path, IRRATIONAL_INTEGRAL)
            variables = [
                MultiPolynomial.from_variable(size, axis + i) for i in range(len(alphas) - 1)
            ]
            remainder = 1 - sum(variables[1:], variables[0])
            for probability, alpha in zip([*variables, remainder], alphas, strict=True):
                for _ in range(int(alpha) - 1):
                    density *= probability
                density *= 1 / compute_rising_product(ONE, int(alpha) - 1)
            density *= compute_rising_product(ONE, int(sum(alphas)) - 1)
        return density

    def compute_kernel_moment(self, exponents: Exponents) -> Fraction:
        """Return a moment of the kernels on their entire support."""
        moment = ONE
        for axis, value in self.values.items():
            charge_work(1, *[exponents[axis] * measure_bits(value.as_integer_ratio())] * 2)
            moment *= value ** exponents[axis]
        for axis, alphas in self.simplices:
            powers = exponents[axis : axis + len(alphas) - 1]
            moment *= math.prod(map(compute_rising_product, alphas, powers))
            moment /= compute_rising_product(sum(alphas, ZERO), sum(powers))
        return moment

    def make_moment_function(self, cell: Cell) -> MomentFunction:
        """Return e ↦ the integral of θ^e over `cell`."""
        region = self.cell.intersect(cell.half_spaces)
        outsides = (h._replace(is_strict=False).negate() for h in region.half_spaces)
        is_entire = "length" not in self.names and not region.is_empty
        if is_entire and all(self.support.intersect([h]).is_empty for h in outsides):
            kernel_moment = cache(self.compute_kernel_moment)
            return cache(lambda e: integrate_terms(kernel_moment, self.factor, e))
        functions = [make_chart_moments(chart, list(self.values)) for chart in region.charts]
        volume_moment = cache(lambda e: sum((function(e) for function in functions), ZERO))
        if not volume_moment((0,) * cell.dimension):
            return lambda _: ZERO
        density = self.build_density()
        return cache(lambda e: integrate_terms(volume_moment, density, e))


def list_factor_monomials(factor: BinomialFactor | GeneralFactor) -> list[Exponents]:
    if isinstance(factor, BinomialFactor):
        return [(power,) for power in range(factor.n + 1)]
    return sorted({e for numerator in factor.numerators for e in numerator.terms})


def integrate_factor(factor: BinomialFactor | GeneralFactor, moments: list[int]) -> list[int]:
    """Integrate each numerator of `factor`, given the `moments` of `list_factor_monomials`."""
    bits = measure_bits(moments)
    if isinstance(factor, GeneralFactor):
        lookup = dict(zip(list_factor_monomials(factor), moments, strict=True))
        for numerator in factor.numerators:
            charge_work(8 * len(numerator.terms) + 1, bits, numerator.bits)
        return [sum(c * lookup[e] for e, c in p.terms.items()) for p in factor.numerators]
    charge_work((factor.n + 1) ** 2 // 2, bits + factor.n)
    integrals = []  # The k-th differences are the moments of (1 − θ)^k.
    while moments:
        integrals.append(moments[-1])
        moments = list(map(sub, moments, moments[1:]))
    return list(map(mul, reversed(integrals), compute_pascal_row(factor.n)))


def integrate_likelihood(
    likelihood: PolynomialLikelihood, moment: MomentFunction, polynomial: MultiPolynomial
) -> list[Fraction]:
    """Integrate `polynomial` times the numerator of each outcome, one factor at a time."""
    bases = list(map(list_factor_monomials, likelihood.factors))
    charge_steps(3 * math.prod(map(len, bases)))
    check_memory(8 * math.prod(map(len, bases)), 0)
    moments = [integrate_terms(moment, polynomial, sum(parts, ())) for parts in product(*bases)]
    table, denominator = convert_to_row(moments, "claim.prior")
    for factor, basis in zip(likelihood.factors, bases, strict=True):
        stride = len(table) // len(basis)
        table = [v for i in range(stride) for v in integrate_factor(factor, table[i::stride])]
    charge_fractions(len(table), [Fraction(max(map(abs, table)) | 1, denominator)])
    return [Fraction(value, denominator) for value in table]


def divide_univariate(
    dividend: MultiPolynomial, divisor: MultiPolynomial
) -> MultiPolynomial | None:
    """Return the quotient of two polynomials in one coordinate, or None if there is a remainder."""
    quotient, (degree,) = 0 * dividend, divisor.degrees
    leading = Fraction(divisor.terms[degree,], divisor.denominator)
    while dividend and (power := dividend.degrees[0]) >= degree:
        ratio = Fraction(dividend.terms[power,], dividend.denominator) / leading
        term = MultiPolynomial(1, {(power - degree,): ratio.numerator}, ratio.denominator)
        quotient, dividend = quotient + term, dividend - term * divisor
    return None if dividend else quotient


def integrate_quotient(
    chart: Chart, numerator: MultiPolynomial, denominator: MultiPolynomial, path: str
) -> Fraction | None:
    """Integrate a quotient on an interval. Return None if it has a pole at an endpoint."""
    for (end,) in chart[0]:
        factor = MultiPolynomial.from_variable(1, 0) - end
        while numerator and (reduced_denominator := divide_univariate(denominator, factor)):
            if (reduced_numerator := divide_univariate(numerator, factor)) is None:
                return None
            numerator, denominator = reduced_numerator, reduced_denominator
    quotient = divide_univariate(numerator, denominator)
    require(quotient is not None, path, IRRATIONAL_INTEGRAL)
    assert quotient is not None
    return integrate_terms(make_chart_moments(chart, ()), quotient, (0,))


class PriorIntegrals:
    """The integrals over `cell` of P_θ(x)·Σ c_k·`basis`[k]/`denominator`, for any c."""

    def __init__(
        self,
        components: list[PriorComponent],
        likelihood: PolynomialLikelihood,
        cell: Cell,
        basis: list[MultiPolynomial],
        denominator: MultiPolynomial,
    ) -> None:
        check_memory(4 * len(basis) * likelihood.outcome_count, 0)
        self.likelihood, self.basis, self.denominator = (
            likelihood,
            basis,
            denominator * likelihood.denominator,
        )
        self.rows = [[ZERO] * likelihood.outcome_count for _ in basis]
        self.quotient_parts: list[tuple[Chart, MultiPolynomial]] = []
        for component in components:
            if (point := component.point) is not None:
                if cell.contains(point):
                    divisor = denominator.evaluate(point)
                    require(divisor, component.path, "the loss has a pole at this point")
                    numerators, total = likelihood.evaluate(point)
                    scale = component.factor.evaluate(point) / divisor / total
                    self.add_rows(
                        [[Fraction(p) for p in numerators]] * len(basis),
                        [scale * f.evaluate(point) for f in basis],
                    )
            elif not any(self.denominator.degrees):
                moment = component.make_moment_function(cell)
                rows = [integrate_likelihood(likelihood, moment, f) for f in basis]
                self.add_rows(
                    rows, [1 / self.denominator.evaluate([ZERO] * cell.dimension)] * len(basis)
                )
            else:
                require(cell.dimension == 1, component.path, IRRATIONAL_INTEGRAL)
                charts = component.cell.intersect(cell.half_spaces).charts
                self.quotient_parts += (
                    (c, component.build_density()) for c in charts if c[0][0] != c[0][1]
                )

    def add_rows(self, rows: list[list[Fraction]], scales: list[Fraction]) -> None:
        for total, row, scale in zip(self.rows, rows, scales, strict=True):
            charge_fractions(2, [*total, *row])
            charge_fractions(len(row), [scale])
            total[:] = (x + y * scale for x, y in zip(total, row, strict=True))

    def evaluate(self, outcome: int, coefficients: dict[int, Fraction]) -> Fraction | None:
        """Return the integral for the `coefficients` by index, or None if it diverges."""
        values = [self.rows[k][outcome] for k in coefficients]
        charge_fractions(2, [*values, *coefficients.values()])
        total = sum(map(mul, values, coefficients.values()), ZERO)
        for chart, density in self.quotient_parts:
            indicator = Row([int(x == outcome) for x in range(self.likelihood.outcome_count)], 1)
            integrand = sum((self.basis[k] * c for k, c in coefficients.items()), 0 * density)
            integrand *= self.likelihood.compute_expectation(indicator) * density
            if (
                part := integrate_quotient(chart, integrand, self.denominator, "claim.prior")
            ) is None:
                return None
            total += part
        return total


# ==================================================================================================
# claims/polynomial_bayes.py
# Claim "bayes" on a polytope: the Bayes risk and all the Bayes rules of a prior.
#
# With real actions, the integral of the loss at an outcome is convex in the action. So the signs of
# its one-sided derivatives prove that a set of actions is the set of its minimisers.


OutcomeVerdict = tuple[int | None, Fraction, Fraction, str]
"""The number of optimal actions (None for a continuum), bounds on their risk, and their text."""


def sum_integrals(
    terms: list[tuple[PriorIntegrals, dict[int, Fraction]]], x: int
) -> Fraction | None:
    values = [integrals.evaluate(x, coefficients) for integrals, coefficients in terms]
    return None if None in values else sum(filter(None, values), ZERO)


class JointLoss:
    """The integrals of L(θ, a)·P_θ(x) under a prior. None is a divergent integral."""

    def __init__(self, problem: PolynomialProblem, components: list[PriorComponent]) -> None:
        self.problem, self.components = problem, components
        self.pieces: list[PriorIntegrals] = []
        self.sides: dict[tuple[Fraction, bool], list[tuple[PriorIntegrals, Fraction]]] = {}
        for cell, functions, scale, w, weight_denominator in problem.pieces:
            basis, denominator = functions, scale
            if problem.loss:  # w, and for squared error also w·‖g‖² and w·g.
                basis, denominator = [w], weight_denominator
            if problem.loss and problem.loss.is_squared:
                norm = sum_multipolynomials(cell.dimension, (g * g for g in functions))
                basis = [w * scale * scale, w * norm, *(w * scale * g for g in functions)]
                denominator *= scale * scale
            self.pieces.append(
                PriorIntegrals(components, problem.likelihood, cell, basis, denominator)
            )
        self.knots = (
            sorted(self.find_knots()) if problem.loss and not problem.loss.is_squared else []
        )

    def find_knots(self) -> set[Fraction]:
        """Return values of the target between which each derivative is analytic."""
        knots, corners = set(), list(product((ZERO, ONE), repeat=self.problem.dimension))
        for piece, component in product(self.problem.pieces, self.components):
            is_affine = piece.has_affine_levels and not any(piece.denominator.degrees)
            require(is_affine or component.point, "problem.loss", "expected an affine target")
            for chart in component.cell.intersect(piece.cell.half_spaces).charts:
                for point in {map_chart_point(chart, corner) for corner in corners}:
                    divisor = piece.denominator.evaluate(point)
                    require(divisor, component.path, "the target has a pole at this point")
                    knots.add(piece.numerators[0].evaluate(point) / divisor)
        return knots

    def get_sides(self, level: Fraction, is_left: bool) -> list[tuple[PriorIntegrals, Fraction]]:
        """Return the integrals of w and w·g on each side of g = `level`, with the slope there."""
        if (level, is_left) not in self.sides:
            assert self.problem.loss
            (under, over), total = self.problem.loss.slopes
            self.sides[level, is_left] = sides = []
            for piece in self.problem.pieces:
                cell, (g,), scale, w, weight_denominator = piece
                upper = piece.get_level_half_space(level)._replace(is_strict=not is_left)
                for half_space, slope in (upper, -under), (upper.negate(), over):
                    arguments = (
                        cell.intersect([half_space]),
                        [w * scale, w * g],
                        weight_denominator * scale,
                    )
                    sides.append(
                        (
                            PriorIntegrals(self.components, self.problem.likelihood, *arguments),
                            Fraction(slope, total),
                        )
                    )
        return self.sides[level, is_left]

    def combine_pieces(self, x: int, coefficients: dict[int, Fraction]) -> Fraction | None:
        return sum_integrals([(piece, coefficients) for piece in self.pieces], x)

    def compute_risk(self, x: int, estimate: Point) -> Fraction | None:
        assert self.problem.loss
        charge_fractions(3, estimate)
        if self.problem.loss.is_squared:
            coefficients = {0: sum((a * a for a in estimate), ZERO), 1: ONE}
            return self.combine_pieces(
                x, coefficients | {2 + i: -2 * a for i, a in enumerate(estimate)}
            )
        sides = self.get_sides(estimate[0], False)
        return sum_integrals([(side, {0: s * estimate[0], 1: -s}) for side, s in sides], x)

    def compute_derivative(
        self, x: int, axis: int, action: Fraction, is_left: bool = False
    ) -> Fraction:
        """Return a one-sided derivative of the risk. The integral of the weight must be finite."""
        assert self.problem.loss
        if self.problem.loss.is_squared:
            value = self.combine_pieces(x, {0: 2 * action, 2 + axis: -2 * ONE})
        else:
            value = sum_integrals(
                [(side, {0: s}) for side, s in self.get_sides(action, is_left)], x
            )
        return require_finite_integral(value)


def require_finite_integral(value: Fraction | None) -> Fraction:
    if value is None:
        raise CertificateError("claim.prior: an integral diverges, which is not supported here")
    return value


def check_finite_actions(joint: JointLoss, x: int, data: object, path: str) -> OutcomeVerdict:
    problem = joint.problem
    if problem.loss:  # The loss is not negative, so a divergent risk is +∞.
        risks = [joint.compute_risk(x, estimate) for estimate in problem.estimates]
    else:
        actions = range(len(problem.action_labels))
        risks = [require_finite_integral(joint.combine_pieces(x, {a: ONE})) for a in actions]
    least = require_finite_integral(min((r for r in risks if r is not None), default=None))
    indices = [index for index, risk in enumerate(risks) if risk == least]
    is_equal = parse_list(data, path) == indices and {type(i) for i in parse_list(data, path)} == {
        int
    }
    require(is_equal, path, f"expected the actions {format_items(indices)}")
    return len(indices), least, least, problem.format_action((indices[0], 1))


def require_minimizers(
    joint: JointLoss, x: int, axis: int, low: Fraction, high: Fraction, path: str
) -> None:
    """Require that [`low`, `high`] is the optimal set within the closure of the actions.

    Between knots the derivative is constant or strictly increasing, so one sign on each side
    shows that the set extends no further.
    """
    bounds, knots = joint.problem.action_bounds, joint.knots
    previous_knot = max(knots[: bisect_left(knots, low)][-1:], default=low - 2)
    next_knot = min(knots[bisect_right(knots, high) :][:1], default=high + 2)
    is_optimal = low == high or not (
        joint.compute_derivative(x, axis, low) or joint.compute_derivative(x, axis, high, True)
    )
    for end, bound, knot, sign in (
        (low, bounds.low, previous_knot, -1),
        (high, bounds.high, next_knot, 1),
    ):
        if end != bound:
            slope = sign * joint.compute_derivative(x, axis, end, sign < 0)
            is_optimal &= slope > 0 or (
                slope == 0 and sign * joint.compute_derivative(x, axis, (end + knot) / 2) > 0
            )
    require(is_optimal, path, "these are not the optimal actions")


def check_enclosed_action(joint: JointLoss, x: int, data: object, path: str) -> OutcomeVerdict:
    """Check that the only optimal action is between two numbers, and bound its risk."""
    low, high = parse_fractions(parse_fields(data, path, "between")[0], f"{path}.between", 2)
    require(joint.combine_pieces(x, {0: ONE}), path, "expected a positive and finite weight")
    is_inside = low < high and all(map(joint.problem.action_bounds.contains_action, (low, high)))
    is_analytic = bisect_right(joint.knots, low) == bisect_left(joint.knots, high)
    require(is_inside and is_analytic, path, "expected actions without a knot between them")
    require(len(joint.problem.pieces[0].numerators) == 1, path, "expected a scalar target")
    slope = joint.compute_derivative(x, 0, low)
    require(
        slope < 0 < joint.compute_derivative(x, 0, high, True), path, "no optimal action is here"
    )
    risk = require_finite_integral(joint.compute_risk(x, (low,)))
    return (
        1,
        risk + slope * (high - low),
        risk,
        f"between {format_fractions(low)} and {format_fractions(high)}",
    )


def check_real_actions(joint: JointLoss, x: int, data: object, path: str) -> OutcomeVerdict:
    if isinstance(data, dict):
        return check_enclosed_action(joint, x, data, path)
    bounds, weight = joint.problem.action_bounds, joint.combine_pieces(x, {0: ONE})
    if data is None:
        is_interval = bounds.low is None or bounds.low != bounds.high
        require(weight == 0 and is_interval, path, "not every action is optimal")
        return None, ZERO, ZERO, "any"
    entries = parse_list(data, path, len(joint.problem.pieces[0].numerators))
    lows, highs = zip(*(parse_fractions(entry, path, 2) for entry in entries), strict=True)
    for axis, (low, high) in enumerate(zip(lows, highs, strict=True)):
        is_ordered = bounds.clip_action(low) == low <= high == bounds.clip_action(high)
        require(is_ordered, path, "expected an interval in the closure of the actions")
        if weight is None:  # Two actions of finite risk would make the weight integrable.
            require(low == high and bounds.contains_action(low), path, "expected one action")
        else:
            require_minimizers(joint, x, axis, low, high, path)
    risk = require_finite_integral(joint.compute_risk(x, lows))
    count = int(bounds.contains_action(lows[0])) if lows == highs else None
    return count, risk, risk, format_point(lows)


def list_possible_outcomes(problem: PolynomialProblem) -> list[bool]:
    """Return whether each outcome has positive probability at some θ. Θ has an interior."""
    masks = [
        [True] * f.outcome_count if isinstance(f, BinomialFactor) else list(map(bool, f.numerators))
        for f in problem.likelihood.factors
    ]
    charge_steps(problem.outcome_count)
    return list(map(all, product(*masks)))


@register_polynomial_claim("bayes")
def check_polynomial_bayes(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "prior", "risk", "count", "unique", "unique_predictive")
    raw_sets, raw_signs = parse_fields(witness, "witness", "optimal_actions", "signs")
    lower, upper = parse_fractions(claim["risk"], "claim.risk", 2)
    claimed_count = parse_ratio(claim["count"], "claim.count", allow_infinity=True)
    problem, entries = PolynomialProblem(data), parse_list(claim["prior"], "claim.prior")
    one = MultiPolynomial.from_constant(problem.dimension, 1)
    interior = (h._replace(is_strict=True) for h in problem.space.half_spaces)
    require(not problem.space.intersect(interior).is_empty, "problem.space", "expected an interior")
    sets = parse_list(raw_sets, "witness.optimal_actions", problem.outcome_count)
    signs = parse_list(raw_signs, "witness.signs", len(entries))
    components = [
        PriorComponent(e, f"claim.prior[{i}]", problem.space, signs[i])
        for i, e in enumerate(entries)
    ]
    predictive = PriorIntegrals(components, problem.likelihood, problem.space, [one], one)
    masses = [require_finite_integral(predictive.evaluate(x, {0: ONE})) for x in range(len(sets))]
    total_mass = compare_sums([mass.as_integer_ratio() for mass in masses], [(1, 1)])
    require(total_mass == 0, "claim.prior", "the total mass is not 1")
    joint = JointLoss(problem, components)
    check_outcome = check_finite_actions if problem.action_labels else check_real_actions
    verdicts = [
        check_outcome(joint, x, entry, f"witness.optimal_actions[{x}]")
        for x, entry in enumerate(sets)
    ]
    sizes, lows, highs, texts = zip(*verdicts, strict=True)
    for bound, values, sign in (lower, lows, 1), (upper, highs, -1):
        order = compare_sums([v.as_integer_ratio() for v in values], [bound.as_integer_ratio()])
        require(order * sign >= 0, "claim.risk", "the Bayes risk is not proved to be in this range")
    exists, powers = 0 not in sizes, (size**k for size, k in Counter(sizes).items() if size)
    count = (0, 1) if not exists else INFINITY if None in sizes else (math.prod(powers), 1)
    count_text = format_ratio(count)
    require(compare_sums([count], [claimed_count]) == 0, "claim.count", f"expected {count_text}")
    is_unique, is_unique_predictive = (
        parse_choice(
            claim[key],
            f"claim.{key}",
            exists and all(s == 1 for s, p in zip(sizes, mask, strict=True) if p),
        )
        for key, mask in (
            ("unique", list_possible_outcomes(problem)),
            ("unique_predictive", masses),
        )
    )
    risk_text = format_fractions(lower)
    if lower != upper:
        risk_text = f"between {risk_text} and {format_fractions(upper)}"
    prior_text = format_items(components, PriorComponent.format_measure)
    statement = (
        f"{problem.description}, the prior that is the sum of the measures {{{prior_text}}} "
        f"has Bayes risk {risk_text} among {RULE_CLASSES['all']}"
    )
    if not exists:
        return f"{statement}, as an infimum. No Bayes rule exists."
    rule_text = f" ({format_items(texts)})" if count == (1, 1) else ""
    return (
        f"{statement}. The number of non-randomised Bayes rules is {count_text}. The Bayes rule"
        f"{rule_text} is {'unique' if is_unique_predictive else 'not unique'} a.s. P_π, and "
        f"{'unique' if is_unique else 'not unique'} a.s. P_Θ."
    )


# ==================================================================================================
# risk_programs.py
# Bounds on risks as linear inequalities in a rule, and the weak duality between them.
#
# A rule is one row of probabilities, by outcome and then action. A piece is a loss on one parameter
# or one cell. The bound of a constraint is subtracted from its loss, so its risk must be at most 0.


def multiply_outer(left: Row, right: Row) -> Row:
    """Return the products of the entries of `left` and `right`, in row-major order."""
    count = len(left.numerators) * len(right.numerators)
    bits = measure_bits(left.numerators), measure_bits(right.numerators)
    charge_work(count, *bits)
    check_memory(count, sum(bits))
    products = [p * q for p in left.numerators for q in right.numerators]
    return Row(products, left.denominator * right.denominator)


def combine_weighted_rows(weights: Sequence[Fraction], rows: Sequence[Row], length: int) -> Row:
    """Return the sum of `rows`, which have `length` entries, times `weights`."""
    if not rows:
        return Row([0] * length, 1)
    ratios = (
        (w.numerator, w.denominator * r.denominator) for w, r in zip(weights, rows, strict=True)
    )
    factors, denominator = convert_to_row(list(map(reduce_ratio, ratios)), "witness")
    totals = [0] * length
    for factor, (numerators, _) in zip(factors, rows, strict=True):
        bits = factor.bit_length(), measure_bits(numerators)
        charge_work(2 * length, *bits)
        check_memory(2 * length, sum(bits))
        totals = [total + factor * p for total, p in zip(totals, numerators, strict=True)]
    return Row(totals, denominator)


def compute_dot_product(left: Row, right: Row) -> Fraction:
    charge_work(len(left.numerators), measure_bits(left.numerators), measure_bits(right.numerators))
    total = sum(map(mul, left.numerators, right.numerators))
    return reduce_ratio((total, left.denominator * right.denominator))


class SiteRow(NamedTuple):
    """The risk of a piece at a point, or its derivative there, as a linear function of the rule."""

    row: Row
    is_objective: bool
    """Otherwise it is at most 0 for every rule that meets the constraints."""


class RiskProgram(ABC):
    """The pieces of a worst risk, and then those of each constraint."""

    def __init__(self, outcome_count: int, action_count: int) -> None:
        self.action_count, self.length = action_count, outcome_count * action_count
        self.objective_flags: list[bool] = []
        self.excluded_entries: set[int] = set()  # Each makes a risk infinite.
        self.infeasible_entries: set[int] = set()  # Those of them that violate a constraint.
        charge_work(self.length)
        charge_memory(self.length)

    @abstractmethod
    def build_site_row(self, piece: int, fields: list[object], path: str) -> Row:
        """Parse the point, the direction and the partner of a site of `piece`."""

    @abstractmethod
    def list_objective_points(self, path: str) -> list[Row]:
        """Return the row of each piece of the objective, which must be finitely many points."""

    @abstractmethod
    def require_bounds(self, rule: Row, value: Fraction | None, proofs: object, path: str) -> None:
        """Require that `rule` meets the constraints, with a worst risk of at most any `value`."""

    def parse_site(self, data: object, path: str) -> SiteRow:
        raw_piece, *fields = parse_list(data, path, 4)
        piece = parse_index(raw_piece, path, 0, len(self.objective_flags) - 1)
        row = self.build_site_row(piece, fields, path)
        charge_memory(self.length, measure_bits(row.numerators))
        return SiteRow(row, self.objective_flags[piece])

    def parse_sites(self, data: object, path: str) -> list[SiteRow]:
        return [self.parse_site(x, f"{path}[{i}]") for i, x in enumerate(parse_list(data, path))]

    def list_allowed_entries(self) -> list[list[int]]:
        """Return by outcome the indices of the entries that a rule may use."""
        charge_work(5 * self.length)
        return [
            [j for j in range(start, start + self.action_count) if j not in self.excluded_entries]
            for start in range(0, self.length, self.action_count)
        ]

    def require_lower_bound(
        self, costs: Row | None, lower: Fraction | None, among: str, proof: object, path: str
    ) -> None:
        """Require that each feasible rule has `costs`, or else a worst risk, of at least `lower`.

        If `lower` is None, require that no rule is feasible.
        """
        key = "tree" if among != "all" and "tree" in parse_object(proof, path) else "weights"
        raw_sites, data = parse_fields(proof, path, "sites", key)
        sites, path = self.parse_sites(raw_sites, f"{path}.sites"), f"{path}.{key}"
        has_worst_risk = costs is None and lower is not None
        is_valid = has_worst_risk or not any(site.is_objective for site in sites)
        require(is_valid, path, "expected only sites of the constraints")
        cost_sites = [] if costs is None or lower is None else [SiteRow(costs, True)]
        if key == "tree":
            self.require_search_tree(cost_sites + sites, lower or ZERO, data, path)
            return
        weights = [parse_fraction(w, path) for w in parse_list(data, path, len(sites))]
        require(min(weights, default=0) >= 0, path, "expected no negative weight")
        prior = convert_to_row([ZERO, *compress(weights, (s.is_objective for s in sites))], path)
        is_prior = not has_worst_risk or sum(prior.numerators) == prior.denominator
        require(is_prior, path, "the weights of the objective do not sum to 1")
        rows = [site.row for site in cost_sites + sites]
        prices = combine_weighted_rows([ONE] * len(cost_sites) + weights, rows, self.length)
        if all(groups := self.list_allowed_entries()):
            total = sum(min(prices.numerators[j] for j in group) for group in groups)
            bound = reduce_ratio((total, prices.denominator))
            is_proved = bound > 0 if lower is None else bound >= lower
            require(is_proved, path, "the multipliers do not prove the bound")

    def require_search_tree(
        self, sites: list[SiteRow], lower: Fraction, tree: object, path: str
    ) -> None:
        """Require `tree` to exclude each non-randomised rule whose objective is below `lower`."""
        require(sites, path, "expected a site")
        rows = [reduce_vector([*row.numerators, row.denominator]) for row, _ in sites]
        bounds = [
            math.ceil(reduce_ratio((lower.numerator * row[-1], lower.denominator))) - 1
            if site.is_objective
            else 0
            for row, site in zip(rows, sites, strict=True)
        ]
        charge_work(3 * self.length * len(rows))
        terms = [
            {j % self.action_count: [row[j] for row in rows] for j in group}
            for group in self.list_allowed_entries()
        ]
        require_no_solution(terms, bounds, tree, path)


class FiniteRiskProgram(RiskProgram):
    """A program whose pieces are a parameter and its losses."""

    def __init__(self, model: FiniteModel, action_count: int) -> None:
        super().__init__(len(model.outcomes), action_count)
        self.model, self.pieces = model, list[tuple[int, Row]]()

    def parse_subset(self, data: object, path: str) -> list[int]:
        indices = [
            parse_index(t, path, 0, len(self.model.rows) - 1) for t in parse_list(data, path)
        ]
        require(indices and indices == sorted(set(indices)), path, "expected increasing indices")
        return indices

    def format_subset(self, indices: list[int]) -> str:
        return format_labels(quote_labels(self.model.parameters), indices)

    def add_term(
        self, losses: Sequence[Row], indices: Sequence[int], upper: Fraction | None
    ) -> None:
        """Add the constraint that the risk is at most `upper`, or without it the objective."""
        p, q = (upper or ZERO).as_integer_ratio()
        for t in indices:
            numerators, denominator = multiply_outer(losses[t], Row([q], q))
            charge_work(self.action_count, p.bit_length(), denominator.bit_length())
            charge_memory(
                self.action_count, p.bit_length() + measure_bits([*numerators, denominator])
            )
            offset = p * losses[t].denominator
            self.pieces.append((t, Row([n - offset for n in numerators], denominator)))
            self.objective_flags.append(upper is None)

    def add_problem(
        self, problem: TableProblem, indices: Sequence[int], upper: Fraction | None
    ) -> None:
        """Like `add_term`, with 0 for each infinite loss."""
        pairs = zip(problem.losses, problem.infinite_actions, strict=True)
        losses = [Row([p * (a not in s) for a, p in enumerate(row[0])], row[1]) for row, s in pairs]
        self.add_term(losses, indices, upper)

    def exclude_infinite_risks(self, problem: TableProblem, indices: Sequence[int]) -> None:
        index_set = set(indices)
        mask = [t in index_set for t in range(len(self.model.rows))]
        for x, actions in enumerate(problem.generate_excluded_actions(mask)):
            self.excluded_entries.update(x * self.action_count + a for a in actions)

    def build_piece_row(self, piece: int) -> Row:
        t, losses = self.pieces[piece]
        return multiply_outer(self.model.rows[t], losses)

    def build_site_row(self, piece: int, fields: list[object], path: str) -> Row:
        require(fields == [[], [], None], path, "expected no coordinates on a finite Θ")
        return self.build_piece_row(piece)

    def list_objective_points(self, path: str) -> list[Row]:
        charge_memory(sum(self.objective_flags) * self.length, self.model.bits)
        return [self.build_piece_row(i) for i, flag in enumerate(self.objective_flags) if flag]

    def require_bounds(self, rule: Row, value: Fraction | None, proofs: object, path: str) -> None:
        parse_list(proofs, path, 0)
        is_finite = not any(rule.numerators[j] for j in self.excluded_entries)
        require(is_finite, "claim", "a risk of the rule is infinite")
        for piece, is_objective in enumerate(self.objective_flags):
            if (bound := value if is_objective else ZERO) is not None:
                is_within = compute_dot_product(self.build_piece_row(piece), rule) <= bound
                message = (
                    "exceeds its stated worst risk" if is_objective else "violates a constraint"
                )
                require(is_within, "claim", f"the rule {message}")


# ==================================================================================================
# polynomial_programs.py
# Bounds on risks over the cells of a continuous Θ.
#
# The risk of a piece is continuous, so its bound holds at each limit point of its cell.


class RiskPiece(NamedTuple):
    """The loss `numerators`[a] / `denominator` on `cell`."""

    cell: Cell
    numerators: Sequence[MultiPolynomial]
    denominator: MultiPolynomial


def is_opposite_row(left: Row, right: Row) -> bool:
    """Return whether `left` is a negative multiple of `right`."""
    return reduce_vector(left.numerators) == [-p for p in reduce_vector(right.numerators)]


def differentiate_ratios(
    numerators: Sequence[MultiPolynomial],
    denominator: MultiPolynomial,
    point: Point,
    direction: Point,
) -> Row:
    """Return the derivative of each ratio in `direction`. `denominator` is not 0 at `point`."""
    end = tuple(x + v for x, v in zip(point, direction, strict=True))

    def expand_to_first_order(f: MultiPolynomial) -> list[Fraction]:
        g, zeros = restrict_to_segment(f, point, end), (0,) * (len(point) - 1)
        terms = [Fraction(g.terms.get((power, *zeros), 0), g.denominator) for power in (0, 1)]
        charge_fractions(4, terms)
        return terms

    q, rate = expand_to_first_order(denominator)
    pairs = map(expand_to_first_order, numerators)
    charge_fractions(3 * len(numerators), [q, rate])
    return convert_to_row([(slope - p * rate / q) / q for p, slope in pairs], "a derivative")


def differentiate_factor(
    factor: BinomialFactor | GeneralFactor, point: Point, direction: Point
) -> Row:
    if isinstance(factor, GeneralFactor):
        return differentiate_ratios(factor.numerators, factor.denominator, point, direction)
    if not factor.n:
        return Row([0], 1)
    (row, denominator), (p, q) = (
        BinomialFactor(factor.n - 1).evaluate(point),
        direction[0].as_integer_ratio(),
    )
    differences = [a - b for a, b in zip([0, *row], [*row, 0], strict=True)]
    return multiply_outer(Row(differences, denominator), Row([factor.n * p], q))


class PolynomialRiskProgram(RiskProgram):
    """A program whose pieces are rational functions on cells."""

    def __init__(self, model: PolynomialModel, action_count: int) -> None:
        super().__init__(len(model.outcomes), action_count)
        self.model, self.pieces = model, list[RiskPiece]()

    def parse_subset(self, data: object, path: str) -> list[Cell]:
        """Parse cells, which must be within Θ."""
        space = self.model.space
        cells = [parse_cell(entry, path, space.dimension) for entry in parse_list(data, path)]
        outsides = (cell.intersect([h.negate()]) for cell in cells for h in space.half_spaces)
        require(cells and all(c.is_empty for c in outsides), path, "expected cells within Θ")
        return cells

    def format_subset(self, cells: list[Cell]) -> str:
        text = format_items(cells, format_cell)
        return text if len(cells) == 1 else f"the union of {{{text}}}"

    def add_term(
        self, losses: Sequence[RiskPiece], cells: list[Cell], upper: Fraction | None
    ) -> None:
        """Add the constraint that the risk is at most `upper`, or without it the objective."""
        for cell in cells:
            for loss_cell, numerators, denominator in losses:
                if not (part := cell.intersect(loss_cell.half_spaces)).is_empty:
                    excess = [p - denominator * (upper or ZERO) for p in numerators]
                    self.pieces.append(RiskPiece(part, excess, denominator))
                    self.objective_flags.append(upper is None)

    def evaluate_losses(self, piece: int, point: Point, path: str) -> Row:
        cell, numerators, denominator = self.pieces[piece]
        require(cell.is_limit_point(point), path, "the point is not in the closure of the piece")
        total = denominator.evaluate(point)
        require(total, path, "the loss has a pole at this point")
        values = [p.evaluate(point) for p in numerators]
        charge_fractions(2, [total, *values])
        return convert_to_row([value / total for value in values], path)

    def build_site_row(self, piece: int, fields: list[object], path: str) -> Row:
        """A derivative is at most 0 where an opposite constraint forces the risk to be 0."""
        likelihood, (raw_point, raw_direction, raw_partner) = self.model.likelihood, fields
        point = parse_point(raw_point, path, likelihood.dimension)
        losses = self.evaluate_losses(piece, point, path)
        if raw_direction == [] and raw_partner is None:
            return multiply_outer(likelihood.evaluate(point), losses)
        direction = parse_point(raw_direction, path, likelihood.dimension)
        partner = parse_index(raw_partner, path, 0, len(self.pieces) - 1)
        is_contact = is_opposite_row(losses, self.evaluate_losses(partner, point, path))
        is_objective = self.objective_flags[piece] or self.objective_flags[partner]
        require(is_contact and not is_objective, path, "expected two opposite constraints")
        cell, numerators, denominator = self.pieces[piece]
        for normal, constant, _ in cell.half_spaces:
            is_inside = evaluate_affine_form((constant, *normal), point) > 0
            is_inward = evaluate_affine_form((ZERO, *normal), direction) >= 0
            require(is_inside or is_inward, path, "the direction leaves the piece")
        values, rates = [], []
        for factor, offset in zip(likelihood.factors, likelihood.offsets, strict=True):
            axes = slice(offset, offset + factor.dimension)
            values.append(factor.evaluate(point[axes]))
            rates.append(differentiate_factor(factor, point[axes], direction[axes]))
        values.append(losses)
        rates.append(differentiate_ratios(numerators, denominator, point, direction))
        terms = [
            reduce(multiply_outer, [*values[:i], rate, *values[i + 1 :]])
            for i, rate in enumerate(rates)
            if any(rate.numerators)
        ]
        return combine_weighted_rows([ONE] * len(terms), terms, self.length)

    def list_objective_cells(self) -> list[Cell]:
        return [p.cell for p, flag in zip(self.pieces, self.objective_flags, strict=True) if flag]

    def list_objective_points(self, path: str) -> list[Row]:
        rows = []
        for piece, cell in enumerate(self.list_objective_cells()):
            corners = product(cell.charts, product((ZERO, ONE), repeat=cell.dimension))
            require(
                len(set(starmap(map_chart_point, corners))) == 1,
                path,
                "expected finitely many points",
            )
            losses = self.evaluate_losses(piece, cell.interior_point, path)
            rows.append(multiply_outer(self.model.likelihood.evaluate(cell.interior_point), losses))
            charge_memory(self.length, measure_bits(rows[-1].numerators))
        return rows

    def require_bounds(self, rule: Row, value: Fraction | None, proofs: object, path: str) -> None:
        count, bounds = self.action_count, [value if f else ZERO for f in self.objective_flags]
        charge_work(self.length)
        columns = [Row(rule.numerators[a::count], rule.denominator) for a in range(count)]
        has_proofs = any(bound is not None for bound in bounds)
        for i, proof in enumerate(parse_list(proofs, path, len(bounds) * has_proofs)):
            if (bound := bounds[i]) is None:
                require(proof is None, f"{path}[{i}]", "expected null")
                continue
            cell, numerators, denominator = self.pieces[i]
            terms = list(map(ExpectationTerm, numerators, columns))
            risk = ExpectationFunction(
                self.model.likelihood, [ExpectationPiece(cell, terms, denominator)]
            )
            require_upper_bound(risk, bound, [proof], f"{path}[{i}]")


# ==================================================================================================
# claims/minimize_risk.py
# Claim "minimize_risk": the rule meets `constraints` with an objective of at most `value`, and no
# rule that meets them is below `lower`. Without a rule, none meets them.


CONSTRAINED_CLAIM_KEYS = "kind", "constraints", "among", "prior", "rule", "value", "lower"


class BayesCosts(NamedTuple):
    """A Bayes risk as a linear function of the rule, and the text of its prior."""

    row: Row
    prior_text: str


def check_constrained_rule(
    problem: DecisionProblem,
    program: RiskProgram,
    costs: BayesCosts | None,
    constraint_texts: list[str],
    claim: JsonObject,
    witness: JsonObject,
) -> str:
    """Check both bounds. `program` excludes the actions that make the objective infinite, unless
    the claim has no rule or an infinite `value`."""
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_infinite_value = claim["value"] == claim["lower"] == "inf"
    lower = None if is_infinite_value else parse_fraction(claim["lower"], "claim.lower")
    value = None if is_infinite_value else parse_fraction(claim["value"], "claim.value")
    row = costs.row if costs else None
    program.require_lower_bound(row, lower, among, witness["lower"], "witness.lower")
    subject = f"{problem.description}, under the constraints {{{format_items(constraint_texts)}}}"
    if claim["rule"] is None:
        require(is_infinite_value and not costs, "claim", "expected infinite bounds and no prior")
        parse_list(witness["upper"], "witness.upper", 0)
        return f"{subject}, there is no feasible rule among {RULE_CLASSES[among]}."
    rule = problem.parse_rule(claim["rule"], "claim.rule", among)
    entries = [ZERO] * program.length
    for x, (actions, (numerators, denominator)) in enumerate(rule):
        for (a, _), p in zip(actions, numerators, strict=True):
            entries[x * program.action_count + a] += reduce_ratio((p, denominator))
    probabilities = convert_to_row(entries, "claim.rule")
    if is_infinite_value:
        program.excluded_entries = program.infeasible_entries
    program.require_bounds(
        probabilities, None if costs else value, witness["upper"], "witness.upper"
    )
    if row and value is not None:
        is_within = compute_dot_product(row, probabilities) <= value
        require(is_within, "claim.value", "the Bayes risk of the rule is greater")
    measure = f"Bayes risk for the prior {costs.prior_text}" if costs else "worst risk"
    subject += f", the rule {problem.format_rule(rule)} is feasible"
    competitors = f"Among {RULE_CLASSES[among]}, no feasible rule has"
    if value is None or lower is None:
        return f"{subject}. {competitors} a finite {measure}."
    if value == lower:
        return (
            f"{subject}. Its {measure} is {format_fractions(value)}. {competitors} a smaller one."
        )
    return (
        f"{subject}. Its {measure} is at most {format_fractions(value)}. {competitors} one below "
        f"{format_fractions(lower)}. The gap is {format_fractions(value - lower)}."
    )


def parse_loss_table(data: JsonObject) -> TableProblem:
    if not isinstance(problem := parse_finite_problem(data), TableProblem):
        raise CertificateError("problem.loss: expected a table")
    return problem


def format_loss_rows(problem: TableProblem, indices: list[int]) -> str:
    def format_losses(t: int) -> str:
        (numerators, q), infinite_set = problem.losses[t], problem.infinite_actions[t]
        ratios = [(1, 0) if a in infinite_set else (p, q) for a, p in enumerate(numerators)]
        return f"({format_items(ratios, format_ratio)})"

    return format_items(indices, format_losses)


@register_claim("minimize_risk")
def check_minimize_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", *CONSTRAINED_CLAIM_KEYS)
    parse_fields(witness, "witness", "upper", "lower")
    problem = parse_loss_table(data)
    model, actions = problem.model, parse_strings(data["actions"], "problem.actions")
    program, support = FiniteRiskProgram(model, len(actions)), list(range(len(model.rows)))
    program.add_problem(problem, support, None)
    texts, costs = [], None
    for i, entry in enumerate(parse_list(claim["constraints"], "claim.constraints")):
        path = f"claim.constraints[{i}]"
        loss, raw_upper, subset = parse_fields(entry, path, "loss", "upper", "parameters")
        parse_kind(loss, f"{path}.loss", "table")
        table = parse_fields(loss, f"{path}.loss", "kind", "table")[1]
        other = TableProblem(model, actions, table, f"{path}.loss.table")
        upper = parse_fraction(raw_upper, f"{path}.upper")
        program.add_problem(
            other, indices := program.parse_subset(subset, f"{path}.parameters"), upper
        )
        program.exclude_infinite_risks(other, indices)
        texts.append(
            f"risk ≤ {format_fractions(upper)} on {program.format_subset(indices)} for the losses "
            f"{{{format_loss_rows(other, indices)}}}"
        )
    if claim["prior"] is not None:
        prior = parse_distribution(claim["prior"], "claim.prior", len(model.rows))
        support = [t for t in support if prior.numerators[t]]
        weights = [reduce_ratio((prior.numerators[t], prior.denominator)) for t in support]
        charge_memory(len(support) * program.length, model.bits + problem.loss_bits)
        rows = list(map(program.build_piece_row, support))
        costs = BayesCosts(combine_weighted_rows(weights, rows, program.length), format_row(prior))
    program.infeasible_entries = set(program.excluded_entries)
    if claim["rule"] is not None:
        program.exclude_infinite_risks(problem, support)
    return check_constrained_rule(problem, program, costs, texts, claim, witness)


def parse_table_pieces(data: JsonObject) -> tuple[PolynomialProblem, list[RiskPiece]]:
    parse_kind(data.get("loss"), "problem.loss", "table")
    problem = PolynomialProblem(data)
    return problem, [RiskPiece(p.cell, p.numerators, p.denominator) for p in problem.pieces]


def integrate_costs(problem: PolynomialProblem, prior: object, signs: object) -> BayesCosts:
    entries, one = (
        parse_list(prior, "claim.prior"),
        MultiPolynomial.from_constant(problem.dimension, 1),
    )
    components = [
        PriorComponent(entries[i], f"claim.prior[{i}]", problem.space, proof)
        for i, proof in enumerate(parse_list(signs, "witness.signs", len(entries)))
    ]
    predictive = PriorIntegrals(components, problem.likelihood, problem.space, [one], one)
    masses = (predictive.evaluate(x, {0: ONE}) for x in range(problem.outcome_count))
    numerators, total = convert_to_row(list(map(require_finite_integral, masses)), "claim.prior")
    require(sum(numerators) == total, "claim.prior", "the total mass is not 1")
    joint, actions = JointLoss(problem, components), range(len(problem.action_labels))
    integrals: list[Fraction] = [
        require_finite_integral(joint.combine_pieces(x, {a: ONE}))
        for x in range(problem.outcome_count)
        for a in actions
    ]
    text = format_items(components, PriorComponent.format_measure)
    return BayesCosts(convert_to_row(integrals, "claim.prior"), f"{{{text}}}")


@register_polynomial_claim("minimize_risk")
def check_polynomial_minimize_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", *CONSTRAINED_CLAIM_KEYS)
    has_prior = claim["prior"] is not None
    parse_fields(witness, "witness", "upper", "lower", *(["signs"] if has_prior else []))
    problem, pieces = parse_table_pieces(data)
    program, texts = PolynomialRiskProgram(problem.model, len(problem.action_labels)), []
    program.add_term(pieces, [problem.space], None)
    model_data = {key: value for key, value in data.items() if key != "signs"}
    for i, entry in enumerate(parse_list(claim["constraints"], "claim.constraints")):
        path = f"claim.constraints[{i}]"
        keys = ["loss", *({"signs"} & parse_object(entry, path).keys())]
        raw_upper, subset, *values = parse_fields(entry, path, "upper", "parameters", *keys)
        other, pieces = parse_table_pieces(model_data | dict(zip(keys, values, strict=True)))
        upper = parse_fraction(raw_upper, f"{path}.upper")
        program.add_term(pieces, cells := program.parse_subset(subset, f"{path}.parameters"), upper)
        subset_text = program.format_subset(cells)
        texts.append(f"risk ≤ {format_fractions(upper)} on {subset_text} for {other.format_loss()}")
    costs = integrate_costs(problem, claim["prior"], witness["signs"]) if has_prior else None
    return check_constrained_rule(problem, program, costs, texts, claim, witness)


# ==================================================================================================
# optimal_bases.py
# The proof that a test is most powerful against every point of a continuous alternative.


UNIFORMITY_PATH = "witness.uniformity"


def remove_common_factor(
    likelihood: PolynomialLikelihood, changes: dict[int, int]
) -> tuple[list[int], dict[int, Fraction]]:
    """Return sizes and values whose mean is that of `changes`, over a nonnegative factor.

    For binomials, it has the powers of θ and 1 − θ that the outcomes share. Else it is constant.
    """
    values = {x: Fraction(change) for x, change in changes.items()}
    factors = [f for f in likelihood.factors if isinstance(f, BinomialFactor)]
    sizes: list[int] = []
    if len(factors) == len(likelihood.factors):
        indices, stride = dict.fromkeys(changes, 0), likelihood.outcome_count
        for factor in factors:
            stride //= factor.outcome_count
            counts = {x: x // stride % factor.outcome_count for x in changes}
            low = min(counts.values())
            sizes.append(size := max(counts.values()) - low)
            charge_divisions(10 * len(changes), factor.n, factor.n)
            charge_fractions(2, values.values())
            for x, count in counts.items():
                values[x] *= Fraction(factor.pascal_row[count], math.comb(size, count - low))
                indices[x] = indices[x] * (size + 1) + count - low
        values = {indices[x]: value for x, value in values.items()}
    charge_fractions(2, values.values())
    scale = abs(next(iter(values.values())))
    return sizes, {x: value / scale for x, value in values.items()}


def require_no_gain(
    program: PolynomialRiskProgram, perturbations: list[dict[int, int]], data: object
) -> None:
    """Require that the mean of each of `perturbations` is at most 0 on the alternative."""
    path, likelihood = f"{UNIFORMITY_PATH}.proofs", program.model.likelihood
    distinct = {}
    for changes in perturbations:
        sizes, values = remove_common_factor(likelihood, changes)
        key = [f"{x} {v.numerator:x} {v.denominator:x}" for x, v in values.items()]
        distinct[f"{sizes} {key}"] = sizes, values
    one = MultiPolynomial.from_constant(likelihood.dimension, 1)
    for (sizes, values), proof in zip(
        distinct.values(), parse_list(data, path, len(distinct)), strict=True
    ):
        reduced = PolynomialLikelihood(list(map(BinomialFactor, sizes))) if sizes else likelihood
        charge_steps(reduced.outcome_count)
        row = convert_to_row([values.get(x, ZERO) for x in range(reduced.outcome_count)], path)
        cells = program.list_objective_cells()
        gains = [ExpectationPiece(cell, [ExpectationTerm(one, row)], one) for cell in cells]
        require_upper_bound(ExpectationFunction(reduced, gains), ZERO, proof, path)


def find_forced_outcomes(program: RiskProgram, data: object) -> set[int]:
    """A constraint without a negative term excludes the action of each positive term."""
    path, outcomes = f"{UNIFORMITY_PATH}.forcing", set[int]()
    for (numerators, _), is_objective in program.parse_sites(data, path):
        charge_work(5 * len(numerators))
        require(not is_objective and min(numerators) >= 0, path, "expected no negative term")
        outcomes.update(j // 2 for j, term in enumerate(numerators) if term)
    return outcomes


def parse_active_rows(
    program: RiskProgram, rule: Row, fields: JsonObject
) -> tuple[list[list[int]], int]:
    """Return constraints that `rule` meets with equality. The first few hold so for every test."""
    path = f"{UNIFORMITY_PATH}.equations"
    pairs = parse_pairs(fields["equations"], path)
    equations, opposites = (program.parse_sites(entries, path) for entries in pairs)
    for site, opposite in zip(equations, opposites, strict=True):
        require(is_opposite_row(site.row, opposite.row), path, "expected opposite sites")
    path = f"{UNIFORMITY_PATH}.inequalities"
    sites = equations + program.parse_sites(fields["inequalities"], path)
    require(not any(s.is_objective for s in sites + opposites), path, "expected constraints")
    require(not any(compute_dot_product(s.row, rule) for s in sites), path, "a site has slack")
    return [site.row.numerators for site in sites], len(equations)


def parse_perturbation(data: object, path: str, outcome_count: int) -> dict[int, int]:
    raw_outcomes, raw_changes = parse_pairs(data, path)
    outcomes = [parse_index(x, path, 0, outcome_count - 1) for x in raw_outcomes]
    require(outcomes and outcomes == sorted(set(outcomes)), path, "expected increasing outcomes")
    changes = parse_row(raw_changes, path, len(outcomes), allow_negative=True).numerators
    require(all(changes), path, "expected nonzero changes")
    return dict(zip(outcomes, changes, strict=True))


def require_optimal_basis(program: PolynomialRiskProgram, rule: Row, data: object) -> None:
    """Require perturbations that generate every feasible change of `rule`, and gain no power.

    Subtract from a change the perturbation of each outcome outside the basis, and of each
    inequality. What remains is on the basis and changes no row, so it is 0 by independence.
    """
    path, keys = UNIFORMITY_PATH, ("forcing", "equations", "inequalities", "outcomes", "modulus")
    parse_fields(fields := parse_object(data, path), path, "kind", "perturbations", "proofs", *keys)
    rows, equation_count = parse_active_rows(program, rule, fields)
    outcome_count, bits = program.length // 2, max(map(measure_bits, rows), default=0) + 1
    charge_work(outcome_count * (len(rows) + 5), bits)
    check_memory(outcome_count * len(rows), bits)
    columns = [[row[2 * x + 1] - row[2 * x] for row in rows] for x in range(outcome_count)]
    raw_basis = parse_list(fields["outcomes"], f"{path}.outcomes")
    basis = {parse_index(x, f"{path}.outcomes", 0, outcome_count - 1) for x in raw_basis}
    if basis:
        require_independent([columns[x] for x in sorted(basis)], fields["modulus"], bits)
    omitted_outcomes = basis | find_forced_outcomes(program, fields["forcing"])
    # Each generator moves one outcome by a sign, or lowers one row.
    generators: list[tuple[dict[int, int], int | None]] = [
        ({x: sign}, None)
        for x in range(outcome_count)
        for sign, action in ((1, 0), (-1, 1))
        if x not in omitted_outcomes and rule.numerators[2 * x + action]
    ]
    generators += [({}, i) for i in range(equation_count, len(rows))]
    path = f"{path}.perturbations"
    entries = parse_list(fields["perturbations"], path, len(generators))
    perturbations = [parse_perturbation(entry, path, outcome_count) for entry in entries]
    for (signs, index), changes in zip(generators, perturbations, strict=True):
        actual_signs = {x: 1 if c > 0 else -1 for x, c in changes.items() if x not in basis}
        vectors = list(zip(*(columns[x] for x in changes), strict=True))
        effects = multiply_vectors(vectors, list(changes.values()), bits)
        is_generator = all(e < 0 if i == index else e == 0 for i, e in enumerate(effects))
        require(actual_signs == signs and is_generator, path, "expected a generator")
    require_no_gain(program, perturbations, fields["proofs"])


# ==================================================================================================
# claims/most_powerful_test.py
# Claim "most_powerful_test": a test's level and least power, a bound on the least power of every
# test of its class, and whether the class has a uniformly most powerful test.
#
# The loss of a rejection is −1 on the alternative, so a risk there is the negative of the power.


def parse_test(program: RiskProgram, data: object, among: str, path: str) -> Row:
    """Parse the probabilities of rejection, and return those of both actions."""
    numerators, q = parse_row(data, path, program.length // 2)
    require(max(numerators) <= q, path, "expected probabilities")
    is_in_class = among == "all" or all(p in (0, q) for p in numerators)
    require(is_in_class, path, "expected a non-randomised test")
    return Row([entry for p in numerators for entry in (q - p, p)], q)


def require_power_conflict(program: RiskProgram, among: str, data: object) -> None:
    """A uniformly most powerful test would attain, at each site, the power of each given test."""
    path = UNIFORMITY_PATH
    raw_sites, tests, raw_bound, proof = parse_fields(
        data, path, "sites", "tests", "mean_power_bound", "proof"
    )
    sites, rules = program.parse_sites(raw_sites, f"{path}.sites"), []
    require(sites and all(s.is_objective for s in sites), path, "expected sites of the alternative")
    for rejection, proofs in zip(*parse_pairs(tests, f"{path}.tests"), strict=True):
        rules.append(parse_test(program, rejection, among, f"{path}.tests"))
        program.require_bounds(rules[-1], None, proofs, f"{path}.tests")
    require(rules, f"{path}.tests", "expected a test")
    lower, rows = -parse_fraction(raw_bound, f"{path}.mean_power_bound"), [s.row for s in sites]
    costs = combine_weighted_rows([ONE / len(rows)] * len(rows), rows, program.length)
    program.require_lower_bound(costs, lower, among, proof, f"{path}.proof")
    risks = convert_to_row([min(compute_dot_product(row, r) for r in rules) for row in rows], path)
    mean_risk = reduce_ratio((sum(risks.numerators), risks.denominator * len(rows)))
    require(mean_risk < lower, path, "the mean power of the tests does not exceed the bound")


def require_uniform_optimality(program: RiskProgram, rule: Row, among: str, data: object) -> None:
    path = UNIFORMITY_PATH
    if (
        isinstance(program, PolynomialRiskProgram)
        and parse_kind(data, path, "basis", "points") == "basis"
    ):
        require_optimal_basis(program, rule, data)
        return
    parse_kind(data, path, "points")
    rows, raw_bounds = (
        program.list_objective_points(path),
        parse_fields(data, path, "kind", "bounds")[1],
    )
    for i, proof in enumerate(parse_list(raw_bounds, f"{path}.bounds", len(rows))):
        risk = compute_dot_product(rows[i], rule)
        program.require_lower_bound(rows[i], risk, among, proof, f"{path}.bounds[{i}]")


def parse_test_options(claim: JsonObject, witness: JsonObject) -> tuple[Fraction, bool]:
    """Check the keys, and return the level and whether the tests are unbiased."""
    keys = "null", "alternative", "alpha", "among", "unbiased", "rejection", "power", "power_bound"
    parse_fields(claim, "claim", "kind", "is_ump", *keys)
    parse_fields(witness, "witness", "upper", "lower", "uniformity")
    is_unbiased = parse_choice(claim["unbiased"], "claim.unbiased", False, True)
    return parse_fraction(claim["alpha"], "claim.alpha"), is_unbiased


def check_test(program: RiskProgram, subject: str, claim: JsonObject, witness: JsonObject) -> str:
    alpha, is_unbiased = parse_test_options(claim, witness)
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_ump = parse_choice(claim["is_ump"], "claim.is_ump", False, True, None)
    power, bound = (parse_fraction(claim[key], f"claim.{key}") for key in ("power", "power_bound"))
    rule = parse_test(program, claim["rejection"], among, "claim.rejection")
    program.require_bounds(rule, -power, witness["upper"], "witness.upper")
    program.require_lower_bound(None, -bound, among, witness["lower"], "witness.lower")
    verdict = ""
    if is_ump is None:
        parse_choice(witness["uniformity"], UNIFORMITY_PATH, None)
    elif is_ump:
        require_uniform_optimality(program, rule, among, witness["uniformity"])
        verdict = " It is uniformly most powerful among them."
    else:
        require_power_conflict(program, among, witness["uniformity"])
        verdict = " None of them is uniformly most powerful."
    level = format_fractions(alpha)
    tests = f"{'all' if among == 'all' else 'the non-randomised'} tests of level {level}"
    tests += f" whose power is at least {level} on the alternative" if is_unbiased else ""
    tests += ", randomised ones included" if among == "all" else ""
    bounds = f"Its least power is {format_fractions(power)}, and none of them has a greater one."
    if power != bound:
        bounds = (
            f"Its least power is at least {format_fractions(power)}, and none of them has one "
            f"above {format_fractions(bound)}. The gap is {format_fractions(bound - power)}."
        )
    rejection = format_row(Row(rule.numerators[1::2], rule.denominator))
    return (
        f"{subject}, the test that rejects with the probabilities {rejection} is among {tests}. "
        f"{bounds}{verdict}"
    )


@register_claim("most_powerful_test")
def check_most_powerful_test(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    alpha, is_unbiased = parse_test_options(claim, witness)
    program = FiniteRiskProgram(model := parse_model(data, "problem"), 2)
    null, alternative = (
        program.parse_subset(claim[k], f"claim.{k}") for k in ("null", "alternative")
    )
    gains, costs = ([Row([0, sign], 1)] * len(model.rows) for sign in (-1, 1))
    program.add_term(gains, alternative, None)
    program.add_term(costs, null, alpha)
    if is_unbiased:
        program.add_term(gains, alternative, -alpha)
    hypotheses = " against ".join(map(program.format_subset, (null, alternative)))
    return check_test(program, f"{model.description}, for {hypotheses}", claim, witness)


@register_polynomial_claim("most_powerful_test")
def check_polynomial_test(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    alpha, is_unbiased = parse_test_options(claim, witness)
    program = PolynomialRiskProgram(model := PolynomialModel(data), 2)
    null, alternative = (
        program.parse_subset(claim[k], f"claim.{k}") for k in ("null", "alternative")
    )
    one = MultiPolynomial.from_constant(model.space.dimension, 1)
    gains, costs = ([RiskPiece(model.space, [one * 0, one * sign], one)] for sign in (-1, 1))
    program.add_term(gains, alternative, None)
    program.add_term(costs, null, alpha)
    if is_unbiased:
        program.add_term(gains, alternative, -alpha)
    hypotheses = " against ".join(map(program.format_subset, (null, alternative)))
    return check_test(program, f"{model.description}, for {hypotheses}", claim, witness)


# ==================================================================================================
# coefficients.py
# Models for the claims that depend only on the linear relations among the P_θ(x).
#
# On a polytope with an interior, a combination of polynomials is 0 exactly if its coefficients are.
# So the coefficients of each monomial take the place of the distribution at each parameter.


def list_factor_numerators(factor: BinomialFactor | GeneralFactor) -> list[MultiPolynomial]:
    if isinstance(factor, GeneralFactor):
        return factor.numerators
    n, numerators = factor.n, []
    charge_memory(2 * n * n, n // 2)
    charge_work(n * n // 2, n, n // 2)
    for x, count in enumerate(factor.pascal_row):  # C(n, x)·θ^x·(1 − θ)^(n − x)
        row = enumerate(compute_pascal_row(n - x))
        terms: dict[Exponents, int] = {(x + j,): (-count if j % 2 else count) * c for j, c in row}
        numerators.append(MultiPolynomial(1, terms))
    return numerators


class CoefficientModel(FiniteModel):
    """The coefficients of d(θ)·P_θ(x), by monomial in lexicographic order, for a polynomial d.

    With a target g, d clears its denominator too, and `target` holds the coefficients of d·g.
    """

    def __init__(self, data: JsonObject, raw_target: object = None) -> None:
        self.source = PolynomialModel(data)
        space, likelihood = self.source.space, self.source.likelihood
        dimension = space.dimension
        interior = (h._replace(is_strict=True) for h in space.half_spaces if any(h.coefficients))
        require(not space.intersect(interior).is_empty, "problem.space", "it has no interior")
        numerator, denominator = (MultiPolynomial.from_constant(dimension, c) for c in (0, 1))
        if raw_target is not None:
            fields = parse_fields(raw_target, "claim.target", "numerator", "denominator")
            numerator, denominator = (
                parse_multipolynomial(f, "claim.target", dimension) for f in fields
            )
            require(denominator, "claim.target", "expected a non-zero denominator")
        self.target_text = format_quotient(numerator, denominator)
        columns, target = (
            self.expand_numerators(denominator),
            numerator * likelihood.denominator,
        )
        monomials = sorted({exponents for f in (*columns, target) for exponents in f.terms})
        charge_steps(len(monomials) * len(columns) // 4)
        charge_memory(len(monomials) * len(columns))
        rows = [
            Row([f.terms.get(e, 0) for f in columns], denominator.denominator) for e in monomials
        ]
        self.target = Row([target.terms.get(e, 0) for e in monomials], target.denominator)
        super().__init__([], list_outcome_labels(likelihood, self.source.outcomes), rows)
        self.bits = max(f.bits for f in columns)
        self.description = self.source.description

    def expand_numerators(self, multiplier: MultiPolynomial) -> list[MultiPolynomial]:
        """Return `multiplier` times each numerator. They have the `denominator` of `multiplier`."""
        products, likelihood = [multiplier], self.source.likelihood
        for factor, offset in zip(likelihood.factors, likelihood.offsets, strict=True):
            numerators = [
                f.embed(offset, multiplier.dimension) for f in list_factor_numerators(factor)
            ]
            products, partial_products = [], products
            for f in (p * q for p in partial_products for q in numerators):
                charge_memory(4 * (len(f.terms) + 3), f.bits // 4)
                products.append(f)
        return products


def parse_linear_model(data: JsonObject) -> FiniteModel:
    return CoefficientModel(data) if "space" in data else parse_model(data, "problem")


def parse_target(data: JsonObject, raw_target: object) -> tuple[FiniteModel, Row, str]:
    """Return the model, the target by row of the model, and its text."""
    if "space" in data:
        require(raw_target is not None, "claim.target", "expected an object")
        coefficients = CoefficientModel(data, raw_target)
        return coefficients, coefficients.target, coefficients.target_text
    model = parse_model(data, "problem")
    target = parse_row(raw_target, "claim.target", len(model.rows), allow_negative=True)
    return model, target, "θ" if raw_target == model.parameters else format_row(target)


def parse_support(model: FiniteModel, raw_prior: object) -> tuple[list[bool], str]:
    """Return the mask of the outcomes with P_π(x) > 0, and the text of the prior π."""
    path = "claim.prior"
    if not isinstance(model, CoefficientModel):
        prior = parse_distribution(raw_prior, path, len(model.rows))
        return [any(compress(c, prior.numerators)) for c in model.columns], format_row(prior)
    if raw_prior == "density":  # The zeros of a non-zero polynomial are a null set.
        return list(map(any, model.columns)), "any prior with a density component"
    raw_points, raw_weights = parse_fields(raw_prior, path, "points", "weights")
    entries = parse_list(raw_points, f"{path}.points")
    prior = parse_distribution(raw_weights, f"{path}.weights", len(entries))
    points = [model.source.parse_parameter(entry, f"{path}.points") for entry in entries]
    mask = [False] * len(model.outcomes)
    for point in compress(points, prior.numerators):
        pairs = zip(mask, model.source.likelihood.evaluate(point).numerators, strict=True)
        mask = [is_possible or p > 0 for is_possible, p in pairs]
    return (
        mask,
        f"the weights {format_row(prior)} at the points {format_items(points, format_point)}",
    )


# ==================================================================================================
# claims/null_sets.py
# Claims "absolute_continuity" and "agreement": statements about the support of P_π or P_Θ.


@register_claim("absolute_continuity")
@register_polynomial_claim("absolute_continuity")
def check_absolute_continuity(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    _, raw_prior, raw_outcomes = parse_fields(claim, "claim", "kind", "prior", "null_outcomes")
    parse_fields(witness, "witness")
    model = parse_linear_model(data)
    support_mask, prior = parse_support(model, raw_prior)
    outcomes = [x for x in model.support if not support_mask[x]]
    check_indices(raw_outcomes, "claim.null_outcomes", outcomes)
    setting = f"{model.description}, and π = {prior}"
    if not outcomes:
        return f"{setting}, P_θ ≪ P_π holds for every θ."
    thetas = "some θ"
    if "space" not in data:
        indices = [t for t, (row, _) in enumerate(model.rows) if any(row[x] for x in outcomes)]
        thetas = f"exactly the θ in {format_labels(quote_labels(model.parameters), indices)}"
    return (
        f"{setting}, P_θ ≪ P_π fails for {thetas}. The outcomes that are possible but P_π-null are "
        f"{format_labels(quote_labels(model.outcomes), outcomes)}."
    )


class LabeledRules(DecisionProblem):
    """Rules whose actions are indices of labels, without a loss."""

    def __init__(self, outcome_count: int, actions: list[str]) -> None:
        super().__init__("", outcome_count, is_squared_error=False)
        self.action_labels = quote_labels(actions)

    def parse_action(self, data: object, path: str) -> Ratio:
        return parse_index(data, path, 0, len(self.action_labels) - 1), 1

    def format_action(self, action: Ratio) -> str:
        return self.action_labels[action[0]]


def are_mixtures_equal(a: Mixture, b: Mixture) -> bool:
    differences: dict[Ratio, list[Ratio]] = {}
    for sign, (actions, (numerators, denominator)) in (1, a), (-1, b):
        for action, p in zip(actions, numerators, strict=True):
            differences.setdefault(action, []).append((sign * p, denominator))
    return a == b or not any(compare_sums(terms, []) for terms in differences.values())


@register_claim("agreement")
@register_polynomial_claim("agreement")
def check_agreement(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "actions", "a", "b", "prior", "equal")
    parse_fields(witness, "witness")
    model = parse_linear_model(data)
    rules = LabeledRules(len(model.outcomes), parse_strings(claim["actions"], "claim.actions"))
    a, b = rules.parse_rule(claim["a"], "claim.a"), rules.parse_rule(claim["b"], "claim.b")
    support, setting, measure = model.support, model.description, "P_Θ"
    if claim["prior"] is not None:
        support_mask, prior = parse_support(model, claim["prior"])
        support = list(compress(range(len(a)), support_mask))
        setting, measure = f"{setting}, and π = {prior}", "P_π"
    charge_work(100 * len(support))
    outcome = next((x for x in support if not are_mixtures_equal(a[x], b[x])), None)
    subject = f"{setting}, the rules {rules.format_rule(a)} and {rules.format_rule(b)} are"
    if parse_choice(claim["equal"], "claim.equal", outcome is None) or outcome is None:
        return f"{subject} equal a.s. {measure}."
    label = quote_labels(model.outcomes)[outcome]
    return f"{subject} not equal a.s. {measure}: they differ at the outcome {label}."


# ==================================================================================================
# claims/p_value.py
# Bounds on the unconditional p-value of a 2×2 table.


MAX_TABLE_COUNT = 10_000
TEST_NAMES = {  # by the value of problem.statistic
    "pooled": "Barnard's test with a pooled variance",
    "unpooled": "Barnard's test with an unpooled variance",
    "fisher": "Boschloo's test",
}
TEST_RELATIONS = {"two-sided": "≠", "less": "<", "greater": ">"}


class TwoSampleTest:
    """Orders the outcomes (x0, x1) of Bin(n0, θ0) × Bin(n1, θ1), by visiting every one."""

    def __init__(self, n0: int, n1: int, statistic: str) -> None:
        self.n0, self.n1, self.statistic = n0, n1, statistic
        self.rows = [compute_pascal_row(n) for n in (n0, n1, n0 + n1)]

    def compute_scores(self, total: int, side: str) -> list[tuple[int, int, int, int]]:
        """For each outcome with this total: x0, its arrangements, and its score as a ratio.

        A lower score is more extreme. A zero denominator stands for an infinite score.
        """
        n0, n1, scores, tail = self.n0, self.n1, [], 0
        successes = range(max(total - n1, 0), min(total, n0) + 1)
        charge_steps(2 * len(successes))
        charge_work(len(successes), n0, n1)
        for x0 in reversed(successes) if side == "greater" else successes:
            x1 = total - x0
            count = self.rows[0][x0] * self.rows[1][x1]
            tail += count
            difference = x0 * n1 - x1 * n0
            sign = {"less": difference, "greater": -difference}.get(side, -abs(difference))
            variance = total * (n0 + n1 - total)  # Constant factors do not change the order.
            if self.statistic == "unpooled":
                variance = x0 * (n0 - x0) * n1**3 + x1 * (n1 - x1) * n0**3
            score = sign * abs(difference), variance if difference else 1
            if self.statistic == "fisher":
                score = tail, self.rows[2][total]
            scores.append((x0, count, *score))
        return scores

    def build_tail_function(self, x0: int, x1: int, side: str) -> ExpectationFunction:
        """Return the probability under θ0 = θ1 of a score at most that of (`x0`, `x1`)."""
        p, q = next(score[2:] for score in self.compute_scores(x0 + x1, side) if score[0] == x0)

        def is_at_most(a: int, b: int) -> bool:
            return a * q <= p * b if b or q else a < 0 or p > 0

        n, counts = self.n0 + self.n1, []
        for total in range(n + 1):
            scores = self.compute_scores(total, side)
            charge_work(2 * len(scores), q.bit_length(), q.bit_length() + n)
            counts.append(sum(count for _, count, a, b in scores if is_at_most(a, b)))
        charge_divisions(3 * n, 2 * n, n)
        denominator = math.lcm(*self.rows[2])
        values = [c * (denominator // size) for c, size in zip(counts, self.rows[2], strict=True)]
        one = MultiPolynomial.from_constant(1, 1)
        cell = Cell(1, [HalfSpace((ONE,), ZERO), HalfSpace((-ONE,), ONE)])
        piece = ExpectationPiece(cell, [ExpectationTerm(one, Row(values, denominator))], one)
        likelihood = parse_polynomial_likelihood([{"kind": "binomial", "n": n}], "problem.table")
        return ExpectationFunction(likelihood, [piece])


@register_claim("p_value")
def check_p_value(problem: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """Check a point and an upper bound for each tail. Boschloo's two-sided test has two tails."""
    table, raw_statistic, raw_side = parse_fields(
        problem, "problem", "table", "statistic", "alternative"
    )
    statistic = parse_choice(raw_statistic, "problem.statistic", *TEST_NAMES)
    alternative = parse_choice(raw_side, "problem.alternative", *TEST_RELATIONS)
    x0, x1, failures0, failures1 = (
        parse_index(count, f"problem.table[{i}][{j}]", 0, MAX_TABLE_COUNT)
        for i, row in enumerate(parse_list(table, "problem.table", 2))
        for j, count in enumerate(parse_list(row, f"problem.table[{i}]", 2))
    )
    _, raw_lower, raw_upper = parse_fields(claim, "claim", "kind", "lower", "upper")
    lower, upper = (
        parse_fraction(raw_lower, "claim.lower"),
        parse_fraction(raw_upper, "claim.upper"),
    )
    is_doubled = statistic == "fisher" and alternative == "two-sided"
    sides = ["less", "greater"] if is_doubled else [alternative]
    (raw_tails,) = parse_fields(witness, "witness", "tails")
    entries = parse_list(raw_tails, "witness.tails", len(sides))
    paths = [f"witness.tails[{i}]" for i in range(len(sides))]
    tails = [
        parse_fields(e, path, "point", "upper", "proof")
        for e, path in zip(entries, paths, strict=True)
    ]
    test, bounds = TwoSampleTest(x0 + failures0, x1 + failures1, statistic), list[Fraction]()
    for side, (raw_point, raw_bound, proof), path in zip(sides, tails, paths, strict=True):
        point = parse_fraction(raw_point, f"{path}.point")
        bounds.append(parse_fraction(raw_bound, f"{path}.upper"))
        function = test.build_tail_function(x0, x1, side)
        value = min(len(sides) * function.evaluate((point,), f"{path}.point"), 1)
        require(value >= lower, f"{path}.point", "the probability there is below claim.lower")
        require_upper_bound(function, bounds[-1], proof, f"{path}.proof")
    is_bounded = min(len(sides) * min(bounds), ONE) <= upper
    require(is_bounded, "claim.upper", "it is below the bound of the witness")
    low, high = format_fractions(lower), format_fractions(upper)
    return (
        f"For {x0} successes in Bin({test.n0}, θ₀) and {x1} in Bin({test.n1}, θ₁), the p-value of "
        f"{TEST_NAMES[statistic]}, for θ₀ = θ₁ against θ₀ {TEST_RELATIONS[alternative]} θ₁, is "
        + (f"{low}." if lower == upper else f"at least {low} and at most {high}.")
    )


# ==================================================================================================
# claims/polynomial_dominance.py
# Claim "dominance" on a polytope: each sign has a witness point, or a proof that it has none.


def check_worse_somewhere(
    problem: PolynomialProblem, a: Rule, b: Rule, data: object, path: str
) -> bool:
    """Return whether `a` has a larger risk than `b` at some θ, as `data` proves either way."""
    if isinstance(data, dict) and "point" in data:
        point = problem.parse_parameter(parse_fields(data, path, "point")[0], f"{path}.point")
        risk_a, risk_b = risks = [problem.compute_risk(point, rule) for rule in (a, b)]
        charge_fractions(1, risks)
        require(risk_a > risk_b, f"{path}.point", "the risks are not in that order at this point")
        return True
    (proof,) = parse_fields(data, path, "nowhere")
    require_upper_bound(problem.build_risk_difference(a, b), ZERO, proof, f"{path}.nowhere")
    return False


@register_polynomial_claim("dominance")
def check_polynomial_dominance(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "a", "b", "relation")
    better, worse = parse_fields(witness, "witness", "better", "worse")
    problem = PolynomialProblem(data)
    a, b = problem.parse_rule(claim["a"], "claim.a"), problem.parse_rule(claim["b"], "claim.b")
    is_better = check_worse_somewhere(problem, b, a, better, "witness.better")
    is_worse = check_worse_somewhere(problem, a, b, worse, "witness.worse")
    return state_relation(problem, a, b, claim, is_better, is_worse)


# ==================================================================================================
# perturbations.py
# The first-order change h(θ)·z of the risk when a rule on a polytope is perturbed by z.
#
# The loss is linear in the probabilities of the actions, and convex in a real action. So a rule
# that
# is nowhere worse has h·z ≤ 0 on Θ, and also in the leading term along any curve in Θ.


SparseVector = dict[int, Fraction]


class Variable(NamedTuple):
    """The probability that moves to an action, or a displacement of a real action."""

    outcome: int
    action_or_axis: int
    sign: int
    is_nonnegative: bool


def compute_sparse_product(a: SparseVector, b: SparseVector) -> Fraction:
    total = ZERO
    charge_steps(1 + len(b) // 10)
    for index in a.keys() & b.keys():
        charge_fractions(1, (a[index], b[index], total))
        total += a[index] * b[index]
    return total


class Subspace:
    """A linear subspace that contains every z whose risk is nowhere worse."""

    def __init__(self, dimension: int) -> None:
        self.basis: list[SparseVector] = [{index: ONE} for index in range(dimension)]

    def is_orthogonal(self, functional: SparseVector) -> bool:
        return not any(compute_sparse_product(functional, vector) for vector in self.basis)

    def restrict(self, functional: SparseVector) -> None:
        """Impose `functional`·z = 0, by Gaussian elimination."""
        values = [compute_sparse_product(functional, vector) for vector in self.basis]
        if (index := next((i for i, value in enumerate(values) if value), None)) is None:
            return
        pivot, pivot_value = self.basis.pop(index), values.pop(index)
        for vector, value in zip(self.basis, values, strict=True):
            for key, entry in pivot.items() if value else ():
                charge_fractions(1, (entry, value, pivot_value, vector.get(key, ZERO)))
                vector[key] = vector.get(key, ZERO) - entry * value / pivot_value
                if not vector[key]:
                    del vector[key]


class Parametrization:
    """θ as a polynomial in other variables: a curve in s, or a chart of a cell."""

    def __init__(self, coordinates: Sequence[MultiPolynomial]) -> None:
        self.coordinates = coordinates
        self.one = MultiPolynomial.from_constant(coordinates[0].dimension, 1)
        self.powers = [[self.one] for _ in coordinates]

    def get_power(self, axis: int, exponent: int) -> MultiPolynomial:
        powers = self.powers[axis]
        while len(powers) <= exponent:
            powers.append(powers[-1] * self.coordinates[axis])
            charge_memory(len(powers[-1].terms), powers[-1].bits)
        return powers[exponent]

    def compose(self, polynomial: MultiPolynomial, offset: int = 0) -> MultiPolynomial:
        """Substitute the coordinates from `offset` on into `polynomial`."""
        terms = []
        for exponents, coefficient in polynomial.terms.items():
            term = self.one * coefficient
            for axis, exponent in enumerate(exponents, offset):
                term = term * self.get_power(axis, exponent) if exponent else term
            terms.append(term)
        return sum_multipolynomials(self.one.dimension, terms) * Fraction(1, polynomial.denominator)

    def compose_likelihood(self, problem: PolynomialProblem) -> list[MultiPolynomial]:
        """Return the numerator of the probability of each outcome."""
        masses, likelihood = [self.one], problem.likelihood
        for factor, offset in zip(likelihood.factors, likelihood.offsets, strict=True):
            if isinstance(factor, BinomialFactor):
                failures = Parametrization([1 - self.coordinates[offset]])
                row = [
                    self.get_power(offset, x) * failures.get_power(0, factor.n - x) * count
                    for x, count in enumerate(factor.pascal_row)
                ]
            else:
                row = [self.compose(numerator, offset) for numerator in factor.numerators]
            charge_memory(len(masses) * sum(len(p.terms) for p in row), max(p.bits for p in row))
            masses = [mass * p for mass, p in product(masses, row)]
        return masses

    def compute_leading_term(self, polynomial: MultiPolynomial) -> tuple[Exponents, Fraction]:
        """Return the lowest power of s in `polynomial` with its coefficient, which may be 0."""
        series = self.compose(polynomial)
        power = min(series.terms, default=(0,))
        return power, get_coefficient(series, power)

    def is_in_cell(self, cell: Cell) -> bool:
        """Return whether a curve is in `cell` for all sufficiently small s > 0."""
        for coefficients, constant, is_strict in cell.half_spaces:
            terms = (x * c for x, c in zip(self.coordinates, coefficients, strict=True))
            values = sum(terms, self.one * constant).terms
            if values[min(values)] < 0 if values else is_strict:
                return False
        return True


def get_coefficient(polynomial: MultiPolynomial, exponents: Exponents) -> Fraction:
    charge_divisions(1, polynomial.bits, polynomial.bits)
    return Fraction(polynomial.terms.get(exponents, 0), polynomial.denominator)


def generate_parametrizations(cell: Cell) -> Iterator[Parametrization]:
    axes = [MultiPolynomial.from_variable(cell.dimension, axis) for axis in range(cell.dimension)]
    for chart in cell.charts:
        yield Parametrization([compose_with_chart(axis, chart) for axis in axes])


def tabulate_loss_pieces(problem: PolynomialProblem) -> Iterator[LossPiece]:
    """Yield pieces with the loss of each of finitely many actions, and no weight."""
    loss, estimates = problem.loss, problem.estimates
    for piece in problem.pieces:
        cell, targets, scale, weight, divisor = piece
        one = MultiPolynomial.from_constant(cell.dimension, 1)
        if not loss:
            yield piece
            continue
        errors = [
            [scale * a - g for a, g in zip(action, targets, strict=True)] for action in estimates
        ]
        if loss.is_squared:
            losses = [
                weight * sum_multipolynomials(cell.dimension, (e * e for e in row))
                for row in errors
            ]
            yield LossPiece(cell, losses, divisor * scale * scale, one, one)
            continue
        (under, over), total = loss.slopes
        for part, _ in piece.split_at_thresholds(sorted(action[0] for action in estimates)):
            point = part.interior_point
            losses = [weight * e * (over if e.evaluate(point) > 0 else -under) for (e,) in errors]
            yield LossPiece(part, losses, divisor * scale * total, one, one)


class Linearization:
    """The variables of z for `rule`, and the `subspace` to which z has been confined."""

    def __init__(self, problem: PolynomialProblem, rule: Rule) -> None:
        self.problem, self.is_table = problem, bool(problem.action_labels)
        self.supports = [
            sorted({a for (a, _), p in zip(actions, row.numerators, strict=True) if p})
            for actions, row in rule
        ]
        is_valid = self.is_table or all(len(support) == 1 for support in self.supports)
        require(is_valid, "claim.rule", "expected a non-randomised rule")
        self.pieces = list(tabulate_loss_pieces(problem)) if self.is_table else problem.pieces
        charge_steps(5 * problem.outcome_count * len(self.pieces[0].numerators))
        self.variables = list(self.generate_variables())
        self.subspace = Subspace(len(self.variables))

    def generate_variables(self) -> Iterator[Variable]:
        low, high, _ = self.problem.action_bounds
        for outcome, (base, *others) in enumerate(self.supports):
            if self.is_table:
                actions = (a for a in range(len(self.problem.action_labels)) if a != base)
                yield from (Variable(outcome, a, 1, a not in others) for a in actions)
                continue
            for axis, action in enumerate(self.problem.estimates[base]):
                signs = [sign for sign, bound in ((1, high), (-1, low)) if action != bound]
                if self.problem.is_squared_error and len(signs) == 2:
                    yield Variable(outcome, axis, 1, False)
                else:
                    yield from (Variable(outcome, axis, sign, True) for sign in signs)

    def find_pending_outcomes(self) -> set[int]:
        """Return the outcomes at which a rule that is nowhere worse may still differ."""
        charge_steps(sum(map(len, self.subspace.basis)) // 5)
        return {self.variables[j].outcome for vector in self.subspace.basis for j in vector}

    def expand_gradient(
        self, piece: LossPiece, theta: Parametrization
    ) -> dict[Exponents, SparseVector]:
        """Return the numerator of h for finitely many actions, by monomial."""
        masses, losses = (
            theta.compose_likelihood(self.problem),
            list(map(theta.compose, piece.numerators)),
        )
        gradient: dict[Exponents, SparseVector] = defaultdict(dict)
        for j, (outcome, action, _, _) in enumerate(self.variables):
            series = masses[outcome] * (losses[action] - losses[self.supports[outcome][0]])
            charge_memory(2 * len(series.terms), series.bits)
            for exponents in series.terms:
                gradient[exponents][j] = get_coefficient(series, exponents)
        return gradient

    def compute_leading_gradient(
        self, curve: Parametrization, path: str
    ) -> tuple[SparseVector, set[int]]:
        """Return a term of h along `curve` whose product with z cannot be positive.

        With real actions, also return the pending outcomes whose probabilities have that order.
        """
        piece = next((piece for piece in self.pieces if curve.is_in_cell(piece.cell)), None)
        if piece is None:
            raise CertificateError(f"{path}: the curve is not in the parameter space")
        factors = (
            piece.weight,
            piece.weight_denominator,
            piece.denominator,
            self.problem.likelihood.denominator,
        )
        (_, weight), (_, a), (power, scale), (_, b) = map(curve.compute_leading_term, factors)
        require(min(weight, a, scale, b) > 0, path, "the weight or a denominator is 0 on the curve")
        if self.is_table:
            terms = (vector for _, vector in sorted(self.expand_gradient(piece, curve).items()))
            term = next((vector for vector in terms if not self.subspace.is_orthogonal(vector)), {})
            charge_fractions(2, [*term.values(), scale, b])
            return {j: value / (scale * b) for j, value in term.items()}, set()
        targets = list(map(curve.compose, piece.numerators))
        is_bounded = all(min(target.terms, default=power) >= power for target in targets)
        require(is_bounded, path, "the target has no finite limit on the curve")
        limits = [get_coefficient(target, power) / scale for target in targets]
        series, pending = curve.compose_likelihood(self.problem), self.find_pending_outcomes()
        order = min((exponents for x in pending for exponents in series[x].terms), default=(0,))
        masses = {x: get_coefficient(series[x], order) for x in pending if order in series[x].terms}
        gradient = {}
        for j, (outcome, axis, sign, _) in enumerate(self.variables):
            if outcome in masses:
                action = self.problem.estimates[self.supports[outcome][0]][axis]
                charge_fractions(2, (masses[outcome], action, limits[axis], weight, a, b))
                slope = self.compute_slope(sign * (action - limits[axis]), sign)
                gradient[j] = masses[outcome] * slope * weight / (a * b)
        return gradient, set(masses)

    def compute_slope(self, error: Fraction, sign: int) -> Fraction:
        """Return the derivative of the loss in the direction `sign`, halved for squared error."""
        assert self.problem.loss
        if self.problem.loss.is_squared:
            return error
        slopes, total = self.problem.loss.slopes
        toward, away = slopes[::sign]
        return Fraction(away if error >= 0 else -toward, total)

    def fix_variables(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.subspace.restrict({index: ONE})

    def impose_equalities(self, atoms: list[tuple[SparseVector, set[int]]]) -> None:
        """Restrict z, given that its product with the gradient of each of `atoms` is 0."""
        charge_steps(len(self.variables))
        if self.problem.is_squared_error:  # The term in z² is positive at each reached outcome.
            reached = {outcome for _, outcomes in atoms for outcome in outcomes}
            self.fix_variables(j for j, v in enumerate(self.variables) if v.outcome in reached)
            return
        for gradient, _ in atoms:
            self.subspace.restrict(gradient)
        if not self.is_table:  # An action moves to one side only, so equal displacements are 0.
            pairs = (
                j
                for j, v in enumerate(self.variables[1:])
                if v.outcome == self.variables[j].outcome
            )
            self.fix_variables(
                [j for j in pairs if self.subspace.is_orthogonal({j: ONE, j + 1: -ONE})]
            )

    def is_risk_determined(self) -> bool:
        """Return whether every z in `subspace` leaves the risk unchanged on all of Θ."""
        pending = self.find_pending_outcomes()
        for piece in self.pieces if pending else ():
            for chart in generate_parametrizations(piece.cell):
                if self.is_table:
                    if not all(
                        map(
                            self.subspace.is_orthogonal, self.expand_gradient(piece, chart).values()
                        )
                    ):
                        return False
                elif chart.compose(piece.weight) and any(
                    map(chart.compose_likelihood(self.problem).__getitem__, pending)
                ):
                    return False
        return True


# ==================================================================================================
# claims/polynomial_admissibility.py
# Claim "admissibility" on a polytope: a dominating rule, a density, or a stepwise proof.


def parse_curve(data: object, path: str, dimension: int) -> Parametrization:
    """Parse the coefficient of each power of s in θ(s)."""
    points = [
        parse_point(entry, f"{path}[{i}]", dimension)
        for i, entry in enumerate(parse_list(data, path))
    ]
    coordinates = [
        sum_multipolynomials(
            1, (MultiPolynomial(1, {(i,): 1}) * point[axis] for i, point in enumerate(points))
        )
        for axis in range(dimension)
    ]
    return Parametrization(coordinates)


def parse_positive_fraction(data: object, path: str) -> Fraction:
    value = parse_fraction(data, path)
    require(value > 0, path, "expected a positive number")
    return value


def check_step(linearization: Linearization, data: object, path: str) -> None:
    """Check that Σ weight·gradient − Σ multiplier·variable is 0 on the subspace.

    No term of that sum is positive at a z that is nowhere worse, so each term is 0.
    """
    curves, weights, multipliers = parse_fields(data, path, "curves", "weights", "multipliers")
    curves = parse_list(curves, f"{path}.curves")
    weights = parse_list(weights, f"{path}.weights", len(curves))
    terms: list[tuple[Fraction, SparseVector]] = []
    atoms, indices, variables = [], [], linearization.variables
    for i, (raw_curve, weight) in enumerate(zip(curves, weights, strict=True)):
        curve = parse_curve(raw_curve, f"{path}.curves[{i}]", linearization.problem.dimension)
        atoms.append(linearization.compute_leading_gradient(curve, f"{path}.curves[{i}]"))
        terms.append((parse_positive_fraction(weight, f"{path}.weights[{i}]"), atoms[-1][0]))
    for i, (index, multiplier) in enumerate(
        zip(*parse_pairs(multipliers, f"{path}.multipliers"), strict=True)
    ):
        entry_path = f"{path}.multipliers[{i}]"
        indices.append(parse_index(index, entry_path, 0, len(variables) - 1))
        require(variables[indices[-1]].is_nonnegative, entry_path, "this variable can be negative")
        terms.append((parse_positive_fraction(multiplier, entry_path), {indices[-1]: Fraction(-1)}))
    total: SparseVector = {}
    for factor, vector in terms:
        for j, value in vector.items():
            charge_fractions(1, (factor, value, total.get(j, ZERO)))
            total[j] = total.get(j, ZERO) + factor * value
    require(
        linearization.subspace.is_orthogonal(total), path, "the rule is not Bayes for this prior"
    )
    linearization.fix_variables(indices)
    linearization.impose_equalities(atoms)


def check_stepwise_proof(problem: PolynomialProblem, rule: Rule, steps: object) -> None:
    linearization = Linearization(problem, rule)
    for i, step in enumerate(parse_list(steps, "witness.steps")):
        check_step(linearization, step, f"witness.steps[{i}]")
    message = "the steps leave a competing rule with a different risk"
    require(linearization.is_risk_determined(), "witness.steps", message)


def is_bayes_at_outcome(joint: JointLoss, x: int, actions: list[int], allows_ties: bool) -> bool:
    """Return whether `actions` are optimal at `x`, and unless `allows_ties`, no other is."""
    problem, (low, high, _) = joint.problem, joint.problem.action_bounds
    if problem.action_labels:
        indices = range(len(problem.action_labels))
        risks = [
            require_finite_integral(
                joint.compute_risk(x, problem.estimates[a])
                if problem.loss
                else joint.combine_pieces(x, {a: ONE})
            )
            for a in indices
        ]
        charge_fractions(2, risks)
        min_risk = min(risks)
        return all(risks[a] == min_risk for a in actions) and (
            allows_ties or risks.count(min_risk) == 1
        )
    require(problem.is_squared_error, "problem.loss", "expected squared error or finite actions")
    if not require_finite_integral(joint.combine_pieces(x, {0: ONE})):
        return allows_ties
    pairs = (pair for a in actions for pair in enumerate(problem.estimates[a]))
    slopes = ((joint.compute_derivative(x, axis, value), value) for axis, value in pairs)
    return all(not slope or value == (low if slope > 0 else high) for slope, value in slopes)


def check_density(problem: PolynomialProblem, rule: Rule, space: object, kernels: object) -> None:
    """Check that `rule` is Bayes for a density that is positive inside Θ.

    A rule that is nowhere worse is then Bayes too, and has the same risk almost everywhere. That
    means everywhere if each piece has an interior. Otherwise the Bayes rule must be unique.
    """
    path, one = "witness.density", [[[0] * problem.dimension, "1"]]
    data = {"weight": "1", "kernels": kernels, "cell": space, "polynomial": one}
    density = PriorComponent(data, path, problem.space, None)
    require(not density.values, path, "expected no point mass")
    require_cover(problem.space, [density.support], path)
    interiors = (
        p.cell.intersect(h._replace(is_strict=True) for h in p.cell.half_spaces)
        for p in problem.pieces
    )
    joint, allows_ties = JointLoss(problem, [density]), not any(cell.is_empty for cell in interiors)
    for x, mixture in enumerate(rule):
        is_bayes = is_bayes_at_outcome(joint, x, [a for a, _ in mixture.actions], allows_ties)
        require(is_bayes, path, f"the rule is not Bayes at outcome {x}, or a tie is not allowed")


@register_polynomial_claim("admissibility")
def check_polynomial_admissibility(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "rule", "among", "admissible")
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_admissible = parse_choice(claim["admissible"], "claim.admissible", True, False)
    proof_key = "density" if "density" in witness else "steps"
    keys = [proof_key] if is_admissible else ["dominated_by", "better", "worse"]
    parse_fields(witness, "witness", *keys)
    problem, dominator = PolynomialProblem(data), None
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if "density" in keys:
        check_density(problem, rule, data["space"], witness["density"])
    elif is_admissible:
        check_stepwise_proof(problem, rule, witness["steps"])
    else:
        dominator = problem.parse_rule(witness["dominated_by"], "witness.dominated_by", among)
        for key, a, b, expected in (
            ("better", rule, dominator, True),
            ("worse", dominator, rule, False),
        ):
            actual = check_worse_somewhere(problem, a, b, witness[key], f"witness.{key}")
            require(actual == expected, f"witness.{key}", "the rule does not dominate")
    return state_admissibility(problem, rule, among, dominator)


# ==================================================================================================
# claims/polynomial_minimax.py
# Claim "minimax" on a polytope: the rule's risk is at most `value`, and no worst risk is below
# `lower`. With `regret`, the same holds for the risk minus the minimum loss.


@register_polynomial_claim("minimax")
def check_polynomial_minimax(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A rule's worst risk is at least its Bayes risk under any prior, and so at least the least."""
    parse_fields(claim, "claim", "kind", "rule", "among", "value", "lower", "regret", "priors")
    raw_prior, proof = parse_fields(witness, "witness", "prior", "proof")
    parse_choice(claim["priors"], "claim.priors", None)
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_regret = parse_choice(claim["regret"], "claim.regret", False, True)
    value, lower_bound = (parse_fraction(claim[key], f"claim.{key}") for key in ("value", "lower"))
    problem = PolynomialProblem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule", among)
    if raw_prior == "uniform":
        bayes_payoff = compute_uniform_bayes_risk(problem)
    elif isinstance(raw_prior, dict):
        bayes_payoff = compute_dirichlet_bayes_risk(problem, raw_prior)
    else:
        bayes_payoff = compute_atomic_bayes_payoff(problem, raw_prior, is_regret)
    measure, lower_text = "regret" if is_regret else "risk", format_fractions(lower_bound)
    is_proved = compare_sums(bayes_payoff, [lower_bound.as_integer_ratio()]) >= 0
    require(is_proved, "claim.lower", f"the prior's least average {measure} is below {lower_text}")
    require_upper_bound(problem.build_risk_function(rule, is_regret), value, proof, "witness.proof")
    subject = f"{problem.description}, the rule {problem.format_rule(rule)}"
    if value == lower_bound:
        optimality = "minimax for regret" if is_regret else "minimax"
        return (
            f"{subject} is {optimality} among {RULE_CLASSES[among]}. "
            f"Its worst {measure} is {lower_text}."
        )
    return (
        f"{subject} has a worst {measure} of at most {format_fractions(value)}. Among "
        f"{RULE_CLASSES[among]}, none has a worst {measure} below {lower_text}. The gap is "
        f"{format_fractions(value - lower_bound)}."
    )


def compute_atomic_bayes_payoff(problem: PolynomialProblem, data: object, is_regret: bool) -> Sum:
    """Return the least Bayes risk, or regret, of the prior given by pairs [point, probability]."""
    path = "witness.prior"
    raw_points, raw_weights = parse_pairs(data, path)
    prior = parse_distribution(raw_weights, path, len(raw_weights))
    points = [problem.parse_parameter(x, f"{path}[{i}][0]") for i, x in enumerate(raw_points)]
    _, risk = problem.solve_bayes(points, prior)
    if not is_regret:
        return risk
    min_losses = [[problem.compute_min_loss(point).as_integer_ratio()] for point in points]
    return risk + negate_sum(compute_weighted_sum(prior, min_losses))


def compute_dirichlet_bayes_risk(problem: PolynomialProblem, data: JsonObject) -> Sum:
    """Return the Bayes risk of Dirichlet(a, …, a), for Multinomial(n, θ) and the loss ‖a − θ‖².

    With k categories, the variances of the prior sum to (1 − 1/k)/(ka + 1), and the posterior
    retains ka/(ka + n) of that on average. A vector action is unbounded, so regret equals risk.
    """
    path, size, k = "witness.prior", problem.dimension, problem.dimension + 1
    a = parse_fraction(parse_fields(data, path, "dirichlet")[0], f"{path}.dirichlet")
    require(a > 0, f"{path}.dirichlet", "expected a positive number")
    (factor, *other_factors), (piece, *other_pieces) = problem.likelihood.factors, problem.pieces
    message = "a Dirichlet prior needs Multinomial(n, θ) on the simplex and the loss ‖a − θ‖²"
    n = (find_multinomial_size(factor) or 0) if isinstance(factor, GeneralFactor) else 0
    require(n and problem.is_squared_error and not (other_factors or other_pieces), path, message)
    for vertex in range(k):
        point = tuple(ONE if axis == vertex else ZERO for axis in range(size))
        require(problem.space.is_limit_point(point), path, message)
    thetas = [MultiPolynomial.from_variable(size, axis) for axis in range(size)]
    thetas.append(1 - sum_multipolynomials(size, thetas))
    has_target = list(piece.numerators) == [theta * piece.denominator for theta in thetas]
    require(has_target and piece.weight == piece.weight_denominator, path, message)
    charge_fractions(8, [a])
    return [(size * a / ((k * a + 1) * (k * a + n))).as_integer_ratio()]


def compute_uniform_bayes_risk(problem: PolynomialProblem) -> Sum:
    """Return the Bayes risk of the uniform prior, for Bin(n, θ) and c·(a − θ)²/(θ(1 − θ)).

    The posterior loss at x is least at a = x/n, where it contributes c/(n(n + 1)). The minimum
    loss is 0, so the regret is the same.
    """
    (factor, *other_factors), (piece, *other_pieces) = problem.likelihood.factors, problem.pieces
    message = "the uniform prior needs Bin(n, θ) on [0, 1] and the loss c·(a − θ)²/(θ(1 − θ))"
    n = factor.n if isinstance(factor, BinomialFactor) and not other_factors else 0
    require(n > 0 and problem.is_squared_error and not other_pieces, "witness.prior", message)
    for endpoint in (ZERO, ONE):
        is_action = problem.action_bounds.contains_action(endpoint)
        require(is_action and problem.space.is_limit_point((endpoint,)), "witness.prior", message)
    theta, midpoint = MultiPolynomial.from_variable(1, 0), (ONE / 2,)
    multiple = problem.evaluate_loss_piece(midpoint)[1] / 4
    has_target = list(piece.numerators) == [theta * piece.denominator]
    has_weight = piece.weight * (theta - theta * theta) == piece.weight_denominator * multiple
    require(has_target and has_weight, "witness.prior", message)
    return [(multiple / n).as_integer_ratio()]


# ==================================================================================================
# polyhedra.py
# Polyhedral cones, by the double description method (Fukuda and Prodon 1996).


class RayCone(NamedTuple):
    """A cone in the non-negative orthant, with the constraints that are active at each ray."""

    rays: list[list[int]]  # the extreme rays, with coprime entries
    active_masks: list[int]
    constraint_count: int
    bits: int  # a bound on the entries of `rays`


def build_orthant(dimension: int) -> RayCone:
    check_memory(dimension**2)
    charge_work(2 * dimension**2)
    rays = [[int(i == j) for j in range(dimension)] for i in range(dimension)]
    return RayCone(rays, [2**dimension - 1 - 2**i for i in range(dimension)], dimension, 1)


def intersect_cone(cone: RayCone, normal: Vector, *, is_strict: bool = False) -> RayCone:
    """Return the part of `cone` where `normal`·x ≥ 0; if `is_strict`, the closure of > 0."""
    rays, masks, constraint_count, bits = cone
    values = multiply_vectors(rays, normal, bits)
    positives = [i for i, value in enumerate(values) if value > 0]
    negatives = [j for j, value in enumerate(values) if value < 0]
    charge_steps(5 + len(rays) // 2 + len(positives) * len(negatives) // 5)
    if is_strict and not positives:
        return RayCone([], [], constraint_count, bits)
    if not negatives:
        return cone
    new_bit = 1 << constraint_count
    new_rays = [ray for ray, value in zip(rays, values, strict=True) if value >= 0]
    new_masks = [m if v else m | new_bit for m, v in zip(masks, values, strict=True) if v >= 0]
    for i in positives:
        for j in negatives:
            # Two rays are adjacent exactly if no third has all their common active constraints.
            if (common := masks[i] & masks[j]).bit_count() < len(normal) - 2:
                continue
            charge_work(2 * len(masks), constraint_count)
            if sum(mask & common == common for mask in masks) == 2:
                value_bits = measure_bits((values[i], values[j]))
                charge_work(2 * len(normal) + 50, bits, value_bits)
                check_memory(len(new_rays) * len(normal), bits + value_bits)
                pairs = zip(rays[i], rays[j], strict=True)
                new_rays.append(reduce_vector([v * values[i] - u * values[j] for u, v in pairs]))
                new_masks.append(common | new_bit)
    bits = max(map(max, new_rays), default=0).bit_length()
    return RayCone(new_rays, new_masks, constraint_count + 1, bits)


# ==================================================================================================
# claims/risk_set.py
# Claim "risk_set": the vertices of the polytope of the risks of all rules.
#
# The polytope is the sum over outcomes of the hulls of the terms P_θ(x)·L(θ, a). A choice of one
# term
# at each outcome gives a vertex exactly if some direction has each as its only minimiser there. The
# vertex is admissible exactly if that direction can be non-negative.


Choice = tuple[int, ...]  # by outcome, the index of a term


class RiskTerms:
    """The distinct terms at each outcome, as numerators over one denominator for each θ."""

    def __init__(self, problem: TableProblem) -> None:
        self.problem, self.bits = problem, problem.model.bits + problem.loss_bits
        cell_count = problem.outcome_count * problem.parameter_count * len(problem.action_labels)
        charge_memory(3 * cell_count, self.bits)
        charge_work(2 * cell_count, problem.model.bits, problem.loss_bits)
        loss_columns = list(zip(*(row.numerators for row in problem.losses), strict=True))
        self.indices: list[list[int]] = []  # by outcome and action
        self.points: list[list[Vector]] = []  # by outcome and index
        for column in problem.model.columns:
            terms = [list(map(mul, column, losses)) for losses in loss_columns]
            self.indices.append(assign_ranks(terms))
            term_by_index = dict(zip(self.indices[-1], terms, strict=True))
            self.points.append([term_by_index[i] for i in range(len(term_by_index))])

    def generate_vertices(self, axis: int) -> Iterator[Choice]:
        """Yield the vertices of the directions in the orthant with −(1, …, 1) in place of `axis`.

        These cones, with the orthant itself for `axis` = −1, cover all directions.
        """
        charge_work(sum(map(len, self.points)) * (self.problem.parameter_count + 20), self.bits)
        points = [
            [p if axis < 0 else [*p[:axis], -sum(p), *p[axis + 1 :]] for p in terms]
            for terms in self.points
        ]
        root = build_orthant(self.problem.parameter_count)
        stack = [(root, [0] * len(points), {x: list(range(len(p))) for x, p in enumerate(points)})]
        while stack:
            cone, choice, candidates = stack.pop()
            charge_steps(3 + len(choice) // 20)
            choice, open_sets = choice.copy(), {}
            for x, indices in candidates.items():
                indices = self.drop_dominated_terms(cone, points[x], indices)
                if len(indices) == 1:
                    choice[x] = indices[0]
                else:
                    open_sets[x] = indices
            if not open_sets:
                charge_memory(1 + len(choice) // 4)
                yield tuple(choice)
                continue
            indices = open_sets.pop(x := list(open_sets)[len(open_sets) // 2])
            for i in indices:
                subcone = cone
                for j in (j for j in indices if j != i):
                    normal = list(map(sub, points[x][j], points[x][i]))
                    subcone = intersect_cone(subcone, normal, is_strict=True)
                if subcone.rays:
                    stack.append((subcone, choice, {**open_sets, x: [i]}))

    def drop_dominated_terms(
        self, cone: RayCone, points: list[Vector], indices: list[int]
    ) -> list[int]:
        """Drop the terms that are nowhere in `cone` below the term with the least sum over rays."""
        if len(indices) == 1:
            return indices
        count = len(indices) * (len(cone.rays) + 2) * (len(points[0]) + 6)
        charge_work(count + 50, self.bits, cone.bits)
        values = [[sum(map(mul, ray, points[i])) for ray in cone.rays] for i in indices]
        best = min(values, key=sum)
        pairs = zip(indices, values, strict=True)
        return [i for i, row in pairs if row is best or min(map(sub, row, best)) < 0]

    def find_minimizer(self, direction: Row, path: str) -> Choice:
        """Return the choice that minimises the product of the risk with `direction`, if unique."""
        divisors = [row.denominator for row in self.problem.losses]
        factors, choice = self.problem.compute_column_factors(direction.numerators, divisors)[0], []
        for x, terms in enumerate(self.points):
            values = multiply_vectors(terms, factors, self.bits)
            require(values.count(min(values)) == 1, path, f"two terms tie at outcome {x}")
            choice.append(values.index(min(values)))
        return tuple(choice)


@register_claim("risk_set")
def check_risk_set(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "admissible", "others", "complete")
    is_complete = parse_choice(claim["complete"], "claim.complete", True, False)
    parse_fields(witness, "witness", *([] if is_complete else ["directions"]))
    problem = parse_finite_problem(data)
    if not isinstance(problem, TableProblem) or any(problem.infinite_actions):
        raise CertificateError("problem.loss: expected a table of finite losses")
    admissible_rules = parse_action_lists(problem, claim["admissible"], "claim.admissible")
    rules = admissible_rules + parse_action_lists(problem, claim["others"], "claim.others")
    terms, admissible_count = RiskTerms(problem), len(admissible_rules)
    choices = [tuple(map(list.__getitem__, terms.indices, rule)) for rule in rules]
    require(len(set(choices)) == len(choices), "claim", "two rules have the same risk")
    if is_complete:
        vertices = set(terms.generate_vertices(-1))
        message = f"expected one rule for each of {len(vertices):,} admissible vertices"
        require(vertices == set(choices[:admissible_count]), "claim.admissible", message)
        for axis in range(problem.parameter_count):
            vertices.update(terms.generate_vertices(axis))
        message = (
            f"expected one rule for each of {len(vertices) - admissible_count:,} other vertices"
        )
        require(vertices == set(choices), "claim.others", message)
    else:
        entries = parse_list(witness["directions"], "witness.directions", len(rules))
        for i, entry in enumerate(entries):
            path, is_signed = f"witness.directions[{i}]", i >= admissible_count
            direction = parse_row(entry, path, problem.parameter_count, allow_negative=is_signed)
            require(
                terms.find_minimizer(direction, path) == choices[i], path, "another rule is below"
            )

    def format_risk(actions: list[int]) -> str:
        risks = problem.compute_risks([Mixture([(a, 1)], POINT_MASS) for a in actions])
        return f"({format_items(risks, lambda risk: format_ratio(add_terms(risk)))})"

    quantifier = "exactly" if is_complete else "at least"
    verb, remainder = (
        ("are exactly", "the others") if is_complete else ("include", "further vertices")
    )
    admissible, others = (
        format_items(part, format_risk) for part in (admissible_rules, rules[admissible_count:])
    )
    return (
        f"{problem.description}, the number of vertices of the risk set is {quantifier} "
        f"{len(rules):,}. The admissible ones {verb} {{{admissible}}}, and {remainder} are "
        f"{{{others}}}."
    )


def parse_action_lists(problem: TableProblem, data: object, path: str) -> list[list[int]]:
    """Parse non-randomised rules, as lists of action indices."""
    rules, maximum = [], len(problem.action_labels) - 1
    for i, entry in enumerate(parse_list(data, path)):
        rule_path = f"{path}[{i}]"
        charge_work(10 * problem.outcome_count)
        actions = parse_list(entry, rule_path, problem.outcome_count)
        rules.append([parse_index(a, rule_path, 0, maximum) for a in actions])
    return rules


# ==================================================================================================
# claims/statistics.py
# Claims "sufficiency" and "completeness" of a statistic.


def parse_statistic(model: FiniteModel, data: object) -> tuple[list[list[int]], str]:
    """Return the blocks of outcomes that are not null, by increasing value, and their text."""
    path, outcome_count = "claim.statistic", len(model.outcomes)
    charge_steps(outcome_count)
    values = [
        parse_index(value, f"{path}[{x}]", 0, outcome_count - 1)
        for x, value in enumerate(parse_list(data, path, outcome_count))
    ]
    block_by_value: dict[int, list[int]] = {}
    for x in model.support:
        block_by_value.setdefault(values[x], []).append(x)
    blocks = [block_by_value[value] for value in sorted(block_by_value)]
    text = format_items(blocks, partial(format_labels, quote_labels(model.outcomes)))
    scope = "" if len(model.support) == outcome_count else " of the outcomes that are not null"
    return blocks, f"{model.description}, the statistic with the blocks {text}{scope}"


@register_claim("sufficiency")
@register_polynomial_claim("sufficiency")
def check_sufficiency(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """The classes of proportional likelihood are the minimal sufficient partition."""
    parse_fields(claim, "claim", "kind", "statistic", "sufficient", "minimal")
    parse_fields(witness, "witness")
    model = parse_linear_model(data)
    blocks, subject = parse_statistic(model, claim["statistic"])
    charge_memory(len(model.outcomes) * len(model.rows), model.bits)
    # Proportional columns have a positive ratio, since probabilities are not negative.
    class_ids = assign_ranks(list(map(reduce_vector, model.columns)))
    is_sufficient = all(class_ids[x] == class_ids[block[0]] for block in blocks for x in block)
    is_minimal = is_sufficient and len({class_ids[block[0]] for block in blocks}) == len(blocks)
    parse_choice(claim["sufficient"], "claim.sufficient", is_sufficient)
    if parse_choice(claim["minimal"], "claim.minimal", is_minimal):
        return f"{subject} is minimal sufficient."
    return f"{subject} is {'sufficient, but not minimal' if is_sufficient else 'not'} sufficient."


@register_claim("completeness")
@register_polynomial_claim("completeness")
def check_completeness(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A statistic is complete exactly if the columns of its likelihood are independent."""
    parse_fields(claim, "claim", "kind", "statistic", "complete")
    is_complete = parse_choice(claim["complete"], "claim.complete", True, False)
    parse_fields(witness, "witness", "modulus" if is_complete else "function")
    model = parse_linear_model(data)
    blocks, subject = parse_statistic(model, claim["statistic"])
    columns = sum_columns(model.columns, blocks, model.bits)
    if is_complete:
        require_independent(columns, witness["modulus"], model.bits)
        return f"{subject} is complete."
    path = "witness.function"
    values = parse_row(witness["function"], path, len(blocks), allow_negative=True).numerators
    means = multiply_vectors(list(zip(*columns, strict=True)), values, model.bits)
    require(any(values) and not any(means), path, "expected a non-zero function with mean 0")
    return f"{subject} is not complete: a function of it has mean 0 at every θ, and is not 0 a.s."


# ==================================================================================================
# claims/supporting_priors.py
# Claim "supporting_priors": the priors for which a rule is Bayes.


ActionChange = tuple[
    int, Ratio, Ratio
]  # an outcome, an action of the rule there, and another action


@register_claim("supporting_priors")
def check_prior_region(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "rule", "prior", "full_support", "vertices")
    has_full_support = parse_choice(claim["full_support"], "claim.full_support", True, False)
    parse_fields(witness, "witness", *([] if has_full_support else ["changes"]))
    problem = parse_finite_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if isinstance(problem, TableProblem) and any(problem.infinite_actions):
        is_supported = has_full_support and claim["vertices"] is None
        require(is_supported, "problem.loss", "this claim requires finite losses")
    subject = f"{problem.description}, the rule {problem.format_rule(rule)} is Bayes for"
    if not has_full_support:
        signs = compute_change_signs(problem, rule, witness["changes"])
        is_improvement = max(signs) < 0 if claim["prior"] is None else max(signs) <= 0 > min(signs)
        require(is_improvement, "witness.changes", "they do not lower the risk")
        if claim["prior"] is None:
            parse_choice(claim["vertices"], "claim.vertices", None)
            return f"{subject} no prior."
    prior = parse_distribution(claim["prior"], "claim.prior", problem.parameter_count)
    require(all(prior.numerators) == has_full_support, "claim.prior", "expected full support")
    require_bayes_rule(problem, rule, prior, "claim.prior")
    support = "which has full support" if has_full_support else "and for none of full support"
    statement = f"{subject} the prior {format_row(prior)}, {support}."
    if claim["vertices"] is None:
        return statement
    vertices = parse_table(claim["vertices"], "claim.vertices", None, problem.parameter_count)
    check_prior_vertices(problem, rule, vertices)
    return (
        f"{statement} The priors for which it is Bayes are the polytope whose vertices are exactly "
        f"{format_items(vertices, format_row)}."
    )


def require_bayes_rule(
    problem: FiniteProblem, rule: Rule, prior: Row, path: str
) -> list[ActionIndices | ActionInterval]:
    """Require `rule` to be Bayes for `prior`, and return the Bayes actions by outcome."""
    action_sets = list(problem.solve_bayes(prior, prior.numerators).optimal_actions)
    for x, (action_set, (actions, _)) in enumerate(zip(action_sets, rule, strict=True)):
        charge_steps(len(actions))
        is_bayes = all(map(action_set.contains_action, actions))
        require(is_bayes, path, f"the rule is not Bayes at outcome {x}")
    return action_sets


def compute_risk_changes(problem: FiniteProblem, change: ActionChange) -> list[Ratio]:
    """Return P_t(x)·(L(t, b) − L(t, a)) by t. It has mean ≥ 0 under a prior for which a is Bayes.

    Under squared error, 2a − b replaces a, which gives twice the derivative at a along b − a.
    """
    x, (a, a_denominator), (b, b_denominator) = change
    action_bits = measure_bits((a, a_denominator)) + measure_bits((b, b_denominator))
    loss_bits = problem.bound_loss_bits(action_bits)
    charge_steps(2 * problem.parameter_count)
    charge_work(3, action_bits, action_bits)
    charge_work(2 * problem.parameter_count, problem.model.bits, loss_bits)
    charge_memory(3 * problem.parameter_count, problem.model.bits + loss_bits)
    a, b, denominator = a * b_denominator, b * a_denominator, a_denominator * b_denominator
    actions, changes = [2 * a - b if problem.is_squared_error else a, b], []
    for t, row in enumerate(problem.model.rows):
        (old_loss, new_loss), q = problem.compute_losses(t, actions, denominator)
        changes.append((row.numerators[x] * (new_loss - old_loss), row.denominator * q))
    return changes


def compute_change_signs(problem: FiniteProblem, rule: Rule, data: object) -> list[int]:
    """Return the signs by t of a non-negative combination of changes (Farkas's lemma).

    If none is positive, a prior for which `rule` is Bayes has mass 0 where one is negative.
    """
    raw_weights, entries = parse_pairs(data, "witness.changes")
    weights, columns = parse_row(raw_weights, "witness.changes", len(entries)), []
    for i, entry in enumerate(entries):
        path = f"witness.changes[{i}][1]"
        raw_outcome, raw_a, raw_b = parse_list(entry, path, 3)
        x = parse_index(raw_outcome, path, 0, len(rule) - 1)
        a, b = problem.parse_action(raw_a, path), problem.parse_action(raw_b, path)
        charge_work(len(rule[x].actions), measure_bits(a))
        require(a in rule[x].actions, path, "expected an action that the rule takes there")
        columns.append(compute_risk_changes(problem, (x, a, b)))
    sums = (
        compute_weighted_sum(weights, [[term] for term in row])
        for row in zip(*columns, strict=True)
    )
    return [compare_sums(terms, []) for terms in sums]


def generate_active_changes(
    problem: FiniteProblem, rule: Rule, vertices: list[Row]
) -> Iterator[ActionChange]:
    """Yield, once each, the changes that leave the Bayes risk of one of `vertices` the same."""
    sets_by_vertex = [
        require_bayes_rule(problem, rule, vertex, f"claim.vertices[{i}]")
        for i, vertex in enumerate(vertices)
    ]
    numerators, denominator = problem.list_candidate_actions()
    for x, action_sets in enumerate(zip(*sets_by_vertex, strict=True)):
        if problem.is_squared_error:
            yield from ((x, (p, q), (p + step, q)) for p, q in rule[x].actions for step in (q, -q))
            continue
        charge_steps(len(numerators) * (len(vertices) + 2) // 2)
        for b in ((p, denominator) for p in numerators):
            if any(action_set.contains_action(b) for action_set in action_sets):
                yield from ((x, a, b) for a in rule[x].actions if a != b)


def check_prior_vertices(problem: FiniteProblem, rule: Rule, vertices: list[Row]) -> None:
    """The constraints that are active at `vertices` define a polytope that contains the region.

    If `vertices` are in the region and are all the vertices of that polytope, the two are equal.
    """
    require(vertices, "claim.vertices", "expected a non-empty list")
    cone = build_orthant(problem.parameter_count)
    for change in generate_active_changes(problem, rule, vertices):
        terms = compute_risk_changes(problem, change)
        if min(terms)[0] < 0:
            normal = convert_to_row(list(map(reduce_ratio, terms)), "problem").numerators
            cone = intersect_cone(cone, normal)
    is_equal = sorted(cone.rays) == sorted(reduce_vector(row) for row, _ in vertices)
    require(is_equal, "claim.vertices", "they are not exactly the vertices of the region")


# ==================================================================================================
# claims/unbiased.py
# Claim "unbiased": the unbiased estimators of a target, and whether one has minimum variance.


@register_claim("unbiased")
@register_polynomial_claim("unbiased")
def check_unbiased(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "target", "estimator", "dimension", "umvu")
    is_estimable = claim["estimator"] is not None
    is_umvu = parse_choice(claim["umvu"], "claim.umvu", False, is_estimable)
    basis_keys = ["pivots", "modulus", "dependencies"] if is_estimable else []
    parse_fields(witness, "witness", *basis_keys, *([] if is_umvu else ["obstruction"]))
    model, target, target_text = parse_target(data, claim["target"])
    if not is_estimable:
        parse_choice(claim["dimension"], "claim.dimension", None)
        check_obstruction(model, [[x] for x in model.support], target, witness["obstruction"])
        return f"{model.description}, the target {target_text} has no unbiased estimator."
    path = "claim.estimator"
    estimator = parse_row(claim["estimator"], path, len(model.outcomes), allow_negative=True)
    means = multiply_vectors([row for row, _ in model.rows], estimator.numerators, model.bits)
    target_bits = measure_bits([*target.numerators, target.denominator])
    charge_work(3 * len(means), model.bits + target_bits, measure_bits([*means, estimator[1]]))
    for mean, g, (_, q) in zip(means, target.numerators, model.rows, strict=True):
        is_unbiased = mean * target.denominator == g * q * estimator.denominator
        require(is_unbiased, path, "its mean differs from the target")
    rank, components = find_components(model, witness)
    dimension = parse_choice(claim["dimension"], "claim.dimension", len(model.support) - rank)
    if is_umvu:
        values = estimator.numerators
        is_constant = all(values[x] == values[group[0]] for group in components for x in group)
        require(is_constant, path, "it is correlated with an unbiased estimator of 0")
    else:
        check_obstruction(model, components, target, witness["obstruction"])
    return (
        f"{model.description}, the estimator {format_row(estimator)} is unbiased for the target "
        f"{target_text}. The unbiased estimators form a space of dimension {dimension:,}, "
        f"a.s. P_Θ, in which {'this one' if is_umvu else 'none'} has minimum variance at every θ."
    )


def check_obstruction(
    model: FiniteModel, groups: list[list[int]], target: Row, data: object
) -> None:
    """If Σ c(θ)·P_θ(B) = 0 for each group B and Σ c(θ)·g(θ) ≠ 0, no function of B is unbiased.

    The witness holds c(θ), which is rescaled here for the denominators of the rows.
    """
    path = "witness.obstruction"
    weights = parse_row(data, path, len(model.rows), allow_negative=True).numerators
    denominators = [row.denominator for row in model.rows]
    lcm = compute_common_denominator(compress(denominators, weights), path, len(weights))
    charge_divisions(len(weights), lcm.bit_length(), model.bits)
    charge_work(len(weights), lcm.bit_length(), measure_bits(weights))
    check_memory(len(weights), lcm.bit_length() + measure_bits(weights))
    factors = [c and c * (lcm // q) for c, q in zip(weights, denominators, strict=True)]
    sums = multiply_vectors(sum_columns(model.columns, groups, model.bits), factors, model.bits)
    require(not any(sums), path, "the weights do not cancel the likelihood")
    (total,) = multiply_vectors([target.numerators], weights, measure_bits(target.numerators))
    require(total, path, "the weights cancel the target too")


def find_components(model: FiniteModel, witness: JsonObject) -> tuple[int, list[list[int]]]:
    """Return the rank, and the connected components of the matroid of the non-zero columns.

    An unbiased δ has minimum variance exactly if δ·U has mean 0 whenever U has. A dependency of one
    column on the pivots is the only such U on its support, up to scale, and these span all U. So
    that holds exactly if δ is constant on each dependency, and hence on each component.
    """
    path, maximum = "witness.dependencies", len(model.outcomes) - 1
    raw_pivots = parse_list(witness["pivots"], "witness.pivots")
    pivots = [parse_index(x, "witness.pivots", 0, maximum) for x in raw_pivots]
    require(0 < len(pivots) <= len(model.rows), "witness.pivots", "expected a basis")
    charge_work(len(pivots) * len(model.rows))
    require_independent([model.columns[x] for x in pivots], witness["modulus"], model.bits)
    rows: list[Vector] = list(zip(*(model.columns[x] for x in pivots), strict=True))
    component_ids = {x: x for x in pivots}  # by pivot
    anchors = {x: x for x in pivots}  # by column, a pivot in its component
    for i, (raw_outcome, entries) in enumerate(
        zip(*parse_pairs(witness["dependencies"], path), strict=True)
    ):
        x = parse_index(raw_outcome, f"{path}[{i}][0]", 0, maximum)
        weights, q = parse_row(entries, f"{path}[{i}][1]", len(pivots), allow_negative=True)
        charge_work(len(rows), model.bits, q.bit_length())
        is_equal = multiply_vectors(rows, weights, model.bits) == [q * p for p in model.columns[x]]
        require(is_equal and any(weights), f"{path}[{i}]", f"expected the column of outcome {x}")
        anchors[x] = next(compress(pivots, weights))
        merged_ids = {component_ids[pivot] for pivot in compress(pivots, weights)}
        charge_steps(1 + len(pivots) // 4)
        new_id = min(merged_ids)
        component_ids = {y: new_id if j in merged_ids else j for y, j in component_ids.items()}
    # If the pivots span every vector and are connected, each other column joins their component.
    if len(pivots) == len(rows) and len(set(component_ids.values())) == 1:
        return len(pivots), [model.support]
    components: dict[int, list[int]] = {}
    for x in model.support:
        require(x in anchors, path, f"the dependency of outcome {x} is missing")
        components.setdefault(component_ids[anchors[x]], []).append(x)
    return len(pivots), list(components.values())


# ==================================================================================================
# claims/worst_risk.py
# Claim "worst_risk": the supremum of a rule's risk or regret is between `lower` and `upper`.


class WorstRiskClaim:
    def __init__(self, claim: JsonObject) -> None:
        parse_fields(claim, "claim", "kind", "rule", "regret", "lower", "upper")
        self.is_regret = parse_choice(claim["regret"], "claim.regret", False, True)
        self.measure = "regret" if self.is_regret else "risk"
        self.lower = parse_ratio(claim["lower"], "claim.lower", allow_infinity=True)
        self.upper = parse_ratio(claim["upper"], "claim.upper", allow_infinity=True)

    def require_attained(self, value: Sum) -> None:
        message = f"the {self.measure} at the witness is below {format_ratio(self.lower)}"
        require(compare_sums(value, [self.lower]) >= 0, "claim.lower", message)

    def require_not_exceeded(self, value: Sum) -> None:
        message = f"the {self.measure} exceeds {format_ratio(self.upper)}"
        require(compare_sums(value, [self.upper]) <= 0, "claim.upper", message)

    def format_statement(self, problem: DecisionProblem, rule: Rule) -> str:
        bounds = format_ratio(self.upper)
        if compare_sums([self.lower], [self.upper]):
            bounds = f"at least {format_ratio(self.lower)} and at most {bounds}"
        subject = f"the worst {self.measure} of the rule {problem.format_rule(rule)}"
        return f"{problem.description}, {subject} is {bounds}."


@register_claim("worst_risk")
def check_worst_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    bounds = WorstRiskClaim(claim)
    parse_fields(witness, "witness", *([] if "family" in data else ["argmax"]))
    problem = parse_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if isinstance(problem, FiniteProblem):
        index = parse_index(witness["argmax"], "witness.argmax", 0, problem.parameter_count - 1)
        values = problem.compute_risks(rule)
        if bounds.is_regret:
            is_defined = not any(map(is_infinite, problem.min_losses))
            require(is_defined, "claim.regret", "a parameter has no finite loss")
            values = [risk + negate_sum(problem.min_losses[t]) for t, risk in enumerate(values)]
    else:
        index, values = 0, [[compute_linear_rule_supremum(problem, rule, bounds.is_regret)]]
    bounds.require_attained(values[index])
    for value in values:
        bounds.require_not_exceeded(value)
    return bounds.format_statement(problem, rule)


@register_polynomial_claim("worst_risk")
def check_polynomial_worst_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A piece's limit at a point of the closure of its cell is at most the supremum."""
    bounds = WorstRiskClaim(claim)
    raw_point, proof = parse_fields(witness, "witness", "argmax", "proof")
    problem = PolynomialProblem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    function = problem.build_risk_function(rule, regret=bounds.is_regret)
    point = parse_point(raw_point, "witness.argmax", problem.dimension)
    if bounds.is_regret:
        problem.require_exact_regret(point, "witness.argmax")
    pieces = [piece for piece in function.pieces if piece.cell.is_limit_point(point)]
    value = max((function.evaluate_piece(piece, point) for piece in pieces), default=-math.inf)
    require(value != -math.inf, "witness.argmax", "expected a point of the parameter space")
    bounds.require_attained([value.as_integer_ratio() if isinstance(value, Fraction) else INFINITY])
    if is_infinite([bounds.upper]):
        parse_choice(proof, "witness.proof", None)
    else:
        require_upper_bound(function, reduce_ratio(bounds.upper), proof, "witness.proof")
    return bounds.format_statement(problem, rule)


def compute_linear_rule_supremum(problem: ContinuousProblem, rule: Rule, is_regret: bool) -> Ratio:
    """Return the supremum of a risk that is constant, or that tends to ∞ with θ.

    The minimum loss is at most 0, and it is 0 under a constant weight that is not negative.
    """
    require(problem.has_linear_rules, "problem", 'this claim needs the key "space"')
    mean, variance, target, weight = (
        sum_multipolynomials(1, (MultiPolynomial(1, {(i,): 1}) * c for i, c in enumerate(row)))
        for row in (get_rule_values(rule), problem.variance, problem.target, problem.weight)
    )
    slope = get_rule_values(rule)[1]
    risk = weight * (variance * (slope**2 / problem.n) + (mean - target) * (mean - target))
    if risk.degrees != (0,):
        require(risk.terms[risk.degrees] > 0, "problem.loss.weight", "the weight is negative")
        return INFINITY
    is_simple = weight.degrees == (0,) and problem.weight[0] >= 0
    require(is_simple or not is_regret, "claim.regret", "expected a constant non-negative weight")
    return risk.terms.get((0,), 0), risk.denominator


# ==================================================================================================
# command.py
# Certificate files and the command line.


JSON_TOKEN_BYTES = {b",": 60, b"[": 100, b"{": 200, b":": 200}  # memory for each parsed token


def build_json_object(pairs: list[tuple[str, object]]) -> JsonObject:
    for key, count in Counter(key for key, _ in pairs).items():
        require(count == 1, f'the key "{format_label(key)}"', "it appears twice in one object")
    return dict(pairs)


def parse_json_integer(text: str) -> int:
    check_limit(len(text), 20, "a number outside quotes", "characters")
    return int(text)


def read_json_text(path: str | os.PathLike[str]) -> str:
    """Read a file or a pipe, unless its text or its parsed data would exceed a limit."""
    content = bytearray()
    with open(path, "rb") as file:
        while chunk := file.read(2**20):
            content += chunk
            check_limit(len(content), MAX_FILE_BYTES, "the file", "bytes")
    # One wide character makes Python store a string at up to 4 bytes for each character.
    size = len(content) * (2 if content.isascii() and b"\\ud" not in content else 6)
    size += sum(content.count(token) * cost for token, cost in JSON_TOKEN_BYTES.items())
    check_limit(size, MAX_MEMORY_BYTES, "the file", "bytes of memory")
    return content.decode("utf-8-sig")


def read(path: str | os.PathLike[str]) -> object:
    """Read a certificate file.

    Parameters
    ----------
    path : str or path-like
        A JSON file in UTF-8, with or without a byte-order mark.

    Returns
    -------
    object
        The JSON data, to pass to `verify`.

    Raises
    ------
    ValueError
        If the file is unreadable, is not JSON, repeats a key in an object or exceeds a limit.

    Examples
    --------
    >>> read("absent.json")
    Traceback (most recent call last):
    ValueError: absent.json: No such file or directory
    """
    try:
        data = json.loads(
            read_json_text(path), object_pairs_hook=build_json_object, parse_int=parse_json_integer
        )
        measure_document(data, "the file")
        return data
    except OSError as error:
        cause = error.strerror
    except UnicodeError:
        cause = "not UTF-8 text"
    except json.JSONDecodeError as error:
        cause = f"not JSON: {error}"
    except RecursionError:
        cause = f"past the limit of {MAX_NESTING} levels of nesting"
    except MemoryError:
        cause = "too large for the available memory"
    except CertificateError as error:
        cause = str(error)
    raise ValueError(f"{escape_unsafe_characters(os.fspath(path))}: {cause}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Check a finitedecision certificate, as in: python checker.py bayes.json",
        epilog="Exit status: 0 proved, 1 not proved, 2 unreadable or past a limit.",
    )
    parser.add_argument("file", help="the certificate, in JSON")
    parser.add_argument("--full", action="store_true", help="print the whole problem and claim")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The encoding may lack Θ.
    try:
        verification = verify(read(arguments.file), full=arguments.full)
    except ValueError as error:
        print(error, file=sys.stderr)
        return 2
    print(verification, file=sys.stdout if verification else sys.stderr)
    return 0 if verification else 2 if verification.past_limit else 1


if __name__ == "__main__":
    sys.exit(main())
