"""Where tests and benchmarks find the networks and files that belong to other people."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent
REFERENCE_DATA = Path(os.environ.get("BNET_REFERENCE_DATA", ROOT.parent / "shared"))
ABSENT = "the reference data is absent: set BNET_REFERENCE_DATA to its folder"
NETWORKS = [
    *["asia", "sachs", "child", "insurance", "water", "alarm", "barley", "hepar2"],
    *["win95pts", "pathfinder", "munin1", "andes", "diabetes", "pigs", "link", "munin2"],
]


def network_path(name):
    return REFERENCE_DATA / "networks" / f"{name}.bif.gz"
