"""Certified minimax on a continuous Θ, against uncertified cutting-plane loops on SciPy.

Each peer adds every violated local maximum in each round, rescales its master problem so that the
solver's tolerance does not limit it, and stops at the same relative gap between its float bounds.
"""

import time
import tracemalloc
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import ndimage, optimize, special

import finitedecision as fd
from tests.benchmarks.timing import PEER_TIMEOUT, Measurement, measure_time

HIGHS_OPTIONS = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def compute_binomial_table(n, thetas):
    x, thetas = np.arange(n + 1), np.asarray(thetas)[..., None]
    return special.binom(n, x) * thetas**x * (1 - thetas) ** (n - x)


def zoom_on_maxima(compute_risks, lows, highs):
    """Maximise on each bracket at once, by grids that shrink by a factor of 8."""
    rows = np.arange(len(lows))
    for _ in range(7):
        grid = np.linspace(lows, highs, 17, axis=1)
        best = (risks := compute_risks(grid)).argmax(axis=1)
        lows, highs = grid[rows, np.maximum(best - 1, 0)], grid[rows, np.minimum(best + 1, 16)]
    return grid[rows, best], risks[rows, best]


def generate_squared_error_bounds(n, low, high):
    """Solve each master problem by SLSQP, from the previous rule."""
    grid = np.linspace(low, high, 20 * int(n**0.5))
    points = np.linspace(low, high, 3 * int(n**0.5))
    table = compute_binomial_table(n, points)
    rule, weights = points @ table / table.sum(axis=0), np.full(len(points), 1 / len(points))

    def compute_risks(thetas, rule):
        return (compute_binomial_table(n, thetas) * (thetas[..., None] - rule) ** 2).sum(axis=-1)

    def solve_master(points, rule, curvatures):
        table, value = compute_binomial_table(n, points), compute_risks(points, rule).max()
        units = np.sqrt(value / curvatures)  # The scaled Hessian is near the identity.

        def compute_slacks(z):
            return z[-1] - (table * (rule + units * z[:-1] - points[:, None]) ** 2).sum(1) / value

        def compute_jacobian(z):
            rates = 2 * table * (points[:, None] - rule - units * z[:-1]) * units / value
            return np.column_stack([rates, np.ones(len(points))])

        last = np.eye(n + 2)[-1]
        constraints = {"type": "ineq", "fun": compute_slacks, "jac": compute_jacobian}
        result = optimize.minimize(
            lambda z: (z[-1], last),
            last,
            jac=True,
            method="SLSQP",
            constraints=constraints,
            tol=1e-15,
        )
        return rule + units * result.x[:-1], result.multipliers

    marginals = weights @ table
    while True:
        # SLSQP fails, with no multipliers, where the units of rare outcomes are too large.
        attempts = (solve_master(points, rule, 2 * marginals + x) for x in (1e-6, 1e-4, 1e-2, 1))
        rule, weights = next(pair for pair in attempts if pair[1].sum() > 0.5)
        weights /= weights.sum()
        marginals = weights @ (table := compute_binomial_table(n, points))
        bayes_rule = (weights * points) @ table / marginals
        lower = weights @ compute_risks(points, bayes_rule)
        risks = compute_risks(grid, rule)
        peaks = np.flatnonzero(risks == ndimage.maximum_filter1d(risks, 3))
        brackets = grid[np.maximum(peaks - 1, 0)], grid[np.minimum(peaks + 1, len(grid) - 1)]
        maxima, risks = zoom_on_maxima(partial(compute_risks, rule=rule), *brackets)
        yield lower, risks.max()
        points = np.union1d(points, maxima[risks > lower])


def generate_absolute_error_bounds(n):
    """Add a subgradient cut at the maximum between each two consecutive estimates."""
    rule = (np.arange(n + 1) + 1) / (n + 2)  # The library starts from this rule too.
    slopes, offsets, lower, scale = np.empty((0, n + 1)), np.empty(0), 0, 1

    def compute_risks(thetas):
        return (compute_binomial_table(n, thetas) * abs(thetas[..., None] - rule)).sum(axis=-1)

    while True:
        knots = np.concatenate([[0], np.sort(rule), [1]])
        maxima, risks = zoom_on_maxima(compute_risks, knots[:-1], knots[1:])
        yield lower, risks.max()
        rows = compute_binomial_table(n, maxima) * np.sign(rule - maxima[:, None])
        slopes, offsets = np.vstack([slopes, rows]), np.append(offsets, risks - rows @ rule)
        scale = max(risks.max() - lower, 1e-6)
        result = optimize.linprog(
            np.eye(n + 2)[-1],
            np.column_stack([slopes, -np.ones(len(slopes))]),
            (lower - offsets - slopes @ rule) / scale,
            bounds=[*np.column_stack([-rule, 1 - rule]) / scale, (None, None)],
            options=HIGHS_OPTIONS,
        )
        rule, lower = rule + scale * result.x[:-1], lower + scale * result.x[-1]


