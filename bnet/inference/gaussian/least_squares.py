"""Condition one piece of a row on its measurements, as ``Solution`` does a block for many cases.

The equations are rotated one at a time into a sparse triangle, which has a line for each unknown.
"""

from math import isnan, sqrt
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import kernel
from bnet.inference.flat import filled
from bnet.inference.gaussian.equations import Equations
from bnet.inference.gaussian.pieces import NOWHERE, Pieces
from bnet.inference.gaussian.rotations import NEGLIGIBLE
from bnet.inference.gaussian.solution import HALF_LOG_TAU


class Piece(NamedTuple):
    """Its row's place in the ``Pieces``, and its part of that row's Gaussians."""

    place: int
    first: int
    end: int


class Workspace(NamedTuple):
    """The solution of a piece. Arrays go by Gaussian, unless they say otherwise."""

    states: Integers
    """By variable of the model."""
    link_ends: Integers
    links: Integers
    """Laid out as the separators, of which it keeps the unknowns that are linked in this row."""
    triangle: Array
    """By link."""
    covariances: Array
    """By link."""
    configurations: Integers
    values: Array
    anchors: Array
    """The measurement, or else the prediction from the parents' anchors. Unknowns are offsets from
    these, so that a large mean costs no digits."""
    residuals: Array
    diagonal: Array
    constants: Array
    """``diagonal * offset + triangle @ offsets + constant`` is standard normal noise."""
    offsets: Array
    variances: Array
    line: Array
    """Coefficients of the equation in hand. Between uses, it is all zeros."""
    cross: Array


@kernel
def new_workspace(equations: Equations) -> Workspace:
    count, links = len(equations.variables), len(equations.separators)
    return Workspace(
        filled(len(equations.sizes), 0), filled(count, 0), filled(links, 0), _zeros(links),
        _zeros(links), filled(count, 0), _zeros(count), _zeros(count), _zeros(count), _zeros(count),
        _zeros(count), _zeros(count), _zeros(count), _zeros(count), _zeros(count),
    )  # fmt: skip


@kernel
def _zeros(length: int) -> Array:
    numbers = np.empty(length)
    for place in range(length):
        numbers[place] = 0.0
    return numbers


@kernel
def find_links(equations: Equations, pieces: Pieces, place: int, space: Workspace) -> None:
    """For the row whose values are in the workspace."""
    starts = equations.separator_starts
    for pivot in range(len(space.values)):
        end = starts[pivot]
        if isnan(space.values[pivot]):
            for link in range(starts[pivot], starts[pivot + 1]):
                other = equations.separators[link]
                is_linked = pieces.roots[place, other] == pieces.roots[place, pivot]
                if is_linked and isnan(space.values[other]):
                    space.links[end] = other
                    end += 1
        space.link_ends[pivot] = end


@kernel
def log_density(
    equations: Equations, parameters: Array, pieces: Pieces, piece: Piece, space: Workspace
) -> float:
    """Of the piece's measurements, given the states in the workspace. This leaves the triangle."""
    total = 0.0
    for position in range(piece.first, piece.end):
        total += _anchor(equations, parameters, pieces.parents_first[piece.place, position], space)
    for position in range(piece.first, piece.end):
        gaussian = pieces.in_order[piece.place, position]
        pivot = _take_in_hand(equations, parameters, gaussian, space)
        residual = space.residuals[gaussian]
        while pivot != NOWHERE:
            pivot, residual = _rotate(equations, pivot, residual, space)
        total -= residual * residual / 2  # noise that no unknown can change
    for position in range(piece.first, piece.end):
        gaussian = pieces.in_order[piece.place, position]
        if isnan(space.values[gaussian]):
            total += HALF_LOG_TAU - np.log(space.diagonal[gaussian])
    return total


