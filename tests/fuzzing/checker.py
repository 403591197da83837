"""Fuzz target: mutated certificates. One that verifies is compared with brute force."""

import json
import re
from fractions import Fraction

from finitedecision.checker import verify
from tests.fuzzing.corpus import sample_certificate
from tests.fuzzing.mutators import mutate_tree
from tests.oracles.certificates import is_true_claim
from tests.oracles.claim_definitions import is_true_definition
from tests.oracles.finite_certificates import FINITE_REFUTERS
from tests.oracles.polytope_certificates import POLYTOPE_REFUTERS, GridProblem
from tests.solvers.p_values.test_unconditional import compute_expected_p_value
from tests.verification.mutations import list_replacements

NUMBERS = ["0", "1", "-1", "2", "1/2", "1/3", "1/4", "3/4", "2/4", "-1/2", "inf"]
EXTREME_VALUES = [
    *(None, True, 0.5, {}, [], [[]], "", "1/0", "-0", "1e5", "\ud800", "0" * 900, "." * 10**4),
    *("9" * 5_000, "1/" + "7" * 20_000, -1, 7, 40, 300, 1_000, 10_000, 10**5, 10**30),
]
KEYWORD_GROUPS = [
    [">=", ">"],
    ["both", "left", "right", "neither"],
    ["less", "greater", "two-sided"],
    ["pooled", "unpooled", "fisher"],
]
MAX_BRUTE_FORCE_CHARACTERS = 4_000


def sample_replacement(random, old):
    if random.random() < 0.25:
        return random.choice(EXTREME_VALUES)
    if group := next((group for group in KEYWORD_GROUPS if old in group), None):
        return random.choice(group)
    is_number = isinstance(old, str) and old[-1:].isdigit()
    return random.choice(NUMBERS if is_number else list_replacements(old))


def generate_input(random):
    certificate = sample_certificate(random)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        key = random.choice(["problem", "problem", "claim", "witness"])
        section = mutate_tree(random, certificate[key], lambda old: sample_replacement(random, old))
        certificate = certificate | {key: section}
    return certificate


def normalize_numbers(certificate):
    """Put the numbers in lowest terms, since some oracles compare their text."""
    text = re.sub(
        r'(?<=")-?\d+(/0*[1-9]\d*)?(?=")',
        lambda match: str(Fraction(match[0])),
        json.dumps(certificate),
    )
    return json.loads(text)


def is_refuted_p_value(problem, claim):
    (x0, x1), (failures0, failures1) = problem["table"]
    sizes = x0 + failures0, x1 + failures1
    if not 0 < min(sizes) <= max(sizes) <= 20:
        return False
    method = "boschloo" if problem["statistic"] == "fisher" else "barnard"
    options = method, problem["statistic"] == "pooled", problem["alternative"]
    value = compute_expected_p_value(x0, x1, *sizes, *options)
    return not Fraction(claim["lower"]) - Fraction(1, 10**25) <= value <= Fraction(claim["upper"])


def is_refuted(certificate):
    """Return whether brute force refutes a valid certificate. Some kinds have no oracle."""
    problem, claim, witness = (certificate[key] for key in ("problem", "claim", "witness"))
    kind = claim["kind"]
    if "space" in problem:
        refuter = POLYTOPE_REFUTERS.get(kind)
        return bool(refuter) and refuter(GridProblem(problem), claim, witness)
    if "family" in problem:
        return False
    if kind == "p_value":
        return is_refuted_p_value(problem, claim)
    if kind in FINITE_REFUTERS:
        return FINITE_REFUTERS[kind](problem, claim, witness)
    if kind in ("bayes", "dominance", "blackwell"):
        return not is_true_claim(normalize_numbers(certificate))
    return not is_true_definition(certificate)


def is_small(certificate):
    """Return whether brute force is quick, and whether `Fraction` can parse every number."""
    character_count = len(json.dumps([certificate["problem"], certificate["claim"]]))
    has_long_number = re.search(r"\d{4000}", json.dumps(certificate["witness"]))
    return character_count < MAX_BRUTE_FORCE_CHARACTERS and not has_long_number


def check_input(certificate, directory):
    result = verify(certificate)
    assert "checking stopped" not in (result.reason or ""), result
    assert len(str(result).splitlines()) == 1, result
    assert not (result and is_small(certificate) and is_refuted(certificate)), result
    return result.valid
