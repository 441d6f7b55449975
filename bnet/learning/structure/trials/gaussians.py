"""Keep measurements Gaussian where intervals would blur what a regression knows of them.

A total and its parts, or the length and width of a shell, tell each other's values far more finely
than intervals can. But a Gaussian can be the parent of no discrete variable, and its shape may be
wrong. So the graph with Gaussians must agree with the rows, and predict held-out ones better.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from itertools import permutations
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from bnet._support.arrays import Array
from bnet.data.frames.columns import GAP
from bnet.dataset.cases import Cases
from bnet.dataset.encoding import interval_codes
from bnet.graphs.dag import Parents
from bnet.graphs.separation import d_separated, with_markov_blankets
from bnet.learning.parameters.fitting import fit
from bnet.learning.structure.trials.agreement import Crosstabs, has_shape_of
from bnet.learning.structure.trials.rows import MOST_LABELS, features_of, frame_of
from bnet.model.cuts import Cuts
from bnet.model.structure import StructureRecord
from bnet.network import BayesianNetwork

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 2000

_LEAST_ROWS = 30
_ROWS_PER_FEATURE = 2
_RIDGE = 1e-9
_NOTICEABLE_BLUR = 0.2
_SERIOUS_BLUR = 0.7
_BLUR_OF_A_FORMULA = 5
_DRAWS = 10_000
_MOST_CROSSTAB_ERROR = 0.1
_FOLDS = 3
_ENOUGH_HELD_OUT_ROWS = 500
_MOST_JUDGED_LABELS = 32
_LEAST_PROBABILITY = 1e-4
_OUTLIERS = 0.02  # a Gaussian can lose without bound on one row
_LEAST_GAIN = 0.1  # in nats a row, like the next
_MOST_LOSS_OF_A_LABEL = 0.1


def blurred_measurements(graph: StructureRecord, sample: Cases, but: Collection[str]) -> list[str]:
    """Those whose intervals add much to the error of a regression, as its input or its output.

    One that the graph shows to be a cause of a label stays cut. That cannot be shown of one which a
    formula gives, since the other terms of the formula would explain the label as well.
    """
    rows = _complete_rows(sample.only([name for name in sample.columns if name not in but]))
    blur = _blur(rows, graph.cuts)
    free = [name for name in blur if _NOTICEABLE_BLUR < blur[name] < _BLUR_OF_A_FORMULA]
    if causes := _causes_of(sample.variables, free, graph.parents):
        blur = _blur(rows.only([name for name in rows.columns if name not in causes]), graph.cuts)
    names = [name for name in blur if blur[name] > _NOTICEABLE_BLUR]
    return names if len(names) > 1 and max(blur.values()) > _SERIOUS_BLUR else []


def _complete_rows(sample: Cases) -> Cases:
    """The columns with the most gaps, and then the labels with the most states, are left out until
    a regression has enough rows."""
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
    """Each measurement's variance within its intervals, over its variance given all else."""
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


def misshapen(with_gaussians: StructureRecord, names: Iterable[str], sample: Cases) -> set[str]:
    """Those of the Gaussians whose draws do not look like their columns."""
    frame = frame_of(sample.columns, sample.variables)
    drawn = _drawn(with_gaussians, frame)
    return {name for name in names if not has_shape_of(drawn[name], frame[name])}


def is_better(with_gaussians: StructureRecord, cut: StructureRecord, sample: Cases) -> bool:
    """Whether held-out rows are clearly likelier, and no crosstab or label is clearly worse.

    The likelihood alone is no guide, since its gain from one exact sum can outweigh any loss.
    """
    frame = frame_of(sample.columns, sample.variables)
    near = with_markov_blankets(cut.parents, cut.cuts.keys() - with_gaussians.cuts.keys())
    near -= {name for name, one in sample.variables.items() if len(one.states) > MOST_LABELS}
    crosstabs = Crosstabs(frame, cut.cuts, sorted(near))
    before, after = (crosstabs.errors(_drawn(graph, frame)) for graph in (cut, with_gaussians))
    if (after - before).max() > _MOST_CROSSTAB_ERROR:
        return False
    labels = [name for name in sample.variables if name in near][:_MOST_JUDGED_LABELS]
    of_rows, *of_labels = _scores(with_gaussians, frame, labels) - _scores(cut, frame, labels)
    return bool(of_rows > _LEAST_GAIN) and all(gain > -_MOST_LOSS_OF_A_LABEL for gain in of_labels)


def _drawn(graph: StructureRecord, rows: pd.DataFrame) -> pd.DataFrame:
    return _fitted(graph, rows).sample(_DRAWS, seed=0)


def _fitted(graph: StructureRecord, rows: pd.DataFrame) -> BayesianNetwork:
    return fit(graph.to_graph(), rows, missing="available")


def _scores(graph: StructureRecord, frame: pd.DataFrame, labels: list[str]) -> Array:
    """The mean log likelihood of a held-out row, and then of each label given the rest of it."""
    folds = np.arange(len(frame)) % _FOLDS
    logs = []
    for fold in range(min(_FOLDS, ceil(_ENOUGH_HELD_OUT_ROWS * _FOLDS / len(frame)))):
        net = _fitted(graph, frame[folds != fold])
        held_out = frame[folds == fold]
        posteriors = (_log_posteriors(net, held_out, label) for label in labels)
        logs.append([net.log_likelihood(held_out), *posteriors])
    of_rows, *of_labels = np.hstack(logs)
    usual = np.sort(of_rows)[ceil(_OUTLIERS * len(of_rows)) :]
    return np.array([usual.mean(), *map(np.mean, of_labels)])


def _log_posteriors(net: BayesianNetwork, rows: pd.DataFrame, label: str) -> Array:
    """Of the state that each row has, or 0 where it is missing."""
    codes = rows[label].cat.codes.to_numpy()
    shares = net.query_rows(label, rows).to_numpy()[np.arange(len(rows)), codes]
    return np.where(codes == GAP, 0, np.log(np.maximum(shares, _LEAST_PROBABILITY)))
