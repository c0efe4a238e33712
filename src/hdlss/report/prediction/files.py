"""Writes the pages of a prediction, and replaces only such pages that nobody has edited."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from hdlss.errors import InputError
from hdlss.storage.atomic import write_atomically
from hdlss.utils.text_format import quote_text

GENERATOR_TAG = b'<meta name="generator" content="hdlss predict"'
CHECKSUM_ATTRIBUTE = re.compile(rb' data-sha256="(\w+)"')
MAX_STEM_LENGTH = 60


def validate_report_path(path: Path, option: str = "--report") -> None:
    """Raise an InputError unless `path` is new, empty, or an unedited page of a prediction."""
    name = quote_text(str(path))
    if not path.parent.is_dir():
        raise InputError(f"the directory of {name} does not exist")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if not path.is_file() or GENERATOR_TAG not in _read_head(path):
        raise InputError(f"{name} exists and is no prediction's report; give {option} another name")
    if checksum := CHECKSUM_ATTRIBUTE.search(_read_head(path)):
        content = path.read_bytes().replace(checksum[0], b"", 1)
        if sha256(content).hexdigest().encode() != checksum[1]:
            raise InputError(f"{name} was edited after hdlss wrote it; give {option} another name")


def write_page(html: str, path: Path) -> None:
    """Write `html` to `path` atomically, with the checksum by which a later edit is detected."""
    content = html.encode()
    attribute = f' data-sha256="{sha256(content).hexdigest()}"'.encode()
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content.replace(GENERATOR_TAG, GENERATOR_TAG + attribute, 1))


def write_sample_pages(ids: list[str], pages: Iterable[str], directory: Path) -> None:
    """Write each of `pages` to `directory`, under the name that `format_file_names` gives."""
    if not (directory.is_dir() or (directory.parent.is_dir() and not directory.exists())):
        raise InputError(f"{quote_text(str(directory))} is no directory, and cannot be created")
    directory.mkdir(exist_ok=True)
    paths = [directory / name for name in format_file_names(ids)]
    for path in paths:
        validate_report_path(path, "--sample-reports")
    for path, html in zip(paths, pages, strict=True):
        write_page(html, path)


def format_file_names(ids: list[str]) -> list[str]:
    """Derive a safe file name from each of `ids`, distinct even where letter case is ignored.

    >>> format_file_names(["P-01", "../x"])
    ['P-01.html', 'x_d6b96a97.html']
    """
    counts = Counter(sample.casefold() for sample in ids)
    names = []
    for sample in ids:
        stem = re.sub(r"[^\w.-]+", "_", sample).strip("._-")[:MAX_STEM_LENGTH]
        if stem != sample or counts[sample.casefold()] > 1:
            stem += f"_{sha256(sample.encode()).hexdigest()[:8]}"
        names.append(f"{stem}.html")
    return names


def _read_head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(500)
