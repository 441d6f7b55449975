"""The conditional probability table of one discrete variable."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnet._support.arrays import Array, read_only
from bnet._support.display import MOST_ROWS, Grid, format_probability
from bnet._support.labels import OneOrMore, State
from bnet._support.limits import check_table_size
from bnet.errors import WrongType
from bnet.model import gates
from bnet.model.gates import Gate
from bnet.model.rows.checks import (
    WrongRow,
    check_frame_labels,
    check_parents,
    normalise_rows,
    numbers_in_shape,
    ordered_parents,
    row_order,
    row_position,
)
from bnet.model.rows.typed import read_rows, rows_of_function
from bnet.model.table import Table
from bnet.model.tally import Tally, checked_tally
from bnet.model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

_MOST_COMPARED_ROWS = 2**16


Draft: TypeAlias = tuple[Variable, tuple[Variable, ...], Array]
"""A variable, its parents, and probabilities that are not yet checked."""


class CPT(Table):
    """The conditional probability table of a discrete variable: P(variable | parents).

    Parameters
    ----------
    name
        The name of the variable.
    table
        Without parents, ``{state: probability}``. With parents, one such row for each state of
        the parent, or for each tuple of the parents' states. A state that a row leaves out gets 0,
        and states keep the order in which they first appear. One number in place of each row is
        P(True) of a boolean variable. A frame like that of ``to_frame`` will do as well. A row
        must sum to 1 but for the rounding of its digits: 0.333 three times does, but 0.9999 and
        0.001 do not.
    parents
        The names of the parents, in the order of the keys.
    cuts
        The bounds between intervals, if the states stand for intervals, lowest first.
    ordered
        Whether the states are levels that rise, such as low, medium and high. A fit then lets
        neighbours borrow from each other, and a counterfactual can keep a case's rank.

    Notes
    -----
    States are all strings, all integers or all booleans, and keep their type. With ``cuts`` they
    may not be numbers, since a number is then a measurement. Each interval includes its lower
    bound, and the outer two are unbounded.

    A row within 1e-14 of summing to 1 is stored untouched, and one within 0.002 is normalised.
    Unless it comes from an array or a file, the error must also be one that rounding explains, or
    under 1% of its smallest entry. ``table[key]`` gives a row as a dict.

    Examples
    --------
    >>> CPT("Grass", {"yes": {"wet": 0.9, "dry": 0.1},
    ...               "no": {"wet": 0.2, "dry": 0.8}}, parents=["Rain"])
    P(Grass | Rain)
    Rain       wet       dry
    yes   0.900000  0.100000
    no    0.200000  0.800000

    A boolean variable needs only the probability of True.

    >>> CPT("Call", {True: 0.9, False: 0.25}, parents=["Alarm"])[False]
    {False: 0.75, True: 0.25}

    With ``cuts``, a number finds its interval.

    >>> CPT("Age", {"child": 0.2, "adult": 0.8}, cuts=[18])[30]
    0.8
    """

    __slots__ = ("_tally",)

    kind = "discrete"
    _variable: Variable

    def __init__(
        self,
        name: str,
        table: Mapping[Any, Any] | float | pd.DataFrame,
        parents: str | Iterable[str] = (),
        cuts: Iterable[float] | None = None,
        *,
        ordered: bool = False,
    ) -> None:
        variable, inputs, values = read_rows(name, table, ordered_parents(name, parents))
        if cuts is not None:
            variable = variable.with_cuts(cuts)
        elif ordered and variable.cuts is None:
            variable = variable.with_order(True)
        self._fill(variable, inputs, values, tally=None)

    @classmethod
    def from_variables(
        cls,
        variable: Variable,
        parents: Sequence[Variable],
        values: ArrayLike,
        tally: Tally | None = None,
    ) -> CPT:
        """Make a table from variables that other tables share, as learners do.

        Parameters
        ----------
        variable, parents
            Such as the ``variable`` and ``parent_variables`` of another table.
        values
            The probabilities, with an axis for each parent and a last one for the variable.
        tally
            The counts behind them, if the table was fitted.

        Examples
        --------
        >>> rain = CPT("Rain", {"yes": 0.2, "no": 0.8})
        >>> CPT.from_variables(rain.variable, [], [0.5, 0.5])["yes"]
        0.5
        """
        table = cls.__new__(cls)
        table._fill(variable, tuple(parents), values, tally)
        return table

    @classmethod
    def from_array(
        cls,
        name: str,
        values: ArrayLike,
        states: Iterable[State],
        parents: Mapping[str, Iterable[State]] | None = None,
        cuts: Iterable[float] | None = None,
        *,
        ordered: bool = False,
    ) -> CPT:
        """Make a table from an array of probabilities.

        Parameters
        ----------
        name
            The name of the variable.
        values
            The probabilities, with an axis for each parent and a last one for the variable.
        states
            The states of the variable, in the order of the last axis.
        parents
            ``{name: states}`` for each parent, in the order of the axes.
        cuts, ordered
            As in ``CPT``.

        Examples
        --------
        >>> rows = [[0.9, 0.1], [0.2, 0.8]]
        >>> CPT.from_array("Grass", rows, ["wet", "dry"], {"Rain": ["yes", "no"]})["no"]
        {'wet': 0.2, 'dry': 0.8}
        """
        variable = Variable(name, states, bool(ordered)).with_cuts(cuts)
        inputs = _as_variables(name, parents)
        check_frame_labels(variable, inputs, values)
        return cls.from_variables(variable, inputs, values)

    @classmethod
    def noisy_or(
        cls,
        name: str,
        causes: Mapping[str, float | Mapping[Any, float]],
        leak: float = 0.0,
        states: Sequence[State] = ("no", "yes"),
        present: State | None = None,
    ) -> CPT:
        """Make the gate of an effect that each of its causes can bring about independently.

        A gate keeps a few numbers for each cause, so it can have hundreds of them. Its full
        table is worked out only for ``values``, ``to_frame`` and formats that have no gates.

        Parameters
        ----------
        name
            The name of the effect.
        causes
            For each cause, the probability that it alone brings the effect about. A cause with
            other states than the effect's is given as ``{state: probability}``.
        leak
            The probability of the effect when no cause is present.
        states
            The two states, in either order.
        present
            The state in which the effect is there. It may be left out for a pair that says so
            itself: yes and no, true and false, present and absent, 1 and 0, or 是 and 否.

        Examples
        --------
        >>> CPT.noisy_or("Fever", {"Flu": 0.8, "Cold": 0.5})["yes", "yes"]["yes"]
        0.9
        """
        return GateCPT(*gates.noisy_or(name, causes, leak, states, present))

    @classmethod
    def noisy_max(
        cls,
        name: str,
        causes: Mapping[str, Mapping[Any, Mapping[Any, float]]],
        states: Sequence[State],
        leak: Mapping[Any, float] | None = None,
    ) -> CPT:
        """Make the gate of a graded effect, which is as severe as the worst of its causes makes it.

        Parameters
        ----------
        name
            The name of the effect.
        causes
            For each state of each cause, ``{state: probability}`` of the effect if that cause
            acted alone. What a row leaves goes to the first state, so ``{}`` means no effect.
        states
            The states of the effect, from absent to the most severe.
        leak
            Such a row for when no cause acts.

        Examples
        --------
        >>> causes = {"Flu": {"no": {}, "yes": {"mild": 0.25, "high": 0.5}},
        ...           "Cold": {"no": {}, "yes": {"mild": 0.5}}}
        >>> CPT.noisy_max("Fever", causes, ["none", "mild", "high"])["yes", "yes"]
        {'none': 0.125, 'mild': 0.375, 'high': 0.5}
        """
        return GateCPT(*gates.noisy_max(name, causes, states, leak))

    @classmethod
    def k_of_n(
        cls,
        name: str,
        k: int,
        parents: OneOrMore | Mapping[str, Iterable[State]],
        present: State | None = None,
        states: Sequence[State] = (False, True),
    ) -> CPT:
        """Make a gate that is true when at least ``k`` of its parents are present.

        The work grows with the number of parents times the square of ``k``, or of the number that
        may be absent if that is smaller.

        Parameters
        ----------
        name
            The name of the gate.
        k
            1 makes an OR gate, and the number of parents an AND gate.
        parents
            Their names, or ``{name: states}``.
        present
            The state that counts. A parent with a pair such as True and False, or yes and no,
            needs none, and can stand beside parents that do.
        states
            The gate's own two states: such a pair, or one that holds ``present``.

        Examples
        --------
        >>> CPT.k_of_n("Trip", 2, ["A", "B", "C"])[True, False, True]
        {False: 0.0, True: 1.0}
        """
        return GateCPT(*gates.k_of_n(name, k, parents, present, states))

    @classmethod
    def deterministic(
        cls,
        name: str,
        function: Callable[..., State],
        parents: Mapping[str, Iterable[State]],
        states: Iterable[State] | None = None,
    ) -> CPT:
        """Make the table of a variable whose state follows from its parents' states.

        Parameters
        ----------
        name
            The name of the variable.
        function
            Takes a state of each parent, in order, and returns the variable's state.
        parents
            ``{name: states}`` for each parent.
        states
            The states of the variable. By default they are the function's results, sorted.

        Examples
        --------
        >>> CPT.deterministic("Sum", lambda a, b: a + b, {"A": [0, 1], "B": [0, 1]}).states
        (0, 1, 2)
        """
        inputs = _as_variables(name, parents)
        variable, values = rows_of_function(name, function, inputs, states)
        return cls.from_variables(variable, inputs, values)

    def _fill(
        self,
        variable: Variable,
        parents: tuple[Variable, ...],
        values: ArrayLike,
        tally: Tally | None,
    ) -> None:
        check_parents(variable.name, [parent.name for parent in parents])
        family = (*parents, variable)
        array = numbers_in_shape(family, values, "values")
        if not normalise_rows(array.reshape(-1, array.shape[-1])):
            raise WrongRow.first_in(variable, parents, array)
        self._store(variable, parents, read_only(array), tally and checked_tally(family, tally))

    def _store(
        self, variable: Variable, parents: tuple[Variable, ...], values: Array, tally: Tally | None
    ) -> None:
        self._name = variable.name
        self._variable = variable
        self._parents = tuple([parent.name for parent in parents])
        self._parent_variables = parents
        self._values = values
        self._tally = tally

    @property
    def counts(self) -> Array | None:
        """The rows counted in each cell, if the table was fitted."""
        return self._tally.counts if self._tally else None

    @property
    def prior(self) -> float | Array | None:
        """The pseudo-counts that were added to ``counts``, if the table was fitted.

        Notes
        -----
        By default they follow a simple model of the table: the variable's base rate, times one
        effect for each parent. Effects that the counts do not support fade away, and an only parent
        has none. Where states are numbers or intervals, the model starts from a gently curved
        regression, so that neighbouring states borrow from each other. The model is worth from 1/64
        to 4,096 cases in each row, as the marginal likelihood of the counts decides. It depends on
        the counts alone, so weights, ``update`` and partitions all agree with one fit.
        """
        return self._tally.prior if self._tally else None

    @property
    def variable(self) -> Variable:
        """The name with its states and cuts."""
        return self._variable

    @property
    def tally(self) -> Tally | None:
        """The counts and the prior, if the table was fitted."""
        return self._tally

    def __getitem__(self, key: object) -> dict[State, float] | float:
        """Look up a row or, in a table without parents, a probability.

        Parameters
        ----------
        key
            A state of the parent, a tuple with a state of each parent, or, without parents, a
            state of the variable.

        Examples
        --------
        >>> from bnet import datasets
        >>> asia = datasets.asia()
        >>> asia["smoke"]["yes"], asia["lung"]["yes"]
        (0.5, {'yes': 0.1, 'no': 0.9})
        """
        if not self._parents:
            return float(self._values[self._variable.index(key)])
        row = self._values[row_position(self.name, self._parent_variables, key)]
        return dict(zip(self.states, row.tolist(), strict=True))

    def _with_parent_variables(self, parents: Sequence[Variable]) -> CPT:
        rows = row_order(self.name, self._parent_variables, parents)
        tally = self._tally and self._tally.reordered(rows)
        return CPT.from_variables(self._variable, parents, self._values[rows], tally)

    def without_cuts(self) -> CPT:
        """Return the same table with the intervals of its variable as plain states.

        Examples
        --------
        >>> CPT("Age", {"child": 0.2, "adult": 0.8}, cuts=[18]).without_cuts().cuts is None
        True
        """
        variable = self._variable.with_cuts(None)
        return CPT.from_variables(variable, self._parent_variables, self._values, self._tally)

    def _titles(self) -> Sequence[State]:
        return self.states

    def _format_row(self, row: Array) -> Iterator[str]:
        return map(format_probability, row)

    def __reduce__(self) -> tuple[Any, ...]:
        parts = (self._variable, self._parent_variables, self._values, self._tally)
        return CPT.from_variables, parts


class GateCPT(CPT):
    """A table that is kept as its gate. The full table is worked out when it is asked for.

    A fitted one has ``information`` in place of counts: for each level, the matrix of Fisher's
    information about the gate's hazards. It is scaled so that its diagonal is in cases.
    """

    __slots__ = ("_full_table", "gate", "information")

    def __init__(
        self,
        variable: Variable,
        parents: Sequence[Variable],
        gate: Gate,
        information: Array | None = None,
    ) -> None:
        self._name = variable.name
        self._variable = variable
        self._parents = tuple([parent.name for parent in parents])
        self._parent_variables = tuple(parents)
        self._tally = None
        self._full_table: Array | None = None
        self.gate = gate
        self.information = information
        check_parents(self._name, self._parents)

    @property
    def _values(self) -> Array:  # type: ignore[override]
        if self._full_table is None:
            advice = "It is a gate: JSON keeps it as one, and no question needs its table."
            shape = [len(member.states) for member in (*self._parent_variables, self._variable)]
            check_table_size(self._name, shape, advice=advice)
            self._full_table = self.gate.table()
        return self._full_table

    @property
    def _row_count(self) -> int:
        return prod(len(parent.states) for parent in self._parent_variables)

    def __getitem__(self, key: object) -> dict[State, float] | float:
        if not self._parents:
            return super().__getitem__(key)
        row = self.gate.table(row_position(self.name, self._parent_variables, key))
        return dict(zip(self.states, row.tolist(), strict=True))

    def _with_parent_variables(self, parents: Sequence[Variable]) -> CPT:
        places = self.gate.row_order(self._name, self._parent_variables, parents)
        rows = self.gate.rows
        gate = replace(self.gate, strengths=tuple([rows[at] for at in places]))
        order = np.concatenate([[0], *places])
        information = None if self.information is None else self.information[:, order][..., order]
        return GateCPT(self._variable, parents, gate, information)

    def without_cuts(self) -> CPT:
        variable = self._variable.with_cuts(None)
        return GateCPT(variable, self._parent_variables, self.gate, self.information)

    def _grid(self) -> Grid:
        """The full table if it can be shown whole."""
        if self._row_count <= MOST_ROWS:
            return super()._grid()
        return self.strengths_grid(self._format_row)

    def strengths_grid(self, format_row: Callable[[Array], Iterable[str]]) -> Grid:
        """What each state of a cause brings about alone, if it does anything."""
        gate = self.gate
        rows = [
            [parent.name, state, *list(format_row(row))[1:]]
            for parent, strengths in zip(self._parent_variables, gate.strengths, strict=True)
            for state, row in zip(parent.states, strengths, strict=True)
            if row[1:].any()
        ]
        if gate.kind == "k_of_n":
            title = f"{self._name}: at least {gate.k} of {len(self._parents)}"
            return Grid(title, ["cause", "state"], [row[:2] for row in rows], len(rows), 2)
        rows.insert(0, ["(leak)", "", *list(format_row(gate.leak))[1:]])
        header = ["cause", "state", *(self.states[place] for place in gate.levels[1:])]
        return Grid(f"{self._name}: {gate.kind.replace('_', '-')}", header, rows, len(rows), 2)

    def __eq__(self, other: object) -> bool:
        """Equal to any table with the same rows. Two large gates go by their strengths."""
        if isinstance(other, GateCPT):
            is_same = self.gate.simplified() == other.gate.simplified()
            if is_same or self._row_count > _MOST_COMPARED_ROWS:
                return is_same and self._labels() == other._labels()
        return super().__eq__(other)

    __hash__ = CPT.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return GateCPT, (self._variable, self._parent_variables, self.gate, self.information)


def build_tables(drafts: Sequence[Draft], tallies: Sequence[Tally] = ()) -> list[CPT]:
    """Make many tables at once. The caller vouches for their shapes, parents and any tallies.

    A call of numpy costs more than the work in a small table, so all rows of one width are
    checked together, and their tables share one array.
    """
    tables = [CPT.__new__(CPT) for _ in drafts]
    by_width: dict[int, list[tuple[CPT, Draft]]] = defaultdict(list)
    for table, draft in zip(tables, drafts, strict=True):
        by_width[len(draft[0].states)].append((table, draft))
    for width, group in by_width.items():
        cells = np.concatenate([values for _, (_, _, values) in group], axis=None)
        if not normalise_rows(cells.reshape(-1, width)):
            return [CPT.from_variables(*draft) for draft in drafts]  # which names the first fault
        cells.setflags(write=False)
        start = 0
        for table, (variable, parents, values) in group:
            end = start + values.size
            table._store(variable, parents, cells[start:end].reshape(values.shape), None)
            start = end
    for table, tally in zip(tables, tallies, strict=False):
        prior = read_only(tally.prior) if isinstance(tally.prior, np.ndarray) else tally.prior
        table._tally = tally._replace(counts=read_only(tally.counts.copy()), prior=prior)
    return tables


def _as_variables(name: str, parents: Mapping[str, Iterable[State]] | None) -> list[Variable]:
    if parents and not isinstance(parents, Mapping):
        raise WrongType(f"The parents of {name!r} must be {{name: states}}, not {parents!r}.")
    return [Variable(parent, states) for parent, states in (parents or {}).items()]
