"""Inference is a planned contraction: prune the network, plan the products, then run them.

Inside this layer a variable is one character, its *symbol*, and the axes of a table are a string
of symbols, its *scope*. That is einsum's notation, and strings keep planning quick.
"""
