"""Claim "admissibility" on a polytope: a dominating rule, a density, or a stepwise proof."""

from fractions import Fraction

from finitedecision.verification.arithmetic import ONE, ZERO
from finitedecision.verification.cells import charge_fractions, require_cover
from finitedecision.verification.claims.admissibility import state_admissibility
from finitedecision.verification.claims.polynomial_bayes import JointLoss, require_finite_integral
from finitedecision.verification.claims.polynomial_dominance import check_worse_somewhere
from finitedecision.verification.dispatch import register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.multivariate import (
    MultiPolynomial,
    parse_point,
    sum_multipolynomials,
)
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_fraction,
    parse_index,
    parse_list,
    parse_pairs,
)
from finitedecision.verification.perturbations import Linearization, Parametrization, SparseVector
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.prior_integrals import PriorComponent
from finitedecision.verification.problems import RULE_CLASSES, Rule


def parse_curve(data: object, path: str, dimension: int) -> Parametrization:
    """Parse the coefficient of each power of s in θ(s)."""
    points = [
        parse_point(entry, f"{path}[{i}]", dimension)
        for i, entry in enumerate(parse_list(data, path))
    ]
    coordinates = [
        sum_multipolynomials(
            1, (MultiPolynomial(1, {(i,): 1}) * point[axis] for i, point in enumerate(points))
        )
        for axis in range(dimension)
    ]
    return Parametrization(coordinates)


def parse_positive_fraction(data: object, path: str) -> Fraction:
    value = parse_fraction(data, path)
    require(value > 0, path, "expected a positive number")
    return value


def check_step(linearization: Linearization, data: object, path: str) -> None:
    """Check that Σ weight·gradient − Σ multiplier·variable is 0 on the subspace.

    No term of that sum is positive at a z that is nowhere worse, so each term is 0.
    """
    curves, weights, multipliers = parse_fields(data, path, "curves", "weights", "multipliers")
    curves = parse_list(curves, f"{path}.curves")
    weights = parse_list(weights, f"{path}.weights", len(curves))
    terms: list[tuple[Fraction, SparseVector]] = []
    atoms, indices, variables = [], [], linearization.variables
    for i, (raw_curve, weight) in enumerate(zip(curves, weights, strict=True)):
        curve = parse_curve(raw_curve, f"{path}.curves[{i}]", linearization.problem.dimension)
        atoms.append(linearization.compute_leading_gradient(curve, f"{path}.curves[{i}]"))
        terms.append((parse_positive_fraction(weight, f"{path}.weights[{i}]"), atoms[-1][0]))
    for i, (index, multiplier) in enumerate(
        zip(*parse_pairs(multipliers, f"{path}.multipliers"), strict=True)
    ):
        entry_path = f"{path}.multipliers[{i}]"
        indices.append(parse_index(index, entry_path, 0, len(variables) - 1))
        require(variables[indices[-1]].is_nonnegative, entry_path, "this variable can be negative")
        terms.append((parse_positive_fraction(multiplier, entry_path), {indices[-1]: Fraction(-1)}))
    total: SparseVector = {}
    for factor, vector in terms:
        for j, value in vector.items():
            charge_fractions(1, (factor, value, total.get(j, ZERO)))
            total[j] = total.get(j, ZERO) + factor * value
    require(
        linearization.subspace.is_orthogonal(total), path, "the rule is not Bayes for this prior"
    )
    linearization.fix_variables(indices)
    linearization.impose_equalities(atoms)


def check_stepwise_proof(problem: PolynomialProblem, rule: Rule, steps: object) -> None:
    linearization = Linearization(problem, rule)
    for i, step in enumerate(parse_list(steps, "witness.steps")):
        check_step(linearization, step, f"witness.steps[{i}]")
    message = "the steps leave a competing rule with a different risk"
    require(linearization.is_risk_determined(), "witness.steps", message)


def is_bayes_at_outcome(joint: JointLoss, x: int, actions: list[int], allows_ties: bool) -> bool:
    """Return whether `actions` are optimal at `x`, and unless `allows_ties`, no other is."""
    problem, (low, high, _) = joint.problem, joint.problem.action_bounds
    if problem.action_labels:
        indices = range(len(problem.action_labels))
        risks = [
            require_finite_integral(
                joint.compute_risk(x, problem.estimates[a])
                if problem.loss
                else joint.combine_pieces(x, {a: ONE})
            )
            for a in indices
        ]
        charge_fractions(2, risks)
        min_risk = min(risks)
        return all(risks[a] == min_risk for a in actions) and (
            allows_ties or risks.count(min_risk) == 1
        )
    require(problem.is_squared_error, "problem.loss", "expected squared error or finite actions")
    if not require_finite_integral(joint.combine_pieces(x, {0: ONE})):
        return allows_ties
    pairs = (pair for a in actions for pair in enumerate(problem.estimates[a]))
    slopes = ((joint.compute_derivative(x, axis, value), value) for axis, value in pairs)
    return all(not slope or value == (low if slope > 0 else high) for slope, value in slopes)


def check_density(problem: PolynomialProblem, rule: Rule, space: object, kernels: object) -> None:
    """Check that `rule` is Bayes for a density that is positive inside Θ.

    A rule that is nowhere worse is then Bayes too, and has the same risk almost everywhere. That
    means everywhere if each piece has an interior. Otherwise the Bayes rule must be unique.
    """
    path, one = "witness.density", [[[0] * problem.dimension, "1"]]
    data = {"weight": "1", "kernels": kernels, "cell": space, "polynomial": one}
    density = PriorComponent(data, path, problem.space, None)
    require(not density.values, path, "expected no point mass")
    require_cover(problem.space, [density.support], path)
    interiors = (
        p.cell.intersect(h._replace(is_strict=True) for h in p.cell.half_spaces)
        for p in problem.pieces
    )
    joint, allows_ties = JointLoss(problem, [density]), not any(cell.is_empty for cell in interiors)
    for x, mixture in enumerate(rule):
        is_bayes = is_bayes_at_outcome(joint, x, [a for a, _ in mixture.actions], allows_ties)
        require(is_bayes, path, f"the rule is not Bayes at outcome {x}, or a tie is not allowed")


@register_polynomial_claim("admissibility")
def check_polynomial_admissibility(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "rule", "among", "admissible")
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_admissible = parse_choice(claim["admissible"], "claim.admissible", True, False)
    proof_key = "density" if "density" in witness else "steps"
    keys = [proof_key] if is_admissible else ["dominated_by", "better", "worse"]
    parse_fields(witness, "witness", *keys)
    problem, dominator = PolynomialProblem(data), None
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if "density" in keys:
        check_density(problem, rule, data["space"], witness["density"])
    elif is_admissible:
        check_stepwise_proof(problem, rule, witness["steps"])
    else:
        dominator = problem.parse_rule(witness["dominated_by"], "witness.dominated_by", among)
        for key, a, b, expected in (
            ("better", rule, dominator, True),
            ("worse", dominator, rule, False),
        ):
            actual = check_worse_somewhere(problem, a, b, witness[key], f"witness.{key}")
            require(actual == expected, f"witness.{key}", "the rule does not dominate")
    return state_admissibility(problem, rule, among, dominator)
