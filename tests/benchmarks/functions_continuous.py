"""The growth of the time of every public function on a continuous Θ."""

import math
from fractions import Fraction

import finitedecision as fd
from tests.benchmarks.growth import measure_growth


def build_model_calls(model, n):
    def compute_interval(x):
        return Fraction(x, n) - Fraction(1, math.isqrt(n)), Fraction(x, n) + Fraction(
            1, math.isqrt(n)
        )

    def find_test(**options):
        return fd.most_powerful_test(
            model, fd.Interval(0, "1/3"), fd.Interval("1/2", 1), "5%", **options
        )

    table = [[n // 3, n // 2], [n - n // 3, n - n // 2]]
    mixture = fd.Mixture([("1/2", {"1/2": 1}), ("1/2", fd.Beta(2, 3))])
    return {
        "Model, from a function": lambda: fd.Model(
            lambda t, x: math.comb(n, x) * t**x * (1 - t) ** (n - x),
            fd.Interval(0, 1),
            range(n + 1),
        ),
        "garble": lambda: fd.garble(model, [[x % 2, 1 - x % 2] for x in range(n + 1)]),
        "predictive, a mixture": lambda: fd.predictive(model, mixture),
        "posterior, its median": lambda: float(fd.posterior(model, mixture, 1).median()),
        "posterior_predictive": lambda: fd.posterior_predictive(model, mixture, 1),
        "absolute_continuity": lambda: fd.absolute_continuity(model, {"0": 1}).violations,
        "minimal_sufficient": lambda: fd.minimal_sufficient(model).blocks,
        "is_complete": lambda: bool(fd.is_complete(model)),
        "unbiased_estimators": lambda: fd.unbiased_estimators(model, lambda t: t * t).umvu,
        "most_powerful_test": find_test,
        "compute_coverage, its infimum": lambda: fd.compute_coverage(
            model, compute_interval
        ).minimum(),
        "compute_unconditional_p_value": lambda: fd.compute_unconditional_p_value(table),
        "plot_power": lambda: fd.plot_power(find_test()),
        "plot_coverage": lambda: fd.plot_coverage(fd.compute_coverage(model, compute_interval)),
        "plot_posterior": lambda: fd.plot_posterior(model, mixture, 1),
    }


def build_question_calls(name, problem, rule, other):
    calls = {
        "risk": lambda: fd.risk(problem, rule),
        "compute_worst_risk": lambda: fd.compute_worst_risk(problem, rule),
        "bayes_risk": lambda: fd.bayes_risk(problem, "uniform", rule),
        "bayes_rules": lambda: float(fd.bayes_rules(problem, "uniform").risk),
        "compare": lambda: fd.compare(problem, rule, other).relation,
        "admissibility": lambda: fd.admissibility(problem, rule),
        "minimax": lambda: fd.minimax(problem),
    }
    return {f"{question}, {name}": call for question, call in calls.items()}


def build_estimation_calls(n):
    model = fd.binomial(n)
    squared = fd.Problem(fd.binomial(n, fd.Interval(0, "1/2")), fd.squared_error())
    rules = [[Fraction(x + k, n + 2 * k) for x in range(n + 1)] for k in range(5)]
    return {
        **build_model_calls(model, n),
        **build_question_calls("squared error on [0, 1/2]", squared, *rules[:2]),
        **build_question_calls(
            "absolute error", fd.Problem(model, fd.absolute_error()), *rules[:2]
        ),
        "bias, variance": lambda: (fd.bias(squared, rules[1]), fd.variance(squared, rules[1])),
        "improve": lambda: fd.improve(squared, rules[0]),
        "dominance_graph, 5 rules": lambda: fd.dominance_graph(squared, rules),
        "plot_risks": lambda: fd.plot_risks(squared, rules),
        "plot_minimax": lambda: fd.plot_minimax(fd.minimax(squared)),
        "poisson, conjugate_prior": lambda: (
            fd.bayes_rules(
                fd.Problem(counts := fd.poisson(n), fd.squared_error()),
                fd.conjugate_prior(counts, 1, 1),
            ).risk
        ),
        "normal_mean, linear_rule": lambda: fd.risk(
            fd.Problem(fd.normal_mean(n), fd.squared_error()), fd.linear_rule("1/2")
        ),
    }


def build_finite_action_calls(n, action_count):
    actions = fd.grid(0, 1, action_count)
    problem = fd.Problem(fd.binomial(n), lambda theta, a: (theta - a) ** 2, actions)
    rule = [actions[x * action_count // (n + 1)] for x in range(n + 1)]
    constraint = fd.RiskConstraint(problem, "1/100", fd.Interval(0, "1/10"))
    return build_question_calls("finite actions", problem, rule, sorted(rule, reverse=True)) | {
        "value_of_information": lambda: fd.value_of_information(problem, "uniform").sample,
        "minimize_risk": lambda: fd.minimize_risk(problem, "uniform", constraints=[constraint]),
    }


def build_two_arm_calls(*sizes):
    model = fd.product(*map(fd.binomial, sizes), shared_parameter=False)
    problem = fd.Problem(model, lambda theta, arm: max(theta) - theta[arm], [0, 1])
    rule = [int(x[1] * sizes[0] > x[0] * sizes[1]) for x in model.outcomes]
    return build_question_calls("two arms", problem, rule, [0] * len(rule))


def build_multinomial_calls(n):
    problem = fd.Problem(fd.multinomial(n, fd.Simplex(3)), fd.squared_error())
    rules = (lambda x, k=k: tuple(Fraction(c + k, n + 3 * k) for c in x) for k in (1, 2))
    return build_question_calls("three categories", problem, *rules)


def run_benchmarks(seed):
    for group, build_calls, shape, title_format in (
        ("Growth on an interval", build_estimation_calls, (10,), "n = {}"),
        ("Growth with finite actions", build_finite_action_calls, (10, 4), "n = {}, {} actions"),
        ("Growth on a box", build_two_arm_calls, (4, 5), "Arms of {} and {}"),
        ("Growth on a simplex", build_multinomial_calls, (4,), "n = {}"),
    ):
        yield from measure_growth(group, build_calls, shape, title_format)
