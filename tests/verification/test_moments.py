from random import Random

import pytest

from finitedecision.verification.moments import is_positive_semidefinite


@pytest.mark.parametrize("scale", [1, 10**30, 10**400])
def test_perturbed_singular_hankel_matrix_is_decided_exactly(scale):
    random = Random(3)
    for size in range(2, 8):
        # With size − 1 atoms the matrix is singular, so its last entry determines the verdict.
        atoms = [random.randrange(1, 10**40) for _ in range(size - 1)]
        *leading, last = (10**400 * sum(atom**j for atom in atoms) for j in range(2 * size - 1))
        for sign in -1, 0, 1:
            moments = [*leading, last + sign * (last // 10**9 // scale + 1)]
            assert is_positive_semidefinite(moments) == (sign >= 0)
