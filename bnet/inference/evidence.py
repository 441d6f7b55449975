"""The ``given``, ``do`` and ``likelihood`` of a question, checked and turned into positions."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping
from math import inf, isfinite
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import as_subject, listing
from bnet.errors import ImpossibleEvidence, InvalidArgument, Option, PythonAdvice, WrongType
from bnet.inference.execution.executor import Inputs
from bnet.inference.flat import Scope
from bnet.inference.model import Model
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.pattern import Pattern
from bnet.model.cuts import LARGEST, Range, as_number
from bnet.model.measurements.summary import IntervalSummary
from bnet.model.variable import Variable

Findings: TypeAlias = Mapping[str, Any]

_WIDEST_RATIO = 1e300


def is_several(value: object) -> bool:
    if type(value) is str:
        return False
    return isinstance(value, Range) or (
        isinstance(value, Collection)
        and not isinstance(value, str | bytes | Mapping)
        and getattr(value, "ndim", 1) > 0
    )


class Density(NamedTuple):
    """What measurements say of some discrete variables. A plan may never need its numbers."""

    scope: Scope
    logs: Callable[[], Array]
    """In base 2, with an axis for each variable in the scope, and at most 0."""


class Evidence:
    """What is known, by variable.

    A variable is either ``observed`` in one state or has ``weights`` of at most 1 on its states.
    A Gaussian may be ``measured``, as a number or a range, and may stand for one of the
    ``densities``. Those in ``forced`` were set by ``do``: they are observed or measured, and
    their tables play no part. ``numbers`` are as they were given, for the variables that know them
    only by an interval or a score. A cut variable that they refine has weights, and ``summaries``
    of what its intervals then hold. Evidence that ``absences.py`` rewrote keeps its form
    ``as_given``, for messages.
    """

    def __init__(self, model: Model, observed: dict[int, int]) -> None:
        self.model = model
        self.observed = observed | model.constants if model.constants else observed
        self.weights: dict[int, Array] = {}
        self.measured: dict[int, float | Range] = {}
        self.numbers: dict[int, float] = {}
        self.summaries: dict[int, IntervalSummary] = {}
        self.densities: dict[int, Density] = {}
        self.forced: Scope = ()
        self.as_given: Evidence | None = None

    def without(self, variables: Container[int]) -> "Evidence":
        """A copy, less the findings on these variables."""
        other = Evidence(self.model, {v: s for v, s in self.observed.items() if v not in variables})
        other.weights = {v: weights for v, weights in self.weights.items() if v not in variables}
        other.measured = {v: found for v, found in self.measured.items() if v not in variables}
        other.numbers = {v: found for v, found in self.numbers.items() if v not in variables}
        other.summaries = {v: found for v, found in self.summaries.items() if v not in variables}
        other.densities = {v: found for v, found in self.densities.items() if v not in variables}
        other.forced = self.forced
        other.as_given = self.as_given
        return other

    def restrict(self, findings: Mapping[int, Any]) -> int | None:
        """Add states or sets of states. Return a variable left with no state, if there is one."""
        emptied = None
        for index, value in findings.items():
            variable = self.model.variables.get(index)
            if variable is None:
                possible = self._measure(index, value)
            elif is_several(value) or index in self.weights:
                possible = self.weigh(index, indicator(variable, value))
            else:
                state = variable.index(value)
                possible = self.observed.setdefault(index, state) == state
            if variable and variable.summary and isfinite(number := as_number(value)):
                self.numbers[index] = number
            if not possible:
                emptied = index
        return emptied

    def _measure(self, gaussian: int, value: object) -> bool:
        """Narrow a Gaussian to a number or a range. Return whether any value is left."""
        new = value if isinstance(value, Range) else as_number(value)
        if not (isinstance(new, Range) or abs(new) <= LARGEST):
            (name,) = self.model.names([gaussian])
            raise InvalidArgument(
                f"{name!r} is continuous, so it takes a finite number or ",
                PythonAdvice("range", "bnet.between(low, high)"),
                f", not {value!r}. If it is unknown, leave it out.",
            )
        if transform := self.model.transforms.get(gaussian):
            if not isinstance(new, Range):
                self.numbers[gaussian] = new
                new = transform.scores(new).item()
            elif (new := transform.score_range(new)).low == new.high:
                return False
        old = self.measured.setdefault(gaussian, new)
        if isinstance(old, Range) and isinstance(new, Range):
            self.measured[gaussian] = both = Range(max(old.low, new.low), min(old.high, new.high))
            return both.low < both.high
        if isinstance(old, Range):
            self.measured[gaussian] = new
            return new in old
        return old in new if isinstance(new, Range) else old == new

    def weigh(self, variable: int, weights: Array) -> bool:
        """Multiply in weights on a variable's states. Return whether any state is left."""
        if variable in self.observed:
            return bool(weights[self.observed[variable]])
        weights = weights * self.weights.get(variable, 1.0)
        if weights.min() < 1:  # otherwise they say nothing
            self.weights[variable] = weights
        return bool(weights.any())

    def unobserved(self, variables: Iterable[int]) -> Scope:
        observed = self.observed
        return tuple([variable for variable in variables if variable not in observed])

    def sources(self) -> Scope:
        """The variables whose tables the evidence bears on."""
        variables = [*self.observed, *self.weights, *self.densities]
        if self.forced or self.model.constants:
            variables = list(set(variables).difference(self.forced, self.model.constants))
        variables.sort()
        return tuple(variables)

    def doubtful(self, sources: Iterable[int]) -> Scope:
        """Those of ``sources`` whose finding some configuration of their parents rules out."""
        doubtful = []
        for variable in self.model.with_zeros(sources):
            states = self.model.doubtful(variable)
            if variable in self.observed:
                is_doubtful = states[self.observed[variable]]
            else:
                is_doubtful = states[self.weights[variable] > 0].all()
            if is_doubtful:
                doubtful.append(variable)
        return tuple(doubtful)

    def pattern(self, goal: int, asked: Scope, required: Scope, sources: Scope = ()) -> Pattern:
        observed = tuple(sorted(self.observed))
        if not (self.weights or self.densities):
            return Pattern(goal, asked, observed, required, sources)
        supplied = tuple([(*density.scope, v) for v, density in self.densities.items()])
        weighted = tuple(sorted(self.weights))
        return Pattern(
            goal, asked, (*observed, *self.densities), required, sources, weighted, supplied
        )

    def inputs(self, plan: Contraction) -> Inputs:
        """The values that the plan needs."""
        states = self.model.state_codes(self.observed)
        if not (self.weights or self.densities):
            return Inputs(states)
        count = len(self.model.sizes)
        with np.errstate(divide="ignore"):
            supplied = {count + v: np.log2(weights)[:, None] for v, weights in self.weights.items()}
        for gaussian in self.densities.keys() & plan.factors() if self.densities else ():
            supplied[gaussian] = self.densities[gaussian].logs()[..., None]
        return Inputs(states, supplied)

    def describe(self, index: int) -> str:
        variable = self.model.variables[index]
        if index in self.observed:
            return f"{variable.name}={variable.states[self.observed[index]]!r}"
        left = self.weights[index].nonzero()[0]
        return f"{variable.name} in [{listing(variable.states[state] for state in left)}]"


