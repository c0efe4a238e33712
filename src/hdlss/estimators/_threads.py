"""Avoid contention between the BLAS thread pools of NumPy and SciPy.

Each wheel bundles a BLAS whose idle threads spin. A solver that alternates between the two waits
milliseconds for a core at each call, so SciPy's pool is limited to one thread during a fit.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock

import scipy.linalg
from threadpoolctl import ThreadpoolController

from hdlss.methods.contract import Training

_MIN_THREADED_ROWS = 3000  # from this size, a threaded factorisation outweighs the contention
_limit_lock = Lock()


@cache
def _select_scipy_blas() -> ThreadpoolController:
    """Select SciPy's bundled BLAS. The selection is empty if SciPy shares NumPy's, as in conda."""
    prefix = str(Path(scipy.__file__).resolve().parent)  # also matches the wheel's `scipy.libs`
    controller = ThreadpoolController()
    paths = [library["filepath"] for library in controller.info()]
    return controller.select(filepath=[path for path in paths if path.startswith(prefix)])


@contextmanager
def limit_scipy_threads(training: Training, kernel: str = "linear") -> Iterator[None]:
    """Limit SciPy's BLAS to one thread, unless `training` is large.

    Among concurrent fits, only the first sets and restores the limit.
    """
    row_count = min(training.X.shape) if kernel == "linear" else len(training.X)
    if row_count >= _MIN_THREADED_ROWS or not _limit_lock.acquire(blocking=False):
        yield
        return
    try:
        with _select_scipy_blas().limit(limits=1):
            yield
    finally:
        _limit_lock.release()
