"""Bayes' decision rule: choose what costs least on average."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.errors import InvalidArgument
from bnet.labels import listing
from bnet.model.rows import Array
from bnet.model.variable import Variable

_TIE = 1e-12


def least_risk(posteriors: Array, loss: Any, classes: Variable, labels: NDArray[Any]) -> Any:
    """For each line of ``posteriors``, the first decision of least expected loss."""
    decisions, matrix = _read_loss(loss, classes, labels)
    risks = posteriors @ matrix.T
    lowest = risks.min(axis=1, keepdims=True)
    return decisions[(risks <= lowest + _TIE * np.abs(lowest)).argmax(axis=1)]


def _read_loss(loss: Any, classes: Variable, labels: NDArray[Any]) -> tuple[NDArray[Any], Array]:
    """``loss[decision][truth]``, by position or by label."""
    advice = (
        "loss[decision][truth] needs a finite number for each true class, "
        f"{listing(classes.states)}, under each decision."
    )
    if hasattr(loss, "iterrows"):
        loss = {decision: row.to_dict() for decision, row in loss.iterrows()}
    decisions = labels
    if isinstance(loss, Mapping):
        if not (loss and all(isinstance(row, Mapping) for row in loss.values())):
            raise InvalidArgument(advice)
        places = list(map(classes.find, loss))
        if None in places:  # there are other decisions than classes, such as asking an expert
            pairs, own = zip(loss, places, strict=True), labels.tolist()
            decisions = np.fromiter((d if at is None else own[at] for d, at in pairs), object)
        else:
            decisions = labels[np.array(places)]
        rows = [{classes.index(truth): cost for truth, cost in r.items()} for r in loss.values()]
        loss = [[row.get(place, np.nan) for place in range(len(labels))] for row in rows]
    try:
        matrix = np.array(loss, dtype=float)
    except (TypeError, ValueError):
        raise InvalidArgument(advice) from None
    if matrix.shape != (len(decisions), len(labels)) or not np.isfinite(matrix).all():
        raise InvalidArgument(advice)
    return decisions, matrix
