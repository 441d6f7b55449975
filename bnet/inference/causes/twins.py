"""The table of a variable's twin: its value in another world that has the same noise."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet._support.limits import check_table_size
from bnet.errors import InvalidArgument, Option
from bnet.model.cpt import CPT, GateCPT
from bnet.model.cuts import LARGEST
from bnet.model.gaussian import Gaussian
from bnet.model.table import Table
from bnet.model.variable import Variable

NO_NOISE = 1 / LARGEST
"""The least sd that a table can have."""

Twins: TypeAlias = Mapping[str, str]
"""The name of the twin of each variable that has one."""
Coupling: TypeAlias = Callable[[Array, Array, Variable], Array]
"""From a row in each world to P(twin's state | actual state), which are the last two axes."""


def independent(actual: Array, other: Array, variable: Variable) -> Array:
    """Each row of the table has noise of its own, so another row is a fresh draw."""
    return np.repeat(other[..., None, :], len(variable.states), axis=-2)


def monotone(actual: Array, other: Array, variable: Variable) -> Array:
    """One uniform number picks the state in every row, so a case keeps its rank."""
    # With two states, either order gives the same answer.
    positions = variable.positions if len(variable.states) > 2 else np.arange(len(variable.states))
    if positions is None or np.isnan(positions).any():
        raise InvalidArgument(
            Option("noise", "monotone"),
            f" keeps a case's rank, but the states of {variable.name!r} have no order: "
            f"{listing(variable.states)}. Write its CPT with ordered=True, fit it to an ordered "
            "categorical column, or choose ",
            Option("noise", "independent"),
            ".",
        )
    below = np.argsort(positions).argsort()
    is_below = (below[:, None] < below).astype(float)
    starts = (actual @ is_below)[..., :, None]
    offsets = (other @ is_below)[..., None, :] - starts
    ends = np.minimum(actual[..., :, None], offsets + other[..., None, :])
    shared = np.maximum(ends - np.maximum(offsets, 0), 0)
    totals = shared.sum(axis=-1, keepdims=True)
    values = independent(actual, other, variable)  # it stands where the actual state is impossible
    np.divide(shared, totals, out=values, where=totals > 0)
    return values


def discrete_twin(table: Table, twins: Twins, coupling: Coupling) -> CPT:
    """It depends on the parents in both worlds, and on the actual state."""
    variable = table.variable
    assert variable
    parents = _parents_in_both(table, twins)
    size = len(variable.states)
    check_table_size(twins[table.name], [*(len(p.states) for p in parents), size, size, 4])
    actual, other, is_same_row = _rows_in_both(table, twins)
    values = coupling(actual, other, variable)
    values[is_same_row] = np.eye(size)
    return CPT.from_variables(variable.renamed(twins[table.name]), [*parents, variable], values)


def gaussian_twin(table: Table, twins: Twins) -> Gaussian:
    """The actual value shows how many sds the noise was, and the twin has as many."""
    discrete = _parents_in_both(table, twins)
    causes = table.continuous_parents
    check_table_size(twins[table.name], [*(len(p.states) for p in discrete), 8 * len(causes) + 8])
    actual, other, _ = _rows_in_both(table, twins)
    scale = other[..., 1] / actual[..., 1]
    weights = {table.name: scale}
    for place, name in enumerate(causes, 2):
        weights[name] = -scale * actual[..., place]
        twin = twins.get(name, name)
        weights[twin] = weights.get(twin, 0) + other[..., place]
    columns = [other[..., 0] - scale * actual[..., 0], np.full_like(scale, NO_NOISE)]
    values = np.stack([*columns, *weights.values()], axis=-1)
    transforms = {**table.transforms, **table.renamed(twins).transforms}
    return Gaussian.from_variables(
        twins[table.name], discrete, list(weights), values, transforms=transforms
    )


def gate_twins(table: GateCPT, twins: Twins) -> list[Table]:
    """A noisy gate in both worlds, as the highest of what its causes propose.

    The causes without a twin, and the leak, propose the same in both.
    """
    gate, name = table.gate, table.name
    levels = tuple(range(len(gate.levels)))
    causes = list(zip(table.parent_variables, gate.strengths, strict=True))
    fixed = [(cause, rows) for cause, rows in causes if cause.name not in twins]
    rest = Variable(f"{name}\0", levels)
    rest_gate = replace(gate, levels=levels, strengths=tuple([rows for _, rows in fixed]))
    tables: list[Table] = [GateCPT(rest, [cause for cause, _ in fixed], rest_gate)]
    proposals = [rest]
    renaming = {name: twins[name]}
    for cause, rows in causes:
        if cause.name in twins:
            proposal = CPT.from_variables(Variable(f"{name}\0{cause.name}", levels), [cause], rows)
            renaming[proposal.name] = f"{proposal.name}\0"
            tables += [proposal, discrete_twin(proposal, {**twins, **renaming}, monotone)]
            proposals.append(proposal.variable)
    actual = GateCPT(table.variable, proposals, gate.of_proposals(len(proposals)))
    return [*tables, actual, actual.renamed(renaming)]


def _parents_in_both(table: Table, twins: Twins) -> list[Variable]:
    parents = table.parent_variables
    return [*parents, *(p.renamed(twins[p.name]) for p in parents if p.name in twins)]


def _rows_in_both(table: Table, twins: Twins) -> tuple[Array, Array, NDArray[np.bool_]]:
    """For each configuration of the parents in both worlds: the row that each world uses, and
    whether those are one and the same."""
    parents = _parents_in_both(table, twins)
    shape = [len(parent.states) for parent in parents]
    states = dict(zip([parent.name for parent in parents], np.indices(shape), strict=True))
    rows = table.values.reshape(-1, table.values.shape[-1])
    numbers = np.arange(len(rows)).reshape(table.values.shape[:-1])
    actual = numbers[tuple([states[name] for name in table.parent_states])]
    other = numbers[tuple([states[twins.get(name, name)] for name in table.parent_states])]
    return rows[actual], rows[other], np.asarray(actual == other)
