"""Numbers as people write them, with a decimal point or a decimal comma."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bnet.data.tables.source import Fault

_SPACERS = " '’\u00a0\u202f\u2009"
OTHER_MARK = {".": ",", ",": "."}


def _numeral(mark: str) -> str:
    groups = "|".join(rf"(?:[{spacers}]\d{{3}})+" for spacers in (OTHER_MARK[mark], _SPACERS))
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}))"
    number = rf"(?:{whole}(?:[{mark}]\d+)?|[{mark}]\d+|\d+\.)(?:[eE][-+]?\d+)?"
    return rf"[-+−]?(?:{number}|(?i:inf|infinity|nan))"


NUMERAL = {mark: _numeral(mark) for mark in OTHER_MARK}
"""For each decimal mark, the pattern of a number that is written with it."""
PLAIN = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?"
"""The numbers that programs write, which need no tidying."""
WHOLE = r"0|-?[1-9]\d{0,14}"
"""Those that a float holds exactly."""
PADDED = r"[-+−]?0\d.*|\+\d{10,}"
"""A code such as 01 or a telephone number, which is a label."""


class Example(NamedTuple):
    """A cell that a message can point to."""

    value: str
    title: str
    place: str

    def __str__(self) -> str:
        return f"{self.value!r} in the column {self.title!r}"


def fits(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def narrowed(texts: pa.Array) -> pa.Array:
    """With the full-width digits of a Chinese keyboard as ordinary ones."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    wide = fits(texts, r"[-+.,\d\s'－＋．０-９]+")
    return pc.if_else(wide, pc.utf8_normalize(texts, "NFKC"), texts)


def plain_numerals(texts: pa.Array, mark: str) -> pa.Array:
    """Numbers that are written with ``mark``, as a program would write them."""
    bare = pc.replace_substring_regex(narrowed(texts), rf"^\+|[{OTHER_MARK[mark]}{_SPACERS}]", "")
    return pc.replace_substring(pc.replace_substring(bare, ",", "."), "−", "-")


def decimal_mark(clues: dict[str, Example], separator: str) -> str:
    """One mark for the whole file, from the kinds of number that were seen in it."""
    point = clues.get("only .") or (None if separator == ";" else clues.get("either ."))
    comma = clues.get("only ,")
    fix = "Pass decimal='.' or decimal=','."
    if point and comma:
        raise Fault(
            f"{comma} has a decimal comma, but {point} ({point.place}) has a decimal point. "
            f"Write them alike, or pass decimal='.' or decimal=',' to read the other kind as text.",
            comma.place,
        )
    if comma and separator == "," and "measure ," not in clues:
        raise Fault(
            f"{comma} could be a number or a list. Pass decimal=',' to read it as a number, or "
            "decimal='.' to keep it as text.",
            comma.place,
        )
    if not (point or comma) and (doubt := clues.get("either ,") or clues.get("either .")):
        small = doubt.value.replace(",", ".")
        raise Fault(f"{doubt} could be {small} or {small.replace('.', '')}. {fix}", doubt.place)
    return "," if comma else "."
