"""A node as a file shows it: what readers find, and what writers are handed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf, isfinite, nextafter
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from bnet.model.cuts import LARGEST, Cuts
from bnet.model.record import Extra

if TYPE_CHECKING:
    from bnet.formats.common.sections import Section, Setting

NodeKind: TypeAlias = Literal["chance", "gaussian", "decision", "utility"]
Centre: TypeAlias = tuple[float, float]
Subject: TypeAlias = Literal[
    "", "titles", "states", "state titles", "rows", "table", "layout", "network"
]
"""What kept text describes, so that it goes when that is edited."""

DESCRIPTIONS = ("title", "description", "position", "state_titles")
"""The fields that describe a node for people, in a file and in ``VariableInfo``."""
SPELLING = "spelling"
"""The place of kept text that says only how the file put something that bnet did read."""
ORIGIN = "origin"
"""The place of the kept text that is the id that a node had in the file."""


class Kept(NamedTuple):
    place: str
    key: str
    text: str
    scope: Subject = ""

    @classmethod
    def of(cls, part: "Setting | Section", place: str, scope: Subject = "") -> "Kept":
        return cls(place, part.key, part.statement, scope)


@dataclass(slots=True)
class FileNode:
    """Its states and parents are ids. Text that the file does not give is empty."""

    id: str
    states: Sequence[str] = ()
    kind: NodeKind = "chance"
    title: str = ""
    description: str = ""
    position: Centre | None = None
    state_titles: dict[str, str] = field(default_factory=dict)
    bounds: Sequence[float] = ()
    """If the states are intervals, their ends: one more than there are states."""
    parents: Sequence[str] = ()
    kept: list[Kept] = field(default_factory=list)
    is_hidden: bool = False
    note: str = ""
    """What bnet wrote beside the node, because the format has no place for it."""

    @property
    def has_open_ends(self) -> bool:
        """Whether its cuts say all that its bounds do."""
        bounds = self.bounds
        return cuts_within(bounds) is not None and min(-bounds[0], bounds[-1]) >= LARGEST


def texts_at(extras: Iterable[Extra], *places: str) -> list[str]:
    return [extra.text for extra in extras if extra.place in places]


def position_from(words: Sequence[str | float]) -> Centre | None:
    """The point that two words spell, if they do."""
    try:
        x, y = map(float, words)
    except (ValueError, TypeError, OverflowError):
        return None
    return (x, y) if abs(x) <= LARGEST and abs(y) <= LARGEST else None


def position_in(text: str) -> Centre | None:
    """From such as ``(10, 20)`` or ``(10 20)``."""
    return position_from(text.strip("() \t\n").replace(",", " ").split())


def rounded(position: Centre) -> tuple[int, int]:
    return round(position[0]), round(position[1])


def cuts_within(bounds: Sequence[float]) -> Cuts | None:
    """The inner bounds, if they rise. An interval from a bound to itself holds just that number.

    >>> cuts_within([0, 5, 10, 20]), cuts_within([0, 0, 10]), cuts_within([20, 10, 0])
    ((5, 10), (5e-324,), None)
    """
    if len(bounds) < 3 or bounds[0] > bounds[-1]:
        return None
    cuts = [nextafter(end, inf) if start == end else end for start, end in pairwise(bounds[:-1])]
    rises = all(map(isfinite, cuts)) and all(low < high for low, high in pairwise(cuts))
    return tuple(cuts) if rises else None
