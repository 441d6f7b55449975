"""Seeded random networks and data for tests and benchmarks."""

import networkx as nx
import numpy as np
import pandas as pd

from bnet import CPT, BayesianNetwork


def random_table(rng, name, states, parents, zeros=0.0):
    """``states`` maps names to states. About ``zeros`` of the cells are zero."""
    shape = [len(states[variable]) for variable in (*parents, name)]
    values = rng.dirichlet(np.ones(shape[-1]), shape[:-1])
    values *= (rng.random(shape) >= zeros) | (values == values.max(axis=-1, keepdims=True))
    values /= values.sum(axis=-1, keepdims=True)
    return CPT.from_array(name, values, states[name], {p: states[p] for p in parents})


def random_network(seed, size=6, max_parents=3, max_states=3, zeros=0.0):
    """Tables in random order, with states of every type, and some variables with one state."""
    rng = np.random.default_rng(seed)
    names = [f"v{number}" for number in rng.permutation(size)]
    states, tables = {}, []
    for position, name in enumerate(names):
        count = 1 if rng.random() < 0.05 else int(rng.integers(2, max_states + 1))
        numbers = rng.permutation(count).tolist()
        kinds = [numbers, [f"s{number}" for number in numbers], [bool(n) for n in numbers]]
        states[name] = kinds[rng.integers(3 if count == 2 else 2)]
        chosen = rng.permutation(position)[: rng.integers(max_parents + 1)]
        tables.append(random_table(rng, name, states, [names[i] for i in chosen], zeros))
    return BayesianNetwork([tables[i] for i in rng.permutation(size)])


def network_on(parents, seed=0, state_count=2):
    """Random tables on the structure ``{name: parents}``."""
    rng = np.random.default_rng(seed)
    states = {name: [f"s{number}" for number in range(state_count)] for name in parents}
    return BayesianNetwork([random_table(rng, n, states, own) for n, own in parents.items()])


def forward_sample(net, rows, seed=0):
    """A categorical frame, drawn without bnet's inference."""
    rng = np.random.default_rng(seed)
    codes = {}
    for name in nx.lexicographical_topological_sort(net.graph):
        table = net[name]
        bounds = table.values.cumsum(axis=-1)[tuple(codes[parent] for parent in table.parents)]
        draws = rng.random((rows, 1)) * bounds[..., -1:]
        codes[name] = (draws >= bounds).sum(axis=1)
    return pd.DataFrame(
        {name: pd.Categorical.from_codes(codes[name], net.states(name)) for name in net.variables}
    )
