import itertools
from fractions import Fraction

import pytest

import finitedecision as fd
from tests.oracles.finite import (
    compute_weighted_sum,
    generate_degenerate_problems,
    make_unit_vectors,
    solve_linear_program,
)


def test_power_matches_the_tableau_oracle(stage):
    for small in generate_degenerate_problems(60, max_shape=(4, 5, 1), min_parameter_count=2):
        rows, null_count = small.likelihood, small.generator.randrange(1, len(small.loss))
        alpha = small.generator.choice([0, Fraction(1, 20), Fraction(1, 3), 1])
        null, alternative = range(null_count), range(null_count, len(rows))
        test = fd.most_powerful_test(fd.Model(rows), set(null), list(alternative), alpha)
        constraints = [([*rows[i], 0], "<=", alpha) for i in null]
        constraints += [([*(-p for p in rows[i]), 1], "<=", 0) for i in alternative]
        constraints += [([*unit, 0], "<=", 1) for unit in make_unit_vectors(len(rows[0]))]
        assert test.power == -solve_linear_program([0] * len(rows[0]) + [-1], constraints)
        rejection = [test.rule.distribution(x)[1] for x in small.outcomes]
        powers = [compute_weighted_sum(row, rejection) for row in rows]
        assert max(powers[:null_count]) == test.size <= alpha
        assert min(powers[null_count:]) == test.power
        text = " ".join(str(test).split())
        assert ("greatest power" in text) == (len(alternative) == 1)
        assert ("greatest least power" in text) == (not test.is_ump)


def test_neyman_pearson_test_rejects_the_largest_counts():
    test = fd.most_powerful_test(fd.binomial(300, ["1/100", "1/50"]), 0.01, 0.02, 0.05)
    probabilities = list(test.rejection)
    assert test.size == Fraction(1, 20)
    assert probabilities == sorted(probabilities) and probabilities[300] == 1
    assert sum(0 < probability < 1 for probability in probabilities) == 1


def test_explanation_states_the_critical_likelihood_ratio():
    test = fd.most_powerful_test(fd.binomial(2, ["1/2", "3/4"]), "1/2", "3/4", "1/8")
    # The test randomises at x = 2, where the ratio is (9/16) / (1/4).
    assert "likelihood ratio is above 9/4," in " ".join(str(test).split())


def test_tuple_that_is_a_parameter_is_one_label():
    model = fd.multinomial(1, [(1, 0), ("1/2", "1/2")])
    assert fd.most_powerful_test(model, (1, 0), (0.5, 0.5), 0).power == Fraction(1, 2)


@pytest.mark.parametrize(
    ("null", "alpha", "message"),
    [
        ([0.01, 0.02], 0.05, "is in both hypotheses"),
        ([], 0.05, "the null hypothesis is empty"),
        (0.01, 2, "alpha must be between 0 and 1, not 2"),
    ],
)
def test_invalid_arguments_are_rejected(null, alpha, message):
    with pytest.raises(fd.InputError, match=message):
        fd.most_powerful_test(fd.binomial(3, ["1/100", "1/50"]), null, 0.02, alpha)


def solve_with_oracle(rows, null, alternative, alpha, unbiased, weights):
    """Return the greatest weighted sum of the powers on `alternative`."""
    constraints = [(rows[i], "<=", alpha) for i in null]
    constraints += [([-p for p in rows[i]], "<=", -alpha) for i in alternative if unbiased]
    constraints += [(unit, "<=", 1) for unit in make_unit_vectors(len(rows[0]))]
    columns = zip(*(rows[i] for i in alternative), strict=True)
    return -solve_linear_program([-compute_weighted_sum(weights, c) for c in columns], constraints)


@pytest.mark.parametrize("among", ["all", "nonrandomized"])
def test_uniform_optimality_matches_the_power_envelope(among):
    verdicts = set()
    for small in generate_degenerate_problems(20, max_shape=(5, 5, 1), min_parameter_count=3):
        rows, unbiased = small.likelihood, among == "all" and small.generator.random() < 0.5
        null, alternative, alpha = (
            [0],
            range(1, len(rows)),
            Fraction(small.generator.randrange(4), 6),
        )
        test = fd.most_powerful_test(
            fd.Model(rows), null, alternative, alpha, among=among, unbiased=unbiased
        )
        directions = [*make_unit_vectors(len(alternative)), [1] * len(alternative)]
        witness_points = test.witness.parameters if test.witness else alternative
        directions.append([int(theta in witness_points) for theta in alternative])
        if among == "all":
            maxima = [
                solve_with_oracle(rows, null, alternative, alpha, unbiased, w) for w in directions
            ]
        else:
            rules = itertools.product((0, 1), repeat=len(rows[0]))
            powers = [[compute_weighted_sum(row, rule) for row in rows] for rule in rules]
            powers = [rest for size, *rest in powers if size <= alpha]
            maxima = [max(compute_weighted_sum(w, p) for p in powers) for w in directions]
            assert test.power == test.power_bound == max(map(min, powers))
        *envelope, max_total, witness_total = maxima
        verdicts.add(test.is_ump)
        assert test.is_ump is (sum(envelope) == max_total) and fd.verify(test.certificate())
        if test.is_ump:
            assert list(test.power_function)[1:] == envelope
        else:
            assert (
                sum(test.witness.powers)
                > witness_total
                == test.witness.mean_power_bound * len(witness_points)
            )
    assert verdicts == {False, True}


def test_interval_selects_every_parameter_within_it():
    model = fd.binomial(1, [0, 0.25, 0.5, 1])
    assert fd.most_powerful_test(model, fd.Interval(0, 0.5), 1, 0.1).null == [0, 0.25, 0.5]
