import math
import subprocess
import sys
from decimal import Decimal, localcontext

import pytest

import finitedecision as fd

THETAS, ACTIONS = [0.2, 0.5, 0.9], [k / 10 for k in range(11)]
CASE = """
model = { family = "binomial", n = 3, parameters = [0.2, 0.5, 0.9] }
loss = { kind = "linex", c = -4, actions = { low = 0, high = 1, points = 11 } }
priors.flat = "uniform"
"""


def enumerate_bayes_solution(c):
    """Return the Bayes rule and the Bayes risk of the uniform prior, for Bin(3) on THETAS."""

    def compute_term(x, a):
        return sum(
            math.comb(3, x) * t**x * (1 - t) ** (3 - x) * (math.exp(c * (a - t)) - c * (a - t) - 1)
            for t in THETAS
        )

    terms, rule = zip(
        *(min((compute_term(x, a), a) for a in ACTIONS) for x in range(4)), strict=True
    )
    return list(rule), sum(terms) / len(THETAS)


@pytest.mark.parametrize("c", [-4, 0.5, 3])
@pytest.mark.parametrize("exact", [None, True])
def test_bayes_rule_matches_enumeration(c, exact):
    problem = fd.Problem(fd.binomial(3, THETAS, exact=exact), fd.linex_loss(c), ACTIONS)
    bayes, (rule, risk) = fd.bayes_rules(problem, "uniform"), enumerate_bayes_solution(c)
    assert list(map(float, bayes.rule)) == rule and float(bayes.risk) == pytest.approx(risk)
    assert bayes.exact == bool(exact)


@pytest.mark.parametrize("error", ["1e-12", "-9e-4", "1.1e-3", "2"])
def test_small_errors_keep_their_relative_accuracy(error):
    with localcontext(prec=60):
        expected = float(3 * (Decimal(error).exp() - Decimal(error) - 1))
    problem = fd.Problem(fd.no_data([0]), fd.linex_loss(1, weight=3), [error])
    assert fd.risk(problem, [error])[0] == pytest.approx(expected, rel=1e-12, abs=0)


def test_case_file_round_trips_and_is_reported(tmp_path):
    (tmp_path / "case.toml").write_text(CASE)
    saved_path = tmp_path / "saved.toml"
    fd.save(fd.load(tmp_path / "case.toml"), saved_path)
    assert 'kind = "linex"' in saved_path.read_text()
    command = [sys.executable, "-m", "finitedecision", "report", saved_path]
    report = " ".join(subprocess.check_output(command, encoding="utf-8").split())
    assert "LINEX loss with c = -4" in report
    assert f"Bayes risk is {enumerate_bayes_solution(-4)[1]:.6g}" in report


def test_unsupported_forms_are_refused():
    with pytest.raises(fd.InputError, match="must not be 0"):
        fd.linex_loss(0)
    with pytest.raises(fd.InputError, match="overflows"):
        fd.Problem(fd.no_data([0]), fd.linex_loss(1), [1000])
    with pytest.raises(fd.UnsupportedError, match="finitely many actions"):
        fd.Problem(fd.no_data([0]), fd.linex_loss(1))
    with pytest.raises(fd.UnsupportedError, match="finite parameter space"):
        fd.Problem(fd.binomial(1), fd.linex_loss(1), [0, 1])
