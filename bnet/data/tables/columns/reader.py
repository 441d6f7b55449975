"""One column, from its cells as the file has them to numbers or labels."""

import re
from collections import Counter, defaultdict
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from bnet._support.files import Fault
from bnet._support.labels import listing, spelling
from bnet.data.tables.cells import (
    GAPS,
    NUMERAL,
    OTHER_MARK,
    PADDED,
    PLAIN,
    UNIT,
    fits,
    is_label_beside,
    may_hold_codes,
    plain_numerals,
    unescaped,
)
from bnet.data.tables.columns.expected import Expected
from bnet.data.tables.columns.marks import NumericMarks
from bnet.data.tables.columns.numbers import CellKind, Example, kinds_of
from bnet.data.tables.source import TEXT, FileBlock, ReadOptions
from bnet.errors import ColumnName, Option, Part

_MOST_LABELS = 10_000
_SAMPLE_ROWS = 1000
_FEW_LABELS = 24
_EXACT_IN_A_FLOAT = 10**15
_WITH_UNIT = re.compile(rf"-?[$€£¥￥] ?-?[\d.,]+|-?\d[\d.,]*\s?(?:{UNIT})")
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
# Such as (1,200.50), 12.5-, <0.01, 1.5*, 1,20,000.50 and 1.5D+03.
_MARKED_NUMBER = re.compile(
    rf"""[-(<>≤≥=~`"$€£¥￥ {_INVISIBLE}]*[\d.,]+(?:D[-+]\d+)?[-)*" {_INVISIBLE}]*"""
)
_CODE = re.compile(rf"'.*|[A-Z]+\d[\d.]*|\d+[A-Z]|{PADDED}")
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_HAS_WORD = re.compile(r"no$|.*[^\W\d_]{3}", re.IGNORECASE)
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_AS_SEEN = _FULL_WIDTH | dict.fromkeys(map(ord, _INVISIBLE))


