"""Admissibility and `improve` on intervals, boxes and simplices."""

import math
import pickle
from fractions import Fraction as F
from itertools import product
from random import Random

import pytest

import finitedecision as fd
from finitedecision.solvers.admissibility.polytope.decision import decide_by_reduction
from tests.oracles.box_problems import (
    RULE_CLASSES,
    make_box_problem,
    sample_box_problem,
    sample_rule,
)
from tests.oracles.continuous import (
    compute_posterior_means,
    make_squared_problem,
    parse_fractions,
    sample_point_prior,
)
from tests.oracles.finite import SAMPLE_MULTIPLIER

HALF = F(1, 2)


def decide_and_verify(problem, rule, **options):
    verdict = fd.admissibility(problem, rule, **options)
    assert fd.verify(verdict.certificate())
    return verdict


def make_two_arm_model(n):
    return fd.product(fd.binomial(n), fd.binomial(n), shared_parameter=False)


def compute_grid_gains(case, new_rule, rule):
    points = case.list_grid_points(24 if len(case.sizes) == 1 else 5)
    return [case.compute_risk(point, rule) - case.compute_risk(point, new_rule) for point in points]


def assert_witness(case, rule, verdict):
    """Check a dominating rule on a grid, or each finite prior up to the first limit or density."""
    if not verdict:
        assert min(compute_grid_gains(case, list(verdict.dominated_by), rule)) >= 0
        witness = verdict.certificate()["witness"]
        point = tuple(
            map(F, witness["better"]["point"] if "better" in witness else [witness["better_at"]])
        )
        assert case.compute_risk(point, list(verdict.dominated_by)) < case.compute_risk(point, rule)
        return
    pending = set(range(len(rule)))
    for prior in verdict.priors or ():
        if not isinstance(prior, fd.Distribution):
            return
        pairs = [(t if isinstance(t, tuple) else (t,), w) for t, w in prior.items()]
        action_sets = case.list_bayes_actions(pairs)
        assert all(action_sets[x] is None or rule[x] in action_sets[x] for x in pending)
        pending -= {x for x, actions in enumerate(action_sets) if actions}
    assert not pending or verdict.priors is None


@pytest.mark.parametrize(
    ("dimension", "kind", "rule_class"), list(product((1, 2), ("squared", "table"), RULE_CLASSES))
)
def test_random_rules_have_witnesses(dimension, kind, rule_class):
    generator, max_size = Random(f"{dimension}{kind}{rule_class}"), 6 // dimension**2 + 1
    for _ in range(SAMPLE_MULTIPLIER * (3 if dimension == 1 else 1)):
        case = sample_box_problem(
            generator, dimension, kind, max_size, rule_class in ("random", "finite")
        )
        rule = sample_rule(generator, case, rule_class)
        verdict = decide_and_verify(case.problem, rule)
        assert verdict or rule_class in ("random", "finite")
        assert_witness(case, rule, verdict)


def test_general_method_agrees_with_johnson():
    generator, verdicts = Random(1), set()
    for index in range(30 * SAMPLE_MULTIPLIER):
        problem = make_squared_problem(n := generator.randint(1, 6))
        means = compute_posterior_means(n, sample_point_prior(generator, generator.randint(1, 5)))
        random_values = sorted(F(generator.randint(0, 8), 8) for _ in means)
        rule = problem.rule([means, [round(mean, 2) for mean in means], random_values][index % 3])
        verdict = fd.admissibility(problem, rule)
        assert verdict.johnson_evidence is not None
        assert (decide_by_reduction(problem, rule).descent is None) == bool(verdict)
        verdicts.add(bool(verdict))
    assert verdicts == {True, False}


def test_restricted_mle_is_inadmissible():
    case, mle = make_box_problem([1], [(F(1, 4), F(3, 4))], lambda t: t[0]), [F(1, 4), F(3, 4)]
    assert fd.dominates(case.problem, ["3/8", "5/8"], mle)
    verdict = decide_and_verify(case.problem, mle)
    assert not verdict
    assert_witness(case, mle, verdict)


@pytest.mark.parametrize(("n", "expected"), [(5, True), (6, False)])
def test_mle_of_variance_is_admissible_only_up_to_five_draws(n, expected):
    case = make_box_problem([n], [(0, 1)], lambda t: t[0] * (1 - t[0]))
    rule = [F(x * (n - x), n * n) for x in range(n + 1)]
    verdict = decide_and_verify(case.problem, rule)
    assert bool(verdict) == expected
    assert_witness(case, rule, verdict)


