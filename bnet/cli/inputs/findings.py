"""Findings as they are typed, read against the network, since a label may hold any character."""

import re
from collections.abc import Callable, Iterable
from math import inf, isfinite, isnan
from typing import Any, TypeAlias, TypeVar

from bnet._support.labels import Names, State, listing
from bnet.cli.inputs import lists
from bnet.cli.options import QuestionOptions, Texts, UsageError, chosen
from bnet.errors import BnetError, InvalidArgument
from bnet.model.cuts import Range, as_number
from bnet.model.table import Table
from bnet.model.variable import Variable
from bnet.network import BayesianNetwork

_RELATION = re.compile("[=＝<>]")
_BOUND = re.compile(r"([<>]=?)(.+)")
_SPAN = re.compile(r"(.*?)\.\.(?!\.)(.*)")
_WEIGHTED = re.compile(r"(.*)[:：=]([^,，]*)", re.DOTALL)

FindingValue: TypeAlias = State | list[State] | float | Range
_Read = TypeVar("_Read")


def question_keywords(net: BayesianNetwork, options: QuestionOptions) -> dict[str, Any]:
    """The library's keywords, for the options that were typed."""
    return chosen(
        given=findings(net, options.given, "--given"),
        do=_each_once(net, options.do, "--do", _value),
        likelihood=_each_once(net, options.likelihood, "--likelihood", _weights),
        memory_limit=options.memory_limit,
    )


def findings(net: BayesianNetwork, texts: Texts, option: str) -> dict[str, FindingValue] | None:
    """Read each NAME=VALUE. Several about one variable all hold, so two bounds make a range."""
    values: dict[str, FindingValue] = {}
    for text in texts or ():
        name, value = _finding(net, text, option, _value)
        combined = _both(net[name], values[name], value) if name in values else value
        if combined is None:
            raise InvalidArgument(
                f"{option} {text!r} contradicts an earlier {option} about {name!r}. For one of "
                "several states, write NAME=A,B."
            )
        values[name] = combined
    return values or None


def untyped_finding(text: str, names: Iterable[str]) -> str | dict[str, str | Range]:
    """Read NAME or NAME=VALUE, where the library is to match the value to a state."""
    known = Names(list(names))
    splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("[=＝]", text)]
    if known.find(text) is not None or not splits:
        return text
    name, value = next((split for split in splits if known.matches(split[0])), splits[0])
    return {name: untyped_value(value)}


def untyped_value(text: str) -> str | Range:
    """LOW..HIGH is a range. A bound such as >50K could be a label, so it stays text."""
    return (_SPAN.fullmatch(text) and _range(text, exact_bounds=False)) or text


def _each_once(
    net: BayesianNetwork, texts: Texts, option: str, read: Callable[[Table, str], _Read]
) -> dict[str, _Read] | None:
    values = {}
    for name, value in (_finding(net, text, option, read) for text in texts or ()):
        if name in values:
            raise UsageError(f"{option} names {name!r} twice.")
        values[name] = value
    return values or None


def _finding(
    net: BayesianNetwork, text: str, option: str, read: Callable[[Table, str], _Read]
) -> tuple[str, _Read]:
    """Split NAME=VALUE at the one sign that leaves a variable before it and a value after it."""
    sides = [
        (text[: sign.start()], text[sign.start() if sign[0] in "<>" else sign.end() :])
        for sign in _RELATION.finditer(text)
    ]
    if not sides:
        raise UsageError(
            f"{option} takes NAME=VALUE, not {text!r}. One with < or > needs double quotes."
        )
    readings = []
    errors = []
    for name, value in [side for side in sides if side[0] in net] or sides[:1]:
        try:
            readings.append((net[name].name, read(net[name], value)))
        except BnetError as error:
            errors.append(error)
    if not readings:
        raise errors[-1]
    if len(readings) > 1:
        raise InvalidArgument(
            f"{text!r} could be about any of {listing(name for name, _ in readings)}. Put spaces "
            "around the = that ends the name."
        )
    return readings[0]


def _value(table: Table, text: str) -> FindingValue:
    """A state, a list of states, a number or a range. A state's own label comes first."""
    variable = table.variable
    if variable is None:
        return _range(text, exact_bounds=False) or _number(text)
    if variable.summary and isfinite(number := as_number(text)):
        return number  # which may say more than its interval
    if variable.matches(text):
        return _state(variable, text)
    parts = lists.items(text, variable)
    if variable.cuts is not None:
        if interval := _range(text, exact_bounds=True):
            return list(variable.within(interval))
        if len(parts) > 1 and not all(isnan(as_number(part)) for part in parts):
            raise InvalidArgument(
                f"{variable.name!r} takes one number, with a decimal point, not {text!r}. For a "
                "range, write LOW..HIGH."
            )
    if any("=" in part and not variable.matches(part) for part in parts[1:]):
        raise InvalidArgument(
            f"{variable.describe_unknown(text)} Repeat the option for each variable."
        )
    return [_state(variable, part) for part in parts]


def _state(variable: Variable, text: str) -> State:
    return variable.state(text)


def _number(text: str) -> float | str:
    """The number that the text spells, or else the text, for the library to refuse."""
    return text if isnan(number := as_number(text)) else number


def _range(text: str, exact_bounds: bool) -> Range | None:
    """Read LOW..HIGH or a bound such as >=5. With ``exact_bounds``, <= and > are refused."""
    text = text.strip()
    if bound := _BOUND.fullmatch(text):
        ends = ("", bound[2]) if bound[1].startswith("<") else (bound[2], "")
    elif span := _SPAN.fullmatch(text):
        ends = span[1].strip(), span[2].strip()
    else:
        return None
    low, high = as_number(ends[0] or -inf), as_number(ends[1] or inf)
    if isnan(low) or isnan(high) or not any(ends):
        return None
    if exact_bounds and bound and bound[1] in ("<=", ">"):
        raise InvalidArgument(
            f"An interval includes only its lower bound, so write < or >= in place of {text!r}."
        )
    if low >= high:
        raise InvalidArgument(f"The range {text!r} is empty. Write the lower number first.")
    return Range(low, high)


def _both(table: Table, old: FindingValue, new: FindingValue) -> FindingValue | None:
    """What is left when both hold, or None."""
    if variable := table.variable:
        finer, other = (new, old) if isinstance(new, float) else (old, new)
        allowed = set(map(variable.index, _as_list(other)))
        left = [value for value in _as_list(finer) if variable.index(value) in allowed]
        return left[0] if len(left) == 1 else left or None
    if isinstance(old, Range) and isinstance(new, Range):
        low, high = max(old.low, new.low), min(old.high, new.high)
        return Range(low, high) if low < high else None
    if isinstance(old, Range):
        return new if new in old else None
    if isinstance(new, Range):
        return old if old in new else None
    return old if old == new else None


def _as_list(states: Any) -> list[State]:
    return states if isinstance(states, list) else [states]


def _weights(table: Table, text: str) -> dict[State, float | str]:
    variable = table.variable
    if variable is None:
        return {}  # the library says why a Gaussian takes none

    def label_in(item: str) -> str:
        pair = _WEIGHTED.fullmatch(item)
        return pair[1] if pair else ""

    pairs = list(map(_WEIGHTED.fullmatch, lists.items(text, variable, label_in)))
    weights = {_state(variable, pair[1]): _number(pair[2]) for pair in pairs if pair}
    if len(weights) < len(pairs):
        raise InvalidArgument(
            f"--likelihood takes STATE:WEIGHT once for each of {listing(variable.states)}, with "
            f"commas between them, not {text!r}."
        )
    return weights
