"""Score the discrete variables of a table that also has Gaussians."""

from collections.abc import Iterable, Sequence
from math import inf

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.learning.structure.scores.families import Family, Scorer


class BesideGaussians(Scorer):
    """For discrete children, whose parents are discrete too, so a scorer of such columns serves."""

    def __init__(
        self, discrete: Scorer, is_discrete: NDArray[np.bool_], varies: NDArray[np.bool_]
    ) -> None:
        self._discrete, self._is_discrete, self.varies = discrete, is_discrete, varies
        self._places: list[int] = (is_discrete.cumsum() - 1).tolist()

    def neighbours(self, child: int, parents: Sequence[int]) -> Array:
        scores = np.full(len(self._places), -inf)
        scores[self._is_discrete] = self._discrete.neighbours(*self._renumbered(child, parents))
        return scores

    def ceiling(self, child: int, parents: Sequence[int]) -> float:
        if not self._is_discrete[list(parents)].all():
            return -inf
        return self._discrete.ceiling(*self._renumbered(child, parents))

    def work(self, child: int, parents: Sequence[int]) -> float:
        return self._discrete.work(*self._renumbered(child, parents))

    def prefetch(self, families: Sequence[Family]) -> int:
        renumbered = (self._renumbered(*family) for family in families)
        return self._discrete.prefetch([(child, frozenset(others)) for child, others in renumbered])

    def _renumbered(self, child: int, parents: Iterable[int]) -> tuple[int, list[int]]:
        places = [self._places[parent] for parent in parents if self._is_discrete[parent]]
        return self._places[child], places
