"""Exact statistical decision theory, with a witness for every verdict.

>>> import finitedecision as fd
>>> points = fd.grid(0, 1, 5)
>>> problem = fd.Problem(fd.binomial(4, points), fd.squared_error(), actions=points)
>>> fd.bayes_rules(problem, {0: "1/2", 1: "1/2"}).count
125
"""

lazy from finitedecision.api.admissibility import (
    admissibility,
    admissible_rules,
    all_rules,
    improve,
    risk_set,
)
lazy from finitedecision.api.bayes import (
    bayes_path,
    bayes_risk,
    bayes_rules,
    posterior_risk,
    supporting_priors,
)
lazy from finitedecision.api.constrained import minimize_risk
lazy from finitedecision.api.coverage import compute_coverage
lazy from finitedecision.api.dominance import compare, dominance_graph, dominates, risk_table
lazy from finitedecision.api.estimation import is_complete, unbiased_estimators
lazy from finitedecision.api.experiments import (
    blackwell,
    blackwell_graph,
    deficiency,
    is_sufficient,
    minimal_sufficient,
    rao_blackwell,
    value_of_information,
)
lazy from finitedecision.api.minimax import minimax
lazy from finitedecision.api.p_values import compute_unconditional_p_value
lazy from finitedecision.api.posterior import (
    absolute_continuity,
    conjugate_prior,
    equal_almost_surely,
    posterior,
    posterior_predictive,
    predictive,
)
lazy from finitedecision.api.risk import bias, risk, variance
lazy from finitedecision.api.testing import most_powerful_test
lazy from finitedecision.api.worst_risk import compute_worst_risk
lazy from finitedecision.arithmetic.polynomials import Polynomial
lazy from finitedecision.arithmetic.reals import ExactReal
lazy from finitedecision.case_checking import check
lazy from finitedecision.checker import Verification, verify
lazy from finitedecision.claims.case import Case
lazy from finitedecision.claims.result import CheckedCase, CheckedClaim, Finding
lazy from finitedecision.containers.base import Result
lazy from finitedecision.containers.labels import Labels
lazy from finitedecision.containers.mathematics import set_math_labels
lazy from finitedecision.containers.piecewise import PiecewisePolynomial
lazy from finitedecision.containers.regions import Interval, Region
lazy from finitedecision.containers.tables import Table
lazy from finitedecision.containers.vectors import Vector
lazy from finitedecision.display.plots import (
    plot_bayes_risk,
    plot_coverage,
    plot_dominance,
    plot_minimax,
    plot_posterior,
    plot_power,
    plot_risk_set,
    plot_risks,
)
lazy from finitedecision.errors import (
    FiniteDecisionError,
    InputError,
    LimitError,
    UnknownLabelError,
    UnsupportedError,
)
lazy from finitedecision.problem.builders import garble, iid, product
lazy from finitedecision.problem.grids import grid
lazy from finitedecision.problem.losses.base import NamedLoss
lazy from finitedecision.problem.losses.kl import kl_loss
lazy from finitedecision.problem.losses.linex import linex_loss
lazy from finitedecision.problem.losses.piecewise_linear import absolute_error, quantile_loss
lazy from finitedecision.problem.losses.squared import squared_error
lazy from finitedecision.problem.losses.zero_one import zero_one
lazy from finitedecision.problem.models.continuous import ContinuousModel
lazy from finitedecision.problem.models.families.binomial import Binomial, binomial
lazy from finitedecision.problem.models.families.discrete_uniform import discrete_uniform
lazy from finitedecision.problem.models.families.exponential_family import (
    ExponentialFamily,
    exponential_family,
)
lazy from finitedecision.problem.models.families.hypergeometric import hypergeometric
lazy from finitedecision.problem.models.families.multinomial import Multinomial, multinomial
lazy from finitedecision.problem.models.families.no_data import no_data
lazy from finitedecision.problem.models.families.normal_mean import NormalMean, normal_mean
lazy from finitedecision.problem.models.families.poisson import NegativeBinomial, Poisson, poisson
lazy from finitedecision.problem.models.finite import Model
lazy from finitedecision.problem.prior_classes import PriorBounds, prior_bounds
lazy from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet, Gamma, Normal
lazy from finitedecision.problem.priors.densities import ImproperPriorError
lazy from finitedecision.problem.priors.finite import Distribution, Selection
lazy from finitedecision.problem.priors.mixtures import Mixture
lazy from finitedecision.problem.priors.natural_conjugate import NaturalConjugate
lazy from finitedecision.problem.priors.polytope import PolytopePrior
lazy from finitedecision.problem.problem import Problem
lazy from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.problem.rules.linear import LinearRule, linear_rule
lazy from finitedecision.problem.rules.posterior import PosteriorRule
lazy from finitedecision.problem.spaces import Box, Simplex
lazy from finitedecision.search.counterexamples import find_counterexample
lazy from finitedecision.search.result import CounterexampleSearch
lazy from finitedecision.search.spaces import SmallProblems, small_problems
lazy from finitedecision.serialization.reading import load
lazy from finitedecision.serialization.writing import save
lazy from finitedecision.solvers.admissibility.limit_priors import LimitPrior
lazy from finitedecision.solvers.admissibility.result import Admissibility, RiskSet, RiskVertex
lazy from finitedecision.solvers.bayes.path import BayesPath
lazy from finitedecision.solvers.bayes.result import BayesRules, SupportingPriors
lazy from finitedecision.solvers.constrained.constraints import RiskConstraint
lazy from finitedecision.solvers.constrained.result import ConstrainedRule
lazy from finitedecision.solvers.coverage.result import Coverage
lazy from finitedecision.solvers.dominance.result import Comparison, Dominance, RiskTable
lazy from finitedecision.solvers.estimation.result import (
    Completeness,
    UmvuCounterexample,
    UnbiasedEstimators,
)
lazy from finitedecision.solvers.experiments.kernel import Kernel
lazy from finitedecision.solvers.experiments.result import (
    Blackwell,
    Deficiency,
    Separation,
    ValueOfInformation,
)
lazy from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.solvers.p_values.result import UnconditionalPValue
lazy from finitedecision.solvers.posterior.result import (
    AbsoluteContinuity,
    Agreement,
    ViolatedRegion,
    Violations,
)
lazy from finitedecision.solvers.risk.result import RiskFunction
lazy from finitedecision.solvers.sufficiency.result import (
    ConditionedRule,
    MinimalSufficient,
    Sufficiency,
)
lazy from finitedecision.solvers.testing.result import MostPowerfulTest
lazy from finitedecision.solvers.worst_risk.result import WorstRisk

