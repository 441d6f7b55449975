"""Paths, and files that are written whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from bnet.errors import MissingFile, WrongType

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise WrongType(f"Expected the path of a file, not {type(path).__name__}.")
    return Path(path).expanduser()


def write_whole(path: Path, content: bytes) -> None:
    with writing_whole(path) as file:
        file.write(content)


@contextmanager
def writing_whole(path: Path) -> Iterator[BinaryIO]:
    """Write beside ``path`` and rename, so that a failure leaves the old file as it was."""
    target = path.resolve()  # write through a symbolic link rather than over it
    if not target.parent.is_dir():
        raise MissingFile(f"Cannot write {str(path)!r}: there is no folder {str(path.parent)!r}.")
    draft = target.with_name(f".bnet-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        # The user never saw the draft's name. An error about another file keeps its own.
        if error.errno and error.filename in (None, str(draft)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        draft.unlink(missing_ok=True)
