"""Room for boxes at positions that were chosen for smaller ones."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from bnet._support.arrays import Array
from bnet.drawing.layout.geometry import Box, Point
from bnet.graphs.dag import Parents, edges_of

_GAP = 14
_ARROW_GAP = 34
_FARTHEST = 30_000  # Graphviz writes positions with five digits
_STRETCHES = 1.05 ** np.arange(100)
_NODES_PER_NUDGE = 12
_MOST_DISTORTION = 2.5
_MOST_ROOM = 6  # times the area of the nodes


def without_overlaps(
    parents: Parents, boxes: Mapping[str, Box], positions: Mapping[str, Point]
) -> dict[str, Point]:
    """Stretch the picture until few boxes collide, then nudge those right or down."""
    index = {name: number for number, name in enumerate(parents)}
    centres = np.array(list(_completed(parents, positions).values()), float)
    centres *= _FARTHEST / max(np.abs(centres).max(), _FARTHEST)
    sizes = np.array([boxes[name][:2] for name in parents], float)
    needed = (sizes[:, None] + sizes) / 2 + _GAP  # between the centres of each pair, on each axis
    for parent, child in edges_of(parents):
        ends = [index[parent], index[child]]
        needed[ends, ends[::-1]] += _ARROW_GAP - _GAP
    is_given = np.array([name in positions for name in parents])
    centres *= _stretch(centres[is_given], needed[is_given][:, is_given])
    order = np.lexsort((centres.sum(axis=1), ~is_given))
    for count, node in enumerate(order):
        _nudge(centres[node], centres[order[:count]], needed[node, order[:count]])
    return {name: (x, y) for name, (x, y) in zip(parents, centres.tolist(), strict=True)}


def _completed(parents: Parents, positions: Mapping[str, Point]) -> dict[str, Point]:
    """A node without a position starts below its parents and above its children."""
    placed = dict(positions)
    while wishes := _places_beside(parents, placed):
        placed |= {name: tuple(np.mean(points, axis=0)) for name, points in wishes.items()}
    corner = min(positions.values())
    return {name: placed.get(name, corner) for name in parents}


def _places_beside(parents: Parents, placed: Mapping[str, Point]) -> dict[str, list[Point]]:
    """For each node that has no place yet, one beside each of its neighbours that has."""
    wishes = defaultdict(list)
    for parent, child in edges_of(parents):
        for name, other, step in [(child, parent, _ARROW_GAP), (parent, child, -2 * _ARROW_GAP)]:
            if other in placed and name not in placed:
                wishes[name].append((placed[other][0], placed[other][1] + step))
    return wishes


def _stretch(centres: Array, needed: Array) -> Array:
    """The least factors for x and y that leave only a few collisions."""
    first, second = np.triu_indices(len(centres), 1)
    factors = needed[first, second] / np.maximum(np.abs(centres[first] - centres[second]), 1e-9)
    # Either factor parts a pair. Nodes on top of each other are left to be nudged.
    least = factors.min(axis=1)
    factors = factors[(least > 1) & (least < _STRETCHES[-1])]
    across, down = factors[np.argsort(-factors[:, 1])].T
    allowed = len(centres) // _NODES_PER_NUDGE
    choices = [(x, down[across > x][allowed:].max(initial=1)) for x in _STRETCHES]
    best = np.array(min(choices, key=sum))
    best = np.maximum(best, best.max() / _MOST_DISTORTION)
    # Nodes that were strewn over each other, as those of submodels are, would take any stretch.
    area = (np.ptp(centres, axis=0) * best).prod()
    room = _MOST_ROOM * needed.prod(axis=2).trace()
    stretch: Array = np.maximum(best * np.sqrt(room / max(area, room)), 1)
    return stretch


def _nudge(centre: Array, others: Array, needed: Array) -> None:
    """Move ``centre`` clear of the others. It only ever goes right or down, so this ends."""
    while (collides := (np.abs(centre - others) < needed - 1e-6).all(axis=1)).any():
        moves = (others + needed - centre)[collides].max(axis=0)
        centre[moves.argmin()] += moves.min()
