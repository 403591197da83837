import pickle

import pytest

import finitedecision as fd
from finitedecision.containers.tables import Table
from tests.display.samples import (
    ParsedHtml,
    is_printable_text,
    make_markup_case,
)

GRID = fd.grid(0, 1, 5)
BINOMIAL = fd.binomial(4, GRID)
COIN_PROBLEM = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
CASE = make_markup_case()
PROBLEM, (PRIOR,), (ADMISSIBLE_RULE, OTHER_RULE, RANDOMIZED_RULE) = (
    CASE.problem,
    CASE.priors.values(),
    CASE.rules.values(),
)
PARAMETERS, OUTCOMES = PROBLEM.parameters, PROBLEM.outcomes
NO_DATA_MODEL = fd.no_data(PARAMETERS)
REAL_ACTION_PROBLEM = fd.Problem(PROBLEM, fd.absolute_error(target=[0, 1, 2]))
FACTORIES = {
    "case": lambda: CASE,
    "model": lambda: PROBLEM.model,
    "problem": lambda: PROBLEM,
    "real problem": lambda: REAL_ACTION_PROBLEM,
    "prior": lambda: PRIOR,
    "rule": lambda: RANDOMIZED_RULE,
    "check": lambda: fd.check(CASE),
    "claim": lambda: fd.check(CASE).claims[0],
    "predictive": lambda: fd.predictive(PROBLEM, PRIOR),
    "absolute_continuity": lambda: fd.absolute_continuity(PROBLEM, PRIOR),
    "equal_almost_surely": lambda: fd.equal_almost_surely(PROBLEM, ADMISSIBLE_RULE, OTHER_RULE),
    "risk": lambda: fd.risk(PROBLEM, ADMISSIBLE_RULE),
    "bayes_rules": lambda: fd.bayes_rules(PROBLEM, PRIOR),
    "real bayes_rules": lambda: fd.bayes_rules(REAL_ACTION_PROBLEM, PRIOR),
    "compare": lambda: fd.compare(PROBLEM, ADMISSIBLE_RULE, OTHER_RULE),
    "dominates": lambda: fd.dominates(PROBLEM, ADMISSIBLE_RULE, OTHER_RULE),
    "admissible": lambda: fd.admissibility(PROBLEM, ADMISSIBLE_RULE),
    "inadmissible": lambda: fd.admissibility(PROBLEM, RANDOMIZED_RULE),
    "minimax": lambda: fd.minimax(PROBLEM),
    "risk_table": lambda: fd.risk_table(PROBLEM, CASE.rules),
    "risk_set": lambda: fd.risk_set(PROBLEM),
    "supporting_priors": lambda: fd.supporting_priors(PROBLEM, ADMISSIBLE_RULE),
    "bayes_path": lambda: fd.bayes_path(PROBLEM, PRIOR, "uniform"),
    "most_powerful_test": lambda: fd.most_powerful_test(PROBLEM, *PARAMETERS[:2], "1/10"),
    "blackwell": lambda: fd.blackwell(PROBLEM, NO_DATA_MODEL),
    "not blackwell": lambda: fd.blackwell(NO_DATA_MODEL, PROBLEM),
    "deficiency": lambda: fd.deficiency(NO_DATA_MODEL, PROBLEM),
    "minimal_sufficient": lambda: fd.minimal_sufficient(PROBLEM),
    "is_sufficient": lambda: fd.is_sufficient(PROBLEM, OTHER_RULE),
    "is_complete": lambda: fd.is_complete(fd.iid(PROBLEM, 2)),
    "unbiased_estimators": lambda: fd.unbiased_estimators(REAL_ACTION_PROBLEM),
}


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x))])
def test_rules_vectors_and_models_are_immutable(copy):
    rule = copy(COIN_PROBLEM.rule([{0: 0.5, 1: 0.5}, 1]))
    arrays = (
        rule.action_indices,
        copy(fd.risk(COIN_PROBLEM, rule)).array,
        copy(BINOMIAL).matrix.numerators,
    )
    for target in rule.mixtures, rule.mixtures[0], *arrays:
        with pytest.raises((TypeError, ValueError)):
            target[0] = 7
    with pytest.raises(AttributeError):
        rule.outcomes.is_default = False


@pytest.mark.parametrize("name", FACTORIES)
def test_labels_are_escaped_in_every_displayable(name):
    displayable = FACTORIES[name]()
    assert is_printable_text(str(displayable)) and is_printable_text(repr(displayable))
    page = ParsedHtml(displayable._repr_html_())
    assert "<script>" in page.text and not page.find_tags("script") and is_printable_text(page.text)
    assert all(
        "mathjax_ignore" in tag["class"] for tag in page.find_tags("p") + page.find_tags("table")
    )
    blocks = (
        displayable.build_explanation()
        if hasattr(displayable, "build_explanation")
        else displayable.build_blocks()
    )
    for table in (block for block in blocks if isinstance(block, Table)):
        assert table.to_latex().isascii() and "$\\frac{$" not in table.to_latex()
        assert table.to_pandas().shape == (len(table.rows), len(table.columns))
