"""From the nodes and potentials of a NET file to a network.

Of the attributes, titles, positions and bounds are read, and the rest are kept.
"""

import re
from collections.abc import Iterable

from bnet.formats.common.faults import clipped, unsupported
from bnet.formats.common.outline import Cells, Family
from bnet.formats.common.sections import Section, Setting, sections_in
from bnet.formats.common.source_text import Source, text_in
from bnet.formats.common.word_lists import first_names, level_names
from bnet.formats.exchange import note
from bnet.formats.exchange.comments import ON_TABLE, Span, comments_in
from bnet.formats.exchange.file_outline import FileOutline
from bnet.formats.exchange.node import SPELLING, FileNode, Kept, NodeKind, Subject, position_in
from bnet.formats.exchange.records import Record
from bnet.formats.net.clones import steps_from
from bnet.formats.net.continuous import read_gaussian
from bnet.formats.net.syntax import MARGIN, NET, SYNTAX, TOP, UNLABELLED, text_within
from bnet.model.cuts import LARGEST, as_number, number_text
from bnet.model.table import Table

_KEYS = {"states", "state_values", "subtype", "data", "model_data"}
_KINDS: dict[str, NodeKind] = {
    "node": "chance",
    "discrete node": "chance",
    "continuous node": "gaussian",
    "decision": "decision",
    "utility": "utility",
}
_CLONE = re.compile(r"temporal\s+(?P<name>[^\s:]+)\s*:\s*(?P<master>[^\s:]+)")
_OTHER_QUOTES = "'‘“„"  # which would become part of a bare label
_POTENTIAL = re.compile(r"potential\s*\((?P<node>[^|()]*)(?:\|(?P<parents>[^|()]*))?\)")
_OTHER_KINDS = {"function": "a function node", "instance": "an instance of another network"}

_STATE_TITLE = re.compile(r"HR_State_(\d{1,9})")


def read(content: bytes, encoding: str | None) -> Record:
    source = Source(text_in(content, encoding), SYNTAX)
    outline = FileOutline(NET, source.line, "potential")
    spans = []
    unconnected: list[Section] = []
    clones: list[tuple[re.Match[str], Section]] = []
    settings, contents = _contents(source)
    for section in contents:
        if section.header.startswith("potential"):
            unconnected.append(section)
        elif clone := _CLONE.fullmatch(section.header):
            clones.append((clone, section))
        elif section.header == "net":
            spans.append(Span(section.start, section.end, None))
        else:
            node = _node(section)
            outline.add(node, section.start)
            spans.append(Span(section.start, section.end, node.id))
    outline.close(len(source.text), "node")
    _read_settings(settings, outline)
    for clone, section in clones:
        outline.add_copy(clone["name"], clone["master"], 1, section.start)
        if master := outline.nodes.get(clone["master"]):
            master.kept.append(Kept(SPELLING, "clone", clone["name"]))
            master.kept += [Kept.of(value, "clone") for value in section.values.values()]
    potentials = {_connect(section, outline).name: section for section in unconnected}
    for name, section in potentials.items():
        if name in outline.nodes:
            _read_potential(section, outline.nodes[name])
        spans.append(Span(section.start, section.end, name, ON_TABLE))
    outline.add_comments(comments_in(source, spans))

    def read_table(family: Family) -> Cells | Table:
        data = _data(potentials[family.name])
        if family.name in outline.continuous:
            return read_gaussian(family, data)
        return family.full_table(data.flattened())

    return outline.network(read_table, steps_from if clones else None)


def _contents(source: Source) -> tuple[list[Section], list[Section]]:
    """The sections with the network's own settings, and all. It may be inside a class."""
    sections = sections_in(source, _KEYS)
    settings = []
    if len(sections) == 1 and sections[0].keyword == "class":
        settings = sections
        sections = sections[0].sections
    for section in sections:
        if section.keyword == "class":
            message = "It has several classes, or parts outside its class. Save one plain network."
            raise section.fault(message)
        if section.sections:
            message = f"{clipped(section.header)!r} is not closed before this. Is a '}}' missing?"
            raise section.sections[0].fault(message)
    return settings + [section for section in sections if section.header == "net"], sections


def _node(section: Section) -> FileNode:
    words = section.header.split()
    *keywords, name = words
    if kind := _KINDS.get(" ".join(keywords)):
        has_states = kind in ("chance", "decision")
        node = FileNode(name, _states(section) if has_states else (), kind)
        _read_attributes(section, node)
        return node
    if other_kinds := [_OTHER_KINDS[word] for word in keywords if word in _OTHER_KINDS]:
        if keywords[0] == "instance":  # the name of its class and its bindings follow its own
            name = words[1].partition(":")[0]
        raise section.fault(unsupported(name, other_kinds[0]))
    raise section.fault(
        "Expected 'net', 'node name' or 'potential ( name | parents )', "
        f"but found {clipped(section.header)!r}.",
    )