def generate_regret_bounds(n0, n1):
    """The rule is the probability of choosing arm 1."""
    grid = np.linspace(0, 1, 101)
    tables = compute_binomial_table(n0, grid), compute_binomial_table(n1, grid)
    points = np.array([(a, b) for a in grid[::25] for b in grid[::25] if a != b])

    def compute_loss(theta):
        """Return the negated regret and its gradient."""
        rows, rates = [], []
        for n, p in zip((n0, n1), theta, strict=True):
            rows.append(compute_binomial_table(n, p))
            rates.append(-n * np.diff(compute_binomial_table(n - 1, p), prepend=0, append=0))
        effect, power = theta[1] - theta[0], rows[0] @ rule @ rows[1]
        gradient = np.array([rates[0] @ rule @ rows[1], rows[0] @ rule @ rates[1]])
        error = power - (effect > 0)
        return effect * error, effect * gradient + error * np.array([-1, 1])

    while True:
        effects = points[:, 1] - points[:, 0]
        first, second = map(compute_binomial_table, (n0, n1), points.T)
        gains = (effects[:, None, None] * first[:, :, None] * second[:, None]).reshape(
            len(points), -1
        )
        result = optimize.linprog(
            np.append(np.zeros(gains.shape[1]), 1e1),
            1e1 * np.column_stack([-gains, -np.ones(len(points))]),
            -1e1 * np.maximum(effects, 0),
            bounds=[(0, 1)] * gains.shape[1] + [(None, None)],
            options={"presolve": False, "primal_feasibility_tolerance": 1e-10},
        )
        weights = (-result.ineqlin.marginals).clip(0)
        weights /= weights.sum()
        lower = weights @ np.maximum(effects, 0) - np.maximum(weights @ gains, 0).sum()
        rule = result.x[:-1].clip(0, 1).reshape(n0 + 1, n1 + 1)
        differences = grid - grid[:, None]
        regrets = np.maximum(differences, 0) - differences * (tables[0] @ rule @ tables[1].T)
        is_peak = (regrets == ndimage.maximum_filter(regrets, 3)) & (regrets > 0.9 * lower)
        options = {"ftol": 1e-14, "gtol": 1e-8}
        ascents = [
            optimize.minimize(compute_loss, start, jac=True, bounds=[(0, 1)] * 2, options=options)
            for start in grid[np.argwhere(is_peak)]
        ]
        yield lower, max(-ascent.fun for ascent in ascents)
        points = np.vstack([points, *(ascent.x for ascent in ascents if -ascent.fun > lower)])


def run_peer(generate_bounds, relative_gap):
    """Return the upper bound that reaches `relative_gap`, or None after the timeout."""
    deadline, lower, upper = time.process_time() + PEER_TIMEOUT, -np.inf, np.inf
    for new_lower, new_upper in generate_bounds():
        lower, upper = max(lower, new_lower), min(upper, new_upper)
        if upper - lower <= relative_gap * upper:
            return upper
        if time.process_time() > deadline:
            break
    return None


def solve_restricted_binomial(n, low, high):
    return fd.minimax(fd.Problem(fd.binomial(n, fd.Interval(low, high)), fd.squared_error()))


def solve_absolute_error(n):
    return fd.minimax(fd.Problem(fd.binomial(n), fd.absolute_error()))


def solve_two_arms(n0, n1):
    model = fd.product(fd.binomial(n0), fd.binomial(n1), shared_parameter=False)
    problem = fd.Problem(model, utility=lambda theta, arm: theta[arm], actions=[0, 1])
    return fd.minimax(problem, regret=True)


def generate_cases():
    for n, low, high in [
        (10, 0, 0.5),
        (30, 0.2, 0.8),
        (50, 0, 0.5),
        (100, 0, 0.5),
        (100, 0.1, 0.9),
    ]:
        name = f"Bin({n}) on [{Fraction(str(low))}, {Fraction(str(high))}], squared error"
        yield name, (n, low, high), solve_restricted_binomial, generate_squared_error_bounds, 1e-12
    for n in (10, 25, 50):
        name = f"Bin({n}), absolute error"
        yield name, (n,), solve_absolute_error, generate_absolute_error_bounds, 1e-12
    for sizes in [(5, 10), (10, 20), (20, 30), (40, 60)]:
        yield f"Two arms of {sizes}, regret", sizes, solve_two_arms, generate_regret_bounds, 1e-9


def run_benchmarks(seed):
    for name, arguments, solve, generate_bounds, gap in generate_cases():
        seconds, result = measure_time(partial(solve, *arguments))
        peer = partial(run_peer, partial(generate_bounds, *arguments), gap)
        peer_seconds, peer_value = measure_time(peer)
        assert peer_value is None or abs(peer_value / result.value - 1) <= 10 * gap, name
        tracemalloc.start()
        solve(*arguments)
        memory = {"Peak allocation": f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB"}
        tracemalloc.stop()
        group, is_timeout = "Minimax on a continuous Θ", peer_value is None
        yield Measurement(group, name, seconds, "SciPy", peer_seconds, is_timeout, memory)
