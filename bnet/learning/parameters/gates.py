"""Fit a network that has wide or logical gates, without their full tables.

Each cause of a noisy gate, and its leak, gets a hidden variable: the level that it proposes, whose
table holds its strengths. A chain of fixed tables then takes the highest proposal, or counts the
parents of a k-of-n gate. EM fits the strengths along with all other tables.

EM's counts of the proposals would overstate what the rows tell, so a fitted gate keeps Fisher's
information for ``update`` and for intervals.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf, prod
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet.dataset.cases import Cases
from bnet.dataset.options import Missing
from bnet.errors import DataError, InvalidArgument, Option
from bnet.inference.chains import Chain, linear_places
from bnet.learning.statistics.discrete import DiscreteStatistics, probabilities
from bnet.learning.statistics.sufficient import Statistics
from bnet.model.cpt import GateCPT
from bnet.model.gates import Gate
from bnet.model.record import NetworkRecord
from bnet.model.table import Table
from bnet.model.tally import Tally
from bnet.model.variable import Variable

MOST_FULL_ROWS = 1024
"""A noisy gate of up to this many rows is fitted in full, so that data can show it to be wrong."""

_LEAST_PRIOR = 1e-9  # so that the strength of a cause that no row has is still decided
_BLOCK_CELLS = 2**20
_AS_FULL_TABLE = "To fit full tables instead, give only the network's edges as the structure."


class GatePrior(NamedTuple):
    """What is known of a noisy gate before the rows are read."""

    counts: Array
    """Shaped like the gate's rows."""
    information: Array


class OpenGates:
    """The gates of a network, as families that EM can fit."""

    def __init__(
        self, tables: Mapping[str, Table], prior_of: Callable[[GateCPT], GatePrior]
    ) -> None:
        self._names = list(tables)
        self.gates = {
            name: table
            for name, table in tables.items()
            if isinstance(table, GateCPT) and _stays_a_gate(table)
        }
        self._priors = {
            name: prior_of(table) for name, table in self.gates.items() if not _is_rule(table)
        }
        numbers = {name: number for number, name in enumerate(sorted(tables) if self.gates else ())}
        places = linear_places(
            tuple([numbers[member] for member in (*tables[name].parents, name)]) for name in numbers
        )
        self._families = {
            family.variable.name: family
            for name, table in self.gates.items()
            for family in _families(
                table, self._priors.get(name), [places[numbers[cause]] for cause in table.parents]
            )
        }
        self.hidden = {
            name: family.variable
            for name, family in self._families.items()
            if name not in self.gates
        }

    def added_to(self, before: Statistics) -> Statistics:
        impossible = {
            name: np.asarray(family.tally.prior) == 0 for name, family in self._families.items()
        }
        hidden = before.hidden.union(self.hidden)
        return Statistics({**before.families, **self._families}, hidden, impossible)

    def check(self, cases: Cases, missing: Missing) -> None:
        for name, gate in self.gates.items():
            if missing == "available":
                raise InvalidArgument(
                    f"The gate {name!r} is fitted by EM. Leave out ",
                    Option("missing", "available"),
                    f". {_AS_FULL_TABLE}",
                )
            for member in (*gate.parent_variables, gate.variable):
                if cases.variables.get(member.name) != member:
                    raise InvalidArgument(
                        f"The gate {name!r} needs {member.name!r} to keep its states, "
                        f"{listing(member.states)}. {_AS_FULL_TABLE}"
                    )

    def closed(self, fitted: NetworkRecord, cases: Cases) -> NetworkRecord:
        """The fitted network with its gates in place of their families."""
        if not self.gates:
            return fitted
        trace = fitted.provenance.em_trace
        if trace and trace.log_likelihood[-1] == -inf:
            raise DataError(
                f"Some rows are impossible under the gates {listing(self.gates)}. The network's "
                f"log_likelihood of such a row is -inf. {_AS_FULL_TABLE}"
            )
        tables = {name: fitted.tables[name] for name in self._names}
        for name, old in self.gates.items():
            gate, information = old.gate, None
            if prior := self._priors.get(name):
                gate, information = _fitted_gate(old, prior, fitted.tables, cases)
            variable = fitted.tables[name].variable or old.variable
            tables[name] = GateCPT(variable, old.parent_variables, gate, information)
        return NetworkRecord.of(tables.values(), fitted.info, fitted.provenance)


def new_prior(alpha: float | None, prior_weight: float | None, table: GateCPT) -> GatePrior:
    """By default, each row of strengths has a prior of one case."""
    rows = table.gate.rows
    counts = np.full(rows.shape, 1 / rows.shape[1] if alpha is None else alpha)
    if prior_weight is not None:
        counts = prior_weight * rows
    return GatePrior(counts, np.array([np.diag(counts.sum(axis=1))] * (rows.shape[1] - 1)))


