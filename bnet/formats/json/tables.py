"""The table of one entry of bnet's JSON, with what it remembers of a fit."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, cast

import numpy as np

from bnet._support.arrays import Array
from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.errors import InvalidTable
from bnet.formats.common.outline import Family
from bnet.formats.json import schema
from bnet.formats.json.schema import NUMBER, JsonObject, shown
from bnet.model.cpt import CPT, GateCPT
from bnet.model.decisions.decision import Decision
from bnet.model.decisions.record import Node
from bnet.model.decisions.utility import utility_over
from bnet.model.gates import Gate
from bnet.model.gaussian import Gaussian, GaussianTally
from bnet.model.measurements.summary import ROW_WIDTH, IntervalSummary
from bnet.model.measurements.transform import Transform
from bnet.model.moments import Moments
from bnet.model.rows.checks import ROW_RULE, first_wrong_row, normalise_rows
from bnet.model.tally import Tally
from bnet.model.variable import Variable


def read_transform(entry: JsonObject) -> Transform:
    members = entry["transform"]
    where = f"'transform' of {entry['name']!r}"
    schema.TRANSFORM.check(members, where)
    numbers = doubles(list(members.values()), where).tolist()
    try:
        return Transform(**dict(zip(members, numbers, strict=True)))
    except InvalidTable as error:
        raise Fault(f"In {where}, ", error) from None


def read_node(family: Family, entry: JsonObject, transforms: Mapping[str, Transform]) -> Node:
    if entry["kind"] == "decision":
        return Decision(family.name, family.variable.states, entry["parents"])
    if entry["kind"] == "utility":
        values = _array(family, entry, "utilities", 1)
        return utility_over(family.name, family.parents, values[..., 0])
    fitted = entry.get("fitted")
    if entry["kind"] == "discrete":
        values = _array(family, entry, "probabilities", family.width)
        tally = None if fitted is None else _tally(family, fitted)
        return CPT.from_variables(_variable(family, entry), family.parents, values, tally)
    if entry["kind"] in schema.GATES:
        if fitted is not None and entry["kind"] == "k_of_n":
            raise Fault(f"As a k_of_n, the gate {family.name!r} has nothing 'fitted'.")
        information = None if fitted is None else _information(family, fitted)
        return GateCPT(family.variable, family.parents, _gate(family, entry), information)
    continuous = family.continuous_parents
    values = _array(family, entry, "parameters", len(continuous) + 2)
    moments = None if fitted is None else _gaussian_tally(family, fitted)
    return Gaussian.from_variables(
        family.name, family.parents, continuous, values, moments, transforms
    )


def _gate(family: Family, entry: JsonObject) -> Gate:
    kind, where = entry["kind"], f"the gate {family.name!r}"
    if kind != "noisy_max" and family.width != 2:
        raise Fault(f"As a {kind}, {where} needs two states.")
    levels = tuple(map(family.variable.find, entry["levels"]))
    if len(levels) != family.width or set(levels) != set(range(family.width)):
        raise Fault(f"In {where}, 'levels' must list each state once, from absent upwards.")
    rows = [entry["leak"], *entry["strengths"]]
    if len(rows) != 1 + sum(family.shape) or not _all_fit(rows, family.width):
        raise Fault(
            f"In {where}, 'leak' must be a list of {family.width} numbers, and 'strengths' needs "
            "such a list for each state of each parent."
        )
    values = doubles(rows, where)
    if not normalise_rows(values):
        raise Fault(f"In {where}, {listing(rows[first_wrong_row(values)])} is wrong. {ROW_RULE}")
    k = entry.get("k", 1)
    is_certain = values[0, 1:].sum() == 0 and np.count_nonzero(values) == len(values)
    if kind == "k_of_n" and not (is_certain and 1 <= k <= len(family.parents)):
        raise Fault(
            f"In {where}, 'k' must be from 1 to the number of parents, each strength 0 or 1, "
            "and the leak 0."
        )
    leak, *strengths = np.split(values, list(accumulate(family.shape, initial=1))[:-1])
    return Gate(kind, cast("tuple[int, ...]", levels), tuple(strengths), leak[0], k)


def _information(family: Family, fitted: JsonObject) -> Array:
    where = f"'fitted' of {family.name!r}"
    schema.INFORMATION.check(fitted, where)
    rows, size = fitted["information"], 1 + sum(family.shape)
    if len(rows) == (family.width - 1) * size and _all_fit(rows, size):
        information = doubles(rows, where).reshape(-1, size, size)
        if np.isfinite(information).all() and information.min() >= 0:
            return information
    raise Fault(
        f"In {where}, 'information' needs {size} lists for each level above the first, "
        f"each of {size} finite numbers that are not negative."
    )


def _variable(family: Family, entry: JsonObject) -> Variable:
    """With what its intervals held, if the entry says."""
    variable = family.variable
    if "intervals" not in entry:
        return variable
    where = f"'intervals' of {family.name!r}"
    schema.INTERVALS.check(entry["intervals"], where)
    rows = entry["intervals"]["summaries"]
    cuts = variable.cuts
    if cuts is None or len(rows) != len(cuts) + 1 or not _all_fit(rows, ROW_WIDTH):
        raise Fault(
            f"In {where}, 'summaries' needs a list of {ROW_WIDTH} numbers for each interval "
            "that the 'cuts' make."
        )
    is_whole = entry["intervals"]["whole_numbers"]
    summary = IntervalSummary.from_rows(family.name, cuts, doubles(rows, where), is_whole)
    return variable.with_cuts(cuts, summary)


def _tally(family: Family, fitted: JsonObject) -> Tally:
    where = f"'fitted' of {family.name!r}"
    schema.COUNTS.check(fitted, where)
    counts = _array(family, fitted, "counts", family.width)
    prior: float | Array
    if isinstance(fitted["prior"], list):
        prior = _array(family, fitted, "prior", family.width)
    else:
        prior = doubles([fitted["prior"]], f"the 'prior' of {family.name!r}").item()
    filled = _filled(family, fitted, family.width)
    levels = fitted.get("levels", False)
    shrinks = fitted.get("shrinks", False)
    return Tally(counts, prior, fitted["fixed_states"], levels, filled, shrinks)


def _gaussian_tally(family: Family, fitted: JsonObject) -> GaussianTally:
    where = f"'fitted' of {family.name!r}"
    schema.MOMENTS.check(fitted, where)
    size = len(family.continuous_parents) + 1
    counts = _array(family, fitted, "counts", 1)
    means = _array(family, fitted, "means", size)
    scatter = _array(family, fitted, "scatter", size * size)
    if counts.min() < 0 or not all(np.isfinite(part).all() for part in (counts, means, scatter)):
        raise Fault(f"In {where}, a number is not finite or a count is negative.")
    moments = Moments(counts[..., 0], means, scatter.reshape(*means.shape, size))
    filled = _filled(family, fitted, 1)
    shrinks = fitted.get("shrinks", False)
    return GaussianTally(moments, shrinks, None if filled is None else filled[..., 0])


def _filled(family: Family, fitted: JsonObject, width: int) -> Array | None:
    if "filled" not in fitted:
        return None
    filled = _array(family, fitted, "filled", width)
    if not 0 <= filled.min() <= filled.max() < np.inf:
        raise Fault(f"In 'fitted' of {family.name!r}, 'filled' must be finite and not negative.")
    return filled


def _array(family: Family, members: JsonObject, key: str, width: int) -> Array:
    """From a list with a row of ``width`` numbers for each configuration of the parents."""
    rows = members[key]
    where = f"the {key!r} of {family.name!r}"
    if len(rows) != family.height:
        raise Fault(
            f"In {where}, the number of rows is {len(rows):,}, but must be {family.height:,}: "
            "one list for each configuration of the parents."
        )
    if not _all_fit(rows, width):
        place = next(place for place, row in enumerate(rows) if not _all_fit([row], width))
        raise Fault(
            f"In {where}, row {family.describe(place) or 1} must be a list of {width:,} numbers, "
            f"not {_describe_misfit(rows[place])}."
        )
    return doubles(list(chain.from_iterable(rows)), where).reshape(*family.shape, width)


def _all_fit(rows: list[Any], width: int) -> bool:
    return (
        set(map(type, rows)) == {list}
        and set(map(len, rows)) == {width}
        and set(map(type, chain.from_iterable(rows))) <= NUMBER
    )


def _describe_misfit(row: object) -> str:
    if not isinstance(row, list):
        return shown(row)
    others = [cell for cell in row if type(cell) not in NUMBER]
    return f"one with {shown(others[0])}" if others else f"of {len(row):,}"


def doubles(numbers: Sequence[object], where: str) -> Array:
    try:
        return np.array(numbers, dtype=np.float64)
    except OverflowError:
        raise Fault(f"In {where}, an integer is too large for double precision.") from None
