import itertools
import math
import pickle
import random
import re
import runpy
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.claims.assertions import ASSERTIONS
from finitedecision.claims.subjects import SUBJECT_PARSERS
from tests.serialization.samples import BINOMIAL, CASES, INTERVAL, SCREENING


@pytest.fixture
def get_status(load_text):
    def get_status(claim, case=SCREENING):
        (checked,) = fd.check(load_text(f"{case}\n[[claims]]\n" + claim.replace("; ", "\n"))).claims
        assert bool(checked) == (checked.status == "holds")
        return checked.status

    return get_status


# The rule "follow" has the risks (3/20, 4), and "defy" has (27/20, 8).
@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("rule = 'follow'; risk = [0.15, 4]", True),
        ("rule = 'follow'; risk = { ill = 4 }", True),
        ("rule = 'follow'; risk = { ill = 0.15 }", False),
        ("rule = 'follow'; risk = 4", False),
        ("rule = 'follow'; risk = { above = 0, at_most = 4 }", True),
        ("rule = 'follow'; risk = { above = 0, below = 4 }", False),
        ("rule = 'follow'; risk = { well = { at_least = '15%' } }", True),
        ("rule = 'follow'; prior = 'usual'; bayes_risk = 0.535", True),
        ("rule = 'defy'; prior = 'usual'; bayes_risk = 0.535", False),
        ("prior = 'usual'; risk = 0.535", True),
        ("rule = { neg = 'wait', pos = 'treat' }; prior = [0.9, 0.1]; bayes = true", True),
        ("rule = 'follow'; dominates = 'defy'", True),
        ("rule = 'follow'; dominates = ['wait', 'wait']", False),
        ("rule = 'follow'; other = 'defy'; dominates = false", False),
        ("rule = 'follow'; dominated_by = 'defy'", False),
        ("rule = 'follow'; other = 'defy'; better_at = ['ill', 'well']; worse_at = []", True),
        ("rule = 'follow'; other = 'defy'; better_at = 'ill'", False),
        ("prior = 'uniform'; outcome = 'pos'; posterior_modes = ['ill']", True),
        ("admissible_count = 3", True),
        ("admissible_count = 3; among = 'non-randomised'", True),
        ("minimax_value = 2; least_favorable = [0, 1]", True),
        ("least_favourable = 'usual'", False),
        ("rule = 'follow'; priors = ['usual', [1, 0]]; minimax = true", True),
        ("rule = 'follow'; admissible = true; minimax = true", False),
    ],
)
def test_finite_claim_status(get_status, claim, holds):
    assert get_status(claim) == ("holds" if holds else "fails")


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("risk = { polynomial = [0, 0.5, -0.5, 0] }", True),
        ("risk = { polynomial = [0, 0.5] }", False),
        ("risk = { at_most = '1/8' }", True),
        ("risk = { below = '1/8' }", False),
        ("risk = { below = inf }", True),
        ("risk = inf", False),
        ("other = [0, 1, 1]; better_at = '(0, 1/2) U [1/2, 0.75)'", True),
        ("other = [0, 1, 1]; better_at = '(0, 1/2) ∪ (1/2, 3/4)'", False),
        ("other = [0, 1, 1]; better_at = '(0, sqrt(9)/4)'", True),
        ("other = [0, 1, 1]; better_at = []", False),
        ("other = [0.5, 0.5, 0.5]; worse_at = '(1/2 − √3/6, 1/2 + sqrt(3)/6)'", True),
        ("other = [0.5, 0.5, 0.5]; worse_at = '(1/2 − √3/6, 1/2 + √2/6)'", False),
    ],
)
def test_function_and_region_claim_status(get_status, claim, holds):
    assert get_status("rule = [0, 0.5, 1]; " + claim, INTERVAL) == ("holds" if holds else "fails")


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("rule = 'follow'; admisible = true", "did you mean 'admissible'"),
        ("text = 'Obvious'", r"claim 1 \('Obvious'\): it asserts nothing"),
        ("rule = 'follow'; prior = 'usual'", "asserts nothing"),
        ("rule = 'follow'; risk = {}", "asserts nothing"),
        ("rule = 'follow'; risk = []", "asserts nothing"),
        ("rule = 'follow'; bayes = true", "bayes needs 'prior'"),
        ("rule = 'folow'; admissible = true", "unknown rule 'folow'; did you mean 'follow'"),
        ("rule = 'follow'; admissible = 'false'", "must be true or false"),
        ("rule = 'follow'; admissible = 1", "must be true or false"),
        ("rule = 'follow'; admissible = true; regret = true", "regret is not used"),
        ("rule = 'follow'; admissible = true; among = 'pure'", "among: unknown value 'pure'"),
        ("prior = 'usual'; count = true", "must be a number"),
        ("prior = 'usual'; count = 1.5", "an integer"),
        ("prior = 'usual'; x = 'po'; posterior_mode = 'ill'", "the nearest is 'pos'"),
        ("prior = 'usual'; x = 'pos'; outcome = 'neg'; posterior_mode = 'ill'", "the same key"),
        ("minimax_value = { abov = 0 }", "did you mean 'above'"),
        ("minimax_value = '__import__(\"os\").getpid()'", "is not a number"),
        ("rule = 'follow'; risk = [1, 2, 3]", "risk.* has 3 entries"),
        ("rule = 'follow'; risk = { il = 4 }", "the nearest is 'ill'"),
        (
            "null = 'well'; alternative = 'ill'; alpha = 0.2; power = 1; rule = 'follow'",
            "rule is not used",
        ),
        (
            "null = 'well'; alternative = 'ill'; alpha = 0.2; power = 1; rule = 'defy'",
            "rule is not used",
        ),
        ("rule = 'follow'; complete = true", "rule is not used"),
        ("variant = 'x'; minimax_value = 2", "unknown variant 'x'"),
    ],
)
def test_invalid_claim_raises_input_error(get_status, claim, message):
    with pytest.raises(fd.InputError, match=message):
        get_status(claim)


