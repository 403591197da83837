"""Public functions on predictive and posterior distributions, and on null sets."""

from collections.abc import Mapping
from typing import Any, Literal, overload

from finitedecision.arithmetic.types import NumberLike, VectorLike
from finitedecision.containers.base import Result
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.conjugate import ConjugateModel
from finitedecision.problem.models.continuous import ContinuousModel, FiniteOutcomeModel
from finitedecision.problem.models.families.normal_mean import NormalMean
from finitedecision.problem.models.families.poisson import NegativeBinomial, Poisson
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.conjugate_priors import Normal
from finitedecision.problem.priors.densities import ContinuousPrior, MismatchError
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import Problem, get_model
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.posterior import continuous, finite, null_sets
from finitedecision.solvers.posterior.result import AbsoluteContinuity, Agreement
from finitedecision.solvers.registry import Question

type _Subject[M: BaseModel] = M | Problem[M]
type _PointWeights = Mapping[Any, object] | Distribution

_PREDICTIVE = Question[Result](
    "predictive", finite.compute_predictive, continuous.compute_predictive
)
_POSTERIOR = Question[Prior]("posterior", finite.compute_posterior, continuous.compute_posterior)
_POSTERIOR_PREDICTIVE = Question[Result](
    "posterior_predictive",
    finite.compute_posterior_predictive,
    continuous.compute_posterior_predictive,
)
_ABSOLUTE_CONTINUITY = Question(
    "absolute_continuity",
    null_sets.find_finite_violations,
    null_sets.find_continuous_violations,
    null_sets.find_sample_mean_violations,
)
_EQUAL_ALMOST_SURELY = Question(
    "equal_almost_surely", null_sets.compare_tabular_rules, null_sets.compare_linear_rules
)


@overload
def predictive(model: _Subject[Model | FiniteOutcomeModel], prior: PriorLike) -> Distribution: ...
@overload
def predictive(model: _Subject[Poisson], prior: PriorLike) -> NegativeBinomial: ...
@overload
def predictive(model: _Subject[NormalMean], prior: PriorLike) -> Normal: ...
@overload
def predictive(
    model: _Subject[BaseModel], prior: PriorLike
) -> Distribution | NegativeBinomial | Normal: ...
def predictive(model: _Subject[BaseModel], prior: PriorLike) -> Result:
    """Return the prior predictive distribution P_π: that of the data when θ is drawn from `prior`.

    Parameters
    ----------
    model : model or Problem
        The distribution of the data.
    prior : prior
        Weights by parameter, "uniform", a conjugate prior, which is restricted to Θ, a tuple of
        independent priors on a product space, a `Mixture`, or a posterior.

    Returns
    -------
    Distribution, NegativeBinomial or Normal
        A `NegativeBinomial` for `poisson`, and a `Normal` for `normal_mean`.

    Raises
    ------
    InputError
        If `prior` is not a proper prior on the parameters of `model`.
    UnsupportedError
        If the family does not support this kind of prior.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.predictive(fd.binomial(2, [0, "1/2", 1]), {0: "1/2", 1: "1/2"})
    Distribution({0: 1/2, 1: 0, 2: 1/2})
    """
    return _PREDICTIVE.solve_for_model(model, prior)


@overload
def posterior(model: _Subject[Model], prior: VectorLike, x: object) -> Distribution: ...
@overload
def posterior[P: ContinuousPrior](
    model: _Subject[ConjugateModel[P]], prior: ContinuousPrior | Literal["uniform"], x: object
) -> P: ...
@overload
def posterior[P: ContinuousPrior](model: _Subject[BaseModel], prior: P, x: object) -> P: ...
@overload
def posterior(model: _Subject[BaseModel], prior: _PointWeights, x: object) -> Distribution: ...
@overload
def posterior(model: _Subject[BaseModel], prior: PriorLike, x: object) -> Prior: ...
def posterior(model: _Subject[BaseModel], prior: PriorLike, x: object) -> Prior:
    """Return the posterior distribution π(· | x).

    Parameters
    ----------
    model : model or Problem
        The distribution of the data.
    prior : prior
        Weights by parameter, "uniform", a conjugate prior, which is restricted to Θ, a tuple of
        independent priors on a product space, a `Mixture`, or a posterior.
    x : label
        The observed outcome.

    Returns
    -------
    Distribution, conjugate prior or PolytopePrior
        It is a `Distribution` if it has finitely many points, and conjugate whenever it can be.

    Raises
    ------
    InputError
        If `prior` is not a prior on the parameters, `x` is not an outcome, P_π(x) = 0, or the
        posterior of an improper prior is improper.
    UnsupportedError
        If the family does not support this kind of prior.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.posterior(fd.binomial(2, [0, "1/2", 1]), "uniform", 2)
    Distribution({0: 0, 1/2: 1/5, 1: 4/5})
    >>> fd.posterior(fd.binomial(3), fd.Beta(1, 1), 2)
    Beta(3, 2)
    """
    return _POSTERIOR.solve_for_model(model, prior, x)


