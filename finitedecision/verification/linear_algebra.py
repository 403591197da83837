"""Linear identities between the columns of a likelihood, and their independence."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import mul

from finitedecision.verification.budget import (
    charge_divisions,
    charge_memory,
    charge_steps,
    charge_work,
    measure_bits,
    measure_mean_bits,
)
from finitedecision.verification.errors import require
from finitedecision.verification.parsing import parse_index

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
