"""Solve each piece of each row, for each configuration of the discrete parents that it lacks."""

from math import inf, isnan, log
from typing import Final, NamedTuple

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import fastest, kernel
from bnet.inference.flat import by_item, filled, unsigned
from bnet.inference.gaussian.equations import ALWAYS, Equations, each_by_item
from bnet.inference.gaussian.least_squares import (
    Piece,
    Workspace,
    find_links,
    log_density,
    new_workspace,
    substitute_back,
)
from bnet.inference.gaussian.pieces import NOWHERE, Columns, Pieces

# What a pass works out.
FACTORS: Final = 0
"""Base-2 log densities. The highest of each piece is taken out, and added to the first cell."""
SUMS: Final = 1
"""The weighted moments of each family, laid out as ``Equations.sum_starts`` says."""
COMPONENTS: Final = 2
"""For each wanted gap in each configuration: its Gaussian, place, weight, mean and variance."""

COMPONENT_WIDTH: Final = 5

_LOG_2: Final = log(2)
_WORK_PER_MEMBER = 10


class Pass(NamedTuple):
    goal: int
    is_shared: bool
    """Whether the factors lie in the hosts' tables. If not, a row has its own, end to end."""
    factors: Array
    """By cell and row. A pass for ``FACTORS`` writes these, and the others read them as weights.
    The first cell is that of the row's first piece."""
    found: Array


def run_pass(
    equations: Equations, parameters: Array, columns: Columns, pieces: Pieces, job: Pass
) -> Array:
    """What was ``found``."""
    run = fastest(_solve_rows, _WORK_PER_MEMBER * equations.mean_width * pieces.solved.sum())
    with np.errstate(all="ignore"):
        written = run(equations, parameters, columns, pieces, job)
    return job.found[:written] if job.goal == COMPONENTS else job.found


@kernel
def _solve_rows(
    equations: Equations, parameters: Array, columns: Columns, pieces: Pieces, job: Pass
) -> int:
    equations = each_by_item(equations)
    columns = each_by_item(columns)
    pieces = each_by_item(pieces)
    job = each_by_item(job)
    parameters = by_item(parameters)
    space = each_by_item(new_workspace(equations))
    cells = filled(len(job.factors), 0)
    written = 0
    for place in range(len(pieces.rows)):
        _load_row(equations, columns, pieces.rows[place], space)
        find_links(equations, pieces, place, space)
        at = own_cell = 0
        for number in range(pieces.counts[place]):
            piece = Piece(place, pieces.starts[place, number], pieces.starts[place, number + 1])
            host = pieces.hosts[place, number] if job.is_shared else NOWHERE
            count = _first_configuration(equations, pieces, place, at, space)
            for configuration in range(count):
                cell = own_cell + configuration
                if host != NOWHERE:
                    cell = _shared_cell(equations, columns, host, space)
                cells[configuration] = cell
                weight = job.factors[cell, place]
                if job.goal == FACTORS or weight > 0:
                    logs = log_density(equations, parameters, pieces, piece, space)
                    if job.goal == FACTORS:
                        job.factors[cell, place] = logs / _LOG_2
                    else:
                        substitute_back(equations, pieces, piece, space)
                        written = _report(equations, pieces, piece, space, weight, job, written)
                _next_configuration(equations, pieces, place, at, space)
            if job.goal == FACTORS and number:
                _take_out_highest(job.factors, cells, count, place)
            at += 1 + pieces.scopes[place, at]
            own_cell += count
    return written


@kernel
def _take_out_highest(logs: Array, cells: Integers, count: int, place: int) -> None:
    highest = -inf
    for configuration in range(count):
        value = logs[cells[configuration], place]
        if value > highest or isnan(value):
            highest = value
    for configuration in range(count if highest > -inf else 0):
        logs[cells[configuration], place] -= highest
    logs[0, place] += highest


