import pickle
from fractions import Fraction as F

import numpy as np
import pytest

import finitedecision as fd

DIAGNOSTIC_MODEL = fd.Model([[0.9, 0.1], [0.2, 0.8]], ["well", "ill"], ["-", "+"])
TREATMENT_PROBLEM = fd.Problem(DIAGNOSTIC_MODEL, [[0, 1], [10, 2]], ["wait", "treat"])
GRID = fd.grid(0, 1, 5)
BINOMIAL = fd.binomial(4, GRID)
SQUARED_PROBLEM = fd.Problem(BINOMIAL, fd.squared_error(), GRID)


def test_vector_supports_series_conversions_and_is_immutable():
    risk = fd.risk(
        TREATMENT_PROBLEM, lambda x: "treat" if x == "+" else {"wait": 0.5, "treat": 0.5}
    )
    assert (max(risk), sum(risk), list(risk.keys())) == (F(14, 5), F(67, 20), ["well", "ill"])
    assert np.asarray(risk).tolist() == risk.to_numpy().tolist() == [0.55, 2.8]
    assert (
        risk.to_numpy(object)[0]
        == risk.to_pandas()["well"]
        == dict(risk.items())["well"]
        == F(11, 20)
    )
    assert pickle.loads(pickle.dumps(risk)) == risk
    with pytest.raises(AttributeError):
        risk.exact = False
    with pytest.raises(ValueError, match="randomises"):
        TREATMENT_PROBLEM.rule([{"wait": 0.5, "treat": 0.5}, "treat"])("-")


def test_distribution_computes_moments_medians_and_credible_sets():
    distribution = fd.Distribution({3: "1/4", 0: "1/4", 1: "1/4", 2: "1/8", 7: "1/8"})
    assert (distribution.mean(), distribution.variance()) == (F(17, 8), F(73, 8) - F(17, 8) ** 2)
    assert distribution.medians() == (1, 2) and distribution.modes() == {0, 1, 3}
    assert distribution.credible_set("1/4") == {0, 1, 3} and distribution.credible_set(0.8) == {
        0,
        1,
        2,
        3,
        7,
    }


def test_vector_compares_by_value_and_has_series_reductions():
    risk = fd.risk(SQUARED_PROBLEM, GRID)
    expected = [t * (1 - t) / 4 for t in GRID]
    assert risk == pytest.approx([float(r) for r in expected]) and risk == np.array(expected)
    assert risk == list(map(str, expected)) and risk != ["x"] * 5 and risk != expected[:4]
    assert risk != {0: 0, "0": 0, 1: 0, "1": 0, "1.0": 0}
    assert risk == risk.to_pandas() and risk != risk.to_pandas() * 2
    assert risk.values == risk.values() == expected and risk.index == GRID
    assert risk.to_dict() == dict(zip(GRID, expected, strict=True))
    summaries = risk.max(), np.max(risk), risk.min(), np.sum(risk), risk.idxmax()
    assert summaries == (F(1, 16), F(1, 16), 0, F(5, 32), F(1, 2))
    assert set(map(type, summaries)) == {F}
    assert risk.index == pytest.approx([0, 0.25, 0.5, 0.75, 1 + 1e-9])
