"""The documented face of a network. Each method hands its work to a layer below."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeVar, cast, overload

from bnet._support.arrays import Array
from bnet._support.keywords import explains_keywords
from bnet._support.labels import OneOrMore, State
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_count
from bnet.any_network import Network, wrong_kind
from bnet.inference.evidence import Findings, by_variable, read_evidence
from bnet.inference.questions.estimates import estimate, read_sampling
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.inference.questions.refining import refined
from bnet.inference.questions.units import in_units
from bnet.model.edits.labels import rename
from bnet.model.provenance import Trace
from bnet.model.record import NetworkRecord, VariableInfo
from bnet.model.structure import StructureRecord
from bnet.model.table import Table
from bnet.results.distribution import Distribution
from bnet.results.joint_mixture import JointMixture
from bnet.results.mixture import Mixture

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

    from bnet.drawing.diagram import Diagram
    from bnet.inference.causes.contrast import Contrast
    from bnet.inference.causes.counterfactual import Noise
    from bnet.inference.exact.report import Plan
    from bnet.inference.sampling.draws import Seed
    from bnet.page.document import Page
    from bnet.results.effect import Effect
    from bnet.results.explanation import Explanation
    from bnet.results.marginals import Marginals
    from bnet.results.worked_elimination import WorkedElimination

Structure: TypeAlias = "BayesianNetwork | nx.DiGraph[str] | Iterable[tuple[str, str]]"
Method: TypeAlias = Literal["exact", "sampling"]
FrameT = TypeVar("FrameT")


class BayesianNetwork(Network[NetworkRecord, Table]):
    """An immutable network, valid from construction. Its edges follow from its tables.

    ``net[name]`` is a variable's table, and iterating gives the names. A network can be pickled,
    and queried from several threads.

    Parameters
    ----------
    tables
        A ``CPT`` or ``Gaussian`` for each variable, in any order; or another network's ``record``.

    Examples
    --------
    >>> from bnet import CPT
    >>> net = BayesianNetwork([
    ...     CPT("Rain", {"yes": 0.2, "no": 0.8}),
    ...     CPT("Grass", {"yes": {"wet": 0.9, "dry": 0.1},
    ...                   "no": {"wet": 0.2, "dry": 0.8}}, parents=["Rain"]),
    ... ])
    >>> net.query("Rain", given={"Grass": "wet"})
    Rain  probability
    yes      0.529412
    no       0.470588
    """

    def __init__(self, tables: Iterable[Table] | NetworkRecord) -> None:
        self._record = tables if isinstance(tables, NetworkRecord) else NetworkRecord.of(tables)

    @cached_property
    def _prepared(self) -> PreparedNetwork:
        return PreparedNetwork(self._record)

    # What it is made of

    @property
    def tables(self) -> tuple[Table, ...]:
        """The tables, in the order given."""
        return tuple(self._record.tables.values())

    @property
    def undecided_edges(self) -> tuple[tuple[str, str], ...] | None:
        """The edges whose direction the data did not decide, or None if no search found them."""
        return self._record.provenance.undecided_edges

    @property
    def em_trace(self) -> Trace | None:
        """How EM went, if the call that made this network ran it. An edit drops it."""
        return self._record.provenance.em_trace

    @cached_property
    def graph(self) -> nx.DiGraph[str]:
        """The structure, as a frozen networkx graph. Its ``copy()`` can be edited and fitted."""
        import networkx as nx

        graph = self._record.structure.to_graph()
        nx.freeze(graph)
        return graph

    def independent(self, a: OneOrMore, b: OneOrMore, given: OneOrMore | None = None) -> bool:
        """Whether the graph makes ``a`` independent of ``b``, by d-separation.

        Parameters
        ----------
        a, b
            A name, or several.
        given
            The variables that are observed.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().independent("tub", "lung"), asia().independent("tub", "lung", given="xray")
        (True, False)
        """
        from bnet.graphs.separation import are_independent

        return are_independent(self._record.parents, self._record.names, a, b, given)

    def markov_blanket(self, name: str) -> set[str]:
        """The variables that, once observed, make all others irrelevant to this one.

        Parameters
        ----------
        name
            The variable.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> sorted(asia().markov_blanket("lung"))
        ['either', 'smoke', 'tub']
        """
        variable = self._record.names.resolve(name)
        parents, children = self._record.parents, self._record.children[variable]
        return {*parents[variable], *children}.union(*map(parents.__getitem__, children)) - {
            variable
        }

    # Edits

    def replace(self, *tables: Table) -> BayesianNetwork:
        """A new network with some tables changed or added. It keeps what learning knew.

        Parameters
        ----------
        *tables
            Each takes the place of the table with its name, or is added.

        Examples
        --------
        >>> from bnet import CPT, datasets
        >>> healthier = datasets.asia().replace(CPT("smoke", {"yes": 0.1, "no": 0.9}))
        >>> round(healthier.query("lung")["yes"], 3)
        0.019
        """
        return BayesianNetwork(self._record.with_tables(tables))

    def set(
        self,
        name: str,
        probabilities: Mapping[Any, Any] | float,
        given: Findings | None = None,
    ) -> BayesianNetwork:
        """A new network with other numbers in one row. The rest of the row is rescaled to fit.

        Parameters
        ----------
        name
            The variable. If its table was fitted, it forgets its counts.
        probabilities
            ``{state: probability}``, or P(True) of a boolean variable. A Gaussian takes any of
            ``intercept``, ``sd`` and ``weights``.
        given
            The row, as ``{parent: state}`` for every discrete parent. A noisy gate then becomes a
            full table. It stays a gate if only one of its causes is named, which sets that
            cause's strength, or if none is, which sets its leak.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().set("lung", {"yes": 0.25}, given={"smoke": "yes"})["lung"]["yes"]
        {'yes': 0.25, 'no': 0.75}
        """
        from bnet.model.edits.numbers import set_row

        return BayesianNetwork(set_row(self._record, name, probabilities, given))

    def rename(self, names: Mapping[str, str]) -> BayesianNetwork:
        """A new network in which some variables have other names. All else stays as it was.

        Parameters
        ----------
        names
            ``{old: new}``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().rename({"smoke": "吸烟"})["lung"].parents
        ('吸烟',)
        """
        return BayesianNetwork(rename(self._record, names))

    def remove(self, name: OneOrMore) -> BayesianNetwork:
        """A new network without a variable, in which every answer about the others is the same.

        The variable is summed out: its child takes over its parents, and forgets any counts. One
        that is the common cause of several children cannot go, unless its parents determine it.

        Parameters
        ----------
        name
            The variable, or several.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> smaller = asia().remove("lung")
        >>> smaller["either"].parents
        ('tub', 'smoke')
        >>> [round(net.query("xray")["yes"], 4) for net in (asia(), smaller)]
        [0.1103, 0.1103]
        """
        from bnet.model.edits.removal import remove

        return BayesianNetwork(remove(self._record, name))

    def without_cuts(self) -> BayesianNetwork:
        """The same network with its intervals as plain states.

        Examples
        --------
        >>> from bnet import CPT
        >>> net = BayesianNetwork([CPT("Age", {"child": 0.2, "adult": 0.8}, cuts=[18])])
        >>> net.without_cuts()["Age"].cuts is None
        True
        """
        return self.replace(*(table.without_cuts() for table in self.tables))

    # Questions about one case

    @explains_keywords
    def query(
        self,
        variables: OneOrMore,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        interval: float | None = None,
        method: Method = "exact",
        samples: int | None = None,
        seed: Seed = 0,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Distribution | Mixture | JointMixture:
        """The distribution of one variable, or the joint of several, given the evidence.

        Parameters
        ----------
        variables
            A name, or several of one kind.
        given
            Observations, as ``{name: state}``. A list of states means "one of these". A Gaussian
            or cut variable takes a number, or a range from ``bnet.between``.
        do
            Interventions, as ``{name: state}``: the variable is set, and its table is ignored.
            ``given`` is then what is observed afterwards. For before, see ``counterfactual``.
        likelihood
            Soft evidence, as ``{name: {state: weight}}``. Only the ratios matter.
        interval
            On a fitted network, the probability of a credible interval to add, such as 0.9.
        method
            ``"sampling"`` estimates the answer, for a network too dense for an exact one.
        samples, seed
            How many draws an estimate or interval takes, and the seed of their random numbers.
        memory_limit
            In bytes. A question that would need more raises ``TooLarge`` before it starts.

        Returns
        -------
        Distribution, Mixture or JointMixture
            For discrete variables, one continuous variable, or several continuous ones.

        Notes
        -----
        A name or state matches exactly, or else by unambiguous spelling: letter case and outer
        spaces are ignored, ``True`` matches ``"TRUE"``, and ``1.0`` matches ``1`` and ``"1"``. An
        integer is never a position or a boolean. A ``likelihood`` names every state, with ratios of
        up to 1e300. Evidence of probability 0 raises ``ImpossibleEvidence``, even where it has no
        bearing on the answer, and tiny probabilities never underflow into that.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().query("lung", given={"xray": "yes", "smoke": "yes"})
        lung  probability
        yes      0.645991
        no       0.354009
        """
        prepared = self._prepared
        is_plain = do is None and likelihood is None and interval is None and samples is None
        if is_plain and method == "exact" and memory_limit == DEFAULT_MEMORY_LIMIT:
            known = prepared.plain_queries.answer(variables, given)
            if known is not None:
                return known
        question = prepared.ask(prepared.targets(variables), given, do, likelihood, memory_limit)
        question.require_one_kind()
        if interval is not None:
            from bnet.inference.diagnosis.intervals import credible_interval

            return credible_interval(question, interval, method, samples, seed)
        question = refined(question)
        if sampling := read_sampling(method, samples, seed):
            return in_units(estimate(question, sampling), question.evidence)
        return in_units(question.belief(), question.evidence)

    @explains_keywords
    def marginals(
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        method: Method = "exact",
        samples: int | None = None,
        seed: Seed = 0,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Marginals:
        """The distribution of each variable by itself. This is far quicker than a query for each.

        Parameters
        ----------
        variables
            A name or several; by default, all.
        given, do, likelihood, method, samples, seed, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> beliefs = asia().marginals(given={"xray": "yes"})
        >>> round(beliefs["tub"]["yes"], 3), round(beliefs["lung"]["yes"], 3)
        (0.092, 0.489)
        """
        from bnet.inference.questions.marginals import marginals

        prepared = self._prepared
        targets = prepared.everything if variables is None else prepared.targets(variables)
        question = prepared.ask(targets, given, do, likelihood, memory_limit)
        return marginals(question, read_sampling(method, samples, seed))

    @explains_keywords
    def probability(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        method: Method = "exact",
        samples: int | None = None,
        seed: Seed = 0,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """P(event | evidence).

        Parameters
        ----------
        event
            Written like ``given``. One that contradicts the evidence has probability 0.
        method
            ``"sampling"`` estimates the part that comes from linked ranges on Gaussians.
        given, do, likelihood, samples, seed, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> round(asia().probability({"lung": "yes", "bronc": "yes"}, given={"smoke": "yes"}), 3)
        0.06
        """
        from bnet.inference.questions import events

        question, findings = self._ask_about_event(event, given, do, likelihood, memory_limit)
        return events.probability(question, findings, read_sampling(method, samples, seed))

    def log_probability(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """The natural log of ``probability``, right even where that is too small for a float.

        Parameters
        ----------
        event
            Written like ``given``.
        given, do, likelihood, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> round(asia().log_probability({"smoke": "yes"}), 3)
        -0.693
        """
        from bnet.inference.questions import events

        question, findings = self._ask_about_event(event, given, do, likelihood, memory_limit)
        return events.log_probability(question, findings)

    def log_density(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """The natural log of the density of an event that has numbers, as in ``log_likelihood``.

        Parameters
        ----------
        event
            Written like ``given``. The probability of its states and ranges multiplies the density.
        given, do, likelihood, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet import Gaussian
        >>> round(BayesianNetwork([Gaussian("x", intercept=0, sd=1)]).log_density({"x": 0}), 3)
        -0.919
        """
        from bnet.inference.questions import events

        question, findings = self._ask_about_event(event, given, do, likelihood, memory_limit)
        return events.log_density(question, findings)

    @overload
    def most_probable(
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        top: None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Explanation: ...

    @overload
    def most_probable(
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        top: int,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> list[Explanation]: ...

    @explains_keywords
    def most_probable(
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        top: int | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Explanation | list[Explanation]:
        """The jointly most probable states of the unobserved variables, given the evidence.

        Parameters
        ----------
        variables
            Those to choose states for, with the rest summed out. By default, all that are discrete
            and unobserved. Gaussians are always integrated out.
        top
            Gives a list of this many best assignments, or of as many as are possible.
        given, do, likelihood, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().most_probable(["tub", "lung"], given={"xray": "yes"}).assignment
        {'tub': 'no', 'lung': 'yes'}
        """
        from bnet.inference.questions import assignments

        count = 1 if top is None else check_count("top", top, least=1)
        targets = assignments.variables_to_choose(self._prepared, variables, given, do)
        question = self._prepared.ask(targets, given, do, likelihood, memory_limit)
        best = assignments.most_probable(question, count)
        return best[0] if top is None else best

    @explains_keywords
    def sample(
        self,
        n: int,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        intervals: bool = False,
        seed: Seed = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> pd.DataFrame:
        """A frame of independent, unweighted rows, exact however rare the evidence is.

        Parameters
        ----------
        n
            The number of rows.
        intervals
            Whether a fitted variable that was cut gives the labels of its intervals. By default
            it gives numbers, within the range that it was fitted to.
        seed
            The same seed gives the same rows. By default, each call gives others.
        given, do, likelihood, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> patients = asia().sample(100, given={"lung": "yes"}, seed=0)
        >>> patients.shape, set(patients["either"])
        ((100, 8), {'yes'})
        """
        from bnet.inference.questions import assignments

        prepared = self._prepared
        question = prepared.ask(prepared.everything, given, do, likelihood, memory_limit)
        return assignments.sample(question, n, seed, intervals)

    def plan(
        self,
        variables: OneOrMore,
        given: OneOrMore | None = None,
        *,
        do: OneOrMore | None = None,
        likelihood: OneOrMore | None = None,
    ) -> Plan:
        """The elimination order and cost of a query, without running it.

        Parameters
        ----------
        variables
            A name, or several.
        given, do, likelihood
            As in ``query``, or just the names of the variables.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> sorted(asia().plan("lung", given=["xray"]).order)
        ['asia', 'either', 'smoke', 'tub']
        """
        from bnet.inference.questions.plans import plan

        return plan(self._prepared, variables, given, do, likelihood)

    # Questions about causes

    def effect(
        self,
        outcome: str | Findings,
        treatment: str,
        contrast: Contrast | None = None,
        given: Findings | None = None,
        interval: float | None = None,
        *,
        samples: int | None = None,
        seed: Seed = 0,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Effect:
        """How much setting a treatment to one value, rather than another, changes an outcome.

        Parameters
        ----------
        outcome
            ``{name: state}`` for a probability, where a list of states or a range will do too.
            Or the name of a numeric variable, for its mean.
        treatment
            The variable to set.
        contrast
            Its control value and its treated value. Pairs such as no and yes need none.
        given
            Limits the effect to the cases in which this is observed after the intervention.
        interval
            On a fitted network, the probability of a credible interval for the difference. It
            spans the undecided directions that tables can be turned to, and the confounding that
            cutting a common cause leaves. A difference that is 0 only for want of a path gets none.
        samples, seed, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().effect({"lung": "yes"}, "smoke")
        Effect of smoke on P(lung = yes)
        if set to    estimate
        smoke = no       0.01
        smoke = yes       0.1
        difference       0.09
        ratio              10
        """
        from bnet.inference.causes.effect import effect

        asked = outcome, treatment, contrast, given
        return effect(self._prepared, *asked, interval, samples, seed, memory_limit)

    def counterfactual(
        self,
        name: str,
        observed: Findings | None = None,
        do: Findings | None = None,
        noise: Noise | None = None,
        *,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Distribution | Mixture:
        """What a variable would have been in the case that was observed, had others been set.

        The case keeps its noise. Deterministic tables have none, a Gaussian keeps its residual in
        sds, and in a noisy gate the leak and each cause keep their own luck.

        Parameters
        ----------
        name
            The variable to ask about.
        observed
            What was seen before the intervention, written like ``given`` in ``query``.
        do
            The intervention.
        noise
            What to assume of any other table on a path from ``do``, if the answer depends on it.
            ``"monotone"``: the case keeps its rank in every row, which needs two states, numbers,
            intervals or ordered levels. ``"independent"``: another row is a fresh draw.
        memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> smoker = {"smoke": "yes", "lung": "yes"}
        >>> asia().counterfactual("lung", smoker, do={"smoke": "no"}, noise="monotone")
        lung  probability
        yes      0.100000
        no       0.900000
        """
        from bnet.inference.causes.counterfactual import counterfactual

        return counterfactual(self._prepared, name, observed, do, noise, memory_limit)

    def explain(
        self,
        name: OneOrMore,
        given: Findings | None = None,
        order: OneOrMore | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
    ) -> WorkedElimination:
        """A query worked by variable elimination, step by step, with every factor's numbers.

        It is for discrete variables. A working of over 100,000 numbers raises ``TooLarge``.

        Parameters
        ----------
        name
            The variable to ask about, or several.
        order
            The variables to sum out first. Any others follow in the order of ``plan``. One that is
            named here is summed out even if it could have been pruned.
        given, do, likelihood
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> working = asia().explain("lung", given={"xray": "yes"}, order=["smoke", "asia", "tub"])
        >>> working.order, list(working.pruned)
        (('smoke', 'asia', 'tub', 'either'), ['bronc', 'dysp'])
        """
        from bnet.inference.questions.working import explain

        targets = self._prepared.targets(name)
        question = self._prepared.ask(targets, given, do, likelihood, DEFAULT_MEMORY_LIMIT)
        return explain(refined(question), order)

    # Questions about each row of a frame

    def query_rows(
        self,
        name: str,
        frame: FrameT,
        *,
        numbers: bool = False,
        unknown: Literal["error", "missing"] = "error",
        impossible: Literal["error", "nan"] = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> FrameT:
        """P(name | row) for each row of a frame. Missing values are summed out.

        Parameters
        ----------
        name
            The variable to ask about. Its own column is not evidence.
        frame
            From pandas, polars, Arrow or Dask. A Dask frame gets a lazy answer.
        numbers
            Whether to give the ``mean`` and ``sd`` of a fitted variable that was cut, or of one
            whose states are numbers. A Gaussian always gives those.
        unknown
            ``"missing"`` treats a value that is not one of the states as missing.
        impossible
            ``"nan"`` goes on past a row of probability 0, and gives it NaN.
        memory_limit
            As in ``query``.

        Returns
        -------
        frame
            Of the same kind and index, with a column for each state, named by its text as in
            ``"True"``, or with ``mean`` and ``sd`` for a continuous variable.

        Notes
        -----
        Null, NaN and blank text are missing, while text such as ``"?"`` or ``"NA"`` is a label.
        Columns that are not variables are ignored, but at least one must be a variable. A near miss
        of a variable's name gets a warning, or an error if only spaces, hyphens, dots or
        underscores differ. Memory beyond the input and output does not grow with the rows.

        Examples
        --------
        >>> import pandas as pd
        >>> from bnet.datasets import asia
        >>> patients = pd.DataFrame({"smoke": ["yes", None], "xray": ["yes", "no"]})
        >>> asia().query_rows("lung", patients).round(3)
             yes     no
        0  0.646  0.354
        1  0.001  0.999
        """
        from bnet.inference.batch.frames import FrameQuestions, answer_rows

        engine = self._prepared.engine
        target = engine.model.index(name)
        ask = partial(FrameQuestions.posteriors, target=target, as_numbers=numbers)
        answer = answer_rows(engine, ask, frame, unknown, impossible, memory_limit)
        return cast(FrameT, answer)

    def log_likelihood(
        self,
        frame: object,
        *,
        unknown: Literal["error", "missing"] = "error",
        impossible: Literal["error", "nan"] = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Array:
        """The natural log of each row's probability or density. Missing values are summed out.

        A number counts by its density, whether its variable is Gaussian or was fitted with cuts.
        So models with other cuts, or with none, compare on the same rows.

        Parameters
        ----------
        frame, unknown, memory_limit
            As in ``query_rows``.
        impossible
            ``"nan"`` goes on past a row of probability 0, and gives it -inf.

        Notes
        -----
        The density of a cut variable integrates to 1, or sums to 1 over whole numbers. Beyond the
        range seen, it has a heavy tail with the weight of one row. It resolves nothing finer than a
        thousandth of the column's sd, so a repeated number earns no infinite spike.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().log_likelihood({"smoke": ["yes", "yes"], "lung": ["yes", None]}).round(3)
        array([-2.996, -0.693])
        """
        from bnet.inference.batch.frames import FrameQuestions, answer_rows

        engine, ask = self._prepared.engine, FrameQuestions.log_likelihoods
        answer = answer_rows(engine, ask, frame, unknown, impossible, memory_limit)
        return cast(Array, answer)

    def impute(
        self,
        frame: FrameT,
        *,
        unknown: Literal["error", "missing"] = "error",
        impossible: Literal["error", "nan"] = "error",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> FrameT:
        """A copy of the frame with each row's missing values set to their most probable states.

        The states of a row are chosen jointly. Given those, a Gaussian gets its mean, and a fitted
        variable that was cut gets its median.

        Parameters
        ----------
        frame, unknown, memory_limit
            As in ``query_rows``.
        impossible
            ``"nan"`` goes on past a row of probability 0, and leaves its cells missing.

        Notes
        -----
        A column keeps its type, unless a state does not fit it. A variable without a column links
        the missing values around it, and the cost is exponential in their number. The choice among
        equally probable fillings can depend on what other rows lack. A cut variable that was not
        fitted gets the median of the column's own numbers in the chosen interval, or else its
        middle. With a Dask frame, one worker gathers such columns.

        Examples
        --------
        >>> import pandas as pd
        >>> from bnet.datasets import asia
        >>> asia().impute(pd.DataFrame({"lung": ["yes", "no"], "xray": [None, "no"]}))
          lung xray
        0  yes  yes
        1   no   no
        """
        from bnet.inference.batch.frames import impute_rows

        answer = impute_rows(self._prepared.engine, frame, unknown, impossible, memory_limit)
        return cast(FrameT, answer)

    # Questions about an answer

    def influence(
        self,
        name: str,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> pd.DataFrame:
        """For each finding, a variable's distribution with and without it, most telling first.

        Parameters
        ----------
        name
            The variable whose answer is to be explained.
        given, do, likelihood, memory_limit
            As in ``query``.

        Returns
        -------
        pandas.DataFrame
            ``influence`` is the most that the two distributions differ on any event. ``conflict``
            is above 0 where the other findings make this one less likely.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> ranking = asia().influence("lung", given={"smoke": "yes", "xray": "yes"})
        >>> ranking[["variable", "influence"]].round(3)
          variable  influence
        0     xray      0.546
        1    smoke      0.157
        """
        from bnet.inference.diagnosis.influence import influence

        target = self._prepared.engine.model.index(name)
        question = self._prepared.ask((target,), given, do, likelihood, memory_limit)
        return influence(question, given, likelihood)

    def conflict(
        self,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """How badly the findings fit together: log(P(a) P(b) ... / P(a, b, ...)).

        Findings that support each other give a number below 0. One above 0 means that they are
        rarer together than chance would make them, which suggests a mistake or an unusual case.

        Parameters
        ----------
        given, do, likelihood, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().conflict({"lung": "yes", "xray": "no"}) > 0
        True
        """
        from bnet.inference.diagnosis.influence import conflict

        return conflict(self._prepared.ask((), given, do, likelihood, memory_limit))

    def next_observation(
        self,
        variables: OneOrMore,
        given: Findings | None = None,
        candidates: OneOrMore | None = None,
        costs: Mapping[str, float] | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> pd.DataFrame:
        """Rank the unobserved variables by the information that each would give, in nats.

        Parameters
        ----------
        variables
            The variable to learn about, or several discrete ones.
        candidates
            The variables that could be observed; by default, all others.
        costs
            ``{name: cost}`` ranks by information for the cost, which is 1 where not given.
        given, do, likelihood, memory_limit
            As in ``query``.

        Notes
        -----
        The frame has each candidate's mutual ``information`` with the variables, and its ``share``
        of their entropy. For a Gaussian target the share is 1 - exp(-2 information), which is that
        of its variance if the relation is linear. Gaussians are integrated numerically, over up to
        300 components, unless the evidence has a range on one.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> tests = asia().next_observation("lung", candidates=["smoke", "xray", "dysp"])
        >>> tests["variable"].tolist()
        ['xray', 'smoke', 'dysp']
        """
        from bnet.inference.diagnosis.next_observation import next_observation

        prepared = self._prepared
        question = prepared.ask(prepared.targets(variables), given, do, likelihood, memory_limit)
        return next_observation(question, candidates, costs)

    def sensitivity(
        self,
        name: str,
        state: State,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        spread: float = 0.1,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> pd.DataFrame:
        """The derivative of P(name=state | evidence) by each table entry, steepest first.

        As an entry moves, the rest of its row is rescaled, so that the row still sums to 1. Entries
        of exactly 0 or 1 state a rule, and come last.

        Parameters
        ----------
        name, state
            The probability in question.
        spread
            How far to move each entry for ``low`` and ``high``, as a share of its distance from
            0 or 1.
        given, do, likelihood, memory_limit
            As in ``query``.

        Returns
        -------
        pandas.DataFrame
            A row for each entry. At its ``threshold``, the most probable state ``becomes`` another.
            A row of two states is listed once, by its rarer state. The entries of a noisy gate are
            its strengths and its leak.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> steepest = asia().sensitivity("lung", "yes", given={"smoke": "yes"}).iloc[0]
        >>> steepest["variable"], steepest["given"], float(round(abs(steepest["derivative"]), 3))
        ('lung', 'smoke=yes', 1.0)
        """
        from bnet.inference.diagnosis.sensitivity import sensitivity

        target = self._prepared.engine.model.index(name)
        question = self._prepared.ask((target,), given, do, likelihood, memory_limit)
        question.require_discrete("sensitivity")
        return sensitivity(question, state, spread)

    # Pictures, and other libraries

    def draw(
        self,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        beliefs: bool | None = None,
        tables: bool = False,
        undecided: bool | None = None,
        shade: Mapping[str, float] | pd.DataFrame | None = None,
        only: OneOrMore | None = None,
        around: OneOrMore | None = None,
        direction: Literal["down", "right"] | None = None,
        title: str | None = None,
        layout: Literal["auto", "saved"] = "auto",
        method: Method = "exact",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Diagram:
        """A diagram, which shows itself in a notebook and has ``save(path)``.

        Parameters
        ----------
        beliefs
            Whether to show each variable's distribution. Evidence turns this on.
        tables
            Whether to show each variable's table.
        undecided
            Whether to leave the arrowhead off edges that data cannot direct. By default, a learned
            network does so.
        shade
            Colours the nodes by ``{name: number}``, or by the frame from ``influence``,
            ``next_observation`` or ``sensitivity``.
        only, around
            Show just these variables, or these with their Markov blankets.
        direction
            The way that the edges run. By default they run down, or right if that fits better.
        title
            A heading above the picture.
        layout
            ``"saved"`` keeps the positions from the network's file, spread out to make room.
        given, do, likelihood, method, memory_limit
            As in ``query``.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().draw(given={"xray": "yes"}, around="lung").save("lung.svg")
        """
        from bnet.drawing.network_scene import draw_network
        from bnet.drawing.selection import select
        from bnet.results.marginals import Marginals

        shown = select(self._record.parents, only, around, self._record.names)
        read_evidence(self._prepared.engine.model, given, do, likelihood)  # even without beliefs
        if beliefs is None:
            beliefs = given is not None or do is not None or likelihood is not None
        bars = Marginals({})
        if beliefs:
            names = [name for name in self if name in shown]
            bars = self.marginals(
                names, given, do=do, likelihood=likelihood, method=method, memory_limit=memory_limit
            )
        return draw_network(
            self._record,
            shown,
            direction,
            evidence={"likelihood": likelihood, "given": given, "do": do},
            beliefs=bars,
            tables=tables,
            undecided=undecided,
            shade=shade,
            title=title,
            layout=layout,
        )

    def explore(
        self, given: Findings | None = None, *, do: Findings | None = None, title: str | None = None
    ) -> Page:
        """A page on which anyone can click through the network, in a notebook or as one file.

        Parameters
        ----------
        given, do
            The findings that it opens with, as in ``query``.
        title
            Its heading.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().explore(given={"xray": "yes"}, title="Chest clinic").save("asia.html")
        """
        from bnet.page.export import export_page

        return export_page(self._record, given, do, title)

    def to_pgmpy(self) -> DiscreteBayesianNetwork | LinearGaussianBayesianNetwork:
        """The same network as pgmpy's discrete or linear Gaussian one.

        Examples
        --------
        >>> from bnet.datasets import asia
        >>> asia().to_pgmpy().check_model()
        True
        """
        from bnet.formats.pgmpy import to_model

        return to_model(self.tables)

    @property
    def _nodes(self) -> Mapping[str, Table]:
        return self._record.tables

    @property
    def _plain(self) -> NetworkRecord:
        return self._record

    def _with_info(self, info: Mapping[str, VariableInfo]) -> Self:
        return type(self)(replace(self._record, info=info))

    def _ask_about_event(
        self,
        event: Findings,
        given: Findings | None,
        do: Findings | None,
        likelihood: Findings | None,
        memory_limit: float,
    ) -> tuple[Question, dict[int, Any]]:
        findings = by_variable(self._prepared.engine.model, event, "event")
        return self._prepared.ask(tuple(findings), given, do, likelihood, memory_limit), findings


def read_structure(structure: Structure) -> StructureRecord:
    """Any form of structure as a record, checked for cycles."""
    if isinstance(structure, BayesianNetwork):
        return structure.record.structure
    if isinstance(structure, Network):
        raise wrong_kind(structure)
    return StructureRecord.from_graph(structure)
