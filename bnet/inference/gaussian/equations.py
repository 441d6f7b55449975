"""The Gaussians that bear on some rows, as flat arrays for the kernels."""

from collections.abc import Container, Iterable, Sequence
from itertools import accumulate, chain
from math import prod
from typing import Any, Final, NamedTuple, TypeVar

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import interpreted_as
from bnet.inference.gaussian.solution import HALF_LOG_TAU
from bnet.inference.model import Model
from bnet.inference.planning.gaussian_blocks import Block

Fields = TypeVar("Fields")

# When a Gaussian's equation takes part in a row, besides where one that does needs its value.
NEVER: Final = 0
IF_MEASURED: Final = 1
ALWAYS: Final = 2


class Equations(NamedTuple):
    """Gaussians are numbered in the order of their elimination. Lists of lists are laid end to end,
    with an array that says where each one starts."""

    variables: Integers
    """Each Gaussian's number in the model."""
    roles: Integers
    parents_first: Integers
    member_starts: Integers
    members: Integers
    """The continuous parents of each, and then itself."""
    separator_starts: Integers
    separators: Integers
    """What its elimination links, in a row that lacks all that any row lacks."""
    parent_starts: Integers
    parents: Integers
    """The discrete parents of each."""
    strides: Integers
    """From their states to the number of a configuration."""
    parameter_starts: Integers
    sum_starts: Integers
    """Each configuration's sums are its weight, the measured weight, the means and the scatter."""
    sizes: Integers
    """Of all the model's variables."""

    @classmethod
    def of(cls, model: Model, blocks: Sequence[Block], wanted: Container[int]) -> "Equations":
        """The equations of the ``wanted`` take part even where they are not measured."""
        counted = {gaussian for block in blocks for gaussian in block.equations}
        fronts = [front for block in blocks for front in block.fronts]
        linked = {front.pivot: front.separator for front in fronts}
        order = []
        for pivot, _, entering in fronts:
            order += [pivot, *(gaussian for gaussian in entering if gaussian not in linked)]
        order += [v for g in sorted(counted) for v in (g, *model.gaussians[g].continuous_parents)]
        numbers = {gaussian: number for number, gaussian in enumerate(dict.fromkeys(order))}
        regressions = [model.gaussians[gaussian] for gaussian in numbers]
        members = [
            (*regression.continuous_parents, gaussian) if gaussian in counted else (gaussian,)
            for gaussian, regression in zip(numbers, regressions, strict=True)
        ]
        shapes = [regression.parameters.shape for regression in regressions]
        lists = (
            numbers,
            [ALWAYS if g in wanted else IF_MEASURED if g in counted else NEVER for g in numbers],
            map(numbers.__getitem__, sorted(numbers, key=model.depths.__getitem__)),
            *_end_to_end([[numbers[v] for v in family] for family in members]),
            *_end_to_end([[numbers[v] for v in linked.get(g, ())] for g in numbers]),
            *_end_to_end([regression.discrete_parents for regression in regressions]),
            [stride for shape in shapes for stride in strides_of(shape[1:])],
            accumulate([(width + 1) * prod(shape) for width, *shape in shapes], initial=0),
            accumulate([(2 + (w - 1) * w) * prod(shape) for w, *shape in shapes], initial=0),
            model.sizes,
        )
        return cls(*(np.fromiter(numbers, np.int64) for numbers in lists))

    @property
    def mean_width(self) -> float:
        return len(self.members) / max(len(self.variables), 1)

    @property
    def has_wanted(self) -> bool:
        return ALWAYS in self.roles

    def parameters(self, model: Model) -> Array:
        """For each configuration: the intercept, the sd, the weights, and the log of the peak."""
        tables = [np.zeros(0)]
        for gaussian in self.variables.tolist():
            values = model.gaussians[gaussian].parameters
            values = values.reshape(len(values), -1)
            tables.append(np.vstack([values, -np.log(values[1]) - HALF_LOG_TAU]).T)
        return np.concatenate(tables, axis=None)


def _with_views(fields: Any) -> Any:
    return fields._make(field.data if isinstance(field, np.ndarray) else field for field in fields)


@interpreted_as(_with_views)
def each_by_item(fields: Fields) -> Fields:
    """As ``by_item``, for the arrays in a named tuple."""
    return fields


def strides_of(shape: Sequence[int]) -> list[int]:
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _end_to_end(lists: Sequence[Sequence[int]]) -> tuple[Iterable[int], Iterable[int]]:
    return accumulate(map(len, lists), initial=0), chain(*lists)
