import io
import itertools
import math
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

import finitedecision as fd
from finitedecision.display.plots.risk_polygon import compute_risk_polygon
from tests.display.samples import (
    load_example_case,
    make_markup_case,
    make_random_problem,
    make_screening_problem,
)

CONTINUOUS_PROBLEM = fd.Problem(fd.binomial(4), fd.squared_error())


def find_line(ax, prefix):
    (match,) = (line for line in ax.lines if line.get_label().startswith(prefix))
    return match


def get_line_points(ax, prefix):
    return np.array(find_line(ax, prefix).get_xydata())


def make_plot_functions(problem, prior, rules):
    return [
        lambda ax: fd.plot_risks(problem, rules, ax=ax),
        lambda ax: fd.plot_risk_set(problem, prior, ax=ax, rules=rules),
        lambda ax: fd.plot_bayes_risk(problem, ax=ax),
        lambda ax: fd.plot_posterior(problem, prior, problem.outcomes[0], ax=ax),
        lambda ax: fd.plot_dominance(fd.dominance_graph(problem, rules), ax=ax),
    ]


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("plot_index", range(5))
def test_plot_escapes_labels_and_uses_given_axes(plot_index):
    case = make_markup_case()
    figure, ax = plt.subplots()
    assert (
        make_plot_functions(case.problem, *case.priors.values(), case.rules)[plot_index](ax) is ax
    )
    figure.savefig(io.BytesIO(), dpi=30)  # Matplotlib would raise here at "$\\frac{$".
    texts = [text.get_text() for text in figure.findobj(plt.Text)]
    assert all(text.replace("\n", "").isprintable() for text in texts)
    assert ax.get_xlabel() and ax.get_ylabel()


