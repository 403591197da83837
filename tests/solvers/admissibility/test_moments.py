from itertools import combinations
from random import Random

import sympy as sp
from flint import fmpq

from finitedecision.solvers.admissibility.moments import find_negative_square, integrate_polynomial
from finitedecision.verification.moments import is_positive_semidefinite


def test_semidefiniteness_matches_all_principal_minors():
    random, verdicts = Random(2), set()
    for _ in range(150):
        size = random.randint(1, 4)
        atoms = [random.randint(0, 3) for _ in range(random.randint(1, 3))]
        moments = [sum(atom**j for atom in atoms) for j in range(2 * size - 1)]
        moments[random.randrange(len(moments))] += random.choice([-1, 0, 1])
        hankel = sp.Matrix(size, size, lambda i, j, c=moments: c[i + j])
        subsets = (list(s) for k in range(size) for s in combinations(range(size), k + 1))
        expected = all(hankel.extract(s, s).det() >= 0 for s in subsets)
        actual = find_negative_square(list(map(fmpq, moments)))
        assert (actual is None) == expected == is_positive_semidefinite(moments)
        if actual is not None:
            assert actual.degree() < size
            assert integrate_polynomial(actual * actual, moments) < 0
        verdicts.add(expected)
    assert verdicts == {True, False}
