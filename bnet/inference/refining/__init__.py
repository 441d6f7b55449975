"""Refine answers about a measurement with the numbers that were given.

Tables see only the interval of each number. Where that hides much of what a regression knows, the
regression's prediction is one more finding: a noisy reading of the variable.
"""
