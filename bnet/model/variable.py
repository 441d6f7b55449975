"""A discrete variable: a name and its states."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import isnan

from bnet.errors import InvalidTable, UnknownState, WrongType
from bnet.labels import Labels, State, listing, plain


class Variable(Labels[State]):
    """A name with ordered states that are all strings, all integers or all booleans."""

    def __init__(self, name: str, states: Iterable[State]) -> None:
        if not isinstance(name, str) or not name:
            raise WrongType(f"A variable's name must be a non-empty string, not {name!r}.")
        self.name: str = plain(name)
        super().__init__(_checked_states(self.name, states))
        self.states = self.labels

    def index(self, value: object) -> int:
        position = self.find(value)
        if position is None:
            raise UnknownState(self.describe_unknown(value))
        return position

    def describe_unknown(self, value: object) -> str:
        if value is None or (isinstance(value, float) and isnan(value)):
            return f"{self.name!r} has no state {value!r}. If its state is unknown, leave it out."
        return f"{self.name!r} has no state {plain(value)!r}. {self.hint(value, 'states')}"

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Variable)
            and (self.name, self.states) == (other.name, other.states)
            and type(self.states[0]) is type(other.states[0])
        )

    def __hash__(self) -> int:
        return hash((self.name, self.states))

    def __reduce__(self) -> tuple[type["Variable"], tuple[str, tuple[State, ...]]]:
        return Variable, (self.name, self.states)

    def __repr__(self) -> str:
        return f"Variable({self.name!r}, {self.states!r})"


def describe_row(parents: Sequence[Variable], positions: Iterable[int]) -> str:
    """One configuration of the parents, as in ``Rain='yes', Sprinkler='on'``."""
    pairs = zip(parents, positions, strict=True)
    return ", ".join(f"{parent.name}={parent.states[position]!r}" for parent, position in pairs)


def _checked_states(name: str, given: Iterable[State]) -> tuple[State, ...]:
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        raise WrongType(f"The states of {name!r} must be a list, in order, not {given!r}.")
    states = tuple(map(plain, given))
    if not states:
        raise InvalidTable(f"{name!r} has no states.")
    if set(map(type, states)) not in ({str}, {int}, {bool}):
        raise InvalidTable(
            f"The states of {name!r} must be all strings, all integers or all booleans, "
            f"but they are {listing(states)}."
        )
    if len(set(states)) < len(states):
        repeated = [state for state, count in Counter(states).items() if count > 1]
        raise InvalidTable(f"{name!r} lists the state {listing(repeated)} more than once.")
    return states