KL = BINOMIAL.replace("squared", "kl")
ROOT = "model = { parameters = [0, 1], likelihood = [[0.5, 0.5], [0, 1]] }\nloss.kind = 'squared'"
FLOATS = BINOMIAL.replace("n = 1", "n = 1, exact = false")
TIE = "model = { likelihood = [[1], [1]], exact = false }\nloss.kind = 'zero_one'"


@pytest.mark.parametrize("claimed_value", ["true", "false"])
@pytest.mark.parametrize(
    ("case", "claim"), [(KL, "rule = [0, 1]; admissible"), (TIE, "prior = 'uniform'; unique")]
)
def test_unsupported_claim_is_undecided_for_true_and_false(get_status, case, claim, claimed_value):
    assert get_status(f"{claim} = {claimed_value}", case) == "undecided"


def test_summary_without_closed_form_is_undecided(get_status):
    case = "model = { family = 'exponential_family', statistic = [0, 1, 2], base = [1, 1, 1] }"
    claim = "prior = { family = 'conjugate', n0 = 2, t0 = 1 }; x = 1; posterior_mode = 1"
    assert get_status(claim, case + "\nloss.kind = 'squared'") == "undecided"


def test_bias_uses_claim_target(get_status):
    doubled_target = "target = { polynomial = [0, 2] }; estimable = true; unbiased = true; "
    assert get_status(doubled_target + "rule = [0, 1]", BINOMIAL) == "fails"
    assert get_status(doubled_target + "rule = [0, 2]", BINOMIAL) == "holds"
    assert get_status(doubled_target + "rule = [0, 1, 2]", INTERVAL) == "holds"


def test_reordered_variant_aligns_losses_by_parameter(get_status):
    variant = "[variants.v.model]\nfamily = 'no_data'\nparameters = ['ill', 'well']"
    claim = "variant = 'v'; rule = ['wait']; risk = { well = 0, ill = 10 }"
    assert get_status(claim, SCREENING + variant) == "holds"


def test_case_without_claims_is_falsy(load_text):
    assert not fd.check(load_text(SCREENING))


def test_enclosure_does_not_prove_equality(get_status, load_text):
    upper = fd.minimax(load_text(ROOT).problem).value
    assert get_status(f"minimax_value = '{upper}'", ROOT) == "undecided"
    assert get_status("minimax_value = 0.1716", ROOT) == "fails"


