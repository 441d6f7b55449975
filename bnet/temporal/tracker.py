"""Filtering one step at a time."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import is_gap
from bnet._support.limits import check_count, check_limit
from bnet.data.frames.columns import GAP
from bnet.dataset.encoding import interval_codes
from bnet.errors import InvalidArgument
from bnet.inference.evidence import Findings, by_variable, read_evidence, single_states
from bnet.model.table import Table
from bnet.results.distribution import Distribution
from bnet.results.mixture import Mixture
from bnet.temporal.inference.posterior import NO_PAST, Posterior
from bnet.temporal.inference.refusals import naming_steps
from bnet.temporal.inference.steps import Steps
from bnet.temporal.intervals import posterior_with
from bnet.temporal.prepared import PreparedDynamicNetwork
from bnet.temporal.switching import last_belief, mixture_forecast


class Tracker:
    """Follows one sequence as its steps arrive, in constant memory. ``net.tracker()`` makes one.

    Attributes
    ----------
    steps
        How many steps it has taken in.
    log_likelihood
        Of all those steps.

    Examples
    --------
    >>> from bnet.datasets import umbrella
    >>> tracker = umbrella().tracker()
    >>> for seen in [True, True]:
    ...     print(round(tracker.update({"Umbrella": seen}).query("Rain")[True], 3))
    0.818
    0.883
    """

    def __init__(self, network: PreparedDynamicNetwork, memory_limit: float) -> None:
        check_limit(memory_limit)
        self.steps = 0
        self.log_likelihood = 0.0
        self._network = network
        self._memory_limit = memory_limit
        sizes = network.whole.sizes
        columns = {n: np.zeros(0, np.int32 if n in sizes else float) for n in network.record.step}
        self._recent = Steps(columns, sizes, np.zeros(0, np.int32))
        self._before_last = self._after_last = NO_PAST
        self._measured: frozenset[str] = frozenset()
        self._interval_pasts = dict.fromkeys(network.record.intervals, NO_PAST)

    def update(self, given: Findings | None = None) -> Self:
        """Take in the next step. After an error, the tracker is as it was.

        Parameters
        ----------
        given
            ``{name: state or number}``. What is left out, None or NaN is unknown.

        Returns
        -------
        Tracker
            The same one.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().tracker().update({"Umbrella": True}).update().steps
        2
        """
        record, schedule = self._network.record, self._network.whole
        values, log_density = self._encoded(given)
        kept = self._recent.take(slice(-record.lags - 1, None))
        columns = {name: np.append(old, values[name]) for name, old in kept.columns.items()}
        phase = np.int32(record.phase_at(self.steps))
        recent = Steps(columns, kept.sizes, np.append(kept.phases, phase), first=len(kept))
        measured = self._measured | {name for name, value in values.items() if not is_gap(value)}
        intervals, limit = self._network.intervals_of(measured), self._memory_limit
        with naming_steps(recent, record.step, lambda _: f"step {self.steps}"):
            posterior = posterior_with(intervals, schedule, recent, limit, past=self._after_last)
            past, log_likelihood = posterior.as_past()
            interval_pasts = {}
            for name, before in self._interval_pasts.items():
                alone = self._network.schedule_for([name])
                posterior = Posterior(alone, recent, limit, past=before)
                interval_pasts[name], counted_twice = posterior.as_past()
                log_likelihood -= counted_twice
        self._interval_pasts = interval_pasts
        self._measured = measured
        self._recent = recent
        self._before_last, self._after_last = self._after_last, past
        self.steps += 1
        self.log_likelihood += log_likelihood + log_density
        return self

    def query(self, name: str, ahead: int = 0) -> Distribution | Mixture:
        """The distribution of a variable, given all steps so far.

        Parameters
        ----------
        name
            The variable.
        ahead
            How many steps after the latest one. Before any update, 1 is the first step.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> tracker = umbrella().tracker().update({"Umbrella": True}).update({"Umbrella": True})
        >>> round(tracker.query("Rain", ahead=1)[True], 3)
        0.653
        """
        table = self._network.record.step[self._network.record.names.resolve(name)]
        ahead = check_count("ahead", ahead, least=0)
        if ahead and table.variable and self._network.intervals_of(self._measured, table.name):
            return Distribution([table.variable], self._through_intervals(table, ahead))
        later = copy(self)
        for _ in range(ahead):
            later.update()
        if not later.steps:
            raise InvalidArgument(
                "The tracker has no step yet. Call update first, or ask about the first step "
                "with ahead=1."
            )
        whole, limit, past = self._network.whole, self._memory_limit, later._before_last
        intervals = self._network.intervals_of(self._measured)
        posterior = posterior_with(intervals, whole, later._recent, limit, table.name, past=past)
        if table.variable:
            return Distribution([table.variable], posterior.beliefs()[:, -1])
        [(_, *components)] = posterior.components()
        weights, means, sds = (part[:, -1] for part in np.broadcast_arrays(*components))
        mixture = Mixture(table.name, weights, means, sds)
        return mixture._in_units(table.transform, None) if table.transform else mixture

    def _through_intervals(self, target: Table, ahead: int) -> Array:
        """Future intervals follow from the forecasts of their Gaussians."""
        record, whole, limit = self._network.record, self._network.whole, self._memory_limit
        future = [whole.in_order(record.phase_at(self.steps + time)) for time in range(ahead)]
        intervals = self._network.intervals_of(self._measured, target.name)
        ending = last_belief(whole, self._recent, record.lags, intervals, limit, self._before_last)
        return mixture_forecast(target, future, intervals, [ending], limit)[:, -1]

    def _encoded(self, given: Findings | None) -> tuple[Mapping[str, Any], float]:
        """Each variable's code or number, and what the log density gains over theirs."""
        model = self._network.columns.model
        named = by_variable(model, given, "given")
        if several := named.keys() - single_states(model, given):
            [name] = model.names([min(several)])
            raise InvalidArgument(f"A tracker takes one state or number for {name!r}, or none.")
        known = {model.names([v])[0]: value for v, value in named.items() if not is_gap(value)}
        evidence = read_evidence(model, known, None, None)
        log_density = 0.0
        for variable, number in evidence.numbers.items():
            if transform := model.transforms.get(variable):
                log_density += transform.log_slopes(number).item()
            elif density := model.variables[variable].density:
                code = evidence.observed[variable]
                log_density += density.logs(np.array([number]), np.array([code])).item()
        values = {
            name: evidence.measured.get(variable, np.nan)
            if variable in model.gaussians
            else evidence.observed.get(variable, GAP)
            for name, variable in model.indices.items()
        }
        for name, (gaussian, cuts) in self._network.record.intervals.items():
            [values[name]] = interval_codes(np.array([values[gaussian]]), tuple(cuts))
        return values, log_density

    def __repr__(self) -> str:
        return f"Tracker(steps={self.steps}, log_likelihood={self.log_likelihood:.6g})"
