"""The structure of a network as flat arrays, which is all that the kernels see of it."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import interpreted_as, kernel

Numbers = TypeVar("Numbers", Array, Integers)

Records: TypeAlias = NDArray[np.void]
"""An array of a ``record_type``."""

Scope: TypeAlias = tuple[int, ...]
"""Variables in order, such as the axes of a table."""

Packed: TypeAlias = Integers
"""Several arrays end to end, after the place where each starts. Networks and programs travel so,
since each array that passes to or from compiled code costs as much as a few small steps."""


class FlatNetwork(NamedTuple):
    """With n variables, factor v is the table of variable v, and factor n + v weighs its states.

    Lists of lists are laid end to end, with an array that says where each one starts.
    """

    sizes: Integers
    parents_first: Integers
    family_starts: Integers
    families: Integers
    """The axes of each factor. A table has its parents, and then its own variable."""
    holder_starts: Integers
    holders: Integers
    """The tables that hold each variable: its own, and its children's."""


def pack_network(
    sizes: Sequence[int], families: Sequence[Scope], parents_first: Sequence[int]
) -> Packed:
    holders: list[list[int]] = [[] for _ in sizes]
    for table, family in enumerate(families):
        for variable in family:
            holders[variable].append(table)
    count = len(sizes)
    lists = (
        sizes,
        parents_first,
        list(accumulate(chain(map(len, families), [1] * count), initial=0)),
        list(chain(*families, range(count))),
        list(accumulate(map(len, holders), initial=0)),
        list(chain(*holders)),
    )
    starts = accumulate(map(len, lists), initial=len(lists) + 1)
    return np.fromiter(chain(starts, *lists), np.int64)


@interpreted_as(lambda numbers: numbers if type(numbers) is list else memoryview(numbers))
def by_item(numbers: Numbers) -> Numbers:
    """For a kernel that only indexes and slices. The interpreter gets a view that holds Python's
    own numbers, with which it works several times faster than with numpy's."""
    return numbers


@interpreted_as(lambda place: place)
def unsigned(place: int) -> int:
    """Spares compiled code its check for a negative index, so that a loop can use vectors."""
    return np.uint64(place)  # type: ignore[return-value]


@kernel
def part(packed: Packed, number: int) -> Integers:
    return packed[packed[number] : packed[number + 1]]


@kernel
def unpack_network(packed: Packed) -> FlatNetwork:
    sizes, parents_first = part(packed, 0), part(packed, 1)
    family_starts, families = part(packed, 2), part(packed, 3)
    holder_starts, holders = part(packed, 4), part(packed, 5)
    return FlatNetwork(sizes, parents_first, family_starts, families, holder_starts, holders)


def variable_count(network: Packed) -> int:
    return int(network.item(1) - network.item(0))


@kernel
def family_of(network: FlatNetwork, factor: int) -> Integers:
    return network.families[network.family_starts[factor] : network.family_starts[factor + 1]]


@kernel
def holders_of(network: FlatNetwork, variable: int) -> Integers:
    return network.holders[network.holder_starts[variable] : network.holder_starts[variable + 1]]


@interpreted_as(lambda length: [0] * length)
def unfilled(length: int) -> Integers:
    """As ``np.empty``. The interpreter gets a list, which it indexes faster still than a view."""
    return np.empty(length, np.int64)


@interpreted_as(lambda length, value: [value] * length)
def filled(length: int, value: int) -> Integers:
    """As ``np.full``. One way to make arrays keeps the time to compile short."""
    numbers = unfilled(length)
    for place in range(length):
        numbers[place] = value
    return numbers


def record_type(fields: type) -> np.dtype[np.void]:
    """A record with the fields of a class, which are whole numbers.

    A kernel reads ``items[i].field`` from an array of these if compiled, and from a list of the
    class's objects if interpreted.
    """
    return np.dtype([(name, np.int64) for name in fields.__annotations__], align=True)
