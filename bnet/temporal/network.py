"""The documented face of a network over time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, cast

from bnet._support.arrays import Array
from bnet._support.labels import OneOrMore
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_count
from bnet.any_network import Network
from bnet.graphs.dag import Edge, edges_of
from bnet.inference.evidence import Findings
from bnet.inference.questions.estimates import read_sampling
from bnet.model.dynamic import DynamicRecord
from bnet.model.edits import over_time
from bnet.model.provenance import Trace
from bnet.model.record import NetworkRecord, VariableInfo
from bnet.model.table import Table
from bnet.network import BayesianNetwork, FrameT, Method

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bnet.drawing.diagram import Diagram
    from bnet.inference.sampling.draws import Seed
    from bnet.temporal.prepared import PreparedDynamicNetwork
    from bnet.temporal.questions import StepQuestions
    from bnet.temporal.tracker import Tracker

Unknown: TypeAlias = Literal["error", "missing"]

_FORECAST_SAMPLES = 10_000


class DynamicNetwork(Network[DynamicRecord, Table]):
    """An immutable network over time, whose tables serve every step.

    Its questions take a frame with a row for each step, in the order of time. Missing values and
    absent columns are summed out. ``net[name]`` is a variable's table for the later steps.

    Parameters
    ----------
    first
        For each variable with a parent in an earlier step, its table for the opening steps, where
        that parent does not exist yet. It may have several: each step uses the one that looks
        back furthest without passing the start. Or another network's ``record``, alone.
    step
        A ``CPT`` or ``Gaussian`` for each variable. A parent in an earlier step has a name such
        as ``"Rain[t-1]"`` or ``"Sales[t-12]"``.

    Notes
    -----
    Beside a Gaussian ``"Wear"``, a variable with cuts that is called ``"interval(Wear)"`` says
    which interval the wear lies in, so that discrete variables can depend on it. It has no column.
    It is read from the wear's number, and in a forecast or a sample from the wear's distribution.
    Such a forecast is a close approximation if the interval bears on later steps, and else exact.

    Where a row lacks the number, the interval follows its own table, or the belief in the wear if
    that table has no parents. Its children say nothing about the missing number. A plain network
    has no such link, so ``unroll`` and ``without_cuts`` refuse it.

    Examples
    --------
    >>> from bnet import CPT
    >>> weather = DynamicNetwork(
    ...     first=[CPT("Rain", 0.5)],
    ...     step=[CPT("Rain", {True: 0.7, False: 0.3}, parents=["Rain[t-1]"]),
    ...           CPT("Umbrella", {True: 0.9, False: 0.2}, parents=["Rain"])],
    ... )
    >>> weather.filter("Rain", {"Umbrella": [True, True]})["True"].round(3).tolist()
    [0.818, 0.883]
    """

    _WAY_TO_PLAIN = "Its unroll(steps) is a BayesianNetwork, and its edges are a structure."

    def __init__(
        self, first: Iterable[Table] | DynamicRecord = (), step: Iterable[Table] = ()
    ) -> None:
        self._record = first if isinstance(first, DynamicRecord) else DynamicRecord.of(first, step)

    @cached_property
    def _prepared(self) -> PreparedDynamicNetwork:
        from bnet.temporal.prepared import PreparedDynamicNetwork

        return PreparedDynamicNetwork(self._record)

    @property
    def first(self) -> tuple[Table, ...]:
        """The tables that serve at the start of a sequence."""
        return self._record.first

    @property
    def step(self) -> tuple[Table, ...]:
        """The tables that serve from then on."""
        return tuple(self._record.step.values())

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The (parent, child) pairs of the step's tables, sorted."""
        return tuple(edges_of(self._record.parents))

    @property
    def em_trace(self) -> Trace | None:
        """How EM went, if the call that made this network ran it."""
        return self._record.provenance.em_trace

    def unroll(self, steps: int) -> BayesianNetwork:
        """A plain network for some steps, which answers any question about them.

        Parameters
        ----------
        steps
            How many. Their variables have names such as ``"Rain[0]"``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> days = umbrella().unroll(3)
        >>> round(days.query("Rain[2]", do={"Rain[0]": True})[True], 2)
        0.58
        """
        self._record.check_no_intervals("A plain network")
        return BayesianNetwork(self._record.unrolled(steps))

    def replace(self, *tables: Table) -> DynamicNetwork:
        """A new network with some of the step's tables changed or added.

        Parameters
        ----------
        *tables
            Each takes the place of the table with its name. If it newly looks back, the table
            that it replaces serves at the start.

        Examples
        --------
        >>> from bnet import CPT, datasets
        >>> wet = CPT("Grass", {True: 0.9, False: 0.1}, parents=["Rain"])
        >>> datasets.umbrella().replace(wet).variables
        ('Rain', 'Umbrella', 'Grass')
        """
        return DynamicNetwork(over_time.with_tables(self._record, tables))

    def set(
        self, name: str, probabilities: Mapping[Any, Any] | float, given: Findings | None = None
    ) -> DynamicNetwork:
        """A new network with other numbers in one row of a step's table. First tables stay.

        Parameters
        ----------
        name, probabilities, given
            As in ``BayesianNetwork.set``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().set("Rain", 0.75, given={"Rain[t-1]": True})["Rain"][True]
        {False: 0.25, True: 0.75}
        """
        return DynamicNetwork(over_time.set_row(self._record, name, probabilities, given))

    def rename(self, names: Mapping[str, str]) -> DynamicNetwork:
        """A new network in which some variables have other names, at every step.

        Parameters
        ----------
        names
            ``{old: new}``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().rename({"Rain": "雨"})["雨"].parents
        ('雨[t-1]',)
        """
        return DynamicNetwork(over_time.rename(self._record, names))

    def remove(self, name: OneOrMore) -> DynamicNetwork:
        """A new network without a variable, in which every answer about the others is the same.

        As in ``BayesianNetwork.remove``. One that carries the past to others cannot go.

        Parameters
        ----------
        name
            The variable, or several.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().remove("Umbrella").variables
        ('Rain',)
        """
        return DynamicNetwork(over_time.remove(self._record, name))

    def without_cuts(self) -> DynamicNetwork:
        """The same network with its intervals as plain states, for formats that have no cuts.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().without_cuts() == umbrella()
        True
        """
        self._record.check_no_intervals("A network without cuts")
        first = [table.without_cuts() for table in self.first]
        step = [table.without_cuts() for table in self.step]
        return DynamicNetwork(self._record.edited(first, step))

    def filter(
        self,
        name: str,
        frame: FrameT,
        *,
        sequence: str | None = None,
        numbers: bool = False,
        unknown: Unknown = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> FrameT:
        """The belief in a variable at each step, given that step and those before it.

        Parameters
        ----------
        name
            The variable. If the frame has a column for it, that is evidence like any other.
        frame
            From pandas, polars or Arrow, with a row for each step.
        sequence
            The column or index level that tells sequences apart. Their rows may be interleaved.
        numbers
            Whether to give the ``mean`` and ``sd`` of a fitted variable that was cut, or of one
            whose states are numbers. A Gaussian always gives those.
        unknown
            ``"missing"`` treats a value that is not one of the states as missing.
        memory_limit
            In bytes. A question that would need more raises ``TooLarge``.

        Returns
        -------
        frame
            Of the same kind and index, with a column for each state, or ``mean`` and ``sd``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().filter("Rain", {"Umbrella": [True, None, False]}).round(3)
           False   True
        0  0.182  0.818
        1  0.373  0.627
        2  0.867  0.133
        """
        rows = self._read(frame, sequence, unknown, memory_limit)
        return cast(FrameT, rows.beliefs(self[name].name, smoothed=False, as_numbers=numbers))

    def smooth(
        self,
        name: str,
        frame: FrameT,
        *,
        sequence: str | None = None,
        numbers: bool = False,
        unknown: Unknown = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> FrameT:
        """The belief in a variable at each step, given its whole sequence.

        Parameters
        ----------
        name, frame, sequence, numbers, unknown, memory_limit
            As in ``filter``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().smooth("Rain", {"Umbrella": [True, True]})["True"].round(3).tolist()
        [0.883, 0.883]
        """
        rows = self._read(frame, sequence, unknown, memory_limit)
        return cast(FrameT, rows.beliefs(self[name].name, smoothed=True, as_numbers=numbers))

    def forecast(
        self,
        name: str,
        frame: FrameT,
        steps: int = 1,
        *,
        sequence: str | None = None,
        numbers: bool = False,
        method: Method = "exact",
        samples: int | None = None,
        seed: Seed = 0,
        unknown: Unknown = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> FrameT:
        """The belief in a variable at the steps that follow the last row of each sequence.

        Means and sds are exact even for a Gaussian whose discrete parents are not yet known,
        unless it is also a logarithm: then those of the logarithm are exact, and its own follow.
        If something is known of the future steps, add rows for them and call ``filter``.

        Parameters
        ----------
        steps
            How far ahead.
        method
            ``"sampling"`` simulates the future, where an exact answer would be too large.
        samples, seed
            How many futures are simulated for each sequence, by default 10,000, and the seed of
            their random numbers.
        name, frame, sequence, numbers, unknown, memory_limit
            As in ``filter``.

        Returns
        -------
        frame
            With ``steps`` rows for each sequence. Any ``sequence`` column comes first, and then
            ``steps_ahead``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().forecast("Rain", {"Umbrella": [True, True]}, 2).round(3)
           False   True
        0  0.347  0.653
        1  0.439  0.561
        """
        from bnet.temporal.forecasting import forecast

        steps = check_count("steps", steps, least=1)
        if samples is None and method == "sampling":
            samples = _FORECAST_SAMPLES
        sampling = read_sampling(method, samples, seed)
        rows = self._read(frame, sequence, unknown, memory_limit)
        return cast(FrameT, forecast(rows, self[name].name, steps, numbers, sampling))

    def most_probable(
        self,
        frame: FrameT,
        *,
        sequence: str | None = None,
        unknown: Unknown = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> FrameT:
        """The jointly most probable states of all that is unknown, by Viterbi's algorithm.

        Parameters
        ----------
        frame, sequence, unknown, memory_limit
            As in ``filter``.

        Returns
        -------
        frame
            A copy with its missing values filled, and with a column for each variable that had
            none. A Gaussian gets its mean, given that path.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> days = {"Umbrella": [True, True, False, True, True]}
        >>> umbrella().most_probable(days)["Rain"].tolist()
        [True, True, False, True, True]
        """
        return cast(FrameT, self._read(frame, sequence, unknown, memory_limit).most_probable())

    def log_likelihood(
        self,
        frame: object,
        *,
        sequence: str | None = None,
        unknown: Unknown = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Array:
        """The natural log of each row's probability or density, given the earlier steps.

        They sum to that of the whole frame, and a low one marks a surprise.

        Parameters
        ----------
        frame, sequence, unknown, memory_limit
            As in ``filter``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().log_likelihood({"Umbrella": [True, True, False]}).round(2)
        array([-0.6 , -0.45, -1.07])
        """
        return self._read(frame, sequence, unknown, memory_limit).log_likelihoods()

    def tracker(self, *, memory_limit: float = DEFAULT_MEMORY_LIMIT) -> Tracker:
        """A new ``Tracker``, which filters one step at a time in constant memory.

        Parameters
        ----------
        memory_limit
            As in ``filter``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> round(umbrella().tracker().update({"Umbrella": True}).query("Rain")[True], 3)
        0.818
        """
        from bnet.temporal.tracker import Tracker

        return Tracker(self._prepared, memory_limit)

    def sample(
        self,
        steps: int,
        *,
        sequences: int | None = None,
        intervals: bool = False,
        seed: Seed = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> pd.DataFrame:
        """A simulated sequence, as a frame with a row for each step.

        Parameters
        ----------
        steps
            Its length.
        sequences
            How many to draw, numbered in a first column called ``"sequence"``.
        intervals
            Whether a fitted variable that was cut gives the labels of its intervals, not numbers.
        seed
            The same seed gives the same rows. By default, each call gives others.
        memory_limit
            As in ``filter``.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().sample(30, sequences=4, seed=0).shape
        (120, 3)
        """
        from bnet.temporal.sampling import sample

        return sample(self._prepared, steps, sequences, intervals, seed, memory_limit)

    def draw(
        self,
        steps: int | None = None,
        given: Findings | None = None,
        *,
        tables: bool = False,
        title: str | None = None,
    ) -> Diagram:
        """A diagram with the steps in columns, which shows itself in a notebook.

        Parameters
        ----------
        steps
            How many to unroll. By default it shows one step, and what that reads of the past.
        given
            Findings in those steps, such as ``{"Umbrella[0]": True}``. They turn beliefs on.
        tables
            Whether to show each variable's table.
        title
            A heading above the picture.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> umbrella().draw(3, given={"Umbrella[0]": True}).save("days.svg")
        """
        from bnet.temporal.drawing import draw_step, draw_unrolled

        if steps is not None:
            return draw_unrolled(self._record, steps, given, tables, title)
        return draw_step(self._record, given, tables, title)

    def plot(self, name: str, frame: object, *, smooth: bool = False, forecast: int = 0) -> Figure:
        """A matplotlib figure of the belief in a variable against time, for one sequence.

        States are stacked bands. A variable that has numbers is its mean, within two sds.

        Parameters
        ----------
        name, frame
            As in ``filter``.
        smooth
            Whether each step's belief is given all rows, rather than those so far.
        forecast
            How many steps to add after the last row.

        Examples
        --------
        >>> from bnet.datasets import umbrella
        >>> figure = umbrella().plot("Rain", {"Umbrella": [True, True, False]}, forecast=3)
        >>> figure.savefig("rain.png")
        """
        from bnet.temporal.drawing import plot_beliefs

        rows = self._read(frame, None, "error", DEFAULT_MEMORY_LIMIT)
        return plot_beliefs(rows, self[name], smooth, check_count("forecast", forecast, least=0))

    def __eq__(self, other: object) -> bool:
        has_same_start = isinstance(other, DynamicNetwork) and {*self.first} == {*other.first}
        return has_same_start and super().__eq__(other)

    __hash__ = Network.__hash__

    @property
    def _nodes(self) -> Mapping[str, Table]:
        return self._record.step

    @property
    def _plain(self) -> NetworkRecord:
        return self._record.first_step

    def _with_info(self, info: Mapping[str, VariableInfo]) -> Self:
        return type(self)(self._record.edited(self.first, self.step, info))

    def _read(
        self, frame: object, sequence: str | None, unknown: str, memory_limit: float
    ) -> StepQuestions:
        from bnet.temporal.questions import StepQuestions

        return StepQuestions(self._prepared, frame, sequence, unknown, memory_limit)
