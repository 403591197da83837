"""The likelihoods of the named families, rebuilt from the labels of parameters and outcomes."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from finitedecision.verification.arithmetic import Row
from finitedecision.verification.budget import (
    charge_divisions,
    charge_steps,
    charge_work,
    check_memory,
)
from finitedecision.verification.errors import require
from finitedecision.verification.parsing import (
    parse_choice,
    parse_count,
    parse_distribution,
    parse_fields,
    parse_fraction,
    parse_object,
)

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
