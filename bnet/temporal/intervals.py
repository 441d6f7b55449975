"""What a Gaussian's bell curve says of the intervals that are read from it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.normal import parts_between
from bnet.data.frames.columns import GAP
from bnet.model.cpt import CPT
from bnet.model.dynamic import Intervals
from bnet.model.variable import Variable
from bnet.temporal.inference.posterior import Components, Past, Posterior
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps

LEAST_CHANCE = 1e-12


def bounds_in_sds(cuts: Array, means: Array, sds: Array) -> Array:
    """Of the intervals, along a new last axis."""
    return np.asarray((np.r_[-np.inf, cuts, np.inf] - means[..., None]) / sds[..., None])


def posterior_with(
    intervals: Mapping[str, Intervals],
    schedule: Schedule,
    steps: Steps,
    memory_limit: float,
    target: str = "",
    smoothed: bool = False,
    past: Past | None = None,
) -> Posterior:
    """Where its number is missing, an interval with no parents follows the belief in its Gaussian.

    It gets an observed parent with a state for each such step, which chooses that step's chances.
    """
    tables, guides, columns = {}, {}, {}
    for name, (gaussian, cuts) in intervals.items():
        table = schedule.step[name]
        if table.parents or name in steps.complete or name not in schedule.families:
            continue
        is_gap = steps.columns[name] == GAP
        is_gap[: steps.first] = False
        if is_gap.any() and table.variable:
            belief = Posterior(schedule, steps, memory_limit, gaussian, smoothed, past)
            rows = np.vstack([table.values, _chances(belief.components(), cuts, is_gap)])
            guide = Variable(f"the gap in {name}", range(len(rows)))
            tables[name] = CPT.from_variables(table.variable, [guide], rows)
            guides[guide.name] = CPT.from_variables(guide, [], np.full(len(rows), 1 / len(rows)))
            columns[guide.name] = (is_gap.cumsum() * is_gap).astype(np.int32)
    if tables:
        phases = [{**phase, **tables} for phase in schedule.phases]
        schedule = Schedule(phases, {**schedule.step, **guides})
        steps = replace(steps, columns={**steps.columns, **columns}, sizes=schedule.sizes)
    return Posterior(schedule, steps, memory_limit, target, smoothed, past)


def _chances(belief: Iterable[Components], cuts: Array, is_gap: NDArray[np.bool_]) -> Array:
    """By gap and interval."""
    chances = np.empty((np.count_nonzero(is_gap), len(cuts) + 1))
    places = is_gap.cumsum() - 1
    for rows, *parts in belief:
        gaps = is_gap[rows]
        weights, means, sds = (part[:, gaps] for part in np.broadcast_arrays(*parts))
        in_each, _, _ = parts_between(bounds_in_sds(cuts, means, np.where(sds > 0, sds, 1)))
        chances[places[rows][gaps]] = (weights[..., None] * in_each).sum(axis=0)
    return chances.clip(min=LEAST_CHANCE)
