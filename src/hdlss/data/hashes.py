"""The SHA-256 hash of a file, or of the files of a matrix."""

import glob
import hashlib
import time
from pathlib import Path

# A run reads a large file once for its hash. Any write gives it a new status time, which no program
# can set back; but two writes within one tick of the file system's clock may share theirs.
HASH_CACHE: dict[str, str] = {}
TIMESTAMP_RESOLUTION = 2  # seconds, at the most


def is_directory_or_glob(matrix: Path) -> bool:
    """Check whether `matrix` denotes several files."""
    return matrix.is_dir() or (not matrix.exists() and glob.escape(str(matrix)) != str(matrix))


def compute_sha256(path: Path) -> str:
    """Hash a file's content, or the names and contents of the files of a directory or glob."""
    if is_directory_or_glob(path):
        from hdlss.data.readers.files import get_relative_paths, list_matrix_files

        files = list_matrix_files(path)  # whose names are those of the samples
        listing = list(zip(get_relative_paths(files), map(compute_sha256, files), strict=True))
        return hashlib.sha256(ascii(listing).encode()).hexdigest()
    status = path.stat()
    version = f"{status.st_dev} {status.st_ino} {status.st_size} {status.st_ctime_ns}"
    if version in HASH_CACHE:
        return HASH_CACHE[version]
    is_cacheable = time.time() - status.st_ctime > TIMESTAMP_RESOLUTION
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if is_cacheable:
        HASH_CACHE[version] = digest
    return digest
