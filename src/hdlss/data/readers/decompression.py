"""The bytes of a file, whatever its compression."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from pathlib import Path
from typing import IO, Any

from hdlss.data.readers import limits
from hdlss.errors import InputError
from hdlss.utils.text_format import escape_unprintable, format_quoted_list

_CHUNK_SIZE = 1 << 20
_ERRORS = EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile


def iterate_decompressed(path: Path, *, is_sheet: bool = False) -> Iterator[bytes]:
    """Yield the decompressed bytes of `path` in chunks, and stop as soon as a limit is exceeded."""
    name, size = escape_unprintable(path.name), 0
    limits.check_limit(name, path.stat().st_size, limits.MAX_BYTES, "bytes")
    try:
        with path.open("rb") as raw:
            # Not by the extension: browsers unpack a download and keep its name, and R adds none.
            start = raw.peek(8)
            opener = next((o for magic, o in _OPENERS.items() if start.startswith(magic)), None)
            file = opener(raw) if opener else raw
            while chunk := file.read(_CHUNK_SIZE):
                size += len(chunk)
                limits.check_bytes(name, size, raw.tell() if opener else size, is_sheet=is_sheet)
                yield chunk
    except _ERRORS as error:
        raise InputError(f"{name} cannot be read: {escape_unprintable(str(error))}") from None


def _open_single_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if "[Content_Types].xml" in names:
        raise zipfile.BadZipFile("it is an Office file; if a workbook, end its name in .xlsx")
    if len(names) != 1:
        raise zipfile.BadZipFile(
            f"it holds {format_quoted_list(names)}; unpack it, and give the directory or the file "
            "that you mean"
        )
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise zipfile.BadZipFile(error) from None


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    **{bytes([0x50 + k]) + b"\x2a\x4d\x18": zstd.open for k in range(16)},  # a skippable frame
    b"PK\x03\x04": _open_single_member,
}
