"""A progress bar for long work: shown in a terminal or notebook, and silent elsewhere."""

import sys
from threading import Lock
from time import monotonic
from typing import Any, Self

_QUIET_SECONDS = 1.0


class Progress:
    """Work that ends within a second shows nothing, and never imports the library that draws.

    Nor does work without a description.
    """

    def __init__(self, description: str, total: float | None) -> None:
        self._description, self._total, self._done = description, total, 0.0
        self._due = monotonic() + _QUIET_SECONDS if description else float("inf")
        self._bar: Any = None
        self._lock = Lock()

    def advance(self, amount: float = 1) -> None:
        with self._lock:
            self._done += amount
            if self._bar is None and monotonic() > self._due:
                self._start()
            if self._bar is not None:
                self._bar.update(self._bar.task_ids[0], completed=self._done)

    def _start(self) -> None:
        self._due = float("inf")
        if not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
            return
        from rich import console, progress

        self._bar = progress.Progress(
            progress.TextColumn(self._description),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            # A notebook redraws a line of text too, and needs no widgets for that.
            console=console.Console(stderr=True, force_terminal=True, force_jupyter=False),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task("", total=self._total)
        self._bar.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
