"""The Gaussian that each draw gives a continuous target.

It depends only on the discrete parents and the ranges around the target's own block. So a block
is solved after the drawing, once for each distinct draw of those.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet._support.progress import Progress
from bnet._support.threads import map_in_order
from bnet.data.frames.columns import Codes, combine
from bnet.inference.flat import Scope
from bnet.inference.gaussian.case import Case
from bnet.inference.gaussian.mixtures import joint_moments
from bnet.inference.gaussian.solution import Solution
from bnet.inference.planning.gaussian_blocks import Block

_MOST_NUMBERED = 2**62  # configurations that one integer can tell apart
_NO_UNKNOWNS = Block((), (), ())


class Components(NamedTuple):
    means: Array
    covariances: Array
    of_draw: Indices
    """The component that each draw gives."""


class TargetBlock:
    """A block, with the ``groups`` of targets that it holds.

    Attributes
    ----------
    parents, ranged
        The discrete variables and the ranges whose draws it needs.
    cells
        Roughly how many numbers it takes to solve it for one draw.
    """

    def __init__(self, case: Case, block: Block, groups: Sequence[Scope]) -> None:
        self._case = case
        self._block = block
        self.groups = groups
        targets = [variable for group in groups for variable in group]
        causes = [p for v in block.equations for p in case.model.gaussians[v].continuous_parents]
        self.parents = case.free_parents(block)
        self.ranged = case.ranges.keys() & {*targets, *block.equations, *causes}
        self.cells = block.cells(targets)

    def most_components(self, samples: int) -> int:
        return samples if self.ranged else min(samples, self._case.configurations(self._block))

    def components(
        self, states: Mapping[int, Codes], values: Mapping[int, Array], samples: int, cells: int
    ) -> dict[Scope, Components]:
        """For each group, from the drawn states and values. A thread may hold that many cells."""
        case = self._case
        distinct, of_draw = self._distinct_draws(states, samples)

        def solve(draws: Indices) -> list[tuple[Array, Array]]:
            given = {v: states[v][draws] for v in self.parents} | case.evidence.observed
            known = case.values | {v: values[v][draws] for v in self.ranged}
            solution = Solution(case.model, self._block, given, known)
            progress.advance(len(draws))
            return [joint_moments(group, solution, known, len(draws)) for group in self.groups]

        rows = max(cells // max(self.cells, 1), 1)
        chunks = np.split(distinct, range(rows, len(distinct), rows))
        with Progress("Conditioning Gaussians", len(distinct)) as progress:
            solved = map_in_order(solve, chunks, threads=True)
        found = {}
        for group, parts in zip(self.groups, zip(*solved, strict=True), strict=True):
            means, covariances = map(np.concatenate, zip(*parts, strict=True))
            found[group] = Components(means, covariances, of_draw)
        return found

    def _distinct_draws(self, states: Mapping[int, Codes], samples: int) -> tuple[Indices, Indices]:
        """The first draw of each component, and the component of each draw."""
        if self.ranged or self._case.configurations(self._block) > _MOST_NUMBERED:
            return np.arange(samples), np.arange(samples)
        if not self.parents:
            return np.zeros(1, np.intp), np.zeros(samples, np.intp)
        sizes = [self._case.model.sizes[parent] for parent in self.parents]
        configurations = combine([states[parent] for parent in self.parents], sizes)
        return np.unique(configurations, return_index=True, return_inverse=True)[1:]


def target_blocks(case: Case, groups: Sequence[Scope]) -> list[TargetBlock]:
    """The blocks that hold the groups, once the ranges have been drawn."""
    targets = [variable for group in groups for variable in group]
    blocks = case.blocks_around(targets, joint=len(targets) > len(groups), ranges_drawn=True)
    places = {variable: place for place, block in enumerate(blocks) for variable in block.unknowns}
    held: list[list[Scope]] = [[] for _ in blocks]
    found = []
    for group in groups:
        if unknown := [variable for variable in group if variable in places]:
            held[places[unknown[0]]].append(group)
        else:
            found.append(TargetBlock(case, _NO_UNKNOWNS, [group]))
    return found + [TargetBlock(case, *pair) for pair in zip(blocks, held, strict=True)]
