"""Share work among threads. numpy, Arrow and polars release the interpreter while they run."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: bool
) -> list[Result]:
    """``map``, on ``threads`` if the job repays starting them. No pool outlives the call to be
    caught by a fork."""
    if not threads or thread_count() == 1:
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))
