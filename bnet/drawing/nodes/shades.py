"""Colour nodes by a number, such as their influence."""

from collections.abc import Iterable
from math import inf
from numbers import Real
from typing import Any, NamedTuple

from bnet._support.display import format_number
from bnet._support.labels import Names
from bnet.drawing.style import INK, WHITE, Look
from bnet.errors import InvalidArgument, Option

_PALEST = (255, 250, 240)
_DEEPEST = (166, 54, 3)
_COLUMN_MEANINGS = {"derivative": "steepest derivative", "per_cost": "information for its cost"}


class Shades(NamedTuple):
    title: str
    numbers: dict[str, float]
    greatest: float

    def look(self, name: str, unshaded: Look) -> Look:
        """The node keeps its outline. The root of the share keeps small numbers visible."""
        depth = (self.numbers[name] / (self.greatest or 1)) ** 0.5
        channels = (round(a + depth * (b - a)) for a, b in zip(_PALEST, _DEEPEST, strict=True))
        band = "#" + "".join(f"{channel:02x}" for channel in channels)
        return unshaded._replace(band=band, text=WHITE if depth > 0.62 else INK)

    def text(self, name: str) -> str:
        return format_number(self.numbers[name], digits=3)


def read_shades(shade: object, names: Names) -> Shades:
    """Each variable gets the greatest size among its numbers."""
    title, pairs = _titled_pairs(shade)
    numbers: dict[str, float] = {}
    for label, number in pairs:
        if not (isinstance(number, Real) and abs(float(number)) < inf):
            raise _not_a_shade()
        name = names.resolve(label)
        numbers[name] = max(numbers.get(name, 0), abs(float(number)))
    return Shades(title, numbers, max(numbers.values(), default=0))


def _titled_pairs(shade: Any) -> tuple[str, Iterable[tuple[object, object]]]:
    """What the numbers mean, and each with its variable. A ranking names its column to shade by."""
    column = getattr(shade, "attrs", {}).get("shade")
    if column and {"variable", column}.issubset(getattr(shade, "columns", ())):
        numbers = shade[column]
        if "value" in shade.columns:  # table entries, of which 0 and 1 are not in doubt
            numbers = numbers.mask(shade["value"].isin([0, 1]), 0)
        pairs = zip(shade["variable"].tolist(), numbers.tolist(), strict=True)
        return _COLUMN_MEANINGS.get(column, column), pairs
    if not hasattr(shade, "items"):
        raise _not_a_shade()
    return "number", shade.items()


def _not_a_shade() -> InvalidArgument:
    return InvalidArgument(
        Option("shade"),
        " takes {name: finite number}, or the frame from influence, next_observation "
        "or sensitivity.",
    )
