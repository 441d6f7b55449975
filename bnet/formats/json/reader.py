"""From bnet's JSON to a network. Whatever is not understood is refused, never dropped."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.errors import InvalidStructure, InvalidTable
from bnet.formats.common.faults import check_unicode
from bnet.formats.common.outline import Outline
from bnet.formats.exchange.records import Record
from bnet.formats.json import schema
from bnet.formats.json.refinements import read_refinements
from bnet.formats.json.schema import NUMBER, JsonObject, shown
from bnet.formats.json.tables import doubles, read_node, read_transform
from bnet.model.decisions.record import DecisionRecord, Node
from bnet.model.dynamic import DynamicRecord, split_lag
from bnet.model.provenance import Provenance, Trace
from bnet.model.record import Extra, NetworkRecord, VariableInfo
from bnet.model.table import Table


def read(content: bytes, encoding: str | None) -> Record:
    document = schema.document_in(content, encoding)
    try:
        return _read_dynamic(document) if "first" in document else _read_static(document)
    except (InvalidTable, InvalidStructure) as error:
        raise Fault(error) from None


def _read_static(document: JsonObject) -> NetworkRecord | DecisionRecord:
    nodes = _read_nodes(document["variables"], [])
    tables = {name: node for name, node in nodes.items() if isinstance(node, Table)}
    info, provenance, extras = _read_facts(document, tables)
    if len(tables) == len(nodes):
        return NetworkRecord(tables, info, provenance, extras)
    record = DecisionRecord.of(nodes.values(), info)
    return replace(record, network=replace(record.network, provenance=provenance, extras=extras))


def _read_dynamic(document: JsonObject) -> DynamicRecord:
    """The 'variables' have the step's tables, and 'first' has those of the start."""
    by_name = {entry["name"]: entry for entry in document["variables"]}

    def read_tables(entries: list[JsonObject]) -> dict[str, Table]:
        for entry in entries:
            if entry.get("kind") in ("decision", "utility"):
                raise Fault(f"{entry['name']!r} is a {entry['kind']}, in a network over time.")
            schema.check_entry(entry)
        named = [p for e in entries for p in e["parents"] + e.get("continuous_parents", [])]
        outside = {parent for parent in named if type(parent) is str} - {e["name"] for e in entries}
        variables = {name: split_lag(name)[0] for name in sorted(outside)}
        copies: list[JsonObject] = [
            {**by_name[v], "name": name} for name, v in variables.items() if v in by_name
        ]
        return cast(dict[str, Table], _read_nodes(entries, copies))

    step = read_tables(document["variables"])
    first = [read_tables([entry])[entry["name"]] for entry in document["first"]]
    info, provenance, extras = _read_facts(document, step)
    return replace(DynamicRecord.of(first, step.values(), info, provenance), extras=extras)


def _read_nodes(entries: list[JsonObject], outside: list[JsonObject]) -> dict[str, Node]:
    """The entries ``outside`` only say what some parents are."""
    outline: Outline[None] = Outline(lambda _: None, "table")  # json keeps no lines
    everyone = [*entries, *outside]
    for entry in everyone:
        _declare(entry, outline)
    outline.close(None, "variable")
    for entry in entries:
        _connect(entry, outline)
    for entry in outside:
        outline.connect(entry["name"], [], None)
    transforms = {e["name"]: read_transform(e) for e in everyone if "transform" in e}
    families = zip(outline.families(), entries, strict=False)
    return {family.name: read_node(family, entry, transforms) for family, entry in families}


def _read_facts(
    document: JsonObject, tables: Mapping[str, Table]
) -> tuple[dict[str, VariableInfo], Provenance, tuple[Extra, ...]]:
    info = {entry["name"]: _read_info(entry) for entry in document["variables"]}
    provenance = _provenance(document.get("provenance", {}), tables)
    return info, provenance, _read_extras(document, "the file")


