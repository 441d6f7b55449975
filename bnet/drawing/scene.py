"""What a diagram shows, whatever draws it."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from bnet._support.display import Grid
from bnet._support.labels import check_choice
from bnet.drawing.edges import EdgeMarks
from bnet.drawing.layout.geometry import Point
from bnet.drawing.layout.stress import numbered, rough_map
from bnet.drawing.markup import visible
from bnet.drawing.nodes.shades import Shades
from bnet.drawing.style import LOOKS, Direction, EvidenceKind, Look, Role
from bnet.errors import InvalidArgument, Option, WrongType
from bnet.graphs.dag import Parents, edges_of, topological_order, without_cycles
from bnet.model.record import VariableInfo
from bnet.model.table import Table
from bnet.results.distribution import Distribution
from bnet.results.mixture import Mixture

_MOST_NAMED = 6
_COLUMN_PITCH = 150
_ROW_PITCH = 70
_EDGE_LENGTH = 75
_MOST_UNLAYERED = 100
_NO_INFO = VariableInfo()


class Step(NamedTuple):
    """Where a node of a network over time goes. The copies of one variable share a row."""

    column: int
    variable: str


@dataclass(frozen=True)
class Scene:
    """The ``shown`` part of the structure ``parents``. ``findings`` covers the rest of it too."""

    parents: Parents
    shown: Set[str]
    direction: Direction | None = None
    marks: EdgeMarks = field(default_factory=EdgeMarks)
    tables: Mapping[str, Table] = field(default_factory=dict)
    beliefs: Mapping[str, Distribution | Mixture] = field(default_factory=dict)
    findings: Mapping[str, EvidenceKind] = field(default_factory=dict)
    shades: Shades | None = None
    info: Mapping[str, VariableInfo] = field(default_factory=dict)
    """Titles, descriptions, positions and which variables are hidden. It may leave some out."""
    ordered: Set[str] = frozenset()
    """The variables whose states rise."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    grids: Mapping[str, Grid] = field(default_factory=dict)
    """Text to show under a name, such as utilities or a policy."""
    remarks: Mapping[str, str] = field(default_factory=dict)
    """A word or a number to show beside a name."""
    steps: Mapping[str, Step] = field(default_factory=dict)
    """For every node, or for none."""
    title: str | None = None
    layout: Literal["auto", "saved"] = "auto"
    is_undirected: bool = False

    def __post_init__(self) -> None:
        if self.direction is not None:
            check_choice("direction", self.direction, ["down", "right"])
        check_choice("layout", self.layout, ["auto", "saved"])
        if not isinstance(self.title, str | None):
            raise WrongType(Option("title"), f" must be text, not {self.title!r}.")

    @cached_property
    def positions(self) -> dict[str, Point]:
        """Where the nodes should be, if that is not left to the layout."""
        if self.is_undirected and not self.direction and len(self.shown) <= _MOST_UNLAYERED:
            names = list(self.shown_parents)
            xs, ys = rough_map(*numbered(names, self.shown_parents), is_directed=False)
            spots = zip(names, xs, ys, strict=True)
            return {
                name: (round(x * _EDGE_LENGTH), round(y * _EDGE_LENGTH)) for name, x, y in spots
            }
        if self.layout == "auto":
            return _grid_positions(self.shown_parents, self.steps) if self.steps else {}
        saved = {name: place for name in self.shown if (place := self.info_of(name).position)}
        if not saved:
            raise InvalidArgument(
                "None of these variables has a saved position, so leave out ",
                Option("layout", "saved"),
                ". Positions come with files from GeNIe, Hugin and Netica.",
            )
        return saved

    def info_of(self, name: str) -> VariableInfo:
        return self.info.get(name, _NO_INFO)

    def label(self, name: str) -> str:
        return visible(self._titles.get(name, name))

    @cached_property
    def _titles(self) -> dict[str, str]:
        return distinct_titles(self.info)

    def state_label(self, name: str, state: Any) -> str:
        return visible(self.info_of(name).state_titles.get(state, state))

    def look(self, name: str) -> Look:
        """Evidence sets the colours, and a decision keeps its corners."""
        role = self.roles.get(name)
        look = LOOKS[role or ("hidden" if self.info_of(name).hidden else None)]
        if name in self.findings:
            marked = LOOKS[self.findings[name]]
            look = marked._replace(outline=look.outline | marked.outline)
        return self.shades.look(name, look) if self.shades and name in self.shades.numbers else look

    @cached_property
    def shown_parents(self) -> Parents:
        """Sorted, so that the picture does not depend on the order of tables or columns."""
        return {
            name: sorted(parent for parent in self.parents[name] if parent in self.shown)
            for name in sorted(self.shown)
        }

    @cached_property
    def omitted(self) -> Counter[tuple[str, str]]:
        """For a shown variable and a kind of neighbour, how many of those are not shown."""
        omitted: Counter[tuple[str, str]] = Counter()
        for parent, child in edges_of(self.parents):
            if (parent in self.shown) != (child in self.shown):
                arrow = self.marks.arrow(parent, child)
                name = child if child in self.shown else parent
                head = parent if arrow == "back" else child
                kind = "parents" if name == head else "children"
                omitted[name, "neighbours" if arrow == "none" else kind] += 1
        return omitted

    def is_set_by_do(self, name: str) -> bool:
        return self.findings.get(name) == "do"

    def notes(self) -> list[str]:
        """The caption: whatever the reader could not tell from the nodes alone."""
        notes = []
        shows_undecided = any(not self.shown.isdisjoint(edge) for edge in self.marks.undecided)
        if shows_undecided and not self.is_undirected:
            notes.append(self.marks.undecided_note)
        if self.shades:
            notes.append(f"The shade shows each variable's {self.shades.title}.")
        if len(self.shown) < len(self.parents):
            key = " +n counts the neighbours not shown." if self.omitted else ""
            notes.append(f"{len(self.shown):,} of {len(self.parents):,} variables.{key}")
        if unseen := sorted(self.findings.keys() - self.shown):
            named = [f"{self.label(n)} ({self.findings[n]})" for n in unseen[:_MOST_NAMED]]
            more = f" and {len(unseen) - len(named):,} more" if len(unseen) > len(named) else ""
            notes.append(f"Evidence not shown: {', '.join(named)}{more}.")
        if any(self.is_set_by_do(name) and self.parents[name] for name in self.shown):
            notes.append("Dashed edges are cut by do.")
        if any(self.roles.get(name) == "decision" and self.parents[name] for name in self.shown):
            notes.append("Dotted edges show what is known at a decision.")
        if any(self.info_of(name).hidden for name in self.shown):
            notes.append("Dashed outline: a hidden variable.")
        return notes

    def summary(self) -> str:
        part = f"{len(self.shown):,} of " if len(self.shown) < len(self.parents) else ""
        edges = sum(map(len, self.shown_parents.values()))
        return f"{part}{_counted(len(self.parents), 'variable')}, {_counted(edges, 'edge')}"


def _grid_positions(parents: Parents, steps: Mapping[str, Step]) -> dict[str, Point]:
    """A column for each step and a row for each variable, with edges within a step going down."""
    within = [
        (steps[parent].variable, steps[child].variable)
        for parent, child in edges_of(parents)
        if steps[parent].column == steps[child].column
    ]
    variables = without_cycles({steps[name].variable for name in parents}, within)
    rows = {variable: row for row, variable in enumerate(topological_order(variables))}
    return {
        name: (steps[name].column * _COLUMN_PITCH, rows[steps[name].variable] * _ROW_PITCH)
        for name in parents
    }


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def distinct_titles(info: Mapping[str, VariableInfo]) -> dict[str, str]:
    """Each title, or else the name. A title that several variables share has the name after it."""
    titles = {name: entry.title or name for name, entry in info.items()}
    uses = Counter(titles.values())
    return {
        name: f"{title} ({name})" if uses[title] > 1 and title != name else title
        for name, title in titles.items()
    }
