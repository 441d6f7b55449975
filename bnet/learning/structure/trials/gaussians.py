"""Keep measurements Gaussian where intervals would blur what a regression knows of them.

A total and its parts, or the length and width of a shell, tell each other's values far more finely
than intervals can. But a Gaussian can be the parent of no discrete variable, and its shape may be
wrong. So the graph with Gaussians must first beat the one without, on held-out rows.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import permutations
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from bnet._support.arrays import Array
from bnet.data.frames.columns import GAP
from bnet.dataset.cases import Cases
from bnet.dataset.encoding import interval_codes
from bnet.errors import DataError
from bnet.graphs.dag import Parents
from bnet.graphs.separation import d_separated, with_markov_blankets
from bnet.learning.parameters.fitting import fit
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
_MOST_MISFIT = 0.2
_FOLDS = 3
_ENOUGH_HELD_OUT_ROWS = 500
_MOST_JUDGED_LABELS = 32
_LEAST_PROBABILITY = 1e-4
_OUTLIERS = 0.02  # a Gaussian can lose without bound on one row
_LEAST_GAIN = 0.1  # in nats a row, like the next
_MOST_LOSS_OF_A_LABEL = 0.1


def blurred_measurements(graph: StructureRecord, sample: Cases) -> list[str]:
    """Those whose intervals add much to the error of a regression, as its input or its output.

    One that the graph shows to be a cause of a label stays cut. That cannot be shown of one which a
    formula gives, since the other terms of the formula would explain the label as well.
    """
    rows = _complete_rows(sample)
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


def is_better(with_gaussians: StructureRecord, cut: StructureRecord, sample: Cases) -> bool:
    """Whether the Gaussians have about the right shapes, held-out rows are clearly likelier, and no
    label is clearly harder to predict."""
    frame = frame_of(sample.columns, sample.variables)
    gaussians = cut.cuts.keys() - with_gaussians.cuts.keys()
    near = with_markov_blankets(cut.parents, gaussians)
    labels = [name for name in sample.variables if name in near][:_MOST_JUDGED_LABELS]
    try:
        drawn = _fitted(with_gaussians, frame).sample(MOST_ROWS, seed=0)
        if any(_misfit(drawn[name], frame[name]) > _MOST_MISFIT for name in gaussians):
            return False
        of_rows, *of_labels = _scores(with_gaussians, frame, labels) - _scores(cut, frame, labels)
    except DataError:  # no training row has all of some family
        return False
    return bool(of_rows > _LEAST_GAIN) and all(gain > -_MOST_LOSS_OF_A_LABEL for gain in of_labels)


def _fitted(graph: StructureRecord, rows: pd.DataFrame) -> BayesianNetwork:
    return fit(graph.to_graph(), rows, missing="available")


def _misfit(drawn: pd.Series[float], seen: pd.Series[float]) -> float:
    """Kolmogorov's distance: the largest difference in the share of numbers below a bound."""
    samples = np.sort(drawn), np.sort(seen.dropna())
    bounds = np.concatenate(samples)
    first, second = (one.searchsorted(bounds, "right") / len(one) for one in samples)
    return float(np.abs(first - second).max())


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
