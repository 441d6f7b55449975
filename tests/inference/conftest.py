import math

import pytest

from bnet.inference import execution, kernels, ordering, planning


@pytest.fixture(params=["as tuned", "matrices", "logarithms", "scaled matrices"])
def route(request, monkeypatch):
    """Send small networks down the routes that only large or extreme ones take."""
    if "matrices" in request.param:
        monkeypatch.setattr(planning, "SMALL_WORK", 0)
        monkeypatch.setattr(kernels, "SMALL_WORK", 0)
        monkeypatch.setattr(ordering, "_QUICK_ATTEMPT", 0)
    if request.param in ("logarithms", "scaled matrices"):
        monkeypatch.setattr(execution, "TRUSTED_TOTAL", math.inf)
        monkeypatch.setattr(execution, "TRUSTED_CELL", math.inf)
        monkeypatch.setattr(kernels, "_BLOCK_CELLS", 4)
