"""The public function for hypothesis tests."""

from finitedecision.arithmetic.parsing import read_flag
from finitedecision.arithmetic.types import NumberLike
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.problem import Problem
from finitedecision.solvers.admissibility.rule_class import RuleClass, read_rule_class
from finitedecision.solvers.registry import Question
from finitedecision.solvers.testing.result import MostPowerfulTest
from finitedecision.solvers.testing.solver import find_most_powerful_test

_MOST_POWERFUL_TEST = Question("most_powerful_test", find_most_powerful_test)


def most_powerful_test(
    model: BaseModel | Problem,
    null: object,
    alternative: object,
    alpha: NumberLike,
    *,
    among: RuleClass = "all",
    unbiased: bool = False,
) -> MostPowerfulTest:
    """Find the test of level `alpha` that maximises the minimum power over `alternative`.

    Parameters
    ----------
    model : Model, family or Problem
        A model with finitely many outcomes. The loss of a problem is ignored.
    null, alternative : subset of Θ
        Two disjoint, nonempty sets: labels, a point, an `Interval`, a `Box`, a predicate of θ, or
        a list of these. A tuple that is itself a parameter denotes that one parameter. On a
        continuous Θ the comparisons of a predicate must be affine.
    alpha : number
        The level, between 0 and 1.
    among : {"all", "nonrandomized"}
        The class of tests.
    unbiased : bool
        Whether the power must be at least `alpha` on all of `alternative`.

    Returns
    -------
    MostPowerfulTest
        The test, with its power and size. Action 1 of its rule rejects. If `.is_ump` is true, it
        is uniformly most powerful in the class; if it is False, no test is.

    Raises
    ------
    InputError
        If a hypothesis is empty or has an unknown label, if the hypotheses overlap, if `alpha` is
        not between 0 and 1, or if no non-randomised test is unbiased and both are required.
    UnsupportedError
        If the model has infinitely many outcomes.

    Examples
    --------
    >>> import finitedecision as fd
    >>> test = fd.most_powerful_test(fd.binomial(2, ["1/2", "3/4"]), "1/2", "3/4", "1/8")
    >>> test.power, test.size, test.rule
    (Fraction(9, 32), Fraction(1, 8), Rule(0, 0, {0: 1/2, 1: 1/2}))
    >>> test = fd.most_powerful_test(fd.binomial(10), lambda t: t <= 0.5, lambda t: t > 0.5, 0.05)
    >>> test.is_ump, test.rejection[8]
    (True, Fraction(67, 75))
    """
    options = read_rule_class(among), read_flag(unbiased, "unbiased")
    return _MOST_POWERFUL_TEST.solve_for_model(model, null, alternative, alpha, *options)
