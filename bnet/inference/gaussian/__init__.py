"""Inference with Gaussian variables.

No discrete variable has a Gaussian parent. So once the discrete parents of a *block* of linked
Gaussians are fixed, the block is one least-squares problem. Solved for each configuration of those
parents, it gives the discrete contraction one more table, its *factor*, and gives a continuous
target the components of its mixture.

``solution.py`` solves a block for many cases that lack the same variables. Where each row has gaps
of its own, ``pieces.py`` finds what they link, and ``row_passes.py`` solves only that.
"""
