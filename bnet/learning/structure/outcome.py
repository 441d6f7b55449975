"""From a search that is ready to run, to the graph that the user gets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnet.dataset.selection import Selection
from bnet.graphs.dag import Edge, edges_of
from bnet.graphs.equivalence import undecided_edges
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.learning.structure.running import Search
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.scoring import score_if_quick
from bnet.learning.structure.search.strategies import SearchResult
from bnet.learning.transforms.mapping import log_jacobian
from bnet.model.provenance import Provenance
from bnet.model.structure import StructureRecord

if TYPE_CHECKING:
    import networkx as nx


class Outcome(NamedTuple):
    """What a search found, and in which columns."""

    found: SearchResult
    search: Search
    selection: Selection
    predictors: Sequence[Edge] = ()
    """Edges whose direction was chosen for the sake of prediction, so that it says nothing."""
    refines: bool = False
    """Whether the options leave a fit free to add regressions that reach across the graph."""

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
            refines=self.refines and bool(selection.cuts),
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
