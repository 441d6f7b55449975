"""A table that is too large to hold: its titles, and its rows in parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from bnet.data.frames import Frame
from bnet.data.parts import Parts, Stream
from bnet.errors import WrongType


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


class PartedFrame(Frame):
    """It finds columns by name as any frame does. Its cells can only be read through ``parts``."""

    def __init__(self, titles: Sequence[Any]) -> None:
        self.titles, self.carried = list(titles), {}

    carried: dict[str, Any]
    """Columns beyond the titles that are read with any others, each with its variable."""

    def parts(self, titles: Sequence[Any]) -> Parts[Frame]:
        """Frames that have at least these columns."""
        raise NotImplementedError

    def with_column(self, title: str, values: Any) -> PartedFrame:
        """With one more column, which is not among the titles."""
        raise WrongType(f"{title} must be the name of a column.")

    def weights_title(self, given: Any) -> tuple[PartedFrame, Any]:
        """The title of the column that holds the weights, in a frame that has it."""
        if given is None or isinstance(given, str):
            return self, given and (
                given if given in self.carried else self.require([given])[given]
            )
        title = "sample_weight" + "_" * max(len(str(title)) for title in self.titles)
        return self.with_column(title, given), title


class ChunkedFrame(PartedFrame):
    """A file, read a chunk at a time."""

    def __init__(self, titles: Sequence[Any], chunks: Callable[[], Iterable[Any]]) -> None:
        super().__init__(titles)
        self._chunks = chunks

    def parts(self, titles: Sequence[Any]) -> Parts[Frame]:
        def read() -> Iterable[tuple[int, Frame]]:
            first = 0
            for number, chunk in enumerate(self._chunks()):
                yield number, Frame(chunk, first)
                first += len(chunk)

        return Stream(read)
