"""Short inputs that would take minutes get a verdict or a refusal. No test measures time."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from finitedecision import checker
from tests.verification.samples import build_certificate, build_table_problem, load_certificate

BAYES_CLAIM = load_certificate("bayes")["claim"] | {"prior": ["1"]}
DOMINANCE_CLAIM = {"kind": "dominance", "a": ["0", "1"], "b": ["0", "2"], "relation": "dominates"}
SIGN_WITNESS = {"better_at": "1/2", "worse_at": None, "squares": []}
ELEVATED_PROOF = {
    "excess": [[{"kind": "bisect", "degrees": [10_000], "tree": "."}]],
    "denominator": None,
}


def build_binomial(n, target=("0", "1")):
    loss = {"kind": "squared", "target": list(target), "weight": ["1"]}
    return {"family": "binomial", "n": n, "loss": loss}


EXPENSIVE_INPUTS = {
    "long square": lambda: (
        build_binomial(1),
        DOMINANCE_CLAIM,
        SIGN_WITNESS | {"squares": [["1/" + "7" * 20_000] + ["1"] * 999]},
    ),
    "long target": lambda: (
        build_binomial(1, [f"1/{10**9 + i}" for i in range(1001)]),
        DOMINANCE_CLAIM,
        SIGN_WITNESS,
    ),
    "tied actions": lambda: (
        build_table_problem([["1/10000"] * 10**4], [[0] * 10**4]),
        BAYES_CLAIM,
        {"optimal_actions": [[0]] * 10**4},
    ),
    "elevated degree": lambda: (
        {"table": [[1, 0], [0, 1]], "statistic": "pooled", "alternative": "greater"},
        {"kind": "p_value", "lower": "1/4", "upper": "1/2"},
        {"tails": [{"point": "1/2", "upper": "1/2", "proof": [ELEVATED_PROOF]}]},
    ),
    "many draws": lambda: (
        build_binomial(10**5),
        BAYES_CLAIM | {"points": ["1/1000003"]},
        {"optimal_actions": [None] * (10**5 + 1)},
    ),
}


@pytest.mark.parametrize("name", EXPENSIVE_INPUTS)
def test_expensive_arithmetic_is_refused_before_it_runs(name):
    result = checker.verify(build_certificate(*EXPENSIVE_INPUTS[name]()))
    assert result.past_limit and result.reason.startswith("certificate: past the limit")


def test_keys_are_validated_before_any_arithmetic(monkeypatch):
    monkeypatch.setattr(checker, "compute_binomial", None)
    claim = {"kind": "bayes", "points": ["1/2"]}
    result = checker.verify(build_certificate(build_binomial(22_000), claim, {}))
    assert result.reason == 'claim: the key "prior" is missing' and not result.past_limit


def test_enumeration_stops_at_the_budget(monkeypatch):
    monkeypatch.setattr(checker, "MAX_WORK", 10**7)
    random = Random(0)
    problem = build_table_problem([[1]] * 14, [random.choices(range(99), k=200) for _ in range(14)])
    claim = {"kind": "risk_set", "admissible": [], "others": [], "complete": True}
    assert "units of work" in checker.verify(build_certificate(problem, claim, {})).reason


def test_each_call_has_its_own_budget_and_text_mode():
    certificates = [
        build_certificate(*EXPENSIVE_INPUTS["long target"]()),
        load_certificate("bayes"),
    ]
    calls = [(certificate, full) for certificate in certificates for full in (False, True)]
    expected = [checker.verify(certificate, full=full) for certificate, full in calls]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda c: checker.verify(c[0], full=c[1]), calls)) == expected
    assert list(map(bool, expected)) == [False, False, True, True]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_pipe_has_the_size_limit_of_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(checker, "MAX_FILE_BYTES", 100)
    os.mkfifo(path := tmp_path / "pipe")
    writer = threading.Thread(target=path.write_text, args=("[]" + " " * 100,))
    writer.start()
    with pytest.raises(ValueError, match="past the limit of 100 bytes"):
        checker.read(path)
    writer.join()


def test_file_whose_parsed_data_would_exceed_the_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(checker, "MAX_MEMORY_BYTES", 100_000)
    (tmp_path / "c.json").write_text(f"[{'[],' * 2_000}[]]")
    with pytest.raises(ValueError, match="bytes of memory"):
        checker.read(tmp_path / "c.json")
