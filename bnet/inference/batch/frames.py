"""Questions about each row of a user's frame, a slab of rows at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import ColumnKey, check_choice, listing, look_alikes
from bnet._support.limits import check_limit
from bnet._support.progress import Progress
from bnet.data.frames.columns import GAP
from bnet.data.frames.frame import Frame
from bnet.data.frames.partitioned import is_dask
from bnet.data.frames.returned import frame_like, with_filled_gaps, with_filled_numbers
from bnet.dataset.cells import read_columns
from bnet.dataset.encoding import read_measurements, typical_numbers
from bnet.errors import ColumnName, DataError, ImpossibleEvidence, Option, TooLarge, warn
from bnet.inference.batch.grouping import RowTooLarge
from bnet.inference.batch.rows import Rows
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence
from bnet.model.variable import Variable

if TYPE_CHECKING:
    from bnet.inference.refining.refiner import Refiner

_SLAB_CELLS = 2**23
_LEAST_SLAB_ROWS = 2**12
_MOST_SLAB_ROWS = 2**18
_MOST_REFINED_ROWS = 2**15  # each needs several numbers for every interval and term


def answer_rows(
    engine: Engine,
    question: Callable[["FrameQuestions"], Any],
    frame: Any,
    unknown: str,
    impossible: str,
    memory_limit: float,
) -> Any:
    """A Dask frame gets a lazy answer, a partition at a time."""

    def answer(partition: Any) -> Any:
        return question(FrameQuestions(engine, partition, unknown, impossible, memory_limit))

    if not is_dask(frame):
        return answer(frame)
    from bnet.data.frames.cluster import lazily, without_rows

    return lazily(answer, frame, answer(without_rows(frame)))


def impute_rows(
    engine: Engine, frame: Any, unknown: str, impossible: str, memory_limit: float
) -> Any:
    """The partitions of a Dask frame share the medians of its whole columns."""

    def questions(rows: Any) -> FrameQuestions:
        return FrameQuestions(engine, rows, unknown, impossible, memory_limit)

    def answer(partition: Any, medians: Mapping[ColumnKey, Array] | None = None) -> Any:
        return questions(partition).imputed(medians)

    if not is_dask(frame):
        return answer(frame)
    from bnet.data.frames.cluster import lazily, of_whole_columns, without_rows

    empty = questions(without_rows(frame))
    cut = empty.unfitted_cut_columns(empty.column_names)
    shared = [of_whole_columns(partial(_interval_medians, cut), frame, list(cut))] if cut else []
    return lazily(answer, frame, empty.imputed(), shared=shared)


def _interval_medians(cut: Mapping[ColumnKey, Variable], frame: Frame) -> dict[ColumnKey, Array]:
    return {
        column_name: typical_numbers(variable, read_measurements(frame, column_name, None))
        for column_name, variable in cut.items()
    }


class FrameQuestions:
    def __init__(
        self, engine: Engine, data: Any, unknown: str, impossible: str, memory_limit: float
    ) -> None:
        check_choice("unknown", unknown, ["error", "missing"])
        check_choice("impossible", impossible, ["error", "nan"])
        check_limit(memory_limit)
        self._engine, self._memory_limit = engine, memory_limit
        self._unknown = cast(Literal["error", "missing"], unknown)
        self._refuse_impossible = impossible == "error"
        self.frame = Frame(data).with_aliases(engine.model.titles)
        indices = engine.model.indices
        self.column_names = {
            indices[name]: column_name for name, column_name in self.frame.match(indices).items()
        }
        if not self.column_names:
            raise DataError(
                f"The data shares no column with the network. Its columns are "
                f"{listing(self.frame.column_names) or 'none'}; "
                f"the variables are {listing(indices)}."
            )

    def check_spelling(self, target: int | None = None) -> None:
        """A misspelt column would be ignored, and its variable summed out."""
        model, used = self._engine.model, set(self.column_names.values())
        absent = [n for n, s in model.indices.items() if s not in self.column_names and s != target]
        unused = [column_name for column_name in self.frame.column_names if column_name not in used]
        aliases = [model.titles[name] for name in absent if name in model.titles]
        for column_name, name, plainly in look_alikes(unused, [*aliases, *absent]):
            likeness = f" looks like the variable {name!r}, which has no column."
            message = "The column ", ColumnName(column_name), likeness
            if plainly:
                raise DataError(*message, " Rename it, or drop it.")
            warn(*message, " It is ignored: rename it if they are the same.")

    def encode(self, frame: Frame) -> Rows:
        model = self._engine.model
        advice = " To treat such cells as missing, pass ", Option("unknown", "missing"), "."
        continuous = [index for index in self.column_names if index in model.gaussians]
        discrete = [index for index in self.column_names if index not in model.gaussians]
        column_names = [self.column_names[index] for index in discrete + continuous]
        variables = [model.variables[index] for index in discrete]
        coded, measured = read_columns(frame, column_names, variables, self._unknown, advice)
        codes = dict(zip(discrete, coded, strict=True))
        numbers = dict(zip(continuous, measured, strict=True))
        for index in model.transforms.keys() & numbers:
            numbers[index] = model.transforms[index].scores(numbers[index])
        return Rows(self._engine, codes, frame.rows, self._memory_limit, numbers=numbers)

    def add_log_densities(self, logs: Array, part: Frame, rows: Rows) -> None:
        """Turn log-likelihoods of scores and intervals into those of the numbers, in place."""
        model = self._engine.model
        for index, column_name in sorted(self.column_names.items()):
            if transform := model.transforms.get(index):
                logs += transform.log_slopes(read_measurements(part, column_name, None))
            elif index in model.variables and (density := model.variables[index].density):
                numbers = read_measurements(part, column_name, None)
                known = np.flatnonzero(~np.isnan(numbers) & (rows.codes[index] != GAP))
                logs[known] += density.logs(numbers[known], rows.codes[index][known])

    def posteriors(self, target: int, as_numbers: bool) -> Any:
        self.check_spelling(target)
        self.column_names.pop(target, None)
        if not self.column_names and len(self.frame.column_names) > 1:
            warn(
                "Only the target's own column is a variable of the network, so there is no "
                f"evidence in any row. The columns are {listing(self.frame.column_names)}."
            )
        variable = self._engine.model.variables.get(target)
        numbers = variable.require_numbers() if variable and as_numbers else None
        refiner = self._engine.refiners.get(target)
        gaussian_refiner = self._engine.gaussian_refiners.get(target)
        column_names = ("mean", "sd") if variable is None or numbers else variable.states
        table = np.empty((len(column_names), self.frame.rows))
        impossible = np.empty(self.frame.rows, dtype=bool)

        def fill(slab: slice, rows: Rows) -> None:
            if variable is None:
                table[:, slab] = rows.moments((target,), in_units=True)[target]
                impossible[slab] = np.isnan(table[0, slab])
                if gaussian_refiner:
                    cells = self._read_by(slab, rows, [gaussian_refiner])
                    rows.refine(target, cells, table[:, slab])
                return
            found = np.empty((len(variable.states), rows.count)) if numbers else table[:, slab]
            rows.posterior(target, found)
            impossible[slab] = np.isnan(found[0])
            if numbers:
                table[:, slab] = numbers.mean_and_sd(found)
            if refiner:
                readings = refiner.read(self._read_by(slab, rows, [refiner]), rows.count)
                posteriors = readings.posteriors(found)
                answers = readings.mean_and_sd(posteriors) if numbers else posteriors
                table[:, slab.start + readings.rows] = answers

        self._for_each_slab(fill, refines=bool(refiner or gaussian_refiner))
        self._check(impossible)
        return frame_like(self.frame, list(map(str, column_names)), table)

    def log_likelihoods(self) -> Array:
        self.check_spelling()
        logs = np.empty(self.frame.rows)

        def fill(slab: slice, rows: Rows) -> None:
            logs[slab] = rows.log_likelihood()
            self.add_log_densities(logs[slab], self.frame.part(slab), rows)

        self._for_each_slab(fill)
        self._check(logs == -inf)
        return logs

    def imputed(self, medians: Mapping[ColumnKey, Array] | None = None) -> Any:
        self.check_spelling()
        variables, count = self._engine.model.variables, self.frame.rows
        fills: dict[int, Any] = {}
        means: dict[int, Array] = defaultdict(lambda: np.full(count, np.nan))
        impossible = np.empty(count, dtype=bool)
        measured = list(filter(self._holds_measurements, self.column_names))

        def fill(slab: slice, rows: Rows) -> None:
            completed, possible = rows.completed()
            impossible[slab] = ~possible
            # The most probable of many intervals may be far out, and only just ahead of the rest.
            reopened = [index for index in measured if completed.pop(index, None) is not None]
            filled = replace(rows, codes={**rows.codes, **completed}, advance=lambda _: None)
            for index, codes in completed.items():
                if index not in fills:
                    fills[index] = np.full(count, GAP, codes.dtype)
                np.copyto(fills[index][slab], codes, where=rows.codes[index] == GAP)
            if gappy := tuple([s for s, column in rows.numbers.items() if np.isnan(column).any()]):
                for index, found in filled.moments(gappy, in_units=True).items():
                    if refiner := self._engine.gaussian_refiners.get(index):
                        filled.refine(index, self._read_by(slab, rows, [refiner]), found)
                    np.copyto(means[index][slab], found[0], where=np.isnan(rows.numbers[index]))
            refiners = [self._engine.refiners.get(index) for index in reopened]
            cells = self._read_by(slab, rows, filter(None, refiners))
            for index in reopened:
                means[index][slab] = filled.fills(index, cells)

        self._for_each_slab(fill, refines=bool(self._engine.refiners))
        self._check(impossible)
        medians = medians or _interval_medians(self.unfitted_cut_columns(fills), self.frame)
        for index in [index for index in fills if self.column_names[index] in medians]:
            means[index] = medians[self.column_names[index]][fills.pop(index)]
        by_column = {self.column_names[s]: (variables[s], codes) for s, codes in fills.items()}
        result = with_filled_gaps(self.frame, by_column)
        numbers_by_column = {self.column_names[index]: column for index, column in means.items()}
        return with_filled_numbers(Frame(result), numbers_by_column) if means else result

    def _read_by(self, slab: slice, rows: Rows, refiners: Iterable["Refiner"]) -> dict[str, Any]:
        """The columns that they read: measurements as they were given, and the others as codes."""
        model, part = self._engine.model, self.frame.part(slab)
        cells: dict[str, NDArray[Any]] = {}
        for name in {name for refiner in refiners for name in refiner.names}:
            index = model.indices[name]
            if index in rows.codes and model.variables[index].cuts is None:
                cells[name] = rows.codes[index]
            elif index in self.column_names:
                cells[name] = read_measurements(part, self.column_names[index], None)
        return cells

    def unfitted_cut_columns(self, among: Iterable[int]) -> dict[ColumnKey, Variable]:
        """The columns of numbers whose variables have cuts, but no numbers of their own."""
        found = {}
        for index in among:
            variable = self._engine.model.variables.get(index)
            if variable is None or variable.cuts is None or variable.summary is not None:
                continue
            if self.frame.numbers(self.column_names[index]) is not None:
                found[self.column_names[index]] = variable
        return found

    def _holds_measurements(self, index: int) -> bool:
        """Whether a column is that of a fitted cut variable, with no interval's label in it."""
        variable = self._engine.model.variables.get(index)
        if variable is None or variable.summary is None:
            return False
        column_name = self.column_names[index]
        if self.frame.numbers(column_name) is not None:
            return True
        return all(value not in variable.states for value in self.frame.column(column_name).values)

    def _for_each_slab(self, answer: Callable[[slice, Rows], None], refines: bool = False) -> None:
        count = self.frame.rows
        size = max(_SLAB_CELLS // (len(self.column_names) + 1), _LEAST_SLAB_ROWS)
        size = min(size, _MOST_REFINED_ROWS if refines else _MOST_SLAB_ROWS)
        with Progress("Rows", count) as progress:
            for start in range(0, count, size):
                slab = slice(start, min(start + size, count))
                rows = replace(self.encode(self.frame.part(slab)), advance=progress.advance)
                try:
                    answer(slab, rows)
                except RowTooLarge as error:
                    raise TooLarge(
                        "In ", self.frame.describe_row(start + error.position), ": ", error
                    ) from None

    def _check(self, impossible: NDArray[np.bool_]) -> None:
        if not (self._refuse_impossible and impossible.any()):
            return
        rows = np.flatnonzero(impossible)
        first, model = int(rows[0]), self._engine.model
        codes = self.encode(self.frame.part(slice(first, first + 1))).codes
        evidence = Evidence(model, {v: int(code[0]) for v, code in codes.items() if code[0] != GAP})
        named = [part for row in rows[:5] for part in (", ", self.frame.describe_row(int(row)))]
        more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        culprits = self._engine.culprits(evidence) or "measurements so far from the expected"
        raise ImpossibleEvidence(
            "The network gives probability 0 to ",
            *named[1:],
            f"{more}. In the first it rules out {culprits}. To go on regardless, pass ",
            Option("impossible", "nan"),
            ".",
        )
