"""The growth of the time of every public function on a finite Θ."""

import pickle
from fractions import Fraction
from functools import partial
from itertools import islice

import finitedecision as fd
from tests.benchmarks import problems
from tests.benchmarks.growth import measure_growth

SHAPE = 10, 30, 10


def build_model_calls(likelihood, model, other, prior, rng):
    thetas, outcome_count = list(model.parameters), len(model.outcomes)
    texts, size = [list(map(str, row)) for row in likelihood], len(thetas)
    kernel, _ = problems.draw_dense_tables((outcome_count, 5, 1), rng)
    garbled, binomial = fd.garble(model, kernel), fd.binomial(outcome_count - 1, thetas)
    coin, positive_thetas = fd.binomial(1, thetas), range(1, size + 1)
    return {
        "Model, from text": lambda: fd.Model(texts),
        "binomial, grid": lambda: fd.binomial(outcome_count - 1, fd.grid(0, 1, size)),
        "multinomial": lambda: fd.multinomial(outcome_count - 1, [(t, 1 - t) for t in thetas]),
        "hypergeometric": lambda: fd.hypergeometric(size + outcome_count, outcome_count - 1),
        "discrete_uniform": lambda: fd.discrete_uniform(range(outcome_count, outcome_count + size)),
        "exponential_family": lambda: fd.exponential_family(
            range(outcome_count), [1] * outcome_count, positive_thetas
        ),
        "no_data, product, iid": lambda: fd.product(
            fd.no_data(thetas), fd.product(model, fd.iid(coin, 2))
        ),
        "garble": lambda: fd.garble(model, kernel),
        "predictive": lambda: fd.predictive(model, prior),
        "posterior": lambda: fd.posterior(model, prior, 1),
        "posterior_predictive": lambda: fd.posterior_predictive(model, prior, 1),
        "absolute_continuity": lambda: fd.absolute_continuity(model, prior).violations,
        "minimal_sufficient": lambda: fd.minimal_sufficient(model).blocks,
        "is_sufficient": lambda: bool(fd.is_sufficient(model, lambda x: x // 2)),
        "is_complete": lambda: bool(fd.is_complete(model)),
        "unbiased_estimators": lambda: bool(fd.unbiased_estimators(model)),
        "blackwell": lambda: bool(fd.blackwell(model, garbled)),
        "blackwell_graph": lambda: fd.blackwell_graph({"a": model, "b": garbled, "c": other}),
        "deficiency": lambda: fd.deficiency(other, model).value,
        "most_powerful_test": lambda: fd.most_powerful_test(
            model, thetas[: size // 2], thetas[size // 2 :], "5%"
        ),
        "compute_coverage": lambda: fd.compute_coverage(
            binomial, lambda x: (Fraction(x - 3, outcome_count), Fraction(x + 3, outcome_count))
        ).minimum(),
    }


def build_table_calls(problem, prior, rng):
    model, bayes = problem.model, fd.bayes_rules(problem, prior)
    rules = [[rng.randrange(len(problem.actions)) for _ in model.outcomes] for _ in range(10)]
    rule, random_rule = list(bayes.rule), rules[0]
    certificate = bayes.certificate()
    constraint = fd.RiskConstraint(problem, fd.risk(problem, random_rule)[0], [0])
    return {
        "risk": lambda: list(fd.risk(problem, rule).values()),
        "compute_worst_risk": lambda: fd.compute_worst_risk(problem, rule, regret=True),
        "risk_table, 10 rules": lambda: str(fd.risk_table(problem, rules)),
        "bayes_risk": lambda: fd.bayes_risk(problem, prior, rule),
        "posterior_risk": lambda: fd.posterior_risk(problem, prior, 1, 1),
        "bayes_rules": lambda: fd.bayes_rules(problem, prior).risk,
        "print and pickle Bayes rules": lambda: (str(bayes), pickle.dumps(bayes)),
        "verify, Bayes rules": lambda: fd.verify(certificate),
        "bayes_path": lambda: fd.bayes_path(problem, prior, prior[::-1]).breakpoints,
        "value_of_information": lambda: fd.value_of_information(problem, prior).sample,
        "equal_almost_surely": lambda: fd.equal_almost_surely(model, rule, rule),
        "compare": lambda: fd.compare(problem, rule, random_rule).relation,
        "dominates": lambda: bool(fd.dominates(problem, rule, random_rule)),
        "dominance_graph, 10 rules": lambda: fd.dominance_graph(problem, rules),
        "all_rules, the first 100": lambda: list(islice(fd.all_rules(problem), 100)),
        "admissible_rules, the first 10": lambda: list(islice(fd.admissible_rules(problem), 10)),
        "admissibility": lambda: fd.admissibility(problem, random_rule),
        "improve": lambda: fd.improve(problem, random_rule),
        "supporting_priors": lambda: bool(fd.supporting_priors(problem, rule)),
        "minimax": lambda: fd.minimax(problem),
        "minimax, both uniqueness flags": lambda: (
            (m := fd.minimax(problem)).unique,
            m.prior_unique,
        ),
        "minimax regret, prior_bounds": lambda: fd.minimax(
            problem, regret=True, priors=fd.prior_bounds(0, "1/2")
        ),
        "minimize_risk": lambda: fd.minimize_risk(problem, prior, constraints=[constraint]),
        "plot_risks": lambda: fd.plot_risks(problem, rules),
        "plot_posterior": lambda: fd.plot_posterior(model, prior, 1),
        "plot_dominance": lambda: fd.plot_dominance(fd.dominance_graph(problem, rules)),
    }


def build_estimation_calls(model, prior, rng, action_count):
    squared, absolute, quantile, kl = (
        fd.Problem(model, loss)
        for loss in (fd.squared_error(), fd.absolute_error(), fd.quantile_loss("1/4"), fd.kl_loss())
    )
    estimate = [Fraction(rng.randrange(101), 100) for _ in model.outcomes]
    actions = fd.grid(0, 1, action_count)
    return {
        "Problem, linex_loss": lambda: fd.Problem(model, fd.linex_loss(1), actions),
        "Problem, zero_one": lambda: fd.Problem(model, fd.zero_one()),
        "bias, variance": lambda: (fd.bias(squared, estimate), fd.variance(squared, estimate)),
        "rao_blackwell": lambda: fd.rao_blackwell(squared, estimate),
        "bayes_rules, squared_error": lambda: fd.bayes_rules(squared, prior).risk,
        "bayes_rules, quantile_loss": lambda: fd.bayes_rules(quantile, prior).risk,
        "bayes_rules, kl_loss": lambda: float(fd.bayes_rules(kl, prior).risk),
        "admissibility, squared_error": lambda: fd.admissibility(squared, estimate),
        "admissibility, absolute_error": lambda: fd.admissibility(absolute, estimate),
        "minimax, squared_error": lambda: fd.minimax(squared),
        "minimax, absolute_error": lambda: fd.minimax(absolute),
    }


def build_calls(seed, *shape):
    _, rng, likelihood, loss = problems.make_case("dense", shape, seed)
    thetas, prior = fd.grid(0, 1, shape[0]), problems.draw_prior(shape[0], rng, 1)
    model = fd.Model(likelihood, thetas)
    other = fd.Model(problems.draw_dense_tables((shape[0], 5, 1), rng)[0], thetas)
    return (
        build_model_calls(likelihood, model, other, prior, rng)
        | build_table_calls(fd.Problem(model, loss), prior, rng)
        | build_estimation_calls(model, prior, rng, shape[2])
    )


def build_two_parameter_calls(seed, *shape):
    _, _, likelihood, loss = problems.make_case("dense", (2, *shape), seed)
    problem = fd.Problem(fd.Model(likelihood), loss)
    return {
        "risk_set": lambda: [vertex.risk for vertex in fd.risk_set(problem).vertices],
        "admissible_rules": lambda: list(fd.admissible_rules(problem)),
        "plot_risk_set": lambda: fd.plot_risk_set(problem, "uniform"),
        "plot_bayes_risk": lambda: fd.plot_bayes_risk(problem),
    }


def run_benchmarks(seed):
    yield from measure_growth("Growth on a finite Θ", partial(build_calls, seed), SHAPE, "{}×{}×{}")
    calls = partial(build_two_parameter_calls, seed)
    yield from measure_growth("Growth with two parameters", calls, SHAPE[1:], "2×{}×{}")
