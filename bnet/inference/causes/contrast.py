"""What an effect is of and on, checked and worded alike for a network and for data."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from bnet._support.display import format_number
from bnet._support.labels import Names, listing, plain
from bnet.errors import InvalidArgument, NotIdentifiable, Option, PythonAdvice, warn
from bnet.graphs.dag import Edge, ancestors
from bnet.graphs.orientations import Orientation, edges_leaned_on
from bnet.inference.evidence import Findings, is_several
from bnet.inference.interventions import DIRECTION_ADVICE, leans_on
from bnet.model.cuts import Range, number_text
from bnet.model.gates import plain_position
from bnet.model.variable import Variable

Contrast: TypeAlias = Sequence[Any]
"""The control value of a treatment, and then the treated one."""


class Outcome(NamedTuple):
    name: str
    event: Any
    """The state, states or range whose probability is wanted, or None for the mean."""

    def describe(self, given: Findings | None = None) -> str:
        findings = [] if given is None else [f"{n} = {wording(x)}" for n, x in given.items()]
        condition = f" | {', '.join(findings)}" if findings else ""
        if self.event is None:
            return f"E({self.name}{condition})"
        return f"P({self.name} = {wording(self.event)}{condition})"

    def check_numeric(self, variable: Variable | None) -> None:
        if self.event is None and variable is not None and variable.numbers is None:
            raise InvalidArgument(
                f"{self.name!r} has no mean: its states are {listing(variable.states)}. Name the "
                "state whose probability you want",
                PythonAdvice("outcome", f", as in {{{self.name!r}: {variable.states[-1]!r}}}"),
                ".",
            )


def read_outcome(outcome: str | Findings, treatment: str, names: Names) -> Outcome:
    events = list(outcome.items()) if isinstance(outcome, Mapping) else [(outcome, None)]
    if len(events) != 1:
        raise InvalidArgument(f"An effect has one outcome, not [{listing(outcome)}].")
    [(name, event)] = events
    name = names.resolve(name)
    if name == treatment:
        raise InvalidArgument(f"{treatment!r} cannot be both the treatment and the outcome.")
    return Outcome(name, event)


def read_contrast(contrast: Contrast | None, name: str, variable: Variable | None) -> Contrast:
    """It may be left out where the two states say themselves which is the treated one."""
    if contrast is None:
        if variable is not None and (treated := plain_position(variable)) is not None:
            return variable.states[1 - treated], variable.states[treated]
        choices = f"of {listing(variable.states)}" if variable else "numbers"
        raise InvalidArgument(
            f"Say which values of {name!r} to compare, with ",
            Option("contrast", ...),
            f": two {choices}, the control first.",
        )
    if not isinstance(contrast, tuple | list) or len(contrast) != 2:
        raise InvalidArgument(
            Option("contrast"), f" takes two values, the control first, not {contrast!r}."
        )
    return contrast


def wording(value: Any) -> str:
    """A state, number, range or list of states, as a report shows it."""
    if type(value) is str:
        return value
    if isinstance(value, Range):
        return f"[{number_text(value.low)}, {number_text(value.high)})"
    if is_several(value):
        return " or ".join(sorted(map(wording, value)))
    return number_text(value) if isinstance(plain(value), float) else str(plain(value))


def no_path_note(treatment: str, outcome: str) -> str:
    return (
        f"The graph has no path from {treatment} to {outcome}. So the difference is 0 by "
        "assumption, whatever the data says, and gets no interval."
    )


def undecided_note(treatment: str, differences: Sequence[float]) -> str:
    least, most = (
        format_number(round(extreme(differences), 12), digits=4) for extreme in (min, max)
    )
    return (
        f"The data did not decide the direction of every edge at {treatment}. Over the directions "
        f"that fit as well, the difference runs from {least} to {most}."
    )


def check_directions(
    ways: Sequence[Orientation], undecided: Collection[Edge], treatment: str, outcome: str
) -> list[str]:
    """Notes on an undecided edge that matters, but that none of the ``ways`` turns round, such as
    one from a label to a Gaussian. An effect that would be 0 only for that reason is refused."""
    turned = {edge for way in ways for edge in way.reversals}
    leaned_on = edges_leaned_on(ways[0].parents, undecided, [treatment], [outcome])
    unturned = [edge for edge in leaned_on if edge not in turned]
    if not unturned:
        return []
    note = f"The effect of {treatment!r} on {outcome!r} {leans_on(unturned[0])}"
    if not any(treatment in ancestors(way.parents, [outcome]) for way in ways):
        raise NotIdentifiable(note, *DIRECTION_ADVICE)
    warn(note, *DIRECTION_ADVICE)
    return [note]
