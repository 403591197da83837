"""The enumeration, against brute force and against Burnside's lemma."""

import math
import pickle
from fractions import Fraction
from itertools import count, islice, permutations, product

import numpy as np
import pytest

import finitedecision as fd
from tests.search.claims import get_rows, get_shape


def list_compositions(length, d):
    return [
        numerators for numerators in product(range(d + 1), repeat=length) if sum(numerators) == d
    ]


def scale_to_twelfths(table):
    return [
        ([int(12 * p) for p in distribution], loss, int(12 * weight))
        for distribution, loss, weight in table
    ]


def canonicalize_table(table):
    distribution, loss, _ = table[0]
    return min(
        tuple(
            sorted(
                (tuple(p[x] for x in outcome_order), tuple(c[a] for a in action_order), w)
                for p, c, w in table
            )
        )
        for outcome_order in permutations(range(len(distribution)))
        for action_order in permutations(range(len(loss)))
    )


def enumerate_by_brute_force(parameters, outcomes, actions, denominator, losses):
    bounds = parameters, outcomes, actions, denominator
    for p, x, a, d in product(*(range(1, bound + 1) for bound in bounds)):
        likelihoods = product(
            [
                [numerator * 12 // d for numerator in distribution]
                for distribution in list_compositions(x, d)
            ],
            repeat=p,
        )
        tables = product(product(losses, repeat=a), repeat=p)
        priors = (
            [numerator * 12 // d for numerator in distribution]
            for distribution in list_compositions(p, d)
        )
        for parts in product(likelihoods, tables, priors):
            yield canonicalize_table(list(zip(*parts, strict=True)))


@pytest.mark.parametrize(
    "bounds",
    [
        (2, 2, 2, 4, (0, 1)),
        (3, 2, 2, 2, (0, 1)),
        (2, 3, 3, 1, (0, 1)),
        (2, 1, 2, 2, (0, 1, 2)),
        (3, 3, 1, 3, (0,)),
        (4, 2, 1, 2, (0, math.inf)),
        (2, 4, 1, 3, (-1,)),
    ],
)
def test_enumeration_matches_brute_force_up_to_isomorphism(bounds):
    tables = [
        canonicalize_table(scale_to_twelfths(get_rows(*pair)))
        for pair in fd.small_problems(*bounds)
    ]
    assert len(tables) == len(set(tables))
    assert set(tables) == set(enumerate_by_brute_force(*bounds))


def count_fixed_tables(possible_rows, row_permutation, column_permutation):
    """Count the tables that are fixed by the permutation of both their rows and their columns."""
    total, seen = 1, set()
    for start in range(len(row_permutation)):
        if start not in seen:
            order = range(len(column_permutation))
            while start not in seen:
                seen.add(start)
                start, order = row_permutation[start], [column_permutation[i] for i in order]
            total *= sum(row == tuple(row[i] for i in order) for row in possible_rows)
    return total


def count_orbits_by_burnside(p, x, a, d, losses):
    def compute_mean_fixed_count(possible_rows, row_permutation):
        orders = list(permutations(range(len(possible_rows[0]))))
        return Fraction(
            sum(count_fixed_tables(possible_rows, row_permutation, o) for o in orders), len(orders)
        )

    return sum(
        compute_mean_fixed_count(list_compositions(x, d), row_permutation)
        * compute_mean_fixed_count(list(product(losses, repeat=a)), row_permutation)
        * count_fixed_tables(list_compositions(p, d), [0], row_permutation)
        for row_permutation in permutations(range(p))
    ) / math.factorial(p)


@pytest.mark.parametrize("bounds", [(3, 3, 2, 2), (3, 3, 3, 3), (4, 3, 2, 2)])
def test_orbit_count_matches_burnside_lemma(bounds):
    *max_counts, denominator = bounds
    # Problems with denominator 1 are counted under denominator 2, and again under 3.
    multiplicities = {2: {2: 1}, 3: {2: 1, 3: 1, 1: -1}}[denominator]
    expected = sum(
        sign * count_orbits_by_burnside(*size, d, (0, 1, 2))
        for size in product(*(range(1, n + 1) for n in max_counts))
        for d, sign in multiplicities.items()
    )
    assert sum(1 for _ in fd.small_problems(*bounds).enumerate_codes()) == expected


def test_order_is_by_size_and_then_by_denominator():
    def get_sort_key(problem, prior):
        probabilities = [
            p
            for distribution, _, weight in get_rows(problem, prior)
            for p in (*distribution, weight)
        ]
        return sum(get_shape(problem)), math.lcm(*(p.denominator for p in probabilities))

    sort_keys = [get_sort_key(*pair) for pair in fd.small_problems(2, 2, 2, 6, (0, 1))]
    assert sort_keys == sorted(sort_keys)
    assert (sort_keys[0], sort_keys[-1]) == ((3, 1), (6, 6))


def test_generated_problems_match_public_constructor():
    space = fd.small_problems(2, 2, 2, 4, ("-1/2", 0.1, "inf"))
    for problem, prior in islice(space, 0, None, 37):
        likelihood, loss, weights = zip(*get_rows(problem, prior), strict=True)
        rebuilt = fd.Problem(fd.Model(likelihood), loss)
        assert rebuilt.encode_certificate_data() == problem.encode_certificate_data()
        assert {c for row in loss for c in row} <= {Fraction(-1, 2), Fraction(1, 10), math.inf}
        actual, expected = fd.bayes_rules(problem, prior), fd.bayes_rules(rebuilt, weights)
        assert (actual.risk, list(actual)) == (expected.risk, list(expected))


def test_computed_float_loss_gives_float_mode():
    pairs = fd.small_problems(1, 1, 1, losses=[math.pi, 0])
    results = [fd.bayes_rules(*pair) for pair in pairs]
    assert [(result.risk, result.exact) for result in results] == [(0, False), (math.pi, False)]


def test_space_is_reiterable_and_picklable():
    space = fd.small_problems(2, 2, 1, 2)
    expected = [get_rows(*pair) for pair in space]
    assert expected == [get_rows(*pair) for pair in space]
    assert expected == [get_rows(*pair) for pair in pickle.loads(pickle.dumps(space))]


def test_large_space_is_generated_lazily():
    pairs = list(islice(fd.small_problems(8, 100, 100, 100), 500))
    assert get_shape(pairs[0][0]) == (1, 1, 1)
    assert sum(get_shape(pairs[-1][0])) == 4


@pytest.mark.parametrize("losses", [[1, 0, "1", 1.0], {0, 1}, range(2), np.array([1.0, 0.0])])
def test_losses_are_sorted_and_deduplicated(losses):
    assert fd.small_problems(losses=losses).losses == (0, 1)


def test_where_filters_pairs():
    all_tables = [get_rows(*pair) for pair in fd.small_problems(2, 2, 1, 3)]
    full_support_space = fd.small_problems(2, 2, 1, 3, where=lambda problem, prior: min(prior) > 0)
    assert [get_rows(*pair) for pair in full_support_space] == [
        t for t in all_tables if all(w for *_, w in t)
    ]
    two_parameter_space = fd.small_problems(
        2, 2, 1, 3, where=lambda problem: len(problem.parameters) == 2
    )
    assert [get_rows(*pair) for pair in two_parameter_space] == [
        t for t in all_tables if len(t) == 2
    ]


def test_description_states_bounds():
    text = " ".join(str(fd.small_problems(3, 1, 2, 5, (0, "1/2"))).split())
    for phrase in ("3 parameters, 1 outcome and 2 actions", "{0, 1/2}", "d ≤ 5"):
        assert phrase in text


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"parameters": 0}, "parameters must be at least 1"),
        ({"outcomes": 2.5}, "outcomes must be an integer"),
        ({"actions": True}, "actions must be an integer"),
        ({"denominator": None}, "denominator: None is not a number"),
        ({"parameters": 9}, "parameters: 9 is past the limit of 8"),
        ({"denominator": 10**30}, "denominator: .* past the limit"),
        ({"losses": ()}, "at least one value"),
        ({"losses": 3}, "must be a list"),
        ({"losses": "012"}, "must be a list"),
        ({"losses": [0, math.nan]}, r"losses\[1\]: NaN"),
        ({"losses": [0, -math.inf]}, r"only \+inf"),
        ({"losses": count()}, "past the limit"),
        ({"losses": range(50), "parameters": 4}, "fewer losses or parameters"),
        ({"where": True}, "where must be a function"),
        ({"where": lambda: True}, "where must be a function"),
    ],
)
def test_invalid_bounds_raise_input_error(bounds, message):
    with pytest.raises(fd.InputError, match=message):
        fd.small_problems(**bounds)


def test_generated_prior_is_accepted_without_reparsing():
    for problem, prior in fd.small_problems(2, 2, 1, 2):
        assert problem.model.read_prior(prior) is prior
