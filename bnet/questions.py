"""The questions that a network answers. Each checks its arguments and calls on inference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf, ldexp, log
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from bnet.errors import InvalidArgument
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence, Findings, by_symbol, read_evidence, single_states
from bnet.inference.explanation import most_probable
from bnet.inference.interventions import warn_of_undecided
from bnet.inference.marginals import marginals
from bnet.labels import Names, OneOrMore, as_names, check_choice, listing
from bnet.limits import DEFAULT_MEMORY_LIMIT, check_count, check_limit
from bnet.model.answers import Estimate, Explanation
from bnet.model.cpt import CPT
from bnet.model.distribution import Distribution, Marginals
from bnet.model.rows import Array

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from bnet.inference.frames import FrameQuestions
    from bnet.inference.report import Plan

Method: TypeAlias = Literal["exact", "sampling"]
Seed: TypeAlias = "int | np.random.Generator | None"

DEFAULT_SAMPLES = 100_000


class Questions:
    """The base of ``BayesianNetwork`` that holds its questions."""

    _tables: dict[str, CPT]
    _names: Names
    _engine: Engine

    @cached_property
    def undecided_edges(self) -> tuple[tuple[str, str], ...] | None:
        """The edges whose direction the data did not decide, or None if no search found them."""
        marks = {t.name: t.tally.undecided for t in self._tables.values() if t.tally}
        if all(own is None for own in marks.values()):
            return None
        return tuple(sorted((parent, name) for name, own in marks.items() for parent in own or ()))

    def query(
        self,
        variables: OneOrMore,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        method: Method = "exact",
        samples: int | None = None,
        seed: Seed = 0,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Distribution:
        """The distribution of one variable, or the joint of several, given the evidence.

        It is exact unless ``method="sampling"``, which gives an ``Estimate`` from that many
        ``samples`` by likelihood weighting.
        """
        targets = self._targets(variables)
        evidence = self._evidence(targets, given, do, likelihood, memory_limit)
        if method != "exact" or samples is not None:
            return self._estimates([targets], evidence, method, samples, seed, memory_limit)[0]
        table = self._engine.posterior(targets, evidence, memory_limit)
        return Distribution([evidence.model.variables[symbol] for symbol in targets], table)

    def marginals(
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        method: Method = "exact",
        samples: int | None = None,
        seed: Seed = 0,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Marginals:
        """The distribution of each variable by itself; by default, of all of them."""
        targets = self._all_symbols if variables is None else self._targets(variables)
        evidence = self._evidence(targets, given, do, likelihood, memory_limit)
        variable_of = evidence.model.variables
        beliefs: Sequence[Distribution]
        if method != "exact" or samples is not None:
            beliefs = self._estimates(targets, evidence, method, samples, seed, memory_limit)
        else:
            tables = marginals(self._engine, targets, evidence, memory_limit)
            beliefs = [Distribution((variable_of[symbol],), tables[symbol]) for symbol in targets]
        return Marginals(dict(zip(evidence.model.names(targets), beliefs, strict=True)))

    def probability(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """P(event | evidence), where the event is written like ``given``."""
        return min(ldexp(*self._probability(event, given, do, likelihood, memory_limit)), 1.0)

    def log_probability(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """The natural log of ``probability``, right even where that is too small for a float."""
        mantissa, exponent = self._probability(event, given, do, likelihood, memory_limit)
        return min(log(mantissa) + exponent * log(2), 0.0) if mantissa else -inf

    @overload
    def most_probable(
        self,
        variables: OneOrMore | None = ...,
        given: Findings | None = ...,
        *,
        top: int,
        **options: Any,
    ) -> list[Explanation]: ...

    @overload
    def most_probable(
        self,
        variables: OneOrMore | None = ...,
        given: Findings | None = ...,
        *,
        top: None = ...,
        **options: Any,
    ) -> Explanation: ...

    def most_probable(  # type: ignore[misc]  # the overloads pass on the other options
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        top: int | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Explanation | list[Explanation]:
        """The jointly most probable states of all unobserved variables, given the evidence.

        With ``variables``, of those alone, and the rest are summed out. ``top=k`` gives a list of
        the k best assignments, or of as many as are possible.
        """
        count = 1 if top is None else check_count("top", top, least=1)
        targets = self._all_symbols if variables is None else self._targets(variables)
        evidence = self._evidence(targets, given, do, likelihood, memory_limit)
        if variables is None:
            settled = single_states(evidence.model, given) | single_states(evidence.model, do)
            targets = "".join([symbol for symbol in targets if symbol not in settled])
        asked = [(symbol, evidence.model.variables[symbol]) for symbol in targets]
        found = [
            Explanation({v.name: v.states[states[s]] for s, v in asked}, min(bits * log(2), 0.0))
            for states, bits in most_probable(self._engine, targets, evidence, count, memory_limit)
        ]
        return found[0] if top is None else found

    def sample(
        self,
        n: int,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        seed: Seed = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> pd.DataFrame:
        """A categorical frame of ``n`` independent, unweighted rows, exact under any evidence."""
        from bnet.data.output import categorical_frame
        from bnet.inference.draws import seed_sequence
        from bnet.inference.sampling import sample

        n = check_count("n", n, least=0)
        evidence = self._evidence(self._all_symbols, given, do, likelihood, memory_limit)
        codes = sample(self._engine, n, evidence, seed_sequence(seed), memory_limit)
        pairs = zip(self._tables.values(), self._all_symbols, strict=True)
        return categorical_frame({t.name: (t.states, codes[symbol]) for t, symbol in pairs})

    def query_rows(
        self,
        name: str,
        frame: Any,
        *,
        unknown: Literal["error", "missing"] = "error",
        impossible: Literal["error", "nan"] = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Any:
        """P(name | row) for each row, as a frame of the same kind with one column per state.

        Missing cells are summed out, and the variable's own column is not evidence.
        """
        target = self._engine.model.symbol(name)
        return self._rows(frame, unknown, impossible, memory_limit).posteriors(target)

    def log_likelihood(
        self,
        frame: Any,
        *,
        unknown: Literal["error", "missing"] = "error",
        impossible: Literal["error", "nan"] = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Array:
        """The natural log of each row's probability, with its missing cells summed out."""
        return self._rows(frame, unknown, impossible, memory_limit).log_likelihoods()

    def impute(
        self,
        frame: Any,
        *,
        unknown: Literal["error", "missing"] = "error",
        impossible: Literal["error", "nan"] = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Any:
        """A copy of the frame with each row's gaps set to their jointly most probable states."""
        return self._rows(frame, unknown, impossible, memory_limit).imputed()

    def plan(
        self,
        variables: OneOrMore,
        given: OneOrMore | None = None,
        *,
        do: OneOrMore | None = None,
        likelihood: OneOrMore | None = None,
    ) -> Plan:
        """The order and cost of a query, without running it. The evidence needs only its names."""
        from bnet.inference.report import describe

        def findings(names: OneOrMore | None, argument: str) -> Findings:
            if isinstance(names, Mapping):
                return names
            tables = [self._tables[name] for name in sorted(self._resolve(names, argument))]
            if argument == "likelihood":
                return {
                    table.name: dict.fromkeys(table.states, 1) | {table.states[0]: 2}
                    for table in tables
                }
            return {table.name: table.states[0] for table in tables}

        arguments = findings(given, "given"), findings(do, "do"), findings(likelihood, "likelihood")
        evidence = read_evidence(self._engine.model, *arguments)
        return describe(self._engine, self._targets(variables), evidence)

    @cached_property
    def _all_symbols(self) -> str:
        return "".join(map(self._engine.model.symbol, self._tables))

    def _evidence(
        self,
        targets: str,
        given: Findings | None,
        do: Findings | None,
        likelihood: Findings | None,
        memory_limit: float,
    ) -> Evidence:
        check_limit(memory_limit)
        evidence = read_evidence(self._engine.model, given, do, likelihood)
        if evidence.forced and self.undecided_edges:
            warn_of_undecided(targets, evidence, self.undecided_edges)
        return evidence

    def _estimates(
        self,
        groups: Sequence[str],
        evidence: Evidence,
        method: str,
        samples: int | None,
        seed: Seed,
        memory_limit: float,
    ) -> list[Estimate]:
        from bnet.inference.draws import seed_sequence
        from bnet.inference.weighting import estimate

        check_choice("method", method, ["exact", "sampling"])
        if method == "exact":
            raise InvalidArgument('An exact answer draws no samples. Add method="sampling".')
        count = DEFAULT_SAMPLES if samples is None else check_count("samples", samples, least=1)
        found = estimate(self._engine, groups, evidence, count, seed_sequence(seed), memory_limit)
        return [
            Estimate([evidence.model.variables[symbol] for symbol in group], *answer)
            for group, answer in zip(groups, found, strict=True)
        ]

    def _rows(self, frame: Any, unknown: str, impossible: str, limit: float) -> FrameQuestions:
        from bnet.inference.frames import FrameQuestions

        return FrameQuestions(self._engine, frame, unknown, impossible, limit)

    def _probability(
        self,
        event: Findings,
        given: Findings | None,
        do: Findings | None,
        likelihood: Findings | None,
        memory_limit: float,
    ) -> tuple[float, int]:
        findings = by_symbol(self._engine.model, event, "event")
        evidence = self._evidence("".join(findings), given, do, likelihood, memory_limit)
        return self._engine.probability(findings, evidence, memory_limit)

    def _resolve(self, names: OneOrMore | None, argument: str) -> set[str]:
        return set(map(self._names.resolve, () if names is None else as_names(names, argument)))

    def _targets(self, variables: OneOrMore) -> str:
        if isinstance(variables, str):
            return self._engine.model.symbol(variables)
        if isinstance(variables, Mapping):
            raise InvalidArgument(
                "Name the variables to ask about, and pass the evidence as given={...}."
            )
        names = as_names(variables, "variables")
        targets = "".join(map(self._engine.model.symbol, names))
        if not targets or len(set(targets)) < len(targets):
            raise InvalidArgument(f"Name one variable or more, each once, not [{listing(names)}].")
        return targets
