"""The serial search and its result."""

import io
import math
import pickle
from fractions import Fraction

import pytest
from tqdm import tqdm

import finitedecision as fd
from tests.search import claims
from tests.search.claims import get_rows, get_shape

COIN = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.zero_one())


def normalize_text(result):
    return " ".join(str(result).split())


def test_search_finds_inadmissible_bayes_rule():
    # One parameter or one action would make every Bayes rule admissible, so none is smaller.
    result = fd.find_counterexample(claims.are_bayes_rules_admissible)
    assert result and result.found and result.exact
    assert get_shape(result.problem) == (2, 1, 2)
    (_, ignored, zero), (_, tied, one) = sorted(
        get_rows(result.problem, result.prior), key=lambda row: row[2]
    )
    assert (zero, one) == (0, 1) and tied[0] == tied[1] and ignored[0] != ignored[1]
    assert "“Every Bayes rule is admissible”. It is a smallest counterexample" in normalize_text(
        result
    )


def test_predictive_uniqueness_does_not_imply_admissibility():
    # A counterexample needs a second outcome, with zero predictive probability.
    result = fd.find_counterexample(claims.is_predictive_unique_rule_admissible)
    assert get_shape(result.problem) == (2, 2, 2)
    assert {distribution for distribution, *_ in get_rows(result.problem, result.prior)} == {
        (0, 1),
        (1, 0),
    }
    assert sorted(result.prior) == [0, 1]
    verdicts = [
        fd.admissibility(result.problem, rule)
        for rule in fd.bayes_rules(result.problem, result.prior)
    ]
    assert not all(verdicts) and all(fd.verify(verdict.certificate()) for verdict in verdicts)


def test_true_claim_has_no_counterexample():
    space = fd.small_problems(3, 3, 2, denominator=2)
    result = fd.find_counterexample(claims.is_unique_bayes_rule_admissible, space)
    assert not result and not result.found
    assert result.problem is result.prior is result.case is None
    assert result.checked == sum(1 for _ in space)
    assert space.description in normalize_text(
        result
    ) and f"{result.checked:,} checked" in normalize_text(result)
    assert "may still fail" in normalize_text(result) and "prove" not in normalize_text(result)


def test_checked_counts_claim_calls():
    evaluated_pairs = []

    def evaluate_claim(problem, prior):
        evaluated_pairs.append((problem, prior))
        return len(evaluated_pairs) < 40

    space = fd.small_problems(where=lambda problem, prior: min(prior) > 0)
    result = fd.find_counterexample(evaluate_claim, space)
    assert result.checked == len(evaluated_pairs) == 40
    assert all(min(prior) > 0 for _, prior in evaluated_pairs)
    assert get_rows(result.problem, result.prior) == get_rows(*evaluated_pairs[-1])


def test_counterexample_can_be_saved_and_pickled(tmp_path):
    space = fd.small_problems(losses=(0, "1/3", math.inf), where=lambda problem, prior: True)
    result = fd.find_counterexample(lambda *pair: fd.bayes_rules(*pair).risk * 9 != 1, space)
    fd.save(result, tmp_path / "found.toml")
    case, copy = fd.load(tmp_path / "found.toml"), pickle.loads(pickle.dumps(result))
    assert get_rows(case.problem, case.priors["prior"]) == get_rows(result.problem, result.prior)
    assert fd.bayes_rules(case.problem, case.priors["prior"]).risk == Fraction(1, 9)
    assert str(copy) == str(result)
    with pytest.raises(AttributeError):
        result.checked = 0


def test_saved_counterexample_has_claims_whose_certificates_verify(tmp_path):
    def are_bayes_rules_admissible(problem, prior):
        return all(fd.admissibility(problem, rule) for rule in fd.bayes_rules(problem, prior))

    fd.save(fd.find_counterexample(are_bayes_rules_admissible), tmp_path / "found.toml")
    checked = fd.check(tmp_path / "found.toml")
    assert checked and all(map(fd.verify, checked.certificates().values()))
    claims = fd.load(tmp_path / "found.toml").claims
    assert any(claim.get("bayes") and claim["admissible"] is False for claim in claims)


