"""Say when the effect of ``do`` rests on a direction that the data did not decide."""

from bnet.errors import Option, Part, warn
from bnet.graphs.dag import Edge
from bnet.graphs.orientations import edges_leaned_on
from bnet.inference.evidence import Evidence
from bnet.inference.flat import Scope
from bnet.model.record import NetworkRecord

DIRECTION_ADVICE: tuple[Part, ...] = (
    " If you know it, learn again with ",
    Option("required", ...), ", ", Option("forbidden", ...), " or ", Option("tiers", ...), ".",
)  # fmt: skip


def leans_on(edge: Edge) -> str:
    parent, child = edge
    return f"leans on the edge {parent!r} -> {child!r}, whose direction the data does not decide."


def warn_of_undecided(record: NetworkRecord, targets: Scope, evidence: Evidence) -> None:
    """What is observed counts as well as what is asked about."""
    names = evidence.model.names
    undecided = record.provenance.undecided_edges or ()
    ends = names([*targets, *evidence.sources()])
    if edges := edges_leaned_on(record.parents, undecided, names(evidence.forced), ends):
        warn("This answer with ", Option("do", ...), f" {leans_on(edges[0])}", *DIRECTION_ADVICE)