def _declare(entry: JsonObject, outline: Outline[None]) -> None:
    schema.check_entry(entry)
    name, kind = entry["name"], entry["kind"]
    states = entry.get("states", ())
    for state in states:
        if type(state) not in (str, int, bool):
            wanted = "text, an integer or a boolean"
            raise Fault(f"A state of {name!r} must be {wanted}, not {shown(state)}.")
    check_unicode([name, *states])
    if kind in schema.GATES:
        outline.gates.add(name)
    is_ordered = entry.get("ordered", False)
    outline.declare(name, states, None, kind, cuts=entry.get("cuts"), is_ordered=is_ordered)


def _connect(entry: JsonObject, outline: Outline[None]) -> None:
    name = entry["name"]
    continuous = entry.get("continuous_parents", [])
    parents = entry["parents"] + continuous
    for parent in parents:
        if type(parent) is not str:
            raise Fault(f"A parent of {name!r} must be a name, not {shown(parent)}.")
    if entry["kind"] == "decision":  # it has no table, so what it knows adds no rows
        parents = []
    found = outline.connect(name, parents, None).continuous_parents
    if list(found) != continuous:
        raise Fault(
            f"The 'continuous_parents' of {name!r} must be its Gaussian parents: "
            f"{listing(found) or 'it has none'}."
        )


def _provenance(members: JsonObject, tables: Mapping[str, Table]) -> Provenance:
    schema.PROVENANCE.check(members, "'provenance'")
    undecided = None
    if "undecided_edges" in members:
        edges = {_edge(pair, tables) for pair in members["undecided_edges"]}
        undecided = tuple(sorted(edges))
    trace = _trace(members["em_trace"]) if "em_trace" in members else None
    scale = members.get("rows_per_weight")
    if scale is not None and not 0 < scale <= 1:
        raise Fault(f"'rows_per_weight' must be above 0 and at most 1, not {shown(scale)}.")
    refinements = read_refinements(members.get("refinements", []), tables)
    return Provenance(undecided, trace, scale, members.get("sequence"), refinements)


def _edge(pair: object, tables: Mapping[str, Table]) -> tuple[str, str]:
    match pair:
        case [str(parent), str(child)]:
            if child in tables and parent in tables[child].parents:
                return parent, child
            raise Fault(f"{shown(parent)} -> {shown(child)} is undecided, but it is not an edge.")
    raise Fault(f"An undecided edge must be [parent, child], not {shown(pair)}.")


def _trace(members: JsonObject) -> Trace:
    schema.TRACE.check(members, "'em_trace'")
    logs = members["log_likelihood"]
    objective = members["objective"]
    if len(logs) != len(objective) or not set(map(type, logs + objective)) <= schema.NUMBER:
        raise Fault("In 'em_trace', both lists must have one number for each step.")
    logs, objective = doubles([logs, objective], "'em_trace'").tolist()
    return Trace(tuple(logs), tuple(objective), members["iterations"], members["converged"])


def _read_info(entry: JsonObject) -> VariableInfo:
    where = f"the entry of {entry['name']!r}"
    states = entry.get("states", ())
    titles = entry.get("state_titles", [None] * len(states))
    if len(titles) != len(states) or not all(t is None or type(t) is str for t in titles):
        raise Fault(f"In {where}, 'state_titles' needs text or null for each state.")
    check_unicode([entry.get("title", ""), entry.get("description", ""), *titles])
    return VariableInfo(
        hidden=entry.get("hidden", False),
        title=entry.get("title"),
        description=entry.get("description"),
        position=_position(entry["position"], where) if "position" in entry else None,
        state_titles={state: title for state, title in zip(states, titles, strict=True) if title},
        extras=_read_extras(entry, where),
    )


def _read_extras(members: JsonObject, where: str) -> tuple[Extra, ...]:
    extras = members.get("extras", [])
    for texts in extras:
        if type(texts) is not list or list(map(type, texts)) != [str] * len(Extra._fields):
            raise Fault(f"In {where}, each of 'extras' must be {len(Extra._fields)} strings.")
        check_unicode(texts)
    return tuple(map(Extra._make, extras))


def _position(numbers: list[object], where: str) -> tuple[float, float]:
    is_pair = len(numbers) == 2 and set(map(type, numbers)) <= NUMBER
    if not (is_pair and np.isfinite(point := doubles(numbers, where)).all()):
        raise Fault(f"In {where}, 'position' must be two finite numbers.")
    return point.item(0), point.item(1)
