"""Bayes factors for the common mean of several normal samples, each with its own variance."""
