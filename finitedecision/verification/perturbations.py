"""The first-order change h(θ)·z of the risk when a rule on a polytope is perturbed by z.

The loss is linear in the probabilities of the actions, and convex in a real action. So a rule that
is nowhere worse has h·z ≤ 0 on Θ, and also in the leading term along any curve in Θ.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from finitedecision.verification.arithmetic import ONE, ZERO
from finitedecision.verification.budget import charge_divisions, charge_memory, charge_steps
from finitedecision.verification.cells import Cell, charge_fractions, compose_with_chart
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.expectations import BinomialFactor
from finitedecision.verification.multivariate import (
    Exponents,
    MultiPolynomial,
    sum_multipolynomials,
)
from finitedecision.verification.polynomial_losses import LossPiece
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.problems import Rule

SparseVector = dict[int, Fraction]


class Variable(NamedTuple):
    """The probability that moves to an action, or a displacement of a real action."""

    outcome: int
    action_or_axis: int
    sign: int
    is_nonnegative: bool


def compute_sparse_product(a: SparseVector, b: SparseVector) -> Fraction:
    total = ZERO
    charge_steps(1 + len(b) // 10)
    for index in a.keys() & b.keys():
        charge_fractions(1, (a[index], b[index], total))
        total += a[index] * b[index]
    return total


class Subspace:
    """A linear subspace that contains every z whose risk is nowhere worse."""

    def __init__(self, dimension: int) -> None:
        self.basis: list[SparseVector] = [{index: ONE} for index in range(dimension)]

    def is_orthogonal(self, functional: SparseVector) -> bool:
        return not any(compute_sparse_product(functional, vector) for vector in self.basis)

    def restrict(self, functional: SparseVector) -> None:
        """Impose `functional`·z = 0, by Gaussian elimination."""
        values = [compute_sparse_product(functional, vector) for vector in self.basis]
        if (index := next((i for i, value in enumerate(values) if value), None)) is None:
            return
        pivot, pivot_value = self.basis.pop(index), values.pop(index)
        for vector, value in zip(self.basis, values, strict=True):
            for key, entry in pivot.items() if value else ():
                charge_fractions(1, (entry, value, pivot_value, vector.get(key, ZERO)))
                vector[key] = vector.get(key, ZERO) - entry * value / pivot_value
                if not vector[key]:
                    del vector[key]


class Parametrization:
    """θ as a polynomial in other variables: a curve in s, or a chart of a cell."""

    def __init__(self, coordinates: Sequence[MultiPolynomial]) -> None:
        self.coordinates = coordinates
        self.one = MultiPolynomial.from_constant(coordinates[0].dimension, 1)
        self.powers = [[self.one] for _ in coordinates]

    def get_power(self, axis: int, exponent: int) -> MultiPolynomial:
        powers = self.powers[axis]
        while len(powers) <= exponent:
            powers.append(powers[-1] * self.coordinates[axis])
            charge_memory(len(powers[-1].terms), powers[-1].bits)
        return powers[exponent]

    def compose(self, polynomial: MultiPolynomial, offset: int = 0) -> MultiPolynomial:
        """Substitute the coordinates from `offset` on into `polynomial`."""
        terms = []
        for exponents, coefficient in polynomial.terms.items():
            term = self.one * coefficient
            for axis, exponent in enumerate(exponents, offset):
                term = term * self.get_power(axis, exponent) if exponent else term
            terms.append(term)
        return sum_multipolynomials(self.one.dimension, terms) * Fraction(1, polynomial.denominator)

    def compose_likelihood(self, problem: PolynomialProblem) -> list[MultiPolynomial]:
        """Return the numerator of the probability of each outcome."""
        masses, likelihood = [self.one], problem.likelihood
        for factor, offset in zip(likelihood.factors, likelihood.offsets, strict=True):
            if isinstance(factor, BinomialFactor):
                failures = Parametrization([1 - self.coordinates[offset]])
                row = [
                    self.get_power(offset, x) * failures.get_power(0, factor.n - x) * count
                    for x, count in enumerate(factor.pascal_row)
                ]
            else:
                row = [self.compose(numerator, offset) for numerator in factor.numerators]
            charge_memory(len(masses) * sum(len(p.terms) for p in row), max(p.bits for p in row))
            masses = [mass * p for mass, p in product(masses, row)]
        return masses

    def compute_leading_term(self, polynomial: MultiPolynomial) -> tuple[Exponents, Fraction]:
        """Return the lowest power of s in `polynomial` with its coefficient, which may be 0."""
        series = self.compose(polynomial)
        power = min(series.terms, default=(0,))
        return power, get_coefficient(series, power)

    def is_in_cell(self, cell: Cell) -> bool:
        """Return whether a curve is in `cell` for all sufficiently small s > 0."""
        for coefficients, constant, is_strict in cell.half_spaces:
            terms = (x * c for x, c in zip(self.coordinates, coefficients, strict=True))
            values = sum(terms, self.one * constant).terms
            if values[min(values)] < 0 if values else is_strict:
                return False
        return True


def get_coefficient(polynomial: MultiPolynomial, exponents: Exponents) -> Fraction:
    charge_divisions(1, polynomial.bits, polynomial.bits)
    return Fraction(polynomial.terms.get(exponents, 0), polynomial.denominator)


def generate_parametrizations(cell: Cell) -> Iterator[Parametrization]:
    axes = [MultiPolynomial.from_variable(cell.dimension, axis) for axis in range(cell.dimension)]
    for chart in cell.charts:
        yield Parametrization([compose_with_chart(axis, chart) for axis in axes])


def tabulate_loss_pieces(problem: PolynomialProblem) -> Iterator[LossPiece]:
    """Yield pieces with the loss of each of finitely many actions, and no weight."""
    loss, estimates = problem.loss, problem.estimates
    for piece in problem.pieces:
        cell, targets, scale, weight, divisor = piece
        one = MultiPolynomial.from_constant(cell.dimension, 1)
        if not loss:
            yield piece
            continue
        errors = [
            [scale * a - g for a, g in zip(action, targets, strict=True)] for action in estimates
        ]
        if loss.is_squared:
            losses = [
                weight * sum_multipolynomials(cell.dimension, (e * e for e in row))
                for row in errors
            ]
            yield LossPiece(cell, losses, divisor * scale * scale, one, one)
            continue
        (under, over), total = loss.slopes
        for part, _ in piece.split_at_thresholds(sorted(action[0] for action in estimates)):
            point = part.interior_point
            losses = [weight * e * (over if e.evaluate(point) > 0 else -under) for (e,) in errors]
            yield LossPiece(part, losses, divisor * scale * total, one, one)


class Linearization:
    """The variables of z for `rule`, and the `subspace` to which z has been confined."""

    def __init__(self, problem: PolynomialProblem, rule: Rule) -> None:
        self.problem, self.is_table = problem, bool(problem.action_labels)
        self.supports = [
            sorted({a for (a, _), p in zip(actions, row.numerators, strict=True) if p})
            for actions, row in rule
        ]
        is_valid = self.is_table or all(len(support) == 1 for support in self.supports)
        require(is_valid, "claim.rule", "expected a non-randomised rule")
        self.pieces = list(tabulate_loss_pieces(problem)) if self.is_table else problem.pieces
        charge_steps(5 * problem.outcome_count * len(self.pieces[0].numerators))
        self.variables = list(self.generate_variables())
        self.subspace = Subspace(len(self.variables))

    def generate_variables(self) -> Iterator[Variable]:
        low, high, _ = self.problem.action_bounds
        for outcome, (base, *others) in enumerate(self.supports):
            if self.is_table:
                actions = (a for a in range(len(self.problem.action_labels)) if a != base)
                yield from (Variable(outcome, a, 1, a not in others) for a in actions)
                continue
            for axis, action in enumerate(self.problem.estimates[base]):
                signs = [sign for sign, bound in ((1, high), (-1, low)) if action != bound]
                if self.problem.is_squared_error and len(signs) == 2:
                    yield Variable(outcome, axis, 1, False)
                else:
                    yield from (Variable(outcome, axis, sign, True) for sign in signs)

    def find_pending_outcomes(self) -> set[int]:
        """Return the outcomes at which a rule that is nowhere worse may still differ."""
        charge_steps(sum(map(len, self.subspace.basis)) // 5)
        return {self.variables[j].outcome for vector in self.subspace.basis for j in vector}

    def expand_gradient(
        self, piece: LossPiece, theta: Parametrization
    ) -> dict[Exponents, SparseVector]:
        """Return the numerator of h for finitely many actions, by monomial."""
        masses, losses = (
            theta.compose_likelihood(self.problem),
            list(map(theta.compose, piece.numerators)),
        )
        gradient: dict[Exponents, SparseVector] = defaultdict(dict)
        for j, (outcome, action, _, _) in enumerate(self.variables):
            series = masses[outcome] * (losses[action] - losses[self.supports[outcome][0]])
            charge_memory(2 * len(series.terms), series.bits)
            for exponents in series.terms:
                gradient[exponents][j] = get_coefficient(series, exponents)
        return gradient

    def compute_leading_gradient(
        self, curve: Parametrization, path: str
    ) -> tuple[SparseVector, set[int]]:
        """Return a term of h along `curve` whose product with z cannot be positive.

        With real actions, also return the pending outcomes whose probabilities have that order.
        """
        piece = next((piece for piece in self.pieces if curve.is_in_cell(piece.cell)), None)
        if piece is None:
            raise CertificateError(f"{path}: the curve is not in the parameter space")
        factors = (
            piece.weight,
            piece.weight_denominator,
            piece.denominator,
            self.problem.likelihood.denominator,
        )
        (_, weight), (_, a), (power, scale), (_, b) = map(curve.compute_leading_term, factors)
        require(min(weight, a, scale, b) > 0, path, "the weight or a denominator is 0 on the curve")
        if self.is_table:
            terms = (vector for _, vector in sorted(self.expand_gradient(piece, curve).items()))
            term = next((vector for vector in terms if not self.subspace.is_orthogonal(vector)), {})
            charge_fractions(2, [*term.values(), scale, b])
            return {j: value / (scale * b) for j, value in term.items()}, set()
        targets = list(map(curve.compose, piece.numerators))
        is_bounded = all(min(target.terms, default=power) >= power for target in targets)
        require(is_bounded, path, "the target has no finite limit on the curve")
        limits = [get_coefficient(target, power) / scale for target in targets]
        series, pending = curve.compose_likelihood(self.problem), self.find_pending_outcomes()
        order = min((exponents for x in pending for exponents in series[x].terms), default=(0,))
        masses = {x: get_coefficient(series[x], order) for x in pending if order in series[x].terms}
        gradient = {}
        for j, (outcome, axis, sign, _) in enumerate(self.variables):
            if outcome in masses:
                action = self.problem.estimates[self.supports[outcome][0]][axis]
                charge_fractions(2, (masses[outcome], action, limits[axis], weight, a, b))
                slope = self.compute_slope(sign * (action - limits[axis]), sign)
                gradient[j] = masses[outcome] * slope * weight / (a * b)
        return gradient, set(masses)

    def compute_slope(self, error: Fraction, sign: int) -> Fraction:
        """Return the derivative of the loss in the direction `sign`, halved for squared error."""
        assert self.problem.loss
        if self.problem.loss.is_squared:
            return error
        slopes, total = self.problem.loss.slopes
        toward, away = slopes[::sign]
        return Fraction(away if error >= 0 else -toward, total)

    def fix_variables(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.subspace.restrict({index: ONE})

    def impose_equalities(self, atoms: list[tuple[SparseVector, set[int]]]) -> None:
        """Restrict z, given that its product with the gradient of each of `atoms` is 0."""
        charge_steps(len(self.variables))
        if self.problem.is_squared_error:  # The term in z² is positive at each reached outcome.
            reached = {outcome for _, outcomes in atoms for outcome in outcomes}
            self.fix_variables(j for j, v in enumerate(self.variables) if v.outcome in reached)
            return
        for gradient, _ in atoms:
            self.subspace.restrict(gradient)
        if not self.is_table:  # An action moves to one side only, so equal displacements are 0.
            pairs = (
                j
                for j, v in enumerate(self.variables[1:])
                if v.outcome == self.variables[j].outcome
            )
            self.fix_variables(
                [j for j in pairs if self.subspace.is_orthogonal({j: ONE, j + 1: -ONE})]
            )

    def is_risk_determined(self) -> bool:
        """Return whether every z in `subspace` leaves the risk unchanged on all of Θ."""
        pending = self.find_pending_outcomes()
        for piece in self.pieces if pending else ():
            for chart in generate_parametrizations(piece.cell):
                if self.is_table:
                    if not all(
                        map(
                            self.subspace.is_orthogonal, self.expand_gradient(piece, chart).values()
                        )
                    ):
                        return False
                elif chart.compose(piece.weight) and any(
                    map(chart.compose_likelihood(self.problem).__getitem__, pending)
                ):
                    return False
        return True