@kernel
def _load_row(equations: Equations, columns: Columns, row: int, space: Workspace) -> None:
    for gaussian in range(len(space.values)):
        space.values[gaussian] = space.anchors[gaussian] = columns.values[gaussian, row]
        space.offsets[gaussian] = 0.0
    for edge in range(len(equations.parents)):
        space.states[equations.parents[edge]] = columns.codes[equations.parents[edge], row]


@kernel
def _shared_cell(equations: Equations, columns: Columns, host: int, space: Workspace) -> int:
    cell = columns.table_starts[host]
    for edge in range(equations.parent_starts[host], equations.parent_starts[host + 1]):
        cell += columns.table_strides[edge] * space.states[equations.parents[edge]]
    return int(cell)


@kernel
def _first_configuration(
    equations: Equations, pieces: Pieces, place: int, at: int, space: Workspace
) -> int:
    """Set the scope that starts ``at`` there to its first states. Returns how many there are."""
    count = 1
    for member in range(at + 1, at + 1 + pieces.scopes[place, at]):
        count *= equations.sizes[pieces.scopes[place, member]]
        space.states[pieces.scopes[place, member]] = 0
    return count


@kernel
def _next_configuration(
    equations: Equations, pieces: Pieces, place: int, at: int, space: Workspace
) -> None:
    """Count up, with the scope's last variable fastest."""
    carries = True
    for member in range(at + pieces.scopes[place, at], at, -1):
        parent = pieces.scopes[place, member]
        state = space.states[parent] + carries
        carries = state == equations.sizes[parent]
        space.states[parent] = 0 if carries else state


@kernel
def _report(
    equations: Equations,
    pieces: Pieces,
    piece: Piece,
    space: Workspace,
    weight: float,
    job: Pass,
    written: int,
) -> int:
    """Take in a solution. Returns how many numbers of components are now written."""
    found = job.found
    for position in range(piece.first, piece.end):
        gaussian = pieces.in_order[piece.place, position]
        if job.goal == SUMS:
            _add_family(equations, gaussian, space, weight, found)
        elif equations.roles[gaussian] == ALWAYS and isnan(space.values[gaussian]):
            found[written] = gaussian
            found[written + 1] = piece.place
            found[written + 2] = weight
            found[written + 3] = space.anchors[gaussian] + space.offsets[gaussian]
            found[written + 4] = space.variances[gaussian]
            written += COMPONENT_WIDTH
    return written


@kernel
def _add_family(
    equations: Equations, gaussian: int, space: Workspace, weight: float, sums: Array
) -> None:
    """Welford's update by the family's means, plus the covariances of its gaps."""
    members, first = equations.members, equations.member_starts[gaussian]
    width = equations.member_starts[gaussian + 1] - first
    at = equations.sum_starts[gaussian] + space.configurations[gaussian] * (2 + width + width**2)
    means, scatter = at + 2, at + 2 + width
    earlier = sums[at]
    sums[at] += weight
    sums[at + 1] += 0.0 if isnan(space.values[gaussian]) else weight
    share = weight / sums[at]
    deviations = space.residuals  # which the triangle has used up
    for i in range(width):
        member = members[first + i]
        deviations[i] = space.anchors[member] - sums[means + i] + space.offsets[member]
        sums[means + i] += share * deviations[i]
        scaled = earlier * share * deviations[i]
        for j in range(i + 1):
            sums[unsigned(scatter + i * width + j)] += scaled * deviations[unsigned(j)]

    for i in range(width):
        member = members[first + i]
        if isnan(space.values[member]):
            space.cross[member] = space.variances[member]
            for link in range(equations.separator_starts[member], space.link_ends[member]):
                space.cross[space.links[link]] = space.covariances[link]
            for j in range(width):
                other = members[first + j]
                if other >= member and isnan(space.values[other]):
                    sums[scatter + max(i, j) * width + min(i, j)] += weight * space.cross[other]
