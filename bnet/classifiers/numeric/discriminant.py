"""Gaussian discriminant analysis: each class is one multivariate Gaussian."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from bnet._support.arrays import Array
from bnet._support.labels import State, listing
from bnet._support.limits import CELL_BYTES, DEFAULT_MEMORY_LIMIT, check_memory, check_non_negative
from bnet.classifiers.classes import Classes, Priors, declare
from bnet.classifiers.classifier import Classifier
from bnet.classifiers.explanation import Derivation, remainder
from bnet.classifiers.features import Features
from bnet.classifiers.numeric.covariances import estimate_class_gaussians
from bnet.classifiers.numeric.matrix import Matrix
from bnet.classifiers.posteriors import Scorer
from bnet.classifiers.training import TrainingBatch
from bnet.data.frames.frame import Frame
from bnet.dataset.deciding.listing import judged_weights
from bnet.dataset.options import Declared
from bnet.dataset.reading import read_cases
from bnet.dataset.weights import WeightSummary
from bnet.errors import InvalidArgument, Option, TooLarge
from bnet.inference.batch.joints import ClassJoints
from bnet.learning.parameters.em import EMSettings, expected_counts
from bnet.learning.statistics.class_moments import RowsByClass
from bnet.learning.statistics.discrete import embed
from bnet.learning.statistics.sufficient import Statistics
from bnet.model.gaussian import Gaussian
from bnet.model.moments import Moments
from bnet.model.table import Table

_GIVEN_ROWS = 1e9  # given parameters are regularised as if they came from this many rows
_MOST_FOR_ELIMINATION = 100  # columns; with more, a projection integrates gaps out sooner
_MOST_LINKED = 2000


@dataclass(eq=False, repr=False)
class GaussianDiscriminant(Classifier):
    """One multivariate Gaussian for each class, by maximum likelihood, with EM for missing values.

    Parameters
    ----------
    shared_covariance : bool, default False
        One covariance for all classes, which makes the boundaries linear instead of quadratic.
    priors : sequence or mapping, optional
        Class probabilities in place of the fitted ones, in the order of ``classes_`` or by label.
    regularization : float, default 0
        The share of the way, from 0 to 1, that each covariance moves to the pooled variances.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    target_name_ : str
        The name of the class variable.
    network_ : BayesianNetwork
        The fitted model.
    priors_, means_, covariances_ : array
        Those of each class.

    Notes
    -----
    A singular covariance of d columns and n rows is regularised by at least d / (n + d). A column
    that is constant, or the same linear function of the others in every class, has no effect.
    Memory grows with the square of the columns, and with their cube if training has missing values.
    ``partial_fit`` fills those in from the rows so far, and does not revisit them.

    Examples
    --------
    >>> from bnet import datasets
    >>> melons = datasets.watermelon()
    >>> model = GaussianDiscriminant().fit(melons[["密度", "含糖率"]], melons["好瓜"])
    >>> model.predict_proba([[0.697, 0.460]]).round(6)
    array([[0.004712, 0.995288]])
    """

    shared_covariance: bool = False
    _: KW_ONLY
    priors: Priors = None
    regularization: float = 0.0

    @classmethod
    def from_parameters(
        cls,
        means: ArrayLike,
        covariances: ArrayLike,
        priors: Priors = None,
        *,
        classes: Iterable[State] | None = None,
        names: Sequence[str] | None = None,
    ) -> Self:
        """A classifier with given parameters. It has no rows for ``partial_fit`` to add to.

        Parameters
        ----------
        means : array or pandas frame
            A row for each class. A frame also gives the classes and the names.
        covariances : array
            One for each class, or one for all. In one dimension they may be plain variances.
        priors : sequence or mapping, optional
            In the order of the means, or by label. By default the classes are equally probable.
        classes, names : sequence, optional
            The labels and the column names. By default 0, 1, ... and ``x0``, ``x1``, ...

        Examples
        --------
        >>> model = GaussianDiscriminant.from_parameters([[0, 0], [2, 2]], [[1, 0], [0, 1]])
        >>> model.predict_proba([[1, 1]])
        array([[0.5, 0.5]])
        """
        if hasattr(means, "iterrows"):
            frame: Any = means
            covariances = _in_order_of(frame, covariances)
            classes = frame.index if classes is None else classes
            if names is None and all(isinstance(title, str) for title in frame):
                names = list(frame)
        means, covariances, shared = _checked_parameters(means, covariances)
        count, width = means.shape
        titles = [f"x{place}" for place in range(width)] if names is None else list(names)
        labels = list(range(count) if classes is None else classes)
        if (len(set(titles)), len(set(labels))) != (width, count):
            raise InvalidArgument(f"The means need {count} distinct classes and {width} names.")

        model = cls(shared)
        named = names is not None
        features = Features(titles, named, not named, titles if named else [], cls.__name__, False)
        model._set_features(features)
        model.target_name_ = features.class_name(None)
        model._classes = declare(labels, None, model.target_name_)
        model.classes_ = model._classes.labels
        order = list(map(labels.index, model.classes_.tolist()))
        if priors is not None:
            given = model._classes.priors(priors)
            model.priors = given if hasattr(priors, "items") else given[order]
        scatter = np.broadcast_to(covariances, (count, width, width))[order] * _GIVEN_ROWS
        rows = np.full(count, _GIVEN_ROWS)
        model._estimate(Moments(rows, means[order], scatter), rows)
        model._counted = None
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, batch: TrainingBatch) -> None:
        check_memory(
            6 * CELL_BYTES * len(self.classes_) * self.n_features_in_**2,
            DEFAULT_MEMORY_LIMIT,
            f"A covariance of {self.n_features_in_:,} columns for each class",
            "Use GaussianNB.",
        )
        earlier_moments, earlier_rows = self._counted_so_far(batch.earlier_classes)
        moments, rows, weights = batch.total(self._count, self._features.names)
        if not batch.earlier_classes:
            self._rows_per_weight: float | None = None
        if batch.weights is not None:
            weights = judged_weights(batch.frame, batch.weights, weights)
            scale, self._rows_per_weight = weights.scales(self._rows_per_weight)
            moments = moments.scaled(scale)
        if np.isnan(moments.mean).any():
            moments = self._expected_moments(batch, earlier_moments)
        self._counted: tuple[Moments, Array] | None = earlier_moments + moments, earlier_rows + rows
        self._estimate(*self._counted)

    def _counted_so_far(self, earlier: Classes | None) -> tuple[Moments, Array]:
        if not earlier:
            size = len(self.classes_)
            return Moments.empty((size,), self.n_features_in_), np.zeros(size)
        if self._counted is None:
            raise InvalidArgument("Given parameters have no rows to add to. Call fit instead.")
        moments, rows = self._counted
        widen = partial(embed, old=[earlier.variable], new=[self._classes.variable])
        return moments.regrouped(widen), widen(rows)

    def _count(self, frame: Frame, rows: RowsByClass) -> tuple[Moments, Array, WeightSummary]:
        """Each class's moments and its rows, of which any weight makes at least one."""
        matrix = Matrix(frame, self._features.names, allow_gaps=True)
        moments = rows.joint_moments(matrix.block, self.n_features_in_)
        weights = rows.weights
        class_rows = moments.weight
        if weights is not None:
            class_rows = rows._replace(weights=np.maximum(weights, weights > 0)).totals()
        return moments, class_rows, WeightSummary.of(weights, frame.rows)

    def _expected_moments(self, batch: TrainingBatch, earlier: Moments) -> Moments:
        """By EM in the network where each column depends on the class and all before it. The
        ``earlier`` rows help to fill the gaps."""
        names, target = sorted(self._features.names), self.target_name_
        check_memory(
            CELL_BYTES * len(self.classes_) * len(names) ** 3 * 2,
            DEFAULT_MEMORY_LIMIT,
            f"Filling in the missing values of {len(names):,} columns",
            "Fill them beforehand, or use NaiveBayes.",
        )
        places = list(map(self._features.labels.index, names))
        declared = Declared("em", continuous=set(names), rows_per_weight=self._rows_per_weight)
        cases = batch.labelled(read_cases(batch.frame, names, declared, batch.weights))
        parents = {name: [target, *names[:place]] for place, name in enumerate(names)}
        before = Statistics.empty({target: [], **parents}, cases, 1, DEFAULT_MEMORY_LIMIT)
        # The family of the last column holds them all.
        if cases.with_gaps:
            known = {name: earlier.of_columns(places[: at + 1]) for at, name in enumerate(names)}
            before = before.plus({target: earlier.weight, **known})
            counts, _ = expected_counts(before, cases, EMSettings())
            moments: Moments = counts[names[-1]]
            moments = moments.scaled(counts[target] / np.maximum(moments.weight, 1e-300))
        else:  # they were all in rows of weight 0
            moments = before.count(cases)[names[-1]]
        return moments.of_columns(np.argsort(places).tolist())

    def _estimate(self, moments: Moments, rows: Array) -> None:
        share = check_non_negative("regularization", self.regularization)
        if share > 1:
            raise InvalidArgument(
                Option("regularization"), f" is a share from 0 to 1, not {share}."
            )
        self._gaussians = estimate_class_gaussians(moments, rows, self.shared_covariance, share)
        self.means_ = self._gaussians.means
        self.covariances_ = np.broadcast_to(self._gaussians.covariances, moments.scatter.shape)
        self.priors_ = moments.weight / moments.weight.sum()
        if self.priors is not None:
            self.priors_ = self._classes.priors(self.priors)

    def _scorer(self, frame: Frame) -> Scorer:
        matrix = Matrix(frame, self._features.names, allow_gaps=True)

        def log_joints(rows: slice, exact: bool) -> Array:
            block = matrix.block(rows)
            logs: Array = (
                self._gaussians.log_densities(block, exact) + np.log(self.priors_)[:, None]
            )
            if matrix.has_gaps and (incomplete := np.isnan(block).any(axis=1)).any():
                logs[:, incomplete] = self._log_joints_with_gaps(block[incomplete], exact)
            return logs

        return Scorer(log_joints, min(matrix.row_cells, 128), self._derive)

    def _log_joints_with_gaps(self, block: Array, exact: bool) -> Array:
        gaussians = self._gaussians
        is_wide = len(gaussians.kept) > _MOST_FOR_ELIMINATION
        if is_wide and len(gaussians.redundant) == len(gaussians.constant):
            logs = [gaussians.log_densities_with_gaps(row, exact) for row in block]
            return np.transpose(logs + np.log(self.priors_))
        if not exact:  # far from its one value, a column's density would swamp the rest
            block[:, gaussians.constant] = np.nan
        columns = dict(zip(self._features.names, block.T, strict=True))
        return self._joints.by_elimination(columns, len(block))

    @cached_property
    def _joints(self) -> ClassJoints:
        return ClassJoints(self.network_.record, self.target_name_)

    def _derive(self, log_joint: Array) -> Derivation:
        prior = f"P({self.target_name_})", np.log(self.priors_)
        title = f"p({listing(self._features.names, str)} | {self.target_name_})"
        return Derivation([prior, remainder(title, [prior], log_joint)])

    def _tables(self) -> list[Table]:
        gaussians, names = self._gaussians, self._features.names
        kept = [names[place] for place in gaussians.kept]
        if len(kept) > _MOST_LINKED:
            raise TooLarge(
                f"The network of {len(kept):,} columns would have an edge for each pair, and takes "
                f"up to {_MOST_LINKED:,} columns. Read means_ and covariances_, or use GaussianNB."
            )
        parents = [self._classes.variable]
        tables = {
            name: Gaussian.from_variables(name, parents, kept[:place], gaussians.regression(place))
            for place, name in enumerate(kept)
        }
        for place, row in zip(gaussians.redundant, gaussians.regressions, strict=True):
            name = names[place]
            inputs = kept if row[2:].any() else []
            tables[name] = Gaussian.from_variables(name, [], inputs, row[: len(inputs) + 2])
        return [self._classes.table(self.priors_), *(tables[name] for name in names)]


