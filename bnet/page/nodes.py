"""What a page knows of each node: its words, its table, and what its kind needs."""

from dataclasses import asdict
from itertools import islice

import numpy as np

from bnet._support.display import Grid, printable
from bnet.inference.model import Model
from bnet.model.cpt import GateCPT
from bnet.model.decisions.record import DecisionRecord
from bnet.model.record import NetworkRecord
from bnet.model.table import Table
from bnet.model.variable import MISSING_STATE, Variable
from bnet.page.document import Json
from bnet.results.titles import titled

_COLUMN_COUNTS = range(7, 41)
_MOST_ROWS = 200


def labels_of(record: NetworkRecord, name: str) -> list[str]:
    titles = record.info[name].state_titles
    return [printable(titles.get(state, state)) for state in record.tables[name].states]


def has_columns(table: Table) -> bool:
    """Many rising states, such as fine intervals, read best as a small histogram."""
    if table.variable is None or len(table.states) not in _COLUMN_COUNTS:
        return False
    positions = table.variable.positions
    return positions is not None and not (np.diff(positions) < 0).any()


def describe_node(whole: DecisionRecord, model: Model, name: str, title: str) -> Json:
    """The page writes out a table from its numbers. A gate's or a regression's comes as text."""
    record = whole.network
    table = record.tables[name]
    info = record.info[name]
    node: Json = {
        "kind": "chance",
        "variable": model.index(name),
        "name": name,
        "title": printable(title),
        "description": info.description,
        "isHidden": info.hidden,
        "states": list(map(str, table.states)),
        "labels": labels_of(record, name),
        "cuts": table.cuts,
    }
    if table.variable and has_columns(table):
        node |= {"hasColumns": True, "components": _state_moments(table.variable)}
    if table.kind == "gaussian":
        node |= _describe_gaussian(model, model.index(name))
    if name in whole.decisions:
        by_label = sorted(range(len(table.states)), key=table.states.__getitem__)
        node |= {"kind": "decision", "tieOrder": by_label}
    if name in whole.utilities:
        utilities = whole.utilities[name].values.ravel().tolist()
        node |= {"kind": "utility", "states": [], "labels": [], "utilities": utilities}
    if isinstance(table, GateCPT) or _is_linked(record, table):
        node["grid"] = _describe_grid(titled(table, record))
    return node


def _is_linked(record: NetworkRecord, table: Table) -> bool:
    """Whether it is a Gaussian with a Gaussian parent or child."""
    if table.kind != "gaussian":
        return False
    return bool(table.continuous_parents) or any(table.name in p for p in record.parents.values())


def _state_moments(variable: Variable) -> list[Json | None] | None:
    """The mean and sd within each state, where the states stand for numbers."""
    if variable.numbers is None:
        return None
    means, sds = variable.numbers.mean_and_sd(np.eye(len(variable.states)))
    return [
        None if state == MISSING_STATE else {"mean": mean, "sd": sd}
        for state, mean, sd in zip(variable.states, means, sds, strict=True)
    ]


def _describe_gaussian(model: Model, variable: int) -> Json:
    """The intercept, the sd and each weight come as tables over the discrete parents."""
    discrete_parents, continuous_parents, parameters = model.gaussians[variable]
    transform = model.transforms.get(variable)
    return {
        "kind": "gaussian",
        "continuousParents": continuous_parents,
        "regression": [
            {"scope": discrete_parents, "values": values.ravel().tolist()} for values in parameters
        ],
        "transform": transform and asdict(transform),
    }


def _describe_grid(grid: Grid) -> Json:
    return {
        "title": printable(grid.title),
        "header": list(map(printable, grid.header)),
        "rows": [list(map(printable, row)) for row in islice(grid.rows, _MOST_ROWS)],
        "rowCount": grid.row_count,
        "labelColumns": grid.label_columns,
    }
