"""A file's variables and edges, checked as a whole before any table is built."""

from collections.abc import Callable, Collection, Sequence
from math import prod
from typing import Generic, Literal, TypeAlias, TypeVar

import numpy as np

from bnet._support.arrays import Array
from bnet._support.files import Fault
from bnet._support.labels import Names, State, listing
from bnet.errors import CycleError, InvalidTable, WrongType
from bnet.formats.common.faults import clipped
from bnet.formats.common.limits import check_cells, check_parent_count
from bnet.formats.common.word_lists import WordList
from bnet.graphs.dag import check_acyclic
from bnet.model.cpt import Draft, build_tables
from bnet.model.rows.checks import WrongRow
from bnet.model.table import Table
from bnet.model.variable import CutVariable, Variable, describe_row

Place = TypeVar("Place")
"""Where something is in a file, such as a position in its text or an XML element."""

Cells: TypeAlias = tuple[Array, Callable[[int], int]]
"""A table's probabilities, with the variable changing fastest and then the last parent, and a
function from the index of one to its line."""

Order: TypeAlias = Literal["usual", "first parent fastest", "variable slowest"]
"""Usually the variable changes fastest, then the last parent."""


class Family:
    """A variable and its parents. Its table has ``height`` rows of ``width`` probabilities."""

    __slots__ = ("continuous_parents", "height", "name", "parents", "shape", "variable", "width")

    def __init__(
        self, variable: Variable, parents: tuple[Variable, ...], continuous_parents: Sequence[str]
    ) -> None:
        self.name = variable.name
        self.variable = variable
        self.parents = parents
        self.continuous_parents = continuous_parents
        self.shape = [len(parent.states) for parent in parents]
        self.height = prod(self.shape)
        self.width = len(variable.states)

    def describe(self, row: int) -> str:
        return describe_row(self.parents, map(int, np.unravel_index(row, self.shape)))

    def full_table(self, listed: WordList, order: Order = "usual") -> Cells:
        values = listed.numbers(self.height * self.width)
        if order == "usual":
            return values, listed.line
        indices = np.arange(len(values))
        if order == "variable slowest":
            indices = indices.reshape(self.width, -1).T.ravel()
        else:
            reversed_parents = indices.reshape(*self.shape[::-1], self.width)
            indices = np.moveaxis(reversed_parents.T, 0, -1).ravel()
        return values[indices], lambda cell: listed.line(int(indices[cell]))

    def deterministic_table(
        self,
        listed: WordList,
        find: Callable[[str], int | None],
        no_result: Collection[str] = (),
    ) -> Cells:
        """``find`` gives the position of the state that a word stands for.

        A word in ``no_result`` gets a uniform row.
        """
        if len(listed.words) != self.height:
            needed = f"needs {self.height:,} states, one for each row"
            raise listed.fault(f"{needed}, but has {len(listed.words):,}.")
        rows_by_word: dict[str, list[int]] = {}
        for row, word in enumerate(listed.words):
            rows_by_word.setdefault(word, []).append(row)
        values = np.zeros((self.height, self.width))
        for word, rows in rows_by_word.items():
            if word in no_result:
                values[rows] = 1 / self.width
            elif (position := find(word)) is not None:
                values[rows, position] = 1
            else:
                message = f"has an unknown entry: {self.variable.describe_unknown(clipped(word))}"
                raise listed.fault(message, rows[0])
        return values, lambda cell: listed.line(cell // self.width)


class Outline(Generic[Place]):
    """A reader declares the variables, closes the list, connects each, and builds the tables."""

    def __init__(self, line: Callable[[Place], int | None], table_term: str) -> None:
        self.continuous: set[str] = set()
        self.gates: set[str] = set()
        """Those that get no full table, so that the limits on one do not apply."""
        self._line = line
        self._table_term = table_term
        self._variables: dict[str, Variable] = {}
        self._families: dict[str, Family] = {}
        self._parents: dict[str, Sequence[str]] = {}
        self._declared_at: dict[str, Place] = {}
        self._connected_at: dict[str, Place] = {}
        self._names = Names([])

    def declare(
        self,
        name: str,
        states: Sequence[State],
        place: Place,
        kind: str = "chance",
        *,
        cuts: Sequence[float] | None = None,
        is_ordered: bool = False,
        states_place: Place | None = None,
    ) -> None:
        if name in self._variables:
            raise self._fault(place, f"The variable {name!r} is declared twice.")
        if kind in ("gaussian", "utility"):
            states = ["any"]  # a stand-in, which no table gets
        if kind == "gaussian":
            self.continuous.add(name)
        try:
            if cuts is None:
                variable = Variable(name, states, is_ordered)
            else:
                variable = CutVariable(name, cuts, states)
        except (InvalidTable, WrongType) as error:
            raise self._fault(place if states_place is None else states_place, error) from None
        self._variables[name] = variable
        self._declared_at[name] = place

    def close(self, end: Place, variable_term: str) -> None:
        if not self._variables:
            message = f"It has no {variable_term}. Is it cut short, or in another format?"
            raise self._fault(end, message)
        self._names = Names(list(self._variables))

    def knows(self, name: str) -> bool:
        return self._names.find(name) is not None

    def connect(self, name: str, parent_names: Sequence[str], place: Place) -> Family:
        known = self._variables
        try:
            variable = known[name]
            parents = tuple(map(known.__getitem__, parent_names))
        except KeyError:
            name = self._declared_name(name, "The variable", place)
            role = f"The parent of {name!r} named"
            resolved = [self._declared_name(parent, role, place) for parent in parent_names]
            return self.connect(name, resolved, place)
        if name in self._families:
            first = self._line(self._connected_at[name])
            raise self._fault(place, f"{name!r} has a second table. The first is on line {first}.")
        if len(set(parent_names)) < len(parents):
            raise self._fault(place, f"{name!r} names a parent twice: {listing(parent_names)}.")
        if name not in self.gates:
            check_parent_count(name, len(parents))
        weighted: Sequence[str] = ()
        if not self.continuous.isdisjoint(parent_names):
            weighted = [parent for parent in parent_names if parent in self.continuous]
            parents = tuple(parent for parent in parents if parent.name not in self.continuous)
            if name not in self.continuous:
                raise self._fault(
                    place,
                    f"In the table of {name!r}, the parent {weighted[0]!r} is continuous, "
                    "which a discrete node cannot have.",
                )
        self._parents[name] = parent_names
        self._connected_at[name] = place
        family = self._families[name] = Family(variable, parents, weighted)
        return family

    def tables(self, read_table: Callable[[Family], Cells | Table]) -> dict[str, Table]:
        """In order. ``read_table`` may give a finished table, and its faults need no name."""
        tables: dict[str, Table] = {}
        drafts: list[Draft] = []
        line_of_cell = {}
        for family in self.families():
            name = family.name
            try:
                found = read_table(family)
            except Fault as fault:
                raise Fault(f"In the table of {name!r}, ", fault, line=fault.line) from None
            if isinstance(found, tuple):
                values, line_of_cell[name] = found
                values = values.reshape(*family.shape, family.width)
                drafts.append((family.variable, family.parents, values))
            else:
                tables[name] = found
        try:
            tables.update(zip(line_of_cell, build_tables(drafts), strict=True))
        except WrongRow as error:
            cell = error.table_row * self._families[error.table_name].width
            raise Fault(error, line=line_of_cell[error.table_name](cell)) from None
        return {name: tables[name] for name in self._variables}

    def families(self) -> list[Family]:
        """In the order of declaration, once they are known to be whole, acyclic and in bounds."""
        for name, place in self._declared_at.items():
            if name not in self._families:
                message = f"{name!r} has no {self._table_term}. Is the file cut short?"
                raise self._fault(place, message)
        try:
            check_acyclic(self._parents)
        except CycleError as cycle:
            members = set(cycle.names)
            last = next(name for name in reversed(self._parents) if name in members)
            raise self._fault(self._connected_at[last], cycle) from None
        full = (family for name, family in self._families.items() if name not in self.gates)
        check_cells({family.name: family.height * family.width for family in full})
        return [self._families[name] for name in self._variables]

    def _declared_name(self, name: str, role: str, place: Place) -> str:
        """A reference may differ from its declaration in case, if that is unambiguous."""
        position = self._names.find(name)
        if position is None:
            hint = self._names.hint(clipped(name), "variables")
            raise self._fault(place, f"{role} {clipped(name)!r} is not declared. {hint}")
        return self._names.labels[position]

    def _fault(self, place: Place, reason: str | Exception) -> Fault:
        return Fault(reason, line=self._line(place))
