"""The checker's claim "minimax" on a polytope."""

from fractions import Fraction

import pytest

import finitedecision as fd
from tests.verification.samples import load_certificate


def make_certificate(n, high, **loss_options):
    model = fd.binomial(n, fd.Interval(0, high))
    return fd.minimax(fd.Problem(model, fd.squared_error(**loss_options))).certificate()


def make_weighted_certificate(n, high):
    return make_certificate(n, high, weight=lambda t: 1 / (t * (1 - t)))


@pytest.mark.parametrize("name", ["minimax-interval", "minimax-regret-box"])
def test_saved_certificate_verifies(name):
    assert fd.verify(load_certificate(name, "polynomial"))


def test_statement_claims_optimality_only_for_equal_bounds():
    exact_text = fd.verify(make_certificate(1, "9/25")).claim
    assert "is minimax among all rules" in exact_text and "worst risk is 16/625" in exact_text
    bounded_text = fd.verify(make_certificate(3, "1/2")).claim
    assert "minimax" not in bounded_text and "of at most" in bounded_text


@pytest.mark.parametrize(
    ("prior", "path"),
    [
        ([[["0"], "1/2"], [["1"], "1/2"]], "witness.prior[1][0]"),  # θ = 1 is not in Θ.
        ([[["0"], "1/2"], [["9/25"], "1/2"]], "claim.lower"),
        ([[["0"], "1"], [["9/25"], "1"]], "witness.prior"),
        ("uniform", "witness.prior"),
    ],
)
def test_wrong_prior_is_refused(prior, path):
    certificate = make_certificate(1, "9/25")
    certificate["witness"]["prior"] = prior
    assert fd.verify(certificate).reason.startswith(f"{path}:")


def test_uniform_prior_needs_the_whole_interval():
    whole, restricted = make_weighted_certificate(3, 1), make_weighted_certificate(3, "1/2")
    assert whole["witness"]["prior"] == "uniform" and fd.verify(whole)
    assert fd.verify(whole | {"problem": restricted["problem"]}).reason.startswith("witness.prior")
    whole["claim"]["lower"] = "1001/3000"
    assert fd.verify(whole).reason.startswith("claim.lower")


def make_multinomial_certificate(n, **loss_options):
    problem = fd.Problem(fd.multinomial(n, categories=3), fd.squared_error(**loss_options))
    return fd.minimax(problem).certificate()


def test_dirichlet_prior_needs_the_standard_loss_and_its_own_shape():
    certificate = make_multinomial_certificate(1)
    assert certificate["witness"]["prior"] == {"dirichlet": "1/3"} and fd.verify(certificate)
    for options in {"weight": "1/2"}, {"target": lambda t: (t[1], t[0], t[2])}:
        problem = make_multinomial_certificate(1, **options)["problem"]
        assert fd.verify(certificate | {"problem": problem}).reason.startswith("witness.prior")
    for shape, path in ("1/2", "claim.lower"), ("-1/3", "witness.prior.dirichlet"):
        certificate["witness"]["prior"] = {"dirichlet": shape}
        assert fd.verify(certificate).reason.startswith(path)


def test_dirichlet_prior_needs_the_whole_simplex_and_the_multinomial():
    restricted, permuted = (make_multinomial_certificate(1) for _ in range(2))
    restricted["problem"]["space"].append([["-1", "0"], "99/100", ">="])
    permuted["problem"]["likelihood"][0]["numerators"].reverse()
    for certificate in restricted, permuted:
        assert fd.verify(certificate).reason.startswith("witness.prior: a Dirichlet prior needs")


def test_multinomial_closed_form_agrees_with_the_exchange_method():
    closed_form, doubled = (
        make_multinomial_certificate(2),
        make_multinomial_certificate(2, weight=2),
    )
    assert fd.verify(closed_form) and isinstance(doubled["witness"]["prior"], list)
    lower, value = (Fraction(closed_form["claim"][key]) for key in ("lower", "value"))
    assert Fraction(doubled["claim"]["lower"]) <= 2 * value
    assert 2 * lower <= Fraction(doubled["claim"]["value"]) and value - lower < Fraction(1, 10**20)