@kernel
def _anchor(equations: Equations, parameters: Array, gaussian: int, space: Workspace) -> float:
    """Set a Gaussian's anchor and residual, and empty its line. Returns the log of its peak."""
    configuration = 0
    for edge in range(equations.parent_starts[gaussian], equations.parent_starts[gaussian + 1]):
        configuration += equations.strides[edge] * space.states[equations.parents[edge]]
    space.configurations[gaussian] = configuration
    first = equations.member_starts[gaussian]
    width = equations.member_starts[gaussian + 1] - first
    at = equations.parameter_starts[gaussian] + configuration * (width + 2)
    prediction = parameters[at]
    for member in range(width - 1):
        prediction += parameters[at + 2 + member] * space.anchors[equations.members[first + member]]
    if isnan(space.values[gaussian]):
        space.anchors[gaussian] = prediction
    space.diagonal[gaussian] = space.constants[gaussian] = 0.0
    # A measured one has no links. In the branch above, this would have numba count references.
    for link in range(equations.separator_starts[gaussian], space.link_ends[gaussian]):
        space.triangle[link] = 0.0
    space.residuals[gaussian] = (space.anchors[gaussian] - prediction) / parameters[at + 1]
    return float(parameters[at + width + 1])


@kernel
def _take_in_hand(equations: Equations, parameters: Array, gaussian: int, space: Workspace) -> int:
    """Write the coefficients of a Gaussian's equation in the line. Returns its first unknown."""
    first = equations.member_starts[gaussian]
    width = equations.member_starts[gaussian + 1] - first
    at = equations.parameter_starts[gaussian] + space.configurations[gaussian] * (width + 2)
    pivot = NOWHERE
    for member in range(width):
        other = equations.members[first + member]
        if isnan(space.values[other]):
            weight = 1.0 if other == gaussian else -parameters[at + 2 + member]
            space.line[other] = weight / parameters[at + 1]
            pivot = other if pivot == NOWHERE else min(pivot, other)
    return pivot


@kernel
def _rotate(
    equations: Equations, pivot: int, residual: float, space: Workspace
) -> tuple[int, float]:
    """A Givens rotation, which moves the pivot from the equation in hand into the triangle.
    Returns the equation's next unknown, and its new residual."""
    line, triangle = space.line, space.triangle
    entry, diagonal, constant = line[pivot], space.diagonal[pivot], space.constants[pivot]
    line[pivot] = 0.0
    cosine, sine = 1.0, 0.0
    if abs(entry) > NEGLIGIBLE:
        norm = space.diagonal[pivot] = sqrt(diagonal * diagonal + entry * entry)
        cosine, sine = diagonal / norm, entry / norm
    space.constants[pivot] = cosine * constant + sine * residual
    following = NOWHERE
    for link in range(space.link_ends[pivot] - 1, equations.separator_starts[pivot] - 1, -1):
        other, above = space.links[link], triangle[link]
        triangle[link] = cosine * above + sine * line[other]
        line[other] = cosine * line[other] - sine * above
        if line[other] != 0:
            following = other
    return following, cosine * residual - sine * constant


@kernel
def substitute_back(equations: Equations, pieces: Pieces, piece: Piece, space: Workspace) -> None:
    """From the triangle to the offsets, and by Takahashi's recursion to the covariances."""
    starts, links, weights, cross = equations.separator_starts, space.links, space.line, space.cross
    for position in range(piece.end - 1, piece.first - 1, -1):
        pivot = pieces.in_order[piece.place, position]
        if not isnan(space.values[pivot]):
            continue
        sd = 1 / space.diagonal[pivot]
        offset = -sd * space.constants[pivot]
        for link in range(starts[pivot], space.link_ends[pivot]):
            other = links[link]
            weights[other] = -sd * space.triangle[link]
            offset += weights[other] * space.offsets[other]
            cross[other] = weights[other] * space.variances[other]
        for link in range(starts[pivot], space.link_ends[pivot]):
            other = links[link]
            for further in range(starts[other], space.link_ends[other]):
                cross[other] += space.covariances[further] * weights[links[further]]
                cross[links[further]] += space.covariances[further] * weights[other]
        variance = sd * sd
        for link in range(starts[pivot], space.link_ends[pivot]):
            other = links[link]
            space.covariances[link] = cross[other]
            variance += weights[other] * cross[other]
            weights[other] = 0.0
        space.offsets[pivot] = offset
        space.variances[pivot] = variance
