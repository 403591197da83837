"""The most powerful test for two arms, and the proofs that a test is uniformly most powerful."""

import finitedecision as fd
from tests.benchmarks.timing import Measurement, measure_time


def make_arms(size):
    return fd.product(fd.binomial(size), fd.binomial(size), shared_parameter=False)


def measure_test(group, case, make_model, null, alternative, **options):
    seconds, test = measure_time(
        lambda: fd.most_powerful_test(make_model(), null, alternative, "1/20", **options)
    )
    assert fd.verify(test.certificate()) and test.is_ump is not False
    return Measurement(group, case, seconds)


def run_benchmarks(seed):
    for size in 10, 25, 50:
        for point in ("1/5", "7/10"), ("2/5", "3/5"):
            yield measure_test(
                "Best randomised test",
                f"two arms of {size}, θ₀ = θ₁ against ({', '.join(point)})",
                lambda size=size: make_arms(size),
                lambda t: t[0] == t[1],
                point,
            )
    for n in 10, 100, 500:
        hypotheses = (lambda t: t <= 0.5), (lambda t: t > 0.5)
        yield measure_test(
            "UMP test", f"Bin({n}), one-sided", lambda n=n: fd.binomial(n), *hypotheses
        )
    for size in 5, 15:
        hypotheses = (lambda t: t[0] >= t[1]), (lambda t: t[0] < t[1])
        case = f"Fisher's, two arms of {size}"
        yield measure_test(
            "UMP test", case, lambda size=size: make_arms(size), *hypotheses, unbiased=True
        )
