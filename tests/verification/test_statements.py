"""The proved statement identifies the model, the problem and the claim."""

import hashlib
import json
from fractions import Fraction

import pytest

import finitedecision as fd
from tests.verification.mutations import replace_node
from tests.verification.samples import (
    build_admissibility_claim,
    build_certificate,
    build_table_problem,
    load_certificate,
)


def test_digest_is_the_sha256_of_the_canonical_problem_and_claim():
    problem = fd.Problem(fd.binomial(30, ["1/3", "1/2"]), fd.zero_one())
    for certificate in (
        load_certificate("minimax-hull"),
        fd.bayes_rules(problem, "uniform").certificate(),
    ):
        sections = {key: certificate[key] for key in ("problem", "claim")}
        text = json.dumps(sections, sort_keys=True, separators=(",", ":"))
        digest = hashlib.sha256(text.encode()).hexdigest()[:32]
        assert fd.verify(certificate).claim.endswith(f" Digest: {digest}.")


def test_rules_that_differ_in_an_omitted_entry_have_different_digests_and_full_texts():
    problem, rule = fd.Problem(fd.binomial(12), fd.squared_error()), list(fd.grid(0, 1, 13))
    certificates = [
        fd.compare(problem, rule, [*rule[:7], v, *rule[8:]]).certificate() for v in (2, 3)
    ]
    (first, first_digest), (second, second_digest) = (
        fd.verify(certificate).claim.split("Digest") for certificate in certificates
    )
    assert first == second and first_digest != second_digest
    statement, *lines = fd.verify(certificates[0], full=True).claim.splitlines()
    assert "1/2, 2, 2/3" in statement and "more" not in statement and first_digest in statement
    values = {key: json.loads(value) for key, _, value in (x.partition(" = ") for x in lines)}
    sections = ((name, certificates[0][name]) for name in ("problem", "claim"))
    assert values == {f"{name}.{k}": v for name, section in sections for k, v in section.items()}


def test_full_text_has_every_digit_and_whole_labels():
    loss, label = "7" * 5000, "x" * 50 + "\u202e"
    problem = build_table_problem([[1]], [[loss]]) | {"parameters": [label]}
    claim = {"kind": "minimax", "rule": [0], "among": "all", "regret": False, "priors": None}
    certificate = build_certificate(
        problem, claim | {"value": loss, "lower": loss}, {"prior": ["1"]}
    )
    text = fd.verify(certificate, full=True).claim
    assert (
        f"risk is {loss}." in text and f'{{"{"x" * 50}\\u202e"}}' in text and "\u202e" not in text
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (
            ["hat) is admissible, and the rule (coat", "b"],
            '"hat) is admissible, and the rule (coat"',
        ),
        (["wait", "wait"], '"wait"#0'),
        (["wait", "wa\u200dit"], '"wait"#0'),
        (['a", "b', "c"], r'"a\", \"b"'),
        (["a” b\\", "c"], r'"a\u201d b\\"'),
        (["2/4", "1/2"], '"2/4"'),
        (["1/2", "1/2"], "1/2#0"),
        (["x" * 41, "x" * 42], f'"{"x" * 40}"…#0'),
    ],
)
def test_labels_are_quoted_and_told_apart(labels, expected):
    problem = build_table_problem([[1], [1]], [[0, 1], [0, 1]])
    problem |= {"parameters": labels, "actions": labels}
    claim, witness = build_admissibility_claim([0], True), {"priors": [["1/2", "1/2"]]}
    statement = fd.verify(build_certificate(problem, claim, witness)).claim
    assert f"On Θ = {{{expected}, " in statement and f"the rule ({expected}) is" in statement


@pytest.mark.parametrize(
    ("table", "is_admissible", "witness", "expected"),
    [
        ([[0, 1], [1, 0]], True, {"priors": [["1/2", "1/2"]]}, "is not dominated by any non-rand"),
        ([[0, 1], [0, 1]], False, {"dominated_by": [0]}, "is dominated by the non-randomised rule"),
    ],
)
def test_randomised_rule_is_not_called_a_member_of_the_nonrandomised_class(
    table, is_admissible, witness, expected
):
    claim = build_admissibility_claim([[[0, "1/2"], [1, "1/2"]]], is_admissible, "nonrandomized")
    result = fd.verify(build_certificate(build_table_problem([[1], [1]], table), claim, witness))
    assert expected in result.claim and "admissible" not in result.claim


def test_rule_within_only_the_absolute_gap_is_not_called_minimax():
    thetas = [0, Fraction(1, 10**10)]
    certificate = fd.minimax(
        fd.Problem(fd.Model([[1, 0], [0, 1]], thetas), fd.squared_error())
    ).certificate()
    assert "is minimax among" in fd.verify(certificate).claim
    del certificate["claim"]["undominated"], certificate["witness"]["undominated"]
    certificate["claim"] |= {"rule": [str(thetas[1]), "0"], "value": f"1/{10**20}"}
    statement = fd.verify(certificate).claim
    assert "minimax" not in statement
    assert f"worst risk is 1/{10**20}, and no rule's is below 0." in statement


@pytest.mark.parametrize(
    ("name", "directory", "expected"),
    [
        ("bayes-gamma", "continuous", ", rate = "),
        ("bayes-normal", "continuous", "Normal(mean = "),
        ("minimax-hull", "finite", "Γ = the convex hull of {("),
        ("minimax-bounds", "finite", "Γ = the priors between ("),
        ("bayes", "finite", "for the given likelihood of 5 outcomes"),
    ],
)
def test_statement_names_the_model_and_the_priors(name, directory, expected):
    assert expected in fd.verify(load_certificate(name, directory)).claim


FAMILIES = {
    "Bin(4, θ)": fd.binomial(4, [0, "1/3", "3/4", 1]),
    "Multinomial(2, θ)": fd.multinomial(2, [["1/2", "1/3", "1/6"], [0, "1/4", "3/4"]]),
    "Hypergeometric(population = 5, marked = θ, draws = 3)": fd.hypergeometric(5, 3),
    "Uniform{1, …, θ}": fd.discrete_uniform([3, 1, 2]),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_named_family_is_rebuilt_from_its_labels(name):
    certificate = fd.minimal_sufficient(FAMILIES[name]).certificate()
    assert f", for {name}, " in fd.verify(certificate).claim
    for key in "parameters", "outcomes", "likelihood":
        mutant = replace_node(certificate, ("problem", key), certificate["problem"][key][::-1])
        assert fd.verify(mutant).reason.startswith("problem.")
    for key in certificate["problem"]["model"].keys() - {"family"}:
        for size in 1, 10**19:
            assert not fd.verify(replace_node(certificate, ("problem", "model", key), size))


def test_both_experiments_are_named():
    a, b = fd.binomial(2, ["1/3", "1/2"]), fd.no_data(["1/2", "1/3"])
    assert "a = Bin(2, θ) and b = no data" in fd.verify(fd.blackwell(a, b).certificate()).claim
