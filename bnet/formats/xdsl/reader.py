"""From the nodes of an XDSL file to tables. Its extensions, with submodels, are only layout."""

from bnet.formats import markup
from bnet.formats.checks import clipped, unsupported
from bnet.formats.flat import Order, deterministic_table, full_table
from bnet.formats.markup import Children, Element, line_of, list_in
from bnet.formats.outline import Family, Outline
from bnet.formats.xdsl.noisymax import noisy_max_table
from bnet.model.cpt import CPT

_CHANCE_KINDS = {"cpt", "deterministic", "noisymax"}
_OTHER_KINDS = {"equation": "a continuous equation node", "mau": "a multi-attribute utility node"}
_DYNAMIC = "which bnet cannot represent. Unroll the network in GeNIe, and save the result."


def read(content: bytes) -> list[CPT]:
    document = Children(markup.parse(content, "smile"))
    for element in document.all("dynamic"):
        raise markup.fault(element, f"It is a dynamic network, with temporal arcs, {_DYNAMIC}")
    outline = Outline(int, "table")
    nodes: dict[str, Children] = {}
    for element in document.one("nodes"):
        name, parts = _id_of(element), Children(element)
        _check_kind(name, element)
        outline.declare(name, list(map(_id_of, parts.all("state"))), line_of(element))
        nodes[name] = parts
    outline.close(line_of(document.element), "node")
    for name, parts in nodes.items():
        if parts.all("parents"):
            element = parts.one("parents")
            outline.connect(name, markup.text_of(element).split(), line_of(element))
        else:
            outline.connect(name, [], line_of(parts.element))
    order = _order(document)
    return [_table(family, nodes[family.name], order) for family in outline.families()]


def _id_of(element: Element) -> str:
    found = element.get("id")
    if found is None:
        raise markup.fault(element, f"{markup.shown(element)} has no id. Give it one.")
    return found


def _check_kind(name: str, element: Element) -> None:
    kind = markup.name_of(element)
    if kind not in _CHANCE_KINDS:
        what = _OTHER_KINDS.get(kind, f"a {clipped(kind)} node")
        raise markup.fault(element, unsupported(name, what))
    if element.get("dynamic") is not None:
        raise markup.fault(element, f"{name!r} is part of a dynamic network, {_DYNAMIC}")


def _order(document: Children) -> Order:
    """aGrUM orders its tables against the format, and signs its files."""
    for extensions in document.all("extensions"):
        for genie in Children(extensions).all("genie"):
            if genie.get("app", "").startswith("aGrUM"):
                return "first parent fastest"
    return "usual"


def _table(family: Family, parts: Children, order: Order) -> CPT:
    kind = markup.name_of(parts.element)
    if kind == "cpt":
        return full_table(family, list_in(parts.one("probabilities")), order)
    if kind == "deterministic":
        results = list_in(parts.one("resultingstates"))
        return deterministic_table(family, results, family.variable.find)
    strengths = list_in(parts.one("strengths")) if family.parents else None
    return noisy_max_table(family, strengths, list_in(parts.one("parameters")))
