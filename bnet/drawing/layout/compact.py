"""A layered layout near the shape of a screen, for graphs that would otherwise sprawl.

Layers are limited in width, and a picture that is still too long winds through several columns.
All is worked out for edges that point down, and mirrored at the end if they point right.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from bnet.drawing.layout.geometry import Box, Layout, Point, between, framed
from bnet.drawing.layout.layering import (
    COLUMN_GAP,
    LINE_WIDTH,
    NODE_GAP,
    choose_layering,
    layer_gap,
    upright,
)
from bnet.drawing.layout.layers import Slot, arrange_slots
from bnet.drawing.style import Direction
from bnet.graphs.dag import Edge, Parents, edges_of

_PORT_GAP = 11
_STEM = 7  # the straight end of an edge, under its arrowhead


class _Band(NamedTuple):
    """Where a layer lies. In every other column it is turned round, and its edges run upwards."""

    left: float
    entry: float
    height: float
    sign: int

    def point(self, x: float, depth: float) -> Point:
        return self.left + self.sign * x, self.entry + self.sign * depth


def compact_layout(
    parents: Parents, boxes: Mapping[str, Box], direction: Direction | None, marked: Set[Edge]
) -> Layout:
    layering = choose_layering(parents, boxes, direction)
    turned = {name: upright(boxes[name], layering.direction) for name in parents}
    nodes = {
        name: Slot(*layering.places[name], turned[name].width + NODE_GAP)
        for name in layering.places
    }
    paths = _paths(nodes, edges_of(parents), marked)
    layers: list[list[Slot]] = [[] for _ in range(1 + max(slot.layer for slot in nodes.values()))]
    for slot in dict.fromkeys([*nodes.values(), *(s for path in paths.values() for s in path)]):
        layers[slot.layer].append(slot)
    width = max(sum(slot.width for slot in layer) for layer in layers) + NODE_GAP
    for layer in layers:
        for slot in layer:
            slot.x *= width
    arrange_slots(layers, width)
    for slot in nodes.values():  # so that edges meet a node in the order that they come in
        slot.above.sort(key=attrgetter("x"))
        slot.below.sort(key=attrgetter("x"))
    box_of = {nodes[name]: turned[name] for name in nodes}
    bands = _bands(layers, box_of, width, layering.columns)
    centres = {
        name: bands[slot.layer].point(slot.x, bands[slot.layer].height / 2)
        for name, slot in nodes.items()
    }
    routes = {edge: _route(path, box_of, bands) for edge, path in paths.items()}
    if layering.direction == "right":
        centres = {name: (y, x) for name, (x, y) in centres.items()}
        routes = {edge: [(y, x) for x, y in route] for edge, route in routes.items()}
    return framed(boxes, centres, routes)


def _paths(
    nodes: Mapping[str, Slot], edges: Sequence[Edge], marked: Set[Edge]
) -> dict[Edge, list[Slot]]:
    """The slots that each edge passes, linked to each other.

    The edges from one parent share slots, and so do those into one child from parents that have
    no other. Either way, every path that the eye can follow along a line is a true edge.
    """
    counts = Counter(parent for parent, _ in edges)
    lines: dict[tuple[object, int], Slot] = {}
    paths = {}
    for edge in edges:
        parent, child = edge
        start = nodes[parent]
        end = nodes[child]
        owner, x = (("to", child), end.x) if counts[parent] == 1 else (("from", parent), start.x)
        key = (edge,) if edge in marked else owner
        passed = [
            lines.setdefault((key, layer), Slot(layer, x, LINE_WIDTH, is_line=True))
            for layer in range(start.layer + 1, end.layer)
        ]
        paths[edge] = [start, *passed, end]
        for upper, lower in pairwise(paths[edge]):
            if upper not in lower.above:
                upper.below.append(lower)
                lower.above.append(upper)
    return paths


def _bands(
    layers: Sequence[list[Slot]], boxes: Mapping[Slot, Box], width: float, columns: int
) -> list[_Band]:
    heights = [max(boxes[slot].height for slot in layer if slot in boxes) for layer in layers]
    gaps = [layer_gap(sum(abs(a.x - b.x) for a in layer for b in a.below)) for layer in layers]
    length = (sum(heights) + sum(gaps)) / columns
    bands = []
    entry = covered = 0.0
    column = 0
    for height, gap in zip(heights, gaps, strict=True):
        sign = -1 if column % 2 else 1
        left = column * (width + COLUMN_GAP) + width * (column % 2)
        bands.append(_Band(left, entry, height, sign))
        covered += height + gap
        if covered >= length:
            column += 1
            covered = gap = 0
        entry += sign * (height + gap)
    return bands


def _route(path: Sequence[Slot], boxes: Mapping[Slot, Box], bands: Sequence[_Band]) -> list[Point]:
    """Straight through each layer and curved between them, so that it passes over no node."""
    start, *passed, end = path
    start_x, start_reach = _port(start, boxes[start], start.below, path[1])
    end_x, end_reach = _port(end, boxes[end], end.above, path[-2])
    xs = [start_x, *(slot.x for slot in passed), end_x]
    first = bands[start.layer]
    route = [first.point(start_x, first.height / 2 + start_reach)]

    def line_to(point: Point) -> None:
        if abs(point[1] - route[-1][1]) > 0.01:
            middle = between(route[-1], point, 0.5)
            route.extend([middle, middle, point])

    crossed = bands[start.layer : end.layer + 1]
    for (upper, upper_x), (lower, lower_x) in pairwise(zip(crossed, xs, strict=True)):
        if upper.sign == lower.sign and abs(upper_x - lower_x) < 0.01:
            continue  # the straight line goes on
        line_to(upper.point(upper_x, upper.height))
        (x0, y0), (x1, y1) = route[-1], lower.point(lower_x, -_STEM)
        bend = abs(y1 - y0) / 2 if upper.sign == lower.sign else 20 + abs(x1 - x0) / 10
        route += [(x0, y0 + upper.sign * bend), (x1, y1 - lower.sign * bend), (x1, y1)]
    last = bands[end.layer]
    line_to(last.point(end_x, last.height / 2 - end_reach))
    return route


def _port(slot: Slot, box: Box, others: Sequence[Slot], other: Slot) -> tuple[float, float]:
    """The x where the edge to ``other`` meets a node, and how far from the middle of the layer."""
    place = others.index(other) - (len(others) - 1) / 2
    offset = place * min(_PORT_GAP, 0.65 * box.width / len(others))
    slope = abs(offset) / box.width if box.is_diamond else 0
    return slot.x + offset, box.height * (0.5 - slope)
