"""Dask frames. Their partitions are worked on by whichever scheduler the user has started."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial, reduce
from typing import Any
from uuid import uuid4

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from bnet.data.frames import Frame
from bnet.data.parted import PartedFrame
from bnet.data.parts import Part, Parts, Result, added
from bnet.errors import BnetError, DataError, WrongType
from bnet.workers import one_thread

_FAN_IN = 8


def _run(function: Callable[[int, Any], Result], number: int, part: Any) -> Result:
    with one_thread(), _naming(number):  # the scheduler decides how many cores to use
        return function(number, part)


@contextmanager
def _naming(number: int) -> Iterator[None]:
    try:
        yield
    except BnetError as error:
        error.args = (f"In partition {number}: {error}",)
        raise


def _sum(*results: Any) -> Any:
    return reduce(added, results)


class Partitions(Parts[Part]):
    def __init__(self, tasks: dict[int, Any], source: Any) -> None:
        self._tasks, self._source = tasks, source

    def numbered(self, function: Callable[[int, Part], Result]) -> Parts[Result]:
        shared = dask.delayed(partial(_run, function), pure=False, traverse=False)
        call = dask.delayed(_call, pure=False)
        return Partitions(
            {n: call(shared, n, task) for n, task in self._tasks.items()}, self._source
        )

    def total(self, function: Callable[[Part], Result]) -> Result:
        mapped: Any = self.map(function)
        tasks, add = list(mapped._tasks.values()), dask.delayed(_sum, pure=False)
        while len(tasks) > 1:
            tasks = [
                add(*tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)
            ]
        with naming_damaged_files(self._source):
            result: Result = tasks[0].compute(optimize_graph=False)
        return result

    def kept(self) -> Parts[Part]:
        with naming_damaged_files(self._source):
            tasks = dask.persist(*self._tasks.values(), optimize_graph=False)
        return Partitions(dict(zip(self._tasks, tasks, strict=True)), self._source)

    def only(self, numbers: Container[int]) -> Parts[Part]:
        return Partitions(
            {n: task for n, task in self._tasks.items() if n in numbers}, self._source
        )


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    return function(*arguments)


class DaskFrame(PartedFrame):
    def __init__(self, data: Any) -> None:
        if not isinstance(data, dd.DataFrame):
            raise WrongType(
                f"The data must be a Dask DataFrame, not {type(data).__name__}. "
                "For an array, call its to_dask_dataframe()."
            )
        super().__init__(data.columns)
        self.native = data

    def parts(self, titles: Sequence[Any]) -> Parts[Frame]:
        chosen = self.native[list(dict.fromkeys(titles))]
        return Partitions[Any](dict(enumerate(chosen.to_delayed())), self.native).map(Frame)

    def with_column(self, title: str, values: Any) -> PartedFrame:
        if not isinstance(values, dd.Series):
            raise WrongType(
                "With a Dask frame, labels and weights must be Dask columns with the same "
                f"partitions, not {type(values).__name__}."
            )
        other = copy(self)
        other.native, other.carried = self.native.assign(**{title: values}), dict(self.carried)
        return other


@contextmanager
def naming_damaged_files(frame: Any) -> Iterator[None]:
    """A Parquet reader's own error seldom says which file it was reading."""
    try:
        yield
    except (BnetError, MemoryError):
        raise
    except Exception as error:
        readers = [step for step in frame.expr.walk() if "ReadParquet" in type(step).__name__]
        for reader in readers:
            files = reader._dataset_info["ds"]
            check = dask.delayed(partial(_fault_in, files.filesystem), pure=False)
            for fault in filter(None, dask.compute(*map(check, files.files))):
                raise DataError(fault) from error
        raise


def _fault_in(filesystem: Any, path: str) -> str | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, filesystem=filesystem) as file:
            for _ in file.iter_batches(use_threads=False):
                pass
    except (OSError, pa.ArrowException) as error:
        return f"Cannot read {path!r}: {str(error).splitlines()[0]}"
    return None


def lazily(function: Callable[[Any], Any], data: Any, empty: Any, titles: Any = None) -> Any:
    """The function of each partition, which for no rows is ``empty``. An array becomes a series, or
    a frame with these ``titles``, so that it keeps the index."""
    frame = DaskFrame(data).native
    answer = _Answer(function, empty, titles)
    return frame.map_partitions(answer, meta=answer(frame._meta), enforce_metadata=False)


class _Answer:
    def __init__(self, function: Callable[[Any], Any], empty: Any, titles: Any) -> None:
        self._function, self._empty, self._titles = function, empty, titles
        self._token = uuid4().hex

    def __dask_tokenize__(self) -> str:
        """Otherwise Dask would pickle the model again and again, to hash it."""
        return self._token

    def __call__(self, part: Any, partition_info: Any = None) -> Any:
        found = self._empty
        if len(part):
            with one_thread(), _naming(partition_info["number"]):
                found = self._function(part)
        if not isinstance(found, np.ndarray):
            return found
        if found.ndim == 1:
            return pd.Series(found, part.index, dtype=object if found.dtype.kind in "OU" else None)
        return pd.DataFrame(found, part.index, self._titles)
