"""A position for everything: Graphviz measures the nodes, and ``lay_out`` places them."""

from dataclasses import replace
from math import dist

from bnet.drawing.layout.arrange import lay_out
from bnet.drawing.layout.geometry import Point, between
from bnet.drawing.layout.graphviz_layouts import measure, write_points
from bnet.drawing.rendering.dot_graph import Attributes, DotGraph
from bnet.drawing.style import RANK_DIRECTIONS

_ARROW_LENGTH = 10  # at an arrowsize of 1
_DIRECTIONS = {code: direction for direction, code in RANK_DIRECTIONS.items()}


def place(graph: DotGraph) -> DotGraph:
    """The graph's ``rankdir`` sets the direction, and any ``pos`` of a node is a wish."""
    nodes, edges = graph.nodes, graph.edges
    direction = _DIRECTIONS.get(graph.settings.get("rankdir", ""))
    wishes = {name: _point(node["pos"]) for name, node in nodes.items() if "pos" in node}
    parents: dict[str, list[str]] = {name: [] for name in nodes}
    for parent, child in edges:
        parents[child].append(parent)
    marked = {edge for edge, look in edges.items() if look}
    layout = lay_out(parents, measure(graph), direction, wishes, marked)
    placed_nodes = {
        name: {**node, "pos": write_points([layout.centres[name]])} for name, node in nodes.items()
    }
    placed_edges = {
        edge: {**look, "pos": _spline(layout.routes[edge], {**graph.edge_defaults, **look})}
        for edge, look in edges.items()
    }
    return replace(graph, nodes=placed_nodes, edges=placed_edges)


def _point(position: str) -> Point:
    x, y = position.split(",")
    return float(x), -float(y)


def _spline(route: list[Point], look: Attributes) -> str:
    """A route as Graphviz takes it: the tip of the arrow, then the line up to the arrow's base."""
    arrow = _ARROW_LENGTH * float(look["arrowsize"]) * (2 if "arrowhead" in look else 1)
    if look.get("dir") == "none":
        return write_points(route)
    if look.get("dir") == "back":
        return "s," + write_points([route[0], *_shortened(route[::-1], arrow)[::-1]])
    return "e," + write_points([route[-1], *_shortened(route, arrow)])


def _shortened(route: list[Point], length: float) -> list[Point]:
    """The route with its end drawn back by ``length``, along the way that it came."""
    tip = route[-1]
    last = next((at for at in reversed(range(len(route))) if dist(route[at], tip) > length), 0)
    behind = route[last]
    share = length / max(dist(behind, tip), length)
    base = between(tip, behind, share)
    # A double line is pinched where two points coincide.
    before = between(base, behind, 0.1)
    return [*route[: last + 1], *[before] * (len(route) - last - 2), base]
