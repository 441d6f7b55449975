"""A folder of Parquet files that a cluster's workers read, each file as ``read_table`` would."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bnet.data.tables.reading import files_of, read_file_of
from bnet.errors import BnetError, InvalidArgument, MissingPackage

_SECONDS_TO_CONNECT = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from dask.distributed import Client
    except ImportError as error:
        raise MissingPackage(
            'A cluster needs Dask. Run: pip install "dask[dataframe,distributed]"'
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InvalidArgument(f"There is no Dask scheduler at {address!r}: {error}") from None
    with client:
        if not client.nthreads():
            raise InvalidArgument(f"The scheduler at {address!r} has no workers. Start one.")
        yield client


def _reader(folder: Path, states: Any, options: Any) -> tuple[Callable[[Path], Any], list[Path]]:
    folder = folder.absolute()  # the workers have folders of their own
    return partial(read_file_of, folder, states, options), files_of(folder)


def as_dask_frame(client: Any, folder: Path, states: Any, options: Any) -> Any:
    import dask
    import dask.dataframe as dd

    read, files = _reader(folder, states, options)
    titles = client.submit(lambda: list(read(files[0]).columns), pure=False).result()
    # The types of a column may differ among the files. The learners settle them.
    with dask.config.set({"dataframe.convert-string": False}):
        parts = [dask.delayed(read, pure=False)(file) for file in files]
        return dd.from_delayed(parts, pd.DataFrame(columns=titles), verify_meta=False)


def each_file(
    client: Any, function: Callable[[Any], Any], folder: Path, states: Any, options: Any
) -> Iterator[Any]:
    """The function of each file's rows, in order. Only a few files are under way at once."""
    read, files = _reader(folder, states, options)

    def run(file: Path) -> Any:
        rows = read(file)
        try:
            return function(rows)
        except BnetError as error:
            error.args = (f"In {file.name!r}: {error}",)
            raise

    most, under_way = 2 * sum(client.nthreads().values()), deque[Any]()
    for file in files:
        under_way.append(client.submit(run, file, pure=False))
        if len(under_way) >= most:
            yield under_way.popleft().result()
    while under_way:
        yield under_way.popleft().result()
