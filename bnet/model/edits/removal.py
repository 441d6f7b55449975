"""Take variables out of a network, and leave every answer about the others as it was."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import OneOrMore, listing
from bnet._support.limits import check_table_size
from bnet.errors import InvalidStructure
from bnet.graphs.dag import topological_order
from bnet.model.cpt import CPT, GateCPT
from bnet.model.gates import highest_of
from bnet.model.gaussian import Gaussian
from bnet.model.record import NetworkRecord
from bnet.model.table import Table
from bnet.model.variable import Variable


def remove(record: NetworkRecord, names: OneOrMore) -> NetworkRecord:
    """Children go first, so that a parent's other children are all that is left to consider."""
    unwanted = record.names.resolve_all(names, "name")
    for name in reversed(topological_order(record.parents)):
        if name in unwanted:
            record = _without(record, record.tables[name])
    return record


def _without(record: NetworkRecord, gone: Table) -> NetworkRecord:
    tables = {name: table for name, table in record.tables.items() if table is not gone}
    children = [table for table in tables.values() if gone.name in table.parents]
    if children:
        _check_removable(gone, children)
    tables |= {child.name: _summed_into(child, gone) for child in children}
    edited = record.with_only(tables.values())
    # Summing a variable out leaves the others related as they were.
    edited = replace(edited, provenance=record.provenance.after_edit(edited.parents, tables))
    if not (undecided := record.provenance.undecided_edges):
        return edited
    shortcuts = {
        (parent, child.name)
        for parent in gone.parents
        for child in children
        if (parent, gone.name) in undecided or (gone.name, child.name) in undecided
    }
    edges = tuple(sorted(shortcuts.union(edited.provenance.undecided_edges or ())))
    return replace(edited, provenance=replace(edited.provenance, undecided_edges=edges))


def _check_removable(gone: Table, children: Sequence[Table]) -> None:
    """A variable that only follows its parents adds no chance of its own, so it can always go.

    Edges among the children could stand in for a common cause, but would make ``do`` wrong.
    """
    if len(children) == 1 and children[0].kind == gone.kind:
        return
    if isinstance(gone, GateCPT):
        certainties = [*gone.gate.strengths, gone.gate.leak]
    else:
        certainties = [gone.values]
    if gone.variable and all(np.isin(numbers, (0, 1)).all() for numbers in certainties):
        return
    names = listing(child.name for child in children)
    if len(children) > 1:
        reason = f"it is the common cause of {names}, which would no longer go together as they do"
    else:
        reason = f"its child {names} would be a mixture, which no Gaussian table can hold"
    raise InvalidStructure(
        f"Cannot remove {gone.name!r}: {reason}. Keep it, or first replace their "
        f"tables with ones that do not have {gone.name!r} as a parent."
    )


def _summed_into(child: Table, gone: Table) -> Table:
    """The child's table given its other parents, and the parents of the variable that goes."""
    others = [parent for parent in child.parent_variables if parent.name != gone.name]
    if isinstance(child, GateCPT) and child.gate.k == 1 and others and not gone.parents:
        return _leaking(child, gone, others)
    parents = list(dict.fromkeys([*others, *gone.parent_variables]))
    width = len(child.states) or len(child.parents) + len(gone.parents) + 2
    check_table_size(child.name, [*(len(parent.states) for parent in parents), width])
    if gone.variable is None:
        return _substituted(child, gone, parents)
    rows = _over(child, [*parents, gone.variable])
    values = (_over(gone, parents)[..., None, :] @ rows)[..., 0, :]
    if child.variable:
        return CPT.from_variables(child.variable, parents, values)
    continuous = child.continuous_parents
    return Gaussian.from_variables(child.name, parents, continuous, values, None, child.transforms)


def _leaking(child: GateCPT, gone: Table, others: Sequence[Variable]) -> GateCPT:
    """A cause that the network leaves out is what a gate's leak stands for."""
    gate = child.gate
    strengths = list(gate.strengths)
    proposal = gone.values @ strengths.pop(child.parents.index(gone.name))
    kind = "noisy_or" if gate.kind == "k_of_n" else gate.kind
    leak = highest_of(gate.leak, proposal)
    gate = replace(gate, kind=kind, strengths=tuple(strengths), leak=leak)
    return GateCPT(child.variable, others, gate)


def _substituted(child: Table, gone: Table, discrete: Sequence[Variable]) -> Gaussian:
    """The regression of a Gaussian, with that of its parent written in place of the parent."""
    intercept, sd, *slopes = np.moveaxis(_over(child, discrete), -1, 0)
    weights = dict(zip(child.continuous_parents, slopes, strict=True))
    factor = weights.pop(gone.name)
    shift, noise, *inherited = factor * np.moveaxis(_over(gone, discrete), -1, 0)
    for parent, weight in zip(gone.continuous_parents, inherited, strict=True):
        weights[parent] = weights.get(parent, 0) + weight
    values = np.stack([intercept + shift, np.hypot(sd, noise), *weights.values()], axis=-1)
    transforms = {**gone.transforms, **child.transforms}
    return Gaussian.from_variables(child.name, discrete, list(weights), values, None, transforms)


def _over(table: Table, parents: Sequence[Variable]) -> Array:
    """A view of the table's rows with an axis for each of these, which include its own parents."""
    axes = [parents.index(parent) for parent in table.parent_variables]
    extra = len(parents) - len(axes)
    values = table.values.reshape(*table.values.shape[:-1], *[1] * extra, -1)
    values = np.moveaxis(values, range(len(axes)), axes)
    return np.broadcast_to(values, [*(len(parent.states) for parent in parents), values.shape[-1]])
