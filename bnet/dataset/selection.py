"""The columns that a learner works on."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from bnet._support.labels import Names, check_choice, is_gap, is_name, listing
from bnet.data.frames.arrays import as_frame
from bnet.data.frames.frame import Frame
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.columns import cut_mixed
from bnet.dataset.options import DataOptions, Declared
from bnet.dataset.reading import read_cases
from bnet.errors import DataError, InvalidArgument, Option, TooLarge
from bnet.model.cuts import Cuts
from bnet.model.structure import Kind, StructureRecord

MOST_COLUMNS = 10_000


class Selection(NamedTuple):
    cases: Cases
    names: list[str]
    """The same columns, in the order of the frame or of the structure."""
    left_out: list[str]
    declared: Declared

    @property
    def cuts(self) -> dict[str, Cuts]:
        variables = self.cases.variables.items()
        return {name: variable.cuts for name, variable in variables if variable.cuts is not None}

    @property
    def kinds(self) -> dict[str, Kind]:
        """What each column holds. One that was cut is continuous."""
        discrete = self.cases.variables.keys() - self.cuts.keys()
        return {name: "discrete" if name in discrete else "continuous" for name in self.names}


def select_columns(
    data: object,
    options: DataOptions,
    keep: Iterable[str] = (),
    without: Collection[str] = (),
    drops_subjects: bool = False,
) -> Selection:
    """Every column but the ignored, the weights and the identifiers, sorted by name and not cut.

    The columns to ``keep`` stay whatever they hold, and those ``without`` are not read. An id that
    repeats may help a classifier, so it stays unless the caller ``drops_subjects``.
    """
    frame = as_frame(data)
    if any(is_gap(key) and not isinstance(key, str) for key in frame.column_names):
        raise DataError("A column has no name. Name it, or drop it.")
    columns = Names(list(map(str, frame.column_names)), frame.aliases)
    declared = options.resolve(columns)
    needed = set(map(columns.resolve, keep))
    ignored = declared.ignored.union(without)
    _refuse_ignoring(needed & ignored)
    if is_name(options.sample_weight):
        ignored.add(columns.resolve(options.sample_weight))
    if declared.interventions:
        ignored.add(declared.interventions.column_name)
    names = [name for name in columns.labels if name not in ignored]
    if len(names) > MOST_COLUMNS:
        raise TooLarge(f"A search takes up to {MOST_COLUMNS:,} columns, not {len(names):,}.")
    droppable = set(names) - needed - declared.named
    cases = read_cases(
        frame, sorted(names), declared, options.sample_weight, droppable, drops_subjects
    )
    kept = [name for name in names if name in cases.columns]
    if not kept:
        raise DataError("No column is left to learn from.")
    return Selection(cases, kept, sorted(set(columns.labels) - set(kept)), declared)


def select_for_search(
    data: object, options: DataOptions, target: str | None = None, fine: bool = False
) -> Selection:
    """Mixed data is cut into intervals, unless the user declines. A ``target`` guides that."""
    check_choice("missing", options.missing, ["em", "state"])
    frame = as_frame(data)
    selection = select_columns(
        frame, options, () if target is None else [target], drops_subjects=True
    )
    check_weights(selection.cases)
    guide = None if target is None else Names(selection.names, frame.aliases).resolve(target)
    cases = cut_mixed(selection.cases.kept(), selection.declared, guide, fine)
    return selection._replace(cases=cases)


def select_for_structure(
    structure: StructureRecord, data: object, options: DataOptions, without: Collection[str] = ()
) -> Selection:
    """The columns of a structure's variables, not yet cut. Those ``without`` are not read."""
    frame = as_frame(data).with_aliases(structure.titles)
    declared = declared_for(structure, frame, options)
    names = [name for name in structure.parents if name not in without]
    return Selection(read_cases(frame, names, declared, options.sample_weight), names, [], declared)


def declared_for(structure: StructureRecord, frame: Frame, options: DataOptions) -> Declared:
    """The options, and then what the structure itself knows about its variables."""
    names = list(structure.parents)
    declared = options.resolve(with_other_columns(names, frame))
    _refuse_ignoring(declared.ignored.intersection(names))
    declared.add_structure(structure)
    return declared


def with_other_columns(names: list[str], frame: Frame) -> Names:
    """What an option may name: a variable of a structure, or a column outside it."""
    taken = {*names, *map(str, frame.match(names).values())}
    others = [name for name in map(str, frame.column_names) if name not in taken]
    return Names(names + others, frame.aliases)


def check_weights(cases: Cases) -> None:
    if cases.is_weighted and cases.total_weight < min(2, cases.rows):
        raise DataError(
            f"The weights sum to {cases.total_weight:.3g}, but a score reads them as numbers of "
            "rows. Scale them to sum to 1, or to the number of rows that they stand for."
        )


def _refuse_ignoring(needed: set[str]) -> None:
    if needed:
        raise InvalidArgument(
            f"Cannot ignore {listing(sorted(needed))}, which is needed. Leave it out of ",
            Option("ignore"),
            ". The column of a hidden variable is never read.",
        )
