"""Layers of limited width, and the place of each node within its layer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from statistics import median
from typing import TypeAlias

from bnet.drawing.layout.stress import Neighbours

_REACH = 4  # the layers back in which a node may fill a gap, which saves room but stretches edges
_ROUND_TRIPS = 2
_INERTIA = 0.15


def assign_layers(
    parents: Neighbours,
    children: Neighbours,
    order: Sequence[int],
    widths: Sequence[float],
    limit: float,
) -> list[int]:
    """Fill the layers with the nodes in ``order``, then move nodes to shorten their edges."""
    layers = [0] * len(order)
    used: defaultdict[int, float] = defaultdict(float)

    def has_room(layer: int, node: int) -> bool:
        return used[layer] < 1 or used[layer] + widths[node] <= limit

    deepest = 0
    for node in order:
        layer = deepest - _REACH if deepest > _REACH else 0
        for parent in parents[node]:
            if layers[parent] >= layer:
                layer = layers[parent] + 1
        while not has_room(layer, node):
            layer += 1
        layers[node] = layer
        used[layer] += widths[node]
        if layer > deepest:
            deepest = layer
    layer_of = layers.__getitem__
    for node in [*reversed(order), *order]:
        # The edges are shortest against whichever side has more of them.
        if len(parents[node]) < len(children[node]):
            best = min(map(layer_of, children[node])) - 1
        elif parents[node]:
            best = max(map(layer_of, parents[node])) + 1
        else:
            continue
        if best == layers[node]:
            continue
        used[layers[node]] -= widths[node]
        nearer = range(best, layers[node], 1 if best < layers[node] else -1)
        layers[node] = next((layer for layer in nearer if has_room(layer, node)), layers[node])
        used[layers[node]] += widths[node]
    filled = {layer: number for number, layer in enumerate(sorted(set(layers)))}
    return [filled[layer] for layer in layers]


@dataclass(eq=False, slots=True)
class Slot:
    """The room in a layer for a node, or for a line that passes through."""

    layer: int
    x: float
    width: float
    is_line: bool = False
    above: list["Slot"] = field(default_factory=list)
    below: list["Slot"] = field(default_factory=list)


Wishes: TypeAlias = Mapping[Slot, float]


def arrange_slots(layers: Sequence[list[Slot]], width: float) -> None:
    """Order each layer for short edges and few crossings, then straighten the lines."""
    for layer in layers:
        layer.sort(key=lambda slot: slot.x)
        _pack(layer, {slot: slot.x for slot in layer}, width)
    for reorder, wish in [
        (_sort, _mean),
        (_rethread, _mean),
        (_uncross, _mean),
        (_uncross, _level),
    ]:
        for step in [1, -1] * _ROUND_TRIPS:
            for layer in layers[::step]:
                wishes = {slot: wish(slot) for slot in layer}
                reorder(layer, wishes)
                _pack(layer, wishes, width)


def _mean(slot: Slot) -> float:
    neighbours = slot.above + slot.below
    total = 0.0
    for other in neighbours:
        total += other.x
    return total / len(neighbours) if neighbours else slot.x


def _level(slot: Slot) -> float:
    """In line with the middle neighbour. Of two, a line goes straight on from the upper one."""
    if _is_only_leaf(slot):
        return slot.above[0].x + slot.width
    below = list(filterfalse(_is_only_leaf, slot.below))
    if len(slot.above) == len(below) == 1:
        return slot.above[0].x
    return median([other.x for other in slot.above + below] or [slot.x])


def _sort(layer: list[Slot], wishes: Wishes) -> None:
    """Some inertia keeps a line between the nodes that all wish to be where it is."""
    keys = {slot: wishes[slot] + _INERTIA * slot.x for slot in layer}
    for slot in filter(_is_only_leaf, layer):
        keys[slot] += slot.width  # all on one side, or a chain would zigzag
    layer.sort(key=keys.__getitem__)


def _rethread(layer: list[Slot], wishes: Wishes) -> None:
    """Lines are thin, so each can take the gap between nodes that is nearest to its wish."""
    layer.sort(key=lambda slot: wishes[slot] if slot.is_line else slot.x)


def _is_only_leaf(slot: Slot) -> bool:
    """Whether it ends here, while its one sibling goes on."""
    if slot.below or len(slot.above) != 1:
        return False
    siblings = slot.above[0].below
    return len(siblings) == 2 and any(sibling.below for sibling in siblings)


def _uncross(layer: list[Slot], wishes: Wishes) -> None:
    """Swap neighbours wherever that leaves fewer edges crossing."""
    for place in [*range(len(layer) - 1), *reversed(range(len(layer) - 2))]:
        left = layer[place]
        right = layer[place + 1]
        saved = 0
        for of_left, of_right in ((left.above, right.above), (left.below, right.below)):
            for a in of_left:
                for b in of_right:
                    if a is not b:
                        saved += 1 if a.x > b.x else -1
        if saved > 0:
            layer[place : place + 2] = right, left


def _pack(layer: Sequence[Slot], wishes: Wishes, width: float) -> None:
    """The nearest places to the wishes that keep the order, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []  # the shift, weight and start of touching runs
    used = 0.0
    for start, slot in enumerate(layer):
        slot.x = used + slot.width / 2
        used += slot.width
        shift = wishes[slot] - slot.x
        weight = len(slot.above) + len(slot.below) + 0.01
        while pools and pools[-1][0] >= shift:
            last_shift, last_weight, start = pools.pop()
            shift = (shift * weight + last_shift * last_weight) / (weight + last_weight)
            weight += last_weight
        pools.append((shift, weight, start))
    end = len(layer)
    room = width - used
    for shift, _, start in reversed(pools):
        shift = 0 if shift < 0 else room if shift > room else shift
        for slot in layer[start:end]:
            slot.x += shift
        end = start
