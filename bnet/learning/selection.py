"""The columns that a search or a score works on."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from bnet.data.frames import Frame
from bnet.errors import DataError, InvalidArgument, TooLarge, warn
from bnet.labels import Names, OneOrMore, State, as_names, check_choice, is_gap, listing
from bnet.learning.cases import Cases, read_cases
from bnet.learning.states import declared_states
from bnet.model.variable import Variable

MOST_COLUMNS = 10_000


class DataOptions(TypedDict, total=False):
    ignore: OneOrMore
    discrete: OneOrMore
    states: Mapping[str, Iterable[State]] | None
    sample_weight: Any
    missing: Literal["em", "state"]


class Selection(NamedTuple):
    cases: Cases
    """Its columns are in the order of their names."""
    names: list[str]
    """The same names, in the frame's order."""
    left_out: list[str]


def select_columns(
    data: Any, options: DataOptions, keep: OneOrMore = (), only: Iterable[str] | None = None
) -> Selection:
    """Every column but the ignored, the weights and the identifiers, or ``only`` those named."""
    missing, weights = options.get("missing", "em"), options.get("sample_weight")
    check_choice("missing", missing, ["em", "state"])
    declared = declared_states(options.get("states"))
    frame = Frame(data)
    if only is None and any(is_gap(title) and not isinstance(title, str) for title in frame.titles):
        raise DataError("A column has no title. Name it, or drop it.")
    titles = list(map(str, frame.titles))
    if only is not None:
        taken = set(map(str, frame.require(only).values()))
        titles = [*only, *(title for title in titles if title not in taken)]
    columns = Names(titles)

    def named(names: OneOrMore, argument: str) -> set[str]:
        return set(map(columns.resolve, as_names(names, argument)))

    ignored = named(options.get("ignore", ()), "ignore")
    discrete = named(options.get("discrete", ()), "discrete")
    kept = named(keep, "target") | set(only or ())
    if kept & ignored:
        raise InvalidArgument(f"Cannot ignore {listing(sorted(kept & ignored))}, which is needed.")
    ignored |= named(weights, "sample_weight") if isinstance(weights, str) else set()
    names = [title for title in titles if title not in ignored] if only is None else list(only)
    if only is None and len(names) > MOST_COLUMNS:
        raise TooLarge(f"A search takes up to {MOST_COLUMNS:,} columns, not {len(names):,}.")
    fixed = {columns.resolve(n): Variable(columns.resolve(n), s) for n, s in declared.items()}
    cases = read_cases(
        frame,
        sorted(names),
        weights,
        fixed=fixed,
        discrete=discrete,
        missing=missing,
        may_be_identifiers=set(names) - discrete - kept,
    )
    if identifiers := sorted(set(names) - cases.codes.keys()):
        warn(
            f"Left out as identifiers, since nearly every row has its own value: "
            f"{listing(identifiers)}. Name a column in discrete= to keep it, or in ignore=."
        )
    if not cases.codes:
        raise DataError("No column is left to learn from.")
    if cases.weights is not None and cases.total_weight < min(2, cases.rows):
        raise DataError(
            f"The weights sum to {cases.total_weight:.3g}, but a score reads them as numbers of "
            "rows. Scale them to sum to the number of rows that they stand for."
        )
    names = [name for name in names if name in cases.codes]
    return Selection(cases, names, [*ignored, *identifiers])
