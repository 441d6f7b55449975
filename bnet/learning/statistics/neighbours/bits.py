"""Count rows of weight 1 as bits, 64 rows to a word."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import kernel
from bnet.data.frames.columns import Codes

Words: TypeAlias = NDArray[np.uint64]

_VECTOR = 8  # a loop whose length is a multiple of this runs wholly in vector instructions
_BLOCK_WORDS = 512  # few enough to stay in the processor's cache


class Bits(NamedTuple):
    by_state: Words
    """By (column, word): the rows in each state of each variable."""
    by_word: Words
    """By (word, column): all rows, and then those in each later state. A variable's first state
    has no column here, since its counts follow by subtraction."""
    totals: Integers
    """The number of rows in each state."""


def pack_bits(columns: Sequence[Codes], sizes: Sequence[int]) -> Bits:
    rows, starts = len(columns[0]), np.cumsum([0, *sizes])
    packed = np.zeros((starts[-1], -(-rows // 64) * 8), np.uint8)
    for codes, start, size in zip(columns, starts.tolist(), sizes, strict=False):
        states = np.arange(size, dtype=codes.dtype)[:, None]
        packed[start : start + size, : -(-rows // 8)] = np.packbits(codes == states, axis=1)
    by_state = packed.view(np.uint64)
    totals = np.bitwise_count(by_state).sum(axis=1, dtype=np.int64)
    later = np.delete(by_state, starts[:-1], axis=0)
    by_word = np.zeros((by_state.shape[1], (len(later) // _VECTOR + 1) * _VECTOR), np.uint64)
    by_word[:, 0] = np.bitwise_or.reduce(by_state[: starts[1]])
    by_word[:, 1 : len(later) + 1] = later.T
    return Bits(by_state, by_word, totals)


def bits_among(bits: Bits, starts: Sequence[int], variables: Sequence[int]) -> Bits:
    """Of only these variables, in this order. Their states begin at their entries of ``starts``."""
    states: list[int] = []
    columns = [0]
    for variable in variables:
        first, end = starts[variable], starts[variable + 1]
        states += range(first, end)
        columns += range(first - variable + 1, end - variable)
    columns += [0] * (-len(columns) % _VECTOR)
    by_state, by_word, totals = bits
    return Bits(by_state.take(states, 0), by_word.take(columns, 1), totals.take(states))


@kernel
def count_bits(
    families: Integers,
    by_state: Words,
    by_word: Words,
    totals: Integers,
    starts: Integers,
    counts: Array,
) -> None:
    """Fill ``counts[cell, column]``, which has a line for each cell of each family's table in turn,
    and a column for each state of each variable. Those begin at the variable's entry of ``starts``.
    """
    done = 0
    for family in families:
        cells, commonest = 1, 0  # the commonest cell follows by subtraction too
        for variable in family:
            first, end = starts[variable], starts[variable + 1]
            most = first
            for column in range(first, end):
                if totals[column] > totals[most]:
                    most = column
            commonest = commonest * (end - first) + most - first
            cells *= end - first
        table = counts[done : done + cells]
        done += cells
        for first in range(0, len(by_word), _BLOCK_WORDS):
            end = min(first + _BLOCK_WORDS, len(by_word))
            _count_block(family, by_state, by_word, starts, first, end, commonest, table)

        first, end = starts[family[-1]], starts[family[-1] + 1]
        rest = table[commonest]
        for column in range(len(rest)):
            rest[column] = totals[column]
        for cell in range(cells):
            if cell != commonest and table[cell, first + cell % (end - first)]:
                for column in range(len(rest)):
                    rest[column] -= table[cell, column]


@kernel
def _count_block(
    family: Integers,
    by_state: Words,
    by_word: Words,
    starts: Integers,
    first: int,
    end: int,
    skipped: int,
    counts: Array,
) -> None:
    """Walk the tree of the members' states, depth first. Each level keeps the rows that match so
    far, as a list of only those words that have any."""
    places = np.empty((len(family) + 1, end - first + 3), np.uint64)
    masks = np.empty((len(family) + 1, end - first + 3), np.uint64)
    lengths, cells = np.zeros(len(family) + 1, np.int64), np.zeros(len(family) + 1, np.int64)
    states, sums = np.zeros(len(family), np.int64), np.empty(by_word.shape[1], np.int64)
    for place in range(first, end):
        places[0, place - first], masks[0, place - first] = place, by_word[place, 0]
    lengths[0], level = end - first, 0
    while level >= 0:
        start, state = starts[family[level]], states[level]
        size = starts[family[level] + 1] - start
        if state == size:
            states[level] = 0
            level -= 1
            continue
        states[level] += 1
        cell, is_last = cells[level] * size + state, level == len(family) - 1
        if is_last and cell == skipped:
            continue
        length = _narrow(places, masks, level, lengths[level], by_state[start + state])
        if length and is_last:
            _count_columns(places[-1], masks[-1], length, by_word, sums)
            _add_with_first_states(sums, starts, counts[cell])
        elif length:
            level += 1
            lengths[level], cells[level] = length, cell


@kernel
def _narrow(places: Words, masks: Words, level: int, length: int, rows: Words) -> int:
    """List at the next level those of this level's rows that are among ``rows``."""
    kept = np.uint64(0)
    for entry in range(length):
        place = places[level, entry]
        mask = masks[level, entry] & rows[place]
        places[level + 1, kept], masks[level + 1, kept] = place, mask
        kept += np.uint64(mask != 0)
    return int(kept)


@kernel
def _count_columns(places: Words, masks: Words, length: int, words: Words, sums: Integers) -> None:
    """Count the listed rows in each column. Four words at a time save on reading the sums."""
    for entry in range(length, length + 3):
        places[entry], masks[entry] = 0, 0
    for column in range(len(sums)):
        sums[column] = 0
    for entry in range(0, length, 4):
        a, b, c, d = places[entry], places[entry + 1], places[entry + 2], places[entry + 3]
        in_a, in_b, in_c, in_d = masks[entry], masks[entry + 1], masks[entry + 2], masks[entry + 3]
        for column in range(len(sums)):
            sums[column] += (
                _bits_set(words[a, column] & in_a)
                + _bits_set(words[b, column] & in_b)
                + _bits_set(words[c, column] & in_c)
                + _bits_set(words[d, column] & in_d)
            )


@kernel
def _bits_set(word: np.uint64) -> np.int64:
    """The compiler recognises this as one instruction."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & pairs
    word = (word & nibbles) + ((word >> np.uint64(2)) & nibbles)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _add_with_first_states(sums: Integers, starts: Integers, counts: Array) -> None:
    """Add one cell's counts of the later states, and give each first state the remaining rows."""
    later = np.uint64(1)
    for variable in range(len(starts) - 1):
        rest, first = sums[0], np.uint64(starts[variable])
        for column in range(first + np.uint64(1), np.uint64(starts[variable + 1])):
            counts[column] += sums[later]
            rest -= sums[later]
            later += np.uint64(1)
        counts[first] += rest
