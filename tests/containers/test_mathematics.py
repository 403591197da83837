"""Formulas in LaTeX and notebooks, and the option for mathematics in labels."""

import pytest

import finitedecision as fd
from finitedecision.containers.markup import escape_latex
from finitedecision.containers.mathematics import escape_mathtext, typeset_latex
from finitedecision.display.report import Report
from tests.display.samples import load_example_case

COIN = fd.Problem(fd.binomial(4), fd.squared_error())


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("It is -3/4.", r"It is $-\frac{3}{4}$."),
        ("1/2 − 2√5/3", r"$\frac{1}{2} - \frac{2\sqrt{5}}{3}$"),
        ("1/9 θ₁¹² + x̄", r"$\frac{1}{9} \theta_{1}^{12} + \bar{x}$"),
        ("(1 + θ)/(2 − θ)", r"$\frac{1 + \theta}{2 - \theta}$"),
        ("1/(4(1 + √10)²)", r"$\frac{1}{4(1 + \sqrt{10})^{2}}$"),
        ("{0} ∪ [1/2, ∞)", r"$\{0\} \cup [\frac{1}{2}, \infty)$"),
        ("a Beta(1/2, 1) prior", r"a $\mathrm{Beta}(\frac{1}{2}, 1)$ prior"),
        ("P_θ₀", r"${P_\theta}_{0}$"),
        ("P_θ ≪ P_π", r"$P_\theta \ll P_\pi$"),
        ("3/8 log 3 ≈4.1e-07", r"$\frac{3}{8} \log 3 \approx 4.1 \times 10^{-7}$"),
    ],
)
def test_formulas_are_typeset(text, latex):
    assert typeset_latex(text) == latex


@pytest.mark.parametrize(
    "text", ["1/2/2020", "covid-19", "(n/a)", "a/b.csv", "“1/2 dose”", "$x^2$", "12 rules", "3/4in"]
)
def test_other_text_is_only_escaped(text):
    assert typeset_latex(text) == escape_latex(text)


def test_table_typesets_numbers_but_not_labels():
    table = fd.Model([["1/3", "2/3"]], ["1/2 dose"], ["24/7 care", "none"])
    assert r"& 24/7 care & none" in table.to_latex()
    assert r"1/2 dose & $\frac{1}{3}$ & $\frac{2}{3}$" in table.to_latex()
    assert r"\(\frac{1}{3}\)</span>" in table._repr_html_() and ">1/2 dose<" in table._repr_html_()


def test_values_and_results_without_table_have_latex():
    region = fd.compare(COIN, lambda x: (x + 1) / 6, lambda x: x / 4).better_at
    assert region.low._repr_latex_() == r"$\frac{1}{2} - \frac{\sqrt{5}}{6}$"
    assert (
        region.to_latex() == rf"$({region.low.to_latex()[1:-1]}, {region.high.to_latex()[1:-1]})$"
    )
    assert fd.Beta("1/2", 2).to_latex() == r"$\mathrm{Beta}(\frac{1}{2}, 2)$"
    assert fd.Polynomial([1] * 12).to_latex().count(r"\theta") == 11
    assert r"\frac{1}{4} \theta^{2}" in fd.risk(COIN, lambda x: x / 4)._repr_latex_()


def test_user_mathematics_is_typeset_only_while_enabled():
    model = fd.no_data([r"$\mu_0 \le 1$ & more"])
    with fd.set_math_labels():
        assert r"$\mu_0 \le 1$ {\&} more" in model.to_latex()
        assert r"\(\mu_0 \le 1\)" in model._repr_html_()
        assert escape_mathtext(r"$a \le b$ for $5") == r"$a \leq b$ for \$5"
    assert r"\mu" not in model.to_latex() and r"\(\mu" not in model._repr_html_()


@pytest.mark.parametrize(
    "text", [r"$\input{a}$", "$^^5cinput a$", "$a}$", "${a$", "$a_$", "$a%$", "$5 or $10", "$a\\$"]
)
def test_unsafe_or_malformed_mathematics_stays_text(text):
    with fd.set_math_labels():
        assert typeset_latex(text, is_label=True) == escape_latex(text)


def test_report_has_each_figure_inline():
    report = Report(load_example_case())
    assert report.latex().count(r"\begin{picture}") == 4
