"""A table as a person writes it: mappings, a frame or a function, less the obvious numbers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import product
from math import fsum
from numbers import Number
from typing import Any, TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import State, listing, plain, spelling
from bnet._support.limits import check_table_size
from bnet.errors import InvalidTable, UnknownState, WrongType
from bnet.model.rows.checks import (
    ROUNDING_TOLERANCE,
    ROW_RULE,
    distinct_states,
    name_row,
    read_keys,
)
from bnet.model.variable import Variable

Row: TypeAlias = Mapping[Any, Any]

INTERVALS = "intervals"
"""The entry of a frame's ``attrs`` with the states and the cuts of its table."""

_TYPED_NOISE = 1e-12
_COMPUTED_NOISE = 1e-6
"""That of single precision. Its numbers show themselves by more decimals than anyone types."""
_MOST_TYPED_DECIMALS = 12
_HARMLESS_SHARE = 0.01
_FEWEST_DIGITS = 3


def read_rows(
    name: str, table: Any, parent_names: Sequence[str]
) -> tuple[Variable, tuple[Variable, ...], Array]:
    """The variable, its parents and the numbers. States take the order they first appear in."""
    states_and_cuts = getattr(table, "attrs", {}).get(INTERVALS)
    if hasattr(table, "columns"):
        from bnet.data.frames.output import keyed_rows

        parent_names, table = keyed_rows(name, table, parent_names)
    else:
        table = dict(table.items()) if hasattr(table, "items") else table  # such as a Series
        table = table if parent_names else {(): table}
    parents, rows = read_keys(name, _spelled_out(name, table), parent_names)
    variable = _variable(name, rows.values())
    if states_and_cuts and tuple(states_and_cuts[0]) == variable.states:
        variable = variable.with_cuts(states_and_cuts[1])
    values = np.empty([len(member.states) for member in (*parents, variable)])
    for key, cells in rows.items():
        at = tuple(map(Variable.index, parents, key))
        try:
            values[at] = row_numbers(variable, cells)
        except (InvalidTable, UnknownState) as error:
            raise InvalidTable(f"{name_row(name, parents, at)}: ", error) from None
    return variable, parents, values


def row_numbers(variable: Variable, cells: Row) -> list[float]:
    """A number for each state, with 0 for those that the row leaves out."""
    by_position = {variable.index(state): _number(cell) for state, cell in cells.items()}
    if len(by_position) < len(cells):
        raise InvalidTable(f"it lists a state twice, in {listing(cells)}.")
    numbers = list(by_position.values())
    is_whole = len(numbers) == len(variable.states) > 1
    if not (all(-_COMPUTED_NOISE <= p <= 2 for p in numbers) and _sums_to_1(numbers, is_whole)):
        advice = "" if is_whole else " A state that is left out gets 0."
        raise InvalidTable(f"{listing(numbers)} sum to {sum(numbers):.10g}. {ROW_RULE}{advice}")
    return [by_position.get(position, 0.0) for position in range(len(variable.states))]


def _spelled_out(name: str, table: Any) -> Mapping[Any, Row]:
    """Where every row is one number, that is the probability of True."""
    rows = list(table.values()) if isinstance(table, dict) else []
    if rows and all(isinstance(row, Number) for row in rows):
        if wrong := [p for p in rows if isinstance(p, bool) or not 0 <= _number(p) <= 1]:
            raise InvalidTable(f"P({name}=True) must be from 0 to 1, not {plain(wrong[0])!r}.")
        return {key: {False: 1 - p, True: p} for key, p in table.items()}
    if not rows or (() in table and not (isinstance(rows[0], Mapping) and rows[0])):
        raise InvalidTable(
            f"The table of {name!r} must be a non-empty mapping, such as {{'yes': 0.2, 'no': 0.8}},"
            " or the probability of True. For an array of numbers, use CPT.from_array."
        )
    return dict(table)


def _variable(name: str, rows: Collection[Row]) -> Variable:
    """Rows that all list the same states may spell them differently, such as "Yes" for "yes"."""
    first = Variable(name, list(next(filter(None, rows), ())))
    every_place = set(range(len(first.states)))
    if len(every_place) > 1 and all({*map(first.find, row)} == every_place for row in rows):
        return first
    variable = Variable(name, distinct_states(state for row in rows for state in row))
    _check_case(variable, rows)
    _check_spelling(name, rows)
    return variable


