"""Rows on their way to a file or to standard output, a chunk at a time."""

import io
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

from bnet.cli.options import decoded
from bnet.cli.outputs import TABLE, check_output
from bnet.cli.printing import print_json, print_json_list
from bnet.display import printable
from bnet.progress import Progress

CHUNK_CELLS = 2**22
MOST_CHUNK_ROWS = 100_000


def chunk_rows(columns: int) -> int:
    return max(1, min(CHUNK_CELLS // columns, MOST_CHUNK_ROWS))


def destination(output: Path | None, *inputs: Path) -> Path | None:
    """The checked file, or None for standard output."""
    if output is None or output == Path("-"):
        return None
    check_output(output, TABLE, *inputs)
    return output


def write_rows(
    frames: Iterable[Any], output: Path | None, as_json: bool, total: int | None = None
) -> None:
    from bnet.data.tables.writing import records, write_csv, write_table

    written = 0
    on_screen = output is None and sys.stdout.isatty()

    def counted() -> Iterator[Any]:
        nonlocal written
        for frame in frames:
            yield frame
            written += len(frame)
            progress.advance(len(frame))

    with Progress("" if on_screen else "Writing rows", total) as progress:
        if output is not None:
            with _unwinding_on_termination():
                write_table(counted(), output)
        elif as_json:
            print_json_list(records(counted()))
        else:
            write_csv(counted(), cast(TextIO, _Screen()) if on_screen else sys.stdout)
    if output is not None and as_json:
        print_json({"output": decoded(str(output)), "rows": written})


class _Screen(io.TextIOBase):
    """A file gets the labels as they are. A terminal would obey their control codes."""

    def write(self, text: str) -> int:
        return sys.stdout.write("\n".join(map(printable, text.split("\n"))))


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """So that ``kill`` leaves no large draft behind."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
