"""The PC algorithm: remove each edge whose ends test as independent, then find the colliders."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bnet._support.labels import Names, OneOrMore
from bnet._support.limits import check_count
from bnet.comparing import cpdag
from bnet.dataset.cuts.grades import cut_grades
from bnet.dataset.options import DataOptions, Discretize
from bnet.dataset.selection import select_columns
from bnet.graphs.equivalence import undecided_edges
from bnet.graphs.extension import extend_to_dag
from bnet.learning.independence.choice import TestMissing, Tests, check_significance, cut_as_asked
from bnet.learning.independence.skeleton import direct_colliders, find_skeleton
from bnet.learning.structure.numbering import in_order_of_content
from bnet.model.provenance import Provenance
from bnet.model.structure import StructureRecord

if TYPE_CHECKING:
    import networkx as nx


def pc(
    data: object,
    significance: float = 0.01,
    *,
    max_given: int | None = None,
    ordered: OneOrMore = (),
    ignore: OneOrMore | None = None,
    discrete: OneOrMore | None = None,
    continuous: OneOrMore | None = None,
    discretize: Discretize = None,
    sample_weight: object = None,
    missing: TestMissing = "available",
) -> nx.DiGraph[str]:
    """Find an equivalence class from tests of independence, whatever the columns' order and names.

    Parameters
    ----------
    data : frame, dict of columns or 2-D array
        The rows to learn from: pandas, polars, Arrow or Dask.
    significance : float, default 0.01
        An edge goes once a test of its ends has a p-value above this, so less gives fewer edges.
    max_given : int, optional
        The most variables that a test holds fixed. A limit saves time, and can leave extra edges.
    ignore : name or list of names, optional
        Columns to leave out.
    ordered, discrete, continuous, discretize, sample_weight, missing
        As in `independence_test`.

    Returns
    -------
    networkx.DiGraph
        As from `cpdag`: an edge that data cannot direct goes both ways. Its ``graph["dag"]`` is one
        member of the class, which `fit` takes.

    Notes
    -----
    It assumes that no common cause is left out. Where colliders contradict each other, the one with
    the stronger evidence stands. A set that determines one end of an edge leaves nothing to test,
    and does not remove the edge. The work can double with each further neighbour, and ten million
    sets of one size raise ``TooLarge``. One wrong test can spoil several edges, so
    `learn_structure` usually makes fewer errors.

    Examples
    --------
    >>> from bnet import datasets
    >>> patients = datasets.asia().sample(5000, seed=0)[["smoke", "bronc", "tub", "lung", "either"]]
    >>> found = pc(patients)
    >>> sorted(found.predecessors("either")), sorted(found.successors("either"))
    (['lung', 'tub'], [])
    """
    significance = check_significance(significance)
    if max_given is not None:
        max_given = check_count("max_given", max_given, least=0)
    options = DataOptions(
        ignore=ignore,
        discrete=discrete,
        continuous=continuous,
        discretize=discretize,
        sample_weight=sample_weight,
        missing=missing,
    )
    selection = select_columns(data, options, drops_subjects=True)
    measured = cut_as_asked(selection)
    cases = in_order_of_content(cut_grades(measured, selection.declared, {}))
    names = list(cases.columns)
    tests = Tests(cases, Names(names + selection.left_out).resolve_all(ordered, "ordered"))
    adjacent, separations = find_skeleton(names, tests, significance, max_given)
    graph = direct_colliders(adjacent, separations, tests)

    # Wrong tests can leave arrows that no DAG has, so the class is that of the nearest DAG.
    member = extend_to_dag(graph, preferred=set(), order=names).parents
    parents = {name: member[name] for name in selection.names}
    selection = selection._replace(cases=cut_grades(measured, selection.declared, parents))
    provenance = Provenance(tuple(sorted(undecided_edges(parents))))
    dag = StructureRecord(parents, selection.kinds, selection.cuts, provenance).to_graph()
    equivalence_class = cpdag(dag)
    equivalence_class.graph["dag"] = dag
    return equivalence_class
