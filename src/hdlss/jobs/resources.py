"""What a job requests from a cluster, estimated from its input size. Each retry doubles it."""

from collections.abc import Iterable
from pathlib import Path

BASE_MB = 1000  # the interpreter and its libraries
WORKING_COPIES = 5
BASE_MINUTES, MB_PER_MINUTE = 10, 5
# The ratio of size in memory to size on disk. A count is 2 bytes as text and 8 as a float.
EXPANSION = {".npy": 1, ".npz": 1, ".parquet": 1, ".json": 1}
EXPANSION |= dict.fromkeys([".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx", ".h5ad"], 6)
TEXT_EXPANSION = 2


def estimate_size_mb(paths: Iterable[str | Path]) -> float:
    """Estimate the size in memory of the files and directories at `paths`."""
    files = (file for path in map(Path, paths) for file in (path, *path.rglob("*")))
    sizes = (
        file.stat().st_size * EXPANSION.get(file.suffix, TEXT_EXPANSION)
        for file in files
        if file.is_file()
    )
    return sum(sizes) / 1e6


def estimate_memory_mb(size_mb: float, attempt: int) -> int:
    """Return the memory to request for `size_mb` of input. `attempt` counts from 1."""
    return round(BASE_MB + WORKING_COPIES * size_mb) << (attempt - 1)


def estimate_runtime_minutes(size_mb: float, attempt: int) -> int:
    """Return the time limit to request for `size_mb` of input. `attempt` counts from 1."""
    return round(BASE_MINUTES + size_mb / MB_PER_MINUTE) << (attempt - 1)
