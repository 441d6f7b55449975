"""From a search that is ready to run, to the graph that the user gets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnet._support.limits import check_non_negative
from bnet.dataset.selection import Selection
from bnet.errors import DataError
from bnet.graphs.dag import Edge, edges_of
from bnet.graphs.equivalence import undecided_edges
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.options import SearchOptions
from bnet.learning.structure.running import Search
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.scoring import score_if_quick
from bnet.learning.structure.search.strategies import SearchResult, Strongest
from bnet.learning.transforms.mapping import log_jacobian
from bnet.model.provenance import Provenance
from bnet.model.structure import StructureRecord

if TYPE_CHECKING:
    import networkx as nx

_MOST_TRIALS = 2
_MIXED_EFFORT = 0.3  # nearly collinear Gaussians have countless graphs that are all but equal


class Outcome(NamedTuple):
    """What a search found, and in which columns."""

    found: SearchResult
    search: Search
    selection: Selection
    predictors: Sequence[Edge] = ()
    """Edges whose direction was chosen for the sake of prediction, so that it says nothing."""

    def as_record(self) -> StructureRecord:
        """The graph by name, with the kinds, cuts and transforms that a fit must follow."""
        constraints, selection = self.search.constraints, self.selection
        parents = constraints.by_name(self.found.graph)
        undecided = undecided_edges(parents, constraints.fixes_direction).union(self.predictors)
        chose_transforms = selection.cases.continuous and self.search.score.name == "adjusted"
        return StructureRecord(
            {name: parents[name] for name in selection.names},
            selection.kinds,
            selection.cuts,
            Provenance(tuple(sorted(undecided))),
            tuple(edge for edge in edges_of(parents) if constraints.fixes_direction(*edge)),
            transforms=selection.cases.transforms if chose_transforms else None,
        )

    def as_graph(self, reported: ScoreOptions) -> nx.DiGraph[str]:
        """With the ``reported`` score, which need not be the one that was searched."""
        record, cases = self.as_record(), self.selection.cases
        score = self.found.score if reported == self.search.score else None
        if score is None and not (cases.with_gaps and self.search.budget.is_limited):
            score = score_if_quick(record.parents, cases, reported)
        if score is not None:
            score += log_jacobian(cases)
        names = self.search.constraints.names.labels
        moves = tuple((kind, names[a], names[b], gain) for kind, a, b, gain in self.found.moves)
        return record.to_graph(score=score, method=self.found.method, moves=moves)


def run_search(search: Search, selection: Selection, seed: Seed) -> Outcome:
    """Run a search with its progress shown."""
    with search.budget:
        found = search.run(selection.cases, np.random.default_rng(seed_sequence(seed)))
    return Outcome(found, search, selection)


def run_strongest(
    data: object, options: SearchOptions, effort: float, is_for_network: bool
) -> Outcome:
    """If nothing steers the search, its graph may give way to one that predicts better."""
    effort = check_non_negative("effort", effort)

    def run(rows: object, options: SearchOptions, effort: float = effort) -> Outcome:
        search, selection = options.prepare(rows, Strongest(effort))
        return run_search(replace(search, is_for_network=is_for_network), selection, options.seed)

    def quick_search(rows: object, options: SearchOptions) -> StructureRecord:
        return run(rows, options, effort=0).as_record()

    first = run(data, options)
    if options.is_steered:
        return first
    if options.target is not None:
        return _or_with_regression(first, options, partial(run, data), quick_search)
    if len(first.selection.cuts) > 1 and not first.selection.cases.continuous:
        return _or_with_gaussians(first, options, partial(run, data, effort=effort * _MIXED_EFFORT))
    return first


def _or_with_regression(
    first: Outcome,
    options: SearchOptions,
    search_again: Callable[[SearchOptions], Outcome],
    quick_search: Callable[[object, SearchOptions], StructureRecord],
) -> Outcome:
    from bnet.learning.structure.trials.regression import better_regression

    target = first.search.constraints.names.resolve(options.target)
    cases = first.selection.cases
    around = better_regression(first.as_record(), cases, target, options, quick_search)
    if around is None:
        return first
    found, search, selection, _ = search_again(around)
    # The regression's constraints are not the user's, so they must not fix any direction.
    free = Constraints(search.constraints.names.labels, options.edges)
    predictors = [(name, target) for name in free.by_name(found.graph)[target]]
    return Outcome(found, replace(search, constraints=free), selection, predictors)


def _or_with_gaussians(
    first: Outcome, options: SearchOptions, search_again: Callable[[SearchOptions], Outcome]
) -> Outcome:
    from bnet.learning.structure.trials import gaussians, rows

    cut = first.as_record()
    sample = rows.trial_rows(first.selection.cases, gaussians.MOST_ROWS)
    staying_cut: set[str] = set()
    for _ in range(_MOST_TRIALS):
        names = gaussians.blurred_measurements(cut, sample, but=staying_cut)
        if not names:
            break
        data = replace(options.data, discretize=dict.fromkeys(names, False))
        second = search_again(replace(options, data=data))
        mixed = second.as_record()
        try:
            misshapen = gaussians.misshapen(mixed, names, sample)
            if not misshapen and gaussians.is_better(mixed, cut, sample):
                return second._replace(predictors=_forced_edges(mixed, cut))
        except DataError:  # no row of the trial has all of some family
            break
        staying_cut.update(misshapen or names)
    return first


def _forced_edges(mixed: StructureRecord, cut: StructureRecord) -> list[Edge]:
    """An edge from a discrete variable to a Gaussian could not have led the other way. So only the
    search with cuts can vouch for its direction."""
    gaussians = cut.cuts.keys() - mixed.cuts.keys()
    vouched = set(edges_of(cut.parents)).difference(cut.provenance.undecided_edges or ())
    return [
        (parent, child)
        for parent, child in edges_of(mixed.parents)
        if child in gaussians and parent not in gaussians and (parent, child) not in vouched
    ]
