import io
import sys

import pytest

from bnet import progress
from tests.small import collider


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_a_bar_only_in_a_terminal(terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    collider().sample(10)
    assert "Sampling" in screen.getvalue() if terminal else not screen.getvalue()
