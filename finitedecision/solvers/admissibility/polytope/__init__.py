"""Admissibility on an interval, a box or a simplex, by facial reduction.

A competing rule is `rule` plus a perturbation z. If it is nowhere worse, the first-order change of
the risk h(θ)·z is nowhere positive. By Gordan's theorem, either some z makes it negative everywhere
and gives a dominating rule, or a prior makes `rule` Bayes and imposes linear equations on z. The
search repeats on the remaining subspace, until no perturbation changes the risk.
"""
