"""JSON laid out for people and for diffs: one key, or one row of a table, on each line."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from bnet.model.cpt import CPT
from bnet.model.gaussian import Gaussian
from bnet.model.graphs import Table
from bnet.model.rows import Array

FORMAT = "bnet"
VERSION = 1

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write(tables: Sequence[Table]) -> str:
    found = (_discrete(t) if isinstance(t, CPT) else _gaussian(t) for t in tables)
    entries = ",\n".join(f"    {_object(entry, '    ')}" for entry in found)
    head = f'  "format": "{FORMAT}",\n  "version": {VERSION},\n'
    return f'{{\n{head}  "variables": [\n{entries}\n  ]\n}}\n'


def _discrete(table: CPT) -> dict[str, object]:
    entry: dict[str, object] = {
        "name": table.name,
        "kind": "discrete",
        "states": table.states,
        **({} if table.cuts is None else {"cuts": table.cuts}),
        "parents": table.parents,
        "probabilities": table.values,
    }
    if tally := table.tally:
        entry["fitted"] = {
            "counts": tally.counts,
            "prior": tally.prior,
            "fixed_states": bool(tally.fixed_states),
            **({"levels": True} if tally.levels else {}),
            **({} if tally.filled is None else {"filled": tally.filled}),
            **({"hidden": True} if tally.hidden else {}),
            **({} if tally.undecided is None else {"undecided": tally.undecided}),
        }
    return entry


def _gaussian(table: Gaussian) -> dict[str, object]:
    entry: dict[str, object] = {
        "name": table.name,
        "kind": "gaussian",
        "parents": tuple(table.parent_states),
        "continuous_parents": table.continuous_parents,
        "parameters": table.values,
    }
    if tally := table.tally:
        moments = tally.moments
        entry["fitted"] = {
            "counts": moments.weight[..., None],
            "means": moments.mean,
            "scatter": moments.scatter.reshape(moments.weight.size, -1),
            **({} if tally.undecided is None else {"undecided": tally.undecided}),
        }
    return entry


def _object(members: Mapping[str, object], indent: str) -> str:
    inner = f"{indent}  "
    lines = ",\n".join(f'{inner}"{key}": {_value(v, inner)}' for key, v in members.items())
    return f"{{\n{lines}\n{indent}}}"


def _value(value: object, indent: str) -> str:
    if isinstance(value, dict):
        return _object(value, indent)
    return _rows(value, indent) if isinstance(value, np.ndarray) else _encode(value)


def _rows(values: Array, indent: str) -> str:
    rows = _encode(values.reshape(-1, values.shape[-1]).tolist())[1:-1]
    lines = rows.replace("], [", f"],\n{indent}  [")
    return f"[\n{indent}  {lines}\n{indent}]"
