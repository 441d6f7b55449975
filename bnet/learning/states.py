"""Decide a variable's states from the values in its column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

from bnet.errors import DataError, WrongType
from bnet.labels import State, listing, spelling
from bnet.model.variable import Variable

MISSING_STATE = "(missing)"
DISCRETE_SPAN = 20

_NUMERAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


def declared_states(states: object) -> Mapping[str, Iterable[State]]:
    """The user's ``states=``, which may be left out."""
    if states is not None and not isinstance(states, Mapping):
        raise WrongType(f"states must map each name to a list of states, not {states!r}.")
    return states or {}


def new_variable(name: str, values: list[Any], declared: bool, discrete: bool) -> Variable:
    """``values`` are distinct and not missing. Unless their order is declared, they are sorted."""
    if not values:
        raise DataError(f"The column {name!r} has no values. Declare them with states=.")
    numeric = all(map(_is_number, values))
    if numeric and not (declared or discrete):
        _require_discrete(name, values)
    if numeric and not declared:
        return Variable(name, as_states(sorted(values)))
    states = as_states(values)
    return Variable(name, states if declared else sorted(_without_padded_twins(states)))


def as_states(values: Sequence[Any]) -> list[State]:
    """Booleans and whole numbers keep their type if all are alike. Anything else becomes text."""
    if all(isinstance(value, bool) for value in values):
        return list(values)
    if all(map(_is_whole, values)):
        return list(dict.fromkeys(map(int, values)))
    return list(dict.fromkeys(map(str, values)))


def grown(variable: Variable, values: list[Any], declared: bool) -> Variable:
    """The variable with a state for each new value of its own type, as one fit would give it."""
    old = [state for state in variable.states if state != MISSING_STATE]
    kind, bare = type(variable.states[0]), {str(state).strip() for state in variable.states}
    unknown = [
        value
        for value in values
        if (
            value.strip() not in bare if type(value) is str is kind else not variable.matches(value)
        )
        and (kind is str or type(as_states([value])[0]) is kind)
    ]
    if not unknown:
        return variable
    numeric = all(map(_is_number, values)) and all(map(_NUMERAL.fullmatch, map(str, old)))
    fractions = numeric and any("." in str(state) for state in old)
    new = [kind(state) for state in (unknown if fractions else as_states(unknown))]
    states = [*old, *_without_padded_twins(new)]
    key: Any = float if numeric else None
    if declared and set(states) == set(levels := as_states(values)):
        states = levels
    elif old == sorted(old, key=key):
        states.sort(key=key)
    return Variable(variable.name, [*states, *variable.states[len(old) :]])


def with_missing_state(variable: Variable) -> Variable:
    if MISSING_STATE in variable.states:
        return variable
    return Variable(variable.name, [*map(str, variable.states), MISSING_STATE])


def identify_rows(values: Sequence[Any], rows: int) -> bool:
    """Whether these distinct values are text for over half the rows, or number them all."""
    if all(map(_is_whole, values)):
        return bool(len(values) == rows and max(values) - min(values) == rows - 1)
    return 2 * len(values) > rows and not all(map(_is_number, values))


def case_twins(labels: Sequence[Any]) -> list[str]:
    """The text labels that differ from another only in letter case or trailing zeros."""
    groups: dict[str, set[str]] = {}
    for label in labels:
        if isinstance(label, str):
            groups.setdefault(spelling(label), set()).add(label.strip())
    return sorted(label for group in groups.values() if len(group) > 1 for label in group)


def _without_padded_twins(states: list[Any]) -> list[Any]:
    """Labels that differ only in their outer spaces are one state."""
    if not isinstance(states[0], str):
        return states
    twins: dict[str, list[str]] = {}
    for state in states:
        twins.setdefault(state.strip(), []).append(state)
    return [alike[0] if len(alike) == 1 else bare for bare, alike in twins.items()]


def _is_whole(value: Any) -> bool:
    return _is_number(value) and bool(value % 1 == 0)


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool)


def _require_discrete(name: str, numbers: list[Any]) -> None:
    if not all(map(_is_whole, numbers)) or max(numbers) - min(numbers) >= DISCRETE_SPAN:
        raise DataError(
            f"The column {name!r} is continuous ({listing(sorted(numbers)[:3])}, ... up to "
            f"{max(numbers)}), and only discrete columns can be used. Cut it into intervals, "
            f"for example with pandas.cut, or pass discrete=[{name!r}] to make each number a "
            "state. A search can also leave it out, with ignore=."
        )
