from fractions import Fraction as F
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text

import finitedecision as fd
from finitedecision.display.plots.sampling import evaluate_function
from finitedecision.solvers.risk.functions import build_risk_function

ARMS = fd.product(fd.binomial(1), fd.binomial(2), shared_parameter=False)
TRIAL = fd.Problem(ARMS, utility=lambda theta, arm: theta[arm], actions=[0, 1])
THRESHOLD = fd.Problem(fd.binomial(3), lambda t, a: int(a != (t > 0.5)), [0, 1])


def get_line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


@pytest.mark.parametrize("regret", [False, True])
def test_jump_breaks_the_curve(regret):
    ax = fd.plot_risks(THRESHOLD, {"strict": [0, 0, 0, 1]}, regret=regret)
    curve, open_end, closed_end = ax.lines
    xs, ys = curve.get_data()
    assert xs[np.isnan(ys)].tolist() == [0.5]
    assert open_end.get_xydata().tolist() == [[0.5, pytest.approx(7 / 8)]]
    assert closed_end.get_xydata().tolist() == [[0.5, pytest.approx(1 / 8)]]
    assert open_end.get_markerfacecolor() == "white" != closed_end.get_markerfacecolor()


def test_minimax_plot_marks_the_prior():
    problem = fd.Problem(fd.binomial(1, fd.Interval(0, "9/25")), fd.squared_error())
    ax = fd.plot_minimax(fd.minimax(problem))
    assert get_line(ax, "least favourable prior").get_xdata().tolist() == [0, 0.36]
    assert get_line(ax, "minimax rule").get_ydata().max() == pytest.approx(16 / 625)


def test_sampled_regret_matches_its_formula():
    function = build_risk_function(TRIAL, TRIAL.rule(lambda x: 1 - x[0]), regret=True, exact=False)
    points = np.random.default_rng(0).random((20, 2))
    s, t = points.T
    assert evaluate_function(function, points) == pytest.approx(np.fmax(s, t) - s * s - (1 - s) * t)


def test_heat_maps_share_one_scale():
    problem = fd.Problem(fd.multinomial(2, categories=3), fd.squared_error())
    rules = {"mle": lambda x: tuple(F(c, 2) for c in x), "corner": lambda _: (1, 0, 0)}
    panels = fd.plot_risks(problem, rules).figure.axes
    (colour_bar,) = panels[-1].child_axes
    assert [ax.get_title() for ax in panels] == list(rules)
    assert [ax.collections[0].zmax for ax in panels] == pytest.approx([1 / 3, 2], rel=1e-3)
    assert colour_bar.get_ylim()[1] >= 2
    with pytest.raises(fd.UnsupportedError, match="two dimensions"):
        cube = fd.Problem(fd.multinomial(1, categories=4), fd.squared_error())
        fd.plot_risks(cube, [lambda x: x])


def test_posterior_plot_labels_point_masses():
    prior = fd.Mixture([("1/2", {"1/2": 1}), ("1/2", "uniform")])
    ax = fd.plot_posterior(fd.binomial(5), prior, 3)
    assert {text.get_text() for text in ax.texts} == {"mass 1/2", "mass 15/23"}


def test_posterior_plot_draws_marginals_on_a_box():
    ax = fd.plot_posterior(ARMS, "uniform", (1, 0))
    xs, ys = get_line(ax, "θ₀, posterior").get_data()
    assert ys == pytest.approx(2 * xs)


def test_power_plot_draws_the_power_function():
    test = fd.most_powerful_test(fd.binomial(3), fd.Interval(0, "1/2"), "3/4", "1/8")
    xs, ys = get_line(fd.plot_power(test), "the test").get_data()
    assert ys == pytest.approx(xs**3, abs=1e-8)
    with pytest.raises(fd.InputError, match="most_powerful_test"):
        fd.plot_power(THRESHOLD)


def test_coverage_plot_reaches_the_infimum():
    coverage = fd.compute_coverage(fd.binomial(2), [(0, 0.5), (0.25, 0.75), (0.5, 1)])
    assert np.nanmin(get_line(fd.plot_coverage(coverage), "coverage").get_ydata()) == 9 / 16


def assert_labels_are_clear(ax):
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    markers = [line.get_xydata() for line in ax.lines if line.get_marker() != "None"]
    centres = ax.transData.transform(np.vstack(markers))
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert not any(box.padded(3).count_contains(centres) for box in boxes)


def test_crossing_labels_are_clear():
    rules = [lambda x, a=a: (x + a) / (4 + 2 * a) for a in (F(0), F(1, 2), F(1))]
    ax = fd.plot_risks(fd.Problem(fd.binomial(4), fd.squared_error()), rules)
    assert len(ax.texts) == 6
    assert_labels_are_clear(ax)


def test_risk_set_labels_named_rules():
    problem = fd.Problem(fd.binomial(1, ["1/4", "3/4"]), [[0, 1], [1, 0]])
    ax = fd.plot_risk_set(problem, rules={"follow": [0, 1], "defy": [1, 0]})
    positions = {text.get_text(): text.xy for text in ax.texts}
    assert (positions["follow"], positions["defy"]) == ((0.25, 0.25), (0.75, 0.75))
    assert_labels_are_clear(ax)


@pytest.mark.parametrize(
    ("target", "actions", "expected"),
    [(None, fd.Interval(0, "1/2"), [0, 1]), (lambda t: (t, 1 - t), None, [0, 2])],
)
def test_risk_set_of_bounded_or_vector_actions(target, actions, expected):
    problem = fd.Problem(fd.no_data([0, 1]), fd.squared_error(target), actions)
    assert (
        get_line(fd.plot_risk_set(problem), "admissible boundary").get_xydata()[0].tolist()
        == expected
    )
