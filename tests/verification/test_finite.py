from fractions import Fraction
from random import Random

from finitedecision.checker import verify
from tests.oracles.certificates import BruteForceProblem
from tests.verification.mutations import replace_node
from tests.verification.samples import (
    build_admissibility_claim,
    build_certificate,
    build_table_problem,
    load_certificate,
    sample_distribution,
)


def test_packed_lower_bounds_never_prune_an_optimal_action():
    random, epsilon = Random(1), Fraction(1, 10**40)
    for _ in range(40):
        entries = [0, 1, 1 + epsilon, 1 - epsilon, Fraction(1, 3), 10**30, -(10**20)]
        entries = entries[: random.randint(3, 7)]
        likelihood = [sample_distribution(random, 2, [0, 1, 3, 10**30]) for _ in range(4)]
        problem = build_table_problem(likelihood, [random.choices(entries, k=5) for _ in range(4)])
        prior = sample_distribution(random, 4, [0, 1, 1, 10**40])
        certificate = build_certificate(problem, *BruteForceProblem(problem).solve_bayes(prior))
        assert verify(certificate)
        perturbed_risk = str(Fraction(certificate["claim"]["risk"]) + epsilon**5)
        mutant = replace_node(certificate, ("claim", "risk"), perturbed_risk)
        assert "claim.risk" in verify(mutant).reason


def test_statement_lists_non_default_targets_and_weights():
    certificate = load_certificate("minimax-squared")
    assert "weights" not in verify(certificate).claim
    certificate["problem"]["loss"] |= {"targets": ["5", "7"], "weights": ["0", "0"]}
    certificate |= {"claim": build_admissibility_claim(["9", "9"], True), "witness": {"priors": []}}
    assert "the targets (5, 7), the weights (0, 0)" in verify(certificate).claim
