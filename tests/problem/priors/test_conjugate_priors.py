import pickle
from fractions import Fraction as F

import pytest
import sympy as sp
from scipy import stats

import finitedecision as fd

DISTRIBUTIONS = [
    (fd.Beta(2, 5), stats.beta(2, 5)),
    (fd.Beta(7.5, 1.25), stats.beta(7.5, 1.25)),
    (fd.Beta(300, 451), stats.beta(300, 451)),
    (fd.Gamma(2.5, rate=3), stats.gamma(2.5, scale=1 / 3)),
    (fd.Gamma(900, rate=7), stats.gamma(900, scale=1 / 7)),
    (fd.Normal(-1, variance=4), stats.norm(-1, 2)),
]


@pytest.mark.parametrize(("distribution", "reference"), DISTRIBUTIONS)
def test_summaries_match_scipy(distribution, reference):
    assert (distribution.mean(), distribution.variance()) == pytest.approx(
        (reference.mean(), reference.var())
    )
    assert abs(distribution.medians()[0] - reference.median()) <= 1e-12 * abs(reference.median())
    assert float(distribution.credible_interval("90%").low) == pytest.approx(
        reference.ppf(0.05), rel=1e-12
    )
    ((low, high),) = region = pickle.loads(pickle.dumps(distribution.credible_set("90%")))
    assert distribution.mode() in region
    assert float(high - low) == pytest.approx(float(high) - float(low))
    low, high = float(low), float(high)
    assert reference.cdf(high) - reference.cdf(low) == pytest.approx(0.9, rel=1e-10)
    assert distribution.density(low) == pytest.approx(reference.pdf(high), rel=1e-8)


def test_summaries_handle_boundary_shapes():
    assert fd.Beta(2.5, 2.5).median() == F(1, 2)
    assert fd.Beta("1/2", 1).median() == F(1, 4)
    assert str(fd.Beta(2, 1).median()) == "√2/2"
    assert str(fd.Beta(1, 2).credible_set("3/4")) == "[0, 1/2]"
    assert str(fd.Beta(1, 1).credible_set("1/2")) == str(fd.Beta(1, 1).modes()) == "[0, 1]"
    assert (fd.Beta(0.5, 0.5).modes(), fd.Beta(1, 0.5).modes()) == ((0, 1), (1,))
    (_, left), (right, _) = fd.Beta(0.3, 0.6).credible_set("1/2")
    reference, left, right = stats.beta(0.3, 0.6), float(left), float(right)
    assert (reference.cdf(left) + reference.sf(right), reference.pdf(left)) == pytest.approx(
        (0.5, reference.pdf(right))
    )
    low, high = fd.Gamma(1, rate=1).median().bounds("1e-50")
    assert sp.Rational(low) < sp.log(2) < sp.Rational(high)


def test_undecidable_quantile_equality_raises_unsupported_error():
    with pytest.raises(fd.UnsupportedError, match="bounds"):
        assert fd.Beta("1/2", "1/2").quantile("1/3") == F(1, 4)
