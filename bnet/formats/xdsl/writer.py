"""XDSL: the nodes as text, inside the frame of the file that the network came from."""

from collections.abc import Iterator, Mapping

from lxml import etree

from bnet._support.files import Fault
from bnet.errors import CycleError
from bnet.formats.common import markup
from bnet.formats.common.markup import Element, escaped
from bnet.formats.common.number_lists import rows_text
from bnet.formats.exchange import note
from bnet.formats.exchange.document import Document, SavedNode, parents_first
from bnet.formats.exchange.node import ORIGIN
from bnet.formats.exchange.records import Record, facts_of, nodes_of
from bnet.formats.xdsl.genie import update_layout
from bnet.formats.xdsl.noisymax import gate_elements
from bnet.formats.xdsl.plate import tables_by_order
from bnet.formats.xdsl.syntax import FRAME, XDSL, kept_element
from bnet.formats.xdsl.weights import id_of, kept_sums, restore_sums
from bnet.model.cpt import GateCPT
from bnet.model.decisions.decision import Decision
from bnet.model.decisions.record import Node
from bnet.model.decisions.utility import Utility
from bnet.model.dynamic import DynamicRecord, longest_lag, split_lag
from bnet.model.table import Table


def write(record: Record) -> str:
    gates = {} if isinstance(record, DynamicRecord) else _gates(nodes_of(record))
    sums = kept_sums(facts_of(record).extras)
    picks = _picks(nodes_of(record), gates)
    document = Document(record, XDSL, picks, taken=list(map(id_of, sums)), gates=gates)
    plate = _put_on_plate(record, document) if isinstance(record, DynamicRecord) else {}
    sum_elements = restore_sums(sums, document) if sums else []
    root = _frame(document)
    update_layout(root, document, plate)
    return markup.document(_elements(root, document, plate, sum_elements))


def _gates(sources: Mapping[str, Node]) -> dict[str, list[int]]:
    """The gates that SMILE has, each with the order in which it wants their states."""
    gates = {name: gate_elements(s) for name, s in sources.items() if isinstance(s, GateCPT)}
    return {name: gate.order for name, gate in gates.items() if gate}


