"""Multiply two tables and sum out shared variables, in plain numbers or in logarithms."""

from math import prod
from string import ascii_letters
from typing import Any, TypeAlias

import numpy as np

from bnet.model.rows import Array

SMALL_WORK = 1500
"""Below this many multiplications, one call to einsum beats arranging the tables as matrices."""

_SAFE_BITS = 1000  # a product of two numbers within this range cannot underflow
_BLOCK_CELLS = 2**16


def equation(left: str, right: str, result: str) -> str:
    text = f"{left},{right}->{result}"
    if text.isascii():
        return text
    symbols = left + right  # small tables have few axes; a repeated one takes its later letter
    return text.translate(str.maketrans(symbols, ascii_letters[: len(symbols)]))


Spread: TypeAlias = tuple[Any, Any, Any, Any, tuple[int, ...]]
"""For each of two tables, an order of axes and an index that make them broadcast together; then
the axes to reduce."""


def spread(left: str, right: str, removed: str, result: str) -> Spread:
    joint = removed + result

    def axes_and_index(scope: str) -> tuple[tuple[int, ...], tuple[Any, ...]]:
        axes = tuple([scope.index(symbol) for symbol in joint if symbol in scope])
        return axes, tuple([slice(None) if symbol in scope else None for symbol in joint])

    return (*axes_and_index(left), *axes_and_index(right), tuple(range(len(removed))))


class Pair:
    """Two tables seen as stacks of matrices, whose product is the result."""

    def __init__(self, a: Array, a_scope: str, b: Array, b_scope: str, result: str) -> None:
        if a.size < b.size:
            a, a_scope, b, b_scope = b, b_scope, a, a_scope
        self.a, self.b, self._a_scope, self._b_scope, self._result = a, b, a_scope, b_scope, result
        self._sizes = dict(zip(a_scope + b_scope, a.shape + b.shape, strict=True))
        # Following the larger table's order in memory makes its copy cheap, or needless.
        self.stack = self.rows = self.inner = ""
        for symbol in _memory_order(a, a_scope):
            if symbol not in b_scope:
                self.rows += symbol
            elif symbol in result:
                self.stack += symbol
            else:
                self.inner += symbol
        self.columns = "".join([s for s in _memory_order(b, b_scope) if s not in a_scope])

    def size(self, group: str) -> int:
        return prod(map(self._sizes.__getitem__, group))

    def first(self, *groups: str) -> Array:
        return self._grouped(self.a, self._a_scope, groups)

    def second(self, *groups: str) -> Array:
        return self._grouped(self.b, self._b_scope, groups)

    def _grouped(self, table: Array, scope: str, groups: tuple[str, ...]) -> Array:
        axes = list(map(scope.index, "".join(groups)))
        return table.transpose(axes).reshape(list(map(self.size, groups)))

    def unfold(self, product: Array, scope: str) -> Array:
        """A view of ``product``, whose memory runs along ``scope``, with the result's axes."""
        shape = list(map(self._sizes.__getitem__, scope))
        return product.reshape(shape).transpose(list(map(scope.index, self._result)))


def _memory_order(table: Array, scope: str) -> list[str]:
    return [symbol for _, symbol in sorted(zip(table.strides, scope, strict=True), reverse=True)]


def multiply(a: Array, a_scope: str, b: Array, b_scope: str, result: str) -> Array:
    """The sum-product of two large tables."""
    pair = Pair(a, a_scope, b, b_scope, result)
    stack, rows, inner, columns = pair.stack, pair.rows, pair.inner, pair.columns
    matrix_work = pair.size(rows + inner + columns)
    if not inner and pair.size(rows) >= pair.size(stack):
        product = pair.first(stack, "", rows) * pair.second(stack, columns, "")
        return pair.unfold(product, stack + columns + rows)
    if not inner or (matrix_work < 64 and pair.size(stack) > matrix_work):
        # Many tiny matrices: run the inner loop along the stack instead.
        first, second = pair.first(inner, rows, stack), pair.second(inner, columns, stack)
        product = np.einsum(
            "irs,ics->rcs", np.ascontiguousarray(first), np.ascontiguousarray(second)
        )
        return pair.unfold(product, rows + columns + stack)
    product = pair.second(stack, columns, inner) @ pair.first(stack, inner, rows)
    return pair.unfold(product, stack + columns + rows)


def multiply_logs(a: Array, a_scope: str, b: Array, b_scope: str, result: str) -> Array:
    """The sum-product of two tables of base-2 logarithms, none above 1. Nothing underflows."""
    if a.size * b.size > SMALL_WORK and _depth(a) + _depth(b) < _SAFE_BITS:
        return np.asarray(np.log2(multiply(np.exp2(a), a_scope, np.exp2(b), b_scope, result)))
    return add_and_reduce(np.logaddexp2, a, a_scope, b, b_scope, result)


def _depth(logs: Array) -> float:
    return -float(logs.min(initial=0, where=logs > -np.inf))


def add_and_reduce(
    reducer: np.ufunc, a: Array, a_scope: str, b: Array, b_scope: str, result: str
) -> Array:
    """Add two tables and reduce the variables not in ``result``, a block at a time."""
    pair = Pair(a, a_scope, b, b_scope, result)
    first = pair.first(pair.inner, pair.stack, "", pair.rows)
    second = pair.second(pair.inner, pair.stack, pair.columns, "")
    block = max(1, _BLOCK_CELLS // pair.size(result))
    total: Array = reducer.reduce(first[:block] + second[:block])
    for start in range(block, len(first), block):
        part = first[start : start + block] + second[start : start + block]
        reducer(total, reducer.reduce(part), out=total)
    return pair.unfold(total, pair.stack + pair.columns + pair.rows)
