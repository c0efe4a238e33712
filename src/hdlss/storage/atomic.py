"""Atomic creation and replacement of files and directories."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

TEMPORARY_PREFIX = ".tmp."


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, and rename it to `path` unless the block raises.

    The temporary path has the name of `path`, in a directory that is unique across processes and
    hosts. Concurrent writers therefore never see each other's partial output.
    """
    with TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=path.parent) as directory:
        temporary_path = Path(directory, path.name)
        yield temporary_path
        temporary_path.replace(path)
