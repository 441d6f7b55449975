from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bnet
from bnet.causal.adjustment import efficient_set
from bnet.causal.formulas import equation
from bnet.causal.identification import identify
from bnet.causal.plug_in import plug_in_means
from bnet.causal.sample import Sample
from bnet.causal.study import Study
from tests import reference
from tests.generate import network_on

NAPKIN = {"u": [], "v": [], "w": ["u", "v"], "z": ["w"], "x": ["z", "u"], "y": ["x", "v"]}


def confounded_graph(seed):
    """Parents by name, the hidden ones, a treatment, and an outcome that comes last."""
    rng = np.random.default_rng(seed)
    names = [f"v{number}" for number in rng.permutation(5)]
    parents = {
        name: [other for i, other in enumerate(names[:place]) if rng.random() < 0.8 / (place - i)]
        for place, name in enumerate(names)
    }
    hidden = [f"u{number}" for number in range(rng.integers(1, 4))]
    for cause in hidden:
        parents[cause] = []
        for name in rng.permutation(names)[:2].tolist():
            parents[name].append(cause)
    if seed % 4 == 0:  # one with parents of its own
        hidden.append(names[3])
    return parents, set(hidden), names[rng.integers(3)], names[-1]


def exact_rows(net, hidden):
    rows = pd.DataFrame([world | {"p": chance} for world, chance in reference.worlds(net)])
    return rows.groupby([name for name in net if name not in hidden], as_index=False)["p"].sum()


def is_identified(*question):
    try:
        identify(*question)
    except bnet.NotIdentifiable:
        return False
    return True


def test_every_formula_gives_the_truth(monkeypatch):
    monkeypatch.setattr(Sample, "resamples", 2)
    cases = [(NAPKIN, {"u", "v"}, "x", "y"), *map(confounded_graph, range(80))]
    kinds = set()
    for seed, (parents, hidden, x, y) in enumerate(cases):
        net = network_on(parents, seed)
        if not is_identified(parents, x, y, hidden):
            with pytest.raises(bnet.NotIdentifiable):
                bnet.estimate_effect(net, {}, {y: "s1"}, x, ("s0", "s1"), hidden)
            kinds.add("none")
            continue
        rows = exact_rows(net, hidden)
        truth = [reference.probability(net, {y: "s1"}, do={x: state}) for state in ("s0", "s1")]
        found = bnet.estimate_effect(
            net, rows, {y: "s1"}, x, ("s0", "s1"), hidden, sample_weight="p"
        )
        assert [found.control, found.treated] == approx(truth, abs=1e-9), found.formula
        kinds.add("ratio" if "/" in found.formula else "prime" if "'" in found.formula else "plain")

        # The general algorithm is right too where a simpler formula was used.
        columns = {name: (rows[name] == "s1").to_numpy(float) for name in net if name not in hidden}
        variables = {name: net[name].variable for name in columns if name != y}
        sample = Sample(variables, columns, np.ones(len(rows)), rows["p"].to_numpy())
        study = Study(sample, x, y, (0, 1), ("", ""), (0, 1))
        assert plug_in_means(study, identify(parents, x, y, hidden)).values == approx(truth)
    assert kinds == {"none", "ratio", "prime", "plain"}


def test_the_napkin_formula_reads_as_in_the_textbook():
    assert equation(identify(NAPKIN, "x", "y", {"u", "v"}), "x", "y") == (
        "P(y | do(x)) = Σ_{z} P(z) "
        "[[Σ_{w} P(w) P(x | w, z) P(y | w, x, z)] / [Σ_{w} P(w) P(x | w, z)]]"
    )


def test_verdicts_agree_with_y0():
    pytest.importorskip("y0", reason="y0 comes with the benchmark extra")
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    verdicts = []
    for parents, hidden, x, y in map(confounded_graph, range(400)):
        if all(name.startswith("u") for name in hidden):
            observed = [name for name in parents if name not in hidden]
            graph = NxMixedGraph.from_str_edges(
                nodes=observed,
                directed=[(a, b) for a, b in product(observed, observed) if a in parents[b]],
                undirected=[tuple(n for n in observed if u in parents[n]) for u in hidden],
            )
            verdicts.append(identify_outcomes(graph, Variable(x), Variable(y)) is not None)
            assert is_identified(parents, x, y, hidden) == verdicts[-1]
    assert 50 < sum(verdicts) < len(verdicts) - 50


def test_adjustment_sets_match_a_search_of_all_sets():
    counts = set()
    for seed in range(80):
        rng = np.random.default_rng(seed)
        graph = nx.DiGraph(pair for pair in combinations("abcdefgh", 2) if rng.random() < 0.35)
        graph.add_nodes_from("abcdefgh")
        x, y = "gh" if seed % 3 else rng.permutation(list("efgh"))[:2].tolist()
        hidden = set("b" * (seed % 2))
        back = nx.restricted_view(graph, [], list(graph.out_edges(x)))
        allowed = sorted(set(graph) - {x, y} - hidden - nx.descendants(graph, x))
        subsets = (set(names) for size in range(7) for names in combinations(allowed, size))
        valid = [names for names in subsets if nx.is_d_separator(back, x, y, names)]
        minimal = [names for names in valid if not any(other < names for other in valid)]
        assert bnet.adjustment_sets(graph, x, y, hidden) == minimal
        if nx.has_path(graph, x, y):
            parents = {name: list(graph.pred[name]) for name in graph}
            assert efficient_set(parents, x, y, hidden) in (valid or [None])
        counts.add(len(minimal))
    assert counts >= {0, 1, 2, 3}


def test_too_many_sets_are_refused():
    edges = [e for i in range(15) for e in [(f"a{i}", "x"), (f"a{i}", f"b{i}"), (f"b{i}", "y")]]
    with pytest.raises(bnet.TooLarge, match="10,000 minimal"):
        bnet.adjustment_sets(edges, "x", "y")


def test_the_reason_names_the_hidden_cause():
    edges = [("Z", "X"), ("Z", "Y"), ("X", "Y")]
    assert bnet.adjustment_sets(edges, "X", "Y") == [{"Z"}]
    with pytest.raises(bnet.NotIdentifiable, match="hidden 'Z', 'X' is confounded with 'Y'"):
        bnet.estimate_effect(edges, {"X": [0, 1], "Y": [0, 1]}, {"Y": 1}, "X", hidden="Z")
