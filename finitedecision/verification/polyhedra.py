"""Polyhedral cones, by the double description method (Fukuda and Prodon 1996)."""

from typing import NamedTuple

from finitedecision.verification.budget import charge_steps, charge_work, check_memory, measure_bits
from finitedecision.verification.linear_algebra import Vector, multiply_vectors, reduce_vector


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