@pytest.mark.parametrize("plot_index", range(5))
def test_missing_matplotlib_error_names_the_extra(plot_index, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(fd.FiniteDecisionError, match=r"finitedecision\[plot\]"):
        make_plot_functions(make_screening_problem(), "uniform", [["wait"] * 3])[plot_index](None)


@pytest.mark.parametrize(
    "problem",
    [
        fd.Problem(fd.binomial(2, [0.2, 0.6], exact=False), fd.zero_one()),
        fd.Problem(fd.binomial(2, [0, 0.6]), fd.kl_loss()),
        fd.Problem(fd.binomial(2, [0.2, 0.6]), fd.squared_error()),
        fd.Problem(fd.binomial(2, [0.2, 0.4, 0.6]), fd.absolute_error()),
        fd.Problem(fd.binomial(2, [0.2, 0.6]), [[0, 0], [0, 0]], [0.2, 0.6]),
    ],
)
def test_all_plots_support_each_finite_loss(problem):
    for plot in make_plot_functions(problem, "uniform", [[0.6] * 3, [problem.parameters[0]] * 3]):
        ax = plot(None)
        assert ax.lines or ax.patches or ax.texts


def test_risk_polygon_support_function_matches_brute_force():
    directions = np.array([(math.cos(t), math.sin(t)) for t in np.linspace(0, 2 * math.pi, 97)])
    for seed in range(60):
        _, rows, loss = make_random_problem(seed, 2, 4, 3, (0, 1, 2, 3, 5, math.inf))
        probabilities, losses = np.array(rows, float), np.array(loss, float)
        rules = itertools.product(range(3), repeat=4)
        risks = np.array(
            [(probabilities * np.where(probabilities > 0, losses[:, r], 0)).sum(1) for r in rules]
        )
        risks, polygon = (
            risks[np.isfinite(risks).all(axis=1)],
            compute_risk_polygon(probabilities.T, losses.T),
        )
        assert (polygon is None) == (not len(risks))
        if polygon is not None:
            vertices, frontier = polygon
            assert np.allclose((vertices @ directions.T).min(0), (risks @ directions.T).min(0))
            nonnegative_directions = directions[:25]
            assert np.allclose(
                (frontier @ nonnegative_directions.T).min(0),
                (risks @ nonnegative_directions.T).min(0),
            )
            assert (np.diff(frontier, axis=0) * (1, -1) > 1e-9).all()


def test_risk_set_shows_boundary_bayes_line_and_minimax_point():
    ax = fd.plot_risk_set(make_screening_problem(), ["3/4", "1/4"])
    assert np.allclose(get_line_points(ax, "admissible"), [(0, 3), (0.2, 1.2), (0.6, 0.3), (2, 0)])
    assert np.allclose(get_line_points(ax, "minimax"), 33 / 65)
    bayes = find_line(ax, "Bayes line")
    assert np.isclose(np.dot(bayes.get_xy1(), (0.75, 0.25)), 0.45) and bayes.get_slope() == -3


def test_singleton_risk_set_has_bayes_line():
    problem = fd.Problem(fd.Model([["1/3", "2/3"], ["1/7", "6/7"]]), [[3], [1]])
    ax = fd.plot_risk_set(problem, [1, 0])
    ax.figure.savefig(io.BytesIO(), dpi=30)
    assert find_line(ax, "Bayes line").get_slope() == math.inf


def test_parameters_argument_selects_axes():
    case = load_example_case()
    ax = fd.plot_risk_set(case.problem, parameters=["3/4", 0.5], rules=case.rules)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Risk at θ = 3/4", "Risk at θ = 1/2")
    assert np.allclose(get_line_points(ax, "proportion"), [(3 / 64, 1 / 16)])  # θ(1 − θ)/4
    assert (
        fd.plot_risk_set(CONTINUOUS_PROBLEM, parameters=[0.25, 0.75])
        .get_title()
        .startswith("If Θ were")
    )


def test_crossings_are_exact_and_exclude_tangencies():
    ax = fd.plot_risks(
        CONTINUOUS_PROBLEM, {"mean": lambda x: x / 4, "shrunk": lambda x: (x + 1) / 6}
    )
    # θ(1 − θ)/4 = 1/36
    expected = [(0.5 + sign * math.sqrt(5) / 6, 1 / 36) for sign in (-1, 1)]
    assert np.allclose(get_line_points(ax, "crossing"), expected)
    problem = fd.Problem(fd.binomial(3), fd.squared_error())
    ax = fd.plot_risks(problem, [[0, "2/3", "1/3", 1], [0, "1/3", "2/3", 1]])
    assert "crossing" not in ax.get_legend_handles_labels()[1]


def test_finite_crossing_requires_tie_at_parameter():
    problem = fd.Problem(fd.no_data(3), [[0, 2, 3], [1, 1, 0], [2, 0, 0]])
    assert get_line_points(fd.plot_risks(problem, [[0], [1]]), "crossing").tolist() == [[1, 1]]
    assert "crossing" not in fd.plot_risks(problem, [[0], [2]]).get_legend_handles_labels()[1]


def test_infinite_risk_has_separate_tick():
    ax = fd.plot_risks(fd.Problem(fd.no_data(2), [[1], ["inf"]]), [[0]])
    assert ax.get_yticklabels()[-1].get_text() == "∞"
    assert ax.lines[-1].get_xydata().tolist() == [[1, ax.get_yticks()[-1]]]


def test_many_rules_share_one_legend_entry():
    case = load_example_case()
    bayes = fd.bayes_rules(case.problem, case.priors["ends"])
    assert fd.plot_risks(case.problem, bayes).get_legend_handles_labels()[1] == ["125 rules"]
    ax = fd.plot_dominance(fd.dominance_graph(case.problem, bayes))
    assert len(get_line_points(ax, "12 undominated")) == 12


def test_bayes_risk_is_lower_envelope_with_maximum_at_least_favourable_prior():
    ax = fd.plot_bayes_risk(make_screening_problem())
    t, risk = get_line_points(ax, "least Bayes risk").T
    vertices = np.array([(0, 3), (0.2, 1.2), (0.6, 0.3), (2, 0)])
    assert np.allclose(risk, (vertices @ [1 - t, t]).min(axis=0))
    assert np.allclose(get_line_points(ax, "least favourable"), [(4 / 13, 33 / 65)])
    assert np.allclose(
        get_line_points(fd.plot_bayes_risk(CONTINUOUS_PROBLEM), "least favourable"), [(1, 1 / 36)]
    )


def test_posterior_plot_matches_closed_forms():
    bars = fd.plot_posterior(make_screening_problem(), "uniform", "dark").patches
    assert np.allclose([bar.get_height() for bar in bars], [1 / 2, 1 / 2, 1 / 7, 6 / 7])
    theta, density = get_line_points(
        fd.plot_posterior(CONTINUOUS_PROBLEM, "uniform", 3), "posterior"
    ).T
    assert np.allclose(density, 20 * theta**3 * (1 - theta))
    ax = fd.plot_posterior(fd.multinomial(2, categories=3), "uniform", (2, 0, 0))
    theta, density = get_line_points(ax, "coordinate 1, posterior").T
    assert np.allclose(density, 12 * theta**2 * (1 - theta))
    ax = fd.plot_posterior(fd.normal_mean(1), fd.Normal(0, variance=1), 2)
    theta, density = get_line_points(ax, "posterior").T
    assert np.allclose(density, np.exp(-((theta - 1) ** 2)) / math.sqrt(math.pi))


def test_dominating_rule_is_drawn_above_dominated_rule():
    ax = fd.plot_dominance(
        fd.dominance_graph(
            make_screening_problem(),
            {"good": ["wait", "wait", "treat"], "bad": ["treat", "wait", "wait"]},
        )
    )
    y_by_label = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert y_by_label["good"] > y_by_label["bad"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fd.plot_risks(make_screening_problem(), []), "at least one rule"),
        (lambda: fd.plot_risks(make_screening_problem().model, [[0]]), "needs a Problem"),
        (lambda: fd.plot_risk_set(make_screening_problem(), parameters=["well"]), "two axes"),
        (
            lambda: fd.plot_risk_set(make_screening_problem(), parameters=["well", "il"]),
            "nearest is 'ill'",
        ),
        (lambda: fd.plot_risk_set(CONTINUOUS_PROBLEM), "choose two"),
        (lambda: fd.plot_dominance(make_screening_problem()), "dominance_graph"),
    ],
)
def test_invalid_input_raises_before_creating_figure(call, message):
    with pytest.raises(fd.FiniteDecisionError, match=message):
        call()
    assert not plt.get_fignums()


@pytest.mark.parametrize(
    "pattern", ["give the patient {} doses of the usual drug", "a_long_start_{}_and_a_long_ending"]
)
def test_long_actions_give_distinct_rule_labels(pattern):
    problem = fd.Problem(
        make_screening_problem().model, [[0, 2], [3, 0]], map(pattern.format, range(2))
    )
    ax = fd.plot_dominance(fd.dominance_graph(problem))
    assert len({text.get_text() for text in ax.texts} - {""}) == 8


def test_rules_differing_only_in_the_middle_have_distinct_labels():
    problem = fd.Problem(fd.binomial(60, ["1/3", "2/3"]), [[0, 1], [1, 0]])
    ax = fd.plot_risks(problem, [[0] * k + [1] * (61 - k) for k in (29, 30)])
    assert len(set(ax.get_legend_handles_labels()[1])) == 2


def test_minimax_contour_does_not_extend_axis_limits():
    problem = fd.Problem(make_screening_problem().model, [[0, 1], [1000, 20]])
    assert fd.plot_risk_set(problem).get_xlim()[1] < 1.1


def test_risk_axis_includes_zero():
    assert fd.plot_risks(make_screening_problem(), [["treat", "wait", "treat"]]).get_ylim()[0] <= 0