def read_evidence(
    model: Model, given: Findings | None, do: Findings | None, likelihood: Findings | None
) -> Evidence:
    if do is None and likelihood is None and (observed := plain_states(model, given)) is not None:
        return Evidence(model, observed)
    evidence = Evidence(model, {})
    forced = by_variable(model, do, "do")
    for index, value in forced.items():
        if is_several(value):
            name = model.names([index])[0]
            raise InvalidArgument(
                Option("do"), f" sets {name!r} to one state or number, not {value!r}."
            )
    evidence.restrict(forced)
    evidence.forced = tuple(sorted(forced))
    emptied = evidence.restrict(by_variable(model, given, "given"))
    for index, weights in by_variable(model, likelihood, "likelihood").items():
        if index in model.gaussians:
            raise InvalidArgument(
                f"{model.names([index])[0]!r} is continuous, so it has no states to weigh. "
                "For a noisy reading, add a Gaussian child of it and observe that."
            )
        if not evidence.weigh(index, _likelihood(model.variables[index], weights)):
            emptied = index
    if emptied is not None:
        raise ImpossibleEvidence(
            "The evidence has probability 0: together, ", Option("given"), ", ", Option("do"),
            " and ", Option("likelihood"),
            f" leave {model.names([emptied])[0]!r} no possible state.",
        )  # fmt: skip
    return evidence


