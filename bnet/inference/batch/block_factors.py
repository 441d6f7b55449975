"""The Gaussians' factors for rows that all lack the same columns, so that a block is solved for
all of them at once."""

from collections.abc import Mapping, Sequence
from math import inf, log, nan, prod

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet.data.frames.columns import Codes
from bnet.inference.execution.executor import Inputs, Outcome
from bnet.inference.flat import Scope
from bnet.inference.gaussian.solution import Solution
from bnet.inference.model import Model
from bnet.inference.planning.gaussian_blocks import Block
from bnet.model.measurements.transform import Transform


class BlockFactors:
    """A factor for each block, on its discrete parents that have no ``codes``."""

    share_scopes = True

    def __init__(
        self,
        model: Model,
        blocks: Sequence[Block],
        codes: Mapping[int, Codes],
        numbers: Mapping[int, Array],
        wanted: Scope,
    ) -> None:
        """No column has a gap."""
        self._model = model
        self._codes = codes
        self._numbers = numbers
        self._scopes = {
            block: [parent for parent in block.discrete_parents if parent not in codes]
            for block in blocks
        }
        self.cells = sum(
            prod(model.sizes[parent] for parent in scope) * block.cells(wanted)
            for block, scope in self._scopes.items()
        )
        self.price = self.cells

    def supplied_for(self, rows: Integers) -> tuple[Scope, ...]:
        return tuple([(*scope, block.key) for block, scope in self._scopes.items()])

    def of_chunk(self, rows: Integers) -> "BlockChunk":
        return BlockChunk([self._solve(block, rows) for block in self._scopes], len(rows))

    def _solve(self, block: Block, rows: Integers) -> tuple[Solution, int]:
        """With the number of configurations. The cases go by configuration and row."""
        model, scope = self._model, self._scopes[block]
        shape = [model.sizes[parent] for parent in scope]
        members = {member for gaussian in block.equations for member in model.families[gaussian]}
        cases = np.tile(rows, prod(shape))
        states = {v: self._codes[v][cases] for v in members & self._codes.keys()}
        states |= zip(
            scope, np.indices(shape).reshape(-1, prod(shape)).repeat(len(rows), 1), strict=True
        )
        values = {v: self._numbers[v][cases].astype(float) for v in members & self._numbers.keys()}
        return Solution(model, block, states, values), prod(shape)


class BlockChunk:
    def __init__(self, solutions: list[tuple[Solution, int]], count: int) -> None:
        self._solutions = solutions
        self._count = count

    def added_to(self, inputs: Inputs) -> tuple[Inputs, Array]:
        """The inputs with the rows' factors, and the powers of two that were taken out of those."""
        supplied = {}
        exponents = np.zeros(self._count)
        for solution, configurations in self._solutions:
            logs = self._by_row(solution.log_density / log(2), configurations)
            highest = logs.max(axis=0)
            supplied[solution.block.key] = logs - np.where(highest > -inf, highest, 0)
            exponents += highest
        return inputs._replace(supplied=supplied), exponents

    def means_and_sds(
        self, wanted: Scope, outcome: Outcome, transforms: Mapping[int, Transform]
    ) -> Array:
        """For each wanted Gaussian, a line of each. They are those of its scores, unless it has one
        of the ``transforms``."""
        found = np.full((len(wanted), 2, self._count), nan)
        for solution, configurations in self._solutions:
            weights = outcome.for_supplied(solution.block.key, configurations)
            for place in np.flatnonzero(np.isin(wanted, solution.block.equations)):
                gaussian = wanted[place]
                means, sds = solution.mean(gaussian), solution.sd(gaussian)
                if gaussian in transforms:
                    means, sds = transforms[gaussian].moments(means, sds)
                means, sds = self._by_row(means, configurations), self._by_row(sds, configurations)
                found[place] = _mixed_mean_and_sd(weights, means, sds)
        return found

    def _by_row(self, cases: Array, configurations: int) -> Array:
        return np.broadcast_to(cases, configurations * self._count).reshape(configurations, -1)


def _mixed_mean_and_sd(weights: Array, means: Array, sds: Array) -> tuple[Array, Array]:
    """Of mixtures whose components go along the first axis."""
    mean = (weights * means).sum(axis=0)
    mean += (weights * (means - mean)).sum(axis=0)  # what rounding lost
    return mean, np.sqrt((weights * (sds**2 + (means - mean) ** 2)).sum(axis=0))
