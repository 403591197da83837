"""Named losses are loaded and saved through their registry."""

import math
import tomllib
from dataclasses import dataclass
from fractions import Fraction

import pytest

import finitedecision as fd
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.problem.losses.base import NamedLoss
from finitedecision.problem.losses.estimation import EstimationLoss
from tests.serialization.samples import get_loss_rows

POWER_CASE = """
model = { family = "binomial", n = 1, parameters = [0, "1/2"] }
loss = { kind = "power", actions = [0, 2], exponent = 3, weight = [1, 2] }
"""


@pytest.fixture
def power_loss(monkeypatch):
    monkeypatch.setitem(NamedLoss.registry, "power", None)  # The key is removed at teardown.

    @dataclass(frozen=True, eq=False)
    class PowerLoss(EstimationLoss):
        exponent: int

        kind, factory_name, title = "power", "power_loss", "power loss"

        def compute_penalties(self, errors):
            return Matrix(
                abs(errors.numerators) ** self.exponent, errors.denominators**self.exponent
            )

    return PowerLoss


@pytest.mark.parametrize("spelling", ["power", "power_loss", "power-loss"])
def test_round_trip_of_newly_registered_loss(power_loss, load_text, round_trip, tmp_path, spelling):
    problem = round_trip(load_text(POWER_CASE.replace("power", spelling))).problem
    assert type(problem.loss.definition) is power_loss
    assert get_loss_rows(problem) == [[0, 8], [Fraction(1, 4), Fraction(27, 4)]]
    saved_data = tomllib.loads((tmp_path / "saved.toml").read_text())
    assert saved_data["loss"] == tomllib.loads(POWER_CASE)["loss"]


def test_field_without_default_is_required(power_loss, load_text):
    with pytest.raises(fd.InputError, match=r"\[loss\] needs the key 'exponent'"):
        load_text(POWER_CASE.replace("exponent = 3,", ""))


def test_zero_one_loss_with_extra_action_is_saved_by_kind(round_trip):
    problem = round_trip(fd.Problem(fd.Model([[1], [1]]), fd.zero_one(), [1, math.pi])).problem
    assert problem.loss.definition.kind == "zero_one"
    assert get_loss_rows(problem) == [[1, 1], [0, 1]]


@pytest.mark.parametrize("exact", [None, True])
def test_round_trip_of_linex_loss(round_trip, tmp_path, exact):
    model = fd.binomial(1, [0, "1/2"], exact=exact)
    loss = fd.linex_loss("-3/2", target=lambda theta: 2 * theta, weight=3)
    problem = fd.Problem(model, loss, [0, 2])
    restored = round_trip(problem).problem
    expected = {"kind": "linex", "actions": [0, 2], "c": "-3/2", "target": [0, 1], "weight": [3, 3]}
    assert tomllib.loads((tmp_path / "saved.toml").read_text())["loss"] == expected
    assert (restored.exact, get_loss_rows(restored)) == (problem.exact, get_loss_rows(problem))
    assert get_loss_rows(restored)[0][1] == pytest.approx(3 * (math.exp(-3) + 3 - 1))
