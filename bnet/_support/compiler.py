"""Kernels: loops over arrays and numbers that run as they are written, or compiled by numba.

Loading numba takes as long as a few hundred small queries, so a process interprets its kernels
until that work would have paid for the compiler::

    @kernel
    def add_up(values): ...

    total = fastest(add_up, work=len(values))(values)

A kernel may call other kernels that its module defines or imports by name.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any, TypeVar, cast

from bnet._support.kernel_cache import KernelCache, checksum

Function = TypeVar("Function", bound=Callable[..., Any])

# Work is counted in turns of an inner loop, of which the interpreter does some five million a
# second. It is not timed, so the load on the machine changes no route.
WORK_TO_LOAD_NUMBA = 1_500_000
WORK_TO_LOAD_KERNEL = 100_000
WORK_TO_COMPILE_BYTE = 2500  # of bytecode
_MOST_WORK = 10**12

_kernels: dict[Callable[..., Any], Callable[..., Any]] = {}  # what numba compiles for each
_summing_kernels: set[Callable[..., Any]] = set()
_known_to_numba: set[Callable[..., Any]] = set()
_compiled: dict[Callable[..., Any], Callable[..., Any]] = {}
_work_done: Counter[Callable[..., Any]] = Counter()
_lock = Lock()
_eager = False
_stopwatch: Any = None


def kernel(function: Function) -> Function:
    """Mark a function as one that can be compiled. Called directly, it is interpreted."""
    _kernels[function] = function
    return function


def interpreted_as(stand_in: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a kernel that only other kernels call. The interpreter runs the stand-in instead."""

    def mark(function: Function) -> Function:
        _kernels[stand_in] = function
        return cast(Function, stand_in)

    return mark


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums the compiler may reorder, so as to use vector instructions."""
    _summing_kernels.add(function)
    return kernel(function)


def fastest(function: Function, work: float) -> Function:
    """The kernel in the form that suits a job of this much work: compiled, or as it is."""
    if not pays_to_compile(function, work):
        return function
    return _compiled.get(function) or compiled(function)  # type: ignore[return-value]


def pays_to_compile(function: Callable[..., Any], work: float) -> bool:
    """Count a job towards the price of loading a kernel, and say whether that price is paid.

    The work of all kernels pays for numba, and a kernel's own work pays for that kernel.
    That takes far more work if the kernel is not yet on disk.
    """
    if _eager or function in _compiled:
        return True
    count_work(function, work)
    with _lock:
        numba_is_paid = bool(_compiled) or _work_done.total() >= WORK_TO_LOAD_NUMBA
        if not numba_is_paid or _work_done[function] < WORK_TO_LOAD_KERNEL:
            return False
        return _work_done[function] >= _work_to_compile(function)


def count_work(function: Callable[..., Any], work: float) -> None:
    with _lock:
        _work_done[function] += int(min(work, _MOST_WORK))


@cache
def _work_to_compile(function: Callable[..., Any]) -> int:
    if KernelCache(_named_after_sources(function)).is_sound():
        return 0
    size = sum(len(_kernels[callee].__code__.co_code) for callee in _reached_from(function))
    return WORK_TO_COMPILE_BYTE * size


def compile_from_now_on() -> None:
    """Let every kernel be compiled at its next use, however small the job."""
    global _eager
    _eager = True


def compiled(function: Function) -> Function:
    """The kernel as machine code, which lets other threads run. It is kept on disk if possible."""
    if function not in _compiled:
        with _lock:
            if function not in _compiled:
                _compiled[function] = _compile(function)
    return cast(Function, _compiled[function])


def seconds_spent_compiling() -> float:
    return float(_stopwatch.duration) if _stopwatch and _stopwatch.done else 0.0


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    from numba import njit
    from numba.core import event
    from numba.extending import overload

    global _stopwatch
    if _stopwatch is None:
        _stopwatch = event.TimingListener()
        event.register("numba:compile", _stopwatch)
    for callee in _reached_from(function) - _known_to_numba - {function}:
        # Calls count references to every array that they pass, which outweighs a small loop.
        allocates_nothing = not any(
            "empty" in _kernels[inner].__code__.co_names for inner in _reached_from(callee)
        )
        options = {**_options(callee), "forceinline": allocates_nothing}
        overload(callee, options, strict=False)(_for_any_types(_kernels[callee]))
        _known_to_numba.add(callee)
    source = _named_after_sources(function)
    disk = KernelCache(source)
    is_kept = disk.make_usable()
    dispatcher = njit(source, cache=is_kept, nogil=True, **_options(function))
    signatures = 0

    def run(*arguments: Any) -> Any:
        nonlocal signatures
        try:
            return dispatcher(*arguments)
        except OSError:  # compiled, but not saved
            return dispatcher(*arguments)
        finally:
            # Listing ``signatures`` would hash every type, which takes as long as a small query.
            if len(dispatcher.overloads) > signatures:
                signatures = len(dispatcher.overloads)
                if is_kept and dispatcher.stats.cache_misses:
                    disk.record_checksum()

    return run


def _for_any_types(function: Callable[..., Any]) -> Callable[..., Any]:
    """numba asks an overload which function to compile for the types of a call."""
    return lambda *types, **named_types: function


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    reorder = {"reassoc"} if function in _summing_kernels else False
    return {"error_model": "numpy", "fastmath": reorder}


def _reached_from(function: Callable[..., Any]) -> set[Callable[..., Any]]:
    """The kernel, and those that it calls directly or through others."""
    reached = [function]
    for caller in map(_kernels.__getitem__, reached):
        for name in caller.__code__.co_names:
            callee = caller.__globals__.get(name)
            if isinstance(callee, FunctionType) and callee in _kernels and callee not in reached:
                reached.append(callee)
    return set(reached)


def _named_after_sources(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the kernel with a checksum of its callees' files in its name.

    numba files its cache by name, and would not notice a change outside the kernel's own file.
    """
    callees = map(_kernels.__getitem__, _reached_from(function))
    paths = sorted({Path(callee.__code__.co_filename) for callee in callees})
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    copy.__qualname__ = f"{function.__name__}_{checksum(filter(Path.is_file, paths))}"
    return copy
