"""Claims about tests. A rule is a test if the problem has two actions: the second rejects."""

from fractions import Fraction
from typing import Any

import numpy as np

from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.claims.formatting import ExplainedVerdict
from finitedecision.claims.optima import Optimum, is_at_most, make_enclosure
from finitedecision.claims.subjects import Subjects
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem, is_polynomial
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.api.risk import risk
lazy from finitedecision.api.testing import most_powerful_test
lazy from finitedecision.polynomials.expectations import ExpectationFunction, ExpectationPiece
lazy from finitedecision.polynomials.maximization import bound_maximum, get_default_gap
lazy from finitedecision.polynomials.signs import decide_upper_bound
lazy from finitedecision.solvers.testing.result import MostPowerfulTest


def find_best_test(subjects: Subjects) -> MostPowerfulTest:
    """Return the most powerful test for the claim's hypotheses, level and class of tests."""
    values = subjects.values
    keywords = {"among": "among", "unbiased_test": "unbiased"}
    options = {keyword: values[key] for key, keyword in keywords.items() if key in values}
    arguments = (values[key] for key in ("null", "alternative", "alpha"))
    return most_powerful_test(subjects.problem, *arguments, **options)


def get_best_power(test: MostPowerfulTest, subjects: Subjects) -> Optimum:
    """Return the greatest possible least power on the alternative, or its enclosure."""
    return make_enclosure(test.power, test.power_bound, subjects)


def _get_test_rule(subjects: Subjects) -> Rule:
    if len(subjects.problem.actions or ()) != 2 or not isinstance(subjects.rule, Rule):
        raise InputError("a rule is a test only if there are two actions: accept, then reject")
    return subjects.rule


def _list_rejection_probabilities(subjects: Subjects) -> ObjectArray:
    rule = _get_test_rule(subjects)
    mixtures = (dict(rule.get_mixture(index)) for index in range(len(rule)))
    return np.array([Fraction(mixture.get(1, 0)) for mixture in mixtures], dtype=object)


def compute_power_function(subjects: Subjects) -> Any:
    """Return the probability that the rule rejects, as a function of θ."""
    rule, problem = _get_test_rule(subjects), subjects.problem
    rejection = rule.actions[1]
    return risk(Problem(problem.model, lambda _, a: int(a == rejection), problem.actions), rule)


def _build_expectation(subjects: Subjects, key: str, values: ObjectArray) -> ExpectationFunction:
    """Return E_θ[`values`] on the hypothesis `key`."""
    if not is_polynomial(problem := subjects.problem):
        raise UnsupportedError(f"a test needs a bounded Θ: {problem.model.parameters} is not")
    cells = problem.parameters.read_subset(subjects.values[key], key)
    pieces = tuple(ExpectationPiece.from_values(cell, values) for cell in cells)
    return ExpectationFunction(problem.model.polynomial_likelihood, pieces)


def _compute_supremum(subjects: Subjects, key: str, values: ObjectArray) -> Optimum:
    """Return the supremum of E_θ[`values`] on the hypothesis `key`, or its enclosure."""
    model, exact = subjects.problem.model, subjects.problem.exact and subjects.rule.exact
    if isinstance(model, Model):
        rows = (model.matrix.get_row(model.parameters.get_index(t)) for t in subjects.values[key])
        return round_to_mode(max(row @ values for row in rows), exact)
    function = _build_expectation(subjects, key, values)
    lower, upper, *_ = bound_maximum(function, get_default_gap(function.likelihood.dimension))
    return make_enclosure(round_to_mode(lower, exact), round_to_mode(upper, exact), subjects)


def _is_bounded_by(subjects: Subjects, key: str, values: ObjectArray, bound: Fraction) -> bool:
    """Return whether E_θ[`values`] ≤ `bound` on the hypothesis `key`."""
    if is_polynomial(subjects.problem) and subjects.problem.exact and subjects.rule.exact:
        return decide_upper_bound(_build_expectation(subjects, key, values), bound).holds
    # Adding 1 makes the relative float tolerance meaningful when `bound` is 0.
    return is_at_most(_compute_supremum(subjects, key, values + 1), bound + 1, subjects)


def compute_size(subjects: Subjects) -> Optimum:
    """Return the supremum on the null of the probability that the rule rejects."""
    return _compute_supremum(subjects, "null", _list_rejection_probabilities(subjects))


def check_ump(test: MostPowerfulTest, subjects: Subjects) -> bool | ExplainedVerdict:
    """Return whether a uniformly most powerful test exists; given a rule, whether it is one."""
    if test.is_ump is None:
        raise UnsupportedError("it is undecided whether a uniformly most powerful test exists")
    if not test.is_ump or "rule" not in subjects.values:
        return test.is_ump
    if subjects.among == "nonrandomized" and subjects.rule.randomized:
        return ExplainedVerdict(False, "the rule randomises")
    rejection = _list_rejection_probabilities(subjects)
    if not _is_bounded_by(subjects, "null", rejection, Fraction(subjects.values["alpha"])):
        return ExplainedVerdict(False, "its size exceeds the level")
    shortfall = np.array(list(map(Fraction, test.rejection)), dtype=object) - rejection
    if not _is_bounded_by(subjects, "alternative", shortfall, Fraction(0)):
        return ExplainedVerdict(False, "the test below has more power at some θ")
    return True
