"""The part of a network that bears on some targets, which is all that an estimate draws.

Only discrete variables and ranges are drawn. Given those, the Gaussians are conditioned exactly,
so each draw gives a continuous target a whole component.
"""

from collections.abc import Sequence

import numpy as np

from bnet._support.arrays import Array
from bnet.errors import TooLarge
from bnet.inference.flat import Scope
from bnet.inference.gaussian.case import Case
from bnet.inference.gaussian.ranges import draw_unknowns, log_likelihood
from bnet.inference.gaussian.solution import Solution, States
from bnet.inference.planning.gaussian_blocks import Block, linked_groups
from bnet.inference.sampling.components import target_blocks
from bnet.inference.sampling.factors import LogFactor, ancestral_factors, ancestral_tables

_CHECK_BYTES = 2**24
_MOST_JOINT_ROWS = 256


class Subnetwork:
    """Each group of targets is of one kind. Without any, all of the evidence is relevant.

    Attributes
    ----------
    discrete, continuous
        The groups of discrete targets, and the blocks that hold the other groups.
    wanted
        The discrete variables that every draw must have.
    weighed
        The blocks that are solved for each draw: those with ranges, or too large for a factor.
    """

    def __init__(self, case: Case, groups: Sequence[Scope]) -> None:
        self.case = case
        self.discrete = [group for group in groups if group[0] not in case.model.gaussians]
        continuous = [group for group in groups if group[0] in case.model.gaussians]
        self.continuous = target_blocks(case, continuous)
        self._target_blocks = case.blocks_around([v for group in continuous for v in group])
        self.wanted = [variable for group in self.discrete for variable in group]
        self.wanted += self._parents_of(self._target_blocks)
        self._relevant = self._relevant_tables(prune=bool(groups))
        self._blocks = [block for key, block in case.blocks.items() if key in self._relevant]
        self.weighed = [
            block
            for block in self._blocks
            if block.key not in case.tabulated or case.ranges.keys() & set(block.equations)
        ]
        self.wanted += self._parents_of(self.weighed)

    def factors(self, guides: Sequence[LogFactor]) -> list[LogFactor]:
        """The findings, the guides, and the tables of their ancestors."""
        case = self.case
        added = [
            LogFactor(case.free_parents(block), case.log_factor(block))
            for block in self._blocks
            if block.key in case.tabulated
        ]
        added += guides
        starts = [variable for variable in self._findings() if variable in self._relevant]
        starts += [variable for factor in added for variable in factor.scope]
        tables = ancestral_factors(case.evidence, starts)
        return [factor for factor in tables + added if factor.scope]

    def gaussian_scopes(self) -> list[Scope]:
        """The discrete parents of the Gaussians that no factor describes, by block or by table."""
        case = self.case
        scopes = set()
        for block in (*self._target_blocks, *self.weighed):
            if case.configurations(block) <= _MOST_JOINT_ROWS:
                scopes.add(case.free_parents(block))
                continue
            for variable in block.equations:
                parents = case.model.gaussians[variable].discrete_parents
                scopes.add(tuple(sorted(case.evidence.unobserved(parents))))
        return sorted(scopes - {()})

    def untabulated_parents(self) -> list[int]:
        """The discrete parents of the measurements that have no factor."""
        large = [block for block in self.weighed if block.key not in self.case.tabulated]
        return sorted(set(self._parents_of(large)))

    def cells_per_draw(self) -> int:
        """Roughly how many floats are needed to draw a variable and to weigh the draw."""
        sizes = self.case.model.sizes
        cells = 4 * max((sizes[variable] for variable in self._relevant), default=1)
        return cells + max((block.cells() for block in self.weighed), default=0)

    def weigh(
        self, states: States, random: np.random.Generator, count: int
    ) -> tuple[dict[int, Array], Array]:
        """Values for the ranges, and the log likelihood in no factor."""
        case = self.case
        states = {**states, **case.evidence.observed}
        values: dict[int, Array] = {}
        logs = np.zeros(count)
        for block in self.weighed:
            solution = Solution(case.model, block, states, case.values)
            drawn, log_mass = draw_unknowns(solution, case.ranges, random, count, only_ranged=True)
            values |= drawn
            logs += log_mass
            if block.key not in case.tabulated:
                logs += log_likelihood(solution, case.ranges)
        return values, logs

    def _findings(self) -> list[int]:
        return [v for v in self.case.evidence.sources() if v in self.case.model.values]

    def _parents_of(self, blocks: Sequence[Block]) -> list[int]:
        return [parent for block in blocks for parent in self.case.free_parents(block)]

    def _relevant_tables(self, prune: bool) -> set[int]:
        """The tables and blocks that are linked to the targets. Others would only add noise."""
        case, evidence = self.case, self.case.evidence
        wanted = list(evidence.unobserved(self.wanted))
        parents = self._parents_of(list(case.blocks.values()))
        tables = ancestral_tables(evidence, wanted + self._findings() + parents)
        scopes = {variable: scope for variable, (scope, _) in tables.items()}
        scopes |= {key: case.free_parents(block) for key, block in case.blocks.items()}
        if not prune:
            return set(scopes)
        if not all(scope or probability for scope, probability in tables.values()):
            raise case.engine.impossible(evidence)
        try:
            case.engine.require_possible(self._findings(), evidence, _CHECK_BYTES)
        except TooLarge:  # then a draw that fits all findings is the proof that they are possible
            return set(scopes)
        around = {variable for block in self._target_blocks for variable in block.equations}
        wanted += [key for key, block in case.blocks.items() if around & set(block.equations)]
        return {variable for group in linked_groups(scopes, wanted) for variable in group}
