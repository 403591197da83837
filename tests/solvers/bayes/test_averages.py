import finitedecision as fd
from tests.oracles.finite import (
    compute_weighted_sum,
    generate_degenerate_problems,
    is_certified,
    is_dominating,
)


def test_posteriors_risks_and_comparisons_match_their_definitions():
    for small in generate_degenerate_problems(100, infinite=True):
        problem, prior = small.problem, small.draw_prior()
        marginal = [
            compute_weighted_sum(prior, column) for column in zip(*small.likelihood, strict=True)
        ]
        assert list(fd.predictive(problem, prior)) == marginal
        x = small.generator.choice(small.find_support(prior))
        posterior = [
            p * row[x] / marginal[x] for p, row in zip(prior, small.likelihood, strict=True)
        ]
        assert list(fd.posterior(problem, prior, x)) == posterior
        assert list(fd.posterior_predictive(problem, prior, x)) == [
            compute_weighted_sum(posterior, column)
            for column in zip(*small.likelihood, strict=True)
        ]
        table = fd.bayes_rules(problem, prior).posterior_risks()
        for a, losses in enumerate(zip(*small.loss, strict=True)):
            assert (
                fd.posterior_risk(problem, prior, x, a)
                == table.get_cell(x, a)
                == compute_weighted_sum(posterior, losses)
            )
        violations = {
            i: tuple(x for x in small.outcomes if row[x] and not marginal[x])
            for i, row in enumerate(small.likelihood)
        }
        continuity = fd.absolute_continuity(problem, prior)
        assert continuity.violations == {i: xs for i, xs in violations.items() if xs}
        assert bool(continuity) == (not any(violations.values()))
        a, b = small.draw_rule(), small.draw_rule()
        first, second = small.compute_risk(a), small.compute_risk(b)
        assert tuple(fd.risk(problem, a)) == first
        comparison = fd.compare(problem, a, b)
        assert list(comparison.better_at) == [i for i in small.parameters if first[i] < second[i]]
        assert list(comparison.worse_at) == [i for i in small.parameters if first[i] > second[i]]
        assert bool(fd.dominates(problem, a, b)) == is_dominating(first, second)
        assert is_certified(comparison)
