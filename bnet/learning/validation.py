"""Compare models on rows that they were not fitted to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from math import nan, sqrt
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bnet._support.arrays import Array, Indices
from bnet._support.labels import ColumnKey, is_gap, is_name
from bnet._support.limits import check_count
from bnet._support.progress import Progress
from bnet.data.frames.folds import WeightedRows, training_and_test_rows
from bnet.data.frames.frame import Frame
from bnet.data.frames.output import labelled_frame
from bnet.dataset.deciding.listing import Listing, judged_weights
from bnet.dataset.deciding.subjects import subject_column, subject_numbers
from bnet.dataset.encoding import read_measurements, state_positions
from bnet.dataset.weights import WeightSummary
from bnet.errors import ColumnName, DataError, InvalidArgument, Option, PythonAdvice, WrongType
from bnet.graphs.dag import as_graph
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.learning.parameters.fitting import fit
from bnet.network import BayesianNetwork, Structure

if TYPE_CHECKING:
    import pandas as pd

Model: TypeAlias = "Structure | Callable[..., BayesianNetwork]"

_LEAST_PROBABILITY = 1e-15
_MOST_COUNTED = 2**53  # past this, a float cannot tell one count from the next
_ROUNDED_PERCENTAGES = 0.5


def cross_validate(
    data: object,
    models: Mapping[str, Model],
    target: str | None = None,
    folds: int = 10,
    seed: Seed = 0,
    *,
    sample_weight: ArrayLike | str | None = None,
    groups: str | Literal[False] | None = None,
) -> pd.DataFrame:
    """Score each model on held-out rows, with every row held out once.

    Parameters
    ----------
    data : frame or dict of columns
        From pandas, polars or Arrow.
    models : dict
        Maps a name to a structure, which is fitted to each fold's training rows, or to a function
        from those rows to a network. A graph that was learned from all the rows has already seen
        the held-out ones, so pass ``bnet.learn`` itself to judge a search. ``[]`` is the baseline
        with no edges.
    target : str, optional
        A column to predict from the others.
    folds : int, default 10
        How many parts to divide the rows into. Each gets its share of the target's values.
    seed : int, default 0
        For the division, which is the same for every model.
    sample_weight : sequence or str, optional
        As in ``fit``, both for fitting and for the scores. A function gets its training rows'
        weights under this keyword. A row is held out whole, unless the rows are the cells of a
        table of counts. Then the cases that they count are dealt among the folds.
    groups : str or False, optional
        A column whose rows are held out together if they share a value, such as a patient's
        visits. By default it is one that plainly identifies subjects, such as ``patient_id``, if
        there is one. False holds out single rows.

    Returns
    -------
    pandas.DataFrame
        A row for each model. ``log_likelihood`` is the mean for a row, with its
        ``standard_error``; a column that only other models use counts as independent. A discrete
        target adds ``accuracy``, ``log_loss`` and ``auc``, and a numeric one adds ``rmse``.

    Notes
    -----
    The folds do not depend on the order of the rows. A label that no training row had is taken as
    missing. As the target, it is a wrong prediction and adds no log loss. With more than two
    classes, ``auc`` is the mean of each class against the rest.

    With groups, the scores are those for new subjects, the standard error allows for a subject's
    rows being alike, and ``attrs["groups"]`` of the result names the column. Models still get that
    column, so tell a search to ``ignore`` one that is not named like an id. ``auc`` compares rows
    within a fold, and is NaN if no fold has two classes.

    A table of all combinations is refused if its weights are shares or percentages, since they do
    not say how many cases it counts.

    Examples
    --------
    >>> import bnet
    >>> patients = bnet.datasets.asia().sample(2000, seed=0)
    >>> models = {"learned": bnet.learn, "smoking alone": [("smoke", "bronc")]}
    >>> scores = cross_validate(patients, models, target="bronc", folds=5)
    >>> scores["accuracy"].idxmax(), scores["log_likelihood"].idxmax()
    ('learned', 'learned')
    """
    if not isinstance(models, Mapping) or not models:
        raise WrongType(
            "models must map each name to a structure or to a function that gives a network, "
            'as in {"learned": bnet.learn}.'
        )
    frame, weights, given = _weighted_rows(Frame(data), sample_weight)
    folds = check_count("folds", folds, least=2)
    column_name = None if target is None else frame.require([str(target)])[str(target)]
    summary = WeightSummary.of(weights, frame.rows)
    grouping = _group_column(frame, groups, column_name, summary.total)
    numbers = None if grouping is None else _group_numbers(frame, grouping, weights, folds)
    are_counts = grouping is None and weights is not None and _are_dealt(frame, weights, given)
    rows = int(summary.total) if are_counts else summary.rows
    if folds > rows:
        raise InvalidArgument(Option("folds"), f" must be at most the {rows:,} rows.")
    random = np.random.default_rng(seed_sequence(seed))
    results = {name: _HeldOut() for name in models}
    divisions = training_and_test_rows(
        frame, weights, are_counts, numbers, folds, column_name, random
    )
    with Progress("Folds", folds) as progress:
        for training, test in divisions:
            nets = {name: _fitted(name, model, training) for name, model in models.items()}
            used = {name: _columns_used(net, frame) for name, net in nets.items()}
            for name, net in nets.items():
                left_out = set().union(*used.values()) - used[name]
                if column_name is not None and column_name not in used[name]:
                    left_out.add(column_name)
                results[name].add(_with_independent(net, left_out, training), test, column_name)
            progress.advance()
    scores = [result.scores() for result in results.values()]
    columns = list(dict.fromkeys(column for row in scores for column in row))
    table = np.array([[row.get(column, nan) for column in columns] for row in scores])
    compared = labelled_frame(table, {"model": list(models)}, columns)
    if grouping is not None:
        compared.attrs["groups"] = grouping
    return compared


def _weighted_rows(
    frame: Frame, sample_weight: object
) -> tuple[Frame, Array | None, WeightSummary]:
    """The frame without any column of weights, the rows that each of its rows counts as, and the
    weights as they were given."""
    weights = frame.weights(sample_weight)
    given = judged_weights(frame, weights, WeightSummary.of(weights, frame.rows))
    if is_name(sample_weight):
        frame = Frame(frame.table.drop([frame.column_named(sample_weight)]).to_native())
    return frame, None if weights is None else weights * given.scales(None)[0], given


def _group_column(frame: Frame, groups: object, target: object, cases: float) -> ColumnKey | None:
    if groups is None:
        return subject_column(frame, [target], cases)
    if groups is False:
        return None
    if groups is True or not is_name(groups):
        raise WrongType(Option("groups"), " must be the name of a column, or False.")
    if frame.column_named(groups) == target:
        raise InvalidArgument(Option("groups"), " cannot be the target, or no fold could learn it.")
    return frame.column_named(groups)


def _group_numbers(frame: Frame, name: ColumnKey, weights: Array | None, folds: int) -> Indices:
    numbers = subject_numbers(frame, name)
    count = np.count_nonzero(np.bincount(numbers, weights))
    if folds > count:
        raise InvalidArgument(
            "Rows with the same ", ColumnName(name), " are held out together, so ",
            Option("folds"), f" must be at most its {count:,} values. To hold out single rows, "
            "pass ", Option("groups", False), ".",
        )  # fmt: skip
    return numbers


def _are_dealt(frame: Frame, weights: Array, given: WeightSummary) -> bool:
    """Dealing a respondent's weight among the folds gives its answers away. Holding out a whole
    cell of a table scores a model on just what it never saw, which at least never flatters it."""
    listing = Listing.of((frame, weights))
    if given.rows < 2 or listing.measurements or listing.has_class_weights:
        return False
    are_percentages = given.has_fractions and abs(given.total - 100) <= _ROUNDED_PERCENTAGES
    if are_percentages or not given.are_counts:
        if listing.is_full:
            raise DataError(
                "The rows list each combination of values, as a table of counts does, but ",
                Option("sample_weight"),
                " holds shares, percentages or survey weights. Give the whole number of cases in "
                "each row.",
            )
        return False
    rest_on_few_rows = given.are_large and not given.are_survey_sized
    is_table = listing.are_cells or (
        rest_on_few_rows and (listing.are_few or given.are_few_and_uneven)
    )
    return is_table and given.rows < given.total < _MOST_COUNTED


def _fitted(name: str, model: Model, training: WeightedRows) -> BayesianNetwork | None:
    """None for a model without edges, which uses no column."""
    if isinstance(model, list) and not model:
        return None
    if isinstance(model, Iterable):  # a view of a graph's edges can be called too
        return fit(model, training.data, sample_weight=training.weights)
    if training.weights is None:
        net = model(training.data)
    else:
        _check_takes_weights(name, model)
        net = model(training.data, sample_weight=training.weights)
    if not isinstance(net, BayesianNetwork):
        raise WrongType(
            f"The model {name!r} must give a network, not {type(net).__name__}. "
            "To get one from a graph, call bnet.fit(graph, rows)."
        )
    return net


def _check_takes_weights(name: str, model: Callable[..., object]) -> None:
    try:
        signature(model).bind(None, sample_weight=None)
    except TypeError:
        raise WrongType(
            f"The model {name!r} must take the weights of its rows too",
            PythonAdvice(
                "weighted model",
                ", as in lambda rows, sample_weight: bnet.learn(rows, sample_weight=sample_weight)",
            ),
            ".",
        ) from None


def _columns_used(net: BayesianNetwork | None, frame: Frame) -> set[object]:
    if net is None:
        return set()
    return set(frame.with_aliases(net.record.titles).match(net.variables).values())


def _with_independent(
    net: BayesianNetwork | None, column_names: set[object], training: WeightedRows
) -> BayesianNetwork:
    """Likelihoods compare only if they are of the same columns."""
    if net is not None and not column_names:
        return net
    no_edges = as_graph(dict.fromkeys(sorted(map(str, column_names)), ()))
    independent = fit(no_edges, training.data, sample_weight=training.weights)
    return independent if net is None else net.replace(*independent.tables)


class _HeldOut:
    """What one model said of the held-out rows, fold by fold."""

    def __init__(self) -> None:
        self._by_row: dict[str, list[Array]] = defaultdict(list)
        """For each measure: its value in each row, and the weight that the row has for it."""
        self._by_class: dict[object, list[Array]] = defaultdict(list)
        """For each class: its probability in each row, and the row's weight as a member of that
        class and as one of another."""
        self._groups: list[Indices] = []

    def add(self, net: BayesianNetwork, held_out: WeightedRows, column_name: object) -> None:
        test = Frame(held_out.data)
        weights = np.ones(test.rows) if held_out.weights is None else held_out.weights
        # A label that no training row had says nothing for or against any model.
        used = test.with_aliases(net.record.titles).match(net.variables)
        rows = test.table.select(list(used.values())).to_native()
        logs = net.log_likelihood(rows, unknown="missing", impossible="nan")
        self._record("log_likelihood", logs, weights)
        if held_out.groups is not None:
            self._groups.append(held_out.groups)
        if column_name is None:
            return
        table = net[str(column_name)]
        is_class = table.variable is not None and table.cuts is None
        if is_class:
            self._add_classes(net, rows, weights, column_name)
        if not is_class or (len(table.states) > 2 and test.numbers(column_name) is not None):
            predicted = net.query_rows(
                table.name, rows, numbers=True, unknown="missing", impossible="nan"
            )
            truth = read_measurements(test, column_name, None)
            errors = Frame(predicted).as_array()[:, 0] - truth
            self._record("squared_error", errors**2, weights * ~np.isnan(truth))

    def _record(self, measure: str, values: Array, weights: Array) -> None:
        self._by_row[measure].append(np.array([values, weights])[:, weights > 0])

    def _add_classes(
        self, net: BayesianNetwork, rows: object, weights: Array, column_name: object
    ) -> None:
        variable, column = net[str(column_name)].variable, Frame(rows).column(column_name)
        assert variable is not None
        posteriors = net.query_rows(variable.name, rows, unknown="missing", impossible="nan")
        labelled = np.array([*(not is_gap(value) for value in column.values), False])[column.codes]
        weights = weights * labelled
        shares = np.nan_to_num(Frame(posteriors).as_array())
        states = np.array([*state_positions(variable, column.values), None], float)
        is_truth = states[column.codes, None] == np.arange(len(variable.states))
        of_truth = np.maximum((shares * is_truth).sum(axis=1), _LEAST_PROBABILITY)
        self._record("accuracy", is_truth[np.arange(len(shares)), shares.argmax(axis=1)], weights)
        self._record("log_loss", -np.log(of_truth), weights * is_truth.any(axis=1))
        for state, chances, is_member in zip(variable.states, shares.T, is_truth.T, strict=True):
            self._by_class[state].append(
                np.array([chances, weights * is_member, weights * ~is_member])
            )

    def scores(self) -> dict[str, float]:
        rows = {measure: np.hstack(folds) for measure, folds in self._by_row.items()}
        if not all(found.size for found in rows.values()):
            raise DataError("No held-out row has a value of the target that training had seen.")
        means = {name: np.average(values, weights=w) for name, (values, w) in rows.items()}
        mean = means.pop("log_likelihood")
        logs, weights = rows["log_likelihood"]
        error = nan
        if np.isfinite(mean) and self._groups:
            groups = np.unique(np.concatenate(self._groups), return_inverse=True)[1]
            sums = np.bincount(groups, weights * (logs - mean))
            error = sqrt(len(sums) * sums.var(ddof=1)) / weights.sum()
        elif np.isfinite(mean) and weights.sum() > 1:
            error = sqrt(np.average((logs - mean) ** 2, weights=weights) / (weights.sum() - 1))
        scores = {"log_likelihood": mean, "standard_error": error, **means}
        if "accuracy" in scores:
            scores["auc"] = _area_under_curve(self._by_class.values())
        if "squared_error" in scores:
            scores["rmse"] = sqrt(scores.pop("squared_error"))
        return scores


def _area_under_curve(classes: Iterable[list[Array]]) -> float:
    """The chance that a row of a class gets more of its probability than a row of another does,
    averaged over the classes. Rows are compared within a fold, since each has its own base rate."""
    areas = []
    for folds in classes:
        wins = pairs = 0.0
        for chances, as_member, as_other in folds:
            ranks = np.unique(chances, return_inverse=True)[1]
            members = np.bincount(ranks, as_member)
            others = np.bincount(ranks, as_other)
            wins += members @ (others.cumsum() - others / 2)
            pairs += members.sum() * others.sum()
        if pairs:
            areas.append(wins / pairs)
    return float(np.mean(areas)) if areas else nan
