import finitedecision as fd
from finitedecision.arithmetic.formatting import format_label_text, format_large_count


def test_result_beyond_integer_string_limit_prints_and_verifies():
    problem = fd.Problem(fd.binomial(1500, ["1/1000", "1/2"]), fd.zero_one())
    bayes = fd.bayes_rules(problem, "uniform")
    assert bayes.risk.denominator > 10**4300 and not bayes.null_outcomes
    assert len(str(bayes)) + len(repr(problem)) + len(repr(fd.predictive(problem, [1, 0]))) < 9000
    assert fd.verify(bayes.certificate())


def test_count_has_separators_and_singleton_tuple_has_comma():
    assert format_large_count(2**60) == "1,152,921,504,606,846,976"
    assert format_label_text((0,)) == "(0,)"
