"""The priors on an interval for which a rule is Bayes.

The rule is Bayes for π exactly when ∫ f dπ ≥ 0 for each of finitely many piecewise polynomials f.
Either a prior of full support satisfies these, or the search finds a function h ≥ 0 with
∫ h dπ ≤ 0. Then every such prior lies on the zeros of h, where the problem is finite.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from flint import fmpq_mat, fmpq_poly

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Real
from finitedecision.containers.base import Block
from finitedecision.containers.vectors import tabulate_vectors
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.stiemke import solve_alternative
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial, extract_axis_polynomial
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss, PolynomialTableLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.problem.spaces import BoundedInterval
from finitedecision.progress import track_progress
from finitedecision.solvers.bayes.continuous import find_continuous_bayes_rules
from finitedecision.solvers.bayes.result import SupportingPriors
from finitedecision.solvers.bayes.supporting import find_finite_supporting_priors
from finitedecision.solvers.registry import accepts
lazy from finitedecision.problem.priors.mixtures import Mixture
lazy from finitedecision.solvers.admissibility.named_priors import find_named_prior
lazy from finitedecision.solvers.bayes.interval_functions import (
    IntervalFunction,
    find_zeros,
    generate_moment_functions,
    generate_negative_points,
    integrate_function,
)

_MAX_ROUNDS = 25
_MAX_MOMENTS = 101
_MAX_EXCHANGE_CONDITIONS = 128


class _Support(NamedTuple):
    """A prior of full support, or else finitely many `points` that contain every support."""

    prior: Prior | None
    points: list[Real] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class _IntervalSupportingPriors(SupportingPriors):
    problem: PolynomialProblem
    rule: Rule

    def __getstate__(self) -> dict[str, object]:
        """Omit the cached FLINT polynomials, which do not pickle."""
        return {name: value for name, value in vars(self).items() if name != "_conditions"}

    def _make_refusal(self, reason: str) -> UnsupportedError:
        return UnsupportedError(
            f"on Θ = {self.problem.parameters}, {reason}: test one prior with `prior in result`, "
            f"or {self.problem.model.finite_remedy}"
        )

    def _list_entries(self) -> list[tuple[MultiPolynomial, int]]:
        """List P_θ(x) with the index of each action that the rule takes at x."""
        model = self.problem.model
        return [
            (p, a)
            for x, p in enumerate(model.expand_numerators())
            for a in self.rule.get_mixture(x)
        ]

    @cached_property
    def _conditions(self) -> list[IntervalFunction]:
        """The functions whose integrals are all ≥ 0 exactly when the rule is Bayes."""
        problem, loss = self.problem, self.problem.loss
        denominators = [problem.model.polynomial_likelihood.denominator]
        rows: list[tuple[Cell, list[MultiPolynomial]]] = []
        if isinstance(loss, PolynomialTableLoss):
            for cell, values, denominator in loss.pieces:
                pairs = ((p, a, b) for p, a in self._list_entries() for b in range(len(values)))
                scale = denominator.leading_coefficient()
                rows.append(
                    (cell, [p * (values[b] - values[a]) / scale for p, a, b in pairs if a != b])
                )
                denominators.append(denominator)
        elif self._has_equations:
            for cell, (g,), w in cast(PolynomialEstimationLoss, loss).pieces:
                actions = list(map(convert_to_flint, self.rule.actions))
                errors = [
                    p * w.numerator * (actions[a] - g.numerator) for p, a in self._list_entries()
                ]
                rows.append((cell, [*errors, *(-error for error in errors)]))
                denominators += g.denominator, w.denominator
        if not (rows and all(denominator.is_constant() for denominator in denominators)):
            raise self._make_refusal(
                "all the priors of a rule are found only for squared error with real actions, or "
                "for finitely many actions, and for a loss and a likelihood without denominators"
            )
        columns = zip(*(polynomials for _, polynomials in rows), strict=True)
        return [
            [
                (cell, extract_axis_polynomial(p, 0))
                for (cell, _), p in zip(rows, column, strict=True)
            ]
            for column in columns
        ]

    @property
    def _has_equations(self) -> bool:
        """Whether the rule is Bayes exactly when it equals a scalar posterior mean."""
        loss = self.problem.loss
        is_unbounded = loss.action_bounds is None or loss.is_standard
        is_squared = isinstance(loss, PolynomialEstimationLoss) and not loss.slopes
        return is_squared and is_unbounded and not loss.action_dimension

    def _generate_candidates(self) -> Iterator[IntervalFunction]:
        """Yield functions whose integral is not positive under any prior of the set."""
        conditions = self._conditions
        yield from ([(cell, -p) for cell, p in condition] for condition in conditions)
        if not (self._has_equations and len(conditions[0]) == 1):
            return
        cell, equations = conditions[0][0][0], [f[0][1] for f in conditions[: len(conditions) // 2]]
        actions = (convert_to_flint(self.rule.actions[a]) for _, a in self._list_entries())
        # For an unbiased rule, this is its risk.
        yield [(cell, sum(map(fmpq_poly.__mul__, equations, actions), fmpq_poly()))]
        endpoints = map(convert_to_flint, cell.bounding_box[0])
        limits.require_within_limit(
            len(equations), _MAX_MOMENTS, "outcomes, for the priors of a rule"
        )
        yield from ([(cell, h)] for h in generate_moment_functions(equations, *endpoints))

    def _tabulate_conditions(self, points: Sequence[Fraction]) -> Matrix:
        """Return the integrals of the conditions under each of `points`, and then under length."""
        cells = [cell for cell, _ in self._conditions[0]]
        rows = []
        for point in points:
            index = next(k for k, cell in enumerate(cells) if cell.contains((point,)))
            rows.append([f[index][1](convert_to_flint(point)) for f in self._conditions])
        ((low, high),) = self.problem.parameters.cell.bounding_box
        rows.append(
            [integrate_function(f) / convert_to_flint(high - low) for f in self._conditions]
        )
        numerators, denominator = fmpq_mat(rows).numer_denom()
        table = np.array([list(map(int, row)) for row in numerators.tolist()], dtype=object)
        return Matrix(table, np.full(len(rows), int(denominator), dtype=object))

    def _list_grid_points(self) -> list[Fraction]:
        cell, count = self.problem.parameters.cell, 2 * len(self.problem.outcomes)
        ((low, high),) = cell.bounding_box
        points = (low + (high - low) * Fraction(k, count) for k in range(count + 1))
        return [point for point in points if cell.contains((point,))]

    def _run_exchange(self) -> _Support:
        """Apply Stiemke's lemma to the uniform prior and a growing set of points."""
        conditions, points = self._conditions, self._list_grid_points()
        with track_progress("Searching for a prior", "rounds") as advance:
            for _ in range(_MAX_ROUNDS if len(conditions) <= _MAX_EXCHANGE_CONDITIONS else 0):
                witness = solve_alternative(DenseColumns(self._tabulate_conditions(points)))
                if witness.weights is not None:
                    *masses, uniform_mass = witness.weights.tolist()
                    weight = Fraction(uniform_mass, uniform_mass + sum(masses))
                    atoms = Distribution(dict(zip(points, masses, strict=True)), normalize=True)
                    mixture = Mixture([(weight, "uniform"), (1 - weight, atoms)])
                    return _Support(self.problem.model.read_prior(mixture))
                terms = list(
                    zip(witness.columns.tolist(), witness.coefficients.tolist(), strict=True)
                )
                function = [
                    (cell, -sum((conditions[j][k][1] * c for j, c in terms), fmpq_poly()))
                    for k, (cell, _) in enumerate(conditions[0])
                ]
                if not (new_points := list(generate_negative_points(function))):
                    return _Support(None, find_zeros(function))
                points += new_points
                advance(1)
        raise self._make_refusal("the search found no prior of full support, and no proof of none")

    @cached_property
    def _support(self) -> _Support:
        is_rational = self.exact and not any(isinstance(a, ExactReal) for a in self.rule.actions)
        if is_rational and (prior := find_named_prior(self.problem, self.rule)) is not None:
            return _Support(prior)
        with suppress(UnsupportedError):
            if "uniform" in self:
                return _Support(self.problem.model.read_prior("uniform"))
        if not is_rational:
            raise self._make_refusal("all the priors of a rule are found only for rational input")
        for function in self._generate_candidates():
            if next(generate_negative_points(function), None) is None:  # noqa: SIM102
                if (zeros := find_zeros(function)) is not None:
                    return _Support(None, zeros)
        return self._run_exchange()

    def _restrict_to_points(self, points: Sequence[Fraction]) -> SupportingPriors[Distribution]:
        problem = self.problem.restrict_to_points([(point,) for point in sorted(points)])
        return find_finite_supporting_priors(problem, self.rule)

    @cached_property
    def _finite_priors(self) -> SupportingPriors[Distribution] | None:
        """The same set, as one of priors on finitely many points. It is None without a point."""
        points = self._support.points
        if points is None or not all(isinstance(point, Fraction) for point in points):
            raise self._make_refusal(
                "the priors of this rule are not confined to finitely many rational points, so "
                "they cannot be listed"
            )
        return self._restrict_to_points(cast("list[Fraction]", points)) if points else None

    @property
    def full_support(self) -> Prior | None:
        return self._support.prior

    @cached_property
    def example(self) -> Prior | None:
        try:
            if self.full_support is not None:
                return self.full_support
            return None if self._finite_priors is None else self._finite_priors.example
        except UnsupportedError:
            with suppress(UnsupportedError, InputError):  # A grid point may be a pole.
                prior = self._restrict_to_points(self._list_grid_points()).example
                if prior is not None and prior in self:
                    return prior
            raise

    @property
    def vertices(self) -> tuple[Prior, ...]:
        return () if self._finite_priors is None else self._finite_priors.vertices

    def __contains__(self, prior: PriorLike) -> bool:
        return self.rule in find_continuous_bayes_rules(
            self.problem, self.problem.model.read_prior(prior)
        )

    def build_explanation(self) -> list[Block]:
        subject = f"On Θ = {self.problem.parameters}, the rule {self.rule.inline()} is Bayes for"
        try:
            if (example := self.example) is None:
                return [f"{subject} no prior."]
        except UnsupportedError:
            return [f"{subject} none of the priors that were tried. The others are undecided."]
        try:
            if self.full_support is not None:
                name = "a mixture of points and the uniform prior"
                name = (
                    name
                    if isinstance(getattr(example, "definition", None), Mixture)
                    else f"the prior {example.inline()}"
                )
                return [f"{subject} {name}, which has full support."]
            support, vertices = self.support, cast("tuple[Distribution, ...]", self.vertices)
        except UnsupportedError:
            return [f"{subject} the prior {example.inline()}, and possibly for others."]
        if len(vertices) == 1:
            masses = {point: vertices[0][point] for point in support}
            return [f"{subject} the prior {Distribution(masses).inline()}, and for no other."]
        columns = {f"vertex {number}": prior for number, prior in enumerate(vertices, 1)}
        return [
            f"{subject} the mixtures of these priors on the points {support}, and for no other.",
            tabulate_vectors(columns),
        ]


@accepts(PolynomialModel)
def find_interval_supporting_priors(problem: PolynomialProblem, rule: RuleLike) -> SupportingPriors:
    """Build the lazy set of priors for which `rule` is Bayes."""
    if not isinstance(problem.parameters, BoundedInterval):
        raise UnsupportedError(
            f"supporting_priors() does not support Θ = {problem.parameters}, which is not an "
            f"interval: {problem.model.finite_remedy}"
        )
    if not (problem.loss.actions or problem.loss.estimation):
        raise UnsupportedError(
            f"with real actions, supporting_priors() does not support {problem.loss.title}: use "
            "squared_error()"
        )
    problem.loss.require_pieces()
    rule = problem.rule(rule)
    problem = problem.match_mode(rule)
    return _IntervalSupportingPriors(problem, rule, problem.exact)
