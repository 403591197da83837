"""The proof that a test is most powerful against every point of a continuous alternative."""

import math
from fractions import Fraction

from finitedecision.verification.arithmetic import ZERO, Row, convert_to_row
from finitedecision.verification.budget import (
    charge_divisions,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.cells import charge_fractions
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    BinomialFactor,
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
    PolynomialLikelihood,
)
from finitedecision.verification.linear_algebra import multiply_vectors, require_independent
from finitedecision.verification.multivariate import MultiPolynomial
from finitedecision.verification.parsing import (
    JsonObject,
    parse_fields,
    parse_index,
    parse_list,
    parse_object,
    parse_pairs,
    parse_row,
)
from finitedecision.verification.polynomial_programs import (
    PolynomialRiskProgram,
    is_opposite_row,
)
from finitedecision.verification.risk_programs import (
    RiskProgram,
    compute_dot_product,
)
from finitedecision.verification.upper_bounds import require_upper_bound

UNIFORMITY_PATH = "witness.uniformity"


def remove_common_factor(
    likelihood: PolynomialLikelihood, changes: dict[int, int]
) -> tuple[list[int], dict[int, Fraction]]:
    """Return sizes and values whose mean is that of `changes`, over a nonnegative factor.

    For binomials, it has the powers of θ and 1 − θ that the outcomes share. Else it is constant.
    """
    values = {x: Fraction(change) for x, change in changes.items()}
    factors = [f for f in likelihood.factors if isinstance(f, BinomialFactor)]
    sizes: list[int] = []
    if len(factors) == len(likelihood.factors):
        indices, stride = dict.fromkeys(changes, 0), likelihood.outcome_count
        for factor in factors:
            stride //= factor.outcome_count
            counts = {x: x // stride % factor.outcome_count for x in changes}
            low = min(counts.values())
            sizes.append(size := max(counts.values()) - low)
            charge_divisions(10 * len(changes), factor.n, factor.n)
            charge_fractions(2, values.values())
            for x, count in counts.items():
                values[x] *= Fraction(factor.pascal_row[count], math.comb(size, count - low))
                indices[x] = indices[x] * (size + 1) + count - low
        values = {indices[x]: value for x, value in values.items()}
    charge_fractions(2, values.values())
    scale = abs(next(iter(values.values())))
    return sizes, {x: value / scale for x, value in values.items()}


def require_no_gain(
    program: PolynomialRiskProgram, perturbations: list[dict[int, int]], data: object
) -> None:
    """Require that the mean of each of `perturbations` is at most 0 on the alternative."""
    path, likelihood = f"{UNIFORMITY_PATH}.proofs", program.model.likelihood
    distinct = {}
    for changes in perturbations:
        sizes, values = remove_common_factor(likelihood, changes)
        key = [f"{x} {v.numerator:x} {v.denominator:x}" for x, v in values.items()]
        distinct[f"{sizes} {key}"] = sizes, values
    one = MultiPolynomial.from_constant(likelihood.dimension, 1)
    for (sizes, values), proof in zip(
        distinct.values(), parse_list(data, path, len(distinct)), strict=True
    ):
        reduced = PolynomialLikelihood(list(map(BinomialFactor, sizes))) if sizes else likelihood
        charge_steps(reduced.outcome_count)
        row = convert_to_row([values.get(x, ZERO) for x in range(reduced.outcome_count)], path)
        cells = program.list_objective_cells()
        gains = [ExpectationPiece(cell, [ExpectationTerm(one, row)], one) for cell in cells]
        require_upper_bound(ExpectationFunction(reduced, gains), ZERO, proof, path)


def find_forced_outcomes(program: RiskProgram, data: object) -> set[int]:
    """A constraint without a negative term excludes the action of each positive term."""
    path, outcomes = f"{UNIFORMITY_PATH}.forcing", set[int]()
    for (numerators, _), is_objective in program.parse_sites(data, path):
        charge_work(5 * len(numerators))
        require(not is_objective and min(numerators) >= 0, path, "expected no negative term")
        outcomes.update(j // 2 for j, term in enumerate(numerators) if term)
    return outcomes


def parse_active_rows(
    program: RiskProgram, rule: Row, fields: JsonObject
) -> tuple[list[list[int]], int]:
    """Return constraints that `rule` meets with equality. The first few hold so for every test."""
    path = f"{UNIFORMITY_PATH}.equations"
    pairs = parse_pairs(fields["equations"], path)
    equations, opposites = (program.parse_sites(entries, path) for entries in pairs)
    for site, opposite in zip(equations, opposites, strict=True):
        require(is_opposite_row(site.row, opposite.row), path, "expected opposite sites")
    path = f"{UNIFORMITY_PATH}.inequalities"
    sites = equations + program.parse_sites(fields["inequalities"], path)
    require(not any(s.is_objective for s in sites + opposites), path, "expected constraints")
    require(not any(compute_dot_product(s.row, rule) for s in sites), path, "a site has slack")
    return [site.row.numerators for site in sites], len(equations)


def parse_perturbation(data: object, path: str, outcome_count: int) -> dict[int, int]:
    raw_outcomes, raw_changes = parse_pairs(data, path)
    outcomes = [parse_index(x, path, 0, outcome_count - 1) for x in raw_outcomes]
    require(outcomes and outcomes == sorted(set(outcomes)), path, "expected increasing outcomes")
    changes = parse_row(raw_changes, path, len(outcomes), allow_negative=True).numerators
    require(all(changes), path, "expected nonzero changes")
    return dict(zip(outcomes, changes, strict=True))


def require_optimal_basis(program: PolynomialRiskProgram, rule: Row, data: object) -> None:
    """Require perturbations that generate every feasible change of `rule`, and gain no power.

    Subtract from a change the perturbation of each outcome outside the basis, and of each
    inequality. What remains is on the basis and changes no row, so it is 0 by independence.
    """
    path, keys = UNIFORMITY_PATH, ("forcing", "equations", "inequalities", "outcomes", "modulus")
    parse_fields(fields := parse_object(data, path), path, "kind", "perturbations", "proofs", *keys)
    rows, equation_count = parse_active_rows(program, rule, fields)
    outcome_count, bits = program.length // 2, max(map(measure_bits, rows), default=0) + 1
    charge_work(outcome_count * (len(rows) + 5), bits)
    check_memory(outcome_count * len(rows), bits)
    columns = [[row[2 * x + 1] - row[2 * x] for row in rows] for x in range(outcome_count)]
    raw_basis = parse_list(fields["outcomes"], f"{path}.outcomes")
    basis = {parse_index(x, f"{path}.outcomes", 0, outcome_count - 1) for x in raw_basis}
    if basis:
        require_independent([columns[x] for x in sorted(basis)], fields["modulus"], bits)
    omitted_outcomes = basis | find_forced_outcomes(program, fields["forcing"])
    # Each generator moves one outcome by a sign, or lowers one row.
    generators: list[tuple[dict[int, int], int | None]] = [
        ({x: sign}, None)
        for x in range(outcome_count)
        for sign, action in ((1, 0), (-1, 1))
        if x not in omitted_outcomes and rule.numerators[2 * x + action]
    ]
    generators += [({}, i) for i in range(equation_count, len(rows))]
    path = f"{path}.perturbations"
    entries = parse_list(fields["perturbations"], path, len(generators))
    perturbations = [parse_perturbation(entry, path, outcome_count) for entry in entries]
    for (signs, index), changes in zip(generators, perturbations, strict=True):
        actual_signs = {x: 1 if c > 0 else -1 for x, c in changes.items() if x not in basis}
        vectors = list(zip(*(columns[x] for x in changes), strict=True))
        effects = multiply_vectors(vectors, list(changes.values()), bits)
        is_generator = all(e < 0 if i == index else e == 0 for i, e in enumerate(effects))
        require(actual_signs == signs and is_generator, path, "expected a generator")
    require_no_gain(program, perturbations, fields["proofs"])
