"""A rough map of a DAG: near in the graph is near on the map, and children lie below parents.

This is stress majorization (Gansner, Koren and North, 2004), with the direction restored after
each step. It uses no matrix product, whose last digits could vary with the number of threads.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet.graphs.dag import Parents, edges_of

Neighbours: TypeAlias = Sequence[Sequence[int]]
"""For each node, some others. Nodes are numbered with parents first."""

_STEPS = 60
_DIRECTED_STEPS = 30  # such a map gives only the first order of the layers
_MOST_LANDMARKS = 80
_LEAST_DROP = 0.4  # from a parent to its child, in lengths of an edge


def numbered(names: Sequence[str], parents: Parents) -> tuple[Neighbours, Neighbours]:
    """The parents and the children of each node, by their places in ``names``."""
    index = {name: number for number, name in enumerate(names)}
    children: list[list[int]] = [[] for _ in names]
    for parent, child in edges_of(parents):
        children[index[parent]].append(index[child])
    return [[index[parent] for parent in parents[name]] for name in names], children


def rough_map(
    parents: Neighbours, children: Neighbours, is_directed: bool = True
) -> tuple[list[float], list[float]]:
    """The x and the y of each node."""
    count = len(parents)
    neighbours = [[*above, *below] for above, below in zip(parents, children, strict=True)]
    landmarks, distances = _landmark_distances(neighbours)
    # Each node keeps its distance from the landmarks, and from its own neighbours.
    nodes = np.repeat(np.arange(count), list(map(len, neighbours)))
    others = np.array([other for near in neighbours for other in near], int)
    weights = np.where(distances > 0, np.maximum(distances, 1) ** -2.0, 0)
    totals = weights.sum(axis=0) + np.bincount(nodes, minlength=count) + 1e-9
    jitter = np.random.default_rng(0).random((2, count))
    far_apart = np.take(distances, [1, 2, 3, 4], axis=0, mode="wrap")
    x = jitter[0] + far_apart[0] - far_apart[1]
    y = jitter[1] + (0 if is_directed else far_apart[2] - far_apart[3])
    for _ in range(_DIRECTED_STEPS if is_directed else _STEPS):
        points = x + 1j * y
        far = _wished(points, points[landmarks, None], distances)
        sums = (weights * far).sum(axis=0)
        np.add.at(sums, nodes, _wished(points[nodes], points[others], 1))
        x = sums.real / totals
        y = sums.imag / totals
        if is_directed:
            y = _descending(y.tolist(), parents, children)
    return x.tolist(), y.tolist()


def _wished(points: Array, anchors: Array, distances: Array | int) -> Array:
    """Where points, as complex numbers, would be at these distances from their anchors."""
    offsets = points - anchors
    wished: Array = anchors + offsets * (distances / (np.abs(offsets) + 1e-9))
    return wished


def _landmark_distances(neighbours: Neighbours) -> tuple[list[int], Array]:
    """Nodes that are far from each other, and the number of edges from each to every node."""
    count = len(neighbours)
    landmarks: list[int] = []
    rows = []
    nearest = np.full(count, np.inf)
    for _ in range(min(count, _MOST_LANDMARKS)):
        landmarks.append(int(nearest.argmax()))
        distance = [count] * count
        distance[landmarks[-1]] = 0
        reached = [landmarks[-1]]
        for node in reached:
            for other in neighbours[node]:
                if distance[other] == count:
                    distance[other] = distance[node] + 1
                    reached.append(other)
        rows.append(distance)
        nearest = np.minimum(nearest, distance)
    distances = np.array(rows, float)
    apart = distances == count
    distances[apart] = distances[~apart].max() / 2 + 2  # separate pieces stay close by
    return landmarks, distances


def _descending(y: list[float], parents: Neighbours, children: Neighbours) -> Array:
    """Halfway between pushing children down and pushing parents up."""
    lowered = y.copy()
    raised = y.copy()
    for node, above in enumerate(parents):
        for parent in above:
            if lowered[node] < lowered[parent] + _LEAST_DROP:
                lowered[node] = lowered[parent] + _LEAST_DROP
    for node in reversed(range(len(y))):
        for child in children[node]:
            if raised[node] > raised[child] - _LEAST_DROP:
                raised[node] = raised[child] - _LEAST_DROP
    middle: Array = np.add(lowered, raised) / 2
    return middle