def _states(section: Section) -> list[str]:
    """Hugin leaves the labels of numbered, interval and boolean states empty if it can."""
    values = section.values
    labels = _labels(values["states"]) if "states" in values else []
    if labels and all(labels):
        return labels
    subtype = section.word("subtype")
    implied = ["false", "true"] if subtype == "boolean" else []
    if subtype in ("number", "interval") and (levels := values.get("state_values")):
        implied = level_names(levels.flattened(), subtype == "interval")
    if labels and implied and len(labels) != len(implied):
        raise section.fault(
            f"{clipped(section.header)!r} lists {len(labels)} states, "
            f"but its subtype and values give {len(implied)}.",
        )
    return first_names(labels, implied)


def _labels(value: Setting) -> list[str]:
    words = value.inside_list().replace(",", " ").split()
    for word in words:
        if word[0] in _OTHER_QUOTES:
            advice = f'Put plain double quotes (") around a state, not those of {clipped(word)!r}.'
            raise value.fault(advice)
    return value.source.labels(words)


def _connect(section: Section, outline: FileOutline[int]) -> Family:
    header = _POTENTIAL.fullmatch(section.header)
    if not header or len(header["node"].split()) != 1:
        raise section.fault(
            "Expected 'potential ( name | parents )' with one name before the bar, "
            f"but found {clipped(section.header)!r}.",
        )
    parents = (header["parents"] or "").replace(",", " ").split()
    return outline.connect(header["node"].strip(), parents, section.start)


def _data(potential: Section) -> Setting:
    if data := potential.values.get("data"):
        return data
    if formula := potential.values.get("model_data"):
        raise formula.fault(
            "there are only expressions ('model_data'), which bnet does not evaluate. "
            "Generate the table in Hugin, and save it with its 'data'.",
        )
    raise potential.fault("there is no 'data'. Add the numbers.")


def _read_attributes(section: Section, node: FileNode) -> None:
    """Its position is the file's, until ``_read_settings`` turns it over."""
    state_titles = {}
    if section.word("subtype") == "interval":
        words = section.words("state_values")
        node.bounds = list(map(as_number, words)) if len(words) == len(node.states) + 1 else ()
    for key, value in section.values.items():
        if key == "states":
            _keep_states(section, node)
        elif key == note.KEY:
            node.note = section.string(key)
        elif key == "position" and (point := position_in(value.text)):
            node.position = point
        elif key in ("label", "HR_Desc"):
            quoted = value.source.verbatim(value.text)
            text = text_within(quoted) if quoted.startswith('"') else quoted
            setattr(node, "title" if key == "label" else "description", text)
            if text in ("", node.id) or '\\"' in quoted:  # which bnet would not write back
                node.kept.append(Kept.of(value, SPELLING, "titles"))
        elif (title := _STATE_TITLE.fullmatch(key)) and int(title[1]) < len(node.states):
            state_titles[int(title[1])] = text_within(value.source.verbatim(value.text))
            node.kept.append(Kept.of(value, SPELLING, "state titles"))
        elif key in ("subtype", "state_values"):
            place = SPELLING if node.has_open_ends else "node"
            node.kept.append(Kept.of(value, place, "states"))
        else:
            node.kept.append(Kept.of(value, "node"))
    node.state_titles = {node.states[i]: text for i, text in sorted(state_titles.items()) if text}


def _keep_states(section: Section, node: FileNode) -> None:
    """Mark a list that bnet would write otherwise: with ids, or with labels where it has none."""
    states = tuple(node.states)
    if "subtype" in section.values and not any(_labels(section.values["states"])):
        node.kept.append(Kept(SPELLING, "states", UNLABELLED, "states"))
    elif NET.states.state_ids(states) != states:
        node.kept.append(Kept(SPELLING, "states", "", "states"))


def _read_potential(section: Section, node: FileNode) -> None:
    for key, value in section.values.items():
        if key != "data" or node.kind == "decision":
            is_model = key.startswith(("model_", "samples_per"))  # Hugin makes the table from it
            scope: Subject = "table" if is_model else "rows"
            node.kept.append(Kept.of(value, "potential", scope))


def _read_settings(sections: Iterable[Section], outline: FileOutline[int]) -> None:
    """Keep the network's own settings, and turn the positions of its nodes over."""
    placed = [(node, node.position) for node in outline.nodes.values() if node.position]
    top = max((y + MARGIN for _, (_, y) in placed), default=0.0)
    for section in sections:
        for key, value in section.values.items():
            if key != TOP:
                is_empty = value.statement.endswith(('= "";', "= ();"))
                outline.kept.append(Kept.of(value, SPELLING if is_empty else "net"))
            elif abs(given := as_number(section.string(key))) <= LARGEST:
                top = given
        if section.keyword == "class":
            outline.kept.append(Kept(SPELLING, "class", section.header.split()[-1]))
            outline.mentions_nodes = True
    if placed:
        outline.kept.append(Kept(SPELLING, TOP, number_text(top)))
    for node, (x, y) in placed:
        node.position = x, top - y
