from itertools import combinations
from math import prod
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pandas as pd

import bnet
from bnet.dataset.options import DataOptions
from bnet.dataset.selection import select_columns
from bnet.graphs.cliques import cliques
from bnet.learning.structure import narrowing
from bnet.learning.structure.constraints import Constraints, EdgeOptions
from bnet.learning.structure.narrowing import Narrowing
from bnet.learning.structure.scores.choice import family_scores
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.search import orders
from tests.generate import network_on


def largest_clique(graph, net):
    families = [(name, *graph.predecessors(name)) for name in graph]
    return max(prod(len(net.states(name)) for name in clique) for clique in cliques(families))


def test_learn_drops_edges_until_its_cliques_are_small(monkeypatch):
    monkeypatch.setattr(narrowing, "MOST_CLIQUE_CELLS", 2000)
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 8)) + rng.normal(size=(400, 8))
    rows = pd.DataFrame(numbers).add_prefix("x").assign(shop=rng.choice(["a", "b"], 400))
    required = [("shop", "x0")]
    graph, net = (find(rows, required=required) for find in (bnet.learn_structure, bnet.learn))
    assert largest_clique(net.graph, net) <= 2000 < largest_clique(graph, net)
    assert set(required) < set(net.graph.edges) < set(graph.edges)
    assert len(net.graph.edges) >= 8


def test_a_clique_that_only_paths_make_is_broken_too(monkeypatch):
    monkeypatch.setattr(narrowing, "MOST_CLIQUE_CELLS", 2**4)
    graph = [frozenset()] * 6
    for first, second in combinations(range(6), 2):
        graph += [frozenset([first]), frozenset([second, len(graph)])]
    parents = {f"v{child:02}": [f"v{one:02}" for one in ones] for child, ones in enumerate(graph)}
    cases = select_columns(network_on(parents).sample(500, seed=0), DataOptions()).cases
    scores = family_scores(cases, ScoreOptions("bic").for_cases(cases), 0)
    sizes = [2] * len(graph)
    found = Narrowing(scores, Constraints(list(parents), EdgeOptions()), sizes).narrowed(graph)
    assert max(map(len, cliques([{child, *ones} for child, ones in enumerate(found)]))) <= 4
    assert sum(map(len, found)) > 30


def test_a_search_ends_sooner_where_narrowing_would_undo_its_gains(monkeypatch):
    monkeypatch.setattr(narrowing, "MOST_CLIQUE_CELLS", 2000)
    monkeypatch.setattr(orders, "new_trial", rounds := Mock(wraps=orders.new_trial))
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 20)) + rng.normal(size=(400, 20)) / 4
    rows = pd.DataFrame(numbers).add_prefix("x").assign(shop=rng.choice(["a", "b"], 400))
    bnet.learn(rows, max_parents=3)
    for_network = rounds.call_count
    bnet.learn_structure(rows, max_parents=3)
    assert for_network < rounds.call_count - for_network


def test_linked_gaussians_keep_few_enough_discrete_parents(monkeypatch):
    monkeypatch.setattr(narrowing, "_MOST_BELL_CURVES", 6 * 2**3)
    rng = np.random.default_rng(0)
    switches = rng.random((400, 6)) < 0.5
    chain = (3 * switches + rng.normal(size=(400, 6))).cumsum(axis=1)
    rows = pd.DataFrame(switches).add_prefix("s").join(pd.DataFrame(chain).add_prefix("x"))
    graph, net = (find(rows, discretize=False) for find in (bnet.learn_structure, bnet.learn))

    def most_curves(graph):
        blocks = nx.weakly_connected_components(graph.subgraph(rows.filter(like="x")))
        return max(
            len(block) * 2 ** len(nx.node_boundary(graph.reverse(), block)) for block in blocks
        )

    assert 8 < most_curves(net.graph) <= 48 < most_curves(graph)
