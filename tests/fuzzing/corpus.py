"""Valid certificates of every kind of claim, which the checker's fuzz target mutates."""

from fractions import Fraction
from functools import cache

import finitedecision as fd
from finitedecision.checker import read
from tests.verification import questions, samples, test_public_questions
from tests.verification.test_public_questions import is_null

ARMS = fd.product(fd.binomial(1), fd.binomial(2), shared_parameter=False)
ATOMS = {"1/4": "1/3", "2/3": "2/3"}
# By name: a problem, a prior and two rules. These have poles, open faces, pieces and action bounds.
PROBLEMS = test_public_questions.PROBLEMS | {
    "pole": (
        fd.Problem(
            fd.binomial(2, fd.Interval(0, 1, "neither")),
            fd.squared_error(weight=lambda t: 1 / (t * (1 - t))),
        ),
        "uniform",
        [0, "1/2", 1],
        [0, 2, 1],
    ),
    "curved target": (
        fd.Problem(fd.binomial(2), fd.squared_error(lambda t: t * t), fd.Interval(0, 1)),
        ATOMS,
        [0, 0, 1],
        [1, "1/2", 0],
    ),
    "quantile": (
        fd.Problem(fd.binomial(2), fd.quantile_loss("1/3"), fd.Interval("1/4", "3/4")),
        ATOMS,
        ["1/4", "1/2", "2/3"],
        ["3/4", "1/2", "1/4"],
    ),
    "median": (
        fd.Problem(fd.binomial(1), fd.absolute_error()),
        fd.Beta(2, 1),
        ["1/4", "3/4"],
        [1, 0],
    ),
    "point null": (
        fd.Problem(fd.binomial(2), lambda t, a: int(a == (t == Fraction(1, 2))), [0, 1]),
        {"1/2": "1/2", "1/4": "1/2"},
        [1, 0, 1],
        [0, 1, 0],
    ),
    "slanted pieces": (
        fd.Problem(ARMS, lambda t, a: int(a != (t[0] < t[1])), [0, 1]),
        "uniform",
        [0, 1, 1, 0, 0, 1],
        [1, 0, 0, 1, 1, 0],
    ),
    "three actions": (
        fd.Problem(fd.binomial(3, fd.grid(0, 1, 5)), fd.absolute_error(), [0, "1/2", 1]),
        "uniform",
        [0, 0, "1/2", 1],
        ["1/2", 0, 1, "1/2"],
    ),
}
QUESTIONS = test_public_questions.QUESTIONS | {
    "worst regret": lambda p, prior, a, b: fd.compute_worst_risk(p, b, regret=True),
    "unbiased test": lambda p, *_: fd.most_powerful_test(
        p, is_null, lambda t: not is_null(t), "1/4", unbiased=True
    ),
    "non-randomised test": lambda p, *_: fd.most_powerful_test(
        p, is_null, lambda t: not is_null(t), "1/4", among="nonrandomized"
    ),
    "constrained minimax": lambda p, *_: fd.minimize_risk(
        p, constraints=fd.RiskConstraint(p, "1/2")
    ),
    "non-randomised constrained rule": lambda p, prior, *_: fd.minimize_risk(
        p, prior, constraints=fd.RiskConstraint(p, "1/2"), among="nonrandomized"
    ),
    "minimax regret": lambda p, *_: fd.minimax(p, regret=True),
}
FINITE_SAMPLERS = [
    samples.sample_bayes_claim,
    samples.sample_dominance_claim,
    samples.sample_inadmissible_claim,
    samples.sample_admissible_claim,
    samples.sample_minimax_claim,
]


@cache
def solve_question(question, problem):
    """Return the certificate of the answer, or None if the question does not fit the problem."""
    try:
        return QUESTIONS[question](*PROBLEMS[problem]).certificate()
    except fd.FiniteDecisionError:
        return None


def sample_coverage(random):
    ends = [sorted(Fraction(k, 6) for k in random.sample(range(7), 2)) for _ in range(3)]
    closed = random.choice(["both", "left", "neither"])
    return fd.compute_coverage(fd.binomial(2), [fd.Interval(*pair, closed) for pair in ends])


def sample_p_value(random):
    table = [[random.randint(1, 3) for _ in range(2)] for _ in range(2)]
    alternative = random.choice(["less", "greater", "two-sided"])
    method = random.choice(["barnard", "boschloo"])
    return fd.compute_unconditional_p_value(table, method=method, alternative=alternative)


def sample_certificate(random):
    """Return a saved certificate, one from a brute-force solver, or one from the library."""
    choice = random.random()
    if choice < 0.15:
        return read(random.choice(sorted(samples.CERTIFICATE_DIRECTORY.glob("*/*.json"))))
    if choice < 0.2:
        sampler, loss_kind = random.choice(FINITE_SAMPLERS), random.choice(samples.LOSS_KINDS)
        return samples.sample_certificate(random, sampler, loss_kind)
    if choice < 0.3:
        ask = random.choice([*questions.QUESTIONS.values(), *[sample_coverage, sample_p_value] * 2])
        try:
            return ask(random).certificate()
        except fd.UnsupportedError:
            return sample_certificate(random)
    names = random.choice(list(QUESTIONS)), random.choice(list(PROBLEMS))
    return solve_question(*names) or sample_certificate(random)
