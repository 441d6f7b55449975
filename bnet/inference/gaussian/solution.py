"""Condition a block of Gaussians on its measurements, for many cases at once.

Each variable gives one equation: its noise, in units of its sd. The unknowns are eliminated one
at a time, as in a sparse QR factorisation. Every array has the cases as its last axis, with
length 1 where they all agree.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import inf, log, pi
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet.errors import InvalidArgument
from bnet.inference.flat import Scope
from bnet.inference.gaussian.rotations import Rotation, triangulate
from bnet.inference.model import Model
from bnet.inference.planning.gaussian_blocks import Block, Front

States: TypeAlias = Mapping[int, int | NDArray[np.integer]]
"""The state of each discrete variable: one for all cases, or one for each."""

HALF_LOG_TAU = log(2 * pi) / 2


class Conditional(NamedTuple):
    """A pivot's offset from its anchor, as a regression on the offsets of its separator."""

    front: Front
    intercept: Array
    weights: Array
    sd: Array

    def mean(self, offsets: Mapping[int, Array]) -> Array:
        total = self.intercept
        for variable, weight in zip(self.front.separator, self.weights, strict=True):
            total = total + weight * offsets[variable]
        return total


class _Equations(NamedTuple):
    """``matrix @ offsets + residuals`` is standard normal noise."""

    unknowns: Scope
    matrix: Array
    residuals: Array


class Solution:
    """The posterior of a block's unknowns.

    Attributes
    ----------
    log_density
        Of the measurements.
    conditionals
        One for each front, in the same order.
    anchors
        Each variable's measurement, or else its prediction from its parents' anchors. Unknowns are
        offsets from these, so that a large mean costs no digits.
    """

    def __init__(
        self, model: Model, block: Block, states: States, values: Mapping[int, Array]
    ) -> None:
        self.block = block
        self.log_density: Array = np.zeros(1)
        self.conditionals: list[Conditional] = []
        self.anchors = dict(values)
        self._model = model
        self._offsets: dict[int, Array] = {}
        self._covariances: dict[int, Array] = {}
        with np.errstate(all="ignore"):
            equations = {variable: self._equation(variable, states) for variable in block.equations}
            passed_on: dict[int, list[_Equations]] = {}
            for front in block.fronts:
                parts = [*map(equations.pop, front.equations), *passed_on.pop(front.pivot, ())]
                rest = self._eliminate(front, parts)
                if len(rest.matrix):
                    passed_on.setdefault(front.separator[0], []).append(rest)
            for fully_measured in equations.values():
                self._count_noise(fully_measured.residuals)
        if not (self.log_density < inf).all():
            raise out_of_range(model, [block.key])

    def mean(self, variable: int) -> Array:
        if variable not in self.block.unknowns:
            return self.anchors[variable]
        while variable not in self._offsets:  # back-substitution, only as far as is needed
            conditional = self.conditionals[-1 - len(self._offsets)]
            self._offsets[conditional.front.pivot] = conditional.mean(self._offsets)
        return self.anchors[variable] + self._offsets[variable]

    def sd(self, variable: int) -> Array:
        if variable not in self.block.unknowns:
            return np.zeros(1)
        return np.asarray(np.sqrt(np.maximum(self.covariance((variable,))[0, 0], 0)))

    def covariance(self, variables: Sequence[int]) -> Array:
        """Of unknowns that share an equation, or were requested jointly."""
        front = self.block.fronts[min(map(self.block.unknowns.__getitem__, variables))]
        while front.pivot not in self._covariances:
            self._add_covariance(self.conditionals[-1 - len(self._covariances)])
        scope = (front.pivot, *front.separator)
        if variables == scope:
            return self._covariances[front.pivot]
        places = np.array([scope.index(variable) for variable in variables])
        return np.asarray(self._covariances[front.pivot][places[:, None], places])

    def _equation(self, variable: int, states: States) -> _Equations:
        regression = self._model.gaussians[variable]
        parameters = regression.at(states)
        prediction = regression.predict(parameters, self.anchors)
        sd = parameters[1]
        anchor = self.anchors.setdefault(variable, prediction)
        self.log_density = self.log_density - (np.log(sd) + HALF_LOG_TAU)

        coefficients = {
            parent: parameters[place] / -sd
            for place, parent in enumerate(regression.continuous_parents, 2)
            if parent in self.block.unknowns
        }
        if variable in self.block.unknowns:
            coefficients[variable] = 1 / sd
        matrix = np.array([list(coefficients.values())])
        return _Equations(tuple(coefficients), matrix, ((anchor - prediction) / sd)[None])

    def _eliminate(self, front: Front, parts: Sequence[_Equations]) -> _Equations:
        """Record the pivot's conditional, and return the equations that are left without it."""
        matrix, residuals = _stack(front, parts)
        rotate = Rotation(matrix[:, 0])
        weights, matrix = rotate(matrix[:, 1:])
        intercept, residuals = rotate(residuals)
        sd = 1 / rotate.norm
        self.log_density = self.log_density + (HALF_LOG_TAU - np.log(rotate.norm))
        self.conditionals.append(Conditional(front, intercept * -sd, weights * -sd, sd))

        width = len(front.separator)
        if len(matrix) > (2 * width + 2 if width else 0):  # a few spare ones cost less to carry
            matrix, residuals, noise = triangulate(matrix, residuals)
            self._count_noise(noise)
        return _Equations(front.separator, matrix, residuals)

    def _count_noise(self, residuals: Array) -> None:
        """Take in equations that have no unknown left."""
        self.log_density = self.log_density - 0.5 * (residuals * residuals).sum(axis=0)

    def _add_covariance(self, conditional: Conditional) -> None:
        """Takahashi's recursion: a front's covariances follow from those of its separator."""
        front, _, weights, sd = conditional
        inner = self.covariance(front.separator) if front.separator else np.zeros((0, 0, 1))
        try:
            with np.errstate(over="raise"):
                cross = (inner * weights).sum(axis=1)
                variance = sd * sd + (cross * weights).sum(axis=0)
        except FloatingPointError:
            raise out_of_range(self._model, [self.block.key]) from None
        table = np.empty((len(inner) + 1, len(inner) + 1, len(variance)))
        table[0, 0] = variance
        table[0, 1:] = table[1:, 0] = cross
        table[1:, 1:] = inner
        self._covariances[front.pivot] = table


def out_of_range(model: Model, gaussians: Iterable[int]) -> InvalidArgument:
    return InvalidArgument(
        f"The values or variances around {listing(model.names(gaussians))} pass the range of "
        "floating-point numbers. Check the weights, and the units of the evidence."
    )


def _stack(front: Front, parts: Sequence[_Equations]) -> tuple[Array, Array]:
    """One matrix with a column for the pivot and each of its separator, and its residuals."""
    scope = (front.pivot, *front.separator)
    # An unknown that nothing constrains gets one empty equation, and so an infinite variance.
    height = sum([len(part.matrix) for part in parts]) or 1
    matrix_cases = max([1, *[part.matrix.shape[-1] for part in parts]])
    residual_cases = max([matrix_cases, *[part.residuals.shape[-1] for part in parts]])
    matrix = np.zeros((height, len(scope), matrix_cases))
    residuals = np.zeros((height, residual_cases))
    start = 0
    for part in parts:
        stop = start + len(part.matrix)
        matrix[start:stop, list(map(scope.index, part.unknowns))] = part.matrix
        residuals[start:stop] = part.residuals
        start = stop
    return matrix, residuals