def test_save_rejects_search_without_counterexample(tmp_path):
    result = fd.find_counterexample(lambda problem, prior: False, [])
    assert (result.found, result.checked) == (False, 0) and "no pair to check" in normalize_text(
        result
    )
    with pytest.raises(fd.InputError, match="counterexample that was found"):
        fd.save(result, tmp_path / "found.toml")
    assert not list(tmp_path.iterdir())


def test_iterable_of_pairs_is_searched_lazily():
    pairs = iter([(COIN, "uniform"), [COIN, {"1/2": 1}], (COIN, [1, 0])])
    result = fd.find_counterexample(lambda problem, prior: prior[0] > 0, pairs)
    assert result.problem is COIN and result.prior == [0, 1] and result.checked == 2
    assert "the first counterexample" in normalize_text(result)
    assert next(pairs) == (COIN, [1, 0])


def test_prior_may_be_continuous_or_none():
    problem = fd.Problem(fd.binomial(2), fd.squared_error())
    pairs = ((problem, fd.Beta(a, 1)) for a in (1, 2, 3))
    result = fd.find_counterexample(lambda problem, prior: prior.mean() < 0.7, pairs)
    assert result.checked == 3 and result.case.priors == {"prior": fd.Beta(3, 1)}
    assert "Beta" in normalize_text(result)
    result_without_prior = fd.find_counterexample(
        lambda problem, prior: prior is not None, [(COIN, None)]
    )
    assert (
        result_without_prior.found
        and result_without_prior.case.priors == {}
        and "prior" not in normalize_text(result_without_prior)
    )


def test_float_pairs_give_float_result():
    pairs = [(COIN, [1 / math.pi, 1 - 1 / math.pi]), (COIN, "uniform")]
    result = fd.find_counterexample(lambda problem, prior: True, pairs)
    assert not result.exact and "tolerance" in normalize_text(result)


@pytest.mark.parametrize("error_type", [ZeroDivisionError, StopIteration, fd.UnsupportedError])
def test_exception_has_problem_and_prior(error_type):
    def evaluate_claim(problem, prior):
        if len(problem.outcomes) == 2:
            raise error_type("no")
        return True

    with pytest.raises(error_type, match="no") as caught:
        fd.find_counterexample(evaluate_claim)
    assert get_shape(caught.value.problem) == (1, 2, 1) and caught.value.prior == [1]
    assert str(caught.value.problem) in caught.value.__notes__[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"claim": "bayes"}, "must be a function of"),
        ({"claim": lambda problem: True}, "must be a function of"),
        ({"claim": lambda problem, prior: None}, "the claim returned None"),
        ({"claim": lambda problem, prior: (p > 1 for p in prior)}, "returned a generator"),
        ({"claim": lambda problem, prior: prior.mean}, "returned a method"),
        ({"space": fd.small_problems(where=lambda problem: None)}, "where returned None"),
        ({"space": fd.small_problems}, "the space must be"),
        ({"space": COIN}, "not a Problem"),
        ({"space": [COIN]}, "item 1 of the space must be a pair"),
        ({"space": [("uniform", COIN)]}, "must start with a Problem"),
        ({"space": [(COIN, [1, 0]), (COIN, [1, 1])]}, "the prior of item 2 of the space sums to 2"),
        ({"executor": 4}, "concurrent.futures.Executor"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(fd.InputError, match=message):
        fd.find_counterexample(**{"claim": lambda problem, prior: True, **arguments})


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_displayed_only_on_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    original_init = tqdm.__init__

    def initialize_without_delay(self, **options):
        original_init(self, **options | {"delay": 0, "mininterval": 0, "miniters": 1})

    monkeypatch.setattr(tqdm, "__init__", initialize_without_delay)
    monkeypatch.setattr(tqdm, "monitor_interval", 0)
    monkeypatch.setattr("sys.stderr", stream)
    fd.find_counterexample(lambda problem, prior: True, fd.small_problems(1, 1, 1))
    assert ("3.00 problems" in stream.getvalue()) if is_terminal else not stream.getvalue()
