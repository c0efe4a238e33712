"""Where the study's public data come from. Light enough for a Snakefile."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import TypedDict
from urllib.parse import unquote, urlsplit

from hdlss.utils.paths import PACKAGE_DIRECTORY

REVIEW_DRAW = PACKAGE_DIRECTORY / "data" / "rnaseq"  # stands in for UCI's RNA-Seq set
# What UCI calls its files, the usual one first. A user may put any of them in data/.
UCI_FILES = {
    "rnaseq": ["gene+expression+cancer+rna+seq.zip", "TCGA-PANCAN-HiSeq-801x20531.tar.gz"],
    "breast_cancer": ["breast+cancer+wisconsin+diagnostic.zip", "wdbc.data"],
}
EXACT_COPIES = {"breast_cancer"}  # scikit-learn has these, so a failed download loses nothing
CONNECT_TIMEOUT_SECONDS = 5


class Download(TypedDict):
    """The outcome of a download, stored as JSON."""

    dataset: str
    origin: str | None  # the address or file that delivered the data
    sha256: dict[str, str]  # of the files that were checked
    cause: str  # why the download failed, or empty
    address: str  # where a user can get them


def read_download(path: Path) -> Download:
    return json.loads(path.read_bytes())


def get_default_path(download: Download) -> str:
    """Get the path at which a user can supply the archive."""
    return f"data/{UCI_FILES[download['dataset']][0]}"


def get_file_name(url: str) -> str:
    return unquote(PurePosixPath(urlsplit(url).path).name)


def find_supplied_files(dataset: str, urls: list[str], data: Path) -> list[Path]:
    """Find the data set's archives in `data`, also as browsers rename them: `a b (1).zip`."""

    def normalize_name(name: str) -> str:
        return re.sub(r"[^a-z0-9]", "", re.sub(r"\(\d+\)", "", name.split(".")[0].lower()))

    names = [*UCI_FILES[dataset], *map(get_file_name, urls)]
    stems = {normalize_name(name) for name in names}
    suffixes = {".zip", ".gz", ".tgz", ".tar", *(Path(name).suffix for name in names)}
    return sorted(
        path
        for path in data.glob("[!.]*")
        if path.is_file() and path.suffix.lower() in suffixes and normalize_name(path.name) in stems
    )


def is_reachable(url: str) -> bool:
    """Test whether a server responds at `url`, with any status."""
    import requests

    try:
        requests.head(url, timeout=CONNECT_TIMEOUT_SECONDS)
    except requests.RequestException:
        return False
    return True


def should_retry_download(dataset: str, urls: list[str], offline: bool, data: Path) -> bool:
    """Test whether a download that failed in an earlier run may succeed now."""
    if find_supplied_files(dataset, urls, data):
        return True
    return dataset not in EXACT_COPIES and not offline and any(map(is_reachable, urls))
