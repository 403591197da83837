import math
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize

import finitedecision as fd
from tests.oracles.finite import SAMPLE_MULTIPLIER

GRID = np.linspace(0, 1, 301)


def tabulate_risk(n, loss, actions, thetas):
    """Return the risk at each of `thetas` as a linear function of the rule, in floats."""
    x, t = np.arange(n + 1), thetas[:, None]
    probabilities = [math.comb(n, k) for k in x] * t**x * (1 - t) ** (n - x)
    losses = np.column_stack([loss(thetas, float(a)) + 0 * thetas for a in actions])
    return (probabilities[:, :, None] * losses[:, None]).reshape(len(thetas), -1)


def solve_on_grid(n, actions, loss, point, constraints):
    """Minimise the risk at `point`, or the worst risk, with the constraints on `GRID`."""
    objective = tabulate_risk(n, loss, actions, GRID if point is None else np.array([float(point)]))
    blocks = [np.column_stack([objective, -np.ones(len(objective))])]
    for other, _, (low, high) in constraints:
        rows = tabulate_risk(n, other, actions, np.linspace(float(low), float(high), len(GRID)))
        blocks.append(np.column_stack([rows, np.zeros(len(rows))]))
    uppers = [0] * len(objective) + [float(upper) for _, upper, _ in constraints for _ in GRID]
    sums = np.column_stack([np.kron(np.eye(n + 1), np.ones(len(actions))), np.zeros(n + 1)])
    bounds = [(0, 1)] * objective.shape[1] + [(None, None)]
    costs = np.eye(len(bounds))[-1]
    return optimize.linprog(costs, np.vstack(blocks), uppers, sums, np.ones(n + 1), bounds).fun


def assert_matches_grid(n, actions, loss, point, constraints):
    model = fd.binomial(n)
    problem, prior = fd.Problem(model, loss, actions), None if point is None else {point: 1}
    parsed_constraints = [
        fd.RiskConstraint(fd.Problem(model, other, actions), upper, fd.Interval(*interval))
        for other, upper, interval in constraints
    ]
    result = fd.minimize_risk(problem, prior, constraints=parsed_constraints)
    expected = solve_on_grid(n, actions, loss, point, constraints)
    assert fd.verify(result.certificate()) and result.feasible == (expected is not None)
    if result.feasible:
        assert 0 <= result.value - result.lower <= abs(result.lower) / 10**12
        assert result.value == pytest.approx(expected, abs=1e-4)
        for constraint, (_, upper, (low, high)) in zip(
            parsed_constraints, constraints, strict=True
        ):
            risk = fd.risk(constraint.problem, result.rule)
            assert all(risk(low + (high - low) * Fraction(i, 16)) <= upper for i in range(17))
    return result


def test_random_problems_match_a_linear_program_on_a_grid():
    verdicts = set()
    for seed in range(6 * SAMPLE_MULTIPLIER):
        generator, actions = random.Random(seed), [0, Fraction(1, 3), Fraction(3, 4), 1]
        losses = [lambda t, a: (t - a) ** 2, lambda t, a: a * (1 - t), lambda t, a: t * (1 - a)]
        constraints = [
            (
                loss,
                Fraction(generator.randint(0, 5), 21),
                sorted(Fraction(k, 4) for k in generator.sample(range(5), 2)),
            )
            for loss in generator.sample(losses, 2)
        ]
        point, n = generator.choice([None, Fraction(2, 5)]), generator.randint(1, 5)
        verdicts.add(assert_matches_grid(n, actions, losses[0], point, constraints).feasible)
    assert verdicts == {False, True}


def test_unbiasedness_is_met_exactly_although_the_optimum_is_irrational():
    actions, unit = [0, Fraction(1, 3), Fraction(1, 2), 1], (Fraction(0), Fraction(1))
    constraints = [(lambda t, a: a - t, 0, unit), (lambda t, a: t - a, 0, unit)]
    result = assert_matches_grid(3, actions, lambda t, a: (t - a) ** 2, None, constraints)
    means = [sum(a * p for a, p in result.rule.distribution(x).items()) for x in range(4)]
    assert means == [Fraction(x, 3) for x in range(4)]


