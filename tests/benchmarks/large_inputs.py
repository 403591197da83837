"""Single calls on inputs that are large, finely gridded or badly scaled, and have no peer."""

import finitedecision as fd
from tests.benchmarks.timing import Measurement, measure_time


def find_first_admissible_rule():
    grid = fd.grid(0, 1, 101)
    problem = fd.Problem(fd.binomial(100, grid), fd.absolute_error(), grid)
    return next(iter(fd.admissible_rules(problem)))


def decide_minimax_uniqueness():
    grid = fd.grid(0, 1, 41)
    problem = fd.Problem(fd.binomial(40, grid), fd.absolute_error(), grid)
    priors = fd.prior_bounds(["1/80"] * 41, ["1/20"] * 41)
    return fd.minimax(problem, priors=priors).unique


def compute_posterior_mean_risks():
    problem = fd.Problem(fd.binomial(1000, fd.grid(0, 1, 11)), fd.squared_error())
    return fd.risk(problem, fd.bayes_rules(problem, "uniform").rule)


def solve_absolute_error_minimax():
    return fd.minimax(fd.Problem(fd.binomial(3, fd.grid(0, 1, 1001)), fd.absolute_error())).value


def improve_sample_mean():
    problem = fd.Problem(fd.binomial(100, fd.Interval(0, "1/2")), fd.squared_error())
    return fd.improve(problem, fd.grid(0, 1, 101))


CASES = {
    "The first admissible rule of binomial 101×101×101": find_first_admissible_rule,
    "Minimax with `prior_bounds`, and `.unique`, binomial 41×41×41": decide_minimax_uniqueness,
    "Exact risks of the posterior mean, Bin(1000) on 11 points": compute_posterior_mean_risks,
    "Absolute-error minimax, Bin(3) on 1,001 points": solve_absolute_error_minimax,
    "`improve` x/n, Bin(100) on [0, 1/2], squared error": improve_sample_mean,
}


def run_benchmarks(seed):
    for name, function in CASES.items():
        yield Measurement("Large inputs", name, measure_time(function)[0])
