"""Where a command may write. This is checked before any work."""

import os
from pathlib import Path
from typing import NamedTuple

from bnet.errors import InvalidArgument, MissingFile
from bnet.files import as_path


class FileKind(NamedTuple):
    noun: str
    extensions: tuple[str, ...]
    packable: tuple[str, ...] = ()
    """The extensions that .gz may follow."""

    def fits(self, path: Path) -> bool:
        endings = (*self.extensions, *(f"{extension}.gz" for extension in self.packable))
        return path.name.lower().endswith(endings)


_NETWORK_EXTENSIONS = (".json", ".bif", ".xml", ".xmlbif", ".bifxml", ".net", ".xdsl", ".uai")
NETWORK = FileKind("a network", _NETWORK_EXTENSIONS, _NETWORK_EXTENSIONS)
TABLE = FileKind(
    "a table", (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".pq"), (".csv", ".tsv", ".txt")
)
DIAGRAM = FileKind("a diagram", (".svg", ".png", ".pdf", ".dot", ".gv"))


def check_output(path: Path, kind: FileKind, *inputs: Path | None) -> None:
    target, start = Path(os.path.realpath(as_path(path))), f"Cannot write {str(path)!r}"
    if os.path.lexists(target) and not target.is_file():
        found = "a folder" if target.is_dir() else "not a regular file"
        raise InvalidArgument(f"{start}: it is {found}.")
    for source in filter(None, inputs):
        if _is_part_of(target, as_path(source)):
            relation = "is in" if as_path(source).is_dir() else "is"
            raise InvalidArgument(
                f"{start}: it {relation} the input {str(source)!r}. Write somewhere else."
            )
    if not kind.fits(path):
        *others, last = kind.extensions
        raise InvalidArgument(
            f"{start}: the name of {kind.noun} ends with {', '.join(others)} or {last}."
        )
    if not target.parent.is_dir():
        raise MissingFile(f"{start}: there is no folder {str(target.parent)!r}.")
    # A file is replaced by renaming, which its own lack of permission would not stop.
    for place, noun in ((target.parent, "its folder"), (target, "it")):
        if place.exists() and not os.access(place, os.W_OK):
            raise InvalidArgument(f"{start}: {noun} is read-only.")


def _is_part_of(target: Path, source: Path) -> bool:
    """A new file in a folder of Parquet files would be read as one of them."""
    sources = [source, *source.rglob("*")] if source.is_dir() else [source]
    places = [place for place in (target, *target.parents) if place.exists()]
    return any(place.samefile(own) for own in sources if own.exists() for place in places)
