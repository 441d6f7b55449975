"""Gates: rules that stand for a table, with a few numbers for each cause."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices, read_only
from bnet._support.labels import OneOrMore, State, as_names, listing
from bnet._support.limits import check_count
from bnet.errors import InvalidTable, Option, UnknownState
from bnet.model.rows.checks import ROW_RULE, row_order
from bnet.model.variable import Variable

_OPPOSITES = [("yes", "no"), ("true", "false"), ("present", "absent"), ("1", "0"), ("是", "否")]
_OTHER = "(other)"
"""Stands for the remaining states of a parent, until the network says what they are."""
_SLACK = 1e-9
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Gate:
    """Each cause, and the leak, proposes a level at random. The k-th highest proposal wins.

    Level 0 means that the effect is absent. A noisy-max has ``k`` of 1, and a noisy-or has two
    levels besides. A k-of-n gate has two levels, no leak, and strengths of 0 and 1.
    """

    kind: Literal["noisy_or", "noisy_max", "k_of_n"]
    levels: tuple[int, ...]
    """For each level, the position of its state among the variable's states."""
    strengths: tuple[Array, ...]
    """For each parent, P(proposal | state), with a row for each state and a column a level."""
    leak: Array
    """P(proposal) of the causes that the network leaves out."""
    k: int = 1

    def __post_init__(self) -> None:
        for numbers in (*self.strengths, self.leak):
            numbers.setflags(write=False)

    @property
    def rows(self) -> Array:
        """The leak, and then the strengths of each parent in turn."""
        return np.vstack([self.leak, *self.strengths])

    @property
    def hazards(self) -> Array:
        """For each level above 0 and each of the ``rows``, P(level | no higher one).

        Among the cases in which nothing higher wins, these are the strengths of a noisy-or.
        """
        rows = self.rows.T
        return np.asarray(rows / np.maximum(rows.cumsum(axis=0), _TINY))[1:]

    def split(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """An array that goes by the ``rows``, as that of the leak and that of each parent."""
        leak, *others = np.split(rows, np.cumsum([1, *map(len, self.strengths)])[:-1])
        return [leak[0], *others]

    def of_proposals(self, count: int) -> Gate:
        """The gate whose parents are so many proposals, of which it takes the highest."""
        certain = np.eye(len(self.levels))
        return Gate(self.kind, self.levels, (certain,) * count, certain[0])

    def table(self, at: Sequence[int] | None = None) -> Array:
        """The full table, or just its row ``at`` a position among each parent's states."""
        rows = self.strengths
        if at is not None:
            rows = tuple([strengths[state] for strengths, state in zip(rows, at, strict=True)])
        if self.kind == "k_of_n":
            counts = np.zeros((), np.int16 if len(rows) < 2**15 else np.intp)
            for row in rows:
                counts = np.add.outer(counts, row[..., 1] > 0)
            by_level = np.eye(2).take(counts >= self.k, axis=0)
        else:
            by_level = self.leak
            for row in rows:
                by_level = highest_of(by_level[..., None, :] if at is None else by_level, row)
        return read_only(by_level.take(np.argsort(self.levels), axis=-1))

    def row_order(
        self, name: str, written: Sequence[Variable], parents: Sequence[Variable]
    ) -> list[Indices]:
        """For each parent's own states, the ``rows`` of the ``written`` ones."""
        _, *places = self.split(np.arange(len(self.rows)))
        triples = zip(places, written, parents, strict=True)
        return [rows[_state_order(name, old, new)] for rows, old, new in triples]

    def simplified(self) -> Gate:
        """The same rule with ``k`` of 1, if there is one: an AND is an OR of what is absent."""
        if self.k == 1 or self.k < len(self.strengths):
            return self
        strengths = tuple([rows[:, ::-1] for rows in self.strengths])
        return replace(self, levels=self.levels[::-1], strengths=strengths, k=1)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Gate)
            and (self.levels, self.k) == (other.levels, other.k)
            and len(self.strengths) == len(other.strengths)
            and np.array_equal(self.leak, other.leak)
            and all(map(np.array_equal, self.strengths, other.strengths))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Gate, (self.kind, self.levels, self.strengths, self.leak, self.k)


GateParts: TypeAlias = tuple[Variable, list[Variable], Gate]
"""A variable, its parents and its gate."""


def highest_of(first: Array, second: Array) -> Array:
    """The distribution of the higher of two independent levels, which are the last axis.

    It takes only sums and products: a difference of cumulative sums would lose a rare level.
    """
    highest: Array = first * np.minimum(second.cumsum(axis=-1), 1)
    highest[..., -1] = first[..., -1]
    highest[..., 1:] += second[..., 1:] * first.cumsum(axis=-1)[..., :-1]
    return np.minimum(highest, 1, out=highest)


def noisy_or(
    name: str,
    causes: Mapping[str, float | Mapping[Any, float]],
    leak: float,
    states: Sequence[State],
    present: State | None,
) -> GateParts:
    variable = Variable(name, states)
    if len(variable.states) != 2 or not isinstance(causes, Mapping):
        raise InvalidTable(
            f"The noisy-or {name!r} needs two states, and causes as {{parent: probability}}."
        )
    on = _active_position(variable, present)
    parents, strengths = [], []
    for cause, by_state in causes.items():
        if not isinstance(by_state, Mapping):
            by_state = dict.fromkeys(variable.states, 0.0) | {variable.states[on]: by_state}
        chances = [_probability(name, repr(cause), chance) for chance in by_state.values()]
        parents.append(Variable(cause, by_state))
        strengths.append(np.array([[1 - chance, chance] for chance in chances]))
    leak = _probability(name, "the leak", leak)
    gate = Gate("noisy_or", (1 - on, on), tuple(strengths), np.array([1 - leak, leak]))
    return variable, parents, gate


