"""What one cell can say: a number as people write it, a missing value, or an escaped label.

An apostrophe before a cell says that it is text, to spreadsheets and to bnet's reader. The
patterns for escapes are in Arrow's dialect, and the others also suit Python's.
"""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PLAIN_GAPS = ("", "?", "？", "NA", "NaN", "nan")
"""The marks for a missing value that need no comment."""
_DASHES = ("-", "--", "–", "—", "——", "−", "－")
_WORDS = ("N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "NULL", "Null", "null", r"\N", ".")
_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
_EXPORTED = ("(null)", "(NULL)", "[NULL]", "[null]", "NaT", "Err:502", "Err:504")
_TRANSLATED = ("#NV", "#WERT!", "#N/D", "#N/B", "#VALEUR!", "#¡VALOR!", "#¡DIV/0!", "#Н/Д")
GAPS = (*PLAIN_GAPS, *_DASHES, *_WORDS, *_ERRORS, *_EXPORTED, *_TRANSLATED)
_SIGNS = {"+", "++", "+++", "1+", "＋", "±", "+/-", "✓", "✔", "√"}
_REGIONS = {"EU", "EMEA", "APAC", "APJ", "LATAM", "ASIA", "OC", "OCE", "ZA", "BW"}
_COMPANIONS = {"NA": _REGIONS, **dict.fromkeys(_DASHES, _SIGNS)}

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
PADDED = r"[-+−]?0\d.*|\+\d{10,}"
"""A code such as 01 or a telephone number, which is a label."""
UNIT = (
    r"[%‰°℃$€£¥￥岁元克米]|°[CF]|[a-zA-Zµμ]+/[a-zA-Z]+[23²³]?|[kcmµμ]?[gm][²³]?|m[lLs]|[sh]|min"
    r"|mmHg|k?Pa|years|days|lbs?"
)

_SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]"
_LEAD = rf"(?:'|{_SPACE})*"
_FORMULA = r"(?s:[-+=@＝＋－＠].*)"
_GAP = "|".join(rf"\Q{gap}\E" for gap in GAPS if gap)
_NOT_A_LABEL = rf"(?:{_GAP}|{NUMERAL['.']}|{NUMERAL[',']})[\s\pZ]*"
# Only before these is an apostrophe an escape, so that 'tis and 'yes' in any file stay whole.
_ESCAPED = rf"'(?:{_LEAD}(?:{_FORMULA}|{_NOT_A_LABEL})|'*[\t\r](?s:.*))"


def is_label_beside(mark: str, labels: Collection[str]) -> bool:
    """Whether a mark for a missing value is plainly one of the labels, as NA is beside EU."""
    return any(companion in labels for companion in _COMPANIONS.get(mark, ()))


def fits(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def narrowed(texts: pa.Array) -> pa.Array:
    """With the full-width digits of a Chinese keyboard as ordinary ones."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    wide = fits(texts, r"[-+.,\d\s'－＋．０-９]+")
    return pc.if_else(wide, pc.utf8_normalize(texts, "NFKC"), texts)


def plain_numerals(texts: pa.Array, mark: str) -> pa.Array:
    """Numbers that are written with the decimal ``mark``, as a program would write them."""
    bare = pc.replace_substring_regex(narrowed(texts), rf"^\+|[{OTHER_MARK[mark]}{_SPACERS}]", "")
    return pc.replace_substring(pc.replace_substring(bare, ",", "."), "−", "-")


def may_hold_codes(numerals: pa.Array) -> bool:
    """Whether any starts like 01, 0x1, +1 or nan, which Arrow would take for numbers.

    It looks at the first bytes directly, since a pattern takes longer than parsing the file.
    """
    _, offset_buffer, text_buffer = numerals.buffers()
    if not text_buffer:
        return False
    offsets = np.frombuffer(offset_buffer, np.int64)[numerals.offset :][: len(numerals) + 1]
    text = np.frombuffer(text_buffer, np.uint8)
    first = text.take(offsets[:-1], mode="clip")
    start = offsets[:-1] + (first == ord("-"))
    padded = text.take(start, mode="clip") == ord("0")
    start += 1
    padded &= (text.take(start, mode="clip") != ord(".")) & (start < offsets[1:])
    return bool(padded.any() or (first == ord("+")).any() or (first > ord("9")).any())


def escaped(labels: pa.Array, formulas: bool = True) -> pa.Array:
    """Labels that read back as themselves. Digits alone need no help to match their state."""
    pattern = rf"{_ESCAPED}|{_LEAD}{_NOT_A_LABEL}"
    if formulas:
        pattern += rf"|{_LEAD}{_FORMULA}|[\t\r](?s:.*)"
    digits = fits(labels, r"\d{1,15}|0\d+")
    marked = pc.utf8_replace_slice(labels, 0, 0, "'")
    return pc.if_else(pc.and_not(fits(narrowed(labels), pattern), digits), marked, labels)


def without_formulas(cells: pa.Array) -> pa.Array:
    """Cells as they were typed, but for an apostrophe before any that a spreadsheet would run."""
    plain = narrowed(cells)
    runs = pc.and_not(
        fits(plain, rf"{_SPACE}*{_FORMULA}|[\t\r](?s:.*)"),
        fits(plain, rf"{_SPACE}*(?:{NUMERAL['.']}|--?){_SPACE}*"),  # a lone dash may be a gap
    )
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescaped(cells: pa.Array) -> pa.Array:
    """Cells without their outer spaces and their escapes."""
    cells = pc.utf8_trim_whitespace(cells)
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    bare = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(cells, 1))
    return pc.if_else(fits(narrowed(cells), _ESCAPED), bare, cells)