def test_multinomial_mle_is_stepwise_bayes():
    problem = fd.Problem(fd.multinomial(4, categories=3), fd.squared_error())
    verdict = decide_and_verify(problem, lambda x: tuple(F(count, 4) for count in x))
    assert verdict
    assert len(verdict.priors) == 7  # One for each face of the triangle.
    assert str(pickle.loads(pickle.dumps(verdict))) == str(verdict)


@pytest.mark.parametrize(
    "problem",
    [
        make_squared_problem(4, weight=lambda t: 1 / (t * (1 - t))),
        make_squared_problem(4, weight=lambda t: (2 * t - 1) ** 2),
        fd.Problem(fd.binomial(4, fd.Interval(0, 1, closed="neither")), fd.squared_error()),
    ],
)
def test_sample_mean_is_admissible_despite_poles_zeros_and_open_ends(problem):
    assert decide_and_verify(problem, lambda x: F(x, 4))


def test_limit_prior_reaches_an_outcome_of_probability_zero():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, HALF)), fd.squared_error())
    first, second = decide_and_verify(problem, [0, 0]).priors
    assert (dict(first.items()), second.items()) == ({0: 1}, [(0, 1)])
    assert "s → 0" in str(second)


@pytest.mark.parametrize(
    ("model", "rule", "name"),
    [
        (fd.binomial(11), lambda x: F(x + 1, 13), "Beta(1, 1)"),
        (fd.binomial(3), lambda x: F(2 * x + 1, 11), "Beta(1/2, 2)"),
        (fd.binomial(1, fd.Interval(0, HALF)), ["2/9", "1/3"], "the uniform prior"),
        (
            fd.multinomial(4, categories=3),
            lambda x: tuple((c + F(2, 3)) / 6 for c in x),
            "Dirichlet([2/3, 2/3, 2/3])",
        ),
    ],
)
def test_bayes_rule_of_named_prior_is_explained_by_it(model, rule, name):
    verdict = decide_and_verify(fd.Problem(model, fd.squared_error()), rule)
    assert f"unique Bayes rule of {name}" in " ".join(str(verdict).split())


def test_atoms_of_boundary_prior_are_recovered():
    case = make_box_problem([6], [(0, F(9, 10))], lambda t: t[0])
    prior = {F(2, 7): F(1, 3), F(8, 13): F(2, 3)}
    rule = [mean for (mean,) in case.list_bayes_actions([((t,), w) for t, w in prior.items()])]
    assert dict(decide_and_verify(case.problem, rule).priors[0].items()) == prior


def test_bayes_rule_on_narrow_interval_is_decided():
    case = make_box_problem([8], [(F(49, 100), HALF)], lambda t: t[0])
    prior = [(point, F(1)) for point in case.list_grid_points(7)]
    rule = [mean for (mean,) in case.list_bayes_actions(prior)]
    assert decide_and_verify(case.problem, rule)


def test_tie_under_uniform_prior_is_no_proof_if_a_point_breaks_it():
    problem = fd.Problem(fd.binomial(1), lambda t, a: a * (t == HALF), actions=[0, 1])
    assert decide_and_verify(problem, [0, 0])
    assert not decide_and_verify(problem, [0, 1])


def test_treatment_rules_whose_risks_touch_on_the_diagonal():
    problem = fd.Problem(make_two_arm_model(1), utility=lambda t, a: t[a], actions=[0, 1])
    assert decide_and_verify(problem, lambda x: int(x[1] > x[0]))
    assert decide_and_verify(problem, lambda x: 0)
    assert not decide_and_verify(problem, lambda x: int(x[1] < x[0]))


def test_rule_that_only_irrational_mixtures_dominate_is_refused():
    # A dominating rule must leave the risk unchanged at θ = 1/√2, and no rational one does.
    problem = fd.Problem(fd.binomial(3), lambda t, a: a * (t * t - HALF), actions=[0, 1])
    with pytest.raises(fd.UnsupportedError, match="cannot decide"):
        fd.admissibility(problem, [0, 1, 0, 1])
    assert fd.admissibility(problem, [0, 1, 0, 1], among="nonrandomized")
    assert not decide_and_verify(problem, [0, 0, 1, 1])


def test_nonrandomized_verdicts_match_pairwise_comparisons():
    problem = fd.Problem(fd.binomial(2), lambda t, a: int(a != (t > F(1, 3))), actions=[0, 1])
    rules = list(fd.all_rules(problem))
    for rule in rules:
        verdict = fd.admissibility(problem, rule, among="nonrandomized")
        assert bool(verdict) != any(fd.dominates(problem, other, rule) for other in rules)
        assert verdict or not verdict.dominated_by.randomized


