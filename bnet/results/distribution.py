"""The distribution of one discrete variable, or the joint distribution of several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import islice, product
from math import isnan
from typing import TYPE_CHECKING, Any, Self, TypeAlias, overload

import numpy as np

from bnet._support.arrays import Array
from bnet._support.display import Grid, Tabular, format_number, format_probability
from bnet._support.labels import State, listing
from bnet.errors import InvalidArgument, UnknownState
from bnet.model.measurements.states import StateNumbers
from bnet.model.measurements.summary import IntervalSummary
from bnet.model.variable import Variable
from bnet.results.mixture import Numbers, checked_levels

if TYPE_CHECKING:
    import pandas as pd

Key: TypeAlias = State | tuple[State, ...]
"""A state of one variable, or a state of each of several."""


class Distribution(Tabular, Mapping[Key, float]):
    """A read-only mapping from each state to its probability, as ``query`` returns it.

    A joint distribution is keyed by tuples, in the order in which the variables were asked for.

    Notes
    -----
    A fitted variable that was cut also has numbers. Each interval keeps its mean, variance, lowest
    and highest number, and how often it held exactly those or 0. Quantiles and samples keep the
    repeated numbers, give the rest the flattest shape with the right mean and variance, and are
    whole if the column was. An empty interval stands for its middle, or its one bound. A table that
    was written by hand, saved by bnet 0.1 or taken from a textbook classifier has no numbers.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.datasets.asia()
    >>> net.query("lung", given={"smoke": "yes"})
    lung  probability
    yes      0.100000
    no       0.900000
    >>> round(net.query(["smoke", "lung"])["yes", "no"], 2)
    0.45
    """

    __slots__ = ("_probabilities", "_variables")

    def __init__(self, variables: Sequence[Variable], probabilities: Array) -> None:
        self._variables = variables
        self._probabilities = probabilities

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables, in the order of a key's states.

        Examples
        --------
        >>> import bnet
        >>> bnet.datasets.asia().query(["smoke", "lung"]).variables
        ('smoke', 'lung')
        """
        return tuple(variable.name for variable in self._variables)

    @property
    def mean(self) -> float:
        """The expected value of a fitted variable that was cut, or of one with numbers as states.

        A "(missing)" state is left out, here and in ``sd`` and ``quantile``.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.fit([("含糖率", "好瓜")], bnet.datasets.watermelon(), alpha=0)
        >>> round(net.query("含糖率").mean, 3)
        0.213
        """
        return self._numbers().mean_and_sd(self._probabilities[:, None]).item(0)

    @property
    def sd(self) -> float:
        """The standard deviation of a variable that has a ``mean``.

        Examples
        --------
        >>> from bnet import CPT, BayesianNetwork
        >>> BayesianNetwork([CPT("Goals", {0: 0.5, 4: 0.5})]).query("Goals").sd
        2.0
        """
        return self._numbers().mean_and_sd(self._probabilities[:, None]).item(1)

    @overload
    def quantile(self, p: float) -> float: ...
    @overload
    def quantile(self, p: Numbers) -> Array: ...
    def quantile(self, p: float | Numbers) -> float | Array:
        """The least value that a variable with a ``mean`` stays within, with probability ``p``.

        Parameters
        ----------
        p : float or array-like
            Above 0 and below 1. The result has the same shape.

        Examples
        --------
        >>> from bnet import CPT, BayesianNetwork
        >>> goals = BayesianNetwork([CPT("Goals", {0: 0.3, 1: 0.5, 2: 0.2})]).query("Goals")
        >>> goals.quantile([0.5, 0.9]).tolist()
        [1.0, 2.0]
        """
        levels = checked_levels(p)
        quantiles = self._numbers().quantiles(self._probabilities[:, None], levels.ravel())
        return quantiles.reshape(levels.shape) if levels.ndim else quantiles.item()

    def most_probable(self) -> Key:
        """The state with the highest probability, or a joint's tuple. A tie goes to the first.

        Examples
        --------
        >>> import bnet
        >>> bnet.datasets.asia().query("lung", given={"either": "yes"}).most_probable()
        'yes'
        """
        return next(islice(self, int(self._probabilities.argmax()), None))

    def to_dict(self) -> dict[State, Any]:
        """A plain dict, fit for ``json.dumps``. A joint has one level for each variable.

        Examples
        --------
        >>> import bnet
        >>> bnet.datasets.asia().query("smoke").to_dict()
        {'yes': 0.5, 'no': 0.5}
        """
        return _nested(self._variables, self._probabilities.tolist())

    def to_numpy(self) -> Array:
        """A copy of the probabilities, with one axis for each variable.

        Examples
        --------
        >>> import bnet
        >>> bnet.datasets.asia().query(["smoke", "lung"]).to_numpy()
        array([[0.05 , 0.45 ],
               [0.005, 0.495]])
        """
        return self._probabilities.copy()

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with the columns that are printed, indexed by the states.

        Examples
        --------
        >>> import bnet
        >>> bnet.datasets.asia().query("smoke").to_frame()["probability"].to_dict()
        {'yes': 0.5, 'no': 0.5}
        """
        from bnet.data.frames.output import labelled_frame

        axes = {variable.name: variable.states for variable in self._variables}
        columns = self._columns()
        return labelled_frame(np.stack(list(columns.values()), axis=-1), axes, list(columns))

    def __getitem__(self, key: Key | float) -> float:
        """The probability of a state. For a variable with cuts, a number selects its interval."""
        return self._probabilities.item(*map(Variable.index, self._variables, self._parts(key)))

    def __iter__(self) -> Iterator[Key]:
        if len(self._variables) == 1:
            return iter(self._variables[0].states)
        return self._configurations()

    def __len__(self) -> int:
        return self._probabilities.size

    def _parts(self, key: Key | float) -> tuple[object, ...]:
        states = key if isinstance(key, tuple) else (key,)
        if len(states) != len(self._variables):
            raise UnknownState(
                f"Give one state for each of {listing(self.variables)}, not {key!r}."
            )
        return states

    def _exact_key(self, key: Key | float) -> Key:
        states = tuple(map(Variable.state, self._variables, self._parts(key)))
        return states if len(states) > 1 else states[0]

    def _holding(self, summary: IntervalSummary) -> Self:
        """The same, where the evidence also says what the first variable's intervals hold."""
        first, *others = self._variables
        other = copy(self)
        other._variables = (first.with_cuts(first.cuts, summary), *others)
        return other

    def _numbers(self) -> StateNumbers:
        if len(self._variables) > 1:
            raise InvalidArgument(
                f"A joint has no mean, sd or quantiles. Ask for each of {listing(self.variables)}."
            )
        return self._variables[0].require_numbers()

    def _configurations(self) -> Iterator[tuple[State, ...]]:
        return product(*(variable.states for variable in self._variables))

    def _columns(self) -> dict[str, Array]:
        """The numbers to show for each key, by column name."""
        return {"probability": self._probabilities}

    def _title(self) -> str:
        return ""

    def _moments(self) -> dict[str, str]:
        """The mean and sd as they are printed, for a fitted variable that was cut."""
        if not is_of_measurement(self):
            return {}
        return {"mean": format_number(self.mean, self.sd), "sd": format_number(self.sd)}

    def _grid(self) -> Grid:
        columns = self._columns()
        numbers = zip(*(column.flat for column in columns.values()), strict=True)
        rows = (
            [*states, *map(format_probability, row)]
            for states, row in zip(self._configurations(), numbers, strict=True)
        )
        header = [*self.variables, *columns]
        moments = ", ".join(f"{name} {text}" for name, text in self._moments().items())
        title = ". ".join(filter(None, [moments.capitalize(), self._title()]))
        return Grid(title, header, rows, len(self), len(self._variables))


def _nested(variables: Sequence[Variable], cells: list[Any]) -> dict[State, Any]:
    first, *others = variables
    pairs = zip(first.states, cells, strict=True)
    return {state: _nested(others, cell) if others else cell for state, cell in pairs}


def is_of_measurement(belief: Distribution) -> bool:
    """Whether it is about one fitted variable that was cut, and that is not certainly missing."""
    first, *others = belief._variables
    return not others and first.summary is not None and not isnan(belief.mean)
