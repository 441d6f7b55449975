"""The first questions of a new process, which has not called ``warm_up``.

The time runs from the loaded network to the last answer, so it includes any loading of kernels.
"""

import json
import subprocess
import sys
from compileall import compile_dir
from functools import partial
from random import Random

import bnet
from tests.benchmarks.harness import Case, Timed
from tests.benchmarks.inputs import bif_file, network, rows

PROGRAM = """
import json, sys, time
path, questions = json.load(sys.stdin)
{load}
start = time.perf_counter()
{prepare}
for target, given in questions:
    {ask}
print(json.dumps([time.perf_counter() - start, [float(p) for p in answer]]))
"""
BNET = {"load": "import bnet; net = bnet.load(path)", "prepare": ""}
AGRUM = {"load": "import pyagrum as gum; net = gum.loadBN(path)"}

QUERIES = {
    "bnet": BNET | {"ask": "answer = net.query(target, given).to_numpy()"},
    "pyAgrum VE": AGRUM
    | {
        "prepare": "engine = gum.VariableElimination(net); engine.setNumberOfThreads(1)",
        "ask": "engine.setEvidence(given); engine.setTargets({target}); "
        "answer = engine.posterior(target).tolist()",
    },
}
MARGINALS = {
    "bnet": BNET | {"ask": "answer = net.marginals(given=given)[target].to_numpy()"},
    "pyAgrum lazy": AGRUM
    | {
        "prepare": "engine = gum.LazyPropagation(net); engine.setNumberOfThreads(1)",
        "ask": "engine.setEvidence(given); "
        "answer = {name: engine.posterior(name) for name in net.names()}[target].tolist()",
    },
}


def _questions(name, count):
    """A random target and five findings from a sample, so that they are possible."""
    random, records = Random(name), rows(name, 200).to_dict("records")
    questions = []
    for record in random.choices(records, k=count):
        target, *observed = random.sample(network(name).variables, 6)
        questions.append((target, {variable: record[variable] for variable in observed}))
    return questions


def _in_new_process(parts, name, count):
    command = [sys.executable, "-c", PROGRAM.format(**parts)]
    inputs = json.dumps([str(bif_file(name)), _questions(name, count)]).encode()

    def job():
        output = subprocess.run(command, input=inputs, capture_output=True, check=True)
        return Timed(*json.loads(output.stdout), peak=0)

    return job


def _cases(programs, names, counts):
    bnet.warm_up()  # so that the kernels are on disk
    compile_dir(bnet.__path__[0], quiet=1)  # as an installer did for the peers
    for name in names:
        for count in counts:
            set_ups = {t: partial(_in_new_process, p, name, count) for t, p in programs.items()}
            yield Case(f"{name}, {count:,}", set_ups)


def queries(names):
    return _cases(QUERIES, names, [1, 10, 100, 1000, 10_000])


def marginals(names):
    return _cases(MARGINALS, names, [1, 10, 100])
