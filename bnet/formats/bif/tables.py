"""The table of a probability block, from labelled rows and a default row, or from a flat list."""

import re
from collections.abc import Sequence
from itertools import chain, count, islice, product
from typing import TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.formats.bif.syntax import BifBlock, labels_in, words_in
from bnet.formats.common.faults import clipped
from bnet.formats.common.outline import Cells, Family, Order
from bnet.formats.common.source_text import Source
from bnet.formats.common.word_lists import WordList
from bnet.model.variable import Variable

_FUNCTION = re.compile(r"\s*function\b[\s=]*(\w+)\s*\Z", re.IGNORECASE)

ParsedRows: TypeAlias = dict[object, tuple[list[int], Array]]
"""Real networks repeat whole tables hundreds of times, so each distinct one is read once."""

# Short, so that the expected rows stay within a multiple of the size of the file.
_SHORT_AND_BARE = re.compile(r'[^\s,|"]{1,60}')
_ROW = re.compile("[^;]*;")
_NEXT_ROW = re.compile(r"\n[ \t]*\(")


class ProbabilityBlock:
    """A probability block whose variable and parents are known."""

    def __init__(self, source: Source, block: BifBlock, family: Family) -> None:
        self._source = source
        self._family = family
        self._start = block.start
        self._runs: list[re.Match[str]] = []
        self._flat: dict[str, re.Match[str]] = {}
        for statement in block.statements:
            self._take(statement)

    def _take(self, statement: re.Match[str]) -> None:
        kind = str(statement.lastgroup)
        if kind == "rows":
            self._runs.append(statement)
        elif kind != "property":
            if self._flat.setdefault(kind, statement) is not statement:
                message = f"In the table of {self._family.name!r}, {kind!r} comes twice."
                raise self._source.fault(statement.start(kind), message)
        elif self._family.parents and (function := _FUNCTION.match(statement[kind])):
            # Even where no row is absent, such rows are not the probabilities.
            raise self._source.fault(
                statement.start(kind),
                f"In the table of {self._family.name!r}, 'property function {function[1]}' means "
                "that it holds only some rows, as the parameters of a function. "
                "Export the network with full tables.",
            )

    def cells(self, parsed: ParsedRows) -> Cells:
        family = self._family
        if "table" in self._flat:
            if self._runs:
                raise Fault("this row repeats one that 'table' gives.", line=self._line_of_row(0))
            order: Order = "variable slowest" if family.parents else "usual"
            return family.full_table(self._list("table"), order)
        text = "".join([run["rows"] for run in self._runs])
        key = text, family.width, tuple([parent.states for parent in family.parents])
        if key not in parsed:
            parsed[key] = self._parse(text.split(";")[:-1])
        places, rows = parsed[key]
        self._check_places(places, family.height)
        values = np.empty((family.height, family.width))
        if "default" in self._flat:
            values[:] = self._list("default").numbers(family.width)
        values[np.fromiter(places, np.intp, len(places))] = rows

        def line_of_cell(cell: int) -> int:
            if (place := cell // family.width) in places:
                return self._line_of_row(places.index(place))
            return self._list("default").line(0)

        return values, line_of_cell

    def _parse(self, rows: list[str]) -> tuple[list[int], Array]:
        """The place in the table and the numbers of each row, such as ``(yes, no) 0.2, 0.8``."""
        family = self._family
        if not rows:
            return [], np.empty((0, family.width))
        places = _Places(self._source, family.parents)
        if len(rows) == family.height:
            places.expect_usual_spelling()
        # At the last parenthesis, since a state such as (0-5] may hold others.
        labels, _, numbers = zip(*[row.lstrip().rpartition(")") for row in rows], strict=True)
        try:
            return list(map(places.__getitem__, labels)), _numbers(numbers, family.width)
        except Fault:
            for index, row in enumerate(rows):
                self._check_row(index, row, places)
            raise

    def _check_row(self, index: int, row: str, places: "_Places") -> None:
        labels, closed, numbers = row.rpartition(")")
        try:
            if not closed:
                raise Fault(" has no ')'.")
            places[labels]
            _numbers_of(words_in(numbers), self._family.width)
        except Fault as fault:
            reason = " has no ';' at its end." if _NEXT_ROW.search(row.strip()) else fault
            start = f"the row {self._source.excerpt(row)}"
            raise Fault(start, reason, line=self._line_of_row(index)) from None

    def _list(self, kind: str) -> WordList:
        statement = self._flat[kind]
        words = words_in(statement[kind])
        return WordList(repr(kind), words, lambda _: self._source.line(statement.start(kind)))

    def _check_places(self, places: list[int], height: int) -> None:
        taken = set(places)
        if len(taken) < len(places):
            first: dict[int, int] = {}
            index = next(i for i, place in enumerate(places) if first.setdefault(place, i) != i)
            message = f"the row{self._describe(places[index])} comes twice."
            raise Fault(message, line=self._line_of_row(index))
        if len(taken) < height and "default" not in self._flat:
            absent = next(place for place in count() if place not in taken)
            raise self._source.fault(self._start, f"there is no row{self._describe(absent)}.")

    def _describe(self, place: int) -> str:
        return f" for {self._family.describe(place)}" if self._family.parents else " of numbers"

    def _line_of_row(self, index: int) -> int:
        """Among the listed ones. Only a message needs this, so it is not kept."""
        rows = (row for run in self._runs for row in _ROW.finditer(run.string, *run.span("rows")))
        return self._source.line(next(islice(rows, index, None)).start())


class _Places(dict[str, int]):
    """From text such as ``(yes, no`` to the row's place, where the last parent changes fastest."""

    def __init__(self, source: Source, parents: Sequence[Variable]) -> None:
        self._source = source
        self._parents = parents

    def expect_usual_spelling(self) -> None:
        """Enter every row as most tools spell it, which costs far less than parsing each."""
        states = [list(map(str, parent.states)) for parent in self._parents]
        if states and all(map(_SHORT_AND_BARE.fullmatch, chain.from_iterable(states))):
            states[0] = [f"({state}" for state in states[0]]
            self.update(zip(map(", ".join, product(*states)), count()))

    def __missing__(self, text: str) -> int:
        _, opened, inside = text.partition("(")
        labels = labels_in(self._source, inside, len(self._parents))
        if len(labels) != len(self._parents) or not opened:
            names = listing(parent.name for parent in self._parents) or "it has none"
            raise Fault(f" must name one state for each parent: {names}.")
        place = 0
        for parent, label in zip(self._parents, labels, strict=True):
            position = parent.find(label)
            if position is None:
                raise Fault(f" is unknown: {parent.describe_unknown(clipped(label))}")
            place = place * len(parent.states) + position
        self[text] = place
        return place


def _numbers_of(words: list[str], size: int) -> Array:
    return WordList("", words, lambda _: 0).numbers(size)  # the caller names the row and its line


def _numbers(texts: Sequence[str], width: int) -> Array:
    """A row for each text such as ``0.2, 0.8``."""
    words = words_in(" ; ".join(texts))
    # If a row is too long or too short, a semicolon stays behind among the numbers.
    if len(words) != len(texts) * (width + 1) - 1:
        raise Fault("its rows differ in length.")
    del words[width :: width + 1]
    return _numbers_of(words, len(words)).reshape(-1, width)
