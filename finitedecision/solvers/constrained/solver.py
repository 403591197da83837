"""`minimize_risk`: from a problem, a prior and constraints to the result."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import BoolArray
from finitedecision.problem.binary import convert_to_exact_probabilities
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.constrained.building import (
    ProgramSolver,
    RiskTerm,
    build_program,
    find_infinite_actions,
)
from finitedecision.solvers.constrained.constraints import RiskConstraint, TabularProblem
from finitedecision.solvers.constrained.linear_program import compute_average_costs
from finitedecision.solvers.constrained.program import Optimum, RiskProgram, Site
from finitedecision.solvers.constrained.result import ConstrainedRule
from finitedecision.solvers.constrained.subsets import get_entire_space
from finitedecision.solvers.registry import accepts
lazy from finitedecision.arithmetic.closed_forms import is_infinite
lazy from finitedecision.problem.priors.measures import Measure
lazy from finitedecision.problem.priors.reading import convert_to_measure
lazy from finitedecision.solvers.bayes.joint_risks import TableRisks

_ENCLOSURE_SCALE = 10**60
"""The denominator of the bounds on an irrational integral."""


class _Objective(NamedTuple):
    """The costs of a Bayes risk, or None for the worst risk."""

    costs: Matrix | None
    infinity_mask: BoolArray | None
    error: Fraction = Fraction(0)
    """A bound on the amount by which the Bayes risk of a rule exceeds its costs."""


def _integrate_loss(model: PolynomialModel, loss: PolynomialTableLoss, prior: Prior) -> _Objective:
    measure = convert_to_measure(prior, model.parameters)
    joint = Measure(measure.cell, measure.components, model.polynomial_likelihood)
    integrals = [v for row in zip(*TableRisks(joint, loss).columns, strict=True) for v in row]
    mask = np.array(list(map(is_infinite, integrals))).reshape(-1, len(loss.actions))
    unit, costs, error = Fraction(1, _ENCLOSURE_SCALE), [], Fraction(0)
    for value in integrals:
        if isinstance(value, ExactReal):
            costs.append(value.bounds(unit)[0] // unit * unit)
            error += 2 * unit
        else:
            costs.append(Fraction(0 if is_infinite(value) else value))
    return _Objective(Matrix.from_rows([convert_to_array(costs, True)]), mask, error)


def _build_objective(
    problem: TabularProblem, prior: Prior | None, program: RiskProgram
) -> _Objective:
    model, loss = problem.model, problem.loss
    if isinstance(model, PolynomialModel):
        assert isinstance(loss, PolynomialTableLoss)
        return _Objective(None, None) if prior is None else _integrate_loss(model, loss, prior)
    if prior is None:
        return _Objective(None, find_infinite_actions(model, RiskTerm(loss, model.parameters)))
    assert isinstance(prior, Distribution)
    masses = convert_to_exact_probabilities(prior.array)
    weights = {Site(i): Fraction(mass) for i, mass in enumerate(masses) if mass}
    support = RiskTerm(loss, model.parameters.select_by_mask(masses > 0))
    return _Objective(
        compute_average_costs(program, weights), find_infinite_actions(model, support)
    )


def _solve_terms(
    problem: TabularProblem, prior: Prior | None, among: RuleClass, terms: Sequence[RiskTerm]
) -> tuple[Optimum, Fraction]:
    program = build_program(
        problem.model, RiskTerm(problem.loss, get_entire_space(problem.model)), terms
    )
    costs, infinity_mask, error = _build_objective(problem, prior, program)
    optimum = ProgramSolver(program, among).solve(costs, infinity_mask)
    return replace(optimum, value=optimum.value + error), error


def _relax_terms(
    terms: Sequence[RiskTerm], program: RiskProgram, tolerance: float
) -> list[RiskTerm]:
    """Raise each bound by `tolerance`, relative to itself and to its distance to a loss."""
    relaxed_terms = []
    for index, term in enumerate(terms):
        pieces = (
            i
            for i, constraint_index in enumerate(program.constraint_indices)
            if constraint_index == index
        )
        _, losses = program.tabulate([s for i in pieces for s in program.list_sites(i)])
        assert term.upper is not None
        scale = max(abs(term.upper), -losses.get_entries().min())
        relaxed_terms.append(term._replace(upper=term.upper + Fraction(tolerance) * scale))
    return relaxed_terms


@accepts(Model, TableLoss)
@accepts(PolynomialModel, PolynomialTableLoss)
def solve_constrained(
    problem: TabularProblem, raw_prior: object, among: RuleClass, *constraints: RiskConstraint
) -> ConstrainedRule:
    """Return the best rule that meets `constraints`. Floats count at their binary values."""
    prior = None if raw_prior is None else problem.model.read_prior(raw_prior)
    for index, constraint in enumerate(constraints):
        constraint.require_compatible(problem, f"constraints[{index}]")
    exact = problem.exact and (prior is None or prior.exact) and all(c.exact for c in constraints)
    terms = [RiskTerm(c.problem.loss, c.parameters, Fraction(c.upper)) for c in constraints]
    (optimum, error), is_relaxed = _solve_terms(problem, prior, among, terms), False
    if optimum.rule is None and not exact:  # Rounding may have made an equation infeasible.
        terms = _relax_terms(terms, optimum.program, problem.tolerance)
        optimum, error = _solve_terms(problem, prior, among, terms)
        is_relaxed = optimum.rule is not None
    return ConstrainedRule(
        problem, prior, constraints, among, exact, optimum, bool(error), is_relaxed
    )
