"""Loading a network, and a whole new process that loads one and answers a query."""

import subprocess
import sys
from functools import partial
from time import perf_counter

import pyagrum
from pgmpy.readwrite import BIFReader

import bnet
from bnet.limits import format_bytes
from tests.benchmarks.harness import Case, Timed, per_item
from tests.benchmarks.inputs import SCRATCH, bif_file, network

READERS = {
    "bnet": (bnet.load, lambda net, name: net[name].values),
    "pyAgrum": (pyagrum.loadBN, lambda model, name: model.cpt(name).toarray()),
    "pgmpy": (lambda path: BIFReader(path).get_model(), lambda m, name: m.get_cpds(name).values),
}


def loading(names):
    """The answer is each table's mean square, which does not depend on the order of its axes."""

    def set_up(title, name):
        (read, table_of), path = READERS[title], bif_file(name)
        read(str(warm_up))
        repeats = 1 if title == "pgmpy" or path.stat().st_size > 10**5 else 10

        def job():
            for _ in range(repeats):
                model = read(str(path))
            return lambda: [(table_of(model, v) ** 2).mean() for v in network(name).variables]

        return per_item(repeats, job)

    warm_up = SCRATCH / "warm-up.bif"
    bnet.datasets.asia().save(warm_up)
    for name in names:
        size = format_bytes(bif_file(name).stat().st_size)
        yield Case(f"{name}, {size}", {title: partial(set_up, title, name) for title in READERS})


PROGRAMS = {
    "bnet": "import bnet; p = bnet.load(path).query(target, given).to_numpy()",
    "pyAgrum": "import pyagrum as gum; net = gum.loadBN(path); "
    "p = gum.getPosterior(net, target=target, evs=given).tolist()",
    "pgmpy": "from pgmpy.readwrite import BIFReader; from pgmpy.inference import "
    "VariableElimination as VE; p = VE(BIFReader(path).get_model()).query([target], given).values",
}


def new_process(names):
    def job(program, name):
        target, *_, observed = network(name).variables
        inputs = str(bif_file(name)), target, {observed: network(name).states(observed)[0]}
        code = f"path, target, given = {inputs!r}; {program}; print(*p)"
        start = perf_counter()
        output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
        return Timed(perf_counter() - start, list(map(float, output.stdout.split())), peak=0)

    for name in names:
        yield Case(name, {t: partial(partial, job, code, name) for t, code in PROGRAMS.items()})
