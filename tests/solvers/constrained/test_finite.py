import math
import pickle
from fractions import Fraction

import pytest

import finitedecision as fd
from tests.oracles.finite import (
    INF,
    compute_weighted_sum,
    generate_degenerate_problems,
    solve_linear_program,
)

DIAGNOSIS = fd.Model([["9/10", "1/10"], ["1/5", "4/5"]], ["well", "ill"])
ERRORS = fd.Problem(DIAGNOSIS, fd.zero_one())


def draw_constraints(small):
    """Draw triples of a problem, a bound and parameters. Many have no slack, or are equations."""
    generator, rule, constraints = small.generator, small.draw_rule(), []
    for _ in range(generator.randint(0, 3)):
        entries = [entry for row in small.loss for entry in row]
        other = small._replace(loss=[generator.choices(entries, k=len(r)) for r in small.loss])
        indices = sorted(set(generator.choices(small.parameters, k=2)))
        risk = other.compute_risk(rule)[indices[0]]
        upper = 1 if risk == INF else risk + generator.choice([0, 0, 1, Fraction(-1, 4)])
        constraints.append((other, upper, indices))
        if INF not in entries and generator.random() < 0.3:
            negative = other._replace(loss=[[-loss for loss in row] for row in other.loss])
            constraints.append((negative, -upper, indices[:1]))
    return constraints


def solve_problem(small, prior, constraints, among):
    constraints = [
        fd.RiskConstraint(c.problem, upper, indices) for c, upper, indices in constraints
    ]
    result = fd.minimize_risk(small.problem, prior, constraints=constraints, among=among)
    assert fd.verify(result.certificate()) and str(result)
    return result


def evaluate_rule(small, prior, constraints, rule):
    """Return the objective of `rule`, or None if it violates a constraint."""
    if any(c.compute_risk(rule)[i] > upper for c, upper, indices in constraints for i in indices):
        return None
    risks = small.compute_risk(rule)
    return max(risks) if prior is None else compute_weighted_sum(prior, risks)


def solve_mixtures(small, prior, constraints):
    """Optimise over mixtures of the non-randomised rules. Return None if none is feasible."""
    rules = [
        rule
        for rule in small.list_rules()
        if all(c.compute_risk(rule)[i] < INF for c, _, indices in constraints for i in indices)
    ]

    def solve(rules, objectives):
        rows = [([*[1] * len(rules), 0, 0], "=", 1)]
        rows += [([*values, -1, 1], "<=", 0) for values in objectives]
        for other, upper, indices in constraints:
            risks = list(map(other.compute_risk, rules))
            rows += [([*(risk[i] for risk in risks), 0, 0], "<=", upper) for i in indices]
        return solve_linear_program([0] * len(rules) + [1, -1], rows)

    if solve(rules, [[0] * len(rules)]) is None:
        return None
    risks = {rule: small.compute_risk(rule) for rule in rules}
    if prior is not None:
        risks = {rule: [compute_weighted_sum(prior, risk)] for rule, risk in risks.items()}
    risks = {rule: risk for rule, risk in risks.items() if INF not in risk}
    value = solve(list(risks), list(zip(*risks.values(), strict=True))) if risks else None
    return INF if value is None else value


@pytest.mark.parametrize("among", ["all", "nonrandomized"])
def test_optimum_matches_the_tableau_oracle_and_brute_force(among):
    verdicts = set()
    for small in generate_degenerate_problems(30, infinite=True):
        prior, constraints = (
            small.generator.choice([None, small.draw_prior()]),
            draw_constraints(small),
        )
        result = solve_problem(small, prior, constraints, among)
        if among == "all":
            expected = solve_mixtures(small, prior, constraints)
        else:
            values = (evaluate_rule(small, prior, constraints, rule) for rule in small.list_rules())
            expected = min((value for value in values if value is not None), default=None)
        verdicts.add(result.feasible)
        assert result.feasible == (expected is not None)
        if result.feasible:
            assert result.value == result.lower == expected
            assert evaluate_rule(small, prior, constraints, result.rule) == expected
            assert among == "all" or not result.rule.randomized
    assert verdicts == {False, True}


