"""Network files on disk: the format from the extension, gzip, and the file's name in errors."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from bnet._support.files import (
    Fault,
    PathLike,
    as_path,
    extension_of,
    naming,
    read_pieces,
    unknown_extension,
    write_whole,
)
from bnet._support.text import as_file
from bnet.errors import FormatError, MissingFile
from bnet.formats.common.faults import check_unicode
from bnet.formats.common.limits import check_file_size
from bnet.formats.exchange.records import Record, nodes_of

_EXTENSIONS = {
    "json": [".json"],
    "bif": [".bif"],
    "xmlbif": [".xml", ".xmlbif", ".bifxml", ".xbif"],
    "net": [".net", ".oobn"],
    "xdsl": [".xdsl"],
    "uai": [".uai"],
    "dne": [".dne", ".dnet"],
    "workbook": [".xlsx"],
}
_FORMATS = {extension: name for name, listed in _EXTENSIONS.items() for extension in listed}
_IN_ONE_FILE = ("uai", "xmlbif")
_PIECE_BYTES = 2**17


def read_network(path: PathLike, encoding: str | None = None) -> Record:
    path = as_path(path)
    with naming("read", path, FormatError):
        record: Record = _module_for(path, "reader").read(_read_bytes(path), encoding)
    return record


def write_network(record: Record, path: PathLike) -> None:
    path = as_path(path)
    with naming("write", path, FormatError):
        writer = _module_for(path, "writer")
        try:
            written: str | bytes = writer.write(record)
            content = as_file(written) if isinstance(written, str) else written
        except UnicodeEncodeError:
            for node in nodes_of(record).values():
                check_unicode([node.name, *getattr(node, "states", ())])
            raise Fault("Some of its text is not valid Unicode: it has a lone surrogate.") from None
        check_file_size(len(content))
    if path.suffix.lower() == ".gz":
        import gzip

        content = gzip.compress(content, compresslevel=6, mtime=0)  # no date, so the same bytes
    write_whole(path, content)


def _module_for(path: Path, job: Literal["reader", "writer"]) -> ModuleType:
    """It has ``read(content, encoding)`` or ``write(record)``, which raise ``Fault``."""
    extension = extension_of(path)
    if extension not in _FORMATS:
        advice = f"Use one of {', '.join(_FORMATS)}, with or without .gz after it."
        raise unknown_extension(extension, advice)
    name = _FORMATS[extension]
    return import_module(f"bnet.formats.{name}" + ("" if name in _IN_ONE_FILE else f".{job}"))


def _read_bytes(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        found = "it is a folder" if path.is_dir() else "there is no such file"
        raise MissingFile(f"Cannot read {str(path)!r}: {found}.")
    check_file_size(path.stat().st_size)
    content = bytearray()
    for piece in read_pieces(path, _PIECE_BYTES):
        content += piece
        check_file_size(len(content))
    return bytes(content)
