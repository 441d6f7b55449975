"""What only a real process shows."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

import bnet
from tests.reference_data import ROOT

HEAVY = {"numba", "pandas", "scipy", "sklearn", "networkx", "pyarrow"}
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def start(line, stdout=subprocess.PIPE, **variables):
    return subprocess.Popen(
        [sys.executable, "-m", "bnet", *line.split()],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""} | variables,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def imported(report):
    return set(re.findall(r"\| +(\w+)$", report, re.MULTILINE))


def test_help_imports_not_even_numpy():
    out, err = start("--help", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert "predict" in out
    assert imported(err) & {"typer", "numpy", *HEAVY} == {"typer"}


def test_a_query_imports_nothing_heavy_and_works_in_an_ascii_locale():
    net = bnet.datasets.watermelon_network()
    net.save("瓜.bif")
    line = "query 瓜.bif 好瓜 --given 敲声=浊响 --json"
    out, err = start(line, PYTHONPROFILEIMPORTTIME="1", **ASCII_LOCALE).communicate()
    expected = net.query("好瓜", {"敲声": "浊响"})
    assert json.loads(out)["好瓜"]["probabilities"] == pytest.approx(list(expected.values()))
    assert imported(err) & {"numpy", *HEAVY} == {"numpy"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    process = start("show asia.bif", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 141)


def test_termination_leaves_no_draft(run, folder, monkeypatch):
    before = set(folder.iterdir())
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        run("sample asia.bif -o rows.csv")
    assert set(folder.iterdir()) == before


def test_closed_streams_are_no_fault(run, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert run("show absent.bif")[:2] == (1, "")
    monkeypatch.setattr(sys, "stdout", None)
    assert run("draw asia.bif -o asia.dot").status == 0
