"""The Bayesian Interchange Format, version 0.15, and the dialects that tools write."""

from bnet.formats.bif.reader import read
from bnet.formats.bif.writer import write

__all__ = ["read", "write"]
