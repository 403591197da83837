"""The proof that one test is most powerful against every point of a continuous alternative.

Take the constraints that the test meets with equality, and a basis of as many outcomes. The
difference of any other test from this one is a nonnegative combination of finitely many
perturbations: one outcome's probability moves inwards, or one inequality gains slack, and the basis
compensates. The effect of each on the power is a reduced cost or a multiplier, and is a polynomial
in θ. If none is positive on the alternative, no test is more powerful at any point of it.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.containers.base import JsonObject
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import ExpectationFunction, ExpectationPiece
from finitedecision.polynomials.likelihood import BinomialFactor, PolynomialLikelihood
from finitedecision.polynomials.signs import decide_nonpositive
from finitedecision.progress import track_progress
from finitedecision.solvers.constrained.certificate import encode_site
from finitedecision.solvers.constrained.contacts import Equation, Equations, reduce_rows
from finitedecision.solvers.constrained.linear_program import compute_lagrangian
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import Optimum, Site

_MODULUS = 2**31 - 1
"""The prime modulo which the checker shows that the basis is independent."""

type Perturbation = dict[int, int]
"""The nonzero changes of the probability of rejection, by outcome."""


class BasisProof(NamedTuple):
    """The constraints in a basis, the perturbations, and the proofs that none gains power."""

    forcing_sites: list[Site]
    """Constraints that no loss is below, as at level 0. They fix the test where they apply."""
    equations: list[Equation]
    inequalities: list[Site]
    outcomes: list[int]
    perturbations: list[Perturbation]
    proofs: list[object]

    def encode(self) -> JsonObject:
        """Serialise the proof for a certificate."""
        return {
            "kind": "basis",
            "forcing": list(map(encode_site, self.forcing_sites)),
            "equations": [[encode_site(e.site), encode_site(e.opposite)] for e in self.equations],
            "inequalities": list(map(encode_site, self.inequalities)),
            "outcomes": self.outcomes,
            "modulus": _MODULUS,
            "perturbations": [
                [[x, format_exact_number(change)] for x, change in perturbation.items()]
                for perturbation in self.perturbations
            ],
            "proofs": self.proofs,
        }


def _generate_perturbations(
    numerators: ObjectArray, denominator: int, basis: list[int], rejection: ObjectArray
) -> Iterator[Perturbation]:
    """Read the perturbations from the tableau: a column for each outcome, then each inequality."""
    outcome_count, basic_outcomes = len(rejection), set(basis)
    for j, column in enumerate(numerators.T):
        if j in basic_outcomes:
            continue
        changes = {x: -entry for x, entry in zip(basis, column, strict=True) if entry}
        signs = [1]
        if j < outcome_count:
            changes[j] = denominator
            signs = [sign for sign, limit in ((1, 1), (-1, 0)) if rejection[j] != limit]
        divisor = math.gcd(*changes.values()) * (1 if denominator > 0 else -1)
        for sign in signs:
            yield {x: sign * changes[x] // divisor for x in sorted(changes)}


def _build_basis(optimum: Optimum, equations: Equations | None) -> BasisProof | None:
    """Choose the basis among the outcomes at which the Lagrangian of `optimum` is tied."""
    program, rule = optimum.program, optimum.rule
    assert rule is not None
    pairs = equations.equations if equations else []
    sites = [*(pair.site for pair in pairs), *optimum.weights]
    gradients = np.empty((0, len(rule)), dtype=object)
    indices: list[int] = []
    if sites:
        rows = program.build_rows(sites)
        if rows.multiply_vector(rule.ravel()).any():
            return None
        gradients = rows.numerators[:, 1::2] - rows.numerators[:, ::2]
        indices = reduce_rows(gradients.T).pivots
    inequalities = [sites[i] for i in indices if i >= len(pairs)]
    prices, _ = compute_lagrangian(program, optimum.weights)
    order = np.lexsort((rule.all(axis=1) == 0, prices[:, 0] != prices[:, 1]))
    slacks = np.eye(len(indices), dtype=object)[:, len(indices) - len(inequalities) :]
    numerators, denominator, pivots = reduce_rows(np.hstack([gradients[indices][:, order], slacks]))
    numerators[:, order] = numerators[:, : len(rule)].copy()
    basis = order[pivots].tolist()
    perturbations = list(_generate_perturbations(numerators, denominator, basis, rule[:, 1]))
    return BasisProof(
        [], [pairs[i] for i in indices if i < len(pairs)], inequalities, basis, perturbations, []
    )


def _build_forced_basis(program: PolynomialProgram, rule: ObjectArray) -> BasisProof | None:
    """Return an empty basis if some constraints exclude actions, or else None."""
    pieces = program.list_pieces(is_objective=False)
    sites = [Site(i, program.pieces[i].cell.interior_point) for i in pieces]
    sites = [s for s in sites if (losses := program.evaluate_losses(s)).min() == 0 < losses.max()]
    if not sites:
        return None
    is_free = ~program.tabulate(sites)[0].support.any(axis=0)
    perturbations = _generate_perturbations(
        np.empty((0, len(rule)), dtype=object), 1, [], rule[:, 1]
    )
    return BasisProof(sites, [], [], [], [p for p in perturbations if is_free[min(p)]], [])


def _remove_common_factor(
    likelihood: PolynomialLikelihood, changes: Perturbation
) -> tuple[tuple[int, ...], tuple[tuple[int, Fraction], ...]]:
    """Return a shape and values whose mean has the sign of the mean of `changes`.

    For binomial factors, the powers of θ and 1 − θ that the outcomes share are divided out, which
    leaves binomials of that shape. Many perturbations then have the same values.
    """
    shape, values = likelihood.shape, {x: Fraction(change) for x, change in changes.items()}
    if likelihood.is_binomial:
        counts = np.array(np.unravel_index(list(changes), shape)).T
        offsets = counts - counts.min(axis=0)
        sizes, values = offsets.max(axis=0).tolist(), {}
        for change, old, new in zip(
            changes.values(), counts.tolist(), offsets.tolist(), strict=True
        ):
            old_weight = math.prod(map(math.comb, (n - 1 for n in likelihood.shape), old))
            shape = tuple(size + 1 for size in sizes)
            index = int(np.ravel_multi_index(new, shape))
            values[index] = Fraction(change * old_weight, math.prod(map(math.comb, sizes, new)))
    scale = abs(next(iter(values.values())))
    return shape, tuple((x, value / scale) for x, value in values.items())


def prove_uniform_optimality(
    program: PolynomialProgram, optimum: Optimum, equations: Equations | None
) -> BasisProof | Site | None:
    """Return the proof for the rule of `optimum`, or a site at which it fails, or None."""
    assert optimum.rule is not None
    if not (
        basis := _build_forced_basis(program, optimum.rule) or _build_basis(optimum, equations)
    ):
        return None
    likelihood, pieces = program.likelihood, program.list_pieces(is_objective=True)
    keys = dict.fromkeys(_remove_common_factor(likelihood, p) for p in basis.perturbations)
    with track_progress("Deciding uniform optimality", "signs") as advance:
        for shape, entries in keys:
            if likelihood.is_binomial:
                likelihood = PolynomialLikelihood(tuple(BinomialFactor(n - 1) for n in shape))
            values = np.zeros(math.prod(shape), dtype=object)
            for index, value in entries:
                values[index] = value
            cells = [program.pieces[i].cell for i in pieces]
            gains = tuple(ExpectationPiece.from_values(cell, values) for cell in cells)
            try:
                _, point, witness = decide_nonpositive(ExpectationFunction(likelihood, gains))
            except UnsupportedError:
                return None
            if point is not None:
                return Site(next(i for i in pieces if cells[i].contains(point)), point)
            basis.proofs.append(witness)
            advance(1)
    return basis
