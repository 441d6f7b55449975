"""JSON laid out for people and for diffs: one key, or one row of a table, on each line."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import starmap

import numpy as np

from bnet._support.labels import State
from bnet.formats.common.number_lists import rows_text
from bnet.formats.exchange.dialect import check_size
from bnet.formats.exchange.records import Record, facts_of, nodes_of
from bnet.formats.json.schema import FORMAT, VERSION
from bnet.model.cpt import GateCPT
from bnet.model.decisions.decision import Decision
from bnet.model.decisions.record import Node
from bnet.model.decisions.utility import Utility
from bnet.model.dynamic import DynamicRecord
from bnet.model.gaussian import GaussianTally
from bnet.model.record import VariableInfo
from bnet.model.refinement import Refinement
from bnet.model.table import Table
from bnet.model.tally import Tally

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write(content: Record) -> bytes:
    gates = {name for name, node in nodes_of(content).items() if isinstance(node, GateCPT)}
    check_size(content, unexpanded=gates)
    record = facts_of(content)
    entries = [_node_entry(node, record.info[name]) for name, node in nodes_of(content).items()]
    first = None
    if isinstance(content, DynamicRecord):
        first = [_entry(table, VariableInfo()) for table in content.first]
    refinements = list(starmap(_refinement, record.provenance.refinements.items()))
    facts = asdict(replace(record.provenance, refinements={})) | {
        "refinements": refinements or None
    }
    provenance = {key: fact for key, fact in facts.items() if fact is not None}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "variables": entries,
        "first": first,
        "provenance": provenance or None,
        "extras": list(record.extras) or None,
    }
    return (_text(document, "") + "\n").encode()


def _node_entry(node: Node, info: VariableInfo) -> dict[str, object]:
    if isinstance(node, Decision):
        entry = {"kind": "decision", "states": node.options, "parents": node.parents}
        return {"name": node.name, **entry, **_info_members(info, node.options)}
    if isinstance(node, Utility):
        numbers = {"kind": "utility", "parents": node.parents, "utilities": node.values[..., None]}
        return {"name": node.name, **numbers, **_info_members(info, ())}
    return _entry(node, info)


def _entry(table: Table, info: VariableInfo) -> dict[str, object]:
    entry: dict[str, object] = {
        "name": table.name,
        "kind": table.kind,
        "hidden": info.hidden or None,
        "states": table.states or None,
        "ordered": True if table.variable and table.variable.is_ordered else None,
        "cuts": table.cuts,
        "parents": tuple(table.parent_states),
    }
    if table.kind == "gaussian":
        entry["continuous_parents"] = table.continuous_parents
        entry["transform"] = asdict(table.transform) if table.transform else None
        entry["parameters"] = table.values
    elif isinstance(table, GateCPT):
        gate = table.gate
        entry["kind"] = gate.kind
        entry["levels"] = tuple([table.states[place] for place in gate.levels])
        entry["k"] = gate.k if gate.kind == "k_of_n" else None
        entry["leak"] = tuple(gate.leak.tolist())
        entry["strengths"] = np.concatenate(gate.strengths) if gate.strengths else ()
    else:
        entry["probabilities"] = table.values
    entry["fitted"] = _fitted(table.tally)
    if isinstance(table, GateCPT) and table.information is not None:
        entry["fitted"] = {"information": table.information}
    if table.variable and (summary := table.variable.summary):
        entry["intervals"] = {"whole_numbers": summary.is_whole, "summaries": summary.to_rows()}
    return entry | _info_members(info, table.states)


def _fitted(tally: object) -> dict[str, object] | None:
    match tally:
        case Tally():
            return {
                "counts": tally.counts,
                "prior": tally.prior,
                "fixed_states": bool(tally.fixed_states),
                "levels": bool(tally.levels) or None,
                "filled": tally.filled,
                "shrinks": tally.shrinks or None,
            }
        case GaussianTally(moments, shrinks, filled):
            return {
                "counts": moments.weight[..., None],
                "means": moments.mean,
                "scatter": moments.scatter.reshape(moments.weight.size, -1),
                "filled": None if filled is None else filled[..., None],
                "shrinks": shrinks or None,
            }
    return None


def _refinement(name: str, refinement: Refinement) -> dict[str, object]:
    terms, moments, by_interval, by_state = refinement
    return {
        "name": name,
        "terms": terms,
        "count": float(moments.weight),
        "means": tuple(moments.mean.tolist()),
        "scatter": moments.scatter,
        "interval_factors": tuple(by_interval.tolist()),
        "state_factors": tuple([(*term, factor) for term, factor in by_state.items()]),
    }


def _text(value: object, indent: str) -> str:
    """A key whose value is None is left out. A list takes several lines, and a tuple one."""
    inner = f"{indent}  "
    if isinstance(value, dict):
        given = {key: member for key, member in value.items() if member is not None}
        members = [f'"{key}": {_text(member, inner)}' for key, member in given.items()]
        return _block("{", members, "}", indent)
    if isinstance(value, list):
        return _block("[", [_text(item, inner) for item in value], "]", indent)
    if isinstance(value, np.ndarray):
        rows = rows_text(value, ", ", f"],\n{inner}[")
        return _block("[", [f"[{rows}]"], "]", indent)
    return _encode(value)


def _block(opening: str, items: list[str], closing: str, indent: str) -> str:
    body = f",\n{indent}  ".join(items)
    return f"{opening}\n{indent}  {body}\n{indent}{closing}"


def _info_members(info: VariableInfo, states: Sequence[State]) -> dict[str, object]:
    """The keys of an entry. Those that say nothing are None."""
    return {
        "title": info.title,
        "description": info.description,
        "position": info.position,
        "state_titles": tuple(map(info.state_titles.get, states)) if info.state_titles else None,
        "extras": list(info.extras) or None,
    }
