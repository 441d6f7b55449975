"""Digests of what kept text describes, which tell at a save whether it still holds.

A node is known here by its origin, the id that it had in the file, so renaming changes no digest.
"""

from collections.abc import Mapping
from functools import lru_cache

from bnet._support.labels import State
from bnet.model.cpt import GateCPT
from bnet.model.cuts import Cuts
from bnet.model.decisions.decision import Decision
from bnet.model.decisions.record import Node
from bnet.model.decisions.utility import Utility
from bnet.model.dynamic import split_lag
from bnet.model.record import Extra, VariableInfo


class Digests:
    def __init__(
        self,
        nodes: Mapping[str, Node],
        info: Mapping[str, VariableInfo],
        origins: Mapping[str, str],
    ) -> None:
        self._nodes = nodes
        self._info = info
        self._origins = origins
        self._known: dict[tuple[str, str], str] = {}

    def basis(self, name: str, scope: str) -> str:
        if not scope:
            return ""
        name = "" if scope == "network" else name
        if (name, scope) not in self._known:
            self._known[name, scope] = f"{scope}:{self._digest(name, scope)}"
        return self._known[name, scope]

    def holds(self, name: str, extra: Extra) -> bool:
        return extra.basis == self.basis(name, extra.basis.partition(":")[0])

    def _digest(self, name: str, scope: str) -> str:
        if scope == "network":
            return _digest(sorted(self.basis(each, "table") for each in self._nodes))
        node = self._nodes[name]
        info = self._info[name]
        states = ""
        if not isinstance(node, Utility) and (variable := node.variable):
            type_name = type(variable.states[0]).__name__
            states = _digest_of_states(type_name, variable.states, variable.cuts)
        if scope == "states":  # which mean something else once they are options
            return f"{states} options" if isinstance(node, Decision) else states
        if scope == "titles":
            return _digest((name, info.title, info.description))
        if scope == "state titles":
            return _digest((states, sorted(info.state_titles.items())))
        members = [(name, 0), *[(p, 0) if p in self._nodes else split_lag(p) for p in node.parents]]
        family = [(self._origins.get(member), lag) for member, lag in members]
        if scope == "layout":
            points = [self._info[member].position for member, _ in members]
            return _digest((family, [point and list(map(float, point)) for point in points]))
        rows = family, [self.basis(member, "states") for member, _ in members]
        if scope == "rows" or isinstance(node, Decision):
            return _digest(rows)
        if isinstance(node, GateCPT):
            gate = node.gate
            numbers = [part.tolist() for part in (*gate.strengths, gate.leak)]
            return _digest((rows, gate.levels, gate.k, numbers))
        return _digest(rows, (node.values + 0.0).astype("<f8").tobytes())  # adding 0 removes -0.0


@lru_cache(maxsize=256)  # many nodes have the same states
def _digest_of_states(type_name: str, states: tuple[State, ...], cuts: Cuts | None) -> str:
    return _digest((type_name, states, cuts))


def _digest(facts: object, numbers: bytes = b"") -> str:
    from hashlib import blake2b  # most files need no digest, and OpenSSL is slow to load

    return blake2b(ascii(facts).encode() + numbers, digest_size=8).hexdigest()
