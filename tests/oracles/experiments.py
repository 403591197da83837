"""Random experiments, and independent checks of witnesses in `Fraction` arithmetic."""

import json
from fractions import Fraction

import finitedecision as fd


def make_stochastic_matrix(rng, row_count, column_count, max_weight=4, zeros=0.0):
    """Return a random row-stochastic matrix, whose entries are 0 with probability `zeros`."""
    rows = []
    while len(rows) < row_count:
        weights = [
            0 if rng.random() < zeros else rng.randint(1, max_weight) for _ in range(column_count)
        ]
        if total := sum(weights):
            rows.append([Fraction(weight, total) for weight in weights])
    return rows


def make_degenerate_likelihood(rng, row_count=None):
    """Return a small likelihood, often with zeros, proportional columns and repeated rows."""
    row_count = row_count or rng.randint(1, 4)
    matrix = make_stochastic_matrix(rng, row_count, rng.randint(1, 5), 3, rng.choice([0, 0.5]))
    if rng.random() < 0.4:
        matrix = [[row[0] / 3, *row[1:], row[0] * 2 / 3] for row in matrix]
    if rng.random() < 0.2:
        matrix[-1] = matrix[0]
    return matrix


def make_loss_table(rng, row_count):
    """Return random integer losses for three actions."""
    return [[rng.randint(-2, 5) for _ in range(3)] for _ in range(row_count)]


def to_fractions(values):
    return [Fraction(float(value)) for value in values]


def make_models(table):
    """Return the float model of `table`, and the exact model of its binary values."""
    binary = fd.Model([to_fractions(row) for row in table], normalize=True)
    return fd.Model(table, exact=False), binary


def compute_mean(probabilities, values):
    return sum(p * value for p, value in zip(probabilities, values, strict=True))


def multiply_matrices(left, right):
    return [[compute_mean(row, column) for column in zip(*right, strict=True)] for row in left]


def to_lists(rows):
    return [list(row) for row in rows]


def compute_bayes_risk(likelihood, prior, loss):
    """Return the minimum Bayes risk, by minimising at each outcome."""
    joint = [[weight * p for p in row] for weight, row in zip(prior, likelihood, strict=True)]
    return sum(map(min, multiply_matrices(zip(*joint, strict=True), loss)))


def assert_stochastic(matrix):
    assert all(type(p) is Fraction and p >= 0 for row in matrix for p in row)
    assert all(sum(row) == 1 for row in matrix)


def verify_blackwell(a, b):
    """Check the witness and the certificate of `blackwell` on likelihoods; return its verdict."""
    result = fd.blackwell(fd.Model(a), fd.Model(b))
    if result:
        kernel = to_lists(result.kernel)
        assert_stochastic(kernel)
        assert multiply_matrices(a, kernel) == to_lists(b)
        assert result.counterexample is None
    else:
        prior, loss = list(result.counterexample.prior), to_lists(result.counterexample.loss)
        assert_stochastic([prior])
        risks = compute_bayes_risk(a, prior, loss), compute_bayes_risk(b, prior, loss)
        assert risks[1] < risks[0] and risks == result.counterexample.risks
        assert result.kernel is None
    verification = fd.verify(json.loads(json.dumps(result.certificate())))
    assert verification, verification.reason
    return bool(result)


def verify_deficiency(a, b):
    """Check that the kernel and the witness of `deficiency` both attain its value; return it."""
    result = fd.deficiency(fd.Model(a), fd.Model(b))
    kernel, prior, loss = to_lists(result.kernel), list(result.prior), to_lists(result.loss)
    assert_stochastic([*kernel, prior])
    distances = [
        sum(abs(p - q) for p, q in zip(actual, expected, strict=True)) / 2
        for actual, expected in zip(multiply_matrices(a, kernel), b, strict=True)
    ]
    assert distances == list(result.distances) and max(distances) == result.value
    assert all(0 <= entry <= 1 for row in loss for entry in row)
    assert compute_bayes_risk(a, prior, loss) - compute_bayes_risk(b, prior, loss) == result.value
    return result.value


def compute_null_space(matrix):
    """Return a basis of the null space of `matrix`, by Gauss–Jordan elimination."""
    rows, pivots = [list(map(Fraction, row)) for row in matrix], []
    column_count = len(rows[0])
    for column in range(column_count):
        rank = len(pivots)
        index = next((i for i in range(rank, len(rows)) if rows[i][column]), None)
        if index is not None:
            rows[rank], rows[index] = rows[index], rows[rank]
            pivot_row = [entry / rows[rank][column] for entry in rows[rank]]
            rows = [
                [e - row[column] * p for e, p in zip(row, pivot_row, strict=True)] for row in rows
            ]
            rows[rank] = pivot_row
            pivots.append(column)
    return [
        [
            -rows[pivots.index(j)][free] if j in pivots else int(j == free)
            for j in range(column_count)
        ]
        for free in range(column_count)
        if free not in pivots
    ]


def find_nonzero_columns(matrix):
    return [j for j, column in enumerate(zip(*matrix, strict=True)) if any(column)]
