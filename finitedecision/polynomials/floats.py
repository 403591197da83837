"""Float evaluation of probabilities whose coefficients in the power basis cancel."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.polynomials.multivariate import MultiPolynomial, evaluate_monomials
lazy from finitedecision.polynomials.bernstein import (
    BernsteinForm,
    contract_rows,
    evaluate_bernstein_basis,
    get_shape,
)

_MAX_POWER_BASIS_DEGREE = 8
_LOG_ZERO = -1e150


class FactoredPolynomials:
    """Polynomials as products of powers of squarefree factors, as in a multinomial.

    A factor of high degree, as in a garbled binomial, has the Bernstein basis in the unit box.
    """

    def __init__(self, polynomials: Sequence[MultiPolynomial]) -> None:
        self._factors: list[MultiPolynomial] = []
        indices: dict[str, int] = {}
        entries, constants = [], []
        for column, polynomial in enumerate(polynomials):
            constant, factors = polynomial.factor_squarefree()
            for factor, power in factors:
                if (row := indices.setdefault(str(factor), len(indices))) == len(self._factors):
                    self._factors.append(factor)
                entries.append((row, column, int(power)))
                constant *= self._get_scale(factor) ** power
            constants.append(constant)
        self._powers = np.zeros((len(indices), len(polynomials)))
        for row, column, power in entries:
            self._powers[row, column] = power
        self._is_negative = np.array([c < 0 for c in constants])
        logs = [math.log(abs(int(c.p))) - math.log(int(c.q)) if c else _LOG_ZERO for c in constants]
        self._log_constants: FloatArray = np.array(logs, dtype=float)

    @staticmethod
    def _get_scale(factor: MultiPolynomial) -> int:
        """Return a divisor that keeps the coefficients of `factor` in the range of floats."""
        return 1 << max(max(int(c.p).bit_length() for c in factor.coeffs()) - 500, 0)

    @cached_property
    def _power_basis(self) -> tuple[IndexArray, FloatArray]:
        monomials = sorted({exponents for f in self._factors for exponents in f.monoms()})
        scaled_factors = [f / self._get_scale(f) for f in self._factors]
        matrix = [[float(f[exponents]) for f in scaled_factors] for exponents in monomials]
        return np.array(monomials, dtype=int), np.array(matrix)

    @cached_property
    def _bernstein_tensor(self) -> FloatArray | None:
        """The Bernstein coefficients, with a last axis for the factors, if they are needed."""
        if max(factor.total_degree() for factor in self._factors) <= _MAX_POWER_BASIS_DEGREE:
            return None
        shape = get_shape(*self._factors)
        if math.prod(shape) * len(self._factors) > limits.BERNSTEIN_COEFFICIENTS:
            return None
        forms = (
            BernsteinForm.from_polynomial(f / self._get_scale(f), shape) for f in self._factors
        )
        return np.stack([f.scaled_floats[0] * float(f.scaled_floats[1]) for f in forms], axis=-1)

    def _evaluate_factors(self, points: FloatArray) -> FloatArray:
        if not self._factors:
            return np.zeros((len(points), 0))
        if (tensor := self._bernstein_tensor) is not None and np.all(abs(points - 0.5) <= 0.5):
            pairs = zip(tensor.shape[:-1], points.T, strict=True)
            return contract_rows([evaluate_bernstein_basis(n - 1, t) for n, t in pairs], tensor)
        exponents, matrix = self._power_basis
        values: FloatArray = evaluate_monomials(exponents, points) @ matrix
        return values

    def evaluate(self, points: FloatArray) -> FloatArray:
        """Return a row with the value of each polynomial for each row of `points`."""
        values = self._evaluate_factors(points)
        factor_magnitudes, logs = abs(values), np.full(values.shape, _LOG_ZERO)
        np.log(factor_magnitudes, out=logs, where=values != 0)
        exponents: FloatArray = logs @ self._powers + self._log_constants
        magnitudes: FloatArray = np.exp(exponents)
        if values.min(initial=0) >= 0 and not np.any(self._is_negative):
            return magnitudes
        sign_counts: FloatArray = (values < 0) @ self._powers + self._is_negative
        return np.where(sign_counts % 2, -magnitudes, magnitudes)
