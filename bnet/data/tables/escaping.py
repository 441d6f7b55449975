"""An apostrophe before a cell says that it is text, to spreadsheets and to bnet's reader."""

import pyarrow as pa
import pyarrow.compute as pc

from bnet.data.tables.numerals import NUMERAL, PADDED, WHOLE, fits, narrowed
from bnet.data.tables.source import GAPS

_SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]"
_LEAD = rf"(?:'|{_SPACE})*"
_FORMULA = r"(?s:[-+=@＝＋－＠].*)"
_GAP = "|".join(rf"\Q{gap}\E" for gap in GAPS if gap)
_NOT_A_LABEL = rf"(?:{_GAP}|{NUMERAL['.']}|{NUMERAL[',']})[\s\pZ]*"
# Only before these is an apostrophe an escape, so that 'tis and 'yes' in any file stay whole.
_ESCAPED = rf"'(?:{_LEAD}(?:{_FORMULA}|{_NOT_A_LABEL})|'*[\t\r](?s:.*))"


def escaped(labels: pa.Array, formulas: bool = True) -> pa.Array:
    """Labels that read back as themselves. Digits alone need no help to match their state."""
    pattern = rf"{_ESCAPED}|{_LEAD}{_NOT_A_LABEL}"
    if formulas:
        pattern += rf"|{_LEAD}{_FORMULA}|[\t\r](?s:.*)"
    digits = pc.and_(pc.ascii_is_decimal(labels), fits(labels, f"{WHOLE}|{PADDED}"))
    marked = pc.utf8_replace_slice(labels, 0, 0, "'")
    return pc.if_else(pc.and_not(fits(narrowed(labels), pattern), digits), marked, labels)


def without_formulas(cells: pa.Array) -> pa.Array:
    """Cells as they were typed, but for an apostrophe before any that a spreadsheet would run."""
    plain = narrowed(cells)
    runs = pc.and_not(
        fits(plain, rf"{_SPACE}*{_FORMULA}|[\t\r](?s:.*)"),
        fits(plain, rf"{_SPACE}*(?:{NUMERAL['.']}|-){_SPACE}*"),  # a lone dash may be a gap
    )
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescaped(cells: pa.Array) -> pa.Array:
    """Cells without their outer spaces and their escapes."""
    cells = pc.utf8_trim_whitespace(cells)
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    bare = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(cells, 1))
    return pc.if_else(fits(narrowed(cells), _ESCAPED), bare, cells)
