"""The Gaussians' factors for rows with different gaps, each of which is solved piece by piece."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from math import inf, nan, prod

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.limits import CELL_BYTES
from bnet.data.frames.columns import GAP, Codes
from bnet.inference.batch.grouping import RowTooLarge
from bnet.inference.execution.executor import Inputs, Outcome
from bnet.inference.flat import Scope
from bnet.inference.gaussian.equations import NEVER, Equations, strides_of
from bnet.inference.gaussian.pieces import NOWHERE, Columns, find_pieces
from bnet.inference.gaussian.row_passes import (
    COMPONENT_WIDTH,
    COMPONENTS,
    FACTORS,
    SUMS,
    Pass,
    run_pass,
)
from bnet.inference.gaussian.solution import out_of_range
from bnet.inference.model import Model
from bnet.model.measurements.transform import Transform
from bnet.model.moments import Moments

_MOST_SHARED_CELLS = 256  # in one table
_CELLS_SPLIT_AT_ONCE = 2**15
_PRICE_PER_MEMBER = 60


@dataclass(frozen=True)
class PieceFactors:
    """Rows share their factors' scopes if all their pieces have hosts. Others have their own."""

    model: Model
    equations: Equations
    columns: Columns
    supplied: tuple[Scope, ...]
    """Each shared factor's scope, and then the Gaussian that stands for it."""
    factor_cells: int
    """The most that the factors of one row have."""
    solved: float
    """The number of equations that are solved for a typical row."""
    share_scopes: bool = True

    @property
    def price(self) -> float:
        """Of one row, in multiplications."""
        return _PRICE_PER_MEMBER * self.equations.mean_width * self.solved

    @property
    def cells(self) -> int:
        """Roughly how many numbers one row holds."""
        return self.factor_cells + 4 * int(self.solved)

    def supplied_for(self, rows: Integers) -> tuple[Scope, ...]:
        """As ``supplied``, but with its own scopes for a single row that has them."""
        if self.share_scopes or len(rows) > 1:
            return self.supplied
        line = find_pieces(self.equations, self.columns, rows).scopes[0, 1:].tolist()
        families = []
        for (gaussian,) in self.supplied:
            if length := line[0]:
                families.append((*line[1 : 1 + length], gaussian))
                line = line[1 + length :]
        return tuple(families)

    def of_chunk(self, rows: Integers) -> "PieceChunk":
        return PieceChunk(self, rows)


class PieceChunk:
    def __init__(self, factors: PieceFactors, rows: Integers) -> None:
        self._factors = factors
        self._model = factors.model
        self._equations = factors.equations
        self._gaussians = factors.equations.variables.tolist()
        self._parameters = factors.equations.parameters(factors.model)
        self._pieces = find_pieces(factors.equations, factors.columns, rows)

    def added_to(self, inputs: Inputs) -> tuple[Inputs, Array]:
        """The inputs with the rows' factors, and the powers of two that were taken out of those."""
        factors = self._factors
        cells = np.zeros((factors.factor_cells, len(self._pieces.rows)))
        self._run(FACTORS, cells, 0)
        exponents, logs = cells[0], cells[1:]
        self._check(exponents)
        if factors.share_scopes:
            return inputs._replace(
                supplied=by_factor(self._model, logs, factors.supplied)
            ), exponents
        scopes = self._pieces.scopes[:, 1:].copy()
        return inputs._replace(supplied={factors.supplied[0][0]: logs}, scopes=scopes), exponents

    def means_and_sds(
        self, wanted: Scope, outcome: Outcome, transforms: Mapping[int, Transform]
    ) -> Array:
        """For each wanted Gaussian, a line of each. They are those of its scores, but for the gaps
        of one that has one of the ``transforms``."""
        rows = self._pieces.rows
        found = self._run(
            COMPONENTS, _beliefs(outcome), COMPONENT_WIDTH * self._pieces.solved.sum()
        )
        numbers, places, weights, means, variances = found.reshape(-1, COMPONENT_WIDTH).T
        for number, gaussian in enumerate(self._gaussians):
            if gaussian in transforms and len(at := np.flatnonzero(numbers == number)):
                means[at], sds = transforms[gaussian].moments(means[at], variances[at] ** 0.5)
                variances[at] = sds**2
        chosen = list(map(self._gaussians.index, wanted))
        lines = np.zeros(len(self._gaussians), np.intp)
        lines[chosen] = range(len(wanted))
        cells = lines[numbers.astype(np.intp)] * len(rows) + places.astype(np.intp)
        values = self._factors.columns.values[np.ix_(chosen, rows)]
        mixed = Moments.of([means], cells, values.shape, weights)
        within = np.bincount(cells, weights * variances, values.size).reshape(values.shape)
        sd = np.sqrt(np.maximum(mixed.scatter[..., 0, 0] + within, 0))
        return np.stack([np.where(np.isnan(values), mixed.mean[..., 0], values), sd], axis=1)

    def family_moments(self, outcome: Outcome, weights: Array) -> dict[int, tuple[Moments, Array]]:
        """For each Gaussian, the moments that the rows are expected to give its family, and how
        much of their weight is from rows that measure it."""
        starts = self._equations.sum_starts
        sums = self._run(SUMS, _beliefs(outcome) * weights, starts[-1])
        found = {}
        for number in np.flatnonzero(self._equations.roles != NEVER):
            gaussian = self._gaussians[number]
            regression = self._model.gaussians[gaussian]
            shape = regression.parameters.shape[1:]
            width = len(regression.continuous_parents) + 1
            lines = sums[starts[number] : starts[number + 1]].reshape(*shape, -1)
            lower = lines[..., 2 + width :].reshape(*shape, width, width)
            scatter = lower + np.tril(lower, -1).swapaxes(-1, -2)
            moments = Moments(lines[..., 0], lines[..., 2 : 2 + width], scatter)
            found[gaussian] = moments, lines[..., 1]
        return found

    def _run(self, goal: int, cells: Array, size: float) -> Array:
        job = Pass(goal, self._factors.share_scopes, cells, np.zeros(int(size)))
        found = run_pass(
            self._equations, self._parameters, self._factors.columns, self._pieces, job
        )
        self._check(found)
        return found

    def _check(self, numbers: Array) -> None:
        if not (numbers < inf).all():
            raise out_of_range(self._model, sorted(self._gaussians))


