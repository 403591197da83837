import math
import re
from decimal import Decimal
from fractions import Fraction

import pytest

import finitedecision as fd
from finitedecision.claims.assertions import ASSERTIONS, SHORTHANDS
from tests.serialization.samples import CASES, QUICK_CASE_PATHS

PATHS = sorted(CASES.glob("*.toml"))
parametrize_cases = pytest.mark.parametrize("path", QUICK_CASE_PATHS, ids=lambda path: path.stem)
SET_KEYS = {
    "violations",
    "optimal_actions",
    "null_outcomes",
    "credible_set",
    "breakpoints",
    "prior_support",
}
PERTURBATION = Fraction(1, 10**15)


def perturb_value(value):
    """Return `value` with one entry changed slightly."""
    if isinstance(value, list):
        return [*value[:-1], perturb_value(value[-1])]
    if isinstance(value, dict):
        if "above" in value:
            return {"at_most": value["above"]}
        last_key = list(value)[-1]
        return {**value, last_key: perturb_value(value[last_key])}
    if value in ("inf", math.inf):
        return 10**9
    return Fraction(value) + PERTURBATION


def falsify_assertion(key, claim):
    value = claim[key]
    if isinstance(value, bool):
        return {key: not value}
    if key in SHORTHANDS:
        return {SHORTHANDS[key]: value, key: False}
    if key == "relation":
        return {key: "dominates" if value != "dominates" else "equal"}
    if key.endswith("count") and isinstance(value, (int, Decimal)):
        return {key: value + 1}
    if key == "minimal_sufficient":
        return {key: [value[0] + value[1], *value[2:]]}
    if isinstance(value, str) and "theta" in value:
        return {key: f"{value} + {PERTURBATION}"}
    if isinstance(value, str) and value[0] in "([":
        return {key: {"(": "[", "[": "("}[value[0]] + value[1:]}
    return {key: value[1:] if key in SET_KEYS else perturb_value(value)}


@parametrize_cases
def test_claims_hold_after_round_trip(path, round_trip):
    case = fd.load(path)
    restored = round_trip(case)
    assert (str(restored), restored.claims) == (str(case), case.claims)
    assert (restored.priors, restored.rules) == (case.priors, case.rules)
    checked = fd.check(restored)
    assert checked, checked
    assert checked.exact and len(checked.claims) > 0
    for name, certificate in checked.certificates().items():
        assert fd.verify(certificate), name


@parametrize_cases
def test_each_falsified_assertion_fails(path):
    case = fd.load(path)
    for claim in case.claims:
        for key in claim.keys() & ASSERTIONS:
            falsified_claim = {**claim, **falsify_assertion(key, claim)}
            falsified_case = fd.Case(
                case.problem, case.priors, case.rules, [falsified_claim], variants=case.variants
            )
            (checked,) = fd.check(falsified_case).claims
            assert [f.key for f in checked.findings if f.status == "fails"] == [key], (
                falsified_claim
            )


def test_index_lists_every_case_and_each_has_metadata():
    linked_names = re.findall(
        r"\]\(([\w-]+\.toml)\)", (CASES / "README.md").read_text(encoding="utf-8")
    )
    assert set(linked_names) == {path.name for path in PATHS}
    for case in map(fd.load, PATHS):
        assert case.title and case.description and all(claim["text"] for claim in case.claims)