def _picks(sources: Mapping[str, Node], gates: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """SMILE wants two states or more, and a gate's strongest state first."""
    picks = {name: order for name, order in gates.items() if order != sorted(order)}
    tables = [source for source in sources.values() if isinstance(source, Table)]
    return picks | {table.name: [0, 0] for table in tables if len(table.states) == 1}


def _put_on_plate(record: DynamicRecord, document: Document) -> dict[str, dict[int, Table]]:
    """Give each node its table for step 0, and return the tables of each order, by id."""
    plate = tables_by_order(record)
    first = record.tables_at(0) | {name: tables[0] for name, tables in plate.items()}
    try:
        names = parents_first(first)
    except CycleError as cycle:
        raise Fault("XDSL gives the first step and later ones the same edges. ", cycle) from None
    for name in names:
        node = document.nodes[document.id_of(name)] = document.nodes.pop(document.id_of(name))
        node.source = document.in_file_order(first[name])
        node.parents = list(map(document.id_of, first[name].parents))
    return {document.id_of(name): tables for name, tables in plate.items()}


def _frame(document: Document) -> Element:
    for extra in document.extras:
        if extra.key == FRAME:
            try:
                return kept_element(extra)
            except Fault as fault:
                raise Fault("The text that was kept from its file is damaged. ", fault) from None
    return etree.Element("smile", version="1.0", id="unknown")


def _elements(
    root: Element, document: Document, plate: Mapping[str, Mapping[int, Table]], sums: list[str]
) -> Iterator[str]:
    names = list(map(markup.name_of, root))
    start = names.index("nodes") if "nodes" in names else 0
    slices = next((part.get("numslices") for part in root.iterchildren("{*}dynamic")), None)
    etree.indent(root)
    attributes = [_attribute(key, text) for key, text in root.items() if "{" not in key]
    yield from document.comments
    yield f"<smile{''.join(attributes)}>"
    others = [
        "" if name in ("nodes", "dynamic") else f"  {markup.text_from(part)}"
        for name, part in zip(names, root, strict=True)
    ]
    yield from filter(None, others[:start])
    yield "  <nodes>"
    for node in document.nodes.values():
        yield from (*node.comments, *node.table_comments)
        yield from _node(node, bool(plate), node.id in plate)
    yield from (f"    {element}" for element in sums)
    yield "  </nodes>"
    if plate:
        yield f'  <dynamic numslices="{escaped(slices or "10")}">'
        for node_id, tables in plate.items():
            yield from _temporal_tables(document, document.nodes[node_id], tables)
        yield "  </dynamic>"
    yield from filter(None, others[start:])
    yield "</smile>"


def _node(node: SavedNode, is_dynamic: bool, is_on_plate: bool) -> Iterator[str]:
    attributes: dict[str, str] = {"attribute": ' dynamic="plate"'} if is_on_plate else {}
    bounds = ""
    elements = []
    for extra in node.extras:
        if extra.place == "element":
            elements.append(f"      {markup.text_from(kept_element(extra))}")
        elif extra.place == "bounds":
            # Only those that the file had, since SMILE's older schema has no such element.
            bounds = escaped(extra.text)
            node.omit_from_note("cuts")
        elif extra.place != ORIGIN:
            attribute = _attribute(extra.key, extra.text)
            attributes[extra.place] = attributes.get(extra.place, "") + attribute
    has_ids = "states" not in node.spellings
    tag, numbers = _definition(node.source, node, may_be_special=not is_dynamic)
    yield f'    <{tag} id="{node.id}"{attributes.get("attribute", "")}>'
    for number, state in enumerate(node.states):
        others = attributes.get(f"state {number}", "") if attributes else ""
        yield f'      <state id="{state}"{others}/>' if has_ids else f"      <state{others}/>"
    if bounds:
        yield _element("intervals", bounds)
    if node.parents:
        yield _element("parents", " ".join(node.parents))
    yield from numbers
    yield from elements
    if text := node.full_note():
        yield f'      <property id="{note.KEY}">{escaped(text)}</property>'
    yield f"    </{tag}>"


def _temporal_tables(
    document: Document, node: SavedNode, tables: Mapping[int, Table]
) -> Iterator[str]:
    for order, table in tables.items():
        if order:
            newest = [parent for parent in table.parents if longest_lag([parent]) == order]
            parents = [document.id_of(split_lag(parent)[0]) for parent in newest]
            tag, numbers = _definition(document.in_file_order(table), node, may_be_special=False)
            yield f'    <{tag} id="{node.id}"{_attribute("order", str(order))}>'
            yield _element("parents", " ".join(parents))
            yield from numbers
            yield f"    </{tag}>"


def _definition(source: Node, node: SavedNode, may_be_special: bool) -> tuple[str, list[str]]:
    """The kind of element, and those within it that hold the numbers."""
    if isinstance(source, Decision):
        return "decision", []
    if isinstance(source, Utility):
        return "utility", [_element("utilities", rows_text(source.values[..., None], " ", " "))]
    if may_be_special and isinstance(source, GateCPT) and (gate := gate_elements(source)):
        strengths = [_element("strengths", gate.strengths)] if source.parents else []
        return "noisymax", [*strengths, _element("parameters", gate.parameters)]
    values = source.values
    can_name_results = "deterministic" in node.spellings and "states" not in node.spellings
    if may_be_special and can_name_results and ((values == 0) | (values == 1)).all():
        results = [node.states[place] for place in values.argmax(axis=-1).flat]
        return "deterministic", [_element("resultingstates", " ".join(results))]
    return "cpt", [_element("probabilities", rows_text(values, " ", " "))]


def _attribute(key: str, text: str) -> str:
    return f' {key}="{escaped(text)}"'


def _element(tag: str, text: str) -> str:
    return f"      <{tag}>{text}</{tag}>"
