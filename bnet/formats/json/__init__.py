"""bnet's own format: JSON that keeps labels, their types, numbers and fitted counts exactly."""

from bnet.formats.json.reader import read
from bnet.formats.json.writer import write

__all__ = ["read", "write"]
