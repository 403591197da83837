"""Seeded small squared-error minimax problems with many zeros and repeated values."""

import random
from fractions import Fraction

import finitedecision as fd


def _make_distribution(generator, size):
    counts = generator.choices([0, 0, 0, 1, 1, 2, 3], k=size)
    if not any(counts):
        counts[generator.randrange(size)] = 1
    return [Fraction(count, sum(counts)) for count in counts]


def make_squared_problem(seed):
    """Return a problem, and the `priors` and `regret` arguments of `minimax` for it."""
    generator = random.Random(seed)
    row_count, column_count = generator.randint(2, 6), generator.randint(1, 5)
    model = fd.Model([_make_distribution(generator, column_count) for _ in range(row_count)])
    targets = generator.choices([0, 0, 1, 2, 3, 4, 6], k=row_count)
    weights = generator.choices(generator.choice([[1], [0, 1, 1, 2, 5]]), k=row_count)
    problem = fd.Problem(model, fd.squared_error(targets, weights))
    kind = generator.choice(["all", "all", "hull", "bounds"])
    if kind == "all":
        return problem, {}
    priors = [_make_distribution(generator, row_count) for _ in range(generator.randint(1, 4))]
    if kind == "bounds":
        columns = list(zip(*priors, strict=True))
        priors = fd.prior_bounds(list(map(min, columns)), list(map(max, columns)))
    return problem, {"priors": priors, "regret": generator.random() < 0.4}