def plain_states(model: Model, given: Findings | None) -> dict[int, int] | None:
    """The usual findings, a dict that gives exact names one exact state each, or else None."""
    if type(given) is not dict:
        return None
    observed, indices, variables = {}, model.indices, model.variables
    try:
        for name, state in given.items():
            index = indices[name]
            variable = variables[index]
            observed[index] = place = variable.places[state]
            if type(state) is not type(variable.states[place]):  # in a dict, True is 1
                return None
    except (KeyError, TypeError):
        return None
    return observed


def by_variable(model: Model, findings: Findings | None, argument: str) -> dict[int, Any]:
    if findings is None:
        return {}
    if not hasattr(findings, "items"):  # a row of a pandas frame has items too
        raise WrongType(
            as_subject(argument), f" must be a mapping such as {{'Rain': 'yes'}}, not {findings!r}."
        )
    if type(findings) is not dict and hasattr(findings, "columns"):
        raise WrongType(
            as_subject(argument),
            " takes one case, not a frame.",
            PythonAdvice("rows", " For every row, call query_rows."),
        )
    found = {model.index(name): value for name, value in findings.items()}
    if len(found) < len(findings):
        names = listing(findings.keys())
        raise InvalidArgument(as_subject(argument), f" names a variable twice: {names}.")
    return found


def single_states(model: Model, findings: Findings | None) -> set[int]:
    """The variables that the findings give one state, rather than a set of them."""
    named = by_variable(model, findings, "given")
    return {variable for variable, value in named.items() if not is_several(value)}


def indicator(variable: Variable, finding: Any) -> Array:
    """1 for each state that a state, a list of states or a range allows, and 0 for the rest."""
    states = finding if is_several(finding) else [finding]
    if isinstance(states, Range):
        states = variable.within(states)
    weights = np.zeros(len(variable.states))
    weights[[variable.index(state) for state in states]] = 1
    return weights


def _likelihood(variable: Variable, weights: Any) -> Array:
    subject = f"The likelihood of {variable.name!r}"
    if not hasattr(weights, "items"):
        raise WrongType(f"{subject} must map each state to a weight, but it is {weights!r}.")
    by_state = {variable.index(state): weight for state, weight in weights.items()}
    if not len(weights) == len(by_state) == len(variable.states):
        raise InvalidArgument(
            f"{subject} names {listing(weights.keys())}, "
            f"but must name each of {listing(variable.states)} once."
        )
    for weight in by_state.values():
        if not (isinstance(weight, Real | np.bool_) and 0 <= float(weight) < inf):
            raise InvalidArgument(f"{subject} needs finite weights of 0 or more, not {weight!r}.")
    ordered: Array = np.array([by_state[state] for state in range(len(by_state))], dtype=float)
    if ordered[ordered > 0].min(initial=inf) < ordered.max() / _WIDEST_RATIO:
        raise InvalidArgument(f"{subject} has weights that differ by more than {_WIDEST_RATIO}.")
    return ordered / float(ordered.max() or 1)
