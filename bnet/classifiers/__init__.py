"""Bayesian classifiers: each is a rule for the structure, with bnet's counting and inference."""
