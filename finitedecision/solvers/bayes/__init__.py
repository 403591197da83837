"""Bayes risks, the Bayes rules of a prior, and the priors of a rule."""
