"""The public plot functions. Each draws on `ax`, or on a new figure, and returns the axes."""

lazy from finitedecision.display.plots.bayes_risk import plot_bayes_risk
lazy from finitedecision.display.plots.dominance import plot_dominance
lazy from finitedecision.display.plots.inference import plot_coverage, plot_power
lazy from finitedecision.display.plots.posterior import plot_posterior
lazy from finitedecision.display.plots.risk_functions import plot_minimax, plot_risks
lazy from finitedecision.display.plots.risk_set import plot_risk_set

__all__ = [
    "plot_bayes_risk",
    "plot_coverage",
    "plot_dominance",
    "plot_minimax",
    "plot_posterior",
    "plot_power",
    "plot_risk_set",
    "plot_risks",
]
