"""What Graphviz does best: measuring text, layers for a small graph, and routes around boxes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from bnet.drawing.layout.geometry import Box, Layout, Point, framed
from bnet.drawing.rendering.dot_graph import Attributes, DotGraph
from bnet.drawing.rendering.graphviz_library import POINTS_PER_INCH, render
from bnet.drawing.style import RANK_DIRECTIONS, Direction
from bnet.graphs.dag import Edge, Parents, edges_of, topological_order

_LEAST_CHAIN = 5
_MOST_ROUTED_NODES = 150  # the time to route around them grows with the cube


def measure(graph: DotGraph) -> dict[str, Box]:
    """With every node at one point and no edges to route, a layout only measures."""
    heaped = {name: {**n, "pos": "0,0"} for name, n in graph.nodes.items() if "fixedsize" not in n}
    measured = _numbers("nop", replace(graph, nodes=heaped, edges={}, settings={}))
    boxes = {}
    for name, node in graph.nodes.items():
        inches = measured[name][2:] if name in measured else [node["width"], node["height"]]
        width, height = (float(side) * POINTS_PER_INCH for side in inches)
        boxes[name] = Box(width, height, node.get("shape") == "diamond")
    return boxes


def dot_layout(parents: Parents, boxes: Mapping[str, Box], direction: Direction) -> Layout:
    edges: dict[Edge, Attributes] = {edge: {} for edge in edges_of(parents)}
    # Crowded edges run together unless the layers are further apart. The gap is in inches.
    gap = min(max(0.3 * len(edges) / len(parents), 0.45), 1.2)
    settings = {"rankdir": RANK_DIRECTIONS[direction], "nodesep": "0.25", "ranksep": f"{gap:.2f}"}
    # Left alone, dot centres a node over its children, and a chain with leaves drifts sideways.
    edges |= {edge: {"weight": "4"} for edge in _chain_edges(parents)}
    return _run("dot", DotGraph({name: {} for name in parents}, edges, settings), boxes)


def routed_layout(
    parents: Parents, boxes: Mapping[str, Box], centres: Mapping[str, Point]
) -> Layout:
    settings = {"splines": "spline" if len(parents) <= _MOST_ROUTED_NODES else "line", "esep": "+6"}
    nodes = {name: {"pos": write_points([centre])} for name, centre in centres.items()}
    return _run("nop", DotGraph(nodes, {edge: {} for edge in edges_of(parents)}, settings), boxes)


def _chain_edges(parents: Parents) -> Iterator[Edge]:
    """The edges of a longest path, if it is the backbone of the graph."""
    paths: dict[str, list[str]] = {}
    for name in topological_order(parents):
        paths[name] = [*max((paths[p] for p in parents[name]), key=len, default=[]), name]
    longest = max(paths.values(), key=len)
    is_sparse = sum(map(len, parents.values())) < 2 * len(parents)
    is_long = len(longest) >= max(_LEAST_CHAIN, len(parents) / 3)
    return pairwise(longest if is_sparse and is_long else [])


def _run(engine: str, graph: DotGraph, boxes: Mapping[str, Box]) -> Layout:
    """Lay out blank boxes."""
    nodes = {name: {**node, **_outline(boxes[name])} for name, node in graph.nodes.items()}
    blank = {"fixedsize": "true", "label": ""}
    found = _numbers(engine, DotGraph(nodes, graph.edges, graph.settings, blank, {"dir": "none"}))
    centres = {name: _points(found[name])[0] for name in nodes}
    return framed(boxes, centres, {edge: _points(found[edge]) for edge in graph.edges})


def _numbers(engine: str, graph: DotGraph) -> dict[str | Edge, list[str]]:
    """In inches: the centre and size of each node, and the points of each edge."""
    if not (names := list(graph.nodes)):
        return {}
    ids = {name: str(at) for at, name in enumerate(names)}  # a name may hold any character
    nodes = {ids[name]: node for name, node in graph.nodes.items()}
    edges = {(ids[parent], ids[child]): edge for (parent, child), edge in graph.edges.items()}
    found: dict[str | Edge, list[str]] = {}
    for line in render(replace(graph, nodes=nodes, edges=edges), "plain", engine).split(b"\n"):
        match line.decode().split(maxsplit=6 if line.startswith(b"node") else -1):
            case ["node", node, *numbers, _]:
                found[names[int(node)]] = numbers
            case ["edge", tail, head, _, *numbers, _, _]:
                found[names[int(tail)], names[int(head)]] = numbers
    return found


def _points(inches: list[str]) -> list[Point]:
    pairs = zip(map(float, inches[::2]), map(float, inches[1::2]), strict=True)
    return [(x * POINTS_PER_INCH, -y * POINTS_PER_INCH) for x, y in pairs]


def _outline(box: Box) -> Attributes:
    return {
        "shape": "diamond" if box.is_diamond else "box",
        "width": f"{box.width / POINTS_PER_INCH:.3f}",
        "height": f"{box.height / POINTS_PER_INCH:.3f}",
    }


def write_points(points: Iterable[Point]) -> str:
    """One on each continued line, since Graphviz reads no more than 16 KB of a string at once."""
    return " \\\n".join([f"{x:.1f},{-y:.1f}" for x, y in points])
