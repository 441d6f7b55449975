"""The smooth part of a family with ordered members: a multinomial regression on its counts.

An ordered variable enters through a straight line and a few gentle curves, so a dependence costs a
few parameters however many states there are. Each parent's line and curves have ridge penalties of
their own, which the counts choose, so that what the data does not support fades away.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet.model.priors.curves import curves, standardised

_PARENT_CURVES = 5
_CHILD_CURVES = 3
_MOST_WEIGHTS = 500
_MOST_CELLS = 2**24  # of the rows that were seen, times the weights
_MOST_STATES = 100  # labels beyond this many are left to the simple model
_MOST_STEPS = 30
_TOLERANCE = 1e-4

# What is expected of the weights before the counts are seen, on features of unit variance.
_LINE_SD = 0.5
_CURVE_SD = 0.15
_INTERCEPT_SD = 30.0


class _Basis(NamedTuple):
    features: Array
    """A row for each state, and a column for each feature."""
    degrees: Indices
    """For each feature: 1 for a line or a contrast of labels, and more for each further bend."""


class _Design(NamedTuple):
    """A weight joins one feature of the parents to one feature of the child."""

    parent_features: Indices
    child_features: Indices
    groups: Indices
    """The weights of a group share a penalty. Group 0 holds the intercepts."""
    expected_sds: Array


def fit_trend(counts: Array, positions: Sequence[Array | None]) -> Array | None:
    """The regression's probabilities, shaped like ``counts``. None where order says nothing.

    ``positions`` has an entry for each axis: None, or where the states lie if they are ordered.
    """
    states = counts.shape[-1]
    is_ordered = [at is not None and len(at) > 2 and np.isfinite(at).sum() > 2 for at in positions]
    if not (any(is_ordered) and counts.ndim > 1 and 1 < states <= _MOST_STATES and counts.any()):
        return None

    seen = np.nonzero(counts.any(axis=-1))
    rows = counts[seen]
    totals = rows.sum(axis=1)
    child = _basis(rows.sum(axis=0), positions[-1], states)
    parents = [
        _basis(np.bincount(at, totals, size).astype(float), position, _PARENT_CURVES)
        for at, size, position in zip(seen, counts.shape, positions, strict=False)
    ]
    design = _design(parents, child, min(_MOST_WEIGHTS, _MOST_CELLS // len(rows)))
    features = [basis.features[at] for basis, at in zip(parents, seen, strict=True)]
    weights = _fit_weights(np.column_stack([np.ones(len(rows)), *features]), child, design, rows)

    by_state = weights @ child.features.T
    logits, start = by_state[0], 1
    for basis in parents:
        stop = start + len(basis.degrees)
        logits = logits[..., None, :] + basis.features @ by_state[start:stop]
        start = stop
    return np.exp(_log_softmax(logits))


def _basis(frequencies: Array, positions: Array | None, most_curves: int) -> _Basis:
    """Features of a variable's states that are uncorrelated, and have a variance near 1."""
    size = len(frequencies)
    if positions is None or np.isfinite(positions).sum() <= 2:
        return _contrasts(size)
    shares = (frequencies + 0.5) / (frequencies + 0.5).sum()
    unplaced, lines = curves(positions, shares, most_curves)
    degrees = np.append(np.ones(unplaced.shape[1], np.intp), 1 + np.arange(lines.shape[1]))
    return _Basis(standardised([unplaced, lines], shares), degrees)


@lru_cache(_MOST_STATES)
def _contrasts(size: int) -> _Basis:
    """The features of labels, which depend only on how many there are."""
    if size > _MOST_STATES:
        return _Basis(np.empty((size, 0)), np.empty(0, np.intp))
    centred = np.eye(size)[:, 1:] - 1 / size
    return _Basis(np.linalg.qr(centred)[0] * np.sqrt(size), np.ones(size - 1, np.intp))


def _design(parents: Sequence[_Basis], child: _Basis, most_weights: int) -> _Design:
    owners = np.repeat(np.arange(len(parents)), [len(basis.degrees) for basis in parents])
    degrees = np.concatenate([basis.degrees for basis in parents])
    bends = degrees[:, None] + child.degrees - 2
    used = np.broadcast_to(child.degrees <= _CHILD_CURVES, bends.shape).copy()
    for most_bends in range(bends.max(initial=0), -1, -1):  # the wildest curves go first
        if used.sum() > most_weights:
            used &= bends < most_bends
    of_parent, of_child = np.nonzero(used)
    bends = bends[used]
    intercepts = np.arange(len(child.degrees))
    sds = np.where(bends > 0, _CURVE_SD / np.maximum(bends, 1), _LINE_SD)
    return _Design(
        np.concatenate([np.zeros_like(intercepts), 1 + of_parent]),
        np.concatenate([intercepts, of_child]),
        np.concatenate([np.zeros_like(intercepts), 1 + 2 * owners[of_parent] + (bends > 0)]),
        np.concatenate([np.full(len(intercepts), _INTERCEPT_SD), sds]),
    )


def _fit_weights(features: Array, child: _Basis, design: _Design, counts: Array) -> Array:
    """Newton's method, with MacKay's update of the penalties after each step."""
    inputs, outputs = features[:, design.parent_features], child.features[:, design.child_features]
    totals = counts.sum(axis=1, keepdims=True)
    scales = np.ones(design.groups.max() + 1)

    def predict(weights: Array) -> tuple[float, Array]:
        """The log likelihood, and the probabilities."""
        logs = _log_softmax((inputs * weights) @ outputs.T)
        return float(np.vdot(counts, logs)), np.exp(logs)

    weights = np.zeros(len(design.groups))
    likelihood, fitted = predict(weights)
    for _ in range(_MOST_STEPS):
        precisions = 1 / (scales[design.groups] * design.expected_sds**2)
        expected = totals * fitted
        gradient = (inputs * ((counts - expected) @ outputs)).sum(axis=0) - precisions * weights
        # Fisher's information is the covariance of the weights' features within each row.
        means = inputs * (fitted @ outputs)
        information = _second_moments(features, child, design, expected)
        information -= (means * totals).T @ means
        information.flat[:: len(weights) + 1] += precisions
        covariance = np.linalg.inv(information)
        step = covariance @ gradient
        gain = step @ gradient
        before = likelihood - precisions @ weights**2 / 2
        while gain > _TOLERANCE:
            likelihood, fitted = predict(weights + step)
            if likelihood - precisions @ (weights + step) ** 2 / 2 >= before:
                break
            step, gain = step / 2, gain / 2
        weights = weights + step
        if gain <= _TOLERANCE:
            break
        determined = np.bincount(design.groups, 1 - precisions * covariance.diagonal())
        squares = np.bincount(design.groups, (weights / design.expected_sds) ** 2)
        scales[1:] = (squares[1:] + 1) / (determined[1:] + 1)
    table = np.zeros((features.shape[1], child.features.shape[1]))
    table[design.parent_features, design.child_features] = weights
    return table


def _second_moments(features: Array, child: _Basis, design: _Design, expected: Array) -> Array:
    """For each pair of weights, the product of their features, summed over the expected counts."""
    by_state = np.array([(features.T * counts) @ features for counts in expected.T])
    terms = by_state[..., design.parent_features] * child.features[:, None, design.child_features]
    by_feature = child.features.T @ terms.swapaxes(0, 1)
    return np.asarray(by_feature[design.parent_features, design.child_features])


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))
