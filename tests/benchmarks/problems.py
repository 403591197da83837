"""Seeded problems, as nested lists of `Fraction`s."""

import itertools
import math
import random
from fractions import Fraction


def _normalize_weights(weights):
    total = sum(weights)
    return [Fraction(weight, total) for weight in weights]


def _draw_tables(shape, rng, max_weight, max_loss):
    parameter_count, outcome_count, action_count = shape
    rows = range(parameter_count)
    likelihood = [
        _normalize_weights([rng.randint(1, max_weight) for _ in range(outcome_count)]) for _ in rows
    ]
    return likelihood, [
        [Fraction(rng.randint(0, max_loss)) for _ in range(action_count)] for _ in rows
    ]


def draw_dense_tables(shape, rng):
    """Draw likelihood weights from 1 to 100, and losses from 0 to 100."""
    return _draw_tables(shape, rng, 100, 100)


def draw_tied_tables(shape, rng):
    """Draw weights of 1 or 2 and losses from 0 to 2, and duplicate every outcome and action."""
    parameter_count, outcome_count, action_count = shape
    likelihood, loss = _draw_tables(
        (parameter_count, outcome_count // 2, action_count // 2), rng, 2, 2
    )
    return [[p / 2 for p in row * 2] for row in likelihood], [row * 2 for row in loss]


def make_binomial_tables(shape, rng):
    """Use uniform grids of parameters and actions, with absolute error."""
    parameter_count, outcome_count, action_count = shape
    n, thetas = (
        outcome_count - 1,
        [Fraction(i, parameter_count - 1) for i in range(parameter_count)],
    )
    likelihood = [_compute_binomial_row(n, theta) for theta in thetas]
    return likelihood, [
        [abs(t - Fraction(a, action_count - 1)) for a in range(action_count)] for t in thetas
    ]


def _compute_binomial_row(n, theta):
    return [math.comb(n, x) * theta**x * (1 - theta) ** (n - x) for x in range(n + 1)]


def _make_zero_one_table(size):
    return [[Fraction(t != a) for a in range(size)] for t in range(size)]


def make_two_arm_tables(shape, rng):
    """Use two binomials of one size on a square grid, with the regret of choosing an arm."""
    point_count, n = math.isqrt(shape[0]), math.isqrt(shape[1]) - 1
    rows = {
        (t := Fraction(i, point_count - 1)): _compute_binomial_row(n, t) for i in range(point_count)
    }
    pairs = list(itertools.product(rows, repeat=2))
    likelihood = [[p * q for p in rows[s] for q in rows[t]] for s, t in pairs]
    return likelihood, [[max(pair) - theta for theta in pair] for pair in pairs]


def make_skewed_tables(shape, rng):
    """Use a binomial at five values of θ of very different sizes, with 0-1 loss."""
    thetas = map(Fraction, ["0.001", "0.01", "0.1", "0.5", "0.95"])
    return [_compute_binomial_row(shape[1] - 1, theta) for theta in thetas], _make_zero_one_table(5)


def draw_iid_tables(shape, rng):
    """Use independent draws from three categories, not reduced to their counts, with 0-1 loss."""
    rows, draw_count = _draw_tables((shape[0], 3, 0), rng, 9, 0)[0], round(math.log(shape[1], 3))
    likelihood = [list(map(math.prod, itertools.product(row, repeat=draw_count))) for row in rows]
    return likelihood, _make_zero_one_table(shape[0])


def draw_repeated_tables(shape, rng):
    """Draw dense tables, and repeat every parameter four times."""
    likelihood, loss = draw_dense_tables((shape[0] // 4, *shape[1:]), rng)
    return likelihood * 4, loss * 4


FAMILIES = {
    "two-arm regret": make_two_arm_tables,
    "skewed binomial": make_skewed_tables,
    "iid": draw_iid_tables,
    "repeated": draw_repeated_tables,
    "tall": draw_dense_tables,
    "dense": draw_dense_tables,
    "wide": draw_dense_tables,
    "game": draw_dense_tables,
    "ties": draw_tied_tables,
    "binomial": make_binomial_tables,
}


def make_case(family, shape, seed):
    """Return the name of a case, its random generator, its likelihood and its loss."""
    name = f"{family} {'×'.join(map(str, shape))}"
    rng = random.Random(f"{seed} {name}")
    return name, rng, *FAMILIES[family](shape, rng)


def draw_prior(size, rng, skew=0):
    """Draw a prior whose weights differ by a factor of up to 10^`skew`."""
    return _normalize_weights([10 ** rng.randint(0, skew) for _ in range(size)])
