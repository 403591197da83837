"""Seeded calls of the questions about experiments, statistics and sets of priors."""

from fractions import Fraction
from math import inf

import finitedecision as fd
from tests.oracles.certificates import compute_dot
from tests.verification.samples import sample_distribution

VALUES = [-1, 0, Fraction(1, 2), 2]


def sample_rows(random, row_count=None, column_count=None):
    """Return a likelihood that often has null, proportional or dependent columns."""
    column_count = column_count or random.randint(2, 4)
    row_count = row_count or random.randint(2, 3)
    return [sample_distribution(random, column_count) for _ in range(row_count)]


def sample_decision_problem(random, *loss_kinds):
    model, kind = fd.Model(sample_rows(random, None, 2)), random.choice(loss_kinds)
    count = len(model.parameters)
    if kind in ("table", "infinite"):
        entries = [*VALUES, *([inf, inf] if kind == "infinite" else [])]
        return fd.Problem(model, [random.choices(entries, k=3) for _ in range(count)])
    targets = random.choices(VALUES, k=count)
    if kind == "squared":
        return fd.Problem(model, fd.squared_error(targets, weight=random.choices([1, 2], k=count)))
    return fd.Problem(model, fd.quantile_loss("1/3", targets))


def sample_prior(random, subject):
    return sample_distribution(random, len(subject.parameters))


def sample_mixed_rule(random, outcomes, actions):
    def sample_entry():
        a, b = random.sample(actions, 2)
        return {a: "1/3", b: "2/3"} if random.random() < 0.25 else a

    return {x: sample_entry() for x in outcomes}


def ask_deficiency(random):
    return fd.deficiency(fd.Model(sample_rows(random, 2, 2)), fd.Model(sample_rows(random, 2, 2)))


def ask_absolute_continuity(random):
    model = fd.Model(sample_rows(random))
    return fd.absolute_continuity(model, sample_prior(random, model))


def ask_agreement(random):
    model = fd.Model(sample_rows(random))
    a, b = (sample_mixed_rule(random, model.outcomes, ["go", "stop", 1]) for _ in range(2))
    prior = random.choice([None, sample_prior(random, model)])
    return fd.equal_almost_surely(model, a, a | {0: b[0]}, prior=prior)


def ask_sufficiency(random):
    model = fd.Model(sample_rows(random, 2))
    if random.random() < 0.3:
        return fd.minimal_sufficient(model)
    return fd.is_sufficient(model, random.choices("abcd", k=len(model.outcomes)))


def ask_completeness(random):
    model = fd.Model(sample_rows(random))
    return fd.is_complete(model, random.choices("abcd", k=len(model.outcomes)))


def ask_unbiased(random):
    rows = sample_rows(random)
    if random.random() < 0.3:
        return fd.unbiased_estimators(
            fd.Model([*rows, rows[0]]), random.choices([0, 1], k=len(rows) + 1)
        )
    estimates = random.choices([0, 1], k=len(rows[0]))
    return fd.unbiased_estimators(fd.Model(rows), [compute_dot(row, estimates) for row in rows])


def ask_information(random):
    problem = sample_decision_problem(random, "table", "infinite", "squared", "quantile")
    return fd.value_of_information(problem, sample_prior(random, problem))


def ask_bayes_path(random):
    problem = sample_decision_problem(random, "table", "infinite", "quantile")
    return fd.bayes_path(problem, sample_prior(random, problem), sample_prior(random, problem))


def ask_supporting_priors(random):
    problem = sample_decision_problem(random, "table", "table", "squared", "quantile")
    if random.random() < 0.5:
        return fd.supporting_priors(
            problem, fd.bayes_rules(problem, sample_prior(random, problem)).rule
        )
    rule = sample_mixed_rule(random, problem.outcomes, list(problem.actions or VALUES))
    return fd.supporting_priors(problem, rule)


def ask_risk_set(random):
    return fd.risk_set(sample_decision_problem(random, "table"))


QUESTIONS = {
    name[4:]: function for name, function in vars().copy().items() if name.startswith("ask_")
}
"""The function that returns a result, by the kind of the claim in its certificate."""