@pytest.mark.parametrize(
    ("loss", "rule", "expected"),
    [
        (fd.absolute_error(), "1/4 3/4", True),
        (fd.absolute_error(), "0 0", True),
        (fd.absolute_error(), "3/4 1/4", False),
        (fd.quantile_loss("1/4"), "1/2 1/4", False),
        (fd.quantile_loss("1/4"), "1/10 1/2", True),
        (fd.absolute_error(lambda t: t * t), "1/10 1/2", True),
    ],
)
def test_one_draw_under_piecewise_linear_loss_needs_a_monotone_rule(loss, rule, expected):
    assert (
        bool(decide_and_verify(fd.Problem(fd.binomial(1), loss), parse_fractions(rule))) == expected
    )


def test_interval_of_actions_changes_the_verdict():
    rule, model = parse_fractions("2/5 2/5 3/5 3/5"), fd.binomial(3)
    assert not fd.admissibility(fd.Problem(model, fd.squared_error()), rule)
    assert decide_and_verify(fd.Problem(model, fd.squared_error(), fd.Interval("2/5", "3/5")), rule)
    actions = fd.Interval("3/4", 1, closed="neither")
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, HALF)), fd.squared_error(), actions)
    assert all(
        action in actions for action in decide_and_verify(problem, ["4/5", "4/5"]).dominated_by
    )


def test_mixture_of_real_actions_is_dominated_by_its_mean():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, HALF)), fd.squared_error())
    assert list(decide_and_verify(problem, [{0: HALF, HALF: HALF}, "1/3"]).dominated_by) == [
        F(1, 4),
        F(1, 3),
    ]


def test_float_rule_gets_a_float_verdict():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, HALF)), fd.squared_error())
    verdict = fd.admissibility(problem, [math.pi / 8, math.pi / 30])
    assert (bool(verdict), verdict.exact, verdict.hangs_on_tolerance) == (False, False, False)


def test_large_problem_is_refused():
    problem = fd.Problem(make_two_arm_model(30), fd.squared_error(lambda t: t[1] - t[0]))
    with pytest.raises(fd.LimitError, match="variables"):
        fd.admissibility(problem, lambda x: F(x[1] - x[0], 30))


@pytest.mark.parametrize(
    ("dimension", "kind"),
    [(1, "squared"), (1, "absolute"), (1, "table"), (2, "squared"), (2, "table")],
)
def test_improved_rule_is_admissible_and_nowhere_worse(dimension, kind):
    generator = Random(f"{dimension}{kind}")
    for _ in range(SAMPLE_MULTIPLIER * (3 if dimension == 1 else 1)):
        case = sample_box_problem(generator, dimension, kind, max_size=6 // dimension**2 + 1)
        rule = sample_rule(generator, case, "random")[::-1]
        improved_rule = fd.improve(case.problem, rule)
        assert decide_and_verify(case.problem, improved_rule)
        assert min(compute_grid_gains(case, list(improved_rule), rule)) >= 0
        assert fd.compare(case.problem, improved_rule, rule).relation in ("dominates", "equal")


def test_equal_likelihoods_with_different_medians_are_dominated():
    problem = fd.Problem(fd.iid(fd.binomial(1), 2), fd.absolute_error())
    assert not decide_and_verify(problem, ["1/10", "4/5", "1/5", "9/10"])


def test_curved_boundary_in_one_coordinate_of_a_simplex():
    model = fd.multinomial(1, categories=3)
    problem = fd.Problem(model, lambda t, a: a * (t[0] ** 2 - HALF), actions=[0, 1])
    assert decide_and_verify(problem, lambda x: 1 - x[0])


def test_action_beyond_the_float_range_is_refused():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, HALF)), fd.squared_error())
    with pytest.raises(fd.UnsupportedError, match="cannot decide"):
        fd.admissibility(problem, [10**400, 0])


@pytest.mark.parametrize("exponent", [-400, 400])
def test_loss_scale_outside_float_range_preserves_verdict(exponent):
    """The rule is the unique Bayes rule of the uniform prior on 1/10 and 9/10."""
    actions, scale = [0, F(1, 2), 1], F(10) ** exponent
    problem = fd.Problem(fd.binomial(3), actions=actions, loss=lambda t, a: scale * (t - a) ** 2)
    verdict = fd.admissibility(problem, lambda x: int(x > 1))
    assert verdict and fd.verify(verdict.certificate())
