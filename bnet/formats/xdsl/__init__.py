"""XDSL, the format of GeNIe and SMILE."""

from bnet.formats.xdsl.reader import read
from bnet.formats.xdsl.writer import write

__all__ = ["read", "write"]
