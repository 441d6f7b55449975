"""The format of the UAI inference competitions: only numbers, with no names."""

from functools import lru_cache, partial
from math import prod
from operator import attrgetter

from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.formats.common.faults import clipped, line_at, line_of_word
from bnet.formats.common.limits import check_parent_count
from bnet.formats.common.number_lists import rows_text
from bnet.formats.common.outline import Outline
from bnet.formats.common.source_text import text_in
from bnet.formats.common.word_lists import WordList, to_count
from bnet.formats.exchange.dialect import check_kinds, check_size, warn_of_losses
from bnet.formats.exchange.node import DESCRIPTIONS
from bnet.formats.exchange.records import Record, extras_of
from bnet.model.record import NetworkRecord


class _Words:
    """The words of a file, taken in turn."""

    def __init__(self, text: str) -> None:
        self.all = text.split()
        self.taken = 0
        self.line = partial(line_of_word, text)

    def take(self, count: int, what: str) -> list[str]:
        start = self.taken
        self.taken += count
        if self.taken > len(self.all):
            raise self.fault(f"The file ends before the end of {what}. Is it cut short?")
        return self.all[start : self.taken]

    def count(self, what: str, least: int = 1, most: int | None = None) -> int:
        [word] = self.take(1, what)
        number = to_count(word)
        if number is None or number < least or (most is not None and number > most):
            bounds = f"from {least} " + ("up" if most is None else f"to {most}")
            expected = f"expected a whole number {bounds}"
            raise self.fault(f"For {what}, {expected}, not {clipped(word)!r}.")
        return number

    def fault(self, message: str) -> Fault:
        return Fault(message, line=self.line(self.taken - 1))


def read(content: bytes, encoding: str | None) -> NetworkRecord:
    text = text_in(content, encoding)
    if "#" in text:
        raise Fault(
            "UAI has no # comments. aGrUM writes them, and orders its tables against the format, "
            "so their meaning is ambiguous. Save the network from aGrUM as .bif.",
            line=line_at(text, text.index("#")),
        )
    words = _Words(text)
    _check_type(words)
    variable_count = words.count("the number of variables")
    sizes = [words.count(f"the size of variable {number}") for number in range(variable_count)]
    function_count = words.count("the number of functions")
    scopes = [_scope(words, number, variable_count) for number in range(function_count)]
    lists = {scope[-1]: _function(words, scope, sizes) for _, scope in scopes}
    if words.taken < len(words.all):
        [extra] = words.take(1, "the file")
        raise words.fault(f"{clipped(extra)!r} follows the last table. Is a count too low?")
    outline = Outline(words.line, "function")
    for number, size in enumerate(sizes):
        # Only a table vouches for a size, which could otherwise ask for billions of states.
        outline.declare(str(number), _numerals(size if number in lists else 1), 2 + number)
    outline.close(0, "variable")
    for start, (*parents, child) in scopes:
        outline.connect(str(child), list(map(str, parents)), start)
    tables = outline.tables(lambda family: family.full_table(lists[int(family.name)]))
    return NetworkRecord.of_checked(tables)


def _check_type(words: _Words) -> None:
    [kind] = words.take(1, "its type")
    if kind.upper() == "MARKOV":
        raise words.fault(
            "It is a MARKOV model, which is undirected, and bnet reads only BAYES. If each "
            "function is the table of its last variable, change the word to BAYES."
        )
    if kind.upper() != "BAYES":
        raise words.fault(f"Expected BAYES, but found {clipped(kind)!r}. Is it a UAI model?")


def _scope(words: _Words, number: int, variable_count: int) -> tuple[int, list[int]]:
    """Where a function's scope starts, and its variables, with the child last."""
    start = words.taken
    what = f"the scope of function {number}"
    length = words.count(what, most=variable_count)
    scope = [words.count(what, 0, variable_count - 1) for _ in range(length)]
    check_parent_count(str(scope[-1]), length - 1)
    return start, scope


def _function(words: _Words, scope: list[int], sizes: list[int]) -> WordList:
    what = f"the table of '{scope[-1]}'"
    needed = prod([sizes[number] for number in scope])
    if (size := words.count(f"the size of {what}")) != needed:
        raise words.fault(f"The scope of {what} needs {needed:,} numbers, but it counts {size:,}.")
    start = words.taken
    return WordList("the function", words.take(size, what), lambda i: words.line(start + i))


@lru_cache(maxsize=16)
def _numerals(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def write(record: Record) -> str:
    check_kinds(record, "UAI", holds=())
    assert isinstance(record, NetworkRecord)
    names = dict.fromkeys(_numerals(len(record.tables)))
    for table in record.tables.values():
        if table.name not in names:
            raise _unnumbered(f"the name {table.name!r}")
        states = table.states
        if tuple(map(str, states)) != _numerals(len(states)):
            raise _unnumbered(f"the states {listing(states)} of {table.name!r}")
    tables = [record.tables[name] for name in names]
    check_size(record)
    lost = [field for field in DESCRIPTIONS if any(map(attrgetter(field), record.info.values()))]
    warn_of_losses("UAI", extras_of(record), [f"{f.replace('_', ' ').rstrip('s')}s" for f in lost])
    sizes = " ".join([str(len(table.states)) for table in tables])
    parts = [f"BAYES\n{len(tables)}\n{sizes}\n{len(tables)}\n"]
    for table in tables:
        scope = [*table.parents, table.name]
        parts.append(f"{len(scope)} {' '.join(scope)}\n")
    for table in tables:
        rows = rows_text(table.values, " ", "\n")
        parts.append(f"\n{table.values.size}\n{rows}\n")
    return "".join(parts)


def _unnumbered(what: str) -> Fault:
    return Fault(
        f"UAI cannot hold {what}, because it only numbers variables and states. "
        "Name them 0, 1, 2 and so on, or save as .json, which holds any label."
    )
