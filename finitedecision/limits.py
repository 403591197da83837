"""The size limits. Input that exceeds one is rejected before any computation."""

import math
from fractions import Fraction

from finitedecision.errors import LimitError

CELLS = 10_000_000
"""Entries of one table."""

TABLE_DIGITS = 500_000_000
"""Digits of all the entries of one exact table together."""

DRAWS = 100_000
"""The sample size n of a family, and the size of a population."""

DIGITS = 1_000_000
"""Characters of one number written as text."""

EXPONENT = 10_000
"""The absolute value of a decimal exponent, as in 1e-400."""

NESTING = 20
"""The nesting depth of tuples in a label."""

FILE_BYTES = 250_000_000
"""Bytes of a case file or a CSV file."""

DEGREE = 1_000
"""The n of a binomial on [0, 1] whose risk is a polynomial; the degree of a target or weight."""

PIECEWISE_DRAWS = 300
"""The n of a binomial on [0, 1] whose risk has many pieces."""

MOMENTS = 1_000
"""Outcomes whose values lie inside (0, 1), in admissibility on [0, 1]."""

DIMENSION = 6
"""Coordinates of a continuous Θ. A simplex of k categories has k − 1."""

BRANCHES = 1_000
"""Pieces of one function of a continuous θ."""

BERNSTEIN_COEFFICIENTS = 2_000_000
"""Bernstein coefficients of a polynomial on one box: the product of degree + 1 over its axes."""

SUBDIVISION_WORK = 200_000_000
"""The work of one bound or sign, in units that take the checker about 40 ns."""

BERNSTEIN_DEGREE = 6_000
"""The degree in one coordinate of a polynomial that is bounded by subdivision."""

GAP_DIGITS = 1_000
"""Decimal places of a `relative_gap`."""

EXCHANGE_ENTRIES = 100_000
"""Outcomes × actions, and pieces × actions, of a problem for the exchange method."""

EXCHANGE_WORK = 100_000_000_000
"""Estimated floating-point operations in the master problems of one exchange loop."""

EXCHANGE_ROUNDS = 100
"""Rounds in which the exchange method adds points to its working set."""

LIKELIHOOD_RANK = 200
"""Linearly independent outcome probabilities on a continuous Θ, for unbiased estimation."""

FORMULA_LENGTH = 1_000_000
"""Characters of one formula in a case file."""

FORMULA_DEPTH = 150
"""Nested operations in one formula."""

TABLE_TOTAL = 2_000
"""The sum of the counts of a 2×2 table."""

COVERAGE_OUTCOMES = 501
"""Outcomes of a model whose coverage function is computed."""

ADMISSIBILITY_VARIABLES = 400
"""Variables of a perturbation of a rule, for admissibility on an interval, a box or a simplex."""

CONTINUOUS_GRAPH_RULES = 1_024
"""Rules in a dominance graph on a continuous Θ."""

PROGRAM_CELLS = 100_000_000
"""Parameters × outcomes × actions of a question that needs a linear program."""

HELD_RULES = 100_000
"""Rules, or vertices, that one result holds at once."""

LP_VERTICES = 5_000
"""Vertices of a risk set that are each found by linear programs."""

SEARCH_PARAMETERS = 8
"""Parameters of `small_problems`, which enumerates their permutations."""

SEARCH_BOUND = 100
"""Outcomes, actions, the denominator and the number of losses of `small_problems`."""

SEARCH_COLUMNS = 1_000_000
"""Columns that a loss table of `small_problems` can have: losses to the power of parameters."""

PRIOR_VERTICES = 10_000
"""Vertices of a polytope of priors, at any stage of their enumeration."""

GRAPH_EXPERIMENTS = 200
"""Experiments in a Blackwell graph."""

GRAPH_RULES = 5_000
"""Rules in a dominance graph."""


def require_within_limit(
    count: float | Fraction, limit: int, quantity: str, remedy: str = ""
) -> None:
    """Raise a `LimitError` that names `quantity` and gives `remedy`, if `count` exceeds `limit`."""
    if count > limit:
        size = f"{math.ceil(count):,}" if count < 10**18 else f"about 10^{math.log10(count):.0f}"
        raise LimitError(f"{quantity}: {size} is past the limit of {limit:,}. {remedy}".strip())
