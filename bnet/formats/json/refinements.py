"""The regressions of a learned network, from bnet's JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnet._support.files import Fault
from bnet.formats.json import schema
from bnet.formats.json.schema import NUMBER, JsonObject, shown
from bnet.formats.json.tables import doubles
from bnet.model.cuts import LARGEST
from bnet.model.moments import Moments
from bnet.model.refinement import MOST_TERMS, Refinement, Term, interval_count
from bnet.model.table import Table
from bnet.model.variable import MISSING_STATE

_ROUNDING = 1e-6


def read_refinements(entries: list[Any], tables: Mapping[str, Table]) -> dict[str, Refinement]:
    refinements = {}
    for entry in entries:
        if type(entry) is not dict:
            raise Fault(f"Each of 'refinements' must be an object, not {shown(entry)}.")
        schema.REFINEMENT.check(entry, "one of 'refinements'")
        name = entry["name"]
        table = tables.get(name)
        is_measured = table is not None and (not table.variable or table.variable.summary)
        if not is_measured or MISSING_STATE in tables[name].states:
            raise Fault(f"{shown(name)} can be refined only if all its states have 'intervals'.")
        if name in refinements:
            raise Fault(f"{name!r} has two refinements.")
        refinements[name] = _refinement(entry, interval_count(tables[name]), tables)
    return refinements


def _refinement(entry: JsonObject, intervals: int, tables: Mapping[str, Table]) -> Refinement:
    where = f"the refinement of {entry['name']!r}"
    if not 0 < len(entry["terms"]) <= MOST_TERMS:
        raise Fault(f"In {where}, there must be from 1 to {MOST_TERMS} 'terms'.")
    terms = tuple([_term(pair, tables, where) for pair in entry["terms"]])
    if len(entry["interval_factors"]) != intervals:
        raise Fault(f"In {where}, 'interval_factors' needs {intervals} numbers.")
    by_interval = np.array([_factor(factor, where) for factor in entry["interval_factors"]])
    by_state = {}
    for triple in entry["state_factors"]:
        *pair, factor = triple if type(triple) is list and triple else [triple]
        by_state[_term(pair, tables, where)] = _factor(factor, where)
    return Refinement(terms, _moments(entry, len(terms) + 1, where), by_interval, by_state)


def _term(pair: object, tables: Mapping[str, Table], where: str) -> Term:
    match pair:
        case [str(name), state] if name in tables:
            table = tables[name]
            if state is None or (table.cuts is None and state in table.states):
                return Term(name, state)
    raise Fault(f"In {where}, each term must name a variable, and then null or one of its states.")


def _factor(number: Any, where: str) -> float:
    if type(number) not in NUMBER or not 1 <= number <= LARGEST:
        raise Fault(f"In {where}, a factor must be a number of 1 or more, not {shown(number)}.")
    return float(number)


def _moments(entry: JsonObject, width: int, where: str) -> Moments:
    lines = [[entry["count"]] * width, entry["means"], *entry["scatter"]]
    if len(lines) != width + 2 or not all(
        type(line) is list and len(line) == width and set(map(type, line)) <= NUMBER
        for line in lines
    ):
        raise Fault(f"In {where}, 'means' needs {width} numbers, and 'scatter' {width} such lists.")
    numbers = doubles(lines, where)
    moments = Moments(np.asarray(numbers[0, 0]), numbers[1], numbers[2:])
    is_valid = np.isfinite(numbers).all() and moments.weight > 1
    is_valid &= np.abs(moments.mean).max() <= LARGEST
    if not (is_valid and moments.scatter.diagonal().min() >= 0 and _are_correlations(moments)):
        raise Fault(f"In {where}, no rows could have that 'count', 'means' and 'scatter'.")
    return moments


def _are_correlations(moments: Moments) -> bool:
    _, matrix = moments.sds_and_correlations()
    return bool(np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix).min() > -_ROUNDING)
