"""A thread pool with an optional progress bar."""

import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Self

from threadpoolctl import threadpool_limits

from hdlss.errors import InputError


class WorkerPool(ExitStack):
    """Threads that share the matrix. BLAS is single-threaded, so results ignore `cores`."""

    def __init__(self, cores: int) -> None:
        super().__init__()
        if not (isinstance(cores, int) and cores > 0):
            raise InputError(f"cores is {cores!r}; give a whole number above 0, or None for all")
        self.cores = cores

    def __enter__(self) -> Self:
        self.enter_context(threadpool_limits(1))
        # MKL and OpenMP builds keep the limit per thread.
        self._pool = ThreadPoolExecutor(self.cores, initializer=threadpool_limits, initargs=(1,))
        self.callback(self._pool.shutdown, cancel_futures=True)
        return self

    def map(self, function: Callable, items: Iterable[Any]) -> Iterable[Any]:
        return (self._pool.map if self.cores > 1 else map)(function, items)

    def make_progress_map(self, title: str, shown: bool | None) -> Callable:
        """Return a `map` with a progress bar, shown by default in a terminal or notebook."""
        from tqdm import tqdm

        if shown is None:
            shown = sys.stderr.isatty() or "ipykernel" in sys.modules

        def map_with_progress(function: Callable, items: Sequence[Any]) -> Iterable[Any]:
            return tqdm(
                self.map(function, items), title, len(items), leave=False, disable=not shown
            )

        return map_with_progress
