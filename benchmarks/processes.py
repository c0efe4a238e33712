"""The time and memory that a command takes, including its child processes."""

import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.settings import SETTINGS

PREVIOUS_RELEASE = "56dea22"  # 0.2.0, ported to the current libraries
POLL_INTERVAL = 0.1  # seconds between memory measurements


class Usage(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int  # the proportional set size of all its processes: shared pages count once

    @property
    def seconds(self) -> float:
        return self.cpu if SETTINGS.cpu_clock else self.wall


def measure_command(program: str, *arguments: Any, checkout: Path | None = None) -> Usage:
    """Run `program` from this environment, with the hdlss of `checkout` if given, and measure
    it.
    """
    argv = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    argv = ["env", f"PYTHONPATH={checkout / 'src'}", *argv] if checkout else argv
    cpu, peak, existing = _get_children_cpu_time(), 0, _list_children()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(_measure_wall_time, argv)
        while wait([future], POLL_INTERVAL).not_done:
            peak = max(peak, _sum_resident_bytes(_list_children() - existing))
    return Usage(future.result(), _get_children_cpu_time() - cpu, peak)


def extract_previous_release(directory: Path) -> Path | None:
    """Write the files of PREVIOUS_RELEASE to `directory`; None if git lacks that commit."""
    archive = subprocess.run(
        ["git", "archive", PREVIOUS_RELEASE], cwd=Path(__file__).parents[1], capture_output=True
    )
    if archive.returncode:
        return None
    directory.mkdir()
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    return directory


def _measure_wall_time(argv: list[str]) -> float:
    start = time.perf_counter()
    completed = subprocess.run(argv, capture_output=True, text=True)
    if completed.returncode:
        raise RuntimeError(f"{' '.join(argv)} failed:\n{completed.stderr[-3000:]}")
    return time.perf_counter() - start


def _get_children_cpu_time() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _list_children() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _sum_resident_bytes(processes: set[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total
