"""What learning knew about a network, beyond the numbers in its tables."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from bnet._support.display import Grid, Tabular
from bnet.graphs.dag import Edge, Parents
from bnet.model.refinement import Refinement


@dataclass(frozen=True, repr=False)
class Trace(Tabular):
    """How EM went: the fit of the tables at the start of each iteration that was kept.

    Attributes
    ----------
    log_likelihood
        Of the data, at each of those iterations.
    objective
        The log-likelihood plus the log of the prior. This is what EM raises, and it never falls.
    iterations
        The passes over the data, including those spent on leaps that were not kept.
    converged
        False if EM stopped at ``max_iter``.

    Notes
    -----
    EM starts from the rows that each table has in full. After every two steps it tries a longer
    leap (SQUAREM), and keeps it only if the objective does not fall. A run holds its prior fixed,
    and whatever a Gaussian with too few rows borrows. Both are worked out again after a first run,
    and this trace is that of the final one. Only complete rows count as evidence for the default
    prior's model.

    By default, a table with a hidden member has a prior of at most one case for each row. On few
    rows a stronger one, such as ``alpha=1``, can make the hidden states all alike.

    Examples
    --------
    >>> import bnet
    >>> days = {"Rain": ["yes", "no", None], "Grass": ["wet", "dry", "wet"]}
    >>> bnet.fit([("Rain", "Grass")], days).em_trace.converged
    True
    """

    log_likelihood: tuple[float, ...]
    objective: tuple[float, ...]
    iterations: int
    converged: bool

    def _grid(self) -> Grid:
        ending = "converged" if self.converged else "stopped early"
        pairs = enumerate(zip(self.log_likelihood, self.objective, strict=True))
        rows = ([step, f"{logs:.6f}", f"{objective:.6f}"] for step, (logs, objective) in pairs)
        title = f"EM {ending} after {self.iterations} iterations"
        return Grid(title, ["step", "log_likelihood", "objective"], rows, len(self.objective), 0)


@dataclass(frozen=True)
class Provenance:
    """What the search and EM that made a network found out along the way."""

    undecided_edges: tuple[Edge, ...] | None = None
    """The edges that could as well point the other way, sorted. None if no search found them."""
    em_trace: Trace | None = None
    rows_per_weight: float | None = None
    """How many rows a weight of 1 counted as, which ``update`` keeps to. None without weights."""
    sequence: str | None = None
    """For a network over time, the column that told the sequences in its data apart."""
    refinements: Mapping[str, Refinement] = field(default_factory=dict)
    """For the measurements of which other numbers tell more than intervals can."""

    def after_edit(self, parents: Parents, untouched: Container[str] = ()) -> Provenance:
        """The facts that still hold after an edit that leaves the network with these parents.

        A regression must not overrule an edit, so it keeps only the ``untouched`` variables.
        """
        undecided = self.undecided_edges
        if undecided is not None:
            undecided = tuple((a, b) for a, b in undecided if a in parents.get(b, ()))
        kept = {n: old.among(untouched) for n, old in self.refinements.items() if n in untouched}
        refinements = {name: refinement for name, refinement in kept.items() if refinement.terms}
        return replace(self, undecided_edges=undecided, em_trace=None, refinements=refinements)

    def renamed(self, names: Mapping[str, str]) -> Provenance:
        """``names`` has the new name of every variable."""
        undecided = self.undecided_edges
        if undecided is not None:
            undecided = tuple(sorted((names[a], names[b]) for a, b in undecided))
        refinements = {names[name]: old.renamed(names) for name, old in self.refinements.items()}
        return replace(self, undecided_edges=undecided, refinements=refinements)
