"""Inference with Gaussian variables.

No discrete variable has a Gaussian parent. So once the discrete parents of a *block* of linked
Gaussians are fixed, it is one least-squares problem. Solved for each of their configurations,
it gives the discrete contraction one more table, its *factor*, and gives a continuous target
one component of its mixture.
"""
