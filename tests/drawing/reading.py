"""Networks to draw, and ways to read a diagram back."""

import os
import subprocess
import sys
from xml.etree import ElementTree

from pygraphviz import AGraph

from bnet import CPT, BayesianNetwork
from tests.reference_data import ROOT

SVG = "{http://www.w3.org/2000/svg}"


def lawn():
    wet, dry = {"wet": 0.9, "dry": 0.1}, {"wet": 0.0, "dry": 1.0}
    grass = {("yes", "on"): wet, ("yes", "off"): wet, ("no", "on"): wet, ("no", "off"): dry}
    return BayesianNetwork(
        [
            CPT("Rain", {"yes": 0.2, "no": 0.8}),
            CPT("Tap", {"yes": {"on": 0.1, "off": 0.9}, "no": {"on": 0.4, "off": 0.6}}, "Rain"),
            CPT("Grass", grass, ["Rain", "Tap"]),
            CPT("Shoes", {"wet": wet, "dry": dry}, "Grass"),
        ]
    )


def single(table, name="X"):
    return BayesianNetwork([CPT(name, table)])


def svg(diagram):
    return ElementTree.fromstring(diagram._repr_svg_())


def texts(diagram):
    return [text.text for text in svg(diagram).iter(f"{SVG}text")]


def node(diagram, name):
    """The SVG group of the node whose first text is ``name``."""
    groups = svg(diagram).iterfind(f".//{SVG}g[@class='node']")
    return next(group for group in groups if group.findtext(f"{SVG}text") == name)


def node_texts(diagram, name):
    return [text.text for text in node(diagram, name).iter(f"{SVG}text")][1:]


def extent(polygon):
    xs = [float(point.split(",")[0]) for point in polygon.get("points").split()]
    return min(xs), max(xs)


def dot(diagram):
    return AGraph().from_string(diagram.source)


def edge_looks(diagram):
    """Each edge's attributes, copied out because they go when Graphviz's graph does."""
    graph = dot(diagram)
    return {tuple(map(str, edge)): dict(edge.attr) for edge in graph.edges()}


def run_python(code, folder, **environment):
    """Fonts, imports and the hash seed are fixed once a process has started."""
    result = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", code],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT), **environment},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    return result
