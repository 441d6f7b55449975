"""Trials on held-out rows, in which the graph of a search may give way to a better predictor."""
