import math
import pickle
from fractions import Fraction as F

import pytest

import finitedecision as fd

UNIT, HALF = fd.Interval(0, 1), fd.Interval(0, 0.5)
THETAS = [0, F(1, 7), F(1, 2)]
KERNEL = [[0.9, 0.1], [0.5, 0.5], [0, 1]]


def compute_genotype_probability(theta, x):
    return [theta**2, 2 * theta * (1 - theta), (1 - theta) ** 2][x]


def get_rows(model, thetas):
    return [dict(model.distribution(theta).items()) for theta in thetas]


@pytest.mark.parametrize(
    "build",
    [
        lambda space: fd.binomial(3, space),
        lambda space: fd.no_data(space),
        lambda space: fd.iid(fd.binomial(1, space), 3),
        lambda space: fd.iid(fd.binomial(1, space), 0),
        lambda space: fd.garble(fd.binomial(2, space), KERNEL, ["-", "+"]),
        lambda space: fd.product(fd.binomial(1, space), fd.binomial(2, space)),
        lambda space: fd.Model(compute_genotype_probability, space, range(3)),
        lambda space: fd.Model(
            lambda t, x: math.comb(4, x) * t**x * (1 - t) ** (4 - x), space, range(5)
        ),
        lambda space: fd.Model(
            lambda t, x: 0.1 * t if x == "a" else 1 - 0.1 * t, space, ["a", "b"]
        ),
        lambda space: fd.iid(fd.Model(lambda t, x: t**x / (1 + t), space, [0, 1]), 2),
        lambda space: fd.Model(lambda t, x: t**x, space, range(3), normalize=True),
    ],
)
def test_continuous_model_agrees_with_the_finite_one(build):
    model = pickle.loads(pickle.dumps(build(HALF)))
    assert model.exact and "for every θ in Θ = [0, 1/2]" in " ".join(str(model).split())
    assert get_rows(model, THETAS) == get_rows(build(THETAS), THETAS)
    with pytest.raises(fd.InputError, match=r"3/4 is outside \[0, 1/2\]"):
        model.distribution(0.75)


def test_likelihood_function_on_a_finite_space_is_its_table():
    model = fd.Model(compute_genotype_probability, [0.1, 1], range(3))
    assert list(model.distribution(0.1)) == [F(1, 100), F(18, 100), F(81, 100)]


@pytest.mark.parametrize(
    "spaces", [(HALF, UNIT, fd.Simplex(2)), (THETAS, ["1/3", 1], [(0, 1), ("1/4", "3/4")])]
)
def test_nested_product_multiplies_the_probabilities(spaces):
    a, b, c = fd.binomial(1, spaces[0]), fd.binomial(2, spaces[1]), fd.multinomial(2, spaces[2])
    model = fd.product(fd.product(a, b, shared_parameter=False), c, shared_parameter=False)
    distribution = model.distribution(((0.5, "1/3"), (0.25, 0.75)))
    assert len(distribution) == 18 and distribution[(1, 2), (1, 1)] == F(1, 2) * F(1, 9) * F(3, 8)


def test_product_of_binomials_stays_factored():
    model = fd.product(fd.binomial(145), fd.binomial(145, UNIT), shared_parameter=False)
    assert model.parameters == fd.Box((0, 1), (0, 1))
    assert model.polynomial_likelihood.encode() == [{"kind": "binomial", "n": 145}] * 2


def test_multinomial_polynomials_agree_with_the_table():
    model, theta = fd.multinomial(3, fd.Simplex(3)), (F(1, 6), F(1, 3), F(1, 2))
    assert list(model.polynomial_likelihood.evaluate(theta[:2])) == list(model.distribution(theta))


def test_computed_floats_give_float_mode():
    p = 1 / math.pi
    noisy = fd.Model(lambda t, x: [p * t, (1 - p) * t, 1 - t][x], UNIT, range(3))
    garbled = fd.garble(fd.binomial(1), [[0, 0, 1], [p, 1 - p, 0]])
    for model in (noisy, garbled):
        assert not model.exact and sum(model.polynomial_likelihood.evaluate((F(1, 3),))) == 1
        assert list(model.distribution(0.5)) == pytest.approx([p / 2, (1 - p) / 2, 0.5])
    assert not fd.binomial(1, fd.Interval(0, p)).exact
    assert fd.binomial(1, fd.Interval(0, p), exact=True).parameters.high == F(p)
    assert not fd.no_data(UNIT).distribution(p).exact


def make_model(function, space=UNIT, **options):
    return fd.Model(function, space, [0, 1], **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: make_model(lambda t, x: [2 * t, 1 - 2 * t][x]),
            "negative at θ = 1 and the outcome 1: -1",
        ),
        (lambda: make_model(lambda t, x: [t, 1 - t + t / 10**30][x]), "not 1, at θ = 1/2"),
        (lambda: make_model(lambda t, x: t), r"sums to .*, not 1, at θ = (?!1/2$)"),
        (lambda: make_model(lambda t, x: t, normalize=True), "not positive at θ = 0"),
        (lambda: make_model(lambda t, x: [1 / t, 1 - 1 / t][x]), "denominator.*at θ = 0"),
        (lambda: make_model(lambda t, x: math.exp(-t)), "outcome 0 converts θ to a float"),
        (lambda: make_model(lambda t, x: abs(x - (t > 0.5))), "different formulas"),
        (lambda: make_model(lambda t, x: [t][x]), "outcome 1 raised an error.*IndexError"),
        (lambda: make_model(lambda t, x: (t, 1 - t)), "must be one number"),
        (lambda: make_model(lambda t, x: t**1500), "degree of the likelihood"),
        (lambda: make_model([[1, 0], [0, 1]]), "as a function of θ and x"),
        (lambda: fd.Model(lambda t, x: 1, UNIT), "needs both parameters and outcomes"),
        (lambda: fd.binomial(1, fd.Interval(0, 2)), r"within \[0, 1\]"),
        (lambda: fd.binomial(1, fd.Simplex(2)), r"within \[0, 1\]"),
        (lambda: fd.multinomial(1, fd.Simplex(2), categories=3), "categories is 3"),
        (lambda: fd.multinomial(1, UNIT), "must be a Simplex"),
        (lambda: fd.product(fd.binomial(1), fd.binomial(1, HALF)), "shared_parameter=False"),
        (lambda: fd.product(fd.binomial(1), fd.no_data(2), shared_parameter=False), "finite Θ"),
        (lambda: fd.iid(fd.binomial(1), 1000), "outcomes of the product"),
        (lambda: fd.iid(fd.binomial(400), 2), "terms of the likelihood"),
        (
            lambda: fd.product(*[fd.multinomial(1, categories=5)] * 2, shared_parameter=False),
            "dimensions",
        ),
    ],
)
def test_invalid_model_is_refused(call, message):
    with pytest.raises(fd.FiniteDecisionError, match=message):
        call()


def test_negativity_between_grid_points_is_found():
    def compute_probability(theta, x):
        value = (theta - F(1, 3)) ** 2 - F(1, 10**20)
        return 1 - value if x else value

    with pytest.raises(fd.InputError, match="negative at θ = 1/3 and the outcome 0"):
        make_model(compute_probability)
