import enum
import math
import pickle
from collections import namedtuple
from fractions import Fraction as F

import numpy as np

import finitedecision as fd


def test_numeric_labels_are_looked_up_by_value():
    model = fd.Model([[1, 0], [0, 1], ["1/2", "1/2"]], (2, 0, 1), ["01", "1/2"])
    distribution = fd.predictive(model, {0: 1})
    assert (
        distribution[0.5] == distribution["0.5"] == distribution[F(1, 2)] == 1
        and distribution["01"] == 0
        and 1 not in distribution
    )


def test_function_receives_original_labels_and_parsed_numeric_text():
    point, level = namedtuple("point", "mu s"), enum.IntEnum("level", "low high")
    model = fd.Model(np.eye(2), [point(0, 1), point(3, 2)], list(level))
    problem = fd.Problem(model, fd.squared_error(lambda t: t.mu))
    assert fd.risk(problem, lambda x: len(x.name)) == {(0, 1): 9, (3, 2): 1}
    assert model.outcomes[0] is level.low and model.distribution((0, 1))["1"] == 1
    texts = fd.Model(np.eye(2), ["0", "1/2"], ["1", "2"])
    problem = fd.Problem(texts, lambda t, a: (t - a) ** 2, ["1/2", 1])
    assert fd.risk(problem, lambda x: x / 2) == [F(1, 4), F(1, 4)]
    assert list(problem.parameters) == ["0", "1/2"]


def test_force_exact_propagates_to_posterior_mean():
    model = pickle.loads(pickle.dumps(fd.binomial(1, [0, math.pi / 10], exact=True)))
    mean = fd.posterior(model, "uniform", 1).mean()
    assert type(mean) is F and mean == F(math.pi / 10)
    assert fd.exponential_family([0, 1], [1, 1], exact=True).force_exact
