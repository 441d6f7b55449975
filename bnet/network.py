"""The network that users hold. It checks arguments and delegates to the layers below."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bnet.display import Grid, Tabular
from bnet.files import PathLike
from bnet.labels import Names, State, as_names
from bnet.model import graphs
from bnet.model.cpt import CPT

if TYPE_CHECKING:
    import networkx as nx


class BayesianNetwork(Tabular):
    def __init__(self, tables: Iterable[CPT]) -> None:
        self._tables = graphs.connect(tables)
        self._parents = {name: table.parents for name, table in self._tables.items()}
        self._order = graphs.topological_order(self._parents)
        self._names = Names(list(self._tables))

    @property
    def variables(self) -> tuple[str, ...]:
        return self._names.labels

    @property
    def tables(self) -> tuple[CPT, ...]:
        return tuple(self._tables.values())

    def states(self, name: str) -> tuple[State, ...]:
        return self[name].states

    def __getitem__(self, name: str) -> CPT:
        return self._tables[self._names.resolve(name)]

    @cached_property
    def graph(self) -> nx.DiGraph[str]:
        return graphs.frozen_graph(self._parents)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BayesianNetwork) and self.tables == other.tables

    def _grid(self) -> Grid:
        return Grid("", ["variable"], [[name] for name in self._tables], len(self._tables), 1)

    def save(self, path: PathLike) -> None:
        from bnet.formats.storage import write_tables

        write_tables(self.tables, path)

    def to_pgmpy(self) -> Any:
        from bnet.formats.pgmpy import to_model

        return to_model(self.tables)


def load(path: PathLike) -> BayesianNetwork:
    from bnet.formats.storage import read_tables

    return BayesianNetwork(read_tables(path))


def from_pgmpy(model: Any) -> BayesianNetwork:
    from bnet.formats.pgmpy import from_model

    return BayesianNetwork(from_model(model))