def _beliefs(outcome: Outcome) -> Array:
    """The probability of each cell of the factors given its row, or 0 in an impossible row."""
    is_possible = outcome.totals[0] > 0
    return np.vstack([is_possible, outcome.answers * is_possible])


def by_factor(model: Model, logs: Array, supplied: Sequence[Scope]) -> dict[int, Array]:
    """Split factors that lie end to end. The last keeps any cells that are left over."""
    cells = [prod(model.sizes[variable] for variable in family) for family in supplied]
    tables = np.split(logs, list(accumulate(cells[:-1])))
    return {family[-1]: table for family, table in zip(supplied, tables, strict=False)}


def piece_factors(
    model: Model,
    equations: Equations,
    codes: Mapping[int, Codes],
    numbers: Mapping[int, Array],
    count: int,
    memory_limit: float,
) -> Iterator[tuple[Integers, PieceFactors]]:
    """The rows that share their factors' scopes, and then the others, with like sizes together."""
    shared = _shared_factors(model, equations, codes, numbers, count)
    everyone = np.arange(count)
    is_shared, cells, solved = np.empty(count, bool), np.empty(count), np.empty(count)
    step = _CELLS_SPLIT_AT_ONCE // (len(equations.variables) + 1) + 1
    for start in range(0, count, step):
        rows = slice(start, start + step)
        pieces = find_pieces(equations, shared.columns, everyone[rows])
        is_shared[rows] = pieces.unhosted == 0
        cells[rows] = pieces.cells
        solved[rows] = pieces.solved
    needed = CELL_BYTES * (4 * cells + equations.has_wanted * solved)
    if needed.max() > memory_limit:
        raise RowTooLarge(int(needed.argmax()), needed.max(), memory_limit)

    if is_shared.any():
        yield everyone[is_shared], replace(shared, solved=solved[is_shared].mean())
    stand_ins = tuple([(gaussian,) for gaussian in sorted(equations.variables.tolist())])
    unshared = replace(shared, supplied=stand_ins, share_scopes=False)
    magnitudes = np.log2(np.maximum(cells, _MOST_SHARED_CELLS / 2)) // 2
    for magnitude in np.unique(magnitudes[~is_shared]):
        alike = everyone[~is_shared & (magnitudes == magnitude)]
        yield (
            alike,
            replace(unshared, factor_cells=int(cells[alike].max()), solved=solved[alike].mean()),
        )


def _shared_factors(
    model: Model,
    equations: Equations,
    codes: Mapping[int, Codes],
    numbers: Mapping[int, Array],
    count: int,
) -> PieceFactors:
    """A table for each Gaussian, on those of its discrete parents that any row lacks."""
    gaussians = equations.variables.tolist()
    values = np.empty((len(gaussians), count))
    for number, gaussian in enumerate(gaussians):
        values[number] = numbers.get(gaussian, nan)
    states = np.zeros((len(model.sizes), count), np.int32)
    lacking = set()
    for parent in set(equations.parents.tolist()):
        states[parent] = codes.get(parent, GAP)
        if states[parent].min() == GAP:
            lacking.add(parent)

    host_of: dict[Scope, int] = {}
    hosts, starts, strides = [], [], []
    cells = 1  # for what lacks no discrete parent
    for number, gaussian in enumerate(gaussians):
        parents = model.gaussians[gaussian].discrete_parents
        scope = tuple(sorted(lacking.intersection(parents)))
        shape = [model.sizes[parent] for parent in scope]
        stride_of = dict(zip(scope, strides_of(shape), strict=True))
        strides += [stride_of.get(parent, 0) for parent in parents]
        starts.append(cells)
        if scope and scope not in host_of and prod(shape) <= _MOST_SHARED_CELLS:
            host_of[scope] = number
            cells += prod(shape)
        hosts.append(host_of.get(scope, NOWHERE))
    columns = Columns(values, states, *(np.array(a, np.int64) for a in (hosts, starts, strides)))
    supplied = tuple([(*scope, gaussians[host]) for scope, host in host_of.items()])
    return PieceFactors(model, equations, columns, supplied, cells, len(gaussians))
