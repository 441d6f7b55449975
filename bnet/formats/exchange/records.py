"""The kinds of record that a file can hold, seen alike."""

from collections.abc import Mapping
from typing import TypeAlias

from bnet.model.decisions.record import DecisionRecord, Node
from bnet.model.dynamic import DynamicRecord
from bnet.model.record import Extra, NetworkRecord

Record: TypeAlias = NetworkRecord | DecisionRecord | DynamicRecord


def nodes_of(record: Record) -> Mapping[str, Node]:
    """Those of a network over time are the tables of its later steps."""
    if isinstance(record, DecisionRecord):
        return record.nodes
    return record.step if isinstance(record, DynamicRecord) else record.tables


def facts_of(record: Record) -> NetworkRecord | DynamicRecord:
    """The record that has its ``info``, ``provenance`` and ``extras``."""
    return record.network if isinstance(record, DecisionRecord) else record


def extras_of(record: NetworkRecord) -> list[Extra]:
    """Those of the whole network, and those of its variables."""
    return [*record.extras, *(extra for info in record.info.values() for extra in info.extras)]
