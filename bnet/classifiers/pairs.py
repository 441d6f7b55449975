"""Counts of the class with each pair of columns, and the information that the pair shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnet.data.columns import code_type
from bnet.learning.cases import Cases
from bnet.learning.search.counts import TINY_WORK
from bnet.learning.search.sums import sums_of
from bnet.limits import CELL_BYTES, DEFAULT_MEMORY_LIMIT, check_memory
from bnet.model.rows import Array
from bnet.model.variable import Variable
from bnet.progress import Progress
from bnet.workers import stream


def slot_starts(variables: Sequence[Variable]) -> Any:
    """Each variable has a slot for its gaps and then one for each state."""
    return np.cumsum([0, *(len(variable.states) + 1 for variable in variables)])


class Pairs:
    def __init__(self, cases: Cases, names: Sequence[str], target: str) -> None:
        self.starts = slot_starts([cases.variables[name] for name in names])
        sizes = dict(zip(names, np.diff(self.starts).tolist(), strict=True))
        widest = max(sizes, key=sizes.__getitem__)
        self._classes, self._count = cases.shape([target])[0], len(names)
        needed = 16 * CELL_BYTES * self._classes * sizes[widest] * int(self.starts[-1])
        job = f"Pairing the {sizes[widest] - 1:,} states of {widest!r} with the other columns"
        check_memory(needed, DEFAULT_MEMORY_LIMIT, job, "Merge its rare states, or ignore it.")
        variables = {name: Variable(name, range(size)) for name, size in sizes.items()}
        variables[target] = cases.variables[target]

        def slots(part: Cases) -> dict[str, Any]:
            own = {
                n: np.add(part.columns[n], 1, dtype=code_type(size)) for n, size in sizes.items()
            }
            return own | {target: part.columns[target]}

        work = cases.rows * len(names) ** 2
        self._threads = work > 100 * TINY_WORK
        self._sums = sums_of(cases.changed(slots, variables=variables), work < TINY_WORK)

    def of(self, place: int) -> Array:
        """By the slot of this column, the class, and the slot of any column."""
        seen, blocks = self._sums.counts([place, self._count])
        found = np.concatenate(list(blocks()))[:, :, : self.starts[-1]]
        if seen is None:
            return found
        counts = np.zeros((self.starts[place + 1] - self.starts[place], *found.shape[1:]))
        counts[seen] = found
        return counts

    def _each(self, function: Any) -> list[Array]:
        found: list[Array] = []
        with Progress("Columns", self._count) as progress:
            while places := range(len(found), self._count):
                calls = (((place, self._count), None) for place in places)
                for line in stream(
                    function, places[: self._sums.prefetch(calls, len(places))], self._threads
                ):
                    found.append(line)
                    progress.advance()
        return found

    def all(self) -> Array:
        return np.concatenate(self._each(self.of))

    def information(self) -> Array:
        """I(X; Y | class) for each pair, over the rows that have both."""
        table = np.array(self._each(lambda place: self._information(self.of(place))))
        np.fill_diagonal(table, 0)
        # Rounding must not decide between pairs that are equally informative.
        return np.asarray(((table + table.T) / 2).round(11))

    def _information(self, counts: Array) -> Array:
        counts, starts = counts[1:], self.starts[:-1]
        counts[:, :, starts] = 0

        def n_log_n(n: Array) -> Array:
            return np.asarray(n * np.log(np.where(n > 0, n, 1)))

        by_own, by_other = np.add.reduceat(counts, starts, axis=2), counts.sum(axis=0)
        by_class = by_own.sum(axis=0)
        cells = n_log_n(counts).sum(axis=(0, 1)) - n_log_n(by_other).sum(axis=0)
        total = np.add.reduceat(cells, starts) - n_log_n(by_own).sum(axis=(0, 1))
        rows = by_class.sum(axis=0)
        return np.asarray((total + n_log_n(by_class).sum(axis=0)) / np.where(rows > 0, rows, 1))