def test_float_comparison_reports_tolerance(load_text):
    checked = fd.check(load_text(FLOATS + "claims = [{ prior = 'uniform', bayes_risk = '1/18' }]"))
    assert checked and not checked.exact
    assert "tolerance" in checked.format_claims()


def test_failure_reports_actual_value_and_witness(load_text):
    case = load_text(
        SCREENING + "[[claims]]\ntext = \"\\u001b[2J\"\nrule = 'defy'\nadmissible = true"
    )
    checked = pickle.loads(pickle.dumps(fd.check(case)))
    (finding,) = checked.failures[0].findings
    assert not checked and finding.found is False
    assert fd.dominates(case.problem, finding.witness.dominated_by, case.rules["defy"])
    assert "claimed true, found false" in str(checked) and "inadmissible" in str(checked)
    assert "\x1b" not in str(checked)


def test_nonrandomized_claims_match_brute_force():
    rng = random.Random(5)
    for _ in range(8):
        rows = [[F(k, 4), 1 - F(k, 4)] for k in rng.choices(range(5), k=2)]
        loss = [rng.choices(range(4), k=3) for _ in rows]
        risks = {
            rule: [
                sum(p * row[a] for p, a in zip(probabilities, rule, strict=True))
                for probabilities, row in zip(rows, loss, strict=True)
            ]
            for rule in itertools.product(range(3), repeat=2)
        }
        regrets = {
            k: max(r - min(row) for r, row in zip(v, loss, strict=True)) for k, v in risks.items()
        }
        minimax_value, claims = min(map(max, risks.values())), []
        for rule, risk in risks.items():
            subjects = {"rule": rule, "among": "nonrandomized"}
            claims.append({**subjects, "risk": risk, "minimax": max(risk) == minimax_value})
            claims.append(
                {**subjects, "regret": True, "minimax": regrets[rule] == min(regrets.values())}
            )
        checked = fd.check(fd.Case(fd.Problem(fd.Model(rows), loss), claims=claims))
        assert checked, checked


def test_python_claim_accepts_data_and_rejects_functions():
    problem = fd.Problem(fd.no_data(1), [[math.inf]])
    assert fd.check(fd.Case(problem, claims=[{"rule": [0], "risk": math.inf}]))
    with pytest.raises(fd.InputError, match="claim 1: a claim is data"):
        fd.Case(problem, claims=[{"rule": lambda x: 0, "admissible": True}])


def test_manual_documents_every_claim_key():
    pages = (CASES.parent / "docs" / name for name in ("case-files.md", "command.md"))
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert {*ASSERTIONS, *SUBJECT_PARSERS} <= set(re.findall(r"`(\w+)`", manual))


def test_manual_pytest_example_detects_incorrect_result(write_file):
    manual = (CASES.parent / "docs" / "verify-a-claim.md").read_text(encoding="utf-8")
    namespace = runpy.run_path(
        str(write_file("test_answers.py", re.search(r"(?s)```python\n(.*?)```", manual)[1]))
    )
    claim = SCREENING + "[[claims]]\nprior = 'usual'\nbayes_risk = "
    namespace["test_answers"](write_file("right.toml", claim + "0.535"))
    with pytest.raises(AssertionError, match="found 107/200"):
        namespace["test_answers"](write_file("wrong.toml", claim + "0.5"))


def test_claim_is_compared_at_the_tolerance_of_float32_input():
    p = math.sqrt(0.5)
    model = fd.Model(np.array([[p, 1 - p], [1 - p, p]], dtype=np.float32))
    claims = [{"prior": "uniform", "risk": value} for value in (1 - p, 1.01 - p)]
    result = fd.check(fd.Case(fd.Problem(model, fd.zero_one()), claims=claims))
    assert [claim.status for claim in result.claims] == ["holds", "fails"]


def test_posterior_mode_at_a_float_tie_is_undecided(get_status):
    assert get_status("prior = 'uniform'; x = 0; posterior_modes = [0, 1]", TIE) == "undecided"
