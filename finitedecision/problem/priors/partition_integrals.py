"""The normalising constant I(n₀, t₀) = ∫ f(η) dη of a conjugate prior, f = e^(n₀t₀·η)/Z^n₀.

For a product of multinomials it is a product of gamma functions. Otherwise the trapezoidal rule
encloses it. If a shift of η by iy spreads the arguments of the terms of Z over an angle w < π,
then |Z| shrinks by a factor of at most cos(w/2). So the Fourier transform of f decays
exponentially, and Poisson's summation formula bounds the relative error of the rule.
"""

import math
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import chain
from operator import sub
from typing import NamedTuple, cast

import numpy as np
from flint import acb, acb_poly, arb, arb_poly, ctx, fmpz_mat

from finitedecision import limits
from finitedecision.arithmetic.balls import get_ball_endpoints, set_working_precision
from finitedecision.arithmetic.closed_forms import Constant, Exact, make_symbol
from finitedecision.arithmetic.reals import convert_to_ball
from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.errors import UnsupportedError
from finitedecision.problem.priors.kernels import compute_rising_factorial
from finitedecision.problem.priors.partition import Mean, PartitionFunction
from finitedecision.progress import track_progress

_MAX_QUADRATURE_BITS = 600
_MAX_NODES = 6_000_000
_MAX_NODE_TERMS = 100_000_000
_TAIL_FRACTION = 16
"""One part in this many of the decay of f makes the sum outside the grid converge."""
_NODE_REMEDY = "Use a larger n0, a t0 further from the boundary, or fewer coordinates."