def test_multipliers_prove_the_lower_bound_or_infeasibility():
    for small in generate_degenerate_problems(15):
        prior, constraints = (
            small.generator.choice([None, small.draw_prior()]),
            draw_constraints(small),
        )
        result = solve_problem(small, prior, constraints, "all")
        weights = prior or result.least_favorable_prior

        def compute_lagrangian(
            rule, small=small, result=result, constraints=constraints, weights=weights
        ):
            total = (
                compute_weighted_sum(weights, small.compute_risk(rule)) if result.feasible else 0
            )
            for (other, upper, _), multipliers in zip(constraints, result.multipliers, strict=True):
                assert min(multipliers) >= 0
                total += sum(
                    y * (other.compute_risk(rule)[i] - upper) for i, y in multipliers.items()
                )
            return total

        bound = min(map(compute_lagrangian, small.list_rules()))
        assert bound == result.lower if result.feasible else bound > 0 and result.witness


def test_utility_is_bounded_as_a_loss_and_printed_with_its_sign():
    accuracy = fd.Problem(DIAGNOSIS, utility=[[1, 0], [0, 1]], actions=ERRORS.actions)
    result = fd.minimize_risk(
        accuracy, [1, 0], constraints=fd.RiskConstraint(accuracy, "-9/10", "ill")
    )
    # Half of the first outcome must be treated: 9/10 · 1/2 of the well are then classed as well.
    assert pickle.loads(pickle.dumps(result)).value == Fraction(-9, 20)
    text = " ".join(str(result).split())
    assert "greatest expected utility: 9/20" in text and "utility is at least 9/10" in text


def test_float_equation_that_rounding_made_infeasible_is_met_within_the_tolerance():
    model = fd.Model([[math.exp(-1), 1 - math.exp(-1)]])
    count, negative = (fd.Problem(model, [[0, sign]]) for sign in (1, -1))
    bounds = math.pi / 10, -math.nextafter(math.pi / 10, 1)
    constraints = list(map(fd.RiskConstraint, (count, negative), bounds))
    result = fd.minimize_risk(count, constraints=constraints)
    assert result.value == pytest.approx(math.pi / 10, rel=1e-8) and result.hangs_on_tolerance
    assert not fd.minimize_risk(count, constraints=fd.RiskConstraint(negative, -math.pi)).feasible


def test_subset_may_be_an_interval_or_a_predicate():
    problem = fd.Problem(fd.binomial(1, [0.1, 0.2, 0.3, 0.4]), fd.zero_one())
    for subset in fd.Interval(0.1, 0.3, closed="right"), lambda theta: 0.1 < theta <= 0.3:
        assert fd.RiskConstraint(problem, 1, subset).parameters == ["1/5", "3/10"]


@pytest.mark.parametrize(
    ("make_constraint", "message"),
    [
        (lambda: "1/10", r"constraints\[0\] must be a RiskConstraint"),
        (lambda: fd.RiskConstraint(DIAGNOSIS, 1), "needs a Problem"),
        (lambda: fd.RiskConstraint(ERRORS, math.inf), "upper is inf"),
        (lambda: fd.RiskConstraint(ERRORS, 1, []), "is empty"),
        (lambda: fd.RiskConstraint(ERRORS, 1, fd.Interval(0, 1)), "is not a number"),
        (lambda: fd.RiskConstraint(fd.Problem(DIAGNOSIS, [[0], [1]]), 1), "has the actions"),
        (
            lambda: fd.RiskConstraint(
                fd.Problem(fd.Model([[1, 0], [0, 1]], ["well", "ill"]), fd.zero_one()), 1
            ),
            "different model",
        ),
    ],
)
def test_invalid_constraint_is_rejected(make_constraint, message):
    with pytest.raises(fd.InputError, match=message):
        fd.minimize_risk(ERRORS, constraints=make_constraint())
