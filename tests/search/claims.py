"""Claims for the search, and a problem as plain tuples."""

import finitedecision as fd


def are_bayes_rules_admissible(problem, prior):
    """Every Bayes rule is admissible."""
    return all(fd.admissibility(problem, rule) for rule in fd.bayes_rules(problem, prior))


def is_predictive_unique_rule_admissible(problem, prior):
    unique = fd.bayes_rules(problem, prior).unique_predictive
    return not unique or are_bayes_rules_admissible(problem, prior)


def is_unique_bayes_rule_admissible(problem, prior):
    return not fd.bayes_rules(problem, prior).unique or are_bayes_rules_admissible(problem, prior)


def get_shape(problem):
    return len(problem.parameters), len(problem.outcomes), len(problem.actions)


def get_rows(problem, prior):
    """Return the distribution, the losses and the prior probability of each parameter."""
    return tuple(
        (
            tuple(problem.model.distribution(theta)),
            tuple(problem.loss.get_entry(i, j) for j in range(len(problem.actions))),
            prior[theta],
        )
        for i, theta in enumerate(problem.parameters)
    )
