"""The networks, files and rows that the benchmarks share."""

import gzip
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyagrum

import bnet
from tests.generate import chain, forward_sample, grid, network_on, random_network, random_table
from tests.reference_data import NETWORKS, REFERENCE_DATA, network_path

_scratch = TemporaryDirectory()
SCRATCH = Path(_scratch.name)

GENERATED = {
    "chain": lambda: chain(1000, state_count=4),
    "grid": lambda: grid(14),
    "hub": lambda: network_on({"c": []} | {f"x{i}": ["c"] for i in range(1000)}, state_count=3),
    "random": lambda: _with_text_states(random_network(11, size=150, max_states=4)),
    "many-states": lambda: grid(3, state_count=30),
}
STANDARD = NETWORKS if (REFERENCE_DATA / "networks").is_dir() else []


def available(names):
    return [name for name in names if name in GENERATED or name in STANDARD]


def _with_text_states(net):
    sizes = {name: max(len(net.states(name)), 2) for name in net.variables}
    states = {name: [f"s{i}" for i in range(size)] for name, size in sizes.items()}
    rng = np.random.default_rng(0)
    return bnet.BayesianNetwork(random_table(rng, t.name, states, t.parents) for t in net.tables)


@cache
def network(name):
    return GENERATED[name]() if name in GENERATED else bnet.load(network_path(name))


def fresh(name):
    """A copy that has cached no plan."""
    return bnet.BayesianNetwork(network(name).tables)


@cache
def bif_file(name):
    path = SCRATCH / f"{name}.bif"
    if name in GENERATED:
        network(name).save(path)
    else:
        path.write_bytes(gzip.decompress(network_path(name).read_bytes()))
    return path


@cache
def rows(name, count):
    return forward_sample(network(name), count)


def with_gaps(frame, share):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def as_agrum(net):
    """The same numbers in double precision, which pyAgrum's own reader would not give."""
    model = pyagrum.BayesNet()
    for table in net.tables:
        model.add(pyagrum.LabelizedVariable(table.name, "", list(table.states)))
    for table in net.tables:
        for parent in reversed(table.parents):  # its first axis, the child, varies fastest
            model.addArc(parent, table.name)
        model.cpt(table.name).fillWith(table.values.ravel().tolist())
    return model
