"""Text and cells for Graphviz's labels, in which the user's text is never read as markup."""

import html
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import repeat
from math import ceil

from wcwidth import wcwidth

from bnet._support.display import printable
from bnet.drawing.style import BOLD_FONT, INK, TEXT_SIZE

MOST_CHARACTERS = 200
PADDING = 2
FLUSH_RIGHT = "#fffffe"
"""As good as white. It is the background by which the SVG step knows a right-aligned cell."""
SLACK = '<td colspan="24"></td>'
"""Spare width is shared among columns. These take most of it, so the others stay together."""

_NARROW = frozenset(" !'(),-./:;I[\\]fijlrt|")
_WIDE = frozenset("%@MWmw")


def visible(label: object) -> str:
    """A name or a state as it is drawn."""
    text = printable(label)
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 3] + "..."


def escape(text: str) -> str:
    r"""Graphviz expands both entities and codes such as ``\N``, in either kind of label."""
    return html.escape(text).replace("\\", "\\\\")


def width(text: str, size: float, bold: bool = False) -> int:
    """The points that text takes in a browser, roughly and on the generous side.

    Graphviz measures with this machine's fonts and widens a box where they need more. This is
    the floor under that, for an SVG that is read with fonts that this machine lacks.
    """
    return ceil(size * sum(map(_ems, text, repeat(bold))))


@cache
def _ems(char: str, bold: bool) -> float:
    if not char.isascii():
        return (0.0, 0.75, 1.0)[wcwidth(char)] if char.isalpha() else 1.0
    if char in _WIDE:
        return 0.95
    regular = 0.32 if char in _NARROW else 0.72 if char.isupper() or char == "&" else 0.57
    return regular + 0.04 * bold


@lru_cache(maxsize=1024)  # states and rounded numbers come again and again
def cell(
    text: str,
    *,
    size: int = TEXT_SIZE,
    colour: str = INK,
    bold: bool = False,
    right: bool = False,
    gap: int = 0,
    **attributes: object,
) -> str:
    """A cell of text, with ``gap`` points to spare on the side that it is not aligned to."""
    font = {"point-size": size, "color": colour}
    if bold:
        font["face"] = BOLD_FONT
    # An empty element is a syntax error to Graphviz.
    content = element("font", escape(text), **font) if text else ""
    side = {"align": "right", "bgcolor": FLUSH_RIGHT} if right else {"align": "left"}
    least = width(text, size, bold) + 2 * PADDING + gap
    return element("td", content, width=least, cellpadding=PADDING, **{**side, **attributes})


def block(length: int, height: int, colour: str) -> str:
    """A cell that is a rectangle of colour, with its size in points."""
    return element("td", width=length, height=height, fixedsize="true", bgcolor=colour)


def table(rows: Iterable[Iterable[str]], **attributes: object) -> str:
    """Rows of cells, without borders or spacing unless ``attributes`` ask for them."""
    body = "".join([f"<tr>{''.join(row)}</tr>" for row in rows])
    bare = {"border": 0, "cellspacing": 0, "cellpadding": 0}
    return element("table", body, **{**bare, **attributes})


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    written = "".join([f' {name}="{value}"' for name, value in attributes.items()])
    return f"<{tag}{written}>{content}</{tag}>"