@overload
def posterior_predictive(
    model: _Subject[Model | FiniteOutcomeModel],
    prior: PriorLike,
    x: object,
    future: _Subject[Model | FiniteOutcomeModel] | None = None,
) -> Distribution: ...
@overload
def posterior_predictive(
    model: _Subject[Poisson], prior: PriorLike, x: object, future: _Subject[Poisson] | None = None
) -> NegativeBinomial: ...
@overload
def posterior_predictive(
    model: _Subject[NormalMean],
    prior: PriorLike,
    x: object,
    future: _Subject[NormalMean] | None = None,
) -> Normal: ...
@overload
def posterior_predictive(
    model: _Subject[BaseModel],
    prior: PriorLike,
    x: object,
    future: _Subject[BaseModel] | None = None,
) -> Distribution | NegativeBinomial | Normal: ...
def posterior_predictive(
    model: _Subject[BaseModel],
    prior: PriorLike,
    x: object,
    future: _Subject[BaseModel] | None = None,
) -> Result:
    """Return the distribution of a future observation, given the outcome `x`.

    Parameters
    ----------
    model : model or Problem
        The distribution of the observed data.
    prior : prior
        Weights by parameter, "uniform", a conjugate prior, which is restricted to Θ, a tuple of
        independent priors on a product space, a `Mixture`, or a posterior.
    x : label
        The observed outcome.
    future : model or Problem, optional
        The model of the future observation, which is independent of `x` given θ. The default is
        `model`.

    Returns
    -------
    Distribution, NegativeBinomial or Normal
        The predictive distribution of `future` under the posterior.

    Raises
    ------
    InputError
        If there is no posterior at `x`, or `future` has other parameters than `model`.
    UnsupportedError
        If `future` does not support the posterior as a prior.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.posterior_predictive(fd.binomial(1, [0, "1/2", 1]), "uniform", 1)
    Distribution({0: 1/6, 1: 5/6})
    """
    return _POSTERIOR_PREDICTIVE.solve_for_model(model, prior, x, future)


def absolute_continuity(model: _Subject[BaseModel], prior: PriorLike) -> AbsoluteContinuity:
    """Decide whether P_θ ≪ P_π for every θ.

    Parameters
    ----------
    model : model or Problem
        The distribution of the data.
    prior : prior
        Weights by parameter, "uniform", a conjugate prior, which is restricted to Θ, a tuple of
        independent priors on a product space, a `Mixture`, or a posterior.

    Returns
    -------
    AbsoluteContinuity
        The verdict. Its `violations` are, by θ, the P_π-null outcomes in the support of P_θ.

    Raises
    ------
    InputError
        If `prior` is not a proper prior on the parameters of `model`.
    UnsupportedError
        If the model has an unknown variance.

    Examples
    --------
    >>> import finitedecision as fd
    >>> result = fd.absolute_continuity(fd.binomial(2, [0, "1/2", 1]), {0: "1/2", 1: "1/2"})
    >>> bool(result), result.violations["1/2"]
    (False, (1,))
    """
    return _ABSOLUTE_CONTINUITY.solve_for_model(model, prior)


def equal_almost_surely(
    model: _Subject[BaseModel], a: RuleLike, b: RuleLike, prior: PriorLike | None = None
) -> Agreement:
    """Decide whether two rules agree almost surely.

    Parameters
    ----------
    model : model or Problem
        The distribution of the data.
    a, b : rule
        The rules.
    prior : prior, optional
        With a prior, the rules are compared a.s. P_π. By default they are compared a.s. P_Θ.

    Returns
    -------
    Agreement
        The verdict. If it is falsy, the rules differ at its `outcome`.

    Raises
    ------
    InputError
        If a rule or `prior` does not match `model`.
    UnsupportedError
        If the outcome is a sample mean, and a rule is not linear or the variance is unknown.

    Examples
    --------
    >>> import finitedecision as fd
    >>> model, a, b = fd.binomial(2, [0, "1/2", 1]), [0, 0, 1], [0, 1, 1]
    >>> fd.equal_almost_surely(model, a, b).outcome
    1
    >>> bool(fd.equal_almost_surely(model, a, b, prior={0: "1/2", 1: "1/2"}))
    True
    """
    return _EQUAL_ALMOST_SURELY.solve_for_model(model, a, b, prior)


def conjugate_prior[P: ContinuousPrior](
    model: _Subject[ConjugateModel[P]],
    n0: NumberLike,
    t0: NumberLike | VectorLike,
    *,
    improper: bool = False,
) -> P:
    """Return the conjugate prior that acts as `n0` earlier draws with mean statistic `t0`.

    Parameters
    ----------
    model : model or Problem
        A family on a continuous parameter space.
    n0 : number
        The prior sample size, in single draws. One trial of a binomial is one draw.
    t0 : number or vector
        The prior mean of the statistic of one draw.
    improper : bool, default False
        Whether `n0` may be 0, and `t0` may be on the boundary of the hull of the statistic.

    Returns
    -------
    Beta, Gamma, Normal, Dirichlet or NaturalConjugate

    Raises
    ------
    ImproperPriorError
        Without `improper`, unless `n0` is positive and `t0` is interior to that convex hull.
    InputError
        If `model` has finitely many parameters, or is not a named family on its entire Θ.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.conjugate_prior(fd.binomial(10), 4, "1/4")
    Beta(1, 3)
    >>> die = fd.exponential_family([1, 2, 3], [1, 1, 1])
    >>> fd.posterior(die, fd.conjugate_prior(die, 3, 2), 2).mean()
    Fraction(9, 4)
    """
    family = get_model(model)
    if isinstance(family, ContinuousModel) and not isinstance(family, ConjugateModel):
        raise MismatchError(
            "conjugate_prior() requires a named family on its entire Θ, not this model on "
            f'Θ = {family.parameters}: give the prior directly, such as "uniform"'
        )
    if not isinstance(family, ConjugateModel):
        raise MismatchError(
            "a conjugate prior requires a continuous Θ, but model has finitely many parameters, "
            "and on a grid the posterior mean is not linear: omit thetas"
        )
    prior: P = family.conjugate_prior(n0, t0, improper)
    return prior
