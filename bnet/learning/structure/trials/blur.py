"""Find the measurements whose intervals blur what a regression knows of them.

A measurement's *blur* is its variance within its intervals, over its variance given all else.
"""

from collections.abc import Collection, Mapping
from itertools import permutations

import numpy as np

from bnet.dataset.cases import Cases
from bnet.dataset.encoding import interval_codes
from bnet.graphs.dag import Parents
from bnet.graphs.separation import d_separated
from bnet.learning.structure.trials.rows import MOST_LABELS, features_of
from bnet.model.cuts import Cuts
from bnet.model.structure import StructureRecord

_LEAST_ROWS = 30
_MOST_ROWS = 2000
_ROWS_PER_FEATURE = 2
_RIDGE = 1e-9
_NOTICEABLE_BLUR = 0.2
_SERIOUS_BLUR = 0.7
_BLUR_OF_A_FORMULA = 5


def blurred_measurements(graph: StructureRecord, sample: Cases, but: Collection[str]) -> list[str]:
    """Those whose intervals add much to the error of a regression, as its input or its output.

    One that the graph shows to be a cause of a label stays cut. That cannot be shown of one which a
    formula gives, since the other terms of the formula would explain the label as well.
    """
    first = next(sample.blocks(_MOST_ROWS))
    rows = _complete_rows(first.only([name for name in sample.columns if name not in but]))
    blur = _blur(rows, graph.cuts)
    free = [name for name in blur if _NOTICEABLE_BLUR < blur[name] < _BLUR_OF_A_FORMULA]
    if causes := _causes_of(sample.variables, free, graph.parents):
        blur = _blur(rows.only([name for name in rows.columns if name not in causes]), graph.cuts)
    names = [name for name in blur if blur[name] > _NOTICEABLE_BLUR]
    return names if len(names) > 1 and max(blur.values()) > _SERIOUS_BLUR else []


def _complete_rows(sample: Cases) -> Cases:
    """Without the columns that would leave a regression too few rows, by their gaps or states."""
    sizes = {name: len(variable.states) - 1 for name, variable in sample.variables.items()}
    names = [name for name in sample.columns if sizes.get(name, 1) <= MOST_LABELS]
    gaps = {name: sample.gaps(name) for name in names}
    names.sort(key=lambda name: (gaps[name].sum(), sizes.get(name, 0)))
    is_complete, features, kept = np.ones(sample.rows, bool), 0, []
    for name in names:
        left = is_complete & ~gaps[name]
        if left.sum() >= max(_ROWS_PER_FEATURE * (features + sizes.get(name, 1)), _LEAST_ROWS):
            is_complete, features = left, features + sizes.get(name, 1)
            kept.append(name)
    return sample.only(kept).take(np.flatnonzero(is_complete))


def _blur(rows: Cases, cuts: Mapping[str, Cuts]) -> dict[str, float]:
    features = {
        name: features_of(column, rows.variables.get(name)) for name, column in rows.columns.items()
    }
    names = [name for name in features if name in cuts and len(features[name])]
    if not names:
        return {}
    design = np.vstack([features[name] for name in dict.fromkeys([*names, *features])])
    precisions = np.linalg.inv(design @ design.T + _RIDGE * np.eye(len(design))).diagonal()
    spare_share = 1 - len(design) / rows.rows
    blur = {}
    for name, numbers, precision in zip(names, design, precisions, strict=False):
        intervals = interval_codes(rows.columns[name], cuts[name])
        between = np.bincount(intervals, numbers) ** 2 / np.bincount(intervals).clip(1)
        blur[name] = float((1 - between.sum()) * precision * spare_share)
    return blur


def _causes_of(labels: Collection[str], names: Collection[str], parents: Parents) -> set[str]:
    """Those of the ``names`` whose edge to a label meets one from an independent variable. No other
    direction of the edges explains that."""
    causes = set()
    for label in labels:
        for name, other in permutations(parents[label], 2):
            if name in names and d_separated(parents, {name}, {other}, set()):
                causes.add(name)
    return causes