__all__ = [
    "AbsoluteContinuity",
    "Admissibility",
    "Agreement",
    "BayesPath",
    "BayesRules",
    "Beta",
    "Binomial",
    "Blackwell",
    "Box",
    "Case",
    "CheckedCase",
    "CheckedClaim",
    "Comparison",
    "Completeness",
    "ConditionedRule",
    "ConstrainedRule",
    "ContinuousModel",
    "CounterexampleSearch",
    "Coverage",
    "Deficiency",
    "Dirichlet",
    "Distribution",
    "Dominance",
    "ExactReal",
    "ExponentialFamily",
    "Finding",
    "FiniteDecisionError",
    "Gamma",
    "ImproperPriorError",
    "InputError",
    "Interval",
    "Kernel",
    "Labels",
    "LimitError",
    "LimitPrior",
    "LinearRule",
    "MinimalSufficient",
    "Minimax",
    "Mixture",
    "Model",
    "MostPowerfulTest",
    "Multinomial",
    "NamedLoss",
    "NaturalConjugate",
    "NegativeBinomial",
    "Normal",
    "NormalMean",
    "PiecewisePolynomial",
    "Poisson",
    "Polynomial",
    "PolytopePrior",
    "PosteriorRule",
    "PriorBounds",
    "Problem",
    "Region",
    "Result",
    "RiskConstraint",
    "RiskFunction",
    "RiskSet",
    "RiskTable",
    "RiskVertex",
    "Rule",
    "Selection",
    "Separation",
    "Simplex",
    "SmallProblems",
    "Sufficiency",
    "SupportingPriors",
    "Table",
    "UmvuCounterexample",
    "UnbiasedEstimators",
    "UnconditionalPValue",
    "UnknownLabelError",
    "UnsupportedError",
    "ValueOfInformation",
    "Vector",
    "Verification",
    "ViolatedRegion",
    "Violations",
    "WorstRisk",
    "absolute_continuity",
    "absolute_error",
    "admissibility",
    "admissible_rules",
    "all_rules",
    "bayes_path",
    "bayes_risk",
    "bayes_rules",
    "bias",
    "binomial",
    "blackwell",
    "blackwell_graph",
    "check",
    "compare",
    "compute_coverage",
    "compute_unconditional_p_value",
    "compute_worst_risk",
    "conjugate_prior",
    "deficiency",
    "discrete_uniform",
    "dominance_graph",
    "dominates",
    "equal_almost_surely",
    "exponential_family",
    "find_counterexample",
    "garble",
    "grid",
    "hypergeometric",
    "iid",
    "improve",
    "is_complete",
    "is_sufficient",
    "kl_loss",
    "linear_rule",
    "linex_loss",
    "load",
    "minimal_sufficient",
    "minimax",
    "minimize_risk",
    "most_powerful_test",
    "multinomial",
    "no_data",
    "normal_mean",
    "plot_bayes_risk",
    "plot_coverage",
    "plot_dominance",
    "plot_minimax",
    "plot_posterior",
    "plot_power",
    "plot_risk_set",
    "plot_risks",
    "poisson",
    "posterior",
    "posterior_predictive",
    "posterior_risk",
    "predictive",
    "prior_bounds",
    "product",
    "quantile_loss",
    "rao_blackwell",
    "risk",
    "risk_set",
    "risk_table",
    "save",
    "set_math_labels",
    "small_problems",
    "squared_error",
    "supporting_priors",
    "unbiased_estimators",
    "value_of_information",
    "variance",
    "verify",
    "zero_one",
]
