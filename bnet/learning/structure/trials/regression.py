"""A network for one target: the search's own graph, unless a regression predicts clearly better.

A search spends its parameters on all the columns alike, and cuts measurements. That can lose to a
plain regression on the target, so the two are tried on held-out rows.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.compiler import fastest
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.fine import MOST_TABLE_CELLS
from bnet.dataset.options import DataOptions
from bnet.dataset.sample import even_sample
from bnet.learning.parameters.fitting import fit
from bnet.learning.structure.constraints import EdgeOptions
from bnet.learning.structure.options import SearchOptions
from bnet.learning.structure.scores.smooth.regression import neighbour_information
from bnet.learning.structure.trials.rows import MOST_LABELS, features_of, frame_of
from bnet.learning.validation import Model, cross_validate
from bnet.model.structure import StructureRecord
from bnet.model.variable import Variable
from bnet.network import BayesianNetwork

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_MOST_TRIAL_ROWS = 6000
_LEAST_TRIAL_ROWS = 20
_FEW_ROWS = 600
_FEW_CELLS = 2**15
_FOLDS = 5
_CLEARLY_BETTER = 0.98
_MOST_GAUSSIAN_ROWS = 1024
_MOST_PARENTS = 40
_MOST_CANDIDATES = 100
_ROWS_PER_FEATURE = 4
_EXACT_FIT = 14.0  # in nats a row, which leaves a millionth of the sd


def better_regression(
    graph: StructureRecord,
    cases: Cases,
    target: str,
    options: SearchOptions,
    quick_search: Callable[[object, SearchOptions], StructureRecord],
) -> SearchOptions | None:
    """Options that give the target the parents of a regression, if that predicts it better."""
    picked = even_sample(cases, _MOST_TRIAL_ROWS)
    variables, sample = picked.variables, _filled_rows(picked, target)
    if len(sample[target]) < _LEAST_TRIAL_ROWS or np.ptp(sample[target]) == 0:
        return None
    is_numeric = target not in variables
    sizes = variables if is_numeric else cases.variables
    most_rows = _MOST_GAUSSIAN_ROWS if is_numeric else MOST_TABLE_CELLS // len(sizes[target].states)

    def parents_for(rows: NDArray[np.intp] | slice) -> list[str]:
        some = {name: cells[rows] for name, cells in sample.items()}
        return _affordable(_forward_selection(some, variables, target), sizes, most_rows)

    def regression(transform: bool, training: pd.DataFrame) -> BayesianNetwork:
        # Parents that were chosen on all the rows would flatter it.
        family = {target: parents_for(training.index.to_numpy())}
        facts = replace(graph, cuts={}, transforms=None) if is_numeric else graph
        return fit(_with_families(facts, family), training, transform=transform)

    def searched(training: pd.DataFrame) -> BayesianNetwork:
        # On few rows, edges and cuts that were chosen on them all would flatter it too.
        found = graph
        if len(training) <= min(_FEW_ROWS, _FEW_CELLS // len(sample)):
            measured = [name for name in sample if name not in variables]
            kinds = DataOptions(discrete=list(variables), continuous=measured)
            found = quick_search(training, replace(options, data=kinds, target=target))
        blanket = {n: chosen for n, chosen in found.parents.items() if target in (n, *chosen)}
        return fit(_with_families(found, blanket), training, transform=bool(found.transforms))

    models: dict[str, Model] = {"search": searched}
    models["regression"] = partial(regression, options.transform)
    if is_numeric and options.transform:
        models["untransformed"] = partial(regression, False)
    scores = cross_validate(frame_of(sample, variables), models, target, _FOLDS)
    losses = scores["rmse"] ** 2 if is_numeric else scores["log_loss"]
    best = "search"
    for name in models:
        if losses[name] < _CLEARLY_BETTER * losses[best]:
            best = name
    if best == "search":
        return None
    options = replace(options, transform=options.transform and best != "untransformed")
    return _around(options, graph, parents_for(slice(None)), target)


def _filled_rows(sample: Cases, target: str) -> dict[str, NDArray[Any]]:
    """The rows that have the target, with typical values in their other gaps."""
    gaps = {name: sample.gaps(name) for name in sample.columns}
    filled = {}
    for name, column in sample.columns.items():
        present = column[~gaps[name]] if not gaps[name].all() else np.zeros(1, column.dtype)
        typical = np.median(present) if column.dtype.kind == "f" else np.bincount(present).argmax()
        filled[name] = np.where(gaps[name], typical, column)[~gaps[target]]
    return filled


def _forward_selection(
    sample: Mapping[str, NDArray[Any]], variables: Mapping[str, Variable], target: str
) -> list[str]:
    """The columns that a regression would add one by one, for as long as AIC improves.

    Some columns tell only together, so it goes on a little, and keeps what pays BIC's price.
    """
    outputs = features_of(sample[target], variables.get(target))[:MOST_LABELS]
    inputs = {
        name: features_of(column, variables.get(name))
        for name, column in sample.items()
        if name != target and (name not in variables or len(variables[name].states) <= MOST_LABELS)
    }
    names = sorted(inputs, key=lambda name: -np.square(outputs @ inputs[name].T).sum())
    names = names[:_MOST_CANDIDATES]
    blocks = [*(inputs[name] for name in names), outputs]
    features = np.vstack(blocks)
    correlations = features @ features.T
    widths = np.array([len(block) for block in blocks])
    starts = np.cumsum(widths) - widths
    limits = np.full(len(outputs), _EXACT_FIT)
    information = fastest(neighbour_information, _MOST_PARENTS * correlations.size)
    family = [len(names)]  # the parents so far, and then the target
    rows, costs = features.shape[1], widths * len(outputs)
    steps = [0.0]
    while len(family) <= min(_MOST_PARENTS, len(names)):
        told = information(correlations, starts, widths, np.array(family), limits)
        gains = rows * (told - told[-1])
        gains[family] = -np.inf
        if (gains <= costs).all() or min(steps) < 0:
            if widths[family].sum() > min(_MOST_PARENTS, rows / _ROWS_PER_FEATURE):
                break
            gains -= costs * np.log(rows) / 2
        else:
            gains -= costs
        family.insert(-1, int(gains.argmax()))
        steps.append(gains.max())
    return [names[place] for place in family[: np.cumsum(steps).argmax()]]


def _affordable(
    names: Sequence[str], variables: Mapping[str, Variable], most_rows: int
) -> list[str]:
    """Those of the names, best first, that keep a table within this many rows."""
    kept, rows = [], 1
    for name in names:
        size = len(variables[name].states) if name in variables else 1
        if rows * size <= most_rows:
            kept.append(name)
            rows *= size
    return kept


def _with_families(
    graph: StructureRecord, families: Mapping[str, Sequence[str]]
) -> nx.DiGraph[str]:
    roots = {parent: () for parents in families.values() for parent in parents}
    return replace(graph, parents={**roots, **families}, known_edges=None).to_graph()


def _around(
    options: SearchOptions, graph: StructureRecord, parents: Sequence[str], target: str
) -> SearchOptions:
    """For a search of the other edges, in which the target has just these parents."""
    others = [name for name in graph.parents if name != target]
    edges = EdgeOptions(
        required=[(name, target) for name in parents],
        forbidden=[(target, name) for name in others]
        + [(name, target) for name in others if name not in parents],
    )
    data = copy(options.data)
    if graph.kinds[target] == "continuous":
        data.discretize = False
    return replace(options, edges=edges, data=data)
