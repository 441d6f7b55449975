"""What every question starts from: a network ready for inference, and checked arguments."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from bnet._support.labels import OneOrMore, as_names, listing
from bnet._support.limits import check_limit
from bnet.errors import InvalidArgument, Option, PythonAdvice
from bnet.graphs.dag import topological_order
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence, Findings, read_evidence
from bnet.inference.flat import Scope
from bnet.inference.interventions import warn_of_undecided
from bnet.inference.questions.plain import PlainQueries
from bnet.model.record import NetworkRecord
from bnet.results.distribution import Distribution
from bnet.results.joint_mixture import JointMixture
from bnet.results.mixture import Mixture

if TYPE_CHECKING:
    from bnet.inference.gaussian.case import Case


class PreparedNetwork:
    """A network's record, with the engine that answers questions about it."""

    def __init__(self, record: NetworkRecord) -> None:
        self.record = record
        tables = (record.tables[name] for name in topological_order(record.parents))
        self.engine = Engine(tables, record.titles, record.provenance.refinements)
        self.plain_queries = PlainQueries(self.engine)

    @cached_property
    def everything(self) -> Scope:
        """All the variables, in the order of their tables."""
        return tuple(map(self.engine.model.index, self.record.tables))

    def targets(self, variables: OneOrMore) -> Scope:
        model = self.engine.model
        if isinstance(variables, str):
            return (model.index(variables),)
        if isinstance(variables, Mapping):
            raise InvalidArgument(
                "Name the variables to ask about, and pass the evidence as ",
                Option("given", ...),
                "{...}.",
            )
        names = as_names(variables, "variables")
        targets = tuple(map(model.index, names))
        if not targets or len(set(targets)) < len(targets):
            raise InvalidArgument(f"Name one variable or more, each once, not [{listing(names)}].")
        return targets

    def split_by_kind(self, targets: Scope) -> tuple[Scope, Scope]:
        """The discrete targets, and the continuous ones."""
        gaussians = self.engine.model.gaussians
        if not gaussians:
            return targets, ()
        discrete = tuple([variable for variable in targets if variable not in gaussians])
        return discrete, tuple([variable for variable in targets if variable in gaussians])

    def ask(
        self,
        targets: Scope,
        given: Findings | None,
        do: Findings | None,
        likelihood: Findings | None,
        memory_limit: float,
    ) -> Question:
        check_limit(memory_limit)
        evidence = read_evidence(self.engine.model, given, do, likelihood)
        if evidence.forced and self.record.provenance.undecided_edges:
            warn_of_undecided(self.record, targets, evidence)
        return Question(self, targets, evidence, memory_limit)


class Question(NamedTuple):
    network: PreparedNetwork
    targets: Scope
    evidence: Evidence
    memory_limit: float

    def given(self, evidence: Evidence) -> Question:
        return self._replace(evidence=evidence)

    def gaussian_case(self, drawing: bool = False) -> Case:
        from bnet.inference.gaussian.case import Case

        return Case(self.network.engine, self.evidence, self.memory_limit, drawing)

    def mixtures(self, targets: Scope) -> dict[int, Mixture]:
        from bnet.inference.gaussian.mixtures import mixtures

        return mixtures(self.gaussian_case(), targets)

    def discrete_evidence(self) -> Evidence:
        """For discrete targets, to which measurements are just more tables."""
        return self.gaussian_case().evidence if self.evidence.measured else self.evidence

    def belief(self) -> Distribution | Mixture | JointMixture:
        """The exact distribution of the targets, which are all of one kind."""
        targets = self.targets
        if targets[0] in self.evidence.model.gaussians:
            from bnet.inference.gaussian.mixtures import joint_mixture

            if len(targets) > 1:
                return joint_mixture(self.gaussian_case(), targets)
            return self.mixtures(targets)[targets[0]]
        evidence = self.discrete_evidence()
        table = self.network.engine.posterior(targets, evidence, self.memory_limit)
        return Distribution([evidence.model.variables[variable] for variable in targets], table)

    def log_evidence(self) -> float:
        """The natural log of the evidence's probability or density, which must be above 0."""
        logs = self.gaussian_case().log_total()
        if logs == -inf:
            raise self.network.engine.impossible(self.evidence)
        return logs

    def findings(self) -> Scope:
        """The variables that were observed, weighted or measured, rather than set."""
        evidence = self.evidence
        measured = [variable for variable in evidence.measured if variable not in evidence.forced]
        return tuple(sorted({*evidence.sources(), *measured}))

    def require_one_kind(self) -> None:
        discrete, continuous = self.network.split_by_kind(self.targets)
        if discrete and continuous:
            first, second = self.evidence.model.names([discrete[0], continuous[0]])
            raise InvalidArgument(
                f"A joint is of one kind, but {first!r} is discrete and {second!r} continuous. "
                f"Ask about {first!r}, and then about {second!r} given each of its states; ",
                PythonAdvice("marginals", "or call marginals"),
                ".",
            )

    def require_discrete(self, call: str) -> None:
        if continuous := self.network.split_by_kind(self.targets)[1]:
            raise InvalidArgument(
                f"{call} does not cover a continuous target such as "
                f"{listing(self.evidence.model.names(continuous))}. Give it cuts."
            )
