"""Netica's time-delay links. They have no first tables: nothing is known of the time before."""

from collections.abc import Mapping

import numpy as np

from bnet._support.files import Fault
from bnet.formats.common.word_lists import to_number
from bnet.formats.dne.nodes import NeticaNode
from bnet.formats.exchange.reshaping import static_names, unchanging, widened, without_past
from bnet.graphs.dag import topological_order
from bnet.model.dynamic import DynamicRecord, longest_lag
from bnet.model.table import Table


def delays_of(node: NeticaNode, count: int) -> list[int]:
    """One for each link, or none at all if no link is delayed."""
    numbers = list(map(to_number, node.section.words("delays")))
    if set(numbers) <= {0}:
        return []
    if len(numbers) != count or not set(numbers) <= {0, 1}:
        message = "must give each link a delay of 0 or 1. Or expand it in time in Netica."
        raise node.fault("delays", message)
    return [int(number == 1) for number in numbers]


def steps_from(
    tables: Mapping[str, Table], nodes: Mapping[str, NeticaNode]
) -> tuple[list[Table], list[Table]]:
    """A node changes only if it has 'persist', a delayed link or such a parent."""
    by_name = {tables[name].name: tables[name] for name in nodes}
    changing = {tables[name].name for name, node in nodes.items() if _lasts_one_step(node)}
    within = {name: [p for p in table.parents if p in by_name] for name, table in by_name.items()}
    first: list[Table] = []
    for name in topological_order(within):
        table = by_name[name]
        assert table.variable
        if longest_lag(table.parents):
            first.append(without_past(table, table.variable))
        elif name not in changing and changing.isdisjoint(table.parents):
            first.append(table)
            by_name[name] = unchanging(table.variable)
            continue
        changing.add(name)
    return first, list(by_name.values())


def _lasts_one_step(node: NeticaNode) -> bool:
    words = node.section.words("persist")
    if not set(map(to_number, words)) <= {1}:
        raise node.fault("persist", "must be one step. Or expand it in time in Netica.")
    return bool(words)


def tables_to_write(record: DynamicRecord) -> tuple[dict[str, Table], set[str]]:
    """The one table of each variable, and the names of those that need 'persist'."""
    if record.lags > 1:
        raise Fault("bnet writes DNE with delays of one step only. Save as .json or .xdsl.")
    static = static_names(record)
    first = record.tables_at(0)
    for name, table in record.step.items():
        if name not in static and not _is_implied(first[name], table):
            raise Fault(
                f"DNE cannot hold the first table of {name!r}. Save as .json, .xdsl or .net."
            )
    tables = {name: first[name] if name in static else record.step[name] for name in first}
    if not any(longest_lag(table.parents) for table in tables.values()):
        raise Fault("DNE shows time by the delays of links, and it has none. Save as .json.")
    return tables, {name for name in first.keys() - static if static >= set(tables[name].parents)}


def _is_implied(first: Table, later: Table) -> bool:
    if later.variable is None:  # it is refused as a Gaussian
        return True
    implied = without_past(later, later.variable)
    if not set(first.parents) <= set(implied.parents):
        return False
    values = widened(first, later.variable, implied.parent_variables).values
    return np.allclose(values, implied.values, rtol=1e-12, atol=0)
