"""The regressions of a learned network, from bnet's JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnet._support.files import Fault
from bnet.formats.json import schema
from bnet.formats.json.schema import NUMBER, JsonObject, shown
from bnet.formats.json.tables import doubles
from bnet.model.moments import Moments
from bnet.model.refinement import MOST_TERMS, Refinement, Term
from bnet.model.table import Table

_ROUNDING = 1e-6


def read_refinements(entries: list[Any], tables: Mapping[str, Table]) -> dict[str, Refinement]:
    refinements = {}
    for entry in entries:
        if type(entry) is not dict:
            raise Fault(f"Each of 'refinements' must be an object, not {shown(entry)}.")
        schema.REFINEMENT.check(entry, "one of 'refinements'")
        name = entry["name"]
        variable = tables[name].variable if name in tables else None
        if variable is None or variable.summary is None or name in refinements:
            raise Fault(f"{shown(name)} can have one refinement, and only if it has 'intervals'.")
        where = f"the refinement of {name!r}"
        if not 0 < len(entry["terms"]) <= MOST_TERMS:
            raise Fault(f"In {where}, there must be from 1 to {MOST_TERMS} 'terms'.")
        terms = tuple([_term(pair, tables, where) for pair in entry["terms"]])
        refinements[name] = Refinement(terms, _moments(entry, len(terms) + 1, where))
    return refinements


def _term(pair: object, tables: Mapping[str, Table], where: str) -> Term:
    match pair:
        case [str(name), None | str() | int() as state] if name in tables:
            return Term(name, state)
    raise Fault(f"In {where}, each term must be [variable, state or null], not {shown(pair)}.")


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
    if not (is_valid and moments.scatter.diagonal().min() >= 0 and _are_correlations(moments)):
        raise Fault(f"In {where}, no rows could have that 'count', 'means' and 'scatter'.")
    return moments


def _are_correlations(moments: Moments) -> bool:
    _, matrix = moments.sds_and_correlations()
    return bool(np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix).min() > -_ROUNDING)
