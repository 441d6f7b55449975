"""Calls into the Graphviz library that comes with pygraphviz."""

from __future__ import annotations

import os
from contextlib import closing
from functools import cache
from tempfile import TemporaryFile
from threading import RLock
from typing import TYPE_CHECKING

from bnet.drawing.rendering.dot_graph import DotGraph
from bnet.drawing.style import FONT

if TYPE_CHECKING:
    from pygraphviz import AGraph

POINTS_PER_INCH = 72

# Graphviz keeps its parser, its layout and its fonts in global variables.
_LOCK = RLock()
_STDERR = 2


def render(graph: DotGraph, kind: str, engine: str = "nop2", **settings: str) -> bytes:
    """Without an ``engine``, every node and edge must have its ``pos``."""
    with _LOCK:
        _load_fonts()
        with closing(_parse(graph)) as parsed:
            parsed.graph_attr.update(settings)
            parsed.has_layout = True  # or pygraphviz wants a ``prog``, and warns of a large graph
            return bytes(parsed.draw(format=kind, args=f"-K{engine}"))


def _parse(graph: DotGraph) -> AGraph:
    from pygraphviz import AGraph

    # AGraph(string=...) would look for a charset in the text, and could find one in a label.
    return AGraph().from_string(graph.text())


@cache
def _load_fonts() -> None:
    """Set some text once, dropping what the wheel's old Fontconfig says of newer settings."""
    try:
        stderr = os.dup(_STDERR)
    except OSError:  # a windowed program has no standard error to keep clean
        return
    with os.fdopen(stderr, "wb") as real, TemporaryFile() as caught:
        try:
            os.dup2(caught.fileno(), _STDERR)
            with closing(_parse(DotGraph({"a": {"fontname": FONT}}))) as graph:
                graph.layout("dot")
        finally:
            os.dup2(stderr, _STDERR)
            caught.seek(0)
            # Another thread may have written meanwhile.
            real.writelines(line for line in caught if not line.startswith(b"Fontconfig "))
