"""A network in the form that inference works on."""

from collections.abc import Iterable
from functools import cached_property
from string import ascii_letters

import numpy as np

from bnet.labels import Names
from bnet.model.cpt import CPT
from bnet.model.rows import Array

ROW = "z"
"""The symbol of the axis that runs over the rows of a frame."""
PLANNED_ROWS = 64
"""The length that plans assume for it."""

_LETTERS = sorted(ascii_letters.replace(ROW, ""))


def symbol_at(position: int) -> str:
    """Letters come first, since einsum takes them as they are."""
    return _LETTERS[position] if position < len(_LETTERS) else chr(128 + position)


class Model:
    """Tables by symbol. Symbols follow sorted names, so the order of tables changes no answer."""

    def __init__(self, tables: Iterable[CPT]) -> None:
        """``tables`` come parents first."""
        by_name = {table.name: table for table in tables}
        self._names = Names(sorted(by_name))
        self.symbols = {name: symbol_at(i) for i, name in enumerate(self._names.labels)}
        by_symbol = {self.symbols[name]: table for name, table in by_name.items()}
        self.depths = {symbol: depth for depth, symbol in enumerate(by_symbol)}
        self.variables = {symbol: table.variable for symbol, table in by_symbol.items()}
        self.values = {symbol: table.values for symbol, table in by_symbol.items()}
        self.sizes = {symbol: len(table.states) for symbol, table in by_symbol.items()}
        self.families = {
            symbol: "".join([self.symbols[parent] for parent in table.parents]) + symbol
            for symbol, table in by_symbol.items()
        }
        # A variable with one state is always observed, so every axis at least doubles a table.
        self.constants = {symbol: 0 for symbol, size in self.sizes.items() if size == 1}
        self.sizes[ROW] = PLANNED_ROWS
        self._always_possible: dict[str, list[bool]] = {}

    @cached_property
    def everything(self) -> str:
        return "".join(self.symbols.values())

    @cached_property
    def leaf_count(self) -> int:
        return len(self.families) - len(
            {s for family in self.families.values() for s in family[:-1]}
        )

    @cached_property
    def log_values(self) -> dict[str, Array]:
        with np.errstate(divide="ignore"):
            return {symbol: np.log2(values) for symbol, values in self.values.items()}

    @cached_property
    def ones(self) -> dict[str, Array]:
        return {symbol: np.ones(self.sizes[symbol]) for symbol in self.variables}

    @cached_property
    def zeros(self) -> dict[str, Array]:
        return {symbol: np.zeros(self.sizes[symbol]) for symbol in self.variables}

    def symbol(self, name: str) -> str:
        try:
            return self.symbols[name]
        except (KeyError, TypeError):
            return self.symbols[self._names.resolve(name)]

    def names(self, scope: Iterable[str]) -> list[str]:
        return [self.variables[symbol].name for symbol in scope]

    def with_zeros(self, symbols: str) -> str:
        return "".join([symbol for symbol in symbols if not all(self.always_possible(symbol))])

    def always_possible(self, symbol: str) -> list[bool]:
        """For each state, whether it can occur under every configuration of the parents."""
        flags = self._always_possible.get(symbol)
        if flags is None:
            rows = self.values[symbol].reshape(-1, self.sizes[symbol])
            flags = self._always_possible[symbol] = list(map(bool, rows.min(axis=0)))
        return flags
