from fractions import Fraction as F

import finitedecision as fd


def test_interval_unpacks_and_equals_its_endpoint_pair():
    problem = fd.Problem(fd.no_data([0, 0.5]), fd.absolute_error())
    low, high = interval = fd.bayes_rules(problem, "uniform").optimal_actions(0)
    assert interval == (low, high) == (0, F(1, 2)) and repr(interval) == "Interval(0, 1/2)"


def test_region_equality_ignores_mode_and_subclass():
    region = fd.Region.from_endpoints(F(0), F(1))
    assert region == region.copy_with_mode(False) == fd.binomial(2).parameters
    assert hash(region) == hash(fd.binomial(2).parameters)
    assert region != fd.Region.from_endpoints(F(0), F(1), includes_low=False)
