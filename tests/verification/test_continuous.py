"""Saved certificates for continuous Θ verify, and a mutant verifies only if its claim is true."""

from fractions import Fraction

import pytest

import finitedecision as fd
from tests.verification.mutations import list_replacements, replace_node, walk_json
from tests.verification.samples import CONTINUOUS_NAMES, load_certificate


def build_problem(data):
    arguments = {key: value for key, value in data.items() if key not in ("family", "loss")}
    model, loss = getattr(fd, data["family"])(**arguments), data["loss"]
    polynomials = fd.Polynomial(loss["target"]), fd.Polynomial(loss["weight"])
    if loss["kind"] == "quantile":
        return fd.Problem(model, fd.quantile_loss(loss["q"], *polynomials))
    return fd.Problem(model, getattr(fd, f"{loss['kind']}_error")(*polynomials))


def build_rule(data):
    if isinstance(data, dict):
        return fd.linear_rule(**data)
    return [build_mixture(entry) if isinstance(entry, list) else entry for entry in data]


def build_mixture(raw_pairs):
    pairs = [(Fraction(a), Fraction(p)) for a, p in raw_pairs]
    return {a: sum(p for b, p in pairs if b == a) for a, _ in pairs}


def build_binomial_problem(**loss_options):
    return fd.Problem(fd.binomial(1), fd.squared_error(**loss_options))


def is_true_claim(certificate):
    """Decide the claim with the solvers, which share no code with the checker."""
    problem, claim = build_problem(certificate["problem"]), certificate["claim"]
    if claim["kind"] == "dominance":
        comparison = fd.compare(problem, build_rule(claim["a"]), build_rule(claim["b"]))
        return comparison.relation == claim["relation"]
    if claim["kind"] == "minimax":
        value = fd.risk(problem, claim["rule"]).maximum()
        return value == Fraction(claim["value"]) and abs(value - fd.minimax(problem).value) < 1e-20
    if claim["kind"] == "admissibility":
        rule = build_rule(claim["rule"])
        if claim["admissible"]:
            return bool(fd.admissibility(problem, rule))
        return bool(fd.dominates(problem, build_rule(certificate["witness"]["dominated_by"]), rule))
    if "points" in claim:
        prior = build_mixture(zip(claim["points"], claim["prior"], strict=True))
        bayes = fd.bayes_rules(problem, prior)
        expected = Fraction(claim["risk"]), claim["unique"], claim["unique_predictive"]
        return (bayes.risk, bayes.unique, bayes.unique_predictive) == expected
    ((name, numbers),) = claim["prior"].items()
    keywords = {"Beta": ("a", "b"), "Gamma": ("shape", "rate"), "Normal": ("mean", "variance")}
    prior = getattr(fd, name)(**dict(zip(keywords[name], numbers, strict=True)))
    bayes = fd.bayes_rules(problem, prior)
    return bayes.risk == Fraction(claim["risk"]) and build_rule(claim["rule"]) in bayes


def test_every_claim_kind_has_a_saved_certificate():
    kinds = {load_certificate(name, "continuous")["claim"]["kind"] for name in CONTINUOUS_NAMES}
    assert kinds == {"bayes", "dominance", "admissibility", "minimax"}


@pytest.mark.parametrize("name", CONTINUOUS_NAMES)
def test_only_true_mutants_verify(name):
    certificate, rejected_count = load_certificate(name, "continuous"), 0
    assert "On Θ = " in fd.verify(certificate).claim
    for path, old in walk_json(certificate):
        for new in list_replacements(old):
            result = fd.verify(mutant := replace_node(certificate, path, new))
            assert "checking stopped" not in str(result), (path, new)
            rejected_count += not result
            # The solvers reject a problem with a negative weight.
            if result and not ("weight" in path and new == "-1"):
                assert is_true_claim(mutant), (path, new)
    assert rejected_count
