"""Shorthand for the small networks and tables that tests share."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

import bnet
from bnet import CPT, BayesianNetwork
from tests.reference_data import ROOT

seeds = st.integers(0, 2**32)

NY = ["n", "y"]
SCORES = ["loglik", "aic", "bic", "k2", "bdeu", "bds"]
SWEETNESS_EDGES = [("好瓜", "敲声"), ("好瓜", "色泽"), ("甜度", "色泽"), ("甜度", "根蒂")]


def binary(name, yes, *parents):
    """A table over n and y, from P(y) for each configuration of such parents."""
    chance = np.reshape(np.array(yes, dtype=float), [2] * len(parents))
    values = np.stack([1 - chance, chance], axis=-1)
    return CPT.from_array(name, values, NY, dict.fromkeys(parents, NY))


def words(text):
    """A frame from ``"AB: nn ny y?"``: one word for each row, and ? for a gap."""
    names, rows = text.split(":")
    cells = [[None if cell == "?" else cell for cell in word] for word in rows.split()]
    return pd.DataFrame(cells, columns=list(names))


def collider():
    """P(C=y) is 0.452."""
    return BayesianNetwork(
        [binary("A", 0.2), binary("B", 0.6), binary("C", [0.1, 0.3, 0.6, 0.9], "B", "A")]
    )


def sprinkler():
    grass = {
        ("yes", "on"): {"wet": 0.99, "dry": 0.01},
        ("yes", "off"): {"wet": 0.8, "dry": 0.2},
        ("no", "on"): {"wet": 0.9, "dry": 0.1},
        ("no", "off"): {"wet": 0.0, "dry": 1.0},
    }
    watering = {"yes": {"on": 0.01, "off": 0.99}, "no": {"on": 0.4, "off": 0.6}}
    return BayesianNetwork(
        [
            CPT("Rain", {"yes": 0.2, "no": 0.8}),
            CPT("Sprinkler", watering, parents=["Rain"]),
            CPT("Grass", grass, parents=["Rain", "Sprinkler"]),
        ]
    )


def hub(chances, prior=0.7):
    """A root C with one child for each (P(y | n), P(y | y)), and the evidence that all are y."""
    children = [binary(f"X{i:05}", pair, "C") for i, pair in enumerate(chances)]
    return BayesianNetwork([binary("C", prior), *children]), {c.name: "y" for c in children}


def melons():
    table = bnet.datasets.watermelon()
    return table.assign(甜度=np.where(table["含糖率"] >= 0.2, "高", "低"))


def exactly(value):
    return pytest.approx(value, abs=1e-12, rel=0)


def run_python(code, folder, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, check=True
    ).stdout
