"""A graph as Graphviz takes it, and its text in the DOT language."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from bnet.graphs.dag import Edge

Attributes: TypeAlias = Mapping[str, str]
"""A value in angle brackets is markup. Users' text must have been through ``markup.escape``."""

_KEYWORDS = frozenset(["node", "edge", "graph", "digraph", "subgraph", "strict"])


@dataclass(frozen=True)
class DotGraph:
    nodes: Mapping[str, Attributes]
    edges: Mapping[Edge, Attributes] = field(default_factory=dict)
    settings: Attributes = field(default_factory=dict)
    node_defaults: Attributes = field(default_factory=dict)
    edge_defaults: Attributes = field(default_factory=dict)

    def text(self) -> str:
        defaults = {"graph": self.settings, "node": self.node_defaults, "edge": self.edge_defaults}
        ids = {name: _token(name) for name in self.nodes}
        lines = [f"\t{keyword}{_listed(look)}\n" for keyword, look in defaults.items() if look]
        lines += [f"\t{ids[name]}{_listed(look)}\n" for name, look in self.nodes.items()]
        lines += [f"\t{ids[a]} -> {ids[b]}{_listed(look)}\n" for (a, b), look in self.edges.items()]
        return f"digraph {{\n{''.join(lines)}}}\n"


def _listed(attributes: Attributes) -> str:
    if not attributes:
        return ""
    pairs = " ".join([f"{name}={_token(value)}" for name, value in attributes.items()])
    return f" [{pairs}]"


def _token(text: str) -> str:
    is_bare = text.lower() not in _KEYWORDS if text.isidentifier() else text[:1] == "<"
    return text if is_bare else f'"{text}"'