def remembered_prior(table: GateCPT) -> GatePrior:
    """Each row of a fitted gate is worth as many cases as its information says."""
    assert table.information is not None
    cases = table.information.diagonal(axis1=1, axis2=2).mean(axis=0)
    return GatePrior(cases[:, None] * table.gate.rows, table.information)


def takes_more_rows(table: Table) -> bool:
    """Whether it is a gate that was fitted, or a rule, which needs no fitting."""
    return isinstance(table, GateCPT) and (table.information is not None or _is_rule(table))


def _is_rule(table: GateCPT) -> bool:
    return table.gate.kind == "k_of_n"


def _stays_a_gate(table: GateCPT) -> bool:
    is_wide = prod(map(len, table.parent_states.values())) > MOST_FULL_ROWS
    return is_wide or takes_more_rows(table)


def _families(
    table: GateCPT, prior: GatePrior | None, places: list[int]
) -> Iterator[DiscreteStatistics]:
    """Its proposals, if it is noisy, and its chain, which takes the causes by their ``places``."""
    gate = table.gate
    variables = list(table.parent_variables)
    if prior:
        is_learned = np.append(True, gate.rows[1:, 1:].any(axis=1))  # the leak always is
        counts = np.where(is_learned[:, None], np.maximum(prior.counts, _LEAST_PRIOR), gate.rows)
        variables = [_proposal(table, cause) for cause in _causes(table)]
        for cause, proposal, rows in zip(
            _causes(table), variables, gate.split(counts), strict=True
        ):
            yield _uncounted([cause, proposal] if cause else [proposal], rows)
        gate = gate.of_proposals(len(variables))
        places = [-1, *places]
    variables.append(table.variable)
    chain = Chain(gate, tuple(range(len(variables))), dict(enumerate(places)), len(variables))
    for link, (scope, values) in enumerate(chain.tables(table.name)):
        if scope[-1] == len(variables):
            variables.append(Variable(f"{table.name}\0link {link}", range(values.shape[-1])))
        yield _uncounted([variables[member] for member in scope], values)


def _uncounted(variables: Sequence[Variable], prior: Array) -> DiscreteStatistics:
    tally = Tally(np.zeros(prior.shape), prior, fixed_states=True)
    return DiscreteStatistics(tuple(variables), tally)


def _causes(table: GateCPT) -> list[Variable | None]:
    """None stands for the leak."""
    return [None, *table.parent_variables]


def _proposal(table: GateCPT, cause: Variable | None) -> Variable:
    source = f"from {cause.name}" if cause else "leak"
    return Variable(f"{table.name}\0{source}", range(len(table.states)))  # no column's name


def _fitted_gate(
    old: GateCPT, prior: GatePrior, fitted: Mapping[str, Table], cases: Cases
) -> tuple[Gate, Array]:
    """With its information."""
    leak, *proposals = [fitted[_proposal(old, cause).name] for cause in _causes(old)]
    gate = replace(old.gate, strengths=tuple([one.values for one in proposals]), leak=leak.values)
    shares = list(map(_shares, proposals))
    found = cases.counted_for(old.name).total(partial(_information, old, gate, shares))
    return gate, prior.information + found


def _shares(proposal: Table) -> Array:
    """Of the states of its cause."""
    assert isinstance(proposal.tally, Tally)
    return probabilities(proposal.tally.counts.sum(axis=1), 0)


def _information(table: GateCPT, gate: Gate, shares: Sequence[Array], partition: Cases) -> Array:
    """What the rows tell of the gate's hazards. A missing cause is in each state by its share."""
    hazards = np.minimum(gate.hazards, 1 - _LEAST_PRIOR)
    rates = -np.log1p(-hazards)
    indicators = {
        name: np.vstack([np.eye(len(of_states)), of_states])
        for name, of_states in zip(table.parents, shares, strict=True)
    }
    levels = np.append(np.argsort(gate.levels), len(gate.levels))  # the last is for a gap
    size = hazards.shape[1]
    information = np.zeros((len(hazards), size, size))
    for block in partition.only([*table.parents, table.name]).blocks(_BLOCK_CELLS // size + 1):
        states = [rows[block.columns[name]] for name, rows in indicators.items()]
        design = np.column_stack([np.ones(block.rows), *states])
        weights = 1 if block.weights is None else block.weights
        found = levels[block.columns[table.name]]
        for level, matrix in enumerate(information, start=1):
            with np.errstate(over="ignore"):
                odds_against = 1 / np.expm1(design @ rates[level - 1])
            matrix += design.T * (weights * odds_against * (found <= level)) @ design
    scales = np.sqrt(np.expm1(rates))
    return np.asarray(information * scales[:, :, None] * scales[:, None, :])