def _get_target_bits() -> int:
    """Return the accuracy of quadrature, which is half of the working precision."""
    if (bits := ctx.prec // 2 + 16) > _MAX_QUADRATURE_BITS:
        raise UnsupportedError(
            f"this number has no closed form, and quadrature with {_MAX_QUADRATURE_BITS} bits "
            "does not decide the question: compare its .bounds()"
        )
    return int(bits)


class ConjugateKernel(NamedTuple):
    """The function f with n₀ = `size` and t₀ = `mean`."""

    partition: PartitionFunction
    size: Fraction
    mean: Mean

    @property
    def is_integrable(self) -> bool:
        """Whether the integral is finite (Diaconis and Ylvisaker, 1979)."""
        return self.size > 0 and self.partition.is_interior_mean(self.mean)

    def multiply(self, exponent: tuple[int, ...], power: int) -> ConjugateKernel:
        """Return f·θ^`exponent`/Z^`power`."""
        size = self.size + power
        totals = (self.size * m + t for m, t in zip(self.mean, exponent, strict=True))
        return ConjugateKernel(self.partition, size, tuple(total / size for total in totals))

    def compute_expectation(self, exponent: tuple[int, ...], power: int) -> Exact:
        """Return the mean of θ^`exponent`/Z^`power`, which must be finite."""
        other, partition = self.multiply(exponent, power), self.partition
        if factors := partition.categorical_factors:
            rows, other_rows = (partition.compute_shapes(k.size, k.mean) for k in (self, other))
            if all(x.denominator == 1 for x in map(sub, chain(*other_rows), chain(*rows))):
                ratio = partition.coefficients[0] ** -power
                for factor, shapes, others in zip(factors, rows, other_rows, strict=True):
                    ratio /= compute_rising_factorial(
                        self.size * factor.power, power * factor.power
                    )
                    for c, shape, end in zip(factor.coefficients, shapes, others, strict=True):
                        count = int(end - shape)
                        ratio *= compute_rising_factorial(shape, count)
                        ratio /= (c / factor.coefficients[0]) ** count
                return ratio
        return make_symbol(Constant(_enclose_ratio, (other, self)))

    def enclose_log_integral(self) -> arb:
        """Enclose log I."""
        return _enclose_log_integral(self, ctx.prec)

    def enclose_negentropy(self) -> arb:
        """Enclose E[η·μ − log Z], which is ∂(log I)/∂n₀ + dimension/n₀ by parts."""
        if not self.partition.categorical_factors:
            quantity = "coordinates of the statistic, for a KL risk by quadrature"
            limits.require_within_limit(self.partition.dimension, 1, quantity)
        step = self.size / 2 ** (ctx.prec // 2 + 8)
        with set_working_precision(2 * ctx.prec + 32):
            kernels = (self._replace(size=self.size + k * step) for k in (-1, 0, 1))
            low, middle, high = (kernel.enclose_log_integral() for kernel in kernels)
            slope = (middle - low).union(high - middle) / convert_to_ball(step)  # log I is convex.
        return slope + convert_to_ball(self.partition.dimension / self.size)

    def enclose_cdf(self, eta: arb) -> arb:
        """Enclose the probability that a scalar natural parameter is at most `eta`."""
        bits, partition = _get_target_bits(), self.partition
        limits.require_within_limit(
            partition.shifted_terms[-1][0][0], limits.DEGREE, "the range of the statistic"
        )
        size, log_integral = convert_to_ball(self.size), self.enclose_log_integral()
        rate = size * convert_to_ball(self.mean[0] - partition.ranges[0][0])
        polynomial = acb_poly()
        for (t,), c in partition.shifted_terms:
            polynomial[t] = acb(convert_to_ball(c))

        def evaluate(point: acb, analytic: bool) -> acb:
            return (
                rate * point - size * polynomial(point.exp()).log(analytic) - log_integral
            ).exp()

        # The first term of Z gives f/I ≤ exp(rate·η + offset), which bounds the lower tail.
        offset = -size * convert_to_ball(partition.coefficients[0]).log() - log_integral
        start = ((rate.log() - bits - offset) / rate).min(eta).lower()
        tail = ((rate * start + offset).exp() / rate).union(arb(0))
        tolerance = arb(2) ** -bits
        body = acb.integral(evaluate, start, eta.mid(), abs_tol=tolerance, rel_tol=tolerance).real
        ball = tail + body + evaluate(acb(eta), False).real * arb(0, eta.rad())
        return ball if ball.is_finite() else arb(0).union(arb(1))


def _enclose_ratio(numerator: ConjugateKernel, denominator: ConjugateKernel) -> arb:
    return (numerator.enclose_log_integral() - denominator.enclose_log_integral()).exp()


@lru_cache(maxsize=1024)
def _enclose_log_integral(kernel: ConjugateKernel, bits: int) -> arb:
    """Cache log I at the working precision, which is `bits`."""
    partition, size, mean = kernel
    if not (factors := partition.categorical_factors):
        return _apply_trapezoidal_rule(kernel).log()
    edges = [np.subtract(t, f.exponents[0]).tolist() for f in factors for t in f.exponents[1:]]
    total = -convert_to_ball(size) * convert_to_ball(partition.coefficients[0]).log()
    for factor, shapes in zip(factors, partition.compute_shapes(size, mean), strict=True):
        total -= convert_to_ball(size * factor.power).lgamma()
        for c, shape in zip(factor.coefficients, map(convert_to_ball, shapes), strict=True):
            total += shape.lgamma() - shape * convert_to_ball(c / factor.coefficients[0]).log()
    return total - abs(arb(fmpz_mat(edges).det())).log()


def _choose_steps(kernel: ConjugateKernel, log_accuracy: float) -> tuple[list[arb], arb]:
    """Return the step on each axis, and a bound on the relative error of the infinite sum."""
    dimension, size = kernel.partition.dimension, float(kernel.size)

    def compute_decay(angle: float) -> float:
        return log_accuracy + 2 * dimension - size * math.log(math.cos(angle / 2))

    angle = min((3.1 * 0.9**k for k in range(100)), key=lambda w: compute_decay(w) / w)
    decay = arb(compute_decay(angle))
    steps = [2 * arb.pi() * angle / (decay * (high - low)) for low, high in kernel.partition.ranges]
    growth = arb(angle / 2).cos() ** -convert_to_ball(kernel.size)
    return steps, 2 * 3**dimension * growth * (-decay).exp()


def _choose_nodes(
    kernel: ConjugateKernel, steps: list[arb], log_accuracy: float
) -> tuple[list[IndexArray], arb]:
    """Return the multiples of `steps` on each axis, and a bound on the sum of f beyond them.

    If the hull extends a distance ρ from t₀ towards the sign of η_j, f ≤ (min c)^−n₀·e^(−n₀ρ|η_j|).
    """
    partition, size, mean = kernel
    distances = cast("list[tuple[Fraction, Fraction]]", partition.find_boundary_distances(mean))
    pairs = zip(steps, distances, strict=True)
    rates = [[step * convert_to_ball(size * d) for d in pair] for step, pair in pairs]
    bound = convert_to_ball(min(partition.coefficients)) ** -convert_to_ball(size)
    for pair in rates:
        bound *= sum(-1 / (-rate / (_TAIL_FRACTION * len(steps))).expm1() for rate in pair)
    origin_value = convert_to_ball(sum(partition.coefficients)) ** -convert_to_ball(size)
    decay = ((bound / origin_value).log() + log_accuracy).upper()
    threshold = decay * _TAIL_FRACTION / (_TAIL_FRACTION - 1)
    counts = [[math.ceil(get_ball_endpoints(threshold / rate)[1]) for rate in r] for r in rates]
    node_count = math.prod(sum(pair) + 1 for pair in counts)
    limits.require_within_limit(node_count, _MAX_NODES, "quadrature nodes", _NODE_REMEDY)
    term_count = node_count * max(
        len(partition.exponents), partition.ranges[-1][1] - partition.ranges[-1][0]
    )
    limits.require_within_limit(term_count, _MAX_NODE_TERMS, "quadrature terms", _NODE_REMEDY)
    return [np.arange(-low, high + 1) for low, high in counts], bound * (-decay).exp()


def _estimate_log_values(kernel: ConjugateKernel, axes: list[FloatArray]) -> FloatArray:
    """Return log f on the grid of `axes`, in floats, with an absolute error far below 1."""
    partition, size, mean = kernel
    grids = np.meshgrid(*axes, indexing="ij", sparse=True)

    def compute_term(exponent: tuple[int, ...], coefficient: Fraction) -> FloatArray:
        products = (float(t - m) * x for t, m, x in zip(exponent, mean, grids, strict=True))
        return np.asarray(sum(products, float(convert_to_ball(coefficient).log())))

    terms = map(compute_term, partition.exponents, partition.coefficients)
    logs: FloatArray = reduce(np.logaddexp, terms)
    limits.require_within_limit(size * int(abs(logs).max() + 1), 10**12, "n0, for quadrature")
    return logs * -float(size)


def _apply_trapezoidal_rule(kernel: ConjugateKernel) -> arb:
    partition, size, mean = kernel
    log_accuracy = _get_target_bits() * math.log(2)
    steps, relative_error = _choose_steps(kernel, log_accuracy)
    nodes, tail = _choose_nodes(kernel, steps, log_accuracy)
    logs = _estimate_log_values(kernel, [k * float(h) for k, h in zip(nodes, steps, strict=True)])
    cutoff = float(logs.max()) - log_accuracy - math.log(logs.size) - 1
    tail += logs.size * arb(cutoff + 1).exp()
    thetas, monomials = [], []
    for indices, step, m, (low, _) in zip(nodes, steps, mean, partition.ranges, strict=True):
        rate = convert_to_ball(size * (m - low))
        thetas.append([(step * k).exp() for k in indices.tolist()])
        monomials.append([(rate * step * k).exp() for k in indices.tolist()])
    terms = [(t, convert_to_ball(c)) for t, c in partition.shifted_terms]
    mask, power, total = logs > cutoff, convert_to_ball(-size), arb(0)
    with track_progress("Integrating", "rows") as advance:
        for row in np.argwhere(mask.any(axis=-1)).tolist():
            polynomial, point = arb_poly(), list(map(list.__getitem__, thetas, row))
            for t, c in terms:
                polynomial[t[-1]] += math.prod(map(pow, point, t), start=c)
            columns = np.flatnonzero(mask[tuple(row)]).tolist()
            row_sum = sum(monomials[-1][k] * polynomial(thetas[-1][k]) ** power for k in columns)
            total += math.prod(map(list.__getitem__, monomials, row), start=row_sum)
            advance(1)
    return math.prod(steps, start=total.union(total + tail)) / (1 + relative_error * arb(0, 1))
