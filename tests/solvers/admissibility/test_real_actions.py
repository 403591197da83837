"""Admissibility with real actions on a finite parameter space."""

from fractions import Fraction as F

import pytest

import finitedecision as fd
from tests.oracles.finite import (
    generate_degenerate_problems,
    is_admissible,
    is_certified,
    is_dominating,
    solve_linear_program,
)
from tests.oracles.float_tables import generate_float_tables, parametrize_float_tables
from tests.oracles.problem_pairs import make_problem_pair


def test_sample_mean_is_inadmissible_on_grid():
    three_point_problem = fd.Problem(fd.binomial(2, fd.grid(0, 1, 3)), fd.squared_error())
    assert fd.dominates(three_point_problem, [0, "1/2", 1], [0, 1, 1])
    five_point_problem, sample_mean = (
        fd.Problem(fd.binomial(4, fd.grid(0, 1, 5)), fd.squared_error()),
        fd.grid(0, 1, 5),
    )
    assert fd.dominates(five_point_problem, [0, "1/3", "1/2", "2/3", 1], sample_mean)
    assert not fd.admissibility(five_point_problem, sample_mean)
    assert len(fd.admissibility(five_point_problem, [0, "1/3", "1/2", "2/3", 1]).priors) > 1


def compute_real_action_risk(oracle, compute_loss, rule):
    actions = sorted({a for entry in rule for a in (entry if isinstance(entry, dict) else [entry])})
    table = [
        dict(zip(actions, [compute_loss(i, a) for a in actions], strict=True))
        for i in oracle.parameters
    ]
    return oracle._replace(loss=table).compute_risk(rule)


def has_descent_direction(oracle, targets, weights, rule):
    """Return whether some perturbation of `rule` lowers every risk that depends on it."""
    for subset in range(1, 2 ** len(oracle.outcomes)):
        changed_outcomes = [x for x in oracle.outcomes if subset >> x & 1]
        gradients = [
            [row[x] * (g - rule[x]) * sign for x in changed_outcomes for sign in (1, -1)]
            for row, g, w in zip(oracle.likelihood, targets, weights, strict=True)
            if w and any(row[x] for x in changed_outcomes)
        ]
        if (
            gradients
            and solve_linear_program(
                [0] * 2 * len(changed_outcomes), [(row, "<=", -1) for row in gradients]
            )
            is not None
        ):
            return True
    return False


@pytest.mark.parametrize("q", [None, F(1, 3)])
def test_real_action_verdicts_match_brute_force(stage, q):
    for oracle in generate_degenerate_problems(50):
        generator, size = oracle.generator, len(oracle.loss)
        targets, weights = (
            generator.choices([0, F(1, 2), 1, 2], k=size),
            generator.choices([0, 1, 1, 3], k=size),
        )
        loss_definition = (
            fd.quantile_loss(q, targets, weights) if q else fd.squared_error(targets, weights)
        )
        problem = fd.Problem(fd.Model(oracle.likelihood), loss_definition)

        def compute_loss(i, a, targets=targets, weights=weights):
            error = a - targets[i]
            return weights[i] * (max(-q * error, (1 - q) * error) if q else error**2)

        nonrandomized = [generator.choice([0, F(1, 4), F(1, 2), 1, 3]) for _ in oracle.outcomes]
        bayes = list(fd.bayes_rules(problem, oracle.draw_prior()).sample(0))
        for rule in (nonrandomized, bayes, [{0: F(1, 2), F(1, 2): F(1, 2)}, *bayes[1:]]):
            verdict, risk = (
                fd.admissibility(problem, rule),
                compute_real_action_risk(oracle, compute_loss, rule),
            )
            assert is_certified(verdict) and ("is inadmissible" in str(verdict)) == (not verdict)
            assert verdict or is_dominating(
                compute_real_action_risk(oracle, compute_loss, list(verdict.dominated_by)), risk
            )
            if q:
                knots = oracle._replace(
                    loss=[[compute_loss(i, a) for a in set(targets)] for i in range(size)]
                )
                reference = [*knots.compute_risks().values(), risk]
                assert bool(verdict) == is_admissible(risk, reference)
            elif not isinstance(rule[0], dict):
                assert bool(verdict) != has_descent_direction(oracle, targets, weights, rule)


@parametrize_float_tables
@pytest.mark.parametrize("loss", [fd.squared_error, fd.absolute_error])
def test_admissibility_with_real_actions_satisfies_the_float_contract(family, dtype, loss):
    for generator, table in generate_float_tables(family, dtype, 8):
        problem, exact_problem = make_problem_pair(table, loss(range(len(table))))
        random_rule = generator.integers(-1, 2 * len(table), table.shape[1]) / 2
        for rule in (list(fd.bayes_rules(problem, "uniform").rule), random_rule.tolist()):
            exact_rule = list(map(F, rule))
            actual = fd.admissibility(problem, rule)
            if not actual.hangs_on_tolerance:
                assert bool(actual) == bool(fd.admissibility(exact_problem, exact_rule))
                assert actual or fd.dominates(
                    exact_problem, list(map(F, actual.dominated_by)), exact_rule
                )
