"""Download a data set's files and verify them against pinned hashes."""

import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.exceptions import MaxRetryError, ReadTimeoutError
from urllib3.util import Retry

from hdlss.data.hashes import compute_sha256
from hdlss.errors import InputError
from hdlss.study import sources
from hdlss.study.sources import Download

# A failed connection is not retried: without a route, the study must go on at once.
RETRY = Retry(
    connect=0,
    other=0,
    read=2,
    status=2,
    status_forcelist=[408, 429, 500, 502, 503, 504],
    backoff_factor=0.5,
    retry_after_max=300,
    raise_on_status=False,
)
MAX_TRANSFERS = 3  # for each URL; urllib3 does not retry once the body has begun
CHUNK_SIZE = 1 << 16
TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")


class CorruptFileError(InputError):
    """A file is not a complete archive of the data set."""


class HashMismatchError(CorruptFileError):
    """A file does not have the pinned SHA-256 hash."""


def obtain_dataset(
    dataset: str, data: Path, urls: list[str], sha256: dict[str, str], offline: bool, timeout: float
) -> Download:
    """Install the files named in `sha256` in `data/<dataset>`, or record why that failed.

    A bad archive from the user raises InputError. So does a wrong hash, if no URL delivers the
    right one and there is no exact copy to fall back on.
    """
    directory = data / dataset
    directory.mkdir(parents=True, exist_ok=True)
    success = Download(dataset=dataset, origin=None, sha256=sha256, cause="", address=urls[0])
    present = [name for name in sha256 if (directory / name).exists()]
    modified = [name for name in present if compute_sha256(directory / name) != sha256[name]]
    if len(present) == len(sha256) and not modified:
        return success | {"origin": f"the files in {directory}"}
    if supplied := sources.find_supplied_files(dataset, urls, data):
        _install_archive(supplied[0], str(supplied[0]), sha256, directory)
        return success | {"origin": str(supplied[0])}

    errors: list[Exception] = []
    for url in [] if offline else urls:
        try:
            _download_archive(url, sha256, directory, timeout)
        except (requests.RequestException, CorruptFileError) as error:
            print(f"hdlss: {url}: {_describe_error(error)}", file=sys.stderr)
            errors.append(error)
        else:
            return success | {"origin": url}
    if modified:
        raise InputError(f"{directory / modified[0]} does not have the pinned SHA-256; remove it")
    mismatches = [error for error in errors if isinstance(error, HashMismatchError)]
    if mismatches and dataset not in sources.EXACT_COPIES:
        raise mismatches[0]
    cause = "; ".join(dict.fromkeys(map(_describe_error, errors)))
    return success | {"sha256": {}, "cause": cause or "the run was set to be offline"}


def _download_archive(url: str, sha256: dict[str, str], directory: Path, timeout: float) -> None:
    """Install the archive at `url`. Resume an interrupted transfer, and repeat a corrupt one."""
    with requests.Session() as session, TemporaryDirectory(prefix=".", dir=directory) as temporary:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        path = Path(temporary) / (Path(sources.get_file_name(url)).name or "archive")
        for attempt in range(1, MAX_TRANSFERS + 1):
            offset = path.stat().st_size if path.exists() else 0
            headers = {"Accept-Encoding": "identity", "Range": offset and f"bytes={offset}-"}
            with session.get(
                url,
                headers={name: value for name, value in headers.items() if value},
                stream=True,
                timeout=(sources.CONNECT_TIMEOUT_SECONDS, timeout),
            ) as response:
                response.raise_for_status()
                try:
                    _save_body(response, path)
                    return _install_archive(path, url, sha256, directory)
                except (requests.RequestException, CorruptFileError) as error:
                    if attempt == MAX_TRANSFERS:
                        raise
                    if isinstance(error, CorruptFileError):
                        path.unlink()


def _save_body(response: requests.Response, path: Path) -> None:
    """Write the body of `response` to `path`; append it if the server honoured a Range header."""
    size = response.raw.length_remaining
    with (
        path.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file,
        tqdm(desc=path.name, total=size, unit="B", unit_scale=True, disable=None) as progress,
    ):
        for chunk in response.iter_content(CHUNK_SIZE):
            progress.update(file.write(chunk))


def _install_archive(archive: Path, origin: str, sha256: dict[str, str], directory: Path) -> None:
    """Extract the members named in `sha256`, and move them to `directory` if all hashes match."""
    with TemporaryDirectory(prefix=".", dir=directory) as temporary:
        try:
            for name, member in _iter_members(archive, sha256):
                with Path(temporary, name).open("wb") as file:
                    shutil.copyfileobj(member, file, CHUNK_SIZE)
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # the disk failed, not the archive
                raise
            raise CorruptFileError(f"{origin} is cut off or is no zip or tar archive") from error
        for name, expected in sha256.items():
            if not Path(temporary, name).exists():
                raise CorruptFileError(f"{origin} does not hold {name}")
            if (actual := compute_sha256(Path(temporary, name))) != expected:
                raise HashMismatchError(
                    f"wrong hash: {name} from {origin} has SHA-256 {actual}, but {expected} is "
                    "pinned"
                )
        for name in sha256:
            Path(temporary, name).replace(directory / name)


def _iter_members(path: Path, names: Collection[str]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the files in `names` from a zip, a tar or a tar in a zip, or the bare file itself."""
    with path.open("rb") as file:
        if path.name in names:
            yield path.name, file
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(file) as archive:
                for entry in archive.namelist():
                    name = PurePosixPath(entry).name
                    if name in names:
                        yield name, archive.open(entry)
                    elif name.endswith(TAR_SUFFIXES) and not name.startswith("."):
                        yield from _iter_tar_members(archive.open(entry), names)
        else:
            yield from _iter_tar_members(file, names)


def _iter_tar_members(file: IO[bytes], names: Collection[str]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file, mode="r:*") as archive:
        for entry in archive:
            name = PurePosixPath(entry.name).name
            if entry.isfile() and name in names and (member := archive.extractfile(entry)):
                yield name, member


def _describe_error(error: Exception) -> str:
    """Describe a failed download in a clause for the terminal and the report."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered HTTP {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    cause = error.args[0] if error.args else None
    if isinstance(getattr(cause, "reason", cause), ReadTimeoutError):
        return "the transfer stalled and timed out"
    if isinstance(cause, MaxRetryError):
        return "no connection to the server"
    if isinstance(error, requests.ConnectionError | requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    return str(error)