def _in_order_of(means: Any, covariances: Any) -> Any:
    """A pandas frame of covariances goes by its labels, if they are the columns of the means."""
    if hasattr(covariances, "iterrows") and set(covariances) == set(means):
        return covariances.loc[means.columns, means.columns]
    return covariances


def _checked_parameters(means: Any, covariances: Any) -> tuple[Array, Array, bool]:
    try:
        means = np.array(means, dtype=float)
        covariances = np.array(covariances, dtype=float)
    except (TypeError, ValueError):
        raise InvalidArgument("means and covariances must be regular arrays of numbers.") from None
    if means.ndim == 1:
        means = means[:, None]
    if means.shape[1:] == (1,) and covariances.size in (1, len(means)):
        covariances = covariances.reshape((1, 1) if covariances.size == 1 else (-1, 1, 1))
    square = means.shape[1:] * 2
    if (
        means.ndim != 2
        or not means.size
        or covariances.shape not in (square, (len(means), *square))
    ):
        raise InvalidArgument(
            f"The means have shape {means.shape} and the covariances {covariances.shape}, but need "
            "(classes, columns), and (classes, columns, columns) or (columns, columns)."
        )
    if not (np.isfinite(means).all() and np.isfinite(covariances).all()):
        raise InvalidArgument("means and covariances must be finite.")
    scales = np.sqrt(np.abs(covariances.diagonal(0, -2, -1))) + 1e-300
    unit = covariances / scales[..., None] / scales[..., None, :]
    if not np.allclose(unit, unit.swapaxes(-1, -2)) or np.linalg.eigvalsh(unit).min() < -1e-9:
        raise InvalidArgument("A covariance must be symmetric, with no negative eigenvalue.")
    return means, covariances, covariances.ndim == 2
