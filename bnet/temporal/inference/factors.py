"""The numbers of a link's factor: the probability of a step's findings, in each of its cells."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log, pi, prod
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.data.frames.columns import GAP, Codes
from bnet.graphs.dag import topological_order
from bnet.inference.batch.rows import Rows
from bnet.inference.engine import Engine
from bnet.model.cpt import GateCPT
from bnet.model.dynamic import causes_of, placeholder, split_lag
from bnet.model.table import Table
from bnet.temporal.inference.cells import Selection
from bnet.temporal.inference.steps import gaps_in


class CellGrid(NamedTuple):
    """Those rows of a factor that use the same tables, and that have as many cells."""

    names: tuple[str, ...]
    phase: int
    rows: Selection
    start: int
    """Where their cells start, among those of all factors."""
    order: Literal["C", "F"]
    """``"F"`` if each row's cells lie together, as runs must. numpy is quicker the other way."""
    shape: tuple[int, int]
    """By cell and row."""
    columns: Mapping[str, NDArray[Any]]
    """Each cell's states and its row's findings, in shapes that broadcast to the grid's.
    A variable that nothing shows has no column."""
    known: frozenset[str]
    """The variables that have a value in every cell."""

    def part_of(self, all_cells: NDArray[Any]) -> NDArray[Any]:
        """A view in the grid's shape."""
        return all_cells[self.start : self.start + prod(self.shape)].reshape(
            self.shape, order=self.order
        )

    def row_starts(self) -> NDArray[np.uint32]:
        """Where the first cell of each row lies, among those of all factors."""
        size, rows = self.shape
        apart = size if self.order == "F" else 1
        return np.arange(self.start, self.start + apart * rows, apart, dtype=np.uint32)

    def flat_columns(self) -> dict[str, NDArray[Any]]:
        return {n: np.broadcast_to(c, self.shape).ravel() for n, c in self.columns.items()}


class TableGroup:
    """The tables of one factor, in one phase."""

    def __init__(self, tables: Sequence[Table], step: Mapping[str, Table]) -> None:
        """``step`` has a table for every variable, to give the states of the parents."""
        self.tables = tables
        self.members = {name for table in tables for name in (table.name, *table.parents)}
        self._step = step

    @cached_property
    def _roots(self) -> list[Table]:
        outside = sorted(self.members.difference(table.name for table in self.tables))
        return [placeholder(self._step[split_lag(name)[0]], name) for name in outside]

    @cached_property
    def network(self) -> list[Table]:
        """The tables, parents first, with a placeholder for each parent from outside."""
        tables = {table.name: table for table in [*self._roots, *self.tables]}
        earlier = {n: (*t.parents, *causes_of(t, self._step)) for n, t in tables.items()}
        return [tables[name] for name in topological_order(earlier) if name in tables]

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.network)

    def needs_inference(self, grid: CellGrid) -> bool:
        """Whether some parent is unknown, so that the factor is more than a table's entry."""
        return not all(grid.known.issuperset(table.parents) for table in self.tables)

    def write_logs(self, grid: CellGrid, memory_limit: float, out: Array) -> None:
        """The natural log of each cell, with the remaining gaps summed out."""
        if self.needs_inference(grid) or any(isinstance(t, GateCPT) for t in self.tables):
            out[:] = self._rows(grid, memory_limit).log_likelihood().reshape(grid.shape)
            for root in self._roots:
                out -= _log_entries(root, grid, np.empty_like(out))
        elif shown := [table for table in self.tables if table.name in grid.columns]:
            _log_entries(shown[0], grid, out)
            for table in shown[1:]:
                out += _log_entries(table, grid, np.empty_like(out))
        else:
            out[:] = 0

    def completed(self, grid: CellGrid, memory_limit: float) -> CellGrid:
        """With the discrete gaps set to their jointly most probable states."""
        unknown = [t.name for t in self.tables if t.variable and t.name not in grid.known]
        if not unknown:
            return grid
        gaps = dict.fromkeys(unknown, np.array(GAP, np.int32))
        rows = self._rows(grid._replace(columns={**gaps, **grid.columns}), memory_limit)
        filled, _ = rows.completed()
        indices = self._engine.model.indices
        # Any state will do in a cell that is impossible.
        best = {name: np.maximum(filled[indices[name]], 0).reshape(grid.shape) for name in unknown}
        return grid._replace(columns={**grid.columns, **best}, known=grid.known.union(best))

    def moments(self, gaussian: str, grid: CellGrid, memory_limit: float) -> Array:
        """A grid of means and a grid of sds, which are 0 in an impossible cell."""
        index = self._engine.model.indices[gaussian]
        moments = self._rows(grid, memory_limit).moments((index,))[index]
        return np.nan_to_num(moments).reshape(2, *grid.shape)

    def _rows(self, grid: CellGrid, memory_limit: float) -> Rows:
        model = self._engine.model
        columns = {model.indices[n]: c for n, c in grid.flat_columns().items() if n in self.members}
        codes: dict[int, Codes] = {v: c for v, c in columns.items() if v not in model.gaussians}
        numbers = {v: column for v, column in columns.items() if v in model.gaussians}
        return Rows(self._engine, codes, prod(grid.shape), memory_limit, numbers=numbers)


def _log_entries(table: Table, grid: CellGrid, out: Array) -> Array:
    """Of a table whose parents are known. A gap in its own column gives 0."""
    configuration = tuple(grid.columns[parent.name] for parent in table.parent_variables)
    values = grid.columns[table.name]
    if table.variable:
        out[:] = np.log(table.values[(*configuration, values)])
    else:
        mean, sd, *weights = np.moveaxis(table.values[configuration], -1, 0)
        for weight, parent in zip(weights, table.continuous_parents, strict=True):
            mean = mean + weight * grid.columns[parent]
        np.subtract(values, mean, out=out)
        out *= 0.5**0.5 / sd
        out *= out
        np.subtract(-np.log(sd) - log(2 * pi) / 2, out, out=out)
    if table.name not in grid.known:
        np.copyto(out, 0, where=gaps_in(values))
    return out
