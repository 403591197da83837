import pickle
from fractions import Fraction as F

import pytest

import finitedecision as fd
from finitedecision.problem.spaces import ParameterSpace


@pytest.mark.parametrize(
    ("model", "members", "nonmembers"),
    [
        (fd.binomial(2, [0, "1/2"]), [0, 0.5, F(1, 2)], [1, "1/3", "a"]),
        (fd.Model([[1], [1]], ["a", "b"]), ["a"], [0]),
        (fd.binomial(2), [0, "1/3", 1], [-1, "3/2"]),
        (fd.poisson(), [0, 10**9], ["-1/2"]),
        (fd.normal_mean(), [-(10**9), 0], []),
        (fd.exponential_family([0, 1], [1, 1]), ["1e-30"], [0]),
        (fd.multinomial(1, categories=2), [(0, 1), ("1/3", "2/3")], [(1, 1), (1, 0, 0), 1]),
    ],
)
def test_space_contains_points_by_value(model, members, nonmembers):
    restored = pickle.loads(pickle.dumps(model))
    assert restored.parameters == model.parameters
    for space in (model.parameters, restored.parameters):
        assert isinstance(space, ParameterSpace)
        assert all(map(space.contains, members))
        assert not any(map(space.contains, nonmembers))


@pytest.mark.parametrize(
    "solve",
    [
        lambda points: fd.bayes_rules(fd.Problem(fd.binomial(1, points), fd.zero_one()), "uniform"),
        lambda points: fd.risk(fd.Problem(fd.no_data([0]), fd.squared_error(), points), [1]),
        lambda points: fd.risk(fd.Problem(fd.binomial(1, [0]), fd.squared_error()), points),
        lambda points: fd.risk(fd.Problem(fd.no_data(2), [points, [0, 0]]), [0]),
        lambda points: fd.risk(fd.Problem(fd.no_data(2), fd.quantile_loss(0.5, points)), [0]),
    ],
    ids=["parameters", "actions", "rule", "table row", "target"],
)
def test_grid_keeps_the_note_on_a_rounded_endpoint(solve):
    points = fd.grid(1 - 0.7, 1, 2)
    assert isinstance(points, list) and points == [F(3, 10), 1]
    assert repr(points) == repr([F(3, 10), F(1)])
    for copy in (points, pickle.loads(pickle.dumps(points))):
        assert "0.30000000000000004 as 3/10" in " ".join(str(solve(copy)).split())
    assert "rounded" not in str(solve(fd.grid(0.3, 1, 2)))
