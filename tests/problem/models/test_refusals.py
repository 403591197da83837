"""Each refusal is true, and each remedy that it names works for that family."""

import re
from fractions import Fraction

import pytest

import finitedecision as fd

BETA, GAMMA, NORMAL = fd.Beta(2, 3), fd.Gamma(2, rate=1), fd.Normal(0, variance=1)
DIRICHLET, POINTS = fd.Dirichlet([1, 2]), {"1/4": "1/2", "3/4": "1/2"}
BINOMIAL, POISSON, NORMAL_MEAN = fd.binomial(2), fd.poisson(2), fd.normal_mean(2)
MULTINOMIAL, FAMILY = fd.multinomial(1, categories=2), fd.exponential_family([0, 1], [1, 2])
NATURAL = fd.conjugate_prior(FAMILY, 2, "1/2")
SQUARED, ABSOLUTE, KL = fd.squared_error(), fd.absolute_error(), fd.kl_loss()
LINE, ACTIONS = fd.linear_rule("1/2"), ["1/4", "3/4"]


def bind_question(question, model, loss, *arguments, actions=None):
    """Return a function without arguments that calls `question` on the problem."""
    return lambda: question(fd.Problem(model, loss, actions), *arguments)


def bind_family(question, *arguments, loss=SQUARED):
    """Bind `question` to an exponential family with finitely many thetas."""
    return bind_question(question, fd.exponential_family([0, 1], [1, 2], [1, 2]), loss, *arguments)


MEAN_ERROR, WEIGHTED = fd.squared_error(FAMILY.compute_mean), fd.absolute_error(weight=2)
RESTRICTED = fd.binomial(2, fd.Interval(0, "3/4"))

CASES = [
    (
        bind_question(fd.bayes_rules, RESTRICTED, KL, BETA),
        {
            "squared_error()": bind_question(fd.bayes_rules, RESTRICTED, SQUARED, BETA),
            "finitely many actions=[…] and a prior on finitely many points": bind_question(
                fd.bayes_rules, RESTRICTED, KL, POINTS, actions=ACTIONS
            ),
        },
    ),
    *(
        (
            bind_question(fd.bayes_rules, model, WEIGHTED, prior),
            {
                "kl_loss()": bind_question(fd.bayes_rules, model, KL, prior),
                "without a weight": bind_question(fd.bayes_rules, model, ABSOLUTE, prior),
            },
        )
        for model, prior in [(POISSON, GAMMA), (NORMAL_MEAN, NORMAL)]
    ),
    *(
        (
            bind_question(fd.risk, model, ABSOLUTE, LINE),
            {"squared_": bind_question(fd.risk, model, SQUARED, LINE)},
        )
        for model in (POISSON, NORMAL_MEAN)
    ),
    *(
        (
            bind_question(fd.bayes_rules, model, SQUARED, points),
            {f"{type(prior).__name__} prior": bind_question(fd.bayes_rules, model, SQUARED, prior)},
        )
        for model, points, prior in [
            (POISSON, POINTS, GAMMA),
            (NORMAL_MEAN, POINTS, NORMAL),
        ]
    ),
    *(
        (
            bind_question(question, FAMILY, SQUARED, [0, 1]),
            {"thetas": bind_family(question, [0, 1])},
        )
        for question in (fd.risk, fd.bias, fd.admissibility, fd.supporting_priors)
    ),
    *(
        (
            bind_question(question, FAMILY, SQUARED, NATURAL),
            {"target=model.compute_mean": bind_question(question, FAMILY, MEAN_ERROR, NATURAL)},
        )
        for question in (fd.bayes_rules, fd.value_of_information)
    ),
    (
        bind_question(fd.bayes_risk, FAMILY, WEIGHTED, NATURAL, [0, 1]),
        {"finitely many points": bind_question(fd.bayes_risk, FAMILY, WEIGHTED, POINTS, [0, 1])},
    ),
    (
        bind_question(fd.bayes_rules, BINOMIAL, KL, POINTS),
        {"actions=": bind_question(fd.bayes_rules, BINOMIAL, KL, POINTS, actions=ACTIONS)},
    ),
    (
        bind_question(fd.bayes_risk, FAMILY, fd.zero_one(), {1: 0.5, 2: 0.5}, [1, 2]),
        {"thetas": bind_family(fd.bayes_risk, "uniform", [1, 2], loss=fd.zero_one())},
    ),
    (
        bind_question(fd.value_of_information, RESTRICTED, KL, BETA),
        {
            "squared_error()": bind_question(fd.value_of_information, RESTRICTED, SQUARED, BETA),
            "finitely many points": bind_question(
                fd.value_of_information, RESTRICTED, KL, POINTS, actions=ACTIONS
            ),
        },
    ),
]


@pytest.mark.parametrize(("refused_call", "remedies"), CASES)
def test_each_named_remedy_works(refused_call, remedies):
    with pytest.raises(fd.UnsupportedError) as refusal:
        refused_call()
    message = str(refusal.value)
    assert not re.search("closed.form|irrational", message)
    for phrase, remedy in remedies.items():
        assert phrase in message
        result = remedy()
        assert isinstance(result, (Fraction, fd.ExactReal)) or (result.exact and str(result))
    if re.search("finitely many (thetas|points)", message.partition(": ")[2]):
        assert re.search("thetas|points|table", " ".join(remedies))
