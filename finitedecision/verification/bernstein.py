"""Bisection of Bernstein coefficients on the unit box, in fixed point rounded upward.

A patch is a row-major array of 64-bit fields. A coefficient c in [−1, 1] is stored as an integer
of at least (c + 1)·2^55, so one addition of long integers adds two whole layers of a patch.
"""

import math
import sys
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import product
from operator import add

from finitedecision.verification.budget import (
    charge_cost,
    charge_divisions,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.errors import MAX_BISECTION_DEPTH, check_limit, require
from finitedecision.verification.expectations import compute_pascal_row
from finitedecision.verification.multivariate import MultiPolynomial
from finitedecision.verification.polynomials import shift_argument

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