class ColumnReader:
    """Surveys one column block by block, decides its type and its gaps, and then converts it."""

    def __init__(self, name: str, expected: Expected, options: ReadOptions) -> None:
        self.name = name
        self._states, self._is_measured = expected
        states = self._states.labels
        self._has_text_states = any(isinstance(state, str) for state in states)
        self._keep = set(options.keep or ())
        self._named_gaps = options.gaps_in(name)
        marks = [mark for mark in (*GAPS, *self._named_gaps) if mark not in self._keep]
        if states:
            marks = [mark for mark in marks if not self._states.matches(mark)]
        self._gaps = pa.array(marks, TEXT)
        kept = [*self._keep, *map(str, states)]
        self._marks = {mark: NumericMarks(self._named_gaps, kept, mark) for mark in OTHER_MARK}
        """For each decimal mark that the file may turn out to have."""
        self._numeric_gaps: list[float] = []
        self._rows = 0
        self._seen: dict[CellKind, Example] = {}
        """The first cell of each kind."""
        self._counts: Counter[str] = Counter()
        """Of each mark for a gap, and of the first few thousand other cells."""
        self._has_gaps = False
        self._is_large = False
        self._type: pa.DataType = None
        self._decimal = "."
        self._is_untidy = False
        self.gap_counts: Counter[str] = Counter()
        self.merged: dict[str, str] = {}
        """For other spellings of a label, the commonest one."""

    @property
    def is_expected(self) -> bool:
        return bool(self._is_measured or self._states.labels)

    def survey(self, block: FileBlock) -> None:
        cells = block.cells[self.name]
        self._has_gaps |= cells.null_count > 0
        if not (cells.type == TEXT or pa.types.is_dictionary(cells.type)):
            self._type = cells.type
            self._is_large |= _is_whole(cells.type) and _is_large(cells)
            if self._named_gaps and (_is_whole(cells.type) or pa.types.is_floating(cells.type)):
                self._survey_marks(cells)
            return
        self._rows += 0 if block.is_literal else len(cells)
        if block.is_typed or (self._has_text_states and not self._is_measured):
            self._type = TEXT
        elif len(cells) > _SAMPLE_ROWS and CellKind.WORD not in self._seen:
            if CellKind.NUMBER not in self._seen:  # the first rows mostly show the kind of column
                sample = pc.unique(cells[:_SAMPLE_ROWS]).drop_null()
                self._survey_numbers(sample, block)
                self._counts.update(dict.fromkeys(sample.to_pylist(), 0))
            cells = self._beside_plain_numbers(cells, block)
        if len(cells) and not (block.is_literal and self._type == TEXT):
            raw, counts = pc.value_counts(cells.drop_null()).flatten()
            if self._type is None:
                self._survey_numbers(raw, block)
            if self._type is None and not self._is_text:
                self._survey_written_marks(raw, counts)
            if not block.is_literal:
                self._count(raw.cast(TEXT), counts)

    def add(self, other: "ColumnReader") -> None:
        """Take in the survey of another Parquet file."""
        self._counts.update(other._counts)
        self._has_gaps |= other._has_gaps
        self._is_large |= other._is_large
        self._is_untidy |= other._is_untidy
        for decimal, marks in self._marks.items():
            marks.add(other._marks[decimal])

    def _survey_marks(self, numbers: pa.ChunkedArray) -> None:
        for marks in self._marks.values():
            marks.survey(numbers)

    def _survey_written_marks(self, raw: pa.Array, counts: pa.Array) -> None:
        if not self._named_gaps:
            is_negative = pc.match_substring_regex(raw, r"^\s*[-−]")
            if not is_negative.true_count:
                return
            raw, counts = raw.filter(is_negative), counts.filter(is_negative)
        cells = self._trimmed(raw)
        for decimal, marks in self._marks.items():
            numerals = pc.if_else(fits(cells, NUMERAL[decimal]), cells, None)
            marks.survey(plain_numerals(numerals, decimal).cast(pa.float64()), counts)

    def _count(self, raw: pa.Array, counts: pa.Array) -> None:
        if len(self._counts) > _MOST_LABELS or len(raw) > _MOST_LABELS:
            wanted = pc.is_in(pc.utf8_trim_whitespace(raw), self._gaps).to_numpy(False)
            wanted[: max(_MOST_LABELS + 1 - len(self._counts), 0)] = True
            raw, counts = raw.filter(wanted), counts.filter(wanted)
            self._is_untidy = True
        self._counts.update(dict(zip(raw.to_pylist(), counts.to_pylist(), strict=True)))

    def _beside_plain_numbers(self, cells: pa.ChunkedArray, block: FileBlock) -> pa.ChunkedArray:
        """The cells left to survey, which are only the gaps if Arrow can parse the rest."""
        seen = self._seen
        if CellKind.NUMBER not in seen or CellKind.WORD in seen:
            return cells
        has_fractions = CellKind.POINT in seen and CellKind.HAS_POINT in seen
        numerals, gaps = cells, cells[:0]
        # A named mark such as -999 would parse. The usual ones are looked for once one is met.
        if self._named_gaps or not self._counts.keys().isdisjoint(GAPS):
            is_gap = pc.is_in(cells, self._gaps)
            numerals, gaps = pc.if_else(is_gap, None, cells), cells.filter(is_gap)
        try:
            numbers = numerals.cast(pa.float64() if has_fractions else pa.int64())
        except pa.ArrowInvalid:
            return cells
        if any(map(may_hold_codes, numerals.chunks)) or (not has_fractions and _is_large(numbers)):
            return cells
        block.parsed[self.name] = numbers
        self._survey_marks(numbers)
        return gaps

    def _survey_numbers(self, raw: pa.Array, block: FileBlock) -> None:
        """Note the first cell of each kind. Numbers of one shape, such as 1.11, are of one kind."""
        if self._is_text:
            return
        typed = self._trimmed(raw, block)  # with its escapes, since an escaped number is a word
        shapes = pc.replace_substring_regex(typed, r"\B0|[2-9]", "1")
        for shape in pc.unique(shapes).drop_null():
            for kind in kinds_of(shape.as_py(), self._is_measured):
                if kind not in self._seen:
                    at = pc.index(shapes, shape).as_py()
                    row = pc.index(block.cells[self.name], raw[at]).as_py()
                    cell = typed[at].as_py()
                    self._seen[kind] = Example(cell, self.name, block.place(row))
            if self._is_text:
                break

    @property
    def _is_text(self) -> bool:
        return CellKind.WORD in self._seen and not self._is_measured

    def decimal_clues(self) -> dict[CellKind, Example]:
        """Its cells that bear on the file's decimal mark. Those of a text column do not."""
        return {} if self._is_text else self._seen

    def decide(self, decimal: str, is_used: bool) -> None:
        """Settle the gaps and the type. Only a column that ``is_used`` can spoil a result."""
        self._decimal = decimal
        self._settle_gaps()
        other_mark = CellKind.COMMA if decimal == "." else CellKind.POINT
        word = self._seen.get(CellKind.WORD) or self._seen.get(other_mark)
        if not word:
            self._settle_numeric_gaps(is_used)
        if self._type is None:
            self._type = TEXT if word else self._number_type()
        elif pa.types.is_decimal(self._type) or (self._has_gaps and _is_whole(self._type)):
            self._type = TEXT if self._is_large else pa.float64()
        if self._type == TEXT and is_used and not self._states.labels:
            if word and (self._is_measured or CellKind.WORD in self._seen):
                self._refuse_stray_word(word)
            self._merge_spellings()

    def _settle_gaps(self) -> None:
        counts: Counter[str] = Counter()
        for cell, count in self._counts.items():
            counts[cell.strip()] += count
        marks = self._gaps.to_pylist()
        gaps = [m for m in marks if m in self._named_gaps or not is_label_beside(m, counts)]
        self._gaps = pa.array(gaps, TEXT)
        self.gap_counts = Counter({mark: counts[mark] for mark in gaps if counts[mark]})
        self._has_gaps |= bool(self.gap_counts)
        raw = pa.array(list(self._counts), TEXT)
        self._is_untidy |= bool(self.gap_counts) or not _normalized(unescaped(raw)).equals(raw)

    def _settle_numeric_gaps(self, is_used: bool) -> None:
        """Nines are looked for only in a file that has no way of its own to mark a gap."""
        marks = self._marks[self._decimal]
        nines = marks.nines(self._rows) if is_used and self._rows else {}
        self.gap_counts.update({f"{mark:.7g}": count for mark, count in nines.items()})
        self._numeric_gaps = [*marks.named(), *nines]
        self._has_gaps |= bool(self._numeric_gaps)

    def _number_type(self) -> pa.DataType:
        seen = self._seen
        has_fraction = (CellKind.HAS_POINT if self._decimal == "." else CellKind.HAS_COMMA) in seen
        if has_fraction or CellKind.HAS_LETTER in seen or CellKind.NUMBER not in seen:
            return pa.float64()
        if CellKind.PAST_INTEGER in seen or (CellKind.PAST_FLOAT in seen and self._has_gaps):
            return TEXT  # rounding would merge different codes
        return pa.float64() if self._has_gaps else pa.int64()

    def _refuse_stray_word(self, word: Example) -> None:
        """A word or a unit among measurements would make a state of each different number."""
        advice: list[Part] = [Option("gaps", [word.value]), " if it stands for a missing value"]
        if not self._is_measured:
            if word.value in self._keep or not self._holds_measurements(word.value):
                return
            advice += [", or ", Option("keep", [word.value]), " to read the column as text"]
        has_unit = _WITH_UNIT.fullmatch(word.value)
        remedy = "Move its unit to the column name" if has_unit else "Write it as a plain one"
        problem = f" is not a number. {remedy}, or pass "
        raise Fault(*word.parts, problem, *advice, ".", place=word.place)

    def _holds_measurements(self, word: str) -> bool:
        labels = {cell.strip() for cell in self._counts} - self.gap_counts.keys()
        numbers = [label for label in labels if re.fullmatch(NUMERAL[self._decimal], label)]
        words = len(labels) - len(numbers)
        figures = set(filter(_WITH_UNIT.fullmatch, labels))
        if _MARKED_NUMBER.fullmatch(word) and not _CODE.fullmatch(word):
            fractions = (label for label in labels if label.count(self._decimal) == 1)  # no dates
            figures.update(filter(_MARKED_NUMBER.fullmatch, fractions))
        if 2 * len(figures) > max(len(labels), _FEW_LABELS):
            return True
        if any(self._decimal in number for number in numbers):
            is_stray = len(numbers) >= max(3, 2 * words)
        else:  # whole numbers are often labels or identifiers
            is_stray = len(numbers) > _FEW_LABELS and words <= 3
        return is_stray and not _CODE.fullmatch(word)

    def _merge_spellings(self) -> None:
        """Words that differ only in letter case, spacing or width would split their state."""
        if len(self._counts) > _MOST_LABELS:
            return
        alike: dict[str, Counter[str]] = defaultdict(Counter)
        for cell, count in self._counts.items():
            label = normalize("NFC", cell.strip())
            # An apostrophe says that a label is meant as it is written.
            if label not in self.gap_counts and not label.startswith("'"):
                alike[spelling(_tidied(label))][label] += count
        for look, counts in alike.items():
            if len(counts) == 1 or _GENOTYPE.fullmatch(look) or self._keep & counts.keys():
                continue
            commonest, *others = sorted(counts, key=lambda label: (-counts[label], label))
            # In a code such as CO, Co, mW or MW, the capitals can be the meaning.
            is_word = _HAS_WORD.match(look) and not any(map(_INNER_CAPITAL.search, counts))
            if is_word or not look.islower() or len(set(map(_tidied, counts))) == 1:
                self.merged |= dict.fromkeys(others, commonest)
            elif len(alike) <= _FEW_LABELS:
                problem = f", {listing(sorted(counts))} could be one label or two."
                advice = (" Write them alike, or pass ", Option("keep", [commonest]), ".")
                raise Fault("In ", ColumnName(self.name), problem, *advice)

    def convert(self, block: FileBlock, coded: bool = False) -> pa.ChunkedArray:
        """If ``coded``, text becomes a dictionary."""
        cells = block.cells[self.name]
        if self._type == TEXT:
            return self._convert_labels(cells, block, coded)
        if cells.type != TEXT or self.name in block.parsed:
            numbers = block.parsed.get(self.name, cells).cast(self._type, safe=False)
        else:
            numbers = plain_numerals(self._trimmed(cells, block), self._decimal).cast(self._type)
        if not self._numeric_gaps:
            return numbers
        return pc.if_else(pc.is_in(numbers, pa.array(self._numeric_gaps)), None, numbers)

    def copy(self, block: FileBlock, emptying: bool) -> pa.ChunkedArray:
        """The cells of a text file as they stand, but for the named marks if ``emptying``."""
        cells = typed = block.cells[self.name]
        if self._type != TEXT and self._decimal == ",":
            # Between commas, and beside numbers with points, 1,500 would be read as another number.
            cells = pc.coalesce(plain_numerals(self._trimmed(cells), ","), cells)
        if emptying:  # with the blanks, so that the writer can tell a row that is left empty
            emptied = pa.array(["", *self._named_gaps], TEXT)
            marked = pc.is_in(pc.utf8_trim_whitespace(typed), emptied)
            if self._numeric_gaps and self._type != TEXT:
                marked = pc.or_(marked, self._is_numeric_gap(typed))
            cells = pc.if_else(marked, None, cells)
        return cells

    def _is_numeric_gap(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        numbers = plain_numerals(self._trimmed(cells), self._decimal).cast(pa.float64())
        return pc.is_in(numbers, pa.array(self._numeric_gaps))

    def _convert_labels(
        self, cells: pa.ChunkedArray, block: FileBlock, coded: bool
    ) -> pa.ChunkedArray:
        """Each distinct cell is handled once."""
        if not (self._is_untidy or self.merged or self._states.labels or coded):
            return cells.cast(TEXT)
        encoded = cells.dictionary_encode().combine_chunks()
        labels = raw = encoded.dictionary.cast(TEXT)
        if not block.is_literal:
            labels = self._trimmed(raw)
            labels = _normalized(labels if block.is_typed else unescaped(labels))
        if self._states.labels:
            labels = self._as_states(raw, labels)
        elif self.merged:
            labels = pa.array([self.merged.get(one, one) for one in labels.to_pylist()], TEXT)
        if labels.equals(raw) and not coded:
            return cells.cast(TEXT)
        labels = labels.dictionary_encode() if coded else labels
        return pa.chunked_array([labels.take(encoded.indices)])

    def _trimmed(self, cells: pa.Array, block: FileBlock | None = None) -> pa.Array:
        """Without outer spaces, and with null for a gap."""
        if block and block.is_literal:
            return cells
        cells = pc.utf8_trim_whitespace(cells)
        return pc.if_else(pc.is_in(cells, self._gaps), None, cells)

    def _as_states(self, raw: pa.Array, labels: pa.Array) -> pa.Array:
        """Each label as the network spells it. One that it lacks is left for the caller."""
        bare = pc.replace_substring(labels, ",", ".")
        if self._is_measured:
            bare = plain_numerals(labels, self._decimal)
        numbers = pc.if_else(fits(bare, PLAIN), bare, None)
        spelt = []
        rows = zip(raw.to_pylist(), labels.to_pylist(), numbers.to_pylist(), strict=True)
        for cell, label, number in rows:
            # A state that came from a number is spelt 0.46, where the file may have 0,460.
            forms = [cell if cell.strip() == label else label, number and float(number)]
            found = [at for at in map(self._states.find, forms) if at is not None]
            if found and self._has_text_states:
                spelt.append(self._states.labels[found[0]])
            else:
                spelt.append(number if number and self._is_measured else label)
        return pa.array(spelt, TEXT)


def _tidied(label: str) -> str:
    return " ".join(label.translate(_AS_SEEN).split()).removesuffix(".")


def _normalized(labels: pa.Array) -> pa.Array:
    """An accented letter can be one character or two, and a Mac writes two."""
    if pc.all(pc.string_is_ascii(labels), min_count=0).as_py():
        return labels
    # Arrow's own utf8_normalize leaves letters apart in version 25.
    return pa.array([text and normalize("NFC", text) for text in labels.to_pylist()], TEXT)


def _is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0))


def _is_large(numbers: pa.ChunkedArray) -> bool:
    ends = pc.min_max(numbers).as_py().values()
    return any(abs(end or 0) >= _EXACT_IN_A_FLOAT for end in ends)
