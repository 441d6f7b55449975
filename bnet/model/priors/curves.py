"""Gentle curves over ordered states. The prior and the default score both regress on these."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from bnet._support.arrays import Array


def middle_ranks(positions: Array, counts: Array) -> Array:
    """The share of the rows below the middle of each state, and NaN where it has no position."""
    order = np.argsort(positions)[: np.isfinite(positions).sum()]
    ranks = np.full(len(counts), np.nan)
    ranks[order] = (counts[order].cumsum() - counts[order] / 2) / (counts[order].sum() or 1)
    return ranks


def curves(positions: Array, shares: Array, most: int) -> tuple[Array, Array]:
    """By state: an indicator of each state without a position, such as "(missing)"; and a line in
    the normal scores of the others, followed by curves that bend more and more."""
    is_placed = np.isfinite(positions)
    ranks = np.nan_to_num(middle_ranks(positions, shares), nan=0.5).clip(1e-12, 1 - 1e-12)
    scores = np.array([NormalDist().inv_cdf(rank) for rank in ranks])
    degree = min(max(int(is_placed.sum()) - 1, 0), most)
    polynomials = np.polynomial.chebyshev.chebvander(scores / (np.abs(scores).max() or 1), degree)
    indicators = np.arange(len(shares))[:, None] == np.flatnonzero(~is_placed)
    return indicators, polynomials[:, 1:]


def standardised(columns: Sequence[Array], shares: Array) -> Array:
    """Features with mean 0 and variance 1, each uncorrelated with those before it."""
    roots = np.sqrt(shares)[:, None]
    with_constant = np.column_stack([np.ones(len(shares)), *columns])
    return np.asarray(np.linalg.qr(with_constant * roots)[0][:, 1:] / roots)
