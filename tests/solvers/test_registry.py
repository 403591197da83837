"""A refusal that recommends a finite Θ names every other change that the call then requires."""

from itertools import product

import pytest

import finitedecision as fd

THETAS, SIMPLEX_POINTS = ["1/4", "3/4"], [("1/4", "3/4"), ("1/2", "1/2")]
FAMILY, SIMPLEX = fd.exponential_family([0, 1], [1, 2]), fd.multinomial(1, categories=2)
TOSS = fd.garble(fd.binomial(1), [[1, 0], [0.5, 0.5]])
MODELS = {
    "binomial": (fd.binomial(1), fd.Beta(1, 1), lambda exact: fd.binomial(1, THETAS, exact=exact)),
    "exponential_family": (
        FAMILY,
        fd.conjugate_prior(FAMILY, 2, "1/2"),
        lambda exact: fd.exponential_family([0, 1], [1, 2], THETAS, exact=exact),
    ),
}
LOSSES = [fd.squared_error(), fd.absolute_error(lambda t: 2 * t), fd.kl_loss(), fd.zero_one()]
QUESTIONS = {
    "admissibility": lambda problem, prior, rules: fd.admissibility(problem, THETAS),
    "minimax": lambda problem, prior, rules: fd.minimax(problem),
    "gamma_minimax": lambda problem, prior, rules: fd.minimax(problem, priors=[prior]),
    "improve": lambda problem, prior, rules: fd.improve(problem, THETAS),
    "supporting_priors": lambda problem, prior, rules: fd.supporting_priors(problem, THETAS),
    "bayes_rules": lambda problem, prior, rules: fd.bayes_rules(problem, prior),
    "bayes_path": lambda problem, prior, rules: fd.bayes_path(problem, prior, prior),
    "risk_set": lambda problem, prior, rules: fd.risk_set(problem),
    "risk_table": lambda problem, prior, rules: fd.risk_table(problem, rules),
    "dominance_graph": lambda problem, prior, rules: fd.dominance_graph(problem, rules),
}


def get_refusal(function, *arguments):
    with pytest.raises(fd.UnsupportedError) as refusal:
        function(*arguments)
    return str(refusal.value)


@pytest.mark.parametrize("name", QUESTIONS)
def test_call_succeeds_after_the_named_changes(name):
    question, remedy_count = QUESTIONS[name], 0
    for (model, prior, make_finite_model), loss in product(MODELS.values(), LOSSES):
        try:
            question(fd.Problem(model, loss), prior, None)
            continue
        except fd.UnsupportedError as error:
            message = str(error)
        if "finitely many thetas" in message:
            finite_model = make_finite_model(False if "exact=False" in message else None)
            actions = THETAS if "finitely many actions" in message else None
            question(
                fd.Problem(finite_model, loss, actions),
                "uniform" if "each prior as weights" in message else prior,
                [THETAS] if "list of rules" in message else None,
            )
            remedy_count += 1
    # bayes_rules() needs no finite Θ for squared error or KL loss under a conjugate prior.
    assert remedy_count >= len(LOSSES) - 2 * (name == "bayes_rules")


@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.parametrize(
    ("model", "thetas", "loss", "actions"),
    [
        (SIMPLEX, SIMPLEX_POINTS, fd.squared_error(), None),
        (TOSS, THETAS, fd.absolute_error(), fd.Interval(0, 1)),
        (TOSS, THETAS, lambda t, a: (t - a) ** 4, fd.Interval(0, 1)),
    ],
)
def test_remedies_cover_vector_targets_and_interval_actions(name, model, thetas, loss, actions):
    def ask(model, actions, prior, rules):
        question = {
            "admissibility": lambda problem: fd.admissibility(problem, thetas),
            "improve": lambda problem: fd.improve(problem, thetas),
            "supporting_priors": lambda problem: fd.supporting_priors(problem, thetas),
        }.get(name, lambda problem: QUESTIONS[name](problem, prior, rules))
        question(fd.Problem(model, loss, actions))

    try:
        ask(model, actions, "uniform", None)
    except fd.UnsupportedError as error:
        if model.finite_remedy in str(error):
            actions = thetas if "finitely many actions" in str(error) else actions
            rules = [thetas] if "list of rules" in str(error) else None
            ask(model.restrict_to_points(thetas), actions, "uniform", rules)


def test_refusal_names_no_change_that_the_call_already_has():
    problem = fd.Problem(FAMILY, fd.squared_error())
    assert get_refusal(fd.risk_table, problem, [THETAS]).endswith("thetas to exponential_family()")


def test_finite_problem_is_told_to_list_its_actions():
    problem = fd.Problem(fd.multinomial(1, SIMPLEX_POINTS), fd.squared_error())
    assert get_refusal(fd.risk_set, problem).endswith(": give the problem finitely many actions")


@pytest.mark.parametrize("loss", [LOSSES[1], LOSSES[3]])
def test_exponential_family_refusal_recommends_no_posterior_mean(loss):
    prior = MODELS["exponential_family"][1]
    assert "posterior" not in get_refusal(fd.bayes_rules, fd.Problem(FAMILY, loss), prior)


@pytest.mark.parametrize("options", [{"target": lambda t: 2 * t}, {"weight": lambda t: t}])
def test_refusal_recommends_omitting_the_target_or_weight(options):
    problem = fd.Problem(fd.poisson(), fd.absolute_error(**options))
    message = get_refusal(fd.bayes_rules, problem, fd.Gamma(1, rate=1))
    assert "without a weight and without a target" in message and "posterior" not in message
