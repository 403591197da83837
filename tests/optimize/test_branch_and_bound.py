"""The search over choices, against enumeration, and its proofs against the checker."""

import functools
import itertools
import math
import os
import random

import numpy as np
import pytest

from finitedecision.optimize import float_search, split_search
from finitedecision.optimize.branch_and_bound import ChoiceSearch
from finitedecision.optimize.choices import ProofNode, build_layout
from finitedecision.optimize.options import override_solver_options
from finitedecision.verification.errors import CertificateError
from finitedecision.verification.search_trees import require_no_solution

EFFORT = int(os.environ.get("FINITEDECISION_TEST_EFFORT", "1"))


def draw_groups(seed):
    """Draw terms with equal groups, equal options, or magnitudes that floats cannot resolve."""
    rng = random.Random(seed)
    width, max_term = rng.choice([1, 2, 3, 4, 20]), rng.choice([2, 9, 1000, 10**25])
    groups = []
    while len(groups) < 7:
        scale = 10 ** rng.choice([0, 0, 20, 40]) if seed % 3 == 0 else 1
        size = rng.choice([1, 2, 3, 3])
        group = [[rng.randint(-1, max_term) * scale for _ in range(width)] for _ in range(size)]
        groups += [group] * rng.choice([1, 1, 1, 3])
    return groups[:7]


def create_search(groups, bound, proof=None):
    terms = np.array([row for group in groups for row in group], dtype=object)
    return ChoiceSearch(terms, np.array(list(map(len, groups))), [bound] * terms.shape[1], proof)


def minimize_maximum(groups):
    search, value = create_search(groups, 10**80), None
    for choice in search.generate_solutions():
        sums = search.compute_sums(choice)
        value = max(sums)
        search.tighten_bounds([value - 1] * len(sums))
    return value


def check_proof(groups, bound, proof):
    tree = [
        [
            [[[i, str(w)] for i, w in step.items()] for step in node.steps],
            node.branch and list(node.branch),
        ]
        for node in proof.walk_preorder()
    ]
    terms = [dict(enumerate(group)) for group in groups]
    require_no_solution(terms, [bound] * len(groups[0][0]), tree, "tree")


def assert_proved_optimum(groups, value):
    proof = ProofNode()
    assert not list(create_search(groups, value - 1, proof).generate_solutions())
    check_proof(groups, value - 1, proof)
    with pytest.raises(CertificateError, match="do not exclude every rule"):
        check_proof(groups, value, proof)


def test_the_optimum_matches_enumeration_and_has_a_proof(stage):
    for seed in range(9 * EFFORT):
        groups = draw_groups(seed)
        expected = min(
            max(map(sum, zip(*rows, strict=True))) for rows in itertools.product(*groups)
        )
        assert minimize_maximum(groups) == expected
        with override_solver_options(enumeration_max_choices=1):
            assert minimize_maximum(groups) == expected
        assert_proved_optimum(groups, expected)


@pytest.mark.parametrize(
    "limits",
    [{}, {"_MAX_LIST_ENTRIES": 300}, {"_MAX_TIES": -1}],
    ids=["lists", "memory limit", "depth first"],
)
def test_short_lists_and_random_weights_find_every_optimum(monkeypatch, limits):
    sizes = {"_INITIAL_WIDTH": 4, "_INITIAL_CORE_SIZE": 2, "_MAX_TOP_NODES": 2}
    for name, value in (sizes | limits).items():
        monkeypatch.setattr(split_search, name, value)
    complete_count = 0
    for seed in range(15 * EFFORT):
        rng = np.random.default_rng(seed)
        width, max_term = rng.integers(2, 6), rng.choice([5, 1000, 10**17])
        groups = rng.integers(0, max_term, (10, 3, width))[rng.integers(0, 10, 10)]
        sums = functools.reduce(lambda a, b: (a[:, None] + b).reshape(-1, width), groups)
        expected = int(sums.max(axis=1).min())
        options = {"weights": rng.dirichlet([1] * width), "includes_ties": True}
        search = ChoiceSearch(np.vstack(groups), np.full(10, 3), [2 * expected] * width, **options)
        value, solutions = math.inf, set()
        for choice in search.generate_solutions():
            solutions.add(solution := tuple(search.compute_sums(choice)))
            if max(solution) < value:
                value = max(solution)
                search.tighten_bounds([value - 1] * width)
        assert value == expected
        if search.includes_ties:
            assert solutions >= set(map(tuple, sums[sums.max(axis=1) == expected].tolist()))
            complete_count += 1
    assert complete_count or "_MAX_TIES" in limits


def test_a_list_within_its_width_stops_storing_parents_at_the_memory_limit(monkeypatch):
    monkeypatch.setattr(split_search, "_MAX_LIST_ENTRIES", 20_000)
    group_count, width = 100, 6000
    terms = np.column_stack([np.tile([0, 1], group_count), np.arange(2 * group_count)])
    layout = build_layout(terms, np.full(group_count, 2))[1]
    domain = split_search._Domain(np.arange(len(terms)), layout, terms.T[:1] * 1.0, np.zeros(1))
    # At most two of the groups take option 1: 5,051 sums, and 171,800 with all their parents.
    sum_list = split_search._SumList(
        domain, np.arange(group_count), np.array([2.5]), 0, width, math.inf
    )
    stored_count = sum(len(indices) for *_, indices in sum_list._levels)
    assert stored_count <= 20_000 + width + group_count * split_search._INITIAL_WIDTH
    assert sum_list.limit < 0


def test_restarts_and_depth_first_order_keep_the_optimum_and_the_proof(monkeypatch):
    groups = np.random.default_rng(0).integers(0, 1000, (70, 3, 3)).tolist()
    with override_solver_options(float_stage_min_entries=float("inf")):
        expected = minimize_maximum(groups)
    assert minimize_maximum(groups) == expected
    monkeypatch.setattr(split_search.SplitSearch, "generate_candidates", lambda *_: iter(()))
    monkeypatch.setattr(float_search, "_RESTART_NODE_COUNTS", range(2, 1000))
    monkeypatch.setattr(float_search, "_MAX_QUEUE_BYTES", -1)
    assert minimize_maximum(groups) == expected
    assert_proved_optimum(groups, expected)
