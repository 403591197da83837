import random
from fractions import Fraction

import pytest
from flint import fmpq

from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import evaluate_polynomial, get_ring
from finitedecision.polynomials.signs import decide_nonnegative_polynomial, decide_nonpositive
from finitedecision.verification.errors import CertificateError
from tests.oracles.finite import SAMPLE_MULTIPLIER
from tests.polynomials.samples import check_witness, draw_cell, make_ratio_function, make_unit_box

(T,), (X, Y), (A, B, C) = (get_ring(dimension).gens() for dimension in (1, 2, 3))
EPSILON = fmpq(1, 10**30)
TOUCHING_POLYNOMIALS = {
    "irrational double root": T * (2 * T**2 - 1) ** 2 / 7,
    "line": (X - Y) ** 2 * (1 + X),
    "corner": X**2 - X * Y + Y**2,
    "opposite corner": (1 - X) ** 2 - (1 - X) * Y + Y**2,
    "interior point": (3 * X - 1) ** 2 - (3 * X - 1) * (5 * Y - 2) + (5 * Y - 2) ** 2,
    "tangent branches": (Y - X**2) ** 2 + X**6,
    "irrational point of an edge": (2 * X**2 - 1) ** 2 + (1 - Y) * (1 + X),
    "diagonal of the cube": (A - B) ** 2 + (B - C) ** 2,
}


@pytest.mark.parametrize("name", TOUCHING_POLYNOMIALS)
def test_touching_zero_is_proved_and_crossing_it_by_1e_minus_30_is_not(name):
    polynomial = TOUCHING_POLYNOMIALS[name]
    function = make_ratio_function(-polynomial)
    holds, _, witness = decide_nonpositive(function)
    assert holds
    check_witness(function, 0, witness)
    violated_function = make_ratio_function(EPSILON - polynomial)
    holds, point, _ = decide_nonpositive(violated_function)
    assert not holds and violated_function.evaluate(point) > 0
    with pytest.raises(CertificateError):
        check_witness(violated_function, 0, witness)


@pytest.mark.parametrize("seed", range(10 * SAMPLE_MULTIPLIER))
def test_quadratic_forms_at_a_rational_point_follow_their_discriminant(seed):
    rng = random.Random(seed)
    cell = draw_cell(rng, 2)
    u, v = (
        t - fmpq(*c.as_integer_ratio()) for t, c in zip((X, Y), cell.interior_point, strict=True)
    )
    a, b, c = rng.randint(1, 3), rng.randint(-5, 5), rng.randint(1, 3)
    function = make_ratio_function(-(a * u**2 + b * u * v + c * v**2) * (1 + X * Y), None, cell)
    holds, point, witness = decide_nonpositive(function)
    assert holds == (b**2 <= 4 * a * c) or cell.affine_dimension < 2
    if holds:
        check_witness(function, 0, witness)
    else:
        assert cell.contains(point) and function.evaluate(point) > 0


def test_narrow_miss_along_a_line_is_proved():
    function = make_ratio_function(-((X - Y) ** 2) - EPSILON)
    check_witness(function, 0, decide_nonpositive(function).witness)


def test_violating_point_is_short_and_avoids_an_open_face():
    cell = make_unit_box(1, ((1,), 0, True))
    (t,) = decide_nonpositive(make_ratio_function(2 - 3 * T, None, cell)).violating_point
    assert 0 < t < Fraction(2, 3) and t.denominator < 100


def test_isolated_irrational_zero_is_undecided(monkeypatch):
    monkeypatch.setattr("finitedecision.limits.SUBDIVISION_WORK", 3 * 10**6)
    with pytest.raises(UnsupportedError, match="cannot decide"):
        decide_nonpositive(make_ratio_function(-((2 * X**2 - 1) ** 2) - (3 * Y**2 - 1) ** 2))


@pytest.mark.parametrize(
    ("polynomial", "open_face", "expected"),
    [
        (T, None, False),
        (T, ((1,), 0, True), True),
        ((2 * T**2 - 1) ** 2, None, False),
        ((2 * T**2 - 1) ** 2 + EPSILON, None, True),
        (X**2 + Y**2, None, False),
        (X**2 + Y**2, ((1, 0), 0, True), True),
        ((3 * X - 1) ** 2 + (5 * Y - 1) ** 2, ((1, 0), 0, True), False),
    ],
)
def test_strict_positivity_respects_open_faces(polynomial, open_face, expected):
    cell = make_unit_box(polynomial.context().nvars(), *filter(None, [open_face]))
    assert decide_nonnegative_polynomial(polynomial, cell).holds
    holds, point, _ = decide_nonnegative_polynomial(polynomial, cell, strict=True)
    assert holds == expected
    assert point is None or (cell.contains(point) and not evaluate_polynomial(polynomial, point))
