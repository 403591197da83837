import math
import random
from array import array
from fractions import Fraction

import numpy as np
import pytest

from finitedecision.polynomials.multivariate import get_ring
from finitedecision.verification.bernstein import ENCODED_ZERO, bisect_patch
from finitedecision.verification.errors import CertificateError
from tests.polynomials.samples import check_witness, make_ratio_function, make_unit_box

X, Y = get_ring(2).gens()


def make_bisect_step(tree, degrees=(2, 2)):
    return {"kind": "bisect", "degrees": list(degrees), "tree": tree}


@pytest.mark.parametrize("axis", range(3))
def test_fixed_point_bisection_rounds_upward_by_a_few_units(axis):
    rng, shape = random.Random(axis), [3, 17, 9]
    fields = [0, 2 * ENCODED_ZERO, rng.randrange(2 * ENCODED_ZERO)]
    patch = rng.choices(fields, k=math.prod(shape))
    indices = range(shape[axis])
    matrix = np.array([[Fraction(math.comb(i, j), 2**i) for j in indices] for i in indices])
    tensor = np.array(patch, dtype=object).reshape(shape).swapaxes(axis, -1)
    halves = bisect_patch(array("Q", patch), shape, axis)
    for half, weights in zip(halves, (matrix, matrix[::-1, ::-1]), strict=True):
        errors = (
            np.array(list(half), dtype=object) - (tensor @ weights.T).swapaxes(axis, -1).ravel()
        )
        assert errors.min() >= 0 and errors.max() <= (shape[axis] - 1) / 7 + 1


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([], "does not cover"),
        ([make_bisect_step("0.")], "does not cover"),
        ([make_bisect_step("0.*")], "does not cover"),
        ([make_bisect_step("0..")], "exceeds the bound"),
        ([make_bisect_step(".", (0, 2))], "expected an index"),
        ([make_bisect_step("2..")], "expected an axis"),
        ([{"kind": "split", "axis": 0, "at": "1/2"}, make_bisect_step(".")], "does not cover"),
        ([{"kind": "face", "axis": 0}, make_bisect_step(".")], "does not cover"),
        (
            [
                {"kind": "factor", "root": [], "powers": [[0, 0]] * 2, "cofactor": []},
                *[make_bisect_step(".")] * 2,
            ],
            "exceeds the bound",
        ),
    ],
)
def test_proof_that_omits_the_positive_half_is_rejected(steps, reason):
    with pytest.raises(CertificateError, match=reason):
        check_witness(make_ratio_function(2 * X - 1), 0, [{"excess": [steps], "denominator": None}])


def test_each_chart_of_a_pentagon_needs_a_proof():
    function = make_ratio_function(X - 1, None, make_unit_box(2, ((-1, -1), Fraction(3, 2))))
    proofs = [[make_bisect_step(".")]] * 2
    check_witness(function, 0, [{"excess": proofs, "denominator": None}])
    with pytest.raises(CertificateError, match="expected 2 entries"):
        check_witness(function, 0, [{"excess": proofs[:1], "denominator": None}])


def test_denominator_that_changes_sign_is_rejected():
    witness = [{"excess": [[make_bisect_step(".")]], "denominator": None}]
    with pytest.raises(CertificateError, match="denominator"):
        check_witness(make_ratio_function(0 * X - 1, 4 * X - 1), 0, witness)
