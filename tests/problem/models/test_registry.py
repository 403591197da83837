from fractions import Fraction as F

import pytest

import finitedecision as fd
from finitedecision.problem.models.registry import load_factories

THETAS = [F(1, 4), F(1, 2)]
SIMPLEX_POINTS = [(F(1, 4), F(3, 4)), (0, 1)]
MODELS = [
    (fd.binomial(3), {}),
    (fd.binomial(3, THETAS), {"thetas": THETAS}),
    (fd.multinomial(2, categories=3), {}),
    (fd.multinomial(2, SIMPLEX_POINTS), {"thetas": SIMPLEX_POINTS}),
    (fd.exponential_family({"a": -1, "b": 2}, [1, 3]), {}),
    (fd.poisson(4), {}),
    (fd.normal_mean(2, variance={1: 0.5, 4: 0.5}), {}),
    (fd.hypergeometric(5, 2), {}),
    (fd.discrete_uniform([2, 3]), {"sizes": [2, 3]}),
    (fd.no_data(2), {"parameters": 2}),
]


def test_factories_are_public_functions():
    factories = load_factories()
    assert factories.keys() >= {model.family.name for model, _ in MODELS}
    assert all(getattr(fd, name) is factory for name, factory in factories.items())


@pytest.mark.parametrize(("model", "parameter_arguments"), MODELS)
def test_family_arguments_rebuild_model(model, parameter_arguments):
    rebuilt = load_factories()[model.family.name](**model.family.arguments, **parameter_arguments)
    assert rebuilt.family == model.family
    assert str(rebuilt) == str(model)


def test_finite_model_tabulates_family_at_other_parameters():
    model = fd.binomial(2, THETAS).tabulate_family(["1/3"])
    assert list(model.distribution("1/3")) == [F(4, 9), F(4, 9), F(1, 9)]
    assert fd.hypergeometric(5, 2).tabulate_family([1]) is None
