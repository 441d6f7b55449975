"""The choice of layers, direction and columns that brings a large graph nearest to a screen."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf, sqrt
from statistics import fmean
from typing import NamedTuple

from bnet.drawing.layout.geometry import Box, screens
from bnet.drawing.layout.layers import assign_layers
from bnet.drawing.layout.stress import Neighbours, numbered, rough_map
from bnet.drawing.selection import DRAW_A_PART
from bnet.drawing.style import Direction
from bnet.errors import TooLarge
from bnet.graphs.dag import Parents, topological_order

MOST_SEGMENTS = 100_000
NODE_GAP = 16
LINE_WIDTH = 9
COLUMN_GAP = 30
_LEAST_LAYER_GAP = 38
_GREATEST_LAYER_GAP = 160
_TYPICAL_TRAVEL = 1.4  # sideways between two layers, in widths of a node

# Limits on a layer's width, as multiples of the side of a square that would hold the nodes.
_WIDTH_SHARES = (0.8, 1.05, 1.4, 1.9, 2.5)
_LEAST_COLUMN_LAYERS = 6

# A layering costs its size in screens, times a factor for each thing that makes it harder to read.
_SMALL_ENOUGH = 0.85
_COST_OF_RIGHT = 1.1
_COST_OF_WINDING = 1.45
_COST_OF_A_TURNING_LINE = 0.01
_COST_OF_A_PASSING_LINE = 0.08  # for each node


class Layering(NamedTuple):
    direction: Direction
    columns: int
    places: dict[str, tuple[int, float]]
    """Each node's layer, and roughly where it goes in it, from 0 to 1."""


def choose_layering(
    parents: Parents, boxes: Mapping[str, Box], direction: Direction | None
) -> Layering:
    """Try several limits on a layer's width, in each direction that is allowed."""
    names = topological_order(parents)
    above, below = numbered(names, parents)
    downwards, rightwards = _reading_orders(names, above, below)
    edges = [(parent, child) for parent, children in enumerate(below) for child in children]
    trials = []
    ways: list[Direction] = [direction] if direction else ["down", "right"]
    for way in ways:
        turned = [upright(boxes[name], way) for name in names]
        widths = [box.width + NODE_GAP for box in turned]
        side = sqrt(sum((box.width + NODE_GAP) * (box.height + layer_gap(0)) for box in turned))
        least = inf
        for share in _WIDTH_SHARES:
            layers = assign_layers(above, below, downwards, widths, share * side)
            if sum([layers[child] - layers[parent] for parent, child in edges]) <= MOST_SEGMENTS:
                # In every other column the edges run backwards, against a chosen direction.
                most_columns = 1 if direction else max(max(layers) // _LEAST_COLUMN_LAYERS, 1)
                cost, columns = _cost_and_columns(way, layers, turned, below, most_columns)
                if cost >= least:  # still wider layers seldom do better
                    break
                least = cost
                trials.append((cost, columns, way, layers))
    if not trials:
        raise TooLarge(
            "The diagram is too tangled to lay out: its edges span too many layers in all, "
            f"and the limit is {MOST_SEGMENTS:,}. ",
            *DRAW_A_PART,
        )
    _, columns, way, layers = min(trials)
    sizes = Counter(layers)
    seen: Counter[int] = Counter()
    places = {}
    for node in rightwards:
        layer = layers[node]
        seen[layer] += 1
        places[names[node]] = layer, seen[layer] / (sizes[layer] + 1)
    return Layering(way, columns, places)


def upright(box: Box, direction: Direction) -> Box:
    """The box as it is in a picture that is mirrored so that its edges point down."""
    return box if direction == "down" else Box(box.height, box.width, box.is_diamond)


def layer_gap(travel: float) -> float:
    """Edges that ``travel`` far sideways run together unless the layers are further apart."""
    return min(max(_LEAST_LAYER_GAP, 1.4 * sqrt(travel)), _GREATEST_LAYER_GAP)


def _reading_orders(
    names: Sequence[str], parents: Neighbours, children: Neighbours
) -> tuple[list[int], list[int]]:
    """The nodes from the top of a rough map to its bottom, and from its left to its right."""
    x, y = rough_map(parents, children)
    # Nodes with the same neighbours take one spot, so that they come in order of name.
    twins: dict[object, list[int]] = {}
    for node in range(len(names)):
        twins.setdefault((tuple(parents[node]), tuple(children[node])), []).append(node)
    for group in twins.values():
        spot = fmean(x[node] for node in group), fmean(y[node] for node in group)
        for node in group:
            x[node], y[node] = spot
    by_name = sorted(range(len(names)), key=lambda node: natural_key(names[node]))
    return sorted(by_name, key=y.__getitem__), sorted(by_name, key=x.__getitem__)


def natural_key(name: str) -> str:
    """By which x2 comes before x10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def _cost_and_columns(
    direction: Direction,
    layers: list[int],
    boxes: Sequence[Box],
    children: Neighbours,
    most_columns: int,
) -> tuple[float, int]:
    """The number of columns that suits these layers, by an estimate of their size."""
    widths = [0.0] * (max(layers) + 1)
    heights = widths.copy()
    lines = set()
    for node, (layer, box, below) in enumerate(zip(layers, boxes, children, strict=True)):
        widths[layer] += box.width + NODE_GAP
        if box.height > heights[layer]:
            heights[layer] = box.height
        if below:
            owner = ("from", node) if len(below) > 1 else ("to", below[0])
            for passed in range(layer + 1, max(map(layers.__getitem__, below))):
                lines.add((passed, owner))
    line_counts = Counter(layer for layer, _ in lines)
    width = max(nodes + line_counts[layer] * LINE_WIDTH for layer, nodes in enumerate(widths))
    links = (len(lines) + sum(map(len, children))) / len(widths)
    # The k children of one parent in one layer lie k / 4 places from it, on average.
    fans = Counter((node, layers[child]) for node, below in enumerate(children) for child in below)
    places = links * _TYPICAL_TRAVEL + sum(k * (k - 1) / 4 for k in fans.values()) / len(widths)
    travel = places * sum(widths) / len(boxes)
    height = sum(heights) + len(heights) * layer_gap(travel)

    def cost(columns: int) -> float:
        whole = upright(Box(columns * (width + COLUMN_GAP), height / columns), direction)
        size = max(screens(whole.width, whole.height), _SMALL_ENOUGH)
        size *= _COST_OF_WINDING + links * _COST_OF_A_TURNING_LINE if columns > 1 else 1
        size *= 1 + _COST_OF_A_PASSING_LINE * len(lines) / len(boxes)
        return size * (_COST_OF_RIGHT if direction == "right" else 1)

    return min((cost(columns), columns) for columns in range(1, most_columns + 1))