def test_generalized_neyman_pearson_lemma():
    rejection = fd.Problem(fd.binomial(10), lambda t, a: a, [0, 1])
    power = fd.Problem(fd.binomial(10), utility=lambda t, a: a, actions=[0, 1])
    constraints = map(fd.RiskConstraint, [rejection] * 2, ["1/20", "1/10"], ["1/5", "4/5"])
    result = fd.minimize_risk(power, {"1/2": 1}, constraints=constraints)
    assert -result.value == -result.lower == pytest.approx(0.45898701, abs=5e-9)
    assert [list(weights.keys()) for weights in result.multipliers] == [
        [Fraction(1, 5)],
        [Fraction(4, 5)],
    ]


def test_small_rational_optimum_has_equal_bounds():
    problem = fd.Problem(fd.binomial(1), fd.squared_error(), [0, "1/4", "1/2", "3/4", 1])
    result = fd.minimize_risk(problem)
    assert result.value == result.lower == Fraction(1, 16) and fd.verify(result.certificate())


def test_bound_of_zero_excludes_an_action():
    problem = fd.Problem(fd.binomial(2), fd.squared_error(), [0, 0.5, 1])
    usage = fd.Problem(problem, lambda t, a: int(a == 0.5), problem.actions)
    result = fd.minimize_risk(problem, fd.Beta(2, 1), constraints=fd.RiskConstraint(usage, 0))
    # The posterior means are 2/5, 3/5 and 4/5.
    assert list(result.rule) == [0, 1, 1] and fd.verify(result.certificate())


@pytest.mark.parametrize("upper", [Fraction(1, 8), Fraction(1, 50)])
def test_nonrandomized_restricted_bayes_rule_matches_brute_force(upper):
    problem, prior = (
        fd.Problem(fd.binomial(2), fd.squared_error(), ["1/5", "1/2", "4/5"]),
        fd.Beta(1, 9),
    )
    rules = (rule for rule in fd.all_rules(problem) if fd.risk(problem, rule).maximum() <= upper)
    expected = min((fd.bayes_risk(problem, prior, rule) for rule in rules), default=math.inf)
    constraint = fd.RiskConstraint(problem, upper)
    result = fd.minimize_risk(problem, prior, constraints=constraint, among="nonrandomized")
    assert result.value == result.lower == expected and fd.verify(result.certificate())


def test_irrational_bayes_risk_is_enclosed_and_has_no_certificate():
    problem = fd.Problem(fd.binomial(3), lambda t, a: int(a != (t > 0.5)), [0, 1])
    constraint = fd.RiskConstraint(problem, "1/10", fd.Interval(0, 0.25))
    result = fd.minimize_risk(problem, prior := fd.Beta("1/2", "1/2"), constraints=constraint)
    assert result.lower < fd.bayes_risk(problem, prior, result.rule) < result.value
    with pytest.raises(fd.UnsupportedError, match="finitely many points"):
        result.certificate()


def test_unbounded_worst_risk_is_refused():
    loss = fd.squared_error(weight=lambda t: 1 / t)
    with pytest.raises(fd.UnsupportedError, match="no pole"):
        fd.minimize_risk(fd.Problem(fd.binomial(1), loss, ["1/2", 1]))


def test_optimum_that_touches_a_slanted_face_has_equal_bounds():
    """With s = θ(1 − θ), the size on the diagonal is 3s/10 + 2s²/5, which is 1/10 at s = 1/4."""
    arms = fd.product(fd.binomial(2), fd.binomial(2), shared_parameter=False)
    problem = fd.Problem(arms, utility=lambda theta, arm: theta[arm], actions=[0, 1])
    switches = fd.Problem(arms, lambda theta, arm: arm, [0, 1])
    constraint = fd.RiskConstraint(switches, 0.1, lambda theta: theta[0] >= theta[1])
    result = fd.minimize_risk(problem, "uniform", constraints=[constraint])
    assert result.rule.distribution((0, 1))[1] == Fraction(3, 20)
    assert result.value == result.lower == Fraction(-203, 360) and fd.verify(result.certificate())
