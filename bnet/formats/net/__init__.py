"""The NET language of Hugin, and the dialects that other tools write."""

from bnet.formats.net.reader import read
from bnet.formats.net.writer import write

__all__ = ["read", "write"]
