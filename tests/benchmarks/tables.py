"""Reading a CSV file, and learning from one."""

from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyagrum
import pyarrow.csv

import bnet
from bnet.workers import thread_count
from tests.benchmarks.harness import Case
from tests.benchmarks.inputs import SCRATCH, rows

ROWS = 1_000_000
READERS = {
    "bnet": bnet.read_table,
    "pandas": pd.read_csv,
    "pyarrow": pyarrow.csv.read_csv,
    "polars": pl.read_csv,
}


@cache
def csv_file(name):
    rng = np.random.default_rng(0)
    if name == "measurements":
        frame = pd.DataFrame(rng.normal(size=(ROWS, 10)).round(5)).add_prefix("x")
    else:
        frame = rows(name, ROWS)
    path = SCRATCH / f"{name}-labels.csv"
    frame[rng.permutation(frame.columns)].to_csv(path, index=False)
    return path


def reading(names):
    def job(read, path):
        return read(path).shape

    for name in names:
        path = csv_file(name)
        yield Case(name, {t: partial(partial, job, read, path) for t, read in READERS.items()})


def _bnet(path):
    bnet.learn(np.random.default_rng(0).integers(2, size=(5000, 20)))  # loads the compiled kernels
    return lambda: len(bnet.learn(bnet.read_table(path)).variables)


def _agrum(path):
    def job():
        learner = pyagrum.BNLearner(str(path))
        learner.useScoreBIC()
        learner.useSmoothingPrior(1)
        learner.useGreedyHillClimbing()
        learner.setNumberOfThreads(thread_count())
        return learner.learnBN().size()

    return job


def learning(names):
    for name in names:
        path = csv_file(name)
        yield Case(name, {"bnet": partial(_bnet, path), "pyAgrum": partial(_agrum, path)})
