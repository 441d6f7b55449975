"""Everything bnet raises or warns about. Each error is also the built-in a caller would expect.

A message is a sequence of parts: text, and the rows, columns and options that it names. Each front
end words those parts for itself, so the command says ``--max-iter`` where Python says ``max_iter``.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar


class RowNumber(NamedTuple):
    """A row of a frame: its position from 0, and its label if the frame has an index of its own."""

    position: int
    label: object = None

    def __str__(self) -> str:
        if self.label is None or repr(self.label) == str(self.position):
            return f"row {self.position}"
        return f"row {self.position} (index {self.label!r})"


class ColumnName(NamedTuple):
    """A column of a frame or of a file."""

    name: object

    def __str__(self) -> str:
        return repr(self.name)


class Option(NamedTuple):
    """A keyword argument, with the value to give it, or with ``...`` for one that the user chooses.

    >>> print(Option("max_iter"), Option("ignore", ...), Option("unknown", "missing"))
    max_iter ignore= unknown="missing"
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        if self.value is ...:
            return f"{self.name}="
        is_word = isinstance(self.value, str) and self.value.isidentifier()
        return f'{self.name}="{self.value}"' if is_word else f"{self.name}={self.value!r}"


class PythonAdvice(NamedTuple):
    """Words that only a programmer can follow. Another front end finds its own by the ``topic``."""

    topic: str
    text: str

    def __str__(self) -> str:
        return self.text


Part: TypeAlias = str | RowNumber | ColumnName | Option | PythonAdvice
_Named = TypeVar("_Named", RowNumber, ColumnName, Option)


class _Message(Exception):
    """An error or warning that is given in parts. One among the parts lends its own."""

    def __init__(self, *parts: Part | Exception) -> None:
        self.parts = tuple(_flattened(parts))
        super().__init__("".join(map(str, self.parts)))

    @property
    def row(self) -> int | None:
        """The position, from 0, of the first row that the message names."""
        part = self._first(RowNumber)
        return part.position if part else None

    @property
    def column(self) -> object:
        """The first column that the message names, or None."""
        part = self._first(ColumnName)
        return part.name if part else None

    @property
    def option(self) -> str | None:
        """The first keyword argument that the message names."""
        part = self._first(Option)
        return part.name if part else None

    def _first(self, kind: type[_Named]) -> _Named | None:
        return next((part for part in self.parts if isinstance(part, kind)), None)


def _flattened(parts: tuple[Part | Exception, ...]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, _Message):
            yield from part.parts
        else:
            yield str(part) if isinstance(part, Exception) else part


class BnetError(_Message):
    """The base of every bnet error. ``row``, ``column`` and ``option`` say what it is about.

    >>> error = DataError("In ", RowNumber(3), ", column ", ColumnName("age"), " is empty.")
    >>> str(error), error.row, error.column, error.option
    ("In row 3, column 'age' is empty.", 3, 'age', None)
    """


class InvalidArgument(BnetError, ValueError):
    """An argument has a value that the call cannot use."""


class WrongType(InvalidArgument, TypeError):
    """An argument is the wrong kind of object."""


class InvalidTable(BnetError, ValueError):
    """A probability table has a bad, repeated or absent row, or bad labels."""


class InvalidStructure(BnetError, ValueError):
    """Tables or edges do not form a Bayesian network."""


class CycleError(InvalidStructure):
    """The edges form a directed cycle."""

    names: tuple[str, ...] = ()


class _UnknownLabel(BnetError, KeyError, ValueError):
    # KeyError would print the message in quotes, with escapes.
    __str__ = Exception.__str__


class UnknownVariable(_UnknownLabel):
    """A name matches no variable, or more than one."""


class UnknownState(_UnknownLabel):
    """A value matches none of a variable's states, or more than one."""


class ImpossibleEvidence(BnetError, ValueError):
    """The evidence has probability zero, so nothing can be conditioned on it."""


class NotIdentifiable(BnetError, ValueError):
    """No amount of the data could tell the effect, for a hidden cause or an undecided edge."""


class TooLarge(BnetError, MemoryError):
    """The job would pass a limit on size. It is raised before the memory is taken."""


class TooFewSamples(BnetError, RuntimeError):
    """No sample fitted the evidence, so there is nothing to estimate from."""


class DataError(BnetError, ValueError):
    """A frame cannot be used as it is."""


class FormatError(BnetError, ValueError):
    """A file is damaged, or a format cannot hold the network."""


class MissingFile(BnetError, FileNotFoundError):
    """A file to read, or the folder to write in, does not exist."""


class MissingFont(BnetError, RuntimeError):
    """No installed font can draw some of a diagram's text."""


class MissingPackage(BnetError, ImportError):
    """The call needs an optional package that is not installed."""


class BnetWarning(_Message, UserWarning):
    """The result follows the documented rules, but may not be what was meant."""


def warn(*parts: Part) -> None:
    """Issue a warning that points at the user's line rather than at bnet's."""
    package = Path(__file__).parent
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and Path(frame.f_code.co_filename).is_relative_to(package):
        frame = frame.f_back
        level += 1
    warnings.warn(BnetWarning(*parts), stacklevel=level)
