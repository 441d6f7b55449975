"""The attributes of one node: a plain name, or a card with panels under the name."""

from collections.abc import Sequence

from bnet.drawing.markup import cell, element, escape, table, width
from bnet.drawing.rendering.graphviz_library import POINTS_PER_INCH
from bnet.drawing.style import MUTED, NAME_SIZE, NOTE_SIZE, WHITE, Look

_FITS_IN_ANY_FONT = 20  # characters, so that Graphviz need not measure the node


def plain_node(
    name: Sequence[str], look: Look, notes: Sequence[str], is_diamond: bool
) -> dict[str, str]:
    texts = [*name, f"({', '.join(notes)})"] if notes else name
    least = max(width(text, NAME_SIZE) for text in texts) + 20
    attributes = {
        "label": "\\n".join(map(escape, texts)),
        "width": f"{least / POINTS_PER_INCH:.2f}",
        "height": f"{0.2 + 0.2 * len(texts):.1f}",
        "fillcolor": look.band,
        "fontcolor": look.text,
        **look.outline,
    }
    if is_diamond:
        return attributes | {"shape": "diamond", "margin": "0.04"}
    is_short = len(texts) == 1 and texts[0].isascii() and len(texts[0]) <= _FITS_IN_ANY_FONT
    return attributes | {"fixedsize": "shape"} if is_short else attributes


def card_node(
    name: Sequence[str], look: Look, notes: Sequence[str], panels: Sequence[str]
) -> dict[str, str]:
    title = [[cell(line, size=NAME_SIZE, colour=look.text, bold=True)] for line in name]
    if notes:
        title[0].append(
            cell(", ".join(notes), size=NOTE_SIZE, colour=look.text, gap=8, align="right")
        )
    # A border of the band's own colour is a margin that does not also part the lines.
    band = table(title, bgcolor=look.band, style="rounded", color=look.band, border=2, cellborder=0)
    rows = [[element("td", band)], *([element("td", part, cellpadding=3)] for part in panels)]
    return {"label": f"<{table(rows)}>", "fillcolor": WHITE, "margin": "0.04", **look.outline}


def count_node(count: int) -> dict[str, str]:
    """A small stand-in for neighbours that are not shown."""
    return {
        "label": f"+{count:,}",
        "shape": "plaintext",
        "style": "",
        "width": "0.25",
        "height": "0.2",
        "margin": "0.02",
        "fontsize": str(NOTE_SIZE),
        "fontcolor": MUTED,
    }