def _number(cell: Any) -> float:
    if type(cell) is float:
        return cell
    if isinstance(cell, Mapping):
        raise InvalidTable("it holds rows where numbers belong. Is parents=[...] left out?")
    try:
        if isinstance(cell, Number) and not isinstance(cell, complex):
            return float(cell)  # type: ignore[arg-type]
    except OverflowError:
        pass
    raise InvalidTable(f"{cell!r} is not a number that can be a probability.")


def _sums_to_1(numbers: Sequence[float], is_whole: bool) -> bool:
    """Whether they do but for rounding. A slip in a rare probability looks small, and is not."""
    error = abs(fsum(numbers) - 1)
    if error <= _TYPED_NOISE or error > ROUNDING_TOLERANCE:
        return error <= _TYPED_NOISE
    if error <= _COMPUTED_NOISE and any(round(n, _MOST_TYPED_DECIMALS) != n for n in numbers):
        return True
    positive = [number for number in numbers if number > 0]
    if is_whole and len(positive) > 1 and error < _HARMLESS_SHARE * min(positive):
        return True
    return error < _most_rounding(positive) - _TYPED_NOISE


def _most_rounding(numbers: Sequence[float]) -> float:
    """What the sum can lose if all were rounded to the same decimals, or significant digits."""
    typed = [Decimal(repr(number if number < 1 else 0.9)) for number in numbers]  # 1 was 0.99...
    digits = max(_FEWEST_DIGITS, *(len(number.as_tuple().digits) for number in typed))
    last_decimal = min(-_FEWEST_DIGITS, *(int(number.as_tuple().exponent) for number in typed))
    return sum(10.0 ** max(last_decimal, number.adjusted() - digits + 1) / 2 for number in typed)


def _check_case(variable: Variable, rows: Collection[Row]) -> None:
    """Labels such as "Aa" and "aa" are two states only where some row shows that case matters."""
    spellings = Counter(map(spelling, variable.states))
    twins = [state for state in variable.states if spellings[spelling(state)] > 1]
    if twins and all(len(set(map(spelling, row))) == len(row) for row in rows):
        raise InvalidTable(
            f"The rows of {variable.name!r} have {listing(twins)}. Spell a state the same way in "
            "each or, if they differ, list them together in one row."
        )


def _check_spelling(name: str, rows: Collection[Row]) -> None:
    """A misspelt state would pass for a new one, in a row that is otherwise like another."""
    uses = Counter(state for row in rows for state in row)
    alternatives = defaultdict(list)
    for row in dict.fromkeys(tuple(row) for row in rows if len(row) > 1):
        for state in filter(_is_word, row):
            alternatives[frozenset(row) - {state}].append(state)
    for states in alternatives.values():
        for odd, usual in product([state for state in states if uses[state] == 1], states):
            if _is_slip(odd, usual) and not any(odd in row and usual in row for row in rows):
                raise InvalidTable(
                    f"In the table of {name!r}, one row has {odd!r} where another has {usual!r}. "
                    f"If both are states, add {usual!r}: 0 to that row."
                )


def _is_word(state: object) -> bool:
    """One digit more is no slip, as in "door1" and "door12"."""
    return not any(map(str.isdigit, str(state)))


def _is_slip(a: object, b: object) -> bool:
    """Whether two words differ only by the order of their letters, or by one letter more."""
    first, second = Counter(spelling(a)), Counter(spelling(b))
    return spelling(a) != spelling(b) and ((first - second) + (second - first)).total() <= 1


def rows_of_function(
    name: str,
    function: Callable[..., State],
    parents: Sequence[Variable],
    states: Iterable[State] | None,
) -> tuple[Variable, Array]:
    """The variable, and rows in which the function's result is certain."""
    if not callable(function):
        raise WrongType(f"{name!r} needs a function of its parents' states, not {function!r}.")
    shape = [len(parent.states) for parent in parents]
    check_table_size(name, [*shape, 2])
    try:
        results = [plain(function(*row)) for row in product(*(p.states for p in parents))]
    except TypeError as error:
        raise WrongType(
            f"The function of {name!r} failed on a state of each of "
            f"{listing(parent.name for parent in parents)}: ",
            error,
        ) from error
    if states is None:
        distinct = {(type(result), str(result)): result for result in results}
        states = sorted(Variable(name, distinct.values()).states)
    variable = Variable(name, states)
    check_table_size(name, [*shape, len(variable.states)])
    chosen = np.reshape([variable.index(result) for result in results], (*shape, 1))
    return variable, chosen == np.arange(len(variable.states))
