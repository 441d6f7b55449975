"""DNET, the text format of Netica. It is only read."""

from bnet.formats.dne.reader import read

__all__ = ["read"]
