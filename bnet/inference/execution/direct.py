"""Variable elimination by numpy alone, for the small queries of a process without numba.

The interpreter would take five times as long to write a plan and run it.
"""

from collections.abc import Callable, Mapping
from math import prod
from string import ascii_letters
from typing import Any

import numpy as np

from bnet._support.arrays import Array
from bnet._support.compiler import count_work
from bnet.inference.execution.transfers import AMPLE_TOTAL
from bnet.inference.model import Model

WORK_OF_A_SMALL_QUERY = 250

_WORK_PER_CELL = 0.03
_MOST_CELLS = 50_000  # in all products, beyond which a plan's better order pays
_MOST_VARIABLES = len(ascii_letters)  # these two limits are einsum's
_MOST_FACTORS = 32
_ALL_STATES = slice(None)


def direct_posterior(
    model: Model, target: int, observed: Mapping[int, int], in_place_of: Callable[..., None]
) -> Array | None:
    """None if the query is too large, or if the findings are very rare or impossible.

    Its products pay towards loading the kernel that it works ``in_place_of``.
    """
    tables, turns = _linked(model, target, observed)
    if len(turns) > _MOST_VARIABLES:
        return None
    # A bucket has einsum's arguments: each factor, followed by its axes.
    buckets: list[list[Any]] = [[] for _ in turns]
    for table in tables:
        family, factor = model.families[table], model.values[table]
        axes = [turns[member] for member in family if member in turns]
        if len(axes) < len(family):
            factor = factor[tuple([observed.get(member, _ALL_STATES) for member in family])]
        buckets[max(axes) if axes else 0] += factor, axes

    sizes = [model.sizes[variable] for variable in turns]
    cells = 0
    while buckets:
        bucket = buckets.pop()
        axes = sorted(set().union(*bucket[1::2]))
        cells += prod([sizes[axis] for axis in axes])
        if cells > _MOST_CELLS or len(bucket) > 2 * _MOST_FACTORS:
            return None
        if buckets:  # the last one is the target's
            axes.pop()
            buckets[axes[-1] if axes else 0] += np.einsum(*bucket, axes), axes
    count_work(in_place_of, _WORK_PER_CELL * cells)
    joint: Array = np.einsum(*bucket, axes)
    total: float = sum(joint.tolist())
    return joint / total if total > AMPLE_TOTAL else None


def _linked(
    model: Model, target: int, observed: Mapping[int, int]
) -> tuple[list[int], dict[int, int]]:
    """The tables that unobserved variables link to the target, or to a finding that its table can
    rule out. Those variables are numbered from the nearest, and the farthest is summed out first.
    """
    findings = sorted(observed)
    holders: dict[int, list[int]] = {target: []}
    ancestors = [target, *findings]
    for table in ancestors:
        for member in model.families[table]:
            if member in holders:
                holders[member].append(table)
            elif member not in observed:
                holders[member] = [table]
                ancestors.append(member)

    tables: dict[int, None] = {}
    turns: dict[int, int] = {}
    doubtful = [finding for finding in findings if model.doubtful(finding)[observed[finding]]]
    for first in (target, *doubtful):
        queue = [first]
        for table in queue:
            if table not in tables:
                tables[table] = None
                for member in reversed(model.families[table]):
                    if member in holders and member not in turns:
                        turns[member] = len(turns)
                        queue += holders[member]
    return list(tables), turns