def noisy_max(
    name: str,
    causes: Mapping[str, Mapping[Any, Mapping[Any, float]]],
    states: Sequence[State],
    leak: Mapping[Any, float] | None,
) -> GateParts:
    variable = Variable(name, states)
    if not (isinstance(causes, Mapping) and all(isinstance(c, Mapping) for c in causes.values())):
        raise InvalidTable(
            f"The noisy-max {name!r} needs causes as {{parent: {{its state: {{state of {name!r}: "
            "probability}}}."
        )
    parents = [Variable(cause, rows) for cause, rows in causes.items()]
    strengths = [
        np.array([_proposal(variable, f"{cause}={state!r}", row) for state, row in rows.items()])
        for cause, rows in causes.items()
    ]
    levels = tuple(range(len(variable.states)))
    leaks = np.array(_proposal(variable, "the leak", {} if leak is None else leak))
    return variable, parents, Gate("noisy_max", levels, tuple(strengths), leaks)


def k_of_n(
    name: str,
    k: int,
    parents: OneOrMore | Mapping[str, Iterable[State]],
    present: State | None,
    states: Sequence[State],
) -> GateParts:
    variable = Variable(name, states)
    if len(variable.states) != 2:
        raise InvalidTable(f"The gate {name!r} needs two states, not {listing(variable.states)}.")
    if isinstance(parents, Mapping):
        inputs = [Variable(parent, its_states) for parent, its_states in parents.items()]
        actives = [_present_or_plain(parent, present) for parent in inputs]
    else:
        pair = (False, True) if present is None else (_OTHER, str(present))
        inputs = [Variable(parent, pair) for parent in as_names(parents, "parents")]
        actives = [1] * len(inputs)
    k = check_count("k", k, least=1)
    if k > len(inputs):
        raise InvalidTable(f"The gate {name!r} needs {k} parents present, but has {len(inputs)}.")
    strengths = [
        np.eye(2).take(np.arange(len(parent.states)) == active, axis=0)
        for parent, active in zip(inputs, actives, strict=True)
    ]
    on = _present_or_plain(variable, present)
    return variable, inputs, Gate("k_of_n", (1 - on, on), tuple(strengths), np.eye(2)[0], k)


def plain_position(variable: Variable) -> int | None:
    """The position of the active state, in a pair that says which it is."""
    if len(variable.states) == 2:
        for active, absent in _OPPOSITES:
            place = variable.find(active)
            if place is not None and variable.find(absent) is not None:
                return place
    return None


def _active_position(variable: Variable, present: State | None) -> int:
    place = plain_position(variable) if present is None else variable.index(present)
    if place is None:
        raise InvalidTable(
            f"In a gate, name the state of {variable.name!r} that counts as present, out of "
            f"{listing(variable.states)}, with ",
            Option("present", ...),
            ".",
        )
    return place


def _present_or_plain(variable: Variable, present: State | None) -> int:
    """Parts that are "ok" or "failed" can so share a gate with other gates, which are boolean."""
    is_plain = variable.find(present) is None and plain_position(variable) is not None
    return _active_position(variable, None if is_plain else present)


def _state_order(name: str, written: Variable, parent: Variable) -> list[int]:
    """For each of the parent's own states, the written one that stands for it."""
    if written.states[0] == _OTHER:
        try:
            active = _present_or_plain(parent, written.states[1])
        except UnknownState as error:
            raise InvalidTable(f"In the gate {name!r}, ", error) from None
        return [int(state == active) for state in range(len(parent.states))]
    if (old := plain_position(written)) is not None:
        if (new := plain_position(parent)) is not None:
            return [0, 1] if old == new else [1, 0]
        if parent.find(written.states[old]) is None:
            raise InvalidTable(
                f"The gate {name!r} cannot tell which of {listing(parent.states)} is the state "
                f"in which {parent.name!r} is present. Name it with ",
                Option("present", ...),
                ", or give a noisy gate the strength of each state.",
            )
    return list(row_order(name, [written], [parent])[0].tolist())


def _proposal(variable: Variable, source: str, row: object) -> list[float]:
    """The first state, if it is left out, takes what the others leave."""
    where = f"In the gate {variable.name!r}, {source}"
    if not isinstance(row, Mapping):
        raise InvalidTable(f"{where} needs {{state: probability}}, not {row!r}.")
    try:
        given = {variable.index(s): _probability(variable.name, source, p) for s, p in row.items()}
    except UnknownState as error:
        raise InvalidTable(f"{where}: ", error) from None
    given.setdefault(0, max(1 - sum(given.values()), 0))
    if abs((total := sum(given.values())) - 1) > _SLACK:
        raise InvalidTable(f"{where} has probabilities that sum to {total:.10g}. {ROW_RULE}")
    return [given.get(level, 0.0) for level in range(len(variable.states))]


def _probability(name: str, source: str, value: object) -> float:
    if not (isinstance(value, float | Real) and 0 <= float(value) <= 1):
        raise InvalidTable(
            f"In the gate {name!r}, {source} needs a probability from 0 to 1, not {value!r}."
        )
    return float(value)
