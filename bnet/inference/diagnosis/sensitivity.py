"""How an answer moves with each table entry.

P(state, evidence) is linear in each entry, and its slope is the product of everything outside
that table, which the pass down gives for all tables at once.
"""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, object_array
from bnet._support.labels import State
from bnet._support.limits import CELL_BYTES, check_memory
from bnet.data.frames.output import ranked_frame
from bnet.errors import InvalidArgument, Option
from bnet.inference.diagnosis.entries import Entries
from bnet.inference.exact.derivatives import derivatives as joint_derivatives
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.model.cuts import statement

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-12
_WORKING_COPIES = 8
_ADVICE = (
    "It grows with the table entries times the target's states. Raise ",
    Option("memory_limit"),
    ".",
)

# Labelling every entry takes longer than a question about them.
_ENTRIES: WeakKeyDictionary[PreparedNetwork, Entries] = WeakKeyDictionary()


def sensitivity(question: Question, state: State, spread: float) -> pd.DataFrame:
    network, targets, evidence, memory_limit = question
    model = network.engine.model
    if not (isinstance(spread, Real) and 0 <= spread < 1):
        raise InvalidArgument(Option("spread"), f" is a share from 0 to below 1, not {spread!r}.")
    variable = model.variables[targets[0]]
    asked = variable.index(state)
    if network not in _ENTRIES:
        _ENTRIES[network] = Entries(model)
    entries = _ENTRIES[network]
    cells = len(model.entries) * len(variable.states)
    check_memory(_WORKING_COPIES * CELL_BYTES * cells, memory_limit, "Sensitivity", *_ADVICE)

    posterior, by_entry = _partial_derivatives(question)
    partials = entries.partials(by_entry)
    slopes = entries.covaried(partials).take(entries.listed, axis=1)
    partials = partials.take(entries.listed, axis=1)
    values = entries.values.take(entries.listed)
    evidence_slopes = slopes.sum(axis=0)
    # What is left when equal terms cancel is only rounding.
    noise = _ROUNDING * (partials.sum(axis=0) + np.abs(slopes).sum(axis=0))
    probability = float(posterior[asked])
    derivatives = slopes[asked] - probability * evidence_slopes
    derivatives[np.abs(derivatives) <= noise] = 0
    shift = spread * np.minimum(values, 1 - values)
    lowered = probability - shift * derivatives / (1 - shift * evidence_slopes)
    raised = probability + shift * derivatives / (1 + shift * evidence_slopes)
    thresholds, successors = _thresholds(values, posterior, slopes, noise)

    columns = {
        "variable": entries.variables,
        "given": entries.conditions,
        "state": entries.states,
        "value": values,
        "derivative": derivatives,
        "threshold": thresholds,
        "becomes": object_array([*variable.states, None]).take(successors),
        "low": np.minimum(lowered, raised),
        "high": np.maximum(lowered, raised),
        "row": entries.row_keys,
    }
    condition = " | evidence" if question.findings() or evidence.forced else ""
    title = f"P({statement(variable.name, variable.states[asked])}{condition})"
    # An entry of 0 or 1 is a rule of the model, such as an OR, and no estimate to doubt.
    scores = np.where((values > 0) & (values < 1), np.abs(derivatives), -1)
    return ranked_frame(
        columns, scores, shade="derivative", question=title, probability=probability
    )


def _partial_derivatives(question: Question) -> tuple[Array, Array]:
    """The posterior, and the slope of P(state, evidence) by each entry, over P(evidence)."""
    network, targets, _, memory_limit = question
    engine, evidence = network.engine, question.discrete_evidence()
    if targets[0] in evidence.observed:
        posterior = engine.posterior(targets, evidence, memory_limit)
        return posterior, np.zeros((len(posterior), len(engine.model.entries)))
    posterior, by_entry, _ = joint_derivatives(engine, targets[0], evidence, memory_limit)
    return posterior, by_entry


def _thresholds(
    values: Array, posterior: Array, slopes: Array, noise: Array
) -> tuple[Array, NDArray[np.intp]]:
    """The nearest value of each entry at which another state overtakes the leader, and that state.

    Where there is none, they are NaN and -1.
    """
    leader = int((posterior > posterior.max() * (1 - 1e-10)).argmax())
    closing = slopes - slopes[leader]
    with np.errstate(all="ignore"):
        moves = np.maximum(posterior[leader] - posterior, 0)[:, None] / closing
        crossings = values + moves
        # Where the evidence itself becomes impossible, all states meet at 0 and none leads.
        valid = (np.abs(closing) > noise) & (1 + moves * slopes.sum(axis=0) > 1e-9)
        valid &= np.where(closing > 0, crossings < 1 - _ROUNDING, crossings > _ROUNDING)
    successors = np.where(valid, np.abs(moves), np.inf).argmin(axis=0)
    nearest = successors, np.arange(len(values))
    exists = valid[nearest]
    return np.where(exists, crossings[nearest], np.nan), np.where(exists, successors, -1)
