"""What XDSL can hold: SMILE's ids, GeNIe's boxes and texts, and the parts that are kept."""

import re
from collections.abc import Mapping

from bnet._support.files import Fault
from bnet.formats.common import markup
from bnet.formats.common.markup import Children, Element
from bnet.formats.exchange.dialect import Dialect, IdRule
from bnet.formats.exchange.node import Centre, FileNode, position_from
from bnet.model.record import Extra

READ_ELEMENTS = {
    *["state", "intervals", "parents", "probabilities", "resultingstates"],
    *["strengths", "parameters", "utilities"],
}
FRAME = "colours, submodels and other settings"
"""The key of the whole file without its nodes."""

_ATTRIBUTE = re.compile(r"(?!(?:id|dynamic|order|xmlns)\Z)[A-Za-z_][A-Za-z0-9_.-]*")
APP = "bnet"


def parents_in(parts: Children) -> list[str]:
    return markup.text_of(parts.one("parents")).split() if "parents" in parts else []


def kept_element(extra: Extra) -> Element:
    tag = "smile" if extra.key == FRAME else extra.key
    element = markup.parse(extra.text.encode(errors="replace"), tag)
    markup.take_comments(element)
    return element


def _is_inert(extra: Extra) -> bool:
    if extra.key == FRAME:  # it is parsed when it is used
        return True
    if extra.place != "element":
        return bool(_ATTRIBUTE.fullmatch(extra.key)) and markup.writable(extra.text) == extra.text
    try:
        return markup.name_of(kept_element(extra)) not in READ_ELEMENTS
    except Fault:
        return False


# To SMILE any code point above 127 is a letter, but lists of ids are split at spaces of any kind.
_IDS = IdRule(r"(?![0-9_])(?:\w|[^\x00-\xa0\s\ufffe\uffff])+", is_ascii=False)
XDSL = Dialect(
    "XDSL",
    _IDS,
    _IDS,
    _is_inert,
    markup.comment,
    holds={"decisions", "time"},
    needs_parents_first=True,
)


def genie_in(root: Element) -> Element | None:
    return root.find("{*}extensions/{*}genie")


def read_genie(root: Element, nodes: Mapping[str, FileNode]) -> str:
    """Give the nodes their titles, descriptions and positions. Return who wrote the file."""
    genie = genie_in(root)
    if genie is None:
        return ""
    for element in genie.iter("{*}node"):
        if node := nodes.get(element.get("id", "")):
            for part in element.iterchildren("{*}name", "{*}comment", "{*}position"):
                kind = markup.name_of(part)
                if kind == "name":
                    node.title = part.text or ""
                elif kind == "comment":
                    node.description = description_in(part.text or "")
                elif box := box_in(part):
                    node.position = box[0]
    return genie.get("app", "")


def description_in(text: str) -> str:
    return text.replace("\\n", "\n")


def box_in(element: Element | None) -> tuple[Centre, Centre] | None:
    """The centre, and half the width and height."""
    words = [] if element is None else (element.text or "").split()
    start, end = position_from(words[:2]), position_from(words[2:])
    if not (start and end):
        return None
    half = (end[0] - start[0]) / 2, (end[1] - start[1]) / 2
    return (start[0] + half[0], start[1] + half[1]), half
