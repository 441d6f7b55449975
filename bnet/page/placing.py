"""Where a page's cards and edges go. The sizes here are those of ``styles/cards.css``."""

from collections.abc import Mapping, Set

from wcwidth import wrap

from bnet._support.display import printable
from bnet.drawing.layout.arrange import lay_out
from bnet.drawing.layout.geometry import Box, Layout, screens
from bnet.drawing.markup import width
from bnet.drawing.scene import distinct_titles
from bnet.graphs.dag import Parents
from bnet.model.record import NetworkRecord
from bnet.page.document import Json
from bnet.page.nodes import has_columns, labels_of

_FRAME = 38  # the title and the margins
_TITLE_LINE = 16
_TITLE_COLUMNS = 30
_MOST_TITLE_LINES = 3
_ROW = 22
_NUMBER_FIELD = 28
_HISTOGRAM_HEIGHT = 72
_HISTOGRAM_WIDTH = 200
_MOST_ROWS = 12.5  # half a row shows that the rest can be scrolled to
_BESIDE_LABEL = 152  # a bar, its number and its change
_BESIDE_TITLE = 30
_TITLE_SIZE = 15  # 13 pixels, with room for a wide font such as DejaVu Sans Bold
_NARROWEST = 176
_WIDEST = 280
_MOST_SPRAWL = 2.5


def place_cards(record: NetworkRecord, parents: Parents, utilities: Set[str]) -> Json:
    distinct = distinct_titles(record.info)
    titles = {name: _title_lines(printable(distinct[name])) for name in parents}
    boxes = {name: _card_size(record, name, titles[name], name in utilities) for name in parents}
    layout = _arrangement(record, parents, boxes)
    undecided = set(map(frozenset, record.provenance.undecided_edges or ()))
    return {
        "width": layout.width,
        "height": layout.height,
        "cards": [
            {
                "x": round(layout.centres[name][0] - box.width / 2),
                "y": round(layout.centres[name][1] - box.height / 2),
                "width": box.width,
                "height": box.height,
                "lines": titles[name],
            }
            for name, box in boxes.items()
        ],
        "edges": [
            {
                "parent": parent,
                "child": child,
                "isUndecided": frozenset((parent, child)) in undecided,
                "route": [(round(x, 1), round(y, 1)) for x, y in route],
            }
            for (parent, child), route in sorted(layout.routes.items())
        ],
    }


def _arrangement(record: NetworkRecord, parents: Parents, boxes: Mapping[str, Box]) -> Layout:
    """The author's, if it gives most cards a place, each to itself, and does not sprawl.

    Nodes that were added since then go near their neighbours. GeNIe's submodels each have their
    own window, so together their nodes lie over each other.
    """
    automatic = lay_out(parents, boxes)
    positions = {name: info.position for name, info in record.info.items() if info.position}
    if 2 * len(positions) <= len(parents) or len(set(positions.values())) < len(positions):
        return automatic
    saved = lay_out(parents, boxes, positions=positions)
    most = _MOST_SPRAWL * max(screens(automatic.width, automatic.height), 1)
    return saved if screens(saved.width, saved.height) <= most else automatic


def _title_lines(title: str) -> list[str]:
    """They join to the whole title. The last takes what is left, and the page may cut it short."""
    lines = wrap(title, _TITLE_COLUMNS, drop_whitespace=False)
    last = min(len(lines), _MOST_TITLE_LINES) - 1
    return [*lines[:last], "".join(lines[last:])]


def _card_size(record: NetworkRecord, name: str, title: list[str], is_utility: bool) -> Box:
    table = record.tables[name]
    is_histogram = table.kind == "gaussian" or has_columns(table)
    labels = [] if is_utility or is_histogram else labels_of(record, name)
    widths = [_BESIDE_LABEL + width(label, 12) for label in labels]
    widths += [_BESIDE_TITLE + width(line, _TITLE_SIZE, bold=True) for line in title]
    height = _FRAME + _ROW * min(max(len(labels), 1), _MOST_ROWS)
    if is_histogram:
        widths.append(_HISTOGRAM_WIDTH)
        height = _FRAME + _HISTOGRAM_HEIGHT
    if table.kind == "gaussian" or table.cuts is not None:
        height += _NUMBER_FIELD
    height += _TITLE_LINE * (len(title) - 1)
    return Box(min(max(_NARROWEST, *widths), _WIDEST), height)
