"""Keep measurements Gaussian where intervals would blur what a regression knows of them.

A total and its parts, or the length and width of a shell, tell each other's values far more finely
than intervals can. Refinements mend the answers about one such column, but only Gaussians keep the
relation in samples and densities too. A Gaussian can be the parent of no discrete variable, and its
shape may be wrong. So that graph must agree with the rows, and predict held-out ones better.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from bnet._support.arrays import Array
from bnet.data.frames.columns import GAP
from bnet.dataset.cases import Cases
from bnet.dataset.sample import even_sample
from bnet.errors import DataError
from bnet.graphs.dag import Edge, edges_of
from bnet.graphs.separation import with_markov_blankets
from bnet.learning.parameters.fitting import fit
from bnet.learning.structure.outcome import Outcome
from bnet.learning.structure.trials.agreement import Crosstabs, has_shape_of
from bnet.learning.structure.trials.blur import blurred_measurements
from bnet.learning.structure.trials.rows import frame_of
from bnet.model.structure import StructureRecord
from bnet.network import BayesianNetwork

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 30_000  # enough to show a rare label
_MOST_TRIALS = 2
_MOST_STATES_TO_CHECK = 500
_LEAST_DRAWS = 10_000
_MOST_CROSSTAB_ERROR = 0.05
_FOLDS = 3
_ENOUGH_HELD_OUT_ROWS = 500
_LEAST_PROBABILITY = 1e-4
_OUTLIERS = 0.02  # a Gaussian can lose without bound on one row
_LEAST_GAIN = 0.1  # in nats a row, like the next
_MOST_LOSS_OF_A_COLUMN = 0.1
_NEGLIGIBLE_ERROR = 1e-3  # as a share of a variance


def better_with_gaussians(
    cut: StructureRecord, cases: Cases, search_keeping: Callable[[list[str]], Outcome]
) -> Outcome | None:
    """A search that keeps some measurements Gaussian, if it does better than the ``cut`` graph."""
    sample = even_sample(cases, _MOST_ROWS)
    staying_cut: set[str] = set()
    for _ in range(_MOST_TRIALS):
        names = blurred_measurements(cut, sample, but=staying_cut)
        affected = with_markov_blankets(cut.parents, set(names))
        if not names or sum(cases.shape(affected)) > _MOST_STATES_TO_CHECK:
            return None
        outcome = search_keeping(names)
        mixed = outcome.as_record()
        frame = frame_of(sample.columns, sample.variables)
        try:
            drawn = _drawn(mixed, frame)
            if misshapen := {name for name in names if not has_shape_of(drawn[name], frame[name])}:
                staying_cut |= misshapen
            elif _is_better(mixed, cut, frame, drawn, affected):
                return outcome._replace(predictors=_forced_edges(mixed, cut, names))
            else:
                return None
        except DataError:  # no row of the trial has all of some family
            return None
    return None


def _is_better(
    mixed: StructureRecord,
    cut: StructureRecord,
    frame: pd.DataFrame,
    drawn: pd.DataFrame,
    affected: set[str],
) -> bool:
    """Whether held-out rows are clearly likelier, and no crosstab or column is clearly worse.

    The likelihood alone is no guide, since its gain from one exact sum can outweigh any loss.
    """
    names = sorted(name for name in affected if name not in cut.cuts or name not in mixed.cuts)
    crosstabs = Crosstabs(frame, cut.cuts, sorted(affected))
    added_errors = crosstabs.errors(drawn) - crosstabs.errors(_drawn(cut, frame))
    if added_errors.max() > _MOST_CROSSTAB_ERROR:
        return False
    before = _scores(replace(cut, refines=True), frame, names)
    of_rows, *of_columns = _scores(mixed, frame, names) - before
    return bool(of_rows > _LEAST_GAIN and min(of_columns) > -_MOST_LOSS_OF_A_COLUMN)


def _forced_edges(mixed: StructureRecord, cut: StructureRecord, gaussians: list[str]) -> list[Edge]:
    """An edge from a discrete variable to a Gaussian could not have led the other way. So only the
    search with cuts can vouch for its direction."""
    vouched = set(edges_of(cut.parents)).difference(cut.provenance.undecided_edges or ())
    return [
        (parent, child)
        for parent, child in edges_of(mixed.parents)
        if child in gaussians and parent not in gaussians and (parent, child) not in vouched
    ]


def _drawn(graph: StructureRecord, rows: pd.DataFrame) -> pd.DataFrame:
    return _fitted(graph, rows).sample(max(len(rows), _LEAST_DRAWS), seed=0)


def _fitted(graph: StructureRecord, rows: pd.DataFrame) -> BayesianNetwork:
    return fit(graph.to_graph(), rows, missing="available")


def _scores(graph: StructureRecord, frame: pd.DataFrame, names: list[str]) -> Array:
    """The mean log likelihood of a held-out row, and then of each column given the rest of it.

    A measurement's is that of a bell curve as wide as its errors.
    """
    folds = np.arange(len(frame)) % _FOLDS
    found = []
    for fold in range(min(_FOLDS, ceil(_ENOUGH_HELD_OUT_ROWS * _FOLDS / len(frame)))):
        net = _fitted(graph, frame[folds != fold])
        held_out = frame[folds == fold]
        losses = (_losses(net, held_out, name) for name in names)
        found.append([net.log_likelihood(held_out), *losses])
    of_rows, *of_columns = np.hstack(found)
    scores = [np.sort(of_rows)[ceil(_OUTLIERS * len(of_rows)) :].mean()]
    for name, loss in zip(names, map(np.mean, of_columns), strict=True):
        if graph.kinds[name] == "continuous":
            loss = np.log(loss / frame[name].var() + _NEGLIGIBLE_ERROR) / 2
        scores.append(-loss)
    return np.array(scores)


def _losses(net: BayesianNetwork, rows: pd.DataFrame, name: str) -> Array:
    """The squared errors of a measurement, or the log losses of a label, with 0 for a gap."""
    if rows[name].dtype != "category":
        errors = net.query_rows(name, rows, numbers=True)["mean"] - rows[name]
        return np.asarray(errors.fillna(0) ** 2)
    codes = rows[name].cat.codes.to_numpy()
    shares = net.query_rows(name, rows).to_numpy()[np.arange(len(rows)), codes]
    return np.where(codes == GAP, 0, -np.log(np.maximum(shares, _LEAST_PROBABILITY)))
